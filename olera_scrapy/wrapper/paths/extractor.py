"""The extractor that reads a page's embedded data by paths, alone or beside signatures."""

import re
from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

from olera_scrapy.domain.model import Record
from olera_scrapy.html.embedded import DOCUMENTS, Embedded
from olera_scrapy.html.text import short_text, title_of
from olera_scrapy.page import Page
from olera_scrapy.wrapper.extract.extractor import Extractor, by_signatures
from olera_scrapy.wrapper.extraction import Extraction, Profile, RecordExtractor
from olera_scrapy.wrapper.paths.groups import PathGroup, filled
from olera_scrapy.wrapper.paths.path import ends_empty
from olera_scrapy.wrapper.signature import Template, only_fields

_TITLE_PARTS = re.compile(r"\s(?:[|–—·•»-]|::)\s|\||: ")
_MOST_HEADINGS = 3


class OfferReader(Protocol):
    @property
    def fields(self) -> tuple[str, ...]:
        """Those that each offer has of its own."""

    @property
    def several(self) -> bool:
        """Whether titles were seen to have more than one."""

    def titles(self, signatures: Extractor, page: Page) -> Extraction:
        """The records that the signatures find."""

    def add(self, found: Extraction, page: Page) -> list[Record]:
        """The records, as `Offered` where they have offers."""


@dataclass(frozen=True)
class PathExtractor:
    """The records are those of `signatures`, or failing that, of the first group that finds any.

    The other groups fill in the fields that they lack, and `offers` reads each record's offers.
    """

    paths: tuple[PathGroup, ...]
    signatures: Extractor = field(default_factory=lambda: Extractor(()))
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    offers: OfferReader | None = None

    @property
    def templates(self) -> tuple[Template, ...]:
        return self.signatures.templates

    @property
    def fields(self) -> tuple[str, ...]:
        by_paths = (name for group in self.paths for name in group.fields)
        return tuple(
            dict.fromkeys([*self.signatures.fields, *by_paths, *(self.offers.fields if self.offers else ())])
        )

    @property
    def single(self) -> bool:
        return self.signatures.single and all(group.single or group.adds for group in self.paths)

    def extract(self, page: Page) -> list[Record]:
        return self.run(page).records

    def run(self, page: Page) -> Extraction:
        found = Extraction([], 0)
        if self.templates:
            found = self.offers.titles(self.signatures, page) if self.offers else self.signatures.run(page)
        found = replace(found, records=self.completed(found.records, page))
        return (
            replace(found, records=self.offers.add(found, page)) if self.offers and found.records else found
        )

    def completed(self, records: list[Record], page: Page) -> list[Record]:
        """The page's records, given those that the signatures have found."""
        data, leader = Embedded(page), None
        for group in self.paths:
            if not records and not group.adds:
                own = [group.read_one(data, lambda: headings_of(page))] if group.single else group.read(data)
                records, leader = [record for record in own if record], group
        for group in self.paths:
            if group is leader or all(record.keys() >= group.fields.keys() for record in records):
                continue
            if not group.single:
                records = group.add_to(records, data)
            elif len(records) == 1:
                records = [filled(records[0], group.read_one(data, lambda: headings_of(page)))]
        return records

    def __copy__(self) -> Self:
        """A copy is for another thread, which must not share what the signatures have compiled."""
        return replace(self, signatures=copy(self.signatures))


LearnedExtractor = Extractor | PathExtractor
"""What learning gives, and what a rule file can hold."""


def reads_data(extractor: RecordExtractor | None) -> bool:
    """Whether it is made for documents that are JSON or XML, and so reads no HTML."""
    if not isinstance(extractor, PathExtractor) or extractor.templates:
        return False
    return all(group.records[0].key in DOCUMENTS for group in extractor.paths)


def record_objects(extractor: RecordExtractor, page: Page) -> list[Any] | None:
    """The page's records as its data has them: [] if their list is empty, and None if there is no such list.

    Raises UnreadableError for broken JSON or XML.
    """
    data = Embedded(page)
    groups = [it for it in extractor.paths if not it.adds] if isinstance(extractor, PathExtractor) else []
    found = next(filter(None, (group.things(data) for group in groups)), [])
    return found if found or any(ends_empty(group.records, data) for group in groups) else None


def headings_of(page: Page) -> list[str]:
    """What a page calls its subject: its first headings, its title, and that title's parts."""
    title = title_of(page)[:1000]
    headings = [short_text(heading) for heading in page.tree.findall(".//h1")[:_MOST_HEADINGS]]
    return [text for text in (*headings, title, *_TITLE_PARTS.split(title)) if text.strip()]


def narrowed(extractor: PathExtractor, fields: Collection[str]) -> PathExtractor | None:
    """With no other fields than these. None if it cannot do without another, or has no path left."""
    groups = (
        replace(group, fields={name: path for name, path in group.fields.items() if name in fields})
        for group in extractor.paths
    )
    paths = tuple(it for it in groups if it.fields.keys() - {it.key} or not it.adds)
    if not paths or any(not it.fields or (it.key and it.key not in fields) for it in paths):
        return None
    profiles = {name: it for name, it in extractor.profiles.items() if name in fields}
    return PathExtractor(
        paths, Extractor(only_fields(fields, extractor.templates)), profiles, extractor.offers
    )


def parts_of(extractor: RecordExtractor) -> tuple[Extractor, tuple[PathGroup, ...]]:
    """Its signatures, of which there may be none, with all its profiles; and its paths."""
    if isinstance(extractor, PathExtractor):
        return Extractor(extractor.templates, extractor.profiles), extractor.paths
    return by_signatures(extractor), ()


def offer_reader(extractor: RecordExtractor | None) -> OfferReader | None:
    return extractor.offers if isinstance(extractor, PathExtractor) else None


def with_paths(
    signatures: Extractor, paths: tuple[PathGroup, ...], offers: OfferReader | None = None
) -> LearnedExtractor:
    """The opposite of `parts_of` and `offer_reader`."""
    if not paths and not offers:
        return signatures
    return PathExtractor(paths, Extractor(signatures.templates), signatures.profiles, offers)
