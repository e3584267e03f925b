"""The repository: every listing as its site gave it, and books as views over them."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from itertools import groupby, islice

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain
from olera_scrapy.domain.values import is_out_of_stock
from olera_scrapy.errors import InputError
from olera_scrapy.integrate.listings import Book, Listing, StoredListing, make_book
from olera_scrapy.integrate.offers import NO_RATES, Rates
from olera_scrapy.store import undo
from olera_scrapy.store.database import Database
from olera_scrapy.store.decided import pinned_values
from olera_scrapy.store.domains import claim_domain, stored_domain
from olera_scrapy.store.history import History, begin_pass
from olera_scrapy.store.indexing import renew_index
from olera_scrapy.store.keys import listing_key
from olera_scrapy.store.linking import Linker
from olera_scrapy.store.readings import RunReading
from olera_scrapy.store.rebuilding import rebuild
from olera_scrapy.store.rows import COLUMNS, ListingRow, storable
from olera_scrapy.store.search import MOST_COUNTED, Search
from olera_scrapy.store.sightings import Added, Sightings
from olera_scrapy.store.sql import batched, rows, rows_in, run

__all__ = ["Added", "Book", "Counts", "Listing", "Repository", "Results", "StoredListing", "listing_key"]

_BATCH = 500


@dataclass(frozen=True)
class Counts:
    listings: int
    books: int
    gone: int
    """Of the listings."""


@dataclass(frozen=True)
class Results:
    books: list[Book]
    total: int
    more: bool
    """Counting stopped at `total`: more books match."""


class Repository:
    """Without a `domain`, it takes the one that the database holds. `rates` rank a book's offers."""

    def __init__(self, database: Database, domain: Domain | None = None, *, rates: Rates = NO_RATES) -> None:
        if domain:
            claim_domain(database, domain)
        self.database, self.domain = database, domain or stored_domain(database)
        renew_index(database, self.domain)
        self.rates = rates
        self._readings: dict[str, tuple[tuple[float, str], RunReading]] = {}

    def add(
        self,
        connection: Connection,
        listings: Iterable[Listing],
        *,
        since: float | None = None,
        repair: str = "",
        repeats: Sequence[Listing] = (),
        fields: Collection[str] | None = None,
    ) -> Added:
        """Store listings, in a transaction from `database.write()`.

        `since` is when this pass over the site began; by default, now. An offer at a new price replaces
        the old one, unless the same query has shown that one in this pass. Then it is a second offer.
        `repair` is the stamp of the repaired rule that read them, if one did. `take_back` undoes its writes.
        `repeats` are what the page showed besides, as this run has seen it before. Only their links change.
        `fields` are those that the rule can read. The history tells by them a new field from a new value.
        """
        since = time.time() if since is None else since
        added, batches = Added(), batched(listings, _BATCH)
        batch = next(batches, [])
        while batch or repeats:
            # Another machine's clock may have set `since`.
            now = max(since, time.time())
            readings = self._readings_of(connection, [*batch, *repeats], (since, repair), now)
            for reading in readings.values():
                reading.can_read(connection, fields, now)
            added += Sightings(connection, self.domain, readings, since, now, repair).store(batch, repeats)
            batch, repeats = next(batches, []), ()
        return added

    def _readings_of(
        self, connection: Connection, listings: list[Listing], occasion: tuple[float, str], now: float
    ) -> dict[str, RunReading]:
        """A site is read anew in another pass, and with another repair."""
        by_site = defaultdict(list)
        for listing in listings:
            by_site[listing.site].append(listing)
        for site, some in by_site.items():
            if site not in self._readings or self._readings[site][0] != occasion:
                self._readings[site] = occasion, RunReading(connection, self.domain, site, now)
                begin_pass(connection, site, occasion[0])
            self._readings[site][1].meet(connection, (each for each in some if not each.detail))
        return {site: self._readings[site][1] for site in by_site}

    def read_anew(self, site: str) -> None:
        """The site's rule has other fields from now on, so what this run has stored is known by those it had."""
        self._readings.pop(site, None)

    def mark_seen(self, connection: Connection, keys: Iterable[int], since: float) -> None:
        """The pass that began at `since` has met these listings, and leaves their values as they are."""
        now = max(since, time.time())
        sql = "UPDATE listings SET seen_at = ? WHERE key = ? AND gone = 0 AND seen_at < ?"
        run(connection, sql, [(now, key, since) for key in keys])

    def mark_gone(
        self,
        connection: Connection,
        site: str,
        before: float,
        keys: Iterable[int] | None = None,
        *,
        repair: str = "",
    ) -> int:
        """Flag the site's listings that were last seen before this time, or only those with these keys."""
        marked = 0
        for some in _pages(lambda: nullcontext(connection), site, keys):
            stale = [row for row in some if row.seen_at < before and not row.gone]
            if repair:
                undo.log(connection, repair, [row.id for row in stale], [])
            now = max(before, time.time())
            History(connection, self.domain, before, now, repair).record(
                [], [replace(row, gone=1) for row in stale], {}
            )
            changes = [(now, row.id) for row in stale]
            run(connection, "UPDATE listings SET gone = 1, changed_at = ? WHERE id = ?", changes)
            Linker(connection, self.domain).refresh(row.book_id for row in stale)
            marked += len(stale)
        return marked

    def remove(self, site: str, keys: Iterable[int]) -> None:
        """Delete listings that have turned out to be no records of the domain."""
        with self.database.write() as connection:
            for some in _pages(lambda: nullcontext(connection), site, keys):
                undo.release(connection, [row.id for row in some])
                Linker(connection, self.domain).remove(some)

    def pending_repair(self, site: str) -> str | None:
        """The stamp of the latest repair whose writes to this site can still be taken back."""
        with self.database.read() as connection:
            return undo.pending(connection, site)

    def take_back(self, site: str) -> int:
        """Restore the listings that repairs changed, and remove those that they made. Gives their number."""
        self.read_anew(site)
        with self.database.write() as connection:
            return undo.take_back(connection, self.domain, site)

    def keep_written(self, site: str) -> None:
        """Make final what repairs wrote."""
        with self.database.write() as connection:
            undo.clear(connection, site)

    def listings(
        self, site: str | None = None, *, keys: Iterable[int] | None = None, seen_before: float = math.inf
    ) -> Iterator[StoredListing]:
        """All listings, one site's, or those with these keys. No connection is held between two of them."""
        for some in _pages(self.database.read, site, keys, seen_before):
            yield from map(self._stored, some)

    def books(self) -> Iterator[Book]:
        """All books, also those that are out of stock or gone."""
        last = 0
        with self.database.read() as connection:
            while found := rows(
                connection, f"SELECT id FROM books WHERE id > ? ORDER BY id LIMIT {_BATCH}", last
            ):
                yield from self.books_at(connection, [number for (number,) in found])
                last = found[-1][0]

    def book(self, book_id: int) -> Book | None:
        with self.database.read() as connection:
            return next(iter(self.books_at(connection, [book_id])), None) if 0 < book_id < 2**63 else None

    def search(
        self,
        criteria: Mapping[str, str],
        *,
        limit: int = 20,
        offset: int = 0,
        include_unavailable: bool = False,
    ) -> Results:
        """One page of the books that hold all the words, as in {"author": "le guin"}; of all, without any."""
        search = Search(self.domain, criteria, include_unavailable)
        start, size = min(max(offset, 0), 2**40), min(max(limit, 0), 2**40)
        with self.database.read() as connection:
            total = search.count(connection)
            end = start + size if total > MOST_COUNTED else min(start + size, total)
            ids = list(islice(search.ids(connection), start, end)) if start < end else []
            return Results(self.books_at(connection, ids), min(total, MOST_COUNTED), total > MOST_COUNTED)

    def matches(self, criteria: Mapping[str, str], *, include_unavailable: bool = False) -> Iterator[Book]:
        """All the books that `search` would page through, streamed."""
        return self._stream(Search(self.domain, criteria, include_unavailable))

    def counts(self, site: str | None = None) -> Counts:
        where, arguments = ("", ()) if site is None else ("WHERE site = ?", (storable(site),))
        sql = f"SELECT count(*), count(DISTINCT book_id), coalesce(sum(gone), 0) FROM listings {where}"
        with self.database.read() as connection:
            return Counts(*map(int, rows(connection, sql, *arguments)[0]))

    def sites(self) -> dict[str, int]:
        """How many listings each site has."""
        with self.database.read() as connection:
            found = rows(connection, "SELECT site, count(*) FROM listings GROUP BY site")
        return dict(sorted((site, number) for site, number in found))

    def require_sites(self, names: Iterable[str]) -> None:
        """Refuse a name that no listing has, since it is most likely mistyped."""
        for name in names:
            if name not in (sites := self.sites()):
                known = ", ".join(sites) or "none yet"
                raise InputError(f"No listing is from {name!r}. The sites are: {known}.")

    def rebuild(self, *, forget: Iterable[str] = ()) -> Counts:
        """Normalise and match all listings again, after deleting those of the sites to `forget`."""
        with self.database.write() as connection:
            rebuild(connection, self.domain, forget)
        return self.counts()

    def _stream(self, search: Search) -> Iterator[Book]:
        with self.database.read() as connection:
            for ids in batched(search.ids(connection), _BATCH):
                yield from self.books_at(connection, ids)

    def books_at(self, connection: Connection, ids: Sequence[int]) -> list[Book]:
        """Those of these ids that exist, in this order, as the caller's transaction sees them."""
        pins = pinned_values(connection, ids)
        found = rows_in(
            connection, f"SELECT {COLUMNS} FROM listings WHERE book_id IN (?) ORDER BY book_id", ids
        )
        groups = groupby(
            (self._stored(ListingRow.read(each)) for each in found), lambda listing: listing.book_id
        )
        books = {
            number: make_book(list(listings), self.domain, self.rates, pins.get(number))
            for number, listings in groups
        }
        return [books[number] for number in ids if number in books]

    def _stored(self, row: ListingRow) -> StoredListing:
        return StoredListing(
            row.key, row.book_id, row.site, row.page, row.query, row.raw, row.values,
            row.detail.raw if row.detail else None, row.found_at, row.changed_at, row.seen_at, bool(row.gone),
            is_out_of_stock(row.values, self.domain), row.listed, row.id,
        )  # fmt: skip


def _pages(
    connect: Callable[[], AbstractContextManager[Connection]],
    site: str | None,
    keys: Iterable[int] | None,
    seen_before: float = math.inf,
) -> Iterator[list[ListingRow]]:
    if keys is not None:
        for some in batched(dict.fromkeys(keys), _BATCH):
            with connect() as connection:
                found = rows_in(
                    connection, f"SELECT {COLUMNS} FROM listings WHERE key IN (?) ORDER BY id", some
                )
            older = (row for row in map(ListingRow.read, found) if row.seen_at < seen_before)
            yield [row for row in older if site is None or row.site == storable(site)]
        return
    where, arguments = ("", ()) if site is None else ("AND site = ?", (storable(site),))
    sql = f"SELECT {COLUMNS} FROM listings WHERE id > ? AND seen_at < ? {where} ORDER BY id LIMIT {_BATCH}"
    last = 0
    while True:
        with connect() as connection:
            page = list(map(ListingRow.read, rows(connection, sql, last, seen_before, *arguments)))
        if not page:
            return
        last = page[-1].id
        yield page
