"""How often each field of a rule was filled in a pass, and which have fallen. A job's counts carry the figures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import sqrt

from olera_scrapy.integrate.listings import Listing

PREFIX = "fill/"
COMPARED_PASSES = 5
# Shares of the usual rate: below the first a field has fallen, and below the second it has vanished.
_FALLEN, _VANISHED = 0.75, 0.5
# A rule's own rates come from a page or two, so only the all but complete loss of a field tells against them.
_LOST = 0.05
_ENOUGH = 5


@dataclass(frozen=True)
class FallenField:
    name: str
    usual: float
    now: float

    @property
    def has_vanished(self) -> bool:
        return self.now < _VANISHED * self.usual


def fill_counts(listings: Sequence[Listing], taught: Mapping[str, float]) -> Counter[str]:
    """`taught` has the rule's fields, each with the share of records that had it when the rule was made."""
    counts = Counter[str]()
    for name, share in taught.items():
        counts[f"{PREFIX}records/{name}"] = len(listings)
        counts[f"{PREFIX}taught/{name}"] = round(100 * share * len(listings))
        counts[f"{PREFIX}read/{name}"] = sum(name in listing.raw for listing in listings)
        counts[f"{PREFIX}kept/{name}"] = sum(name in listing.values for listing in listings)
    return counts


def fallen_fields(counts: Counter[str], earlier: Sequence[Counter[str]]) -> list[FallenField]:
    """Against the best of the `earlier` passes, or else against the rule."""
    fallen = []
    for key, records in sorted(counts.items()):
        if (name := key.removeprefix(f"{PREFIX}records/")) == key or not records:
            continue
        read, kept = (counts[f"{PREFIX}{kind}/{name}"] / records for kind in ("read", "kept"))
        best = max(
            (one[f"{PREFIX}kept/{name}"] / one[key] for one in earlier if one[key] >= _ENOUGH), default=0
        )
        taught = counts[f"{PREFIX}taught/{name}"] / 100 / records
        if kept < _FALLEN * best and _is_no_chance(best, kept, records):
            fallen.append(FallenField(name, best, kept))
        elif read < _LOST * taught and _is_no_chance(taught, read, records):
            fallen.append(FallenField(name, taught, read))
    return fallen


def _is_no_chance(usual: float, now: float, records: int) -> bool:
    return (usual - now) * records > 3 * sqrt(records * usual * (1 - usual) + 1)
