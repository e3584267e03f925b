"""For each wanted book and site, what the latest look-up came to."""

from collections.abc import Iterable
from dataclasses import asdict

from sqlalchemy import Connection, select

from olera_scrapy.integrate.wanted import Answer
from olera_scrapy.store.crawl_schema import lookups
from olera_scrapy.store.database import Database
from olera_scrapy.store.rows import storable


def keep_answers(database: Database, connection: Connection, answers: Iterable[Answer]) -> None:
    new = database.insert(lookups)
    changed = {name: new.excluded[name] for name in ("result", "cause", "asked_at", "tried_at")}
    if rows := [asdict(answer) | {"cause": storable(answer.cause)} for answer in answers]:
        connection.execute(new.on_conflict_do_update(index_elements=["site", "wanted"], set_=changed), rows)


def stored_answers(database: Database, site: str | None = None) -> list[Answer]:
    found = select(lookups).order_by(lookups.c.site)
    with database.read() as connection:
        rows = connection.execute(found if site is None else found.filter_by(site=site))
        return [Answer(**row) for row in rows.mappings()]
