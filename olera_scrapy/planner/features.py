"""What the fitted network is told of a word, to predict the new records on its next page.

The idea is Good and Turing's. A word has more to find if its known records were each shown once, came by other
words than its own value's, and are by different people.
"""

import math
from collections.abc import Sequence

import numpy as np

from olera_scrapy.planner import vocabulary as columns
from olera_scrapy.planner.network import Floats
from olera_scrapy.planner.vocabulary import Ids, Vocabulary


def word_features(vocabulary: Vocabulary, ids: Ids, page_size: int) -> tuple[list[Floats], Floats]:
    """Also how many records with each term have been shown."""
    stock, count = vocabulary.stock, len(ids)
    owners, values = vocabulary.uses(ids)
    records = stock.table.rows.take(values[:, columns.RECORD], axis=0)
    if not (is_seen := records[:, columns.SIGHTINGS] > 0).all():
        owners, values, records = owners[is_seen], values[is_seen], records[is_seen]
    _, group, role, first_term, words, volume, hit = values.T
    sightings, source, company = records.T
    part = 1 / np.frombuffer(vocabulary.group_sizes, np.int32)[group]
    once, apart = sightings == 1, hit == 0
    own = apart * part
    # Titles and names are summed apart.
    halves = 2 * owners + (role != columns.TITLE)
    by_role = (None, once, sightings == 2, part, once * part, apart, own, once & (part == 1))
    sums = [half for each in by_role for half in np.bincount(halves, each, 2 * count).reshape(-1, 2).T]
    seen = sums[0] + sums[1]
    others = (
        own * volume,
        own * (volume > 0),
        once / company,
        apart - own,
        once * (apart - own),
        sightings**-2.0,
    )
    sums += [np.bincount(owners, each, count) for each in others]
    is_given = (first_term == ids[owners]) & (role != columns.TITLE)
    averaged = (
        is_given,
        role == columns.CO_CREATOR,
        role == columns.LABEL,
        1 / words,
        source / max(stock.clock, 1),
    )
    _, length, is_number, as_word, as_name = vocabulary.traits.rows[ids].T
    return [
        *np.log1p([*sums, seen / page_size]),
        *(np.bincount(owners, each, count) / np.maximum(seen, 1) for each in averaged),
        *(np.log(length / 6), is_number, as_word / 100, as_name / 100),
    ], seen.astype(np.float64)


def paging_features(paging: Floats, seen: Floats, page_size: int, cap: float) -> list[Floats]:
    """All 0 for a word that has not been asked. In `paging`, a total of 0 stands for none."""
    total, shown, last_share, seen_then = paging
    is_open, is_counted = shown > 0, total > 0
    seen, rest = np.maximum(seen, shown), np.maximum(total - shown, 1)
    unseen = np.clip((total - seen) / rest, 0, 1)
    within = np.clip(cap - shown, 1, rest)
    always = (
        1,
        np.log(last_share + 0.02) / 2,
        np.log1p(shown / page_size),
        np.log((seen + 1) / (seen_then + 1)),
    )
    counted = (
        *(1, unseen, np.log(unseen + 0.003) / 2, total > cap, np.log(np.minimum(rest / page_size, 1))),
        np.log((total + 1) / (shown + 1)),
        np.log(unseen * within / np.ceil(within / page_size) / page_size + 0.003) / 2,
    )
    return [*(each * is_open for each in always), *(each * is_counted for each in counted)]


def crawl_features(vocabulary: Vocabulary, page_size: int, yields: Sequence[float]) -> list[float]:
    """`yields` are shares of a page that were new of late."""
    stock = vocabulary.stock
    seen = len(stock.seen)
    return [
        math.log(seen + 1) / 3 - 2,
        math.log((stock.once + 1) / (seen - stock.once + 5)) / 2,
        math.log((stock.clock + 1) * page_size / (seen + page_size)),
        math.log(page_size / 20),
        *(math.log(each + 0.005) / 2 + 1 for each in yields),
    ]
