"""Filling the label-value table before any query: from the user's file, and from seed pages."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.labels import LabelMatcher
from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import LearnError
from olera_scrapy.forms import find_forms
from olera_scrapy.harvest.context import Stores
from olera_scrapy.html.labels import labelled_values
from olera_scrapy.page import Page

MAX_VALUE = 120
SURE = 0.9
# A price or an ISBN leads to one record at most, so it is no use as a query elsewhere.
_ASKABLE = ("text", "texts", "people")


def concept_values(domain: Domain, record: Record, source: str) -> Iterator[tuple[str, str, str]]:
    """A record's rows for the label-value table."""
    for concept in domain.concepts.values():
        if len(concept.fields) == 1 and domain.fields[concept.fields[0]].kind in _ASKABLE:
            for value in as_list(record.get(concept.fields[0])):
                yield concept.name, value, source


def load_user_values(path: str | Path, stores: Stores) -> int:
    """Add the file's values, all or none. Returns how many it holds."""
    from olera_scrapy.files import read_values

    found = read_values(Path(path), stores.domain)
    with stores.database.write():
        for concept, values in found.items():
            stores.label_values.add_user_values(concept, values)
    return sum(map(len, found.values()))


def analyse_page(page: Page, stores: Stores, source: str, *, records: bool = False) -> int:
    """The crawler paper's label analyser: keep the values that a page shows under a concept's label.

    With `records`, the page is also read as a list of records. Returns how many values it gave.
    """
    matcher = LabelMatcher(stores.domain)
    rows = {(concept, value, source) for concept, value in _choices(page, matcher)}
    for label, value in labelled_values(page):
        match = matcher.concept(label) if len(value) <= MAX_VALUE else None
        if match and match.score >= SURE and match.name in stores.domain.concepts:
            rows.add((match.name, value, source))
    if records:
        from olera_scrapy.discovery import discover

        with suppress(LearnError):
            for record in discover([page], stores.domain).extract(page):
                rows.update(concept_values(stores.domain, normalise(record, stores.domain), source))
    with stores.database.write() as connection:
        stores.label_values.add_values(connection, rows)
    return len(rows)


def _choices(page: Page, matcher: LabelMatcher) -> Iterator[tuple[str, str]]:
    for form in find_forms(page, matcher):
        for dimension in form.dimensions if form.is_search else ():
            if dimension.concept:
                yield from ((dimension.concept, choice) for choice in dimension.choice_labels)
