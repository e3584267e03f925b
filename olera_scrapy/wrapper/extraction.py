"""What the rest of the product knows of an extractor, whatever it finds its records by."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from olera_scrapy.domain.model import Record


@dataclass(frozen=True)
class Profile:
    """What a field's values looked like when the rule was made."""

    fill: float
    confidence: float | None = None
    shape: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Extraction:
    records: list[Record]
    fallbacks: int
    """How many of the records were no instance of a signature, and were matched approximately."""
