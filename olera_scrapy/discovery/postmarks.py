"""Who posted an entry and when, which a blog or a wiki shows beside the record's own creator and date."""

import re
from collections.abc import Sequence

from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.columns import CellColumn
from olera_scrapy.discovery.layout import Layout
from olera_scrapy.discovery.regions import Region
from olera_scrapy.discovery.shapes import find_values
from olera_scrapy.domain import Field
from olera_scrapy.domain.dates import parse_date
from olera_scrapy.linear import Features

_ABOUT_ENTRY = re.compile(
    r"(?:post|entry|blog|article|page|doc)[-_]{0,2}(?:meta|info|date|footer|time)|dateline|dt-published|posted|lastmod",
    re.IGNORECASE,
)
_POSTED = re.compile(
    r"\b(?:posted|submitted|added on|last (?:edited|modified|updated|change))\b|\bwritten by [^.]{3,40} on\b|\d\d:\d\d",
    re.IGNORECASE,
)
_LONGEST_MARK = 200
_SAMPLE = 8
_CREDITS = frozenset({"label", "preposition"})

Rival = tuple[CellColumn, Features]


def without_postmarks(field: Field, rivals: list[Rival], regions: Sequence[Region]) -> list[Rival]:
    """The rivals for a field, less those that speak of the entry."""
    if field.kind == "date":
        return _own_dates(rivals, regions)
    if field.role != "creator":
        return rivals
    # The page of one book may well have its author's copyright notice.
    marked = [
        _is_postmark(column, regions)
        or (len(column.rows) > 2 and _CREDITS.isdisjoint(own) and _is_owner(column, regions))
        for column, own in rivals
    ]
    posters = [column for (column, _), is_marked in zip(rivals, marked, strict=True) if is_marked]
    others = [it for it, is_marked in zip(rivals, marked, strict=True) if not is_marked]
    # A catalogue that is kept as a blog may give a record's creators as those of the entry.
    names = {cell.value for column in posters for cell in column.firsts}
    clues = _CREDITS if any(map(_is_constant, posters)) else {"label"}
    is_credited = any(
        not clues.isdisjoint(own) and column.firsts[0].value not in names for column, own in others
    )
    return (
        others
        if is_credited
        else [it for it in rivals if it[0] not in posters or not _is_owner(it[0], regions)]
    )


def _own_dates(rivals: list[Rival], regions: Sequence[Region]) -> list[Rival]:
    own = [it for it in rivals if not _is_postmark(it[0], regions)]
    stated = [
        column for column, features in own if features.get("ends an imprint", 0) > 0.5 or "label" in features
    ]

    def is_outdone(column: CellColumn, features: Features) -> bool:
        """A day with nothing to say what it is the day of, beside the record's own year."""
        is_bare = "label" not in features and all(_is_day(cell.value) for cell in column.firsts[:_SAMPLE])
        return is_bare and any(_differ(column, other) for other in stated)

    days = [column for column, features in own if is_outdone(column, features)]
    return [it for it in own if not any(it[0].overlap(day) > 0.5 for day in days)]


def _differ(one: CellColumn, other: CellColumn) -> bool:
    years = (
        {(parse_date(column.rows[row][0].value) or "")[:4] for column in (one, other)}
        for row in one.rows.keys() & other.rows.keys()
    )
    return 2 * sum(len(pair) > 1 for pair in years) > len(one.rows)


def _is_day(text: str) -> bool:
    return len(parse_date(text) or "") == len("2001-02-03")


def _is_constant(column: CellColumn) -> bool:
    return len({cell.value for cell in column.firsts}) == 1


def _is_owner(column: CellColumn, regions: Sequence[Region]) -> bool:
    row, (cell, *_) = next(iter(column.rows.items()))
    notice = rf"(?:©|\(c\)|[Cc]opyright)[^\n]{{0,30}}{re.escape(cell.value)}"
    return _is_constant(column) and bool(re.search(notice, regions[row].sheet.layout.text))


def _is_postmark(column: CellColumn, regions: Sequence[Region]) -> bool:
    rows = list(column.rows.items())[:_SAMPLE]
    return 2 * sum(_is_in_postmark(cells[0], regions[row].sheet.layout) for row, cells in rows) > len(rows)


def _is_in_postmark(cell: PageCell, layout: Layout) -> bool:
    """Whether a short stretch around the cell gives a day, and calls it that of a post or an edit."""
    is_named = False
    for node in cell.inner.lineage(4):
        if node.end - node.start > _LONGEST_MARK:
            break
        values = list(find_values(layout.text, node.start, node.end))
        if any(kind != "date" for kind, _, _ in values):
            break
        is_named |= bool(
            _ABOUT_ENTRY.search(f"{node.attributes.get('class', '')} {node.attributes.get('id', '')}")
        )
        is_worded = (
            _POSTED.search(layout.text, node.start, node.end)
            and "\n" not in layout.text[node.start : node.end - 1]
        )
        if (is_named or is_worded) and any(_is_day(layout.text[start:end]) for _, start, end in values):
            return True
    return False
