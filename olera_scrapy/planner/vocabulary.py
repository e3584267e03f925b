"""The known words of a site, with the counts from which their yield is predicted."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from olera_scrapy.domain.model import Domain, Field, Record
from olera_scrapy.planner.terms import field_terms, given_names, shape

Ids = NDArray[np.intp]

# The rows of Vocabulary.counts. The first four count a term's records by how many pages have shown them.
# SOURCES counts the pages that alone have shown one of them, and RECENT sums those pages' numbers.
# NAMES and GIVEN count the records in which it is part of a person's name, and the first part.
UNSEEN, ONCE, TWICE, OFTEN, SOURCES, RECENT, NAMES, GIVEN = range(8)
_NO_IDS: Ids = np.empty(0, np.intp)


class Vocabulary:
    """The terms of some fields. Boxes that search the same fields share one."""

    def __init__(self, fields: Sequence[Field]) -> None:
        self.fields = fields
        self.ids: dict[str, int] = {}
        self.terms: list[str] = []
        self.holders: list[list[int]] = []
        """The records that hold each term."""
        self.counts = np.zeros((8, 256), np.float32)
        self.shapes = np.zeros(256, np.int8)
        self.lengths = np.zeros(256, np.int8)
        self.changed: list[Ids] = []
        """The terms whose counts have changed since their promise was worked out."""
        self.held: dict[int, Ids] = {}
        self._sources: dict[int, Ids] = {}

    def id_of(self, term: str) -> int:
        number = self.ids.get(term)
        if number is None:
            number = self.ids[term] = len(self.terms)
            if number == len(self.shapes):
                self.counts = np.hstack([self.counts, np.zeros_like(self.counts)])
                self.shapes, self.lengths = np.tile(self.shapes, 2), np.tile(self.lengths, 2)
            self.terms.append(term)
            self.holders.append([])
            self.shapes[number], self.lengths[number] = shape(term), min(len(term), 100)
        return number

    def index(self, key: int, record: Record, level: int) -> None:
        """Counts those of a record's terms that have not been counted yet."""
        is_name: dict[int, bool] = {}
        for field in self.fields:
            is_name.update(dict.fromkeys(map(self.id_of, field_terms(record, field)), field.kind == "people"))
        before = self.held.get(key, _NO_IDS)
        for number in before.tolist():
            is_name.pop(number, None)
        if not is_name:
            return
        for number in is_name:
            self.holders[number].append(key)
        ids = np.array(list(is_name), np.intp)
        self.counts[level][ids] += 1
        self.counts[NAMES][ids] += list(is_name.values())
        given = {
            name for field in self.fields if field.kind == "people" for name in given_names(record, field)
        }
        self.counts[GIVEN][ids] += [self.terms[number] in given for number in is_name]
        self.held[key] = np.concatenate([before, ids]) if len(before) else ids
        self.changed.append(ids)

    def terms_of(self, keys: Iterable[int]) -> Ids:
        return np.concatenate([_NO_IDS, *(self.held.get(key, _NO_IDS) for key in keys)])

    def promote(self, keys: Sequence[int], level: int) -> None:
        """Records that were at `level` have been shown once more."""
        ids = self.terms_of(keys)
        np.add.at(self.counts[level], ids, np.float32(-1))
        np.add.at(self.counts[level + 1], ids, np.float32(1))
        self.changed.append(ids)

    def set_source(self, source: int, keys: Iterable[int]) -> None:
        """Says which records one page alone has shown."""
        before = self._sources.get(source, _NO_IDS)
        after = self._sources[source] = self.terms_of(keys)
        # Indexing adds once for an id that is repeated, which is what makes these counts of pages.
        for row, weight in ((self.counts[SOURCES], 1), (self.counts[RECENT], source)):
            row[before] -= weight
            row[after] += weight
        self.changed.append(after)


class Stock:
    """The records that are known of a site, and how often each has been shown."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.records: dict[int, Record] = {}
        self.sightings: dict[int, int] = {}
        self.levels: Counter[int] = Counter()
        """How many records have been shown once, twice, and more often."""
        self.clock = 0
        """The number of pages counted."""
        self.growth: list[int] = []
        """How many records had been seen after each page."""
        self.shown = [0]
        """The same, with each record counted as often as it was shown."""
        self.vocabularies: dict[tuple[str, ...], Vocabulary] = {}
        self._waiting: set[int] = set()
        self._source: dict[int, int] = {}
        self._shown_only_by: dict[int, set[int]] = {}

    def know(self, key: int, values: Record) -> None:
        before = self.records.get(key)
        merged = values if before is None else before | values
        if merged != before:
            self.records[key] = merged
            self._waiting.add(key)

    def vocabulary(self, fields: Iterable[str]) -> Vocabulary:
        names = tuple(sorted(fields))
        if names not in self.vocabularies:
            found = self.vocabularies[names] = Vocabulary([self.domain.fields[name] for name in names])
            for key, record in self.records.items():
                if key not in self._waiting:
                    found.index(key, record, self._level(key))
            for source, keys in self._shown_only_by.items():
                found.set_source(source, keys)
        return self.vocabularies[names]

    def frequency(self, fields: Sequence[Field], term: str) -> int:
        """How many known records hold a term, if a box searches just these fields."""
        vocabulary = self.vocabularies.get(tuple(sorted(field.name for field in fields)))
        return len(vocabulary.holders[vocabulary.ids[term]]) if vocabulary and term in vocabulary.ids else 0

    def keep_only(self, used: Sequence[Vocabulary]) -> None:
        self.vocabularies = {names: one for names, one in self.vocabularies.items() if one in used}

    def count_page(self, keys: Sequence[int]) -> None:
        self.clock += 1
        by_level: dict[int, list[int]] = {UNSEEN: [], ONCE: [], TWICE: [], OFTEN: []}
        for key in dict.fromkeys(keys):
            by_level[self._level(key)].append(key)
            self.sightings[key] = self.sightings.get(key, 0) + 1
        self.growth.append(len(self.sightings))
        self.shown.append(self.shown[-1] + len(keys))
        for level in (UNSEEN, ONCE, TWICE):
            self.levels[level] -= len(by_level[level])
            self.levels[level + 1] += len(by_level[level])
            for vocabulary in self.vocabularies.values() if by_level[level] else ():
                vocabulary.promote(by_level[level], level)
        for key in by_level[ONCE]:
            self._shown_only_by[self._source[key]].remove(key)
        sources = {self._source.pop(key) for key in by_level[ONCE]}
        if by_level[UNSEEN]:
            self._source.update(dict.fromkeys(by_level[UNSEEN], self.clock))
            self._shown_only_by[self.clock] = set(by_level[UNSEEN])
            sources.add(self.clock)
        self._index([key for key in dict.fromkeys(keys) if key in self._waiting], sources)

    def index_waiting(self) -> list[int]:
        """Gives the records that it has indexed."""
        self._index(keys := sorted(self._waiting), set())
        return keys

    def _index(self, keys: Sequence[int], sources: set[int]) -> None:
        self._waiting.difference_update(keys)
        sources.update(self._source[key] for key in keys if key in self._source)
        for vocabulary in self.vocabularies.values():
            for key in keys:
                vocabulary.index(key, self.records[key], self._level(key))
            for source in sources:
                vocabulary.set_source(source, self._shown_only_by[source])

    def _level(self, key: int) -> int:
        return min(self.sightings.get(key, 0), OFTEN)
