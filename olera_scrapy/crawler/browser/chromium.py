"""One Chromium for a whole crawl, run by scrapy-playwright's download handler."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Page
from scrapy import Request
from scrapy.crawler import Crawler

from olera_scrapy.crawler.browser.program import HOW_TO_GET
from olera_scrapy.crawler.internals import PlaywrightHandler
from olera_scrapy.sources.search.browser import NoBrowser

# Every request is answered by the relay. What slips past it, such as Chromium's own calls home, finds no
# host at all: the rule holds for numeric addresses too.
NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)
NO_GRAPHICS = ("--disable-gpu", "--disable-software-rasterizer")
CLOSING = 10


class Chromium:
    def __init__(self, crawler: Crawler, program: str) -> None:
        self._program, self._agent = program, crawler.settings["USER_AGENT"]
        given = crawler.settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
        options = {
            # Chromium has no sandbox for root.
            "chromium_sandbox": os.name == "posix" and os.geteuid() != 0,
            **given,
            "executable_path": program,
            "args": [*given.get("args", ()), *NO_NETWORK, *NO_GRAPHICS],
            # Scrapy decides what Ctrl-C means.
            "handle_sigint": False,
        }
        logging.getLogger("scrapy-playwright").addFilter(_is_no_request)
        self._handler = PlaywrightHandler(crawler, options)
        self._started: asyncio.Task[None] | None = None

    async def open(self, url: str, profile: str, prepare: Callable[[Page], Awaitable[None]]) -> None:
        """Begin to load `url` in a new tab, which `prepare` gets first. Tabs of a `profile` share cookies."""
        self._started = self._started or asyncio.create_task(self._handler.start())
        prepared: list[Page] = []

        async def created(page: Page, _: Request) -> None:
            await prepare(page)
            prepared.append(page)

        meta: dict[str, Any] = {
            "playwright": True,
            "playwright_include_page": True,
            "playwright_context": profile,
            "playwright_context_kwargs": {
                "user_agent": self._agent,
                "service_workers": "block",
                "accept_downloads": False,
                "reduced_motion": "reduce",
            },
            "playwright_page_init_callback": created,
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": 0},
        }
        try:
            await asyncio.shield(self._started)
            await self._handler.download(Request(url, meta=meta))
        except (Error, OSError, NotImplementedError) as error:
            if not prepared:
                raise NoBrowser(self._explain(error)) from None
            # A page that at once sends the browser elsewhere cannot be read yet, which is no fault.
            if "navigat" not in str(error):
                raise

    def _explain(self, error: Exception) -> str:
        if "sandbox" in str(error).lower().replace("--no-sandbox", ""):
            return (
                f"{self._program} cannot start its sandbox here. To run without one, "
                """set PLAYWRIGHT_LAUNCH_OPTIONS to {"chromium_sandbox": false}."""
            )
        return f"{self._program} does not start as Chromium ({first_line(error)}). {HOW_TO_GET}"

    async def close(self) -> None:
        if self._started is None:
            return
        with suppress(Exception):
            await self._started
            await self._handler.close(CLOSING)


def _is_no_request(record: logging.LogRecord) -> bool:
    """Scrapy logs each request of a page too, and then without the keys in its address."""
    return record.levelno > logging.DEBUG or not hasattr(record, "playwright_request_url")


def first_line(error: Exception) -> str:
    """Playwright adds its whole log."""
    return (str(error) or type(error).__name__).splitlines()[0][:200].rstrip(". ")
