"""The downloader middleware that obeys robots.txt. Scrapy's own allows everything if it cannot read the file."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured, StopDownload
from scrapy.http import Headers, Response
from scrapy.http.request import NO_CALLBACK
from scrapy.utils.misc import build_from_crawler, load_object

from olera_scrapy.crawler import faults, internals
from olera_scrapy.crawler.guards import DownloaderComponent, leave_login
from olera_scrapy.crawler.requests import ROBOTS, TICKET, Ticket, Withheld, slot_meta
from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.crawler.settings import is_set, retries
from olera_scrapy.harvest.channel import Refused
from olera_scrapy.harvest.context import logger
from olera_scrapy.harvest.fetch import MAX_PAGE_BYTES
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.page import Page
from olera_scrapy.site import is_on_site, origin_of
from olera_scrapy.standards.credentials import CERTIFICATE_ADVICE, is_untrusted
from olera_scrapy.standards.retries import http_date
from olera_scrapy.standards.robots import LIFETIME, MAX_BYTES, Parser, Robots, Rules, read_answer, robots_url

# A wrong address shows here first, and should not take long to.
RETRIES = 3
_RECEIVED = "olera_robots_bytes"


class RobotsMiddleware(DownloaderComponent):
    def __init__(self, crawler: Crawler, admit: Callable[[Request], Awaitable[None]] | None = None) -> None:
        """`admit` paces the requests for robots.txt, in a project that has no middleware for that."""
        if not crawler.settings.getbool("ROBOTSTXT_OBEY"):
            raise NotConfigured
        super().__init__(crawler)
        self._runtime, self._admit = Runtime.of(crawler), admit
        self._known: dict[str, Robots] = {}
        self._errors: dict[str, Exception] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        crawler.signals.connect(self._headers_received, signals.headers_received)
        crawler.signals.connect(self._bytes_received, signals.bytes_received)

    async def process_request(self, request: Request) -> None:
        if request.meta.get("dont_obey_robotstxt") or not origin_of(request.url):
            return
        robots, settings = await self._robots_for(request), self.crawler.settings
        own = (request.headers.get("User-Agent") or b"").decode("latin-1")
        if robots.allows(
            request.url, settings["ROBOTSTXT_USER_AGENT"] or own or settings["USER_AGENT"] or ""
        ):
            return
        self.crawler.stats.inc_value("robotstxt/forbidden")
        if not robots.problem:
            raise Withheld(Refused("robots", f"robots.txt forbids {request.url}."))
        stop, site = self._stop(robots, request), self._runtime.site_for(request)
        if site is None:
            logger.error("%s", stop)
        elif (
            site.context.outcome.counts["form_pages"] or site.context.outcome.counts["pages"]
        ) and origin_of(site.context.start) != origin_of(request.url):
            # Only an allowed host, or the site's other scheme or name: the harvest may do without it.
            raise Withheld(Refused("robots", robots.problem))
        raise Withheld(stop)

    def _stop(self, robots: Robots, request: Request) -> Stop:
        error = self._errors.get(robots_url(request.url))
        if error and (is_untrusted(error) or faults.is_wrong_address(error)):
            advice = CERTIFICATE_ADVICE if is_untrusted(error) else "Check the address and the connection."
            return Stop(
                Reason.UNREACHABLE, f"{request.url} cannot be fetched: {faults.cause(error)}. {advice}"
            )
        return Stop(Reason.ROBOTS, f"{robots.problem} Try again later, or ask the site's owner.")

    async def _robots_for(self, request: Request) -> Robots:
        address = robots_url(request.url)
        async with self._locks[address]:
            known = self._known.get(address)
            if known is None or known.is_stale:
                known = (await self._read(address, use_cache=known is None)).after(known)
                if known.is_stale:
                    known = (await self._read(address, use_cache=False)).after(known)
                self._known[address] = known
                self._runtime.sitemaps[address] = known.sitemaps
                if known.rules:
                    await self.crawler.signals.send_catch_log_async(
                        signals.robots_parsed, robotparser=known.rules, request=request
                    )
            return known

    async def _read(self, address: str, *, use_cache: bool) -> Robots:
        stats = self.crawler.stats
        stats.inc_value("robotstxt/request_count")
        self._errors.pop(address, None)
        found: Robots | str = address
        hops = 0
        while isinstance(found, str):
            try:
                response = await self._download(found, use_cache)
            except Withheld:
                raise
            except Exception as error:
                stats.inc_value(f"robotstxt/exception_count/{type(error)}")
                self._errors[address] = error
                return Robots.unreadable(address, f"cannot be fetched ({faults.cause(error)})")
            answer = Page.of(response)
            found, hops = read_answer(address, answer, hops, self._parse), hops + 1
        stats.inc_value("robotstxt/response_count")
        stats.inc_value(f"robotstxt/response_status_count/{answer.status}")
        if "cached" in response.flags:
            # HTTPCACHE keeps a file for good, and a failure too.
            written = http_date(answer.headers.get("date", "")) if found.rules else None
            return replace(found, expires=(written or 0) + LIFETIME)
        return found

    async def _download(self, url: str, use_cache: bool) -> Response:
        settings, options = self.crawler.settings, self._runtime.options
        is_chosen = options.retries is not None or is_set(settings, "RETRY_TIMES")
        meta = {
            ROBOTS: True,
            TICKET: Ticket(url),
            "dont_obey_robotstxt": True,
            "dont_redirect": True,
            "dont_cache": not use_cache or bool(options.login_user),
            "allow_offsite": True,
            "download_fail_on_dataloss": True,
            "max_retry_times": retries(settings, options) if is_chosen else RETRIES,
        }
        request = Request(url, NO_CALLBACK, headers={"Accept-Encoding": "identity"}, meta=meta)
        if site := self._runtime.site_for(request):
            request.meta.update(slot_meta(self.crawler, url, site.context.site))
            if not is_on_site(url, site.context.site):
                leave_login(request)
        internals.retry_server_errors(self.crawler)
        if self._admit:
            await self._admit(request)
        return await self.crawler.engine.download_async(request)

    def _parse(self, body: bytes) -> Parser:
        if not is_set(self.crawler.settings, "ROBOTSTXT_PARSER"):
            return Rules(body)
        parser: Parser = build_from_crawler(
            load_object(self.crawler.settings["ROBOTSTXT_PARSER"]), self.crawler, body
        )
        return parser

    def _headers_received(self, headers: Headers, request: Request) -> None:
        """The start of a huge file counts, but Scrapy would refuse all of it. A packed one must come whole."""
        if ROBOTS in request.meta:
            is_packed = headers.get("Content-Encoding") not in (None, b"identity")
            request.meta.update({_RECEIVED: 0, "download_maxsize": MAX_PAGE_BYTES if is_packed else 0})

    def _bytes_received(self, data: bytes, request: Request) -> None:
        if _RECEIVED in request.meta and not request.meta["download_maxsize"]:
            request.meta[_RECEIVED] += len(data)
            if request.meta[_RECEIVED] > MAX_BYTES:
                raise StopDownload(fail=False)
