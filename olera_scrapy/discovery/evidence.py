"""The features of a column as the place of a field. None of them knows a domain."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import cached_property, lru_cache
from math import log

from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.clues import link_of
from olera_scrapy.discovery.columns import CellColumn
from olera_scrapy.discovery.looks import looks
from olera_scrapy.discovery.models import BIAS, signed
from olera_scrapy.discovery.parts import DIVIDER
from olera_scrapy.discovery.regions import Region
from olera_scrapy.discovery.sample import ColumnSample
from olera_scrapy.discovery.shapes import find_values
from olera_scrapy.domain import Field

_STRESS = ("b", "strong", "em", "font", "u")
_WORDY_KINDS = ("text", "people", "texts", "availability", "language")
_SHAPED_KINDS = ("date", "price", "isbn", "count", "decimal")
_HIDDEN = re.compile(r"display: ?none|\b(?:hidden|modal|popup|tooltip|sr-only)\b")


class ColumnEvidence:
    """What one column says for and against each field."""

    def __init__(self, sample: ColumnSample):
        self.sample, self.column = sample, sample.column

    def features(self, field: Field, name: CellColumn | None) -> dict[str, float] | None:
        """None if it cannot hold the field. `name` is the column of the records' names, once that is chosen."""
        if (own := looks(self.sample, field, name)) is None:
            return None
        return {
            BIAS: 1.0,
            **own,
            **self._said(field),
            **self._standing,
            **(self._cut if field.kind in _WORDY_KINDS else {}),
            **(self._nearness(name) if name else {}),
        }

    def _said(self, field: Field) -> dict[str, float]:
        """Labels, markup, classes, links and known values: for this field, or for another."""
        sample, fields = self.sample, self.sample.context.words.domain.fields
        found: dict[str, float] = {}
        for (source, name), sureness in sample.clues.items():
            if name == field.name:
                found[source] = sureness
            elif fields[name].kind in _SHAPED_KINDS and sample.wordy > 0.5 and source.endswith("label"):
                # In "Published: Murray, 1816" the label is the date's.
                found["beside a labelled value"] = sureness
            elif (source, field.name) not in sample.clues:
                found[f"another field's {source}"] = -sureness
        # Any small number has been some record's count, any year its date, any amount its price.
        telling = (
            0.4
            if sample.shaped("number", "date", "price") > 0.5 and field.kind not in ("isbn", "code")
            else 1
        )
        for source, shares, trust in (("stored", sample.stored, sample.trust), ("stated", sample.stated, 1)):
            if shares:
                found[source] = telling * trust * min(1, 1.5 * shares.get(field.name, 0))
                found[f"{source} as another field"] = -telling * trust * min(1, 1.5 * _lead(shares, field))
        if sample.otherwise_labelled:
            classed = ("class", field.name) in sample.clues or ("markup", field.name) in sample.clues
            found["unknown label, but a class" if classed else "unknown label"] = -sample.otherwise_labelled
        return found

    @cached_property
    def _standing(self) -> dict[str, float]:
        """How the column stands in its records, whatever it holds."""
        sample, first = self.sample, self.sample.first
        is_labelled = any(source in ("label", "line's label") for source, _ in sample.clues)
        unvaried = sample.trust * sample.is_constant
        return signed(
            {"varies": sample.trust * sample.variety * (len(sample.rows) > 1)},
            {
                "gaps": -log(sample.fill),
                "one record a page": sample.detail,
                "same on every page": unvaried * sample.detail,
                "same in every record": unvaried * (not sample.detail),
                "in a margin": first.node.in_margin,
                f"{'labelled, ' * is_labelled}in a list of other things": sample.detail
                and min(1, 2 * sample.listed),
                "one of many alike": log(sample.column.repeats) * sample.detail,
                "words in an attribute"
                if sample.wordy > 0.5
                else "number in an attribute": first.is_attribute,
                "the page's title": first.node.tag == "title",
                "hidden": _is_hidden(first),
                "on a button": _is_control(first),
                "beside a box to type in": sample.detail
                and sample.wordy > 0.5
                and _is_by_box(*sample.rows[0]),
            },
        )

    @cached_property
    def _cut(self) -> dict[str, float]:
        """What all records have between two fields is template: a value neither spans it nor ends elsewhere."""
        sample, cut = self.sample, self.column.cut
        is_part, is_clause = cut.startswith("part"), cut.startswith("clause")
        everywhere = sample.trust * sample.share(lambda cell: cell.cut == cut) ** 2 * sample.fill**3
        spanning = sample.share(lambda cell: _is_divided(cell.value))
        return signed(
            {
                "every record has its divider": everywhere * is_part,
                "every record has its sign": everywhere * is_clause,
            },
            {
                "cut at a divider": is_part,
                "cut at a sign": is_clause,
                "cut at a comma": "comma" in cut,
                "cut out of a link": sample.share(_cuts_link),
                "spans a divider": spanning,
                "always spans a divider": sample.trust * max(0, 4 * spanning - 3),
                "spans elements": sample.share(_is_compound),
                "spans lines": cut.startswith("lines"),
                "open bracket": sample.share(_is_unbalanced),
                "wording of a form": sample.prompting,
            },
        )

    def _nearness(self, name: CellColumn) -> dict[str, float]:
        """A record's fields keep together."""
        gap, is_shown = distance(self.column, name), not self.sample.first.is_attribute
        detail, is_labelled = self.sample.detail, self.sample.first.caption is not None
        is_labelled = is_labelled or any(source == "line's label" for source, _ in self.sample.clues)
        return signed(
            {
                "next to the name": gap <= 30 and is_shown,
                "right after the name, on its page": detail and gap <= 3 and is_shown,
            },
            {f"{'labelled, ' * is_labelled}far from the name{' on its page' * detail}": log(1 + gap / 100)},
        )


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


def _lead(shares: Mapping[str, float], field: Field) -> float:
    """How far the likeliest field is ahead of this one."""
    return max(shares.values()) - shares.get(field.name, 0)


@lru_cache(4096)
def _is_divided(text: str) -> bool:
    """It holds a divider, or goes on to a date or a price."""
    values = find_values(text, 0, len(text))
    return bool(DIVIDER.search(text)) or any(start > 2 and text[start - 2] in ",;(" for _, start, _ in values)


def _is_control(cell: PageCell) -> bool:
    return any(
        node.tag in ("button", "legend", "label") or node.attributes.get("role") in ("button", "tab")
        for node in cell.inner.lineage(3)
    )


def _is_by_box(region: Region, cell: PageCell) -> bool:
    boxes = region.sheet.layout.boxes
    return bisect_left(boxes, cell.start - 2) < bisect_right(boxes, cell.end + 2) and not cell.is_attribute


def _is_hidden(cell: PageCell) -> bool:
    return any(
        "hidden" in node.attributes
        or _HIDDEN.search(f"{node.attributes.get('style', '')} {node.attributes.get('class', '')}")
        for node in cell.inner.lineage(6)
    )


def _is_compound(cell: PageCell) -> bool:
    """Its tags do more than stress a word or two."""
    return cell.mixed and any(
        part.tag not in _STRESS or part.end - part.start > 15 for part in cell.inner.children
    )


def _cuts_link(cell: PageCell) -> bool:
    link = None if cell.is_attribute else link_of(cell)
    return link is not None and link.end - link.start > cell.end - cell.start + 4


def _is_unbalanced(cell: PageCell) -> bool:
    count = cell.value.count
    return count("(") + count("[") != count(")") + count("]")
