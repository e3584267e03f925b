"""Reading blocks of HTML by one template."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from olera_scrapy.domain.text import before_ellipsis, squeeze
from olera_scrapy.html.markup import BLOCK, attribute, folded_text, is_closer, opener_of
from olera_scrapy.html.nesting import nest
from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.encoding import scheme_named
from olera_scrapy.wrapper.extract.fit import Fit, fit
from olera_scrapy.wrapper.extract.offers import PriceColumns
from olera_scrapy.wrapper.extract.run_on import widened
from olera_scrapy.wrapper.extract.shapes import Shapes
from olera_scrapy.wrapper.extract.slots import SlotReader
from olera_scrapy.wrapper.extract.vocabulary import Codes, TemplateWords
from olera_scrapy.wrapper.scoring import Scorer
from olera_scrapy.wrapper.signature import Slot, Template
from olera_scrapy.wrapper.symbols import Symbol

Values = list[tuple[str, str]]
_REMEMBERED_TOKENS = 400_000
_REMEMBERED_PARTS = 20_000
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
    used: int
    """How many parts there are up to the last token of the record."""


@dataclass(slots=True)
class BlockMatch:
    """A block of a page that fits a template."""

    reader: BlockReader
    start: int
    end: int
    parts: Sequence[str]
    plan: BlockPlan

    def steps(self) -> list[tuple[SlotReader, int, int]]:
        """Those of the plan, with as much of their room as this block's values take."""
        steps, places = list(self.plan.steps), self.plan.places
        for room in self.plan.fit.rooms:
            reader, start, end = steps[room.pick]
            in_parts = room._replace(first=places[room.first], last=places[room.last])
            steps[room.pick] = reader, *widened(reader, self.parts, start, end, in_parts)
        return steps

    def values(self) -> Values:
        values: Values = []
        parts, plan = self.parts, self.plan
        for reader, start, end in self.steps() if plan.fit.rooms else plan.steps:
            if read_attribute := reader.attribute:
                if not reader.whole:
                    reader.read(read_attribute(parts[start]), False, values)
                elif text := " ".join(read_attribute(parts[start]).split()):
                    values.append((reader.whole, text))
                continue
            content = parts[start] if end - start == 1 else "".join(parts[start:end])
            if not reader.whole:
                reader.read(content, True, values)
                continue
            text = folded_text(content) if "&" in content or "<" in content else " ".join(content.split())
            if text and (not reader.is_numeric or reader.admits(text)):
                is_cut = ".." in text or "…" in text
                values.append((reader.whole, _unshortened(text, parts, start) if is_cut else text))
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


class BlockReader:
    def __init__(self, template: Template, compiles: bool = False) -> None:
        """`compiles`: it will read many pages, so the commonest runs of tags are worth compiling."""
        self.template = template
        self._compiles = compiles
        signature = template.signature
        self.tag_count = sum(bool(column.token) for column in signature)
        self.scorer = Scorer(signature, template.single)
        self._prices = PriceColumns(signature, self.scorer.nesting)
        self.vocabulary = TemplateWords(template)
        # One page that shows "1984" does not prove that all titles are numbers.
        kinds = ["" if template.single and it.kind == "number" else it.kind for it in signature]
        self._slots = {
            slot: SlotReader(slot, kind)
            for it, kind in zip(signature, kinds, strict=True)
            for slot in it.slots
        }
        openers = self.scorer.nesting.openers
        self._strays = {column.token for column, at in zip(signature, openers, strict=True) if at < 0}
        self.shapes = self._no_shapes()

    def _no_shapes(self) -> Shapes[BlockPlan]:
        return Shapes(
            Codes(self.vocabulary), scheme_named(self.template.encoding), self._plan, self._compiles
        )

    def slot_reader(self, slot: Slot) -> SlotReader:
        return self._slots.get(slot) or SlotReader(slot)

    def next_page(self) -> None:
        """Forget the last page's data, so that memory stays bounded over a crawl."""
        shapes = self.shapes
        shapes.codes.forget_data()
        tokens = shapes.tokens + len(shapes) * len(self.template.signature)
        if tokens > _REMEMBERED_TOKENS or shapes.codes.size > _REMEMBERED_PARTS:
            self.shapes = self._no_shapes()

    def match(self, html: str, start: int, end: int, stand_in: bool = False) -> BlockMatch:
        """`stand_in`: whatever tag the block starts with counts as the signature's first."""
        shapes = self.shapes
        parts, shape = shapes.encode(html, start, end, html.count("<", start, end))
        spend(5 + len(parts) + (end - start) // 20)
        if stand_in:
            shape = shapes.of(("", self.template.signature[0].token)) + shape[2:]
        return BlockMatch(self, start, end, parts, shapes[shape])

    def _plan(self, symbols: list[Symbol], places: list[int]) -> BlockPlan:
        listed = not self.template.single
        if listed:
            symbols = symbols[: self._record_length(symbols)]
        found = fit(
            self.scorer, self._prices, symbols, at_start=listed, closed=listed and not self.template.span
        )
        steps = tuple((self._slots[p.slot], places[p.first], places[p.last] + 1) for p in found.picks)
        cut_short = found.cut_short or (not listed and len(symbols) - 1 in found.kept)
        last = max((*found.kept[-1:], *(pick.last for pick in found.picks[-1:])), default=0)
        return BlockPlan(found, tuple(places), steps, cut_short, places[last] + 1 if places else 0)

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
