"""Finding a block that a page has once. Only what lies around an anchor is encoded and aligned."""

import re
from collections.abc import Iterator
from functools import lru_cache

from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.extract.reader import BlockMatch, BlockReader

CERTAIN = 0.95
MOST_ANCHOR_HITS = 40


def best_block(reader: BlockReader, html: str) -> BlockMatch | None:
    """The most similar block of a template that a page has once."""
    best = None
    for match in blocks(reader, html):
        if best is None or match.plan.fit.score > best.plan.fit.score:
            best = match
            if match.plan.fit.similarity >= CERTAIN:
                break
    return best if best and best.plan.fit.similarity >= reader.template.threshold else None


def blocks(reader: BlockReader, html: str) -> Iterator[BlockMatch]:
    """The template's fit around each place where one of its anchors stands."""
    reader.next_page()
    for anchor, before in reader.template.anchors:
        spend(len(html) // 1000)
        position = -1
        for _ in range(MOST_ANCHOR_HITS):
            if (position := html.find(anchor, position + 1)) < 0:
                break
            start = position + 1
            for _ in range(before + before // 2 + 2):
                start = max(0, html.rfind("<", 0, start))
            ahead = max(0, reader.tag_count - before) * 3 // 2 + 8
            while True:
                found = _tags_ahead(ahead).match(html, position)
                end = found.end() - 1 if found else len(html)
                match = reader.match(html, start, end)
                if not (found and match.plan.cut_short and ahead < 5000 and match.plan.fit.similarity > 0.5):
                    break
                ahead *= 3
            yield match


@lru_cache(maxsize=256)
def _tags_ahead(count: int) -> re.Pattern[str]:
    return re.compile(rf"(?:[^<]*+<){{{count}}}+")
