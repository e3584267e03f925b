"""Keeping the books' rows, with their weights and search terms, in step with their listings."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.values import is_out_of_stock
from olera_scrapy.store.rows import ListingRow
from olera_scrapy.store.sql import is_sqlite, rows_in, run
from olera_scrapy.store.terms import book_terms

_Offer = tuple[str, Record, int]
"""A listing's site, values and whether it has gone."""


def write_books(
    connection: Connection,
    domain: Domain,
    new: Mapping[int, str | None],
    reread: Collection[int],
    arrivals: Sequence[ListingRow],
) -> int:
    """Make, alter and delete books, after their listings were written. Gives the growth in books.

    `new` are the ids and identifiers of those without a row yet.
    The listings of the books to `reread` are read from the database. The others' are all among the `arrivals`.
    """
    offers: dict[int, list[_Offer]] = defaultdict(list)
    for row in arrivals:
        if row.book_id not in reread:
            offers[row.book_id].append((row.site, row.values, row.gone))
    sql = "SELECT book_id, site, clean, gone FROM listings WHERE book_id IN (?) ORDER BY id"
    for number, site, clean, gone in rows_in(connection, sql, reread):
        offers[number].append((site, json.loads(clean), gone))
    entries = {number: _entry(some, domain) for number, some in offers.items()}
    sql = "SELECT id, weight, terms FROM books WHERE id IN (?)"
    old = {number: (weight, terms) for number, weight, terms in rows_in(connection, sql, reread)}

    made = [(number, name, *entries[number]) for number, name in new.items() if number in entries]
    emptied = [(number,) for number in old if number not in entries]
    altered = [
        (*entries[number], number) for number in old if entries.get(number, old[number]) != old[number]
    ]
    run(connection, "DELETE FROM books WHERE id = ?", emptied)
    run(connection, "UPDATE books SET weight = ?, terms = ? WHERE id = ?", altered)
    run(connection, "INSERT INTO books (id, identifier, weight, terms) VALUES (?, ?, ?, ?)", made)
    if is_sqlite(connection):
        stale = sorted(
            number for number in old if number not in entries or entries[number][1] != old[number][1]
        )
        sql = "INSERT INTO book_index (book_index, rowid, terms) VALUES ('delete', ?, ?)"
        run(connection, sql, [(number, old[number][1]) for number in stale])
        due = [number for number in (*stale, *new) if number in entries]
        sql = "INSERT INTO book_index (rowid, terms) VALUES (?, ?)"
        run(connection, sql, [(number, entries[number][1]) for number in due])
    return len(made) - len(emptied)


def clear_books(connection: Connection) -> None:
    connection.exec_driver_sql("DELETE FROM books")
    if is_sqlite(connection):
        connection.exec_driver_sql("INSERT INTO book_index (book_index) VALUES ('delete-all')")


def _entry(offers: list[_Offer], domain: Domain) -> tuple[int, str]:
    """A book's weight and terms. Light ones rank first: those with a short name, on many sites."""
    hidden = all(gone or is_out_of_stock(values, domain) for _, values, gone in offers)
    name = domain.name_field
    length = min((str(values[name]).count(" ") for _, values, _ in offers if name in values), default=99)
    sites = len({site for site, _, _ in offers})
    return length - 2 * sites.bit_length(), book_terms([values for _, values, _ in offers], domain, hidden)
