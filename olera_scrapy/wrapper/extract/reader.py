"""Reading blocks of HTML by one template."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from olera_scrapy.domain.text import before_ellipsis, has_ellipsis, squeeze
from olera_scrapy.html.images import attribute_or_picture
from olera_scrapy.html.markup import BLOCK, attribute, folded_text, is_closer, opener_of
from olera_scrapy.html.nesting import nest
from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.encoding import TEXT_TAG, scheme_named
from olera_scrapy.wrapper.extract.fit import Fit, fit
from olera_scrapy.wrapper.extract.offers import PriceColumns
from olera_scrapy.wrapper.extract.shape_pattern import ShapePattern
from olera_scrapy.wrapper.extract.slots import SlotReader
from olera_scrapy.wrapper.extract.vocabulary import BLANK, Codes, TemplateWords
from olera_scrapy.wrapper.scoring import Scorer
from olera_scrapy.wrapper.signature import Slot, Template
from olera_scrapy.wrapper.symbols import Symbol

Values = list[tuple[str, str]]
_REMEMBERED_TOKENS = 400_000
_REMEMBERED_PARTS = 20_000
# A shape pattern pays for its compiling only over many records, so one page of results seldom makes any.
_BLOCKS_FOR_PATTERN = 64
_PATTERNS_OF_A_LENGTH = 4
_COMPILED_CHARACTERS = 200_000
CONTAINERS = BLOCK - {"<p>", "<br>", "<hr>", "<form>", "<center>"}


@dataclass(frozen=True)
class BlockPlan:
    """A fit, in terms of the parts that a block splits into: texts and tags by turns."""

    fit: Fit
    places: tuple[int, ...]
    """The part that each token is."""
    steps: tuple[tuple[SlotReader, int, int], ...]
    cut_short: bool
    """Whether a value runs up to the end of what was looked at."""


@dataclass(slots=True)
class BlockMatch:
    """A block of a page that fits a template."""

    reader: BlockReader
    start: int
    end: int
    parts: Sequence[str]
    plan: BlockPlan

    def values(self) -> Values:
        values: Values = []
        parts = self.parts
        for reader, start, end in self.plan.steps:
            slot = reader.slot
            content = parts[start] if end - start == 1 or slot.attribute else "".join(parts[start:end])
            if slot.attribute:
                reader.read(attribute_or_picture(content, slot.attribute), False, values)
            elif slot.drill or slot.split:
                reader.read(content, True, values)
            elif slot.name and (text := folded_text(content)) and reader.admits(text):
                values.append((slot.name, _unshortened(text, parts, start) if has_ellipsis(text) else text))
        return values


def _unshortened(text: str, parts: Sequence[str], place: int) -> str:
    """A text that the page cut short is often whole in an attribute nearby."""
    stem = before_ellipsis(text)
    rest = text[len(stem) :].lstrip(" .…[]()")
    nearby = sorted(
        range(max(1, place - 40) | 1, min(len(parts), place + 40), 2), key=lambda i: abs(i - place)
    )
    for name in ("title", "aria-label", "data-title", "alt"):
        for index in nearby if len(stem) >= 3 else ():
            whole = squeeze(attribute(parts[index], name)) if name in parts[index] else ""
            # Dots in the middle of a text that the attribute does not end like are its own.
            if whole.startswith(stem) and len(whole) > len(stem) and (len(rest) < 8 or whole.endswith(rest)):
                return text if whole.startswith(text) else whole
    return text


class _KnownShapes:
    """The shapes that a reader has met. It is replaced as a whole when it has grown too large."""

    def __init__(self, vocabulary: TemplateWords) -> None:
        self.codes = Codes(vocabulary)
        self.plans: dict[tuple[int, ...], BlockPlan] = {}
        self.tokens = 0
        self.patterns: dict[int, list[tuple[ShapePattern, dict[tuple[int, ...], BlockPlan]]]] = {}
        """By their number of tags, each with its plans."""
        self._earlier: dict[int, Sequence[str]] = {}
        self._misses: dict[int, int] = {}
        self._room = _COMPILED_CHARACTERS

    def note(self, match: BlockMatch, count: int) -> None:
        """Count a block that fitted no pattern, and make one when enough have had this many tags."""
        misses = self._misses[count] = self._misses.get(count, 0) + 1
        size = match.end - match.start
        if misses > _BLOCKS_FOR_PATTERN * _PATTERNS_OF_A_LENGTH or size > min(self._room, 20_000):
            return
        if misses % _BLOCKS_FOR_PATTERN == _BLOCKS_FOR_PATTERN - 1:
            self._earlier[count] = match.parts
        elif misses % _BLOCKS_FOR_PATTERN == 0:
            pattern = ShapePattern(match.parts, self._earlier.pop(count, match.parts), self.codes)
            self.patterns.setdefault(count, []).append((pattern, {}))
            self._room -= size


class BlockReader:
    def __init__(self, template: Template, compiles: bool = False) -> None:
        """`compiles`: it will read many pages, so the commonest runs of tags are worth compiling."""
        self.template = template
        self._compiles = compiles and template.encoding == TEXT_TAG
        signature = template.signature
        self.scorer = Scorer(signature, template.single)
        self._prices = PriceColumns(signature, self.scorer.nesting)
        self.vocabulary = TemplateWords(template)
        self._split = scheme_named(template.encoding).split
        # One page that shows "1984" does not prove that all titles are numbers.
        kinds = ["" if template.single and it.kind == "number" else it.kind for it in signature]
        self._slots = {
            slot: SlotReader(slot, kind)
            for it, kind in zip(signature, kinds, strict=True)
            for slot in it.slots
        }
        openers = self.scorer.nesting.openers
        self._strays = {column.token for column, at in zip(signature, openers, strict=True) if at < 0}
        self._memory = _KnownShapes(self.vocabulary)

    def slot_reader(self, slot: Slot) -> SlotReader:
        return self._slots.get(slot) or SlotReader(slot)

    def next_page(self) -> None:
        """Forget the last page's data, so that memory stays bounded over a crawl."""
        self._memory.codes.forget_data()
        if self._memory.tokens > _REMEMBERED_TOKENS or self._memory.codes.size > _REMEMBERED_PARTS:
            self._memory = _KnownShapes(self.vocabulary)

    def match(self, html: str, start: int, end: int, stand_in: bool = False) -> BlockMatch:
        """`stand_in`: whatever tag the block starts with counts as the signature's first."""
        memory = self._memory
        parts = self._split(html[start:end])
        spend(5 + len(parts) + (end - start) // 20)
        shape = tuple(map(memory.codes.__getitem__, parts))
        if stand_in:
            shape = (BLANK, memory.codes[self.template.signature[0].token], *shape[2:])
        plan = memory.plans.get(shape)
        if plan is None:
            places = [index for index, code in enumerate(shape) if code != BLANK]
            plan = memory.plans[shape] = self._plan([memory.codes.symbols[shape[i]] for i in places], places)
            memory.tokens += len(shape) + len(self.template.signature)
        return BlockMatch(self, start, end, parts, plan)

    def match_counted(self, html: str, start: int, end: int, count: int) -> BlockMatch:
        """The same as `match`, for a block in which "<" stands `count` times."""
        memory = self._memory
        for pattern, plans in memory.patterns.get(count, ()):
            if found := pattern.match(html, start, end):
                parts, key = pattern.split(found)
                plan = plans.get(key)
                if plan is None:
                    plan = plans[key] = self.match(html, start, end).plan
                    memory.tokens += len(key)
                return BlockMatch(self, start, end, parts, plan)
        match = self.match(html, start, end)
        if self._compiles and len(match.parts) == 2 * count + 1:
            memory.note(match, count)
        return match

    def _plan(self, symbols: list[Symbol], places: list[int]) -> BlockPlan:
        listed = not self.template.single
        if listed:
            symbols = symbols[: self._record_length(symbols)]
        found = fit(
            self.scorer, self._prices, symbols, at_start=listed, closed=listed and not self.template.span
        )
        steps = tuple((self._slots[p.slot], places[p.first], places[p.last] + 1) for p in found.picks)
        cut_short = found.cut_short or (not listed and len(symbols) - 1 in found.kept)
        return BlockPlan(found, tuple(places), steps, cut_short)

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
        return is_closer(token) and opener_of(token) in CONTAINERS and token not in self._strays
