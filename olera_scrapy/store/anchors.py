"""Sorting into books the listings that an identifier or a decision places. The others then join these."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.integrate.identifiers import books_under, identifier_of
from olera_scrapy.integrate.matching import matcher_for, total_evidence
from olera_scrapy.store.decided import Placement, placements
from olera_scrapy.store.rows import listing_rows
from olera_scrapy.store.sql import rows_in, run

DECIDED = ""
"""Stands for the identifier of a book that the user has decided on, which may have several or none."""


@dataclass(slots=True, eq=False)
class Anchor:
    id: int
    book_id: int
    site: str
    values: Record
    identifier: str | None
    placement: Placement | None


class Anchors:
    """`new_books` are the ids and identifiers of those that have no row yet."""

    def __init__(
        self, connection: Connection, domain: Domain, new_books: dict[int, str | None], *, any_decided: bool
    ) -> None:
        self._connection, self._domain = connection, domain
        self._new_books, self._any_decided = new_books, any_decided
        self._identifiers: dict[int, str | None] = {}
        """Of the books that have been read."""

    def settle(
        self, books: set[int], arrived: set[int], new_book: Callable[[], int]
    ) -> list[tuple[Anchor, int]]:
        """Sort the anchors of these books, and of all that are tied to them. Gives those that must move, and where."""
        groups = self._grouped(self._gather(books))
        homes = _homes(list(groups.values()), arrived)
        held = {home or new_book(): group for group, home in zip(groups.values(), homes, strict=True)}
        self._note(held)
        return [(each, home) for home, group in held.items() for each in group if each.book_id != home]

    def _gather(self, books: set[int]) -> list[Anchor]:
        connection, anchors = self._connection, []
        while books:
            self._identifiers |= {number: self._new_books.get(number) for number in books}
            self._identifiers.update(
                rows_in(connection, "SELECT id, identifier FROM books WHERE id IN (?)", books)
            )
            found = rows_in(
                connection, "SELECT id, book_id, site, clean FROM listings WHERE book_id IN (?)", books
            )
            placed = placements(connection, (row[0] for row in found)) if self._any_decided else {}
            names = set()
            for number, book, site, clean in found:
                values = json.loads(clean)
                if (name := identifier_of(values, self._domain)) or number in placed:
                    anchors.append(Anchor(number, book, site, values, name, placed.get(number)))
                    names.add(name)
            books = self._tied(names - {None}, {decision for decision, _ in placed.values()})
            books -= self._identifiers.keys()
        return anchors

    def _tied(self, names: set[str | None], decisions: set[int]) -> set[int]:
        tied = rows_in(self._connection, "SELECT id FROM books WHERE identifier IN (?)", names)
        if self._any_decided:
            tied += rows_in(self._connection, "SELECT book_id FROM claims WHERE identifier IN (?)", names)
            sql = "SELECT book_id FROM decided JOIN listings ON id = listing_id WHERE decision_id IN (?)"
            tied += rows_in(self._connection, sql, decisions)
        return {number for (number,) in tied} | {it for it, name in self._new_books.items() if name in names}

    def _grouped(self, anchors: list[Anchor]) -> dict[Hashable, list[Anchor]]:
        groups: dict[Hashable, list[Anchor]] = defaultdict(list)
        by_name = defaultdict(list)
        for each in anchors:
            if each.placement:
                groups[each.placement].append(each)
            if each.identifier:
                by_name[each.identifier].append(each)
        for name, some in by_name.items():
            for number, places in enumerate(books_under([(it.site, it.values) for it in some], self._domain)):
                for each, placement in self._following([some[place] for place in places]):
                    groups[placement or (name, number)].append(each)
        return groups

    def _following(self, book: list[Anchor]) -> Iterator[tuple[Anchor, Placement | None]]:
        """Each undecided listing goes with the decided ones. If these were split, with the one that it fits best."""
        placed = {each.id: each.placement for each in book if each.placement}
        choices, others = set(placed.values()), [each for each in book if not each.placement]
        if len(choices) < 2 or not others:
            yield from ((each, next(iter(choices), None)) for each in others)
            return
        matcher = matcher_for(self._domain)
        rows = {row.id: row for row in listing_rows(self._connection, "id", (each.id for each in book))}
        profiles = {number: matcher.profile(row.values, row.given) for number, row in rows.items()}
        for each in others:
            fits = [
                (
                    (
                        bool(rows[each.id].origins & rows[n].origins),
                        total_evidence(matcher, profiles[each.id], profiles[n]),
                    ),
                    it,
                )
                for n, it in placed.items()
            ]
            most = max(fit for fit, _ in fits)
            best = {placement for fit, placement in fits if fit == most}
            yield each, best.pop() if len(best) == 1 else None

    def _note(self, held: dict[int, list[Anchor]]) -> None:
        """Write down by which identifiers the books are found."""
        due: dict[int, str | None] = dict.fromkeys(self._identifiers)
        for home, group in held.items():
            due[home] = DECIDED if any(each.placement for each in group) else group[0].identifier
        self._new_books.update({number: due[number] for number in due.keys() & self._new_books.keys()})
        altered = [(due[number], number) for number, name in self._identifiers.items() if due[number] != name]
        run(self._connection, "UPDATE books SET identifier = ? WHERE id = ?", altered)
        pairs = {(each.identifier, home) for home, group in held.items() for each in group if each.identifier}
        sharing = Counter(name for name, _ in pairs)
        claims = {(name, home) for name, home in pairs if sharing[name] > 1 or due[home] == DECIDED}
        sql = "SELECT identifier, book_id FROM claims WHERE book_id IN (?)"
        old = set(map(tuple, rows_in(self._connection, sql, self._identifiers)))
        run(self._connection, "DELETE FROM claims WHERE identifier = ? AND book_id = ?", list(old - claims))
        run(self._connection, "INSERT INTO claims VALUES (?, ?)", list(claims - old))


def _homes(groups: list[list[Anchor]], arrived: set[int]) -> list[int]:
    """An id stays with most of the listings that had it, but not with those that the user split off. 0 for none."""
    bids = []
    for place, group in enumerate(groups):
        is_split_off = any(each.placement and each.placement[1] for each in group)
        stayers = Counter(each.book_id for each in group if each.id not in arrived)
        oldest = min(each.id for each in group)
        bids += [
            (is_split_off, -stayers[book], book, oldest, place) for book in {each.book_id for each in group}
        ]
    homes, taken = [0] * len(groups), set()
    for _, _, book, _, place in sorted(bids):
        if not homes[place] and book not in taken:
            homes[place] = book
            taken.add(book)
    return homes
