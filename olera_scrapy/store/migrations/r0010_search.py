"""What the search needs to forgive and to narrow."""

from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    pass
