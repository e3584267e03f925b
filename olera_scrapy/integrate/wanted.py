"""A list of wanted books, which listings are offers of them, and what a site said to each."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from olera_scrapy.domain.model import Record
from olera_scrapy.domain.text import as_list, before_ellipsis, has_ellipsis
from olera_scrapy.integrate.persons import Name, close, parse_name, same_person
from olera_scrapy.integrate.titles import Title, parse_title, significant

FOUND, NOT_STOCKED, FAILED = "found", "not stocked", "failed"


@dataclass(frozen=True)
class Wanted:
    """With an ISBN, that edition. Without one, any edition."""

    isbn: str = ""
    title: str = ""
    authors: tuple[str, ...] = ()
    row: int = field(default=0, compare=False)
    own: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The other cells of its row, by their headings."""

    @cached_property
    def key(self) -> str:
        title = parse_title(self.title)
        people = sorted(" ".join(name) for name in _names(self.authors))
        marks = [*title.whole, *sorted(title.noted_volumes), title.edition]
        return self.isbn or " / ".join([" ".join(filter(None, marks)), *people])

    def __str__(self) -> str:
        return self.isbn or self.title


@dataclass(frozen=True)
class LookupAnswer:
    site: str
    wanted: str
    """The book's key."""
    result: str
    cause: str
    asked_at: float
    """When the look-up began."""
    tried_at: float | None
    """When the latest began that got as far as this book."""


class WantedList:
    def __init__(self, rows: Iterable[Wanted]) -> None:
        self.rows = list(rows)
        self.books: dict[str, Wanted] = {}
        """Each book once, by its key."""
        for row in self.rows:
            if row.key not in self.books or not self.books[row.key].title:
                self.books[row.key] = row
        self._by_start: dict[str, list[Wanted]] = defaultdict(list)
        for book in self.books.values():
            if book.title:
                self._by_start[_start(book.title)].append(book)

    def offered_by(self, values: Record) -> list[Wanted]:
        """The books that a normalised record is an offer of. Where both have an ISBN, that alone decides."""
        isbn = str(values.get("isbn", ""))
        named = self._by_start.get(_start(str(values.get("title", ""))), ()) if self._by_start else ()
        found = [book for book in named if not (isbn and book.isbn) and is_same_work(book, values)]
        return [self.books[isbn], *found] if isbn in self.books else found


def is_same_work(book: Wanted, values: Record) -> bool:
    """A subtitle that only one of them gives does not matter. An author who is wanted must be named."""
    if not _is_same_title(parse_title(book.title), parse_title(str(values.get("title", "")))):
        return False
    wanted, shown = _names(book.authors), _names(as_list(values.get("author")))
    return not wanted or any(same_person(a, b) for a in wanted for b in shown)


def may_be(book: Wanted, values: Record) -> bool:
    """Whether a list's record, which may lack much, could turn out to be this book on its own page."""
    isbn, title = values.get("isbn"), str(values.get("title", ""))
    if isbn and book.isbn:
        return isbn == book.isbn
    if not (book.title and title):
        return True
    if has_ellipsis(title):
        begun = significant(before_ellipsis(title))[:-1]
        return significant(book.title)[: len(begun)] == begun
    return _is_same_title(parse_title(book.title), parse_title(title))


def _is_same_title(a: Title, b: Title) -> bool:
    volumes = a.volumes | a.noted_volumes, b.volumes | b.noted_volumes
    if (all(volumes) and volumes[0].isdisjoint(volumes[1])) or (
        a.edition and a.edition != (b.edition or "1")
    ):
        return False
    if _agree(a.whole, b.whole):
        return True
    return not (a.subtitle and b.subtitle) and not a.volumes - b.volumes and _agree(a.main, b.main)


def _agree(a: tuple[str, ...], b: tuple[str, ...]) -> bool:
    if not a or "".join(a) == "".join(b):
        return bool(a)
    # "Colour" is "color". In a title of one word, a letter makes another book.
    return len(a) == len(b) > 1 and all(map(close, a, b)) and sum(map(str.__ne__, a, b)) == 1


def _names(people: Iterable[str]) -> list[Name]:
    return list(filter(None, map(parse_name, people)))


def _start(title: str) -> str:
    return "".join(parse_title(title).main)[:2]
