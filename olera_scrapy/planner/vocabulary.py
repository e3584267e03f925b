"""The known records of a site and their words, mostly in flat arrays."""

import marshal
from array import array
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from olera_scrapy.domain.model import Domain, Field, Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.planner.terms import MOST_CHARACTERS, commonness, field_terms, shape

Ids = NDArray[np.intp]

# A value is one title, person or subject of one record. Its group is itself, but a title's is its first creator.
RECORD, GROUP, ROLE, FIRST_TERM, WORDS, NUMBER, HIT = VALUE_COLUMNS = range(7)
TITLE, CREATOR, CO_CREATOR, LABEL = range(4)
SHAPE, LENGTH, IS_NUMBER, AS_WORD, AS_NAME = TERM_COLUMNS = range(5)
# How often a record was shown, the first page that did so, and how many new records that page had.
SIGHTINGS, SOURCE, COMPANY = RECORD_COLUMNS = range(3)
_HIGHEST_VOLUME = 50


class IntTable:
    """Rows of whole numbers."""

    def __init__(self, columns: Sequence[int]) -> None:
        self._rows, self._count = np.zeros((64, len(columns)), np.int32), 0

    def append(self, *row: int) -> int:
        if self._count == len(self._rows):
            self._rows = np.vstack([self._rows, np.zeros_like(self._rows[: self._count // 2])])
        self._rows[self._count] = row
        self._count += 1
        return self._count - 1

    @property
    def rows(self) -> NDArray[np.int32]:
        return self._rows[: self._count]


class Vocabulary:
    """The terms of some fields. Boxes that search the same fields share one."""

    def __init__(self, stock: "Stock", fields: Sequence[Field]) -> None:
        self.stock, self.fields = stock, fields
        self.ids: dict[str, int] = {}
        self.terms: list[str] = []
        self.traits, self.values = IntTable(TERM_COLUMNS), IntTable(VALUE_COLUMNS)
        self.group_sizes = array("i")
        self.held: dict[int, bytes] = {}
        """For each record, the ids of its terms."""
        self._uses: list[array[int]] = []
        """For each term, one value of each record that holds it."""
        self._frequencies = array("i")
        self._groups: dict[int, int] = {}

    def id_of(self, term: str) -> int:
        number = self.ids.get(term)
        if number is None:
            number = self.ids[term] = self.traits.append(
                shape(term), len(term), term.isdigit(), *commonness(term)
            )
            self.terms.append(term)
            self._uses.append(array("i"))
            self._frequencies.append(0)
        return number

    def index(self, key: int, record: Record) -> None:
        """Adds those of a record's terms that it has not added yet."""
        held, groups = array("i", self.held.get(key, b"")), set()
        taken, place = set(held), self.stock.place(key)
        values = list(self._values(record))
        volumes = (
            int(term) for _, _, terms in values for term in terms if len(term) < 3 and term.isdecimal()
        )
        volume = min(max(volumes, default=0), _HIGHEST_VOLUME)
        for role, name, terms in values:
            ids = list(map(self.id_of, terms))
            if fresh := [number for number in dict.fromkeys(ids) if number not in taken]:
                group = self._groups.setdefault(hash(name), len(self._groups))
                value = self.values.append(place, group, role, ids[0], len(ids), volume, 0)
                for number in fresh:
                    self._uses[number].append(value)
                    self._frequencies[number] += 1
                taken.update(fresh)
                held.extend(fresh)
                groups.add(group)
        self.group_sizes.extend([0] * (len(self._groups) - len(self.group_sizes)))
        for group in groups:
            self.group_sizes[group] += 1
        if held:
            self.held[key] = held.tobytes()

    def _values(self, record: Record) -> Iterator[tuple[int, str, list[str]]]:
        """Each with its role and the name of its group. People come first, so a name in a title counts as theirs."""
        creators = as_list(record.get(self.stock.domain.field_for("creator") or ""))
        for field in sorted(self.fields, key=lambda field: field.kind != "people"):
            for at, text in enumerate(as_list(record.get(field.name))):
                terms = field_terms({field.name: text}, field)
                if field.role == "name" or field.kind == "prose":
                    yield TITLE, creators[0] if creators else text, terms
                else:
                    yield LABEL if field.kind != "people" else CO_CREATOR if at else CREATOR, text, terms

    def uses(self, ids: Ids) -> tuple[Ids, NDArray[np.int32]]:
        """The rows of the values that hold these terms, and for each the place of its term in `ids`."""
        rows = self.values.rows.take(self._value_numbers(ids), axis=0)
        return np.repeat(np.arange(len(ids)), self.known(ids)), rows

    def _value_numbers(self, ids: Ids) -> NDArray[np.int32]:
        return np.frombuffer(b"".join(map(self._uses.__getitem__, ids.tolist())), np.int32)

    def known(self, ids: Ids) -> Ids:
        """How many records hold each term."""
        return np.frombuffer(self._frequencies, np.int32)[ids].astype(np.intp)

    def seen(self, ids: Ids) -> Ids:
        """How many of those have been shown."""
        records = self.values.rows[self._value_numbers(ids), RECORD]
        unseen = np.flatnonzero(self.stock.table.rows[records, SIGHTINGS] == 0)
        known = self.known(ids)
        return known - np.diff(np.searchsorted(unseen, np.cumsum(known)), prepend=0)

    def holders(self, term: str, most: int | None = None) -> list[int]:
        """The records that hold a term, the earliest first."""
        uses = self._uses[self.ids[term]][:most] if term in self.ids else ()
        return [self.stock.keys[place] for place in self.values.rows[list(uses), RECORD].tolist()]

    def frequency(self, term: str) -> int:
        return len(self._uses[self.ids[term]]) if term in self.ids else 0

    def terms_of(self, keys: Iterable[int]) -> NDArray[np.int32]:
        return np.frombuffer(b"".join(self.held.get(key, b"") for key in keys), np.int32)

    def mark_hits(self, term: str, keys: Iterable[int]) -> None:
        """A value that was found by one of its own words says nothing of how common its other words are."""
        uses, rows = np.array(self._uses[self.id_of(term)], np.intp), self.values.rows
        rows[uses[np.isin(rows[uses, RECORD], [self.stock.place(key) for key in keys])], HIT] = 1


class Stock:
    """The records that are known of a site, and how often each has been shown."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.keys: list[int] = []
        self.table = IntTable(RECORD_COLUMNS)
        self.seen: set[int] = set()
        self.once = self.twice = 0
        """How many records have been shown just so often."""
        self.growth = [0]
        """How many records had been seen after each page."""
        self.shown = [0]
        """The same, with each record counted as often as it was shown."""
        self.vocabularies: dict[tuple[str, ...], Vocabulary] = {}
        self._places: dict[int, int] = {}
        self._packed = bytearray()
        self._starts = array("q")
        """For each place, where its record's values begin in `_packed`, or -1."""
        self._waiting: set[int] = set()
        self._asked = [field.name for field in domain.fields.values() if field.kind not in ("url", "image")]

    @property
    def clock(self) -> int:
        """The number of pages counted."""
        return len(self.growth) - 1

    def place(self, key: int) -> int:
        if key not in self._places:
            self._places[key] = self.table.append(0, 0, 0)
            self.keys.append(key)
            self._starts.append(-1)
        return self._places[key]

    def know(self, key: int, values: Record) -> None:
        place, before = self.place(key), self.record(key)
        merged = before | {name: _cut(values[name]) for name in self._asked if name in values}
        if merged != before or self._starts[place] < 0:
            self._starts[place] = len(self._packed)
            self._packed += marshal.dumps(tuple(map(merged.get, self._asked)))
            self._waiting.add(key)

    def record(self, key: int) -> Record:
        """Empty for one that is not known."""
        if key not in self._places or (start := self._starts[self._places[key]]) < 0:
            return {}
        values = zip(self._asked, marshal.loads(memoryview(self._packed)[start:]), strict=True)
        return {name: value for name, value in values if value is not None}

    def vocabulary(self, fields: Iterable[str]) -> Vocabulary:
        names = tuple(sorted(fields))
        if names not in self.vocabularies:
            found = self.vocabularies[names] = Vocabulary(self, [self.domain.fields[name] for name in names])
            for key in self.keys:
                if key not in self._waiting:
                    found.index(key, self.record(key))
        return self.vocabularies[names]

    def frequency(self, fields: Sequence[Field], term: str) -> int:
        """How many known records hold a term, if a box searches just these fields."""
        vocabulary = self.vocabularies.get(tuple(sorted(field.name for field in fields)))
        return vocabulary.frequency(term) if vocabulary else 0

    def keep_only(self, used: Sequence[Vocabulary]) -> None:
        self.vocabularies = {names: one for names, one in self.vocabularies.items() if one in used}

    def count_page(self, keys: Sequence[int]) -> None:
        distinct = list(dict.fromkeys(keys))
        places = np.array([self.place(key) for key in distinct], np.intp)
        rows = self.table.rows
        never, once, twice = np.bincount(rows[places, SIGHTINGS], minlength=3)[:3].tolist()
        self.once, self.twice = self.once + never - once, self.twice + once - twice
        rows[places[rows[places, SIGHTINGS] == 0], SOURCE:] = self.clock + 1, never
        rows[places, SIGHTINGS] += 1
        self.seen.update(distinct)
        self.growth.append(len(self.seen))
        self.shown.append(self.shown[-1] + len(keys))
        self._index([key for key in distinct if key in self._waiting])

    def index_waiting(self) -> list[int]:
        """Gives the records that it has indexed."""
        self._index(keys := sorted(self._waiting))
        return keys

    def _index(self, keys: Sequence[int]) -> None:
        self._waiting.difference_update(keys)
        for key in keys:
            record = self.record(key)
            for vocabulary in self.vocabularies.values():
                vocabulary.index(key, record)


def _cut(value: str | list[str]) -> str | list[str]:
    return str(value[:MOST_CHARACTERS]) if isinstance(value, str) else list(map(str, value))
