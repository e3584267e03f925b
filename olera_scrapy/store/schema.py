"""The tables of the repository. A change here needs a revision in migrations/."""

from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    Index,
    Integer,
    MetaData,
    SmallInteger,
    Table,
    Text,
    event,
)

metadata = MetaData()

# Only a column of type INTEGER is SQLite's row id.
_ID = BigInteger().with_variant(Integer, "sqlite")

about = Table(
    "olera",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)
"""The revision of the schema, and the domain."""

listings = Table(
    "listings",
    metadata,
    Column("id", _ID, primary_key=True, autoincrement=False),
    Column("key", BigInteger, nullable=False),
    Column("book_id", BigInteger, nullable=False),
    Column("site", Text, nullable=False),
    Column("page", Text, nullable=False),
    Column("query", Text, nullable=False),
    Column("raw", Text, nullable=False),
    Column("clean", Text, nullable=False),
    Column("detail", Text),
    Column("found_at", Double, nullable=False),
    Column("changed_at", Double, nullable=False),
    Column("seen_at", Double, nullable=False),
    Column("gone", SmallInteger, nullable=False),
    Column("fields", Text),
    Index("listings_key", "key"),
    Index("listings_book", "book_id"),
    Index("listings_site", "site", "id"),
)
"""`raw`, `clean`, `detail` and `fields` are JSON. Offers that differ only in price or condition share a key.

`fields` names those that the run which last saw the row could read. Rows from before revision 3 have none.
"""

books = Table(
    "books",
    metadata,
    Column("id", _ID, primary_key=True, autoincrement=False),
    Column("identifier", Text),
    Column("weight", Integer, nullable=False),
    Column("terms", Text, nullable=False),
    Column("people", Text, nullable=False, server_default=""),
    Index("books_identifier", "identifier"),
)
"""A book's values are not stored: they are fused from its listings when it is read.

`identifier` is empty for a book that the user has decided on, and null for one that is held by matches alone.
"""

blocks = Table(
    "blocks",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("identified", SmallInteger, primary_key=True, autoincrement=False),
    Column("listing_id", BigInteger, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)
"""Only listings that share a key here are compared. `identified` is 2 for one that a decision places instead."""

claims = Table(
    "claims",
    metadata,
    Column("identifier", Text, primary_key=True),
    Column("book_id", BigInteger, primary_key=True, autoincrement=False),
    Index("claims_book", "book_id"),
)
"""The identifiers of the books that share one, or that the user has decided on."""

decisions = Table(
    "decisions",
    metadata,
    Column("id", _ID, primary_key=True, autoincrement=False),
    Column("action", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("pinned", Text),
)
"""`pinned` is JSON: one field and its value."""

decided = Table(
    "decided",
    metadata,
    Column("listing_id", BigInteger, primary_key=True, autoincrement=False),
    Column("decision_id", BigInteger, primary_key=True, autoincrement=False),
    Column("part", Integer, nullable=False),
    Index("decided_decision", "decision_id"),
)
"""The listings of one part are one book. A pin holds for the book of its first listing, by part and id."""

record_ids = Table(
    "record_ids",
    metadata,
    Column("key", BigInteger, primary_key=True, autoincrement=False),
    Column("listing_id", BigInteger, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)
"""Finds an imported listing by the hash of its site and its own record id."""

repairs = Table(
    "repairs",
    metadata,
    Column("site", Text, primary_key=True),
    Column("stamp", Text, nullable=False),
)
"""The repair that last wrote to a site's listings, until it is accepted or rejected."""

undo_log = Table(
    "undo_log",
    metadata,
    Column("listing_id", _ID, primary_key=True, autoincrement=False),
    Column("site", Text, nullable=False),
    Column("image", Text),
)
"""`image` is the listing's row before the repair, as a JSON array. A row that the repair made has none."""

history = Table(
    "history",
    metadata,
    Column("id", _ID, primary_key=True),
    Column("listing_id", BigInteger, nullable=False),
    Column("site", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("change", Text, nullable=False),
    Column("price", Text),
    Column("currency", Text),
    Column("availability", Text),
    Column("old_price", Text),
    Column("old_currency", Text),
    Column("old_availability", Text),
    Column("tentative", SmallInteger, nullable=False),
    Index("history_listing", "listing_id"),
    Index("history_site", "site", "at"),
)
"""A listing's values from the time `at`, and those before. A `tentative` row goes if the repair is rejected."""

latest_passes = Table(
    "latest_passes",
    metadata,
    Column("site", Text, primary_key=True),
    Column("began", Double, nullable=False),
    Column("readable", Text, nullable=False),
)
"""A crawl's pass, a look-up or an import. `readable` is JSON: since when prices and availability are read."""

_SEARCH_INDEX = {
    "sqlite": [
        "CREATE VIRTUAL TABLE book_index USING fts5(terms, content=books, content_rowid=id, "
        "detail=none, columnsize=0, tokenize=\"ascii tokenchars '_'\")"
    ],
    "postgresql": [
        "ALTER TABLE books ADD COLUMN vector tsvector "
        "GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED",
        "CREATE INDEX book_index ON books USING gin (vector) WITH (gin_pending_list_limit = 256)",
    ],
}


@event.listens_for(books, "after_create")
def _create_search_index(_: Table, connection: Connection, **__: object) -> None:
    for statement in _SEARCH_INDEX[connection.dialect.name]:
        connection.exec_driver_sql(statement)
