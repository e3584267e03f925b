"""What every crawl does before its first page, done once in the process from which the tests' crawls are forked."""

import gc
from importlib import import_module
from pkgutil import iter_modules

from olera_scrapy.domain import load_domain
from olera_scrapy.forms import find_forms, find_next_page, page_outcome, shown_total
from olera_scrapy.page import Page
from tests.support.shop import Shop

MODULES = [
    "olera_scrapy.crawler.run",
    "olera_scrapy.crawler.spiderloader",
    "olera_scrapy.cli.progress",
    "olera_scrapy.discovery.repair",
    "olera_scrapy.store.migrations",
    "scrapy.cmdline",
    "scrapy.core.downloader.handlers.http11",
    "scrapy.pqueues",
    "scrapy.squeues",
    "sqlalchemy.dialects.sqlite",
    "alembic.migration",
    "alembic.operations",
    "numpy.ma",
    "pydantic.type_adapter",
    "pytest",
]
PACKAGES = ["scrapy.downloadermiddlewares", "scrapy.extensions"]


def _import_all():
    for name in MODULES:
        import_module(name)
    for package in PACKAGES:
        for module in iter_modules(import_module(package).__path__, f"{package}."):
            import_module(module.name)


def _compile_word_lists():
    shop, domain = Shop(30), load_domain()
    for body in (shop.form(None), shop.results({}), shop.results({"q": "nothing"})):
        page = Page(shop.frame(body), "http://shop.example/search")
        find_forms(page), find_next_page(page), page_outcome(page, domain), shown_total(page, domain)


_import_all()
_compile_word_lists()
# A collection in a child would otherwise touch, and so copy, all of this memory.
gc.freeze()
