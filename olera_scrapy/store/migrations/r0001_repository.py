"""Listings, books, blocks and the search index."""

from alembic.operations import Operations
from sqlalchemy import BigInteger, Column, Double, Integer, SmallInteger, Text


def upgrade(op: Operations) -> None:
    row_id = BigInteger().with_variant(Integer, "sqlite")
    op.create_table("olera", Column("name", Text, primary_key=True), Column("value", Text, nullable=False))
    op.create_table(
        "listings",
        Column("id", row_id, primary_key=True, autoincrement=False),
        *(Column(name, BigInteger, nullable=False) for name in ("key", "book_id")),
        *(Column(name, Text, nullable=False) for name in ("site", "page", "query", "raw", "clean")),
        Column("detail", Text),
        *(Column(name, Double, nullable=False) for name in ("found_at", "changed_at", "seen_at")),
        Column("gone", SmallInteger, nullable=False),
    )
    op.create_index("listings_key", "listings", ["key"])
    op.create_index("listings_book", "listings", ["book_id"])
    op.create_index("listings_site", "listings", ["site", "id"])
    op.create_table(
        "books",
        Column("id", row_id, primary_key=True, autoincrement=False),
        Column("identifier", Text),
        Column("weight", Integer, nullable=False),
        Column("terms", Text, nullable=False),
    )
    op.create_index("books_identifier", "books", ["identifier"], unique=True)
    op.create_table(
        "blocks",
        Column("key", BigInteger, primary_key=True, autoincrement=False),
        Column("identified", SmallInteger, primary_key=True, autoincrement=False),
        Column("listing_id", BigInteger, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE book_index USING fts5(terms, content=books, content_rowid=id, "
            "detail=none, columnsize=0, tokenize=\"ascii tokenchars '_'\")"
        )
    else:
        op.execute(
            "ALTER TABLE books ADD COLUMN vector tsvector "
            "GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED"
        )
        op.execute("CREATE INDEX book_index ON books USING gin (vector) WITH (gin_pending_list_limit = 256)")
