"""The form filler: a spider middleware that empties every search form that its spider comes upon."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator
from hashlib import blake2b
from typing import Any, Self

from itemadapter import is_item
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider, NotConfigured
from scrapy.http import HtmlResponse, Response
from scrapy.utils.asyncio import is_asyncio_available
from twisted.python.failure import Failure

from olera_scrapy.crawler.browser.site import Browsers
from olera_scrapy.crawler.channel import ScrapyChannel
from olera_scrapy.crawler.runtime import Runtime, SiteState
from olera_scrapy.domain.labels import LabelMatcher
from olera_scrapy.errors import InputError, LimitError, OleraError
from olera_scrapy.forms import find_forms, form_links
from olera_scrapy.harvest.browsing import BrowsingContext
from olera_scrapy.harvest.context import logger
from olera_scrapy.harvest.harvest import Harvest
from olera_scrapy.harvest.login import ONE_SITE_ONLY
from olera_scrapy.harvest.outcome import Outcome, Reason, summary, valid_share
from olera_scrapy.harvest.rulebook import SiteRule
from olera_scrapy.harvest.seeding import load_user_values
from olera_scrapy.page import Page
from olera_scrapy.site import site_of
from olera_scrapy.store.jobs import Job


def is_harvester(spider: object) -> bool:
    """A spider opts in by having the callback for result pages."""
    return callable(getattr(spider, "parse_results", None))


class FormFillerMiddleware:
    """Matches the labels of a page's search forms to concepts, and submits FormRequests until they run dry.

    Each result page goes to the spider's `parse_results`.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._runtime = crawler, Runtime.of(crawler)
        self._tasks: set[asyncio.Task[None]] = set()
        self._browsers = Browsers(crawler)
        self._published: Counter[str] = Counter()
        crawler.signals.connect(self._idle, signals.spider_idle)
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._failed, signals.item_error)
        crawler.signals.connect(self._failed, signals.spider_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not is_harvester(crawler.spidercls):
            raise NotConfigured("the spider has no parse_results method")
        return cls(crawler)

    def harvest(self, url: str, rule: SiteRule | None = None, seen: Page | None = None) -> None:
        """Start on the site of `url`. Its forms are looked for from there, or taken from the page `seen`."""
        runtime, site, spider = self._runtime, site_of(url) or "", self._crawler.spider
        if not is_asyncio_available():
            raise InputError("olera-scrapy needs Scrapy's default asyncio reactor. Remove TWISTED_REACTOR.")
        if runtime.sites and runtime.options.login_user:
            raise InputError(ONE_SITE_ONLY)
        if not runtime.sites and runtime.options.values:
            load_user_values(runtime.options.values, runtime.stores)
        outcome = Outcome(site, plural=runtime.domain.plural)
        job = Job(runtime.stores.database, site, url, runtime.options.lease_seconds)
        runtime.sites[site] = SiteState(job, outcome)
        channel = ScrapyChannel(runtime, outcome)
        context = BrowsingContext(
            site, url, runtime.options, runtime.stores, channel, outcome, self._browsers.of
        )
        workers = max(1, self._crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"))
        harvest = Harvest(
            context, job, rule, workers=workers, extract=getattr(spider, "applies_rules", False)
        )
        runtime.harvests[site] = harvest
        task = asyncio.create_task(harvest.run(getattr(spider, "form_links", form_links), seen))
        self._tasks.add(task)
        task.add_done_callback(lambda _: self._ended(task, outcome))

    def process_spider_input(self, response: Response) -> None:
        self._runtime.enter(response)

    def process_spider_output(self, response: Response, result: Iterable[Any]) -> Iterator[Any]:
        followed: list[Request] = []
        for output in result:
            yield self._observed(output, followed)
        self._finished(response, followed)

    async def process_spider_output_async(
        self, response: Response, result: AsyncIterator[Any]
    ) -> AsyncIterator[Any]:
        followed: list[Request] = []
        async for output in result:
            yield self._observed(output, followed)
        self._finished(response, followed)

    def _observed(self, output: Any, followed: list[Request]) -> Any:
        delivery = self._runtime.delivery
        if isinstance(output, Request):
            followed.append(output)
        elif delivery and (type(output) is dict or is_item(output)):
            delivery.keys.append(self._runtime.items.listing(output).key or 0)
        return output

    def _finished(self, response: Response, followed: list[Request]) -> None:
        delivery = self._runtime.delivery
        if delivery and not delivery.keys:
            # A callback that only follows each hit to its own page has still shown what the page holds.
            digests = (blake2b(request.url.encode(), digest_size=8).digest() for request in followed)
            delivery.keys += [int.from_bytes(digest, signed=True) for digest in digests]
        elif not delivery and isinstance(response, HtmlResponse):
            self._look_for_forms(
                Page(response.text, response.url, response.status, charset=response.encoding)
            )

    def _look_for_forms(self, page: Page) -> None:
        runtime, site = self._runtime, site_of(page.url)
        try:
            if site in runtime.harvests:
                runtime.harvests[site].offer(page)
            elif site and any(
                form.is_search
                for form in find_forms(
                    page, LabelMatcher(runtime.domain, runtime.stores.label_values.labels())
                )
            ):
                self.harvest(page.url, seen=page)
        except LimitError as error:
            runtime.count("refused/limit")
            logger.warning("%s", error)
        except OleraError as error:
            runtime.abort(error)

    def _failed(self, failure: Failure) -> None:
        if delivery := self._runtime.delivery:
            delivery.errors.append(repr(failure.value))

    def _idle(self) -> None:
        self._publish()
        if self._tasks:
            raise DontCloseSpider

    def _ended(self, task: asyncio.Task[None], outcome: Outcome) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            outcome.reason, outcome.message = Reason.ERROR, f"Unexpected {error!r}. Please report it."
            logger.error("The harvest of %s broke down", outcome.site, exc_info=error)
        logger.log(
            logging.ERROR if outcome.failed else logging.INFO,
            "%s",
            summary(outcome),
            extra={"olera_final": True},
        )
        # Scrapy itself would notice only within five seconds.
        engine = self._crawler.engine
        if not task.cancelled() and not self._tasks and engine.running and engine.spider_is_idle():
            failed = [site.outcome for site in self._runtime.sites.values() if site.outcome.failed]
            self._runtime.close(f"olera_{failed[0].reason}" if failed else "finished")

    async def _closed(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._browsers.close()
        self._publish()

    def _publish(self) -> None:
        """The summary's figures as Scrapy stats, added up over the sites."""
        stats, totals = self._crawler.stats, Counter[str]()
        for site in self._runtime.sites.values():
            totals.update(site.outcome.counts)
            if site.outcome.reason:
                stats.set_value(f"olera/stop_reason/{site.outcome.site}", str(site.outcome.reason))
            if site.outcome.coverage is not None:
                stats.set_value(f"olera/coverage/{site.outcome.site}", round(site.outcome.coverage, 4))
        for name, number in totals.items():
            stats.inc_value(f"olera/{name}", number - self._published[name])
        self._published = totals
        if (share := valid_share(totals)) is not None:
            stats.set_value("olera/pages/valid_share", round(share, 4))
