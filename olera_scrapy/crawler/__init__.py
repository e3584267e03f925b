"""The Scrapy side: add-on, spiders, middlewares, item loader and pipelines."""
