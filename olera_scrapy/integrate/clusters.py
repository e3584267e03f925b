"""Sorting listings without an identifier into books.

The result depends on the listings alone, never on their ids or on the order in which they came.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import product

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.integrate.matching import matcher_for, total_evidence

_CERTAIN = float("inf")


@dataclass(frozen=True)
class Member:
    id: int
    site: str
    values: Record
    raw: Record
    keys: frozenset[int]
    home: int = 0
    """The book that an identifier or a decision has given it."""
    origins: frozenset[object] = frozenset()
    """What it shares with other versions of itself."""


@dataclass(eq=False)
class Cluster:
    """Listings without an identifier that are one book, and the book that they join if there is one."""

    home: int
    ids: list[int] = field(default_factory=list)


def cluster(members: Sequence[Member], domain: Domain) -> Iterator[Cluster]:
    """Each listing without a home is in one of the clusters. Only those that share a key can match."""
    by_key: dict[int, list[Member]] = defaultdict(list)
    for member in members:
        for key in member.keys:
            by_key[key].append(member)
    placed: set[int] = set()
    for first in members:
        if first.home or first.id in placed:
            continue
        # Groups are settled one by one, so that it does not matter which others came along.
        group, keys = {first.id: first}, set(first.keys)
        waiting = list(keys)
        while waiting:
            for member in by_key[waiting.pop()]:
                group[member.id] = member
                if not member.home:
                    waiting += member.keys - keys
                    keys |= member.keys
        placed.update(group)
        yield from _settle(group.values(), domain) if len(group) > 1 else [Cluster(0, [first.id])]


def _settle(group: Iterable[Member], domain: Domain) -> Iterator[Cluster]:
    """Joins the surest pairs first, as long as all in a cluster match each other."""
    matcher = matcher_for(domain)
    members = sorted(
        group,
        key=lambda member: json.dumps([member.site, member.values, member.raw], sort_keys=True, default=str),
    )
    kinds: dict[Hashable, int] = {}
    kind_of = [kinds.setdefault(matcher.profile(member.values, member.raw), len(kinds)) for member in members]
    profiles = list(kinds)

    @cache
    def compare(a: int, b: int) -> float:
        return total_evidence(matcher, profiles[a], profiles[b])

    @cache
    def score(a: int, b: int) -> float:
        # What the user decided about a listing holds for its next version.
        if members[b].home and members[a].origins & members[b].origins:
            return _CERTAIN
        if members[a].site == members[b].site and listed_apart(members[a].values, members[b].values, domain):
            return -1.0
        return compare(*sorted((kind_of[a], kind_of[b])))

    loose = [n for n, member in enumerate(members) if not member.home]
    fits: dict[int, dict[int, float]] = {n: {} for n in loose}
    for a, (b, other) in product(loose, enumerate(members)):
        if other.home and members[a].keys & other.keys and score(a, b) > fits[a].get(other.home, 0):
            fits[a][other.home] = score(a, b)

    homes: dict[int, list[int]] = {n: [n] for n in loose}
    named: dict[int, list[int]] = defaultdict(list)
    for a in sorted(loose, key=lambda n: -max(fits[n].values(), default=0)):
        best = [name for name, fit in fits[a].items() if fit == max(fits[a].values())]
        # A listing that fits two editions equally well is given to neither.
        if len(best) == 1 and (fits[a][best[0]] == _CERTAIN or all(score(a, b) > 0 for b in named[best[0]])):
            named[best[0]].append(a)
            del homes[a]

    pairs = [(a, b) for a, b in product(homes, homes) if a < b and members[a].keys & members[b].keys]
    pairs = [pair for pair in pairs if score(*pair) > 0]
    # Nor does an omnibus join one of two volumes that each have its title and a subtitle.
    ties: dict[tuple[int, float], list[int]] = defaultdict(list)
    for a, b in pairs:
        ties[a, score(a, b)].append(b)
        ties[b, score(a, b)].append(a)
    torn = {
        tie
        for tie, (first, *others) in ties.items()
        if any(compare(*sorted((kind_of[first], kind_of[other]))) <= 0 for other in others)
    }
    pairs = [(a, b) for a, b in pairs if torn.isdisjoint([(a, score(a, b)), (b, score(a, b))])]
    for a, b in sorted(pairs, key=lambda pair: -score(*pair)):
        if homes[a] is not homes[b] and all(score(x, y) > 0 for x in homes[a] for y in homes[b]):
            joined = homes[a] + homes[b]
            homes.update(dict.fromkeys(joined, joined))
    for home, numbers in named.items():
        yield Cluster(home, [members[n].id for n in numbers])
    for n, numbers in homes.items():
        if n == numbers[0]:
            yield Cluster(0, [members[n].id for n in numbers])


def listed_apart(a: Record, b: Record, domain: Domain) -> bool:
    """A site spells each of its books one way, so a difference that two sites might have is real here."""
    for name in a.keys() & b.keys() & domain.fields.keys():
        about = domain.fields[name]
        if a[name] == b[name] or about.role == "offer":
            continue
        left, right = (" ".join(as_list(values[name])) for values in (a, b))
        if about.kind == "date" and not (left.startswith(right) or right.startswith(left)):
            return True
        is_exact = about.role in ("name", "creator") or about.kind in ("count", "decimal")
        if is_exact and folded_words(left) != folded_words(right):
            return True
    return False
