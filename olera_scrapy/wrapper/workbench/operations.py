"""The paper's operations: enclose, drill down, roll up, name. Each step gives a new workbench.

bench = Workbench(pages).enclose(*block_by_css(pages[0], "li.book"))
heading = bench.sheets[0].headings[0]
rule = Rule(bench.name(heading.id, "title").extractor)
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from olera_scrapy.errors import InputError, LearnError
from olera_scrapy.html.markup import text_of
from olera_scrapy.page import Page
from olera_scrapy.wrapper.encoding import AUTO, TEXT_TAG, encodings, scheme_named
from olera_scrapy.wrapper.extract.extractor import Extractor
from olera_scrapy.wrapper.extract.slots import encode
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.learn.drill_down import aligned_drill
from olera_scrapy.wrapper.learn.enclosed import learn_block, learn_text
from olera_scrapy.wrapper.learn.first_signature import PlacedExample
from olera_scrapy.wrapper.learn.improve import improved
from olera_scrapy.wrapper.signature import (
    DEFAULT_THRESHOLD,
    MAX_DRILL_DEPTH,
    Signature,
    Slot,
    Template,
    check_threshold,
    names_in,
    rolled_end,
)
from olera_scrapy.wrapper.symbols import TEXT, Symbol
from olera_scrapy.wrapper.workbench.sheets import Cell, Heading, Sheet, SlotStep, parse_id, spreadsheet

_EMPTY = Extractor(())


@dataclass(frozen=True)
class Workbench:
    """Training pages, and the extractor so far. Slots are named by the ids in `sheets`."""

    pages: Sequence[Page]
    extractor: Extractor = _EMPTY

    @cached_property
    def sheets(self) -> list[Sheet]:
        return spreadsheet(self.extractor, self.pages)

    def enclose(
        self,
        start: int,
        end: int,
        page: int = 0,
        *,
        encoding: str = TEXT_TAG,
        threshold: float | None = None,
        single: bool | None = None,
    ) -> Workbench:
        """Add a template for the record between two offsets of a page's `html`."""
        check_threshold(threshold)
        if not 0 <= page < len(self.pages):
            raise InputError(f"There is no page {page}. Add it first.")
        markup = scheme_named(encoding).markup
        documents = [
            Document(it, encoding if markup else TEXT_TAG, self.extractor.lines) for it in self.pages
        ]
        document = documents[page]
        if markup:
            template = learn_block(
                PlacedExample(document, documents, threshold, (), document.enclosed(start, end)), single
            )
        else:
            block = document.html[document.source.from_original(start) : document.source.from_original(end)]
            template = learn_text(
                block, [it.html for it in documents], encoding, threshold or DEFAULT_THRESHOLD
            )
        return self._with([*self.extractor.templates, replace(template, lines=self.extractor.lines)])

    def add_page(self, page: Page) -> Workbench:
        """Generalise every template over one more page. Names are kept."""
        html = self.extractor.source(page).html
        templates = [improved(it, [html]) for it in self.extractor.templates]
        return replace(self._with(templates), pages=(*self.pages, page))

    def set_threshold(self, template: int, threshold: float) -> Workbench:
        """Match again with another threshold, and align the records that this adds. Names are kept."""
        check_threshold(threshold)
        pages = [self.extractor.source(page).html for page in self.pages]
        return self._replacing(template, improved(self._template(template), pages, threshold))

    def remove_template(self, template: int) -> Workbench:
        self._template(template)
        return self._with([it for number, it in enumerate(self.extractor.templates) if number != template])

    def name(self, slot: str, name: str) -> Workbench:
        """Make a slot a field; with "", no field any more. Slots with one name give a list."""
        self._heading(slot)
        return self._change(slot, lambda it: replace(it, name=name.strip()))

    def drill_down(self, slot: str, encoding: str | None = None) -> Workbench:
        """Cut a slot into finer ones. With no encoding, the one that cuts the cells most alike is taken."""
        self._heading(slot)
        cells = [cell for sheet in self.sheets for row in sheet.rows for cell in row.cells.get(slot, ())]
        cuts = {name: _encoded(cells, name) for name in ([encoding] if encoding else encodings())}
        best = max(cuts, key=lambda name: _regularity(cuts[name], name))
        if not _regularity(cuts[best], best) or len(parse_id(slot)[1]) >= MAX_DRILL_DEPTH:
            by = f"the encoding {encoding!r}" if encoding else "any encoding"
            raise LearnError(f"This slot cannot be cut by {by}. Choose another slot or encoding.")
        return self._change(slot, lambda it: replace(it, encoding=best, drill=aligned_drill(cuts[best])))

    def undo_drill(self, slot: str) -> Workbench:
        """Make a drilled slot, the `parent` of its pieces, whole again. The pieces' names go with them."""
        if not any(it.parent == slot for sheet in self.sheets for it in sheet.headings):
            raise InputError("This slot was not drilled down. Give the parent of a piece.")
        return self._change(slot, lambda it: replace(it, encoding=AUTO, drill=()))

    def roll_up(self, first: str, last: str) -> Workbench:
        """Join the slots from `first` to `last` into one, which keeps the first name among them."""
        one, other = self._heading(first), self._heading(last)
        if (one.template, one.parent) != (other.template, other.parent) or one.attribute or other.attribute:
            raise InputError(
                "Only texts of one block, or pieces of one slot, can be rolled up. Choose others."
            )
        template, steps = parse_id(first)
        start, end = sorted((steps[-1].column, parse_id(last)[1][-1].column))
        if start == end:
            raise InputError("A roll-up needs two slots. Choose a second one.")
        return self._edit(template, steps[:-1], lambda signature: _rolled(signature, start, end))

    def undo_roll_up(self, slot: str) -> Workbench:
        self._heading(slot)
        template, steps = parse_id(slot)

        def unrolled(signature: Signature) -> Signature:
            inside = range(steps[-1].column + 1, rolled_end(signature, steps[-1].column) + 1)
            return tuple(replace(it, rolled=False) if i in inside else it for i, it in enumerate(signature))

        return self._edit(template, steps[:-1], unrolled)

    def _heading(self, slot: str) -> Heading:
        for heading in (heading for sheet in self.sheets for heading in sheet.headings):
            if heading.id == slot:
                return heading
        raise InputError(f"There is no slot {slot!r}. Take one from the spreadsheet as it is now.")

    def _template(self, number: int) -> Template:
        if not 0 <= number < len(self.extractor.templates):
            raise InputError(f"There is no template {number}. Take one from the spreadsheet as it is now.")
        return self.extractor.templates[number]

    def _with(self, templates: Sequence[Template]) -> Workbench:
        extractor = Extractor(tuple(templates))
        profiles = {name: it for name, it in self.extractor.profiles.items() if name in extractor.fields}
        return Workbench(self.pages, replace(extractor, profiles=profiles))

    def _replacing(self, number: int, template: Template) -> Workbench:
        return self._with([template if n == number else it for n, it in enumerate(self.extractor.templates)])

    def _edit(
        self, number: int, steps: Sequence[SlotStep], edit: Callable[[Signature], Signature]
    ) -> Workbench:
        template = self._template(number)
        return self._replacing(number, replace(template, signature=_under(template.signature, steps, edit)))

    def _change(self, slot: str, change: Callable[[Slot], Slot]) -> Workbench:
        template, steps = parse_id(slot)
        if self._template(template).plain and len(steps) == 1:
            raise InputError("This slot is the whole record of a plain text. Change its pieces.")
        return self._edit(template, steps[:-1], lambda signature: _changed(signature, steps[-1], change))


def _under(
    signature: Signature, steps: Sequence[SlotStep], edit: Callable[[Signature], Signature]
) -> Signature:
    if not steps:
        return edit(signature)
    return _changed(
        signature, steps[0], lambda slot: replace(slot, drill=_under(slot.drill, steps[1:], edit))
    )


def _changed(signature: Signature, step: SlotStep, change: Callable[[Slot], Slot]) -> Signature:
    columns = list(signature)
    column = columns[step.column]
    slots = list(column.slots)
    places = [index for index, slot in enumerate(slots) if slot.attribute == step.attribute]
    if step.nth < len(places):
        slots[places[step.nth]] = change(slots[places[step.nth]])
    else:
        slots.append(change(Slot(attribute=step.attribute)))
    kept = tuple(slot for slot in slots if slot.name or slot.drill or (column.token and not slot.attribute))
    columns[step.column] = replace(column, slots=kept, text="", label=False)
    if column.token == TEXT:
        texts = (
            i for i in range(step.column - 1, -1, -1) if not columns[i].token and columns[i].kind != "sign"
        )
        label = next(texts, None)
        if label is not None and columns[label].text and (columns[label].kind == "label" or not kept):
            columns[label] = replace(columns[label], label=bool(kept))
    return tuple(columns)


def _rolled(signature: Signature, start: int, end: int) -> Signature:
    columns = list(signature)
    texts = tuple(
        replace(it, slots=tuple(s for s in it.slots if not s.attribute)) for it in columns[start : end + 1]
    )
    name = next(names_in(texts), "")
    for index in range(start, end + 1):
        column = columns[index]
        slots = tuple(slot for slot in column.slots if slot.attribute)
        if index == start:
            columns[index] = replace(
                column, slots=(*slots, Slot(name)) if name else slots, kind="", label=False
            )
        else:
            columns[index] = replace(column, slots=slots, rolled=True, label=False, repeat=False)
    return tuple(columns)


def _encoded(cells: Sequence[Cell], encoding: str) -> list[list[Symbol]]:
    scheme = scheme_named(encoding)
    contents = (text_of(it.content) if it.markup and not scheme.markup else it.content for it in cells[:300])
    return [encode(scheme, scheme.split(content.strip()))[0][:200] for content in contents]


def _regularity(rows: Sequence[Sequence[Symbol]], encoding: str) -> float:
    """How many of the cells a scheme cuts into the same number of texts. Points and blanks cut most
    texts somewhere, so those two schemes count for less."""
    counts = [sum(symbol.token == TEXT for symbol in row) for row in rows if len(row) > 1]
    if not counts:
        return 0
    usual = max(sorted(set(counts)), key=counts.count)
    weight = {"sentence": 0.5, "word": 0.25}.get(encoding, 1) * (1 if usual > 1 else 0.2)
    return weight * (counts.count(usual) + len(counts)) / len(rows)
