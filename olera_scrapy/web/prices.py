"""A book's prices over time, as plots of steps: one for each currency, with a line for each offer."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

from olera_scrapy.store.changes import OfferHistory
from olera_scrapy.web.plot import ticks

MOST_LINES = 6
"""More cannot be told apart."""


@dataclass(frozen=True)
class PriceLine:
    label: str
    path: str
    end: tuple[float, float]


@dataclass(frozen=True)
class PricePlot:
    """Positions are percentages of the plot's area, from its top left corner."""

    currency: str
    lines: list[PriceLine]
    left_out: int
    span: tuple[float, float]
    y_ticks: list[tuple[int, float]]


@dataclass(frozen=True)
class _PriceSpan:
    start: float
    end: float
    price: float


def price_plots(offers: Sequence[tuple[str, OfferHistory]]) -> list[PricePlot]:
    """Each offer comes with its label. The first ones are drawn."""
    found: dict[str, dict[int, list[_PriceSpan]]] = defaultdict(lambda: defaultdict(list))
    for number, (_, offer) in enumerate(offers):
        for currency, stretch in _stretches(offer):
            found[currency][number].append(stretch)
    return [
        _plot(currency, [(offers[number][0], some) for number, some in lines.items()])
        for currency, lines in found.items()
    ]


def _stretches(offer: OfferHistory) -> Iterator[tuple[str, _PriceSpan]]:
    """A price holds until the next change, and the last one until the offer was last seen."""
    for step, following in pairwise([*offer.steps, None]):
        if step and step.state.price and step.change != "gone":
            end = following.at if following else max(offer.listing.seen_at, step.at)
            yield step.state.currency or "", _PriceSpan(step.at, end, float(step.state.price))


def _plot(currency: str, offers: list[tuple[str, list[_PriceSpan]]]) -> PricePlot:
    drawn = [stretch for _, some in offers[:MOST_LINES] for stretch in some]
    first, last = min(each.start for each in drawn), max(each.end for each in drawn)
    up = ticks(ceil(max(each.price for each in drawn)))

    def across(at: float) -> float:
        return round(100 * (at - first) / (last - first), 2) if last > first else 100

    def down(price: float) -> float:
        return round(100 - 100 * price / up[-1], 2)

    def line(label: str, stretches: list[_PriceSpan]) -> PriceLine:
        ends = [None, *(each.end for each in stretches)]
        path = " ".join(
            f"{'L' if each.start == before else 'M'}{across(each.start)},{down(each.price)} H{across(each.end)}"
            for before, each in zip(ends, stretches, strict=False)
        )
        return PriceLine(label, path, (across(stretches[-1].end), down(stretches[-1].price)))

    lines = [line(*offer) for offer in offers[:MOST_LINES]]
    return PricePlot(currency, lines, len(offers) - len(lines), (first, last), [(y, down(y)) for y in up])
