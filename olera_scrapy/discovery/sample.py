"""The first few values of a column, and what can be counted about them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from olera_scrapy.discovery.cells import PageCell, PageSheet
from olera_scrapy.discovery.clues import Clue, clues
from olera_scrapy.discovery.columns import CellColumn
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.layout import Node
from olera_scrapy.discovery.markup import Markup
from olera_scrapy.discovery.models import Models
from olera_scrapy.discovery.regions import Region
from olera_scrapy.discovery.related import is_in_list
from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.discovery.vocabulary import FieldWords
from olera_scrapy.domain import Field
from olera_scrapy.domain.names import person_likeness
from olera_scrapy.domain.text import folded_words

_SIZE = 16
_CLUES_READ = 8


@dataclass(frozen=True)
class SurveyContext:
    """All that is known besides the cells."""

    words: FieldWords
    fields: Mapping[str, Field]
    """The fields to look for."""
    known: Known
    markup: Mapping[PageSheet, Markup]
    stated: Mapping[PageSheet, Known]
    """What the page's markup, or the list that led to it, says of its records."""
    queries: Mapping[PageSheet, frozenset[str]]
    listed: frozenset[str]
    """The `value_key` of the name of each list record that led to one of the pages."""
    models: Models
    clues: dict[PageCell, dict[Clue, float]] = field(default_factory=dict)
    """Kept, because many columns share a cell."""
    items: dict[Node, frozenset[Node]] = field(default_factory=dict)
    """Likewise, each element's children that are the items of a list."""


class ColumnSample:
    def __init__(
        self, column: CellColumn, regions: Sequence[Region], context: SurveyContext, *, detail: bool
    ):
        self.column, self.context, self.detail = column, context, detail
        self.records = [(regions[row], cells) for row, cells in list(column.rows.items())[:_SIZE]]
        self.rows = [(region, cells[0]) for region, cells in self.records]
        self.cells = [cell for _, cells in self.records for cell in cells[:6]]
        self.first = self.cells[0]
        self.fill = len(column.rows) / len(regions)
        self.length = sum([len(cell.value) for cell in self.cells]) / len(self.cells)
        distinct = len({cell.value for _, cell in self.rows})
        self.variety = distinct / len(self.rows)
        self.is_constant = distinct == 1 < len(self.rows)
        # Looks prove little when there are few values to look at.
        self.trust = len(self.rows) / (len(self.rows) + 2)
        self._shapes = Counter(shape_of(cell.value) for cell in self.cells)
        self.wordy = self.shaped("name", "phrase", "words")

    def shaped(self, *shapes: str) -> float:
        """The share of the values that have one of these shapes."""
        return sum(self._shapes.get(shape, 0) for shape in shapes) / len(self.cells)

    def share(self, test: Callable[[PageCell], object]) -> float:
        return len([cell for _, cell in self.rows if test(cell)]) / len(self.rows)

    def average(self, measure: Callable[[Region, PageCell], float]) -> float:
        return sum([measure(region, cell) for region, cell in self.rows]) / len(self.rows)

    @cached_property
    def clues(self) -> dict[Clue, float]:
        """The mean sureness of each label, markup, class and link that suggests a field."""
        total: dict[Clue, float] = {}
        kept, rows = self.context.clues, self.rows[:_CLUES_READ]
        for region, cell in rows:
            if cell not in kept:
                kept[cell] = clues(cell, self.context.words)
                if not cell.caption and (over := region.sheet.label_over(cell)) and over.match:
                    kept[cell]["line's label", over.match.name] = over.match.score**3
            for clue, sureness in kept[cell].items():
                total[clue] = total.get(clue, 0) + sureness / len(rows)
        return total

    @cached_property
    def suggested(self) -> set[str]:
        """The fields for which anything but its shape speaks."""
        return {*(name for _, name in self.clues), *self.stored, *self.stated, *self.hinted}

    @cached_property
    def otherwise_labelled(self) -> float:
        """The share of the records in which one and the same label stands before it that no field has."""
        labels = Counter(
            cell.caption.text for _, cell in self.rows if cell.caption and not cell.caption.match
        )
        return max(labels.values(), default=0) / len(self.rows)

    @cached_property
    def stored(self) -> dict[str, float]:
        """For each field, the share of the values that the store holds in it."""
        return self._found_in(lambda region: self.context.known)

    @cached_property
    def stated(self) -> dict[str, float]:
        """Likewise for what markup or the list states. Markup is no witness for itself."""
        if self.first.node.tag in ("meta", "title"):
            return {}
        return self._found_in(lambda region: self.context.stated[region.sheet])

    def _found_in(self, source: Callable[[Region], Known]) -> dict[str, float]:
        shares: dict[str, float] = {}
        for region, cells in self.records:
            seen = [source(region).fields_of(cell.value) for cell in cells]
            # A list may have named only the first of several people.
            if seen[0] and all(person_likeness(cell.value) >= 0.5 for cell in cells[1:]):
                seen = [names for names in seen if names]
            for names in seen:
                for name in names:
                    shares[name] = shares.get(name, 0) + 1 / len(seen) / len(self.records)
        return shares

    @cached_property
    def asked(self) -> float:
        """The share of the values that hold a word of the query."""
        queries = self.context.queries
        return self.average(
            lambda region, cell: bool(
                queries[region.sheet] and queries[region.sheet] & set(folded_words(cell.value))
            )
        )

    @cached_property
    def listed(self) -> float:
        """The share of the values that stand in an item of some list."""
        return self.average(lambda region, cell: is_in_list(region.sheet, cell, self.context.items))

    @cached_property
    def prompting(self) -> float:
        """The share of the values that read like the wording of a search form."""
        return self.share(lambda cell: self.context.words.is_prompt(cell.value))

    @cached_property
    def personal(self) -> float:
        return self.average(lambda _, cell: person_likeness(cell.value))

    @cached_property
    def hinted(self) -> dict[str, float]:
        """For each field, the share of the values that hold one of its hint words."""
        found = Counter(name for cell in self.cells for name in self.context.words.hinted(cell.value))
        return {name: count / len(self.cells) for name, count in found.items()}
