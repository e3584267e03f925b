"""What an OAI-PMH repository calls each listing, and when it was last harvested."""

from alembic.operations import Operations
from sqlalchemy import BigInteger, Column, ForeignKey, Integer, Text


def upgrade(op: Operations) -> None:
    op.create_table(
        "oai_records",
        Column("site", Text, ForeignKey("sites.name"), primary_key=True),
        Column("identifier", BigInteger, primary_key=True, autoincrement=False),
        Column("listing", BigInteger, primary_key=True, autoincrement=False),
        Column("pass_number", Integer, nullable=False),
        Column("stands", Integer, nullable=False),
    )
    op.create_table(
        "oai_harvests",
        Column("site", Text, ForeignKey("sites.name"), primary_key=True),
        Column("name", Text, primary_key=True),
        Column("pass_number", Integer, primary_key=True, autoincrement=False),
        Column("began", Text, nullable=False),
        Column("reason", Text),
    )
