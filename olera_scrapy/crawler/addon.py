"""The one line that enables olera-scrapy in a project: `ADDONS = {"olera_scrapy.Addon": 500}`."""

import os
import ssl
from contextlib import suppress
from typing import Self

from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.robotstxt import RobotsTxtMiddleware
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from olera_scrapy.crawler.guards import RetryGuardMiddleware, SiteGuardMiddleware
from olera_scrapy.crawler.internals import keep_suffix_list_offline
from olera_scrapy.crawler.middleware import FormFillerMiddleware, is_harvester
from olera_scrapy.crawler.pacing import PacingMiddleware
from olera_scrapy.crawler.pipelines import (
    DeduplicationPipeline,
    DetailGatePipeline,
    FeedbackPipeline,
    IntegrationPipeline,
    WantedPipeline,
)
from olera_scrapy.crawler.robots import RobotsMiddleware
from olera_scrapy.crawler.settings import read_options
from olera_scrapy.errors import InputError
from olera_scrapy.harvest.fetch import MAX_PAGE_BYTES, USER_AGENT
from olera_scrapy.standards.redirects import MAX_REDIRECTS, SHOWN_FROM

DEFAULTS = {
    "ROBOTSTXT_OBEY": True,
    "USER_AGENT": USER_AGENT,
    "DOWNLOAD_DELAY": 1.0,
    # Requests wait for their turn before the downloader, where jitter would only make them wait twice.
    "DOWNLOAD_DELAY_JITTER": 0,
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 0,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 2,
    # Each site has its own limit. A shared one would let slow sites use up the room of the others.
    "CONCURRENT_REQUESTS": 1000,
    # Scrapy starts this many tasks for every page, whether it has the items or not.
    "CONCURRENT_ITEMS": 4,
    "DOWNLOAD_MAXSIZE": MAX_PAGE_BYTES,
    "DOWNLOAD_WARNSIZE": 0,
    "DOWNLOAD_TIMEOUT": 60,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "REDIRECT_MAX_TIMES": MAX_REDIRECTS,
    "METAREFRESH_MAXDELAY": SHOWN_FROM,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "FEED_EXPORT_ENCODING": "utf-8",
}
COMPONENTS: dict[str, dict[type, int]] = {
    "SPIDER_MIDDLEWARES": {FormFillerMiddleware: 950},
    "DOWNLOADER_MIDDLEWARES": {SiteGuardMiddleware: 40, RetryGuardMiddleware: 560, PacingMiddleware: 950},
    "ITEM_PIPELINES": {
        WantedPipeline: 690,
        DeduplicationPipeline: 700,
        IntegrationPipeline: 800,
        FeedbackPipeline: 900,
        DetailGatePipeline: 990,
    },
}


class Addon:
    """Adds a spider for each rule file. It changes the settings only of spiders that have `parse_results`."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.set("SPIDER_LOADER_CLASS", "olera_scrapy.crawler.spiderloader.RuleSpiderLoader", "addon")

    def update_settings(self, settings: BaseSettings) -> None:
        if not is_harvester(self._crawler.spidercls):
            return
        keep_suffix_list_offline()
        # Scrapy's TLS library brings its own OpenSSL, which may not know where this system keeps its certificates.
        if trusted := ssl.get_default_verify_paths().cafile:
            os.environ.setdefault("SSL_CERT_FILE", trusted)
        settings.setdict(DEFAULTS, "addon")
        if not settings.getbool("REMOTE_CONTROL_ENABLED"):
            # Scrapy would import a whole web server, only to find that it is not wanted.
            settings["EXTENSIONS_BASE"].pop("scrapy.extensions.remote_control.RemoteControl", None)
        for scheme in ("", "file"):
            settings["FEED_STORAGES"].setdefault(scheme, "olera_scrapy.crawler.feeds.WatchedFileStorage")
        with suppress(InputError):  # The crawl reports it, without a traceback.
            settings.set("DOWNLOAD_VERIFY_CERTIFICATES", read_options(settings).verify_certificates, "addon")
        _replace_robots(settings["DOWNLOADER_MIDDLEWARES"])
        for name, components in COMPONENTS.items():
            chosen = [load_object(component) for component in settings[name]]
            for component, priority in components.items():
                # The project's own subclass, or its None, takes the place of ours.
                if not any(isinstance(own, type) and issubclass(own, component) for own in chosen):
                    settings[name][f"{component.__module__}.{component.__name__}"] = priority


def _replace_robots(middlewares: BaseSettings) -> None:
    """Ours takes the place of Scrapy's, unless the project has itself replaced, moved or removed either."""
    kinds = (RobotsTxtMiddleware, RobotsMiddleware)
    if not any(isinstance(own, type) and issubclass(own, kinds) for own in map(load_object, middlewares)):
        for kind, priority in zip(kinds, (None, 100), strict=True):
            middlewares[f"{kind.__module__}.{kind.__name__}"] = priority
