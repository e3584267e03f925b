"""What a harvest's latest requests have brought, and how long it will take at that rate."""

import math
from typing import NamedTuple

LATEST = 100
"""Requests."""

_LATEST_END = 0.993
_EARLIEST_END = 0.9
_LEFT_AT_END = 35
"""Word queries run dry with about so many records unseen, at a coverage between those two."""
_SLOWING = 1.2
_LEAST_DONE = 0.3
"""Of the way so far. A run that has only just resumed cannot tell its pace."""
_LEAST_REQUESTS = 20


class Moment(NamedTuple):
    seconds: float
    requests: int
    found: int
    coverage: float | None
    details: int
    """Detail pages that wait."""
    by_words: bool = False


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
        """For result pages. The latest estimates are too unsteady to go by, so it takes all of this run."""
        first = next((it for it in self._moments if it.coverage and it.by_words == now.by_words), now)
        if not (now.coverage and first.coverage):
            return None
        effort = _effort_of_words if now.by_words else float
        end = self._goal or 1
        if now.by_words:
            unseen = _LEFT_AT_END * (now.coverage - first.coverage) / max(now.found - first.found, 1)
            end = min(self._goal or max(1 - unseen, _EARLIEST_END), _LATEST_END)
        done, left = effort(now.coverage) - effort(first.coverage), effort(end) - effort(now.coverage)
        if left <= 0:
            return 0 if now.details else None
        if done <= (_LEAST_DONE * effort(now.coverage) if now.by_words else 0):
            return None
        return (now.requests - first.requests) * left / done


def _effort_of_words(coverage: float) -> float:
    """In proportion to the requests that they take to reach it."""
    return math.pow(-math.log(max(1 - coverage, 1e-4)), _SLOWING)
