"""Fitting one token string to a signature: the alignment, its picks, and how similar the two are.

The work depends on symbols alone, never on data, so one fit serves every record of the same shape.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from olera_scrapy.wrapper.alignment import MAX, SPACE, Pairs, align, instance
from olera_scrapy.wrapper.extract.offers import PriceColumns
from olera_scrapy.wrapper.extract.picks import INSERT, Pick, SlotPicker
from olera_scrapy.wrapper.extract.run_on import Room, rooms
from olera_scrapy.wrapper.scoring import Scorer
from olera_scrapy.wrapper.symbols import (
    Symbol,
)

_FORCED = 5


@dataclass(frozen=True, eq=False)
class Fit:
    score: int
    similarity: float
    cover: float
    """The share of the required columns that are there, whatever their marks."""
    exact: bool
    """Whether the tokens are an instance of the signature, but for repeats and highlights."""
    pairs: Pairs
    picks: tuple[Pick, ...]
    kept: tuple[int, ...]
    """The tokens of the block, without further repeats and without the inside of values."""
    cut_short: bool = False
    """Whether the tokens end before a value or its repeats plainly do."""
    rooms: tuple[Room, ...] = ()


def fit(
    scorer: Scorer, prices: PriceColumns, symbols: Sequence[Symbol], *, at_start: bool, closed: bool = False
) -> Fit:
    """`at_start`: the block begins with the first token. `closed`: it ends with the last."""
    return _Fitter(scorer, prices, symbols, at_start, closed).fit()


class _Fitter:
    def __init__(
        self, scorer: Scorer, prices: PriceColumns, symbols: Sequence[Symbol], at_start: bool, closed: bool
    ) -> None:
        self.scorer, self.columns, self.symbols = scorer, scorer.signature, symbols
        self.at_start, self.closed = at_start, closed
        self.picker = SlotPicker(scorer, prices, symbols, at_start)
        self.tree, self.scores = self.picker.tree, self.picker.scores

    def fit(self) -> Fit:
        picker, everything = self.picker, range(len(self.symbols))
        pairs, exact = self._match([index for index in everything if index not in picker.hidden])
        picks = picker.picks(pairs)
        if picker.folded > picker.hidden:
            pairs, exact = self._match([index for index in everything if index not in picker.folded])
            picks = picker.picks(pairs)
        picks.sort(key=lambda pick: pick.first)
        used = [index for index in pairs if index is not None]
        block = everything if self.closed else range(used[0], used[-1] + 1) if used else range(0)
        kept = tuple(index for index in block if index not in picker.folded)
        gained = [-SPACE if j is None else self.scores.item(i, j) for i, j in enumerate(pairs)]
        required = [i for i, optional in enumerate(self.scorer.optional) if not optional]
        inserted = INSERT * sum(index not in picker.taken for index in kept)
        score = sum(gained[i] for i in required) - inserted
        extra = sum(max(0, gain) for gain, gap in zip(gained, self.scorer.optional, strict=True) if gap)
        best = sum(self.scorer.best[i] for i in required)
        return Fit(
            score=score + extra,
            similarity=min(1, (score + extra / 4) / max(1, best + extra / 4)),
            cover=sum(pairs[i] is not None for i in required) / max(1, len(required)),
            exact=exact,
            pairs=pairs,
            picks=tuple(picks),
            kept=kept,
            cut_short=max([picker.reached, *(pick.last + 3 for pick in picks)]) >= len(self.symbols) - 1,
            rooms=tuple(rooms(picker, pairs, picks)),
        )

    def _match(self, tokens: Sequence[int]) -> tuple[Pairs, bool]:
        """The signature is matched first. Approximate matching is used if it explains more."""
        scores = self.scores[:, tokens]
        found = instance(scores, self.scorer.optional, at_start=self.at_start)
        whole = found is not None and sum(j is not None for j in found.pairs) == len(tokens)
        exact = found is not None
        # An instance may have paired unlike things, to fill a column that this record lacks.
        forced = found is not None and any(
            j is not None and scores.item(i, j) < self.scorer.best[i] - _FORCED
            for i, j in enumerate(found.pairs)
        )
        if found is None or not (
            (whole and not forced) or (not self.closed and found.score >= sum(self.scorer.best))
        ):
            insert = [MAX if self.at_start else 0, *[INSERT] * (len(self.columns) - 1), 0]
            nearest = align(scores, self.scorer.delete, insert)
            exact = found is not None and found.score >= nearest.score and (whole or not self.closed)
            found = found if found is not None and exact else nearest
        pairs = [j if j is None else tokens[j] for j in found.pairs]
        return self.picker.balanced(self.scorer.kept_together(pairs, self.tree, self.scores)), exact
