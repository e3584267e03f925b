"""Reaching what a capped query hides, by narrowing it with a second word, box or finite field."""

import heapq
from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import count

from olera_scrapy.domain.model import Record
from olera_scrapy.domain.text import WORD
from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.planner.form_state import FormState
from olera_scrapy.planner.network import RecentMean
from olera_scrapy.planner.partition import Part, cut
from olera_scrapy.planner.steps import Answer, Proposal, Query, Run, Step

_WORDS_A_SPLIT = 12
_MOST_WORDS = 4
_RECORDS_STUDIED = 100

Way = tuple[str, bool]
"""The dimension that narrows, and whether it does so by a further word in a box already filled."""


class Splits:
    """The narrowed queries of one form. Each way of narrowing promises what it gave lately."""

    def __init__(self, form: FormState) -> None:
        self._form = form
        self._queues: dict[Way, list[tuple[float, int, Query]]] = {}
        self._yields: dict[Way, RecentMean] = {}
        self._origins: dict[Query, tuple[Way, Run]] = {}
        self._widening: set[Way] = set()
        self._order = count()

    def owns(self, query: Query) -> bool:
        return query in self._origins

    def split(self, run: Run, records: Sequence[Record], capped: bool) -> None:
        """Queues the narrowings of a query, with values from `records`, which match it."""
        form, values = self._form, dict(run.query.values)
        records = records[-_RECORDS_STUDIED:]
        hidden = (form.total(run) or 2 * run.shown) - run.shown
        if not self.owns(run.query):
            self._queue_siblings(run, values)
        if not capped:
            return
        parts = cut(form, Part(run.query), 4, set())
        for part in parts:
            if not form.missing(dict(part.query.values)):
                self._queue((part.cut_by, False), part.query, hidden / len(parts), run)
        for dimension in form.boxes:
            for value, share in self._words(dimension, values, records):
                query = form.completed({**values, dimension.name: value}, {})
                self._queue((dimension.name, dimension.name in values), query, hidden * share, run)

    def _queue_siblings(self, run: Run, values: Mapping[str, str]) -> None:
        """A required finite field shows a word's matches one choice at a time."""
        for name in values if any(box.name in values for box in self._form.boxes) and run.shown else ():
            dimension = self._form.dimensions.get(name)
            if dimension and dimension.required and not dimension.bound:
                kept = {
                    other: value
                    for other, value in values.items()
                    if other in self._form.dimensions and self._form.dimensions[other].depends_on != name
                }
                for choice in self._form.choices(dimension, values):
                    query = self._form.completed({**kept, name: choice}, {})
                    self._queue((name, False), query, run.total or run.shown, run)

    def _words(
        self, box: Dimension, values: Mapping[str, str], records: Sequence[Record]
    ) -> Iterator[tuple[str, float]]:
        present = values.get(box.name, "").split()
        if not (present or self._form.can_add(box, values)) or len(present) >= _MOST_WORDS:
            return
        if not all(WORD.fullmatch(word) for word in present):
            return
        terms = (dict.fromkeys(self._form.values_in(record, box, values)) for record in records)
        counts = Counter(term for found in terms for term in found if term not in present)
        useful = [
            (term, number)
            for term, number in counts.most_common()
            if 1 < number < 0.8 * len(records) and self._is_capped(box, term)
        ]
        for term, number in useful[:_WORDS_A_SPLIT]:
            yield " ".join(sorted([*present, term])), number / len(records)

    def _is_capped(self, box: Dimension, term: str) -> bool:
        """Any other word is better asked alone."""
        run = self._form.runs.get(Query(self._form.key, ((box.name, term),)))
        return run is not None and self._form.is_capped(run)

    def _queue(self, way: Way, query: Query, matches: float, parent: Run) -> None:
        if query not in self._origins and query != parent.query:
            self._origins[query] = way, parent
            self._yields.setdefault(way, RecentMean(0.4 * self._form.page_size, memory=0.8))
            # The best size fills the pages that the site will show, and little more.
            misfit = abs(matches / (self._form.cap or self._form.page_size) - 1)
            heapq.heappush(self._queues.setdefault(way, []), (misfit, next(self._order), query))

    def learn(self, answer: Answer) -> None:
        if answer.step.query not in self._origins or answer.step.number > 1:
            return
        way, parent = self._origins[answer.step.query]
        self._yields[way].add(answer.new)
        if way[1] and parent.total and answer.total and answer.total > 1.1 * parent.total:
            # The site matches any of the words, so a further one never narrows.
            self._widening.add(way)

    def proposals(self, fading: float, ignored: Container[str]) -> Iterator[Proposal]:
        """`fading` is the share of a page that is new these days, which an old yield cannot far exceed."""
        for way, queue in self._queues.items():
            while queue and queue[0][2] in self._form.runs:
                heapq.heappop(queue)
            steps = (Step(query) for _, _, query in queue)
            step = next(filter(self._form.is_free, steps), None)
            if step and way not in self._widening and way[0] not in ignored:
                yield Proposal(min(self._yields[way].value, 2 * fading * self._form.page_size + 0.02), step)
