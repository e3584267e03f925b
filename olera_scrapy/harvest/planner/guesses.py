"""Words that no known record holds: the way in, and the only way to records that share no word."""

from __future__ import annotations

import string
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, zip_longest

from olera_scrapy.domain.model import Domain
from olera_scrapy.harvest.planner.box import Box
from olera_scrapy.harvest.planner.regression import RecentMean
from olera_scrapy.harvest.planner.steps import Answer, Offer, Step
from olera_scrapy.harvest.planner.terms import shape, text_terms

_INITIALS = "ajmsrcdelbhtpgkwfnviou"
_MOST_SUGGESTED = 2000


class Suggestions:
    """Values from outside the site, by concept. They are cut into words only when a guess is needed."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._values: dict[str, list[str]] = defaultdict(list)
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.version = 0

    def add(self, concept: str, values: Iterable[str]) -> None:
        self._values[concept].extend(values)
        self.version += 1

    def for_box(self, box: Box) -> list[str]:
        """The likeliest first, taking turns between the concepts that the box searches."""
        own, fields = box.dimension.concept, box.reach.fields
        if not fields and not box.reach.is_exact:
            fields = frozenset([self._domain.name_field])
        concepts = [
            concept
            for concept in self._domain.concepts.values()
            if concept.name == own or (concept.fields and fields.issuperset(concept.fields))
        ]
        lists = [[*concept.seeds] for concept in concepts]
        lists += [self._commonest(concept.name) for concept in concepts]
        kinds = {self._domain.fields[name].kind for name in fields}
        lists += [list(self._domain.fields[name].hints) for name in sorted(fields)]
        if "people" in kinds:
            lists.append(list(_INITIALS))
        if self._domain.name_field in fields:
            lists.append(["", "", *string.digits[1:]])
        if kinds == {"date"}:
            lists.append([str(year) for year in range(2025, 1949, -1)])
        return [term for term in dict.fromkeys(chain.from_iterable(zip_longest(*lists))) if term]

    def _commonest(self, concept: str) -> list[str]:
        counts = self._counts[concept]
        counts.update(term for value in self._values.pop(concept, []) for term in set(text_terms(value)))
        return sorted(counts, key=lambda term: (-counts[term], term))[:_MOST_SUGGESTED]


class Guesses:
    """The guesses for one box, which promise what the latest guesses gave."""

    def __init__(self, box: Box, suggestions: Suggestions) -> None:
        self.box, self._suggestions = box, suggestions
        self._yield = RecentMean(0.5 * box.form.page_size)
        self._terms: list[str] = []
        self._basis: object = None

    def learn(self, answer: Answer) -> None:
        self._yield.add(answer.new)

    def offer(self) -> Offer | None:
        box = self.box
        basis = self._suggestions.version, box.reach.fields
        if basis != self._basis:
            self._basis, self._terms = basis, self._suggestions.for_box(box)[::-1]
        acceptance = box.reach.acceptance
        for index in range(len(self._terms) - 1, -1, -1):
            term = self._terms[index]
            if not box.has_room_for(term) or box.holders(term) or acceptance[shape(term)] < 0.1:
                del self._terms[index]
            elif box.form.is_free(step := Step(box.query_for(term))):
                return Offer(self._yield.value, step)
        return None
