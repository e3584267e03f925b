"""Getting any page of any query from one form, whatever state the site keeps between requests."""

from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from urllib.parse import unquote_plus, urlsplit

from olera_scrapy.forms import (
    Form,
    Submission,
    find_larger_page,
    find_next_page,
    is_blocked,
    page_outcome,
    shown_total,
)
from olera_scrapy.forms.submission import dump_request, load_request
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.source import Count, Visit
from olera_scrapy.planner import Planner, Query, Step
from olera_scrapy.sources.search.form_reader import FoundForm
from olera_scrapy.sources.search.pagers import Pagers
from olera_scrapy.sources.search.session import Session
from olera_scrapy.sources.search.shown import ShownPages

MAX_PARENTS = 100


class Searcher:
    def __init__(self, session: Session, found: FoundForm, planner: Planner) -> None:
        self.form, self.page, self.depth = found.form, found.page, found.depth
        self._key = found.form.key
        self._context, self._read, self._login = session.context, session.read, session.login
        self._session, self._planner = session, planner
        # Until a next-page request is seen to carry the query, the query may live in the session.
        self._stateless = False
        self._token_used = False
        self._rescues = 0
        self._larger_pages = True
        self._pagers = Pagers(self._context.domain)

    @property
    def serial(self) -> bool:
        """Whether two requests at once could mix up queries or spend one token twice."""
        return not self._stateless or self.form.has_token

    async def visit(self, step: Step, following: str | None, count: Count) -> Visit:
        """`following` is what the visit to the page before gave."""
        guard: AbstractAsyncContextManager[None] = self._session.lock if self.serial else nullcontext()
        async with guard:
            signed_in = self._login.sessions
            request = load_request(following) if following else None
            page = await self._reach(step, request, count)
            if self._has_lost_its_place(step, page, count) or self._has_expired(step, page, count):
                page = await self._start_over(step, request, page, signed_in, count)
            self._session.last = step
            if self.form.has_token and self._rescues and step.number == 1:
                self._adopt(page)
        self._link(page, step.query)
        pager = self._pagers.read(step, page)
        after = pager.following
        if after and not self._stateless:
            self._stateless = self._is_named(step.query, after)
            if not self._stateless and self._typed(step.query):
                self._planner.stay_on_query(self._key)
                if self._context.channel.leave_cache():
                    self._session.last = None
        self._remember(step, page, has_more=after is not None and not self._stateless)
        following = dump_request(after) if after else None
        return Visit(page, after is not None, following, total=pager.total, is_total_read=True)

    def _remember(self, step: Step, page: Reply, *, has_more: bool) -> None:
        session = self._session
        session.has_more, session.strayed = has_more, False
        if step.number == 1:
            session.shown = ShownPages()
        if has_more:
            session.shown.add(page)

    def _has_lost_its_place(self, step: Step, page: Reply, count: Count) -> bool:
        """After a detail page, "next" may lead nowhere, to the next record, or to a page that we have had."""
        session = self._session
        if not session.strayed or self._stateless or step.number == 1:
            return False
        is_lost = count(page) == 0 or page in session.shown
        session.is_forgetful |= is_lost
        return is_lost

    def _link(self, page: Reply, query: Query) -> None:
        """The answer to a POST cannot be opened again, unless it has led to an address that names the query."""
        if self.form.method != "GET" and not page.link:
            asked = self._typed(query) or [value for _, value in query.values]
            page.link = "" if _carries(Submission(method="GET", url=page.url), asked) else self.page

    async def _reach(self, step: Step, request: Submission | None, count: Count) -> Reply:
        last, self._session.last = self._session.last, None
        if step.number == 1 or request is None:
            return await self._walk(step, count)
        at_hand = last == Step(step.query, step.number - 1)
        if not (at_hand or self._stateless or self._is_named(step.query, request)):
            # Put the query back into the session. A request that names no page depends on the one before.
            if request.method != "GET" or not any(map(str.isdigit, _path_and_query(request.url))):
                return await self._walk(step, count)
            await self._submit(step.query, count)
        return await self._fetch(request, self.page, step.number)

    async def _walk(self, step: Step, count: Count) -> Reply:
        page = await self._submit(step.query, count)
        for number in range(1, step.number):
            if (after := find_next_page(page)) is None:
                raise FetchError(f"The query now ends at page {number}, before page {step.number}.")
            page = await self._fetch(after, page.url, number + 1)
        return page

    async def _submit(self, query: Query, count: Count) -> Reply:
        values = dict(query.values)
        if self._token_used and self._rescues > 1:
            await self._reload()
        form = await self._refreshed(values)
        self._token_used = True
        page = await self._fetch(form.submission(values), self.page, 1)
        return await self._enlarged(page, count)

    async def _refreshed(self, values: dict[str, str]) -> Form:
        """The form after the postbacks that `values` need, one for each level of dependent fields."""
        form = self.form
        for _ in form.dimensions:
            if not (postback := form.refresh(values)):
                break
            answer = self._same_form(await self._fetch(postback, self.page, 1))
            if answer is None or answer.controls == form.controls:
                break
            self.tell_choices(form := answer)
        return form

    async def read_required_choices(self) -> None:
        """No query can be sent without them, so they are fetched before the first."""
        parents = {one.depends_on for one in self.form.dimensions if one.required}
        for parent in (one for one in self.form.dimensions if one.name in parents and one.required):
            for value in parent.choices[:MAX_PARENTS]:
                # The query for this value will fetch them again, and then report what fails.
                with suppress(FetchError):
                    await self._refreshed({parent.name: value})

    def tell_choices(self, form: Form) -> None:
        """Give the planner the choices of dependent fields, as far as this copy of the form shows them."""
        parents = {dimension.name: dimension.choices for dimension in form.dimensions}
        for dimension in form.dimensions:
            for value in parents.get(dimension.depends_on or "", ()):
                if (choices := form.choices_for(dimension.name, value)) is not None:
                    self._planner.set_choices(self._key, dimension.name, value, choices)

    async def _enlarged(self, page: Reply, count: Count) -> Reply:
        """The same page at the site's largest page size, where the extra request pays."""
        shown = count(page) if self._larger_pages else None
        if (
            not shown
            or not find_next_page(page)
            or (shown_total(page, self._context.domain) or 3 * shown) <= 2 * shown
        ):
            return page
        if larger := find_larger_page(page):
            try:
                enlarged = await self._fetch(larger, page.url, 1)
            except FetchError:
                enlarged = page
            if (count(enlarged) or 0) > shown:
                return enlarged
        self._larger_pages = False
        return page

    def _has_expired(self, step: Step, page: Reply, count: Count) -> bool:
        """Whether a page without records may be the fault of a stale token, session or login."""
        shown = count(page)
        if shown or page.status == 404 or is_blocked(page):
            return False
        if self._login.is_wall(page):
            return True
        if step.number > 1:
            return not self._stateless and (
                shown == 0 or page_outcome(page, self._context.domain) != "results"
            )
        sent_back = page.redirected and urlsplit(page.url).path == urlsplit(self.page).path
        stale = page.status in (401, 403, 419, 440) or (
            self.form.has_token and page_outcome(page, self._context.domain) == "error"
        )
        return stale or (self.form.has_token and sent_back)

    async def _start_over(
        self, step: Step, request: Submission | None, refusal: Reply, signed_in: int, count: Count
    ) -> Reply:
        if self._login.is_wall(refusal):
            await self._login.renew(refusal, signed_in)
        await self._reload()
        named = request and (self._stateless or self._login.sessions != signed_in)
        page = await self._reach(step, request if named else None, count)
        # Twice saved by a fresh token alone: the site wants a new one for every search.
        self._rescues += (
            step.number == 1
            and signed_in == self._login.sessions
            and page_outcome(page, self._context.domain) != "error"
        )
        self._context.count("sessions/renewed")
        return page

    async def _fetch(self, request: Submission, referer: str, number: int) -> Reply:
        page = await self._context.channel.fetch(request, referer, depth=self.depth + number)
        if request.method != "GET" and not page.redirected:
            page.link = self.page
        return page

    async def _reload(self) -> None:
        self._context.channel.leave_cache()
        self._adopt(await self._context.channel.fetch(self.page, depth=self.depth))

    def _adopt(self, page: Reply) -> None:
        if form := self._same_form(page):
            self.form, self._token_used = form, False

    def _same_form(self, page: Reply) -> Form | None:
        return next((form for form in self._read(page) if form.key == self._key and form.is_search), None)

    def _is_named(self, query: Query, request: Submission) -> bool:
        """Whether the request says which query it pages, if only by an empty box."""
        if query.values:
            return _carries(request, self._typed(query))
        boxes = {control.name for control in self.form.controls if control.is_box}
        return request.method == "GET" and any(name in boxes for name, _ in request.fields)

    def _typed(self, query: Query) -> list[str]:
        free = {dimension.name for dimension in self.form.dimensions if not dimension.choices}
        return [value for name, value in query.values if name in free]


def _path_and_query(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.path}?{parts.query}"


def _carries(request: Submission, typed: list[str]) -> bool:
    """Whether the request names the query itself, as whole parameters or path segments."""
    parts = _path_and_query(request.url).replace("?", "&").replace("/", "&").split("&")
    sent = {unquote_plus(part.rpartition("=")[2]).lower() for part in parts}
    sent.update(value.lower() for _, value in request.fields)
    # A digit or a single letter could be there by chance.
    telling = any(len(value) > 1 and not value.isdigit() for value in typed)
    return telling and all(value.lower() in sent for value in typed)
