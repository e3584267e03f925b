"""Estimating how much of a site's stock has been seen."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from olera_scrapy.planner import features
from olera_scrapy.planner.box import Box
from olera_scrapy.planner.vocabulary import ONCE, TWICE, Stock

_ENOUGH_MATCHES = 100
_ENOUGH_PAGES = 10
_NEAR_THE_END = 0.95
_UNPROVEN = 0.99
_SMALL_STOCK = 2500


def estimate(stock: Stock, boxes: Sequence[Box]) -> float | None:
    """Midway between an estimate that errs downwards and one that errs upwards."""
    if stock.clock < _ENOUGH_PAGES:
        return None
    low, high = _by_recent_pages(stock), _by_totals(boxes) or _by_recapture(stock)
    if low is None or high is None:
        return min(low or high or 0, _sure_at_most(stock, boxes)) or None
    middle = (low + high) / 2
    # Near the end, rare words mostly show again the records that they came from, which flatters both.
    return min(middle, max(_by_growth(stock), _NEAR_THE_END), _sure_at_most(stock, boxes))


def _sure_at_most(stock: Stock, boxes: Sequence[Box]) -> float:
    """A margin for records that share no word with the rest. They are about half of those that share at most one."""
    seen = len(stock.sightings)
    if seen > _SMALL_STOCK:
        return 1 - 0.5 / math.sqrt(seen)
    ties = Counter[int]()
    for vocabulary in {box.vocabulary for box in boxes}:
        ties.update(key for holders in vocabulary.holders if len(holders) > 1 for key in holders)
    by_words = any(box.reach.matches_words for box in boxes)
    loose = sum(ties[key] <= 1 for key in stock.sightings) if by_words else 0
    return min(seen / (seen + loose / 2 or 1), _UNPROVEN)


def _by_recent_pages(stock: Stock) -> float | None:
    """The share of the latest records that were known. Low, since pages are chosen for their novelty."""
    pages = min(max(stock.clock // 5, _ENOUGH_PAGES - 1), 200)
    shown = stock.shown[-1] - stock.shown[-1 - pages]
    return 1 - (stock.growth[-1] - stock.growth[-1 - pages]) / shown if shown else None


def _by_growth(stock: Stock) -> float:
    """Supposes that at least half as much is left as the later half of the pages found."""
    seen = stock.growth[-1]
    return seen / (seen + (seen - stock.growth[stock.clock // 2]) / 2)


def _by_totals(boxes: Sequence[Box]) -> float | None:
    """The known share of the matches of large queries. High, since records with common words come first."""
    found = counted = 0.0
    for box in boxes:
        if box.reach.matches_words:
            for term, query in box.asked.items():
                run = box.form.runs[query]
                total = box.form.total(run)
                if total and total > 2 * run.shown and len(query.values) == 1 and term in box.vocabulary.ids:
                    known = features.seen(box.vocabulary, np.array([box.vocabulary.ids[term]]))[0]
                    found += min(known, total)
                    counted += total
    return found / counted if counted >= _ENOUGH_MATCHES else None


def _by_recapture(stock: Stock) -> float | None:
    """Chao's estimator, from the records that were shown once and those shown twice."""
    seen, once, twice = len(stock.sightings), stock.levels[ONCE], stock.levels[TWICE]
    if not twice:
        return None
    return seen / (seen + once * (once - 1) / (2 * (twice + 1)))
