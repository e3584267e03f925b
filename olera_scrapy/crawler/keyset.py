"""A set of 64-bit keys at eight bytes a key, a tenth of what Python's own takes."""

from bisect import bisect_left

import numpy as np


class KeySet:
    def __init__(self, recent: int = 16_384) -> None:
        self._batch = recent
        self._sorted = np.empty(0, np.int64).data
        """A view, which gives plain numbers: NumPy takes several times as long to look for one key."""
        self._recent: set[int] = set()

    def add(self, key: int) -> bool:
        """Whether the key is new."""
        if key in self._recent:
            return False
        place = bisect_left(self._sorted, key)
        if place < len(self._sorted) and self._sorted[place] == key:
            return False
        self._recent.add(key)
        if len(self._recent) >= self._batch:
            recent = np.array(sorted(self._recent), np.int64)
            self._sorted = np.insert(self._sorted, np.searchsorted(self._sorted, recent), recent).data
            self._recent.clear()
        return True
