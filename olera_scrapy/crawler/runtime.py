"""What the components of one Scrapy crawler share. Scrapy builds each on its own, in any combination."""

import asyncio
import time
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from olera_scrapy.crawler.items import ItemReader
from olera_scrapy.crawler.settings import read_options
from olera_scrapy.domain import Domain, load_domain
from olera_scrapy.errors import OleraError
from olera_scrapy.harvest.channel import Delivery
from olera_scrapy.harvest.context import Stores, logger
from olera_scrapy.harvest.harvest import Harvest
from olera_scrapy.harvest.options import Options
from olera_scrapy.harvest.outcome import Outcome
from olera_scrapy.store.jobs import Job

_ATTRIBUTE = "olera_runtime"
_CURRENT: ContextVar[int] = ContextVar("olera_response", default=0)


@dataclass
class SiteState:
    """What the downloader middlewares know of a site under harvest."""

    job: Job
    outcome: Outcome
    crawl_delay: float = 0
    robots_status: int = 200
    busy_answers: int = 0
    paused_until: float = 0


class Runtime:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.sites: dict[str, SiteState] = {}
        self.requests = 0
        self.started = time.time()
        self.error: OleraError | None = None
        """What stopped the whole crawl."""
        self.rule_domain = ""
        self.deliveries: dict[int, Delivery] = {}
        """The pages now in the callback or the pipelines, by the id of their response."""
        self.items = ItemReader(self)
        self.harvests: dict[str, Harvest] = {}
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
        return Stores.open(self.options.db, self._domain_name)

    def enter(self, response: Response) -> None:
        """Scrapy tells a pipeline nothing of an item's page, but runs both in one context."""
        _CURRENT.set(id(response))

    @property
    def delivery(self) -> Delivery | None:
        """The harvested page that the running callback or pipeline works on."""
        return self.deliveries.get(_CURRENT.get())

    def count(self, name: str, number: int = 1) -> None:
        delivery = self.delivery
        if delivery:
            self.sites[delivery.site].outcome.counts[name] += number
        elif number:
            self.crawler.stats.inc_value(f"olera/{name}", number)

    def abort(self, error: OleraError) -> None:
        """Stop the crawl with a message in place of a traceback."""
        if self.error is None:
            self.error = error
            logger.error("%s", error, extra={"olera_final": True})
        self.close("olera_error")

    def close(self, reason: str) -> None:
        if self._closing is None and self.crawler.engine.running:
            self._closing = asyncio.ensure_future(self.crawler.engine.close_spider_async(reason=reason))

    def _close(self) -> None:
        if "stores" in vars(self):
            self.stores.database.close()
