"""The undo log: what listings were before a repaired rule, which nobody has accepted yet, wrote to them."""

import json
from collections.abc import Collection

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain
from olera_scrapy.store.linking import Linker
from olera_scrapy.store.rows import COLUMNS, ListingRow, listing_rows, storable
from olera_scrapy.store.sql import batched, rows, rows_in, run

__all__ = ["clear", "drop_history", "images", "log", "logged", "pending", "release", "take_back"]

_SITE = COLUMNS.split(", ").index("site")


def log(connection: Connection, repair: str, changed: Collection[int], new: Collection[ListingRow]) -> None:
    """Call it before the rows are written. Only the first image of a row is kept."""
    stored = rows_in(connection, f"SELECT {COLUMNS} FROM listings WHERE id IN (?)", changed)
    entries: list[tuple[int, str, str | None]] = [
        (row[0], row[_SITE], json.dumps(list(row))) for row in stored
    ]
    entries += [(row.id, row.site, None) for row in new]
    run(connection, "INSERT INTO undo_log VALUES (?, ?, ?) ON CONFLICT DO NOTHING", entries)
    sql = "INSERT INTO repairs VALUES (?, ?) ON CONFLICT (site) DO UPDATE SET stamp = excluded.stamp"
    run(connection, sql, [(site, storable(repair)) for site in {site for _, site, _ in entries}])


def logged(connection: Connection, ids: Collection[int]) -> set[int]:
    found = rows_in(connection, "SELECT listing_id FROM undo_log WHERE listing_id IN (?)", ids)
    return {number for (number,) in found}


def release(connection: Connection, ids: Collection[int]) -> None:
    """These rows have been read again without the repair, so their images are out of date."""
    each = [(number,) for number in ids]
    run(connection, "DELETE FROM undo_log WHERE listing_id = ?", each)
    run(connection, "UPDATE history SET tentative = 0 WHERE listing_id = ? AND tentative = 1", each)


def images(connection: Connection, ids: Collection[int]) -> dict[int, ListingRow | None]:
    """The rows as they were before the repair. One that it made has none."""
    found = rows_in(connection, "SELECT listing_id, image FROM undo_log WHERE listing_id IN (?)", ids)
    return {number: ListingRow.read(json.loads(image)) if image else None for number, image in found}


def drop_history(connection: Connection, ids: Collection[int]) -> None:
    run(connection, "DELETE FROM history WHERE listing_id = ? AND tentative = 1", [(each,) for each in ids])


def pending(connection: Connection, site: str) -> str | None:
    found = rows(connection, "SELECT stamp FROM repairs WHERE site = ?", storable(site))
    return str(found[0][0]) if found else None


def clear(connection: Connection, site: str) -> None:
    for table in ("undo_log", "repairs"):
        run(connection, f"DELETE FROM {table} WHERE site = ?", [(storable(site),)])
    run(connection, "UPDATE history SET tentative = 0 WHERE site = ? AND tentative = 1", [(storable(site),)])


def take_back(connection: Connection, domain: Domain, site: str) -> int:
    """Restore or remove the site's logged rows, and give their number."""
    entries = rows(connection, "SELECT listing_id FROM undo_log WHERE site = ? ORDER BY 1", storable(site))
    for ids in batched((number for (number,) in entries), 500):
        before = images(connection, ids)
        drop_history(connection, ids)
        made = listing_rows(connection, "id", [number for number in ids if before[number] is None])
        Linker(connection, domain).remove(made)
        # Read only now, because the removal may have moved them to other books.
        altered = [(row, image) for row in listing_rows(connection, "id", ids) if (image := before[row.id])]
        Linker(connection, domain).save([], [(_restored(row, image), row.values) for row, image in altered])
    clear(connection, site)
    return len(entries)


def _restored(row: ListingRow, before: ListingRow) -> ListingRow:
    # The pass will not ask that page again, and would take a listing with an older time for gone.
    before.book_id, before.seen_at = row.book_id, row.seen_at
    return before
