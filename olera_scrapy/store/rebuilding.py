"""Cleaning and matching all listings again. They stay in their books meanwhile, so that a book keeps its id."""

import json
from collections.abc import Iterable, Iterator

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain
from olera_scrapy.integrate.identifiers import identifier_of
from olera_scrapy.store import undo
from olera_scrapy.store.cleaning import renewed
from olera_scrapy.store.indexing import clear_books, write_books
from olera_scrapy.store.jobs import LOOK_UP
from olera_scrapy.store.linking import Linker
from olera_scrapy.store.rows import listing_rows, storable, update_rows
from olera_scrapy.store.sql import rows, rows_in, run

__all__ = ["rebuild"]


def rebuild(connection: Connection, domain: Domain, forget: Iterable[str]) -> None:
    Linker(connection, domain).reserve_ids()
    for site in forget:
        _forget(connection, site)
    clear_books(connection)
    connection.exec_driver_sql("DELETE FROM blocks")
    connection.exec_driver_sql("DELETE FROM claims WHERE book_id NOT IN (SELECT book_id FROM listings)")
    for ids in _ids(connection, "id"):
        some = [renewed(row, domain) for row in listing_rows(connection, "id", ids)]
        update_rows(connection, some)
        Linker(connection, domain).enter_blocks(some)
    for ids in _ids(connection, "book_id"):
        names: dict[int, str | None] = dict.fromkeys(ids)
        for number, clean in rows_in(
            connection, "SELECT book_id, clean FROM listings WHERE book_id IN (?)", ids
        ):
            names[number] = names[number] or identifier_of(json.loads(clean), domain)
        write_books(connection, domain, names, ids, [])
    for settle in (Linker.settle_anchors, Linker.settle_others):
        for ids in _ids(connection, "book_id"):
            settle(Linker(connection, domain), ids)


def _forget(connection: Connection, site: str) -> None:
    for table in ("decided", "record_ids"):
        sql = f"DELETE FROM {table} WHERE listing_id IN (SELECT id FROM listings WHERE site = ?)"
        run(connection, sql, [(storable(site),)])
    for table in ("listings", "oai_harvests", "history", "latest_passes", "lookups", "stamps"):
        run(connection, f"DELETE FROM {table} WHERE site = ?", [(storable(site),)])
    run(connection, "DELETE FROM copies WHERE site = ?", [(storable(it),) for it in (site, site + LOOK_UP)])
    undo.clear(connection, site)


def _ids(connection: Connection, column: str) -> Iterator[list[int]]:
    sql, last = f"SELECT DISTINCT {column} FROM listings WHERE {column} > ? ORDER BY 1 LIMIT 500", 0
    while found := [number for (number,) in rows(connection, sql, last)]:
        yield found
        last = found[-1]
