"""What a page says of itself and of its site, which is not to be taken for what it says of a record."""

from collections.abc import Iterator
from typing import Any

from olera_scrapy.discovery.embedded.walk import LINKED, objects, types_of
from olera_scrapy.discovery.known import value_key
from olera_scrapy.domain import Domain, Field
from olera_scrapy.domain.dates import parse_date
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.page import Page
from olera_scrapy.wrapper.paths.path import flattened
from olera_scrapy.wrapper.paths.readings import texts_of

_POSTS = frozenset({"article", "blogposting", "newsarticle", "webpage", "itempage", "website", "blog"})
_CREDITS = ("author", "publisher", "datePublished", "dateModified", "dateCreated")
_PAGE_TAGS = ("og:site_name", "application-name", "article:published_time", "article:modified_time")
_POST_TAGS = ("author", "article:author", "dc.creator", "dc.publisher", "dc.date")
_KINDS = ("text", "people", "date")


class OwnWords:
    """The site's name and owner, and who posted the page when."""

    def __init__(self, page: Page, domain: Domain):
        texts = [text for text in texts_of(flattened(_credits(page, domain))) if len(text) < 200]
        self._names = set(map(value_key, texts))
        self._dates = {date for text in texts if text[:4].isdigit() and (date := parse_date(text))}

    def include(self, field: Field, value: str) -> bool:
        if field.role == "name" or field.kind not in _KINDS or not self._names:
            return False
        if field.kind != "date":
            return value_key(value) in self._names
        # The year or the month of the post is as little the record's as its day.
        date = parse_date(value) if self._dates else None
        return date is not None and any(own.startswith(date) for own in self._dates)


def _credits(page: Page, domain: Domain) -> Iterator[Any]:
    data, own = Embedded(page), {name.lower() for name in domain.types}
    tags = data["meta"]
    is_post = "article:published_time" in tags and "article" not in own
    yield [tags.get(name) for name in (*_PAGE_TAGS, *(_POST_TAGS if is_post else ()))]
    for source in LINKED:
        for _, thing in objects(data, source):
            types = {name.lower() for name in types_of(thing)}
            if types & _POSTS and not types & own:
                yield [thing.get(name) for name in (*_CREDITS, *(["name"] if "website" in types else []))]
