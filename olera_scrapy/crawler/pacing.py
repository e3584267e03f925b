"""Downloader middlewares that keep a harvest on its site, within its budget, and at the site's pace."""

import asyncio
import time
from email.utils import parsedate_to_datetime
from typing import Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.redirect import RedirectMiddleware
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.robotstxt import RobotParser

from olera_scrapy.crawler.runtime import Runtime, SiteState
from olera_scrapy.errors import OleraError
from olera_scrapy.harvest.channel import Refused
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.site import site_of

SITE = "olera_site"
FIRST_BACK_OFF = 0.5
LONGEST_BACK_OFF = 60.0
# How soon a waiting request notices that the crawl is being stopped.
NAP = 0.25


class Withheld(IgnoreRequest):
    """A request that was not sent. Scrapy logs no traceback for an IgnoreRequest."""

    def __init__(self, why: Exception) -> None:
        super().__init__(str(why))
        self.why = why


def _is_robots(request: Request) -> bool:
    first: str = request.meta.get("redirect_urls", [request.url])[0]
    return bool(request.meta.get("dont_obey_robotstxt")) and first.endswith("/robots.txt")


class SiteGuardMiddleware:
    """Runs before the robots.txt middleware, which would itself contact the other host."""

    def process_request(self, request: Request) -> None:
        first = request.meta.get("redirect_urls", [request.url])[0]
        site = site_of(first) if _is_robots(request) else request.meta.get(SITE)
        if site is None:
            return
        if site_of(request.url) != site:
            route = f"{first} leads to " if first != request.url else ""
            raise Withheld(
                Refused("offsite", f"{route}{request.url}, which is off the site, is not followed.")
            )
        if request.body and first.startswith("https:") and request.url.startswith("http:"):
            raise Withheld(
                Refused("offsite", f"{first} would send a form on without encryption. Not followed.")
            )


class PacingMiddleware:
    """Runs last, so that it sees every request that goes out: robots.txt, redirects and retries too."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._runtime = crawler, Runtime.of(crawler)
        self._delay = crawler.settings.getfloat("DOWNLOAD_DELAY")
        crawler.signals.connect(self._robots_parsed, signals.robots_parsed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _site(self, url: str) -> SiteState | None:
        return self._runtime.sites.get(site_of(url) or "")

    def _robots_parsed(self, robotparser: RobotParser, request: Request) -> None:
        if site := self._site(request.url):
            settings = self._crawler.settings
            site.crawl_delay = (
                robotparser.crawl_delay(settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"]) or 0
            )

    async def process_request(self, request: Request) -> None:
        site = self._site(request.url)
        try:
            if site and site.robots_status >= 500 and not _is_robots(request):
                # RFC 9309: a robots.txt that cannot be read forbids everything.
                raise Stop(
                    Reason.ROBOTS, f"robots.txt answers with status {site.robots_status}. Try again later."
                )
            await self.admit(site, self._crawler.engine.downloader.get_slot_key(request))
        except (Stop, OleraError) as why:
            raise Withheld(why) from None

    async def admit(self, site: SiteState | None, slot_key: str = "") -> None:
        """Wait for the site's turn, and count one request. Raises Stop if none may be sent."""
        runtime = self._runtime
        while True:
            if 0 < runtime.options.max_requests <= runtime.requests:
                raise Stop(Reason.BUDGET)
            if site is None:
                break
            # AutoThrottle keeps its verdict in the slot.
            slot = self._crawler.engine.downloader.slots.get(slot_key)
            wait = site.job.take_turn(max(slot.delay if slot else self._delay, site.crawl_delay))
            if not wait:
                site.outcome.counts["requests"] += 1
                break
            if wait > runtime.options.max_wait:
                raise Stop(
                    Reason.BLOCKED,
                    f"The site asks for a pause of {wait:,.0f} s. Run again after it, or raise OLERA_MAX_WAIT.",
                )
            if not self._crawler.engine.running:
                raise Stop(Reason.INTERRUPTED)
            await asyncio.sleep(min(wait, NAP))
        runtime.requests += 1

    def process_response(self, request: Request, response: Response) -> Response:
        if site := self._site(request.url):
            if _is_robots(request):
                site.robots_status = 503 if response.status == 429 else response.status
            try:
                self.answered(
                    site, response.status, (response.headers.get("Retry-After") or b"").decode("latin-1")
                )
            except OleraError as why:
                raise Withheld(why) from None
        return response

    def answered(self, site: SiteState, status: int, retry_after: str) -> None:
        """A busy answer closes the whole site, for every job."""
        if status not in (429, 503):
            site.busy_answers = 0
            return
        back_off = min(FIRST_BACK_OFF * 2 ** min(site.busy_answers, 10), LONGEST_BACK_OFF)
        # The answers to requests that were already under way are one complaint, not several.
        site.busy_answers += time.time() >= site.paused_until
        pause = parse_retry_after(retry_after) or back_off
        site.paused_until = max(site.paused_until, time.time() + pause)
        site.job.pause(pause)
        site.outcome.counts["pauses"] += 1


class PacedDownloader:
    """Both middlewares' work for a project that has the form filler alone, without the add-on."""

    def __init__(self, crawler: Crawler) -> None:
        self._engine, self._guard, self._pacing = (
            crawler.engine,
            SiteGuardMiddleware(),
            PacingMiddleware(crawler),
        )
        self._redirects = crawler.get_downloader_middleware(RedirectMiddleware)

    async def download(self, request: Request) -> Response:
        while True:
            self._guard.process_request(request)
            await self._pacing.process_request(request)
            response = await self._engine.download_async(
                request.replace(meta=request.meta | {"dont_redirect": True})
            )
            response.request = request
            self._pacing.process_response(request, response)
            onward = self._redirects.process_response(request, response) if self._redirects else response
            if isinstance(onward, Response):
                return onward
            request = onward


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
