"""Why a merge, or the lack of one, is worth a look."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import inf

from olera_scrapy.domain.model import Domain
from olera_scrapy.integrate.books import NEVER
from olera_scrapy.integrate.clusters import listed_apart
from olera_scrapy.integrate.identifiers import identifier_of
from olera_scrapy.integrate.listings import StoredListing
from olera_scrapy.integrate.matching import matcher_for

_MOST_COMPARED = 30
"""Of the different descriptions in one book."""

_Alike = tuple[list[StoredListing], Hashable]
"""Listings, and the profile that they share."""


@dataclass(frozen=True)
class Comparison:
    a: StoredListing
    b: StoredListing
    evidence: dict[str, float]
    loose: tuple[int, ...] = ()
    """Of a doubtful merge: the listings that only this link holds in the book."""

    @property
    def score(self) -> float:
        return sum(self.evidence.values())

    @property
    def supporting(self) -> list[str]:
        return [text for text in self.evidence if not self._opposes(text)]

    @property
    def opposing(self) -> list[str]:
        return sorted(filter(self._opposes, self.evidence), key=self.evidence.__getitem__)

    def _opposes(self, text: str) -> bool:
        return not text.startswith(("the same", "nearly", "uncertain"))


class Doubts:
    def __init__(self, domain: Domain) -> None:
        self._domain, self._matcher = domain, matcher_for(domain)
        self._identifier = domain.field_for("identifier") or ""

    def within(self, listings: Sequence[StoredListing], vouched: set[int]) -> Comparison | None:
        """The weakest link that holds a book together, if it is weak. Those `vouched` for by the user hold."""
        described = self._described(listings, vouched)
        sides = {some[0].id: list(some) for some, _ in described}
        links = [self._compare(a, b) for a, b in combinations(described, 2)]
        weakest = None
        for link in sorted(links, key=lambda it: -self._strength(it, vouched)):
            one, other = sides[link.a.id], sides[link.b.id]
            if one is other:
                continue
            if self._strength(link, vouched) < self._matcher.sure:
                weakest = replace(link, loose=tuple(sorted(it.id for it in min(other, one, key=len))))
            one += other
            sides |= {it.id: one for it in other}
        return weakest

    def _strength(self, link: Comparison, vouched: set[int]) -> float:
        if link.a.id in vouched and link.b.id in vouched:
            return inf
        if not self._name(link.a) or self._name(link.a) != self._name(link.b):
            return link.score
        # Under one identifier only a contradiction counts, and only in books: shops name products as they please.
        is_book = self._domain.fields[self._identifier].kind == "isbn"
        return link.score if is_book and link.score < NEVER / 2 else inf

    def conflict(self, one: Sequence[StoredListing], other: Sequence[StoredListing]) -> Comparison:
        """Of the listings that give the identifier."""
        return self._between(*([it for it in some if self._name(it)] or some for some in (one, other)))

    def _between(self, one: Sequence[StoredListing], other: Sequence[StoredListing]) -> Comparison:
        """The likest listings of two books."""
        pairs = product(self._described(one, set()), self._described(other, set()))
        return max((self._compare(a, b) for a, b in pairs), key=lambda it: it.score)

    def near_miss(self, one: Sequence[StoredListing], other: Sequence[StoredListing]) -> Comparison | None:
        if all(any(map(self._name, listings)) for listings in (one, other)):
            return None
        found = self._between(one, other)
        if found.score > 0:
            is_own = found.a.site == found.b.site and listed_apart(
                found.a.values, found.b.values, self._domain
            )
            cause = "one site lists both" if is_own else "another listing, or a decision, stands in the way"
            found.evidence[cause] = 0.0
        return found if found.score >= self._matcher.near else None

    def _name(self, listing: StoredListing) -> str | None:
        return identifier_of(listing.values, self._domain)

    def _described(self, listings: Sequence[StoredListing], vouched: set[int]) -> list[_Alike]:
        """What one site, or one identifier, describes alike counts once."""
        found: dict[tuple[str, Hashable], list[StoredListing]] = defaultdict(list)
        named = [it for it in listings if self._domain.name_field in it.values]
        # A bare identifier would tie any two descriptions together.
        for each in sorted(named or listings, key=lambda it: (it.id not in vouched, it.id)):
            profile = self._matcher.profile(each.values, (each.detail_raw or {}) | each.raw)
            found[self._name(each) or each.site, profile].append(each)
        return [(some, profile) for (_, profile), some in found.items()][:_MOST_COMPARED]

    def _compare(self, one: _Alike, other: _Alike) -> Comparison:
        a, b, evidence = one[0][0], other[0][0], self._matcher.evidence(one[1], other[1])
        if self._name(a) and self._name(b):
            label = "ISBN" if self._identifier == "isbn" else self._identifier
            evidence = {
                f"the same {label}" if self._name(a) == self._name(b) else f"another {label}": 0.0
            } | evidence
        return Comparison(a, b, evidence)
