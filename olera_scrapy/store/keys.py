"""Telling whether a listing has been seen before."""

import re
from functools import cache, lru_cache
from hashlib import blake2b

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.urls import lasting_part
from olera_scrapy.domain.values import field_of_kind

# What belongs to one search, and unnamed columns, which may.
_PASSING = re.compile(
    r"(?i)rank|position|pos|score|relevance|index|row|hit|no|nr|number|snippet|excerpt|text|content|badge"
    r"|(field|column|col|slot|text|value)[ _]?\d+|\d+"
)


def listing_key(site: str, values: Record, domain: Domain, *, asked: str = "") -> int:
    """A signed 64-bit key of normalised values, which is the same whenever the listing is seen again.

    It is blind to price, availability, snippets, unknown fields, session ids and echoes of `asked`.
    """
    described, telling, addresses = _key_fields(domain)
    parts = [site, *[values.get(name, "") for name in described]]
    for name in addresses:
        if name in values:
            ids_only = any(field in values for field in telling)
            parts.append(lasting_part(str(values[name]), asked=asked, ids_only=ids_only))
    text = "\x1e".join([part if isinstance(part, str) else "\x1f".join(part) for part in parts])
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def offer_terms(values: Record, domain: Domain) -> Record:
    """What sets apart offers with one key, besides the price: the condition, the seller and so on."""
    return {name: value for name, value in values.items() if _is_term(name, domain)}


def offer_price(values: Record, domain: Domain) -> object:
    return values.get(field_of_kind(domain, "price"))


@cache
def identifier_field(domain: Domain) -> str:
    return domain.field_for("identifier") or ""


@lru_cache(maxsize=1024)
def _is_term(name: str, domain: Domain) -> bool:
    if field := domain.fields.get(name):
        return field.role == "offer" and field.kind not in (
            "price",
            "currency",
            "availability",
            "url",
            "prose",
        )
    return not _PASSING.fullmatch(name)


@cache
def _key_fields(domain: Domain) -> tuple[list[str], list[str], list[str]]:
    fields = domain.fields.values()
    return (
        [each.name for each in fields if each.role != "offer" and each.kind not in ("prose", "image", "url")],
        [each.name for each in fields if each.role in ("identifier", "creator")],
        [each.name for each in fields if each.kind == "url"],
    )
