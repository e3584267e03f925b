"""What the web's standards ask of a crawler, for Scrapy and the single-page fetcher alike. It fetches nothing."""
