"""A record's link and its picture."""

import re
from collections.abc import Sequence

from olera_scrapy.discovery.data.keys import KeyReader, is_aside, key_words, listed
from olera_scrapy.discovery.data.leaves import Leaf
from olera_scrapy.discovery.embedded.walk import Thing
from olera_scrapy.discovery.links import NO_PAGE
from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.forms import is_harmful_link

_PICTURE = re.compile(r"\.(?:jpe?g|png|gif|webp|avif)(?:\?|$)", re.IGNORECASE)


def link_leaf(leaves: Sequence[Leaf], things: Sequence[Thing], reader: KeyReader) -> Leaf | None:
    """One that people can open, if there is one; else the record's own place in the API."""

    def is_own(leaf: Leaf) -> bool:
        words = [word for word in leaf.words if not reader.is_own(word)]
        return listed("links").covers([it for it in words if it not in ("api", "volume", "view")]) and bool(
            listed("links").meets(leaf.words) or leaf.meaning.is_blank or leaf.words[-1:] == ["id"]
        )

    def is_page(link: str) -> bool:
        return not NO_PAGE.search(link) and not is_harmful_link(link, "")

    found = (
        it
        for it in leaves
        if not it.in_list and is_own(it) and (own := _links(it, things)) and all(map(is_page, own))
    )
    return min(
        found,
        key=lambda it: ("self" in it.words or "api" in it.words, listed("links").rank(it.words)),
        default=None,
    )


def picture_leaf(leaves: Sequence[Leaf], things: Sequence[Thing], reader: KeyReader) -> Leaf | None:
    def is_own(leaf: Leaf) -> bool:
        """Not the author's portrait."""
        fields = (reader.domain.fields.get(reader.of_key(word).field) for word in leaf.words)
        if any(it and it.kind in ("people", "texts") for it in fields) or any(map(is_aside, leaf.keys)):
            return False
        links = _links(leaf, things, least=0.2)
        is_called = any(listed("pictures").meets(key_words(key)) for key in leaf.keys)
        return bool(links) and (is_called or (len(leaf.keys) == 1 and all(map(_PICTURE.search, links))))

    return min(
        filter(is_own, leaves),
        key=lambda it: (listed("pictures").rank(it.words), "small" in it.words),
        default=None,
    )


def _links(leaf: Leaf, things: Sequence[Thing], least: float = 0.7) -> list[str]:
    """Its values, if they are links and so many records have one of their own."""
    links = [link for thing in things for link in leaf.way.values(thing)]
    return (
        links
        if len(set(links)) >= least * len(things) and all(shape_of(it) == "link" for it in links)
        else []
    )
