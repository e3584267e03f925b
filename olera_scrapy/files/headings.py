"""Which field each column holds."""

import re
from collections.abc import Sequence

from olera_scrapy.domain.labels import LabelMatcher, label_words
from olera_scrapy.domain.model import TERM_KINDS, Domain, Field
from olera_scrapy.domain.values import field_of_kind, plain

SITE = "site"

_SITE_HEADINGS = ("site", "source", "shop", "store", "website")
_UNIT = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_FILLER = frozenset(["product", "item", "main", "primary", "name", "names", "number", "no", "code", "list"])
_SEVERAL = ("people", "texts", "isbn")
_SURE = 0.76
"""Above the score of a heading such as "Date added", of which only half is known."""


def heading_text(cell: object) -> str:
    return "" if cell is None else plain(str(cell))


def plain_heading(heading: str, domain: Domain) -> str:
    """The heading without a unit and without words that add nothing, as in "Product price (EUR)"."""
    words = label_words(_UNIT.sub(" ", heading[:200]))
    return " ".join(word for word in words if word not in _FILLER and word != domain.singular)


def _term(heading: str, domain: Domain) -> Field | None:
    words = label_words(_UNIT.sub(" ", heading[:200]))
    terms = (field for field in domain.fields.values() if field.kind in TERM_KINDS)
    return next((field for field in terms if words and words in map(label_words, field.labels)), None)


def column_names(headings: Sequence[str], domain: Domain) -> list[str]:
    """For each heading its field, SITE, or else a name of its own."""
    matcher = LabelMatcher(domain)
    bids = []
    for place, heading in enumerate(headings):
        lower = heading.lower()
        if lower in domain.fields:
            bids.append((-3.0, place, lower))
        elif lower in _SITE_HEADINGS:
            bids.append((-2.0 if lower == SITE else -1.0, place, SITE))
        elif matches := [m for m in map(matcher.field, (heading, plain_heading(heading, domain))) if m]:
            best = max(matches, key=lambda match: match.score)
            bids += [(-best.score, place, best.name)] if best.score >= _SURE else []
    for place, heading in enumerate(headings):
        term = _term(heading, domain)
        has_price = any(name == field_of_kind(domain, "price") and at != place for _, at, name in bids)
        # Where it is the only price, a list price is the price.
        if term and heading.lower() != term.name and (has_price or term.kind != "list price"):
            bids = [bid for bid in bids if bid[1] != place] + [(-1.0, place, term.name)]
    names: dict[int, str] = {}
    for score, place, name in sorted(bids):
        may_repeat = name != SITE and domain.fields[name].kind in _SEVERAL and score <= -1
        if may_repeat or name not in names.values():
            names[place] = name
    for place, heading in enumerate(headings):
        if place not in names:
            own = heading.lower() or f"column {place + 1}"
            is_taken = own in names.values() or own in domain.fields
            names[place] = f"{own} {place + 1}" if is_taken else own
    return [names[place] for place in range(len(headings))]
