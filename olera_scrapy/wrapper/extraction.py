"""What the rest of the product knows of an extractor, whatever it finds its records by."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from olera_scrapy.domain.model import NO_URL, TITLE_URL, Record
from olera_scrapy.domain.prices import parse_currency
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
    html: str = field(default="", compare=False, repr=False)
    spans: tuple[tuple[int, int], ...] = field(default=(), compare=False, repr=False)
    """Where each record's block stands in `html`. One that is spread over its page begins at -1."""
    end: int = field(default=0, compare=False, repr=False)
    """Where a list's last record ends, whose block may run on to the end of the page. 0 if unknown."""

    @property
    def frame(self) -> str:
        """The markup before and after the records, with their number in between. "" if they are no list."""
        if not self.end:
            return ""
        return f"{self.html[: self.spans[0][0]]}\0{len(self.spans)}\0{self.html[self.end :]}"


class Offered(Record):
    """A title's record with its main offer's values, which also knows all its offers."""

    offers: list[Record]
    """A whole record for each, the main one first."""
    is_whole: bool
    """The site shows a title's offers together, so it has no others."""


def offers_of(record: Record) -> list[Record]:
    return record.offers if isinstance(record, Offered) else [record]


def with_offers(title: Record, offers: Sequence[Record], is_whole: bool) -> Record:
    """What the title's record says of a price is the main offer's alone, or nobody's."""
    if not offers:
        return title
    own = {name for offer in offers for name in offer} - {"url", "currency"}
    shared = {name: value for name, value in title.items() if name not in own}
    record = Offered(
        {name: it for name, it in (title | offers[0]).items() if name in shared or name in offers[0]}
    )
    record.update({"url": title["url"]} if "url" in title else {})
    first = parse_currency(str(offers[0]["price"]))
    record.offers, record.is_whole = [], is_whole
    for offer in offers:
        is_foreign = parse_currency(str(offer["price"])) != first
        others = {"currency"} if is_foreign else set()
        others |= set() if offer is offers[0] else {"seller", "condition", "shipping"}
        whole = {name: it for name, it in shared.items() if name not in others} | offer
        record.offers.append(whole | ({TITLE_URL: title.get("url", NO_URL)} if "url" in offer else {}))
    return record


def reworked(record: Record, change: Callable[[Record], Record]) -> Record:
    """The record changed, and each of its offers too."""
    if not isinstance(record, Offered):
        return change(record)
    changed = Offered(change(record))
    changed.offers, changed.is_whole = list(map(change, record.offers)), record.is_whole
    return changed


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
