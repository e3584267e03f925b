"""The `lastmod` of each record's page at its last reading. The ledger has today's, as a waiting page's total."""

import time
from collections.abc import Iterable

from sqlalchemy import Connection, delete, select, update

from olera_scrapy.store.crawl_schema import pages, stamps
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.ledger import SKIPPED, UNCHANGED, WAITING, Entry

LONGEST_UNREAD = 30 * 24 * 3600
MOST_PASSES_UNREAD = 10


class Stamps:
    def __init__(self, job: Job) -> None:
        self._job, self._database = job, job.database

    def unchanged(self, entries: Iterable[Entry], rule: str) -> list[Entry]:
        """Those of a few hundred pages that wait and need not be read, the longest unread first."""
        job, by_key = self._job, {entry.key: entry for entry in entries}
        same_page = (pages.c.site == stamps.c.site) & (pages.c.key == stamps.c.entry)
        found = (
            select(stamps.c.entry)
            .join(pages, same_page)
            .where(stamps.c.site == job.site, stamps.c.entry.in_(by_key), stamps.c.rule == rule)
            .where(pages.c.state == WAITING, pages.c.total == stamps.c.lastmod)
            .where(stamps.c.read_at > time.time() - LONGEST_UNREAD)
            .where(stamps.c.pass_number > job.pass_number - MOST_PASSES_UNREAD)
            .order_by(stamps.c.read_at)
        )
        with self._database.read() as connection:
            return [by_key[key] for key in connection.scalars(found)]

    def renew(self, connection: Connection, entry: Entry, rule: str, *, has_records: bool) -> bool:
        """Call this before the page is closed. Returns whether its `lastmod` said that it had not changed."""
        job, now = self._job, time.time()
        lastmod = connection.scalar(select(pages.c.total).filter_by(site=job.site, key=entry.key))
        place = {"site": job.site, "entry": entry.key}
        old = None
        if job.pass_number > 1:
            old = connection.execute(delete(stamps).filter_by(**place).returning(stamps)).first()
        # On the day of its lastmod, a page may change again under the same date.
        if has_records and lastmod and lastmod < now:
            new = {"lastmod": lastmod, "rule": rule, "pass_number": job.pass_number, "read_at": now}
            connection.execute(self._database.insert(stamps).on_conflict_do_nothing(), place | new)
        return old is not None and (old.lastmod, old.rule) == (lastmod, rule)

    def void(self, connection: Connection) -> int:
        """The skipped pages wait again, and no more are skipped in this pass. Gives their number."""
        job = self._job
        connection.execute(
            delete(stamps).filter_by(site=job.site).where(stamps.c.pass_number < job.pass_number)
        )
        skipped = update(pages).filter_by(site=job.site, state=SKIPPED, outcome=UNCHANGED)
        return connection.execute(skipped.values(state=WAITING, outcome=None)).rowcount
