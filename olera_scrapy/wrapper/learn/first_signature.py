"""The first signature of a block, with the slots, drill-downs and roll-ups that its values imply."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, pairwise

from olera_scrapy.domain.names import person_likeness
from olera_scrapy.domain.text import squeeze
from olera_scrapy.html.images import attribute_or_picture
from olera_scrapy.html.labels import COLONS, LABEL_TAGS
from olera_scrapy.html.markup import tags
from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.extract.offers import holds_price
from olera_scrapy.wrapper.extract.picks import is_emphasis
from olera_scrapy.wrapper.extract.slots import SlotReader
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.learn.drill_down import Cut, cues, learn_drill
from olera_scrapy.wrapper.learn.locator import Occurrence, names_field, span_in, squash
from olera_scrapy.wrapper.learn.several import is_gap, is_role, separators, with_remark
from olera_scrapy.wrapper.signature import Column, Signature, Slot
from olera_scrapy.wrapper.symbols import (
    TEXT,
    Symbol,
    constant_of,
    differ,
    is_alike,
    is_outdated,
    is_struck,
    kind_of,
    semantic,
)

Samples = Mapping[tuple[int, str], Sequence[str]]
"""For a column and attribute, its texts in the records found so far."""

_LABEL_CLASS = re.compile(r"label|lbl|caption|\bkey|term\b", re.I)
_LISTED = tags("a span li dd")
_LISTED_IF_NAMED = tags("div p")


@dataclass(frozen=True)
class PlacedExample:
    """An example on its page, and what was found out by trying it on other records."""

    document: Document
    documents: Sequence[Document]
    """All the training pages."""
    threshold: float | None
    """The one that the user gave."""
    targets: Sequence[Occurrence]
    enclosed: tuple[int, int] | None = None
    """The first and last token of the block, if the user enclosed one."""
    is_constant: Callable[[str], bool] = lambda text: True
    several: frozenset[str] = frozenset()
    """The fields that were given as lists, and so may have more values in other records."""
    samples: Samples = field(default_factory=dict)
    highlighted: frozenset[str] = frozenset()
    """The fields whose value is, in the example, one highlight from end to end."""
    repeats: bool = True
    single: bool = False
    """Whether the page is about this record alone."""
    stripes: frozenset[str] = frozenset()
    """The marks that only every other record has."""
    needed: tuple[int, int] | None = None
    """The tokens that every record must have, if not all of the block."""
    others: Sequence[Occurrence] = ()
    """The example's values that other templates read."""

    def opens_value(self, token: int) -> bool:
        """Such a text is data, even if it ends in a colon: "Austen, Jane:"."""
        return any(
            it.first == token and not (it.start or it.attribute) for it in (*self.targets, *self.others)
        )

    @property
    def first(self) -> int:
        return self.enclosed[0] if self.enclosed else min(target.first for target in self.targets)

    @property
    def last(self) -> int:
        return self.enclosed[1] if self.enclosed else max(target.last for target in self.targets)


@dataclass
class _Stretch:
    """Tokens that read as one text, or one attribute, with the values in it."""

    first: int
    last: int
    attribute: str
    targets: list[Occurrence]


def column_of(symbol: Symbol) -> Column:
    return Column(symbol.token, symbol.marks, constant_of(symbol.text), symbol.kind)


def first_signature(example: PlacedExample, first: int, last: int) -> Signature:
    """The signature of the block from the token `first` to `last`."""
    document = example.document
    spend(10 * (last - first))
    columns = {index: column_of(document.symbol(index)) for index in range(first, last + 1)}
    for other in example.others:
        if other.first in columns and example.opens_value(other.first):
            columns[other.first] = replace(columns[other.first], text="")
    if example.stripes:
        columns = {index: replace(it, marks=it.marks - example.stripes) for index, it in columns.items()}
    runs = _runs(example, first, last)
    if example.repeats:
        runs = _fold_repeats(example, runs, columns)
    homes = [_roll_up(document, run, columns) for run in runs]
    order = {index: number for number, index in enumerate(columns)}
    for run, home in zip(runs, homes, strict=True):
        if home in columns:
            _add_slots(example, run, columns, home, example.samples.get((order[home], run.attribute), ()))
    for run, home in zip(runs, homes, strict=True):
        label = label_of(example, run.first, run.targets[0].name)
        if label is not None and label in columns and columns[label].text and not columns[label].rolled:
            columns[label] = replace(columns[label], label=True)
            row = document.tree.common(label, run.last)
            if (
                example.repeats
                and row + example.single > first
                and row in columns
                and _is_own_row(example, row)
            ):
                columns[row] = replace(columns[row], repeat=True)
        if example.repeats and not run.attribute and home in columns and len(run.targets) == 1:
            for unit in _possible_units(example, run, first, last):
                if unit in columns:
                    columns[unit] = replace(columns[unit], repeat=True)
    for item in _lone_items(example, first) if example.repeats and not example.single else ():
        if item in columns:
            columns[item] = replace(columns[item], repeat=True)
    for index in _reductions(document, columns):
        columns[index] = replace(columns[index], optional=True)
    start, end = example.needed or (first, last)
    return tuple(it if start <= index <= end else replace(it, optional=True) for index, it in columns.items())


def _reductions(document: Document, columns: Mapping[int, Column]) -> list[int]:
    """What only a reduced offer has: the old price, unless no other is read, and an `<ins>`."""
    found = [index for index, column in columns.items() if column.token in ("<ins>", "</ins>")]
    prices = [index for index, column in columns.items() if holds_price(column)]
    for index, column in columns.items():
        if is_struck(column.symbol) or (prices and is_outdated(column.symbol)):
            inside = [it for it in range(index, document.tree.ends[index] + 1) if it in columns]
            found += inside if {*prices} - {*inside} or not any(columns[it].slots for it in inside) else []
    return [index for index in found if index != min(columns)]


def _runs(example: PlacedExample, first: int, last: int) -> list[_Stretch]:
    runs: list[_Stretch] = []
    for target in sorted(example.targets, key=lambda it: (it.first, it.attribute, it.start)):
        start, end = (target.first, target.last) if target.attribute else _with_highlights(example, target)
        start, end = max(start, first), min(end, last)
        if runs and runs[-1].attribute == target.attribute and start <= runs[-1].last:
            runs[-1].first, runs[-1].last = min(start, runs[-1].first), max(end, runs[-1].last)
            runs[-1].targets.append(target)
        else:
            runs.append(_Stretch(start, end, target.attribute, [target]))
    return runs


def _with_highlights(example: PlacedExample, target: Occurrence) -> tuple[int, int]:
    document, tree = example.document, example.document.tree
    first, last = target.first, target.last
    parent = tree.parents[first]
    if first == last:
        if parent < 0 or not is_emphasis(symbol := document.symbol(parent)):
            return first, last
        if target.name not in example.highlighted and not (
            semantic(symbol.marks) and symbol.token != "<span>"
        ):
            return first, last
        first, last = parent, tree.ends[parent]
    else:
        root = tree.common(first, last)
        start, end = tree.child(root, first), tree.ends[tree.child(root, last)]
        if not all(_is_soft(document, index) for index in range(start, end + 1)):
            return first, last
        first, last = start, end
    inner = {document.tokens[index] for index in range(first, last + 1)} | {TEXT}
    while (
        first > 0 and document.tokens[first - 1] in inner and tree.parents[first - 1] == tree.parents[first]
    ):
        if not tree.openers[first - 1] >= 0 or not _is_soft(document, first - 1):
            break
        first = tree.openers[first - 1]
    while last + 1 < len(document.tokens) and document.tokens[last + 1] in inner:
        if tree.openers[last + 1] != last + 1 or not _is_soft(document, last + 1):
            break
        last = tree.ends[last + 1]
    return first, last


def _is_soft(document: Document, index: int) -> bool:
    opener = document.tree.openers[index]
    return document.tokens[index] == TEXT or (opener >= 0 and is_emphasis(document.symbol(opener)))


def _fold_repeats(example: PlacedExample, runs: list[_Stretch], columns: dict[int, Column]) -> list[_Stretch]:
    """Where a field's values stand in like elements side by side, the first stands for all."""
    document, tree = example.document, example.document.tree
    by_name: defaultdict[str, list[_Stretch]] = defaultdict(list)
    for run in runs:
        for name in dict.fromkeys(target.name for target in run.targets):
            by_name[name].append(run)
    for own in (own for own in by_name.values() if len(own) > 1):
        parent = tree.common(own[0].first, own[-1].last)
        units = [tree.child(parent, run.first) for run in own]
        symbols = [document.symbol(unit) for unit in units]
        alike = all(it.token == symbols[0].token and not differ(it.marks, symbols[0].marks) for it in symbols)
        if alike and len(set(units)) == len(units) and parent not in units and units[0] in columns:
            shared = frozenset.intersection(*(symbol.marks for symbol in symbols))
            columns[units[0]] = replace(columns[units[0]], repeat=True, marks=shared)
            for index in range(tree.ends[units[0]] + 1, tree.ends[units[-1]] + 1):
                columns.pop(index, None)
    return [run for run in runs if run.first in columns]


def _roll_up(document: Document, run: _Stretch, columns: dict[int, Column]) -> int:
    """Make one slot of a value that is spread over tags. Returns the token that it hangs on."""
    if run.first == run.last:
        return run.first
    inside = range(run.first + 1, run.last + 1)
    if all(_is_soft(document, index) for index in (run.first, *inside)):
        for index in inside:
            columns.pop(index, None)
        columns[run.first] = Column()
        return run.first
    tree = document.tree
    root = tree.common(run.first, run.last)
    outside = (*document.texts[root : run.first], *document.texts[run.last + 1 : tree.ends[root] + 1])
    if root in columns and not any(outside):
        for index in range(root + 1, tree.ends[root] + (tree.openers[tree.ends[root]] != root)):
            columns.pop(index, None)
        return root
    for index in inside:
        if index in columns:
            columns[index] = replace(columns[index], rolled=True, optional=True, text="")
    return run.first


def _add_slots(
    example: PlacedExample, run: _Stretch, columns: dict[int, Column], home: int, samples: Sequence[str]
) -> None:
    document = example.document
    text = document.text(run.first, run.last)
    if run.attribute:
        text = squeeze(attribute_or_picture(document.raw(run.first), run.attribute))
    cuts = _cuts(example, run, text, samples)
    is_whole = [(it.start, it.end, len(it.slots)) for it in cuts] == [(0, len(text), 1)]
    if is_whole and run.targets[0].name in example.several and (longer := with_remark(text, samples)):
        samples, text, cuts = [text, *samples], longer[0], [replace(cuts[0], end=longer[1])]
    whole = [cut for cut in cuts if (cut.start, cut.end) == (0, len(text))]
    slots = [replace(slot, attribute=run.attribute) for cut in whole for slot in cut.slots]
    column = columns[home]
    for layer in _layers([cut for cut in cuts if cut not in whole]):
        slots.append(Slot(attribute=run.attribute, drill=learn_drill(text, layer, samples)))
    if column.token == TEXT:
        words = frozenset(
            cue for slot in slots for cue in cues(slot.drill, signs=example.single or len(samples) > 2)
        )
        column = replace(column, text="", kind=kind_of(text), marks=words)
    elif not run.attribute and kind_of(text) == "price":
        column = replace(column, kind="price")
    columns[home] = replace(column, slots=(*column.slots, *slots))


def _cuts(example: PlacedExample, run: _Stretch, text: str, samples: Sequence[str]) -> list[Cut]:
    document = example.document
    spans: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for target in run.targets:
        skipped = len(squash("".join(document.texts[run.first : target.first])))
        spans[target.name].append(span_in(text, skipped + target.start, target.length))
    slots: defaultdict[tuple[int, int], list[Slot]] = defaultdict(list)
    for name, own in spans.items():
        gaps = [text[before[1] : after[0]] for before, after in pairwise(own)]
        if all(map(is_gap, gaps)) and (gaps or (name in example.several and not run.attribute)):
            start, end = own[0][0], own[-1][1]
            if len(spans) == 1 and is_role(role := text[end:]):
                gaps, end = [*gaps, role], len(text)
            others = _in_place_of(Cut(start, end, (Slot(name),)), text, samples)
            split = separators([text[slice(*it)] for it in own], gaps, others)
            slots[start, end].append(Slot(name, split=split))
        else:
            for span in own:
                slots[span].append(Slot(name))
    return [Cut(start, end, tuple(named)) for (start, end), named in sorted(slots.items())]


def _in_place_of(cut: Cut, text: str, samples: Sequence[str]) -> Sequence[str]:
    """What the other records have where the example's text has the cut."""
    if not samples or (cut.start, cut.end) == (0, len(text)):
        return samples
    reader = SlotReader(Slot(drill=learn_drill(text, [cut], samples)))
    values: list[tuple[str, str]] = []
    for sample in samples:
        reader.read(sample, False, values)
    return [value for _, value in values]


def _layers(cuts: list[Cut]) -> list[list[Cut]]:
    """Values that overlap, such as a date and its year, need a drill-down each."""
    layers: list[list[Cut]] = []
    for cut in cuts:
        layer = next((layer for layer in layers if layer[-1].end <= cut.start), None)
        if layer is None:
            layers.append([cut])
        else:
            layer.append(cut)
    return layers


def label_of(example: PlacedExample, token: int, name: str) -> int | None:
    """The text that says what the value at `token` is, if the page has one."""
    document, tree = example.document, example.document.tree
    label = document.wording_before(token)
    if label is None or any(it.first <= label <= it.last and not it.attribute for it in example.targets):
        return None
    if example.opens_value(label):
        return None
    text = document.texts[label]
    colon = next((it for it in document.texts[label + 1 : token + 1] if it), "").startswith(COLONS)
    if text.endswith(COLONS) or colon or names_field(text, name):
        return label
    around = [index for index in islice(tree.ancestors(label), 4) if not tree.holds(index, token)]
    if any(sign in text for sign in COLONS):
        return None  # "Language: English" has its value with it.
    # The class `label` also styles badges, so it counts only in the value's own row.
    in_row = tree.common(label, token) in islice(tree.ancestors(label), 3)
    marked = any(
        document.tokens[index][1:-1] in LABEL_TAGS
        or (in_row and any(map(_LABEL_CLASS.search, semantic(document.symbol(index).marks))))
        or _is_label_cell(example, index, token)
        for index in around
    )
    return label if marked and not text[0].isdigit() and example.is_constant(text) else None


def _is_label_cell(example: PlacedExample, cell: int, token: int) -> bool:
    document = example.document
    row = document.tree.parents[cell]
    if document.tokens[cell] != "<td>" or not document.tree.holds(row, token):
        return False
    # Where a row is a record, the cell before a value is another value.
    if not example.single and all(document.tree.holds(row, target.first) for target in example.targets):
        return False
    filled = [it for it in document.children(row) if any(document.texts[it : document.tree.ends[it] + 1])]
    return len(filled) in (2, 4) and cell in filled[::2]


def _possible_units(example: PlacedExample, run: _Stretch, first: int, last: int) -> Iterator[int]:
    """The elements that would come again if the field had more values than the example's one."""
    document, tree = example.document, example.document.tree
    if _fills_cell(example, run):
        yield run.first
    for unit in islice(tree.ancestors(run.first), 3):
        others = [i for i in range(unit, tree.ends[unit] + 1) if not run.first <= i <= run.last]
        if unit <= first or not (_is_bare(document, others) or _has_role(example, run, unit, others)):
            return
        symbol = document.symbol(unit)
        if (
            is_emphasis(symbol)
            or symbol.token in _LISTED
            or (symbol.token in _LISTED_IF_NAMED and semantic(symbol.marks))
            or (symbol.token == "<p>" and _is_person(document.texts[run.first]) and _is_alone(document, unit))
        ):
            siblings = [it for it in document.children(tree.parents[unit]) if it != unit]
            if not example.single and tree.parents[unit] < first:
                # With no element around the record, the siblings further off are other records'.
                siblings = [it for it in siblings if first <= it <= last or _adjoins(document, unit, it)]
            if symbol.token == "<dd>":
                siblings = [it for it in siblings if it == tree.ends[unit] + 1 or tree.ends[it] + 1 == unit]
            if symbol.token == "<a>":
                siblings = [it for it in siblings if _could_join(document, unit, it)]
            if not any(is_alike(symbol, document.symbol(sibling)) for sibling in siblings):
                yield unit


def _could_join(document: Document, unit: int, other: int) -> bool:
    """Whether an element has text, and no wording parts it from the unit, so that it would read as a repeat."""
    tree = document.tree
    between = range(tree.ends[min(unit, other)] + 1, max(unit, other))
    return any(document.texts[other : tree.ends[other] + 1]) and not any(
        document.symbol(it).kind not in ("", "sign", "aside") for it in between[:30]
    )


def _is_bare(document: Document, tokens: Sequence[int]) -> bool:
    return all(document.symbol(it).kind in ("", "sign", "aside") for it in tokens)


def _has_role(example: PlacedExample, run: _Stretch, unit: int, others: Sequence[int]) -> bool:
    """Whether a named element holds one of several people, and after the name a word on what they did."""
    document = example.document
    words = [it for it in others if not _is_bare(document, [it])]
    return (
        run.targets[0].name in example.several
        and bool(semantic(document.symbol(unit).marks))
        and _is_person(document.texts[run.first])
        and len(words) == 1
        and words[0] > run.last
        and document.texts[words[0]].isalpha()
    )


def _is_own_row(example: PlacedExample, row: int) -> bool:
    """Whether a field with several values has a row to itself, which may come again with the same label."""
    inside = {it.name for it in example.targets if example.document.tree.holds(row, it.first)}
    return example.document.tokens[row] == "<tr>" and len(inside) == 1 and inside <= example.several


def _lone_items(example: PlacedExample, first: int) -> Iterator[int]:
    """The only item of a list within the record, if it holds several fields: a group of one."""
    document, tree = example.document, example.document.tree
    around = {
        it for target in example.targets for it in islice(tree.ancestors(target.first), 3) if it > first
    }
    for item in (it for it in around if document.tokens[it] in tags("li dd")):
        inside = {target.name for target in example.targets if tree.holds(item, target.first)}
        siblings = [document.tokens[it] for it in document.children(tree.parents[item])]
        if (
            1 < len(inside) < len({target.name for target in example.targets})
            and siblings.count(document.tokens[item]) == 1
        ):
            yield item


def _fills_cell(example: PlacedExample, run: _Stretch) -> bool:
    """Whether the value is all of a cell, and has a label or is a name. Further lines are further values."""
    document, target = example.document, run.targets[0]
    cell = document.tree.parents[run.first]
    several = target.name in example.several
    is_name = (several or not example.single) and _is_person(document.texts[run.first])
    return (
        cell == run.first - 1 >= 0
        and document.tokens[cell] in tags("dd td div p span" if is_name and several else "dd td")
        and not any(document.texts[run.first + 1 : document.tree.ends[cell] + 1])
        and target.length == len(squash(document.texts[run.first]))
        and (is_name or label_of(example, run.first, target.name) is not None)
    )


def _is_person(text: str) -> bool:
    return person_likeness(text) >= 0.5


def _is_alone(document: Document, element: int) -> bool:
    tree = document.tree
    return tree.parents[element] == element - 1 >= 0 and tree.ends[element - 1] <= tree.ends[element] + 1


def _adjoins(document: Document, unit: int, other: int) -> bool:
    after = document.tree.ends[unit] + 1
    return other == after or (other == after + 1 and document.tokens[after] == TEXT)
