"""Changes to one signature, of which the workbench's operations are made."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from olera_scrapy.html.markup import tags
from olera_scrapy.html.nesting import nest
from olera_scrapy.wrapper.signature import Column, Signature, Slot, names_in
from olera_scrapy.wrapper.symbols import TEXT, is_alike
from olera_scrapy.wrapper.workbench.sheets import SlotStep

_CELLS = tags("td th")


def under(
    signature: Signature, steps: Sequence[SlotStep], edit: Callable[[Signature], Signature]
) -> Signature:
    if not steps:
        return edit(signature)
    return changed(signature, steps[0], lambda slot: replace(slot, drill=under(slot.drill, steps[1:], edit)))


def changed(signature: Signature, step: SlotStep, change: Callable[[Slot], Slot]) -> Signature:
    """Only a slot that is new changes its column, and so how records are aligned."""
    columns = list(signature)
    column = columns[step.column]
    slots = list(column.slots)
    places = [index for index, slot in enumerate(slots) if slot.attribute == step.attribute]
    if step.nth < len(places):
        slots[places[step.nth]] = change(slots[places[step.nth]])
        columns[step.column] = replace(column, slots=tuple(slots))
        return tuple(columns)
    slot = change(Slot(attribute=step.attribute))
    text = "" if slot.name or slot.drill else column.text
    columns[step.column] = replace(column, slots=(*slots, slot), text=text, label=False)
    label = wording_before(signature, step.column) if column.token == TEXT else None
    if (
        label is not None
        and columns[label].text
        and columns[label].kind == "label"
        and not columns[label].slots
    ):
        columns[label] = replace(columns[label], label=True)
    return tuple(columns)


def wording_before(signature: Signature, index: int) -> int | None:
    before = range(index - 1, -1, -1)
    return next((i for i in before if not signature[i].token and signature[i].kind != "sign"), None)


def without_blank_slots(signature: Signature, only: int | None = None) -> Signature:
    """Without the slots that give nothing, and the labels that led to them. `only` is a column."""
    columns = list(signature)
    for index, column in enumerate(signature) if only is None else [(only, signature[only])]:
        slots = (replace(it, drill=without_blank_slots(it.drill)) for it in column.slots)
        kept = tuple(it for it in slots if it.name or it.drill)
        columns[index] = replace(column, slots=kept, text="" if kept else column.text)
        is_dropped = not kept and any(not it.attribute for it in column.slots)
        if is_dropped and (label := wording_before(signature, index)) is not None:
            columns[label] = replace(columns[label], label=False)
    return tuple(columns)


def without_names(signature: Signature) -> Signature:
    return tuple(
        replace(
            column, slots=tuple(replace(it, name="", drill=without_names(it.drill)) for it in column.slots)
        )
        for column in signature
    )


def rolled(signature: Signature, start: int, end: int, *, pieces: bool) -> Signature:
    """`pieces` keep their kinds, by which they are aligned. Only a price would cut the whole short."""
    columns = list(signature)
    texts = tuple(
        replace(it, slots=tuple(s for s in it.slots if not s.attribute)) for it in columns[start : end + 1]
    )
    slot = Slot(next(names_in(texts), ""))
    for index in range(start, end + 1):
        column = columns[index]
        slots = tuple(slot for slot in column.slots if slot.attribute)
        if index == start:
            kind = column.kind if pieces and column.kind != "price" else ""
            columns[index] = replace(column, slots=(*slots, slot), kind=kind, label=False)
        else:
            columns[index] = replace(column, slots=slots, rolled=True, label=False, repeat=False)
    return tuple(columns)


def repeating(signature: Signature, index: int) -> Signature:
    """The elements that hold only this column may come again. Their like beside them are such repeats."""
    tree, columns = nest([it.token for it in signature]), list(signature)
    own = {*names_in(signature[index : index + 1])}
    for unit in (index, *islice(tree.ancestors(index), 3)):
        others = (signature[i] for i in range(unit, tree.ends[unit] + 1) if i != index)
        if not unit or signature[unit].token in _CELLS or any(map(_is_worded, others)):
            break
        columns[unit] = replace(columns[unit], repeat=True)
        last = tree.ends[unit]
        while (start := last + 1) < len(signature) and tree.parents[start] == tree.parents[unit]:
            last = tree.ends[start]
            inside = signature[start : last + 1]
            is_other = any(map(_is_worded, inside)) and not is_alike(signature[unit].symbol, inside[0].symbol)
            if is_other or tree.openers[start] != start or {*names_in(inside)} - own:
                break
            columns[start : last + 1] = (replace(it, slots=(), optional=True) for it in inside)
    return tuple(columns)


def not_repeating(signature: Signature, index: int) -> Signature:
    around = {index, *nest([it.token for it in signature]).ancestors(index)}
    return tuple(replace(it, repeat=False) if i in around else it for i, it in enumerate(signature))


def _is_worded(column: Column) -> bool:
    return column.token == TEXT and column.kind not in ("sign", "aside")
