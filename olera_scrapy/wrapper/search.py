"""Finding a template's blocks in a page. Only what lies around an anchor is encoded and aligned."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache

from olera_scrapy.wrapper.markup import TAG, TAG_REST, VOID, opener_of, tags, token_of
from olera_scrapy.wrapper.reading import Match, Reader
from olera_scrapy.wrapper.signature import Template
from olera_scrapy.wrapper.symbols import Symbol, firm, marks_of, name_words

CERTAIN = 0.95
MOST_ANCHOR_HITS = 40
_ADVERTS = frozenset({"ad", "ads", "advert", "advertisement", "sponsor", "sponsored", "promoted"})
# These need no closing tag, so their depth is that of the element that holds them.
_HELD_BY = {"<li>": "ul|ol", "<tr>": "table", "<td>": "table", "<th>": "table", "<dt>": "dl", "<dd>": "dl"}
_FLAT = VOID | tags("a b i em strong font p h1 h2 h3 h4 h5 h6 option")


def best_block(reader: Reader, html: str) -> Match | None:
    """The most similar block of a template that a page has once."""
    best = None
    for match in blocks(reader, html):
        if best is None or match.plan.fit.score > best.plan.fit.score:
            best = match
            if match.plan.fit.similarity >= CERTAIN:
                break
    return best if best and best.plan.fit.similarity >= reader.template.threshold else None


def blocks(reader: Reader, html: str) -> Iterator[Match]:
    """The template's fit around each place where one of its anchors stands."""
    length = sum(bool(column.token) for column in reader.template.signature)
    for anchor, before in reader.template.anchors:
        position = -1
        for _ in range(MOST_ANCHOR_HITS):
            if (position := html.find(anchor, position + 1)) < 0:
                break
            start = position + 1
            for _ in range(before + before // 2 + 2):
                start = max(0, html.rfind("<", 0, start))
            ahead = max(0, length - before) * 3 // 2 + 8
            while True:
                found = _tags_ahead(ahead).match(html, position)
                end = found.end() - 1 if found else len(html)
                match = reader.match(html, start, end)
                if not (found and match.plan.cut_short and ahead < 5000 and match.plan.fit.similarity > 0.6):
                    break
                ahead *= 3
            yield match


@lru_cache(maxsize=256)
def _tags_ahead(count: int) -> re.Pattern[str]:
    return re.compile(rf"(?:[^<]*+<){{{count}}}+")


@lru_cache(maxsize=256)
def _named(names: str) -> re.Pattern[str]:
    return re.compile(rf"<(/?)((?i:{names}))(?=[\s/>])")


@lru_cache(maxsize=256)
def _holding(token: str, needle: str) -> re.Pattern[str]:
    name = re.escape(token[1:-1])
    return re.compile(rf"<(?i:{name})(?=[\s/>])(?=[^<>]*?{re.escape(needle)}){TAG_REST}")


def needle_of(mark: str) -> str:
    """A string that a tag with this mark holds."""
    value = mark[1:] if mark[0] in ".#" else mark.partition("=")[2]
    return max(re.split(r"[^\w./?=#-]", value, flags=re.ASCII), key=len)


@lru_cache(maxsize=2048)
def _has_marks(tag: str, marks: frozenset[str]) -> bool:
    return marks <= marks_of(tag)


def tags_like(html: str, token: str, marks: frozenset[str]) -> list[int]:
    """Where the opening tags with all these marks are."""
    needle = max(map(needle_of, sorted(marks)), key=len, default="")
    if needle not in html:
        return []
    found = _holding(token, needle).finditer(html)
    if all(mark.startswith("href") for mark in marks) and len(marks) < 2:
        return [tag.start() for tag in found]
    return [tag.start() for tag in found if _has_marks(tag[0], marks)]


def element_end(html: str, start: int, token: str) -> int:
    """Where the element that opens at `start` ends, counting tags of its own name only."""
    depth = 0
    for found in _named(re.escape(token[1:-1])).finditer(html, start):
        depth += -1 if found[1] else 1
        if depth <= 0:
            return found.start()
    return len(html)


def _sibling_starts(html: str, token: str) -> tuple[list[int], list[int], list[int]]:
    """For each tag of this name: its start, where its stretch ends, and its next sibling or -1."""
    name = token[1:-1]
    holder = _HELD_BY.get(token)
    starts: list[int] = []
    ends: list[int] = []
    nexts: list[int] = []
    latest = [-1]
    for found in _named(f"{name}|{holder}" if holder else re.escape(name)).finditer(html):
        own = not holder or found[2].lower() == name
        if own and not found[1]:
            if latest[-1] >= 0:
                ends[latest[-1]], nexts[latest[-1]] = found.start(), len(starts)
            latest[-1] = len(starts)
            starts.append(found.start())
            ends.append(len(html))
            nexts.append(-1)
        if holder and own:
            continue
        if not found[1]:
            latest.append(-1)
            continue
        if (last := latest.pop()) >= 0:
            ends[last] = found.start()
        latest = latest or [-1]
    return starts, ends, nexts


class ListFinder:
    """Finds the records of a list. Each tag like the signature's first may start one."""

    def __init__(self, reader: Reader, template: Template | None = None) -> None:
        """`template` may differ from the reader's in where it says to look."""
        self.reader, self.template = reader, template or reader.template
        signature = self.template.signature
        self._token = signature[0].token
        required = sum(bool(column.token) and not column.optional for column in signature)
        self._fewest = int(required * self.template.threshold * 0.8)
        self._most = 2 * sum(bool(column.token) for column in signature) + 10
        self._needed = {i for i, column in enumerate(signature) if column.slots and not column.optional}
        self._own_words = name_words(signature[0].marks)

    def find(self, html: str) -> list[Match]:
        template = self.template
        start = html.find(template.after)
        if start < 0:
            return []
        regions = _regions(html, template.within) if template.within else [(0, len(html))]
        found = [m for m in self.candidates(html, self.accepts) if m.start >= start] if regions else []
        if template.within:
            found = _in_regions(found, regions)
        if template.before and found and (end := html.find(template.before, found[0].start)) >= 0:
            found = [match for match in found if match.start < end]
        return found

    def accepts(self, match: Match) -> bool:
        fit = match.plan.fit
        if fit.similarity < self.template.threshold or self.is_advert(match):
            return False
        if len(fit.picks) >= len(self._needed) and fit.exact:
            return True
        filled = len(self._needed & {pick.column for pick in fit.picks})
        return 2 * filled >= len(self._needed) or (filled > 0 and bool(firm(self.template.opener)))

    def is_advert(self, match: Match) -> bool:
        tag = match.parts[1] if len(match.parts) > 1 else ""
        return "class" in tag and bool(_advert_words(tag) - self._own_words)

    def candidates(
        self, html: str, accepts: Callable[[Match], bool], only: Collection[int] | None = None
    ) -> list[Match]:
        """The acceptable blocks in page order. Where they overlap, the most similar wins."""
        if self.template.opener or self._token in _FLAT:
            starts = tags_like(html, self._token, self.template.opener)
            ends, nexts = [*starts[1:], len(html)], [*range(1, len(starts)), -1]
        else:
            starts, ends, nexts = _sibling_starts(html, self._token)
        found: list[Match] = []
        large: list[tuple[int, int]] = []
        settled = 0
        for index, start in enumerate(starts):
            if start < settled or (only is not None and start not in only):
                continue
            for _ in range(self.template.span or 1):
                end, index = ends[index], nexts[index]
                count = html.count("<", start, end)
                if count > self._most:
                    large.append((start, end))
                    break
                if count >= self._fewest and accepts(match := self.reader.match(html, start, end)):
                    found.append(match)
                    if match.plan.fit.exact and match.plan.fit.similarity >= CERTAIN:
                        settled = start + 1 if self.template.span else end
                if index < 0:
                    break
        found += filter(accepts, self._large_blocks(html, large, found))
        return self._completed(html, most_similar(found)) if self.template.span else most_similar(found)

    def _large_blocks(self, html: str, large: list[tuple[int, int]], found: list[Match]) -> Iterator[Match]:
        """A stretch far longer than the signature is a frame, the last record, or has many repeats."""
        starts = [match.start for match in found if match.plan.fit.similarity >= 0.75]
        budget = 3 * len(html)
        for start, end in sorted(large, key=lambda block: block[1] - block[0]):
            if budget > 0 and bisect_right(starts, start) == bisect_left(starts, end):
                end = self._record_end(html, start, end)
                budget -= end - start
                if html.count("<", start, end) * len(self.template.signature) < 5_000_000:
                    yield self.reader.match(html, start, end)

    def _record_end(self, html: str, start: int, limit: int) -> int:
        depths: Counter[str] = Counter()
        for tag in TAG.finditer(html, start, limit):
            token = token_of(tag[0])
            name = opener_of(token)
            depths[name] += 1 if name == token else -1
            if name == self._token and not depths[name] and not self.template.span:
                return tag.end()
            if depths[name] < 0 and self.reader.ends_list(token):
                return tag.start()
        return limit

    def _completed(self, html: str, found: list[Match]) -> list[Match]:
        """A record with no element of its own may run on, up to the next one."""
        for index, match in enumerate(found):
            limit = found[index + 1].start if index + 1 < len(found) else len(html)
            if match.end < limit and (not match.plan.fit.exact or match.plan.cut_short):
                end = self._record_end(html, match.start, min(limit, match.end + 20_000))
                longer = self.reader.match(html, match.start, end)
                if (longer.plan.fit.score, len(longer.plan.steps)) > (
                    match.plan.fit.score,
                    len(match.plan.steps),
                ):
                    found[index] = longer
        return found


@lru_cache(maxsize=2048)
def _advert_words(tag: str) -> frozenset[str]:
    return _ADVERTS.intersection(name_words(marks_of(tag)))


def most_similar(matches: Sequence[Match], by_score: bool = True) -> list[Match]:
    """The matches in page order, less those that overlap a better one."""
    ordered = sorted(matches, key=lambda match: match.start)
    kept: list[Match] = []
    group: list[Match] = []
    reach = 0
    for match in ordered:
        if match.start >= reach:
            kept += group if len(group) < 2 else _best_of(group, by_score)
            group = []
        group.append(match)
        reach = max(reach, match.end)
    return kept + _best_of(group, by_score)


def _best_of(group: list[Match], by_score: bool) -> list[Match]:
    def rank(match: Match) -> tuple[float, int, int]:
        fit = match.plan.fit
        return -(fit.score if by_score else fit.similarity), -len(fit.picks), match.end - match.start

    origin = group[0].start if group else 0
    taken = bytearray(max((match.end for match in group), default=0) - origin)
    kept = []
    for match in sorted(group, key=rank):
        start, end = match.start - origin, used_end(match) - origin
        if taken.find(1, start, end) < 0:
            taken[start:end] = b"\1" * (end - start)
            kept.append(match)
    return sorted(kept, key=lambda match: match.start)


def used_end(match: Match) -> int:
    """Where the last token of the block ends. What was looked at may go on."""
    plan = match.plan
    last = max((*plan.fit.kept[-1:], *(pick.last for pick in plan.fit.picks[-1:])), default=0)
    return match.start + sum(map(len, match.parts[: plan.places[last] + 1]))


def _regions(html: str, within: Symbol) -> list[tuple[int, int]]:
    regions: list[tuple[int, int]] = []
    for start in tags_like(html, within.token, within.marks):
        if not regions or start > regions[-1][1]:
            regions.append((start, element_end(html, start, within.token)))
    return regions


def _in_regions(found: list[Match], regions: list[tuple[int, int]]) -> list[Match]:
    starts = [start for start, _ in regions]
    kept: list[Match] = []
    for match in found:
        place = bisect_right(starts, match.start) - 1
        if (place >= 0 and match.start < regions[place][1]) or (
            kept and kept[-1].end == match.start and _only_closers(kept[-1])
        ):
            kept.append(match)
    return kept


def _only_closers(match: Match) -> bool:
    rest = "".join(match.parts)[used_end(match) - match.start :]
    return rest.count("<") == rest.count("</") <= 2
