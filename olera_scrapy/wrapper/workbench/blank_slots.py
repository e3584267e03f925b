"""Slots with no name yet.

Records are aligned so as to favour the columns that are read. With a slot on each column from the start, the
spreadsheet shows what a name would read, and giving one moves nothing.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from olera_scrapy.page import Page
from olera_scrapy.wrapper.extract.extractor import Extractor
from olera_scrapy.wrapper.signature import Signature, Template
from olera_scrapy.wrapper.workbench.edits import changed, without_blank_slots, without_names, wording_before
from olera_scrapy.wrapper.workbench.sheets import Sheet, SlotStep, Span, parse_id

_MOST_TRIALS = 24
_MOST_RECORDS = 4

_Place = tuple[int, SlotStep]
_Picks = list[tuple[Span, tuple[object, ...]]]


def with_blank_slots(extractor: Extractor, pages: Sequence[Page], sheets: Sequence[Sheet]) -> Extractor:
    """With a slot on each column of the sheets, unless it would take from what is read already."""
    sources = [extractor.source(page).html for page in pages]
    ids = (parse_id(heading.id) for sheet in sheets for heading in sheet.headings)
    places = [
        (n, steps[0]) for n, steps in ids if not steps[1:] and _is_open(extractor.templates[n], steps[0])
    ]
    if not places:
        return extractor
    before = {html: _read(extractor, extractor, html) for html in sources}
    # A trial on one record costs little. So the pages only check the outcome, and name a record that it upsets.
    upset: dict[str, _Picks] = {}
    for _ in range(_MOST_RECORDS):
        best = _most_slots(extractor, places, upset, unbounded)
        changes = (
            html[slice(*(was or now)[0])]
            for html, old in before.items()
            for was, now in zip_longest(old, _read(best, extractor, html))
            if was != now
        )
        if (record := next(changes, None)) is None:
            return best
        if record in upset:
            break
        upset[record] = _read(unbounded(extractor), extractor, record)
    return _most_slots(extractor, places, before, lambda trial: trial)


def _most_slots(
    extractor: Extractor,
    places: Sequence[_Place],
    before: Mapping[str, _Picks],
    prepared: Callable[[Extractor], Extractor],
) -> Extractor:
    """With the slots that leave the picks in each HTML as they were."""
    best, waiting = extractor, [places]
    for _ in range(_MOST_TRIALS):
        some = waiting.pop(0)
        reader = prepared(trial := _with_slots(best, some))
        if all(_read(reader, extractor, html) == picks for html, picks in before.items()):
            best = trial
        elif half := len(some) // 2:
            waiting += (some[:half], some[half:])
        if not waiting:
            break
    return best


def _read(trial: Extractor, original: Extractor, html: str) -> _Picks:
    """Each block, with what the original's slots pick in it."""
    numbers = {id(template): number for number, template in enumerate(trial.templates)}
    return [
        (
            (match.start, match.end),
            tuple(it for it in match.plan.fit.picks if it.slot in old[it.column].slots),
        )
        for found in trial.locate(html)
        for match, _ in found
        for old in [original.templates[numbers[id(match.reader.template)]].signature]
    ]


def unbounded(extractor: Extractor) -> Extractor:
    """Finding its records anywhere on a page."""
    return Extractor(tuple(replace(it, after="", before="", within=None) for it in extractor.templates))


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
