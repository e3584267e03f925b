"""A small fitted network, and the running mean that tells it how the crawl has gone lately."""

import json
from dataclasses import dataclass
from importlib import resources

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass
class Network:
    """One layer of rectified units beside a linear term. `python -m training.planner` fits it."""

    hidden: Floats
    """A row of weights for each unit, and a last row for the linear term."""
    output: Floats

    @classmethod
    def load(cls, name: str) -> "Network":
        data = json.loads((resources.files(__package__) / name).read_bytes())
        return cls(np.array(data["hidden"]), np.array(data["output"]))

    def __call__(self, features: Floats) -> Floats:
        """One number for each column of `features`, whose first row is the constant."""
        sums = self.hidden @ features
        return np.asarray(self.output @ np.maximum(sums[:-1], 0) + sums[-1])


class RecentMean:
    """A mean in which each value counts for less than the next."""

    def __init__(self, start: float, memory: float = 0.75) -> None:
        self.value = start
        self._memory = memory

    def add(self, value: float) -> None:
        self.value = self._memory * self.value + (1 - self._memory) * value
