"""The keys that a page's listings had earlier in the pass."""

from alembic.operations import Operations
from sqlalchemy import Column, LargeBinary


def upgrade(op: Operations) -> None:
    op.add_column("pages", Column("former", LargeBinary))
