"""Storing what a rule has read anew on kept pages. It is no sighting, so it corrects the history and adds no change."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.store import undo
from olera_scrapy.store.crawl_schema import jobs
from olera_scrapy.store.history import READ, HistoryRow, State, add_entries, past
from olera_scrapy.store.jobs import LOOK_UP
from olera_scrapy.store.ledger import rename_listings
from olera_scrapy.store.linking import Linker
from olera_scrapy.store.rows import COLUMNS, ListingRow, listing_rows, storable
from olera_scrapy.store.sql import rows, rows_in, run


@dataclass(frozen=True)
class Reread:
    """What a page, stored between `began` and `at` in the pass from `since`, truly said of a listing."""

    since: float
    began: float
    at: float
    values: Mapping[str, str | None]
    """By the kinds of `State` that the page tells."""


@dataclass
class Corrections:
    changed: dict[int, tuple[ListingRow, Record, int]] = field(default_factory=dict)
    """Each row with its former values and key."""
    added: list[ListingRow] = field(default_factory=list)
    doubles: list[tuple[int, ListingRow]] = field(default_factory=list)
    """A row's id, and the row that has turned out to be the same listing."""
    rereads: defaultdict[int, list[Reread]] = field(default_factory=lambda: defaultdict(list))
    confirmed: set[int] = field(default_factory=set)
    """The rows whose latest page has been read again."""


def site_rows(connection: Connection, site: str) -> list[ListingRow]:
    sql = f"SELECT {COLUMNS} FROM listings WHERE site = ? ORDER BY id"
    return list(map(ListingRow.read, rows(connection, sql, storable(site))))


def rows_with(connection: Connection, keys: Iterable[int]) -> list[ListingRow]:
    sql = f"SELECT {COLUMNS} FROM listings WHERE key IN (?) ORDER BY id"
    return list(map(ListingRow.read, rows_in(connection, sql, keys)))


def _by_id(connection: Connection, ids: Iterable[int]) -> dict[int, ListingRow]:
    return {row.id: row for row in listing_rows(connection, "id", ids)}


def site_runs(connection: Connection, site: str) -> dict[float, float | None]:
    """When each of the site's jobs started, and ended unless it was killed."""
    found = select(jobs.c.started, jobs.c.ended).where(jobs.c.site.in_((site, site + LOOK_UP)))
    return {job.started: job.ended for job in connection.execute(found)}


def store(connection: Connection, domain: Domain, site: str, found: Corrections, repair: str) -> None:
    """`repair` is the stamp of the rule, if it is a repair that waits."""
    # Another site's crawl may have given a listing another book meanwhile.
    stored = _by_id(connection, [*found.changed, *(number for number, _ in found.doubles)])
    for row, _, _ in found.changed.values():
        row.book_id = stored[row.id].book_id
    for number, row in zip(Linker(connection, domain).listing_ids, found.added, strict=False):
        row.id = number
    if repair:
        undo.log(connection, repair, found.changed, found.added)
    else:
        undo.release(connection, found.confirmed)
    Linker(connection, domain).save(found.added, [(row, before) for row, before, _ in found.changed.values()])
    firsts = [
        (row, HistoryRow(row.found_at, READ, State.of(row.values, domain), State())) for row in found.added
    ]
    add_entries(
        connection, [(row.id, row.site, entry._replace(tentative=bool(repair))) for row, entry in firsts]
    )
    keys = {key: row.key for row, _, key in found.changed.values() if key != row.key}
    for name in (site, site + LOOK_UP):
        rename_listings(
            connection, name, keys | {stored[number].key: twin.key for number, twin in found.doubles}
        )
    # What a repair has rewritten of the past could not be taken back.
    if not repair:
        _correct_history(connection, site, found.rereads)
        _join(connection, domain, found.doubles)


def _correct_history(connection: Connection, site: str, rereads: Mapping[int, Sequence[Reread]]) -> None:
    stored = past(connection, rereads)
    for number, some in rereads.items():
        before = stored.get(number, [])
        if (entries := _corrected(before, sorted(some, key=lambda each: each.at))) != before:
            run(connection, "DELETE FROM history WHERE listing_id = ?", [(number,)])
            add_entries(connection, [(number, site, entry) for entry in entries])


def _corrected(entries: Sequence[HistoryRow], rereads: Sequence[Reread]) -> list[HistoryRow]:
    """Each entry gets the values of the page that made it. What the old rule overlooked is no change, but is kept."""
    result: list[HistoryRow] = []
    told: set[str] = set()
    waiting, was, state, last = list(rereads), State(), State(), State()

    def add_overlooked(until: float) -> None:
        nonlocal state
        while waiting and waiting[0].at < until:
            reread = waiting.pop(0)
            is_first = told.isdisjoint(reread.values)
            told.update(reread.values)
            if (newer := state._replace(**reread.values)) == state:
                continue
            # A detail page completes what its list began in the same pass.
            began = result[-1].change if result and result[-1].at >= reread.since else None
            if began == "back" or (is_first and began == "new"):
                result[-1] = result[-1]._replace(state=newer)
            else:
                result.append(HistoryRow(reread.at, READ, newer, state))
            state = newer

    for entry in entries:
        add_overlooked(entry.at)
        if not result or result[-1].at != entry.at:
            last = state if state.price else last._replace(availability=state.availability)
            # A value that the entry only carries on is the one that has been corrected before.
            kinds = zip(State._fields, was, entry.state, state, strict=True)
            lasting = {kind: true for kind, old, new, true in kinds if result and old == new}
            was, state = entry.state, entry.state._replace(**lasting)
            if waiting and waiting[0].began <= entry.at:
                told.update(waiting[0].values)
                state = state._replace(**waiting.pop(0).values)
        old = last if result and result[0].at != entry.at else entry.old
        is_void = {"price": old[:2] == state[:2], "availability": old.availability == state.availability}
        if state == entry.state and old == entry.old:
            result.append(entry)
        else:
            change = READ if is_void.get(entry.change) else entry.change
            result.append(entry._replace(change=change, state=state, old=old))
    add_overlooked(float("inf"))
    return result


def _join(connection: Connection, domain: Domain, doubles: Sequence[tuple[int, ListingRow]]) -> None:
    """The one that was misread has not gone, and the other was not new."""
    Linker(connection, domain).inherit(doubles)
    stored = _by_id(connection, (number for number, _ in doubles))
    for number, twin in doubles:
        row = stored[number]
        sql = "UPDATE history SET change = ? WHERE listing_id = ? AND change = 'new' AND at >= ?"
        run(connection, sql, [(READ, twin.id, row.found_at), (READ, row.id, twin.found_at + 1e-6)])
        sql = "DELETE FROM history WHERE listing_id = ? AND change = 'gone' AND at >= ?"
        run(connection, sql, [(row.id, row.seen_at)])
        run(connection, "UPDATE history SET listing_id = ? WHERE listing_id = ?", [(twin.id, row.id)])
        undo.release(connection, [row.id])
    Linker(connection, domain).remove(list(stored.values()))
