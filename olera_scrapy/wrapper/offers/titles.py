"""Finding titles however many offers they have. A signature knows only as many as training showed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from olera_scrapy.domain.prices import CURRENCY
from olera_scrapy.html.markup import split_tags, token_of
from olera_scrapy.html.nesting import nest
from olera_scrapy.page import Page
from olera_scrapy.wrapper.extract.extractor import Extractor
from olera_scrapy.wrapper.extraction import Extraction

_PRICED = re.compile(rf"\d[.,]\d\d(?!\d)|{CURRENCY}\s?\d|\d\s?{CURRENCY}")
_ROW = re.compile(r"(?i)</?tr\b")
_KEPT = 2


def titles_of(signatures: Extractor, page: Page) -> Extraction:
    """Where prices stand outside all records, the page is read again with its long lists of them cut short."""
    found = signatures.run(page)
    html = found.html
    if signatures.single or any(start < 0 for start, _ in found.spans):
        return found
    edges = [0, *(edge for span in found.spans for edge in span), len(html)]
    if all(len(_PRICED.findall(html, *gap)) <= _KEPT for gap in zip(edges[::2], edges[1::2], strict=True)):
        return found
    records = dict(zip(found.spans, found.records, strict=True))
    # Until one title is known, the list of titles is cut short too.
    for _ in range(1 if records else 2):
        more = signatures.read(thinned(html, [start for start, _ in records]))
        for span, record in zip(more.spans, more.records, strict=True):
            if span[0] >= 0 and not any(start <= span[0] < end for start, end in records):
                records[span] = record
    # Where titles and offers are rows of one table, an offer may pass for a title that lacks its ISBN.
    priced = {span for span in records if _PRICED.search(html, span[0], _row_end(html, span[1]))}
    if (known := {span for span, record in records.items() if "isbn" in record}) and not known & priced:
        records = {span: record for span, record in records.items() if span not in priced}
    spans = sorted(records)
    return Extraction([records[it] for it in spans], found.fallbacks, html, tuple(spans))


def _row_end(html: str, end: int) -> int:
    found = _ROW.search(html, end - len("</tr>"), end + 1000)
    return found.start() if found else end


def thinned(html: str, starts: Sequence[int]) -> str:
    """With blanks for the third and further prices of each element that is not the list of the titles at `starts`."""
    parts = split_tags(html)
    positions = list(accumulate(map(len, parts), initial=0))
    tree = nest([token_of(part) if at % 2 else "" for at, part in enumerate(parts)])
    titles = set(starts)
    lists = {it for at in range(1, len(parts), 2) if positions[at] in titles for it in tree.ancestors(at)}
    priced: dict[int, dict[int, None]] = defaultdict(dict)
    for at in range(0, len(parts), 2):
        for child in (at, *tree.ancestors(at)) if _PRICED.search(parts[at]) else ():
            priced[tree.parents[child]][child] = None
    for parent, children in priced.items():
        if parent >= 0 and parent not in lists and len(own := list(children)) > _KEPT:
            for at in range(tree.ends[own[_KEPT - 1]] + 1, tree.ends[own[-1]] + 1):
                parts[at] = " " * len(parts[at])
    return "".join(parts)
