"""A fitted model: one weight for each named feature. The weighted sum is a log-odds."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib import resources
from math import tanh

Features = Mapping[str, float]
"""A feature that is left out is 0."""


@dataclass(frozen=True)
class Weights:
    by_feature: Mapping[str, float]

    @staticmethod
    @cache
    def load(package: str, name: str) -> "Weights":
        """From a JSON file that ships in `package`."""
        return Weights(json.loads((resources.files(package) / name).read_bytes()))

    def dumps(self) -> str:
        rounded = {name: round(weight, 3) for name, weight in sorted(self.by_feature.items())}
        return json.dumps(rounded, indent=1) + "\n"

    def score(self, features: Features) -> float:
        weights = self.by_feature
        return sum(weights.get(name, 0.0) * value for name, value in features.items())

    def probability(self, features: Features) -> float:
        return chance(self.score(features))

    def evidence(self, features: Features) -> list[tuple[str, float]]:
        """What each feature adds to the score, the weightiest first."""
        terms = ((name, self.by_feature.get(name, 0.0) * value) for name, value in features.items())
        return sorted((term for term in terms if term[1]), key=lambda term: -abs(term[1]))


def chance(log_odds: float) -> float:
    return (1 + tanh(log_odds / 2)) / 2
