"""Tables in which a cell spans several rows, and so belongs to each of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from olera_scrapy.html.markup import TAG, attribute, folded_text, tags_named

_ROW_EDGES = tags_named("<table>", "<tbody>", "<thead>", "<tfoot>", opening="<tr>")
_CELL_EDGES = tags_named("<tr>", "<td>", "<th>")
_SPANNING = re.compile(r"""=["']?(?:[2-9]|1\d)""")
_LONGEST_CELL = 2000


@dataclass
class _Cell:
    start: int
    end: int
    rows: int
    columns: int


_Row = list[tuple[int, int]]
"""The stretches of a row that are in no table inside it."""


def has_rowspans(html: str) -> bool:
    return "rowspan" in html or "ROWSPAN" in html or "rowSpan" in html


def spanned_cells(html: str) -> list[tuple[int, str]]:
    """In page order, where a row lacks a cell that reaches down into it, and that cell's HTML."""
    found: list[tuple[int, str]] = []
    tables: list[list[_Row]] = [[]]
    position = 0
    for edge in _ROW_EDGES.finditer(html) if has_rowspans(html) else ():
        name, rows = edge[0].lower(), tables[-1]
        if rows:
            rows[-1].append((position, edge.start()))
        position = edge.start()
        if name == "<tr":
            rows.append([])
        elif name == "<table":
            tables.append([])
        else:
            found += _filled(html, rows)
            rows.clear()
            if name == "</table" and len(tables) > 1:
                tables.pop()
    for rows in filter(None, tables):
        rows[-1].append((position if rows is tables[-1] else len(html), len(html)))
        found += _filled(html, rows)
    return sorted(found, key=lambda it: it[0])


def _cells(html: str, row: _Row) -> list[_Cell]:
    cells: list[_Cell] = []
    is_open = False
    for edge in (edge for stretch in row for edge in _CELL_EDGES.finditer(html, *stretch)):
        name, tag = edge[0].lower(), TAG.match(html, edge.start())
        if is_open:
            cells[-1].end = tag.end() if tag and name in ("</td", "</th") else edge.start()
        is_open = bool(tag) and name in ("<td", "<th")
        if tag and is_open:
            cells.append(
                _Cell(edge.start(), row[-1][1], _count(tag[0], "rowspan"), _count(tag[0], "colspan"))
            )
    return cells


def _count(tag: str, name: str) -> int:
    value = attribute(tag, name).strip() if _SPANNING.search(tag) else ""
    return max(1, int(value)) if value.isdecimal() and len(value) < 5 else 1


def _filled(html: str, rows: list[_Row]) -> Iterator[tuple[int, str]]:
    """Only rows that then have the cells of the row above are filled. In a layout, a picture spans unlike rows."""
    above: list[tuple[_Cell, int]] = []
    for stretches in rows:
        reaching = [it for it in above if it[1] > 1]
        if not reaching and "rowspan" not in "".join([html[start:end] for start, end in stretches]).lower():
            above = []
            continue
        row = _cells(html, stretches)
        if not reaching or not row or len(row) + len(reaching) != len(above):
            above = [(cell, cell.rows) for cell in row]
            continue
        own, position, below, copies = iter(row), row[0].start, [], []
        for cell, left in above:
            if left > 1:
                below.append((cell, left - 1))
                copies.append((position, cell))
            else:
                below.append((mine := next(own), mine.rows))
                position = mine.end
        is_grid = [it.columns for it, _ in below] == [it.columns for it, _ in above]
        if is_grid and all(it.end - it.start <= _LONGEST_CELL for _, it in copies):
            cells = [(place, html[it.start : it.end]) for place, it in copies]
            yield from cells if any(folded_text(text) for _, text in cells) else ()
        above = below
