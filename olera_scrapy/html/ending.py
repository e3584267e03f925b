"""Telling a page that was cut off from one that is merely sloppy. HTTP does not always say."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Literal

from olera_scrapy.html.markup import TAG_START, VOID, StrippedHtml, is_closer, split_tags, tags, token_of
from olera_scrapy.html.nesting import nest
from olera_scrapy.page import Page

Ending = tuple[str, ...]
State = Literal["whole", "cut off", "doubtful"]

_CLOSED: Ending = ("</html>",)
_CLOSERS = re.compile(r"</(?:html|body)\s*>", re.IGNORECASE)
_DOCUMENT = re.compile(r"<(?:!doctype|html|head|body)\b", re.IGNORECASE)
_FRAGMENT = re.compile(r"\s*<(?:div|li|[uo]l|tr|article|section)[\s>]", re.IGNORECASE)
# HTML lets a page leave these open.
_OPTIONAL = tags("html head body p li dt dd tr td th thead tbody tfoot option optgroup colgroup caption")


def ending_of(page: Page) -> Ending:
    """Its last tags, and the text after them without the numbers, which may tell the time."""
    if _CLOSERS.search(page.html[-100:]):
        return _CLOSED
    parts = split_tags(StrippedHtml(page.html).html[-3000:])
    last = [token_of(tag) for tag in parts[1::2][-3:]]
    if "</html>" in last or "</body>" in last:
        return _CLOSED
    return (*last, re.sub(r"\d+", "0", parts[-1].strip()[-40:]))


class Endings:
    """How one kind of page ends on one site."""

    def __init__(self, other_pages: Callable[[], Iterable[Page]]) -> None:
        self._other_pages = other_pages
        self._usual: set[Ending] = set()
        self._has_footer = False
        """Whether such pages have been seen to end as the site's other pages do."""
        self._has_documents = False

    @cached_property
    def _footers(self) -> set[Ending]:
        return {_CLOSED, *map(ending_of, self._other_pages())}

    def judge_again(self, first: Page, second: Page) -> State:
        if ending_of(first) == ending_of(second):
            self._usual.add(ending_of(first))
        return self.judge(second)

    def judge(self, page: Page) -> State:
        """A doubtful page is to be asked for again, and believed if it ends alike."""
        ending = ending_of(page)
        if ending in self._footers:
            self._has_footer = True
            self._has_documents |= bool(_DOCUMENT.search(page.html, 0, 500))
            return "whole"
        # What "Load more" fetches may be only further records, which have neither the start nor the end.
        is_fragment = self._has_documents and _FRAGMENT.match(page.html) and not _DOCUMENT.search(page.html)
        if (self._has_footer and not is_fragment) or TAG_START.search(ending[-1]):
            return "cut off"
        if ending in self._usual:
            return "whole"
        tokens = [token_of(tag) for tag in split_tags(StrippedHtml(page.html).html)[1::2]]
        if not _leaves_open(tokens):
            return "whole"
        in_value = ending[-1] or not (is_closer(tokens[-1]) or tokens[-1] in VOID)
        return "cut off" if in_value else "doubtful"


def _leaves_open(tokens: list[str]) -> bool:
    """Whether an element that needs an end tag is still open at the end."""
    return any(tokens[index] not in _OPTIONAL for index in nest([*tokens, "text"]).ancestors(len(tokens)))
