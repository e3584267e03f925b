"""A shape that many records have shown, compiled so that one pattern splits and checks such a record.

This is a second way to split a block, built from the tokeniser's pattern and kept for its speed.
"""

import re
from collections.abc import Callable, Sequence
from operator import contains, itemgetter

from olera_scrapy.html.markup import TAG, decode
from olera_scrapy.wrapper.extract.glance import Check
from olera_scrapy.wrapper.extract.vocabulary import DATA, Codes

_USUAL = chr(0x10FFFF)
_MOST_SHAPES = 500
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
        coded: list[int] = []
        checks: list[tuple[int, str | None, Check]] = []
        stems: list[tuple[int, str]] = []
        for place, (part, twin) in enumerate(zip(parts, other, strict=True)):
            if part == twin and not (DATA.search(part) if place % 2 else part.strip()):
                pieces.append(re.escape(part))
                continue
            if place % 2 and DATA.sub("", part) == DATA.sub("", twin):
                pieces.append(f"({_with_any_data(part)})")
                stems += ((place, stem) for stem in codes.stems_of(part))
            else:
                pieces.append(_ANY_TAG if place % 2 else _TEXT)
                if not place % 2 and (check := codes.check_for(part)):
                    checks.append((place, part if part == twin and parts != other else None, check))
                else:
                    coded.append(place)
            opened.append(place)
        self.match = re.compile("".join(pieces)).fullmatch
        self._fixed = tuple(part for place, part in enumerate(parts) if place not in opened)
        order = [*opened, *(place for place in range(len(parts)) if place not in opened)]
        self._in_order = _getter(sorted(range(len(parts)), key=order.__getitem__))
        self._coded = _getter(coded) if coded else None
        self._checks = checks
        """For each text of data: its place, what two different records had there, and the check of others."""
        self._stemmed, self._stems = _getter([place for place, _ in stems]), [stem for _, stem in stems]
        self._shapes: dict[str | tuple[object, ...], str] = {}
        self._code = codes.__getitem__

    def encode(self, found: re.Match[str]) -> tuple[Sequence[str], str]:
        """The block's parts and its shape."""
        parts = self._in_order(found.groups() + self._fixed)
        codes = "".join(map(self._code, self._coded(parts))) if self._coded else ""
        for place, shared, check in self._checks:
            text = parts[place]
            is_usual = text == shared or check((decode(text) if "&" in text else text).strip())
            codes += _USUAL if is_usual else self._code(text)
        key = (codes, *map(contains, self._stemmed(parts), self._stems)) if self._stems else codes
        # The key is equal only for blocks of one shape.
        shape = self._shapes.get(key)
        if shape is None:
            shape = "".join(map(self._code, parts))
            if len(self._shapes) < _MOST_SHAPES:
                self._shapes[key] = shape
        return parts, shape


def _with_any_data(tag: str) -> str:
    pattern, position = "", 0
    for found in DATA.finditer(tag):
        value = tag.index("=", found.start()) + 1
        pattern += re.escape(tag[position:value]) + _VALUES.get(tag[value], _BARE_VALUE)
        position = found.end()
    return pattern + re.escape(tag[position:])


def _getter(places: Sequence[int]) -> Callable[[Sequence[str]], Sequence[str]]:
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))
