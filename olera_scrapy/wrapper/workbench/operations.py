"""The paper's operations: enclose, drill down, roll up, name. Each step gives a new workbench.

bench = Workbench(pages).enclose(*block_by_css(pages[0], "li.book"))
heading = bench.sheets[0].headings[0]
rule = Rule(bench.name(heading.id, "title").extractor)
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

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
from olera_scrapy.wrapper.learn.several import separators_of
from olera_scrapy.wrapper.signature import (
    DEFAULT_THRESHOLD,
    MAX_DRILL_DEPTH,
    Signature,
    Slot,
    Template,
    check_threshold,
    rolled_end,
)
from olera_scrapy.wrapper.symbols import TEXT, Symbol
from olera_scrapy.wrapper.workbench.blank_slots import with_blank_slots
from olera_scrapy.wrapper.workbench.edits import (
    changed,
    not_repeating,
    repeating,
    rolled,
    under,
    without_blank_slots,
)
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
        return self.named({slot: name})

    def named(self, names: Mapping[str, str]) -> Workbench:
        """`name`, for several slots at once."""
        bench = self
        for slot, name in names.items():
            self._heading(slot)
            bench = bench._change(slot, partial(replace, name=name.strip()))
        return bench

    def with_blank_slots(self) -> Workbench:
        """Read every column, so that naming one changes no other."""
        extractor = with_blank_slots(self.extractor, self.pages, self.sheets)
        return self if extractor is self.extractor else replace(self, extractor=extractor)

    def repeat(self, slot: str) -> Workbench:
        """Read every value of a slot: from like elements side by side, or else from between signs in its text."""
        template, steps = parse_id(slot)
        self._heading(slot)
        bench = self._change(slot, lambda it: it)
        bench = bench._edit(template, (), lambda signature: repeating(signature, steps[0].column))
        if steps[0].attribute or any(len(cells) > 1 for cells in bench._cells(slot)):
            return bench
        signs = separators_of([cell.text for cells in self._cells(slot) for cell in cells])
        return bench.split(slot, signs)

    def split(self, slot: str, signs: tuple[str, ...]) -> Workbench:
        """Read several values from a slot's text, between these signs too."""
        return self._change(slot, lambda it: replace(it, split=tuple(dict.fromkeys((*it.split, *signs)))))

    def undo_repeat(self, slot: str) -> Workbench:
        template, steps = parse_id(slot)
        self._heading(slot)
        whole = self._change(slot, lambda it: replace(it, split=()))
        return whole._edit(template, (), lambda signature: not_repeating(signature, steps[0].column))

    def drill_down(self, slot: str, encoding: str | None = None) -> Workbench:
        """Cut a slot into finer ones. With no encoding, the one that cuts the cells most alike is taken."""
        self._heading(slot)
        cells = [cell for own in self._cells(slot) for cell in own]
        cuts = {name: _encoded(cells, name) for name in ([encoding] if encoding else encodings())}
        best = max(cuts, key=lambda name: _regularity(cuts[name], name))
        if not _regularity(cuts[best], best) or len(parse_id(slot)[1]) >= MAX_DRILL_DEPTH:
            by = f"the encoding {encoding!r}" if encoding else "any encoding"
            raise LearnError(f"This slot cannot be cut by {by}. Choose another slot or encoding.")
        return self._change(
            slot, lambda it: replace(it, split=(), encoding=best, drill=aligned_drill(cuts[best]))
        )

    def drilled(self, slot: str, drill: Signature) -> Workbench:
        """Cut a slot by a signature that was learned from examples."""
        return self._change(slot, lambda it: replace(it, split=(), encoding=AUTO, drill=drill))

    def undo_drill(self, slot: str) -> Workbench:
        """Make a drilled slot, the `parent` of its pieces, whole again. The pieces' names go with them."""
        if not any(it.parent == slot for sheet in self.sheets for it in sheet.headings):
            raise InputError("This slot was not drilled down. Give the parent of a piece.")
        template, steps = parse_id(slot)
        whole = self._change(slot, lambda it: replace(it, encoding=AUTO, drill=()))
        return whole._edit(template, steps[:-1], lambda it: without_blank_slots(it, steps[-1].column))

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
        return self._edit(template, steps[:-1], lambda it: rolled(it, start, end, pieces=bool(steps[1:])))

    def undo_roll_up(self, slot: str) -> Workbench:
        self._heading(slot)
        template, steps = parse_id(slot)

        def unrolled(signature: Signature) -> Signature:
            inside = range(steps[-1].column + 1, rolled_end(signature, steps[-1].column) + 1)
            return tuple(replace(it, rolled=False) if i in inside else it for i, it in enumerate(signature))

        return self._edit(template, steps[:-1], unrolled)

    def _cells(self, slot: str) -> list[Sequence[Cell]]:
        return [row.cells[slot] for sheet in self.sheets for row in sheet.rows if slot in row.cells]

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
        return self._replacing(number, replace(template, signature=under(template.signature, steps, edit)))

    def _change(self, slot: str, change: Callable[[Slot], Slot]) -> Workbench:
        template, steps = parse_id(slot)
        if self._template(template).plain and len(steps) == 1:
            raise InputError("This slot is the whole record of a plain text. Change its pieces.")
        return self._edit(template, steps[:-1], lambda signature: changed(signature, steps[-1], change))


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
