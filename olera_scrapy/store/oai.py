"""What a harvest by OAI-PMH must remember: each record's listing, and when the last whole harvest began."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from hashlib import blake2b

from sqlalchemy import func, select, update

from olera_scrapy.store.crawl_schema import oai_harvests, oai_records
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.sql import run

NO_LISTING = 0


@dataclass(frozen=True)
class Finished:
    began: str
    reason: str


class OaiMemory:
    """`name` tells a list from those of another set, format or rule. Any write may be repeated."""

    def __init__(self, job: Job, name: str) -> None:
        self._database, self._site, self._pass = job.database, job.site, job.pass_number
        self._list = {"site": job.site, "name": name}

    def last_finished(self) -> Finished | None:
        earlier = select(oai_harvests).filter_by(**self._list).where(oai_harvests.c.pass_number < self._pass)
        found = earlier.where(oai_harvests.c.reason.is_not(None)).order_by(oai_harvests.c.pass_number.desc())
        with self._database.read() as connection:
            row = connection.execute(found).first()
        return Finished(row.began, row.reason) if row else None

    def begin(self, response_date: str) -> None:
        new = self._database.insert(oai_harvests).values(
            **self._list, pass_number=self._pass, began=response_date
        )
        with self._database.write() as connection:
            connection.execute(new.on_conflict_do_nothing())

    def finish(self, reason: str) -> None:
        this = update(oai_harvests).filter_by(**self._list, pass_number=self._pass)
        with self._database.write() as connection:
            connection.execute(this.values(reason=reason))

    def keep(self, listings: Mapping[str, int]) -> None:
        """By identifier, the listing that each record stands for now."""
        rows = [(self._site, _hashed(name), key, self._pass) for name, key in listings.items()]
        with self._database.write() as connection:
            sql = "UPDATE oai_records SET stands = 0 WHERE site = ? AND identifier = ?"
            run(connection, sql, [row[:2] for row in rows])
            sql = (
                "INSERT INTO oai_records VALUES (?, ?, ?, ?, 1) ON CONFLICT (site, identifier, listing) "
                "DO UPDATE SET pass_number = excluded.pass_number, stands = 1"
            )
            run(connection, sql, rows)

    def meet(self, identifiers: Iterable[str]) -> None:
        """These records are still there."""
        names = [(self._site, _hashed(name)) for name in identifiers]
        with self._database.write() as connection:
            sql = "UPDATE oai_records SET pass_number = ? WHERE site = ? AND identifier = ?"
            run(connection, sql, [(self._pass, *name) for name in names])
            sql = (
                f"INSERT INTO oai_records SELECT ?, ?, {NO_LISTING}, ?, 1 "
                "WHERE NOT EXISTS (SELECT 1 FROM oai_records WHERE site = ? AND identifier = ?) ON CONFLICT DO NOTHING"
            )
            run(connection, sql, [(*name, self._pass, *name) for name in names])

    def met(self) -> int:
        """How many records this pass has met, deleted ones too."""
        count = select(func.count(oai_records.c.identifier.distinct()))
        with self._database.read() as connection:
            return connection.scalar(count.filter_by(site=self._site, pass_number=self._pass)) or 0

    def drop_unmet(self) -> None:
        unmet = update(oai_records).filter_by(site=self._site).where(oai_records.c.pass_number < self._pass)
        with self._database.write() as connection:
            connection.execute(unmet.values(stands=0))

    def abandoned(self) -> list[int]:
        """The listings for which no record stands any more."""
        listing = oai_records.c.listing
        found = select(listing).filter_by(site=self._site).group_by(listing)
        with self._database.read() as connection:
            return list(connection.scalars(found.having(func.max(oai_records.c.stands) == 0)))


def _hashed(identifier: str) -> int:
    return int.from_bytes(blake2b(identifier.encode(errors="replace"), digest_size=8).digest(), signed=True)
