"""Cross-validation by site."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol, TypeVar

from olera_scrapy.fitting import folds
from olera_scrapy.linear import Weights

FOLDS = 10


class OfSite(Protocol):
    @property
    def site(self) -> str: ...


Case = TypeVar("Case", bound=OfSite)


def held_out(
    cases: Sequence[Case], fitted: Callable[[list[Case]], Weights]
) -> Iterator[tuple[Case, Weights]]:
    """Each case, with weights that were fitted without its site."""
    placed = list(zip(cases, folds([case.site for case in cases], FOLDS), strict=True))
    for fold in range(FOLDS):
        weights = fitted([case for case, own in placed if own != fold])
        yield from ((case, weights) for case, own in placed if own == fold)


def f1(right: int, given: int, wanted: int) -> float:
    return 2 * right / (given + wanted) if given + wanted else 1.0
