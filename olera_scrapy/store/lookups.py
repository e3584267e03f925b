"""For each wanted book and site, what the latest look-up came to."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict

from sqlalchemy import Connection, select

from olera_scrapy.integrate.wanted import LookupAnswer, WantedList
from olera_scrapy.store.crawl_schema import lookups
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Repository, StoredListing
from olera_scrapy.store.rows import storable


def keep_answers(database: Database, connection: Connection, answers: Iterable[LookupAnswer]) -> None:
    new = database.insert(lookups)
    changed = {name: new.excluded[name] for name in ("result", "cause", "asked_at", "tried_at")}
    if rows := [asdict(answer) | {"cause": storable(answer.cause)} for answer in answers]:
        connection.execute(new.on_conflict_do_update(index_elements=["site", "wanted"], set_=changed), rows)


def stored_answers(database: Database, site: str | None = None) -> list[LookupAnswer]:
    found = select(lookups).order_by(lookups.c.site)
    with database.read() as connection:
        rows = connection.execute(found if site is None else found.filter_by(site=site))
        return [LookupAnswer(**row) for row in rows.mappings()]


def wanted_listings(
    repository: Repository, wanted: WantedList, site: str | None
) -> dict[str, list[StoredListing]]:
    """By the books' keys. A listing without an ISBN counts too if it has been merged with one that has it."""
    found, merged = defaultdict(list), {}
    for listing in repository.listings():
        for book in wanted.offered_by(listing.values):
            found[book.key].append(listing)
            if book.isbn and "isbn" in listing.values:
                merged[book.key] = listing.book_id
    for key, number in merged.items():
        others = whole.listings if (whole := repository.book(number)) else ()
        found[key] += [one for one in others if "isbn" not in one.values and one not in found[key]]
    return {key: [one for one in listings if site in (None, one.site)] for key, listings in found.items()}
