"""Drill-downs that follow from an example: the delimiters are what the texts around its values share."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, pairwise

from olera_scrapy.domain.places import is_in_imprint_place
from olera_scrapy.domain.prices import CURRENCY_SIGNS
from olera_scrapy.domain.text import is_abbreviated
from olera_scrapy.html.labels import COLONS
from olera_scrapy.wrapper.alignment import align_many
from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.encoding import Scheme, own_scheme
from olera_scrapy.wrapper.extract.slots import INITIAL, WORD, Marks, encode, is_word, pair_pieces, piece_marks
from olera_scrapy.wrapper.signature import Column, Signature, Slot
from olera_scrapy.wrapper.symbols import NO_MARKS, TEXT, Symbol, word_pattern

_PIECE = re.compile(r"[^\W\d_]+|\d+(?:[.,]\d+)*|\S")
_NAMES = ("title", "name")
_AREAS = frozenset({". - ", ". – "})
_REACH = 8
_FARTHEST = 40
"""A word or sign that is more pieces than this from any value does not help to find one."""


@dataclass(frozen=True)
class Cut:
    """The part of a text that fills these slots."""

    start: int
    end: int
    slots: tuple[Slot, ...]


def learn_drill(text: str, cuts: Sequence[Cut], samples: Sequence[str]) -> Signature:
    """The signature of a text. `samples` are the texts in the same place in other records."""
    others = [sample for sample in dict.fromkeys(samples) if sample != text][:100]
    columns: list[Column] = []
    edges = [0, *(edge for cut in cuts for edge in (cut.start, cut.end)), len(text)]
    for number, (start, end) in enumerate(zip(edges[::2], edges[1::2], strict=True)):
        between = _with_areas(list(_between(text, start, end, others)))
        if number == 0 and len(between) > _REACH:
            between = [Column(), *dropwhile(lambda it: not it.token, between[-_REACH:])]
        if number == len(cuts) and len(between) > _REACH:
            between = [*between[: _REACH - (not between[_REACH - 1].token)], Column()]
        columns += between
        if number < len(cuts):
            cut = cuts[number]
            columns.append(Column(text=text[cut.start : cut.end], slots=cut.slots))
    columns = [replace(it, marks=_unit_of(it.text.strip(), others)) for it in _apart(columns)]
    scheme = own_scheme(column.token for column in columns if column.token)
    signature = tuple(part for column in columns for part in _encoded(column, scheme))
    if any(slot.name in _NAMES for it in signature for slot in it.slots) or _AREAS & {
        it.token for it in signature
    }:
        # Where "Austen, Jane: Emma" is one piece short, it is not the name that is missing. An entry may lack any area.
        signature = tuple(
            replace(it, optional=True) if it.slots and it.slots[0].name not in _NAMES else it
            for it in signature
        )
    rows = [_symbols(scheme, sample, piece_marks(signature)) for sample in (text, *others)]
    return _generalised(signature, rows)


def _with_areas(columns: list[Column]) -> list[Column]:
    """Catalogues part the areas of an entry by a sign of two, which no value holds."""
    joined: list[Column] = []
    for column in columns:
        if joined and joined[-1].token == ". " and f".{column.token}" in _AREAS:
            joined[-1] = Column(f".{column.token}")
        else:
            joined.append(column)
    return joined


def _unit_of(value: str, others: Sequence[str]) -> Marks:
    """The word after the number in "2nd ed." or "320 pages", if other records have it too."""
    words = WORD.findall(value.lower()) if value[:1].isdigit() else []
    return frozenset(word for word in words[:1] if _is_shared(word, others, beside=True))


def _between(text: str, start: int, end: int, others: Sequence[str]) -> Iterator[Column]:
    """The columns of the text that lies between two values."""
    found = list(_PIECE.finditer(text, start, end))
    spend(len(found))
    loose: int | None = None
    for index, piece in enumerate(found):
        beside = (index == 0 and start > 0) or (index == len(found) - 1 and end < len(text))
        before, after = text[piece.start() - 1 : piece.start()], text[piece.end() : piece.end() + 1]
        is_in_word = before.isalnum() and after.isalnum() and before < "\u0e00"
        is_initials = piece[0] == "." and is_abbreviated(text[start : piece.start()])
        if _FARTHEST <= index < len(found) - _FARTHEST or is_in_imprint_place(text, piece.start()):
            column = None
        elif piece[0][0].isalpha():
            label = text[piece.end() : piece.end() + 3].lstrip(". ").startswith(COLONS)
            label = label and not _is_data(piece[0], text, others)
            constant = label or _is_shared(piece[0], others, beside)
            column = Column(piece[0], label=label) if constant else None
        elif piece[0] in CURRENCY_SIGNS and not beside:
            column = None  # As a delimiter, it would be cut off a value that starts with it.
        elif piece[0][0].isdigit() or (not beside and (is_in_word or is_initials)):
            column = None
        else:
            column = Column(_spaced(piece[0], before, after))
        if column is None:
            loose = piece.start() if loose is None else loose
            continue
        if loose is not None:
            yield Column(text=text[loose : piece.start()])
        loose = None
        yield column
    if loose is not None:
        yield Column(text=text[loose:end])


def _is_data(word: str, text: str, others: Sequence[str]) -> bool:
    """Whether most records have one of several other words before that colon: "London : Faber"."""
    instead = [it for it in others if word not in it and it.count(":") >= text.count(":") > 0]
    place = text[: text.find(word)].count(":")
    return (
        2 * len(instead) >= len(others)
        and len({it.split(":")[place].strip().rpartition(" ")[2] for it in instead}) > 2
    )


def _is_shared(word: str, others: Sequence[str], beside: bool) -> bool:
    if not others:
        return beside
    spend(20 + sum(map(len, others)) // 30)
    pattern = re.compile(word_pattern(word), re.I)
    count = sum(bool(pattern.search(other)) for other in others)
    return count >= (0.3 if beside else 0.6) * len(others)


def _spaced(sign: str, before: str, after: str) -> str:
    """Signs that also stand inside words and numbers are delimiters only with their blanks."""
    if sign in "-–—/&.,'+*":
        leading = before == " " and sign not in ".,"
        trailing = after == " " or (sign == "." and not after)
        return " " * leading + sign + " " * trailing
    return sign


def _apart(columns: list[Column]) -> list[Column]:
    """Two texts side by side have only a blank to tell them apart."""
    spaced: list[Column] = []
    for column in columns:
        if spaced and spaced[-1].token == column.token == TEXT:
            spaced.append(Column(" "))
        spaced.append(column)
    return spaced


def _symbols(scheme: Scheme, text: str, marks: Marks = NO_MARKS) -> list[Symbol]:
    spend(len(text) // 5)
    return encode(scheme, scheme.split(text)[:1000], marks)[0][:400]


def _encoded(column: Column, scheme: Scheme) -> Iterator[Column]:
    """A value that holds delimiters itself becomes several columns, rolled up."""
    if column.token:
        yield column
        return
    symbols = _symbols(scheme, column.text.strip())
    while symbols and symbols[0].token:
        symbols.pop(0)
    # A column for the point of an initial would draw the full stop that ends the value before.
    symbols = [it for last, it in pairwise([Symbol(TEXT), *symbols]) if INITIAL not in (last.kind, it.kind)]
    kind = symbols[0].kind if symbols and (len(symbols) == 1 or column.slots) else ""
    yield Column(marks=column.marks if kind == "words" else NO_MARKS, kind=kind, slots=column.slots)
    for symbol in symbols[1:12] if column.slots else ():
        yield Column(symbol.token, kind=symbol.kind, optional=True, rolled=True)


def _generalised(signature: Signature, rows: Sequence[list[Symbol]]) -> Signature:
    """Columns that some texts lack become optional, and a kind is kept if nearly all have it."""
    seen: list[list[str]] = [[] for _ in signature]
    for shape, count in Counter(map(tuple, rows)).items():
        pairs = pair_pieces(signature, shape)
        for kinds, token in zip(seen, pairs, strict=True):
            kinds += [] if token is None else [shape[token].kind] * count
    return tuple(
        replace(
            column,
            optional=column.optional or (len(kinds) < len(rows) and not column.slots),
            kind=column.kind
            if kinds.count(column.kind) >= (0.5 if column.kind == "price" else 0.8) * len(kinds)
            else "",
        )
        for column, kinds in zip(signature, seen, strict=True)
    )


def cues(signature: Signature, *, signs: bool) -> frozenset[str]:
    """The words by which a text shows that it is this drill-down's; or else its first required sign."""
    words = [column for column in signature if is_word(column)]
    if signs and not words:
        return frozenset([it.token.strip() for it in signature if it.token.strip() and not it.optional][:1])
    return frozenset(column.token for column in [word for word in words if word.label] or words[:3])


def aligned_drill(rows: Sequence[Sequence[Symbol]]) -> Signature:
    """The paper's drill-down: the multiple alignment of texts under one scheme."""

    def signature(columns: list[list[Symbol | None]]) -> Signature:
        merged = []
        for column in columns:
            present = [symbol for symbol in column if symbol]
            kind = (
                present[0].kind
                if len({symbol.kind for symbol in present}) == 1 and not present[0].token
                else ""
            )
            merged.append(Column(present[0].token, kind=kind, optional=len(present) < len(column)))
        return tuple(merged)

    shapes = sorted(dict.fromkeys(map(tuple, rows)), key=len, reverse=True)[:60]
    return signature(align_many(shapes, lambda columns, row: pair_pieces(signature(columns), row)))
