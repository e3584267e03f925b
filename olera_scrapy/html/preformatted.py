"""Records in a `<pre>`, where line ends and runs of blanks do the work of tags."""

import re
from bisect import bisect_left, bisect_right

from olera_scrapy.html.markup import TAG, StrippedHtml

PRE = re.compile(r"<pre(?=[\s>])[^<>]*+>((?:[^<]++|<(?!/?pre[\s>]))*+)", re.I)
"""A `<pre>`, with its content as group 1."""
_GAP = re.compile(
    rf"<a\s(?:[^<]++|<(?!/?a[\s>]))*+</a>|{TAG.pattern}"
    r"|(?P<hr>[ \t\r]*+\n[ \t\r]*+\n\s*+)|(?P<br>[ \t\r]*+\n[ \t]*+)|(?P<spacer>[ \t]{2,}+|\t)",
    re.I,
)


class LinedHtml(StrippedHtml):
    """In a `<pre>`, a line end reads as `<br>`, a blank line as `<hr>`, and a gap in a line as `<spacer>`."""

    def __init__(self, original: str) -> None:
        super().__init__(original)
        self._plain: list[int] = [0]
        self._lined: list[int] = [0]
        """Where each stretch between two added tags starts, without those tags and with them."""
        parts = []
        for pre in PRE.finditer(self.html):
            for gap in _GAP.finditer(self.html, *pre.span(1)):
                if gap.lastgroup:
                    parts.append(f"{self.html[self._plain[-1] : gap.end()]}<{gap.lastgroup}>")
                    self._plain.append(gap.end())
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


def source_of(html: str, lines: bool) -> StrippedHtml:
    return LinedHtml(html) if lines else StrippedHtml(html)
