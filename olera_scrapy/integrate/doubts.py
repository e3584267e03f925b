"""Why a merge, or the lack of one, is worth a look."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations, product

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.integrate.books import NEVER
from olera_scrapy.integrate.clusters import listed_apart
from olera_scrapy.integrate.identifiers import identifier_of
from olera_scrapy.integrate.listings import StoredListing
from olera_scrapy.integrate.matching import matcher_for

_MOST_COMPARED = 20
"""Of the different descriptions in one book."""


@dataclass(frozen=True)
class Comparison:
    a: StoredListing
    b: StoredListing
    evidence: dict[str, float]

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
        """The weakest link of a book, if it is weak. Two listings that the user has `vouched` for are no doubt."""
        described = self._described(listings, vouched)
        compared = [self._compare(a, b) for a, b in combinations(described, 2)]
        doubtful = []
        for listing, _ in described:
            own = [it for it in compared if listing is it.a or listing is it.b]
            if not own or listing.id in vouched:
                continue
            if name := self._name(listing):
                twins = [it for it in own if self._name(it.a) == self._name(it.b) == name]
                doubtful += [it for it in twins if self._contradict(it)]
            elif (best := max(own, key=lambda it: it.score)).score < self._matcher.sure:
                doubtful.append(best)
        return min(doubtful, key=lambda it: it.score, default=None)

    def conflict(self, one: Sequence[StoredListing], other: Sequence[StoredListing]) -> Comparison:
        """Of the listings that give both the identifier and a name."""
        field = self._domain.name_field
        named = (
            [it for it in some if self._name(it) and field in it.values] or some for some in (one, other)
        )
        return self._between(*named)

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

    def _contradict(self, twins: Comparison) -> bool:
        """Under one identifier only other names count, and only for books: shops name products as they please."""
        titled = all(self._domain.name_field in it.values for it in (twins.a, twins.b))
        is_book = self._domain.fields[self._identifier].kind == "isbn"
        return titled and is_book and twins.score < NEVER / 2

    def _described(
        self, listings: Sequence[StoredListing], vouched: set[int]
    ) -> list[tuple[StoredListing, Hashable]]:
        """One listing for all that one site describes alike."""
        found: dict[Hashable, tuple[StoredListing, Hashable]] = {}
        for each in sorted(listings, key=lambda it: (it.id not in vouched, it.id)):
            raw: Record = (each.detail_raw or {}) | each.raw
            profile = self._matcher.profile(each.values, raw)
            name = self._name(each)
            found.setdefault((name or each.site, profile), (each, profile))
        return sorted(found.values(), key=lambda it: bool(self._name(it[0])))[:_MOST_COMPARED]

    def _compare(self, a: tuple[StoredListing, Hashable], b: tuple[StoredListing, Hashable]) -> Comparison:
        evidence = self._matcher.evidence(a[1], b[1])
        left, right = self._name(a[0]), self._name(b[0])
        if left and right:
            label = "ISBN" if self._identifier == "isbn" else self._identifier
            evidence = {f"the same {label}" if left == right else f"another {label}": 0.0} | evidence
        return Comparison(a[0], b[0], evidence)
