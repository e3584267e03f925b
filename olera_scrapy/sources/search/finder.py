"""The form finder: a short walk through the site, likeliest links first, to its search forms."""

import heapq
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from urllib.parse import urldefrag, urlsplit

from olera_scrapy.domain.urls import with_query_in
from olera_scrapy.errors import LimitError
from olera_scrapy.forms import Form, is_blocked
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.options import LOGIN_ADVICE
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.page import Page, join_url
from olera_scrapy.site import same_site
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.login import login_form
from olera_scrapy.sources.scripts import has_scripts
from olera_scrapy.sources.search.browser import NoBrowser
from olera_scrapy.sources.search.form_reader import FoundForm
from olera_scrapy.sources.search.session import Session
from olera_scrapy.standards.credentials import challenges

Links = Callable[[Page], Iterable[tuple[str, float]]]
Wanted = Callable[[str, float], bool]
"""Whether a link with this promise is to be followed now."""

MAX_DEPTH = 4
# Once a form is found, only a few links that promise a better one ("Advanced search") are worth a request.
PROMISING = 0.55
FURTHER_PAGES = 3
# Calendars, filters and numbered records make endless variants of one path.
VARIANTS_OF_A_PATH = 4
CERTAIN = 100.0
PAGES_RUN = 8
RECORDS_READ = 2
# What redirects and the look for other ways in may add to OLERA_FORM_PAGES.
OTHER_REQUESTS = 16


class Finder:
    def __init__(self, session: Session, links: Links) -> None:
        self._context, self._read, self._login = session.context, session.read, session.login
        self._browser, self._links = session.browser, links
        self._queue: list[tuple[float, int, int, str]] = []
        self._queued: set[str] = set()
        self._paths: list[str] = []
        self._others: set[str] = set()
        self._saw_login = False
        self._promise: dict[str, float] = {}
        self._no_browser = ""
        self._entrance: Entrance | None = None
        self._pages_left, self._further = self._context.options.form_pages - 1, 0
        self._records_read = 0
        self.is_record: Callable[[str], bool] = lambda _: False
        """Whether an address is known to be a record's. What one such page has of forms, all have."""
        self.pages: dict[Page, int] = {}
        """The pages that were read, each with its depth."""
        self.found: dict[str, FoundForm] = {}
        """The search forms by key: one that recurs on many pages is one form."""

    async def explore(
        self,
        entrance: Entrance,
        known_pages: Iterable[str],
        most: int | None = None,
        is_wanted: Wanted | None = None,
    ) -> None:
        """`known_pages` had forms last time. If they still do, the walk is not repeated.

        It puts off the links that are not wanted and all after the `most` pages, for another call to go on with.
        """
        if self._entrance is None:
            await self._begin(entrance, list(known_pages))
        put_off, left = [], self._pages_left if most is None else most
        while self._queue and self._pages_left > 0 and not self._is_overdrawn():
            score, _, depth, url = self._queue[0]
            is_free = -score < CERTAIN and (self._login.sessions or not self._login.wanted)
            if is_free and (left <= 0 or (self.found and (-score < PROMISING or not self._further))):
                break
            link = heapq.heappop(self._queue)
            is_one_more = self._records_read >= RECORDS_READ and -score < PROMISING and self.is_record(url)
            if is_free and (is_one_more or (is_wanted and not is_wanted(url, -score))):
                put_off.append(link)
                continue
            self._records_read += self.is_record(url)
            self._further -= bool(is_free and self.found)
            self._pages_left, left = self._pages_left - 1, left - 1
            await self._visit(url, depth)
        for link in put_off:
            heapq.heappush(self._queue, link)

    async def _begin(self, entrance: Entrance, known: list[str]) -> None:
        context, self._entrance = self._context, entrance
        start = self._checked(await entrance.start())
        hinted = [join_url(context.start, hint.page) or "" for hint in self._read.hints if hint.page]
        self._queued.update((context.start, start.url))
        for url in (*hinted, *known):
            self._push(url, CERTAIN, 0)
        self._further = 0 if known else FURTHER_PAGES
        await self.examine(start)

    def _is_overdrawn(self) -> bool:
        return self._context.outcome.counts["requests"] >= self._context.options.form_pages + OTHER_REQUESTS

    async def run_scripts(self) -> None:
        """Look again in a browser: at forms that need one and, while there is no form, at pages with scripts."""
        hints = self._read.hints
        named = {
            join_url(self._context.start, hint.page or "") for hint in hints if hint.browser and hint.page
        }
        needed = {found.page for found in self.found.values() if found.live} | named
        self.found = {key: found for key, found in self.found.items() if not found.live}
        forbidden = any(hint.browser is False and (hint.action, hint.index) == (None, None) for hint in hints)
        run: set[str] = set()
        try:
            for page in [page for page in self.pages if page.url in needed][:PAGES_RUN]:
                await self._run(page, run)
            for _ in range(self._context.options.form_pages):
                if self.found or forbidden or len(run) >= PAGES_RUN:
                    break
                waiting = [page for page in self.pages if page.url not in run and has_scripts(page)]
                best = max(waiting, key=self._promise_of, default=None)
                # The links that a script has drawn may promise more than the pages at hand.
                if run and self._queue and (best is None or -self._queue[0][0] > self._promise_of(best)):
                    _, _, depth, url = heapq.heappop(self._queue)
                    await self._visit(url, depth)
                elif best:
                    await self._run(best, run)
        except NoBrowser as why:
            self._no_browser = str(why)
            if self.found:
                self._context.note(f"A form that needs a browser is not used. {why}")

    def settle_for_a_button(self) -> None:
        """With no other form, take a search button that has no box. "New search" is one too, so it comes last."""
        if self.found:
            return
        for page in self.pages:
            for form in self._read(page):
                if form.is_bare_search and same_site(self._context.start, form.action):
                    self.found[form.key] = FoundForm(
                        replace(form, is_search=True), page.url, depth=self.pages[page]
                    )
                    return

    def _promise_of(self, page: Page) -> float:
        return self._promise.get(page.url, PROMISING)

    async def _run(self, page: Page, run: set[str]) -> None:
        run.add(page.url)
        try:
            sight = await self._browser.look(page, self._read)
        except (FetchError, LimitError) as error:
            self._context.count("form_pages/failed")
            self._context.note(f"While looking for forms: {error}")
            return
        for form in sight.forms:
            if same_site(self._context.start, form.action):
                self.found.setdefault(form.key, FoundForm(form, page.url, True, self.pages[page]))
        for frame in sight.frames:
            for url, score in self._links(frame):
                self._push(url, score, 1)

    def _checked(self, page: Reply) -> Reply:
        start = self._context.start
        if is_blocked(page):
            raise Stop(Reason.BLOCKED, f"{start} turns crawlers away. Ask the site's owner for access.")
        if page.status >= 400 and not self._login.is_wall(page):
            advice = _login_advice(page) if page.status == 401 else "Check the address."
            raise Stop(Reason.UNREACHABLE, f"{start} answers with status {page.status}. {advice}")
        if _asks_for_unknown_login(page):
            raise Stop(Reason.LOGIN, f"{start} answers with status {page.status}. {_login_advice(page)}")
        return page

    async def _visit(self, url: str, depth: int) -> None:
        path = re.sub(r"\d+", "0", urlsplit(url).path)
        if depth and self._paths.count(path) >= VARIANTS_OF_A_PATH:
            return
        self._paths.append(path)
        try:
            fetch = self._entrance.look if self._entrance else self._context.channel.fetch
            await self.examine(await fetch(url, depth=depth), depth)
        except Refused as refusal:
            # It was counted where it was refused.
            if refusal.kind == "limit":
                self._context.note(f"While looking for forms: {refusal}")
        except FetchError as error:
            self._context.count("form_pages/failed")
            self._context.note(f"While looking for forms: {error}")
        except LimitError as error:
            self._context.count("refused/limit")
            self._context.note(str(error))

    async def examine(self, page: Page, depth: int = 0) -> None:
        context = self._context
        context.count("form_pages")
        if isinstance(page, Reply) and page.authenticated:
            self._login.wanted = (
                False  # The account is for HTTP authentication, and not for some form behind it.
            )
        elif page.status == 401 and (not self._login.wanted or _asks_for_unknown_login(page)):
            context.note(f"{page.url} answers with status 401. {_login_advice(page)}")
        forms = self._read(page)
        if login := next((form for form in forms if form.is_login), None):
            self._saw_login = True
            if self._login.wanted and not self._login.sessions:
                answer = await self._login.sign_in(page, login)
                # A member may be offered other forms than a guest.
                self.found.clear()
                if self._entrance:
                    self._entrance.seen.clear()
                    self._entrance.seen.update({answer.url: answer} if answer.redirected else {})
                self._queued.discard(context.start)
                if answer.url != context.start:
                    self._push(context.start, CERTAIN + 1, 0)
                return await self.examine(answer, depth)
        self.pages[page] = depth
        self.collect(page, forms, depth)
        if depth < MAX_DEPTH:
            for url, score in self._links(page):
                wants_login = self._login.wanted and not self._login.sessions and _leads_to_login(url)
                self._push(
                    with_query_in(url, page.charset),
                    CERTAIN if wants_login else score - depth * 0.05,
                    depth + 1,
                )
        return None

    def collect(self, page: Page, forms: Iterable[Form], depth: int) -> None:
        for form in forms:
            scripted = form.needs_browser and form.action.lower().startswith("javascript:")
            if form.is_search and (scripted or same_site(self._context.start, form.action)):
                self.found.setdefault(form.key, FoundForm(form, page.url, form.needs_browser, depth))
            elif form.key not in self._others:
                self._others.add(form.key)
                self._context.count("refused/offsite" if form.is_search else "forms/left_alone")

    def _push(self, url: str, score: float, depth: int) -> None:
        url = urldefrag(url).url
        if url not in self._queued and same_site(self._context.start, url):
            self._queued.add(url)
            self._promise[url] = score
            heapq.heappush(self._queue, (-score, len(self._queued), depth, url))

    def nothing_found(self) -> Stop:
        counts = self._context.outcome.counts
        message = f"No search form was found on {counts['form_pages']:,} pages from {self._context.start}."
        if counts["refused/robots"]:
            return Stop(
                Reason.ROBOTS, f"{message} robots.txt forbids some pages. Ask the site's owner for access."
            )
        if counts["refused/offsite"]:
            message += " A link or form that leaves the site was not followed."
        if self._no_browser:
            message += f" A script may add one, which takes a browser. {self._no_browser}"
        if self._saw_login and not self._login.wanted:
            message += f" If the catalogue is behind the login: {LOGIN_ADVICE}"
        advice = "Start at the page with the form; `olera forms URL` shows why a form was left alone."
        return Stop(Reason.NO_FORM, f"{message} {advice}")


def _asks_for_unknown_login(page: Page) -> bool:
    schemes = challenges(page)
    return bool(schemes) and "basic" not in schemes and not login_form(page)


def _login_advice(page: Page) -> str:
    if _asks_for_unknown_login(page):
        return (
            f"It asks for {challenges(page)[0].title()} authentication, and the crawl knows only Basic and login "
            "forms. Add a downloader middleware that answers it."
        )
    if challenges(page) or login_form(page):
        return LOGIN_ADVICE
    return (
        f"It does not say how to sign in. If by a form, start at that page. {LOGIN_ADVICE} "
        "If by HTTP Basic, set HTTPAUTH_USER, HTTPAUTH_PASS and HTTPAUTH_DOMAIN instead."
    )


def _leads_to_login(url: str) -> bool:
    letters = "".join(filter(str.isalpha, urlsplit(url).path.lower()))
    return any(word in letters for word in ("login", "signin", "logon", "anmeld", "connexion"))
