"""Finding the earlier version of an imported row by the id that its own catalogue gave it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b

from sqlalchemy import Connection

from olera_scrapy.bibliographic.terms import RECORD_ID
from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.integrate.listings import Listing
from olera_scrapy.store.rows import ListingRow, storable
from olera_scrapy.store.sql import rows_in, run

_MOST_SHARING = 50
"""An id that more rows share is a placeholder, and no more of them are noted."""


def record_key(site: str, values: Record) -> int:
    """0 without a record id. One of zeros alone is what catalogues write for none."""
    if RECORD_ID not in values or not (own := str(values[RECORD_ID])).strip("0-? "):
        return 0
    digest = blake2b(f"{storable(site)}\x1e{own}".encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


class RecordIds:
    """For one batch. A crawl's listings bring their keys, and are known by those alone."""

    def __init__(self, connection: Connection, domain: Domain, listings: Sequence[Listing]) -> None:
        self._connection, self._domain = connection, domain
        keyed = ((record_key(each.site, each.values), each) for each in listings if each.key is None)
        self._listings = [(key, each) for key, each in keyed if key and not each.detail]
        self._given = Counter(key for key, _ in self._listings)
        self._noted: dict[int, set[int]] = defaultdict(set)
        sql = "SELECT key, listing_id FROM record_ids WHERE key IN (?)"
        for key, number in rows_in(connection, sql, self._given):
            self._noted[key].add(number)

    @property
    def row_ids(self) -> set[int]:
        return set[int]().union(*self._noted.values())

    def versions(self, rows: dict[int, ListingRow], since: float) -> Iterator[tuple[Listing, ListingRow]]:
        """Listings, each with the row that it replaces: one that no import has seen `since` that time."""
        free = {
            key: [
                row
                for number in sorted(numbers)
                if (row := rows.get(number))
                and row.seen_at < since
                and record_key(row.site, row.listed) == key
            ]
            for key, numbers in self._noted.items()
        }
        known = [(key, each) for key, each in self._listings if free.get(key)]
        # Unchanged ones find their rows first, so that a changed one cannot take a neighbour's.
        known.sort(key=lambda it: all(row.listed != it[1].values for row in free[it[0]]))
        for key, listing in known:
            is_own = len(self._noted[key]) == self._given[key] == 1
            fitting = [row for row in free[key] if is_own or self._names_the_same(row.listed, listing.values)]
            if fitting:
                row = max(fitting, key=lambda row: _likeness(row.listed, listing.values))
                free[key].remove(row)
                yield listing, row

    def note(self, stored: Iterable[ListingRow]) -> None:
        new = []
        for row in stored if self._given else ():
            key = record_key(row.site, row.listed)
            if (
                key in self._given
                and row.id not in self._noted[key]
                and len(self._noted[key]) < _MOST_SHARING
            ):
                self._noted[key].add(row.id)
                new.append((key, row.id))
        run(self._connection, "INSERT INTO record_ids VALUES (?, ?)", new)

    def _names_the_same(self, old: Record, new: Record) -> bool:
        names = (self._domain.name_field, self._domain.field_for("identifier"))
        return any(name in old and old[name] == new.get(name) for name in names if name)


def _likeness(old: Record, new: Record) -> int:
    return -sum(old.get(name) != new.get(name) for name in old.keys() | new.keys())
