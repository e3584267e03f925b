"""Adding up the evidence that a column holds a field. Scores are log-odds, so 0 is even odds."""

import re
from collections.abc import Mapping
from functools import lru_cache
from math import log

from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.clues import LABEL
from olera_scrapy.discovery.looks import NEVER, look
from olera_scrapy.discovery.parts import DIVIDER
from olera_scrapy.discovery.sample import ColumnSample
from olera_scrapy.discovery.shapes import find_values
from olera_scrapy.domain import Field

_UNLIKELY = -1.5
_NEXT_CLAUSE = re.compile(r"[:;] |[a-z]{4}\. [A-Z\d]")
_STRESS = ("b", "strong", "em", "font", "u")


def weigh(sample: ColumnSample) -> dict[str, float]:
    """The score of each field that the column might hold."""
    scores = {}
    for name, field in sample.context.fields.items():
        if sample.column.is_repeated and field.kind not in ("people", "texts"):
            continue
        looks = look(sample, field)
        if looks > NEVER and (
            looks > _UNLIKELY or any(name in it for it in (sample.clues, sample.stored, sample.stated))
        ):
            scores[name] = (
                looks + _said(sample, field) + _remembered(sample, field) + _standing(sample, field)
            )
    return scores


def _lead_of_others(weights: Mapping[str, float], field: Field) -> float:
    """How far the likeliest field is ahead of this one."""
    return max(weights.values(), default=0) - weights.get(field.name, 0)


def _said(sample: ColumnSample, field: Field) -> float:
    """Labels, markup, classes and links: for this field, less those for another."""
    own = min(7.0, sample.clues.get(field.name, 0))
    if field.kind == "isbn":
        return own / 3
    if field.kind == "price" and sample.shaped("price") >= 0.6:
        # Its currency sign has shown it for a price already, and a label may be that of the list price.
        own = min(own, 2.0 + own / 8)
    lead = _lead_of_others(sample.clues, field)
    # A date inside an element of class "publisher" is a date all the same.
    # So is the second half of "Emma - Jane Austen" a person, whatever the whole is called.
    is_inside = field.kind in ("date", "price") or (
        field.role == "creator" and sample.first.cut.startswith("part")
    )
    against = lead * (0.3 if is_inside and lead < 4 else 0.8)
    # Shops have many words for their price, but a detail page also has amounts that are none.
    doubt = 2.5 if field.kind != "price" else 1.5 if sample.detail else 0.3
    if field.role == "name" and not sample.detail:
        doubt = 1.0  # A list heads its names with anything: "Book", "Item", "Description".
    elif own > 2 and field.kind != "price":
        doubt = 1.0  # The class names it, so the label may be in a language that the domain lacks.
    return own - against - sample.otherwise_labelled * doubt


def _remembered(sample: ColumnSample, field: Field) -> float:
    """Values that the store holds, or that the page's markup or its list record states."""
    weight = sum(
        most * (min(1, 1.5 * shares.get(field.name, 0)) - min(1, 1.5 * _lead_of_others(shares, field)))
        for shares, most in ((sample.stored, 6 * sample.trust), (sample.stated, 3.5))
    )
    # Any small number has been some record's count, and any year its date.
    return (
        0.4 * weight
        if sample.shaped("number", "date") > 0.5 and field.kind not in ("isbn", "code")
        else weight
    )


def _standing(sample: ColumnSample, field: Field) -> float:
    """How the column stands in its records, whatever it holds."""
    score = (2.5 if field.role == "name" else 1.5) * log(sample.fill) - 2.5 * sample.first.node.in_margin
    if sample.detail:
        score -= 0.7 * log(sample.column.repeats) + (1.5 if field.kind == "price" else LABEL) * min(
            1, 2 * sample.listed
        )
    if sample.first.is_attribute:
        return score - (1.0 if field.kind in ("isbn", "price", "date", "currency") else 2.0)
    if field.kind in ("text", "people", "texts"):
        score -= _miscut(sample, field) + 3 * _is_control(sample.first)
    return score - 3 * (sample.first.cut == "lines" and field.kind != "prose")


def _miscut(sample: ColumnSample, field: Field) -> float:
    """What all records have between two fields is template: a value neither spans it nor ends elsewhere."""
    spanning = sample.share(lambda cell: _is_divided(cell.value))
    penalty = 3 * sample.trust * max(0, 4 * spanning - 3) + 0.6 * sample.share(_is_compound)
    if field.kind == "text" and field.role != "name":
        penalty += 1.5 * sample.share(lambda cell: _says_more(cell.value)) ** 0.5
    if sample.first.cut.startswith("clause"):
        # Every title of a series may end in brackets, and they belong to it.
        templated = field.role != "name" or "colon" in sample.first.cut
        return penalty + 1.2 - templated * sample.trust * sample.fill**3
    if sample.first.cut.startswith("part"):
        return penalty + 1.2 - 1.7 * sample.trust * sample.fill**3
    return penalty


@lru_cache(4096)
def _is_divided(text: str) -> bool:
    """It holds a divider, or goes on to a date or a price."""
    values = find_values(text, 0, len(text))
    return bool(DIVIDER.search(text)) or any(start > 2 and text[start - 2] in ",;(" for _, start, _ in values)


@lru_cache(4096)
def _says_more(text: str) -> bool:
    """A short fact has no place before it, and no edition, remark or date after it."""
    return bool(_NEXT_CLAUSE.search(text)) or any(find_values(text, 0, len(text)))


def _is_control(cell: PageCell) -> bool:
    return any(
        node.tag in ("button", "legend") or node.attributes.get("role") in ("button", "tab")
        for node in cell.inner.lineage(3)
    )


def _is_compound(cell: PageCell) -> bool:
    """Its tags do more than stress a word or two."""
    return cell.mixed and any(
        part.tag not in _STRESS or part.end - part.start > 15 for part in cell.inner.children
    )
