"""The word queries of one search box: which word to ask next, or which to page further."""

from collections.abc import Container
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.planner import features
from olera_scrapy.planner.form_state import FormState
from olera_scrapy.planner.network import Floats, Network, RecentMean
from olera_scrapy.planner.reach import Reach
from olera_scrapy.planner.steps import Answer, Proposal, Query, Step
from olera_scrapy.planner.vocabulary import LENGTH, SHAPE, Ids, Stock

YIELDS = Network.load("yields.json")
"""Gives the logarithm of the share of a page that will be new."""

_SAME_PAGES_TO_GIVE_UP = 5
_USUAL_CAP_IN_PAGES = 10
_CHUNK = 20_000
"""Records of the terms that are worked out together, with three more for each term. It bounds the memory."""
_RECHECKED = 6
_TERMS_A_PAGE = 1000
"""All promises are worked out anew once in so many terms' worth of pages, so the cost of a step is flat."""


class Box:
    def __init__(self, form: FormState, dimension: Dimension, stock: Stock) -> None:
        self.form, self.dimension, self.stock = form, dimension, stock
        self.reach = Reach(stock, (field.name for field in form.fields(dimension)))
        self.vocabulary = stock.vocabulary(self.reach.fields)
        self.asked: dict[str, Query] = {}
        self.is_ignored = False
        """The site shows the same page whatever is typed here."""
        self._fields = self.reach.fields
        self._open: dict[str, tuple[float, ...]] = {}
        """For each word with a page left: its total, records shown, share of new ones and records seen, as of its
        latest page."""
        self._yields = RecentMean(0.5, memory=0.95), RecentMean(0.5, memory=0.9)
        """Of all its pages, and of first pages."""
        self._has_totals = False
        self._shortlist: dict[int, tuple[float, int]] = {}
        """The best terms of the last ranking, each with its promise and the clock at which that held."""
        self._ranked = (-1, 0)
        """The clock and the number of records at the last ranking."""
        self._same_pages: tuple[frozenset[int], int] = (frozenset(), 0)

    def relabel(self, dimension: Dimension) -> None:
        """Starts afresh from what the box has proved to search. Its open queries stay open."""
        self.dimension = dimension
        self.reach = Reach(self.stock, (field.name for field in self.form.fields(dimension)))
        self._shortlist, self._ranked = {}, (-1, 0)
        self.follow_reach()

    def query_for(self, term: str, wanted: Container[int] = ()) -> Query:
        """What else the form requires is filled from a record that has the word, if possible a wanted one."""
        if term in self.asked:
            return self.asked[term]
        values = {self.dimension.name: term}
        holders = self.vocabulary.holders(term) if self.form.missing(values) else []
        record = (
            self.stock.record(next((key for key in holders if key in wanted), holders[0])) if holders else {}
        )
        return self.form.completed(values, record, frequency=self.stock.frequency)

    def has_room_for(self, term: str) -> bool:
        return len(term) >= self.dimension.min_length and term not in self.asked

    def learn(self, term: str, answer: Answer) -> None:
        """Takes note of a page, before its records are counted."""
        query, size = self.asked.setdefault(term, answer.step.query), self.form.page_size
        number = self.vocabulary.id_of(term)
        if answer.step.number == 1:
            self._learn_first(term, answer)
        if answer.failed:
            return
        self._yields[0].add(answer.new / size)
        self._has_totals = answer.total is not None if answer.records else self._has_totals
        before = self._open.pop(term, None)
        self._shortlist.pop(number, None)
        if answer.more and answer.records and answer.step.query == query:
            shown = (before[1] if before else (answer.step.number - 1) * size) + len(answer.records)
            seen = self.vocabulary.seen(np.array([number]))[0] + answer.new
            self._open[term] = (
                self.form.runs[query].total or 0,
                shown,
                answer.new / len(answer.records),
                seen,
            )
            self._shortlist[number] = np.inf, -1

    def _learn_first(self, term: str, answer: Answer) -> None:
        holders, size = self.vocabulary.holders(term, 100), self.form.page_size
        if holders and not answer.failed:
            self._yields[1].add(answer.new / size)
        if holders and not answer.records:
            # Words of its shape promise less now.
            self._shortlist.clear()
        self.reach.learn(term, [key for key in holders if key in self.stock.seen], answer)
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
        for term in self.asked:
            self.vocabulary.id_of(term)
        self._shortlist, self._ranked = {}, (-1, 0)
        return True

    def features(self, ids: Ids) -> Floats:
        """A column for each term."""
        size, yields = self.form.page_size, [each.value for each in self._yields]
        words, seen = features.word_features(self.vocabulary, ids, size)
        paging = features.paging_features(self._paging(ids, seen), seen, size, self._cap)
        habits = [self.reach.matches_words, self._has_totals, np.log(self._cap / size) / 2 - 1]
        common = np.array([1, *features.crawl_features(self.vocabulary, size, yields), *habits])
        return np.vstack([np.repeat(common[:, None], len(ids), axis=1), words, paging])

    def promises(self, ids: Ids) -> Floats:
        """New records a page, if each term is asked now and paged as long as that pays."""
        shares = np.exp(np.minimum(YIELDS(self.features(ids)), 0))
        chances = self.chances(ids)
        chances[self._open_places(ids)] = 1
        return np.asarray(self.form.page_size * shares * chances)

    def chances(self, ids: Ids) -> Floats:
        """That the site looks up each term."""
        traits = self.vocabulary.traits.rows[ids]
        return np.asarray(
            self.reach.acceptance[traits[:, SHAPE]] * (traits[:, LENGTH] >= self.dimension.min_length)
        )

    def candidates(self) -> Ids:
        """The terms of records that have been shown, unless they were asked to the end."""
        is_left, ids = np.ones(len(self.vocabulary.terms), np.bool_), self.vocabulary.ids
        is_left[[ids[term] for term in self.asked]] = False
        is_left[[ids[term] for term in self._open if not self.form.runs[self.asked[term]].ended]] = True
        return np.flatnonzero(is_left)

    @property
    def _cap(self) -> int:
        return self.form.cap or max(_USUAL_CAP_IN_PAGES * self.form.page_size, 2 * self.form.most_shown)

    def _paging(self, ids: Ids, seen: Floats | Ids) -> Floats:
        """Without the totals that are a ceiling, or that known records disprove."""
        paging = np.zeros((4, len(ids)))
        for place in self._open_places(ids):
            total, *rest = self._open[self.vocabulary.terms[ids[place]]]
            is_true = total not in self.form.false_totals and seen[place] <= 1.2 * total + 2
            paging[:, place] = total * is_true, *rest
        return paging

    def _open_places(self, ids: Ids) -> list[int]:
        is_open = map(self._open.__contains__, map(self.vocabulary.terms.__getitem__, ids.tolist()))
        return list(compress(range(len(ids)), is_open))

    def _rank(self) -> None:
        self._ranked, ids = (self.stock.clock, len(self.vocabulary.held)), self.candidates()
        parts = np.cumsum(self.vocabulary.known(ids) + 3) // _CHUNK
        chunks = np.split(ids, np.flatnonzero(np.diff(parts)) + 1) if len(ids) else []
        promises = np.concatenate(
            [[], *(self.promises(each) * (self.vocabulary.known(each) > 0) for each in chunks)]
        )
        best = np.argsort(-promises, kind="stable")[: 40 + 4 * self._interval]
        self._shortlist = {int(ids[at]): (promises[at], self.stock.clock) for at in best if promises[at] > 0}

    @property
    def _interval(self) -> int:
        return max(len(self.vocabulary.terms) // _TERMS_A_PAGE, min(1 + self.stock.clock // 12, 10))

    def proposal(self) -> Proposal | None:
        if self.is_ignored:
            return None
        clock, (ranked_at, records) = self.stock.clock, self._ranked
        is_fresh = ranked_at == clock and records == len(self.vocabulary.held)
        if clock - ranked_at < self._interval and ((best := self._best()) or is_fresh):
            return best
        self._rank()
        return self._best()

    def _best(self) -> Proposal | None:
        """Promises mostly fall, so only those at the top need working out anew."""
        clock, passed = self.stock.clock, set[int]()
        while order := sorted(self._shortlist.keys() - passed, key=self._order):
            promise, worked_out = self._shortlist[best := order[0]]
            if worked_out != clock:
                stale = [number for number in order if self._shortlist[number][1] != clock][:_RECHECKED]
                for number, value in zip(stale, self.promises(np.array(stale)).tolist(), strict=True):
                    self._shortlist[number] = value, clock
            elif promise > 0 and (step := self._step(self.vocabulary.terms[best])):
                return Proposal(-self._order(best)[0], step)
            else:
                passed.add(best)
        return None

    def _order(self, number: int) -> tuple[float, int]:
        promise = self._shortlist[number][0]
        if self.form.keeps_query and (term := self.vocabulary.terms[number]) in self._open:
            # Going back to another query costs a request, and so would coming back to this one.
            promise *= 1.5 if self.asked[term] == self.form.latest else 0.5
        return -promise, number

    def _step(self, term: str) -> Step | None:
        """None while it is in flight, or while a word of the same few records is."""
        query = self.query_for(term)
        if term in self._open:
            step = self.form.runs[query].next_step
            return step if self.form.is_free(step) else None
        if term in self.asked or query in self.form.runs:
            del self._shortlist[self.vocabulary.ids[term]]
            return None
        flying = (dict(step.query.values).get(self.dimension.name, "") for step in self.form.in_flight)
        holders = self.vocabulary.holders(term, self.form.page_size)
        held = self.vocabulary.terms_of(holders)
        shared = max(
            (np.count_nonzero(held == self.vocabulary.ids.get(each, -1)) for each in flying), default=0
        )
        return Step(query) if 2 * shared <= len(holders) and self.form.is_free(Step(query)) else None

    def progress(self, ids: Ids) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """For each term its total or 0, the records shown so far, and whether it has a page left to ask."""
        table = np.zeros((2, len(self.vocabulary.terms)))
        begun = np.array([self.vocabulary.ids[term] for term in self._open], np.intp)
        table[:, begun] = self._paging(begun, self.vocabulary.seen(begun))[:2]
        return table[0, ids], table[1, ids], np.isin(ids, self.candidates(), kind="table")

    def check_word(self) -> Step | None:
        """The unasked word best able to show that a listing left records out.

        Its known records fill at most half a page, so that others show whatever the order of results.
        """
        ids = self.candidates()
        seen = self.vocabulary.seen(ids)
        fit = np.where(seen <= max(self.form.page_size / 2, 1), seen, 0) * self.chances(ids)
        for number in ids[np.argsort(-fit, kind="stable")[: np.count_nonzero(fit)]]:
            step = Step(self.query_for(self.vocabulary.terms[number]))
            if self.form.is_free(step):
                return step
        return None
