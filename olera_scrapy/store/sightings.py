"""Sorting incoming listings into new ones, changed ones and ones seen before."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from olera_scrapy.domain.model import MONEY_KINDS, TITLE_URL, Domain, Record
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.integrate.listings import Listing
from olera_scrapy.integrate.matching import unkeyed_marks
from olera_scrapy.store import undo
from olera_scrapy.store.history import History
from olera_scrapy.store.keys import listing_key, offer_terms
from olera_scrapy.store.linking import Linker
from olera_scrapy.store.readings import RunReading
from olera_scrapy.store.record_ids import RecordIds, record_key
from olera_scrapy.store.rows import Detail, ListingRow, combined, listing_rows, storable
from olera_scrapy.store.sql import rows_in, run

_Keyed = tuple[int, Listing]
_Shown = tuple[int, Listing, list[int]]
"""With the ids of the rows that may be this listing under another key."""


@dataclass(frozen=True, slots=True)
class Added:
    new_listings: int = 0
    new_books: int = 0
    duplicates: int = 0
    changed: int = 0
    former_keys: tuple[int, ...] = ()
    """Of listings that this pass had seen, and that have another key now."""
    gone: int = 0
    """Offers that have vanished from under a title."""

    def __add__(self, other: "Added") -> "Added":
        return Added(
            self.new_listings + other.new_listings,
            self.new_books + other.new_books,
            self.duplicates + other.duplicates,
            self.changed + other.changed,
            self.former_keys + other.former_keys,
            self.gone + other.gone,
        )


class Sightings:
    """One batch of listings, seen at the time `now` in a pass that began at `since`."""

    def __init__(
        self,
        connection: Connection,
        domain: Domain,
        readings: Mapping[str, RunReading],
        since: float,
        now: float,
        repair: str,
    ) -> None:
        self._connection, self._domain, self._readings = connection, domain, readings
        self._since, self._now, self._repair = since, now, repair
        self._price = field_of_kind(domain, "price")
        self._linker = Linker(connection, domain)
        self._rows: dict[int, ListingRow] = {}
        self._known: dict[int, list[ListingRow]] = defaultdict(list)
        self._new: dict[int, ListingRow] = {}
        self._changed: dict[int, tuple[ListingRow, Record]] = {}
        self._seen: set[int] = set()
        self._unplaced: dict[int, list[Listing]] = defaultdict(list)
        self._withdrawn = 0
        self._former_keys: list[int] = []
        self._completed: set[int] = set()
        """Rows that got their first detail page, which is no change on the site."""
        self._doubted: set[int] = set()
        """Rows that a repair wrote, and that another rule now reads."""

    def store(self, listings: Sequence[Listing], repeats: Sequence[Listing] = ()) -> Added:
        keyed, records = self._keyed(listings), RecordIds(self._connection, self._domain, listings)
        repeated = self._follow_sole_offers(self._keyed(repeats), {key for key, _ in keyed})
        self._load("key", {key for key, _ in (*keyed, *repeated)})
        self._load("id", records.row_ids - self._rows.keys())
        shown = self._with_candidates([(key, each) for key, each in keyed if not each.detail])
        if self._rows and not self._repair:
            self._doubted = undo.logged(self._connection, self._rows)
        if versions := list(records.versions(self._rows, self._since)):
            shown = self._replace(versions, shown)
        for key, listing in repeated:
            for row in self._same_offers(self._known[key], listing):
                if row.seen_at >= self._since:
                    self._follow(row, listing)
        # Unchanged offers find their rows first, so that a changed one cannot take a neighbour's.
        for key, listing, _ in (unplaced := [each for each in shown if not self._see_again(*each)]):
            self._unplaced[key].append(listing)
        for sighting in unplaced:
            if not self._see_again(*sighting):
                self._place(*sighting)
            self._unplaced[sighting[0]].remove(sighting[1])
        for key in {key for key, each, _ in shown if each.with_all_offers}:
            self._withdraw(row for row in self._known[key] if row.seen_at < self._since)
        offers = defaultdict(list)
        for key, listing in keyed:
            if listing.detail and TITLE_URL in listing.values and self._known[key]:
                offers[key].append(listing)
            elif listing.detail:
                self._add_detail(key, listing)
        for key, own in offers.items():
            self._add_offers(key, own)
        records.note(self._rows[number] for number in sorted(self._seen | self._new.keys()))
        return self._write(len(listings))

    def _replace(self, versions: list[tuple[Listing, ListingRow]], shown: list[_Shown]) -> list[_Shown]:
        """A row with its own record id keeps nothing of its earlier version. Gives the other sightings."""
        keys = {id(listing): key for key, listing, _ in shown}
        for listing, row in versions:
            self._update(row, keys.pop(id(listing)), listing, {})
            if row.raw != listing.raw:
                self._will_change(row)
                row.raw = listing.raw
        return [each for each in shown if id(each[1]) in keys]

    def _write(self, given: int) -> Added:
        if self._repair:
            undo.log(self._connection, self._repair, self._seen | self._changed.keys(), self._new.values())
        History(self._connection, self._domain, self._since, self._now, self._repair).record(
            list(self._new.values()),
            [row for row, _ in self._changed.values()],
            {storable(site): reading.readable for site, reading in self._readings.items()},
            self._doubted & self._seen,
        )
        undo.release(self._connection, self._doubted & self._seen)
        seen = (self._rows[number] for number in self._seen - self._changed.keys() - self._new.keys())
        run(
            self._connection,
            "UPDATE listings SET seen_at = ?, page = ?, query = ?, fields = ? WHERE id = ?",
            [(row.seen_at, row.page, row.query, row.fields, row.id) for row in seen],
        )
        new, changed = list(self._new.values()), list(self._changed.values())
        books = self._linker.save(new, changed) if new or changed else 0
        duplicates = max(given - len(new) - len(changed) + self._withdrawn, 0)
        altered = len(self._changed.keys() - self._completed) - self._withdrawn
        return Added(len(new), books, duplicates, altered, tuple(self._former_keys), self._withdrawn)

    def _keyed(self, listings: Sequence[Listing]) -> list[_Keyed]:
        return [
            (listing_key(each.site, each.values, self._domain) if each.key is None else each.key, each)
            for each in listings
        ]

    def _follow_sole_offers(self, repeats: list[_Keyed], changing: set[int]) -> list[_Keyed]:
        """Most repeats can be only one row, whose link moves without reading it. Gives the others."""
        if self._repair or not repeats:
            return repeats
        sql = "SELECT key, min(id) FROM listings WHERE key IN (?) GROUP BY key HAVING count(*) = 1"
        sole = dict(rows_in(self._connection, sql, {key for key, _ in repeats} - changing))
        moves = [(*_origin(each), sole[key], self._since) for key, each in repeats if key in sole]
        run(self._connection, "UPDATE listings SET page = ?, query = ? WHERE id = ? AND seen_at >= ?", moves)
        return [(key, each) for key, each in repeats if key not in sole]

    def _load(self, column: str, wanted: Iterable[int]) -> None:
        for row in listing_rows(self._connection, column, wanted):
            self._rows[row.id] = row
            self._known[row.key].append(row)

    def _with_candidates(self, keyed: list[_Keyed]) -> list[_Shown]:
        found = [(key, each, self._readings[each.site].candidates(each)) for key, each in keyed]
        for key, each, ids in found:
            if key not in self._known:
                ids += self._readings[each.site].unlinked.like(self._connection, each)
        self._load("id", {number for _, _, ids in found for number in ids} - self._rows.keys())
        return found

    def _siblings(self, key: int, listing: Listing, candidates: list[int]) -> list[ListingRow]:
        """The rows of all offers of this thing, also those that were read with other fields."""
        found = self._known[key]
        if candidates:
            others = (row for number in candidates if (row := self._rows.get(number)) and row.key != key)
            reading = self._readings[listing.site]
            found = found + [
                row for row in others if reading.is_same(row, listing) or self._gains_link(row, listing)
            ]
        if listing.key is None:
            return [row for row in found if row.raw == listing.raw or not self._is_another_row(row, listing)]
        return found

    def _is_another_row(self, row: ListingRow, listing: Listing) -> bool:
        """Imported rows may differ only in what a key is blind to: a record id, life dates, an unread date."""
        domain = self._domain
        old, new = (
            (record_key(listing.site, values), *unkeyed_marks(values, raw, domain))
            for values, raw in ((row.listed, row.raw), (listing.values, listing.raw))
        )
        # A later file that leaves one out may only have lost a column.
        is_beside = row.seen_at >= self._since
        return any(a != b and (is_beside or (a and b)) for a, b in zip(old, new, strict=True))

    def _gains_link(self, row: ListingRow, listing: Listing) -> bool:
        """One answer that shows both, with and without a link, shows two listings."""
        is_elsewhere = row.seen_at < self._since or row.query != storable(listing.query)
        return is_elsewhere and self._readings[listing.site].unlinked.is_same(row, listing)

    def _same_terms(self, row: ListingRow, listing: Listing) -> bool:
        old, new = offer_terms(row.listed, self._domain), offer_terms(listing.values, self._domain)
        shared = () if old == new else self._readings[listing.site].shared(row)
        return all(old.get(name) == new.get(name) for name in shared)

    def _same_price(self, row: ListingRow, listing: Listing) -> bool:
        if row.listed.get(self._price) == listing.values.get(self._price):
            return True
        return self._price not in self._readings[listing.site].shared(row)

    def _same_offers(self, siblings: list[ListingRow], listing: Listing) -> list[ListingRow]:
        return [row for row in siblings if self._same_price(row, listing) and self._same_terms(row, listing)]

    def _see_again(self, key: int, listing: Listing, candidates: list[int]) -> bool:
        if not (siblings := self._siblings(key, listing, candidates)):
            return False
        same = [row for row in self._same_offers(siblings, listing) if not row.gone]
        if same:
            row = min(same, key=lambda row: (row.listed != listing.values, row.raw != listing.raw))
            self._update_with_twins(row, key, listing, siblings)
        return bool(same)

    def _place(self, key: int, listing: Listing, candidates: list[int]) -> None:
        """An offer that this answer does not show has changed. If there is none, this is one more."""
        siblings = self._siblings(key, listing, candidates)
        if siblings and (replaced := self._replaceable(siblings, listing)):
            peers = [
                it.values
                for it in self._unplaced[key]
                if self._terms(it.values) == self._terms(listing.values)
            ]
            alike = [it for it in replaced if not it.gone and self._same_terms(it, listing)]
            row = self._in_order(listing.values, peers, {it: it.listed for it in alike}) or min(
                replaced, key=lambda row: self._distance(row, listing)
            )
            self._update_with_twins(row, key, listing, siblings)
            return
        more = next(
            (each.detail for each in self._known[key] if each.detail and not each.is_from_detail), None
        )
        row = self._create(key, listing)
        if more:
            row.detail = Detail(more.page, more.raw, more.values, listing.values)
            row.values = combined(listing.values, more.values, self._domain)

    def _replaceable(self, siblings: list[ListingRow], listing: Listing) -> list[ListingRow]:
        """What another answer of this pass showed at another price; or else what this pass has not shown."""
        alike = [row for row in siblings if row.seen_at >= self._since and self._same_terms(row, listing)]
        query = storable(listing.query)
        earlier = (row for row in alike if row.id not in self._seen and row.id not in self._new)
        elsewhere = [row for row in earlier if row.query != query]
        # The offers that this answer showed before may have been shown by another query since.
        if len(alike) <= listing.further:
            elsewhere = []
        if any(row.is_from_detail and not row.gone for row in siblings):
            siblings = [row for row in siblings if not row.gone]
        stale = (row for row in siblings if row.seen_at < self._since)
        return elsewhere or [row for row in stale if not self._is_another_offer(row, listing)]

    def _is_another_offer(self, row: ListingRow, listing: Listing) -> bool:
        """A shop may regrade its one copy. Among several offers, or from another seller, that is a new one."""
        if row.is_from_detail or self._same_terms(row, listing):
            return False
        sellers = {
            values.get(field_of_kind(self._domain, "seller")) for values in (row.listed, listing.values)
        }
        return listing.with_all_offers or len(sellers - {None}) > 1

    def _terms(self, values: Record) -> Record:
        return offer_terms(values, self._domain)

    def _amount(self, values: Record) -> float:
        return float(str(values.get(self._price, 0)))

    def _in_order(
        self, values: Record, peers: list[Record], rows: dict[ListingRow, Record]
    ) -> ListingRow | None:
        """Offers that only their prices tell apart keep their order when all of them are repriced."""
        if len(peers) != len(rows):
            return None
        rank = sorted(map(self._amount, peers)).index(self._amount(values))
        return sorted(rows, key=lambda row: self._amount(rows[row]))[rank]

    def _withdraw(self, rows: Iterable[ListingRow]) -> None:
        for row in [row for row in rows if not row.gone]:
            self._will_change(row)
            row.gone, self._withdrawn = 1, self._withdrawn + 1

    def _distance(self, row: ListingRow, listing: Listing) -> tuple[bool, int, float]:
        old, new = self._amount(row.listed), self._amount(listing.values)
        return not self._same_terms(row, listing), row.gone and old != new, abs(old - new)

    def _update_with_twins(
        self, row: ListingRow, key: int, listing: Listing, siblings: list[ListingRow]
    ) -> None:
        """One record stands for all rows that only a lost field told apart."""
        reading = self._readings[listing.site]
        twins = [
            each
            for each in siblings
            if each is not row and reading.are_twins(row, each) and self._same_terms(each, listing)
        ]
        for each in siblings:
            if each is not row and each.is_from_detail and not each.gone:
                self._update(each, key, listing, {})
        for each, kept in [(each, reading.kept(each, listing, siblings)) for each in (row, *twins)]:
            if each is row or not reading.adds_to(each, listing):
                self._update(each, key, listing, kept)
            elif self._same_price(each, listing):
                # The new field may be true of only one of them, and the other's record may still come.
                self._follow(each, listing)

    def _create(self, key: int, listing: Listing) -> ListingRow:
        texts = storable(listing.site), *_origin(listing)
        number, now = next(self._linker.listing_ids), self._now
        row = ListingRow(number, key, 0, *texts, listing.raw, listing.values, None, now, now, now, 0)
        row.fields = self._readings[listing.site].noted
        self._new[number] = self._rows[number] = row
        self._known[key].append(row)
        # The rows of one file are one answer, so none gains its link from another.
        if listing.key is not None or listing.query:
            self._readings[listing.site].unlinked.add(number, listing.values)
        return row

    def _follow(self, row: ListingRow, listing: Listing) -> None:
        self._seen.add(row.id)
        row.seen_at, row.page, row.query = self._now, *_origin(listing)

    def _update(self, row: ListingRow, key: int, listing: Listing, kept: Record) -> None:
        """`kept` are values of the row that the listing lacks, and that stay."""
        reading, values = self._readings[listing.site], listing.values | kept
        is_first_look = row.seen_at < self._since or row.id in self._doubted
        if row.key != key and row.seen_at >= self._since:
            self._former_keys.append(row.key)
        self._follow(row, listing)
        row.fields = reading.noted
        if row.key == key and not row.gone and not self._differs(row.listed, values, is_first_look):
            return
        self._will_change(row)
        if row.key != key:
            self._known[row.key].remove(row)
            self._known[key].append(row)
        row.key, row.gone = key, 0
        row.raw = listing.raw | {name: row.raw.get(name, value) for name, value in kept.items()}
        if row.detail:
            row.detail.listed = values
        row.values = combined(values, row.detail.values, self._domain) if row.detail else values

    def _differs(self, old: Record, new: Record, is_first_look: bool) -> bool:
        """Within a pass, snippets and addresses vary with the query. That is no change."""
        if old == new or is_first_look:
            return old != new
        domain = self._domain
        offered = (it.name for it in domain.fields.values() if it.kind in (*MONEY_KINDS, "availability"))
        return (
            any(old.get(name) != new.get(name) for name in offered)
            or offer_terms(old, domain) != offer_terms(new, domain)
            or bool(new.keys() & domain.fields.keys() - old.keys())
        )

    def _add_detail(self, key: int, listing: Listing) -> None:
        for row in self._known[key] or [self._create(key, listing)]:
            self._complete(row, listing, row.listed)

    def _complete(self, row: ListingRow, listing: Listing, listed: Record) -> None:
        if row.detail is None or row.detail.values != listing.values or row.listed != listed:
            if row.detail is None and row.id not in self._changed:
                self._completed.add(row.id)
            self._will_change(row)
            row.detail = Detail(listing.page, listing.raw, listing.values, listed)
            row.values = combined(listed, listing.values, self._domain)

    def _add_offers(self, key: int, offers: list[Listing]) -> None:
        """All that a title's own page shows. Each has a row, and the rows that are left over are gone."""
        free = sorted(self._known[key], key=lambda row: row.gone)
        title = max(free, key=lambda row: (not row.gone, row.seen_at))
        listed = Listing(title.site, title.raw, title.listed, title.page, title.query)
        # Unchanged offers find their rows first, then repriced ones.
        offers = sorted(
            offers, key=lambda it: all(self._offer(it.values) != self._offer(_own(row)) for row in free)
        )
        for at, offer in enumerate(offers):
            terms, amount = self._offer(offer.values)
            alike = {row: _own(row) for row in free if row.is_from_detail and self._terms(_own(row)) == terms}
            peers = [it.values for it in offers[at:] if self._terms(it.values) == terms]
            row = (
                next((row for row, own in alike.items() if self._amount(own) == amount), None)
                or self._in_order(
                    offer.values, peers, {row: own for row, own in alike.items() if not row.gone}
                )
                or min(
                    alike, key=lambda row: (row.gone, abs(self._amount(alike[row]) - amount)), default=None
                )
                or next((row for row in free if not row.is_from_detail and not row.gone), None)
                or self._create(key, listed)
            )
            free = [each for each in free if each is not row]
            if row.gone:
                self._will_change(row)
                row.gone, row.raw = 0, listed.raw
            self._follow(row, listed)
            self._complete(row, offer, listed.values)
        self._withdraw(free)

    def _offer(self, values: Record) -> tuple[Record, float]:
        return self._terms(values), self._amount(values)

    def _will_change(self, row: ListingRow) -> None:
        row.changed_at = self._now
        if row.id not in self._new:
            self._changed.setdefault(row.id, (row, row.values))


def _own(row: ListingRow) -> Record:
    return row.detail.values if row.detail else {}


def _origin(listing: Listing) -> tuple[str, str]:
    """The page and the query to store. A page that was cut off is another answer than its repetition."""
    return storable(listing.page), storable(listing.query) + " (cut off)" * listing.cut_off
