"""The planner of one site: cheap routes first, then the most promising page, until nothing new comes."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.planner import coverage
from olera_scrapy.planner.feedback import Feedback
from olera_scrapy.planner.form_state import FormState
from olera_scrapy.planner.routes import Routes
from olera_scrapy.planner.saturation import Saturation
from olera_scrapy.planner.steps import Answer, Query, Run, Step, is_round
from olera_scrapy.planner.user_values import UserValues

StopReason = Literal["whole stock", "saturated", "no more queries"]

_CHECKS = 4
_CHECKS_IF_ROUND = 12
_LEAST_SPARE_PAGES = 40
# An estimate reads much of the index, so a long crawl makes one only now and then.
_PAGES_AN_ESTIMATE = 200
_MUCH_GUESSED = 0.15
# For a blank query, some sites show their featured or newest records and count only those.
_LARGEST_SELECTION = 200
# Search engines stop at 10,000 or so. Checking far more would mean indexing all their words in memory.
_LARGEST_CAP = 50_000
# Any search meets new records in proportion to their number, so the page at which it stops paying is in proportion too.
_PAGES_A_NOVELTY = 3
_RECORDS_A_SPARE_PAGE = 50


class Planner:
    """Chooses result pages. Replaying `know` and `observe` rebuilds it after a restart.

    `patience` is how many pages in a row may bring nothing new before a site counts as saturated.
    A site with few records is given fewer. Unless the planner is `thorough`, a later pass, or a first one
    over a small shop, also ends once a further record costs too many pages.
    """

    def __init__(self, domain: Domain, *, patience: int = 100, thorough: bool = False) -> None:
        self._patience, self._is_thorough = patience, thorough
        self._forms: dict[str, FormState] = {}
        self._routes: dict[str, Routes] = {}
        self._feedback = Feedback(domain)
        self._user_values = UserValues(domain)
        self._early: deque[tuple[Step, tuple[int, ...], int | None, bool, str]] = deque()
        self._owed: list[Step] = []
        self._seen: set[int] = set()
        self._saturation = Saturation(self._patience)
        self._estimate: tuple[int, float | None] = (0, None)
        self._checks = 0
        self._wants_records = False

    def add_form(self, key: str, dimensions: Sequence[Dimension], page_size: int | None = None) -> None:
        """A form that is already known keeps what has been learned of it."""
        if key in self._forms:
            return
        form = self._forms[key] = FormState(key, dimensions, page_size, self._feedback.stock.domain)
        self._routes[key] = Routes(form)
        self._feedback.add_form(form)
        self._user_values.add_form(form)
        self._saturation = Saturation(self._patience)
        early, self._early = self._early, deque()
        for step, records, total, more, outcome in early:
            self.observe(step, records, total=total, more=more, outcome=outcome)

    def drop_form(self, key: str) -> None:
        if key in self._forms:
            self._forms[key].dropped = True

    def relabel(self, key: str, dimension: Dimension) -> None:
        """Says what an unknown box has proved to search."""
        form = self._forms[key]
        form.dimensions[dimension.name] = dimension
        self._feedback.relabel(form, dimension)
        self._user_values.place_anew()
        self._saturation = Saturation(self._patience)

    def completed(self, key: str, values: Mapping[str, str], record: Record) -> Query:
        """A query with `values`, and whatever else the form requires, that `record` would match."""
        return self._forms[key].completed(values, record)

    def set_choices(self, form: str, dimension: str, parent_value: str, choices: Sequence[str]) -> None:
        """Says what a dependent field offers when the field that it depends on has `parent_value`."""
        self._forms[form].dependent_choices[dimension, parent_value] = tuple(choices)
        self._routes[form].reconsider()

    def stay_on_query(self, form: str) -> None:
        """Says that the form keeps its query in the session, so that going back to one costs a request."""
        self._forms[form].keeps_query = True

    def suggest(self, concept: str, values: Iterable[str], *, first: bool = False) -> None:
        """Offers values whose words may be tried. With `first`, each is asked whole, before anything else."""
        if first:
            self._user_values.add(concept, values)
        else:
            self._feedback.suggestions.add(concept, values)

    def know(self, record: int, values: Record, *, earlier: bool = False) -> None:
        """Gives the fields of one of the site's records, or more of them. An `earlier` pass may have found it."""
        if earlier:
            self._feedback.earlier.add(record)
        self._feedback.stock.know(record, values)

    def observe(
        self,
        step: Step,
        records: Sequence[int],
        *,
        total: int | None,
        more: bool,
        outcome: str,
        former: Iterable[int] = (),
    ) -> None:
        """Reports a fetched page, whoever chose it. `outcome` is "results", "no-results" or "error".

        An error ends its query: release a page that is worth trying again.
        `former` are keys under which some of these records were reported before.
        """
        form = self._forms.get(step.query.form)
        if form is None:
            self._early.append((step, tuple(records), total, more, outcome))
            return
        form.in_flight.discard(step)
        run = form.runs.get(step.query) or form.runs.setdefault(step.query, Run(step.query))
        keys = tuple(records)
        before = len(self._seen)
        self._seen.difference_update(former)
        self._seen.update(keys)
        new = max(len(self._seen) - before, 0)
        known = run.early.get(step.number)
        if not run.has(step.number) and (known is None or known.failed):
            run.early[step.number] = Answer(step, keys, new, total, more, outcome == "error" and not keys)
        # After a kill, a page may be stored while the one before it is not: that one is then asked again.
        while answer := run.early.pop(run.pages + 1, None):
            self._learn(form, run, answer)

    def _learn(self, form: FormState, run: Run, answer: Answer) -> None:
        # Only the planner's own best bets say anything about saturation.
        is_bet = not (answer.failed or self._leader() or self._user_values.includes(run.query))
        run.add(answer)
        form.learn(run, answer)
        self._check_listing(run, answer)
        self._routes[form.key].learn(answer)
        self._feedback.add(answer)
        # Where guesses find much, records come in rare lumps, and a poor stretch says little.
        is_lumpy = self._feedback.guessed > _MUCH_GUESSED * len(self._seen)
        thrifty = not (self._is_thorough or is_lumpy or self._feedback.earlier or self._is_listed())
        self._saturation.add(answer.new, len(self._seen), is_bet=is_bet, thrifty=thrifty)

    def choose(self, allowed: Callable[[str], bool] | None = None) -> Step | None:
        """The next page to fetch, now marked as in flight. None if nothing is worth asking now."""
        step = self._best(lambda form: not form.dropped and (allowed is None or allowed(form.key)))
        if step:
            self.claim(step)
        return step

    def claim(self, step: Step) -> None:
        """Says that another job is fetching a page."""
        if form := self._forms.get(step.query.form):
            form.in_flight.add(step)
            self._owed = [owed for owed in self._owed if owed != step]

    def release(self, step: Step) -> None:
        """Says that a page in flight was not fetched after all. It is chosen again, even at saturation."""
        if form := self._forms.get(step.query.form):
            form.in_flight.discard(step)
            self._owed.append(step)

    @property
    def wants_records(self) -> bool:
        """False while the site is being listed, and no words are needed. Once True it stays so."""
        if not self._wants_records and self._forms:
            self._wants_records = not (self._leader() or self._has_whole_stock())
        return self._wants_records

    @property
    def unplaced_values(self) -> list[tuple[str, str]]:
        """The concept and value of each `first` suggestion that `choose` found no form to take."""
        return list(self._user_values.unplaced)

    @property
    def stop_reason(self) -> StopReason | None:
        """Why nothing more is worth asking. None while something is, or while a page is in flight."""
        if any(form.in_flight for form in self._live_forms()) or self._best(lambda form: not form.dropped):
            return None
        if self._has_whole_stock():
            return "whole stock"
        is_dry = self._saturation.is_reached or self._has_looked_enough()
        return "saturated" if self._seen and is_dry else "no more queries"

    @property
    def unlisted(self) -> int:
        """By how many a listing that is taken for the whole stock fell short of the site's own count."""
        roots = [(self._forms[key], one.root) for key, one in self._routes.items() if one.root]
        short = ((form.total(root) or 0) - max(root.shown, len(self._seen)) for form, root in roots)
        return max(0, min(short, default=0)) if self._has_whole_stock() else 0

    def coverage(self) -> float | None:
        """The estimated share of the site's records that have been seen. None if there is no telling."""
        if self._has_whole_stock():
            return len(self._seen) / (len(self._seen) + self.unlisted) if self._seen else 1.0
        if total := self._stated_stock():
            return min(len(self._seen) / total, 1.0)
        if not self.wants_records:
            return None
        self._feedback.catch_up()
        clock, (then, share) = self._feedback.stock.clock, self._estimate
        if share is None or clock > then + then // _PAGES_AN_ESTIMATE:
            self._estimate = clock, coverage.estimate(self._feedback)
        return self._estimate[1]

    def _best(self, is_open: Callable[[FormState], bool]) -> Step | None:
        for owed in self._owed:
            if is_open(form := self._forms[owed.query.form]) and form.is_free(owed):
                return owed
        if step := self._user_values.first_page(is_open):
            return step
        if self._has_whole_stock():
            return None
        if leader := self._leader():
            proposal = self._routes[leader.key].proposal() if is_open(leader) else None
            return proposal.step if proposal else None
        if step := self._user_values.later_page(is_open):
            return step
        if self._saturation.is_reached:
            return None
        self._feedback.catch_up()
        if self._is_listed() and (step := self._check(is_open)):
            in_flight = sum(len(form.in_flight) for form in self._live_forms())
            return step if self._checks + in_flight < self._checks_needed() else None
        if covering := self._feedback.cover.proposal(self._feedback.open_boxes(is_open)):
            proposals = [covering]
        elif self._has_looked_enough():
            return None
        else:
            proposals = list(self._feedback.proposals(is_open))
        proposals += filter(
            None, (self._routes[key].proposal() for key, form in self._forms.items() if is_open(form))
        )
        return max(proposals, key=lambda proposal: proposal.promise).step if proposals else None

    def _live_forms(self) -> list[FormState]:
        return [form for form in self._forms.values() if not form.dropped]

    def _leader(self) -> FormState | None:
        """The form whose cheap route is under way. While a listing awaits its check, no other starts."""
        if self._is_listed():
            return None
        return next((form for form in self._live_forms() if self._routes[form.key].is_leading), None)

    def _has_looked_enough(self) -> bool:
        """Whether a later pass has spent on new records what those that it has met are worth."""
        feedback = self._feedback
        least = max(_LEAST_SPARE_PAGES, len(feedback.earlier) // _RECORDS_A_SPARE_PAGE)
        earned = _PAGES_A_NOVELTY * (feedback.novelties + len(feedback.cover.wanted))
        return bool(feedback.earlier) and not self._is_thorough and feedback.spare_pages >= least + earned

    def _is_listed(self) -> bool:
        return any(routes.listed_all for routes in self._routes.values())

    def _stated_stock(self) -> int | None:
        """The total of a query for everything, in records and not offers, unless more have been seen."""
        roots = [(self._forms[key], routes.root) for key, routes in self._routes.items() if routes.root]
        totals = (form.stock(root) * root.distinct // root.shown for form, root in roots)
        total = max(totals, default=0)
        return total if total >= 0.98 * len(self._seen) and total > 0 else None

    def _has_whole_stock(self) -> bool:
        is_checked = self._checks >= self._checks_needed() or self._saturation.is_reached
        if self._is_listed() and (is_checked or not self._can_check()):
            return True
        return any(self._is_confirmed(self._forms[key], routes.root) for key, routes in self._routes.items())

    def _is_confirmed(self, form: FormState, root: Run | None) -> bool:
        """Whether the blank query's total has been reached, and is not itself a cap or a selection."""
        if root is None or not root.ended or root.query.values or form.total(root) != len(self._seen):
            return False
        total = len(self._seen)
        fills_its_pages = root.shown == total and total % form.page_size == 0
        return total > (_LARGEST_CAP if is_round(total) or fills_its_pages else _LARGEST_SELECTION)

    def _checks_needed(self) -> int:
        roots = (routes.root for routes in self._routes.values() if routes.root)
        return _CHECKS_IF_ROUND if any(is_round(root.shown) for root in roots) else _CHECKS

    def _can_check(self) -> bool:
        """A listing that cannot be checked by words is believed, unless it ended at a round number."""
        if any(not box.reach.is_exact for box in self._feedback.boxes.values()):
            return True
        return is_round(len(self._seen)) and self._stated_stock() is None

    def _check(self, is_open: Callable[[FormState], bool]) -> Step | None:
        boxes = self._feedback.open_boxes(is_open)
        boxes.sort(key=lambda box: -len(box.vocabulary.terms))
        return next(filter(None, (box.check_word() for box in boxes)), None)

    def _check_listing(self, run: Run, answer: Answer) -> None:
        """Counts the queries that bear a finished listing out, or drops the claim if one does not."""
        if not self._is_listed():
            return
        if answer.new or (run.total or 0) > len(self._seen):
            self._checks = 0
            for routes in self._routes.values():
                if routes.listed_all:
                    routes.doubt()
        elif run.ended and run.shown and not self._forms[run.query.form].is_capped(run):
            self._checks += 1
