"""Looser forms of a template, for the records in which it misses a field.

One is taken only if the training pages show that it reads the same wherever the strict form reads anything.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from olera_scrapy.wrapper.effort import can_refine
from olera_scrapy.wrapper.extract.lists import ListFinder, used_end
from olera_scrapy.wrapper.extract.reader import BlockMatch
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.learn.lists import Trial, try_block
from olera_scrapy.wrapper.learn.locator import Occurrences
from olera_scrapy.wrapper.signature import Signature, Template, rolled_end
from olera_scrapy.wrapper.symbols import TEXT, kind_of


def spare_templates(template: Template) -> Iterator[Template]:
    """For a single record's field: its label and text in any tags; and a price under any label."""
    signature = template.signature
    slots = [index for index, column in enumerate(signature) if column.slots]
    if len(slots) != 1 or signature[slots[0]].token != TEXT or rolled_end(signature, slots[0]) > slots[0]:
        return
    value = signature[slots[0]]
    label = next((column for column in signature[: slots[0]] if column.label), None)
    words = [label.text] if label else sorted(value.marks)
    own = [html for html, _ in template.anchors if any(_shares(html, word) for word in words)]
    if own and (label or any(it.label for slot in value.slots for it in slot.drill)):
        bare = tuple(replace(it, optional=False, repeat=False) for it in (label, value) if it)
        yield replace(template, signature=bare, anchors=tuple((html, 1) for html in own))
    others = tuple(anchor for anchor in template.anchors if anchor[0] not in own)
    if label and others and value.kind == "price":
        yield replace(template, signature=_unlabelled(signature, signature.index(label)), anchors=others)


def _shares(anchor: str, word: str) -> bool:
    return anchor.lstrip(">") in word or word in anchor


def _unlabelled(signature: Signature, label: int) -> Signature:
    column = replace(signature[label], label=False, text="", optional=False)
    return (*signature[:label], column, *signature[label + 1 :])


def best_filled(trial: Trial, occurrences: Occurrences) -> Trial:
    """Where the example has a value twice, the place that more records have: the title's link, not a tag's."""
    document, first = trial.example.document, trial.block.first
    row = document.children(document.tree.parents[first]) if not trial.block.span else []
    siblings = sum(document.symbol(it) == document.symbol(first) for it in row)
    for name, (places, *further) in occurrences.items():
        block, example = trial.block, trial.example
        rest = [target for target in example.targets if target.name != name]
        taken = {(it.first, it.attribute) for it in example.targets}
        inside = [
            it
            for it in places
            if block.first <= it.first and it.last <= block.last and (it.first, it.attribute) not in taken
        ]
        if further or not inside or len(_read(trial, name)) >= 0.9 * max(len(trial.matches), siblings):
            continue
        for place in sorted(inside, key=lambda it: it.cost)[:3]:
            if not can_refine():
                return trial
            other = try_block(replace(example, targets=[*rest, place]), block, [example.document])
            ours, theirs = _read(trial, name), _read(other, name)
            if theirs > ours or (len(theirs) > 1.25 * len(ours) + 1 and other.worth > trial.worth):
                trial = other
    return trial


def _read(trial: Trial, name: str) -> set[tuple[int, str]]:
    return {(it.start, value) for it in trial.matches for field, value in it.values() if field == name}


def with_any_label(template: Template, documents: Sequence[Document]) -> Template:
    """A list's template, less the labels for which some records have another: "Sale:" for "Price:"."""
    for index in range(len(template.signature)):
        column = template.signature[index]
        if column.label and column.optional and column.kind == "label":
            loose = replace(template, signature=_merged(template.signature, index))
            if loose != template and _only_fills_gaps(loose, template, documents):
                return with_any_label(loose, documents)
    return template


def _merged(signature: Signature, label: int) -> Signature:
    """One column for a label and the other labels that were aligned beside it."""
    start, end = label, label + 1
    while start and signature[start - 1].kind == "label" and not signature[start - 1].label:
        start -= 1
    while end < len(signature) and signature[end].kind == "label" and not signature[end].label:
        end += 1
    if end - start == 1:
        return signature
    return _unlabelled((*signature[:start], signature[label], *signature[end:]), start)


def _only_fills_gaps(loose: Template, strict: Template, documents: Sequence[Document]) -> bool:
    """Whether the new values are of the usual kind, under labels that no record with the usual one has."""

    def found(template: Template) -> list[tuple[Document, BlockMatch]]:
        finder = ListFinder(template)
        return [(document, match) for document in documents for match in finder.find(document.html)]

    before, after = found(strict), found(loose)
    if len(before) != len(after):
        return False
    kinds = {(name, kind_of(value)) for _, match in before for name, value in match.values()}
    usual: set[str] = set()
    others: list[set[str]] = []
    for (document, old), (_, new) in zip(before, after, strict=True):
        had, has = set(old.values()), set(new.values())
        if had - has or any((name, kind_of(value)) not in kinds for name, value in has - had):
            return False
        texts = document.texts[document.token_at(old.start) : document.token_at(used_end(old) - 1) + 1]
        labels = {text for text in texts if text and kind_of(text) == "label"}
        if has - had:
            others.append(labels)
        else:
            usual |= labels
    return len(others) > 1 and all(labels - usual for labels in others)
