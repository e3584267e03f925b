"""Everything on a page that may be a value. Cells overlap: a line, a link in it and a part of that are three."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from olera_scrapy.discovery.captions import Caption, column_headings, find_captions, is_preposition
from olera_scrapy.discovery.known import value_key
from olera_scrapy.discovery.layout import Layout, Node, TextRun
from olera_scrapy.discovery.parts import leading_parts, parts
from olera_scrapy.discovery.shapes import find_values, isbn_in_link
from olera_scrapy.discovery.vocabulary import FieldWords
from olera_scrapy.domain import Field
from olera_scrapy.domain.labels import Match
from olera_scrapy.domain.text import MARKS, is_abbreviated
from olera_scrapy.html.text import BLOCKS

LONGEST_VALUE = 600
_LINE = re.compile(r"[^\n]+")
_EDGES = frozenset(" \t\n\xa0\u2002\u2003\u2009\u3000\u200b\u200e\u200f,;:：|~/•·–—-")
_NUMERAL = re.compile(r"(?<=\n)#?\d{1,4}[.)]\s+(?=\S)")
_AFTER_PLACE = ("clause after colon", "part before, bare")
_PAIRS = frozenset({"()", "[]", '""', "“”", "„“", "«»", "《》"})
_SINCE = re.compile(r"[\d\n]")
_ROLE = re.compile(r"[ \xa0]{0,2}(?:[(\[（]|(?=／))／?([^()\[\]（）\n]{1,20})(?:[)\]）]|(?=\n))")
# The "59 min" of "1 hr. 59 min" is no length by itself.
_LARGER_UNIT = re.compile(r"\d ?(?:h|hrs?|hours?|[Ss]td)\.? ?$")
_BARE_AMOUNT = re.compile(r"(?<![\w.,])\d{1,4}[.,]\d\d(?![\w%]|[.,]\d| ?(?:[xX×]|[ck]?[mg]\b|lb|in\b))")
_SCRIPTED_PRICE = re.compile(
    r"(?:rice|RICE|mount)\w{0,12}(?:\\?[\"']|&quot;)? ?[:=] ?(?:\\?[\"']|&quot;)?(\d{1,7}(?:\.\d{1,4})?)"
)
_BEFORE_IMPRINT = re.compile(r"\. (?=[^\W\d][^\n:]{1,80}, (?:1[5-9]|20)\d\d\b)")
_COUNT = re.compile(rf"(?<![\d.,])(\d{{1,5}}) ?((?:[^\W\d]|[{MARKS}]){{1,12}})")


@dataclass(frozen=True, slots=True, eq=False)
class PageCell:
    value: str
    start: int
    end: int
    """An attribute covers no text, so it ends where it starts."""
    node: Node
    cut: str
    """How it was cut from its node: "element", "line", "run", a part, a kind of value, or "@attribute"."""
    inner: Node
    """The innermost element that holds it all."""
    caption: Caption | None = None
    mixed: bool = False
    """Tags divide it."""
    before: str = ""
    """The words just before it on its line, since the last number."""
    role: str = ""
    """What follows it in brackets, as in "Jane Austen (Author)"."""

    @property
    def is_attribute(self) -> bool:
        return self.cut[0] == "@"


class PageSheet:
    """A page's cells, in the order of their text."""

    def __init__(self, layout: Layout, words: FieldWords):
        self.layout, self.page, self._words = layout, layout.page, words
        self._text = layout.text
        self._run_ends = [run.end for run in layout.runs]
        self._headings = column_headings(layout, words)
        self._labelled: dict[int, Caption] = {}
        self._stretch_starts: list[int] = []
        self.captions: list[Caption] = []
        cells = [*self._text_cells()]
        self._caption_starts = [caption.start for caption in self.captions]
        self._texts = sorted([*cells, *self._element_cells()], key=lambda cell: cell.start)
        self._attributes = [cell for node in layout.nodes for cell in self._attribute_cells(node)]
        self._starts = [cell.start for cell in self._texts]
        self._orders = [cell.node.order for cell in self._attributes]

    def cells(self, text: range, nodes: range) -> list[PageCell]:
        """The cells in a stretch of the text, and the attributes of a stretch of the elements."""
        shown = self._texts[bisect_left(self._starts, text.start) : bisect_left(self._starts, text.stop)]
        hidden = self._attributes[
            bisect_left(self._orders, nodes.start) : bisect_left(self._orders, nodes.stop)
        ]
        return [cell for cell in shown if cell.end <= text.stop] + hidden

    @cached_property
    def own_isbns(self) -> dict[str, bool]:
        """By `value_key`, the ISBNs that may be the page's own, and whether it repeats each the most of them."""
        cells = [cell for cell in (*self._texts, *self._attributes) if cell.cut.endswith("isbn")]
        counts = Counter(value_key(cell.value) for cell in cells)
        stated = {
            value_key(cell.value) for cell in cells if cell.caption or cell.node.tag in ("title", "meta")
        }
        most = max((counts[key] for key in stated or counts), default=0)
        return {key: counts[key] == most for key in stated or counts if stated or counts[key] == most}

    @cached_property
    def _prices(self) -> list[PageCell]:
        return [cell for cell in self._texts if cell.cut == "price"]

    def prices_in(self, start: int, end: int) -> list[PageCell]:
        first, last = (bisect_left(self._prices, at, key=lambda cell: cell.start) for at in (start, end))
        return self._prices[first:last]

    @cached_property
    def scripted_amounts(self) -> Counter[float]:
        """How often the page's scripts and attributes give each number as a price."""
        return Counter(map(float, _SCRIPTED_PRICE.findall(self.page.html)))

    def captions_in(self, start: int, end: int) -> list[Caption]:
        return self.captions[
            bisect_left(self._caption_starts, start) : bisect_left(self._caption_starts, end)
        ]

    def label_over(self, cell: PageCell) -> Caption | None:
        """The label of the stretch that the cell is a part of."""
        at = bisect_right(self._stretch_starts, cell.start) - 1
        start = self._stretch_starts[at] if at >= 0 else 0
        is_inside = cell.start - start < LONGEST_VALUE and self._text.find("\n", start, cell.start) < 0
        return self._labelled.get(start) if is_inside and not cell.is_attribute else None

    def _runs(self, start: int, end: int) -> Sequence[TextRun]:
        first = bisect_right(self._run_ends, start)
        runs = self.layout.runs[first : bisect_left(self._run_ends, end) + 1]
        return runs[:-1] if runs and runs[-1].start >= end else runs

    def _trim(self, start: int, end: int) -> tuple[int, int]:
        """Without the separators at its edges, and the brackets or quotes around it all."""
        text = self._text
        while start < end and (text[start] in _EDGES or text[start : start + 2] == ". "):
            start += 1
        while start < end and (text[end - 1] in _EDGES or text[end - 1] == "("):
            end -= 1
        pair = text[start] + text[end - 1] if end - start > 2 else ""
        if pair in _PAIRS and text.find(pair[1], start + 1, end - 1) < 0:
            return start + 1, end - 1
        return start, end

    def _cell(
        self, start: int, end: int, node: Node, cut: str, caption: Caption | None = None
    ) -> Iterator[PageCell]:
        start, end = self._trim(start, end)
        if numeral := _NUMERAL.match(self._text, start, end):
            # The place in the list is no part of a value, but "2. Weltkrieg" may be a title.
            yield from self._cell(numeral.end(), end, node, f"{cut}, unnumbered", caption)
        value = " ".join(self._text[start:end].split())
        if not any(map(str.isalnum, value)) or not (runs := self._runs(start, end)):
            return
        inner = runs[0].node
        while inner.parent is not None and inner.end < end:
            inner = inner.parent
        caption = caption or self._labelled.get(start)
        if caption is None and self._headings:
            caption = next((self._headings[up] for up in inner.lineage(5) if up in self._headings), None)
        if cut.startswith(("part", "clause")) and self._kind(caption) == "prose":
            caption = None  # A description may open with the imprint.
        before = _SINCE.split(self._text[max(0, start - 20) : start])[-1]
        role = _ROLE.match(self._text, end)
        yield PageCell(
            value, start, end, node, cut, inner, caption, len(runs) > 1, before, role[1] if role else ""
        )

    @cached_property
    def labelled_lines(self) -> dict[str, list[str]]:
        """For each field, the rest of each line in which its label announces something."""
        lines: dict[str, list[str]] = {}
        for start, caption in self._labelled.items():
            if caption.match:
                lines.setdefault(caption.match.name, []).append(
                    self._text[start : self._text.index("\n", start)]
                )
        return lines

    def announced(self, caption: Caption | None) -> Field | None:
        return self._words.domain.fields[caption.match.name] if caption and caption.match else None

    def _kind(self, caption: Caption | None) -> str | None:
        return field.kind if (field := self.announced(caption)) else None

    def _text_cells(self) -> Iterator[PageCell]:
        waiting: Caption | None = None
        for line in _LINE.finditer(self._text):
            runs = self._runs(*line.span())
            if not runs:
                continue
            captions = find_captions(self.layout, runs, range(*line.span()), self._words)
            if waiting and waiting.match and captions and captions[0].start == line.start():
                # After "Publisher:", the "de" of "de Gruyter" announces no author.
                captions = captions[is_preposition(captions[0].text) and captions[0].match != waiting.match :]
            self.captions += captions
            for unknown in (caption for caption in captions if caption.match is None):
                # "Bram Stoker:" before a title is no label after all.
                for run in self._runs(unknown.start, unknown.end)[:1]:
                    yield from self._cell(unknown.start, unknown.end, run.node, "run")
            starts = [line.start(), *(caption.end for caption in captions)]
            ends = [*(caption.start for caption in captions), line.end()]
            for caption, *span in zip([waiting, *captions], starts, ends, strict=True):
                start, end = self._trim(*span)
                # A label that ends its line announces the next one.
                waiting = caption if start == end else None
                if start < end:
                    self._stretch_starts.append(start)
                    if caption is not None and self._reaches(caption, start):
                        self._labelled[start] = caption
                    if stop := self._end_of_credit(start, end, caption):
                        yield from self._stretch_cells(start, stop)
                        start = self._trim(stop, end)[0]
                        self._stretch_starts.append(start)
                    yield from self._stretch_cells(start, end, "rest of line" if stop else "line")

    def _end_of_credit(self, start: int, end: int, caption: Caption | None) -> int | None:
        """In "By Jane Austen. Murray, 1816" the full stop ends the name, where that of an initial does not."""
        text, field = self._text, self.announced(caption)
        opening = start if field and field.role == "creator" else text.find(" by ", start, end)
        if opening < 0 or end - start > LONGEST_VALUE:
            return None
        stops = (it.start() for it in _BEFORE_IMPRINT.finditer(text, opening, end))
        return next((at for at in stops if not is_abbreviated(text[max(start, at - 12) : at])), None)

    def _reaches(self, caption: Caption, start: int) -> bool:
        """A heading does not label the cell after it in the next row, nor a label what is far or past its box."""
        before, after = self._runs(caption.start, caption.end), self._runs(start, start + 1)
        boxes = self.layout.boxes
        if not before or not after or bisect_left(boxes, caption.end) < bisect_right(boxes, start):
            return False
        block = before[0].node.block
        near = any(
            above.holds(after[0].node) for above in block.lineage(2 if block.tag in ("td", "th") else 3)
        )
        return near and (after[0].node.block is block or after[0].node.block not in self._headings)

    def _stretch_cells(self, start: int, end: int, whole: str = "line") -> Iterator[PageCell]:
        """The cells of some text that lies between labels."""
        runs = self._runs(start, end)
        if not runs:
            return
        block, caption = runs[0].node.block, self._labelled.get(start)
        yield from self._cell(start, end, block, whole)
        found = list(find_values(self._text, start, min(end, start + LONGEST_VALUE)))
        for kind, left, right in found:
            # In "Publisher: Ace (May 2010)" the label is not the date's; in "Price: from $5" it is the price's.
            named = self._kind(caption)
            opens = left == min(at for other, at, _ in found if other == kind)
            own = caption if (opens and named == kind) or (not named and left - start < 8) else None
            yield from self._cell(left, right, block, kind, own)
        values = [at for _, at, _ in found]
        for amount in _BARE_AMOUNT.finditer(self._text, start, min(end, start + 80)):
            if not any(left <= amount.start() < right for _, left, right in found):
                yield from self._cell(*amount.span(), block, "amount")
        if end - start > LONGEST_VALUE:
            for cut, left, right in leading_parts(self._text, start, min(runs[0].end, start + 120), values):
                yield from self._cell(left, right, runs[0].node, cut)
            return
        for count in _COUNT.finditer(self._text, start, end):
            name = self._words.exact(count[2])
            is_remainder = _LARGER_UNIT.search(self._text, max(start, count.start() - 9), count.start())
            if name and self._words.domain.fields[name].kind == "count" and not is_remainder:
                yield from self._cell(
                    *count.span(1), block, "count", Caption(*count.span(2), count[2], Match(name, 1.0))
                )
        # In "Publisher: London : Murray" the label is not the place's.
        is_imprint = caption and caption.match and self._words.domain.fields[caption.match.name].hints
        for run in runs:
            imprint = caption if is_imprint and run is runs[0] else None
            left, right = max(start, run.start), min(end, run.end)
            yield from self._cell(left, right, run.node, "run")
            # A divider before the next label counts, though it is no part of the stretch.
            reach = min(run.end, right + 3) if right == end else right
            for cut, first, last in parts(self._text, *self._trim(left, right), reach, values):
                yield from self._cell(first, last, run.node, cut, imprint if cut in _AFTER_PLACE else None)

    def _element_cells(self) -> Iterator[PageCell]:
        for node in self.layout.nodes:
            if node.end - node.start > 8 * LONGEST_VALUE or node.start == node.end:
                continue
            start, end = self._trim(node.start, node.end)
            if self._text.find("\n", start, end) >= 0:
                if any(child.tag in BLOCKS - {"br", "p"} for child in node.children):
                    continue
                yield from self._cell(start, end, node, "lines")
            elif node.tag not in BLOCKS and not self._is_in_caption(start, end):
                yield from self._cell(start, end, node, "element")

    def _is_in_caption(self, start: int, end: int) -> bool:
        last = bisect_left(self._caption_starts, end) - 1
        return last >= 0 and self.captions[last].end > start

    def _attribute_cells(self, node: Node) -> Iterator[PageCell]:
        for name, raw in node.attributes.items():
            value = " ".join(raw.split())
            if not value or name in ("class", "style") or len(value) > 4 * LONGEST_VALUE:
                continue
            if (
                name in ("title", "alt", "content", "datetime")
                or (node.tag, name) in _LINKS
                or name == "data-src"
                or (name.startswith("data-") and self._words.exact(name[5:]))
            ):
                yield PageCell(value, node.start, node.start, node, f"@{name}", node)
            if len(value) >= 10 and (isbn := isbn_in_link(value)):
                yield PageCell(isbn, node.start, node.start, node, f"@{name} isbn", node)


_LINKS = {("a", "href"), ("img", "src"), ("link", "href")}
