"""All that we need of Scrapy and scrapy-playwright and that they do not document.

pyproject.toml bounds both to the releases that this was tested on. Before raising a bound, read this module
against the new release and run the slow tests.
"""

import asyncio
import os
from contextvars import ContextVar
from dataclasses import dataclass, replace
from http.cookiejar import CookieJar
from typing import Any

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware, _split_domain
from scrapy.downloadermiddlewares.retry import RetryMiddleware
from scrapy.http import Response
from scrapy.utils.asyncio import is_asyncio_available

from olera_scrapy.crawler.settings import is_set
from olera_scrapy.harvest.channel import Delivery
from olera_scrapy.standards.retries import SERVER_ERRORS


@dataclass
class Scrape:
    """One response on its way through the spider middlewares, the callback and the pipelines.

    Scrapy tells a pipeline nothing of an item's page, and no signal says that a page is through: the item
    signals miss what a spider middleware drops. But all this work runs in one task and its children.
    """

    task: asyncio.Task[Any] | None = None
    is_inspection: bool = False
    """The response is for `scrapy parse`, `fetch` or `shell`, whose user wants no crawl."""
    delivery: Delivery | None = None
    response: Response | None = None
    """The delivery's page, as the spider is given it."""


_SCRAPE: ContextVar[Scrape | None] = ContextVar("olera_scrape", default=None)


def begin_scrape(response: Response) -> None:
    """Call this from `process_spider_input`."""
    module = getattr(response.request and response.request.callback, "__module__", None) or ""
    is_inspection = "_callback" in response.meta or module.startswith(("scrapy.commands.", "twisted."))
    _SCRAPE.set(Scrape(asyncio.current_task() if is_asyncio_available() else None, is_inspection))


def current_scrape() -> Scrape:
    return _SCRAPE.get() or Scrape()


def current_delay(crawler: Crawler, request: Request) -> float | None:
    """The delay that AutoThrottle has settled on, once the request's download slot has been used."""
    downloader = crawler.engine.downloader
    slot = downloader.slots.get(downloader.get_slot_key(request))
    return slot.delay if slot else None


def cookie_jar(crawler: Crawler) -> CookieJar | None:
    cookies = crawler.get_downloader_middleware(CookiesMiddleware)
    return cookies.jars[None].jar if cookies else None


def keep_suffix_list_offline() -> None:
    """On the first cookie with a domain, tldextract would download the public suffix list. Its own copy will do."""
    if "TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS" not in os.environ:
        _split_domain.suffix_list_urls = ()


def retry_server_errors(crawler: Crawler) -> None:
    """As a default of RETRY_HTTP_CODES they would fill the log, and be missing without the add-on."""
    retry = crawler.get_downloader_middleware(RetryMiddleware)
    if retry and not is_set(crawler.settings, "RETRY_HTTP_CODES"):
        retry.retry_http_codes |= SERVER_ERRORS


def is_closing(crawler: Crawler) -> bool:
    """`spider_closed` comes only after the requests under way, so those that wait must look for themselves."""
    slot = crawler.engine._slot
    return not crawler.engine.running or slot is None or slot.closing is not None


def is_idle(crawler: Crawler) -> bool:
    """`spider_idle` is sent again only after five seconds."""
    return not is_closing(crawler) and crawler.engine.spider_is_idle()


def close_spider(crawler: Crawler, reason: str) -> asyncio.Future[None] | None:
    """As the CloseSpider extension does. The exception of that name works only in a few hooks."""
    engine = crawler.engine
    return asyncio.ensure_future(engine.close_spider_async(reason=reason)) if engine.running else None


class PlaywrightHandler:
    """scrapy-playwright's download handler, started on demand.

    Among DOWNLOAD_HANDLERS, every crawl would import Playwright and start Node.
    """

    def __init__(self, crawler: Crawler, launch_options: dict[str, Any]) -> None:
        from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler

        self._handler = handler = ScrapyPlaywrightDownloadHandler.from_crawler(crawler)
        handler.config = replace(
            handler.config, launch_options=launch_options, cdp_url=None, connect_url=None
        )
        handler.browser_provider = handler.browser_provider_cls(handler.config)

    async def start(self) -> None:
        await self._handler.browser_provider.start()

    async def download(self, request: Request) -> None:
        await self._handler.download_request(request)

    async def close(self, timeout: float) -> None:
        try:
            await asyncio.wait_for(self._handler.close(), timeout)
        finally:
            # Node takes Chromium with it, whatever state that is in.
            await asyncio.wait_for(self._handler.browser_provider.close(), timeout)
