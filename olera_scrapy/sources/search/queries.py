"""Between the planner and the database: its first words, and its steps as entries of the ledger."""

from collections import Counter
from dataclasses import replace

from olera_scrapy.domain.text import words
from olera_scrapy.harvest.context import Context
from olera_scrapy.planner import Planner, Query, Step
from olera_scrapy.store.label_values import SEED, USER
from olera_scrapy.store.ledger import Entry

SAMPLED_VALUES = 3000
SUGGESTED_WORDS = 200


def entry_of(step: Step) -> Entry:
    return Entry(step.query.form, step.query.values, step.number)


def step_of(entry: Entry) -> Step:
    return Step(Query(entry.form or "", entry.query), entry.number or 1)


def new_planner(context: Context) -> Planner:
    """It has the domain's seeds, but for those that the user has removed from the label-value table."""
    table, concepts = context.stores.label_values, {}
    for name, concept in context.domain.concepts.items():
        kept = {*table.given(name, SEED), *table.given(name, USER)}
        concepts[name] = replace(concept, seeds=tuple(seed for seed in concept.seeds if seed in kept))
    return Planner(replace(context.domain, concepts=concepts))


def suggest_stored_values(planner: Planner, context: Context) -> None:
    """The user's values, and the commonest words of other crawls."""
    table = context.stores.label_values
    for concept in context.domain.concepts:
        if given := table.given(concept, USER):
            planner.suggest(concept, given, first=True)
        harvested = table.harvested(concept, SAMPLED_VALUES)
        common = Counter(word for value in harvested for word in set(words(value)))
        planner.suggest(concept, [word for word, _ in common.most_common(SUGGESTED_WORDS)])
