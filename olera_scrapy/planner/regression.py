"""Predicting how much of a page will be new, from the crawl's own history."""

from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_REMEMBERED = 1000
_NEWTON_STEPS = 3


class YieldModel:
    """A logistic regression that starts from a prior, and returns to it as its evidence grows old.

    The first feature is the constant.
    """

    def __init__(self, prior: Sequence[float]) -> None:
        self._prior = np.array(prior)
        self._weights = self._prior.copy()
        self._stiffness = np.full(len(prior), 3.0)
        self._stiffness[0] = 1.0
        self._samples: deque[Floats] = deque(maxlen=_REMEMBERED)

    def add(self, features: Floats, new: float, slots: float, clock: int) -> None:
        self._samples.append(np.append(features, (min(new / slots, 1.0), slots, clock)))

    def share(self, features: Floats) -> Floats:
        """The share of new records that each column of `features` promises."""
        return _logistic(self._weights @ features)

    def fit(self, clock: int) -> None:
        if not self._samples:
            return
        samples = np.array(self._samples)
        features, (shares, slots, clocks) = samples[:, :-3], samples[:, -3:].T
        # The records of one page are far from independent, so a page never counts as more than ten trials.
        trials = np.minimum(slots, 10) * 0.5 ** ((clock - clocks) / max(30, clock / 2))
        weights = self._weights
        for _ in range(_NEWTON_STEPS):
            expected = _logistic(features @ weights)
            slope = features.T @ (trials * (shares - expected)) - self._stiffness * (weights - self._prior)
            curvature = (features.T * (trials * expected * (1 - expected))) @ features
            move = np.linalg.solve(curvature + np.diag(self._stiffness), slope)
            weights = weights + move / max(1.0, np.abs(features @ move).max() / 2)
        self._weights = weights


def _logistic(values: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-np.clip(values, -30, 30))), np.float64)


class RecentMean:
    """A mean in which each value counts for less than the next."""

    def __init__(self, start: float, memory: float = 0.75) -> None:
        self.value = start
        self._memory = memory

    def add(self, value: float) -> None:
        self.value = self._memory * self.value + (1 - self._memory) * value
