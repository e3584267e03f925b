"""The ways to cut a text that no tag divides, as in "Emma / Jane Austen. - London : Murray, 1816"."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

# The first is what templates set between fields. The others stand inside values as often.
DIVIDER = re.compile(r"\. (?:[–-]|--)\s|\s(?:[/–—·-]|--)\s|[|~•／]|\s\s+|\sby\s")
_BRACKET = re.compile(r"\s[(\[]|\s[:;]\s")
_COMMA = re.compile(r"[,;]\s|\.\s(?=\d)")
_BEFORE_DATE = re.compile(r"\s\[?(?:c|©|cop\.|in|on)? ?$")
_QUOTED = re.compile(r"(?<=[,.:] )[\"“„«]([^\n]{2,300}?)[,.]?[\"”“»](?!\w)")
_LAST_ASIDE = re.compile(r"(?:[(\[][^()\[\]]{1,80}[)\]]|,? (?:et\.? al|u\. ?a)\b)\.?$")
_MOST_GAPS = 8

Part = tuple[str, int, int]
"""The name of a cut, and the span that it gives."""


def parts(text: str, start: int, end: int, reach: int, values: Sequence[int]) -> Iterator[Part]:
    """Dividers count up to `reach`. `values` is where dates, prices and ISBNs start."""
    by_sign: dict[str, list[tuple[int, int]]] = {}
    for match in DIVIDER.finditer(text, start, reach):
        by_sign.setdefault(match[0].strip(), []).append(match.span())
    dividers = sorted(span for spans in by_sign.values() for span in spans)
    brackets = [match.span() for match in _BRACKET.finditer(text, start, end)]
    commas = [match.span() for match in _COMMA.finditer(text, start, end)]
    ways = [
        *((f"part by {sign}", spans) for sign, spans in by_sign.items()),
        ("part", dividers if len(by_sign) > 1 else []),
        ("clause", brackets and dividers + brackets),
        ("clause by comma", commas and dividers + brackets + commas),
    ]
    for cut, gaps in ways:
        if 0 < len(gaps) <= _MOST_GAPS:
            for place, ((_, left), (right, _)) in enumerate(pairwise([(0, start), *sorted(gaps), (end, 0)])):
                closing = text[right - 1] in ")]" and text[left - 1] in "(["
                yield f"{cut} {place}", left, min(end, right - closing)
    if (colon := text.find(": ", start, end)) > 0:
        yield "clause before colon", start, colon
        yield "clause after colon", colon, end
    if quoted := _QUOTED.search(text, start + 1, end):
        yield "part before quotes", start, quoted.start()
        yield "part in quotes", *quoted.span(1)
    if aside := _LAST_ASIDE.search(text, start + 1, end):
        yield "clause before aside", start, aside.start()
    if text.startswith("by ", start):
        yield "part after by", start + 3, min((at for at, _ in dividers + brackets), default=end)
    elif "by" in by_sign:
        left = by_sign["by"][-1][1]
        yield "part after by", left, min((at for at, _ in dividers + brackets if at > left), default=end)
    if dividers:
        yield "part rest", dividers[0][1], end
    yield from leading_parts(text, start, end, values)


def leading_parts(text: str, start: int, end: int, values: Sequence[int]) -> Iterator[Part]:
    """What stands before a date or a price, commas included: "Farrar, Straus, 1999"."""
    stop = min((at for at in values if start < at < end), default=0)
    if not stop:
        return
    gaps = (match.end() for match in DIVIDER.finditer(text, start, stop))
    opening = max((right for right in gaps if right < stop - 3), default=start)
    if sign := _BEFORE_DATE.search(text, opening, stop):
        stop = sign.start()
    yield "part before", opening, stop
    # An imprint may have its place before it, and its edition after it.
    opening = max(opening, text.rfind(": ", opening, stop - 2))
    semicolon = text.find("; ", opening, stop)
    yield "part before, bare", opening, semicolon if semicolon > 0 else stop
