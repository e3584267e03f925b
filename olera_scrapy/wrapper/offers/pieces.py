"""Cutting a record's lines into prices, postage, sellers, conditions and other texts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from olera_scrapy.domain.availability import IN_STOCK, SOLD, parse_availability, speaks_of_stock
from olera_scrapy.domain.prices import AMOUNT, CURRENCY, parse_shipping
from olera_scrapy.domain.text import has_letters, squeeze
from olera_scrapy.html.markup import is_struck_out
from olera_scrapy.html.text import block_of
from olera_scrapy.wrapper.offers import words
from olera_scrapy.wrapper.offers.columns import Columns
from olera_scrapy.wrapper.offers.lines import EDGE, Line, lineage
from olera_scrapy.wrapper.offers.words import (
    ASIDE,
    LIST_PRICE,
    PRICE,
    SHIPPING,
    TAKEN,
    column_kind,
    heading_kind,
    is_grade,
    wording,
)

if TYPE_CHECKING:
    from lxml.html import HtmlElement

TEXT = "text"
_LONGEST_LINE = 1500
_BARE = re.compile(r"\d{1,6}[.,]\d\d")
_TO_AMOUNT = re.compile(
    r"(?i)\s?(?:\([^()]{0,20}\)|costs?|fee|price|is|of|at|for|de|von|to \w+)?\s?[:.]?\s?[-−+]?\s?"
)
_TO_LABEL = re.compile(r"(?i)\s?(?:(?:for|to|de|di|für|in|standard|uk|us|flat)\s){0,2}")
_NOT_ITS_COST = re.compile(r"(?i)\s?:|\s(?:in|from|within|by|time|aus|innerhalb|sous|en)\b")
_PERCENTAGE = re.compile(r":?\s?(?:up to )?\d{1,2}\s?%")
_AMOUNTS = re.compile(rf"{AMOUNT.pattern}|(?:(?<=\+)|(?<=\+\s)){_BARE.pattern}(?!\d)")
_ORIGIN = re.compile(r"(?i)\b(?:ships?|dispatch\w*)\sfrom\b")
_APART = re.compile(rf"[{TAKEN}{EDGE}|·•()\[\];]|(?:^| )[-–—/](?: |$)|: ")
_IN_SENTENCE = re.compile(rf"{_APART.pattern}|,(?: |$)")
_LINKING = re.compile(
    rf"^(?:(?:{words.LINKING}|[-–—+,.:@])(?: |$))+|(?:(?:^| )(?:{words.LINKING}|[-–—+@])\.?)*[,:]?$"
)
_LEADING_UP = re.compile(r"^[^\W\d]+(?: [a-zà-ÿ]+){1,4}? (?:from|by|von|durch|par|chez|por|da|door) (?=\w)")
_NUMBERING = re.compile(r"^(?:\d\d?\.|#\d\d?) ")
_OPENING = re.compile(r"^(?:From|Via|By|At|Von|Bei|Chez|Par) (?!the )")
_DATED = re.compile(r" (?:on|since|am|seit|le|depuis) (?:[A-Z][a-z]+ )?\d.*| \d+ \w+ ago\b.*")
_VERB = re.compile(rf" (?:{words.VERBS}) ")
_PROSE = re.compile(r"(?:^[a-zà-ÿ]{2,}ed| [a-zà-ÿ]{3,})$|(?<!\S)[a-zà-ÿ]{4,} [a-zà-ÿ]{2}")
_SOLD = re.compile(SOLD)
_SHORTENED = re.compile(r"\b(?:Co|Ltd|Inc|Bros|[A-Z])\.$")
_DIGIT = re.compile(r"\d")
_CLAUSE = re.compile(rf"[;|•]|(?<=[\d)a-z])\.[ {EDGE}](?=[A-Z])")


@dataclass(eq=False)
class Piece:
    kind: str
    text: str
    element: HtmlElement
    line: Line
    start: int
    is_labelled: bool = False

    @cached_property
    def lineage(self) -> list[HtmlElement]:
        """From the root down to its element."""
        return list(lineage(self.element))[::-1]

    def nearness(self, other: Piece) -> tuple[int, bool, bool]:
        """How deep their common element is, and whether they share a line and a clause."""
        ours, theirs = self.lineage, other.lineage
        depth = min(len(ours), len(theirs))
        while depth and ours[depth - 1] is not theirs[depth - 1]:
            depth -= 1
        in_line = self.line is other.line
        return (
            depth,
            in_line,
            in_line and not _CLAUSE.search(self.line.text, *sorted((self.start, other.start))),
        )


def pieces_of(lines: Iterable[Line], titles: Iterable[str], authors: Iterable[str] = ()) -> list[Piece]:
    """In page order. Nothing is looked for in the record's own `titles` and `authors`."""
    pieces: list[Piece] = []
    names, people = ([squeeze(it) for it in some if it.strip()] for some in (titles, authors))
    announced, columns = "", Columns()
    for line in lines:
        found = [(start, Piece(words.LINK, it.get("href", ""), it, line, start)) for start, it in line.links]
        offset = 0
        for part, heading in columns.split(line) if len(line.text) <= _LONGEST_LINE else ():
            cutter = _Cutter(part, heading)
            met = [it for it in names if cutter.skip(it)]
            # After a price, "by Ann Lee" is a seller, though the signature may have taken her for the author.
            end = None if met or not (amount := AMOUNT.search(part.text)) else amount.start()
            met += [it for it in people if cutter.skip(it, end)]
            names, people = ([it for it in some if it not in met or len(it) > 12] for some in (names, people))
            announced = cutter.cut(announced or (column_kind(heading) if part is not line else ""))
            offset = line.text.index(part.text, offset)
            found += [(offset + it.start, it) for it in cutter.pieces]
            offset += len(part.text)
        pieces += [piece for _, piece in sorted(found, key=lambda it: it[0])]
    return _without_mentions(pieces)


def _without_mentions(pieces: list[Piece]) -> list[Piece]:
    """Where prices stand by themselves, an amount in a description is none: "jacket priced at $4.95, unclipped"."""
    prices = [it for it in pieces if it.kind == PRICE]
    if len(prices) < 2:
        return pieces
    prose = {
        (it.line, it.element)
        for it in pieces
        if it.kind == TEXT and _PROSE.search(it.text) and not words.NO_NAME.search(it.text)
    }
    prose -= {(it.line, it.element) for it in pieces if it.kind in (words.SELLER, SHIPPING)}
    mentions = [it for it in prices if (it.line, it.element) in prose]
    worded = {(it.line, it.element) for it in pieces if it.kind == TEXT}
    alone = sum((it.line, it.element) not in worded for it in prices)
    for piece in mentions if len(mentions) <= alone else ():
        piece.kind = ASIDE
    return pieces


class _Cutter:
    """Takes what it understands out of one line, the surest first."""

    def __init__(self, line: Line, heading: str) -> None:
        self._line, self._left, self._heading = line, line.text, heading
        self.pieces: list[Piece] = []

    def skip(self, value: str, before: int | None = None) -> bool:
        start = self._left.replace(EDGE, " ").find(value, 0, before)
        end = start + len(value)
        if (
            start < 0
            or self._left[max(start - 1, 0) : start].isalnum()
            or self._left[end : end + 1].isalnum()
        ):
            return False
        self._take(start, end)
        return True

    def cut(self, announced: str) -> str:
        """`announced` is what a label that ended the line before stands for. Gives the same for the next line."""
        known, label = wording(), heading_kind(self._left) if not _DIGIT.search(self._left) else ""
        if label and label != words.AVAILABILITY and not re.search(r"[(+/&,:]\s?\w", self._left):
            # A link that says "Shop" is a menu's entry.
            return "" if label == words.SELLER and self._line.links and ":" not in self._left else label
        column = announced or column_kind(self._heading)
        for found in known.free.finditer(self._left):
            self._take(*found.span(), "" if found["unless"] else SHIPPING)
        self._amounts(column)
        if is_grade(self._heading):
            self.pieces += [
                replace(it, kind=words.CONDITION, text=self._heading)
                for it in self.pieces
                if it.kind == PRICE
            ]
        if column == SHIPPING and parse_shipping(self._left) == "0.00" and TAKEN not in self._left:
            self._take(0, len(self._left), SHIPPING)
        waiting = ""
        if not has_letters(self._left):
            return waiting
        for kind, pattern in ((words.SELLER, known.seller_label), (words.CONDITION, known.condition_label)):
            for found in pattern.finditer(self._left):
                self._take(*found.span())
                if not self._value(kind, found.end()) and not self._left[found.end() :].strip():
                    waiting = kind
        is_first = announced or _starts_cell(self._line)
        if (
            column in (words.SELLER, words.CONDITION)
            and is_first
            and all(it.kind != column for it in self.pieces)
        ):
            self._value(column, 0)
        for found in known.condition.finditer(self._left):
            self._take(*found.span("grades"), words.CONDITION)
        for start, end in list(self._texts(0)):
            text = self._left[start:end]
            is_stock = column == words.AVAILABILITY or (speaks_of_stock(text) and not _ORIGIN.search(text))
            is_counted = self._left[:start].rstrip()[-1:].isdigit()  # "12 sold"
            is_stock = is_stock or (bool(_SOLD.fullmatch(text.lower())) and not is_counted)
            other = words.FORMAT if known.format.fullmatch(text) else TEXT
            if (
                len(text) < 12
                and parse_shipping(text) == "0.00"
                and _shown_as(self._line.element_at(start)) == SHIPPING
            ):
                other = SHIPPING
            self._take(start, end, words.AVAILABILITY if is_stock and len(text) < 50 else other)
        return waiting

    def _take(self, start: int, end: int, kind: str = "", text: str = "") -> None:
        if kind:
            text = text or squeeze(self._line.text[start:end])
            self.pieces.append(Piece(kind, text, self._line.element_at(start), self._line, start))
        self._left = self._left[:start] + TAKEN * (end - start) + self._left[end:]

    def _value(self, kind: str, after: int) -> bool:
        """Takes what follows a label."""
        start, end = next(self._texts(after), (0, 0))
        if not end or TAKEN in self._left[after:start]:
            return False
        if kind == words.CONDITION and (graded := wording().condition.search(self._left, start)):
            end = graded.end("grades") if graded.start("grades") == start else end
        self._take(start, end, kind)
        self.pieces[-1].is_labelled = True
        return True

    def _texts(self, after: int) -> Iterator[tuple[int, int]]:
        """What is left, between separators and without linking words. An element's whole text keeps its commas."""
        line, left = self._line, self._left
        for start, following in zip(line.starts, [*line.starts[1:], len(left)], strict=True):
            run = left[start:following].rstrip(EDGE)
            if not run.strip(TAKEN):
                continue
            is_whole = TAKEN not in run[max(0, after - start) :]
            at = max(start, after)
            cuts = (_APART if is_whole else _IN_SENTENCE).finditer(left, at, start + len(run))
            for end, resumed in (*(it.span() for it in cuts), (start + len(run), 0)):
                text = left[at:end].strip()
                if has_letters(text) and has_letters(text := _trimmed(text, in_sentence=not is_whole)):
                    first = left.index(text, at)
                    yield first, first + len(text)
                at = resumed

    def _amounts(self, column: str) -> None:
        amounts = list(_AMOUNTS.finditer(self._left))
        if not column and "price" in self._line.elements[0].get("class", "").lower():
            column = _shown_as(self._line.elements[0]) or PRICE
        if not amounts and _BARE.fullmatch(self._left) and column in (PRICE, LIST_PRICE, SHIPPING):
            sign = re.search(CURRENCY, self._heading)
            self._take(0, len(self._left), column, f"{self._left} {sign[0] if sign else ''}".strip())
        kinds = self._labelled(amounts)
        for at, found in enumerate(amounts):
            shown = _shown_as(self._line.element_at(found.start()))
            if words.RATE.match(self._left, found.end()):
                kind = ASIDE
            elif shown == "struck":
                kind = LIST_PRICE if kinds.get(at) != SHIPPING else ASIDE
            elif at in kinds:
                kind = kinds[at]
            elif words.PLUS.search(self._left, 0, found.start()):
                kind = SHIPPING
            else:
                kind = (column if at == 0 and column in (LIST_PRICE, SHIPPING, ASIDE) else shown) or PRICE
            self._take(*found.span(), kind)

    def _labelled(self, amounts: list[re.Match[str]]) -> dict[int, str]:
        """What labels say of the amounts, by their number. A label between two belongs to only one."""
        left, kinds = self._left, dict[int, str]()
        for label in wording().amount_label.finditer(left) if amounts else ():
            at = sum(it.start() < label.start() for it in amounts)
            kind, before = str(label.lastgroup), amounts[at - 1] if at and at - 1 not in kinds else None
            is_added = before is not None and words.PLUS.search(left, 0, before.start())
            leads = at < len(amounts) and bool(_TO_AMOUNT.fullmatch(left, label.end(), amounts[at].start()))
            trails = (
                before is not None
                and kind in (SHIPPING, LIST_PRICE, ASIDE)
                and _TO_LABEL.fullmatch(left, before.end(), label.start())
                and not words.LEADING.fullmatch(label[0])
                and not _PERCENTAGE.match(left, label.end())
                and (is_added or at > 1 or not _NOT_ITS_COST.match(left, label.end()))
                and (
                    is_added
                    or at > 1
                    or label[0][0].islower()
                    or EDGE not in left[before.end() : label.start()]
                )
            )
            if before and trails and leads:
                edges = (
                    EDGE in left[a:b]
                    for a, b in ((before.end(), label.start()), (label.end(), amounts[at].start()))
                )
                is_nearer = (
                    list(edges) == [False, True] and ":" not in left[label.end() : amounts[at].start()]
                )
                leads = not (is_added or is_nearer)
            if leads or trails:
                kinds.setdefault(at if leads else at - 1, kind)
                self._take(*label.span())
        return kinds


def _trimmed(text: str, *, in_sentence: bool) -> str:
    """Without its number in a list and the words that lead to it or away from it."""
    is_stock = speaks_of_stock(text)
    if is_stock and len(text) < 50 and (text[0].isdigit() or parse_availability(text) != IN_STOCK):
        return text.rstrip(".")
    if _SOLD.fullmatch(text):
        return text
    text = _NUMBERING.sub("", text if is_stock else _DATED.sub("", text))
    text = _LINKING.sub("", text)
    if (lead := _LEADING_UP.match(text)) and not speaks_of_stock(lead[0]) and not _ORIGIN.search(lead[0]):
        text = text[lead.end() :]
    text = _OPENING.sub("", text) if in_sentence else text
    if in_sentence and (verb := _VERB.search(text)) and not speaks_of_stock(text):
        text = text[: verb.start()]
    return text.rstrip(".") if text.endswith(".") and not _SHORTENED.search(text) else text


def _starts_cell(line: Line) -> bool:
    """The lines after the first in a seller's cell tell its rating and its town."""
    cell = next(
        (it for it in islice(lineage(line.elements[0]), 5) if it.tag == "td"), block_of(line.elements[0])
    )
    return squeeze(cell.text_content()).startswith(line.text.split(EDGE)[0])


def _shown_as(element: HtmlElement) -> str:
    """What the tags and classes around an amount, and around no other, say that it is."""
    kind = ""
    for each in islice(lineage(element), 3):
        classes = each.get("class", "")
        if is_struck_out(str(each.tag), classes, each.get("style", "")):
            return "struck"
        if classes and not kind and len(text := each.text_content()) < 60 and len(AMOUNT.findall(text)) < 2:
            is_price = "price" in classes.lower() and "free" in classes.lower()
            kind = (
                ""
                if is_price
                else next((name for name, it in words.CLASSES.items() if it.search(classes)), "")
            )
    return kind
