"""Any page of any query from one form, in a tab that stays open between them."""

import asyncio
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from olera_scrapy.crawler.browser.live_forms import mark_of, openers, plan, search_forms
from olera_scrapy.crawler.browser.pager import next_control
from olera_scrapy.crawler.browser.tab import Equipment, Tab
from olera_scrapy.crawler.browser.view import MARK, View, differs, most_changed, without_earlier
from olera_scrapy.forms import Form, page_outcome, shown_total
from olera_scrapy.forms.controls import Control, read_controls
from olera_scrapy.forms.words import mentions
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.planner import Query, Step
from olera_scrapy.sources.search.browser import Turn, as_reply
from olera_scrapy.sources.search.form_reader import FormReader
from olera_scrapy.sources.search.searcher import MAX_PARENTS

MAX_OPENERS = 3
SUGGESTIONS = 20
# More text than a message of failure has.
A_LIST = 100
# For a page that takes its time in some way that cannot be watched.
SECOND_LOOK = 0.7
# Up to this page, turning pages costs no more than loading one by its address.
NEAR = 3


@dataclass
class Place:
    """Where in a query's results the tab is."""

    step: Step
    view: View
    page: Reply
    following: str | None = None
    """The mark of the control that turns the page."""
    ahead: "Place | None" = None
    """The next page, if scrolling has brought it already."""
    more: bool = False
    bookmark: str = ""
    refusal: Refused | None = None
    """Why scrolling cannot bring the next page."""


@dataclass
class Desk:
    """A page with search forms, and how they are brought up."""

    page: Reply
    read: FormReader
    tab: Tab
    opener: tuple[int, str] | None = None
    choices: dict[str, dict[str, list[tuple[str, str]]]] = field(default_factory=dict)
    place: Place | None = None
    used: bool = False
    """Whether the tab has been searched in since it was loaded."""

    async def open(self) -> list[View]:
        self.place, self.used = None, False
        await self.tab.load(self.page)
        if self.opener:
            await self._press(*self.opener)
        return await self.tab.views()

    def forms(self, views: Sequence[View]) -> list[tuple[int, Form]]:
        return [(view.frame, form) for view in views for form in search_forms(view, self.read, self.choices)]

    async def survey(self, views: Sequence[View]) -> list[tuple[int, Form]]:
        """The forms of the page as it was loaded, each with its frame."""
        found = self.forms(views)
        candidates = [(view.frame, mark) for view in views for mark in openers(view)]
        for opener in () if found else candidates[:MAX_OPENERS]:
            await self._press(*opener)
            if found := self.forms(views := await self.tab.views()):
                self.opener = opener
                break
        for frame, form in found:
            selects = [control for control in form.controls if control.kind == "select"]
            for parent, child in pairwise(selects):
                if len(_offered(parent)) > 1 and not _offered(child):
                    await self._read_choices(frame, parent, child)
        return self.forms(views) if self.choices else found

    async def _press(self, frame: int, mark: str) -> None:
        await self.tab.do(frame, "press", mark)
        await self.tab.settle()

    async def _read_choices(self, frame: int, parent: Control, child: Control) -> None:
        self.used = True
        for value, _ in _offered(parent)[:MAX_PARENTS]:
            self.tab.begin()
            await self.tab.do(frame, "set", mark_of(parent), [value])
            await self.tab.settle()
            views = await self.tab.views()
            selects = [item for view in views[frame : frame + 1] for item in view.tree().iter("select")]
            for filled in read_controls([item for item in selects if item.get(MARK) == mark_of(child)]):
                if options := _offered(filled):
                    self.choices.setdefault(mark_of(child), {})[value] = options


def _offered(select: Control) -> list[tuple[str, str]]:
    return [(option.value, option.label) for option in select.options if option.value and not option.disabled]


def _bookmark(view: View) -> str:
    return f"{zlib.crc32(ascii(view.texts).encode())} {view.url}"


def _is_an_answer(view: View, before: list[View]) -> bool:
    """Suggestions that come while one types are a change too."""
    new = set(view.texts).difference(*(earlier.texts for earlier in before))
    return (
        shown_total(view.page) is not None
        or any(mentions("nothing_found", text) for text in new)
        or len(new) > SUGGESTIONS
        or next_control(view) is not None
    )


def _has_answered(before: list[View], view: View) -> bool:
    """A page may search what it has at hand, and only report the words to another host."""
    new = set(view.texts).difference(*(earlier.texts for earlier in before))
    return sum(map(len, new)) >= A_LIST or any(mentions("nothing_found", text) for text in new)


class LiveSearch:
    def __init__(self, equipment: Equipment, desk: Desk, frame: int, form: Form) -> None:
        self._context, self._desk, self._tab = equipment.context, desk, desk.tab
        self._frame, self._results_frame, self.form = frame, frame, form
        self._has_buttons = self._reacts = self._stateless = False
        self._trigger: str | None = None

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
        return Turn(place.page, place.more, place.bookmark)

    async def _return_to(self, step: Step, bookmark: str | None) -> Place | None:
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

    async def _search(self, query: Query, *, replayed: bool) -> Place:
        desk, tab = self._desk, self._tab
        was_used, before = desk.used, await tab.views()
        desk.used = True
        after = await self._ask(query, before, replayed)
        # Results that stay in place may be the last query's, which this one has failed to replace.
        stale = after is not None and not differs(before, after) and not tab.action.answered
        if was_used and (after is None or (stale and self._shows_results(after))):
            await self._reload(fetch=self.form.has_token)
            return await self._search(query, replayed=replayed)
        if after is None:
            raise FetchError(f"The search form is no longer on {desk.page.url}.")
        return self._arrive(Step(query, 1), before, after)

    def _shows_results(self, views: list[View]) -> bool:
        failed = self._tab.action.failure or self._tab.action.status >= 400
        return not failed and page_outcome(most_changed(views, views, self._results_frame).page) == "results"

    async def _ask(self, query: Query, before: list[View], replayed: bool) -> list[View] | None:
        """None if the form is not in the page."""
        tab, todo = self._tab, plan(self.form, dict(query.values))
        self._begin(query, replayed)
        if not self._has_buttons:
            await tab.do(self._results_frame, "scroll", False)
        for control, values in todo.entries:
            changed = await tab.do(self._frame, "set", mark_of(control), values)
            if changed is None and (any(values) or control.is_box):
                return None
            if changed and not control.is_box:
                await tab.settle()  # The next field's choices may follow from this one.
        after = None
        for command, mark in sorted(todo.triggers, key=lambda trigger: trigger[0] != self._trigger):
            if not await tab.do(self._frame, command, mark):
                continue
            after = await self._outcome(before)
            changed = differs(before, after)
            if changed and _is_an_answer(most_changed(before, after, self._results_frame), before):
                self._trigger = command
            if self._trigger == command or (command == "press" and (changed or tab.action.asked)):
                break
        return after if todo.triggers else await self._outcome(before)

    async def _outcome(self, before: list[View]) -> list[View]:
        await self._tab.settle()
        after = await self._tab.views()
        if not differs(before, after) and not self._reacts:
            await asyncio.sleep(SECOND_LOOK)
            await self._tab.settle()
            after = await self._tab.views()
        self._reacts = self._reacts or differs(before, after)
        return after

    async def _turn(self, place: Place, *, replayed: bool) -> Place:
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

    async def _look_on(self, place: Place, *, replayed: bool) -> None:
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
    ) -> Place:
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
            return Place(step, view, as_reply("" if stale else shown, view.url, action.status))
        return Place(step, view, as_reply(shown, view.url), next_control(view))
