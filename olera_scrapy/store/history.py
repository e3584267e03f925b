"""Keeping each change of a listing's price and availability, in the transaction that stores it."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.store import undo
from olera_scrapy.store.rows import COLUMNS, ListingRow, storable
from olera_scrapy.store.sql import rows, rows_in, run

READ = "read"
"""No change on the site: from here on, the values are read more fully."""

_INSERT = (
    "INSERT INTO history (listing_id, site, at, change, price, currency, availability, "
    "old_price, old_currency, old_availability, tentative) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)


class State(NamedTuple):
    """The names are kinds of fields."""

    price: str | None = None
    currency: str | None = None
    availability: str | None = None

    @classmethod
    def of(cls, values: Record, domain: Domain) -> "State":
        found = (values.get(field_of_kind(domain, kind)) for kind in cls._fields)
        return cls(*(storable(str(value)) if value else None for value in found))


class HistoryRow(NamedTuple):
    at: float
    change: str
    state: State
    old: State
    tentative: int = 0


def add_entries(connection: Connection, entries: Iterable[tuple[int, str, HistoryRow]]) -> None:
    """Each with its listing's id and site."""
    each = [(*whose, it.at, it.change, *it.state, *it.old, int(it.tentative)) for *whose, it in entries]
    run(connection, _INSERT, each)


def past(connection: Connection, ids: Iterable[int]) -> dict[int, list[HistoryRow]]:
    sql = (
        "SELECT listing_id, at, change, tentative, price, currency, availability, "
        "old_price, old_currency, old_availability FROM history WHERE listing_id IN (?) ORDER BY at, id"
    )
    found: dict[int, list[HistoryRow]] = {}
    for listing, at, change, tentative, *texts in rows_in(connection, sql, ids):
        found.setdefault(listing, []).append(
            HistoryRow(at, change, State(*texts[:3]), State(*texts[3:]), tentative)
        )
    return found


def begin_pass(connection: Connection, site: str, began: float) -> None:
    sql = "INSERT INTO latest_passes VALUES (?, ?, '{}') ON CONFLICT (site) DO UPDATE SET began = excluded.began"
    run(connection, sql, [(storable(site), began)])


def read_so_far(connection: Connection, site: str) -> dict[str, float]:
    """Since when the site's prices and availability have been read, by the kinds of those that last were."""
    found = rows(connection, "SELECT readable FROM latest_passes WHERE site = ?", storable(site))
    return dict(json.loads(found[0][0])) if found else {}


def note_readable(connection: Connection, site: str, readable: Mapping[str, float]) -> None:
    sql = "UPDATE latest_passes SET readable = ? WHERE site = ?"
    run(connection, sql, [(json.dumps(readable), storable(site))])


class History:
    """What is written at the time `now`, by a pass that began at `since`. Call it before the rows are saved."""

    def __init__(self, connection: Connection, domain: Domain, since: float, now: float, repair: str) -> None:
        self._connection, self._domain = connection, domain
        self._since, self._now, self._repair = since, now, repair

    def record(
        self,
        new: Sequence[ListingRow],
        changed: Sequence[ListingRow],
        readable: Mapping[str, Mapping[str, float]],
        reread: Collection[int] = (),
    ) -> None:
        """`readable` is by site, as `read_so_far` gives it. `reread` were a repair's, and are now another rule's."""
        connection, ids = self._connection, [row.id for row in changed]
        sql = f"SELECT {COLUMNS} FROM listings WHERE id IN (?)"
        before: dict[int, ListingRow | None] = {
            row.id: row for row in map(ListingRow.read, rows_in(connection, sql, ids))
        }
        before |= self._disproved([(before[row.id], row) for row in changed if row.id in reread])
        doubted = undo.logged(connection, ids).difference(reread)
        known, entries = past(connection, ids), []
        for row in (*new, *changed):
            tentative, state = int(bool(self._repair) or row.id in doubted), self._state(row)
            earlier = known.get(row.id, [])
            if (was := before.get(row.id)) is None:
                changes, old = ["new"], State()
            else:
                old = _with_last_price(self._state(was), earlier)
                changes = list(self._changes(was, row, old, readable.get(row.site, {})))
                if self._completes_return(was, row, earlier, tentative):
                    self._restate(row, earlier[-1], state)
                    changes = []
                elif (
                    not changes
                    and state != self._state(was)
                    and not self._amend(row, earlier, state, tentative)
                ):
                    changes = [READ]
            entries += [
                (row.id, row.site, HistoryRow(self._now, each, state, old, tentative)) for each in changes
            ]
        add_entries(connection, entries)

    def _state(self, row: ListingRow) -> State:
        return State.of(row.values, self._domain)

    def _changes(
        self, was: ListingRow, row: ListingRow, old: State, readable: Mapping[str, float]
    ) -> Iterator[str]:
        if was.gone != row.gone:
            yield "gone" if row.gone else "back"
            return
        if row.is_from_detail != was.is_from_detail:
            return  # What a list shows of a title, such as its lowest price, is not this offer's.
        new = self._state(row)
        if old.price and new.price:
            if old.price != new.price or (old.currency and new.currency and old.currency != new.currency):
                yield "price"
        elif new.price and self._gap_is_the_sites(was, row, readable.get("price")):
            yield "price"
        if was.key != row.key and not new.availability:
            return  # It is read from another kind of page now.
        if old.availability != new.availability and (
            (old.availability and new.availability)
            or self._gap_is_the_sites(was, row, readable.get("availability"))
        ):
            yield "availability"

    def _gap_is_the_sites(self, was: ListingRow, row: ListingRow, readable_from: float | None) -> bool:
        """Whether a value that has come or gone did so on the site, as a "Sold out" badge does."""
        if readable_from is None or readable_from >= self._since:
            return False
        if was.seen_at < self._since:
            return readable_from <= was.seen_at
        # Within a pass one list may show what another does not, and a first detail page only completes.
        is_reread = was.detail and row.detail and was.detail.values != row.detail.values
        return bool(is_reread) and readable_from <= was.changed_at

    def _amend(self, row: ListingRow, earlier: list[HistoryRow], state: State, tentative: int) -> bool:
        """What this pass has recorded gets the values that it lacked, as from the listing's detail page."""
        last = earlier[-1] if earlier else None
        if not last or last.at < self._since or last.tentative != tentative:
            return False
        differs = any(had and had != has for had, has in zip(last.state, state, strict=True))
        if differs and not (row.is_from_detail and last.change == "new"):
            return False
        self._restate(row, last, state)
        return True

    def _completes_return(
        self, was: ListingRow, row: ListingRow, earlier: list[HistoryRow], tentative: int
    ) -> bool:
        """A list brings a listing back with what its own page said before. That page now says what it costs."""
        last = earlier[-1] if earlier else None
        if not last or (last.change, last.tentative) != ("back", tentative) or last.at < self._since:
            return False
        return not row.gone and was.listed == row.listed

    def _restate(self, row: ListingRow, entry: HistoryRow, state: State) -> None:
        sql = "UPDATE history SET price = ?, currency = ?, availability = ? WHERE listing_id = ? AND at = ?"
        run(self._connection, sql, [(*state, row.id, entry.at)])

    def _disproved(
        self, reread: Iterable[tuple[ListingRow | None, ListingRow]]
    ) -> dict[int, ListingRow | None]:
        """Drop what a repair recorded and another rule reads otherwise. Gives those rows as they were before it."""
        ids = [row.id for was, row in reread if was and self._state(was) != self._state(row)]
        undo.drop_history(self._connection, ids)
        return undo.images(self._connection, ids)


def _with_last_price(state: State, earlier: list[HistoryRow]) -> State:
    """Shops hide the price of what is sold out. When it shows again, it is compared with the last one known."""
    known = (one for entry in reversed(earlier) for one in (entry.state, entry.old))
    last = next((one for one in (state, *known) if one.price), state)
    return last._replace(availability=state.availability)
