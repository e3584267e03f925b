"""Finding the records of a list. Only the blocks that start like the signature are encoded and aligned.

The paper aligns the whole page, as `plain_text` does. With the same rules on 64 saved list sites, that took
17 times as long (medians of 97 and 5.7 ms a page), and value F1 fell from 0.960 to 0.934.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import lru_cache

from olera_scrapy.html.markup import TAG, element_end, tags_named
from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.extract.fit import Fit
from olera_scrapy.wrapper.extract.openings import Openings, find_openings, needle_of, tags_like
from olera_scrapy.wrapper.extract.reader import CONTAINERS, BlockMatch, BlockReader
from olera_scrapy.wrapper.extract.runs import SiblingRuns
from olera_scrapy.wrapper.signature import DEFAULT_THRESHOLD, Template
from olera_scrapy.wrapper.symbols import NO_MARKS, Symbol, is_semantic, marks_of, name_words, semantic

_ADVERTS = frozenset({"ad", "ads", "advert", "advertisement", "sponsor", "sponsored", "promoted"})
_ADVERT = re.compile(r"[aA]ds?\b|\b[aA]ds?[-_A-Z]|dvert|ponsor|romoted")


class ListFinder:
    """Finds the records of a list. Each tag like the signature's first may start one."""

    def __init__(self, template: Template, reader: BlockReader | None = None) -> None:
        """A `reader` that knows this signature already can be shared."""
        self.template, self.reader = template, reader or BlockReader(template)
        signature = self.template.signature
        self._token = signature[0].token
        required = sum(bool(column.token) and not column.optional for column in signature)
        self._fewest = int(required * self.template.threshold * 0.8)
        self._most = 2 * sum(bool(column.token) for column in signature) + 10
        self._needed = {i for i, column in enumerate(signature) if column.slots and not column.optional}
        self._slots = sum(len(column.slots) for column in signature)
        self._usual = sum(it.token == self._token and not it.optional for it in signature)
        self._edges = tags_named(*sorted({self._token, *CONTAINERS}))
        marks = (mark for it in signature if it.token and not it.optional for mark in it.marks)
        self._needles = {needle_of(mark) for mark in marks if is_semantic(mark) or mark.startswith("href")}
        texts = " ".join(it.text for it in signature if not it.optional)
        self._needles |= {word for word in texts.split() if word.isascii() and word.isalpha() and word[3:]}
        # A block tag that the signature has once is always the start of the next record.
        self._may_run_on = (
            self._token not in CONTAINERS or sum(it.token == self._token for it in signature) > 1
        )
        self._trusts_opener = (
            bool(semantic(self.template.opener)) and self.template.threshold <= DEFAULT_THRESHOLD
        )
        self._own_words = name_words(signature[0].marks)
        self._fits = lru_cache(maxsize=1024)(self._is_record)

    def find(self, html: str) -> list[BlockMatch]:
        template = self.template
        start = html.find(template.after)
        if start < 0:
            return []
        stretch = (start, len(html))
        if template.within:
            regions = _regions(html, template.within)
            stretch = (max(start, regions[0][0]), regions[-1][1]) if regions else (0, 0)
            found = _in_regions(self.candidates(html, self.accepts, stretch), regions)
        else:
            found = self.candidates(html, self.accepts, stretch)
        if template.before and found and (end := html.find(template.before, found[0].start)) >= 0:
            found = [match for match in found if match.start < end]
        return self._with_first(html, found, stretch) if template.separated else found

    def _with_first(self, html: str, found: list[BlockMatch], stretch: tuple[int, int]) -> list[BlockMatch]:
        """What was found first may be the rest of the first record, after a line break of its own."""
        fields = len(self.template.fields)
        if len(found) > 1 and len(dict(found[0].values())) < fields:
            first = self._first_record(html, found[1:], stretch)
            if first and first[0].start < found[0].start < used_end(first[0]):
                return first + found[1:]
        return self._first_record(html, found, stretch) + found

    def _first_record(self, html: str, found: list[BlockMatch], stretch: tuple[int, int]) -> list[BlockMatch]:
        """The record before the first separator. It must be as complete as the poorest of the others."""
        ends = [match.start for match in found[:1]]
        if not found and len(self.template.fields) > 1:
            ends = [it for it in tags_like(html, self._token, NO_MARKS, stretch[0])[:8] if it < stretch[1]]
        fewest = min((len(dict(it.values())) for it in found[:10]), default=len(self.template.fields))
        options = []
        for end in ends:
            start = end
            for _ in range(self._most):
                if (start := html.rfind("<", 0, start)) < 0:
                    break
                tag = TAG.match(html, start, end)
                if tag and html[tag.end() : end].lstrip()[:1] not in "<":
                    match = self.reader.match(html, start, end, stand_in=True)
                    filled = len(dict(match.values()))
                    if filled >= fewest and match.plan.fit.similarity >= max(0.75, self.template.threshold):
                        options.append((filled, match.plan.fit.score, match))
        return [max(options, key=lambda option: option[:2])[2]] if options else []

    def accepts(self, match: BlockMatch) -> bool:
        return self._fits(match.plan.fit) and not self.is_advert(match)

    def _is_record(self, fit: Fit) -> bool:
        is_similar = fit.similarity >= self.template.threshold
        if not (is_similar or self._trusts_opener):
            return False
        if is_similar and fit.exact and len(fit.picks) >= len(self._needed):
            return True
        filled = self._needed & {pick.column for pick in fit.picks}
        if is_similar:
            return 2 * len(filled) >= len(self._needed) or bool(filled and semantic(self.template.opener))
        # It has a record's class, and either most of a record's values or nothing that a record has not.
        only_lacks = len(fit.kept) == len(fit.pairs) - fit.pairs.count(None)
        has_first = min(self._needed, default=-1) in filled
        return 3 * len(filled) > 2 * len(self._needed) or (only_lacks and has_first)

    def is_advert(self, match: BlockMatch) -> bool:
        parts = match.parts
        return len(parts) > 1 and "class" in parts[1] and not _advert_words(parts[1]) <= self._own_words

    def candidates(
        self,
        html: str,
        accepts: Callable[[BlockMatch], bool],
        stretch: tuple[int, int],
        only: Collection[int] | None = None,
    ) -> list[BlockMatch]:
        """The acceptable blocks that start in the stretch. None overlaps another."""
        self.reader.next_page()
        openings = (
            find_openings(html, self._token, self.template.opener, stretch[0]) if stretch[1] else Openings()
        )
        spend(len(html) // 200 + 2 * len(openings.starts))
        span, fewest, most = self.template.span, self._fewest, self._most
        found: list[BlockMatch] = []
        large: list[tuple[int, int, int]] = []
        families = set()
        settled, reached, overlaps, work = 0, 0, False, 0
        reader, shapes = self.reader, self.reader.shapes
        runs = SiblingRuns(shapes, html, openings) if span > 1 else None
        encode = runs.encode if runs else shapes.encode
        for first, start in enumerate(openings.starts):
            if start < settled or (only is not None and start not in only):
                continue
            if start >= stretch[1] and not (found and reached == start):
                break
            if runs:
                blocks = runs.stretches(first, span, self._usual)
            else:
                blocks = [(end := openings.ends[first], html.count("<", start, end))]
            for end, count in blocks:
                if count > most:
                    large.append((start, end, openings.families[first]))
                    break
                if count < fewest:
                    continue
                parts, shape = encode(html, start, end, count)
                work += 5 + len(parts) + (end - start) // 20
                if accepts(match := BlockMatch(reader, start, end, parts, shapes[shape])):
                    overlaps, reached = overlaps or reached > start, end
                    found.append(match)
                    families.add(openings.families[first])
                    fit = match.plan.fit
                    if runs and fit.exact and fit.similarity >= 0.9 and len(fit.picks) >= self._slots:
                        settled = used_end(match)
                        break
                    if not span and fit.similarity >= 0.8:
                        settled = end
        spend(work)
        # Beside the records that were found, a far longer stretch is one only if it is their sibling.
        inside = (
            range(found[0].start, found[-1].end) if found and not self.template.opener else range(len(html))
        )
        near = [(start, end) for start, end, family in large if family in families or start in inside]
        longer = list(filter(accepts, self._large_blocks(html, near, found))) if near else []
        if longer or overlaps:
            found = _best_division([*found, *longer])
        return self._completed(html, found) if span else found

    def _large_blocks(
        self, html: str, large: list[tuple[int, int]], found: list[BlockMatch]
    ) -> Iterator[BlockMatch]:
        """A stretch far longer than the signature is a frame, the last record, or has many repeats."""
        starts = [match.start for match in found if match.plan.fit.similarity >= 0.75] if large else []
        budget = 3 * len(html)
        for start, end in sorted(large, key=lambda block: block[1] - block[0]):
            if budget > 0 and bisect_left(starts, start) == bisect_left(starts, end):
                end = self._record_end(html, start, end)
                budget -= end - start
                if self._may_hold_record(html[start:end]):
                    yield self.reader.match(html, start, end)

    def _may_hold_record(self, block: str) -> bool:
        """A cheap test before a costly alignment."""
        count = block.count("<")
        if not self._fewest <= count < 5_000_000 / len(self.template.signature):
            return False
        if count <= self._most or len(self._needles) < 4:
            return True
        return 2 * sum(it in block for it in self._needles) >= len(self._needles)

    def _record_end(self, html: str, start: int, limit: int) -> int:
        depths: dict[str, int] = {}
        own = "" if self.template.span else self._token[:-1]
        for tag in self._edges.finditer(html, start, limit):
            name = tag[0].lower()
            if name[1] != "/":
                depths[name] = depths.get(name, 0) + 1
                continue
            opener = f"<{name[2:]}"
            depth = depths[opener] = depths.get(opener, 0) - 1
            if not depth and opener == own:
                return html.find(">", tag.end(), limit) + 1 or limit
            if depth < 0 and self.reader.ends_list(f"{name}>"):
                return tag.start()
        return limit

    def _completed(self, html: str, found: list[BlockMatch]) -> list[BlockMatch]:
        """A record with no element of its own may run on, up to the next one."""
        for index, match in enumerate(found):
            limit = found[index + 1].start if index + 1 < len(found) else len(html)
            if match.end < limit and (
                not match.plan.fit.exact or (match.plan.cut_short and self._may_run_on)
            ):
                end = self._record_end(html, match.start, min(limit, match.end + 20_000))
                longer = match if end == match.end else self.reader.match(html, match.start, end)
                if (longer.plan.fit.score, len(longer.plan.steps)) > (
                    match.plan.fit.score,
                    len(match.plan.steps),
                ):
                    found[index] = longer
        return found


@lru_cache(maxsize=2048)
def _advert_words(tag: str) -> frozenset[str]:
    return _ADVERTS.intersection(name_words(marks_of(tag))) if _ADVERT.search(tag) else NO_MARKS


def _best_division(matches: Sequence[BlockMatch]) -> list[BlockMatch]:
    """In page order, the blocks that do not overlap and explain most together.

    The most similar one alone may have taken a part of the next record.
    """
    ordered = sorted([(used_end(match), match.end, number) for number, match in enumerate(matches)])
    ends = [end for end, _, _ in ordered]
    matches = [matches[number] for _, _, number in ordered]
    totals, best = [0.0], 0.0
    for match in matches:
        fit = match.plan.fit
        total = totals[bisect_right(ends, match.start)] + fit.score * fit.similarity
        totals.append(best := total if total > best else best)
    kept = []
    count = len(ordered)
    while count:
        if totals[count] == totals[count - 1]:
            count -= 1
        else:
            kept.append(matches[count - 1])
            count = bisect_right(ends, kept[-1].start)
    return kept[::-1]


def used_end(match: BlockMatch) -> int:
    """Where the last token of the block ends. What was looked at may go on."""
    return match.end - len("".join(match.parts[match.plan.used :]))


def _regions(html: str, within: Symbol) -> list[tuple[int, int]]:
    regions: list[tuple[int, int]] = []
    for start in tags_like(html, within.token, within.marks):
        if not regions or start > regions[-1][1]:
            regions.append((start, element_end(html, start, within.token)))
    return regions


def _in_regions(found: list[BlockMatch], regions: list[tuple[int, int]]) -> list[BlockMatch]:
    if not found or (regions[0][0] <= found[0].start and found[-1].start < regions[0][1]):
        return found
    starts = [start for start, _ in regions]
    kept: list[BlockMatch] = []
    for match in found:
        place = bisect_right(starts, match.start) - 1
        if (place >= 0 and match.start < regions[place][1]) or (
            kept and kept[-1].end == match.start and _only_closers(kept[-1])
        ):
            kept.append(match)
    return kept


def _only_closers(match: BlockMatch) -> bool:
    rest = "".join(match.parts[match.plan.used :])
    return rest.count("<") == rest.count("</") <= 2
