"""Cutting a query that shows too little into parts, by the form's finite fields and ranges."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.planner.form_state import FormState
from olera_scrapy.planner.steps import Query

Cells = tuple[tuple[str, str], ...]

# Narrow where records are dense, so that halving the cells roughly halves the records.
_YEAR_EDGES = (1000, 1800, 1900, *range(1920, 1970, 10), *range(1970, 2031), 2101)
_AMOUNT_EDGES = (
    *range(50),
    *range(50, 100, 5),
    *range(100, 1000, 50),
    *range(1000, 10_000, 500),
    10**4,
    10**7,
)
_YEARS = tuple((str(low), str(high - 1)) for low, high in pairwise(_YEAR_EDGES))
# These cells share their ends, so that no fraction falls between two of them.
_AMOUNTS = tuple((str(low), str(high)) for low, high in pairwise(_AMOUNT_EDGES))


@dataclass(frozen=True)
class Range:
    """The two ends of a range in a form, and the cells that a query spans."""

    low: str
    high: str
    cells: Cells


@dataclass(frozen=True)
class Part:
    query: Query
    cut_by: str = ""
    """The dimension that tells it from its siblings."""
    span: Range | None = None
    whole: int | None = None
    """The total of the query that it was cut from."""


def cut(form: FormState, part: Part, pieces: int | None, useless: set[str]) -> list[Part]:
    """Parts that together hold all of `part`: at least `pieces`, if the form allows. None means not known."""
    values = dict(part.query.values)
    finite = [
        dimension
        for dimension in form.dimensions.values()
        if not dimension.bound
        and dimension.name not in useless
        and form.can_add(dimension, values)
        and form.choices(dimension, values)
    ]
    if required := [dimension for dimension in finite if dimension.required]:
        return _by_choice(form, part, required[0])
    if part.span and len(part.span.cells) > 1 and part.span.low not in useless:
        return _by_range(part, part.span, pieces or 2)
    for span in _ranges(form):
        if span.low not in values and span.low not in useless:
            return _by_range(part, span, pieces or 1)
    if not finite:
        return []
    finite.sort(key=lambda dimension: len(form.choices(dimension, values)))
    enough = (one for one in finite if len(form.choices(one, values)) >= (pieces or math.inf))
    return _by_choice(form, part, next(enough, finite[-1]))


def _by_choice(form: FormState, part: Part, dimension: Dimension) -> list[Part]:
    choices = dict.fromkeys(form.choices(dimension, dict(part.query.values)))
    return [Part(part.query.narrowed({dimension.name: choice}), dimension.name) for choice in choices]


def _by_range(part: Part, span: Range, pieces: int) -> list[Part]:
    pieces = min(pieces, len(span.cells))
    edges = [len(span.cells) * piece // pieces for piece in range(pieces + 1)]
    groups = [span.cells[start:end] for start, end in pairwise(edges)]
    # From the middle outwards: the ends of a range are often empty, which would look like a refusal.
    order = sorted(range(pieces), key=lambda piece: abs(piece - pieces // 2))
    return [
        Part(
            part.query.narrowed({span.low: cells[0][0], span.high: cells[-1][1]}),
            span.low,
            Range(span.low, span.high, cells),
        )
        for cells in (groups[piece] for piece in order)
    ]


def _ranges(form: FormState) -> list[Range]:
    highs = {one.concept: one for one in form.dimensions.values() if one.bound == "to"}
    found = []
    for low in form.dimensions.values():
        if low.bound == "from" and (high := highs.get(low.concept)):
            is_date = any(field.kind == "date" for field in form.fields(low))
            if cells := _cells(low.choices, high.choices, is_date):
                found.append((not is_date, Range(low.name, high.name, cells)))
    return [span for _, span in sorted(found, key=lambda pair: pair[0])]


def _cells(lows: Sequence[str], highs: Sequence[str], is_date: bool) -> Cells:
    if not lows and not highs:
        return _YEARS if is_date else _AMOUNTS
    shared = set(lows or highs) & set(highs or lows)
    points = sorted((choice for choice in shared if choice.replace(".", "", 1).isdecimal()), key=float)
    if is_date and all(float(high) - float(low) == 1 for low, high in pairwise(points)):
        return tuple((point, point) for point in points)
    return tuple(pairwise(points))
