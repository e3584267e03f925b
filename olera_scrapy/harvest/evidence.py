"""What a page without records proves. "No results" is a claim, and is believed only on evidence."""

import asyncio
from dataclasses import replace
from itertools import islice

from olera_scrapy.forms import page_outcome, shown_total
from olera_scrapy.forms.outcome import statements
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.controls import Controls
from olera_scrapy.harvest.likeness import EmptyPage, Texts, is_bare_frame, texts_of
from olera_scrapy.harvest.options import LOGIN_ADVICE
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.source import Count, Source, Visit
from olera_scrapy.store.ledger import Entry

# A broken search often says "no results" to everything, so a run of them is checked by a control query.
EMPTY_IN_A_ROW = 12
# After so many, the site is known to offer a next page that has nothing on it.
EMPTY_LAST_PAGES = 3
_BAD_QUERY = (400, 414, 422)


class Unknown(FetchError):
    """The page shows neither records nor that there are none."""


class Evidence:
    def __init__(self, context: Context, source: Source, controls: Controls, count: Count) -> None:
        self._context, self._source, self._controls, self._count = context, source, controls, count
        self._lock = asyncio.Lock()
        self._unchecked: list[Entry] = []
        """The pages that were closed without records since the site last showed some."""
        self._with_hits: Texts | None = None
        self._says_so = False
        """Whether the site's empty page says so in words that we know."""
        self._always_says_so = False
        """Whether those words are on its pages with hits too, for a style sheet to hide."""
        self._empty_page: EmptyPage | None = None
        self._empty_last_pages = 0

    def saw_records(self, entry: Entry, page: Reply) -> None:
        self._unchecked.clear()
        if self._with_hits is None and page.kind == "html":
            self._with_hits = texts_of(page, _asked(entry))
            self._always_says_so = "nothing found" in statements(page, self._context.domain, _asked(entry))

    def has_hits(self, page: Reply) -> bool:
        count = self._count(page)
        return bool(count) if count is not None else page_outcome(page, self._context.domain) == "results"

    def is_surprising(self, entry: Entry, visit: Visit) -> bool:
        """Whether a page would be closed without records, though a passing fault could be the cause."""
        if visit.page.status >= 500 or self.has_hits(visit.page):
            return False
        if entry.number != 1:
            return _may_be_empty(visit.page) and self._empty_last_pages < EMPTY_LAST_PAGES
        return visit.is_guess and not self._said(entry, visit.page) & {"nothing found", "refusal"}

    def is_past_end(self, entry: Entry, page: Reply) -> bool:
        """Whether a later page without records still counts results, though none is left for it to show."""
        if (entry.number or 1) == 1 or page.status >= 400 or self._count(page) != 0:
            return False
        if not (total := shown_total(page, self._context.domain)):
            return False
        said = self._said(entry, page)
        before = (self._context.ledger.result(replace(entry, number=n)) for n in range(1, entry.number or 1))
        return "failure" not in said and (
            "nothing found" in said or total <= sum(len(one.listings) for one in before if one)
        )

    async def judge(self, entry: Entry, visit: Visit) -> str:
        """The ledger's outcome for a page without records: "no-results", or "error" for a refused query.

        Raises Unknown if there is evidence for neither, and Stop if the site turns out to be down.
        """
        page, is_first, said = visit.page, entry.number == 1, self._said(entry, visit.page)
        may_be_empty = _may_be_empty(page)
        if may_be_empty and "nothing found" in said and "failure" not in said:
            outcome, self._says_so = "no-results", True
        elif is_first and (visit.is_guess or page.status in _BAD_QUERY or said == {"refusal"}):
            outcome = "error"
        elif not is_first and page.status == 404:
            outcome = "error"  # Past the end, or broken: either way the query proves nothing more.
        elif self.is_past_end(entry, page) or (may_be_empty and await self._looks_empty(entry, page, said)):
            outcome = "no-results"
        else:
            raise Unknown(self._complaint(page, said))
        self._unchecked.append(entry)
        if not is_first and self._empty_last_pages < EMPTY_LAST_PAGES:
            await self.require_working_site()
            self._empty_last_pages += 1
        elif len(self._unchecked) >= EMPTY_IN_A_ROW:
            await self.require_working_site()
        return outcome

    def _said(self, entry: Entry, page: Reply) -> set[str]:
        said = statements(page, self._context.domain, _asked(entry))
        return said - {"nothing found"} if self._always_says_so else said

    def _complaint(self, page: Reply, said: set[str]) -> str:
        context = self._context
        if page.status in (401, 403) and not context.options.login_user:
            return f"{page.url} answers with status {page.status}. If searching needs a login: {LOGIN_ADVICE}"
        if page.status >= 400:
            return f"{page.url} answers with status {page.status}."
        if "failure" in said:
            return f"{page.url} is an error page."
        return f"{page.url} shows neither {context.domain.plural} nor that there are none."

    async def _looks_empty(self, entry: Entry, page: Reply, said: set[str]) -> bool:
        asked = _asked(entry)
        if entry.number != 1 and self._with_hits and not said:
            others = (texts_of(other, ()) for other in self._source.other_pages())
            if any(is_bare_frame(page, asked, self._with_hits, other) for other in others):
                return True
        if self._says_so and "nothing found" not in said:
            return False
        async with self._lock:
            known = self._empty_page
            if known is None or (known.with_hits is None and self._with_hits):
                known = await self._learn_empty_page(entry, page)
            return known is not None and known.is_like(page, asked)

    async def _learn_empty_page(self, entry: Entry, page: Reply) -> EmptyPage | None:
        """A fault could pass for the empty page only by hitting `page` and two more, and sparing a control."""
        samples = []
        for hopeless in islice(self._source.hopeless_queries(entry), 2):
            visit = await self._controls.ask(hopeless)
            if visit is None or self._count(visit.page):
                return None
            samples.append((visit.page, _asked(hopeless)))
        if len(samples) < 2:
            return None
        said = statements(samples[0][0], self._context.domain, samples[0][1])
        self._says_so = self._says_so or (said == {"nothing found"} and not self._always_says_so)
        found = EmptyPage(samples[0][0].status, *(texts_of(*sample) for sample in samples))
        if not replace(found, with_hits=self._with_hits).is_like(page, _asked(entry)):
            return None
        control = await self._check_site(unlike=found)
        is_error_page = "failure" in said and "nothing found" not in said and found.status != 404
        # Unless every page says so, as under a notice of next week's maintenance.
        if is_error_page and not (control and "failure" in statements(control, self._context.domain, ())):
            return None
        self._empty_page = replace(found, with_hits=self._with_hits)
        return self._empty_page

    @property
    def has_unchecked(self) -> bool:
        return len(self._unchecked) > 2

    async def require_working_site(self) -> bool:
        """Whether a query that is known to have hits has them now. Raises Stop if it has not."""
        async with self._lock:
            return await self._check_site() is not None

    async def _check_site(self, unlike: EmptyPage | None = None) -> Reply | None:
        """None if no query is known to have hits."""
        found = await self._controls.find_hits(
            lambda page: self.has_hits(page) and not (unlike and unlike.is_like(page, ()))
        )
        if found is False:
            raise self.outage("Even queries that are known to have hits bring none.")
        self._unchecked.clear()
        return found if isinstance(found, Reply) else None

    def outage(self, why: str) -> Stop:
        """What the site has said since its last records is taken back, to be asked again."""
        self._context.ledger.reopen(self._unchecked, "It had no records while the site was not working.")
        self._unchecked = []
        return Stop(Reason.UNREACHABLE, f"The site keeps failing: {why} The next run resumes.")


def _may_be_empty(page: Reply) -> bool:
    return page.status < 400 or page.status == 404


def _asked(entry: Entry) -> list[str]:
    return [value for _, value in entry.query]
