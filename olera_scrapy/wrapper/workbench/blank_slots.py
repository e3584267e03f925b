"""Slots with no name yet.

Records are aligned so as to favour the columns that are read. With a slot on each column from the start, the
spreadsheet shows what a name would read, and giving one moves nothing.
"""

from collections.abc import Sequence
from dataclasses import replace

from olera_scrapy.page import Page
from olera_scrapy.wrapper.extract.extractor import Extractor
from olera_scrapy.wrapper.signature import Signature, Template
from olera_scrapy.wrapper.workbench.edits import changed, without_blank_slots, without_names, wording_before
from olera_scrapy.wrapper.workbench.sheets import Sheet, SlotStep, parse_id

_MOST_TRIALS = 24

_Place = tuple[int, SlotStep]


def with_blank_slots(extractor: Extractor, pages: Sequence[Page], sheets: Sequence[Sheet]) -> Extractor:
    """With a slot on each column of the sheets, unless it would take from what is read already."""
    sources = [extractor.source(page).html for page in pages]
    ids = (parse_id(heading.id) for sheet in sheets for heading in sheet.headings)
    places = [
        (n, steps[0]) for n, steps in ids if not steps[1:] and _is_open(extractor.templates[n], steps[0])
    ]

    def read(trial: Extractor, html: str) -> list[object]:
        numbers = {id(template): number for number, template in enumerate(trial.templates)}
        return [
            (match.start, [it for it in match.plan.fit.picks if it.slot in old[it.column].slots])
            for found in trial.locate(html)
            for match, _ in found
            for old in [extractor.templates[numbers[id(match.reader.template)]].signature]
        ]

    best, waiting, before = extractor, [places], {html: read(extractor, html) for html in sources if places}
    for _ in range(_MOST_TRIALS if places else 0):
        some = waiting.pop(0)
        trial = _with_slots(best, some)
        if all(read(trial, html) == picks for html, picks in before.items()):
            best = trial
        elif half := len(some) // 2:
            waiting += (some[:half], some[half:])
        if not waiting:
            break
    return best


def _is_open(template: Template, step: SlotStep) -> bool:
    column = template.signature[step.column]
    if template.plain or any(slot.attribute == step.attribute for slot in column.slots):
        return False
    return bool(step.attribute) or not (
        column.label or column.kind in ("label", "sign") or _follows_label(template.signature, step.column)
    )


def _follows_label(signature: Signature, index: int) -> bool:
    """A slot here would come between a label and its value."""
    while (before := wording_before(signature, index)) is not None:
        if any(not slot.attribute for column in signature[before:index] for slot in column.slots):
            return False
        if signature[before].label:
            return True
        index = before
    return False


def _with_slots(extractor: Extractor, places: Sequence[_Place]) -> Extractor:
    templates = list(extractor.templates)
    for number, step in places:
        signature = changed(templates[number].signature, step, lambda slot: slot)
        templates[number] = replace(templates[number], signature=signature)
    return replace(extractor, templates=tuple(templates))


def lean(extractor: Extractor) -> Extractor:
    """With only the slots that give something."""
    templates = (replace(it, signature=without_blank_slots(it.signature)) for it in extractor.templates)
    return replace(extractor, templates=tuple(templates))


def nameless(extractor: Extractor) -> Extractor:
    """With its repeats, drill-downs and roll-ups, and every slot blank."""
    return Extractor(tuple(replace(it, signature=without_names(it.signature)) for it in extractor.templates))
