"""The word queries of one search box: which word to ask next, or which to page further."""

from collections.abc import Container

import numpy as np
from numpy.typing import NDArray

from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.planner import features
from olera_scrapy.planner.form_state import FormState
from olera_scrapy.planner.reach import Reach
from olera_scrapy.planner.regression import Floats, YieldModel
from olera_scrapy.planner.steps import Answer, Proposal, Query, Step
from olera_scrapy.planner.vocabulary import UNSEEN, Ids, Stock

_SAME_PAGES_TO_GIVE_UP = 5
_CHUNK = 20_000


class Box:
    def __init__(self, form: FormState, dimension: Dimension, stock: Stock) -> None:
        self.form, self.dimension, self.stock = form, dimension, stock
        self.reach = Reach(stock, (field.name for field in form.fields(dimension)))
        self.vocabulary = stock.vocabulary(self.reach.fields)
        self.asked: dict[str, Query] = {}
        self.is_ignored = False
        """The site shows the same page whatever is typed here."""
        self._fields = self.reach.fields
        self._first = YieldModel(features.FIRST_PRIOR)
        self._counted = YieldModel(features.COUNTED_PRIOR)
        self._uncounted = YieldModel(features.UNCOUNTED_PRIOR)
        self._promises = np.zeros(0, np.float32)
        self._taken = np.zeros(0, np.bool_)
        self._open: dict[str, tuple[float, ...]] = {}
        """For each word with a page left: its id, then its total, records shown, share of new ones and records
        known, as of its latest page."""
        self._open_table: Floats | None = None
        self._fitted_at = -1
        self._odds = 0.0
        self._is_stale = True
        self._same_pages: tuple[frozenset[int], int] = (frozenset(), 0)

    def relabel(self, dimension: Dimension) -> None:
        """Starts afresh from what the box has proved to search. Its open queries stay open."""
        self.dimension = dimension
        self.reach = Reach(self.stock, (field.name for field in self.form.fields(dimension)))
        self._is_stale = True
        self.follow_reach()

    def query_for(self, term: str, wanted: Container[int] = ()) -> Query:
        """What else the form requires is filled from a record that has the word, if possible a wanted one."""
        if term in self.asked:
            return self.asked[term]
        holders = self.holders(term)
        sample = (key for key in holders if key in wanted) if wanted else iter(())
        record = self.stock.records[next(sample, holders[0])] if holders else {}
        return self.form.completed({self.dimension.name: term}, record, frequency=self.stock.frequency)

    def holders(self, term: str) -> list[int]:
        number = self.vocabulary.ids.get(term)
        return [] if number is None else self.vocabulary.holders[number]

    def has_room_for(self, term: str) -> bool:
        return len(term) >= self.dimension.min_length and term not in self.asked

    def learn(self, term: str, answer: Answer) -> None:
        """Takes a page as a sample for the models, before its records are counted."""
        self.asked.setdefault(term, answer.step.query)
        ids = np.array([self.vocabulary.id_of(term)])
        size, clock = self.form.page_size, self.stock.clock
        if answer.step.number == 1:
            self._learn_first(term, ids, answer)
        elif term in self._open and not answer.failed:
            paging = self._believed(np.array([self._open[term][1:]]).T, ids)
            rows, slots = features.later_features(self.vocabulary, ids, paging, size)
            model = self._counted if paging[0, 0] else self._uncounted
            model.add(rows[:, 0], answer.new, max(slots[0], len(answer.records)), clock)
        if answer.failed:
            return
        before = self._open.pop(term, None)
        self._open_table = None
        if answer.more and answer.records and answer.step.query == self.asked[term]:
            total = self.form.runs[answer.step.query].total or 0
            shown = (before[2] if before else (answer.step.number - 1) * size) + len(answer.records)
            known = features.seen(self.vocabulary, ids)[0] + answer.new
            self._open[term] = (ids[0], total, shown, answer.new / len(answer.records), known)

    def _learn_first(self, term: str, ids: Ids, answer: Answer) -> None:
        holders, size, clock = self.holders(term), self.form.page_size, self.stock.clock
        # A page that was asked for the sake of known records says nothing about finding others.
        if holders and answer.records and not self.vocabulary.counts[UNSEEN, ids[0]]:
            rows = features.first_features(self.vocabulary, ids, size, features.novelty(self.stock), clock)
            # A first page also opens the way to the later ones, and tells exactly what they hold.
            total = answer.total if answer.more and answer.total not in self.form.false_totals else None
            later = self._rate_to_end(ids, np.array([total or 0.0]), np.zeros(1))[0]
            self._first.add(rows[:, 0], max(answer.new, later), size, clock)
        self._is_stale |= bool(holders) and not answer.records
        self.reach.learn(term, [key for key in holders[:100] if key in self.stock.sightings], answer)
        page = frozenset(answer.records)
        repeats = self._same_pages[1] + 1 if page == self._same_pages[0] and len(page) >= size / 2 else 1
        self._same_pages = page, repeats
        self.is_ignored = repeats >= _SAME_PAGES_TO_GIVE_UP and not self.reach.matches_words

    def follow_reach(self) -> bool:
        """Changes vocabulary if the box has proved to search other fields. Says whether it did."""
        if self.reach.fields == self._fields:
            return False
        self._fields = self.reach.fields
        self.vocabulary = self.stock.vocabulary(self._fields)
        self._open = {term: (self.vocabulary.id_of(term), *row[1:]) for term, row in self._open.items()}
        self._open_table, self._is_stale = None, True
        self._promises, self._taken = np.zeros(0, np.float32), np.zeros(0, np.bool_)
        return True

    def refresh(self) -> None:
        """Works out the promise of the words that changed, and now and then refits and works out all."""
        clock, count = self.stock.clock, len(self.vocabulary.terms)
        if count > len(self._promises):
            room = len(self.vocabulary.shapes) - len(self._promises)
            self._promises, self._taken = np.pad(self._promises, (0, room)), np.pad(self._taken, (0, room))
        # The interval grows with the vocabulary, so that the cost of a step does not.
        due = max(count // 5000, 1 if self._is_stale else min(2 + clock // 10, 30))
        if clock - self._fitted_at >= due or (self._is_stale and not self._promises.any()):
            for model in (self._first, self._counted, self._uncounted):
                model.fit(clock)
            self._fitted_at, self._odds, self._is_stale = clock, features.novelty(self.stock), False
            for start in range(0, count, _CHUNK):
                self._score(np.arange(start, min(start + _CHUNK, count)))
        elif self.vocabulary.changed:
            self._score(np.unique(np.concatenate(self.vocabulary.changed)))

    def _score(self, ids: Ids) -> None:
        vocabulary, size = self.vocabulary, self.form.page_size
        rows = features.first_features(vocabulary, ids, size, self._odds, self._fitted_at)
        promises = size * self._first.share(rows) * (features.seen(vocabulary, ids) > 0)
        usable = ~self._taken[ids] & (vocabulary.lengths[ids] >= self.dimension.min_length)
        self._promises[ids] = promises * self.reach.acceptance[vocabulary.shapes[ids]] * usable

    def proposals(self) -> list[Proposal]:
        return [] if self.is_ignored else list(filter(None, (self._word(), self._next_page())))

    def _word(self) -> Proposal | None:
        """The best unasked word. Those in flight are passed over, as they may yet be released."""
        passed: dict[int, float] = {}
        found = None
        while found is None and len(self._promises):
            best = int(self._promises.argmax())
            value, term = float(self._promises[best]), self.vocabulary.terms[best]
            if value <= 0:
                break
            step = Step(self.query_for(term))
            if term in self.asked or step.query in self.form.runs:
                self._taken[best], self._promises[best] = True, 0
            elif step in self.form.in_flight:
                passed[best], self._promises[best] = value, 0
            else:
                found = Proposal(value, step)
        self._promises[list(passed)] = list(passed.values())
        return found

    def _believed(self, paging: Floats, ids: Ids) -> Floats:
        """`paging` without the totals that are a ceiling, or that known records disprove."""
        totals = paging[0]
        false = features.seen(self.vocabulary, ids) > 1.2 * totals + 2
        for ceiling in self.form.false_totals:
            false |= totals == ceiling
        return np.vstack([np.where(false, 0, totals), paging[1:]])

    def open_queries(self) -> tuple[Ids, Floats]:
        if self._open_table is None:
            self._open_table = np.array(list(self._open.values()), np.float64).reshape(-1, 5).T
        ids = self._open_table[0].astype(np.intp)
        return ids, self._believed(self._open_table[1:], ids)

    def progress(self, ids: Ids) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """For each term its total or 0, the records shown so far, and whether it has a page left to ask."""
        table = np.zeros((2, len(self._taken)))
        open_ids, paging = self.open_queries()
        table[:, open_ids] = paging[:2]
        totals, shown = table[:, ids]
        return totals, shown, (shown > 0) | ~self._taken[ids]

    def _rate_to_end(self, ids: Ids, totals: Floats, shown: Floats) -> Floats:
        """New records a page if a query is paged to its end. In a fixed order they gather at the back."""
        if not self.reach.matches_words:
            return np.zeros(len(ids))
        rest = np.maximum(totals - shown, 0)
        unseen = np.clip(totals - features.seen(self.vocabulary, ids), 0, rest)
        pages = np.maximum(np.ceil(rest / self.form.page_size), 1)
        return np.where(totals <= (self.form.cap or 10 * self.form.page_size), unseen / pages, 0)

    def _next_page(self) -> Proposal | None:
        if not self._open:
            return None
        ids, paging = self.open_queries()
        rows, slots = features.later_features(self.vocabulary, ids, paging, self.form.page_size)
        shares = np.where(paging[0] > 0, self._counted.share(rows), self._uncounted.share(rows))
        promises = np.maximum(shares * slots, self._rate_to_end(ids, paging[0], paging[1]))
        if self.form.keeps_query:
            # Going back to another query costs a request, and so would coming back to this one.
            latest = dict(self.form.latest.values).get(self.dimension.name) if self.form.latest else None
            promises *= np.where(ids == self.vocabulary.ids.get(latest or "", -1), 1.5, 0.5)
        for index in np.argsort(-promises, kind="stable"):
            step = self.form.runs[self.asked[self.vocabulary.terms[ids[index]]]].next_step
            if self.form.is_free(step):
                return Proposal(float(promises[index]), step)
        return None

    def check_word(self) -> Step | None:
        """The unasked word best able to show that a listing left records out.

        Its known records fill at most half a page, so that others show whatever the order of results.
        """
        ids = np.arange(len(self.vocabulary.terms))
        known = features.seen(self.vocabulary, ids)
        fit = np.where(known <= max(self.form.page_size / 2, 1), known, 0) * (self._promises[ids] > 0)
        fit *= self.reach.acceptance[self.vocabulary.shapes[ids]]
        for number in np.argsort(-fit, kind="stable")[: np.count_nonzero(fit)]:
            step = Step(self.query_for(self.vocabulary.terms[number]))
            if self.form.is_free(step):
                return step
        return None
