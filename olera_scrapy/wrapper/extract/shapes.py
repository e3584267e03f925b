"""A block's shape: the codes of the texts and tags that it splits into. Common ones are compiled."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from olera_scrapy.wrapper.encoding import TEXT_TAG, Scheme
from olera_scrapy.wrapper.extract.shape_pattern import ShapePattern
from olera_scrapy.wrapper.extract.vocabulary import BLANK, Codes
from olera_scrapy.wrapper.symbols import Symbol

Plan = TypeVar("Plan")

# A pattern pays for its compiling over dozens of records. A shape that has come a few times usually goes on
# coming, and the room for patterns bounds the loss where it does not.
_BLOCKS_FOR_PATTERN = 4
_PATTERNS_OF_A_LENGTH = 6
_LONGEST_COMPILED = 20_000
_COMPILED_CHARACTERS = 200_000


class Shapes(dict[str, Plan]):
    """The shapes that a reader has met, each with its plan. It is replaced as a whole when it has grown too large."""

    def __init__(
        self, codes: Codes, scheme: Scheme, plan: Callable[[list[Symbol], list[int]], Plan], compiles: bool
    ) -> None:
        """`plan` gets the symbols of a new shape, and the part that each is."""
        self.codes, self._plan = codes, plan
        self.tokens = 0
        self._split = scheme.split
        self._patterns: dict[int, list[ShapePattern]] = {}
        """By their number of tags."""
        self._earlier: dict[str, Sequence[str]] = {}
        self._misses: dict[str, int] = {}
        self._room = _COMPILED_CHARACTERS if compiles and scheme.name == TEXT_TAG else 0

    def __missing__(self, shape: str) -> Plan:
        places = [index for index, code in enumerate(shape) if code != BLANK]
        plan = self[shape] = self._plan([self.codes.symbols[shape[place]] for place in places], places)
        self.tokens += len(shape)
        return plan

    def of(self, parts: Sequence[str]) -> str:
        return "".join(map(self.codes.__getitem__, parts))

    def encode(self, html: str, start: int, end: int, count: int) -> tuple[Sequence[str], str]:
        """The parts and the shape of a block in which "<" stands `count` times."""
        for pattern in self._patterns.get(count, ()):
            if found := pattern.match(html, start, end):
                return pattern.encode(found)
        parts = self._split(html[start:end])
        shape = self.of(parts)
        if end - start <= min(self._room, _LONGEST_COMPILED) and len(parts) == 2 * count + 1 > 1:
            self._note(parts, shape[1::2])
        return parts, shape

    def _note(self, parts: Sequence[str], tags: str) -> None:
        """Count a block that fitted no pattern, and make one when enough have had its tags."""
        if len(patterns := self._patterns.setdefault(len(tags), [])) >= _PATTERNS_OF_A_LENGTH:
            return
        misses = self._misses[tags] = self._misses.get(tags, 0) + 1
        if misses == _BLOCKS_FOR_PATTERN - 1:
            self._earlier[tags] = parts
        elif misses >= _BLOCKS_FOR_PATTERN:
            patterns.append(ShapePattern(parts, self._earlier.pop(tags, parts), self.codes))
            self._misses[tags] = 0
            self._room -= sum(map(len, parts))
