"""Giving each field its column."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from olera_scrapy.discovery.clues import link_of
from olera_scrapy.discovery.columns import CellColumn, line_up
from olera_scrapy.discovery.evidence import ColumnEvidence
from olera_scrapy.discovery.known import value_key
from olera_scrapy.discovery.links import image_column, link_column
from olera_scrapy.discovery.models import chances, sort_of
from olera_scrapy.discovery.postmarks import Rival, without_postmarks
from olera_scrapy.discovery.regions import Region
from olera_scrapy.discovery.sample import ColumnSample, SurveyContext
from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.discovery.whole import boxed_name, whole_name
from olera_scrapy.domain import Field, Record
from olera_scrapy.domain.names import person_likeness
from olera_scrapy.domain.prices import parse_price
from olera_scrapy.linear import Features

LEAST_CONFIDENCE = 0.5
_LEAST_FOR_MINOR = 0.7
"""No real site is labelled with the minor fields, and real pages mislead in more ways than made-up ones."""
_LEAST_FOR_CREDITED = 0.3
_LEAST_FOR_NAME = 0.1
"""Whether there are records at all is judged later, with all their fields in view."""
_SORTS = re.compile(r"[?&;](?:sort|order)\w{0,10}=", re.IGNORECASE)
_CONTENDERS = 10
_ADDRESSES = ("@href", "@src", "@data-src")


@dataclass(frozen=True)
class Named:
    column: CellColumn
    confidence: float
    """The expected share of its values that are right."""
    features: Features


@dataclass(frozen=True)
class RecordTable:
    """The records of some pages as the evidence shows them, before there is a rule."""

    regions: Sequence[Region]
    fields: Mapping[str, Named]
    name_field: str
    detail: bool
    unread: Sequence[Region] = ()
    """The rest of a long list."""

    @property
    def rows(self) -> list[int]:
        """The regions that are records: those with a name."""
        return list(self.fields[self.name_field].column.rows)

    def record(self, row: int) -> Record:
        record: Record = {}
        for name, named in self.fields.items():
            if values := list(dict.fromkeys(cell.value for cell in named.column.rows.get(row, ()))):
                record[name] = values if len(values) > 1 else values[0]
        return record

    def fill(self, field: str) -> float:
        rows = self.rows
        return sum(row in self.fields[field].column.rows for row in rows) / len(rows)


def read_columns(regions: Sequence[Region], context: SurveyContext, *, detail: bool) -> list[ColumnEvidence]:
    least = 1 if detail and len(regions) < 3 else max(2, len(regions) // 5)
    columns = (it for it in line_up(regions, least) if it.firsts[0].cut not in _ADDRESSES)
    return [ColumnEvidence(ColumnSample(it, regions, context, detail=detail)) for it in columns]


def rivals_for(field: Field, columns: Sequence[ColumnEvidence], name: CellColumn | None) -> list[Rival]:
    """The columns that can hold `field`, beside the column of names."""
    return [
        (it.column, features)
        for it in columns
        if (features := it.features(field, name)) is not None
        and (name is None or not (it.column.overlap(name) > 0.3 or _repeats(it.column, name)))
    ]


def name_columns(regions: Sequence[Region], context: SurveyContext, *, detail: bool) -> RecordTable | None:
    """None if nothing in these regions looks like the name of a record."""
    columns, name_field = read_columns(regions, context, detail=detail), context.words.domain.name_field
    if name_field not in context.fields:
        return None
    naming = context.fields[name_field]
    name = _best(naming, rivals_for(naming, columns, None), context)
    if name is None or name.confidence < _LEAST_FOR_NAME:
        return None
    name = replace(name, column=_without_headings(name.column))
    fields = _other_fields(name.column, columns, regions, context)
    others = [item.column for item in fields.values()]
    whole = whole_name(name.column, [it.column for it in columns], others, context.words)
    boxed = boxed_name(name.column, [it.column for it in columns]) if detail else None
    fields[name_field] = replace(name, column=boxed or whole)
    return RecordTable(regions, {it: fields[it] for it in context.fields if it in fields}, name_field, detail)


def _without_headings(names: CellColumn) -> CellColumn:
    """A column's heading that sorts the list is a link, like the names below it."""
    links = {row: link_of(cells[0]) for row, cells in names.rows.items()}
    sorting = {row for row, it in links.items() if it and _SORTS.search(it.attributes.get("href", ""))}
    if not 0 < 2 * len(sorting) < len(links):
        return names
    return CellColumn({row: it for row, it in names.rows.items() if row not in sorting}, names.repeats)


def with_links(table: RecordTable, context: SurveyContext) -> RecordTable:
    """`table` with each record's picture and, on a list, its link to its own page."""
    columns = line_up(table.regions, max(1, len(table.rows) // 2))
    named = {name: item.column for name, item in table.fields.items()}
    name, fields = named.pop(table.name_field), dict(table.fields)
    for field in context.fields.values():
        found = None
        if field.kind == "url" and not table.detail:
            found = link_column(columns, name, named.values(), table.regions)
        elif field.kind == "image":
            found = image_column(columns, name, context.words, field.name, detail=table.detail)
        if found and all(found[0] is not item.column for item in fields.values()):
            fields[field.name] = Named(*found, {})
    return replace(table, fields=fields)


def worth(table: RecordTable, context: SurveyContext) -> float:
    """How much of a record each row tells."""
    return sum(
        weight_of(context.fields[name]) * named.confidence * table.fill(name)
        for name, named in table.fields.items()
    )


def weight_of(field: Field) -> float:
    """How much a field matters to a record."""
    if field.role in ("name", "creator", "identifier"):
        return 2.0
    return 1.0 if field.kind in ("price", "url") or field.hints else 0.5


def _best(field: Field, rivals: Sequence[Rival], context: SurveyContext) -> Named | None:
    """Columns that give the same values are no rivals, so each has the chances of those that agree with it."""
    if not rivals:
        return None
    odds = chances(context.models.fields[sort_of(field)], [features for _, features in rivals])
    likeliest = sorted(zip(odds, rivals, strict=True), key=lambda pair: -pair[0])[:_CONTENDERS]
    contenders = [(chance, _facts(rival[0], field.kind), rival) for chance, rival in likeliest]
    named = (
        Named(
            column,
            sum(chance * 2 * len(own & other) / (len(own) + len(other)) for chance, other, _ in contenders),
            features,
        )
        for _, own, (column, features) in contenders
    )
    return max(named, key=lambda it: round(it.confidence, 6))


def _facts(column: CellColumn, kind: str) -> set[tuple[int, str]]:
    return {(row, key) for row, cells in column.rows.items() for it in cells for key in _keys(it.value, kind)}


@lru_cache(8192)
def _keys(value: str, kind: str) -> list[str]:
    key = (parse_price(value) or "") if kind == "price" else value_key(value)
    return (kind == "people" and key.split()) or [key]


def _other_fields(
    name: CellColumn, columns: Sequence[ColumnEvidence], regions: Sequence[Region], context: SurveyContext
) -> dict[str, Named]:
    """The surest field first. Its text is then no other's."""
    name_field = context.words.domain.name_field
    others = [
        it for it in context.fields.values() if it.name != name_field and it.kind not in ("url", "image")
    ]
    rivals = {it.name: without_postmarks(it, rivals_for(it, columns, name), regions) for it in others}
    fields: dict[str, Named] = {}
    offers = {it: offer for it, own in rivals.items() if (offer := _best(context.fields[it], own, context))}
    while offers:
        surest = max(offers, key=lambda it: offers[it].confidence)
        offer = _credited(context.fields[surest], offers.pop(surest))
        if offer.confidence < (_LEAST_FOR_MINOR if _is_minor(context.fields[surest]) else LEAST_CONFIDENCE):
            continue
        taken = [it.column for it in fields.values()]
        if all(offer.column.overlap(column) <= 0.3 for column in taken):
            own = offer.column.without([name, *taken])
            fields[surest] = replace(offer, column=_fitting(own, context.fields[surest].kind))
            continue
        free = [it for it in rivals[surest] if all(it[0].overlap(column) <= 0.3 for column in taken)]
        if other := _best(context.fields[surest], free, context):
            offers[surest] = other
    return fields


def _is_minor(field: Field) -> bool:
    return field.kind in ("prose", "texts", "language", "availability", "currency")


def _credited(field: Field, offer: Named) -> Named:
    """What follows "by" and differs from record to record is a creator, however unusual the names."""
    is_credited = field.role == "creator" and not offer.features.keys().isdisjoint(("label", "preposition"))
    is_varied = len({cell.value for cell in offer.column.firsts}) > 1
    if is_credited and is_varied and _LEAST_FOR_CREDITED <= offer.confidence < LEAST_CONFIDENCE:
        return replace(offer, confidence=LEAST_CONFIDENCE)
    return offer


def _repeats(column: CellColumn, name: CellColumn) -> bool:
    same = sum(
        row in name.rows and cells[0].value in name.rows[row][0].value for row, cells in column.rows.items()
    )
    return same > len(column.rows) * 0.6


def _fitting(column: CellColumn, kind: str) -> CellColumn:
    """`column` without the strays that slipped in where a record lacks the field."""
    if kind == "people" and sum(cell.caption is not None for cell in column.firsts) > 0.6 * len(column.rows):
        credited = {
            row: cells
            for row, cells in column.rows.items()
            if cells[0].caption or person_likeness(cells[0].value) > 0.5
        }
        return CellColumn(credited, column.repeats)
    if kind not in ("price", "date", "count"):
        return column
    rows = {
        row: cells
        for row, cells in column.rows.items()
        if shape_of(cells[0].value) in (kind, "number", "date")
    }
    return CellColumn(rows or column.rows, column.repeats)
