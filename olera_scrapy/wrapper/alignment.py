"""The paper's recurrences, over a matrix of match scores: a row for each column of the pattern.

Each row of the table is filled in one NumPy pass. Insertions cost the same all along a row,
so "the best cell to the left, less its distance" is a running maximum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from olera_scrapy.errors import LimitError
from olera_scrapy.wrapper.effort import spend

MATCH = 10
"""The paper's s."""
SPACE = 4
"""The paper's d. As s > 2d, two different tokens are never aligned: two spaces are cheaper."""
MAX = 10**9
MAX_CELLS = 20_000_000

Scores = NDArray[np.int64]
Pairs = list[int | None]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Alignment:
    score: int
    pairs: Pairs
    """For each column of the pattern, the token that it is aligned with, or None for a space."""


def _table(scores: Scores, delete: Sequence[int], insert: Sequence[int]) -> Scores:
    """V(i, j), plus the cost of skipping i columns and j tokens. Spaces are then free."""
    rows, width = scores.shape
    if rows * width > MAX_CELLS:
        raise LimitError(f"A block of {width:,} tokens is too large to align. Enclose a smaller one.")
    spend(30 + rows * (4 + width // 100))
    steps = np.arange(1, width + 1, dtype=np.int64)
    gains = scores + np.add(delete, insert[1:], dtype=np.int64)[:, None]
    table = np.zeros((rows + 1, width + 1), dtype=np.int64)
    heads, tails = table[:, :-1], table[:, 1:]
    for i in range(rows):
        diagonal, above = heads[i], tails[i]
        if change := insert[i + 1] - insert[i]:
            above = above + steps * change
            diagonal = diagonal + (steps - 1) * change
        best = diagonal + gains[i]
        np.maximum(best, above, out=best)
        if change < 0:
            np.maximum(best, 0, out=best)
        np.maximum.accumulate(best, out=tails[i + 1])
    return table


def align(scores: Scores, delete: Sequence[int], insert: Sequence[int]) -> Alignment:
    """Equation 2. `delete[i]` is the cost of skipping column i; `insert[i]`, of a token before column i.

    With nothing to pay before the first column and after the last, this finds the best occurrence of
    the pattern in the text. Of equal alignments, it takes the one that pairs things earliest.
    """
    cell = _table(scores, delete, insert).item
    i, j = scores.shape
    score = cell(i, j) - sum(delete) - j * insert[i]
    pairs: Pairs = [None] * i
    while i and j:
        here = cell(i, j)
        if here == cell(i, j - 1):
            j -= 1
        elif here == cell(i - 1, j) + j * (insert[i] - insert[i - 1]):
            i -= 1
        else:
            i, j = i - 1, j - 1
            pairs[i] = j
    return Alignment(score, pairs)


def instance(scores: Scores, optional: Sequence[bool], *, at_start: bool = False) -> Alignment | None:
    """Equation 3: an occurrence with no insertion, and no space but where the signature has one.

    A token is in a column if its score is positive. Of several instances, the highest scoring is taken.
    """
    # Most strings have none, which one bit for each cell of a row shows quickly.
    reached = 1 if at_start else (2 << scores.shape[1]) - 1
    for admits, gap in zip(np.packbits(scores > 0, axis=1, bitorder="little"), optional, strict=True):
        reached = (reached & int.from_bytes(admits.tobytes(), "little")) << 1 | (reached if gap else 0)
        if not reached:
            return None
    insert = [MAX if at_start else 0, *[MAX] * (len(optional) - 1), 0]
    return align(np.where(scores > 0, scores, -MAX), [0 if gap else MAX for gap in optional], insert)


def occurrences(scores: Scores, delete: Sequence[int], least: float) -> list[Alignment]:
    """Section 3.2: the best occurrence that scores above `least`, then likewise to its left and right.

    One table ranks all the ends. Each is then aligned again in the stretch that is still free,
    which keeps the time linear in the length of the text.
    """
    rows, width = scores.shape
    insert = [0, *[SPACE] * (rows - 1), 0]
    last = _table(scores, delete, [*insert[:-1], SPACE])[-1] - sum(delete) - SPACE * np.arange(width + 1)
    reach = rows + int(scores.max(initial=0)) * rows // SPACE
    taken = bytearray(width)
    found = []
    for end in np.argsort(-last, kind="stable").tolist():
        if last[end] <= least:
            break
        if end == 0 or taken[end - 1]:
            continue
        start = max(0, end - reach)
        start = max(start, taken.rfind(1, start, end) + 1)
        best = align(scores[:, start:end], delete, insert)
        if best.score > least and (used := [start + j for j in best.pairs if j is not None]):
            taken[used[0] : used[-1] + 1] = b"\1" * (used[-1] + 1 - used[0])
            found.append(
                (used[0], Alignment(best.score, [j if j is None else start + j for j in best.pairs]))
            )
    return [alignment for _, alignment in sorted(found, key=lambda pair: pair[0])]


def align_many(
    strings: Sequence[Sequence[Item]], pair: Callable[[list[list[Item | None]], Sequence[Item]], Pairs]
) -> list[list[Item | None]]:
    """Section 3.3: the columns of a multiple alignment, each with one token or None for each string.

    The strings are added one by one. `pair` aligns a string with the columns so far.
    """
    columns: list[list[Item | None]] = [[item] for item in strings[0]]
    for done, string in enumerate(strings[1:], 1):
        merged: list[list[Item | None]] = []
        position = 0
        for column, index in zip(columns, pair(columns, string), strict=True):
            if index is not None:
                merged += ([*[None] * done, item] for item in string[position:index])
                position = index + 1
            column.append(None if index is None else string[index])
            merged.append(column)
        columns = merged + [[*[None] * done, item] for item in string[position:]]
    return columns
