"""What tells a later pass that a page has not changed."""

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Column, Double, ForeignKey, Integer, LargeBinary, Text


def upgrade(op: Operations) -> None:
    op.create_table(
        "copies",
        Column("site", Text, ForeignKey("sites.name"), primary_key=True),
        Column("entry", BigInteger, primary_key=True, autoincrement=False),
        Column("address", BigInteger, primary_key=True, autoincrement=False),
        Column("pass_number", Integer, nullable=False),
        Column("headers", JSON, nullable=False),
        Column("body", LargeBinary, nullable=False),
    )
    op.create_table(
        "stamps",
        Column("site", Text, ForeignKey("sites.name"), primary_key=True),
        Column("entry", BigInteger, primary_key=True, autoincrement=False),
        Column("lastmod", BigInteger, nullable=False),
        Column("rule", Text, nullable=False),
        Column("pass_number", Integer, nullable=False),
        Column("read_at", Double, nullable=False),
    )
