"""A set of 64-bit keys at eight bytes a key, a tenth of what Python's own takes."""

import numpy as np


class KeySet:
    def __init__(self, recent: int = 16_384) -> None:
        self._batch = recent
        self._sorted = np.empty(0, np.int64)
        self._recent: set[int] = set()

    def add(self, key: int) -> bool:
        """Whether the key is new."""
        if key in self._recent:
            return False
        if size := len(self._sorted):
            place = self._sorted.searchsorted(key)
            if place < size and self._sorted[place] == key:
                return False
        self._recent.add(key)
        if len(self._recent) >= self._batch:
            recent = np.array(sorted(self._recent), np.int64)
            self._sorted = np.insert(self._sorted, self._sorted.searchsorted(recent), recent)
            self._recent.clear()
        return True
