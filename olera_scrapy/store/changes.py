"""Reading the history: what has changed in a site's latest pass, since a time, or in a book's offers."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from olera_scrapy.domain.model import Domain
from olera_scrapy.integrate.listings import ListingChange
from olera_scrapy.integrate.offers import Rates, best_first
from olera_scrapy.store.database import Database
from olera_scrapy.store.history import READ, HistoryRow, State, past
from olera_scrapy.store.rows import COLUMNS, ListingRow, storable
from olera_scrapy.store.sql import batched, rows, rows_in

KINDS = ("new", "price", "availability", "gone", "back")


@dataclass(frozen=True)
class OfferHistory:
    listing: ListingRow
    steps: list[HistoryRow]
    """In order of time. The first has the earliest values that are known."""


def offer_histories(database: Database, domain: Domain, book_id: int, rates: Rates) -> list[OfferHistory]:
    """The best offer first."""
    with database.read() as connection:
        sql = f"SELECT {COLUMNS} FROM listings WHERE book_id = ?"
        listings = [ListingRow.read(each) for each in rows(connection, sql, book_id)]
        known = past(connection, [row.id for row in listings])

    def steps(row: ListingRow) -> list[HistoryRow]:
        # A listing may be older than the history.
        if not (found := known.get(row.id)):
            return [HistoryRow(row.changed_at, READ, State.of(row.values, domain), State())]
        first = found[0]
        return found if first.change == "new" else [HistoryRow(first.at, READ, first.old, State()), *found]

    return [OfferHistory(row, steps(row)) for row in best_first(listings, domain, rates)]


def latest_passes(database: Database) -> dict[str, float]:
    """When each site's latest pass began. A site that has had none since history is kept is not among them."""
    with database.read() as connection:
        return dict(sorted(map(tuple, rows(connection, "SELECT site, began FROM latest_passes"))))


def changes(
    database: Database, site: str, since: float, kinds: Collection[str] = KINDS
) -> Iterator[ListingChange]:
    """In the order in which they were found."""
    with database.read() as connection:
        among = ", ".join("?" * len(kinds))
        sql = f"SELECT id FROM history WHERE site = ? AND at >= ? AND change IN ({among}) ORDER BY at, listing_id, id"
        for ids in batched(
            (number for (number,) in rows(connection, sql, storable(site), since, *kinds)), 500
        ):
            sql = (
                "SELECT listing_id, change, at, price, currency, availability, old_price, old_currency, "
                "old_availability FROM history WHERE id IN (?) ORDER BY at, listing_id, id"
            )
            entries = rows_in(connection, sql, ids)
            sql = f"SELECT {COLUMNS} FROM listings WHERE id IN (?)"
            found = map(ListingRow.read, rows_in(connection, sql, {entry[0] for entry in entries}))
            listings = {row.id: row for row in found}
            for number, change, at, *texts in entries:
                row = listings[number]
                then, old = (State(*some)._asdict() for some in (texts[:3], texts[3:]))
                yield ListingChange(change, at, site, row.book_id, row.values, then, old)
