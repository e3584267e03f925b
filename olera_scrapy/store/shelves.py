"""What results are narrowed and sorted by, packed so that a million offers can be read at once.

A shelf is one row, with a record of fixed size for each of a run of books and for each of their offers.
A row for each offer would take ten times as long to read. Texts are numbered in `search_labels`; 0 is none.
"""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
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
    plain = [field for field in domain.fields.values() if not field.role]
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


def shelve(
    connection: Connection,
    domain: Domain,
    books: Mapping[int, tuple[int, Sequence[Said], Record]],
    removed: Iterable[int],
) -> None:
    """Write books, each with its weight, its listings and its pinned values, and take out the `removed`."""
    fields = facet_fields(domain)
    shown = {number: _shown(said, domain) | pinned for number, (_, said, pinned) in books.items()}
    met = [("group", values.get(fields.group)) for values in shown.values()]
    for _, said, _ in books.values():
        for site, values, _ in said:
            met += ("site", site), ("currency", values.get(fields.currency))
            met.append(("condition", values.get(fields.condition)))
    label = defaultdict(int, _numbered(connection, [(it, str(text)) for it, text in met if text]))

    changes: dict[int, dict[int, tuple[bytes, bytes]]] = defaultdict(dict)
    for number in removed:
        changes[number // SHELF_SIZE][number] = b"", b""
    for number, (weight, said, _) in books.items():
        date, group = _day(str(shown[number].get(fields.date, ""))), shown[number].get(fields.group)
        offers = [
            _OFFER.pack(
                not (gone or is_out_of_stock(values, domain)),
                cost_in(values, fields),
                label["currency", str(values.get(fields.currency, ""))],
                label["site", site],
                label["condition", str(values.get(fields.condition, ""))],
            )
            for site, values, gone in said
        ]
        book = _BOOK.pack(number, len(said), min(weight, 100), date, label["group", str(group or "")])
        changes[number // SHELF_SIZE][number] = book, b"".join(offers)

    sql = "SELECT id, books, offers FROM search_shelves WHERE id IN (?)"
    old = {shelf: (books, offers) for shelf, books, offers in rows_in(connection, sql, changes)}
    new = {shelf: _spliced(*old.get(shelf, (b"", b"")), some) for shelf, some in changes.items()}
    if altered := [(shelf, *packed) for shelf, packed in new.items() if packed != old.get(shelf)]:
        run(connection, _UPSERT, [*altered, (STAMP, os.urandom(16), b"")])


def _shown(said: Sequence[Said], domain: Domain) -> Record:
    """The group and the date that the book is shown with. Mostly its listings agree, and need no vote."""
    fields = facet_fields(domain)
    shown: Record = {}
    for name in (fields.group, fields.date):
        given = [(site, values[name], gone) for site, values, gone in said if name in values]
        if len(given) > 1 and any(value != given[0][1] for _, value, _ in given):
            current = {site for site, _, gone in given if not gone}
            votes = [(site, {name: value}) for site, value, gone in given if not (gone and site in current)]
            shown |= fuse(votes, domain).values
        elif given:
            shown[name] = given[0][1]
    return shown


@lru_cache(maxsize=4096)
def _day(date: str) -> int:
    digits = date.replace("-", "")[:8]
    return int(digits.ljust(8, "0")) if date[:4].isdecimal() and digits.isdecimal() else 0


def _numbered(connection: Connection, met: list[tuple[str, str]]) -> dict[tuple[str, str], int]:
    keys = {label: label_key(*label) for label in dict.fromkeys(met)}
    known = dict(
        rows_in(connection, "SELECT key, id FROM search_labels WHERE key IN (?)", set(keys.values()))
    )
    if fresh := {key: text for (_, text), key in reversed(keys.items()) if key not in known}:
        first = rows(connection, "SELECT coalesce(max(id), 0) + 1 FROM search_labels")[0][0]
        known |= {key: number for number, key in enumerate(fresh, first)}
        made = [(known[key], key, storable(text)) for key, text in fresh.items()]
        run(connection, "INSERT INTO search_labels VALUES (?, ?, ?)", made)
    return {label: known[key] for label, key in keys.items()}


def _spliced(books: bytes, offers: bytes, changes: dict[int, tuple[bytes, bytes]]) -> tuple[bytes, bytes]:
    """A shelf with some books' records put in, in the order of their ids."""
    held = [record[:2] for record in _BOOK.iter_unpack(books)]
    for number in sorted(changes, reverse=True):
        before = [count for other, count in held if other < number]
        own = [count for other, count in held[len(before) : len(before) + 1] if other == number]
        at, start = len(before) * _BOOK.size, sum(before) * _OFFER.size
        books = books[:at] + changes[number][0] + books[at + len(own) * _BOOK.size :]
        offers = offers[:start] + changes[number][1] + offers[start + sum(own) * _OFFER.size :]
    return books, offers
