"""Estimating how much of a site's stock has been seen."""

from collections.abc import Sequence

import numpy as np

from olera_scrapy.harvest.planner import promise
from olera_scrapy.harvest.planner.box import Box
from olera_scrapy.harvest.planner.vocabulary import ONCE, TWICE, Stock

_ENOUGH_MATCHES = 100
_ENOUGH_PAGES = 10


def estimate(stock: Stock, boxes: Sequence[Box]) -> float | None:
    """The lowest of three estimates. Each errs upwards, since the records seen are those easiest to find."""
    sampled = [share for share in (_by_totals(boxes), _by_recapture(stock)) if share]
    return min(*sampled, _by_growth(stock)) if sampled else None


def _by_growth(stock: Stock) -> float:
    """Supposes that at least half as much is left as the later half of the pages found."""
    seen = stock.growth[-1]
    return seen / (seen + (seen - stock.growth[stock.clock // 2]) / 2)


def _by_totals(boxes: Sequence[Box]) -> float | None:
    """Of the matches that queries counted but have not shown, the share that other queries found."""
    found = counted = 0.0
    for box in boxes:
        if box.reach.matches_words:
            for term, query in box.asked.items():
                run = box.form.runs[query]
                total = box.form.total(run)
                if total and total > 2 * run.shown and len(query.values) == 1 and term in box.vocabulary.ids:
                    known = promise.seen(box.vocabulary, np.array([box.vocabulary.ids[term]]))[0]
                    found += min(known, total)
                    counted += total
    return found / counted if counted >= _ENOUGH_MATCHES else None


def _by_recapture(stock: Stock) -> float | None:
    """Chao's estimator, from the records that were shown once and those shown twice."""
    seen, once, twice = len(stock.sightings), stock.levels[ONCE], stock.levels[TWICE]
    if stock.clock < _ENOUGH_PAGES or not twice:
        return None
    return seen / (seen + once * (once - 1) / (2 * (twice + 1)))
