"""The Scrapy side: add-on, spider, middleware, item loader and pipelines."""

# On import this inspects every loaded module, which is quicker before SQLAlchemy and NumPy are among them.
import scrapy.core.downloader.contextfactory  # noqa: F401

from olera_scrapy.crawler.addon import Addon
from olera_scrapy.crawler.loader import OleraLoader
from olera_scrapy.crawler.middleware import FormFillerMiddleware
from olera_scrapy.crawler.pipelines import DeduplicationPipeline, FeedbackPipeline, IntegrationPipeline
from olera_scrapy.crawler.spider import HiddenWebSpider

__all__ = [
    "Addon",
    "DeduplicationPipeline",
    "FeedbackPipeline",
    "FormFillerMiddleware",
    "HiddenWebSpider",
    "IntegrationPipeline",
    "OleraLoader",
]
