"""What a visitor sees of a value that embedded data states."""

from __future__ import annotations

import re
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from olera_scrapy.discovery.vocabulary import FieldWords
from olera_scrapy.domain.labels import label_words
from olera_scrapy.domain.prices import CURRENCY, parse_price
from olera_scrapy.domain.text import squeeze
from olera_scrapy.html.markup import is_struck_out
from olera_scrapy.html.text import BLOCKS, is_unseen, walk
from olera_scrapy.page import Page

if TYPE_CHECKING:
    from lxml.html import HtmlElement

_FORMER = frozenset(
    "old was strike striked strikethrough through crossed compare before original rrp msrp".split()
)
_MOST_PIECES = 20
"""Of an element that holds a former price and no more."""
_MOST_SIGHTINGS = 20
_CURRENCY_AT_END = re.compile(rf"{CURRENCY}\s*$")
_CURRENCY_AT_START = re.compile(rf"\s*{CURRENCY}")
_AFTER_LABEL = re.compile(r"[:：]|(?<![\w-])[A-Za-z-]{0,8}\d[\w-]{3}")
_MOST_LABELS = 3000
_GAP = "\0"


class Shown:
    def __init__(self, page: Page, words: FieldWords):
        self.page, self._words = page, words

    @cached_property
    def _texts(self) -> tuple[str, str]:
        """The page's lines without the former prices, and those prices."""
        current: list[str] = []
        former: list[str] = []
        struck = None
        for event, element, text in walk(self.page.tree, is_unseen):
            if event == "start" and struck is None and _is_former(element):
                struck = element
            elif event == "end" and struck is element:
                struck = None
                former.append(_GAP)
            if event == "end" and element.tag in ("th", "dt"):
                current.append(":")
            (current if struck is None else former).append(f"{_GAP if element.tag in BLOCKS else ''} {text}")
        return _lines(current), _lines(former)

    def has(self, value: str) -> bool:
        return bool(self._sightings(value))

    def is_labelled(self, field: str, value: str) -> bool:
        """Whether a label of the field stands right before the value."""
        return any(field in self._labels_before(start) for start in self._sightings(value))

    def announced(self) -> set[str]:
        """The fields whose labels stand before a colon, or before something like a code."""
        places = islice(_AFTER_LABEL.finditer(self._texts[0]), _MOST_LABELS)
        return {field for place in places for field in self._labels_before(place.start())}

    def _labels_before(self, start: int) -> set[str]:
        line = self._texts[0][max(0, start - 60) : start].rstrip(" \n:：#.").rpartition("\n")[2].split()
        labels = (" ".join(line[-count:]) for count in range(1, min(4, len(line)) + 1))
        return set(filter(None, map(self._words.exact, labels)))

    def has_price(self, value: str) -> bool:
        return _has_amount(self._texts[0], value)

    def has_former_price(self, value: str) -> bool:
        return _has_amount(self._texts[1], value)

    def _sightings(self, value: str) -> list[int]:
        text, wanted = self._texts[0], squeeze(value)[:200]
        found = islice(re.finditer(re.escape(wanted), text), _MOST_SIGHTINGS) if wanted else ()
        return [it.start() for it in found if not _is_inside_word(text, it.start(), it.end())]


def _is_inside_word(text: str, start: int, end: int) -> bool:
    return any(it.isascii() and it.isalnum() for it in (text[start - 1 : start], text[end : end + 1]))


def _lines(pieces: list[str]) -> str:
    return "\n".join(filter(None, map(squeeze, "".join(pieces).split(_GAP))))


def _is_former(element: HtmlElement) -> bool:
    classes = element.get("class", "")
    return (
        is_struck_out(str(element.tag), classes, element.get("style", ""))
        or ("price" in classes.lower() and not _FORMER.isdisjoint(label_words(classes[:200])))
    ) and next(islice(element.iter(), _MOST_PIECES, None), None) is None


def _has_amount(text: str, value: str) -> bool:
    """However its digits are grouped. A bare whole number may be anything, so it needs a currency beside it."""
    if not (amount := parse_price(value)):
        return False
    whole, cents = amount.split(".")
    digits = "[ .,'’]?".join(reversed([whole[max(0, end - 3) : end] for end in range(len(whole), 0, -3)]))
    decimals = rf"(?: ?[.,] ?| ?{CURRENCY} ?|\s){cents}| ?[.,]{cents[0] if cents[1] == '0' else cents}"
    rest = rf"({decimals}|[.,][-–])?" if cents == "00" else f"({decimals})"
    for found in re.finditer(rf"{digits}{rest}(?![.,]?\d)", text):
        before, after = text[max(0, found.start() - 8) : found.start()], text[found.end() : found.end() + 12]
        if not re.search(r"\d[.,]?$", before) and (
            found[1] or len(whole) > 3 or _CURRENCY_AT_END.search(before) or _CURRENCY_AT_START.match(after)
        ):
            return True
    return False
