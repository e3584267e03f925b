"""Records in a `<pre>`, where line ends and runs of blanks do the work of tags."""

import re
from bisect import bisect_left, bisect_right

from olera_scrapy.html.markup import TAG, StrippedHtml
from olera_scrapy.html.rowspans import has_rowspans, spanned_cells

PRE = re.compile(r"<pre(?=[\s>])[^<>]*+>((?:[^<]++|<(?!/?pre[\s>]))*+)", re.I)
"""A `<pre>`, with its content as group 1."""
_GAP = re.compile(
    rf"<a\s(?:[^<]++|<(?!/?a[\s>]))*+</a>|{TAG.pattern}"
    r"|(?P<hr>[ \t\r]*+\n[ \t\r]*+\n\s*+)|(?P<br>[ \t\r]*+\n[ \t]*+)|(?P<spacer>[ \t]{2,}+|\t)",
    re.I,
)


class AddedHtml(StrippedHtml):
    """A page with markup added, by which it reads as it looks.

    `lines`: in a `<pre>`, a line end is `<br>`, a blank line `<hr>`, and a gap in a line `<spacer>`.
    `rows`: a cell that spans rows stands in each of them.
    """

    def __init__(self, original: str, lines: bool, rows: bool) -> None:
        super().__init__(original)
        self._plain: list[int] = [0]
        self._lined: list[int] = [0]
        """Where each stretch between two additions starts, without those and with them."""
        added = [
            (gap.end(), f"<{gap.lastgroup}>")
            for pre in (PRE.finditer(self.html) if lines else ())
            for gap in _GAP.finditer(self.html, *pre.span(1))
            if gap.lastgroup
        ]
        added += spanned_cells(self.html) if rows else ()
        parts = []
        for position, markup in sorted(added, key=lambda it: it[0]):
            parts.append(self.html[self._plain[-1] : position] + markup)
            self._plain.append(position)
            self._lined.append(self._lined[-1] + len(parts[-1]))
        self._length = len(self.html)
        self.html = "".join(parts) + self.html[self._plain[-1] :]

    def to_original(self, start: int, end: int) -> tuple[int, int]:
        return super().to_original(self._without_tags(start), self._without_tags(end))

    def from_original(self, position: int) -> int:
        position = super().from_original(position)
        stretch = max(0, bisect_left(self._plain, position) - 1)
        return self._lined[stretch] + position - self._plain[stretch]

    def _without_tags(self, position: int) -> int:
        stretch = bisect_right(self._lined, position) - 1
        limit = self._plain[stretch + 1] if stretch + 1 < len(self._plain) else self._length
        return min(limit, self._plain[stretch] + position - self._lined[stretch])


def source_of(html: str, lines: bool, rows: bool = False) -> StrippedHtml:
    return AddedHtml(html, lines, rows) if lines or (rows and has_rowspans(html)) else StrippedHtml(html)
