"""Fitting a choice among rivals, of which none may be right: a conditional logit with signed features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

from olera_scrapy.discovery.models import BIAS
from olera_scrapy.fitting import Array, feature_names
from olera_scrapy.linear import Features, Weights


@dataclass(frozen=True)
class Choice:
    group: str
    rivals: Sequence[Features]
    right: Sequence[bool]
    weight: float = 1.0

    def changed(self, change: Callable[[Features], Features], share: float) -> "Choice":
        return Choice(self.group, [change(it) for it in self.rivals], self.right, self.weight * share)


def fit_choices(choices: Sequence[Choice], strength: float, prior: Weights | None = None) -> Weights:
    """No weight may go against its feature's sign: with so few sites, that would be chance.

    Each is drawn towards `prior` or else towards 1, so a feature that no site has put to the test still counts.
    """
    choices = [choice for choice in choices if choice.rivals]
    rows = [rival for choice in choices for rival in choice.rivals]
    if not rows:
        return prior or Weights({})
    names = feature_names(rows, prior)
    place = {name: at for at, name in enumerate(names)}
    x = csr_array(
        (
            [value for row in rows for value in row.values()],
            [place[name] for row in rows for name in row],
            np.cumsum([0, *map(len, rows)]),
        ),
        shape=(len(rows), len(names)),
    )
    sizes = np.array([len(choice.rivals) for choice in choices])
    starts, owner = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(choices)), sizes)
    right = np.array([it for choice in choices for it in choice.right], dtype=float)
    counts = np.array([choice.weight for choice in choices])
    none_is_right = np.add.reduceat(right, starts) == 0
    expected = {name: float(not name.endswith(BIAS)) for name in names} | dict(
        prior.by_feature if prior else {}
    )
    centre = np.array([expected[name] for name in names])

    def loss(w: Array) -> tuple[float, Array]:
        odds = np.exp(np.clip(x @ w, -200, 200))
        total = 1 + np.add.reduceat(odds, starts)
        of_right = np.add.reduceat(odds * right, starts) + none_is_right
        errors = counts[owner] * odds * (1 / total[owner] - right / of_right[owner])
        away = w - centre
        return counts @ np.log(total / of_right) + strength * away @ away / 2, errors @ x + strength * away

    bounds = [(None if name.endswith(BIAS) else 0, None) for name in names]
    best = minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6})
    return Weights(dict(zip(names, map(float, best.x), strict=True)))
