"""Reading the offers that a page's data holds for each of its records."""

from dataclasses import dataclass
from typing import Any

from olera_scrapy.domain.model import Record
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.page import Page
from olera_scrapy.wrapper.extract.extractor import Extractor
from olera_scrapy.wrapper.extraction import Extraction, with_offers
from olera_scrapy.wrapper.offers.words import CONDITION, PRICE
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup, partners
from olera_scrapy.wrapper.paths.path import Path, select


@dataclass(frozen=True)
class DataOffers:
    owners: PathGroup
    """The things that have offers, with the key by which each is matched with a record."""
    each: Path
    """From a thing to its offers."""
    paths: dict[str, FieldPath]
    """From an offer to its values."""
    several: bool = True

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(self.paths)

    def things(self, records: list[Record], page: Page) -> list[Any]:
        """For each record the thing that describes it, or None."""
        things = [it for it in self.owners.things(Embedded(page)) if select(self.each, it)]
        keyed = [self.owners.record(thing) | {"": str(at)} for at, thing in enumerate(things)]
        return [things[int(str(it[""]))] if it else None for it in partners(records, keyed, self.owners.key)]

    def titles(self, signatures: Extractor, page: Page) -> Extraction:
        return signatures.run(page)

    def add(self, found: Extraction, page: Page) -> list[Record]:
        pairs = zip(found.records, self.things(found.records, page), strict=True)
        return [with_offers(record, self._offers(thing), self.several) for record, thing in pairs]

    def _offers(self, thing: Any) -> list[Record]:
        group = PathGroup(self.each, self.paths)
        offers = [it for it in map(group.record, select(self.each, thing)) if PRICE in it]
        for offer in offers:
            if CONDITION in offer:  # schema.org's "UsedCondition"
                offer[CONDITION] = str(offer[CONDITION]).removesuffix("Condition") or offer[CONDITION]
        return offers
