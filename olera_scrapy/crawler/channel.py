"""A harvest's way to the site and to the pipelines: ordinary requests, each with a callback and an errback.

The harvest awaits a request's page, and gets it from the callback. If it delivers the page at once, the same
callback goes on to yield the items of the spider's `parse_results`. No callback is kept waiting, as a few large
pages would stall the engine. A page that is delivered later, such as one that a rule was learned from or that the
browser drew, is scheduled again and answered from memory.
"""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress
from inspect import isawaitable
from typing import Any

from scrapy import Request, signals
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.misc import arg_to_iter
from twisted.python.failure import Failure

from olera_scrapy.crawler import faults, internals
from olera_scrapy.crawler.basic_auth import BasicAuth
from olera_scrapy.crawler.pacing import PacingMiddleware
from olera_scrapy.crawler.requests import HOSTS, TICKET, Requests, Ticket, Withheld
from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.crawler.secrecy import Secrecy
from olera_scrapy.crawler.settings import is_set
from olera_scrapy.crawler.stand_in import StandIn
from olera_scrapy.errors import InputError, LimitError, StoreError
from olera_scrapy.forms import Submission, is_blocked
from olera_scrapy.harvest.channel import Delivery, FetchError, Refused, Reply
from olera_scrapy.harvest.context import logger
from olera_scrapy.harvest.outcome import Outcome, Stop
from olera_scrapy.harvest.revalidation import Revalidation
from olera_scrapy.standards.credentials import CERTIFICATE_ADVICE, is_untrusted
from olera_scrapy.standards.redirects import SHOWN_FROM, refresh_target
from olera_scrapy.standards.retries import NO_ANSWER
from olera_scrapy.standards.robots import robots_url

# Any other header may hold a key, which the page may repeat.
_PLAIN_HEADERS = ("accept", "accept-language", "content-type", "origin", "referer", "x-requested-with")


class ScrapyChannel:
    def __init__(
        self, runtime: Runtime, outcome: Outcome, start: str, allowed_hosts: tuple[str, ...]
    ) -> None:
        self._allowed_hosts, self._secrecy = allowed_hosts, Secrecy()
        self._runtime, self._outcome, self._crawler = runtime, outcome, runtime.crawler
        self._requests = Requests(runtime, outcome.site, self._arrived, self._failed)
        self.may_retry = self._requests.may_retry
        self._basic = BasicAuth(runtime.options, outcome, start)
        self._revalidation: Revalidation | None = None
        self._out: set[Ticket] = set()
        self._at_hand: dict[Response, tuple[internals.Scrape, asyncio.Future[None]]] = {}
        """The responses whose callbacks are running, each with what tells of the end of its items."""
        self._crawler.signals.connect(self._idle, signals.spider_idle)
        internals.retry_server_errors(self._crawler)
        # Without the add-on there is no downloader middleware of ours, so each hop is checked from here.
        self._stand_in = None
        if not self._crawler.get_downloader_middleware(PacingMiddleware):
            self._stand_in = StandIn(self._crawler)
            self._crawler.signals.connect(self._take_back, signals.request_scheduled)

    def revalidate_by(self, revalidation: Revalidation) -> None:
        """Scrapy's cache has its own way to, and would keep a 304 as the page."""
        self._revalidation = None if self._requests.use_cache else revalidation

    async def fetch(
        self,
        target: str | Submission,
        referer: str | None = None,
        *,
        depth: int = 0,
        headers: Mapping[str, str] | None = None,
        is_document: bool = True,
    ) -> Reply:
        url = target if isinstance(target, str) else target.url

        async def get(conditions: Mapping[str, str]) -> Reply:
            first = self._requests.make(target, referer, depth, {**(headers or {}), **conditions})
            if not is_document:
                first.meta[HOSTS] = self._allowed_hosts
            page = await self._page(first)
            while is_document and (request := self._refresh(page, depth)):
                page = await self._page(request)
            return page

        if not is_document:
            with suppress(ValueError):  # It is no address, as making the request will say.
                self._secrecy.learn(url)
        is_get = isinstance(target, str) or target.method == "GET"
        is_plain = all(name.lower() in _PLAIN_HEADERS for name in headers or ())
        may_keep = is_get and is_plain and self._secrecy.hidden(url) == url
        try:
            page = await (self._revalidation.fetch(url, get) if self._revalidation and may_keep else get({}))
        except FetchError as error:
            if isinstance(error, Refused):
                self._outcome.counts[f"refused/{error.kind}"] += 1
            error.args = (self._secrecy.hidden(str(error)),)
            raise
        if page.status in NO_ANSWER and not (page.status == 503 and is_blocked(page)):
            raise FetchError(f"{self._secrecy.hidden(url)} answers with status {page.status}.")
        return page

    async def _page(self, request: Request) -> Reply:
        response = await self._basic.send(request, self._send)
        page = Reply.of(response)
        page.response, page.redirected = response, "redirect_urls" in response.meta
        page.authenticated = self._basic.is_signed_in
        return page

    def _refresh(self, page: Reply, depth: int) -> Request | None:
        settings, response = self._crawler.settings, page.response
        assert isinstance(response, Response)
        if not settings.getbool("METAREFRESH_ENABLED"):
            return None
        longest = (
            settings.getfloat("METAREFRESH_MAXDELAY")
            if is_set(settings, "METAREFRESH_MAXDELAY")
            else SHOWN_FROM
        )
        url = refresh_target(
            page, longest, noscript="noscript" not in settings.getlist("METAREFRESH_IGNORE_TAGS")
        )
        route = [*response.meta.get("redirect_urls", ()), page.url]
        # A page may set a cookie and load itself again, but once is enough.
        if url is None or route[-2:] == [url, url]:
            return None
        if len(route) > settings.getint("REDIRECT_MAX_TIMES"):
            raise self._endless(route[0])
        request = self._requests.make(url, page.url, depth, {})
        reasons = [*response.meta.get("redirect_reasons", ()), "meta refresh"]
        request.meta.update(redirect_urls=route, redirect_times=len(route), redirect_reasons=reasons)
        return request

    def sitemaps(self, url: str) -> tuple[str, ...]:
        return self._runtime.sitemaps.get(robots_url(url), ())

    def check_depth(self, url: str, depth: int) -> None:
        self._requests.make(url, None, depth, {})

    def leave_cache(self) -> bool:
        if self._revalidation:
            self._revalidation.is_on = False
        if was_used := self._requests.use_cache:
            self._requests.use_cache = False
            logger.warning(
                "%s: HTTPCACHE_ENABLED is set aside from here on, as the site's answers depend on its session.",
                self._outcome.site,
            )
        return was_used

    async def deliver(self, delivery: Delivery) -> None:
        page = delivery.page
        response = page.response
        if not isinstance(response, Response):
            response = HtmlResponse(page.url, body=page.html, encoding="utf-8")
        arrived = response
        if response not in self._at_hand:
            request = self._requests.replay(response, has_addon=not self._stand_in)
            response = response.replace(request=request)
            arrived = await self._send(request, replay=response)
        scrape, done = self._at_hand.pop(arrived)
        scrape.delivery, scrape.response = delivery, response
        response.meta["olera_query"] = delivery.query
        await done

    async def _send(self, request: Request, replay: Response | None = None) -> Response:
        """Returns while the callback runs."""
        ticket = request.meta[TICKET] = Ticket(request.url, replay)
        while True:
            if self._stand_in and not replay and not internals.is_closing(self._crawler):
                await self._stand_in.admit(request)
            answer = await self._crawl(request, ticket)
            if isinstance(answer, Response):
                return answer
            request = answer

    async def _crawl(self, request: Request, ticket: Ticket) -> Response | Request:
        ticket.request, ticket.answer = request, asyncio.Future()
        try:
            self._crawler.engine.crawl(request)
        except ValueError as error:
            raise InputError(f"SCHEDULER refuses a request: {error}. Use Scrapy's own scheduler.") from None
        self._out.add(ticket)
        try:
            return await ticket.answer
        finally:
            self._out.discard(ticket)

    def _take_back(self, request: Request) -> None:
        """A redirect or a retry, which the downloader has handed to the engine."""
        ticket = request.meta.get(TICKET)
        if ticket in self._out and request is not ticket.request:
            ticket.answer.set_result(request)
            raise IgnoreRequest

    def _idle(self) -> None:
        """A request that is dropped before the downloader reaches no errback."""
        for ticket in self._out:
            if not ticket.answer.done() and not internals.is_closing(self._crawler):
                why = f"{ticket.url} was dropped by the project's scheduler, a middleware or an extension."
                ticket.answer.set_exception(Refused("limit", why))

    async def _arrived(self, response: Response) -> AsyncIterator[Any]:
        ticket, scrape = response.meta[TICKET], internals.current_scrape()
        ticket.replay = None
        if ticket.answer.done():
            return
        done = asyncio.Future[None]()
        self._at_hand[response] = scrape, done
        ticket.answer.set_result(response)
        await asyncio.sleep(0)  # The harvest's turn.
        self._at_hand.pop(response, None)
        if not scrape.delivery:
            return
        failure = None

        def finish(_: object) -> None:
            scrape.delivery = scrape.response = None
            if not done.done():
                done.set_exception(failure) if failure else done.set_result(None)

        assert scrape.task
        scrape.task.add_done_callback(finish)
        try:
            output = self._crawler.spider.parse_results(scrape.response)  # type: ignore[union-attr]
            if isinstance(output, AsyncIterator):
                async for one in output:
                    yield one
            else:
                for one in arg_to_iter(await output if isawaitable(output) else output):
                    yield one
        except (FetchError, Stop, LimitError, StoreError) as error:
            failure = error  # The rule's verdict on the page, and no fault of the spider.

    def _failed(self, failure: Failure) -> None:
        request, error = getattr(failure, "request"), failure.value  # noqa: B009 (Scrapy adds it)
        ticket = request.meta[TICKET]
        # While the engine closes, the harvest waits to be told why.
        if ticket.answer.done() or (isinstance(error, Withheld) and internals.is_closing(self._crawler)):
            return
        if isinstance(error, HttpError):
            ticket.answer.set_result(error.response)
        else:
            ticket.answer.set_exception(self._explained(error, ticket.url))

    def _explained(self, error: BaseException | None, url: str) -> Exception:
        if isinstance(error, Withheld):
            return error.why
        if isinstance(error, IgnoreRequest):
            if "robots.txt" in str(error):
                return Refused("robots", f"robots.txt forbids {url}.")
            if "max redirections" in str(error):
                return self._endless(url)
            return Refused("limit", f"{url} is refused: {error}.")
        if isinstance(error, DownloadCancelledError):
            limit = self._crawler.settings.getint("DOWNLOAD_MAXSIZE")
            return Refused("limit", f"{url} is larger than {limit:,} bytes (DOWNLOAD_MAXSIZE).")
        advice = f" {CERTIFICATE_ADVICE}" if is_untrusted(error) else ""
        return FetchError(f"{url} cannot be fetched: {faults.cause(error)}.{advice}")

    def _endless(self, url: str) -> Refused:
        limit = self._crawler.settings.getint("REDIRECT_MAX_TIMES")
        return Refused("limit", f"{url} redirects more than {limit} times in a row (REDIRECT_MAX_TIMES).")
