"""The choices by which results can be narrowed further, each with the number of books that it would leave.

A facet is counted under the other facets' choices and not under its own, so that one can change or add to it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from olera_scrapy.domain.model import Domain
from olera_scrapy.store.arrays import Array
from olera_scrapy.store.hits import OF_BOOKS, Hits
from olera_scrapy.store.narrowing import OPEN, Narrowing, facet_names, span_text

_MOST_CHOICES = 40
_SAMPLE = 2000


@dataclass(frozen=True)
class FacetChoice:
    text: str
    count: int
    chosen: bool
    narrowing: Narrowing
    """What choosing it leads to, or, if it is chosen, giving it up."""


def count_facets(hits: Hits, domain: Domain) -> dict[str, list[FacetChoice]]:
    counters = {"year": _years, "price": _prices}
    return {facet: counters.get(facet, _labels)(hits, facet) for facet in facet_names(domain)}


def _labels(hits: Hits, facet: str) -> list[FacetChoice]:
    labels = hits.column(facet)
    if facet in OF_BOOKS:
        counts = np.bincount(labels.compress(hits.books(but=facet)), minlength=1)
    else:
        # A book counts once, however many of its offers have the label.
        at = np.flatnonzero(hits.offers(but=facet) & (labels > 0))
        pairs = np.sort(hits.owner.take(at) << 32 | labels.take(at))
        counts = np.bincount(pairs.compress(np.diff(pairs, prepend=-1) > 0) & 0xFFFFFFFF, minlength=1)
    counts[0] = 0
    met = np.flatnonzero(counts)
    narrowing, chosen = hits.narrowing, hits.labels(facet)
    commonest = met[np.argsort(-counts[met], kind="stable")[:_MOST_CHOICES]].tolist()
    texts = hits.texts([*commonest, *chosen.values()])

    def choice(text: str, label: int) -> FacetChoice:
        others = tuple(it for it in chosen if it != text)
        only = {**narrowing.only, facet: others if text in chosen else (*others, text)}
        count = int(counts[label]) if 0 < label < len(counts) else 0
        return FacetChoice(texts.get(label, text), count, text in chosen, replace(narrowing, only=only))

    found = chosen | {texts[label]: label for label in commonest if label not in chosen.values()}
    return sorted(map(choice, found, found.values()), key=lambda it: (not it.chosen, -it.count, it.text))


def _years(hits: Hits, facet: str) -> list[FacetChoice]:
    """Decades, or the years of one, if no more is asked for or there."""
    asked, books = hits.narrowing.years, hits.books(but=facet)
    counts = np.bincount(hits.column("date").compress(books) // 10_000, minlength=1)
    years = (np.flatnonzero(counts[1:]) + 1).tolist()[::-1]
    decades = list(dict.fromkeys(year // 10 * 10 for year in years))
    within = [it for it in decades if len(decades) == 1 or all(it <= (end or -1) < it + 10 for end in asked)]
    spans = []
    for decade in decades:
        spans += [(decade, decade + 9)] * (len(decades) > 1)
        spans += [(year, year) for year in years if decade in within and decade <= year < decade + 10]
    return [
        FacetChoice(
            f"{low}s" if low < high else str(low),
            int(counts[max(low, 1) : high + 1].sum()),
            asked == (low, high),
            replace(hits.narrowing, years=OPEN if asked == (low, high) else (low, high)),
        )
        for low, high in spans
    ]


def _prices(hits: Hits, facet: str) -> list[FacetChoice]:
    offers, asked, found = hits.offers(but=facet), hits.narrowing, []
    edges = _edges(hits, offers)
    for span in zip([None, *edges], [*edges, None], strict=True) if edges else ():
        narrowing = replace(asked, prices=span)
        if count := hits.count(offers & hits.priced(narrowing)):
            chosen = asked.prices == span
            leads_to = replace(asked, prices=OPEN) if chosen else narrowing
            found.append(FacetChoice(span_text(span).capitalize(), count, chosen, leads_to))
    return found


def _edges(hits: Hits, offers: Array) -> list[float]:
    """Round amounts about the usual cost, which is another in yen than in pounds."""
    at = np.flatnonzero(offers & (hits.column("cost") > 0))
    units, costs = hits.costs(at[:: len(at) // _SAMPLE + 1])
    if not len(costs := costs[units == 0]):
        return []
    usual = math.floor(3 * math.log10(np.median(costs)))
    return [round((1, 2, 5)[it % 3] * 10.0 ** (it // 3), 6) for it in range(usual - 1, usual + 3)]
