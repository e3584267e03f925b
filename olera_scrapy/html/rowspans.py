"""Tables in which a cell spans several rows, and so belongs to each of them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from olera_scrapy.html.markup import TAG, attribute, folded_text, tags_named

_PARTS = tags_named("<table>", "<tbody>", "<thead>", "<tfoot>", "<tr>", "<td>", "<th>")
_SPANNING = re.compile(r"""=["']?(?:[2-9]|1\d)""")
_LONGEST_CELL = 2000


@dataclass
class _Cell:
    start: int
    end: int
    rows: int
    columns: int


@dataclass
class _Table:
    rows: list[list[_Cell]] = field(default_factory=list)
    open: _Cell | None = None


def has_rowspans(html: str) -> bool:
    return "rowspan" in html or "ROWSPAN" in html or "rowSpan" in html


def spanned_cells(html: str) -> list[tuple[int, str]]:
    """In page order, where a row lacks a cell that reaches down into it, and that cell's HTML."""
    found: list[tuple[int, str]] = []
    tables = [_Table()]
    for part in _PARTS.finditer(html) if has_rowspans(html) else ():
        closes, name, table = part[1], part[2].lower(), tables[-1]
        if name == "table" and not closes:
            tables.append(_Table())
            continue
        tag = TAG.match(html, part.start())
        if table.open:
            table.open.end = tag.end() if tag and closes and name in ("td", "th") else part.start()
            table.open = None
        if name == "tr":
            table.rows += [] if closes else [[]]
        elif name not in ("td", "th"):
            found += _filled(html, table.rows)
            table.rows = []
            if name == "table" and len(tables) > 1:
                tables.pop()
        elif tag and table.rows and not closes:
            table.open = _Cell(part.start(), len(html), _count(tag[0], "rowspan"), _count(tag[0], "colspan"))
            table.rows[-1].append(table.open)
    found += (cell for table in tables for cell in _filled(html, table.rows))
    return sorted(found, key=lambda it: it[0])


def _count(tag: str, name: str) -> int:
    value = attribute(tag, name).strip() if _SPANNING.search(tag) else ""
    return max(1, int(value)) if value.isdecimal() and len(value) < 5 else 1


def _filled(html: str, rows: list[list[_Cell]]) -> Iterator[tuple[int, str]]:
    """Only rows that then have the cells of the row above are filled. In a layout, a picture spans unlike rows."""
    above: list[tuple[_Cell, int]] = []
    for row in rows:
        reaching = [it for it in above if it[1] > 1]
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
