"""Downloader middlewares that keep a harvest on its site, and spare it useless retries."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.http import Response

from olera_scrapy.crawler.requests import SITE, TICKET, Withheld
from olera_scrapy.crawler.settings import is_set
from olera_scrapy.forms import is_blocked
from olera_scrapy.harvest.channel import Refused
from olera_scrapy.page import Page
from olera_scrapy.site import site_of


def first_url(request: Request) -> str:
    url: str = request.meta.get("redirect_urls", [request.url])[0]
    return url


def is_robots(request: Request) -> bool:
    return bool(request.meta.get("dont_obey_robotstxt")) and first_url(request).endswith("/robots.txt")


def is_allowed(crawler: Crawler, request: Request) -> bool:
    """By the spider's `allowed_domains`. Scrapy lets any request pass that the dupefilter is not to see."""
    offsite = crawler.get_downloader_middleware(OffsiteMiddleware)
    return not (offsite and crawler.spider) or offsite.should_follow(request, crawler.spider)


def keep_on_site(crawler: Crawler, request: Request) -> None:
    first = first_url(request)
    site = site_of(first) if is_robots(request) else request.meta.get(SITE)
    if site is None:
        return
    route = f"{first} leads to {request.url}" if first != request.url else request.url
    if site_of(request.url) != site:
        raise Refused("offsite", f"{route}, which is off the site, is not followed.")
    if not is_robots(request) and not is_allowed(crawler, request):
        raise Refused("offsite", f"{route}, which is outside the spider's allowed_domains, is not followed.")
    if request.body and first.startswith("https:") and request.url.startswith("http:"):
        raise Refused("offsite", f"{first} would send a form on without encryption. Not followed.")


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
        if is_robots(request):
            # Or `allowed_domains` could drop it, which Scrapy takes for a robots.txt that allows everything.
            request.meta["allow_offsite"] = True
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
            elif response.status == 500:
                self._only_once(request)  # Many sites answer so to a query that they dislike.
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        # A site that has never answered is more likely a wrong address than a passing fault.
        if SITE in request.meta and request.meta[SITE] not in self._answered:
            self._only_once(request)

    def _only_once(self, request: Request) -> None:
        if self._sparing and request.meta.get("retry_times"):
            request.meta["dont_retry"] = True
