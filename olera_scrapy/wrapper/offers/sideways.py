"""Tables that compare offers side by side, a column each."""

from __future__ import annotations

from copy import deepcopy
from typing import TYPE_CHECKING

from olera_scrapy.html.text import short_text
from olera_scrapy.wrapper.offers.words import CONDITION, PRICE, SELLER, heading_kind

if TYPE_CHECKING:
    from lxml.html import HtmlElement


def upright(tree: HtmlElement) -> HtmlElement:
    """The tree, or a copy in which each such table has a row for each offer."""
    if not any(map(_rows_if_sideways, tree.iter("table"))):
        return tree
    tree = deepcopy(tree)
    for table in list(tree.iter("table")):
        if rows := _rows_if_sideways(table):
            table[:] = []
            for cells in zip(*rows, strict=True):
                table.append(table.makeelement("tr", {}))
                table[-1].extend(cells)
    return tree


def _rows_if_sideways(table: HtmlElement) -> list[list[HtmlElement]]:
    rows = [it.xpath("td|th") for it in table.xpath("(tr|*/tr)[position() < 14]")]
    if not 1 < len(rows) < 13 or len(rows[0]) < 3 or any(len(it) != len(rows[0]) for it in rows):
        return []
    kinds = [[heading_kind(short_text(cell)) for cell in row[:3:2]] for row in rows]
    heads = {first for first, _ in kinds}
    # A table of facts may have two labels in each row.
    is_sideways = PRICE in heads and heads & {SELLER, CONDITION} and not any(third for _, third in kinds)
    return rows if is_sideways else []
