"""Giving each field its column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import exp, log

from olera_scrapy.discovery.columns import CellColumn, line_up
from olera_scrapy.discovery.evidence import weigh
from olera_scrapy.discovery.links import image_column, link_column
from olera_scrapy.discovery.regions import Region
from olera_scrapy.discovery.sample import ColumnSample, SurveyContext
from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.discovery.whole import whole_name
from olera_scrapy.domain import Field, Record
from olera_scrapy.domain.names import person_likeness

LEAST_CONFIDENCE = 0.6
_NAMES_TRIED = 4
_SURE = 2.0


@dataclass(frozen=True)
class Named:
    column: CellColumn
    confidence: float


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
            if values := [cell.value for cell in named.column.rows.get(row, ())]:
                record[name] = values if len(values) > 1 else values[0]
        return record

    def fill(self, field: str) -> float:
        rows = self.rows
        return sum(row in self.fields[field].column.rows for row in rows) / len(rows)


def name_columns(regions: Sequence[Region], context: SurveyContext, *, detail: bool) -> RecordTable | None:
    """None if nothing in these regions looks like the name of a record."""
    least = 1 if detail and len(regions) < 3 else max(2, len(regions) // 5)
    columns = line_up(regions, least)
    scored = [(column, weigh(ColumnSample(column, regions, context, detail=detail))) for column in columns]
    scored = [(column, scores) for column, scores in scored if scores and max(scores.values()) > -1.5]
    name_field = context.words.domain.name_field
    names = sorted(
        (
            (scores[name_field], _confidence(scores, name_field), column)
            for column, scores in scored
            if name_field in scores
        ),
        key=lambda item: -item[0],
    )
    best, best_worth = None, 0.0
    for score, confidence, column in [item for item in names if item[1] >= LEAST_CONFIDENCE][:_NAMES_TRIED]:
        fields = _other_fields(column, scored, context, detail)
        whole = whole_name(column, columns, [item.column for item in fields.values()], context.words)
        fields[name_field] = Named(whole, confidence)
        worth = score + sum(
            weight_of(context.fields[name]) * named.confidence for name, named in fields.items()
        )
        if worth > best_worth:
            best, best_worth = fields, worth
    if best is None:
        return None
    return RecordTable(
        regions, {name: best[name] for name in context.fields if name in best}, name_field, detail
    )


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
            fields[field.name] = Named(*found)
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


def _confidence(scores: Mapping[str, float], field: str) -> float:
    """The chance of this field against all the others and against none."""
    return exp(scores[field]) / (1 + sum(map(exp, scores.values())))


def _other_fields(
    name: CellColumn,
    scored: Sequence[tuple[CellColumn, dict[str, float]]],
    context: SurveyContext,
    detail: bool,
) -> dict[str, Named]:
    name_field = context.words.domain.name_field
    offers = []
    for column, all_scores in scored:
        if column is name or column.overlap(name) > 0.3 or _repeats(column, name):
            continue
        gap = distance(column, name)
        scores = {
            field: score + _nearness(gap, context.fields[field].role == "creator", detail)
            for field, score in all_scores.items()
            if field != name_field
        }
        offers += [(score, field, column, scores) for field, score in scores.items() if score > 0]
    # The second of several people may look more like a name than the first, but is no field alone.
    offers = [
        (score, field, column, scores)
        for score, field, column, scores in offers
        if not any(
            rival[1] == field and rival[0] > score - 2 and _trails(column, rival[2]) for rival in offers
        )
    ]
    fields: dict[str, Named] = {}
    for score, field, column, scores in sorted(offers, key=lambda offer: -offer[0]):
        if field in fields or any(column.overlap(other.column) > 0.3 for other in fields.values()):
            continue
        # Any text near the name of a lone record might be its subject.
        if context.fields[field].kind == "texts" and len(column.rows) < 3 and score < _SURE:
            continue
        if (confidence := _confidence(scores, field)) >= LEAST_CONFIDENCE:
            fields[field] = Named(_fitting(column, context.fields[field].kind), confidence)
    return fields


def _trails(column: CellColumn, series: CellColumn) -> bool:
    return all(cells[0] in series.rows.get(row, ())[1:] for row, cells in column.rows.items())


def _repeats(column: CellColumn, name: CellColumn) -> bool:
    same = sum(
        row in name.rows and cells[0].value in name.rows[row][0].value for row, cells in column.rows.items()
    )
    return same > len(column.rows) * 0.6


def distance(column: CellColumn, name: CellColumn) -> float:
    """The usual number of characters between the name and this column. What precedes it seems farther."""
    gaps = sorted(
        0
        if cells[0].node.tag == "meta"
        else max(cells[0].start - own[0].end, 2 * (own[0].start - cells[-1].end), 0)
        for row, cells in column.rows.items()
        if (own := name.rows.get(row))
    )
    return gaps[len(gaps) // 2] if gaps else 1000


def _nearness(gap: float, creator: bool, detail: bool) -> float:
    """A record's fields keep together, and its creator stands next to its name."""
    bonus = (1.5 if detail else 1.0) * (creator and gap <= 30)
    return bonus + (0.4 - (0.7 if creator else 0.45) * log(1 + gap / 100) if detail else -gap / 1000)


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
