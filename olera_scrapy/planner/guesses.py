"""Words that no known record holds: the way in, and the only way to records that share no word."""

import heapq
import string
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest

from olera_scrapy.domain.model import Domain
from olera_scrapy.planner.box import Box
from olera_scrapy.planner.steps import Answer, Proposal, Step
from olera_scrapy.planner.terms import Language, languages, shape, text_terms

_INITIALS = "ajmsrcdelbhtpgkwfnviou"
# Newer years turn up in the records that the other guesses find.
_YEARS = range(2025, 1949, -1)
_TRUSTED_GUESSES = 20
_QUICKLY_RANKED = 10_000
_MOST_SUGGESTED = 2000


def _in_turns(lists: Iterable[Sequence[str]]) -> list[str]:
    return [term for term in dict.fromkeys(chain.from_iterable(zip_longest(*lists))) if term]


def _spoken(box: Box) -> tuple[Language, ...]:
    """The languages whose common words the site's records use most. All of them, until that shows."""
    scores = [sum(box.vocabulary.frequency(term) for term in (*one.words, *one.names)) for one in languages()]
    least = 0.5 * max(scores) if max(scores) >= 3 else 0
    return tuple(one for one, score in zip(languages(), scores, strict=True) if score >= least)


class Suggestions:
    """Values from outside the site, by concept. They are cut into words only when a guess is needed."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._values: dict[str, list[str]] = defaultdict(list)
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._commonest: dict[str, list[str]] = {}
        self.version = 0

    def add(self, concept: str, values: Iterable[str]) -> None:
        self._values[concept].extend(values)
        # Ranking many words takes time, so then a trickle of values waits for company.
        if 10 * len(self._values[concept]) > len(self._counts[concept]) - _QUICKLY_RANKED:
            self._commonest.pop(concept, None)
            self.version += 1

    def for_box(self, box: Box, spoken: Sequence[Language]) -> list[str]:
        """The likeliest first, taking turns between the sources that suit the box."""
        names = set(box.reach.fields)
        if not names and not box.reach.is_exact:
            names = {self._domain.name_field}
        fields = [self._domain.fields[name] for name in sorted(names)]
        concepts = [
            concept
            for concept in self._domain.concepts.values()
            if concept.name == box.dimension.concept or (concept.fields and names.issuperset(concept.fields))
        ]
        lists: list[Sequence[str]] = [concept.seeds for concept in concepts]
        lists += [self._suggested(concept.name) for concept in concepts]
        lists += [field.hints for field in fields]
        # While the language is open, the commonest words of each take turns.
        if self._domain.name_field in names:
            lists += [_in_turns(one.words for one in spoken), ["", "", *string.digits[1:4]]]
        if any(field.kind == "people" for field in fields):
            lists += [_in_turns(one.names for one in spoken), _INITIALS]
        if [field.kind for field in fields] == ["date"]:
            lists.append([str(year) for year in _YEARS])
        native = {term for one in spoken for term in (*one.words, *one.names)}
        foreign = {term for one in languages() for term in (*one.words, *one.names)} - native
        terms = sorted(_in_turns(lists), key=lambda term: term in foreign and term not in _INITIALS)
        if names and not box.stock.seen:
            # The label may be wrong, so once its likeliest guesses have failed, the other kind is tried.
            others = _in_turns((spoken[0].words[:3], spoken[0].names[:3]))
            terms = list(dict.fromkeys([*terms[:_TRUSTED_GUESSES], *others, *terms]))
        return terms

    def _suggested(self, concept: str) -> list[str]:
        if concept not in self._commonest:
            counts = self._counts[concept]
            for value in self._values.pop(concept, []):
                counts.update(dict.fromkeys(text_terms(value), 1))
            self._commonest[concept] = heapq.nlargest(_MOST_SUGGESTED, counts, key=counts.__getitem__)
        return self._commonest[concept]


class Guesses:
    """The guesses for one box, which promise what the latest guesses gave."""

    def __init__(self, box: Box, suggestions: Suggestions) -> None:
        self._box, self._suggestions = box, suggestions
        self._yields: list[int] = []
        self._terms: list[str] = []
        self._basis: object = None

    def learn(self, answer: Answer) -> None:
        self._yields.append(answer.new)

    @property
    def _promise(self) -> float:
        """The mean of the later half, with a hope that fades: each guess is less likely than the last."""
        recent = self._yields[len(self._yields) // 2 :]
        hope = 0.5 * self._box.form.page_size / (1 + len(self._yields))
        return (sum(recent) + max(hope, 0.5)) / (len(recent) + 1)

    def proposal(self) -> Proposal | None:
        box = self._box
        basis = self._suggestions.version, box.reach.fields, len(box.vocabulary.held).bit_length()
        if basis != self._basis:
            self._basis, self._terms = basis, self._suggestions.for_box(box, _spoken(box))[::-1]
        acceptance = box.reach.acceptance
        for index in range(len(self._terms) - 1, -1, -1):
            term = self._terms[index]
            if not box.has_room_for(term) or box.vocabulary.frequency(term) or acceptance[shape(term)] < 0.1:
                del self._terms[index]
            elif box.form.is_free(step := Step(box.query_for(term))):
                return Proposal(self._promise, step)
        return None
