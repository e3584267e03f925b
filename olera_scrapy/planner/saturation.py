"""When further words are no longer worth their requests."""

import math

_LEAST_PATIENCE = 40
_LEAST_PAGES = 35
_PAGES_A_RECORD = 330
"""Divided by the root of the number of records: 33 pages in a shop of 100, and 7 in one of 2,000."""
_SMALL_SHOP = 3000


class Saturation:
    """Follows the planner's own best bets. Only a `thrifty` one ends while they still find a little."""

    def __init__(self, patience: int) -> None:
        self._patience = patience
        self._found = [0]
        self._dry_pages = 0
        self.is_reached = False

    def add(self, new: int, seen: int, *, is_bet: bool, thrifty: bool) -> None:
        self._dry_pages = 0 if new else self._dry_pages + is_bet
        if is_bet:
            self._found.append(self._found[-1] + new)
        self.is_reached = self._is_dry(seen) or (thrifty and self._is_poor(seen))

    def _is_dry(self, seen: int) -> bool:
        fitting = max(_LEAST_PATIENCE, seen // 4) if seen else self._patience
        return self._dry_pages >= min(self._patience, fitting)

    def _is_poor(self, seen: int) -> bool:
        """Whether, in a small shop that is found by words, the last third of the pages found too little."""
        pages = max(len(self._found) // 3, _LEAST_PAGES)
        if not 0 < seen <= min(_SMALL_SHOP, 2 * self._found[-1]) or len(self._found) <= pages:
            return False
        enough = pages * math.sqrt(seen) / _PAGES_A_RECORD
        return self._found[-1] - self._found[-1 - pages] <= enough
