"""What the database remembers of a site between crawls: its forms, sample pages and a rule that has no file."""

import time
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import delete, select, update

from olera_scrapy.domain.model import Record
from olera_scrapy.page import Page
from olera_scrapy.store import undo
from olera_scrapy.store.crawl_schema import forms, jobs, samples, sites
from olera_scrapy.store.database import Database
from olera_scrapy.store.jobs import LOOK_UP, is_alive
from olera_scrapy.store.rows import COLUMNS, ListingRow, storable
from olera_scrapy.store.sql import rows

SAMPLES_KEPT = 5


@dataclass(frozen=True)
class KnownForm:
    key: str
    page: str
    method: str
    action: str
    controls: Sequence[Sequence[str | None]]
    """Each control's name, label and concept."""
    tried: Mapping[str, str | None] = field(default_factory=dict)
    """For each box with an unknown label that a crawl has tried, the concept that it searches, if any."""


def _columns(form: KnownForm) -> dict[str, Any]:
    """A tried control has its finding as a fourth item."""
    controls = [
        [name, *rest, *([form.tried[name]] if name and name in form.tried else [])]
        for name, *rest in form.controls
    ]
    return {
        "key": form.key,
        "page": form.page,
        "method": form.method,
        "action": form.action,
        "controls": controls,
    }


def _known_form(row: Any) -> KnownForm:
    tried = {one[0]: one[3] for one in row.controls if len(one) > 3}
    return KnownForm(row.key, row.page, row.method, row.action, [one[:3] for one in row.controls], tried)


class SiteMemory:
    """A look-up keeps its forms apart, as a harvest takes known forms for a reason to search."""

    def __init__(self, database: Database, site: str, *, look_up: bool = False) -> None:
        self._database, self._site, self._searched = database, site, site + LOOK_UP * look_up
        self._names = site, site + LOOK_UP

    def forms(self) -> list[KnownForm]:
        with self._database.read() as connection:
            found = connection.execute(select(forms).filter_by(site=self._searched).order_by("page", "key"))
            return [_known_form(row) for row in found]

    def keep_forms(self, found: Sequence[KnownForm]) -> None:
        with self._database.write() as connection:
            stale = forms.c.key.not_in([form.key for form in found])
            connection.execute(delete(forms).filter_by(site=self._searched).where(stale))
            for form in sorted(found, key=lambda form: form.key):
                columns = _columns(form)
                new = self._database.insert(forms).values(site=self._searched, **columns)
                connection.execute(new.on_conflict_do_update(index_elements=["site", "key"], set_=columns))

    def samples(self) -> list[Page]:
        """Recent result pages, the newest first."""
        found = select(samples).filter_by(site=self._site).order_by(samples.c.id.desc())
        with self._database.read() as connection:
            return [Page(zlib.decompress(row.html).decode(), row.url) for row in connection.execute(found)]

    def records_before_repair(self) -> list[Record]:
        """The site's oldest listings, without what a repair that waits has changed or added."""
        with self._database.read() as connection:
            sql = f"SELECT {COLUMNS} FROM listings WHERE site = ? ORDER BY id LIMIT 50"
            found = list(map(ListingRow.read, rows(connection, sql, storable(self._site))))
            images = undo.images(connection, [row.id for row in found])
        return [before.raw for row in found if (before := images.get(row.id, row))]

    def keep_sample(self, page: Page) -> None:
        html = zlib.compress(page.html.encode("utf-8", "replace"))
        newest = select(samples.c.id).filter_by(site=self._site).order_by(samples.c.id.desc())
        older = (
            delete(samples).filter_by(site=self._site).where(samples.c.id.not_in(newest.limit(SAMPLES_KEPT)))
        )
        with self._database.write() as connection:
            connection.execute(
                samples.insert().values(site=self._site, url=page.url, fetched=time.time(), html=html)
            )
            connection.execute(older)

    def rule(self) -> str | None:
        with self._database.read() as connection:
            text: str | None = connection.scalar(select(sites.c.rule).filter_by(name=self._site))
        return text

    def keep_rule(self, text: str | None) -> None:
        with self._database.write() as connection:
            connection.execute(update(sites).filter_by(name=self._site).values(rule=text))

    def is_being_crawled(self) -> bool:
        with self._database.read() as connection:
            unended = select(jobs).filter_by(ended=None).where(jobs.c.site.in_(self._names))
            return any(map(is_alive, connection.execute(unended)))

    def end_review(self, *, accepted: bool, restart: bool = False) -> None:
        """No repair waits any more. With `restart`, the next crawl begins a new pass."""
        row = update(sites).where(sites.c.name.in_(self._names))
        with self._database.write() as connection:
            health = "ok" if accepted else "drift: its repair was rejected"
            connection.execute(row.filter_by(health="repaired").values(health=health))
            if restart:
                connection.execute(row.values(pass_finished=True))
