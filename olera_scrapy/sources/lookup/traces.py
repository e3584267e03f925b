"""Signs of a wanted book on a page where the rule does not read it, as in a "best match" box. It is not absent."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property

from olera_scrapy.domain import Record
from olera_scrapy.domain.text import folded_words
from olera_scrapy.domain.urls import lasting_part
from olera_scrapy.forms import page_outcome
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.look_ahead import link_of
from olera_scrapy.harvest.lookup import Lookup
from olera_scrapy.html.text import short_text
from olera_scrapy.integrate.wanted import Wanted
from olera_scrapy.page import Page, join_url
from olera_scrapy.store.ledger import Entry

_Words = tuple[str, ...]


@dataclass
class _Marks:
    links: set[str] = field(default_factory=set)
    names: set[_Words] = field(default_factory=set)


class Traces:
    def __init__(self, context: Context, lookup: Lookup, frames: Callable[[], Iterable[Page]]) -> None:
        self._context, self._lookup, self._frames = context, lookup, frames
        self._found: dict[Entry, tuple[str, _Marks]] = {}
        self._echoes = False
        """Whether a page's heading may be just what was typed."""

    @cached_property
    def _frame(self) -> _Marks:
        """A bestseller box on every page may outlive its books."""
        each = [
            _marks(page, linked_names=True, heading=True) for page in self._frames() if page.kind == "html"
        ]
        return _Marks({it for one in each for it in one.links}, {it for one in each for it in one.names})

    def look_at(self, entry: Entry, page: Reply) -> None:
        if page.kind != "html" or not (question := self._lookup.questions.get(entry)):
            return
        if not (book := question.book):
            self._echoes |= _words(entry.query[0][1]) in _marks(page, linked_names=False, heading=True).names
            return
        # A title that was typed comes back in "Did you mean", and in links to other catalogues.
        shown = _marks(page, linked_names=question.by_isbn, heading=question.by_isbn or not self._echoes)
        if page_outcome(page, self._context.domain) == "no-results":
            # A book's own page may say that it has no offers.
            shown = _marks(page, linked_names=question.by_isbn, heading=False)
            shown.links.discard(lasting_part(page.url, ids_only=True))
        own = self._of_book(book)
        links, names = (
            (shown.links & own.links) - self._frame.links,
            (shown.names & own.names) - self._frame.names,
        )
        self._found[entry] = page.url, _Marks(links, names)

    def _of_book(self, book: Wanted) -> _Marks:
        marks = self._of_records(one.values for one in self._lookup.stored.get(book.key, ()))
        return _Marks(marks.links, (marks.names | {_words(book.title)}) - {()})

    def _of_records(self, records: Iterable[Record]) -> _Marks:
        marks = _Marks()
        for values in records:
            marks.names.add(_words(str(values.get("title", ""))))
            if link := link_of(self._context, values):
                marks.links.add(lasting_part(link, ids_only=True))
        return marks

    def doubt(self, entries: Iterable[Entry], records: Iterable[Record]) -> str:
        """What the pages of one answer show of its book, and its records do not account for."""
        read = self._of_records(records)
        for url, marks in filter(None, map(self._found.get, entries)):
            if marks.links - read.links or marks.names - read.names:
                return (
                    f"{url} shows it where the rule reads no record. Teach it with `olera learn --improve`."
                )
        return ""


def _marks(page: Page, *, linked_names: bool, heading: bool) -> _Marks:
    marks = _Marks({lasting_part(page.url, ids_only=True)})
    for element in page.tree.iter("a", "h1"):
        if (href := element.get("href")) and (link := join_url(page.base_url, href)):
            marks.links.add(lasting_part(link, ids_only=True))
        if linked_names if element.tag == "a" else heading:
            marks.names.add(_words(short_text(element)))
    return marks


def _words(text: str) -> _Words:
    return tuple(folded_words(text))
