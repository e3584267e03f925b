"""The features from which the new records on a word's pages are predicted."""

import math

import numpy as np

from olera_scrapy.planner.regression import Floats
from olera_scrapy.planner.vocabulary import (
    GIVEN,
    NAMES,
    OFTEN,
    ONCE,
    RECENT,
    SOURCES,
    TWICE,
    Ids,
    Stock,
    Vocabulary,
)

# Each prior lists one weight for each row of its features. It only has to rank the first few dozen pages.
FIRST_PRIOR = (-3.0, 1.0, 1.0, 0.0, 0.2, 0.0, 0.0, -0.1, 0.0, -1.0, 0.3, 0.0, 0.3, 0.0, 0.0)
COUNTED_PRIOR = (0.0, 0.7, 0.3, 0.0, 0.0, 0.0)
UNCOUNTED_PRIOR = (-0.3, 0.6, 0.3, -1.0, 0.0, 0.0)


def novelty(stock: Stock) -> float:
    """The log odds that a record has been shown only once: high while much is unseen."""
    return math.log((stock.levels[ONCE] + 1) / (stock.levels[TWICE] + stock.levels[OFTEN] + 5))


def seen(vocabulary: Vocabulary, ids: Ids) -> Floats:
    """How many records with each term have been shown."""
    return np.asarray(vocabulary.counts[ONCE : OFTEN + 1, ids].sum(axis=0), np.float64)


def first_features(vocabulary: Vocabulary, ids: Ids, page_size: int, odds: float, clock: int) -> Floats:
    """A word whose records were each found by one page alone, and by different ones, has more to find."""
    counts = vocabulary.counts[:, ids].astype(np.float64)
    known = counts[ONCE] + counts[TWICE] + counts[OFTEN]
    sources = np.log(counts[SOURCES] + 0.3)
    names = np.minimum(counts[NAMES] / np.maximum(known, 1), 1)
    return np.array(
        [
            np.ones(len(ids)),
            np.full(len(ids), odds),
            sources,
            sources**2 / 2,
            np.log(np.maximum(counts[RECENT], 0) / (clock + 1) + 0.2),
            np.log1p(counts[ONCE]),
            np.log1p(counts[TWICE]),
            np.log1p(counts[OFTEN]),
            np.log1p(known),
            np.log(np.maximum(known / page_size, 1)),
            names,
            names * np.log1p(known),
            np.minimum(counts[GIVEN] / np.maximum(known, 1), 1),
            np.log(vocabulary.lengths[ids] / 6.0, dtype=np.float64),
            np.minimum(known / page_size, 1),
        ]
    )


def later_features(vocabulary: Vocabulary, ids: Ids, paging: Floats, page_size: int) -> tuple[Floats, Floats]:
    """Features and slots for the next pages. In `paging`, a total of 0 stands for none."""
    total, shown, last_share, known_then = paging
    known = np.maximum(seen(vocabulary, ids), shown)
    once = vocabulary.counts[ONCE, ids]
    rest = np.maximum(total - shown, 1)
    counted = total > 0
    unseen_share = np.clip((total - known) / rest, 0, 1)
    features = np.array(
        [
            np.ones(len(ids)),
            np.where(counted, _logit(unseen_share, 0.0005), _logit(last_share, 0.02)),
            np.where(counted, _logit(last_share, 0.02), _logit(once / (known + 1), 0.02)),
            np.log((known + 1) / (np.maximum(known_then, shown) + 1)),
            np.log(np.where(counted, total, known + 1) / np.maximum(shown, 1)),
            np.log(np.maximum(shown / page_size, 1)),
        ]
    )
    return features, np.where(counted, np.minimum(rest, page_size), page_size)


def _logit(share: Floats, margin: float) -> Floats:
    return np.log((share + margin) / (np.maximum(1 - share, 0) + 0.05))
