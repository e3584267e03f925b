"""The rival readings of some pages, as lists cut this way or that or as a record each, and their features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import log
from statistics import fmean, median

from olera_scrapy.discovery.cells import PageSheet
from olera_scrapy.discovery.evidence import distance
from olera_scrapy.discovery.models import BIAS, signed
from olera_scrapy.discovery.naming import Named, RecordTable, name_columns, weight_of, worth
from olera_scrapy.discovery.regions import Region, regularity, segmentations, whole_page
from olera_scrapy.discovery.related import is_named_list
from olera_scrapy.discovery.sample import SurveyContext
from olera_scrapy.discovery.shapes import find_values
from olera_scrapy.domain.text import folded_words
from olera_scrapy.linear import Features

_CUTS_TRIED = 8
_ROWS_JUDGED = 10
_MOST_ROWS = 150
_LONGEST_RECORD = 4000
_RICH = 5.0
"""The worth of a name, a creator and a price. Beside a list so rich, some readings are not worth their time."""
_FULL_PAGE = 20
_ECHOES = 4
"""How many lines of a page may repeat the query, the count of results and the time taken."""


@dataclass(frozen=True)
class Reading:
    table: RecordTable
    """Of a long list, a sample."""
    regions: Sequence[Region]
    features: Features

    def in_full(self, context: SurveyContext) -> RecordTable | None:
        if len(self.table.regions) == len(self.regions):
            return self.table
        table = name_columns(self.regions[:_MOST_ROWS], context, detail=False)
        return table and replace(table, unread=self.regions[_MOST_ROWS:])


def readings(context: SurveyContext, single: bool | None) -> list[Reading]:
    sheets = list(context.markup)
    lists = [] if single else list(_as_lists(sheets, context))
    rich = [it for it in lists if worth(it.table, context) >= _RICH]
    if single is False or any(_coverage(it.table, it.regions) > 0.85 for it in rich):
        return lists
    table = name_columns([whole_page(sheet) for sheet in sheets], context, detail=True)
    return [*lists, Reading(table, table.regions, _of_details(table, lists, context))] if table else lists


def _as_lists(sheets: Sequence[PageSheet], context: SurveyContext) -> Iterator[Reading]:
    enough = 0.0
    for regions in segmentations(sheets, _CUTS_TRIED):
        if median(len(region.text) for region in regions) > _LONGEST_RECORD:
            continue
        if _is_furniture([(it.sheet, it.shown) for it in regions], sheets):
            continue
        if len(regions) < enough or 2 * sum(map(_holds_several, regions[:4])) > len(regions[:4]):
            continue
        # A cut that is off by one row shows at its ends, and one that halves each record shows in neighbours.
        step = len(regions) / _ROWS_JUDGED
        starts = (int(at * step) for at in range(0, _ROWS_JUDGED - 2, 2))
        spread = [*(region for at in starts for region in regions[at : at + 2]), *regions[-2:]]
        table = name_columns(regions if step <= 1 else spread, context, detail=False)
        # Some page must have several records.
        if table is None or _is_furniture(_names_of(table), sheets):
            continue
        if step <= 1 and len({regions[row].sheet for row in table.rows}) == len(table.rows):
            continue
        if worth(table, context) >= _RICH:
            enough = max(enough, 0.5 * len(regions) * _named_share(table))
        yield Reading(table, regions, _of_list(table, regions, context))


def _of_any(table: RecordTable, context: SurveyContext) -> dict[str, float]:
    name = table.fields[table.name_field]
    answers = fmean(
        table.name_field in context.known.fields_of(value)
        or not context.queries[sheet].isdisjoint(folded_words(value))
        for sheet, value in _names_of(table)
    )
    return {BIAS: 1.0} | signed(
        {
            "sure names": name.confidence,
            "names that were asked for": answers,
            "worth": log(1 + worth(table, context)),
        },
        {"names alone": len(table.fields) == 1, "in a margin": name.column.firsts[0].node.in_margin},
    )


def _of_list(table: RecordTable, regions: Sequence[Region], context: SurveyContext) -> dict[str, float]:
    """Many distinct records, alike in their tags, each with many sure fields."""
    names = table.fields[table.name_field].column.firsts
    records = [table.regions[row] for row in table.rows]
    distinct = len({region.shown for region in regions}) / len(regions)
    count = _named_share(table) * distinct * len(regions) / len(context.markup)
    size = log(min(count, _FULL_PAGE) + 0.5)
    others = [named for name, named in table.fields.items() if name != table.name_field]
    return _of_any(table, context) | signed(
        {
            "a list": 1,
            "many records": log(count + 0.5),
            "many records of worth": size * min(1, worth(table, context) / _RICH),
            "alike records": regularity(records),
            "share of the page": _coverage(table, regions) ** 0.5,
            "a field beside most names": max((_recurrence(named, table) for named in others), default=0),
            "the page counts results": _is_counted(regions[0].sheet, context),
            "long names": min(1, fmean(len(cell.value) for cell in names) / 30),
        },
        {
            "several names a piece": table.fields[table.name_field].column.repeats >= 2
            and bool(names[0].inner.style),
            "pieces with no name": 1 - _named_share(table),
            "gaps in the main fields": max(
                (1 - table.fill(it) for it in table.fields if weight_of(context.fields[it]) > 1), default=0
            ),
            "records repeat": 1 - distinct,
            "names repeat": 1 - len({cell.value for cell in names}) / len(names),
            "among related things": fmean(_is_called_related(region) for region in records),
            "several prices a record": fmean(
                len(it.sheet.prices_in(it.text.start, it.text.stop)) > 4 for it in records
            ),
        },
    )


def _of_details(table: RecordTable, lists: Sequence[Reading], context: SurveyContext) -> dict[str, float]:
    """A result page has a heading too, and an offer of the week. But those do not belong together."""
    name, sheet = table.fields[table.name_field], table.regions[table.rows[0]].sheet
    members = [
        region for it in lists if len(it.regions) > 2 * len(table.regions) and worth(it.table, context) > 3
        for region in it.regions
    ]  # fmt: skip
    outside = {it: named for it, named in table.fields.items() if not _is_inside(named, table, members)}
    others = {it: named for it, named in outside.items() if it != table.name_field}
    gaps = {it: distance(named.column, name.column) for it, named in others.items()}
    roles = {it: context.fields[it].role for it in others}
    return _of_any(table, context) | signed(
        {
            "a record a page": 1,
            "worth outside any list": log(
                1 + worth(replace(table, fields=others | {table.name_field: name}), context)
            ),
            "name in the page's title": name.features.get("in the page's title", 0),
            "name is the main heading": name.features.get("main heading", 0),
            "name has a label": name.features.get("label", 0),
            "names differ by page": len({cell.value for cell in name.column.firsts}) > 1,
            "creator next to the name": any(roles[it] == "creator" and gaps[it] < 100 for it in others),
            "an identifier": "identifier" in roles.values(),
            "a field near the name": any(gap < 400 for gap in gaps.values()),
            "labelled facts": log(1 + sum("label" in named.features for named in others.values())),
            "marked up as one": any(map(context.words.is_record_type, context.markup[sheet].types)),
        },
        {
            "name inside a list": table.name_field not in outside,
            "name is a link": "a link on its own page" in name.features,
            "worth inside a list": 1
            - worth(replace(table, fields=outside | {table.name_field: name}), context)
            / worth(table, context),
            "name is a form's wording": -name.features.get("wording of a form", 0),
            "name is one of many": -name.features.get("one of many alike", 0),
            "one record, but the page counts results": _is_counted(sheet, context),
        },
    )


def _is_counted(sheet: PageSheet, context: SurveyContext) -> bool:
    return (context.markup[sheet].total or 0) > 1


def _named_share(table: RecordTable) -> float:
    return len(table.rows) / len(table.regions)


def _coverage(table: RecordTable, regions: Sequence[Region]) -> float:
    """The share of its pages' text that a list takes up."""
    whole = sum(len(sheet.layout.text) for sheet in {region.sheet for region in regions})
    return _named_share(table) * sum(len(region.text) for region in regions) / whole


def _recurrence(named: Named, table: RecordTable) -> float:
    """The paragraphs of a detail page hold a field each, so no field is in many of them."""
    sheets = [table.regions[row].sheet for row in table.rows if row in named.column.rows]
    return named.confidence * len(sheets) / len(table.rows) * (len(set(sheets)) < len(sheets))


def _is_called_related(region: Region) -> bool:
    return any(is_named_list(region.sheet, node) for node in region.roots[0].lineage(6))


def _is_inside(named: Named, table: RecordTable, members: Sequence[Region]) -> bool:
    inside = sum(
        any(
            region.sheet is table.regions[row].sheet
            and (own[0].node.order in region.nodes or own[0].start in region.text)
            for region in members
        )
        for row, own in named.column.rows.items()
    )
    return inside * 2 >= len(named.column.rows)


def _names_of(table: RecordTable) -> list[tuple[PageSheet, str]]:
    rows = table.fields[table.name_field].column.rows
    return [(table.regions[row].sheet, cells[0].value) for row, cells in rows.items()]


def _is_furniture(texts: Sequence[tuple[PageSheet, str]], sheets: Sequence[PageSheet]) -> bool:
    """The same on every page, though the pages differ by more than an echo of the query."""
    shown = {frozenset(text for own, text in texts if own is sheet) for sheet in sheets}
    if len(sheets) < 2 or len(shown) > 1:
        return False
    first, last = (set(sheet.layout.text.split("\n")) for sheet in (sheets[0], sheets[-1]))
    return min(len(first - last), len(last - first)) > _ECHOES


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
