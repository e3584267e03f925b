"""The form filler: a spider middleware that empties every search form that its spider comes upon."""

import asyncio
import logging
from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from typing import Any, Self
from urllib.parse import urlsplit

from itemadapter import is_item
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DontCloseSpider, NotConfigured
from scrapy.http import HtmlResponse, Response
from scrapy.utils.asyncio import is_asyncio_available
from twisted.python.failure import Failure

from olera_scrapy.crawler import internals
from olera_scrapy.crawler.browser.site import Browsers
from olera_scrapy.crawler.channel import ScrapyChannel
from olera_scrapy.crawler.guards import is_allowed
from olera_scrapy.crawler.notices import notices, site_notices
from olera_scrapy.crawler.requests import TICKET
from olera_scrapy.crawler.runtime import HarvestedSite, Runtime
from olera_scrapy.domain.labels import LabelMatcher
from olera_scrapy.errors import InputError, LimitError, OleraError
from olera_scrapy.forms import find_forms, form_links
from olera_scrapy.harvest.context import Context, logger
from olera_scrapy.harvest.harvest import Harvest
from olera_scrapy.harvest.kept import Keeper
from olera_scrapy.harvest.lookup import Lookup
from olera_scrapy.harvest.options import ONE_LOGIN_ONE_SITE
from olera_scrapy.harvest.outcome import Outcome, Reason, Stop, summary, valid_share
from olera_scrapy.harvest.review import settle_lapsed
from olera_scrapy.harvest.rulebook import SiteRule, stored_rule
from olera_scrapy.harvest.seeding import load_user_values
from olera_scrapy.hosts import read_hosts
from olera_scrapy.page import Page
from olera_scrapy.site import site_of
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.login import Login
from olera_scrapy.sources.lookup.ways import LookupWays
from olera_scrapy.sources.search.source import SearchSource
from olera_scrapy.sources.ways import Ways
from olera_scrapy.store import fill
from olera_scrapy.store.jobs import Job


def is_harvester(spider: object) -> bool:
    """A spider opts in by having the callback for result pages."""
    return callable(getattr(spider, "parse_results", None))


def _stop_for(reason: str) -> Stop:
    """What it means to a harvest that Scrapy closes the spider for this reason."""
    if reason == "closespider_errorcount":
        return Stop(
            Reason.ERROR, "CLOSESPIDER_ERRORCOUNT is reached. Mend the errors above; the next run resumes."
        )
    if reason.startswith("closespider_"):
        return Stop(Reason.BUDGET, f"{reason.upper()} is reached. The next run resumes.")
    return Stop(
        Reason.INTERRUPTED, "" if reason == "shutdown" else f"Closed ({reason}). The next run resumes."
    )


class FormFillerMiddleware:
    """Matches the labels of a page's search forms to concepts, and submits FormRequests until they run dry.

    Each result page goes to the spider's `parse_results`.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._runtime = crawler, Runtime.of(crawler)
        self._tasks: set[asyncio.Task[None]] = set()
        self._browsers = Browsers(crawler)
        self._published: Counter[str] = Counter()
        self._archive: Keeper | None = None
        crawler.signals.connect(self._opened, signals.spider_opened)
        crawler.signals.connect(self._idle, signals.spider_idle)
        crawler.signals.connect(self._closed, signals.spider_closed)
        crawler.signals.connect(self._failed, signals.item_error)
        crawler.signals.connect(self._failed, signals.spider_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not is_harvester(crawler.spidercls):
            raise NotConfigured("the spider has no parse_results method")
        return cls(crawler)

    def _opened(self) -> None:
        """A spider's own pages are kept too. A harvest reports what is wrong with the settings."""
        with suppress(InputError):
            self._open_archive()

    def _open_archive(self) -> None:
        if self._runtime.options.archive and not self._archive:
            from olera_scrapy.crawler.archive import Archive

            self._archive = Archive(self._crawler)

    def harvest(self, url: str, rule: SiteRule | None = None, seen: tuple[Page, int] | None = None) -> None:
        """Start on the site of `url`. Its forms are looked for from there, or are those of a page `seen`."""
        crawler, runtime, site = self._crawler, self._runtime, site_of(url) or ""
        wanted = runtime.wanted
        self._prepare(url)
        options, spider, outcome = (
            runtime.options,
            crawler.spider,
            Outcome(site, plural=runtime.domain.plural),
        )
        lapsed = settle_lapsed(rule, site, runtime.stores.repository)
        job = Job(runtime.stores.database, site, url, options.lease_seconds, look_up=bool(wanted))
        lookup = Lookup(wanted, runtime.stores.repository, job, outcome) if wanted else None
        hosts = read_hosts(options.allow_hosts, *(rule.rule.allow_hosts if rule else ()))
        channel = ScrapyChannel(runtime, outcome, url, hosts)
        context = Context(
            site, url, options, runtime.stores, channel, outcome, job, hosts, self._archive, lookup
        )
        channel.revalidate_by(context.revalidation)
        if self._archive:
            self._archive.note(site, {"run": job.started})
        if lapsed:
            context.note(lapsed)
        hints, links = rule.rule.forms if rule else (), getattr(spider, "form_links", form_links)
        kept, extract = stored_rule(site, rule, context.memory), getattr(spider, "applies_rules", False)
        entrance = Entrance(context, kept.current if kept else None, Login(context))
        source = SearchSource(entrance, hints, self._browsers.add(context, channel), links, seen)
        any_way = extract or getattr(spider, "takes_any_way", False)
        ways = Ways(entrance, source, forms_only=bool(seen) or options.documents or not any_way)
        harvest = Harvest(
            context, LookupWays(entrance, lookup, ways) if lookup else ways, rule, extract=extract
        )
        runtime.sites[site] = HarvestedSite(context, source, harvest)
        settings = crawler.settings
        slot = settings.getdict("DOWNLOAD_SLOTS").get(urlsplit(url).hostname, {})
        workers = max(1, slot.get("concurrency", settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")))
        # A listing is an item only once its detail page has come, and these limits count on items.
        limited = any(settings.getfloat(name) for name in settings if str(name).startswith("CLOSESPIDER_"))
        task = asyncio.create_task(harvest.run(workers, details_first=limited or bool(lookup)))
        self._tasks.add(task)
        task.add_done_callback(lambda _: self._ended(task, outcome))

    def _prepare(self, url: str) -> None:
        runtime = self._runtime
        if not is_asyncio_available():
            raise InputError("olera-scrapy needs Scrapy's default asyncio reactor. Remove TWISTED_REACTOR.")
        if not is_allowed(self._crawler, Request(url)):
            raise InputError(f"{url} is outside the spider's allowed_domains. Add {urlsplit(url).hostname}.")
        if runtime.sites and runtime.options.login_user:
            raise InputError(ONE_LOGIN_ONE_SITE)
        self._open_archive()
        settings, is_first = self._crawler.settings, not runtime.sites
        for notice in (
            *(notices(settings, runtime.options) if is_first else ()),
            *site_notices(settings, url),
        ):
            logger.warning("%s", notice)
        if is_first and runtime.options.values:
            load_user_values(runtime.options.values, runtime.stores)

    def process_spider_input(self, response: Response) -> None:
        internals.begin_scrape(response)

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
            delivery.yielded.append(listing := self._runtime.items.listing(output))
            delivery.keys.append(listing.key or 0)
        return output

    def _finished(self, response: Response, followed: list[Request]) -> None:
        scrape = internals.current_scrape()
        if (delivery := scrape.delivery) and not delivery.keys:
            # A callback that only follows each hit to its own page has still shown what the page holds.
            digests = (blake2b(request.url.encode(), digest_size=8).digest() for request in followed)
            delivery.keys += [int.from_bytes(digest, signed=True) for digest in digests]
        elif isinstance(response, HtmlResponse) and not (TICKET in response.meta or scrape.is_inspection):
            self._look_for_forms(Page.of(response), response.meta.get("depth", 0))

    def _look_for_forms(self, page: Page, depth: int) -> None:
        runtime, site = self._runtime, site_of(page.url)
        try:
            if site in runtime.sites:
                runtime.sites[site].source.offer(page, depth)
            elif site and any(
                form.is_search
                for form in find_forms(
                    page, LabelMatcher(runtime.domain, runtime.stores.label_values.labels())
                )
            ):
                self.harvest(page.url, seen=(page, depth))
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
        if (reason := self._finish_reason()) != "finished":
            raise CloseSpider(reason)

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
        if not task.cancelled() and not self._tasks and internals.is_idle(self._crawler):
            self._runtime.close(self._finish_reason())

    def _finish_reason(self) -> str:
        return next((f"olera_{one.reason}" for one in self._runtime.outcomes if one.failed), "finished")

    async def _closed(self, reason: str) -> None:
        for site in self._runtime.sites.values():
            site.harvest.if_cancelled = (
                Stop(Reason.ERROR, str(error)) if (error := self._runtime.error) else _stop_for(reason)
            )
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._browsers.close()
        self._publish()

    def _publish(self) -> None:
        """The summary's figures as Scrapy stats, added up over the sites."""
        stats, totals = self._crawler.stats, Counter[str]()
        for outcome in self._runtime.outcomes:
            totals.update({name: n for name, n in outcome.counts.items() if not name.startswith(fill.PREFIX)})
            if outcome.reason:
                stats.set_value(f"olera/stop_reason/{outcome.site}", str(outcome.reason))
            if outcome.way:
                stats.set_value(f"olera/source/{outcome.site}", outcome.way.kind)
            if account := outcome.account:
                stats.set_value(f"olera/clean/{outcome.site}", outcome.is_clean)
                if account.fallen_fields:
                    fallen = [field.name for field in account.fallen_fields]
                    stats.set_value(f"olera/fallen_fields/{outcome.site}", fallen)
            if outcome.coverage is not None:
                stats.set_value(f"olera/coverage/{outcome.site}", round(outcome.coverage, 4))
        for name, number in totals.items():
            stats.inc_value(f"olera/{name}", number - self._published[name])
        self._published = totals
        if (share := valid_share(totals)) is not None:
            stats.set_value("olera/pages/valid_share", round(share, 4))
