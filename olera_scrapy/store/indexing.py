"""Keeping the books' rows, with their weights and search terms, in step with their listings."""

import json
import logging
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.values import is_out_of_stock
from olera_scrapy.store.database import Database
from olera_scrapy.store.decided import pinned_values
from olera_scrapy.store.rows import ListingRow
from olera_scrapy.store.shelves import Said, restamp, shelve
from olera_scrapy.store.sql import is_sqlite, rows, rows_in, run
from olera_scrapy.store.terms import book_terms, people_terms
from olera_scrapy.store.vocabulary import add_words

_LOG = logging.getLogger(__name__)
_SLOW = 20_000
"""So many books take a few seconds to index."""
_OUTDATED = "FROM olera WHERE name = 'index'"


class _Indexed(NamedTuple):
    weight: int
    """Light books rank first: those with a short name, on many sites."""
    terms: str
    people: str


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
    offers: dict[int, list[Said]] = defaultdict(list)
    for row in arrivals:
        if row.book_id not in reread:
            offers[row.book_id].append((row.site, row.values, row.gone))
    sql = "SELECT book_id, site, clean, gone FROM listings WHERE book_id IN (?) ORDER BY id"
    for number, site, clean, gone in rows_in(connection, sql, reread):
        offers[number].append((site, json.loads(clean), gone))
    pins = pinned_values(connection, offers.keys() & reread)
    entries = {number: _entry(some, pins.get(number, {}), domain) for number, some in offers.items()}
    sql = "SELECT id, weight, terms, people FROM books WHERE id IN (?)"
    old = {number: _Indexed(*entry) for number, *entry in rows_in(connection, sql, reread)}

    made = [(number, name, *entries[number]) for number, name in new.items() if number in entries]
    emptied = [number for number in old if number not in entries]
    altered = [
        (*entries[number], number) for number in old if entries.get(number, old[number]) != old[number]
    ]
    run(connection, "DELETE FROM books WHERE id = ?", [(number,) for number in emptied])
    run(connection, "UPDATE books SET weight = ?, terms = ?, people = ? WHERE id = ?", altered)
    run(connection, "INSERT INTO books (id, identifier, weight, terms, people) VALUES (?, ?, ?, ?, ?)", made)
    if not entries and not emptied:
        return 0
    written = restamp(connection)
    add_words(connection, (entry.terms for entry in entries.values()), written.terms)
    _write_terms(
        connection,
        {number: entry.terms for number, entry in old.items()},
        {number: entry.terms for number, entry in entries.items()},
    )
    shelved = {
        number: (entry.weight, offers[number], pins.get(number, {})) for number, entry in entries.items()
    }
    shelve(connection, domain, shelved, emptied, written)
    return len(made) - len(emptied)


def clear_books(connection: Connection) -> None:
    for table in ("books", "search_words", "search_labels", "search_shelves"):
        connection.exec_driver_sql(f"DELETE FROM {table}")
    if is_sqlite(connection):
        connection.exec_driver_sql("INSERT INTO book_index (book_index) VALUES ('delete-all')")


def renew_index(database: Database, domain: Domain) -> None:
    """Index all books again, if a migration has asked for it. Their listings stay as they are."""
    with database.read() as connection:
        if not rows(connection, f"SELECT 1 {_OUTDATED}"):
            return
    with database.write() as connection:
        # Another process may have done the work while this one waited.
        if connection.exec_driver_sql(f"DELETE {_OUTDATED}").rowcount:
            if (count := rows(connection, "SELECT count(*) FROM books")[0][0]) > _SLOW:
                _LOG.warning("Indexing %s %s for this version's search, once.", f"{count:,}", domain.plural)
            sql, last = "SELECT id FROM books WHERE id > ? ORDER BY id LIMIT 500", 0
            while found := rows(connection, sql, last):
                write_books(connection, domain, {}, [number for (number,) in found], [])
                last = found[-1][0]


def _write_terms(connection: Connection, old: dict[int, str], new: dict[int, str]) -> None:
    """PostgreSQL keeps its index by itself."""
    if is_sqlite(connection):
        due = sorted((number, terms) for number, terms in new.items() if old.get(number) != terms)
        stale = sorted((number, terms) for number, terms in old.items() if new.get(number) != terms)
        run(connection, "INSERT INTO book_index (book_index, rowid, terms) VALUES ('delete', ?, ?)", stale)
        run(connection, "INSERT INTO book_index (rowid, terms) VALUES (?, ?)", due)


def _entry(offers: list[Said], pinned: Record, domain: Domain) -> _Indexed:
    hidden = all(gone or is_out_of_stock(values, domain) for _, values, gone in offers)
    name, records = domain.name_field, [pinned, *(values for _, values, _ in offers)]
    length = min((str(values[name]).count(" ") for values in records if name in values), default=99)
    sites = len({site for site, _, _ in offers})
    weight = length - 2 * sites.bit_length()
    return _Indexed(weight, book_terms(records, domain, hidden), people_terms(records, domain))
