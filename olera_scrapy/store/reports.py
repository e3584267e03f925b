"""What the ledger says of each site's latest pass."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, func, select

from olera_scrapy.store.crawl_schema import jobs, pages, sites
from olera_scrapy.store.database import Database
from olera_scrapy.store.fill import COMPARED_PASSES, FallenField, fallen_fields
from olera_scrapy.store.jobs import LOOK_UP, is_alive
from olera_scrapy.store.ledger import DONE, FAILED

CURVE_POINTS = 200
WAY = "way/"
"""Among a job's counts, it begins the one that names the way in."""
_ENDS = ("complete", "saturated", "no_more_queries", "exhausted", "answered", "covered")


@dataclass(frozen=True)
class SiteReport:
    """The one account of a pass: for the summary, `olera report`, the stats, the site's page and the exit status."""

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
    failures: tuple[str, ...]
    """Each failed page, with its address and why it failed."""
    refused_queries: int
    fallen_fields: tuple[FallenField, ...]
    nameless: int
    """Records without a name, whether they were stored by their identifier or dropped."""
    began: float = 0
    ended: float | None = None
    """Of the pass's last run, if that ended by itself."""
    way: str | None = None
    """The kind of the way in, where the pass has found one."""

    @property
    def repair_waits(self) -> bool:
        return self.health == "repaired"

    @property
    def is_rule_untried(self) -> bool:
        """Nothing speaks against the rule, but only because every page failed."""
        return self.health == "ok" and bool(self.failures) and not (self.valid_pages or self.detail_pages)

    @property
    def has_reached_end(self) -> bool:
        return self.stop_reason in _ENDS

    @property
    def is_clean(self) -> bool:
        """Whether the pass came to its end with nothing for a person to look into."""
        faults = self.failures or self.repair_waits or any(field.has_vanished for field in self.fallen_fields)
        return self.has_reached_end and not faults

    @property
    def findings(self) -> list[str]:
        """All but the failed pages, in words."""
        found = [
            f"The field {field.name} has {'vanished' if field.has_vanished else 'fallen'}: "
            f"{field.now:.0%} of the records have it, against {field.usual:.0%} before."
            for field in self.fallen_fields
        ]
        if self.repair_waits:
            found.append("A repair of the rule waits. Review it with `olera repair`.")
        if self.nameless:
            found.append(f"Records with no name: {self.nameless:,}. See the rule's fields with `olera show`.")
        return found

    @property
    def valid_share(self) -> float | None:
        return self.valid_pages / self.pages if self.pages else None


@dataclass(frozen=True)
class QueryYield:
    values: tuple[tuple[str, str], ...]
    pages: int
    new_listings: int


def site_reports(database: Database, site: str | None = None) -> list[SiteReport]:
    found = select(sites).where(sites.c.pass_number > 0).order_by(sites.c.name)
    with database.read() as connection:
        rows = connection.execute(found if site is None else found.filter_by(name=site)).all()
        return [_report(connection, row) for row in rows]


def _report(connection: Connection, site: Row[Any]) -> SiteReport:
    name = site.name
    recent = select(jobs).filter_by(site=name).where(jobs.c.pass_number >= site.pass_number - COMPARED_PASSES)
    runs, by_pass = [], defaultdict[int, Counter[str]](Counter)
    for run in connection.execute(recent.order_by("id")):
        by_pass[run.pass_number].update(run.counts)
        runs += [run] if run.pass_number == site.pass_number else []
    counts = by_pass.pop(site.pass_number)
    done, listed = pages.c.state == DONE, pages.c.form.is_not(None)
    asked = done & pages.c.url.is_(None)
    figures = select(
        func.count(pages.c.form.distinct()).filter(asked),
        func.count().filter(asked & (pages.c.number == 1)),
        func.count().filter(done & listed),
        func.count().filter(done & listed & (pages.c.outcome == "results")),
        func.count().filter(done & ~listed),
        func.count().filter(done & listed & (pages.c.outcome == "error")),
        func.coalesce(func.sum(pages.c.new_listings), 0),
    )
    filled, queries, fetched, valid, details, refused, new = connection.execute(
        figures.where(pages.c.site == name)
    ).one()
    failed = select(pages.c.error).filter_by(site=name, state=FAILED).order_by(pages.c.sequence)
    failures = tuple(connection.scalars(failed))
    running, last = any(map(is_alive, runs)), max(runs, key=lambda run: run.ended or run.started)
    died = "The last crawl was killed. The next run resumes."
    return SiteReport(
        site=name,
        start=site.start,
        pass_number=site.pass_number,
        forms_filled=counts["forms/filled"] if name.endswith(LOOK_UP) else filled,
        queries=queries,
        pages=fetched,
        valid_pages=valid,
        detail_pages=details,
        failed_pages=len(failures),
        requests=counts["requests"],
        new_listings=int(new),
        duplicates=counts["listings/duplicate"],
        coverage=site.coverage,
        health=site.health,
        running=running,
        stop_reason=None if running else last.stop_reason or "killed",
        message="Running." if running else last.message or died,
        failures=failures,
        refused_queries=refused,
        fallen_fields=tuple(fallen_fields(counts, list(by_pass.values()))),
        nameless=counts["listings/nameless"] + counts["listings/unusable"],
        began=site.pass_started,
        ended=None if running else last.ended,
        way=next((key.removeprefix(WAY) for key in reversed(counts) if key.startswith(WAY)), None),
    )


def stale_before(database: Database) -> dict[str, float]:
    """For each site whose last crawl stopped short: when that pass began. What it has not seen is stale."""
    others = jobs.alias()
    latest = select(func.max(others.c.id)).where(others.c.site == sites.c.name).scalar_subquery()
    runs = select(jobs, sites.c.pass_started).join_from(sites, jobs, jobs.c.id == latest)
    with database.read() as connection:
        return {
            run.site: run.pass_started
            for run in connection.execute(runs)
            if run.stop_reason not in _ENDS and not is_alive(run)
        }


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
        select(pages.c.query, func.count(), new).filter_by(site=site, state=DONE).where(pages.c.url.is_(None))
    )
    found = found.group_by(pages.c.form, pages.c.query).order_by(new.desc(), func.count().desc()).limit(limit)
    with database.read() as connection:
        return [
            QueryYield(tuple((name, value) for name, value in json.loads(query)), count, int(gained))
            for query, count, gained in connection.execute(found)
        ]
