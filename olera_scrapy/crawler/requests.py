"""Making a harvest's requests, as the project's settings want them."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from scrapy import FormRequest, Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware
from scrapy.spidermiddlewares.depth import DepthMiddleware
from scrapy.spidermiddlewares.referer import RefererMiddleware
from scrapy.spidermiddlewares.urllength import UrlLengthMiddleware

from olera_scrapy.crawler.runtime import SITE, Runtime
from olera_scrapy.crawler.settings import retries
from olera_scrapy.forms import Submission
from olera_scrapy.harvest.channel import Refused
from olera_scrapy.standards.credentials import origin_header

HOSTS = "olera_hosts"
"""The other hosts that this request may go to, as it is a script's."""
TICKET = "olera_ticket"
ROBOTS = "olera_robots"
ONCE = "olera_once"
"""The request may change something, so it is never sent again."""
SENDER = "olera_sender"
"""The page whose form or script sends this POST."""
# A page from memory has been through the downloader middlewares already.
_UNTOUCHED = dict.fromkeys(
    ("dont_cache", "dont_redirect", "dont_retry", "dont_merge_cookies", "handle_httpstatus_all"), True
)


@dataclass(eq=False)
class Ticket:
    """Travels in a request's meta, through its redirects and retries, back to whoever awaits the page."""

    url: str
    replay: Response | None = None
    request: Request | None = None
    answer: asyncio.Future[Response | Request] = field(default_factory=asyncio.Future)
    retries: int = 0


class Withheld(IgnoreRequest):
    """A request that was not sent. Scrapy logs no traceback for an IgnoreRequest."""

    def __init__(self, why: Exception) -> None:
        super().__init__(str(why))
        self.why = why


def route_of(request: Request) -> list[str]:
    """The address that was asked for, and those that it has been redirected to."""
    return [*request.meta.get("redirect_urls", ()), request.url]


def slot_meta(crawler: Crawler, url: str, site: str) -> dict[str, str]:
    """Scrapy would pool all the ports of a host."""
    parts = urlsplit(url)
    is_apart = parts.port and parts.hostname not in crawler.settings.getdict("DOWNLOAD_SLOTS")
    return {"download_slot": site} if is_apart else {}


class Requests:
    def __init__(
        self, runtime: Runtime, site: str, callback: Callable[..., Any], errback: Callable[..., Any]
    ) -> None:
        self._crawler, self._site, settings = runtime.crawler, site, runtime.crawler.settings
        # The ledger knows what has been asked. To the dupefilter, the pages of a session's queries look alike.
        self._common: dict[str, Any] = {"callback": callback, "errback": errback, "dont_filter": True}
        self._meta = {SITE: site, "max_retry_times": retries(settings, runtime.options)}
        self.may_retry = settings.getbool("RETRY_ENABLED") and settings.getint("RETRY_TIMES") > 0
        # The cache would keep the password on disk.
        self.use_cache = settings.getbool("HTTPCACHE_ENABLED") and not runtime.options.login_user

    def make(
        self, target: str | Submission, referer: str | None, depth: int, given: Mapping[str, str]
    ) -> Request:
        url = target if isinstance(target, str) else target.url
        meta, headers = {**self._meta, "dont_cache": not self.use_cache}, {**given}
        try:
            meta |= slot_meta(self._crawler, url, self._site)
            if isinstance(target, str):
                request = Request(url, headers=headers, meta=meta, **self._common)
            else:
                if target.method == "POST":
                    meta[SENDER] = referer or url
                    headers.setdefault("origin", origin_header(referer or url, [url]))
                if not target.repeatable:
                    meta |= {ONCE: True, "dont_retry": True, "dont_cache": True}
                headers |= {"Content-Type": target.content_type} if target.content_type else {}
                request = FormRequest(
                    url, method=target.method, body=target.body, headers=headers, meta=meta, **self._common
                )
        except ValueError:
            raise Refused("offsite", f"{url} is no web address.") from None
        self._as_if_yielded(request, referer, depth)
        return request

    def _as_if_yielded(self, request: Request, referer: str | None, depth: int) -> None:
        """Scrapy's spider middlewares see only a callback's requests, and these come from the ledger."""
        parent = Response(referer or request.url, request=request)
        steps: list[tuple[type[BaseSpiderMiddleware], str]] = [(UrlLengthMiddleware, "URLLENGTH_LIMIT")]
        request.meta["depth"] = max(depth - 1, 0)
        if depth:
            steps.append((DepthMiddleware, "DEPTH_LIMIT"))
        if referer:
            steps.append((RefererMiddleware, "REFERRER_POLICY"))
        for kind, setting in steps:
            middleware = self._crawler.get_spider_middleware(kind)
            if middleware and middleware.get_processed_request(request, parent) is None:
                raise Refused("limit", f"{request.url[:200]} is past {setting}.")

    def replay(self, response: Response, *, has_addon: bool) -> Request:
        """A request that takes a page at hand through the engine. Only the add-on can answer it with that page."""
        depth = response.request.meta.get("depth", 0) if response.request else 0
        url = response.url if has_addon else "data:,"
        return Request(url, meta={**_UNTOUCHED, "depth": depth}, flags=["replayed"], **self._common)
