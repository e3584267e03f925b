"""What a harvest's latest requests have brought, and how long it will take at that rate."""

import math
from typing import NamedTuple

LATEST = 100
"""Requests."""

_USUAL_END = 0.985
"""The coverage near which word queries run dry."""
_STEADY = 0.85
_LEAST_REQUESTS = 20


class Moment(NamedTuple):
    seconds: float
    requests: int
    found: int
    coverage: float | None
    details: int
    """Detail pages that wait."""


class Forecast:
    """`goal` is the coverage at which the harvest stops, and `budget` its requests. 0 is none."""

    def __init__(self, goal: float = 0, budget: int = 0) -> None:
        self._goal, self._budget = goal, budget
        self._moments: list[Moment] = []

    def add(self, moment: Moment) -> None:
        if not self._moments or moment.requests > self._moments[-1].requests:
            self._moments.append(moment)
        if len(self._moments) > 2000:
            del self._moments[1:1000:2]

    @property
    def lately(self) -> int | None:
        """The new records of the latest requests, once there have been so many."""
        if not self._moments or (now := self._moments[-1]).requests < LATEST:
            return None
        then = self._before(LATEST)
        return round((now.found - then.found) * LATEST / max(now.requests - then.requests, LATEST))

    @property
    def seconds_left(self) -> float | None:
        if not self._moments:
            return None
        now = self._moments[-1]
        then = self._before(max(LATEST, now.requests // 4))
        if (requests := now.requests - then.requests) < _LEAST_REQUESTS:
            return None
        left = [self._budget - now.requests] if self._budget else []
        if (needed := self._requests_left(now)) is None:
            return None
        return min([*left, needed + now.details]) * (now.seconds - then.seconds) / requests

    def _before(self, requests: int) -> Moment:
        last = self._moments[-1].requests - requests
        return next((each for each in reversed(self._moments) if each.requests <= last), self._moments[0])

    def _requests_left(self, now: Moment) -> float | None:
        """For result pages. A listing brings as much with each page; words bring a share of what is left."""
        known = [(each.requests, each.coverage) for each in self._moments if each.coverage is not None]
        if now.coverage is None or len(known) < 2:
            return None
        (start, first), (then, earlier) = known[0], known[len(known) * 2 // 3 - 1]
        rate, overall = (
            (now.coverage - earlier) / (now.requests - then),
            (now.coverage - first) / (now.requests - start),
        )
        if rate <= 0:
            return 0 if now.details else None
        if rate >= _STEADY * overall:
            return max((self._goal or 1) - now.coverage, 0) / rate
        unseen, at_end = 1 - now.coverage, 1 - min(self._goal or 1, _USUAL_END)
        return unseen / rate * math.log(unseen / at_end) if unseen > at_end else None
