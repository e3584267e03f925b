"""Learning a site's rule again from the records that the store already holds."""

from collections.abc import Sequence
from difflib import unified_diff

from olera_scrapy.discovery.drift import watched_fields
from olera_scrapy.discovery.known import Known, agree, values_key
from olera_scrapy.discovery.naming import RecordTable
from olera_scrapy.discovery.survey import survey
from olera_scrapy.discovery.teaching import Lesson, teach
from olera_scrapy.domain import Domain, Field, Record
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Extractor, RecordExtractor, Rule

_LEAST_RIGHT = 0.75
_REMEDY = "Teach the rule again with `olera learn --field NAME=VALUE`."


def repair(extractor: RecordExtractor, pages: Sequence[Page], domain: Domain, known: Known) -> Extractor:
    """An extractor for the new layout of `pages`, with the old one's field names.

    Known records on the pages show which value is which, and those not learned from test the result. Where the
    pages show none, the other evidence decides alone. A field that the new layout does not show is left out.
    """
    names = dict.fromkeys([domain.name_field, *extractor.fields])
    fields = {name: domain.fields.get(name) or Field(name, "code", None, (), (), ()) for name in names}
    try:
        table = survey(pages, domain, known, fields=fields)
    except LearnError:
        raise LearnError(f"Cannot repair the rule: the new pages show no {domain.plural}.", _REMEDY) from None
    if table.detail and not extractor.single:
        raise LearnError(
            f"Cannot repair the rule from a single {domain.singular}.", "Give a page that lists several."
        )
    if table.fields.keys().isdisjoint(extractor.fields):
        raise LearnError("Cannot repair the rule: the new pages show none of its fields.", _REMEDY)
    lesson = teach(table, domain, known, extractor.fields, single=table.detail)
    if faults := [
        *_wrong_fields(lesson, table, domain, known),
        *_lost_fields(extractor, lesson, table, domain, known),
    ]:
        raise LearnError(f"Cannot repair the rule: {'; '.join(faults)}.", _REMEDY)
    return lesson.extractor


def diff(old: Rule, new: Rule) -> str:
    """The change between two rule files, as a unified diff."""
    return "".join(
        unified_diff(old.dumps().splitlines(True), new.dumps().splitlines(True), "old rule", "new rule")
    )


def _wrong_fields(lesson: Lesson, table: RecordTable, domain: Domain, known: Known) -> list[str]:
    """Test the new rule on the known records that it was not learned from."""
    taught = {values_key(table.record(row)[table.name_field]) for row in lesson.examples}
    records = [normalise(record, domain) for page in lesson.records for record in page]
    others = [record for record in records if values_key(record.get(table.name_field)) not in taught]
    pairs = [(record, found) for record in others if (found := known.find(record))]
    faults = []
    for name in watched_fields(lesson.extractor, domain):
        if name in domain.fields and domain.fields[name].role == "offer":
            continue
        tested = [
            (record, found)
            for record, found in pairs
            if name in record and any(name in item for item in found)
        ]
        right = sum(any(agree(record[name], item.get(name)) for item in found) for record, found in tested)
        if len(tested) - right > 1 and right < _LEAST_RIGHT * len(tested):
            faults.append(
                f"the best new rule gets the {name} of only {right} of {len(tested)} known {domain.plural} right"
            )
    return faults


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
    text = "".join(folded_words(region.sheet.layout.text[region.text.start : region.text.stop]))
    return any("".join(folded_words(value)) in text for value in as_list(record.get(field))[:1])
