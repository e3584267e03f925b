"""A record's link to its own page, and its picture."""

import re
from collections.abc import Iterable, Sequence

from olera_scrapy.discovery.clues import clues
from olera_scrapy.discovery.columns import CellColumn
from olera_scrapy.discovery.known import value_key
from olera_scrapy.discovery.regions import Region
from olera_scrapy.discovery.vocabulary import FieldWords
from olera_scrapy.forms import is_harmful_link
from olera_scrapy.site import site_of

NO_PAGE = re.compile(
    r"^(?:#|javascript:|mailto:|tel:|data:)|\.(?:jpe?g|png|gif|webp|pdf|epub|mobi|zip)(?:\?|$)", re.I
)


def link_column(
    columns: Sequence[CellColumn], name: CellColumn, others: Iterable[CellColumn], regions: Sequence[Region]
) -> tuple[CellColumn, float] | None:
    """The link on the name; failing that, one of the record's own that is on no other field's value."""
    fields = [column for column in others if not all(cell.value[:1].isdigit() for cell in column.firsts)]
    fallback = None
    for column in _varied(columns, name, "@href"):
        cells = column.firsts
        if sum(bool(NO_PAGE.search(cell.value)) for cell in cells) * 2 > len(cells):
            continue
        if _encloses(column, name):
            return column, 0.99
        row, (cell,) = next(iter(column.rows.items()))
        sheet = regions[row].sheet
        elsewhere = site_of(cell.value) not in (None, site_of(sheet.page.url))
        harmful = is_harmful_link(cell.value, sheet.layout.shown(cell.node))
        if not (fallback or elsewhere or harmful or any(_encloses(column, other) for other in fields)):
            fallback = column, 0.75
    return fallback


def image_column(
    columns: Sequence[CellColumn], name: CellColumn, words: FieldWords, field: str, *, detail: bool
) -> tuple[CellColumn, float] | None:
    # A page that loads pictures late keeps a placeholder in `src`, which is then the same in every record.
    pictures = [*_varied(columns, name, "@data-src"), *_varied(columns, name, "@src")]
    for column in [*pictures, *_varied(columns, name, "@content")]:
        row, (cell,) = next(iter(column.rows.items()))
        described = value_key(cell.node.attributes.get("alt") or cell.node.attributes.get("title") or "")
        if any(said == field and share == 1 for (_, said), share in clues(cell, words).items()) or (
            row in name.rows and described == value_key(name.rows[row][0].value)
        ):
            return column, 0.95
    return (pictures[0], 0.75) if pictures and not detail else None


def _varied(columns: Sequence[CellColumn], name: CellColumn, cut: str) -> list[CellColumn]:
    """The columns of one attribute that most records fill, each with a value of its own; the first first."""
    found = [
        column
        for column in columns
        if column.firsts[0].cut == cut
        and len({cell.value for cell in column.firsts}) >= 0.7 * len(name.rows)
        and not column.firsts[0].value.startswith("data:")
    ]
    return sorted(found, key=lambda column: (-len(column.rows), column.firsts[0].node.order))


def _encloses(links: CellColumn, column: CellColumn) -> bool:
    held = sum(
        row in column.rows and cells[0].node.holds(column.rows[row][0].inner)
        for row, cells in links.rows.items()
    )
    return held * 2 > len(links.rows)
