"""Which page this job fetches next: the planner's choice, kept in step with the ledger and the other jobs."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import words
from olera_scrapy.harvest.context import Context
from olera_scrapy.planner import Planner, Query, Step
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.label_values import SEED, USER
from olera_scrapy.store.ledger import DONE, FAILED, LEASED, Entry, Ledger, Result

SAMPLED_VALUES = 3000
SUGGESTED_WORDS = 200


def entry_of(step: Step) -> Entry:
    return Entry(step.query.form, step.query.values, step.number)


def step_of(entry: Entry) -> Step:
    return Step(Query(entry.form or "", entry.query), entry.number or 1)


def _with_kept_seeds(context: Context) -> Domain:
    """The domain without the seeds that the user has removed from the label-value table."""
    concepts = {}
    for name, concept in context.domain.concepts.items():
        kept = {
            *context.stores.label_values.given(name, SEED),
            *context.stores.label_values.given(name, USER),
        }
        concepts[name] = replace(concept, seeds=tuple(seed for seed in concept.seeds if seed in kept))
    return replace(context.domain, concepts=concepts)


class Agenda:
    def __init__(self, context: Context, job: Job, ledger: Ledger) -> None:
        self._context, self._job, self._ledger = context, job, ledger
        self.planner = Planner(_with_kept_seeds(context))
        self.forms: set[str] = set()
        self._informed = False
        self.listed = False
        """Whether any page of this pass has held a record."""

    def suggest(self) -> None:
        """Give the planner the user's values, and the commonest words of other crawls."""
        table = self._context.stores.label_values
        for concept in self._context.domain.concepts.values():
            if given := table.given(concept.name, USER):
                self.planner.suggest(concept.name, given, first=True)
            harvested = table.harvested(concept.name, SAMPLED_VALUES)
            common = Counter(word for value in harvested for word in set(words(value)))
            self.planner.suggest(concept.name, [word for word, _ in common.most_common(SUGGESTED_WORDS)])

    def know(self, key: int, values: Record) -> None:
        if self._informed:
            self.planner.know(key, values)

    def observe(self, step: Step, result: Result) -> None:
        self.listed = self.listed or bool(result.listings)
        self.planner.observe(
            step, result.listings, total=result.total, more=result.more, outcome=result.outcome
        )

    def catch_up(self) -> bool:
        """Learn what earlier runs and other jobs have done in this pass. Returns whether that was anything."""
        changed = False
        for change in self._ledger.changes():
            changed = True
            if change.entry.form not in self.forms:
                continue
            step = step_of(change.entry)
            if change.state == DONE:
                self._recall(change.result.listings)
                self.observe(step, change.result)
            elif change.state in (LEASED, FAILED):
                self.planner.claim(step)
            else:
                self.planner.release(step)
        return changed

    def _recall(self, keys: Sequence[int]) -> None:
        if self._informed and keys:
            for listing in self._context.stores.repository.listings(self._context.site, keys=keys):
                self.planner.know(listing.key, listing.values)

    def take(self, allowed: Callable[[str], bool] | None = None) -> Step | None:
        """Lease the most promising page."""
        if self._job.others:
            self.catch_up()
        while step := self._choose(allowed):
            if self._ledger.lease(entry_of(step)):
                return step
            self.catch_up()
        return None

    def _choose(self, allowed: Callable[[str], bool] | None) -> Step | None:
        if self.planner.wants_records and not self._informed:
            self._informed = True
            for listing in self._context.stores.repository.listings(self._context.site):
                if not listing.gone:
                    self.planner.know(listing.key, listing.values)
        step = self.planner.choose(allowed)
        if step is None and self.planner.wants_records and not self._informed:
            return self._choose(allowed)
        return step
