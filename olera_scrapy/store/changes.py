"""Reading the history: what has changed in a site's latest pass, or since a time."""

from collections.abc import Iterator

from olera_scrapy.integrate.listings import ListingChange
from olera_scrapy.store.database import Database
from olera_scrapy.store.history import READ
from olera_scrapy.store.rows import COLUMNS, ListingRow, storable
from olera_scrapy.store.sql import batched, rows, rows_in

KINDS = ("new", "price", "availability", "gone", "back")


def latest_passes(database: Database) -> dict[str, float]:
    """When each site's latest pass began. A site that has had none since history is kept is not among them."""
    with database.read() as connection:
        return dict(sorted(map(tuple, rows(connection, "SELECT site, began FROM latest_passes"))))


def changes(database: Database, site: str, since: float) -> Iterator[ListingChange]:
    """In the order in which they were found."""
    with database.read() as connection:
        sql = "SELECT id FROM history WHERE site = ? AND at >= ? AND change <> ? ORDER BY at, listing_id, id"
        for ids in batched((number for (number,) in rows(connection, sql, storable(site), since, READ)), 500):
            sql = (
                "SELECT listing_id, change, at, price, currency, availability, old_price, old_currency, "
                "old_availability FROM history WHERE id IN (?) ORDER BY at, listing_id, id"
            )
            entries = rows_in(connection, sql, ids)
            sql = f"SELECT {COLUMNS} FROM listings WHERE id IN (?)"
            found = map(ListingRow.read, rows_in(connection, sql, {entry[0] for entry in entries}))
            listings = {row.id: row for row in found}
            for number, change, at, *texts in entries:
                row, kinds = listings[number], ("price", "currency", "availability")
                then, old = (dict(zip(kinds, some, strict=True)) for some in (texts[:3], texts[3:]))
                yield ListingChange(change, at, site, row.book_id, row.values, then, old)
