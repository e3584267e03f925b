"""Which tokens fill which slots, given an alignment: by labels, over repeats, and with highlights."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from olera_scrapy.html.markup import BLOCK, EMPHASIS, is_closer, tags
from olera_scrapy.html.nesting import nest
from olera_scrapy.wrapper.alignment import MAX, Pairs, align
from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.extract.offers import BlockPrices, Extent, PriceColumns
from olera_scrapy.wrapper.extract.slots import is_word
from olera_scrapy.wrapper.scoring import Scorer, same_label
from olera_scrapy.wrapper.signature import Column, Slot, names_in, rolled_end
from olera_scrapy.wrapper.symbols import (
    TEXT,
    Symbol,
    differ,
    is_alike,
    is_former,
    is_struck,
    name_words,
    pieces,
    semantic,
)

_HIGHLIGHT = re.compile(r"high|hilit|hl|match|hit|term|keyw|search|query|found|mark", re.I)
TITLES = tags("a h1 h2 h3 h4 h5 h6")
_PARAGRAPHS = tags("p div")
INSERT = 1
"""Less than a space in the signature costs: sites add to a record far more often than they take away."""


class Pick(NamedTuple):
    column: int
    slot: Slot
    first: int
    last: int


def is_emphasis(symbol: Symbol) -> bool:
    """Whether the tag may stand inside a value. One with a class of its own holds something else."""
    names = semantic(symbol.marks)
    plain = not names or any(map(_HIGHLIGHT.search, names))
    return symbol.token in EMPHASIS and plain and not is_struck(symbol)


def is_role(symbol: Symbol) -> bool:
    """Whether the element says what the person before it did."""
    return not name_words(symbol.marks).isdisjoint(("role", "contribution", "relator"))


class SlotPicker:
    def __init__(
        self, scorer: Scorer, prices: PriceColumns, symbols: Sequence[Symbol], at_start: bool
    ) -> None:
        self.scorer, self.columns, self.symbols = scorer, scorer.signature, symbols
        self.prices, self.at_start = prices, at_start
        self.tree = nest([symbol.token for symbol in symbols])
        self.scores = scorer.scores(symbols, self.tree)
        self.taken: dict[int, int] = {}
        self.folded: set[int] = set()
        self.hidden = prices.unread_former(symbols, self.tree)
        self.reached = -1

    def balanced(self, pairs: Pairs) -> Pairs:
        """Give an element its own closing tag, where that of a like element inside it was taken."""
        for column, opener in enumerate(self.scorer.nesting.openers):
            start, found = pairs[opener] if 0 <= opener < column else None, pairs[column]
            if start is not None and found is not None and found < (end := self.tree.ends[start]):
                inside = [i for i in range(column + 1, len(pairs)) if (pairs[i] or end + 1) <= end]
                if self.tree.openers[end] == start and not any(self.columns[i].slots for i in inside):
                    for index in inside:
                        pairs[index] = None
                    pairs[column] = end
        return pairs

    def picks(self, pairs: Pairs) -> list[Pick]:
        spend(50 + 6 * (len(self.symbols) + len(self.columns)))
        self.folded = set(self.hidden)
        self.taken = {token: column for column, token in enumerate(pairs) if token is not None}
        extents: dict[int, list[Extent]] = {}
        for index, column in enumerate(self.columns):
            if column.slots:
                placed = self._after_label(index, pairs)
                found = (
                    self._extent(index, each) for each in (self._repeats(index, placed) if placed else ())
                )
                extents[index] = self._with_own_label(column, [*filter(None, found)])
        offer = BlockPrices(self.prices, self.symbols, self.tree, pairs)
        for index in () if self.at_start else self.prices.former.intersection(extents):
            extents[index] = [it for it in extents[index] if not offer.is_only_price(index, it)]
        for index in self.prices.current:
            if price := offer.to_pay(index, extents[index]):
                for other in self.prices.former.intersection(extents):
                    extents[other] = [it for it in extents[other] if not it[0] <= price[0] <= it[1]]
                extents[index] = [price]
        return [
            Pick(index, slot, *extent)
            for index, own in extents.items()
            for extent in own
            for slot in self.columns[index].slots
        ]

    def _align_part(self, first: int, last: int, start: int, end: int) -> Pairs:
        """Align the columns `first` to `last` alone with the tokens `start` to `end`."""
        scores = self.scores[first : last + 1, start : end + 1]
        insert = [MAX, *[INSERT] * (last - first), 0]
        part = align(scores, self.scorer.delete[first : last + 1], insert).pairs
        pairs: Pairs = [None] * len(self.columns)
        pairs[first : last + 1] = [j if j is None else start + j for j in part]
        return self.balanced(pairs)

    def _with_own_label(self, column: Column, aligned: list[tuple[int, int]]) -> list[tuple[int, int]]:
        """A text such as "Publisher: Penguin" is found by its label, if the alignment gave another row or none."""
        labels = column.marks & {it.token for slot in column.slots for it in slot.drill[:1] if it.label}
        if (
            not labels
            or column.token != TEXT
            or any(labels & self.symbols[first].marks for first, _ in aligned)
        ):
            return aligned
        places = (j for j, it in enumerate(self.symbols) if it.token == TEXT and labels & it.marks)
        token = min(places, key=lambda j: self.symbols[j].kind == "label", default=None)
        return aligned if token is None else [(token, self._spread(token, 1, set()))]

    def _after_label(self, index: int, pairs: Pairs) -> Pairs | None:
        """The alignment to read a slot by. A slot with a label goes where its label went."""
        label = next((i for i in range(index - 1, -1, -1) if self._is_wording(i)), None)
        if label is None or not self.columns[label].label:
            return pairs
        start, wanted = pairs[label], self.columns[label].text
        if start is None:
            places = (j for j, symbol in enumerate(self.symbols) if same_label(wanted, symbol.text))
            start = next((j for j in places if j not in self.taken or not self._is_label(j)), None)
        if start is None:
            return None
        between = {pairs[i] for i in range(label, index) if self.columns[i].kind != "label"}
        following = (
            j for j in range(start + 1, len(self.symbols)) if j not in between or pairs[label] is None
        )
        value = next(filter(self._says_something, following), None)
        aligned = pairs[index]
        if pairs[label] is not None and aligned is not None and (value is None or aligned <= value):
            return pairs
        if value is None or self.symbols[value].kind == "label":
            return None
        last = rolled_end(self.columns, index)
        moved = self._align_part(label, last, start, value if last == index else len(self.symbols) - 1)
        # A row with no element of its own moves within the element that holds all the rows.
        if 0 <= (parent := self.scorer.nesting.parents[index]) < label:
            around = pairs[parent]
            if self.at_start or (around is not None and self.tree.holds(around, value)):
                moved[parent] = around
        return moved

    def _is_label(self, token: int) -> bool:
        return self.columns[self.taken[token]].label

    def _is_wording(self, index: int) -> bool:
        column = self.columns[index]
        return column.label or not all(slot.attribute for slot in column.slots)

    def _says_something(self, token: int) -> bool:
        symbol = self.symbols[token]
        return symbol.token == TEXT and symbol.kind != "sign" and token not in self.hidden

    def _repeats(self, index: int, pairs: Pairs) -> Iterator[Pairs]:
        """An alignment for each time that the column's element comes."""
        for unit in (index, *self.scorer.nesting.ancestors(index)):
            if self.columns[unit].repeat and (found := pairs[unit]) is not None:
                starts = sorted([*self._siblings(unit, found, -1), found, *self._siblings(unit, found, 1)])
                if len(starts) > 1:
                    return self._units(unit, starts)
        return iter([pairs])

    def _units(self, unit: int, starts: list[int]) -> Iterator[Pairs]:
        self.folded.update(range(self.tree.ends[starts[0]] + 1, self.tree.ends[starts[-1]] + 1))
        offsets: dict[tuple[Symbol, ...], Pairs] = {}
        for start in starts:
            end = self.tree.ends[start]
            shape = tuple(self.symbols[start : end + 1])
            if shape not in offsets:
                part = self._align_part(unit, self.scorer.nesting.ends[unit], start, end)
                offsets[shape] = [j if j is None else j - start for j in part]
            yield [j if j is None else j + start for j in offsets[shape]]

    def _siblings(self, unit: int, token: int, step: int) -> Iterator[int]:
        """Elements like `token` on one side of it, with nothing but separators between them."""
        parent, skipped = self.tree.parents[token], 0
        wordless = all(it.token != TEXT for it in self.columns[unit : self.scorer.nesting.ends[unit] + 1])
        while skipped < 5:
            token = self.tree.ends[token] + 1 if step > 0 else token - 1
            self.reached = max(
                self.reached, self.tree.ends[token] if 0 <= token < len(self.symbols) else token
            )
            if not parent < token < len(self.symbols) or not self.tree.holds(parent, token):
                return
            if step < 0:
                opener = self.tree.openers[token]
                token = self.tree.child(parent, token if opener < 0 else opener)
            if is_closer(self.symbols[token].token):
                return
            inside = self.symbols[token : self.tree.ends[token] + 1]
            kinds = {symbol.kind for symbol in inside if symbol.token == TEXT}
            # With nothing else to go by, only a separator shows that two such elements are one list.
            joined = not skipped and inside[0].token in EMPHASIS and not semantic(inside[0].marks)
            worded = bool(kinds - {"sign", "aside"})
            filled = worded or (wordless and any(it.token == "<img>" for it in inside))
            if filled and self._is_like(unit, token) and not (worded and joined and len(inside) < 4):
                skipped = 0
                yield token
            elif (worded and not is_role(inside[0])) or (
                inside[0].token in BLOCK and not self._is_free(token)
            ):
                return
            else:
                skipped += 1

    def _is_free(self, token: int) -> bool:
        return token not in self.taken or self.columns[self.taken[token]].optional

    def _is_like(self, unit: int, token: int) -> bool:
        column, symbol = self.columns[unit], self.symbols[token]
        if not is_alike(column.symbol, symbol) or is_former(column.marks, symbol.marks):
            return False
        inside = range(token, self.tree.ends[token] + 1)
        last = self.scorer.nesting.ends[unit]
        # A further row is more of the same only under the same label.
        ours = [it.text for it in self.columns[unit : last + 1] if it.label]
        labels = [self.symbols[j] for j in inside if self.symbols[j].kind == "label"]
        texts = [self.symbols[j].text for j in inside]
        if (ours or labels) and not (ours and any(same_label(ours[0], it) for it in texts)):
            return False
        other = self.taken.get(token, unit)
        needed = not self.columns[other].optional and self.scorer.nesting.ends[other] != other + 1
        if not unit <= other <= last and ((needed and not ours) or self.columns[other].slots):
            return False
        if semantic(column.marks) or any(mark.startswith("href") for mark in column.marks):
            return True
        kinds = {self.columns[i].kind for i in range(unit, last + 1) if self.columns[i].token == TEXT}
        return not kinds or "" in kinds or any(self.symbols[j].kind in kinds for j in inside)

    def _extent(self, index: int, pairs: Pairs) -> tuple[int, int] | None:
        """The tokens that a slot covers, or None if what was aligned with it is something else."""
        column = self.columns[index]
        tokens = [j for j in pairs[index : rolled_end(self.columns, index) + 1] if j is not None]
        if not tokens:
            return None
        first, last = tokens[0], tokens[-1]
        if column.token != TEXT:
            if differ(column.marks, self.symbols[first].marks):
                return None
            if first == last and not all(slot.attribute for slot in column.slots):
                last = self.tree.ends[first]
                if self.scorer.nesting.ends[index] <= index + 1:
                    self.folded.update(range(first + 1, last + (self.tree.openers[last] != first)))
            return first, last
        if pairs[index] is not None and not self._in_place(index, first, pairs):
            return None
        in_title = self.symbols[self.tree.parents[first]].token in TITLES
        own = {
            j
            for i, j in enumerate(pairs)
            if j is not None and not (in_title and self._is_chance(i, pairs, first))
        }
        start, end = self._spread(first, -1, own), self._spread(last, 1, own)
        # In a link or a heading, whatever stands between two of its texts is part of the value.
        parent = self.tree.parents[start]
        if parent >= 0 and self.symbols[parent].token in TITLES:
            for token in range(end + 1, self.tree.ends[parent] + 1):
                if token in own or self.symbols[token].token in BLOCK:
                    break
                if self.symbols[token].token == TEXT and self.tree.parents[token] == parent:
                    end = token
        self.folded.update(range(start, first), range(last + 1, end + 1))
        return start, end

    def _is_chance(self, index: int, pairs: Pairs, value: int) -> bool:
        """Whether emphasis beside a title was paired with an optional element whose name it does not have."""
        nesting = self.scorer.nesting
        element = nesting.parents[index] if self.columns[index].token == TEXT else nesting.openers[index]
        if element < 0 or (token := pairs[element]) is None or self.columns[index].slots:
            return False
        return (
            self.columns[element].optional
            and bool(semantic(self.columns[element].marks))
            and self.tree.parents[token] == self.tree.parents[value]
            and is_emphasis(self.symbols[token])
        )

    def _in_place(self, index: int, token: int, pairs: Pairs) -> bool:
        """Whether a text stands in the element in which the signature has it."""
        if self.symbols[token].kind == "label" and self.symbols[token].text:
            return False
        own = self.columns[index]
        if own.optional and own.kind == "number" and self.symbols[token].kind == "words":
            return False
        if self.at_start and self._lacks_lead(own, token):
            return False
        if own.repeat and pairs.count(None) == len(pairs) - 1:
            return True
        for parent in self.scorer.nesting.ancestors(index):
            column, found = self.columns[parent], pairs[parent]
            if found is not None:
                if not self.tree.holds(found, token) or self._is_other(own, column, self.symbols[found]):
                    return False
                between = (j for j in self.tree.ancestors(token) if j > found)
                if parent != self.scorer.nesting.parents[index]:
                    return self.symbols[token].kind != "sign" and not any(
                        j in self.taken or semantic(self.symbols[j].marks) for j in between
                    )
                return True
            if column.optional and not own.optional and self.at_start:
                continue  # Some training records had the text without this element.
            if column.optional and column.token != "<a>" and column.token in BLOCK:
                return False
            if column.token not in ("<a>", "<ins>") and not is_emphasis(column.symbol):
                return parent < min(i for i, j in enumerate(pairs) if j is not None) and not self.at_start
        # A text that stands in no block in the signature is not the text of some paragraph nearby.
        return not self.at_start or not any(
            j and self.symbols[j].token in BLOCK for j in self.tree.ancestors(token)
        )

    def _is_other(self, value: Column, ours: Column, theirs: Symbol) -> bool:
        """Whether the names or the link of the element around a text show it to be something else."""
        if differ(ours.marks, theirs.marks):
            return True
        links = [{it for it in side if it.startswith("href")} for side in (ours.marks, theirs.marks)]
        if all(links) and links[0].isdisjoint(links[1]):
            return True
        # Lines may share a class, and have another that is the field's own name.
        for name in names_in((value,)):
            naming = [
                it for it in (*semantic(ours.marks), *links[0]) if name in pieces(it.rpartition("*=")[2])
            ]
            if naming and not any(name in it.lower() for it in theirs.marks):
                return bool(semantic(theirs.marks) - ours.marks) or (
                    not self.at_start and naming[0] in links[0]
                )
        return False

    def _lacks_lead(self, column: Column, token: int) -> bool:
        """Whether a bare paragraph lacks the word, such as "by", that led the value in every record."""
        symbol, parent = self.symbols[token], self.tree.parents[token]
        if symbol.marks or symbol.kind != "words" or parent <= 0:
            return False
        around = self.symbols[parent]
        return (
            around.token in _PARAGRAPHS
            and not semantic(around.marks)
            and all(
                not slot.name and slot.drill and not slot.drill[0].optional and is_word(slot.drill[0])
                for slot in column.slots
            )
            and any(slot.drill[0].token in column.marks for slot in column.slots)
        )

    def _spread(self, token: int, step: int, own: set[int]) -> int:
        """Extend a text over the highlights beside it."""
        edge = token
        while 0 <= (token := token + step) < len(self.symbols) and token not in own:
            symbol, opener = self.symbols[token], self.tree.openers[token]
            if symbol.token == TEXT:
                if symbol.kind == "label" and self.tree.parents[token] > self.tree.parents[edge]:
                    break
            elif opener < 0 or opener in own or not is_emphasis(self.symbols[opener]):
                break
            if symbol.token == TEXT or is_closer(symbol.token) == (step > 0):
                edge = token
        return edge
