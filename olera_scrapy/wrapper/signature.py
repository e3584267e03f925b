"""What a rule is made of: signatures, their columns, and the slots that hang on columns."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

from olera_scrapy.errors import LearnError
from olera_scrapy.wrapper.encoding import AUTO, TEXT_TAG, scheme_named
from olera_scrapy.wrapper.symbols import NO_MARKS, TEXT, Symbol

DEFAULT_THRESHOLD = 0.5
MAX_COLUMNS = 2000
MAX_DRILL_DEPTH = 8


@dataclass(frozen=True)
class Slot:
    """Something to read from a column: its text, an attribute, or for a tag all the text in the element."""

    name: str = ""
    attribute: str = ""
    split: tuple[str, ...] = ()
    """What separates several values in one text."""
    encoding: str = AUTO
    drill: Signature = ()
    """The signature of the slot's own text under `encoding`."""


@dataclass(frozen=True)
class Column:
    token: str = TEXT
    marks: frozenset[str] = NO_MARKS
    text: str = ""
    """The text, if it is the same in most records."""
    kind: str = ""
    optional: bool = False
    label: bool = False
    """The next slot is read only if it follows this text."""
    repeat: bool = False
    """The element may come several times in a row."""
    rolled: bool = False
    """Rolled up into the slot of the column before."""
    slots: tuple[Slot, ...] = ()

    @property
    def symbol(self) -> Symbol:
        return Symbol(self.token, self.marks, self.text, self.kind)


Signature = tuple[Column, ...]


@dataclass(frozen=True)
class Template:
    """One enclosed block, generalised, with the means to find it quickly."""

    signature: Signature
    encoding: str = TEXT_TAG
    threshold: float = DEFAULT_THRESHOLD
    anchors: tuple[tuple[str, int], ...] = ()
    """For a block that a page has once: strings of its HTML to look for, each with the tags before it."""
    opener: frozenset[str] = NO_MARKS
    """The marks that a record's first tag must have."""
    span: int = 0
    """How many such tags a record has side by side at most; 0 if it is one element."""
    within: Symbol | None = None
    """The element that holds the list."""
    after: str = ""
    before: str = ""
    """Strings of the HTML between which the list stands."""
    heading: tuple[str, ...] = ()
    """The values of a heading row that looks like a record."""
    separated: bool = False
    """The first tag only stands between records, so the first record lacks it."""
    lines: bool = False
    """Line ends and gaps in a `<pre>` count as tags."""

    @property
    def single(self) -> bool:
        return bool(self.anchors)

    @property
    def is_row(self) -> bool:
        """Whether a record is one row of a table, with values in several cells."""
        if self.single or self.span or self.signature[0].token != "<tr>":
            return False
        cells = accumulate(column.token in ("<td>", "<th>") for column in self.signature)
        filled = {cell for cell, column in zip(cells, self.signature, strict=True) if column.slots}
        return len(filled) > 1 and all(column.token != "<table>" for column in self.signature)

    @property
    def plain(self) -> bool:
        """Whether it reads the page as plain text."""
        return not scheme_named(self.encoding).markup

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names_in(self.signature)))


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 < threshold <= 1:
        raise LearnError(f"The threshold {threshold} is out of range. Give a number above 0, up to 1.")


def names_in(signature: Signature) -> Iterator[str]:
    for column in signature:
        for slot in column.slots:
            if slot.name:
                yield slot.name
            yield from names_in(slot.drill)


def rolled_end(signature: Signature, index: int) -> int:
    """The last column of the roll-up that starts at `index`."""
    while index + 1 < len(signature) and signature[index + 1].rolled:
        index += 1
    return index


def only_fields(fields: Collection[str], templates: Iterable[Template]) -> tuple[Template, ...]:
    """The templates that read any of `fields`, with no slot for another."""
    narrowed = (replace(it, signature=_only_slots(fields, it.signature)) for it in templates)
    return tuple(it for it in narrowed if it.fields)


def _only_slots(fields: Collection[str], signature: Signature) -> Signature:
    """`signature` with no slot for any other field."""
    columns = []
    for column in signature:
        slots = (
            replace(
                slot, name=slot.name if slot.name in fields else "", drill=_only_slots(fields, slot.drill)
            )
            for slot in column.slots
        )
        columns.append(replace(column, slots=tuple(it for it in slots if it.name or any(names_in(it.drill)))))
    return tuple(columns)
