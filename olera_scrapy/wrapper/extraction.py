"""What the rest of the product knows of an extractor, whatever it finds its records by."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from olera_scrapy.domain.model import Record
from olera_scrapy.page import Page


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
    """How many of the records did not fit the rule exactly, and were matched approximately."""


class RecordExtractor(Protocol):
    """A page in, records out. It is all that a crawl, the item loader and the drift check ask of a rule."""

    @property
    def fields(self) -> tuple[str, ...]:
        """The names that its records can have."""

    @property
    def profiles(self) -> Mapping[str, Profile]:
        """By field. Drift is a departure from these."""

    @property
    def single(self) -> bool:
        """Whether it takes one record from a page."""

    def extract(self, page: Page) -> list[Record]:
        """The page's records, in page order."""

    def run(self, page: Page) -> Extraction:
        """The same records, and how well they fitted."""
