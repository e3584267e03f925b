"""Records in text that has no tags to go by. The template's one slot is drilled down by a text scheme."""

from itertools import accumulate

from olera_scrapy.wrapper.alignment import instance, occurrences
from olera_scrapy.wrapper.encoding import scheme_named
from olera_scrapy.wrapper.extract.fit import Fit
from olera_scrapy.wrapper.extract.picks import Pick
from olera_scrapy.wrapper.extract.reader import BlockMatch, BlockPlan, BlockReader
from olera_scrapy.wrapper.extract.slots import FINE, SlotReader, encode, piece_costs, piece_scores
from olera_scrapy.wrapper.signature import Template
from olera_scrapy.wrapper.symbols import Symbol


class TextFinder:
    """Approximate matching over the whole page, as the paper has it: no tag shows where a record starts."""

    def __init__(self, template: Template) -> None:
        self.template, self._reader = template, BlockReader(template)
        self._scheme = scheme_named(template.encoding)
        self._slot = template.signature[0].slots[0]
        self._slot_reader = SlotReader(self._slot)

    def find(self, text: str) -> list[BlockMatch]:
        pattern = self._slot.drill
        parts = self._scheme.split(text)
        symbols, places = encode(self._scheme, parts)
        offsets = list(accumulate(map(len, parts), initial=0))
        scores = piece_scores(pattern, symbols) // FINE
        optional = [column.optional for column in pattern]
        own = [Symbol(it.token, kind=it.kind) for it in pattern]
        best = max(1, int((piece_scores(pattern, own).diagonal() // FINE)[[not it for it in optional]].sum()))
        delete = [cost // FINE for cost in piece_costs(pattern)]
        matches = []
        for found in occurrences(scores, delete, self.template.threshold * best):
            used = [token for token in found.pairs if token is not None]
            strict = instance(scores[:, used[0] : used[-1] + 1], optional, at_start=True)
            exact = strict is not None and strict.score >= found.score
            pick = Pick(0, self._slot, 0, 0)
            fit = Fit(found.score, min(1, found.score / best), 1, exact, [0], (pick,), (0,))
            start, end = offsets[places[used[0]]], offsets[places[used[-1]] + 1]
            plan = BlockPlan(fit, (0,), ((self._slot_reader, 0, 1),), cut_short=False, used=1)
            matches.append(BlockMatch(self._reader, start, end, [text[start:end]], plan))
        return matches
