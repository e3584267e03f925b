"""Choosing a domain's matcher, and the keys that decide which listings are compared at all."""

from collections.abc import Hashable, Mapping
from typing import Any, Protocol
from zlib import crc32

from olera_scrapy.bibliographic.terms import EDITION, VOLUME
from olera_scrapy.domain.lives import Life
from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.people import life_dates
from olera_scrapy.domain.text import as_list, comparable_code, folded_words
from olera_scrapy.domain.urls import lasting_part
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.integrate.books import NEVER, BookMatcher, unread_date
from olera_scrapy.integrate.titles import stated_number


class Matcher(Protocol):
    sure: float
    """A match with a lower score is worth a look."""
    near: float
    """So is a pair that was not matched, from this score on."""

    def blocks(self, values: Record) -> tuple[set[str], set[str]]:
        """Two sets of texts, for the name and for the rest. A match shares a text of each."""

    def profile(self, values: Record, raw: Mapping[str, object]) -> Hashable:
        """The values, and what their cleaning left out, prepared for `evidence`."""

    def evidence(self, a: Any, b: Any) -> dict[str, float]:
        """Findings in words, with their weights. The same in both directions."""


def total_evidence(matcher: Matcher, a: Hashable, b: Hashable) -> float:
    """Above 0 for the same thing; the higher, the surer."""
    return sum(matcher.evidence(a, b).values())


def matcher_for(domain: Domain) -> Matcher:
    isbn = domain.fields.get("isbn")
    is_books = isbn is not None and isbn.kind == "isbn" and domain.name_field == "title"
    return BookMatcher() if is_books else PlainMatcher(domain)


def block_keys(matcher: Matcher, values: Record) -> set[int]:
    """Keys of 63 bits. Those of one listing start alike, so storing them touches one page of the index."""
    names, others = matcher.blocks(values)
    return {crc32(name.encode()) << 31 | crc32(other.encode()) >> 1 for name in names for other in others}


def unkeyed_marks(values: Record, raw: Record, domain: Domain) -> tuple[list[str], set[Life], str, str]:
    """What a key leaves out, though it tells things apart: an unread date, life dates, volume and edition."""
    date, credits = field_of_kind(domain, "date"), as_list(raw.get(domain.field_for("creator") or ""))
    volume, edition = (stated_number(str(values.get(name, ""))) for name in (VOLUME, EDITION))
    return folded_words(unread_date(date, values, raw)), set(life_dates(credits).values()), volume, edition


_Profile = tuple[tuple[str, frozenset[str]], ...]


class PlainMatcher:
    """For any domain: the names agree, no field disagrees, and at least one more agrees."""

    sure, near = 2.0, -1.0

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
        facts = dict(self.profile(values, {}))
        name = facts.pop(self._name, None)
        # Where makers are named, they alone make the keys: a shared year would bring in strangers.
        fields = self._creators & facts.keys() or facts.keys()
        return (
            (set(name), {f"{field}={text}" for field in fields for text in facts[field]})
            if name
            else (set(), set())
        )

    def profile(self, values: Record, raw: Mapping[str, object]) -> _Profile:
        return tuple(
            (field, frozenset(self._comparable(text, kind) for text in as_list(values[field])[:8]))
            if field in values
            else (field, frozenset([unread_date(field, values, raw)]))
            for field, kind in self._kinds.items()
            if field in values or (kind == "date" and unread_date(field, values, raw))
        )

    def evidence(self, a: _Profile, b: _Profile) -> dict[str, float]:
        left, right = dict(a), dict(b)
        if left.pop(self._name, frozenset()).isdisjoint(right.pop(self._name, ())):
            return {f"another {self._name}": NEVER}
        agreeing = [field for field in left if left[field] & right.get(field, frozenset())]
        # Each site has its own address for a thing.
        differing = [it for it in left if it in right and it not in agreeing and self._kinds[it] != "url"]
        return (
            {f"the same {self._name}": 0.0}
            | {f"the same {field}": float(not differing) for field in agreeing}
            | {f"another {field}": -1.0 for field in differing}
        )

    @staticmethod
    def _comparable(text: str, kind: str) -> str:
        if kind == "url":
            return lasting_part(text)
        if kind in ("code", "decimal"):
            return comparable_code(text) if kind == "code" else text
        return text[:4] if kind == "date" else " ".join(folded_words(text)) or text
