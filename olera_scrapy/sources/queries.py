"""Between the planner and the database: its first words, and its steps as entries of the ledger."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from olera_scrapy.domain import Record
from olera_scrapy.domain.text import words
from olera_scrapy.harvest.context import Context
from olera_scrapy.planner import Planner, Query, Step
from olera_scrapy.store.label_values import SEED, USER
from olera_scrapy.store.ledger import DONE, FAILED, LEASED, Change, Entry

SAMPLED_VALUES = 3000
SUGGESTED_WORDS = 200


def entry_of(step: Step) -> Entry:
    return Entry(step.query.form, step.query.values, step.number)


def step_of(entry: Entry) -> Step:
    return Step(Query(entry.form or "", entry.query), entry.number or 1)


def is_shuffled(pages: Sequence[Sequence[int]]) -> bool:
    """Whether the order changed between the pages of one answer: for each record shown twice, one was not shown."""
    keys = [key for page in pages for key in page]
    if any(len(set(page)) < len(page) for page in pages):
        # A title has a record for each of its offers, and those may run on to the next page.
        pages = [
            [key for key in page if not (before and key == before[-1] == page[0])]
            for before, page in zip([(), *pages], pages, strict=False)
        ]
    return sum(len(set(page)) for page in pages) > len(set(keys))


def new_planner(context: Context) -> Planner:
    """It has the domain's seeds, but for those that the user has removed from the label-value table."""
    table, concepts = context.stores.label_values, {}
    for name, concept in context.domain.concepts.items():
        kept = {*table.given(name, SEED), *table.given(name, USER)}
        concepts[name] = replace(concept, seeds=tuple(seed for seed in concept.seeds if seed in kept))
    return Planner(replace(context.domain, concepts=concepts), thorough=bool(context.options.coverage))


class Informant:
    """Tells a planner the site's records, once it wants them. While a blank query lists the stock, it needs none."""

    def __init__(self, planner: Planner, context: Context) -> None:
        self._planner, self._context, self._has_begun = planner, context, False

    def begin(self) -> bool:
        """Whether the stored records were given just now."""
        if self._has_begun or not self._planner.wants_records:
            return False
        self._has_begun = True
        context, job = self._context, self._context.job
        for listing in context.stores.repository.listings(context.site):
            if not listing.gone:
                # What was imported before the first pass may be any part of the stock.
                is_earlier = job.pass_number > 1 and listing.found_at < job.pass_started
                self._planner.know(listing.key, listing.values, earlier=is_earlier)
        return True

    def tell(self, records: Iterable[tuple[int, Record]]) -> None:
        for key, values in records if self._has_begun else ():
            self._planner.know(key, values)

    def follow(self, change: Change) -> None:
        """All that another job's page means to the planner, but for what a finished one showed."""
        context, keys = self._context, change.result.listings
        if change.state in (LEASED, FAILED):
            self._planner.claim(step_of(change.entry))
        elif change.state != DONE:
            self._planner.release(step_of(change.entry))
        elif self._has_begun and keys:
            stored = context.stores.repository.listings(context.site, keys=keys)
            self.tell((listing.key, listing.values) for listing in stored)


def suggest_stored_values(planner: Planner, context: Context) -> None:
    """The user's values, and the commonest words of other crawls."""
    table = context.stores.label_values
    for concept in context.domain.concepts:
        if given := table.given(concept, USER):
            planner.suggest(concept, given, first=True)
        harvested = table.harvested(concept, SAMPLED_VALUES)
        common = Counter(word for value in harvested for word in set(words(value)))
        planner.suggest(concept, [word for word, _ in common.most_common(SUGGESTED_WORDS)])
