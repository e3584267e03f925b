"""A training page, encoded as a whole."""

from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cached_property
from itertools import accumulate

from olera_scrapy.errors import LearnError
from olera_scrapy.html.markup import folded_text, raw_span, token_of
from olera_scrapy.html.nesting import Nesting, nest
from olera_scrapy.html.preformatted import source_of
from olera_scrapy.page import Page
from olera_scrapy.wrapper.encoding import TEXT_TAG, scheme_named
from olera_scrapy.wrapper.symbols import TEXT, Symbol, kind_of, tag_symbol


class Document:
    """The tokens of a page: its tags, and the texts that are not blank. Offsets are those of `html`."""

    def __init__(self, page: Page, encoding: str = TEXT_TAG, lines: bool = False, rows: bool = False) -> None:
        self.page, self.encoding = page, encoding
        self.source = source_of(page.html, lines, rows)
        self.html = self.source.html
        self._symbols: dict[int, Symbol] = {}
        parts = scheme_named(encoding).split(self.html)
        offsets = list(accumulate(map(len, parts), initial=0))
        texts = ["" if index % 2 else folded_text(part) for index, part in enumerate(parts)]
        kept = [index for index, text in enumerate(texts) if text or index % 2]
        self.tokens = [token_of(parts[index]) if index % 2 else TEXT for index in kept]
        self.texts = [texts[index] for index in kept]
        self.starts = [offsets[index] for index in kept]
        self.ends = [offsets[index + 1] for index in kept]

    @cached_property
    def tree(self) -> Nesting:
        return nest(self.tokens)

    @cached_property
    def text_counts(self) -> Counter[str]:
        return Counter(self.texts)

    def raw(self, first: int, last: int | None = None) -> str:
        return self.html[self.starts[first] : self.ends[first if last is None else last]]

    def text(self, first: int, last: int) -> str:
        return folded_text(self.raw(first, last))

    def symbol(self, index: int) -> Symbol:
        if index not in self._symbols:
            text = self.texts[index]
            self._symbols[index] = (
                Symbol(TEXT, text=text, kind=kind_of(text)) if text else tag_symbol(self.raw(index))
            )
        return self._symbols[index]

    def token_at(self, offset: int) -> int:
        return max(0, bisect_right(self.starts, offset) - 1)

    def children(self, parent: int) -> list[int]:
        last = len(self.tokens) - 1 if parent < 0 else self.tree.ends[parent]
        found, index = [], parent + 1
        while index <= last:
            if self.tree.openers[index] == index:
                found.append(index)
            index = self.tree.ends[index] + 1
        return found

    def wording_before(self, index: int) -> int | None:
        """The nearest text before a token that is more than punctuation."""
        before = range(index - 1, max(-1, index - 11), -1)
        return next((i for i in before if self.texts[i] and self.symbol(i).kind != "sign"), None)

    def enclosed(self, start: int, end: int) -> tuple[int, int]:
        """The first and last token that a stretch of the page's own HTML touches."""
        first = bisect_right(self.ends, self.source.from_original(start))
        last = bisect_left(self.starts, self.source.from_original(end)) - 1
        if first > last:
            raise LearnError("The enclosed block is empty. Enclose one whole record.")
        return first, last

    def text_span(self, token: int, skip: int, length: int) -> tuple[int, int]:
        """Where in the page's own HTML the `length` characters are that follow `skip` in a token's text."""
        if self.tokens[token]:
            return self.source.to_original(self.starts[token], self.ends[token])
        return self.source.to_original(*raw_span(self.html, self.starts[token], skip, length))
