"""The history of prices and availability, and each site's latest pass."""

from alembic.operations import Operations
from sqlalchemy import BigInteger, Column, Double, Integer, SmallInteger, Text


def upgrade(op: Operations) -> None:
    texts = ("price", "currency", "availability", "old_price", "old_currency", "old_availability")
    op.create_table(
        "history",
        Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
        Column("listing_id", BigInteger, nullable=False),
        Column("site", Text, nullable=False),
        Column("at", Double, nullable=False),
        Column("change", Text, nullable=False),
        *(Column(name, Text) for name in texts),
        Column("tentative", SmallInteger, nullable=False),
    )
    op.create_index("history_listing", "history", ["listing_id"])
    op.create_index("history_site", "history", ["site", "at"])
    op.create_table(
        "latest_passes",
        Column("site", Text, primary_key=True),
        Column("began", Double, nullable=False),
        Column("readable", Text, nullable=False),
    )
