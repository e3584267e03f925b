"""What each site said when it was last asked for a wanted book."""

from alembic.operations import Operations
from sqlalchemy import Column, Double, Text


def upgrade(op: Operations) -> None:
    op.create_table(
        "lookups",
        Column("site", Text, primary_key=True),
        Column("wanted", Text, primary_key=True),
        Column("result", Text, nullable=False),
        Column("cause", Text, nullable=False),
        Column("asked_at", Double, nullable=False),
        Column("tried_at", Double),
    )
