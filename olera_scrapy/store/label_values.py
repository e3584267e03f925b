"""The task-specific database: what forms call each concept, and the values known for it."""

from collections.abc import Iterable, Iterator

from sqlalchemy import Connection, delete, func, select

from olera_scrapy.domain import Domain
from olera_scrapy.domain.text import squeeze
from olera_scrapy.store.crawl_schema import concept_values, labels
from olera_scrapy.store.database import Database
from olera_scrapy.store.sql import run

SEED = "built-in"
USER = "user"
# Nobody types more into a search box, and PostgreSQL cannot index much more.
MAX_LENGTH = 200


def fit(text: str) -> str:
    return squeeze(text.replace("\x00", ""))[:MAX_LENGTH]


class LabelValues:
    """Every label and value has a source: `built-in`, `user`, or the site that showed it."""

    def __init__(self, database: Database, domain: Domain) -> None:
        self._database, self._domain = database, domain

    def seed(self) -> None:
        """Start an empty table from the domain's seeds. Seeds that the user removed stay removed."""
        with self._database.write() as connection:
            if connection.scalar(select(concept_values.c.concept).limit(1)) is None:
                concepts = self._domain.concepts.values()
                self.add_values(connection, ((c.name, seed, SEED) for c in concepts for seed in c.seeds))

    def add_values(self, connection: Connection, rows: Iterable[tuple[str, str, str]]) -> None:
        """Rows of concept, value and source. A known value keeps its source."""
        # In one order, so that two jobs cannot deadlock.
        fitted = sorted({(concept, fit(value), source) for concept, value, source in rows})
        sql = "INSERT INTO concept_values (concept, value, source) VALUES (?, ?, ?) ON CONFLICT DO NOTHING"
        run(connection, sql, [row for row in fitted if row[1]])

    def add_user_values(self, concept: str, values: Iterable[str]) -> None:
        wanted = sorted(set(map(fit, values)) - {""})
        adopt = self._database.insert(concept_values).on_conflict_do_update(
            index_elements=["concept", "value"], set_={"source": USER}
        )
        if rows := [{"concept": concept, "value": value, "source": USER} for value in wanted]:
            with self._database.write() as connection:
                connection.execute(adopt, rows)

    def add_label(self, label: str, concept: str, source: str) -> None:
        """The user's word replaces what a site taught, never the other way round."""
        statement = self._database.insert(labels).values(label=fit(label), concept=concept, source=source)
        if source == USER:
            change = {"concept": concept, "source": USER}
            statement = statement.on_conflict_do_update(index_elements=["label"], set_=change)
        else:
            statement = statement.on_conflict_do_nothing()
        with self._database.write() as connection:
            connection.execute(statement)

    def remove_value(self, concept: str, value: str) -> bool:
        found = (concept_values.c.concept == concept) & (concept_values.c.value == fit(value))
        with self._database.write() as connection:
            return connection.execute(delete(concept_values).where(found)).rowcount > 0

    def remove_label(self, concept: str, label: str) -> bool:
        found = (labels.c.concept == concept) & (labels.c.label == fit(label))
        with self._database.write() as connection:
            return connection.execute(delete(labels).where(found)).rowcount > 0

    def labels(self) -> dict[str, str]:
        """The concept of each label that was learned or added. The domain file holds the others."""
        with self._database.read() as connection:
            return {row.label: row.concept for row in connection.execute(select(labels).order_by("label"))}

    def values(self, concept: str) -> Iterator[tuple[str, str]]:
        """Each value with its source."""
        found = select(concept_values.c.value, concept_values.c.source).filter_by(concept=concept)
        with self._database.read() as connection:
            for row in connection.execute(found.order_by("value").execution_options(yield_per=1000)):
                yield row.value, row.source

    def given(self, concept: str, source: str) -> list[str]:
        found = select(concept_values.c.value).filter_by(concept=concept, source=source).order_by("value")
        with self._database.read() as connection:
            return list(connection.scalars(found))

    def harvested(self, concept: str, limit: int) -> list[str]:
        """A sample of the values that sites showed."""
        found = select(concept_values.c.value).filter_by(concept=concept)
        found = found.where(concept_values.c.source.not_in([SEED, USER]))
        with self._database.read() as connection:
            return list(connection.scalars(found.order_by(func.random()).limit(limit)))

    def counts(self) -> dict[str, int]:
        found = select(concept_values.c.concept, func.count().label("number")).group_by("concept")
        with self._database.read() as connection:
            return {row.concept: row.number for row in connection.execute(found)}
