"""A live page: loaded, worked, waited for and read."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

from playwright.async_api import Error, Frame, Page

from olera_scrapy.crawler.browser.banners import Banner, find_banner
from olera_scrapy.crawler.browser.chromium import Chromium, first_line
from olera_scrapy.crawler.browser.relay import Action, Relay
from olera_scrapy.crawler.browser.view import View
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.site import same_site

MAX_FRAMES = 10
NAP = 0.01
# A page that polls is never at rest. After this many rounds of requests it is taken as it stands.
MAX_ROUNDS = 25


@dataclass(frozen=True)
class Equipment:
    """What the tabs of one site share."""

    context: Context
    chromium: Chromium
    relay: Relay
    timeout: float
    max_size: int


@cache
def _script() -> str:
    return (resources.files(__package__) / "page.js").read_text("utf-8")


class Tab:
    def __init__(self, equipment: Equipment) -> None:
        self._equipment = equipment
        self._page: Page | None = None
        self._url = ""
        self._may_refuse = True
        self.action = Action()

    @property
    def is_open(self) -> bool:
        return self._page is not None and not self._page.is_closed()

    async def load(self, page: Reply, fragment: str = "", *, replayed: bool = False) -> None:
        """Run a page that has been fetched already, and get its cookie banner out of the way."""
        await self._load(page, fragment, replayed)
        banners = await self._banners()
        refusable = [(frame, banner) for frame, banner in banners if banner.button is not None]
        if refusable and self._may_refuse:
            if not await self._refuse(*refusable[0]):
                await self._load(page, fragment, replayed)
            banners = await self._banners()
        for frame, banner in banners:
            self._equipment.context.count("browser/banners")
            await self.do(frame, "hide", banner.number)

    async def _banners(self) -> list[tuple[int, Banner]]:
        async with self._working():
            overlays = [await _call(frame, "overlays", gone=()) for frame in self._frames()]
        return [(frame, banner) for frame, some in enumerate(overlays) if (banner := find_banner(some or ()))]

    async def _refuse(self, frame: int, banner: Banner) -> bool:
        """False if that has led away from the page. Such a banner is hidden from then on."""
        self._equipment.context.count("browser/banners")
        loading, here = self.action, self._page and self._page.url.partition("#")[0]
        faults = loading.status, loading.failure
        await self.do(frame, "refuse", banner.number, banner.button)
        await self.settle()
        loading.status, loading.failure = faults
        self._may_refuse = here == (self._page and self._page.url.partition("#")[0])
        return self._may_refuse

    async def _load(self, page: Reply, fragment: str, replayed: bool) -> None:
        equipment = self._equipment
        self._url = page.url.partition("#")[0] + (f"#{fragment}" if fragment else "")
        self.action = Action(replayed)
        equipment.relay.hold(self._url, page)
        equipment.context.count("browser/pages")
        async with self._working():
            if self._page and self.is_open:
                await self._page.goto(self._url, wait_until="commit", timeout=0)
            else:
                await equipment.chromium.open(self._url, equipment.context.site, self._prepare)
        await self.settle()

    async def _prepare(self, page: Page) -> None:
        relay, self._page = self._equipment.relay, page
        page.on("popup", relay.refuse_popup)
        await relay.guard(page.context)
        await page.add_init_script(_script())
        await page.route("**", lambda route: relay.answer(route, self.action))

    async def close(self) -> None:
        page, self._page = self._page, None
        if page:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(page.close(), self._equipment.timeout)

    def begin(self, words: tuple[str, ...] = (), *, replayed: bool = False) -> None:
        self.action = Action(replayed, words, is_search=True)

    async def do(self, frame: int, command: str, *arguments: object) -> bool | None:
        """One of page.js's commands. None if the page has no such control."""
        async with self._working():
            frames = self._frames()
            if frame >= len(frames):
                return None
            done: bool | None = await _call(frames[frame], command, *arguments, gone=True)
            return done

    async def settle(self) -> None:
        """Wait until no request, short timer or change to the page is under way."""
        action, rounds, patience = self.action, 0, self._equipment.timeout
        while max(rounds, action.recurrences) < MAX_ROUNDS and patience > 0:
            # The wait for the site's turn is not the page's fault, and each request has its own time-out.
            rounds += action.under_way > 0
            while action.under_way and not action.stop and action.recurrences < MAX_ROUNDS:
                await asyncio.sleep(NAP)
            if action.stop:
                await self.close()
                raise action.stop
            events, started = action.events, time.monotonic()
            async with self._working():
                rests = await asyncio.gather(*(_call(frame, "rest", gone=False) for frame in self._frames()))
            if all(rests) and events == action.events:
                return
            await asyncio.sleep(NAP)
            patience -= time.monotonic() - started
        for frame in range(MAX_FRAMES):
            await self.do(frame, "stopWaiting")

    async def views(self) -> list[View]:
        """What each frame shows now."""
        async with self._working():
            shown = [(frame.url, await _call(frame, "html", gone="")) for frame in self._frames()]
        limit = self._equipment.max_size
        if limit and any(len(str(html)) > limit for _, html in shown):
            await self.close()
            self._equipment.context.count("refused/limit")
            raise Refused("limit", f"{self._url} grows larger than {limit:,} bytes (DOWNLOAD_MAXSIZE).")
        start = self._equipment.context.start
        return [
            # A frame that a script has written has no address of its own.
            View(number, url if same_site(start, url) else self._url, str(html))
            for number, (url, html) in enumerate(shown)
        ]

    def _frames(self) -> list[Frame]:
        if self._page is None or self._page.is_closed():
            raise Error("the browser has closed it")
        # A frame whose first page was refused has no document, and would never answer.
        return [frame for frame in self._page.frames if frame.url and not frame.is_detached()][:MAX_FRAMES]

    @asynccontextmanager
    async def _working(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._equipment.timeout):
                yield
        except TimeoutError:
            await self.close()
            raise FetchError(f"The scripts of {self._url} take too long (DOWNLOAD_TIMEOUT).") from None
        except Error as error:
            await self.close()
            raise FetchError(f"{self._url} fails in the browser: {first_line(error)}.") from None


async def _call(frame: Frame, command: str, *arguments: object, gone: object) -> Any:
    """`gone` is the result if the frame moves on to another page meanwhile."""
    try:
        return await frame.evaluate(
            "([command, given]) => window.__olera ? __olera[command](...given) : command == 'rest' || ''",
            [command, list(arguments)],
        )
    except Error as error:
        if any(sign in str(error) for sign in ("context was destroyed", "detached", "navigat")):
            return gone
        raise
