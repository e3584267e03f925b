"""Downloader middlewares that keep a harvest on its site, and spare it useless retries."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.http import Response

from olera_scrapy.crawler.requests import HOSTS, ONCE, SENDER, TICKET, Withheld, route_of
from olera_scrapy.crawler.runtime import SITE
from olera_scrapy.crawler.settings import is_set
from olera_scrapy.forms import is_blocked, is_harmful_link
from olera_scrapy.harvest.channel import Refused
from olera_scrapy.hosts import host_of, how_to_allow
from olera_scrapy.page import Page
from olera_scrapy.site import is_on_site
from olera_scrapy.standards.credentials import loses_encryption, origin_header
from olera_scrapy.standards.redirects import REDIRECTS
from olera_scrapy.standards.retries import SERVER_ERRORS


def is_allowed(crawler: Crawler, request: Request) -> bool:
    """By the spider's `allowed_domains`. Scrapy lets any request pass that the dupefilter is not to see."""
    offsite = crawler.get_downloader_middleware(OffsiteMiddleware)
    return not (offsite and crawler.spider) or offsite.should_follow(request, crawler.spider)


def keep_on_site(crawler: Crawler, request: Request) -> None:
    route, site = route_of(request), request.meta.get(SITE)
    way = f"{route[0]} leads to {request.url}" if route[0] != request.url else request.url
    if request.meta.get("redirect_reasons", [])[-1:] == ["meta refresh"] and is_harmful_link(request.url):
        raise Refused("offsite", f"{way}, which may sign out or change something, is not followed.")
    if site is None:
        return
    if not is_on_site(request.url, site):
        _require_allowed_host(request, way)
        leave_login(request)
    elif not is_allowed(crawler, request):
        raise Refused("offsite", f"{way}, which is outside the spider's allowed_domains, is not followed.")
    elif HOSTS in request.meta:
        request.meta.pop("cookiejar", None)  # It may have been redirected back to the site.
    if request.body and loses_encryption(route):
        raise Refused("offsite", f"{route[0]} would send a form on without encryption. Not followed.")
    if len(route) > 1 and SENDER in request.meta:
        _after_redirect(request, route)


def _require_allowed_host(request: Request, way: str) -> None:
    hosts, host = request.meta.get(HOSTS), host_of(request.url)
    if hosts is None or host not in hosts:
        advice = f" {how_to_allow([host], hosts)}" if host and hosts is not None else ""
        raise Refused("offsite", f"{way}, which is off the site, is not followed.{advice}")


def leave_login(request: Request) -> None:
    """Another host gets a jar of its own, as cookies ignore ports and may span a domain.

    A header without a value is not sent, and keeps Scrapy's middlewares from filling it in.
    """
    request.meta["cookiejar"] = f"olera {host_of(request.url)}"
    request.headers["Cookie"] = None
    request.headers.setdefault("Authorization", None)


def _after_redirect(request: Request, route: list[str]) -> None:
    """Scrapy hands a POST's headers and meta on as they are."""
    if request.method == "POST":
        request.headers["Origin"] = origin_header(request.meta[SENDER], route)
        return
    request.headers.pop("Origin", None)
    if request.meta.pop(ONCE, False):
        del request.meta["dont_retry"]


def leave_refresh(response: Response, request: Request) -> None:
    """The channel follows a harvest's refreshes. Scrapy's middleware has no switch but that for all redirects."""
    if SITE in request.meta and TICKET in request.meta:
        request.meta["dont_redirect"] = response.status not in REDIRECTS


class DownloaderComponent:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)


class SiteGuardMiddleware(DownloaderComponent):
    """Runs before the robots.txt middleware, which would itself contact the other host."""

    def process_request(self, request: Request) -> Response | None:
        if (ticket := request.meta.get(TICKET)) and ticket.replay:
            return ticket.replay  # type: ignore[no-any-return]
        try:
            keep_on_site(self.crawler, request)
        except Refused as why:
            raise Withheld(why) from None
        return None


class RetryGuardMiddleware(DownloaderComponent):
    """Sees a response just before Scrapy's RetryMiddleware. A RETRY_TIMES of your own holds for every fault."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._sparing = not is_set(crawler.settings, "RETRY_TIMES")
        self._answered: set[str] = set()

    def process_response(self, request: Request, response: Response) -> Response:
        if site := request.meta.get(SITE):
            self._answered.add(site)
            if response.status == 503 and is_blocked(Page.of(response)):
                request.meta["dont_retry"] = True
            elif response.status in SERVER_ERRORS:
                self._only_once(request)  # Many sites answer so to a query that they dislike.
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        # A site that has never answered is more likely a wrong address than a passing fault.
        if SITE in request.meta and request.meta[SITE] not in self._answered:
            self._only_once(request)

    def _only_once(self, request: Request) -> None:
        if self._sparing and request.meta.get("retry_times"):
            request.meta["dont_retry"] = True
