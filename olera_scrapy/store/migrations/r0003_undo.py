"""The undo log of repairs, and the fields that each listing was read with."""

from alembic.operations import Operations
from sqlalchemy import BigInteger, Column, Integer, Text


def upgrade(op: Operations) -> None:
    row_id = BigInteger().with_variant(Integer, "sqlite")
    op.add_column("listings", Column("fields", Text))
    op.create_table("repairs", Column("site", Text, primary_key=True), Column("stamp", Text, nullable=False))
    op.create_table(
        "undo_log",
        Column("listing_id", row_id, primary_key=True, autoincrement=False),
        Column("site", Text, nullable=False),
        Column("image", Text),
    )
