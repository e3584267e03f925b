"""The downloader middleware that keeps a harvest within its budget, and at the site's pace."""

import asyncio
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.robotstxt import RobotParser

from olera_scrapy.crawler import internals
from olera_scrapy.crawler.guards import DownloaderComponent, is_robots, keep_on_site
from olera_scrapy.crawler.requests import TICKET, Ticket, Withheld
from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.errors import OleraError
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.site import site_of

FIRST_RETRY_WAIT = 0.25
FIRST_BACK_OFF = 0.5
LONGEST_BACK_OFF = 60.0
# How soon a waiting request notices that the crawl is being stopped.
NAP = 0.25


@dataclass
class _Pace:
    """What a site has asked of crawlers. Its robots.txt may come before its harvest begins."""

    crawl_delay: float = 0
    robots_status: int = 200
    busy_answers: int = 0
    paused_until: float = 0


class PacingMiddleware(DownloaderComponent):
    """Runs last, so that it sees every request that goes out: robots.txt, redirects and retries too."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._runtime = Runtime.of(crawler)
        self._delay = crawler.settings.getfloat("DOWNLOAD_DELAY")
        self._paces: defaultdict[str | None, _Pace] = defaultdict(_Pace)
        crawler.signals.connect(self._robots_parsed, signals.robots_parsed)
        crawler.signals.connect(self._received, signals.response_received)
        crawler.signals.connect(self._downloaded, signals.response_downloaded)

    async def process_request(self, request: Request) -> None:
        try:
            await self._wait_for_turn(request)
        except (Stop, OleraError) as why:
            raise Withheld(why) from None

    async def admit(self, request: Request) -> None:
        """The work of this middleware and of the site guard, for a project that has neither."""
        keep_on_site(self.crawler, request)
        await self._wait_for_turn(request)

    async def _wait_for_turn(self, request: Request) -> None:
        """Counts one request. Raises Stop if none may be sent."""
        runtime, site = self._runtime, site_of(request.url)
        harvested, pace, ticket = runtime.sites.get(site or ""), self._paces[site], request.meta.get(TICKET)
        if harvested and pace.robots_status >= 500 and not is_robots(request):
            # RFC 9309: a robots.txt that cannot be read forbids everything.
            raise Stop(
                Reason.ROBOTS, f"robots.txt answers with status {pace.robots_status}. Try again later."
            )
        not_before = self._retry_time(request, ticket, harvested.context) if harvested and ticket else 0
        while True:
            if 0 < runtime.options.max_requests <= runtime.requests:
                raise Stop(Reason.BUDGET)
            if harvested is None:
                break
            if internals.is_closing(self.crawler) or (ticket and ticket.answer.cancelled()):
                raise Stop(Reason.INTERRUPTED)
            delay = internals.current_delay(self.crawler, request)
            delay = max(self._delay if delay is None else delay, pace.crawl_delay)
            wait = max(not_before - time.time(), 0) or harvested.context.job.take_turn(delay)
            if not wait:
                harvested.context.count("requests")
                break
            if wait > runtime.options.max_wait:
                raise Stop(
                    Reason.BLOCKED,
                    f"The site asks for a pause of {wait:,.0f} s. Run again after it, or raise OLERA_MAX_WAIT.",
                )
            await asyncio.sleep(min(wait, NAP))
        runtime.requests += 1

    def _retry_time(self, request: Request, ticket: Ticket, context: Context) -> float:
        """Scrapy would send a retry at once."""
        if request.meta.get("retry_times", 0) <= ticket.retries:
            return 0
        context.count("retries")
        wait: float = FIRST_RETRY_WAIT * 2 ** min(ticket.retries, 10)
        ticket.retries += 1
        return time.time() + min(wait, LONGEST_BACK_OFF, context.options.max_wait)

    def _robots_parsed(self, robotparser: RobotParser, request: Request) -> None:
        agent = self.crawler.settings["ROBOTSTXT_USER_AGENT"] or self.crawler.settings["USER_AGENT"]
        self._paces[site_of(request.url)].crawl_delay = robotparser.crawl_delay(agent) or 0

    def _received(self, response: Response, request: Request) -> None:
        if is_robots(request):
            self._paces[site_of(request.url)].robots_status = (
                503 if response.status == 429 else response.status
            )

    def _downloaded(self, response: Response, request: Request) -> None:
        """A busy answer closes the whole site, for every job."""
        site = site_of(request.url)
        harvested, pace = self._runtime.sites.get(site or ""), self._paces[site]
        if not harvested or response.status not in (429, 503):
            pace.busy_answers = 0
            return
        back_off = min(FIRST_BACK_OFF * 2 ** min(pace.busy_answers, 10), LONGEST_BACK_OFF)
        # The answers to requests that were already under way are one complaint, not several.
        pace.busy_answers += time.time() >= pace.paused_until
        pause = parse_retry_after((response.headers.get("Retry-After") or b"").decode("latin-1")) or back_off
        pace.paused_until = max(pace.paused_until, time.time() + pause)
        harvested.context.count("pauses")
        with suppress(OleraError):  # This job still pauses, and its next write reports the fault.
            harvested.context.job.pause(pause)


def parse_retry_after(header: str) -> float | None:
    """Seconds to wait, from a number of them or a date. A site cannot close itself for more than a day."""
    try:
        seconds = (
            float(header)
            if header.strip()[:1].isdigit()
            else parsedate_to_datetime(header).timestamp() - time.time()
        )
    except (ValueError, OverflowError):
        return None
    return min(max(seconds, 0), 86_400)
