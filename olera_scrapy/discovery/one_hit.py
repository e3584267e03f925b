"""Result pages with one hit, which show neither where a record ends nor what may vary between records.

A rule that is learned from them takes each field from wherever it fits best: on a list, from any record.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from contextlib import suppress

from olera_scrapy.discovery.drift import Health, check, distinct
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.naming import RecordTable
from olera_scrapy.discovery.offers import are_offers, offered
from olera_scrapy.discovery.survey import survey
from olera_scrapy.discovery.teaching import teach
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.values import field_of_kind, normalise
from olera_scrapy.errors import LearnError
from olera_scrapy.forms import shown_total
from olera_scrapy.page import Page
from olera_scrapy.wrapper import (
    Extractor,
    LearnedExtractor,
    RecordExtractor,
    offer_reader,
    parts_of,
    with_paths,
)
from olera_scrapy.wrapper.extraction import Offered
from olera_scrapy.wrapper.offers.words import TERMS

_SURE = 0.8


def reads_one(extractor: RecordExtractor, records: Sequence[Record]) -> bool:
    """Whether `records` may come from templates that take a whole page for one record."""
    if len(records) != 1:
        return False
    if not isinstance(extractor, LearnedExtractor):
        return extractor.single
    signatures, paths = parts_of(extractor)
    return any(it.single for it in signatures.templates) or any(it.single and not it.adds for it in paths)


def check_results(
    extractor: RecordExtractor, page: Page, records: Sequence[Record], domain: Domain, known: Known
) -> Health:
    """`check` for a result page, which may be a list whatever the rule expects."""
    if reads_one(extractor, records):
        table = _reading(page, domain, known)
        if (
            table
            and not table.detail
            and not are_offers([table.record(it) for it in table.rows], records, domain)
        ):
            why = f"the page lists {len(table.rows)} {domain.plural}, but the rule reads it as one"
            return Health("drift", (why,))
        if table and not isinstance(records[0], Offered) and (why := _other_price(table, records[0], domain)):
            return Health("drift", (why,))
    return check(extractor, page, records, domain, known)


def is_one_hit(page: Page, query: str, domain: Domain, known: Known) -> bool:
    """Whether the page is about one thing, in however many offers. A page with no records is not."""
    total = shown_total(page, domain)
    if total == 1 or parse_isbn(query):
        return True
    table = None if total else _reading(page, domain, known)
    if table is None:
        return False
    return table.detail or len(distinct([table.record(row) for row in table.rows], domain)) == 1


def one_hit_templates(
    pages: Sequence[Page], fields: Collection[str], domain: Domain, known: Known
) -> LearnedExtractor:
    """With no other fields than a list's, or a record would not be known again there."""
    table = survey(pages, domain, known, single=True)
    if table.name_field not in fields:
        raise LearnError(f"The rule has no {table.name_field}.")
    titles = teach(table, domain, known, fields, single=True).extractor
    return offered(titles, pages, domain) if set(fields) & set(TERMS) else titles


def joined(
    old: RecordExtractor, old_pages: Sequence[Page], new: RecordExtractor, new_pages: Sequence[Page]
) -> LearnedExtractor | None:
    """The templates and paths of both, unless those of one would change what the other reads on its own pages."""
    parts = [parts_of(old), parts_of(new)]
    if len({signatures.lines for signatures, _ in parts if signatures.templates}) > 1:
        return None
    wanted = [
        (page, one.extract(page)) for one, pages in ((old, old_pages), (new, new_pages)) for page in pages
    ]
    for (first, first_paths), (second, second_paths) in (parts, parts[::-1]):
        signatures = Extractor((*first.templates, *second.templates), {**new.profiles, **old.profiles})
        both = with_paths(
            signatures,
            (*first_paths, *(it for it in second_paths if it not in first_paths)),
            offer_reader(old),
        )
        if all(both.extract(page) == records for page, records in wanted):
            return both
    return None


def _reading(page: Page, domain: Domain, known: Known) -> RecordTable | None:
    """A short list can pass for one record with related items, so a count of results settles it."""
    if (shown_total(page, domain) or 0) > 1:
        with suppress(LearnError):
            return survey([page], domain, known, single=False)
    with suppress(LearnError):
        return survey([page], domain, known)
    return None


def _other_price(table: RecordTable, record: Record, domain: Domain) -> str:
    """One-hit pages seldom show the rule a reduced price beside the old one."""
    price = field_of_kind(domain, "price")
    if price not in table.fields or table.fields[price].confidence < _SURE:
        return ""
    shown, read = (normalise(one, domain).get(price) for one in (table.record(table.rows[0]), record))
    return (
        f"the page gives {price} as {shown}, but the rule reads {read}"
        if shown and read not in (None, shown)
        else ""
    )
