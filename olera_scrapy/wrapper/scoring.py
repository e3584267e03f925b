"""The paper's match(x, y). Tags alone cannot tell two rows apart, so marks and constant text count too."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from olera_scrapy.html.labels import label_key
from olera_scrapy.html.markup import is_closer
from olera_scrapy.html.nesting import Nesting, nest
from olera_scrapy.wrapper.alignment import MATCH, SPACE, Pairs, Scores
from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.signature import Column, Signature
from olera_scrapy.wrapper.symbols import (
    NUMERIC,
    TEXT,
    Symbol,
    differ,
    is_former,
    is_outdated,
    is_semantic,
    is_struck,
    name_words,
    semantic,
)

_NOTHING = Symbol("<>")


@lru_cache(maxsize=16384)
def _affinity(ours: frozenset[str], theirs: frozenset[str]) -> int:
    if not ours:
        return -2 if semantic(theirs) else 0
    if ours <= theirs:
        return 1 if is_former(ours, theirs) else 5
    if differ(ours, theirs):
        return -4 if name_words(ours) & name_words(theirs) else -7
    if _links_differ(ours, theirs):
        return -6
    if semantic(ours) - theirs and semantic(theirs) - ours and len(semantic(ours)) <= 3:
        return -3  # As "fact author" and "fact year": what they share says only that both are lines.
    weights = {mark: 3 if is_semantic(mark) else 1 for mark in ours}
    return 8 * sum(weights[mark] for mark in ours & theirs) // sum(weights.values()) - 3


def _links_differ(ours: frozenset[str], theirs: frozenset[str]) -> bool:
    one, other = ({it for it in side if it.startswith("href")} for side in (ours, theirs))
    return bool(one and other) and ours.isdisjoint(theirs)


def same_label(ours: str, theirs: str) -> bool:
    return bool(theirs) and label_key(ours) == label_key(theirs)


def _text_score(column: Column, symbol: Symbol) -> int:
    if column.text and same_label(column.text, symbol.text):
        return 3 * MATCH if column.label else MATCH + (5 if column.kind != "sign" else 0)
    if column.label:
        return 2 * MATCH if column.text in symbol.marks else -MATCH
    if column.marks:
        return 2 * MATCH if column.marks & symbol.marks else 4
    if (symbol.kind == "label") != (column.kind == "label") or (column.text and symbol.kind == "label"):
        return 3
    if (symbol.kind == "sign") != (column.kind == "sign"):
        return 4
    agrees = 1 if not column.kind else 2 if column.kind == symbol.kind else -1
    if column.kind and (column.kind in NUMERIC) != (symbol.kind in NUMERIC):
        agrees = -4
    return (6 if column.text or symbol.marks else 8) + agrees


def _score(column: Column, our_element: Symbol, symbol: Symbol, their_element: Symbol) -> int:
    """The element is the one around an opening tag or a text, or the one that a closing tag ends."""
    score = _likeness(column, our_element, symbol, their_element)
    # Of two columns that fit a token equally, the one that is read and the one that is always there win.
    return max(1, score + (3 if column.slots else -1 if column.optional else 0)) if score > 0 else score


def _likeness(column: Column, our_element: Symbol, symbol: Symbol, their_element: Symbol) -> int:
    same_place = 2 if our_element.token == their_element.token else 0
    if column.token != TEXT and not is_closer(column.token):
        return MATCH + _affinity(column.marks, symbol.marks) + same_place
    around = _affinity(our_element.marks, their_element.marks) // 2 if our_element is not _NOTHING else 0
    if column.token != TEXT:
        return 6 + around
    score = _text_score(column, symbol)
    return max(1, score + around + same_place) if score > 0 else score


def _elements(symbols: Sequence[Symbol], nesting: Nesting) -> list[Symbol]:
    places = (
        parent if opener == index else opener
        for index, (parent, opener) in enumerate(zip(nesting.parents, nesting.openers, strict=True))
    )
    return [symbols[place] if place >= 0 else _NOTHING for place in places]


def _struck(symbols: Sequence[Symbol], nesting: Nesting) -> NDArray[np.bool_]:
    struck = np.zeros(len(symbols), dtype=np.bool_)
    for index, symbol in enumerate(symbols):
        if is_outdated(symbol) and nesting.openers[end := nesting.ends[index]] == index:
            inside = symbols[index : end + 1]
            if is_struck(symbol) or (len(inside) < 15 and any(it.kind == "price" for it in inside)):
                struck[index : end + 1] = True
    return struck


class Scorer:
    """Scores token strings against one signature."""

    def __init__(self, signature: Signature, single: bool = False) -> None:
        spend(10 * len(signature))
        self.signature = signature
        # Around a single record's value there is always more page, so optional columns find something to
        # match wherever the value is put. They must not outweigh its label or class.
        self._weights = np.array([2 if single and it.optional and not it.slots else 1 for it in signature])
        symbols = [column.symbol for column in signature]
        self.nesting = nest([column.token for column in signature])
        self._elements = _elements(symbols, self.nesting)
        self._struck = _struck(symbols, self.nesting)
        # A list price that is read may be struck out in some records only.
        self._keeps_apart = ~self._struck | (not any(it.slots for it in compress(signature, self._struck)))
        self._by_token: defaultdict[str, list[int]] = defaultdict(list)
        for index, column in enumerate(signature):
            self._by_token[column.token].append(index)
        self._known: dict[tuple[Symbol, Symbol], Scores] = {}
        self.optional = [column.optional for column in signature]
        self.delete = [0 if optional else SPACE for optional in self.optional]
        self.best = [
            _score(column, element, symbol, element)
            for column, symbol, element in zip(signature, symbols, self._elements, strict=True)
        ]

    def scores(self, symbols: Sequence[Symbol], nesting: Nesting) -> Scores:
        if len(self._known) > 5000:
            self._known = {}
        vectors = [self._vector(*pair) for pair in zip(symbols, _elements(symbols, nesting), strict=True)]
        scores = np.array(vectors, dtype=np.int64).reshape(len(symbols), len(self.signature)).T
        struck = _struck(symbols, nesting)
        if struck.any() or self._struck.any():
            # A price that is struck out is another thing than the one to pay, however alike their tags.
            unlike = np.not_equal.outer(self._struck, struck) & self._keeps_apart[:, None]
            most = np.where(self._struck & self.optional, -MATCH, 1)[:, None]
            scores = np.where(unlike, np.minimum(scores, most), scores)
        return scores

    def kept_together(self, pairs: Pairs, tree: Nesting, scores: Scores) -> Pairs:
        """Pair an element's opening tag where its content is paired.

        Of two like elements, the recurrence is as content with the start of one and the rest of the other.
        """
        for index in range(len(pairs) - 1, 1, -1):
            token, parent = pairs[index], self.nesting.parents[index]
            if token is None or parent <= 0 or (around := tree.parents[token]) in (-1, pairs[parent]):
                continue
            other = next((i for i in range(index - 1, 0, -1) if pairs[i] is not None), 0)
            if not 0 < other <= parent or (found := pairs[other]) is None:
                continue
            if scores.item(parent, around) < max(1, scores.item(other, found) - 1):
                continue
            if other == parent and not tree.holds(found, token) and found < around:
                pairs[parent] = around
            elif other < parent and found == around and not self.nesting.holds(other, index):
                pairs[parent], pairs[other] = around, None
        return pairs

    def _vector(self, symbol: Symbol, element: Symbol) -> Scores:
        vector = self._known.get((symbol, element))
        if vector is None:
            spend(15 + 2 * len(self._by_token.get(symbol.token, ())))
            vector = np.full(len(self.signature), -MATCH, dtype=np.int64)
            for index in self._by_token.get(symbol.token, ()):
                ours = self._elements[index]
                vector[index] = _score(
                    self.signature[index], ours, symbol, _NOTHING if ours is _NOTHING else element
                )
            vector = self._known[symbol, element] = np.where(vector > 0, -(-vector // self._weights), vector)
        return vector
