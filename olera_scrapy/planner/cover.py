"""Seeing again the records that are known, in few pages: a greedy set cover by their words."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from olera_scrapy.planner.box import Box
from olera_scrapy.planner.network import Floats, RecentMean
from olera_scrapy.planner.steps import Proposal, Step
from olera_scrapy.planner.vocabulary import Ids, Stock, Vocabulary

_LEAST_PROMISE = 0.2
# Room for a few new records, which would else cost a further page.
_GROWTH = 1.03
_ABSENCES = 2


class _Tally:
    """For each term of a vocabulary, how many wanted records hold it."""

    def __init__(self, vocabulary: Vocabulary, wanted: Iterable[int]) -> None:
        # A record may gain terms later, which must not be taken off.
        self._held = {key: vocabulary.held[key] for key in wanted if key in vocabulary.held}
        self.counts = np.bincount(vocabulary.terms_of(self._held), minlength=len(vocabulary.terms))
        self.known = vocabulary.known(np.arange(len(vocabulary.terms)))

    def remove(self, keys: Iterable[int]) -> None:
        for key in keys:
            if key in self._held:
                self.counts[np.frombuffer(self._held.pop(key), np.int32)] -= 1


class Cover:
    """A record is wanted while it is known, has not been seen, and no whole answer has lacked it."""

    def __init__(self, stock: Stock) -> None:
        self._stock = stock
        self.wanted: set[int] = set()
        self._absences = Counter[int]()
        self._tallies: dict[Vocabulary, _Tally] = {}
        self._whole_answers: list[tuple[Box, str, frozenset[int]]] = []
        self._promised: dict[Step, float] = {}
        self._kept: dict[Box, RecentMean] = defaultdict(lambda: RecentMean(1.0, memory=0.8))
        """The share of their promise that the pages of capped queries keep. Many begin with the same records."""

    def want(self, keys: Iterable[int]) -> None:
        unseen = {key for key in keys if key not in self._stock.seen and key not in self._absences}
        if not unseen <= self.wanted:
            self.wanted |= unseen
            self._tallies.clear()

    def reconsider(self) -> None:
        """A box has proved to search other fields, so its answers may have lacked records for that."""
        absent, self._absences = self._absences, Counter()
        self.want(absent)

    def learn(self, box: Box | None, step: Step, records: Sequence[int]) -> None:
        found = self.wanted.intersection(records)
        if box and (promised := self._promised.pop(step, None)):
            self._kept[box].add(min(len(found) / promised, 1))
        self._drop(found)

    def saw_whole_answer(self, box: Box, term: str, records: Iterable[int]) -> None:
        self._whole_answers.append((box, term, frozenset(records)))

    def settle(self) -> None:
        """Gives up what whole answers have lacked. One is enough if it had most of the word's other records."""
        answers, self._whole_answers = self._whole_answers, []
        for box, term, shown in answers if self.wanted else ():
            holders = box.vocabulary.holders(term)
            works = len(shown.intersection(holders)) >= len(holders) / 2
            absent = self.wanted.intersection(holders)
            # A frequent word that finds nothing may be a stop word.
            if works or len(holders) <= box.form.page_size / 4:
                self._absences.update(dict.fromkeys(absent, _ABSENCES if works else 1))
                self._drop({key for key in absent if self._absences[key] >= _ABSENCES})

    def _drop(self, keys: set[int]) -> None:
        self.wanted -= keys
        for tally in self._tallies.values():
            tally.remove(keys)

    def proposal(self, boxes: Sequence[Box]) -> Proposal | None:
        """The page that shows most wanted records, counted over the pages that its query has left."""
        if not self.wanted:
            return None
        coming = self.wanted.intersection(key for box in boxes for key in self._coming(box))
        found = [best for box in boxes if (best := self._best(box, coming))]
        if not found:
            return None
        proposal, capped_promise = max(found, key=lambda one: one[0].promise)
        if capped_promise:
            self._promised[proposal.step] = capped_promise
        return proposal

    def _coming(self, box: Box) -> Iterator[int]:
        """The records that the queries in flight will show."""
        for step in box.form.in_flight:
            term = dict(step.query.values).get(box.dimension.name, "")
            if box.vocabulary.frequency(term) <= (box.form.cap or 3 * box.form.page_size):
                yield from box.vocabulary.holders(term)

    def _best(self, box: Box, coming: set[int]) -> tuple[Proposal, float] | None:
        vocabulary, form = box.vocabulary, box.form
        if vocabulary not in self._tallies:
            self._tallies[vocabulary] = _Tally(vocabulary, self.wanted)
        counts = self._tallies[vocabulary].counts
        taken = vocabulary.terms_of(coming)
        counts = counts - np.bincount(taken, minlength=len(counts))[: len(counts)]
        ids = np.flatnonzero(counts > 0)
        rates, is_capped = self._rates(box, ids, counts[ids])
        promises = rates * np.where(is_capped, self._kept[box].value, 1)
        if form.keeps_query and form.latest:
            # Going back to another query costs a request.
            latest = vocabulary.ids.get(dict(form.latest.values).get(box.dimension.name, ""), -1)
            promises *= np.where(ids == latest, 3, 1)
        while len(ids) and promises[best := int(promises.argmax())] >= _LEAST_PROMISE:
            query = box.query_for(vocabulary.terms[ids[best]], self.wanted)
            step = form.runs[query].next_step if query in form.runs else Step(query)
            if form.is_free(step):
                return Proposal(float(promises[best]), step), float(rates[best] * is_capped[best])
            promises[best] = 0
        return None

    def _rates(self, box: Box, ids: Ids, wanted: Ids) -> tuple[Floats, NDArray[np.bool_]]:
        """For each term, the wanted records a page, and whether the cap hides some of them."""
        known, size = self._tallies[box.vocabulary].known[ids], box.form.page_size
        totals, shown, is_left = box.progress(ids)
        totals = np.where(totals > 0, totals, np.maximum(np.floor(known * _GROWTH), shown + wanted))
        is_capped = totals > (box.form.cap or np.inf)
        pages = np.maximum(totals - shown, wanted) / size
        rates = wanted / np.where(is_capped, np.maximum(pages, 1), np.ceil(pages))
        return rates * box.chances(ids) * is_left, is_capped
