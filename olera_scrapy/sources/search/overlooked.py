"""Stored listings that a result page still shows, and that the rule does not read there. They are not gone."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from html import unescape

from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.source import unseen
from olera_scrapy.page import Page
from olera_scrapy.sources.inquiry import NameQueries
from olera_scrapy.store.ledger import Entry, Result
from olera_scrapy.store.repository import StoredListing

# A shorter identifier could stand on a page by chance.
SHORTEST_IDENTIFIER = 8


@dataclass(frozen=True)
class _Shown:
    url: str
    records: int
    """How many the rule reads there."""
    marks: dict[int, set[str]]
    """By the key of their listing."""


class Overlooked:
    """Looks for a listing's link and identifier on the pages that answer the longest words of its name."""

    def __init__(self, context: Context, queries: NameQueries, frames: Callable[[], Iterable[Page]]) -> None:
        self._context, self._queries, self._frames = context, queries, frames
        self._link = field_of_kind(context.domain, "url")
        self._identifier = context.domain.field_for("identifier") or ""
        self._fetched: dict[Entry, _Shown] = {}
        self._unread: dict[int, tuple[Entry, str]] = {}

    def _marks(self, listing: StoredListing) -> set[str]:
        """As they would stand in a page's source."""
        links, identifiers = (as_list(listing.raw.get(name)) for name in (self._link, self._identifier))
        quoted = {f"{quote}{link}{quote}" for link in links for quote in "\"'"}
        return quoted | {text for text in identifiers if len(text) >= SHORTEST_IDENTIFIER}

    @cached_property
    def _by_word(self) -> dict[str, dict[int, set[str]]]:
        index: dict[str, dict[int, set[str]]] = defaultdict(dict)
        for listing in unseen(self._context):
            for word in self._queries.telling_words(listing.values):
                index[word][listing.key] = self._marks(listing)
        return index

    @cached_property
    def _frame(self) -> str:
        """A bestseller box on every page may outlive its books."""
        return "\n".join(unescape(page.html) for page in self._frames())

    def look_at(self, entry: Entry, word: str, page: Page, records: int) -> None:
        if not (wanted := self._by_word.get(word)):
            return
        source = unescape(page.html)
        marks = {
            key: found
            for key, marks in wanted.items()
            if (found := {mark for mark in marks if mark in source and mark not in self._frame})
        }
        self._fetched[entry] = _Shown(page.url, records, marks)

    def observe(self, entry: Entry, result: Result) -> None:
        shown = self._fetched.pop(entry, None)
        # Which of the rule's records a spider yields is its own affair.
        if not shown or shown.records > len(result.listings):
            return
        if suspects := shown.marks.keys() - result.listings:
            # A listing whose title was corrected has another key, and the same link.
            read = self._context.stores.repository.listings(self._context.site, keys=result.listings)
            explained = set[str]().union(*map(self._marks, read))
            self._unread |= {key: (entry, shown.url) for key in suspects if shown.marks[key] - explained}

    def pages(self) -> dict[Entry, str]:
        """The pages with a listing that no other page has brought since, each with the complaint."""
        context, complaints = self._context, {}
        for listing in unseen(context, list(self._unread)):
            entry, url = self._unread[listing.key]
            name = " ".join(as_list(listing.values.get(context.domain.name_field)))
            advice = "Teach it with `olera learn --improve --list`."
            complaints[entry] = f"{url} shows {name!r}, which the rule does not read. {advice}"
        return complaints
