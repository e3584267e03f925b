"""The feedback loop: the words of harvested records become the next queries."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

from olera_scrapy.domain.model import Domain
from olera_scrapy.domain.text import WORD
from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.planner.box import Box
from olera_scrapy.planner.cover import Cover
from olera_scrapy.planner.form_state import FormState
from olera_scrapy.planner.guesses import Guesses, Suggestions
from olera_scrapy.planner.network import RecentMean
from olera_scrapy.planner.splits import Splits
from olera_scrapy.planner.steps import Answer, Proposal, Query
from olera_scrapy.planner.vocabulary import Stock

# In a small shop many records share no word with any other, and only guesses reach them.
_SMALL_SHOP = 500
_EMPTY_SHARE = 0.03
_EMPTY_LEAD = 8
_LOOSE_KEPT = 200
_OPENING = 20


class Feedback:
    """Keeps pages as they arrive, and studies them only when a word is wanted."""

    def __init__(self, domain: Domain) -> None:
        self.stock = Stock(domain)
        self.suggestions = Suggestions(domain)
        self.cover = Cover(self.stock)
        self.earlier: set[int] = set()
        """The records that earlier passes have found."""
        self.novelties = 0
        """How many others have been seen."""
        self.spare_pages = 0
        """Pages that were the first to show none of the earlier records."""
        self.empty_pages = 0
        self.guessed = 0
        """How many records were found by guesses, once the site had been opened."""
        self.boxes: dict[tuple[str, str], Box] = {}
        self._forms: dict[str, FormState] = {}
        self._guesses: dict[tuple[str, str], Guesses] = {}
        self._splits: dict[str, Splits] = {}
        self._backlog: deque[Answer] = deque()
        self._shown: dict[Query, list[int]] = {}
        self._loose: dict[Query, float] = {}
        """The queries that no box pages, with the promise of their next page."""
        self._empty_lead = 0
        """Since the last new record, how many more pages were empty than not."""
        self._new_share = RecentMean(1.0, memory=0.95)

    def add_form(self, form: FormState) -> None:
        self._forms[form.key], self._splits[form.key] = form, Splits(form)
        for dimension in form.boxes:
            box = self.boxes[form.key, dimension.name] = Box(form, dimension, self.stock)
            self._guesses[form.key, dimension.name] = Guesses(box, self.suggestions)

    def relabel(self, form: FormState, dimension: Dimension) -> None:
        self.catch_up()
        key = form.key, dimension.name
        if dimension.is_idle:
            del self.boxes[key]
        else:
            self.boxes[key].relabel(dimension)
            self._guesses[key] = Guesses(self.boxes[key], self.suggestions)
        self.stock.keep_only([one.vocabulary for one in self.boxes.values()])

    def add(self, answer: Answer) -> None:
        self._backlog.append(answer)

    def catch_up(self) -> None:
        while self._backlog:
            self._study(self._backlog.popleft())
        self.cover.want(self.stock.index_waiting())
        self.cover.settle()

    def open_boxes(self, is_open: Callable[[FormState], bool]) -> list[Box]:
        return [box for box in self.boxes.values() if is_open(box.form) and not box.is_ignored]

    def proposals(self, is_open: Callable[[FormState], bool]) -> Iterator[Proposal]:
        boxes = self.open_boxes(is_open)
        sure = [proposal for box in boxes if (proposal := box.proposal())]
        yield from sure
        for key, splits in self._splits.items():
            if is_open(self._forms[key]):
                ignored = {name for (form, name), box in self.boxes.items() if form == key and box.is_ignored}
                yield from splits.proposals(self._new_share.value, ignored)
        for query, promise in self._loose.items():
            form = self._forms[query.form]
            if is_open(form) and form.is_free(step := form.runs[query].next_step):
                ceiling = 2 * self._new_share.value * form.page_size + 0.02
                effort = 2 if form.keeps_query and form.latest != query else 1
                yield Proposal(min(promise, ceiling) / effort, step)
        is_small = len(self.stock.seen) < _SMALL_SHOP
        may_miss = is_small or self.empty_pages < _EMPTY_SHARE * self.stock.clock
        # Failed guesses alone must not use up the patience while known words wait.
        if not sure or (may_miss and self._empty_lead < _EMPTY_LEAD):
            yield from self._gambles(boxes, has_words=bool(sure))

    def _gambles(self, boxes: Sequence[Box], has_words: bool) -> Iterator[Proposal]:
        for box in boxes:
            # Only a page tells whether a guess was good, so they are not sent side by side.
            if box.form.in_flight and not has_words:
                continue
            if proposal := self._guesses[box.form.key, box.dimension.name].proposal():
                yield proposal

    def _study(self, answer: Answer) -> None:
        query = answer.step.query
        form, splits = self._forms[query.form], self._splits[query.form]
        box, term = self._box_of(form, query)
        if box:
            if answer.step.number == 1 and not box.vocabulary.frequency(term):
                self.guessed += answer.new * (self.stock.clock > _OPENING)
                self._guesses[form.key, box.dimension.name].learn(answer)
            box.learn(term, answer)
        elif not answer.failed:
            self._page_loosely(answer)
        splits.learn(answer)
        self.cover.learn(box, answer.step, answer.records)
        first_seen = {key for key in answer.records if key not in self.stock.seen}
        self.novelties += len(first_seen - self.earlier)
        self.spare_pages += not answer.failed and self.earlier.isdisjoint(first_seen)
        self.empty_pages += not answer.records
        self._new_share.add(answer.new / form.page_size)
        self._empty_lead = 0 if answer.new else self._empty_lead + (-1 if answer.records else 1)
        # A page that comes round again is no sign that little is left.
        is_evidence = answer.new or (box and not form.runs[query].broken)
        self.stock.count_page(answer.records if is_evidence else ())
        if box:
            box.vocabulary.mark_hits(term, answer.records)
        if box and box.follow_reach():
            self.stock.keep_only([one.vocabulary for one in self.boxes.values()])
            self.cover.reconsider()
        shown = self._split_when_done(form, answer)
        if box and shown is not None and len(query.values) == 1 and not form.runs[query].broken:
            self.cover.saw_whole_answer(box, term, shown)

    def _box_of(self, form: FormState, query: Query) -> tuple[Box | None, str]:
        """The box and word of a query that asks one word, and otherwise only what the form requires."""
        if self._splits[form.key].owns(query):
            return None, ""
        optional = [
            (name, value)
            for name, value in query.values
            if name not in form.dimensions or not form.dimensions[name].required
        ]
        for name, value in (optional or query.values) if len(optional) <= 1 else ():
            box = self.boxes.get((form.key, name))
            if box and WORD.fullmatch(value) and box.asked.get(value, query) == query:
                return box, value
        return None, ""

    def _page_loosely(self, answer: Answer) -> None:
        query = answer.step.query
        before = self._loose.pop(query, answer.new)
        if answer.more and answer.records:
            self._loose[query] = 0.3 * before + 0.6 * answer.new + 0.001
            if len(self._loose) > _LOOSE_KEPT:
                del self._loose[min(self._loose, key=self._loose.__getitem__)]

    def _split_when_done(self, form: FormState, answer: Answer) -> list[int] | None:
        """Gives the query's records, once it has shown all its matches."""
        query = answer.step.query
        run = form.runs[query]
        shown = self._shown.setdefault(query, [])
        shown += answer.records
        is_last = run.ended and answer.step.number >= run.pages
        if is_last or answer.step.number == 1:
            capped = is_last and form.is_capped(run)
            records = list(filter(None, map(self.stock.record, shown))) if capped else []
            self._splits[form.key].split(run, records, capped)
        if is_last:
            del self._shown[query]
        return shown if is_last and not form.is_capped(run) else None
