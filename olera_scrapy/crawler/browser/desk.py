"""A tab on one page: its search forms, and where in their results it is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from olera_scrapy.crawler.browser.live_forms import mark_of, openers, search_forms
from olera_scrapy.crawler.browser.pager import next_control
from olera_scrapy.crawler.browser.tab import Tab
from olera_scrapy.crawler.browser.view import MARK, View
from olera_scrapy.forms import Form, find_next_page
from olera_scrapy.forms.controls import Control, read_controls
from olera_scrapy.harvest.channel import Refused, Reply
from olera_scrapy.page import Page
from olera_scrapy.planner import Step
from olera_scrapy.sources.search.browser import Exchange
from olera_scrapy.sources.search.searcher import MAX_PARENTS

MAX_OPENERS = 3


@dataclass
class TabPosition:
    """Where in a query's results the tab is."""

    step: Step
    view: View
    page: Reply
    following: str | None = None
    """The mark of the control that turns the page."""
    ahead: "TabPosition | None" = None
    """The next page, if scrolling has brought it already."""
    more: bool = False
    bookmark: str = ""
    heard: tuple[Exchange, ...] = ()
    refusal: Refused | None = None
    """Why scrolling cannot bring the next page."""


@dataclass
class Desk:
    """A page with search forms, and how they are brought up."""

    page: Reply
    read: Callable[[Page], list[Form]]
    tab: Tab
    opener: tuple[int, str] | None = None
    choices: dict[str, dict[str, list[tuple[str, str]]]] = field(default_factory=dict)
    place: TabPosition | None = None
    used: bool = False
    """Whether the tab has been searched in since it was loaded."""
    loaded: tuple[Exchange, ...] = ()

    async def open(self, *, replayed: bool = False) -> list[View]:
        self.place, self.used = None, False
        await self.tab.load(self.page, replayed=replayed)
        if self.opener:
            await self._press(*self.opener)
        self.loaded = tuple(self.tab.action.heard)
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
                self.opener, self.loaded = opener, tuple(self.tab.action.heard)
                break
        for frame, form in found:
            selects = [control for control in form.controls if control.kind == "select"]
            for parent, child in pairwise(selects):
                if len(_offered(parent)) > 1 and not _offered(child):
                    await self._read_choices(frame, parent, child)
        return self.forms(views) if self.choices else found

    async def may_grow(self, view: View) -> bool:
        """Whether a script may bring more of what the page shows, where no link does."""
        if find_next_page(view.page):
            return False
        return bool(next_control(view) or await self.tab.do(view.frame, "watchesScrolling"))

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
