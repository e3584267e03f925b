"""Records that are runs of sibling elements, such as several rows of a table. Their candidates overlap."""

from collections.abc import Sequence

from olera_scrapy.wrapper.extract.openings import Openings
from olera_scrapy.wrapper.extract.reader import BlockPlan
from olera_scrapy.wrapper.extract.shapes import Shapes
from olera_scrapy.wrapper.extract.vocabulary import BLANK


class SiblingRuns:
    """Each sibling on a page is counted, split and encoded once, however many runs it is in."""

    def __init__(self, shapes: Shapes[BlockPlan], html: str, openings: Openings) -> None:
        self._shapes, self._html, self._openings = shapes, html, openings
        self._counts: dict[int, int] = {}
        self._encoded: dict[int, tuple[Sequence[str], str]] = {}
        self._parts, self._shape, self._next = [""], BLANK, -1
        """Those of the latest run so far, and the sibling that it goes on with."""
        self._lengths: dict[int, int] = {}
        """For the end of each sibling in it, how many parts come before it."""

    def stretches(self, first: int, most: int, usual: int) -> list[tuple[int, int]]:
        """Where a record of up to `most` siblings could end, and how often "<" stands in it then.

        The end after `usual` of them comes first.
        """
        ends: list[tuple[int, int]] = []
        openings, counts, total = self._openings, self._counts, 0
        self._next, self._parts, self._shape, self._lengths = first, [""], BLANK, {}
        while first >= 0 and len(ends) < most:
            end = openings.ends[first]
            if first not in counts:
                counts[first] = self._html.count("<", openings.starts[first], end)
            total += counts[first]
            ends.append((end, total))
            first = openings.nexts[first]
        if len(ends) > 10:
            # Each end costs an alignment. A record that runs on beyond these is completed later.
            return ends[usual - 1 : usual] + ends[: usual - 1][-3:] + ends[usual : usual + 3]
        return ends[usual - 1 : usual] + ends[: usual - 1] + ends[usual:]

    def encode(self, html: str, start: int, end: int, count: int) -> tuple[Sequence[str], str]:
        """The same as `Shapes.encode`, for one of the stretches that were last asked for."""
        while end not in self._lengths:
            sibling = self._next
            parts, shape = self._encoded.get(sibling) or self._encode_one(sibling)
            if not shape:
                return self._shapes.encode(html, start, end, count)
            self._parts += parts
            self._shape += shape
            self._lengths[self._openings.ends[sibling]] = len(self._parts)
            self._next = self._openings.nexts[sibling]
        length = self._lengths[end]
        return self._parts[:length], self._shape[:length]

    def _encode_one(self, sibling: int) -> tuple[Sequence[str], str]:
        """From its first tag on. Nothing if it has a bracket that may begin a tag in a longer block."""
        start, end, count = (
            self._openings.starts[sibling],
            self._openings.ends[sibling],
            self._counts[sibling],
        )
        parts, shape = self._shapes.encode(self._html, start, end, count)
        is_apart = not parts[0] and (len(parts) == 2 * count + 1 or "<" not in "".join(parts[::2]))
        self._encoded[sibling] = (parts[1:], shape[1:]) if is_apart else ((), "")
        return self._encoded[sibling]
