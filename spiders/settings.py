"""The project's Scrapy settings. The OLERA_ ones are listed in docs/settings.md."""

BOT_NAME = "olera"
SPIDER_MODULES = ["spiders"]
LOG_LEVEL = "INFO"

ADDONS = {"olera_scrapy.Addon": 500}
# The add-on sets this too, but `scrapy list`, which Scrapyd relies on, does not load add-ons.
SPIDER_LOADER_CLASS = "olera_scrapy.crawler.spiderloader.RuleSpiderLoader"

ITEM_PIPELINES = {
    "pipelines.books.BookDeduplication": 700,
    "pipelines.books.BookIntegration": 800,
    "pipelines.books.BookFeedback": 900,
}

# Let a site's owner see who is crawling, and how to reach you.
# USER_AGENT = "olera-scrapy (+https://you.example/crawler)"
