"""What results are narrowed and sorted by, packed so that a million offers can be read at once.

A shelf is one row, with a record of fixed size for each of a run of books and for each of their offers.
A row for each offer would take ten times as long to read. Texts are numbered in `search_labels`; 0 is none.
"""

import math
import os
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import islice
from struct import Struct

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.text import folded_words
from olera_scrapy.domain.values import field_of_kind, is_out_of_stock
from olera_scrapy.integrate.fusion import fuse
from olera_scrapy.store.rows import storable
from olera_scrapy.store.sql import rows, rows_in, run

SHELF_SIZE = 32
STAMP = -1
"""This row holds no books, but bytes that change with every write: a reader's copy is good until then."""

BOOK = {"id": "I", "offers": "I", "weight": "b", "date": "I", "group": "I"}
OFFER = {"live": "?", "cost": "f", "currency": "I", "site": "I", "condition": "I"}
"""The records, as codes of `struct`. A date is written as 19650800. A cost is with postage, and NaN if unknown."""

_BOOK, _OFFER = (Struct("<" + "".join(record.values())) for record in (BOOK, OFFER))
_LONGEST_KEY = 300
_MOST_TERMS, _MOST_SHELVES = 100_000, 2000
MOST_COST = 1e30
_UPSERT = (
    "INSERT INTO search_shelves VALUES (?, ?, ?) "
    "ON CONFLICT (id) DO UPDATE SET books = excluded.books, offers = excluded.offers"
)

Said = tuple[str, Record, int]
"""A listing's site, values and whether it has gone."""


@dataclass(frozen=True)
class FacetFields:
    """The fields of a domain that results are narrowed by. One that it lacks is ""."""

    group: str
    """The first plain text that is true of the thing itself: a publisher, a studio, a brand."""
    date: str
    price: str
    shipping: str
    currency: str
    condition: str


@cache
def facet_fields(domain: Domain) -> FacetFields:
    plain = [it for it in domain.fields.values() if not it.role]
    group, date = (next((it.name for it in plain if it.kind == kind), "") for kind in ("text", "date"))
    kinds = ("price", "shipping", "currency", "condition")
    return FacetFields(group, date, *(field_of_kind(domain, kind) for kind in kinds))


@lru_cache(maxsize=4096)
def label_key(facet: str, text: str) -> str:
    """What the spellings of one label share. Signs count in a site's name and in a grade such as "VG+"."""
    if facet == "group":
        text = " ".join(folded_words(text)) or text
    elif facet != "site":
        text = " ".join(text.casefold().split())
    return f"{facet} {storable(text[:_LONGEST_KEY])}"


def cost_in(values: Record, fields: FacetFields) -> float:
    try:
        cost = float(str(values[fields.price])) + float(str(values.get(fields.shipping, 0)))
    except (KeyError, ValueError):
        return math.nan
    return min(max(cost, 0.0), MOST_COST)


@dataclass
class Written:
    """What a connection knows to be in the database, and need not ask for or write again."""

    stamp: bytes = b""
    labels: dict[tuple[str, str], int] = field(default_factory=dict)
    terms: set[str] = field(default_factory=set)
    shelves: dict[int, tuple[bytes, bytes]] = field(default_factory=dict)


def restamp(connection: Connection) -> Written:
    """Begin a write. What was known holds only if the last write was this connection's, and was committed."""
    written, stamp = connection.info.get("written") or Written(), os.urandom(16)
    sql = f"UPDATE search_shelves SET books = ? WHERE id = {STAMP} AND books = ? RETURNING id"
    if len(written.terms) > _MOST_TERMS or not rows(connection, sql, stamp, written.stamp):
        run(connection, _UPSERT, [(STAMP, stamp, b"")])
        written = connection.info["written"] = Written()
    written.stamp = stamp
    return written


def shelve(
    connection: Connection,
    domain: Domain,
    books: Mapping[int, tuple[int, Sequence[Said], Record]],
    removed: Iterable[int],
    written: Written,
) -> None:
    """Write books, each with its weight, its listings and its pinned values, and take out the `removed`."""
    fields, labels, old = facet_fields(domain), written.labels, written.shelves
    shown = {
        number: [str(pinned.get(name, _shown(name, said, domain))) for name in (fields.group, fields.date)]
        for number, (_, said, pinned) in books.items()
    }
    met = [("group", group) for group, _ in shown.values()]
    for _, said, _ in books.values():
        for site, values, _ in said:
            met += _labels_of(site, values, fields)
    labels |= _numbered(connection, [label for label in met if label not in labels])

    changes: dict[int, dict[int, tuple[bytes, bytes]]] = defaultdict(dict)
    for number in removed:
        changes[number // SHELF_SIZE][number] = b"", b""
    # The labels are taken in the order in which they were met.
    numbers = map(labels.__getitem__, met[len(books) :])
    for number, (weight, said, _) in books.items():
        offers = [
            _OFFER.pack(
                not (gone or is_out_of_stock(values, domain)), cost_in(values, fields), *islice(numbers, 3)
            )
            for _, values, gone in said
        ]
        group, date = shown[number]
        book = _BOOK.pack(number, len(said), min(weight, 100), _day(date), labels["group", group])
        changes[number // SHELF_SIZE][number] = book, b"".join(offers)

    sql = "SELECT id, books, offers FROM search_shelves WHERE id IN (?)"
    unknown = [shelf for shelf in changes if shelf not in old]
    old |= {shelf: (books, offers) for shelf, books, offers in rows_in(connection, sql, unknown)}
    new = {shelf: _spliced(*old.get(shelf, (b"", b"")), some) for shelf, some in changes.items()}
    run(connection, _UPSERT, [(shelf, *packed) for shelf, packed in new.items() if packed != old.get(shelf)])
    old |= new
    if len(old) > _MOST_SHELVES:
        old.clear()


def _shown(name: str, said: Sequence[Said], domain: Domain) -> object:
    """The value that the book is shown with. Mostly its listings agree, and need no vote."""
    given = [(site, values[name], gone) for site, values, gone in said if name in values]
    if len(given) < 2 or all(value == given[0][1] for _, value, _ in given):
        return given[0][1] if given else ""
    current = {site for site, _, gone in given if not gone}
    votes = [(site, {name: value}) for site, value, gone in given if not (gone and site in current)]
    return fuse(votes, domain).values[name]


@lru_cache(maxsize=4096)
def _day(date: str) -> int:
    digits = date.replace("-", "")[:8]
    return int(digits.ljust(8, "0")) if date[:4].isdecimal() and digits.isdecimal() else 0


def _labels_of(site: str, values: Record, fields: FacetFields) -> list[tuple[str, str]]:
    currency, condition = str(values.get(fields.currency, "")), str(values.get(fields.condition, ""))
    return [("currency", currency), ("site", site), ("condition", condition)]


def _numbered(connection: Connection, met: list[tuple[str, str]]) -> dict[tuple[str, str], int]:
    keys = {label: label_key(*label) for label in met if label[1]}
    known = dict(
        rows_in(connection, "SELECT key, id FROM search_labels WHERE key IN (?)", set(keys.values()))
    )
    if fresh := {key: text for (_, text), key in reversed(keys.items()) if key not in known}:
        first = rows(connection, "SELECT coalesce(max(id), 0) + 1 FROM search_labels")[0][0]
        known |= {key: number for number, key in enumerate(fresh, first)}
        made = [(known[key], key, storable(text)) for key, text in fresh.items()]
        run(connection, "INSERT INTO search_labels VALUES (?, ?, ?)", made)
    return {label: known[keys[label]] if label[1] else 0 for label in met}


def _spliced(books: bytes, offers: bytes, changes: dict[int, tuple[bytes, bytes]]) -> tuple[bytes, bytes]:
    """A shelf with some books' records put in, in the order of their ids."""
    ids, counts, *_ = zip(*_BOOK.iter_unpack(books), strict=True) if books else ((), ())
    for number in sorted(changes, reverse=True):
        first, last = bisect_left(ids, number), bisect_right(ids, number)
        book, its_offers = changes[number]
        books = books[: first * _BOOK.size] + book + books[last * _BOOK.size :]
        offers = (
            offers[: sum(counts[:first]) * _OFFER.size]
            + its_offers
            + offers[sum(counts[:last]) * _OFFER.size :]
        )
    return books, offers
