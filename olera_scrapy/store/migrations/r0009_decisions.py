"""What the user has decided about merges."""

from alembic.operations import Operations


def upgrade(op: Operations) -> None:
    pass
