"""Finding the merges that are worth a look, a page at a time. Nothing of it is stored."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

from sqlalchemy import Connection

from olera_scrapy.domain.text import as_list
from olera_scrapy.integrate.doubts import Comparison, Doubts
from olera_scrapy.integrate.listings import Book
from olera_scrapy.integrate.matching import block_keys, matcher_for
from olera_scrapy.store.decided import CONFIRM, JOIN
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.sql import rows, rows_in

START = -1
_CHUNK = 100
_MOST_CHUNKS = 30
"""A page ends after so many chunks of candidates, however few cases they held."""
_MOST_BOOKS = 12
"""Of those that share one key or one identifier."""

_SHARERS = "claims a JOIN claims b ON a.identifier = b.identifier"
_MERGED = (
    "SELECT book_id FROM listings WHERE book_id > ? GROUP BY book_id "
    f"HAVING count(*) > 1 ORDER BY 1 LIMIT {_CHUNK}"
)
_SHARED_KEYS = (
    "SELECT key FROM blocks WHERE key > ? GROUP BY key "
    f"HAVING count(*) > 1 AND (min(identified) = 0 OR max(identified) = 2) ORDER BY 1 LIMIT {_CHUNK * 10}"
)
_CLAIMED = (
    "SELECT DISTINCT min(book_id) FROM claims GROUP BY identifier "
    f"HAVING count(*) > 1 AND min(book_id) > ? ORDER BY 1 LIMIT {_CHUNK}"
)


CONFLICT, DOUBTFUL, NEAR = "conflict", "doubtful", "near"
HEADINGS = {CONFLICT: "Identifier conflicts", DOUBTFUL: "Doubtful merges", NEAR: "Near misses"}


@dataclass(frozen=True)
class ReviewCase:
    kind: str
    books: list[Book]
    comparison: Comparison
    place: int
    """Where it stands among those of its kind."""


@dataclass(frozen=True)
class CasePage:
    cases: list[ReviewCase]
    next: int | None
    """What the next page comes after, unless all has been looked through."""


class Review:
    def __init__(self, repository: Repository, connection: Connection) -> None:
        self._repository, self._connection = repository, connection
        self._doubts = Doubts(repository.domain)

    def page(self, kind: str, after: int = START, size: int = 20) -> CasePage:
        sources: dict[str, tuple[str, Callable[[list[int]], Iterator[ReviewCase]]]] = {
            CONFLICT: (_CLAIMED, self._conflicts),
            DOUBTFUL: (_MERGED, self._doubtful),
            NEAR: (_SHARED_KEYS, self._near_misses),
        }
        (sql, examine), cases = sources[kind], list[ReviewCase]()
        for _ in range(_MOST_CHUNKS):
            if not (places := [place for (place,) in rows(self._connection, sql, after)]):
                return CasePage(cases, None)
            for case in examine(places):
                if len(cases) >= size and case.place != cases[-1].place:
                    return CasePage(cases, cases[-1].place)
                cases.append(case)
            after = places[-1]
        return CasePage(cases, after)

    def cases(self, kind: str) -> Iterator[ReviewCase]:
        after: int | None = START
        while after is not None:
            page = self.page(kind, after, _CHUNK)
            yield from page.cases
            after = page.next

    def about(self, book: Book) -> list[ReviewCase]:
        """The cases that one book is part of."""
        sql = f"SELECT min(b.book_id) FROM {_SHARERS} WHERE a.book_id = ? GROUP BY a.identifier"
        firsts = sorted({first for (first,) in rows(self._connection, sql, book.id)})
        found = [
            *self._conflicts(firsts),
            *self._doubtful([book.id]),
            *self._near_misses(sorted(self._keys(book))),
        ]
        return [case for case in found if any(each.id == book.id for each in case.books)]

    def conflict_warnings(self, since: float) -> Iterator[str]:
        """About the conflicts that have a listing which was seen since this time."""
        domain = self._repository.domain
        field, creator = domain.field_for("identifier") or "", domain.field_for("creator") or ""
        for case in self.cases(CONFLICT):
            if any(each.seen_at >= since for book in case.books for each in book.listings):
                named = " and ".join(
                    " by ".join(
                        [
                            repr(it.values.get(domain.name_field, "no title")),
                            *as_list(it.values.get(creator))[:1],
                        ]
                    )
                    + f" ({it.site}, {it.page})"
                    for it in (case.comparison.a, case.comparison.b)
                )
                others = ", among others" if case.books[2:] else ""
                yield (
                    f"ISBN {case.books[0].values.get(field)} is on different {domain.plural}: {named}{others}. "
                    "They were not merged. Correct the ISBN, or decide with `olera review`."
                )

    def _conflicts(self, firsts: list[int]) -> Iterator[ReviewCase]:
        sql = f"SELECT b.identifier, b.book_id FROM {_SHARERS} WHERE a.book_id IN (?)"
        sharing = defaultdict(set)
        for name, number in rows_in(self._connection, sql, firsts):
            sharing[name].add(number)
        for ids in sorted(
            {tuple(sorted(it)) for it in sharing.values() if len(it) > 1 and min(it) in firsts}
        ):
            books = self._repository.books_at(self._connection, ids[:_MOST_BOOKS])
            if open_pairs := [pair for pair in combinations(books, 2) if not self._is_decided(pair)]:
                yield ReviewCase(
                    CONFLICT, books, self._doubts.conflict(*(it.listings for it in open_pairs[0])), ids[0]
                )

    def _doubtful(self, ids: list[int]) -> Iterator[ReviewCase]:
        books = self._repository.books_at(self._connection, ids)
        sql = (
            "SELECT listing_id, action FROM decided JOIN decisions ON id = decision_id "
            "WHERE listing_id IN (?) AND pinned IS NULL ORDER BY id"
        )
        latest = dict(rows_in(self._connection, sql, (each.id for book in books for each in book.listings)))
        vouched = {number for number, action in latest.items() if action in (JOIN, CONFIRM)}
        for book in books:
            if weakest := self._doubts.within(book.listings, vouched):
                yield ReviewCase(DOUBTFUL, [book], weakest, book.id)

    def _near_misses(self, keys: list[int]) -> Iterator[ReviewCase]:
        sql = (
            "SELECT DISTINCT b.key, book_id FROM blocks b JOIN listings ON id = listing_id WHERE b.key IN (?)"
        )
        sharing = defaultdict(list)
        for key, number in sorted(rows_in(self._connection, sql, keys)):
            sharing[key].append(number)
        for key, ids in sharing.items():
            if len(ids) < 2:
                continue
            books = self._repository.books_at(self._connection, ids[:_MOST_BOOKS])
            own = {book.id: self._keys(book) for book in books}
            for a, b in combinations(books, 2):
                # Two books may share several keys, and are one case.
                if key == min(own[a.id] & own[b.id], default=key):
                    found = self._doubts.near_miss(a.listings, b.listings)
                    if found and not self._is_decided([a, b]):
                        yield ReviewCase(NEAR, [a, b], found, key)

    def _keys(self, book: Book) -> set[int]:
        matcher = matcher_for(self._repository.domain)
        return {key for each in book.listings for key in block_keys(matcher, each.values)}

    def _is_decided(self, books: Sequence[Book]) -> bool:
        """Whether one decision has put listings of all these books apart."""
        sql = (
            "SELECT decision_id FROM decided JOIN decisions ON id = decision_id "
            f"WHERE listing_id IN (?) AND pinned IS NULL AND action NOT IN ('{JOIN}', '{CONFIRM}')"
        )
        found = [
            {n for (n,) in rows_in(self._connection, sql, (it.id for it in book.listings))} for book in books
        ]
        return bool(set.intersection(*found))
