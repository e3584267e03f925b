"""A searcher that goes over to the browser when plain requests will not do."""

from dataclasses import replace

from olera_scrapy.forms import is_blocked, page_outcome, shown_total
from olera_scrapy.forms.hints import told_about
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.source import Count, Visit
from olera_scrapy.page import Page
from olera_scrapy.planner import Planner, Query, Step
from olera_scrapy.sources.scripts import gain, has_scripts, is_shell, says_nothing_found
from olera_scrapy.sources.search.browser import NoBrowser, Turn
from olera_scrapy.sources.search.form_reader import FoundForm
from olera_scrapy.sources.search.searcher import Searcher
from olera_scrapy.sources.search.session import Session

TRIALS = 12
# A page that says "nothing found" is believed, but not this often in a row: scripts hide such messages.
FRUITLESS = 6
SOME_RESULTS = 40
A_LIST = 200
LIVE = "live:"


class ScriptSearcher(Searcher):
    def __init__(self, session: Session, found: FoundForm, planner: Planner) -> None:
        super().__init__(session, found, planner)
        hints = [replace(hint, submit=None) for hint in session.read.hints]
        told = told_about(found.form, Page("", found.page), hints, session.context.domain, ()).browser
        self._live = found.live
        self._trials = 0 if told is False else TRIALS
        self._fruitless = 0
        self._first_answer: Page | None = None
        self._listed = False
        """Whether a plain request has brought results."""
        self._doubted = False
        self._rehearsed: dict[Step, Visit | FetchError] = {}

    @property
    def is_live(self) -> bool:
        return self._live

    @property
    def is_undecided(self) -> bool:
        return bool(self._trials) and not self._live

    async def rehearse(self, first: Step) -> None:
        """A plain form's first page may show that it needs the browser. It is kept for when it is due."""
        try:
            self._rehearsed[first] = await self.visit(first, None, lambda _: None)
        except FetchError as error:
            self._rehearsed[first] = error

    async def turn(self, step: Step, *, afresh: bool = False) -> Turn:
        """A page in the browser that is no part of the harvest."""
        async with self._session.lock:
            self._session.last = None
            found = FoundForm(self.form, self.page)
            return await self._session.browser.visit(found, self._read, step, None, afresh=afresh)

    @property
    def serial(self) -> bool:
        return self._live or super().serial

    async def visit(self, step: Step, following: str | None, count: Count) -> Visit:
        if rehearsed := self._rehearsed.pop(step, None):
            if isinstance(rehearsed, FetchError):
                raise rehearsed
            return rehearsed
        bookmark = None
        if following and following.startswith(LIVE):
            bookmark, following = following.removeprefix(LIVE), None
            self._live = self._live or bool(self._trials)
        if self._live:
            try:
                return await self._in_browser(step, count, bookmark)
            except NoBrowser as why:
                raise Stop(Reason.ERROR, f"The form on {self.page} needs a browser. {why}") from None
        visit = await super().visit(step, following, count)
        if visit.more:
            self._trials = 0
        if self._trials and step.number == 1 and await self._is_suspect(step, visit.page, count):
            return await self._try_browser(step, visit, count)
        return visit

    async def _is_suspect(self, step: Step, page: Reply, count: Count) -> bool:
        if page.status >= 400 or not has_scripts(page) or is_blocked(page):
            return False
        shown, total = count(page), shown_total(page)
        if not shown and not self._listed and (total or 0) >= 5 and is_shell(page, A_LIST):
            return True
        self._first_answer = self._first_answer or page
        if shown or total or gain(self._first_answer, page) >= A_LIST:
            self._listed = True
            if total and shown:
                return total > shown
            self._trials -= 1  # A site that never pages is not examined for ever.
            return self._session.browser.pages_by_script(page)
        if self._listed:
            return False
        self._fruitless += 1
        if self._doubted or self._fruitless >= FRUITLESS:
            return True
        if self._fruitless > 2 or total == 0 or says_nothing_found(page) or page_outcome(page) == "error":
            return False
        if self._session.browser.pages_by_script(page):
            return True
        self._doubted = await self._ignores(step.query, page, count)
        return self._doubted

    async def _ignores(self, query: Query, page: Reply, count: Count) -> bool:
        """Whether another query gets the very same page, so that no answer is in it."""
        concepts = self._context.domain.concepts
        seeds = [seed for concept in concepts.values() for seed in concept.seeds]
        others = (
            Query(query.form, ((box.name, seed),))
            for box in self.form.dimensions
            if not box.choices and box.concept in concepts
            for seed in concepts[box.concept or ""].seeds or seeds
        )
        other = next((other for other in others if other != query), None)
        if other is None:
            return is_shell(page)
        answer = (await super().visit(Step(other, 1), None, count)).page
        self._listed = max(gain(page, answer), gain(answer, page)) >= SOME_RESULTS
        return not self._listed and not says_nothing_found(answer)

    async def _try_browser(self, step: Step, plain: Visit, count: Count) -> Visit:
        self._trials = max(0, self._trials - 1)
        try:
            visit = await self._in_browser(step, count)
        except NoBrowser as why:
            self._trials = 0
            self._context.note(f"The results of the form on {self.page} may need a browser. {why}")
            return plain
        except FetchError as error:
            self._trials //= 2
            self._context.note(f"While trying the form on {self.page} in a browser: {error}")
            return plain
        richer = gain(plain.page, visit.page) >= SOME_RESULTS and not count(plain.page)
        if page_outcome(visit.page) == "results" and (visit.more or richer):
            self._live = True
            return visit
        self._trials = 0 if self._listed else self._trials
        return plain

    async def _in_browser(self, step: Step, count: Count, bookmark: str | None = None) -> Visit:
        browser, login, found = self._session.browser, self._login, FoundForm(self.form, self.page)
        self._context.channel.check_depth(self.page, self.depth + step.number)
        async with self._session.lock:
            self._session.last, signed_in = None, login.sessions
            turn = await browser.visit(found, self._read, step, bookmark)
            expired = turn.page.status in (401, 403, 419, 440) or login.is_wall(turn.page)
            if expired and not count(turn.page):
                if login.wanted:
                    await login.renew(turn.page, signed_in)
                turn = await browser.visit(found, self._read, step, bookmark, afresh=True)
                self._context.count("sessions/renewed")
        self._link(turn.page, step.query)
        if turn.more:
            self._planner.stay_on_query(self._key)
        return Visit(turn.page, turn.more, LIVE + turn.bookmark if turn.more else None)
