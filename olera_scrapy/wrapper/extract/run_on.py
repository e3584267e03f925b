"""Values that run on past a tag which the signature does not have: cents, a drop cap, a subtitle, a linked name.

An alignment gives a slot one text. Whether the text beside it is more of the value, or a badge, shows only in the
wording. So the alignment leaves a slot some room, and each record's own texts decide how much of it is taken.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from olera_scrapy.domain.prices import CURRENCY_SIGNS
from olera_scrapy.html.markup import BLOCK, folded_text, is_closer, opener_of, text_of, token_of
from olera_scrapy.wrapper.alignment import Pairs
from olera_scrapy.wrapper.extract.offers import holds_price
from olera_scrapy.wrapper.extract.picks import TITLES, Pick, SlotPicker
from olera_scrapy.wrapper.extract.slots import SlotReader
from olera_scrapy.wrapper.symbols import TEXT, is_outdated

_SIGN = f"[{CURRENCY_SIGNS}]"
_UNITS = r"(?<![\d.,])\d{1,3}(?:[ .,']?\d{3})*"
# In these, a line end stands for the tags between two texts.
_PARTED_PRICE = re.compile(
    rf"{_UNITS}(?:\n[.,]\d\d\b|\n[.,]$|[.,]?\n\d\d ?{_SIGN}?$)|^{_SIGN}\n\d|\d\n{_SIGN}$"
)
_OPEN_TITLE = re.compile(r"(?:[:：]| [-–—])\n")


class Room(NamedTuple):
    """The tokens around a pick, within its element, that nothing else needs."""

    pick: int
    first: int
    last: int
    is_price: bool
    is_title: bool


def rooms(picker: SlotPicker, pairs: Pairs, picks: Sequence[Pick]) -> Iterator[Room]:
    """Only those that hold a further text."""
    symbols, columns, tree = picker.symbols, picker.columns, picker.tree
    picked = {token for pick in picks for token in range(pick.first, pick.last + 1)}

    def is_free(token: int) -> bool:
        symbol, column = symbols[token], picker.taken.get(token)
        if token in picked or is_outdated(symbol):
            return False
        if opener_of(symbol.token) in BLOCK:
            return symbol.token == "<br>" and column is None
        return column is None or columns[column].optional

    for number, pick in enumerate(picks):
        parent = picker.scorer.nesting.parents[pick.column]
        element = pairs[parent] if parent >= 0 and columns[pick.column].token == TEXT else None
        if element is None or not tree.holds(element, pick.first):
            continue
        before = list(takewhile(is_free, range(pick.first - 1, element, -1)))
        after = list(takewhile(is_free, range(pick.last + 1, tree.ends[element] + 1)))
        if any(symbols[token].token == TEXT for token in before + after):
            first, last = pick.first - len(before), pick.last + len(after)
            yield Room(
                number, first, last, holds_price(columns[pick.column]), symbols[element].token in TITLES
            )


def widened(reader: SlotReader, parts: Sequence[str], start: int, end: int, room: Room) -> tuple[int, int]:
    """The range of a value's parts. `room` is in parts too."""
    if reader.scheme and not "".join(reader.split("".join(parts[start:end]), True)[::2]).strip():
        return start, room.last + 1  # It holds only the word that leads the value, such as "by".
    texts = [it for it in range(room.first + room.first % 2, room.last + 1, 2) if folded_text(parts[it])]
    for left in reversed([it for it in texts if it < start]):
        right = next(it for it in texts if it > left)
        if not _runs_on(parts, left, left, right, room) or (room.is_title and _is_apart(parts, left, right)):
            break
        start = left
    for right in (it for it in texts if it >= end):
        if not _runs_on(parts, start, max(it for it in texts if it < right), right, room):
            break
        end = right + 1
    return start, end


def _is_apart(parts: Sequence[str], left: int, right: int) -> bool:
    """Whether a lead such as "New:" has an element of its own before the title."""
    return len(folded_text(parts[left])) > 1 and any(map(is_closer, parts[left + 1 : right : 2]))


def _runs_on(parts: Sequence[str], start: int, left: int, right: int, room: Room) -> bool:
    """Whether the text `right` goes on with what stands from `start` to the text `left`."""
    before, after = folded_text("".join(parts[start : left + 1])), folded_text(parts[right])
    joint, is_broken = f"{before}\n{after}", "<br>" in map(token_of, parts[left + 1 : right : 2])
    if room.is_price:
        return not is_broken and bool(_PARTED_PRICE.search(joint))
    if len(before) == 1 and before.isupper() and after[0].islower():
        return text_of("".join(parts[left : right + 1])).lstrip()[1] == after[0]
    return room.is_title and (bool(_OPEN_TITLE.search(joint)) or (is_broken and right == left + 2))
