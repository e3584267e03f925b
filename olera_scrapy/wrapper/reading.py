"""Reading blocks of HTML by one template."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from threading import Lock

from olera_scrapy.wrapper.drilling import SlotReader
from olera_scrapy.wrapper.encoding import scheme_named
from olera_scrapy.wrapper.fitting import Fit, fit
from olera_scrapy.wrapper.markup import BLOCK, attribute, attributes, is_closer, opener_of, text_of
from olera_scrapy.wrapper.nesting import nest
from olera_scrapy.wrapper.scoring import Scorer
from olera_scrapy.wrapper.signature import Slot, Template
from olera_scrapy.wrapper.symbols import (
    NO_MARKS,
    TEXT,
    Symbol,
    constant_of,
    firm,
    kind_of,
    label_key,
    tag_symbol,
    word_pattern,
)

Values = list[tuple[str, str]]
_ELLIPSIS = re.compile(r"[\[(]?(?:\.\.|…)")
_REMEMBERED_TOKENS = 400_000
_CONTAINERS = BLOCK - {"<p>", "<br>", "<hr>", "<form>", "<center>"}


@dataclass(frozen=True)
class Plan:
    """A fit, in terms of the parts that a block splits into: texts and tags by turns."""

    fit: Fit
    places: tuple[int, ...]
    """The part that each token is."""
    steps: tuple[tuple[SlotReader, int, int], ...]
    cut_short: bool
    """Whether a value runs up to the end of what was looked at."""


@dataclass(slots=True)
class Match:
    """A block of a page that fits a template."""

    reader: Reader
    start: int
    end: int
    parts: list[str]
    plan: Plan

    def offsets(self) -> list[int]:
        return list(accumulate(map(len, self.parts), initial=self.start))

    def values(self) -> Values:
        values: Values = []
        parts = self.parts
        for reader, start, end in self.plan.steps:
            if reader.slot.attribute:
                reader.read(attribute(parts[start], reader.slot.attribute), False, values)
                continue
            content = parts[start] if end - start == 1 else "".join(parts[start:end])
            count = len(values)
            reader.read(content, True, values)
            if len(values) == count + 1 and (".." in values[-1][1] or "…" in values[-1][1]):
                values[-1] = (values[-1][0], _unshortened(values[-1][1], parts, start))
        return values


def _unshortened(text: str, parts: Sequence[str], place: int) -> str:
    """A text that the page cut short is often whole in an attribute nearby."""
    stem = _ELLIPSIS.split(text)[0].strip()
    nearby = sorted(
        range(max(1, place - 40) | 1, min(len(parts), place + 40), 2), key=lambda i: abs(i - place)
    )
    for name in ("title", "aria-label", "data-title", "alt"):
        for index in nearby if len(stem) >= 3 else ():
            whole = " ".join(attributes(parts[index]).get(name, "").split()) if name in parts[index] else ""
            if whole.startswith(stem) and len(whole) > len(stem):
                return text if whole.startswith(text) else whole
    return text


class _Codes(dict[str, int]):
    """A small number for the symbol of each part; 0 for a blank. Only the template's own parts are kept."""

    def __init__(self, reader: Reader) -> None:
        self.reader = reader
        self.symbols: list[Symbol] = [Symbol(" ")]
        self.numbers: dict[Symbol, int] = {}
        self.plans: dict[tuple[int, ...], Plan] = {}
        self.size = 0
        self._lock = Lock()

    def __missing__(self, part: str) -> int:
        symbol = self.reader.symbol(part)
        code = 0 if symbol is None else self.numbers.get(symbol) or self._add(symbol)
        is_data = symbol and (("/" in part and "=" in part) if symbol.token else not symbol.text)
        if not is_data and len(part) < 300:
            self[part] = code
        return code

    def _add(self, symbol: Symbol) -> int:
        with self._lock:
            self.symbols.append(symbol)
            code = self.numbers[symbol] = len(self.symbols) - 1
        return code


class Reader:
    def __init__(self, template: Template) -> None:
        self.template = template
        signature = template.signature
        self.scorer = Scorer(signature)
        self.split = scheme_named(template.encoding).delimiter.split
        self._is_tag = scheme_named(template.encoding).delimiter.fullmatch
        self._slots = {slot: SlotReader(slot) for column in signature for slot in column.slots}
        self._marks = frozenset(mark for column in signature if column.token for mark in column.marks)
        # A label such as "Country/Region" loses a part where the record does.
        self._constants = {label_key(it.text.partition("/")[0]): it.text for it in signature if it.label}
        self._constants.pop("", None)
        self._constants |= {label_key(column.text): column.text for column in signature if column.text}
        cues = {mark for column in signature if not column.token for mark in column.marks}
        self._cues = {cue.lower(): cue for cue in cues if cue}
        self._cue = re.compile("|".join(map(word_pattern, sorted(self._cues))), re.I) if self._cues else None
        openers = self.scorer.nesting.openers
        self.strays = {column.token for column, at in zip(signature, openers, strict=True) if at < 0}
        self._codes = _Codes(self)

    def symbol(self, part: str) -> Symbol | None:
        if part.startswith("<") and self._is_tag(part):
            token, marks, _, _ = tag_symbol(part)
            return Symbol(token, marks & self._marks | firm(marks) if marks else marks)
        text = " ".join(text_of(part).split())
        if not text:
            return None
        kind = kind_of(text)
        constant = self._constants.get(label_key(constant_of(text)), "")
        return Symbol(TEXT, self.cues(text), constant, kind)

    def slot_reader(self, slot: Slot) -> SlotReader:
        return self._slots.get(slot) or SlotReader(slot)

    def cues(self, text: str) -> frozenset[str]:
        if self._cue and (found := self._cue.findall(text, 0, 300)):
            return frozenset(self._cues.get(cue.lower(), cue) for cue in found)
        return NO_MARKS

    def match(self, html: str, start: int, end: int) -> Match:
        codes = self._codes
        if codes.size > _REMEMBERED_TOKENS or len(codes) + len(codes.symbols) > 20_000:
            codes = self._codes = _Codes(self)
        parts = self.split(html[start:end])
        shape = tuple(map(codes.__getitem__, parts))
        plan = codes.plans.get(shape)
        if plan is None:
            places = [index for index, code in enumerate(shape) if code]
            plan = codes.plans[shape] = self._plan([codes.symbols[shape[i]] for i in places], places)
            codes.size += len(shape) + len(self.template.signature)
        return Match(self, start, end, parts, plan)

    def _plan(self, symbols: list[Symbol], places: list[int]) -> Plan:
        listed = not self.template.single
        if listed:
            symbols = symbols[: self._record_length(symbols)]
        found = fit(self.scorer, symbols, at_start=listed, closed=listed and not self.template.span)
        steps = tuple((self._slots[p.slot], places[p.first], places[p.last] + 1) for p in found.picks)
        last = max((pick.last + 5 for pick in found.picks), default=0)
        cut_short = max(last, 0 if listed else found.kept[-1] if found.kept else 0) >= len(symbols) - 1
        return Plan(found, tuple(places), steps, cut_short)

    def _record_length(self, symbols: Sequence[Symbol]) -> int:
        """A record ends with its element, or if it has none, with the element around the list."""
        tree = nest([symbol.token for symbol in symbols])
        length = tree.ends[0] + 1 if symbols and not self.template.span else len(symbols)
        for index, symbol in enumerate(symbols[:length]):
            if tree.openers[index] < 0 and self.ends_list(symbol.token):
                return index
        return length

    def ends_list(self, token: str) -> bool:
        """Whether this closing tag, with no opening tag in the record, is the end of the list."""
        return is_closer(token) and opener_of(token) in _CONTAINERS and token not in self.strays
