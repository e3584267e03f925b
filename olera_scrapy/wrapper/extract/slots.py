"""Reading a slot: the drill-downs that cut its text into finer slots."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from olera_scrapy.domain.prices import CURRENCY_SIGNS, parse_price
from olera_scrapy.domain.text import is_abbreviated, squeeze
from olera_scrapy.html.images import value_reader
from olera_scrapy.html.markup import folded_text, text_of, token_of
from olera_scrapy.wrapper.alignment import MATCH, SPACE, Pairs, Scores, align
from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.encoding import AUTO, Scheme, own_scheme, scheme_named
from olera_scrapy.wrapper.signature import Column, Signature, Slot, rolled_end
from olera_scrapy.wrapper.symbols import NO_MARKS, NUMERIC, TEXT, Symbol, word_pattern

WORD = re.compile(r"\b[^\W\d_]+")
_DIGIT = re.compile(r"\d")
_SIGN = re.compile(f"[{CURRENCY_SIGNS}]")
_AMOUNT = r"\d(?:[\d.,']*\d)?(?: \d{3}\b(?:[.,]\d+)?)*(?: \d\d\b(?! ?%))?(?:[.,]-+)?"
PRICE = re.compile(
    rf"(?:[A-Z]{{1,3}} ?)?{_SIGN.pattern} ?{_AMOUNT}|{_AMOUNT} ?{_SIGN.pattern}(?: ?\d\d\b(?! ?%))?"
)
_PIECE_KIND = re.compile(
    rf"(?P<blank>\s*+\Z)|[A-Za-z .]{{6}}(?<=[a-z])|\D*+\Z"
    rf"|(?P<price>(?=[\s\d.,'A-Z-]*+{_SIGN.pattern})\s*+(?:{PRICE.pattern}))"
    r"|(?P<number>\D{0,5}+\d[\W\d]*+\w{0,3}\W*$)"
).match
"""Its last group is named as the piece's kind, but for words."""
_OPENING, _CLOSING = frozenset("([（"), frozenset(")]）")
_BARS = frozenset({"|", "｜", "•", ". -", ". –"})
_PARTING = _BARS | frozenset(",;·")
INITIAL = "initial"
# Finer than the scores, so that the place of an insertion only ever breaks a tie.
FINE = 100

Marks = frozenset[str]
Cuts = tuple[tuple[int, int, int], ...]
"""For each filled column: its index, and the range of the parts that it covers."""


def encode(scheme: Scheme, parts: Sequence[str], marks: Marks = NO_MARKS) -> tuple[list[Symbol], list[int]]:
    """The symbols of the texts and delimiters that the scheme split a string into, and the part that each is."""
    symbols, places = [], []
    for place, part in enumerate(parts):
        if place % 2:
            symbols.append(Symbol(scheme.token(part), kind=INITIAL if _ends_initial(parts, place) else ""))
        elif (kind := _kind(part)) != "blank":
            symbols.append(Symbol(TEXT, _held(marks, part) if marks else NO_MARKS, kind=kind))
        else:
            continue
        places.append(place)
    return symbols, places


def _ends_initial(parts: Sequence[str], place: int) -> bool:
    return parts[place] == "." and is_abbreviated(parts[place - 1])


def piece_marks(signature: Signature) -> Marks:
    """The words by which pieces show which column is theirs, as "ed" does in "2nd ed."."""
    return frozenset(mark for column in signature if column.token == TEXT for mark in column.marks)


def _held(marks: Marks, text: str) -> Marks:
    words = WORD.findall(text.lower())
    return frozenset([mark for mark in marks if mark.lower() in words])


def _kind(text: str) -> str:
    return (found.lastgroup if (found := _PIECE_KIND(text)) else None) or "words"


def _score(column: Column, symbol: Symbol) -> int:
    if (column.token.strip().lower() or column.token) != symbol.token:
        return -MATCH
    if symbol.kind == INITIAL:
        return MATCH if column.rolled else MATCH - 1  # Where there is a full stop too, that parts the values.
    if column.token != TEXT:
        return 2 * MATCH if is_word(column) else 1 if column.token == " " else MATCH
    if column.optional and not column.rolled and column.kind in NUMERIC and symbol.kind == "words":
        return -MATCH
    if column.rolled and column.kind not in NUMERIC:
        return 2  # A further word of a value must not outweigh the delimiter that ends it.
    marked = 0 if not column.marks else 1 if column.marks & symbol.marks else -1
    if column.kind != symbol.kind and {column.kind, symbol.kind} == {"number", "price"}:
        return MATCH + marked - (4 if column.kind == "price" else 1)
    if column.kind == symbol.kind == "price":
        return MATCH + marked + 3
    return MATCH + marked - (2 if not column.kind else 0 if column.kind == symbol.kind else 7)


def is_word(column: Column) -> bool:
    return column.token[:1].isalpha()


def piece_scores(signature: Signature, symbols: Sequence[Symbol]) -> Scores:
    spend(len(signature) * len(set(symbols)) + 3 * len(symbols))
    vectors = {symbol: [FINE * _score(column, symbol) for column in signature] for symbol in set(symbols)}
    rows = [vectors[symbol] for symbol in symbols]
    return np.array(rows, dtype=np.int64).reshape(len(symbols), len(signature)).T


def piece_costs(signature: Signature) -> list[int]:
    return [0 if column.optional else FINE * SPACE for column in signature]


def stretches(column: Column) -> bool:
    """Words may hold delimiters ("Wiley, John & Sons"), and so take up the tokens that are too many."""
    return column.token == TEXT and column.kind not in NUMERIC


def pair_pieces(signature: Signature, symbols: Sequence[Symbol]) -> Pairs:
    insert = [
        FINE + min(i, FINE // 2) if stretches(column) else 2 * FINE for i, column in enumerate(signature)
    ]
    scores = piece_scores(signature, symbols)
    ours, theirs = _depths(column.token for column in signature), _depths(it.token for it in symbols)
    if ours and theirs:
        # The brackets and commas of "(Puffin (UK), 2006)" that part the values are the outer ones.
        scores = scores - 3 * FINE * (np.less.outer(ours, theirs) & (scores > 3 * FINE))
    return _beside_units(signature, align(scores, piece_costs(signature), [2 * FINE, *insert]).pairs)


def _beside_units(signature: Signature, pairs: Pairs) -> Pairs:
    """The number before "pp." is the pages, although it fits an earlier number that is missing as well."""
    for index, token in enumerate(pairs):
        if index and token and is_word(signature[index]) and token - 1 in pairs:
            own, other = index - 1, pairs.index(token - 1)
            if pairs[own] is None and signature[own].kind == signature[other].kind == "number":
                pairs[own], pairs[other] = token - 1, None
    return pairs


def _depths(tokens: Iterable[str]) -> list[int]:
    """How deep in brackets each token is; nothing unless there are brackets, and all are closed."""
    depths, depth = [], 0
    for token in tokens:
        depth += token in _OPENING
        depths.append(depth)
        depth -= token in _CLOSING
    return depths if depth == 0 and any(depths) and min(depths) >= 0 else []


def extents(signature: Signature, symbols: Sequence[Symbol], pairs: Pairs) -> Iterator[tuple[int, int, int]]:
    """The first and last token of each text column that is filled."""
    used = {token for token in pairs if token is not None}
    texts = sum(column.token == TEXT and not column.rolled for column in signature)
    for index, column in enumerate(signature):
        if column.token != TEXT or column.rolled:
            continue
        end = rolled_end(signature, index)
        tokens = [token for token in pairs[index : end + 1] if token is not None]
        word = _word_beside(signature, index, -1)
        unit = _word_beside(signature, end, 1) if column.kind == "number" else None
        if word is not None and pairs[word] is None:
            tokens = _after_word(signature[word], symbols, used, tokens if texts == 1 else [])
        elif word is None and unit is not None and pairs[unit] is None and signature[unit].optional:
            tokens = tokens if not column.optional else []
        if not tokens:
            continue
        first, last = tokens[0], tokens[-1]
        if stretches(column) or end > index:
            if index == 0 or pairs[index - 1] is not None:
                while first > 0 and first - 1 not in used:
                    first -= 1
            while (
                last + 1 < len(symbols)
                and last + 1 not in used
                and not _is_foreign(signature, symbols[last + 1])
                and not _is_bar(signature[index : end + 1], symbols[last + 1])
            ):
                last += 1
        yield index, first, last


def _is_foreign(signature: Signature, symbol: Symbol) -> bool:
    """Whether the token is a label that turned up out of its order."""
    return any(column.label and column.token.lower() == symbol.token for column in signature)


def _is_bar(value: Signature, symbol: Symbol) -> bool:
    """Unlike a comma, a bar ends a value, unless the example's had one in it."""
    return symbol.token in _BARS and all(column.token.strip() != symbol.token for column in value)


def _word_beside(signature: Signature, index: int, step: int) -> int | None:
    """The word that says what a text is. One beyond a comma or a dash is about something else."""
    parted = False
    while 0 <= (index := index + step) < len(signature) and (column := signature[index]).token != TEXT:
        if is_word(column):
            return None if parted and not (column.label and step < 0) else index
        sign = column.token.strip()
        parted = parted or sign in _PARTING or not (column.optional or sign in ":：.#=")
    return None


def _after_word(word: Column, symbols: Sequence[Symbol], used: set[int], otherwise: list[int]) -> list[int]:
    """The text after a label that the alignment could not place, as when the labels change order."""
    tokens = [symbol.token for symbol in symbols]
    for start, token in enumerate(tokens):
        if token == word.token.lower() and start not in used:
            return [index for index in range(start, len(tokens)) if tokens[index] == TEXT][:1]
    return [] if word.label and ":" in tokens else otherwise


def _is_of_kind(kind: str, text: str) -> bool:
    """Words in the place of a number are something else: "Paperback" for "500 pages, Paperback"."""
    return kind not in NUMERIC or bool(_DIGIT.search(text) or (kind == "price" and parse_price(text.strip())))


def scheme_of(slot: Slot) -> Scheme:
    if slot.encoding == AUTO:
        return own_scheme(column.token for column in slot.drill if column.token)
    return scheme_named(slot.encoding)


class SlotReader:
    """Turns what a slot covers into named values."""

    def __init__(self, slot: Slot, kind: str = "") -> None:
        """`kind` is that of the slot's column."""
        self.slot, self._kind = slot, kind
        self.whole = "" if slot.drill or slot.split else slot.name
        """Its name, if its text is one value."""
        self.attribute = value_reader(slot.attribute) if slot.attribute else None
        self.is_numeric = kind in NUMERIC
        self.scheme = scheme_of(slot) if slot.drill else None
        self.inner = [[SlotReader(inner) for inner in column.slots] for column in slot.drill]
        self._separator = re.compile("|".join(map(word_pattern, slot.split))) if slot.split else None
        self._kinds = [column.kind if column.kind in NUMERIC else "" for column in slot.drill]
        self._marks = piece_marks(slot.drill)
        # A fixed scheme's pieces stay where they were before a roll-up, which so takes all between its ends.
        self._aligned = slot.drill
        if slot.encoding != AUTO:
            self._aligned = tuple(replace(column, rolled=False) for column in slot.drill)
        self._cuts: dict[tuple[object, ...], Cuts] = {}
        self._fold = str.strip if slot.encoding == AUTO else squeeze
        """For a piece. Under `auto` the whole text is folded before it is cut."""

    def read(self, content: str, markup: bool, values: list[tuple[str, str]]) -> None:
        """Add the slot's values. `markup`: the content is still HTML."""
        if name := self.slot.name:
            text = folded_text(content) if markup else " ".join(content.split())
            if self._separator:
                values += [(name, item) for item in self.items(text)]
            elif text:
                values.append((name, text))
        if not self.scheme:
            return
        parts = self.split(content, markup)
        markup = markup and self.scheme.markup
        spend(5 + len(parts) + len(content) // 5)
        for index, start, end in self.cuts(parts):
            for reader in self.inner[index]:
                piece = parts[start] if end - start == 1 else "".join(parts[start:end])
                if kind := self._kinds[index]:
                    if kind == "price" and (price := PRICE.match(piece.lstrip())):
                        piece = price[0]
                    elif not (_DIGIT.search(piece) or _is_of_kind(kind, piece)):
                        break
                if markup or not reader.whole:
                    reader.read(piece, markup, values)
                elif text := self._fold(piece):
                    values.append((reader.whole, text))

    def items(self, text: str) -> list[str]:
        """The values in a text."""
        # The line end lets a separator stand for the end of the text, as a final point does.
        items = self._separator.split(f"{text}\n") if self._separator else [text]
        return [item.strip() for item in items if item.strip()]

    def admits(self, text: str) -> bool:
        return _is_of_kind(self._kind, text)

    def fills(self, index: int, piece: str) -> bool:
        return _is_of_kind(self.slot.drill[index].kind, piece)

    def split(self, content: str, markup: bool) -> list[str]:
        assert self.scheme is not None
        if markup and not self.scheme.markup and ("&" in content or "<" in content):
            content = text_of(content)
        return self.scheme.delimiter.split(" ".join(content.split()) if self.scheme.name == AUTO else content)

    def cuts(self, parts: Sequence[str]) -> Cuts:
        assert self.scheme is not None
        kinds: list[object] = [*parts]
        for place in range(0, len(parts), 2):
            if (part := parts[place]).isalpha():
                kinds[place] = None
            elif part:
                kinds[place] = found.lastgroup if (found := _PIECE_KIND(part)) else None
        if self.scheme.markup:
            kinds[1::2] = map(token_of, parts[1::2])
        key = tuple(kinds)
        if "." in key:
            key += tuple(_ends_initial(parts, place) for place in range(1, len(parts), 2))
        if self._marks:
            key += tuple(_held(self._marks, part) for part in parts[::2])
        cuts = self._cuts.get(key)
        if cuts is None:
            symbols, places = encode(self.scheme, parts, self._marks)
            filled = extents(self.slot.drill, symbols, pair_pieces(self._aligned, symbols))
            cuts = tuple((index, places[first], places[last] + 1) for index, first, last in filled)
            if len(self._cuts) < 2000 and len(parts) < 200:
                self._cuts[key] = cuts
        return cuts
