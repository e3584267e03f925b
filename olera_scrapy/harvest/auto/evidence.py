"""Weighing the evidence that a column holds a field. Scores are log-odds, so 0 is even odds."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import log

from olera_scrapy.domain import Field
from olera_scrapy.domain.availability import IN_STOCK, OUT_OF_STOCK, PRE_ORDER, parse_availability
from olera_scrapy.domain.labels import label_words
from olera_scrapy.domain.languages import parse_language
from olera_scrapy.domain.text import folded_words
from olera_scrapy.harvest.auto.cells import DIVIDER, Cell, Sheet
from olera_scrapy.harvest.auto.clues import clues, link_of
from olera_scrapy.harvest.auto.columns import Column
from olera_scrapy.harvest.auto.known import Known, value_key
from olera_scrapy.harvest.auto.layout import HEADINGS
from olera_scrapy.harvest.auto.markup import Markup
from olera_scrapy.harvest.auto.people import person_likeness
from olera_scrapy.harvest.auto.prices import not_asked
from olera_scrapy.harvest.auto.regions import Region
from olera_scrapy.harvest.auto.shapes import find_values, has_letters, shape_of
from olera_scrapy.harvest.auto.vocabulary import Vocabulary

NEVER = -20.0
_SAMPLE = 20
_TEXT_SHAPES = ("name", "phrase", "words")
_STATES = (IN_STOCK, OUT_OF_STOCK, PRE_ORDER)
_NUMERAL = re.compile(r"\d{1,4}[.)]\s")


@dataclass(frozen=True)
class Context:
    """All that is known besides the cells."""

    words: Vocabulary
    fields: Mapping[str, Field]
    """The fields to look for."""
    known: Known
    markup: Mapping[Sheet, Markup]
    stated: Mapping[Sheet, Known]
    """What the page's markup, or the list that led to it, says of its records."""
    queries: Mapping[Sheet, frozenset[str]]
    clues: dict[Cell, dict[str, float]]
    """Kept, because many columns share a cell."""


def _mean(values: Iterable[float]) -> float:
    items = [*values]
    return sum(items) / len(items) if items else 0.0


class Evidence:
    """What speaks for and against each field in one column."""

    def __init__(self, column: Column, regions: Sequence[Region], context: Context, *, detail: bool):
        self.column, self._regions, self._context, self._detail = column, regions, context, detail
        rows = list(column.rows.items())[:_SAMPLE]
        self._rows = [(row, cells[0]) for row, cells in rows]
        self._cells = [cell for _, cells in rows for cell in cells[:6]]
        self._shapes = Counter(shape_of(cell.value) for cell in self._cells)
        self._first = self._cells[0]
        self._is_link = self._first.cut in ("@href", "@src", "@data-src")
        self._length = _mean(len(cell.value) for cell in self._cells)
        self.fill = len(column.rows) / len(regions)
        self._variety = len({cell.value for _, cell in self._rows}) / len(rows)
        self._constant = len(rows) > 1 and self._variety * len(rows) < 1.5
        # Looks prove little when there are few values to look at.
        self._trust = len(rows) / (len(rows) + 2)

    def scores(self) -> dict[str, float]:
        scores = {}
        for field in self._context.fields.values():
            look = (
                self._name() if field.role == "name" else _LOOKS.get(field.kind, Evidence._plain)(self, field)
            )
            # Most fields have nothing but their looks, and those are against them.
            if look > NEVER and (
                look > -1.5 or field.name in self._clues or any(field.name in seen for seen in self._seen)
            ):
                scores[field.name] = (
                    look + self._said(field) + self._remembered(field) + self._standing(field)
                )
        return scores

    def _share(self, *shapes: str) -> float:
        return sum(self._shapes[shape] for shape in shapes) / len(self._cells)

    def _where(self, test: Callable[[Cell], object]) -> float:
        return len([cell for _, cell in self._rows if test(cell)]) / len(self._rows)

    @cached_property
    def _clues(self) -> dict[str, float]:
        total: dict[str, float] = {}
        kept = self._context.clues
        for _, cell in self._rows[:8]:
            if cell not in kept:
                kept[cell] = clues(cell, self._context.words)
            for name, weight in kept[cell].items():
                total[name] = total.get(name, 0) + weight / min(8, len(self._rows))
        return total

    def _said(self, field: Field) -> float:
        """Labels, markup, classes and links: for this field, less those for another."""
        own = min(7.0, self._clues.get(field.name, 0))
        if field.kind == "isbn":
            return own / 3
        if field.kind == "price" and self._share("price") >= 0.6:
            # Its currency sign has shown it for a price already, and a label may be that of the list price.
            own = min(own, 2.0 + own / 8)
        rival = max((weight for name, weight in self._clues.items() if name != field.name), default=0)
        against = max(0.0, rival - own) * (0.3 if field.kind in ("date", "price") and rival < 4 else 0.8)
        return own - against - self._otherwise_labelled * (0.3 if field.kind == "price" else 2.5)

    @cached_property
    def _otherwise_labelled(self) -> float:
        """The share of the records in which one label stands before it that no field has."""
        labels = Counter(
            cell.caption.text for _, cell in self._rows if cell.caption and not cell.caption.match
        )
        return max(labels.values(), default=0) / len(self._rows)

    @cached_property
    def _seen(self) -> tuple[Counter[str], Counter[str]]:
        stored, stated = Counter[str](), Counter[str]()
        for row, cells in list(self.column.rows.items())[:_SAMPLE]:
            for cell in cells:
                for name in self._context.known.fields_of(cell.value):
                    stored[name] += 1 / len(cells) / len(self._rows)  # type: ignore[assignment]
                if cell.node.tag not in ("meta", "title"):
                    for name in self._context.stated[self._regions[row].sheet].fields_of(cell.value):
                        stated[name] += 1 / len(cells) / len(self._rows)  # type: ignore[assignment]
        return stored, stated

    def _remembered(self, field: Field) -> float:
        """Values that the store holds, or that the page's markup states."""
        weight = 0.0
        for seen, most in zip(self._seen, (6 * self._trust, 3.5), strict=True):
            if seen:
                own, rival = (
                    seen[field.name],
                    max((n for name, n in seen.items() if name != field.name), default=0),
                )
                # Any small number has been some record's count, and any year its date.
                chance = 0.4 if self._share("number", "date") > 0.5 and field.kind != "isbn" else 1.0
                weight += most * chance * (min(1, 1.5 * own) - min(1, 1.5 * max(0, rival - own)))
        return weight

    def _standing(self, field: Field) -> float:
        """How the column stands in its records, whatever it holds."""
        score = (2.5 if field.role == "name" else 1.5) * log(self.fill) - 2.5 * self._first.node.in_margin
        if self._detail:
            score -= 0.7 * log(self.column.repeats)
        if self._first.is_attribute:
            return score - (1.0 if field.kind in ("isbn", "price", "date", "currency") else 2.0)
        if field.kind in ("text", "people", "texts"):
            score -= self._miscut
        if self.column.is_repeated and field.kind not in ("people", "texts"):
            return NEVER
        return score - 3 * (self._first.cut == "lines" and field.kind != "prose")

    @cached_property
    def _miscut(self) -> float:
        """What all records have between two fields is template: a value neither spans it nor ends elsewhere."""
        spans = self._where(lambda cell: DIVIDER.search(cell.value) or _ends_in_value(cell.value))
        penalty = 3 * self._trust * max(0, 4 * spans - 3)
        penalty += 0.6 * self._where(lambda cell: cell.mixed and not self._is_highlighted(cell))
        if self._first.cut.startswith("clause"):
            return penalty + 1.2
        return penalty + (1.2 - 1.7 * self._trust * self.fill**3 if self._first.cut.startswith("part") else 0)

    def _is_highlighted(self, cell: Cell) -> bool:
        """Its tags only stress a word or two."""
        return all(
            child.tag in ("b", "strong", "em", "font", "u") and child.end - child.start < 16
            for child in cell.inner.children
        )

    def _name(self) -> float:
        if self._share(*_TEXT_SHAPES) < 0.5 or self._is_link:
            return NEVER
        score = -0.5 + 1.5 * self._trust * self._share("phrase")
        score -= 5 * self._trust * max(0, self._personal - 0.4)
        score -= 4 * self._where(lambda cell: len(cell.value) > 220 or cell.value[0].islower()) ** 2
        score -= 2 * self._where(lambda cell: _NUMERAL.match(cell.value))
        score -= 6 * self._constant + 4 * max(0, 0.8 - self._variety)
        score -= 3 * self._trust * max(self._hinted.values(), default=0) ** 2
        if self._first.is_attribute or score < -5:
            return score - 2.0 * (self._first.node.tag == "meta")
        score += _mean(self._prominence(cell) for _, cell in self._rows)
        score += 1.0 * _mean(self._has_query(row, cell) for row, cell in self._rows)
        score += 1.2 * _mean(self._has_byline(row, cell) for row, cell in self._rows)
        if self._detail:
            return score + _mean(self._in_page_title(row, cell) for row, cell in self._rows)
        score += 1.5 * _mean(self._has_twin(row, cell) for row, cell in self._rows[:6])
        return (
            score
            + 1.0
            - _mean(min(2, (cell.start - self._regions[row].text.start) / 40) for row, cell in self._rows)
        )

    def _prominence(self, cell: Cell) -> float:
        tags = {node.tag for node in cell.inner.lineage(4)}
        if "title" in tags:
            return -2.5
        heading = (
            2.5
            if "h1" in tags
            else 1.5
            if tags & HEADINGS
            else 0.6
            if tags & {"b", "strong", "big", "cite", "dt", "i"}
            else 0
        )
        return heading + (-0.7 if self._detail else 1.2) * bool(link_of(cell))

    def _in_page_title(self, row: int, cell: Cell) -> float:
        title = " ".join(folded_words(self._context.markup[self._regions[row].sheet].title))
        value = " ".join(folded_words(cell.value))
        if cell.inner.tag == "title" or not value or f" {value} " not in f" {title} ":
            return 0.0
        return 2.0 + 0.7 * title.startswith(value) + min(0.5, len(value) / 80)

    def _has_twin(self, row: int, cell: Cell) -> bool:
        """A picture or a tooltip of the record says the same."""
        return value_key(cell.value) in self._regions[row].tooltips

    def _has_byline(self, row: int, cell: Cell) -> bool:
        """The next label, close by, announces a creator."""
        following = self._regions[row].sheet.captions_in(cell.end, cell.end + 40)[:1]
        return any(
            item.match and self._context.words.domain.fields[item.match.name].role == "creator"
            for item in following
        )

    def _has_query(self, row: int, cell: Cell) -> bool:
        return not self._context.queries[self._regions[row].sheet].isdisjoint(folded_words(cell.value))

    @cached_property
    def _personal(self) -> float:
        return _mean(person_likeness(cell.value) for _, cell in self._rows)

    @cached_property
    def _hinted(self) -> dict[str, float]:
        """For each field, the share of the values that hold one of its hint words."""
        found = Counter(name for cell in self._cells for name in self._context.words.hinted(cell.value))
        return {name: count / len(self._cells) for name, count in found.items()}

    def _people(self, field: Field) -> float:
        if self._share(*_TEXT_SHAPES) < 0.7 or self._is_link:
            return NEVER
        asked = _mean(self._has_query(row, cell) for row, cell in self._rows)
        score = -1.5 + 7 * self._trust * (self._personal - 0.42) + 0.5 * asked
        score -= 4 * self._trust * max(self._hinted.values(), default=0)
        score -= (4 if self._detail else 2) * self._constant * (1 - asked) * self._trust
        if self.column.is_repeated:
            others = [cell for cells in self.column.rows.values() for cell in cells[1:]]
            score += 1.0 if _mean(person_likeness(cell.value) for cell in others) >= 0.35 else -1.0
        return score

    def _plain(self, field: Field) -> float:
        if self._is_link or self._length > 120:
            return NEVER
        if (
            field.name in self._context.words.domain.fields
            and field.kind != "code"
            and self._share(*_TEXT_SHAPES) < 0.6
        ):
            return NEVER
        hinted = self._hinted.get(field.name, 0)
        closeness = (
            _mean(self._context.words.hinted(cell.value).get(field.name, 0) for cell in self._cells)
            if hinted
            else 0
        )
        score = -2.3 + self._trust * (8 * min(hinted, 0.5) + closeness) - 1.5 * self._share("phrase")
        if self._constant and closeness < 0.9 and field.kind == "text":
            score -= 2 * self._trust * (1 + hinted)
        if self._first.cut == "part before":
            score += 0.5
        return score + 0.3 * self.column.is_repeated

    def _prose(self, field: Field) -> float:
        if self._length < 60 or self._constant or self._share("phrase") < 0.5:
            return NEVER
        return -2.0 + min(1.0, self._length / 500)

    def _isbn(self, field: Field) -> float:
        valid = self._share("isbn")
        if valid < 0.5:
            # Some shops give all their stock a number of the same look, and call it an ISBN.
            return (
                -1.0
                if self._clues.get(field.name, 0) >= 4
                and self._where(lambda cell: _is_code(cell.value)) > 0.7
                else NEVER
            )
        long = self._where(lambda cell: len(cell.value) >= 13)
        called = self._where(lambda cell: field.name in cell.node.attributes.get("href", "").lower())
        if long < 0.5 and called < 0.5 and not self._clues.get(field.name):
            # Ten digits pass the check by chance, so it takes several of them.
            score = -3.9 + 8 * valid * self._trust * self.fill
        else:
            score = 1.0 + 2 * valid * self._trust + 0.8 * long
        score -= 7 * self._constant + 3 * max(0, 0.7 - self._variety)
        if self._detail:
            score += _mean(self._is_the_pages(row, cell) for row, cell in self._rows)
        return score

    def _is_the_pages(self, row: int, cell: Cell) -> float:
        """A page's own identifier is the one that it repeats most; the others are of related items."""
        counts = self._regions[row].sheet.isbn_counts
        return 1.0 if counts[value_key(cell.value)] == max(counts.values(), default=0) else -2.0

    def _price(self, field: Field) -> float:
        if self._share("price") >= 0.6:
            score = 2.0 + 4 * (self._share("price") - 1)
        elif self._share("price", "number") >= 0.6:
            score = -2.5
        else:
            return NEVER
        return score - _mean(not_asked(cell, self._regions[row]) for row, cell in self._rows) - 0.7 * self._constant * self._trust

    def _date(self, field: Field) -> float:
        if self._share("date") < 0.6:
            return NEVER
        # A detail page has many dates. The record's own stands among its labelled facts.
        among = _mean(
            any(item.match for item in self._regions[row].sheet.captions_in(cell.start - 60, cell.start))
            for row, cell in self._rows
        )
        return (
            (among if self._detail else 1.0)
            + 3 * (self._share("date") - 1)
            + 0.5 * self._where(lambda cell: len(cell.value) > 4)
            - 3 * self._constant * self._trust
        )

    def _count(self, field: Field) -> float:
        return (
            -2.5 if self._where(lambda cell: cell.value.isdecimal() and len(cell.value) < 6) >= 0.6 else NEVER
        )

    def _currency(self, field: Field) -> float:
        return (
            -2.5
            if self._where(lambda cell: len(cell.value) <= 3 and has_letters(cell.value)) > 0.6
            else NEVER
        )

    def _availability(self, field: Field) -> float:
        if self._length > 70 or (plain := self._plain(field)) <= NEVER:
            return NEVER
        understood = self._where(
            lambda cell: has_letters(cell.value) and parse_availability(cell.value) in _STATES
        )
        return plain + 3 * understood * (not self._detail) - 2 * (1 - understood)

    def _language(self, field: Field) -> float:
        if self._length > 30:
            return NEVER
        understood = self._where(lambda cell: parse_language(cell.value) != cell.value)
        return self._plain(field) + 3 * self._trust * understood - 1.5 * (1 - understood)

    def _linked(self, field: Field) -> float:
        """Links and pictures are chosen by where they stand, once the other fields are named."""
        return NEVER


_LOOKS: Mapping[str, Callable[[Evidence, Field], float]] = {
    "people": Evidence._people,
    "prose": Evidence._prose,
    "isbn": Evidence._isbn,
    "price": Evidence._price,
    "date": Evidence._date,
    "count": Evidence._count,
    "currency": Evidence._currency,
    "availability": Evidence._availability,
    "language": Evidence._language,
    "url": Evidence._linked,
    "image": Evidence._linked,
}


@lru_cache(4096)
def _ends_in_value(text: str) -> bool:
    return any(start > 2 and text[start - 2] in ",;(" for _, start, _ in find_values(text, 0, len(text)))


def _is_code(value: str) -> bool:
    return 9 <= sum(map(str.isdigit, value)) <= 13 and len(value) <= 17
