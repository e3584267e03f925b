"""Learning a site's rule again from the records that the store already holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import unified_diff

from olera_scrapy.discovery import discover
from olera_scrapy.discovery.data.drift import relearned
from olera_scrapy.discovery.embedded.choice import stated_records
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.naming import RecordTable
from olera_scrapy.discovery.offers import offered, without_offers
from olera_scrapy.discovery.shapes import find_values
from olera_scrapy.discovery.survey import survey
from olera_scrapy.discovery.teaching import Lesson, teach
from olera_scrapy.domain import Domain, Field, Record
from olera_scrapy.domain.prices import parse_price
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.domain.values import field_of_kind, normalise
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import PathExtractor, RecordExtractor, Rule, offer_reader, reads_data
from olera_scrapy.wrapper.paths.extractor import narrowed

_ONE_HIT_PAGES = 3


@dataclass(frozen=True)
class Repaired:
    extractor: RecordExtractor
    examples: Sequence[Record]
    """The records that it was taught, which cannot test it."""


def relearn(extractor: RecordExtractor, pages: Sequence[Page], domain: Domain, known: Known) -> Repaired:
    """An extractor for the new layout of `pages`, with the old one's field names. It has yet to be proven.

    Known records on the pages show which value is which. Where the pages show none, the other evidence decides
    alone. A field that the new layout does not show is left out.
    """
    if offer_reader(extractor):
        titles = relearn(without_offers(extractor), pages, domain, known)
        return replace(titles, extractor=offered(without_offers(titles.extractor), pages, domain))
    if isinstance(extractor, PathExtractor) and reads_data(extractor):
        return Repaired(relearned(extractor, pages, domain, known), ())
    if isinstance(extractor, PathExtractor):
        return _with_data(extractor, pages, domain, known) or _from_text(extractor, pages, domain, known)
    try:
        return _from_text(extractor, pages, domain, known)
    except LearnError:
        is_stated = any(stated_records(page, domain, extractor) for page in pages)
        if is_stated and (candidate := _with_data(extractor, pages, domain, known)):
            return candidate
        raise


def _with_data(old: RecordExtractor, pages: Sequence[Page], domain: Domain, known: Known) -> Repaired | None:
    """None unless the embedded data has a part in it."""
    try:
        new = discover(pages, domain, known=known)
    except LearnError:
        return None
    if not isinstance(new, PathExtractor) or new.single != old.single:
        return None
    if (own := narrowed(replace(new, offers=None), old.fields)) is None:
        return None
    # Which record the signatures were taught is not known here, so the first page's cannot test them.
    return Repaired(own, own.extract(pages[0]) if own.templates else ())


def _from_text(extractor: RecordExtractor, pages: Sequence[Page], domain: Domain, known: Known) -> Repaired:
    names = dict.fromkeys([domain.name_field, *extractor.fields])
    fields = {name: domain.sought.get(name) or Field(name, "code", None, (), (), ()) for name in names}
    try:
        table = survey(pages, domain, known, fields=fields)
    except LearnError:
        raise LearnError(f"the new pages show no {domain.plural}") from None
    if table.detail and not extractor.single and len(pages) < _ONE_HIT_PAGES:
        raise LearnError(f"a page with a single {domain.singular} does not show what a list is like")
    if table.fields.keys().isdisjoint(extractor.fields):
        raise LearnError("the new pages show none of its fields")
    try:
        lesson = teach(table, domain, known, extractor.fields, single=table.detail)
    except LearnError:
        raise LearnError(f"no rule reads all the {domain.plural} of the new pages") from None
    if faults := [
        *_lost_fields(extractor, lesson, table, domain, known),
        *_other_price(lesson, table, domain, known),
    ]:
        raise LearnError("; ".join(faults))
    return Repaired(lesson.extractor, [table.record(row) for row in lesson.examples])


def lost_fields(old: Rule, new: Rule) -> list[str]:
    """Of either part."""
    pairs = ((old.results, new.results), (old.detail, new.detail))
    lost = (name for was, now in pairs if was for name in was.fields if not now or name not in now.fields)
    return list(dict.fromkeys(lost))


def diff(old: Rule, new: Rule) -> str:
    """The change between two rule files, as a unified diff. The fields that are lost come first."""
    lines = unified_diff(old.dumps().splitlines(True), new.dumps().splitlines(True), "old rule", "new rule")
    lost = lost_fields(old, new)
    return (f"The new rule no longer reads: {', '.join(lost)}\n" if lost else "") + "".join(lines)


def _other_price(lesson: Lesson, table: RecordTable, domain: Domain, known: Known) -> list[str]:
    """Prices change. But if the stored ones still stand in their records, the rule has taken another amount."""
    price = field_of_kind(domain, "price")
    if price not in lesson.extractor.fields:
        return []
    tested = passed_over = 0
    for row in table.rows:
        record = normalise(table.record(row), domain)
        if stored := {str(other[price]) for other in known.find(record) if price in other}:
            region = table.regions[row]
            text = region.sheet.layout.text
            found = find_values(text, region.text.start, region.text.stop)
            shown = {parse_price(text[start:end]) for kind, start, end in found if kind == "price"}
            tested += 1
            passed_over += record.get(price) not in stored and not stored.isdisjoint(shown)
    if passed_over > 1 and 2 * passed_over > tested:
        return [f"the pages still show the stored {price}, but the best new rule reads another amount"]
    return []


def _lost_fields(
    old: RecordExtractor, lesson: Lesson, table: RecordTable, domain: Domain, known: Known
) -> list[str]:
    """The fields that tell records apart, where the pages still show them and the new rule does not read them."""
    vital = [name for role in ("creator", "identifier") if (name := domain.field_for(role)) in old.fields]
    pairs = [(row, found[0]) for row in table.rows if (found := known.find(table.record(row)))]
    return [
        f"the pages show the {name}, but no rule reads it"
        for name in vital
        if name and name not in lesson.extractor.fields
        if name in table.fields
        or 2 * sum(_shows(table, row, record, name) for row, record in pairs) > len(pairs)
    ]


def _shows(table: RecordTable, row: int, record: Record, field: str) -> bool:
    region = table.regions[row]
    text = "".join(folded_words(region.shown))
    return any("".join(folded_words(value)) in text for value in as_list(record.get(field))[:1])
