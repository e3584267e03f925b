"""The three fitted models of a rule with no example. `python -m training.fields` refits them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from olera_scrapy.domain import Field
from olera_scrapy.linear import Features, Weights

BIAS = "bias"
"""The one feature that may weigh either way. All others are signed, and have weights of 0 or more."""


@dataclass(frozen=True)
class Models:
    fields: Mapping[str, Weights]
    """By `sort_of` a field: which column holds it, if any."""
    readings: Weights
    """Which way to cut the pages into records is right, if any."""
    belonging: Weights
    """Whether the records are of the domain."""


@cache
def shipped() -> Models:
    fields: dict[str, dict[str, float]] = {}
    for name, weight in Weights.load(__package__, "fields.json").by_feature.items():
        sort, _, feature = name.partition(": ")
        fields.setdefault(sort, {})[feature] = weight
    return Models(
        {sort: Weights(weights) for sort, weights in fields.items()},
        Weights.load(__package__, "readings.json"),
        Weights.load(__package__, "belonging.json"),
    )


def sort_of(field: Field) -> str:
    """All that a model knows of a field."""
    if field.kind == "decimal":
        return "count"
    is_creator = field.role == "creator" and field.kind == "people"
    return "name" if field.role == "name" else "creator" if is_creator else field.kind


def signed(pro: Features, contra: Features) -> dict[str, float]:
    return {
        **{name: float(value) for name, value in pro.items() if value},
        **{name: -float(value) for name, value in contra.items() if value},
    }


def chances(weights: Weights, rivals: Sequence[Features]) -> list[float]:
    """For each rival, the probability that it is the right one. What is left of 1 is that none is."""
    scores = np.array([0.0, *map(weights.score, rivals)])
    odds = np.exp(scores - scores.max())
    return list(map(float, odds[1:] / odds.sum()))
