"""Learning which fields a box really searches, and which words it takes."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from olera_scrapy.domain.model import Record
from olera_scrapy.planner.network import Floats
from olera_scrapy.planner.steps import Answer
from olera_scrapy.planner.terms import PLAIN, SHAPES, field_terms, shape
from olera_scrapy.planner.vocabulary import Stock

# Kinds whose words are shared between records. An identifier or an address leads only to its own record.
_WORDY = ("text", "texts", "people", "date", "language", "prose")
_PAGES_STUDIED = 80
_RECORDS_STUDIED = 20
_HITS = 3
_MISSES = 4


class Reach:
    """A box's label is only a first guess at what it searches: its results are the evidence."""

    def __init__(self, stock: Stock, labelled: Iterable[str]) -> None:
        self._stock = stock
        self._wordy = [field for field in stock.domain.fields.values() if field.kind in _WORDY]
        labelled = set(labelled)
        self._labelled = labelled & {field.name for field in self._wordy}
        self.fields = frozenset(self._labelled)
        self.is_exact = bool(labelled) and not self._labelled
        """Whether the box is for identifiers or amounts, where no word is worth asking."""
        self._hits: Counter[str] = Counter()
        self._misses: Counter[str] = Counter()
        self._pages = 0
        self._asked, self._taken = np.zeros(SHAPES), np.zeros(SHAPES)
        self._explained = self._unexplained = 0

    @property
    def acceptance(self) -> Floats:
        """For each shape of term, the chance that the site looks it up."""
        return np.asarray(((self._taken + 0.5) / (self._asked + 0.5)) ** 2)

    @property
    def matches_words(self) -> bool:
        """Whether the known words of a record tell if it matches: not so with substrings or hidden fields."""
        return self._unexplained <= 0.05 * self._explained

    def learn(self, term: str, holders: list[int], answer: Answer) -> None:
        """Studies the first page for a term, which the records in `holders` were expected to match."""
        if holders or (answer.failed and shape(term) < PLAIN):
            self._asked[shape(term)] += 1
            self._taken[shape(term)] += bool(answer.records)
        if answer.failed or (self._pages >= _PAGES_STUDIED and answer.records):
            return
        self._pages += 1
        records = filter(None, map(self._stock.record, answer.records[:_RECORDS_STUDIED]))
        places = [self._places(term, record) for record in records]
        self._unexplained += sum(not place for place in places)
        self._explained += sum(bool(place) for place in places)
        if len(term) > 2 or not term.isascii():
            only = Counter(place[0] for place in places if len(place) == 1)
            self._hits.update({name: _HITS if count >= 5 else 1 for name, count in only.items()})
        is_complete = not answer.more and (answer.total or 0) <= len(answer.records) < _RECORDS_STUDIED / 2
        # A frequent word that finds nothing may be a stop word.
        if is_complete and shape(term) in (PLAIN, PLAIN + 1):
            absent = [key for key in holders[:_RECORDS_STUDIED] if key not in answer.records]
            self._misses.update(
                {name for key in absent for name in self._places(term, self._stock.record(key))}
            )
        fields = frozenset(field.name for field in self._wordy if self._is_searched(field.name))
        if self.fields - fields:
            # Those words failed for their field, not for their shape.
            self._asked = self._taken.copy()
        self.fields = fields

    def _is_searched(self, name: str) -> bool:
        hits, misses = self._hits[name], self._misses[name]
        if name in self._labelled:
            return misses < _MISSES + 2 * hits
        return hits > 2 * misses and hits >= _HITS

    def _places(self, term: str, record: Record) -> list[str]:
        return [field.name for field in self._wordy if term in field_terms(record, field)]
