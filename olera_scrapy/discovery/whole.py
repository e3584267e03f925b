"""A record's name in full, where the page cuts it short or sets its subtitle in an element of its own."""

from collections.abc import Sequence

from olera_scrapy.discovery.clues import link_of
from olera_scrapy.discovery.columns import CellColumn
from olera_scrapy.discovery.layout import HEADINGS
from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.discovery.vocabulary import FieldWords
from olera_scrapy.domain.text import before_ellipsis, folded_words, has_ellipsis
from olera_scrapy.html.labels import BOX_LEVELS, heads_facts


def whole_name(
    name: CellColumn, columns: Sequence[CellColumn], others: Sequence[CellColumn], words: FieldWords
) -> CellColumn:
    cells = name.firsts
    if any(has_ellipsis(cell.value) or cell.cut.startswith("part") for cell in cells):
        attributes = [column for column in columns if column.firsts[0].is_attribute]
        for column in sorted(attributes, key=lambda column: column.firsts[0].cut != "@title"):
            if _is_spelt_out(name, column):
                return column
    if cells[0].cut.startswith("part"):
        return name
    wider = [column for column in columns if column is not name and _continues(name, column, others, words)]
    return max(wider, key=lambda column: sum(len(cell.value) for cell in column.firsts), default=name)


def boxed_name(name: CellColumn, columns: Sequence[CellColumn]) -> CellColumn | None:
    """The heading of a wiki's box of facts. The page's own may lack some signs, or end in "(1996)"."""
    for column in columns:
        cell = column.firsts[0]
        is_boxed = any(
            heads_facts(node.tag, node.attributes.get("class", "")) for node in cell.inner.lineage(BOX_LEVELS)
        )
        if is_boxed and cell.cut == "line" and column.rows.keys() >= name.rows.keys():
            pairs = ((cells[0].value, column.rows[row][0].value) for row, cells in name.rows.items())
            if all(
                folded_words(own) in map(folded_words, (page, page.rpartition(" (")[0]))
                for page, own in pairs
            ):
                return column
    return None


def _is_spelt_out(name: CellColumn, attribute: CellColumn) -> bool:
    """The attribute says the same, and more only where the name has an ellipsis."""
    same = 0
    for row, (cell, *_) in name.rows.items():
        full = attribute.rows[row][0].value if row in attribute.rows else ""
        same += full == cell.value or (
            has_ellipsis(cell.value) and full.startswith(before_ellipsis(cell.value))
        )
    return same >= 0.9 * len(name.rows)


def _continues(name: CellColumn, wider: CellColumn, others: Sequence[CellColumn], words: FieldWords) -> bool:
    """`wider` is the link or the heading that holds the name, and the rest of it is no other field."""
    if wider.is_repeated or not wider.rows.keys() >= name.rows.keys():
        return False
    extras = []
    for row, (cell, *_) in name.rows.items():
        whole, link = wider.rows[row][0], link_of(cell)
        if whole.is_attribute or whole.start > cell.start or whole.end < cell.end:
            return False
        if whole.value == cell.value:
            continue
        if not (link.holds(whole.inner) if link else whole.inner.block.tag in HEADINGS or not whole.mixed):
            return False
        extra = whole.value.replace(cell.value, "", 1).strip(" ()[]:-–")
        shown = (item.value for column in others for item in column.rows.get(row, ()))
        is_field = any(value in extra for value in shown) or 1 in words.hinted(extra).values()
        extras.append("" if is_field or shape_of(extra) not in ("phrase", "words") else extra)
    # The same addition everywhere is a badge.
    varied = len(set(extras)) > 1 or len(extras) == 1
    return varied and sum(map(bool, extras)) > 0.7 * len(extras)
