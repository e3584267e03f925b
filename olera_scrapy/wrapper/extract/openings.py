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


@lru_cache(maxsize=256)
def _longest_needle(marks: frozenset[str]) -> str:
    return max(map(needle_of, sorted(marks)), key=len)


@lru_cache(maxsize=2048)
def _has_marks(tag: str, marks: frozenset[str]) -> bool:
    return marks <= marks_of(tag)


def tags_like(html: str, token: str, marks: frozenset[str], start: int = 0) -> list[int]:
    """Where the opening tags with all these marks are."""
    opening = tags_named(opening=token)
    if not marks:
        return [tag.start() for tag in opening.finditer(html, start)]
    needle = _longest_needle(marks)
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


def find_openings(html: str, token: str, marks: frozenset[str], start: int) -> Openings:
    if marks or token in _FLAT:
        starts = tags_like(html, token, marks, start)
        return Openings(starts, [*starts[1:], len(html)], [*range(1, len(starts)), -1], [0] * len(starts))
    holder = _HELD_BY.get(token)
    found = Openings()
    starts, ends, nexts, families = found.starts, found.ends, found.nexts, found.families
    latest, outer = -1, list[int]()
    pattern = tags_named(*holder, opening=token) if holder else tags_named(token)
    for tag in pattern.finditer(html, start):
        name = tag[0]
        if name[1] == "/":
            if latest >= 0:
                ends[latest] = tag.start()
            latest = outer.pop() if outer else -1
            continue
        if not holder or f"{name.lower()}>" == token:
            number, position = len(starts), tag.start()
            if latest >= 0:
                ends[latest], nexts[latest] = position, number
            starts.append(position)
            ends.append(len(html))
            nexts.append(-1)
            families.append(number if latest < 0 else families[latest])
            latest = number
            if holder:
                continue
        outer.append(latest)
        latest = -1
    return found
