"""Choosing a domain's matcher, and the keys that decide which listings are compared at all."""

from collections.abc import Hashable
from typing import Any, Protocol
from zlib import crc32

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.domain.urls import lasting_part
from olera_scrapy.integrate.books import BookMatcher


class Matcher(Protocol):
    def blocks(self, values: Record) -> tuple[set[str], set[str]]:
        """Two sets of texts, for the name and for the rest. A match shares a text of each."""

    def profile(self, values: Record) -> Hashable:
        """The values, prepared for `score`."""

    def score(self, a: Any, b: Any) -> float:
        """Above 0 for the same thing. The same in both directions."""


def matcher_for(domain: Domain) -> Matcher:
    isbn = domain.fields.get("isbn")
    is_books = isbn is not None and isbn.kind == "isbn" and domain.name_field == "title"
    return BookMatcher() if is_books else PlainMatcher(domain)


def block_keys(matcher: Matcher, values: Record) -> set[int]:
    """Keys of 63 bits. Those of one listing start alike, so storing them touches one page of the index."""
    names, others = matcher.blocks(values)
    return {crc32(name.encode()) << 31 | crc32(other.encode()) >> 1 for name in names for other in others}


_Profile = tuple[tuple[str, frozenset[str]], ...]


class PlainMatcher:
    """For any domain: the names agree, no field disagrees, and at least one more agrees."""

    def __init__(self, domain: Domain) -> None:
        self._name = domain.name_field
        self._kinds = {
            field.name: field.kind
            for field in domain.fields.values()
            if field.kind == "url"
            or (field.role != "offer" and field.kind not in ("prose", "image", "texts"))
        }
        self._creators = {field.name for field in domain.fields.values() if field.role == "creator"}

    def blocks(self, values: Record) -> tuple[set[str], set[str]]:
        facts = dict(self.profile(values))
        name = facts.pop(self._name, None)
        # Where makers are named, they alone make the keys: a shared year would bring in strangers.
        fields = self._creators & facts.keys() or facts.keys()
        return (
            (set(name), {f"{field}={text}" for field in fields for text in facts[field]})
            if name
            else (set(), set())
        )

    def profile(self, values: Record) -> _Profile:
        return tuple(
            (field, frozenset(self._comparable(text, kind) for text in as_list(values[field])[:8]))
            for field, kind in self._kinds.items()
            if field in values
        )

    def score(self, a: _Profile, b: _Profile) -> float:
        left, right = dict(a), dict(b)
        shared = left.keys() & right.keys()
        agreeing = {field for field in shared if left[field] & right[field]}
        # Each site has its own address for a thing.
        if self._name not in agreeing or any(self._kinds[field] != "url" for field in shared - agreeing):
            return -1.0
        return len(agreeing) - 1.0

    @staticmethod
    def _comparable(text: str, kind: str) -> str:
        if kind == "url":
            return lasting_part(text)
        return text[:4] if kind == "date" else " ".join(folded_words(text)) or text
