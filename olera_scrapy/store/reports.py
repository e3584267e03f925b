"""What the ledger says of each site's latest pass."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, func, select

from olera_scrapy.store.crawl_schema import jobs, pages, sites
from olera_scrapy.store.database import Database
from olera_scrapy.store.jobs import is_alive
from olera_scrapy.store.ledger import DONE, FAILED

CURVE_POINTS = 200


@dataclass(frozen=True)
class SiteReport:
    site: str
    start: str
    pass_number: int
    forms_filled: int
    queries: int
    pages: int
    valid_pages: int
    detail_pages: int
    failed_pages: int
    requests: int
    new_listings: int
    duplicates: int
    coverage: float | None
    health: str | None
    running: bool
    stop_reason: str | None
    message: str

    @property
    def valid_share(self) -> float | None:
        return self.valid_pages / self.pages if self.pages else None


@dataclass(frozen=True)
class QueryYield:
    values: tuple[tuple[str, str], ...]
    pages: int
    new_listings: int


def site_reports(database: Database, site: str | None = None) -> list[SiteReport]:
    found = select(sites).order_by(sites.c.name)
    with database.read() as connection:
        rows = connection.execute(found if site is None else found.filter_by(name=site)).all()
        return [_report(connection, row) for row in rows]


def _report(connection: Connection, site: Row[Any]) -> SiteReport:
    name = site.name
    runs = connection.execute(
        select(jobs).filter_by(site=name, pass_number=site.pass_number).order_by("id")
    ).all()
    counts = sum((Counter(run.counts) for run in runs), Counter[str]())
    done, listed = pages.c.state == DONE, pages.c.form.is_not(None)
    figures = select(
        func.count(pages.c.form.distinct()).filter(done),
        func.count().filter(done & (pages.c.number == 1)),
        func.count().filter(done & listed),
        func.count().filter(done & listed & (pages.c.outcome == "results")),
        func.count().filter(done & ~listed),
        func.count().filter(pages.c.state == FAILED),
        func.coalesce(func.sum(pages.c.new_listings), 0),
    )
    filled, queries, fetched, valid, details, failed, new = connection.execute(
        figures.where(pages.c.site == name)
    ).one()
    running, last = any(map(is_alive, runs)), max(runs, key=lambda run: run.ended or run.started)
    died = "The last crawl was killed. The next run resumes."
    return SiteReport(
        site=name,
        start=site.start,
        pass_number=site.pass_number,
        forms_filled=filled,
        queries=queries,
        pages=fetched,
        valid_pages=valid,
        detail_pages=details,
        failed_pages=failed,
        requests=counts["requests"],
        new_listings=int(new),
        duplicates=counts["listings/duplicate"],
        coverage=site.coverage,
        health=site.health,
        running=running,
        stop_reason=None if running else last.stop_reason or "killed",
        message="Running." if running else last.message or died,
    )


def growth(database: Database, site: str) -> list[tuple[int, int]]:
    """Points of (requests, distinct listings seen) along the latest pass."""
    steps = (
        select(pages.c.requests, pages.c.listings).filter_by(site=site, state=DONE).order_by(pages.c.sequence)
    )
    points, seen = [(0, 0)], set[bytes]()
    with database.read() as connection:
        for requests, keys in connection.execute(steps.execution_options(yield_per=1000)):
            seen.update(keys[i : i + 8] for i in range(0, len(keys), 8))
            points.append((points[-1][0] + requests, len(seen)))
    return [*points[: -1 : len(points) // CURVE_POINTS + 1], points[-1]]


def best_queries(database: Database, site: str, limit: int = 10) -> list[QueryYield]:
    new = func.sum(pages.c.new_listings)
    found = (
        select(pages.c.query, func.count(), new)
        .filter_by(site=site, state=DONE)
        .where(pages.c.form.is_not(None))
    )
    found = found.group_by(pages.c.form, pages.c.query).order_by(new.desc(), func.count().desc()).limit(limit)
    with database.read() as connection:
        return [
            QueryYield(tuple((name, value) for name, value in json.loads(query)), count, int(gained))
            for query, count, gained in connection.execute(found)
        ]


def failed_pages(database: Database, site: str) -> list[str]:
    """Why each failed page failed."""
    with database.read() as connection:
        return list(connection.scalars(select(pages.c.error).filter_by(site=site, state=FAILED)))
