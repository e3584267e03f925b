"""Fields that a rule finds far less often than when it was made."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import log

from olera_scrapy.discovery.bibliographic import reads_standard
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.values import normalise
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Extractor, LearnedExtractor, RecordExtractor

_CHANCE = 0.02
_LEAST_REMNANTS = 3
_FULLEST = 0.9
"""A field that every training record had is still missing now and then."""


def faded_fields(extractor: RecordExtractor, records: Sequence[Record], domain: Domain) -> list[str]:
    """A sentence for each field that has vanished from `records`, or is in half as many as usual at most."""
    reasons, total = [], len(records)
    for name in extractor.fields if records else ():
        profile, kind = (
            extractor.profiles.get(name),
            domain.fields[name].kind if name in domain.fields else "",
        )
        # A standard's rule has a path for every field, whether this catalogue fills it or not.
        if not profile and name != domain.name_field and reads_standard(extractor):
            continue
        usual, count = profile.fill if profile else _FULLEST, sum(name in record for record in records)
        # "Ask us" is no price.
        if profile and profile.shape.get(kind, 0) > 0.5:
            usual *= profile.shape[kind]
            count = sum(bool(normalise({name: record.get(name)}, domain)) for record in records)
        # Rare fields come in clusters, so only their absence says anything.
        most = total * usual / 2 if profile and usual >= 0.5 else 0
        if usual and count <= most and _is_beyond_chance(count / total, min(usual, _FULLEST), total):
            what = f"is in only {count} of" if count else "has vanished: it is in none of"
            before = f" ({usual:.0%} had it when the rule was made)" if profile else ""
            reasons.append(f"{name} {what} {total} records{before}")
    return reasons


def remnants(extractor: RecordExtractor, page: Page, domain: Domain) -> list[Record]:
    """What is left of records that have lost so much that the rule no longer takes them for any."""
    if not isinstance(extractor, LearnedExtractor) or extractor.single:
        return []
    loose = Extractor(tuple(replace(it, threshold=it.threshold / 2) for it in extractor.templates))
    records = [record for record in loose.extract(page) if domain.name_field in record]
    return records if len(records) >= _LEAST_REMNANTS else []


def _is_beyond_chance(share: float, usual: float, total: int) -> bool:
    """By Chernoff's bound on the binomial tail, which is exact for a share of 0."""
    pairs = ((share, usual), (1 - share, 1 - usual))
    return total * sum(seen * log(seen / expected) for seen, expected in pairs if seen) > -log(_CHANCE)
