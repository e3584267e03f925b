"""Any page of any query from one form, in a tab that stays open between them."""

from olera_scrapy.crawler.browser.desk import Desk, TabPosition
from olera_scrapy.crawler.browser.live_forms import mark_of, plan
from olera_scrapy.crawler.browser.live_list import LiveList
from olera_scrapy.crawler.browser.pager import next_control
from olera_scrapy.crawler.browser.tab import Equipment
from olera_scrapy.crawler.browser.view import View, differs, most_changed
from olera_scrapy.forms import Form, page_outcome, shown_total
from olera_scrapy.forms.words import mentions
from olera_scrapy.harvest.channel import FetchError
from olera_scrapy.planner import Query, Step

SUGGESTIONS = 20


def _is_an_answer(view: View, before: list[View]) -> bool:
    """Suggestions that come while one types are a change too."""
    new = set(view.texts).difference(*(earlier.texts for earlier in before))
    return (
        shown_total(view.page) is not None
        or any(mentions("nothing_found", text) for text in new)
        or len(new) > SUGGESTIONS
        or next_control(view) is not None
    )


class LiveSearch(LiveList):
    def __init__(self, equipment: Equipment, desk: Desk, frame: int, form: Form) -> None:
        super().__init__(equipment, desk, frame)
        self._frame, self.form = frame, form
        self._trigger: str | None = None

    async def _search(self, query: Query, *, replayed: bool) -> TabPosition:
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
