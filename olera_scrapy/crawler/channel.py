"""A harvest's way to the site and to the pipelines, through Scrapy.

The ledger is the queue, so requests go to the downloader and not to the scheduler, whose queue a kill
would lose. They pass every downloader middleware, and their pages every spider middleware and pipeline.
"""

import asyncio
from collections.abc import Mapping
from urllib.parse import urlsplit

from scrapy import FormRequest, Request
from scrapy.exceptions import DownloadCancelledError, IgnoreRequest
from scrapy.http import HtmlResponse, Response
from scrapy.utils.defer import maybe_deferred_to_future
from w3lib.encoding import http_content_type_encoding

from olera_scrapy.crawler.pacing import SITE, PacedDownloader, PacingMiddleware, Withheld
from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.forms import Submission, is_blocked
from olera_scrapy.harvest.channel import Delivery, FetchError, Refused, Reply
from olera_scrapy.harvest.outcome import Outcome

BUSY = (429, 503)
PASSING = (408, 500, 502, 504, 522, 524)
FIRST_WAIT = 0.25


class ScrapyChannel:
    def __init__(self, runtime: Runtime, outcome: Outcome) -> None:
        self._runtime, self._outcome, self._engine = runtime, outcome, runtime.crawler.engine
        self._answered = False
        # One bound method for all pages: Scrapy reads the source of each new one that it is given.
        self._callback = getattr(runtime.crawler.spider, "parse_results")  # noqa: B009 (not every Spider has it)
        has_addon = runtime.crawler.get_downloader_middleware(PacingMiddleware)
        self._send = self._engine.download_async if has_addon else PacedDownloader(runtime.crawler).download

    async def fetch(
        self, target: str | Submission, referer: str | None = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        url = target if isinstance(target, str) else target.url
        retries, attempt = self._runtime.options.retries, 0
        while True:
            try:
                page = _reply(await self._download(self._request(target, referer, headers or {}), url))
            except Refused as refusal:
                self._outcome.counts[f"refused/{refusal.kind}"] += 1
                raise
            except FetchError:
                # A site that has never answered is more likely a wrong address than a passing fault.
                if attempt >= (retries if self._answered else min(retries, 1)):
                    raise
            else:
                self._answered = True
                if page.status not in (*BUSY, *PASSING) or (page.status == 503 and is_blocked(page)):
                    return page
                if page.status == 500 and attempt >= min(retries, 1):
                    return page  # Many sites answer so to a query that they dislike.
                if attempt >= retries:
                    raise FetchError(f"{url} answers with status {page.status}.")
            await asyncio.sleep(FIRST_WAIT * 2**attempt)
            attempt += 1
            self._outcome.counts["retries"] += 1

    def _request(self, target: str | Submission, referer: str | None, given: Mapping[str, str]) -> Request:
        url = target if isinstance(target, str) else target.url
        meta = {SITE: self._outcome.site, "dont_retry": True, "allow_offsite": True}
        headers = {**given, "Referer": referer} if referer else {**given}
        try:
            if urlsplit(url).port:
                meta["download_slot"] = self._outcome.site  # Scrapy would pool all the ports of a host.
            if isinstance(target, str):
                return Request(url, headers=headers, meta=meta, dont_filter=True)
            if target.content_type:
                headers["Content-Type"] = target.content_type
            return FormRequest(
                url, method=target.method, body=target.body, headers=headers, meta=meta, dont_filter=True
            )
        except ValueError:
            raise Refused("offsite", f"{url} is no web address.") from None

    async def _download(self, request: Request, url: str) -> Response:
        await self._ready()
        try:
            return await self._send(request)
        except Withheld as withheld:
            raise withheld.why from None
        except IgnoreRequest as ignored:
            if "robots.txt" in str(ignored):
                raise Refused("robots", f"robots.txt forbids {url}.") from None
            raise Refused("limit", f"{url} is refused: {ignored}.") from None
        except DownloadCancelledError:
            limit = self._runtime.crawler.settings.getint("DOWNLOAD_MAXSIZE")
            raise Refused("limit", f"{url} is larger than {limit:,} bytes (DOWNLOAD_MAXSIZE).") from None
        except Exception as error:
            raise FetchError(f"{url} cannot be fetched: {_cause(error)}.") from None

    async def _ready(self) -> None:
        """Wait while the engine is paused or overloaded. If it is closing, wait to be cancelled."""
        while self._engine.paused or self._engine.needs_backout():
            await asyncio.sleep(0.02)

    async def deliver(self, delivery: Delivery) -> None:
        await self._ready()
        page = delivery.page
        response = page.response
        if not isinstance(response, Response):
            response = HtmlResponse(page.url, body=page.html, encoding="utf-8")
        request = response.request = response.request or Request(page.url)
        request.callback = self._callback
        request.meta["olera_query"] = delivery.query
        self._runtime.deliveries[id(response)] = delivery
        try:
            await maybe_deferred_to_future(self._engine.scraper.enqueue_scrape(response, request))
        finally:
            del self._runtime.deliveries[id(response)]


def _reply(response: Response) -> Reply:
    charset = http_content_type_encoding((response.headers.get("Content-Type") or b"").decode("latin-1"))
    page = Reply(response.body, response.url, response.status, charset=charset)
    page.response, page.redirected = response, "redirect_urls" in response.meta
    return page


def _cause(error: Exception) -> str:
    """Twisted's own texts are reprs of nested failures."""
    known = {
        "DownloadConnectionRefusedError": "the connection was refused",
        "CannotResolveHostError": "there is no such host",
        "DownloadTimeoutError": "it took too long (DOWNLOAD_TIMEOUT)",
        "ResponseDataLossError": "the answer was cut off",
        "DownloadFailedError": "the connection broke",
    }
    if "SSL" in repr(error):
        return "no secure connection could be made"
    return known.get(type(error).__name__) or f"{type(error).__name__}: {error}".rstrip(".: ")
