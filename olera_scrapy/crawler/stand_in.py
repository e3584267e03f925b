"""The work of the add-on's downloader middlewares, for a project that has the form filler alone."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware

from olera_scrapy.crawler.guards import keep_on_site, leave_refresh
from olera_scrapy.crawler.pacing import PacingMiddleware
from olera_scrapy.crawler.requests import Withheld
from olera_scrapy.crawler.robots import RobotsMiddleware
from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.crawler.settings import is_set
from olera_scrapy.harvest.outcome import Reason, Stop

_VERIFY = "DOWNLOAD_VERIFY_CERTIFICATES"


class StandIn:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._pacing = crawler, PacingMiddleware(crawler)
        self._robots = None
        # A subclass is the project's own way to obey.
        if type(crawler.get_downloader_middleware(RobotsTxtMiddleware)) is RobotsTxtMiddleware:
            self._robots = RobotsMiddleware(crawler, self._pacing.process_request)
        options, settings = Runtime.of(crawler).options, crawler.settings
        is_decided = settings.getbool(_VERIFY) or is_set(settings, _VERIFY) or not options.verify_certificates
        self._risks_password = bool(options.login_user) and not is_decided
        crawler.signals.connect(leave_refresh, signals.response_downloaded)

    async def admit(self, request: Request) -> None:
        """Call this for each redirect and retry too. Raises Refused or Stop if it may not be sent."""
        keep_on_site(self._crawler, request)
        if self._risks_password and request.url.startswith("https:"):
            raise Stop(
                Reason.LOGIN,
                "Scrapy would send the password without checking the site's certificate. "
                f"Set {_VERIFY} to True, or to False if you accept that.",
            )
        try:
            if self._robots:
                request.meta["dont_obey_robotstxt"] = False
                await self._robots.process_request(request)
                # Scrapy's middleware would judge it again, by other rules.
                request.meta["dont_obey_robotstxt"] = True
            await self._pacing.process_request(request)
        except Withheld as withheld:
            raise withheld.why from None
