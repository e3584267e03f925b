"""Sorting incoming listings into new ones, changed ones and ones seen before."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.integrate.listings import Listing
from olera_scrapy.store.keys import listing_key, offer_price, offer_terms
from olera_scrapy.store.linking import Linker
from olera_scrapy.store.rows import COLUMNS, Detail, ListingRow, combined, storable
from olera_scrapy.store.sql import rows_in, run


@dataclass(frozen=True, slots=True)
class Added:
    new_listings: int = 0
    new_books: int = 0
    duplicates: int = 0
    changed: int = 0

    def __add__(self, other: "Added") -> "Added":
        return Added(
            self.new_listings + other.new_listings,
            self.new_books + other.new_books,
            self.duplicates + other.duplicates,
            self.changed + other.changed,
        )


class Sightings:
    """One batch of listings, seen at the time `now` in a pass that began at `since`."""

    def __init__(self, connection: Connection, domain: Domain, since: float, now: float) -> None:
        self._connection, self._domain, self._since, self._now = connection, domain, since, now
        self._linker = Linker(connection, domain)
        self._known: dict[int, list[ListingRow]] = defaultdict(list)
        self._new: dict[int, ListingRow] = {}
        self._changed: dict[int, tuple[ListingRow, Record]] = {}
        self._seen: set[int] = set()
        self._completed: set[int] = set()
        """Rows that got their first detail page, which is no change on the site."""

    def store(self, listings: Sequence[Listing]) -> Added:
        keyed = [
            (listing_key(each.site, each.values, self._domain) if each.key is None else each.key, each)
            for each in listings
        ]
        sql = f"SELECT {COLUMNS} FROM listings WHERE key IN (?) ORDER BY id"
        for row in map(ListingRow.read, rows_in(self._connection, sql, {key for key, _ in keyed})):
            self._known[row.key].append(row)
        # Unchanged offers find their rows first, so that a changed one cannot take a neighbour's.
        unmatched = [(key, each) for key, each in keyed if not each.detail and not self._see_again(key, each)]
        for key, listing in unmatched:
            if not self._see_again(key, listing):
                self._place(key, listing)
        for key, listing in keyed:
            if listing.detail:
                self._add_detail(key, listing)

        seen = self._seen - self._changed.keys() - self._new.keys()
        run(self._connection, "UPDATE listings SET seen_at = ? WHERE id = ?", [(self._now, n) for n in seen])
        new, changed = list(self._new.values()), list(self._changed.values())
        books = self._linker.save(new, changed) if new or changed else 0
        duplicates = max(len(listings) - len(new) - len(changed), 0)
        return Added(len(new), books, duplicates, len(self._changed.keys() - self._completed))

    def _see_again(self, key: int, listing: Listing) -> bool:
        for row in self._known.get(key, ()):
            if row.listed == listing.values or self._is_same_offer(row.listed, listing.values):
                self._update(row, listing)
                return True
        return False

    def _is_same_offer(self, a: Record, b: Record) -> bool:
        return offer_price(a, self._domain) == offer_price(b, self._domain) and self._same_terms(a, b)

    def _same_terms(self, a: Record, b: Record) -> bool:
        return offer_terms(a, self._domain) == offer_terms(b, self._domain)

    def _place(self, key: int, listing: Listing) -> None:
        """An offer that this pass has not shown yet has changed. If there is none, this is one more."""
        siblings = self._known[key]
        stale = [row for row in siblings if row.seen_at < self._since]
        if stale:
            self._update(max(stale, key=lambda row: self._same_terms(row.listed, listing.values)), listing)
            return
        row = self._create(key, listing)
        if more := next((each.detail for each in siblings if each.detail), None):
            row.detail = Detail(more.page, more.raw, more.values, listing.values)
            row.values = combined(listing.values, more.values, self._domain)

    def _create(self, key: int, listing: Listing) -> ListingRow:
        texts = storable(listing.site), storable(listing.page), storable(listing.query)
        number, now = next(self._linker.listing_ids), self._now
        row = ListingRow(number, key, 0, *texts, listing.raw, listing.values, None, now, now, now, 0)
        self._new[number] = row
        self._known[key].append(row)
        return row

    def _update(self, row: ListingRow, listing: Listing) -> None:
        is_first_look, row.seen_at = row.seen_at < self._since, self._now
        self._seen.add(row.id)
        if not row.gone and not self._differs(row.listed, listing.values, is_first_look):
            return
        self._will_change(row)
        row.raw, row.page, row.query, row.gone = (
            listing.raw,
            storable(listing.page),
            storable(listing.query),
            0,
        )
        if row.detail:
            row.detail.listed = listing.values
        row.values = (
            combined(listing.values, row.detail.values, self._domain) if row.detail else listing.values
        )

    def _differs(self, old: Record, new: Record, is_first_look: bool) -> bool:
        """Within a pass, snippets and addresses vary with the query. That is no change."""
        if old == new or is_first_look:
            return old != new
        fields = self._domain.fields.values()
        return any(old.get(each.name) != new.get(each.name) for each in fields if each.kind == "availability")

    def _add_detail(self, key: int, listing: Listing) -> None:
        for row in self._known[key] or [self._create(key, listing)]:
            if row.detail is None or row.detail.values != listing.values:
                if row.detail is None and row.id not in self._changed:
                    self._completed.add(row.id)
                self._will_change(row)
                row.detail = Detail(listing.page, listing.raw, listing.values, row.listed)
                row.values = combined(row.listed, listing.values, self._domain)

    def _will_change(self, row: ListingRow) -> None:
        row.changed_at = self._now
        if row.id not in self._new:
            self._changed.setdefault(row.id, (row, row.values))
