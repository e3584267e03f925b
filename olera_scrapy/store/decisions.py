"""Making, listing and taking back the user's decisions. They name listings, since books come and go."""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from olera_scrapy.domain.model import Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import InputError
from olera_scrapy.integrate.identifiers import identifier_of
from olera_scrapy.integrate.listings import Book
from olera_scrapy.store.decided import CONFIRM, JOIN, KEEP_APART, PIN, SPLIT
from olera_scrapy.store.linking import Linker
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.rows import ListingRow, listing_rows
from olera_scrapy.store.sql import rows, rows_in, run

_NEXT_NUMBER = (
    "INSERT INTO olera VALUES ('last decision', '1') ON CONFLICT (name) "
    "DO UPDATE SET value = CAST(CAST(olera.value AS BIGINT) + 1 AS TEXT)"
)
_HAS_IT, _LACKS_IT, _SPLIT_OFF = range(3)
"""The parts of a pin. It stays with a listing that gives its value, or else with those that were not split off."""


class OtherIdentifiersError(InputError):
    """Books with different identifiers are joined only if the user says so."""


@dataclass(frozen=True)
class Decision:
    id: int
    action: str
    at: float
    pinned: Record
    parts: list[list[ListingRow]]
    """Its listings, without those that have been deleted since."""

    @property
    def book_ids(self) -> list[int]:
        """Where they are today."""
        found = list(dict.fromkeys(row.book_id for part in self.parts for row in part))
        return found[:1] if self.pinned else found

    def summary(self, name_field: str) -> str:
        def named(part: list[ListingRow]) -> str:
            name = next(
                (row.values[name_field] for row in part if name_field in row.values), f"no {name_field}"
            )
            return f"“{name}” ({', '.join(sorted({row.site for row in part}))})"

        parts = [named(part) for part in self.parts] or ["listings that have been deleted"]
        for field, value in self.pinned.items():
            return f"Pinned {field} of {parts[0]} to {'; '.join(as_list(value)) or 'no value'}"
        if self.action == SPLIT:
            return "Split " + " from ".join(reversed(parts))
        return {JOIN: "Joined ", CONFIRM: "Confirmed ", KEEP_APART: "Kept apart "}[
            self.action
        ] + " and ".join(parts)


class Decisions:
    """To change any, `connection` is one from `database.write()`."""

    def __init__(self, repository: Repository, connection: Connection) -> None:
        self._repository, self._connection, self._domain = repository, connection, repository.domain

    def book(self, number: int) -> Book:
        if found := self._repository.books_at(self._connection, [number] * (0 < number < 2**63)):
            return found[0]
        noun = self._domain.singular
        raise InputError(
            f"There is no {noun} {number}. It may have been joined to another: search for its id."
        )

    def split(self, book_id: int, listing_ids: Collection[int]) -> Decision:
        """These listings become a book of their own."""
        own, noun = [each.id for each in self.book(book_id).listings], self._domain.singular
        if stray := [number for number in listing_ids if number not in own]:
            known = ", ".join(map(str, sorted(own)))
            raise InputError(f"Listing {stray[0]} is not in {noun} {book_id}. Its listings are: {known}.")
        rest = [number for number in own if number not in listing_ids]
        if not rest or not listing_ids:
            raise InputError(f"Choose some of the listings of {noun} {book_id} to split off, but not all.")
        sql = (
            f"UPDATE decided SET part = {_SPLIT_OFF} WHERE listing_id = ? AND part = {_LACKS_IT} "
            "AND decision_id IN (SELECT id FROM decisions WHERE pinned IS NOT NULL)"
        )
        run(self._connection, sql, [(number,) for number in listing_ids])
        return self._make(SPLIT, [rest, set(listing_ids)])

    def join(self, book_ids: Iterable[int], *, across: bool = False) -> Decision:
        books = [self.book(number) for number in dict.fromkeys(book_ids)]
        if len(books) < 2:
            raise InputError(f"Name two different {self._domain.plural} to join.")
        names = [{identifier_of(it.values, self._domain) for it in book.listings} - {None} for book in books]
        if not across and (every := set().union(*names)) not in names:
            field = self._domain.field_for("identifier")
            raise OtherIdentifiersError(
                f"They differ in their {field}: {', '.join(sorted(map(str, every)))}."
            )
        return self._make(JOIN, [[each.id for book in books for each in book.listings]])

    def confirm(self, book_ids: Iterable[int]) -> Decision:
        """One book is right as it is. Several are rightly apart."""
        parts = [[each.id for each in self.book(number).listings] for number in dict.fromkeys(book_ids)]
        if not parts:
            raise InputError(f"Name the {self._domain.singular} to confirm.")
        return self._make(KEEP_APART if parts[1:] else CONFIRM, parts)

    def pin(self, book_id: int, field: str, text: str) -> Decision:
        """The text is cleaned as a site's would be. Without one, the book has no such value."""
        book, domain = self.book(book_id), self._domain
        if field not in (known := self.pinnable()):
            raise InputError(f"{field!r} cannot be pinned. Choose one of: {', '.join(known)}.")
        value = normalise({field: text}, domain).get(field, "")
        if not value and (text.strip() or field == domain.name_field):
            raise InputError(f"{text!r} is no valid {field}. Check it, and pin it again.")
        parts = [
            [each.id for each in book.listings if (each.values.get(field, "") == value) == has_it]
            for has_it in (True, False)
        ]
        return self._make(PIN, parts, {field: value})

    def pinnable(self) -> list[str]:
        """What is true of one offer stays that offer's."""
        return [name for name, field in self._domain.fields.items() if field.role != "offer"]

    def take_back(self, number: int) -> Decision:
        if not (found := self._read([number] * (0 < number < 2**63))):
            raise InputError(f"There is no decision {number}. It may have been taken back already.")
        run(self._connection, "DELETE FROM decided WHERE decision_id = ?", [(number,)])
        run(self._connection, "DELETE FROM decisions WHERE id = ?", [(number,)])
        self._apply(found[0])
        parts = [listing_rows(self._connection, "id", (row.id for row in part)) for part in found[0].parts]
        return Decision(number, found[0].action, found[0].at, found[0].pinned, parts)

    def latest(self, before: int = 2**62, size: int = 50) -> list[Decision]:
        sql = f"SELECT id FROM decisions WHERE id < ? ORDER BY id DESC LIMIT {size}"
        return self._read([number for (number,) in rows(self._connection, sql, before)])

    def about(self, book: Book) -> list[Decision]:
        sql = "SELECT decision_id FROM decided WHERE listing_id IN (?)"
        found = self._read({n for (n,) in rows_in(self._connection, sql, (it.id for it in book.listings))})
        return [each for each in found if book.id in each.book_ids]

    def _make(self, action: str, parts: Sequence[Collection[int]], pinned: Record | None = None) -> Decision:
        # A page that was left open must not take back a later decision by the same number.
        self._connection.exec_driver_sql(_NEXT_NUMBER)
        number = int(rows(self._connection, "SELECT value FROM olera WHERE name = 'last decision'")[0][0])
        entry = number, action, time.time(), pinned and json.dumps(pinned)
        run(self._connection, "INSERT INTO decisions VALUES (?, ?, ?, ?)", [entry])
        named = [(listing, number, part) for part, ids in enumerate(parts) for listing in ids]
        run(self._connection, "INSERT INTO decided VALUES (?, ?, ?)", named)
        self._apply(self._read([number])[0])
        return self._read([number])[0]

    def _apply(self, decision: Decision) -> None:
        Linker(self._connection, self._domain).reconsider([row for part in decision.parts for row in part])

    def _read(self, ids: Collection[int]) -> list[Decision]:
        sql = "SELECT decision_id, part, listing_id FROM decided WHERE decision_id IN (?)"
        named = sorted(rows_in(self._connection, sql, ids))
        stored = {row.id: row for row in listing_rows(self._connection, "id", {it[2] for it in named})}
        parts: dict[int, dict[int, list[ListingRow]]] = defaultdict(lambda: defaultdict(list))
        for number, part, listing in named:
            parts[number][part].append(stored[listing])
        found = rows_in(self._connection, "SELECT id, action, at, pinned FROM decisions WHERE id IN (?)", ids)
        return [
            Decision(number, action, at, json.loads(pinned or "{}"), list(parts[number].values()))
            for number, action, at, pinned in sorted(found, reverse=True)
        ]
