"""The headings of tables, be they made of <td>, of <div> or of one run of cells in a grid."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, takewhile
from typing import TYPE_CHECKING

from olera_scrapy.html.text import short_text
from olera_scrapy.wrapper.offers.lines import Line, lineage
from olera_scrapy.wrapper.offers.words import PRICE, column_kind, is_grade

if TYPE_CHECKING:
    from lxml.html import HtmlElement

_WIDEST = 12


class Columns:
    def __init__(self) -> None:
        self._heads: dict[HtmlElement, list[str]] = {}
        self._cells: dict[HtmlElement, dict[HtmlElement, str | None]] = {}

    def split(self, line: Line) -> Iterator[tuple[Line, str]]:
        """The line's part in each column, with that column's heading. Headings themselves are left out."""
        done = 0
        for heading, elements in groupby(line.elements, self._heading_of):
            count = len(list(elements))
            if heading is not None:
                yield line.part(done, done + count), heading
            done += count

    def _heading_of(self, element: HtmlElement) -> str | None:
        for cell in islice(lineage(element), 5):
            if label := cell.get("data-label"):
                return str(label)
            if (row := cell.getparent()) is not None:
                if row not in self._cells:
                    self._cells[row] = self._of_cells(row)
                if cell in self._cells[row]:
                    return self._cells[row][cell]
        return ""

    def _of_cells(self, row: HtmlElement) -> dict[HtmlElement, str | None]:
        if len(row) < 2 or (table := row.getparent()) is None:
            return {}
        if self._head(row):
            return dict.fromkeys(row)
        above = table.getprevious()
        for first in (*table[:2], *(() if above is None else (above, *above[:1]))):
            if len(headings := self._head(first)) == len(row):
                return dict(zip(row, headings, strict=True))
        if len(row) < 6 or row.tag == "dl":
            return {}
        lead = list(takewhile(lambda it: _look(it) == _look(row[0]), row[: _WIDEST + 1]))
        if len(lead) == len(row) or len(row) % len(lead) or not (headings := _headings(lead)):
            return {}
        return {cell: None if at < len(lead) else headings[at % len(lead)] for at, cell in enumerate(row)}

    def _head(self, row: HtmlElement) -> list[str]:
        if row not in self._heads:
            is_row = (
                2 <= len(row) <= _WIDEST
                and row.tag != "dl"
                and not re.search(r"\d", row.text_content()[:400])
            )
            self._heads[row] = _headings(list(row)) if is_row else []
        return self._heads[row]


def _look(cell: HtmlElement) -> object:
    return cell.tag, cell.get("class")


def _headings(cells: Sequence[HtmlElement]) -> list[str]:
    texts = [short_text(cell) for cell in cells] if len(cells) > 1 else []
    if sum(cell.tag == "th" and is_grade(text) for cell, text in zip(cells, texts, strict=False)) > 1:
        return texts  # A column of prices for each condition.
    kinds = set(map(column_kind, texts)) - {""}
    return texts if len(kinds) > (1 if PRICE in kinds else 2) else []
