"""How often each field is filled, and what its values look like."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.domain import Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Extractor, PathExtractor, Profile

Learned = TypeVar("Learned", bound=Extractor | PathExtractor)


def shapes_of(field: str, records: Sequence[Record]) -> dict[str, float]:
    """The share of each shape among the field's first values, the commonest first."""
    counts = Counter(shape_of(value) for record in records for value in as_list(record.get(field))[:1])
    return {shape: count / counts.total() for shape, count in counts.most_common()}


def profiles_of(fields: Iterable[str], records: Sequence[Record]) -> dict[str, Profile]:
    return {
        name: Profile(
            fill=round(sum(name in record for record in records) / len(records), 2),
            shape={
                shape: round(share, 2) for shape, share in shapes_of(name, records).items() if share >= 0.01
            },
        )
        for name in fields
        if records
    }


def profiled(extractor: Learned, pages: Sequence[Page]) -> Learned:
    """`extractor` with the fill rates and value shapes that it gives on `pages`."""
    records = [record for page in pages for record in extractor.extract(page)]
    sure = {name: profile.confidence for name, profile in extractor.profiles.items()}
    found = profiles_of(extractor.fields, records)
    profiles = {name: replace(profile, confidence=sure.get(name)) for name, profile in found.items()}
    return replace(extractor, profiles=profiles) if profiles else extractor
