"""Lining up the cells of many records into columns. Columns overlap as cells do; evidence chooses among them."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from olera_scrapy.discovery.amounts import is_asked
from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.layout import Node
from olera_scrapy.discovery.regions import Region

_WIDEST_GAP = 24
_MOST_REPEATS = 8
_LAST_LINES = 4
_OPTIONAL_CUTS = ("part by / 0", "clause before aside", "clause after colon")
_ASIDE = re.compile(r"[(\[][^()\[\]]*[)\]]")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, eq=False)
class CellColumn:
    rows: Mapping[int, Sequence[PageCell]]
    """By the record's number. Several cells are a repeated value."""
    repeats: float
    """How many cells like each of these a record has."""

    @cached_property
    def firsts(self) -> list[PageCell]:
        return [cells[0] for cells in self.rows.values()]

    @cached_property
    def is_repeated(self) -> bool:
        return any(len(cells) > 1 for cells in self.rows.values())

    @cached_property
    def cut(self) -> str:
        """How its cells were cut; the finest way, if they differ."""
        return next((cell.cut for cell in self.firsts if cell.cut != "run"), "run")

    def overlap(self, other: CellColumn) -> float:
        """The share of these records in which the two columns have some text in common."""
        return sum(self._meets(other, row) for row in self.rows) / len(self.rows)

    def without(self, others: Sequence[CellColumn]) -> CellColumn:
        """Less the records in which its text is another column's. There, something else has moved up."""
        rows = {
            row: it for row, it in self.rows.items() if not any(self._meets(other, row) for other in others)
        }
        return CellColumn(rows or self.rows, self.repeats)

    def _meets(self, other: CellColumn, row: int) -> bool:
        return any(
            a is b or (a.start < b.end and b.start < a.end and not a.is_attribute and not b.is_attribute)
            for a in self.rows[row]
            for b in other.rows.get(row, ())
        )


def line_up(regions: Sequence[Region], least: int) -> list[CellColumn]:
    """The columns that at least `least` of the records fill."""
    paths: dict[Hashable, int] = {}
    table: dict[Hashable, dict[int, Sequence[PageCell]]] = defaultdict(dict)
    repeats: Counter[Hashable] = Counter()
    for row, region in enumerate(regions):
        for key, cells in _alike_cells(region, paths).items():
            for place, cell in enumerate(cells[:_MOST_REPEATS]):
                table[key, place][row] = (cell,)
                repeats[key, place] += len(cells)
            if cells[0].cut in ("element", "line", "run") and key != "last lines":
                for place, series in enumerate(_series(cells, region)):
                    table[key, "series", place][row] = series
                    repeats[key, "series", place] += 1 + len(cells) - len(series)
    _complete_statements(table, repeats)
    distinct: dict[Hashable, CellColumn] = {}
    for key, rows in table.items():
        if len(rows) >= least:
            same = tuple(
                (row, cell.start, cell.value, cell.is_attribute and cell)
                for row, cells in rows.items()
                for cell in cells
            )
            column = CellColumn(rows, repeats[key] / len(rows))
            if same not in distinct or _plainness(column) > _plainness(distinct[same]):
                distinct[same] = column
    return list(distinct.values())


def _complete_statements(
    table: dict[Hashable, dict[int, Sequence[PageCell]]], repeats: Counter[Hashable]
) -> None:
    """Where some records say "Name / who made it" or "Place : Name", the whole text of the others is the name."""
    for key, rows in list(table.items()):
        match key:
            case ((where, str(cut)), 0) if cut in _OPTIONAL_CUTS:
                whole = table.get(((where, "run"), 0), {})
                if 5 * len(rows) > len(whole) > len(rows):
                    repeats[key, "completed"] = repeats[key] + len(whole.keys() - rows.keys())
                    table[key, "completed"] = dict(sorted((whole | rows).items()))


def _plainness(column: CellColumn) -> tuple[bool, int, float]:
    """Of several ways to cut out the same values, the one that is likeliest to be the template's."""
    cell = column.firsts[0]
    doubt = (
        3
        if cell.cut.startswith("clause")
        else 1
        if cell.cut.startswith("part before")
        else 2 * cell.cut.startswith("part")
    )
    return cell.caption is not None, -doubt, -column.repeats


def _alike_cells(region: Region, paths: dict[Hashable, int]) -> dict[Hashable, list[PageCell]]:
    """A record's cells by position, by class and by label. An optional part upsets one way, rarely all."""
    position: dict[Node | None, int] = {}
    seen: Counter[str] = Counter()
    is_listed = region.roots[0].parent is not None
    for root in region.roots:
        position[root] = paths.setdefault((root.tag, seen[root.tag]), len(paths))
        seen[root.tag] += 1
    style: dict[Node | None, tuple[str, ...]] = {root: (root.tag,) for root in region.roots}
    for node in region.sheet.layout.nodes[region.nodes.start : region.nodes.stop]:
        if node not in position:
            position[node] = paths.setdefault((position[node.parent], node.tag, node.nth), len(paths))
            name = node.style or node.attributes.get("itemprop") or (node.nth if node.tag == "td" else "")
            style[node] = (f"{node.tag}.{name}", *style[node.parent][:2])
    alike: dict[Hashable, list[PageCell]] = defaultdict(list)
    last: dict[Hashable, list[list[PageCell]]] = {}
    cells = region.sheet.cells(region.text, region.nodes)
    for cell in cells:
        node = cell.node
        label = cell.caption.text if cell.caption else ""
        named = node.attributes.get("property") or node.attributes.get("name") if node.tag == "meta" else ""
        by_class = (style.get(node), cell.cut, named)
        alike[position.get(node), cell.cut].append(cell)
        alike[by_class].append(cell)
        if label:
            # "Author" and "Authors" are one label, but "List price" and "Price" are two.
            meant = cell.caption.match.name if cell.caption and cell.caption.match else ""
            last[by_class] = [alike[label, cell.cut, node.tag], alike[meant, "any", cell.cut, node.tag]][
                : 1 + bool(meant)
            ]
        elif by_class not in last or not _follows(last[by_class][0][-1], cell, region):
            continue
        for labelled in last[by_class]:
            labelled.append(cell)
    # Counted from the end, lines are not upset by an optional one above them.
    alike["last lines"] = [cell for cell in reversed(cells) if cell.cut == "line"][:_LAST_LINES] * is_listed
    prices = (cell for cell in cells if cell.cut == "price" and is_asked(region, cell))
    alike["asked price"] = list(islice(prices, 1)) * is_listed
    return {key: cells for key, cells in alike.items() if cells}


def _follows(one: PageCell, other: PageCell, region: Region) -> bool:
    """Only separators stand between them, or the same label once more."""
    if not 0 <= other.start - one.end <= _WIDEST_GAP:
        return False
    if captions := region.sheet.captions_in(one.end, other.start):
        own = one.caption and one.caption.match
        return all(own and caption.match and caption.match.name == own.name for caption in captions)
    between = _ASIDE.sub("", region.sheet.layout.text[one.end : other.start])
    return not any(word.istitle() and len(word) > 3 for word in _WORD.findall(between))


def _series(cells: Sequence[PageCell], region: Region) -> Iterator[list[PageCell]]:
    """The first few runs of cells that only separators divide."""
    series, count = [cells[0]], 0
    for cell in cells[1:]:
        if _follows(series[-1], cell, region):
            series.append(cell)
        elif (count := count + 1) == _MOST_REPEATS:
            break
        else:
            yield series
            series = [cell]
    yield series
