"""Bringing a database to the current schema.

Revisions are modules named in a list, not files found by Alembic, so that they run from a zip egg.
Each has `upgrade(op)`, which gets Alembic's operations.
"""

from importlib import import_module

from sqlalchemy import Connection

from olera_scrapy.store.schema import about, metadata

REVISIONS = (
    "r0001_repository",
    "r0002_crawl",
    "r0003_undo",
    "r0004_former_keys",
    "r0005_oai",
    "r0006_history",
    "r0007_lookups",
    "r0008_freshness",
    "r0009_decisions",
    "r0010_search",
)
"""A database's revision is how many of these it has had."""

TABLE_MODULES = ("schema", "crawl_schema", "search_schema")
"""The modules of olera_scrapy.store that add tables to `metadata`."""


def create(connection: Connection) -> None:
    """Make the current schema at once, which spares a first crawl the time of loading Alembic."""
    for name in TABLE_MODULES:
        import_module(f"olera_scrapy.store.{name}")
    metadata.create_all(connection, checkfirst=False)
    _stamp(connection)


def upgrade(connection: Connection, revision: int) -> None:
    """Run the revisions after `revision`, in the caller's transaction."""
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    operations = Operations(MigrationContext.configure(connection))
    for name in REVISIONS[revision:]:
        import_module(f"{__name__}.{name}").upgrade(operations)
    _stamp(connection)


def _stamp(connection: Connection) -> None:
    connection.execute(about.delete().where(about.c.name == "revision"))
    connection.execute(about.insert().values(name="revision", value=str(len(REVISIONS))))
