"""Estimating how much of a site's stock has been seen."""

import math
from collections.abc import Sequence

import numpy as np

from olera_scrapy.planner.box import Box
from olera_scrapy.planner.feedback import Feedback
from olera_scrapy.planner.network import Floats, Network
from olera_scrapy.planner.vocabulary import Stock

UNSEEN = Network.load("coverage.json")
"""Gives the logarithm of the number of unseen records for each seen one."""

_ENOUGH_PAGES = 10
_ENOUGH_MATCHES = 100
_LARGE_QUERIES = 60


def estimate(feedback: Feedback) -> float | None:
    """Words prove nothing, so it stays below 1."""
    stock = feedback.stock
    if stock.clock < _ENOUGH_PAGES or not stock.seen:
        return None
    share = 1 / (1 + math.exp(min(UNSEEN(signs(feedback)[:, None])[0], 10)))
    return min(share, 1 - 0.5 / math.sqrt(len(stock.seen)))


def signs(feedback: Feedback) -> Floats:
    """Each is a rough estimate of what is unseen, or says how far to trust one."""
    stock, boxes = feedback.stock, list(feedback.boxes.values())
    seen, clock = len(stock.seen), stock.clock
    windows = [max(clock // part, _ENOUGH_PAGES - 1) for part in (16, 6, 2)]
    by_totals = _by_totals(boxes)
    widest = max((box.vocabulary for box in boxes), key=lambda each: len(each.terms), default=None)
    groups = np.bincount(widest.group_sizes if widest else [], minlength=2)
    shares = [
        *(_found_in(stock, pages) / (stock.shown[-1] - stock.shown[-1 - pages] + 1) for pages in windows),
        *(_found_in(stock, pages) / seen for pages in windows),
        *(stock.once / seen, stock.twice / seen, stock.once**2 / (2 * stock.twice + 2) / seen),
        *(groups[1] / seen, groups.sum() / seen, feedback.empty_pages / clock, feedback.guessed / seen),
        *(len(feedback.cover.wanted) / seen, feedback.novelties / seen if feedback.earlier else 0),
        *(clock / seen, stock.shown[-1] / seen, by_totals or 0),
    ]
    facts = [by_totals is None, bool(feedback.earlier), all(box.reach.matches_words for box in boxes)]
    return np.array([1, math.log(seen) / 3 - 2, *facts, *(math.log(each + 0.002) / 2 + 1 for each in shares)])


def _found_in(stock: Stock, pages: int) -> int:
    return stock.growth[-1] - stock.growth[-1 - pages]


def _by_totals(boxes: Sequence[Box]) -> float | None:
    """The unseen share of the matches of large queries. Low, since records with common words come first."""
    missing = counted = 0
    for box in (box for box in boxes if box.reach.matches_words):
        runs = ((term, box.form.runs[query]) for term, query in box.asked.items() if len(query.values) == 1)
        large = [(total, term) for term, run in runs if (total := box.form.total(run) or 0) > 2 * run.shown]
        large = sorted(large)[-_LARGE_QUERIES:]
        seen = box.vocabulary.seen(np.array([box.vocabulary.ids[term] for _, term in large], np.intp))
        missing += sum(max(total - known, 0) for (total, _), known in zip(large, seen.tolist(), strict=True))
        counted += sum(total for total, _ in large)
    return missing / counted if counted >= _ENOUGH_MATCHES else None
