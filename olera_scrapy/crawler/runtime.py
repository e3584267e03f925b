"""What the components of one Scrapy crawler share. Scrapy builds each on its own, in any combination."""

import asyncio
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from scrapy import Request, signals
from scrapy.crawler import Crawler

from olera_scrapy.crawler import internals
from olera_scrapy.crawler.interruption import pass_signals_to
from olera_scrapy.crawler.items import ItemReader
from olera_scrapy.crawler.settings import read_options
from olera_scrapy.domain import Domain, load_domain
from olera_scrapy.errors import InputError, OleraError
from olera_scrapy.files.wanted import read_wanted
from olera_scrapy.harvest.channel import Delivery
from olera_scrapy.harvest.context import Context, Stores, logger
from olera_scrapy.harvest.harvest import Harvest
from olera_scrapy.harvest.options import Options
from olera_scrapy.harvest.outcome import Outcome
from olera_scrapy.hosts import is_among
from olera_scrapy.integrate.wanted import WantedList
from olera_scrapy.site import is_on_site, site_of
from olera_scrapy.sources.search.source import SearchSource
from olera_scrapy.store.waiting import Interruption

SITE = "olera_site"
"""The key in a request's meta for the site whose harvest has made it."""
_ATTRIBUTE = "olera_runtime"


@dataclass(frozen=True)
class HarvestedSite:
    context: Context
    source: SearchSource
    harvest: Harvest


class Runtime:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.sites: dict[str, HarvestedSite] = {}
        self.sitemaps: dict[str, tuple[str, ...]] = {}
        """Those that each robots.txt names, by its address."""
        self.requests = 0
        self.started = time.time()
        self.error: OleraError | None = None
        """What stopped the whole crawl."""
        self.rule_domain = ""
        self.interruption = Interruption()
        self._closing: asyncio.Future[None] | None = None
        crawler.signals.connect(self._close, signals.engine_stopped)

    @classmethod
    def of(cls, crawler: Crawler) -> "Runtime":
        if not hasattr(crawler, _ATTRIBUTE):
            setattr(crawler, _ATTRIBUTE, cls(crawler))
        runtime: Runtime = getattr(crawler, _ATTRIBUTE)
        return runtime

    @cached_property
    def options(self) -> Options:
        return read_options(self.crawler.settings)

    @cached_property
    def domain(self) -> Domain:
        return load_domain(self._domain_name)

    @property
    def _domain_name(self) -> str:
        return self.options.domain or self.rule_domain or "books"

    @cached_property
    def stores(self) -> Stores:
        pass_signals_to(self.interruption)
        return Stores.open(self.options.db, self._domain_name, interruption=self.interruption)

    @cached_property
    def wanted(self) -> WantedList | None:
        options = self.options
        if options.only and options.documents:
            raise InputError(
                "--only needs each book's title or ISBN, which --documents does not read. Drop one."
            )
        return read_wanted(Path(options.only), self.domain, logger.warning) if options.only else None

    @cached_property
    def items(self) -> ItemReader:
        return ItemReader(self.domain, getattr(self.crawler.spider, "name", ""))

    @property
    def outcomes(self) -> list[Outcome]:
        return [site.context.outcome for site in self.sites.values()]

    @property
    def delivery(self) -> Delivery | None:
        """The harvested page that the running callback or pipeline works on."""
        return internals.current_scrape().delivery

    def site_for(self, request: Request) -> HarvestedSite | None:
        """A request to an allowed host belongs to the site that uses it."""
        url, sites = request.url, self.sites
        return (
            sites.get(site_of(url) or "")
            or next((one for name, one in sites.items() if is_on_site(url, name)), None)
            or sites.get(request.meta.get(SITE, ""))
            or next((one for one in sites.values() if is_among(url, one.context.allowed_hosts)), None)
        )

    def count(self, name: str, number: int = 1) -> None:
        delivery = self.delivery
        if delivery:
            self.sites[delivery.site].context.count(name, number)
        elif number:
            self.crawler.stats.inc_value(f"olera/{name}", number)

    def abort(self, error: OleraError) -> None:
        """Stop the crawl with a message in place of a traceback."""
        if self.error is None:
            self.error = error
            logger.error("%s", error, extra={"olera_final": True})
        self.close("olera_error")

    def close(self, reason: str) -> None:
        self._closing = self._closing or internals.close_spider(self.crawler, reason)

    def _close(self) -> None:
        if "stores" in vars(self):
            self.stores.database.close()
