"""Any page of a list that scripts draw or extend, in a tab that stays open between them."""

import asyncio
import zlib

from olera_scrapy.crawler.browser.desk import Desk, TabPosition
from olera_scrapy.crawler.browser.pager import next_control
from olera_scrapy.crawler.browser.tab import Equipment
from olera_scrapy.crawler.browser.view import View, differs, most_changed, without_earlier
from olera_scrapy.forms import page_outcome
from olera_scrapy.forms.words import mentions
from olera_scrapy.harvest.channel import FetchError
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.planner import Query, Step
from olera_scrapy.sources.search.browser import Turn, as_reply

# More text than a message of failure has.
A_LIST = 100
# For a page that takes its time in some way that cannot be watched.
SECOND_LOOK = 0.7
# Up to this page, turning pages costs no more than loading one by its address.
NEAR = 3


def _bookmark(view: View) -> str:
    return f"{zlib.crc32(ascii(view.texts).encode())} {view.url}"


def _has_answered(before: list[View], view: View) -> bool:
    """A page may search what it has at hand, and only report the words to another host."""
    new = set(view.texts).difference(*(earlier.texts for earlier in before))
    return sum(map(len, new)) >= A_LIST or any(mentions("nothing_found", text) for text in new)


class LiveList:
    """The list that a page shows when it is loaded, whatever the query."""

    def __init__(self, equipment: Equipment, desk: Desk, frame: int = 0) -> None:
        self._context, self._desk, self._tab = equipment.context, desk, desk.tab
        self._results_frame = frame
        self._has_buttons = self._reacts = self._stateless = False

    async def visit(self, step: Step, bookmark: str | None, *, afresh: bool = False) -> Turn:
        desk = self._desk
        place, desk.place = desk.place, None
        if afresh or not self._tab.is_open:
            place = None
            await self._reload(fetch=True)
        if place is None or place.step.query != step.query or place.step.number >= step.number:
            place = await self._return_to(step, bookmark)
            place = place or await self._search(step.query, replayed=step.number > 1)
        while place.step.number < step.number:
            await self._look_on(place, replayed=True)
            if place.refusal:
                raise place.refusal
            if not place.more:
                raise FetchError(
                    f"The query now ends at page {place.step.number}, before page {step.number}."
                )
            place = place.ahead or await self._turn(place, replayed=place.step.number + 1 < step.number)
        try:
            await self._look_on(place, replayed=False)
        except Stop as stop:
            if stop.reason != Reason.BUDGET:
                raise
            place.more = True  # This page is paid for. That the scrolling asked for another says enough.
        desk.place = place
        return Turn(place.page, place.more, place.bookmark, place.heard, desk.loaded)

    async def _return_to(self, step: Step, bookmark: str | None) -> TabPosition | None:
        """Go straight to the page before `step`, if it had an address of its own and is still there."""
        if not bookmark or step.number <= NEAR:
            return None
        url = bookmark.partition(" ")[2]
        self._desk.used = True
        await self._tab.load(await self._context.channel.fetch(url), url.partition("#")[2])
        place = self._arrive(Step(step.query, step.number - 1), [], await self._tab.views())
        return place if _bookmark(place.view) == bookmark else None

    async def _reload(self, *, fetch: bool) -> None:
        desk = self._desk
        if fetch:
            desk.page = await self._context.channel.fetch(desk.page.url)
        await desk.open()

    def _begin(self, query: Query, replayed: bool) -> None:
        # Where the query lives in the session, the site must hear it again.
        self._tab.begin(tuple(value for _, value in query.values), replayed=replayed and self._stateless)

    async def _search(self, query: Query, *, replayed: bool) -> TabPosition:
        if self._desk.used:
            await self._reload(fetch=False)
        self._desk.used = True
        return self._arrive(Step(query, 1), [], await self._tab.views())

    async def _outcome(self, before: list[View]) -> list[View]:
        await self._tab.settle()
        after = await self._tab.views()
        if not differs(before, after) and not self._reacts:
            await asyncio.sleep(SECOND_LOOK)
            await self._tab.settle()
            after = await self._tab.views()
        self._reacts = self._reacts or differs(before, after)
        return after

    async def _turn(self, place: TabPosition, *, replayed: bool) -> TabPosition:
        self._begin(place.step.query, replayed)
        before = await self._tab.views()
        if not await self._tab.do(place.view.frame, "press", place.following):
            raise FetchError(f"The control for the next page is no longer on {place.view.url}.")
        self._has_buttons, self._reacts = True, False
        after = await self._outcome(before)
        turned = self._arrive(Step(place.step.query, place.step.number + 1), before, after, place.view)
        if turned.view.texts == place.view.texts:
            turned.following = None  # The last page still has the control, but it does nothing.
        if turned.view.url != place.view.url:
            turned.bookmark = _bookmark(turned.view)
        return turned

    async def _look_on(self, place: TabPosition, *, replayed: bool) -> None:
        """Find out whether there is a next page. A list without a control may grow when it is scrolled."""
        place.more = place.more or place.following is not None
        if place.more or self._has_buttons or page_outcome(place.page) != "results":
            return
        tab = self._tab
        self._begin(place.step.query, replayed)
        await tab.do(place.view.frame, "scroll", True)
        await tab.settle()
        after = await tab.views()
        if tab.action.refusal and not tab.action.answered and not differs([place.view], after):
            place.refusal, place.more = tab.action.refusal, True
            return
        ahead = self._arrive(Step(place.step.query, place.step.number + 1), [place.view], after, place.view)
        if ahead.page.status >= 400 or without_earlier(place.view, ahead.view):
            place.ahead, place.more = ahead, True
        elif ahead.following:
            place.following, place.more = ahead.following, True

    def _arrive(
        self, step: Step, before: list[View], after: list[View], earlier: View | None = None
    ) -> TabPosition:
        action = self._tab.action
        view = most_changed(before, after, self._results_frame)
        self._results_frame = view.frame
        self._stateless = self._stateless or (earlier is not None and action.named)
        shown = (earlier and without_earlier(earlier, view)) or view.page.html
        # One request may fail for a side panel. It counts if no results have come.
        came = action.answered and differs(before, after) and page_outcome(view.page) == "results"
        if action.failure and not came:
            raise action.failure
        if action.refusal and not action.answered and not _has_answered(before, view):
            raise action.refusal
        if action.status >= 400 and not came:
            stale = page_outcome(view.page) == "results"
            return TabPosition(step, view, as_reply("" if stale else shown, view.url, action.status))
        return TabPosition(
            step, view, as_reply(shown, view.url), next_control(view), heard=tuple(action.heard)
        )
