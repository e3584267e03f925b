"""A database holds one domain, and keeps its definition, so that reading needs no domain file."""

import json
from dataclasses import asdict, fields
from typing import Any, TypeVar

from olera_scrapy.domain.model import CONTRIBUTOR, Concept, Domain, Field, load_domain
from olera_scrapy.errors import StoreError
from olera_scrapy.store.database import Database
from olera_scrapy.store.sql import rows, run

T = TypeVar("T", Domain, Field, Concept)


def stored_domain(database: Database) -> Domain:
    """The domain of the database's records; books, if it has not been given one."""
    text = _definition(database)
    if text is None:
        return load_domain()
    data = json.loads(text)
    # A definition from before `within` is also from before contributors, whom an import would lose.
    if data["name"] == "books" and "within" not in data["fields"].get("author", ["within"]):
        data["fields"].setdefault(CONTRIBUTOR, asdict(load_domain().fields[CONTRIBUTOR]))
    data["fields"] = {name: _built(Field, each) for name, each in data["fields"].items()}
    data["concepts"] = {name: _built(Concept, each) for name, each in data["concepts"].items()}
    return _built(Domain, data)


def claim_domain(database: Database, domain: Domain) -> None:
    """Note that the database holds this domain, or refuse if it has records of another."""
    text = json.dumps(asdict(domain))
    if _definition(database) == text:
        return
    with database.write() as connection:
        for (held,) in rows(connection, "SELECT value FROM olera WHERE name = 'domain'"):
            name = json.loads(held)["name"]
            if name != domain.name and rows(connection, "SELECT 1 FROM listings LIMIT 1"):
                raise StoreError(
                    f"The database {database.name} holds {name}, not {domain.name}. "
                    "A database holds one domain: name another with --db."
                )
        sql = "INSERT INTO olera VALUES ('domain', ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value"
        run(connection, sql, [(text,)])


def _definition(database: Database) -> str | None:
    with database.read() as connection:
        return connection.exec_driver_sql("SELECT value FROM olera WHERE name = 'domain'").scalar()


def _built(kind: type[T], data: dict[str, Any]) -> T:
    known = {each.name for each in fields(kind)} & data.keys()
    given: dict[str, Any] = {it: tuple(data[it]) if isinstance(data[it], list) else data[it] for it in known}
    return kind(**given)
