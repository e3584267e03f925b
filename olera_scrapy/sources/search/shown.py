"""The pages that a query has shown, known by their visible text."""

from olera_scrapy.html.text import visible_texts
from olera_scrapy.page import Page

MOST_UNREAD = 8_000_000
"""Characters. Pages beyond them are read at once."""


class ShownPages:
    """Most crawls never ask, so the pages are read only when one does."""

    def __init__(self) -> None:
        self._hashes: set[int] = set()
        self._unread: list[str] = []
        self._room = MOST_UNREAD

    def add(self, page: Page) -> None:
        self._room -= len(page.html)
        if self._room > 0:
            self._unread.append(page.html)
        else:
            self._hashes.add(_text_hash(page))

    def __contains__(self, page: Page) -> bool:
        self._hashes.update(_text_hash(Page(html)) for html in self._unread)
        self._unread, self._room = [], 0
        return _text_hash(page) in self._hashes


def _text_hash(page: Page) -> int:
    return hash(tuple(visible_texts(page)))
