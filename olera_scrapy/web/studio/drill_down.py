"""A drill-down by example: a column is cut around the values that a reading with no rule finds in it."""

import re
from collections.abc import Iterator, Sequence

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.web.studio.parts import RulePart
from olera_scrapy.web.studio.suggestions import words_key
from olera_scrapy.wrapper import Cell, Workbench
from olera_scrapy.wrapper.extract.slots import SlotReader
from olera_scrapy.wrapper.learn.drill_down import Cut, learn_drill
from olera_scrapy.wrapper.learn.several import separators
from olera_scrapy.wrapper.signature import Signature, Slot

_CELLS_JUDGED = 40
_EXAMPLES_TRIED = 8
_BETWEEN = r"\W{1,3}(?:\w{1,3}\W{1,3})?"
"""What stands between the values of a list: a sign, or a word such as "and"."""

Examples = dict[str, list[Cut]]
"""Where the values lie in each text."""


def drilled_by_example(part: RulePart, slot: str, fields: Sequence[str], domain: Domain) -> Workbench:
    """With these fields cut out of a slot, and named. Where no cell shows them, a plain drill-down."""
    bench = part.bench
    cells = [cell for sheet in bench.sheets for row in sheet.rows for cell in row.cells.get(slot, ())]
    examples = {cell.text: _best_cuts(cell, part, fields) for cell in cells[:_CELLS_JUDGED]}
    fullest = sorted(filter(examples.get, examples), key=lambda text: -len(examples[text]))
    drills = [learn_drill(text, examples[text], list(examples)) for text in fullest[:_EXAMPLES_TRIED]]
    if not drills:
        return bench.drill_down(slot)
    drilled = bench.drilled(slot, max(drills, key=lambda drill: _agreement(drill, examples)))
    return with_people_apart(drilled, domain, f"{slot}/")


def with_people_apart(bench: Workbench, domain: Domain, parent: str = "") -> Workbench:
    """Where a column of people, of those under `parent`, has several in one text, each becomes a value."""
    people = {name for name, field in domain.fields.items() if field.kind == "people"}
    for sheet in bench.sheets:
        for heading in (it for it in sheet.headings if it.name in people and it.id.startswith(parent)):
            texts = [cell.text for row in sheet.rows for cell in row.cells.get(heading.id, ())]
            if texts and (signs := separators([min(texts, key=len)], (), texts)):
                bench = bench.split(heading.id, signs)
    return bench


def _best_cuts(cell: Cell, part: RulePart, fields: Sequence[str]) -> list[Cut]:
    """Those of the record that explains most of the cell."""
    readings = (_cuts(cell.text, record, fields) for record in part.training[cell.page].guessed)
    return max(readings, key=lambda cuts: sum(cut.end - cut.start for cut in cuts), default=[])


def _cuts(text: str, record: Record, fields: Sequence[str]) -> list[Cut]:
    cuts: list[Cut] = []
    # The longest first, as a year may be part of a publisher's name.
    for name in sorted(fields, key=lambda name: -len("".join(as_list(record.get(name))))):
        for cut in _places(text, name, as_list(record.get(name))):
            if all(cut.end <= other.start or other.end <= cut.start for other in cuts):
                cuts.append(cut)
                break
    return sorted(cuts, key=lambda cut: cut.start)


def _places(text: str, name: str, values: Sequence[str]) -> Iterator[Cut]:
    if not values or not all(value in text for value in values):
        return
    pattern = _BETWEEN.join(map(re.escape, values))
    for found in re.finditer(rf"(?<!\w){pattern}(?!\w)", text):
        yield Cut(*found.span(), (Slot(name),))


def _agreement(drill: Signature, examples: Examples) -> int:
    """How many of the examples' values a drill-down reads."""
    reader, count = SlotReader(Slot(drill=drill)), 0
    for text, cuts in examples.items():
        values: list[tuple[str, str]] = []
        reader.read(text, False, values)
        read = {(name, words_key(value)) for name, value in values}
        count += sum((cut.slots[0].name, words_key(text[cut.start : cut.end])) in read for cut in cuts)
    return count
