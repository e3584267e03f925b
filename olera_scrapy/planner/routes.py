"""The cheap routes through one form: the blank query, a wildcard, a partition, a single letter."""

import math
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace

from olera_scrapy.planner.form_state import FormState
from olera_scrapy.planner.network import RecentMean
from olera_scrapy.planner.partition import Part, cut
from olera_scrapy.planner.steps import Answer, Proposal, Query, Run, Step

_WILDCARDS = "%*"
_COMMONEST_LETTER = "e"
_REFUSALS = 3
_PARTS_AT_ONCE = 16
# The share of a page that must be new for a route to go on without competing with words.
_RICH = 0.3
# A field that leaves this share of the records under one choice is no help in cutting.
_LOPSIDED = 0.7


class Routes:
    """Follows from the form's runs alone, so it is right whoever fetched the pages."""

    def __init__(self, form: FormState) -> None:
        self._form = form
        self.root: Run | None = None
        """The query that asks for everything, if the site takes one."""
        self.listed_all = False
        """Whether a query, or every part of a partition, was paged to its end with no sign of a cap."""
        self._listings = self._listing_queries()
        self._listing = next(self._listings, None)
        self._parts: deque[Part] = deque()
        self._uncut: list[Part] = []
        self._own: dict[Query, Part] = {}
        self._has_gap = False
        self._useless: set[str] = set()
        self._refusals: Counter[str] = Counter()
        self._first_pages: dict[str, set[tuple[int | None, int | None]]] = {}
        self._repeats: Counter[str] = Counter()
        self._yield = RecentMean(1.0, memory=0.9)
        self._letter = self._in_widest_box(_COMMONEST_LETTER, repeat=False)
        if self._listing is None:
            self._start_partition()

    @property
    def is_leading(self) -> bool:
        """Whether a route is under way that any other query would only repeat."""
        self._advance()
        if self._listing is not None:
            return True
        if self._parts:
            return self._yield.value >= _RICH or not self._form.boxes
        return self._letter is not None

    def proposal(self) -> Proposal | None:
        promise = math.inf if self.is_leading else self._yield.value * self._form.page_size
        steps = (self._next_step(query) for query in self._open_queries())
        return next((Proposal(promise, step) for step in steps if self._form.is_free(step)), None)

    def learn(self, answer: Answer) -> None:
        if part := self._own.get(answer.step.query):
            self._yield.add(answer.new / self._form.page_size)
            if self._is_lopsided(part):
                self._useless.add(part.cut_by)
                self._has_gap = True
        self._advance()

    def _is_lopsided(self, part: Part) -> bool:
        """Whether words would empty the part's whole sooner than its siblings and their parts would."""
        form, run = self._form, self._form.runs[part.query]
        if part.span or not form.boxes or form.dimensions[part.cut_by].required or not form.is_capped(run):
            return False
        is_last_cut = not cut(form, part, 2, self._useless)
        return is_last_cut and (form.total(run) or 0) > _LOPSIDED * (part.whole or math.inf)

    def reconsider(self) -> None:
        """New choices may cut a part that could not be cut before."""
        parts, self._uncut = self._uncut, []
        for part in parts:
            self._cut(part)

    def _open_queries(self) -> list[Query]:
        if self._listing is not None:
            return [self._listing]
        if not self._parts:
            return [self._letter] if self._letter else []
        # One at a time, until the site has shown that it heeds the field.
        proven = self._parts[0].cut_by in self._first_pages and not self._form.keeps_query
        count = min(len(self._parts), _PARTS_AT_ONCE if proven else 1)
        return [self._parts[index].query for index in range(count)]

    def _next_step(self, query: Query) -> Step:
        run = self._form.runs.get(query)
        return run.next_step if run else Step(query)

    def _listing_queries(self) -> Iterator[Query]:
        if not self._form.missing({}):
            yield Query(self._form.key)
        for wildcard in _WILDCARDS:
            query = self._in_widest_box(wildcard, repeat=True)
            if query and not any(self._form.dimensions[name].choices for name, _ in query.values):
                yield query

    def _in_widest_box(self, character: str, repeat: bool) -> Query | None:
        form = self._form
        boxes = [box for box in form.boxes if repeat or box.min_length <= 1]
        if not boxes:
            return None
        box = max(boxes, key=lambda box: (box.required, [f.role for f in form.fields(box)].count("name")))
        text = character * max(box.min_length, 1)
        return form.completed({box.name: text}, {}, filler=text)

    def _advance(self) -> None:
        runs = self._form.runs
        while self._listing is not None:
            run = runs.get(self._listing)
            if run and run.shown:
                self.root = run
            if run is None or not run.ended:
                return
            self._listing = None if run.shown else next(self._listings, None)
            if run.shown and not self._form.is_capped(run):
                self.listed_all, self._letter = True, None
            elif self._listing is None:
                self._start_partition()
        while settled := [
            part
            for part in (self._parts[index] for index in range(min(len(self._parts), _PARTS_AT_ONCE)))
            if self._is_settled(part)
        ]:
            for part in settled:
                self._parts.remove(part)
                self._settle(part)
            if not self._parts:
                self.listed_all = not (self._has_gap or self._uncut)
                self._letter = None if self._first_pages else self._letter
        run = runs.get(self._letter) if self._letter else None
        if run and (run.ended or (run.pages and run.last_new < self._form.page_size / 2)):
            self._letter = None

    def doubt(self) -> None:
        """Records have turned up that the listing did not show, so it was not complete after all."""
        self.listed_all = False
        if self.root is None or self._own:
            return
        if self.root.pages > 1 or self.root.shown >= self._form.page_size:
            self._form.cap = self._form.cap or self.root.shown
        else:
            # One short page was a selection of the shop's own, not a listing.
            self.root, self._listing = None, next(self._listings, None)
            self._letter = self._in_widest_box(_COMMONEST_LETTER, repeat=False)
        if self._listing is None:
            self._start_partition()

    def _start_partition(self) -> None:
        # Where everything can be asked for and is capped, a letter would be capped as well.
        self._letter = None if self.root else self._letter
        if self.root or not any(box.required for box in self._form.boxes):
            self._cut(Part(self.root.query if self.root else Query(self._form.key)))

    def _is_settled(self, part: Part) -> bool:
        if part.cut_by in self._useless or self._form.missing(dict(part.query.values)):
            return True
        run = self._form.runs.get(part.query)
        if run is None:
            return False
        # The pages of a capped part are better spent on its own parts, if it has any.
        return run.ended or (self._form.is_capped(run) and bool(cut(self._form, part, 2, self._useless)))

    def _settle(self, part: Part) -> None:
        run = self._form.runs.get(part.query)
        if part.cut_by in self._useless:
            return
        # The choices of a required field may have come only with the asking.
        if run is None or self._form.missing(dict(part.query.values)):
            self._cut(part)
        elif not self._is_heeded(part, run):
            self._useless.add(part.cut_by)
            self._cut(self._whole_of(part))
        elif self._form.is_capped(run):
            self._cut(part)
        else:
            self._has_gap |= run.broken

    def _whole_of(self, part: Part) -> Part:
        dropped = {part.cut_by, part.span.high if part.span else ""}
        return Part(
            Query(part.query.form, tuple(pair for pair in part.query.values if pair[0] not in dropped))
        )

    def _is_heeded(self, part: Part, run: Run) -> bool:
        """False once the field has proved to be refused on its own, or to change nothing."""
        name = part.cut_by
        if not run.shown:
            self._refusals[name] += 1
            if name in self._first_pages or (self.root and not run.broken):
                return True
            is_whole_range = part.span is not None and self.root is None
            return self._refusals[name] < (1 if is_whole_range else _REFUSALS) or not self._form.boxes
        seen = self._first_pages.setdefault(name, set())
        self._repeats[name] += (run.first_page, run.total) in seen
        seen.add((run.first_page, run.total))
        return self._repeats[name] < max(2 * len(seen), 4 if part.span else 2)

    def _cut(self, part: Part) -> None:
        run = self._form.runs.get(part.query)
        total = self._form.total(run) if run else None
        pieces = None
        if run and run.shown:
            pieces = math.ceil(1.5 * total / (self._form.cap or run.shown)) if total else 4
        parts = cut(self._form, part, pieces, self._useless)
        self._parts.extendleft(reversed(parts))
        self._own.update((one.query, replace(one, whole=total)) for one in parts)
        if not parts:
            self._uncut.append(part)
