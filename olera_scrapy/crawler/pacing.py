"""The downloader middleware that keeps a harvest within its budget, and at the site's pace."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from olera_scrapy.crawler import internals
from olera_scrapy.crawler.guards import DownloaderComponent, leave_refresh
from olera_scrapy.crawler.requests import TICKET, Ticket, Withheld
from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.errors import OleraError
from olera_scrapy.harvest.context import Context, logger
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.page import Headers
from olera_scrapy.site import origin_of, site_of
from olera_scrapy.standards.redirects import REDIRECTS
from olera_scrapy.standards.retries import BUSY, retry_after
from olera_scrapy.standards.robots import Parser

FIRST_RETRY_WAIT = 0.25
FIRST_BACK_OFF = 0.5
LONGEST_BACK_OFF = 60.0
# How soon a waiting request notices that the crawl is being stopped.
NAP = 0.25
LONG_WAIT = 5.0


@dataclass
class _Pace:
    """What a site has asked of crawlers. Its robots.txt may come before its harvest begins."""

    crawl_delays: dict[str | None, float] = field(default_factory=dict)
    """By origin."""
    last_request: float = 0
    busy_answers: int = 0
    paused_until: float = 0
    announced_until: float = 0


class PacingMiddleware(DownloaderComponent):
    """Runs last, so that it sees every request that goes out: robots.txt, redirects and retries too."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._runtime = Runtime.of(crawler)
        self._delay = crawler.settings.getfloat("DOWNLOAD_DELAY")
        self._paces: defaultdict[str | None, _Pace] = defaultdict(_Pace)
        crawler.signals.connect(self._robots_parsed, signals.robots_parsed)
        crawler.signals.connect(self._downloaded, signals.response_downloaded)

    async def process_request(self, request: Request) -> None:
        try:
            await self._wait_for_turn(request)
        except (Stop, OleraError) as why:
            raise Withheld(why) from None

    def process_response(self, request: Request, response: Response) -> Response:
        leave_refresh(response, request)
        return response

    async def _wait_for_turn(self, request: Request) -> None:
        """Counts one request. Raises Stop if none may be sent."""
        runtime, ticket = self._runtime, request.meta.get(TICKET)
        harvested, pace = runtime.site_for(request), self._pace(request)
        crawl_delay = pace.crawl_delays.get(origin_of(request.url), 0)
        not_before = self._retry_time(request, ticket, harvested.context) if harvested and ticket else 0
        while True:
            if 0 < runtime.options.max_requests <= runtime.requests:
                raise Stop(Reason.BUDGET)
            if harvested is None and not crawl_delay:
                break
            if internals.is_closing(self.crawler) or (ticket and ticket.answer.cancelled()):
                raise Stop(Reason.INTERRUPTED)
            # The job knows nothing of the requests before its harvest began, such as the spider's own.
            wait = max(max(not_before, pace.last_request + crawl_delay) - time.time(), 0)
            if harvested and not wait:
                delay = internals.current_delay(self.crawler, request)
                wait = harvested.context.job.take_turn(
                    max(self._delay if delay is None else delay, crawl_delay)
                )
                harvested.context.count("requests", not wait)
            if not wait:
                break
            if wait > runtime.options.max_wait:
                raise Stop(
                    Reason.BLOCKED,
                    f"The site asks for a pause of {wait:,.0f} s. Run again after it, or raise OLERA_MAX_WAIT.",
                )
            is_unusual = wait > max(LONG_WAIT, self._delay, crawl_delay)
            if harvested and is_unusual and time.time() + wait > pace.announced_until + LONG_WAIT:
                pace.announced_until = time.time() + wait
                logger.warning("%s: waiting %.0f s, as the site asks.", harvested.context.site, wait)
            await asyncio.sleep(min(wait, NAP))
        pace.last_request = time.time()
        runtime.requests += 1

    def _pace(self, request: Request) -> _Pace:
        harvested = self._runtime.site_for(request)
        return self._paces[harvested.context.site if harvested else site_of(request.url)]

    def _retry_time(self, request: Request, ticket: Ticket, context: Context) -> float:
        """Scrapy would send a retry at once."""
        if request.meta.get("retry_times", 0) <= ticket.retries:
            return 0
        context.count("retries")
        wait: float = FIRST_RETRY_WAIT * 2 ** min(ticket.retries, 10)
        ticket.retries += 1
        return time.time() + min(wait, LONGEST_BACK_OFF, context.options.max_wait)

    def _robots_parsed(self, robotparser: Parser, request: Request) -> None:
        agent = self.crawler.settings["ROBOTSTXT_USER_AGENT"] or self.crawler.settings["USER_AGENT"] or ""
        self._pace(request).crawl_delays[origin_of(request.url)] = robotparser.crawl_delay(agent) or 0

    def _downloaded(self, response: Response, request: Request) -> None:
        """A busy answer closes the whole site, for every job. So does a redirect that names a wait."""
        harvested, pace = self._runtime.site_for(request), self._pace(request)
        is_busy = response.status in BUSY
        pause = retry_after(Headers(response.headers)) if is_busy or response.status in REDIRECTS else None
        if not harvested or not (is_busy or pause):
            pace.busy_answers = 0
            return
        pause = pause or min(FIRST_BACK_OFF * 2 ** min(pace.busy_answers, 10), LONGEST_BACK_OFF)
        # The answers to requests that were already under way are one complaint, not several.
        pace.busy_answers += time.time() >= pace.paused_until
        pace.paused_until = max(pace.paused_until, time.time() + pause)
        harvested.context.count("pauses")
        with suppress(OleraError):  # This job still pauses, and its next write reports the fault.
            harvested.context.job.pause(pause)
