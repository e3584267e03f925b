"""What the search needs to forgive and to narrow."""

from alembic.operations import Operations
from sqlalchemy import Column, Integer, LargeBinary, Text


def upgrade(op: Operations) -> None:
    word = Text(collation="C").with_variant(Text, "sqlite")
    op.add_column("books", Column("people", Text, nullable=False, server_default=""))
    op.create_table(
        "search_words",
        Column("word", word, primary_key=True),
        Column("prefix", Text, primary_key=True),
        Column("backwards", word, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("search_words_backwards", "search_words", ["backwards"])
    op.create_table(
        "search_labels",
        Column("id", Integer, primary_key=True, autoincrement=False),
        *(Column(name, Text, nullable=False) for name in ("key", "text")),
    )
    op.create_index("search_labels_key", "search_labels", ["key"], unique=True)
    op.create_table(
        "search_shelves",
        Column("id", Integer, primary_key=True, autoincrement=False),
        *(Column(name, LargeBinary, nullable=False) for name in ("books", "offers")),
    )
    # The next `Repository` indexes the books, with the code and the schema of its own day.
    op.execute("INSERT INTO olera VALUES ('index', 'outdated')")
