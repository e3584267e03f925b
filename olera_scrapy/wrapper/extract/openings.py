"""Finding tags in a page by their name and marks, without encoding anything else."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from olera_scrapy.html.markup import TAG, VOID, tags, tags_named
from olera_scrapy.wrapper.symbols import marks_of

# These need no closing tag, so their depth is that of the element that holds them.
_HELD_BY = {
    "<li>": ("<ul>", "<ol>"),
    **dict.fromkeys(tags("tr td th"), ("<table>",)),
    **dict.fromkeys(tags("dt dd"), ("<dl>",)),
}
_FLAT = VOID | tags("a b i em strong font p h1 h2 h3 h4 h5 h6 option")


def needle_of(mark: str) -> str:
    """A string that a tag with this mark holds."""
    value = mark[1:] if mark[0] in ".#" else mark.partition("=")[2]
    return max(re.split(r"[^\w./?=#-]", value, flags=re.ASCII), key=len)


@lru_cache(maxsize=2048)
def _has_marks(tag: str, marks: frozenset[str]) -> bool:
    return marks <= marks_of(tag)


def tags_like(html: str, token: str, marks: frozenset[str], start: int = 0) -> list[int]:
    """Where the opening tags with all these marks are."""
    opening = tags_named(opening=token)
    if not marks:
        return [tag.start() for tag in opening.finditer(html, start)]
    needle = max(map(needle_of, sorted(marks)), key=len)
    only_link = len(marks) == 1 and min(marks) == f"href*={needle}"
    found = []
    position = start - 1
    while (position := html.find(needle, position + 1)) >= 0:
        begin = html.rfind("<", start, position + 1)
        if begin >= 0 and opening.match(html, begin):
            tag = TAG.match(html, begin)
            if tag and tag.end() > position and (only_link or _has_marks(tag[0], marks)):
                found.append(begin)
        start = position = html.find("<", position + 1)
        if position < 0:
            break
        position -= 1
    return found


@dataclass
class Openings:
    """The tags that could start a record."""

    starts: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    """Where the next of them at the same depth starts, or the element around them ends."""
    nexts: list[int] = field(default_factory=list)
    """That next one, or -1."""
    families: list[int] = field(default_factory=list)
    """The same for those that are siblings."""

    def stretches(self, first: int, most: int, usual: int) -> list[int]:
        """Where a record of up to `most` siblings could end. The end after `usual` of them comes first."""
        ends: list[int] = []
        while first >= 0 and len(ends) < most:
            ends.append(self.ends[first])
            first = self.nexts[first]
        if len(ends) > 10:
            # Each end costs an alignment. A record that runs on beyond these is completed later.
            return ends[usual - 1 : usual] + ends[: usual - 1][-3:] + ends[usual : usual + 3]
        return ends[usual - 1 : usual] + ends[: usual - 1] + ends[usual:]


def find_openings(html: str, token: str, marks: frozenset[str], start: int) -> Openings:
    if marks or token in _FLAT:
        starts = tags_like(html, token, marks, start)
        return Openings(starts, [*starts[1:], len(html)], [*range(1, len(starts)), -1], [0] * len(starts))
    holder = _HELD_BY.get(token)
    found = Openings()
    latest = [-1]
    pattern = tags_named(*holder, opening=token) if holder else tags_named(token)
    for tag in pattern.finditer(html, start):
        closes, own = tag[1], not holder or tag[1] is None
        if own and not closes:
            before, number = latest[-1], len(found.starts)
            if before >= 0:
                found.ends[before], found.nexts[before] = tag.start(), number
            latest[-1] = number
            found.starts.append(tag.start())
            found.ends.append(len(html))
            found.nexts.append(-1)
            found.families.append(number if before < 0 else found.families[before])
        if holder and own:
            continue
        if not closes:
            latest.append(-1)
        elif (last := latest.pop()) >= 0:
            found.ends[last] = tag.start()
        latest = latest or [-1]
    return found
