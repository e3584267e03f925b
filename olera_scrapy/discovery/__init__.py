"""Rules with no example: find the records, name their fields by evidence, and teach the wrapper from them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from olera_scrapy.discovery.buried_titles import find_titles, misses_titles
from olera_scrapy.discovery.data import discover_data, is_data
from olera_scrapy.discovery.documents import document, result_links
from olera_scrapy.discovery.embedded.choice import choose, leaves_nothing_open, sure_subject
from olera_scrapy.discovery.embedded.contest import Choice, Visible
from olera_scrapy.discovery.embedded.example import taught_by_data
from olera_scrapy.discovery.embedded.reading import EmbeddedReading, is_telling
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.lead_entry import with_lead_entry
from olera_scrapy.discovery.naming import RecordTable
from olera_scrapy.discovery.offers import are_offers, has_terms, may_be_one_title, offered
from olera_scrapy.discovery.profiles import profiles_of
from olera_scrapy.discovery.survey import MOST_PAGES, survey
from olera_scrapy.discovery.teaching import teach
from olera_scrapy.domain import Domain, Record
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Extractor, LearnedExtractor, PathExtractor

__all__ = ["discover", "document", "result_links"]

_NO_SIGNATURES = Extractor(())


def discover(
    pages: Sequence[Page],
    domain: Domain,
    *,
    queries: Sequence[str] = (),
    known: Sequence[Record] | Known = (),
    listed: Sequence[Record] = (),
    single: bool | None = None,
    threshold: float | None = None,
) -> LearnedExtractor:
    """An extractor for the records on `pages`, which are all result lists or all detail pages.

    `queries` holds the words that each page answers, `known` normalised records from the store, and `listed`
    the list record that led to each detail page. `single` and `threshold` are as for `learn_extractor`.
    Raises LearnError if the pages hold no records of the domain.
    """
    index = known if isinstance(known, Known) else Known(known, domain)

    def buried() -> LearnedExtractor | None:
        if single or listed or not has_terms(domain):
            return None
        return find_titles(
            lambda it: _titles(it, domain, index, queries, (), False, threshold), pages, domain
        )

    try:
        titles = _titles(pages, domain, index, queries, listed, single, threshold)
    except LearnError:
        if not (found := buried()):
            raise
        return offered(found, pages, domain)
    if (
        misses_titles(titles, pages, domain)
        and (found := buried())
        and not misses_titles(found, pages, domain)
    ):
        titles = found
    if single is None and not titles.single and may_be_one_title(titles, pages, domain):
        with suppress(LearnError):
            whole = offered(_titles(pages, domain, index, queries, listed, True, threshold), pages, domain)
            if any(are_offers(titles.extract(page), whole.extract(page), domain) for page in pages):
                return whole
    return offered(titles, pages, domain)


def _titles(
    pages: Sequence[Page],
    domain: Domain,
    index: Known,
    queries: Sequence[str],
    listed: Sequence[Record],
    single: bool | None,
    threshold: float | None,
) -> LearnedExtractor:
    if is_data(pages):
        return discover_data(pages, domain, index, queries=queries, listed=listed, single=single)
    reading = EmbeddedReading(pages[:MOST_PAGES], domain)
    if not listed and single is not False and not queries and (subject := sure_subject(reading)):
        # The data says of each page's record what a list would have said.
        listed = [(subject.records(page) or [{}])[0] for page in reading.pages]
        if leaves_nothing_open(reading, choice := choose(reading, None, True)):
            return _combined(_NO_SIGNATURES, choice, reading)
    single = True if listed else single
    try:
        table = survey(pages, domain, index, queries=queries, listed=listed, single=single)
        # A search with one hit looks like a detail page. The wrapper can still tell a list item by its tags.
        is_open = single is None and table.detail and (bool(queries) or len(pages) == 1)
        signatures, choice = _taught(table, reading, index, single, threshold, is_open=is_open)
    except LearnError:
        signatures, choice = _NO_SIGNATURES, choose(reading, None, single)
        if not choice.leads:
            raise
    if not signatures.templates:
        signatures = taught_by_data(reading, choice.paths[0], threshold)
    elif not queries:
        signatures = with_lead_entry(signatures, reading.pages, domain)
    return _combined(signatures, choice, reading)


def _taught(
    table: RecordTable,
    reading: EmbeddedReading,
    known: Known,
    single: bool | None,
    threshold: float | None,
    *,
    is_open: bool,
) -> tuple[Extractor, Choice]:
    """Signatures for the fields that are better read from the text, and paths for the others."""
    visible, domain = _visible(table), reading.domain
    choice = choose(reading, visible, single)
    is_open = is_open and not choice.leads and not any(is_telling(domain.fields[it]) for it in choice.belief)
    # Whether the page's tags speak of the record is known only when that is known to be no list item.
    fields = [it for it in table.fields if it in choice.visible or (is_open and it in choice.belief)]
    signatures = _NO_SIGNATURES
    try:
        if fields:
            taught_as = None if is_open else table.detail if single is None else single
            signatures = teach(table, domain, known, fields, single=taught_as, threshold=threshold).extractor
    except LearnError:
        if not choice.leads:
            raise
    if table.detail and not signatures.single:
        return signatures, Choice(signatures.fields, (), {})
    if set(choice.visible) - set(signatures.fields):
        # What no signature reads reliably may yet be in the data.
        read = {name: visible.confidence[name] for name in signatures.fields}
        choice = choose(reading, replace(visible, confidence=read), single)
    return signatures, choice


def _visible(table: RecordTable) -> Visible:
    records: dict[Page, list[Record]] = {}
    for row in table.rows:
        records.setdefault(table.regions[row].sheet.page, []).append(table.record(row))
    return Visible(records, {name: named.confidence for name, named in table.fields.items()}, table.detail)


def _combined(signatures: Extractor, choice: Choice, reading: EmbeddedReading) -> LearnedExtractor:
    if not choice.paths:
        return signatures
    extractor = PathExtractor(choice.paths, signatures.with_profiles({}))
    records = [record for page in reading.pages for record in extractor.extract(page)]
    sure = {name: round(belief, 2) for name, belief in choice.belief.items()}
    profiles = {
        name: replace(
            it, confidence=own.confidence if (own := signatures.profiles.get(name)) else sure.get(name)
        )
        for name, it in profiles_of(extractor.fields, records).items()
    }
    return replace(extractor, profiles=profiles)
