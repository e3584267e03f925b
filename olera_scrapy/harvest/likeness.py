"""What a site's page for "nothing found" looks like, in whatever language it says so."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from olera_scrapy.domain.text import folded_words
from olera_scrapy.html.text import is_unseen, walk
from olera_scrapy.page import Page

Place = tuple[str, object, str]
Texts = frozenset[tuple[Place, str]]

# Of the texts that a page should share with the site's others, so many may differ: a greeting, a basket.
_TOLERANCE = 0.1
_DIGITS = re.compile(r"\d+")


def texts_of(page: Page, asked: Iterable[str]) -> Texts:
    """The visible texts, each with its place in the markup, less numbers and echoes of the query."""
    echoes, found = set(folded_words(" ".join(asked))), set()
    for event, element, piece in walk(page.tree, is_unseen):
        own = " ".join(word for word in folded_words(piece) if word not in echoes)
        if text := _DIGITS.sub("", own).strip():
            found.add(((event, element.tag, element.get("class", "")), text))
    return frozenset(found)


def without_words(texts: Texts, asked: Iterable[str]) -> Texts:
    """A query for "the" takes that word out of its own page's sentences, so it must go from these too."""
    echoes = set(folded_words(" ".join(asked)))
    kept = ((place, " ".join(word for word in text.split() if word not in echoes)) for place, text in texts)
    return frozenset(pair for pair in kept if pair[1])


def _has_most(texts: Texts, wanted: Texts) -> bool:
    return len(wanted - texts) <= _TOLERANCE * len(wanted)


@dataclass(frozen=True)
class EmptyPage:
    """Learned from the answers to two queries that can have no hit, and from a page that has hits."""

    status: int
    one: Texts
    other: Texts
    with_hits: Texts | None = None

    def is_like(self, page: Page, asked: Iterable[str]) -> bool:
        one, other = without_words(self.one, asked), without_words(self.other, asked)
        texts, fixed = texts_of(page, asked), one & other
        if page.status != self.status or not fixed or not _has_most(texts, fixed):
            return False
        if self.with_hits is not None and (message := fixed - without_words(self.with_hits, asked)):
            return message <= texts
        varying = {place for place, _ in one ^ other}
        return all(place in varying for place, _ in texts - fixed)


def is_bare_frame(page: Page, asked: Iterable[str], with_hits: Texts, other_page: Texts) -> bool:
    """Whether it is a page of results with the list left out: the site's frame, and no word of its own."""
    texts, with_hits = texts_of(page, asked), without_words(with_hits, asked)
    frame = with_hits & without_words(other_page, asked)
    places = {place for place, _ in with_hits}
    own = [text for place, text in texts - with_hits if place not in places or len(text.split()) > 2]
    return bool(frame) and _has_most(texts, frame) and not own
