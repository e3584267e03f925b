"""One job's membership of a site's crawl: its pass, its lease, and its turn to send a request."""

import os
import socket
import time
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, case, delete, select, update

from olera_scrapy.errors import InputError
from olera_scrapy.store.crawl_schema import jobs, pages, sites
from olera_scrapy.store.database import Database
from olera_scrapy.store.history import begin_pass
from olera_scrapy.store.sql import rows

LOOK_UP = " (look-up)"
"""After a site's name, it names the row under which the site's look-ups keep their passes, jobs and pages."""
_TAKE_TURN = "UPDATE sites SET not_before = ? WHERE name = ? AND not_before <= ? RETURNING name"


def is_alive(job: Row[Any]) -> bool:
    """A killed job on this machine is noticed at once; one elsewhere, when its lease runs out."""
    if job.ended is not None or job.lease_until < time.time():
        return False
    if job.host != socket.gethostname() or os.name != "posix":
        return True
    try:
        os.kill(job.process, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True


class Job:
    """Joins the site's open pass, or starts a new one if the last is finished.

    A look-up is always a new pass, in a ledger of its own. It shares only the site's pace with the harvests.
    """

    def __init__(
        self, database: Database, site: str, start: str, lease_seconds: float, *, look_up: bool = False
    ) -> None:
        self.database, self._lease_seconds = database, lease_seconds
        self.site, self._host = site + LOOK_UP * look_up, site
        self._site_row = update(sites).where(sites.c.name == self.site)
        self._pace_row = update(sites).where(sites.c.name == site)
        self.others: set[int] = set()
        """The other live jobs on this site, as of the last heartbeat."""
        self._turns_missed = 0
        self.started = now = time.time()
        with database.write() as connection:
            row = self._open_pass(connection, start, now)
            self.pass_number: int = row.pass_number
            self.pass_started: float = row.pass_started
            self.one_start: bool = row.one_start
            self.not_before = self._opens(connection)
            begin_pass(connection, site, self.pass_started)
            joined = jobs.insert().values(
                site=self.site,
                pass_number=self.pass_number,
                host=socket.gethostname(),
                process=os.getpid(),
                started=now,
                lease_until=now + lease_seconds,
                counts={},
            )
            self.id: int = connection.execute(joined.returning(jobs.c.id)).scalar_one()
        self.heartbeat({})

    def _open_pass(self, connection: Connection, start: str, now: float) -> Row[Any]:
        blank = {"pass_number": 0, "pass_started": now, "pass_finished": True, "sequence": 0, "not_before": 0}
        for name in sorted({self._host, self.site}):
            first = self.database.insert(sites).values(name=name, start=start, one_start=True, **blank)
            connection.execute(first.on_conflict_do_nothing())
        row = connection.execute(select(sites).filter_by(name=self.site).with_for_update()).one()
        one_start = row.one_start and (row.start == start or not row.pass_number)
        if is_look_up := self.site != self._host:
            host = connection.execute(select(sites).filter_by(name=self._host)).one()
            one_start = one_start and host.one_start and (host.start == start or not host.pass_number)
        change: dict[str, object] = {"start": start, "one_start": one_start}
        if is_look_up and any(
            map(is_alive, connection.execute(select(jobs).filter_by(site=self.site, ended=None)))
        ):
            raise InputError(f"Another look-up of {self._host} is running. Start this one when it has ended.")
        if row.pass_finished or is_look_up:
            connection.execute(delete(pages).filter_by(site=self.site))
            change |= {
                "pass_number": row.pass_number + 1,
                "pass_started": now,
                "pass_finished": False,
                "coverage": None,
            }
        return connection.execute(self._site_row.values(change).returning(sites)).one()

    def _opens(self, connection: Connection) -> float:
        return float(connection.execute(select(sites.c.not_before).filter_by(name=self._host)).scalar_one())

    def heartbeat(self, counts: Mapping[str, int], **site_values: object) -> None:
        """Renew the lease, publish the figures, and see who else is alive."""
        renewed = {"lease_until": time.time() + self._lease_seconds, "counts": dict(counts)}
        unended = select(jobs).where(jobs.c.site == self.site, jobs.c.ended.is_(None), jobs.c.id != self.id)
        with self.database.write() as connection:
            if site_values:
                connection.execute(self._site_row.values(site_values))
            connection.execute(update(jobs).filter_by(id=self.id).values(renewed))
            self.others = {job.id for job in connection.execute(unended) if is_alive(job)}

    def end(self, counts: Mapping[str, int], reason: str, message: str, *, pass_finished: bool) -> None:
        ended = {"ended": time.time(), "stop_reason": reason, "message": message, "counts": dict(counts)}
        with self.database.write() as connection:
            if pass_finished:
                this_pass = self._site_row.where(sites.c.pass_number == self.pass_number)
                connection.execute(this_pass.values(pass_finished=True))
            connection.execute(update(jobs).filter_by(id=self.id).values(ended))

    def take_turn(self, delay: float) -> float:
        """Take the site's next request and close it for `delay`; or else say how long to wait."""
        now = time.time()
        if now < self.not_before:
            return self.not_before - now
        if not delay and not self.others:
            return 0
        with self.database.write() as connection:
            if rows(connection, _TAKE_TURN, now + delay, self._host, now):
                self._turns_missed = 0
                self.not_before = now + delay + self._courtesy(delay)
                return 0
            opens = self._opens(connection)
        self._turns_missed += 1
        self.not_before = opens + self._courtesy(delay)
        return max(self.not_before - now, 0.001)

    def _courtesy(self, delay: float) -> float:
        """The job that has waited longest asks first. In a plain race, the one with most requests wins them all."""
        return min(delay / 4, 0.1) / (1 + self._turns_missed) if self.others else 0

    def pause(self, seconds: float) -> None:
        """Keep every job off the site, also one that starts later."""
        until = self.not_before = max(self.not_before, time.time() + seconds)
        later = case((sites.c.not_before > until, sites.c.not_before), else_=until)
        with self.database.write() as connection:
            connection.execute(self._pace_row.values(not_before=later))
