"""Fitting `Weights` to labelled examples, and splitting those for cross-validation."""

from collections.abc import Callable, Hashable, Sequence
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

from olera_scrapy.linear import Features, Weights

Array = NDArray[np.float64]
_MOST_STEPS = 60


def fit(
    rows: Sequence[Features],
    labels: Sequence[bool],
    *,
    weights: Sequence[float] | None = None,
    prior: Weights | None = None,
    strength: float = 1.0,
) -> Weights:
    """Logistic regression. `strength` draws each weight towards that in `prior`, or towards 0."""
    names = feature_names(rows, prior)
    x, y = matrix(rows, names), np.array(labels, dtype=float)
    counts = np.ones(len(rows)) if weights is None else np.array(weights, dtype=float)

    def loss(w: Array) -> tuple[float, Array, Array]:
        scores = x @ w
        chances = (1 + np.tanh(scores / 2)) / 2
        return (
            float(counts @ (np.logaddexp(0, scores) - y * scores)),
            x.T @ (counts * (chances - y)),
            (x.T * (counts * chances * (1 - chances))) @ x,
        )

    return minimised(loss, names, prior, strength)


def feature_names(rows: Sequence[Features], prior: Weights | None = None) -> list[str]:
    return sorted({name for row in rows for name in row}.union(prior.by_feature if prior else ()))


def matrix(rows: Sequence[Features], names: Sequence[str]) -> Array:
    place = {name: at for at, name in enumerate(names)}
    x = np.zeros((len(rows), len(names)))
    for at, row in enumerate(rows):
        x[at, [place[name] for name in row]] = list(row.values())
    return x


def minimised(
    loss: Callable[[Array], tuple[float, Array, Array]],
    names: Sequence[str],
    prior: Weights | None,
    strength: float,
) -> Weights:
    """Newton's method. `loss` gives its value, gradient and curvature."""
    centre = np.array([prior.by_feature.get(name, 0.0) if prior else 0.0 for name in names])

    def penalised(w: Array) -> tuple[float, Array, Array]:
        value, gradient, curvature = loss(w)
        away = w - centre
        return (
            value + strength * float(away @ away) / 2,
            gradient + strength * away,
            curvature + strength * np.eye(len(names)),
        )

    w = centre
    value, gradient, curvature = penalised(w)
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(curvature, gradient)
        while (after := penalised(w - step))[0] > value and np.abs(step).max() > 1e-6:
            step = step / 2
        w = w - step
        value, gradient, curvature = after
        if np.abs(step).max() < 1e-3:
            break
    return Weights(dict(zip(names, map(float, w), strict=True)))


def folds(groups: Sequence[Hashable], count: int) -> list[int]:
    """For each example, the fold of its group. The same groups always fall alike."""
    order = sorted(set(groups), key=lambda group: sha256(repr(group).encode()).digest())
    fold = {group: at % count for at, group in enumerate(order)}
    return [fold[group] for group in groups]
