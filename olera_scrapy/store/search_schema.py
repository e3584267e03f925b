"""What the search keeps beside the books' terms. All of it follows from the listings, and is made anew by a rebuild."""

from sqlalchemy import Column, Index, Integer, LargeBinary, Table, Text

from olera_scrapy.store.schema import metadata

# Words are read by their beginning, so they must be in the order of their characters.
_WORD = Text(collation="C").with_variant(Text, "sqlite")

search_words = Table(
    "search_words",
    metadata,
    Column("word", _WORD, primary_key=True),
    Column("prefix", Text, primary_key=True),
    Column("backwards", _WORD, nullable=False),
    Index("search_words_backwards", "backwards"),
    sqlite_with_rowid=False,
)
"""The words that a field has ever held, with the start of that field's terms."""

search_labels = Table(
    "search_labels",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("key", Text, nullable=False),
    Column("text", Text, nullable=False),
    Index("search_labels_key", "key", unique=True),
)
"""A number for each site, publisher, condition and currency. `text` is the first spelling that was met."""

search_shelves = Table(
    "search_shelves",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("books", LargeBinary, nullable=False),
    Column("offers", LargeBinary, nullable=False),
)
"""What results are narrowed and sorted by, packed as shelves.py says."""
