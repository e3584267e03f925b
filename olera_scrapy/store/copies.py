"""The pages that came with an ETag or a Last-Modified, to be read again when the site answers 304."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import delete, func, select

from olera_scrapy.store.crawl_schema import copies
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.ledger import Entry

MOST_BYTES = 200 * 2**20
"""Of one site, compressed."""
KEPT_PASSES = 10
# The row that says that the site's validators have proved false. It lapses as a copy does.
_DISTRUST = 0


@dataclass(frozen=True)
class Copy:
    headers: Mapping[str, str]
    body: bytes


class Copies:
    def __init__(self, job: Job) -> None:
        self._job, self._database, self._own = job, job.database, copies.c.site == job.site
        lapsed = copies.c.pass_number < job.pass_number - KEPT_PASSES
        with self._database.write() as connection:
            connection.execute(delete(copies).where(self._own, lapsed))
            size = connection.scalar(select(func.sum(func.length(copies.c.body))).where(self._own))
            mark = select(copies.c.entry).where(self._own).filter_by(entry=_DISTRUST)
            self.is_trusted = connection.scalar(mark) is None
        self._size, self._had_none = int(size or 0), size is None

    def find(self, entry: Entry, url: str) -> Copy | None:
        if self._had_none:
            return None
        found = select(copies).where(self._own).filter_by(entry=entry.key, address=Entry(url=url).key)
        with self._database.read() as connection:
            row = connection.execute(found).first()
        return Copy(row.headers, zlib.decompress(row.body)) if row else None

    def keep(self, entry: Entry, pages: Mapping[str, Copy | None]) -> None:
        """By their URLs, in place of those that were kept."""
        with self._database.write() as connection:
            for url, copy in pages.items():
                place = {"site": self._job.site, "entry": entry.key, "address": Entry(url=url).key}
                gone = delete(copies).filter_by(**place).returning(func.length(copies.c.body))
                self._size -= connection.scalar(gone) or 0
                if copy and self._size < MOST_BYTES:
                    self._size += len(body := zlib.compress(copy.body, 3))
                    kept = {"pass_number": self._job.pass_number, "headers": dict(copy.headers), "body": body}
                    connection.execute(self._database.insert(copies).on_conflict_do_nothing(), place | kept)

    def drop(self, entry: Entry) -> None:
        if not self._had_none:
            with self._database.write() as connection:
                connection.execute(delete(copies).where(self._own).filter_by(entry=entry.key))

    def distrust(self) -> None:
        self.is_trusted, job = False, self._job
        mark = {"site": job.site, "entry": _DISTRUST, "address": 0, "pass_number": job.pass_number}
        with self._database.write() as connection:
            connection.execute(delete(copies).where(self._own))
            new = self._database.insert(copies).on_conflict_do_nothing()
            connection.execute(new, mark | {"headers": {}, "body": b""})
