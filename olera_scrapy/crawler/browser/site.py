"""The browser as a harvest sees it. Nothing is started, or even imported, before a page is run."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler

from olera_scrapy.crawler.browser.program import find_chromium
from olera_scrapy.crawler.channel import ScrapyChannel
from olera_scrapy.crawler.internals import cookie_jar
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.hosts import how_to_allow
from olera_scrapy.page import Page
from olera_scrapy.planner import Query, Step
from olera_scrapy.sources.scripts import gain, has_scripts, is_shell
from olera_scrapy.sources.search.browser import NoBrowser, Sight, Turn, as_reply
from olera_scrapy.sources.search.form_reader import FormReader, FoundForm

if TYPE_CHECKING:
    from olera_scrapy.crawler.browser.chromium import Chromium
    from olera_scrapy.crawler.browser.desk import Desk
    from olera_scrapy.crawler.browser.live_list import LiveList
    from olera_scrapy.crawler.browser.live_search import LiveSearch
    from olera_scrapy.crawler.browser.tab import Equipment, Tab

DETAIL_TRIALS = 2
A_DETAIL = 20


class Browsers:
    """A crawl's browsers: one for each site, all in one Chromium."""

    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self._sites: list[SiteBrowser] = []
        self._chromium: Chromium | None = None

    def add(self, context: Context, channel: ScrapyChannel) -> SiteBrowser:
        self._sites.append(SiteBrowser(self, context, channel))
        return self._sites[-1]

    def chromium(self, program: str) -> Chromium:
        from olera_scrapy.crawler.browser.chromium import Chromium

        self._chromium = self._chromium or Chromium(self.crawler, program)
        return self._chromium

    async def close(self) -> None:
        for site in self._sites:
            site.close()
        if self._chromium:
            await self._chromium.close()


class SiteBrowser:
    def __init__(self, browsers: Browsers, context: Context, channel: ScrapyChannel) -> None:
        self._browsers, self._context, self._channel = browsers, context, channel
        self._equipment: Equipment | None = None
        self._searches: dict[str, LiveSearch] = {}
        self._desks: list[Desk] = []
        """Those of the searches."""
        self._lists: dict[str, Desk] = {}
        self._list: tuple[str, LiveList] | None = None
        self._viewer: Tab | None = None
        self._lock = asyncio.Lock()
        self._trials, self._details_need_it = DETAIL_TRIALS, False

    def _equipped(self) -> Equipment:
        if self._equipment is None:
            program, crawler = find_chromium(self._context.options), self._browsers.crawler
            from olera_scrapy.crawler.browser.relay import Relay
            from olera_scrapy.crawler.browser.tab import Equipment

            self._equipment = Equipment(
                self._context,
                self._browsers.chromium(program),
                Relay(self._context, self._channel, cookie_jar(crawler)),
                crawler.settings.getfloat("DOWNLOAD_TIMEOUT") or 60,
                crawler.settings.getint("DOWNLOAD_MAXSIZE"),
            )
        return self._equipment

    async def look(self, page: Page, read: FormReader) -> Sight:
        equipment = self._equipped()
        from olera_scrapy.crawler.browser.desk import Desk
        from olera_scrapy.crawler.browser.live_search import LiveSearch
        from olera_scrapy.crawler.browser.tab import Tab

        desk = Desk(page if isinstance(page, Reply) else as_reply(page.html, page.url), read, Tab(equipment))
        views = await desk.open()
        found = await desk.survey(views)
        new = [(frame, form) for frame, form in found if form.key not in self._searches]
        self._searches |= {form.key: LiveSearch(equipment, desk, frame, form) for frame, form in new}
        if not found:
            self._advise(desk.tab, views[0].page)
            if desk.loaded or await desk.may_grow(views[0]):
                self._lists[desk.page.url] = desk
        if new:
            self._desks.append(desk)
        else:
            await desk.tab.close()
        return Sight([view.page for view in views], [form for _, form in found])

    async def visit(
        self, found: FoundForm, read: FormReader, step: Step, bookmark: str | None, *, afresh: bool = False
    ) -> Turn:
        form, url = found.form, found.page
        if form.key not in self._searches:
            self._equipped()
            sight = await self.look(await self._channel.fetch(url), read)
            asked = {dimension.name for dimension in form.dimensions}
            # Its scripts may have changed the form, and with that its key.
            alike = (live for live in sight.forms if asked <= {item.name for item in live.dimensions})
            if form.key not in self._searches:
                if (twin := next(alike, None)) is None:
                    raise FetchError(f"The search form of {url} does not show in the browser.")
                self._searches[form.key] = self._searches[twin.key]
        return await self._searches[form.key].visit(step, bookmark, afresh=afresh)

    def scripted_lists(self) -> list[str]:
        """Those with the most JSON first."""
        return sorted(
            self._lists, key=lambda url: -sum(len(one.answer.html) for one in self._lists[url].loaded)
        )

    async def list_page(self, url: str, number: int, *, afresh: bool = False) -> Turn:
        equipment = self._equipped()
        from olera_scrapy.crawler.browser.desk import Desk
        from olera_scrapy.crawler.browser.live_list import LiveList
        from olera_scrapy.crawler.browser.tab import Tab

        if afresh or not self._list or self._list[0] != url:
            await self.rest()
            if afresh or url not in self._lists:
                self._lists[url] = Desk(await self._channel.fetch(url), lambda _: [], Tab(equipment))
            await self._lists[url].open(replayed=not afresh)
            self._list = url, LiveList(equipment, self._lists[url])
        return await self._list[1].visit(Step(Query(url), number), None)

    async def rest(self) -> None:
        self._list = None
        for desk in (*self._desks, *self._lists.values()):
            await desk.tab.close()

    def pages_by_script(self, page: Page) -> bool:
        from olera_scrapy.crawler.browser.pager import pages_by_script

        return pages_by_script(page)

    async def completed(self, url: str, page: Reply) -> Reply:
        if page.status != 200 or not (self._details_need_it or (self._trials and self._may_be_drawn(page))):
            return page
        try:
            async with self._lock:
                drawn = await self._render(page, url.partition("#")[2])
        except NoBrowser as why:
            self._trials = 0
            self._context.note(f"The detail pages may need a browser. {why}")
            return page
        self._trials = max(0, self._trials - 1)
        self._details_need_it = self._details_need_it or gain(page, drawn) >= A_DETAIL
        return drawn if self._details_need_it else page

    def _may_be_drawn(self, page: Page) -> bool:
        if has_scripts(page) and (self._searches or is_shell(page)):
            return True
        self._trials -= 1
        return False

    async def _render(self, page: Reply, fragment: str) -> Reply:
        equipment = self._equipped()
        from olera_scrapy.crawler.browser.tab import Tab
        from olera_scrapy.crawler.browser.view import most_changed

        self._viewer = tab = self._viewer or Tab(equipment)
        await tab.load(page, fragment)
        view = most_changed([], await tab.views(), 0)
        if tab.action.failure and gain(page, view.page) < A_DETAIL:
            raise tab.action.failure
        self._advise(tab, view.page)
        return as_reply(view.page.html, view.url, 200 if tab.action.answered else tab.action.status)

    def _advise(self, tab: Tab, drawn: Page) -> None:
        """The crawl may go on by other pages, and so get less without failing."""
        context = self._context
        if tab.action.refusal:
            context.note(str(tab.action.refusal))
        elif (wanted := context.outcome.wanted_hosts) and is_shell(drawn):
            advice = how_to_allow(wanted, context.allowed_hosts)
            context.note(f"A page stays empty without {', '.join(wanted)}. {advice}")

    def close(self) -> None:
        if self._equipment:
            self._equipment.relay.close()
