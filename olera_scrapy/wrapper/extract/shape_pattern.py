"""A shape that many records have shown, compiled so that one pattern splits and checks such a record.

This is a second way to split a block, built from the tokeniser's pattern and kept for its speed.
"""

import re
from collections.abc import Sequence
from operator import itemgetter

from olera_scrapy.html.markup import TAG, decode
from olera_scrapy.wrapper.extract.glance import Check
from olera_scrapy.wrapper.extract.vocabulary import DATA, Codes

_TEXT = "([^<]*+)"
# Atomic, or a mismatch further on would try both readings of every such tag.
_ANY_TAG = f"(?>{TAG.pattern})"
_VALUES = {'"': r'"[^"]*+"(?=[\s/>])', "'": r"'[^']*+'(?=[\s/>])"}
# A set of plain ranges is checked three times as fast as one with \s.
_BARE_VALUE = r"""[#-&(-=?-~]*+[^\s>"']*+(?=[\s>])"""


class ShapePattern:
    """What two blocks with as many tags share. Texts, and attributes that hold data, are left open."""

    def __init__(self, parts: Sequence[str], other: Sequence[str], codes: Codes) -> None:
        pieces: list[str] = []
        opened: list[int] = []
        self._checks: list[tuple[int, str | None, Check | None]] = []
        """For an open part: its place, what the template or two different blocks have there, and its check."""
        self._stems: list[tuple[int, str, bool]] = []
        """For a tag with open data: its place, a string on which its code depends, and whether it had that."""
        for place, (part, twin) in enumerate(zip(parts, other, strict=True)):
            if part == twin and not (DATA.search(part) if place % 2 else part.strip()):
                pieces.append(re.escape(part))
                continue
            opened.append(place)
            if place % 2 and DATA.sub("", part) == DATA.sub("", twin):
                pieces.append(f"({_with_any_data(part)})")
                self._stems += ((place, it, it in part) for it in _telling(codes.stems_of(part), part))
            else:
                pieces.append(_ANY_TAG if place % 2 else _TEXT)
                check = None if place % 2 else codes.check_for(part)
                is_shared = part == twin and (parts != other or codes.is_template(part))
                self._checks.append((place, part if is_shared else None, check))
        self.match = re.compile("".join(pieces)).fullmatch
        self._fixed = tuple(part for place, part in enumerate(parts) if place not in opened)
        order = [*opened, *(place for place in range(len(parts)) if place not in opened)]
        self._in_order = itemgetter(*sorted(range(len(parts)), key=order.__getitem__))
        self._codes, self._shape = codes, "".join(map(codes.__getitem__, parts))

    def encode(self, found: re.Match[str]) -> tuple[Sequence[str], str]:
        """The block's parts and its shape. Only a part that may be unlike the usual one is encoded."""
        parts, shape = self._in_order(found.groups() + self._fixed), self._shape
        for place, shared, check in self._checks:
            part = parts[place]
            if part != shared and not (check and check((decode(part) if "&" in part else part).strip())):
                shape = self._with_code(shape, place, part)
        for place, stem, was_there in self._stems:
            if (stem in parts[place]) is not was_there:
                shape = self._with_code(shape, place, parts[place])
        return parts, shape

    def _with_code(self, shape: str, place: int, part: str) -> str:
        code = self._codes[part]
        return shape if code == shape[place] else f"{shape[:place]}{code}{shape[place + 1 :]}"


def _telling(stems: Sequence[str], tag: str) -> list[str]:
    """A tag with "/books/new/" has "/books/" too, and one without the latter lacks the former."""
    return [
        stem
        for stem in dict.fromkeys(stems)
        if not any(
            it != stem and (stem in it in tag if stem in tag else it in stem and it not in tag)
            for it in stems
        )
    ]


def _with_any_data(tag: str) -> str:
    pattern, position = "", 0
    for found in DATA.finditer(tag):
        value = tag.index("=", found.start()) + 1
        pattern += re.escape(tag[position:value]) + _VALUES.get(tag[value], _BARE_VALUE)
        position = found.end()
    return pattern + re.escape(tag[position:])
