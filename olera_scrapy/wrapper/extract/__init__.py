"""What a crawl runs: finding a template's blocks in a page, and reading their slots."""
