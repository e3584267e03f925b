"""Finding the records of some pages and naming their fields, with no rule yet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import log, sqrt

from olera_scrapy.discovery.belonging import belongs
from olera_scrapy.discovery.cells import PageSheet
from olera_scrapy.discovery.known import Known, value_key, values_key
from olera_scrapy.discovery.layout import Layout
from olera_scrapy.discovery.markup import read_markup
from olera_scrapy.discovery.naming import Named, RecordTable, distance, name_columns, with_links, worth
from olera_scrapy.discovery.regions import Region, regularity, segmentations, whole_page
from olera_scrapy.discovery.sample import SurveyContext
from olera_scrapy.discovery.shapes import find_values, shape_of
from olera_scrapy.discovery.vocabulary import vocabulary_of
from olera_scrapy.domain import Domain, Field, Record
from olera_scrapy.domain.names import person_likeness
from olera_scrapy.domain.text import folded_words
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page

MOST_PAGES = 8
_CUTS_TRIED = 8
_ROWS_JUDGED = 13
_RICH = 5.0
"""The worth of a name, a creator and a price."""
_MOST_ROWS = 150
_ECHOES = 4
"""How many lines of a page may repeat the query, the count of results and the time taken."""
_TITLE_PARTS = re.compile(r"[|:]| - ")


def survey(
    pages: Sequence[Page],
    domain: Domain,
    known: Known,
    *,
    queries: Sequence[str] = (),
    listed: Sequence[Record] = (),
    fields: Mapping[str, Field] | None = None,
    single: bool | None = None,
) -> RecordTable:
    """The best reading of the first `MOST_PAGES` pages, as lists or as a record each."""
    if not pages:
        raise LearnError("There is no page to learn from.", "Give at least one.")
    words = vocabulary_of(domain)
    asked = [frozenset(folded_words(" ".join(queries[at : at + 1]))) for at in range(len(pages[:MOST_PAGES]))]
    sheets = [PageSheet(Layout(page, query), words) for page, query in zip(pages, asked, strict=False)]
    markup = {sheet: read_markup(sheet.page, words) for sheet in sheets}
    context = SurveyContext(
        words,
        fields or domain.fields,
        known,
        markup,
        {
            sheet: Known([*markup[sheet].records, *listed[at : at + 1]], domain)
            for at, sheet in enumerate(sheets)
        },
        dict(zip(sheets, asked, strict=True)),
        frozenset(values_key(record.get(domain.name_field)) for record in listed),
    )
    if single is None:
        readings = _readings(sheets, context)
    else:
        readings = [
            _as_details(sheets, context, listed=bool(listed)) if single else _as_lists(sheets, context)
        ]
    tables = [table for table in readings if table is not None]
    for table in tables:
        if listed or belongs(table, context):
            return with_links(table, context)
    where = "this page" if len(pages) == 1 else "these pages"
    if tables:
        sample = tables[0].record(tables[0].rows[0])[domain.name_field]
        raise LearnError(
            f"Found no {domain.plural} on {where}: there are records such as {sample[:60]!r}, but nothing shows "
            f"that they are {domain.plural}.",
            "If they are, teach one with --field NAME=VALUE.",
        )
    raise LearnError(
        f"Found no {domain.plural} on {where}.",
        f"Give pages that list several {domain.plural} or describe one each, "
        "or teach one with --field NAME=VALUE.",
    )


def _readings(sheets: Sequence[PageSheet], context: SurveyContext) -> list[RecordTable | None]:
    listing = _as_lists(sheets, context)
    if listing is not None and worth(listing, context) >= _RICH and _coverage(listing) > 0.85:
        return [listing]
    details = _as_details(sheets, context)
    if listing is None or details is None:
        return [listing or details]
    return [details, listing] if _is_about_one(details, listing, context) else [listing]


def _as_details(
    sheets: Sequence[PageSheet], context: SurveyContext, *, listed: bool = False
) -> RecordTable | None:
    table = name_columns([whole_page(sheet) for sheet in sheets], context, detail=True)
    if table is None or listed:
        return table
    # Nearly any page has a heading, and something that might be a field.
    others = {
        name: named.confidence
        for name, named in table.fields.items()
        if name != table.name_field and not _is_loose(named, context.fields[name])
    }
    creator = others.get(context.words.domain.field_for("creator") or "", 0)
    return table if creator > 0.8 or (len(others) > 1 and max(others.values()) > 0.9) else None


def _is_loose(named: Named, field: Field) -> bool:
    """Any page has a language, and a creator that is no person's name may be any text."""
    if field.role == "creator":
        least = 0.3 if named.confidence > 0.9 else 0.6
        return not any(person_likeness(cell.value) >= least for cell in named.column.firsts)
    return field.kind == "language"


def _as_lists(sheets: Sequence[PageSheet], context: SurveyContext) -> RecordTable | None:
    best: Sequence[Region] = ()
    best_merit, enough = 0.0, 0.0
    for regions in segmentations(sheets, _CUTS_TRIED):
        if len(regions) < enough or 2 * sum(map(_holds_several, regions[:4])) > len(regions[:4]):
            continue
        # A cut that is off by one row shows at its ends.
        step = len(regions) / _ROWS_JUDGED
        sample = (
            regions
            if step <= 1
            else [*(regions[int(at * step)] for at in range(_ROWS_JUDGED - 1)), regions[-1]]
        )
        table = name_columns(sample, context, detail=False)
        if (
            table is not None
            and _is_list(table, context)
            and (merit := _merit(table, regions, context)) > best_merit
        ):
            best, best_merit = regions, merit
            enough = (
                0.5 * len(regions) * len(table.rows) / len(sample) if worth(table, context) >= _RICH else 0
            )
    table = name_columns(best[:_MOST_ROWS], context, detail=False) if best else None
    if table is None or _is_furniture(table, sheets):
        return None
    return replace(table, unread=best[_MOST_ROWS:])


def _is_furniture(table: RecordTable, sheets: Sequence[PageSheet]) -> bool:
    """The same on every page, though the pages differ by more than an echo of the query."""
    names = table.fields[table.name_field].column.rows
    shown = {
        tuple(cells[0].value for row, cells in names.items() if table.regions[row].sheet is sheet)
        for sheet in sheets
    }
    if len(sheets) < 2 or len(shown) > 1:
        return False
    first, last = (set(sheet.layout.text.split("\n")) for sheet in (sheets[0], sheets[-1]))
    return min(len(first - last), len(last - first)) > _ECHOES


def _is_list(table: RecordTable, context: SurveyContext) -> bool:
    """Some page has several records. Names with nothing beside them are a menu, unless they answer the query."""
    regions = [table.regions[row] for row in table.rows]
    if len({region.sheet for region in regions}) == len(regions):
        return False
    # Two columns of a menu can each pass, barely, for a field.
    if max(named.confidence for named in table.fields.values()) < 0.78:
        return False
    # The paragraphs of a detail page hold a field each, so no field is in many of them.
    if any(
        table.fill(name) >= 0.3 and _recurs(named, table)
        for name, named in table.fields.items()
        if name != table.name_field
    ):
        return True
    names = table.fields[table.name_field]
    answers = sum(
        table.name_field in context.known.fields_of(cell.value)
        or not context.queries[region.sheet].isdisjoint(folded_words(cell.value))
        for region, cell in zip(regions, names.column.firsts, strict=True)
    )
    long = sum(len(cell.value) > 20 and shape_of(cell.value) == "phrase" for cell in names.column.firsts)
    return answers * 2 > len(regions) > 2 or (
        len(regions) >= 8 and long * 3 > len(regions) and names.confidence > 0.85
    )


def _recurs(named: Named, table: RecordTable) -> bool:
    """Some page has it in several records."""
    sheets = [table.regions[row].sheet for row in table.rows if row in named.column.rows]
    return len(set(sheets)) < len(sheets)


def _merit(table: RecordTable, regions: Sequence[Region], context: SurveyContext) -> float:
    """Many distinct records, alike in their tags, each with many sure fields."""
    records = [table.regions[row] for row in table.rows]
    named = len(records) / len(table.regions)
    distinct = len({region.sheet.layout.text[region.text.start : region.text.stop] for region in regions})
    count = named * distinct**2 / len(regions) / len(context.markup)
    return worth(table, context) * log(1 + count) * (0.3 + regularity(records)) * sqrt(named)


def _holds_several(region: Region) -> bool:
    """Its parts repeat with the same tags, labels and kinds of value, so each round is a record by itself."""
    sheet = region.sheet
    parts = [
        (
            [node.tag for node in sheet.layout.nodes[root.order : root.after]],
            [caption.text for caption in sheet.captions_in(root.start, root.end)],
            [kind for kind, _, _ in find_values(sheet.layout.text, root.start, root.end) if kind != "date"],
        )
        for root in region.roots[:12]
    ]
    repeats = any(parts[period:] == parts[:-period] for period in range(1, len(parts) // 2 + 1))
    return repeats and any(labels or kinds for _, labels, kinds in parts)


def _is_about_one(details: RecordTable, listing: RecordTable, context: SurveyContext) -> bool:
    """The page's own record stands outside the list, which is then of related items or of reviews."""
    members = _members(listing)
    is_doubtful = listing.fields[listing.name_field].confidence < 0.8
    if is_doubtful and worth(details, context) > 2 * worth(listing, context):
        return True

    def is_outside(field: str) -> bool:
        cells = details.fields[field].column.rows
        inside = sum(
            any(
                region.sheet is details.regions[row].sheet
                and (own[0].node.order in region.nodes or own[0].start in region.text)
                for region in members
            )
            for row, own in cells.items()
        )
        return inside * 2 < len(cells)

    outside = replace(
        details, fields={name: named for name, named in details.fields.items() if is_outside(name)}
    )
    if details.name_field not in outside.fields:
        # Two or three blocks of a detail page can pass for a list, but they make a poor one.
        per_page = len(members) / len(details.regions)
        return per_page < 8 and worth(details, context) > 1.5 * worth(listing, context)
    listed = worth(listing, context)
    for_list = 3 * _coverage(listing) * min(1.0, listed / _RICH) + 0.7 * (listed > worth(outside, context))
    return _signs_of_subject(outside, context) > max(1.0, for_list)


def _members(listing: RecordTable) -> list[Region]:
    return [*(listing.regions[row] for row in listing.rows), *listing.unread]


def _coverage(listing: RecordTable) -> float:
    """The share of its pages' text that a list takes up."""
    regions = _members(listing)
    whole = sum(len(sheet.layout.text) for sheet in {region.sheet for region in regions})
    return sum(len(region.text) for region in regions) / whole


def _signs_of_subject(details: RecordTable, context: SurveyContext) -> float:
    """A result page has a heading too, and an offer of the week. But those do not belong together."""
    name, sheet = details.fields[details.name_field].column, details.regions[details.rows[0]].sheet
    markup, cell = context.markup[sheet], name.firsts[0]
    in_title = value_key(cell.value) in map(value_key, _TITLE_PARTS.split(markup.title))
    is_heading = in_title or markup.title.startswith(cell.value) or cell.inner.block.tag == "h1"
    signs = 0.5 * any(map(context.words.is_record_type, markup.types)) + 0.5 * (len(name.rows) > 1)
    for field, named in details.fields.items():
        gap, role = distance(named.column, name), context.fields[field].role
        if field == details.name_field or named.column.firsts[0].node.in_margin:
            continue
        if role == "creator" and gap < 100:
            signs += 1.0
        elif role == "identifier":
            signs += 0.7
        elif gap < 400:
            signs += 0.3
    near = sum(distance(named.column, name) < 400 for named in details.fields.values()) > 1
    return (signs + 1.0 if is_heading else 0.6 * signs) * (1.0 if near else 0.5)
