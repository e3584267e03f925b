"""Sites, jobs, forms, the ledger, sample pages and the label-value table."""

from typing import Any

from alembic.operations import Operations
from sqlalchemy import JSON, BigInteger, Boolean, Column, Double, ForeignKey, Integer, LargeBinary, Text


def _required(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind, nullable=False) for name in names]


def _optional(kind: Any, *names: str) -> list[Column[Any]]:
    return [Column(name, kind) for name in names]


def _site(*, primary_key: bool = False) -> Column[str]:
    return Column("site", Text, ForeignKey("sites.name"), nullable=False, primary_key=primary_key)


def upgrade(op: Operations) -> None:
    op.create_table(
        "sites",
        Column("name", Text, primary_key=True),
        *_required(Text, "start"),
        *_required(Integer, "pass_number"),
        *_required(Double, "pass_started"),
        *_required(Boolean, "pass_finished", "one_start"),
        *_required(BigInteger, "sequence"),
        *_required(Double, "not_before"),
        *_optional(Double, "coverage"),
        *_optional(Text, "health", "rule"),
    )
    op.create_table(
        "jobs",
        Column("id", Integer, primary_key=True),
        _site(),
        *_required(Integer, "pass_number"),
        *_required(Text, "host"),
        *_required(Integer, "process"),
        *_required(Double, "started", "lease_until"),
        *_optional(Double, "ended"),
        *_optional(Text, "stop_reason", "message"),
        *_required(JSON, "counts"),
    )
    op.create_index("ix_jobs_site", "jobs", ["site"])
    op.create_table(
        "forms",
        _site(primary_key=True),
        Column("key", Text, primary_key=True),
        *_required(Text, "page", "method", "action"),
        *_required(JSON, "controls"),
    )
    op.create_table(
        "pages",
        _site(primary_key=True),
        Column("key", BigInteger, primary_key=True, autoincrement=False),
        *_optional(Text, "form", "query"),
        *_optional(Integer, "number"),
        *_optional(Text, "url"),
        *_required(Text, "state"),
        *_optional(Integer, "job"),
        *_required(BigInteger, "sequence"),
        *_required(Integer, "failures"),
        *_optional(Text, "outcome", "error"),
        *_optional(BigInteger, "total"),
        *_optional(LargeBinary, "listings"),
        *_required(Integer, "new_listings", "requests"),
        *_required(Boolean, "more"),
        *_optional(Text, "following"),
    )
    op.create_index("pages_by_sequence", "pages", ["site", "sequence"])
    op.create_index("pages_by_state", "pages", ["site", "state"])
    op.create_table(
        "samples",
        Column("id", Integer, primary_key=True),
        _site(),
        *_required(Text, "url"),
        *_required(Double, "fetched"),
        *_required(LargeBinary, "html"),
    )
    op.create_index("ix_samples_site", "samples", ["site"])
    op.create_table("labels", Column("label", Text, primary_key=True), *_required(Text, "concept", "source"))
    op.create_table(
        "concept_values",
        Column("concept", Text, primary_key=True),
        Column("value", Text, primary_key=True),
        *_required(Text, "source"),
        sqlite_with_rowid=False,
    )
