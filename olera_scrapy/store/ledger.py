"""The ledger of a site's queries and pages. Whatever it calls done is stored; all else is fetched again."""

import json
import struct
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from sqlalchemy import Connection, Row, bindparam, delete, func, select, update

from olera_scrapy.store import sql
from olera_scrapy.store.crawl_schema import jobs, pages
from olera_scrapy.store.jobs import Job, is_alive

WAITING, LEASED, DONE, FAILED, SKIPPED = "waiting", "leased", "done", "failed", "skipped"
# A page gets two goes a run, so one that has failed this often has failed in two runs: the pass ends without it.
HOPELESS = 3
UNCHANGED = "unchanged"
"""The outcome of a page that is skipped for its `lastmod`."""

_TICK = "UPDATE sites SET sequence = sequence + ? WHERE name = ? RETURNING sequence"
_ONE = "WHERE site = ? AND key = ?"
_TAKE_OVER = (
    "ON CONFLICT (site, key) DO UPDATE SET state = excluded.state, job = excluded.job, "
    f"sequence = excluded.sequence WHERE pages.state IN ('{WAITING}', '{FAILED}') RETURNING key"
)


@dataclass(frozen=True)
class Entry:
    """A result page (form, query or URL, and number) or a detail page (URL)."""

    form: str | None = None
    query: tuple[tuple[str, str], ...] = ()
    number: int | None = None
    url: str | None = None

    def __str__(self) -> str:
        asked = ", ".join(f"{name}={value}" for name, value in self.query) or "the blank query"
        if self.url and (self.number or 1) == 1:
            return self.url
        return f"Page {self.number} of {self.url or asked}"

    @property
    def key(self) -> int:
        text = json.dumps([self.form, self.query, self.number, self.url])
        return int.from_bytes(blake2b(text.encode(), digest_size=8).digest(), signed=True)


@dataclass(frozen=True)
class Result:
    """What a page turned out to hold."""

    outcome: str
    listings: Sequence[int] = ()
    total: int | None = None
    more: bool = False
    following: str | None = None
    error: str | None = None
    former: Sequence[int] = ()
    """The keys under which the pass has counted some of these listings, before its rule changed."""


@dataclass(frozen=True)
class Change:
    """A page as some job left it."""

    entry: Entry
    state: str
    failures: int
    result: Result


class Ledger:
    def __init__(self, job: Job) -> None:
        self._job, self._database, self._site = job, job.database, job.site
        self._seen = -1
        self._add = self._database.insert(pages).on_conflict_do_nothing()
        self._one = (pages.c.site == job.site) & (pages.c.key == bindparam("page"))
        self._change = update(pages).where(self._one)
        held = select(pages.c.job).filter_by(site=job.site, state=LEASED).where(pages.c.job != job.id)
        self._holders = select(jobs).where(jobs.c.id.in_(held))
        later = select(pages).filter_by(site=job.site).where(pages.c.sequence > bindparam("seen"))
        self._changes = later.where(pages.c.form.is_not(None)).order_by(pages.c.sequence).limit(1000)

    def _next_sequence(self, connection: Connection, step: int = 1) -> int:
        """This locks the site's row until the commit, so changes become visible in their order."""
        return int(sql.rows(connection, _TICK, step, self._site)[0][0])

    def _row(self, entry: Entry, state: str, sequence: int) -> dict[str, object]:
        return {
            "site": self._site,
            "key": entry.key,
            "form": entry.form,
            "query": None if entry.form is None else json.dumps(entry.query),
            "number": entry.number,
            "url": entry.url,
            "state": state,
            "job": self._job.id,
            "sequence": sequence,
            "failures": 0,
            "new_listings": 0,
            "requests": 0,
            "more": False,
        }

    def lease(self, entry: Entry) -> bool:
        """Take a page, unless it is done or another job holds it."""
        with self._database.write() as connection:
            row = self._row(entry, LEASED, self._next_sequence(connection))
            lease = f"INSERT INTO pages ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) {_TAKE_OVER}"
            return bool(sql.rows(connection, lease, *row.values()))

    def queue_details(
        self,
        wanted: Iterable[tuple[str, Sequence[int]]],
        lastmod: Callable[[str], int | None] = lambda url: None,
    ) -> None:
        """Each URL with the keys of the listings that it completes. One already in the ledger is left alone."""
        rows = [
            self._row(Entry(url=url), WAITING, 0) | {"listings": _pack(keys), "total": lastmod(url)}
            for url, keys in wanted
        ]
        if rows:
            with self._database.write() as connection:
                connection.execute(self._add, rows)

    def queue(self, wanted: Mapping[Entry, int | None], *, announce: bool = False) -> list[Entry]:
        """Add pages for a source to fetch, each with a number that it has as its `total` while it waits.

        Returns those that were not in the ledger. Only with `announce` are they among the `changes`.
        """
        if not wanted:
            return []
        with self._database.write() as connection:
            return self._queue(connection, wanted, announce)

    def _queue(
        self, connection: Connection, wanted: Mapping[Entry, int | None], announce: bool
    ) -> list[Entry]:
        rows = [self._row(entry, WAITING, -1) | {"total": total} for entry, total in wanted.items()]
        if announce:
            last = self._next_sequence(connection, len(rows))
            for sequence, row in enumerate(rows, last - len(rows) + 1):
                row["sequence"] = sequence
        added = set(connection.scalars(self._add.returning(pages.c.key), rows))
        return [entry for entry, row in zip(wanted, rows, strict=True) if row["key"] in added]

    def queue_from(self, origin: Entry, wanted: Mapping[Entry, int | None]) -> int:
        """As `queue`. Returns how many pages `origin` has added by now, also in a run that was killed."""
        with self._database.write() as connection:
            added = len(self._queue(connection, wanted, False)) if wanted else 0
            # Until the page is done, its row has no other use for this column.
            tally = self._change.where(pages.c.state != DONE).values(requests=pages.c.requests + added)
            return connection.scalar(tally.returning(pages.c.requests), {"page": origin.key}) or 0

    def waiting(self, form: str, limit: int) -> list[Entry]:
        found = select(pages).filter_by(site=self._site, state=WAITING, form=form).limit(limit)
        with self._database.read() as connection:
            return [_change(row).entry for row in connection.execute(found)]

    def rows(self, entries: Iterable[Entry]) -> dict[Entry, Change]:
        """Those of a few hundred pages that are in the ledger."""
        keys = [entry.key for entry in entries]
        found = select(pages).where(pages.c.site == self._site, pages.c.key.in_(keys))
        with self._database.read() as connection:
            return {change.entry: change for change in map(_change, connection.execute(found))}

    def skip(self, entries: Iterable[Entry], *, is_unchanged: bool = False) -> int:
        """A few hundred pages that need not be fetched in this pass. Returns how many of them were waiting."""
        if not (keys := [entry.key for entry in entries]):
            return 0
        waiting = update(pages).filter_by(site=self._site, state=WAITING).where(pages.c.key.in_(keys))
        with self._database.write() as connection:
            skipped = waiting.values(state=SKIPPED, outcome=UNCHANGED if is_unchanged else None)
            return connection.execute(skipped).rowcount

    def open_details(self, state: str, limit: int | None = None) -> list[Change]:
        found = select(pages).filter_by(site=self._site, state=state, form=None).limit(limit)
        with self._database.read() as connection:
            return [_change(row) for row in connection.execute(found)]

    def count_details(self) -> int:
        """Those that wait."""
        found = select(func.count()).select_from(pages).filter_by(site=self._site, state=WAITING, form=None)
        with self._database.read() as connection:
            return connection.execute(found).scalar_one()

    def finish(self, connection: Connection, entry: Entry, result: Result, new: int, requests: int) -> None:
        """Call this in the transaction that stores the page's listings."""
        done = {
            "state": DONE,
            "job": self._job.id,
            "sequence": self._next_sequence(connection),
            "outcome": result.outcome,
            "error": result.error,
            "total": result.total,
            "listings": _pack(result.listings),
            "former": _pack(result.former),
            "new_listings": new,
            "requests": requests,
            "more": result.more,
            "following": result.following,
        }
        change = f"UPDATE pages SET {' = ?, '.join(done)} = ? {_ONE}"
        sql.run(connection, change, [(*done.values(), self._site, entry.key)])

    def fail(self, entry: Entry, error: str, weight: int = 1) -> None:
        with self._database.write() as connection:
            sequence = self._next_sequence(connection)
            failed = self._change.where(pages.c.state != DONE).values(failures=pages.c.failures + weight)
            connection.execute(
                failed, {"page": entry.key, "state": FAILED, "sequence": sequence, "error": error}
            )

    def reopen(self, entries: Iterable[Entry], error: str, weight: int = 1) -> None:
        """Pages that were closed on an answer which is no longer believed."""
        with self._database.write() as connection:
            for entry in entries:
                failed = {"state": FAILED, "failures": weight, "outcome": None, "error": f"{entry}: {error}"}
                sequence = self._next_sequence(connection)
                connection.execute(self._change, {"page": entry.key, "sequence": sequence, **failed})

    def forget(self, entries: Iterable[Entry]) -> None:
        """The failed pages of a way in that is given up, so that they do not count against another."""
        with self._database.write() as connection:
            for entry in entries:
                connection.execute(delete(pages).where(self._one), {"page": entry.key})

    def following(self, entry: Entry) -> str | None:
        with self._database.read() as connection:
            found = sql.rows(connection, f"SELECT following FROM pages {_ONE}", self._site, entry.key)
        return found[0][0] if found else None

    def result(self, entry: Entry) -> Result | None:
        """What the page held, or None if it is still to be fetched. A failed page counts as an error page."""
        with self._database.read() as connection:
            row = connection.execute(select(pages).where(self._one), {"page": entry.key}).first()
        return _change(row).result if row and row.state in (DONE, FAILED) else None

    def free_orphans(self) -> tuple[int, int]:
        """Free the pages of jobs that have died or ended. Returns how many live jobs hold some, and dead ones did."""
        with self._database.read() as connection:
            holders = connection.execute(self._holders).all()
        # Waiting jobs ask this often, and must not queue up with the writers for nothing.
        if all(map(is_alive, holders)):
            return len(holders), 0
        with self._database.write() as connection:
            holders = connection.execute(self._holders).all()
            dead = [job.id for job in holders if not is_alive(job)]
            orphans = (
                select(pages.c.key).filter_by(site=self._site, state=LEASED).where(pages.c.job.in_(dead))
            )
            for key in connection.scalars(orphans).all():
                freed = {"page": key, "state": WAITING, "sequence": self._next_sequence(connection)}
                connection.execute(self._change.where(pages.c.state == LEASED), freed)
        return len(holders) - len(dead), len(dead)

    def changes(self) -> Iterator[Change]:
        """What other jobs, past or present, did to result pages since the last call, oldest first."""
        while True:
            with self._database.read() as connection:
                rows = connection.execute(self._changes, {"seen": self._seen}).all()
            if not rows:
                return
            self._seen = rows[-1].sequence
            yield from (_change(row) for row in rows if row.job != self._job.id)

    def failures(self) -> list[Change]:
        found = select(pages).filter_by(site=self._site, state=FAILED).order_by(pages.c.sequence)
        with self._database.read() as connection:
            return [_change(row) for row in connection.execute(found)]


def rename_listings(connection: Connection, site: str, keys: Mapping[int, int]) -> None:
    """These listings have other keys now, by which an open pass must find them."""
    found = select(pages.c.key, pages.c.listings).filter_by(site=site)
    for page, packed in connection.execute(found).all() if keys else ():
        if not keys.keys().isdisjoint(old := _unpack(packed)):
            renamed = _pack([keys.get(key, key) for key in old])
            connection.execute(update(pages).filter_by(site=site, key=page).values(listings=renamed))


def _pack(keys: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(keys)}q", *keys)


def _unpack(packed: bytes | None) -> list[int]:
    return [key for (key,) in struct.iter_unpack("<q", packed or b"")]


def _change(row: Row[Any]) -> Change:
    query = tuple((name, value) for name, value in json.loads(row.query or "[]"))
    keys, former = _unpack(row.listings), _unpack(row.former)
    result = Result(row.outcome or "error", keys, row.total, row.more, error=row.error, former=former)
    return Change(Entry(row.form, query, row.number, row.url), row.state, row.failures, result)
