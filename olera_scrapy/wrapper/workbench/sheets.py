"""The spreadsheet: a row for each record found, and a column for each slot, named or not."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from olera_scrapy.domain.model import Record
from olera_scrapy.domain.text import squeeze
from olera_scrapy.errors import InputError
from olera_scrapy.html.markup import StrippedHtml, attribute, attributes, folded_text, raw_span, text_of
from olera_scrapy.page import Page
from olera_scrapy.wrapper.extract.extractor import Extractor, as_record
from olera_scrapy.wrapper.extract.lists import used_end
from olera_scrapy.wrapper.extract.reader import BlockMatch
from olera_scrapy.wrapper.extract.slots import SlotReader
from olera_scrapy.wrapper.learn.locator import squash
from olera_scrapy.wrapper.signature import Column, Signature, Slot, rolled_end
from olera_scrapy.wrapper.symbols import TEXT

Span = tuple[int, int]
"""A start and an end in `page.html`."""

_OFFERED = ("href", "src", "title", "alt", "content", "datetime", "value")
_STEP = re.compile(r"(\d{1,5})(?:@([^\s/~]+))?(?:~(\d{1,3}))?")


@dataclass(frozen=True, order=True)
class SlotStep:
    """One level of a slot's id: its column, its attribute, and which of the slots on that attribute."""

    column: int
    attribute: str = ""
    nth: int = 0

    def __str__(self) -> str:
        return f"{self.column}{f'@{self.attribute}' * bool(self.attribute)}{f'~{self.nth}' * bool(self.nth)}"


def parse_id(slot: str) -> tuple[int, list[SlotStep]]:
    """The template's number, and the way down to the slot."""
    template, *steps = found = [_STEP.fullmatch(part) for part in slot.split("/")]
    if not template or not steps or not all(found):
        raise InputError(f"{slot!r} is no slot. Take one from the spreadsheet.")
    return int(template[1]), [SlotStep(int(it[1]), it[2] or "", int(it[3] or 0)) for it in steps if it]


@dataclass(frozen=True)
class Heading:
    id: str
    """What the workbench's operations call this slot. It holds until the signature is aligned again."""
    template: int
    parent: str | None
    """The id of the slot that was drilled down to get this one."""
    name: str
    attribute: str
    rolled: bool
    constant: bool
    """Several rows have it, all with the same text: it is most likely a label."""


@dataclass(frozen=True)
class Cell:
    text: str
    page: int
    span: Span
    """For an attribute, the span of its tag."""
    content: str
    """What a drill-down would cut: HTML if `markup`, else text with its white space."""
    markup: bool


@dataclass(frozen=True)
class Row:
    page: int
    spans: tuple[Span, ...]
    """The record's block; or its blocks, on a page with a single record."""
    similarity: float
    exact: bool
    record: Record
    cells: Mapping[str, Sequence[Cell]]
    """By slot id. A repeated slot has several cells; an empty one is absent."""


@dataclass(frozen=True)
class Sheet:
    templates: tuple[int, ...]
    """One list template, or all those of single-record pages, which make one record together."""
    headings: tuple[Heading, ...]
    rows: tuple[Row, ...]


def spreadsheet(extractor: Extractor, pages: Sequence[Page]) -> list[Sheet]:
    """What the extractor finds on these pages, a sheet for each kind of record."""
    templates = extractor.templates
    singles = tuple(number for number, template in enumerate(templates) if template.single)
    groups = [(number,) for number, template in enumerate(templates) if not template.single]
    rows: dict[tuple[int, ...], list[Row]] = {group: [] for group in sorted(filter(None, [*groups, singles]))}
    numbers = {id(template): number for number, template in enumerate(templates)}
    for page_number, page in enumerate(pages):
        source = extractor.source(page)
        for found in extractor.locate(source.html):
            matches = {numbers[id(match.reader.template)]: match for match, _ in found}
            cells: defaultdict[str, list[Cell]] = defaultdict(list)
            for number, match in matches.items():
                for slot, cell in _cells(match, str(number), source, page_number):
                    cells[slot].append(cell)
            fits = [match.plan.fit for match in matches.values()]
            row = Row(
                page=page_number,
                spans=tuple(source.to_original(*_extent(match)) for match in matches.values()),
                similarity=min(fit.similarity for fit in fits),
                exact=all(fit.exact for fit in fits),
                record=as_record([value for _, values in found for value in values]),
                cells=dict(cells),
            )
            rows[singles if min(matches) in singles else (min(matches),)].append(row)
    return [
        Sheet(
            group,
            tuple(it for n in group for it in _headings(templates[n].signature, n, None, found_rows)),
            tuple(found_rows),
        )
        for group, found_rows in rows.items()
    ]


def _extent(match: BlockMatch) -> Span:
    first = match.plan.places[match.plan.fit.kept[0]]
    return match.start + sum(map(len, match.parts[:first])), used_end(match)


def _steps(index: int, column: Column) -> Iterator[tuple[SlotStep, Slot]]:
    """The column's slots, then those that it could have."""
    seen: list[str] = []
    for slot in column.slots:
        yield SlotStep(index, slot.attribute, seen.count(slot.attribute)), slot
        seen.append(slot.attribute)
    possible = _OFFERED if column.token.startswith("<") else () if column.token or column.rolled else ("",)
    yield from ((SlotStep(index, name), Slot(attribute=name)) for name in possible if name not in seen)


def _headings(
    signature: Signature, template: int, parent: str | None, rows: Sequence[Row]
) -> Iterator[Heading]:
    for index, column in enumerate(signature):
        for step, slot in _steps(index, column):
            own = f"{parent or template}/{step}"
            texts = [cell.text for row in rows for cell in row.cells.get(own, ())]
            if slot.name or (texts and not slot.drill):
                rolled = column.token == TEXT and rolled_end(signature, index) > index
                constant = (len(texts) > 1 and len(set(texts)) == 1) or column.label
                yield Heading(own, template, parent, slot.name, slot.attribute, rolled, constant)
            yield from _headings(slot.drill, template, own, rows)


def _cells(match: BlockMatch, prefix: str, source: StrippedHtml, page: int) -> Iterator[tuple[str, Cell]]:
    plan, offsets = match.plan, list(accumulate(map(len, match.parts), initial=match.start))
    signature = match.reader.template.signature
    picked: defaultdict[int, dict[tuple[int, int], None]] = defaultdict(dict)
    for pick, (_, start, end) in zip(plan.fit.picks, match.steps(), strict=True):
        picked[pick.column][start, end - 1] = None
    for index, column in enumerate(signature):
        tokens = [it for it in plan.fit.pairs[index : rolled_end(signature, index) + 1] if it is not None]
        aligned = [(plan.places[tokens[0]], plan.places[tokens[-1]])] if tokens else []
        for first, last in picked[index] if column.slots else aligned:
            present = attributes(match.parts[first]) if column.token else {}
            for step, slot in _steps(index, column):
                if slot.attribute and slot.attribute not in present:
                    continue
                content = "".join(match.parts[first : last + 1])
                if slot.attribute:
                    content = attribute(match.parts[first], slot.attribute)
                pieces = _pieces(
                    match.reader.slot_reader(slot), f"{prefix}/{step}", content, not slot.attribute, 0
                )
                for own, reader, piece, markup, skip in pieces:
                    text, end = folded_text(piece) if markup else squeeze(piece), 0
                    for item in reader.items(text):
                        start = text.find(item, end)
                        end, span = start + len(item), (offsets[first], offsets[first + 1])
                        if not slot.attribute:
                            before = skip + len(squash(text[:start]))
                            span = raw_span(source.html, offsets[first], before, len(squash(item)))
                        whole = (item, False) if reader.slot.split else (piece, markup)
                        yield own, Cell(item, page, source.to_original(*span), *whole)


def _pieces(
    reader: SlotReader, own: str, content: str, markup: bool, skip: int
) -> Iterator[tuple[str, SlotReader, str, bool, int]]:
    """A slot's content and that of each slot under it, with the characters that come before."""
    yield own, reader, content, markup, skip
    if reader.scheme:
        parts = reader.split(content, markup)
        markup = markup and reader.scheme.markup
        before = list(accumulate((len(squash(text_of(it) if markup else it)) for it in parts), initial=skip))
        for index, start, end in reader.cuts(parts):
            piece = "".join(parts[start:end])
            for number, (step, slot) in enumerate(_steps(index, reader.slot.drill[index])):
                if reader.fills(index, piece):
                    inner = (
                        reader.inner[index][number] if number < len(reader.inner[index]) else SlotReader(slot)
                    )
                    yield from _pieces(inner, f"{own}/{step}", piece, markup, before[start])
