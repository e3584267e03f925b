"""What the user has decided about merges, books that share an identifier, and rows' own record ids."""

import json

from alembic.operations import Operations
from sqlalchemy import BigInteger, Column, Connection, Double, Integer, Text

from olera_scrapy.domain.text import comparable_code
from olera_scrapy.store.record_ids import record_key
from olera_scrapy.store.sql import rows, run


def upgrade(op: Operations) -> None:
    def key(name: str) -> Column[int]:
        return Column(name, BigInteger, primary_key=True, autoincrement=False)

    op.drop_index("books_identifier")
    op.create_index("books_identifier", "books", ["identifier"])
    op.create_table("claims", Column("identifier", Text, primary_key=True), key("book_id"))
    op.create_index("claims_book", "claims", ["book_id"])
    op.create_table(
        "decisions",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
        Column("action", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("pinned", Text),
    )
    op.create_table("decided", key("listing_id"), key("decision_id"), Column("part", Integer, nullable=False))
    op.create_index("decided_decision", "decided", ["decision_id"])
    op.create_table("record_ids", key("key"), key("listing_id"), sqlite_with_rowid=False)
    _note_record_ids(op.get_bind())
    _respell_codes(op.get_bind())


def _note_record_ids(connection: Connection) -> None:
    sql = "SELECT id, site, clean FROM listings WHERE id > ? AND clean LIKE ? ORDER BY id LIMIT 2000"
    last = 0
    while found := rows(connection, sql, last, '%"record id":%'):
        keys = [(record_key(site, json.loads(clean)), number) for number, site, clean in found]
        run(connection, "INSERT INTO record_ids VALUES (?, ?)", [each for each in keys if each[0]])
        last = found[-1][0]


def _respell_codes(connection: Connection) -> None:
    """New listings look their books up by the code without its spacing."""
    for (domain,) in rows(connection, "SELECT value FROM olera WHERE name = 'domain'"):
        kinds = [it["kind"] for it in json.loads(domain)["fields"].values() if it["role"] == "identifier"]
        sql = (
            "SELECT id, identifier FROM books WHERE id > ? AND identifier IS NOT NULL ORDER BY id LIMIT 2000"
        )
        last = 0
        while kinds[:1] == ["code"] and (found := rows(connection, sql, last)):
            codes = [(comparable_code(code) or code, number) for number, code in found]
            run(connection, "UPDATE books SET identifier = ? WHERE id = ?", codes)
            last = found[-1][0]
