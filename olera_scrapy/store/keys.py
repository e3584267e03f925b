"""Telling whether a listing has been seen before."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from hashlib import blake2b

from olera_scrapy.domain.model import CONTRIBUTOR, MONEY_KINDS, NO_URL, TITLE_URL, Domain, Record
from olera_scrapy.domain.urls import lasting_part
from olera_scrapy.domain.values import field_of_kind, plain

# What belongs to one search, unnamed columns, which may, and what spiders add to say where and when they saw an item.
_PASSING = re.compile(
    r"(?i)rank|position|pos|score|relevance|index|row|hit|no|nr|number|snippet|excerpt|text|content|badge"
    r"|(field|column|col|slot|text|value)[ _]?\d+|\d+"
    r"|page|(source|response|page)[ _]?url|timestamp|(scraped?|crawl(ed)?|fetch(ed)?)[ _]?(at|on|date|time)?"
)
_CHANGING = (*MONEY_KINDS, "currency", "availability", "url", "prose")
_BOX_NAME = re.compile(r"(?:^|, )[^=,]*=")


def listing_key(site: str, values: Record, domain: Domain, *, asked: str = "") -> int:
    """A signed 64-bit key of normalised values, which is the same whenever the listing is seen again.

    It is blind to price, availability, snippets, unknown fields, session ids and echoes of `asked`.
    """
    described, _, addresses = _key_fields(domain)
    # Keys are older than contributors, and stay what they were for a listing that has none.
    parts = [
        site,
        *[_comparable(values.get(it, "")) for it in described if it != CONTRIBUTOR or it in values],
    ]
    for name in addresses:
        if (link := _link(values, name)) is not None:
            parts.append(lasting_part(link, asked=asked, ids_only=is_telling(values, domain)))
    text = "\x1e".join([part if isinstance(part, str) else "\x1f".join(part) for part in parts])
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)


def description(values: Record, names: Iterable[str], domain: Domain, query: str, ids_only: bool) -> Record:
    """What a key would be made of if there were only these fields. `query` is a listing's."""
    found = {name: _comparable(values[name]) for name in names if name in values}
    for name in found.keys() & _key_fields(domain)[2]:
        asked = _BOX_NAME.sub(" ", query)[1:]
        found[name] = lasting_part(_link(values, name) or "", asked=asked, ids_only=ids_only)
    return found


def is_telling(values: Record, domain: Domain) -> bool:
    """Whether the record has more than its name and address to be known by."""
    return any(field in values for field in _key_fields(domain)[1])


def is_key_field(name: str, domain: Domain) -> bool:
    described, _, addresses = _key_fields(domain)
    return name in described or name in addresses


@lru_cache(maxsize=1024)
def tells_apart(name: str, domain: Domain) -> bool:
    """Whether two listings may differ in this field alone."""
    return is_key_field(name, domain) or _is_term(name, domain) or name == field_of_kind(domain, "price")


def offer_terms(values: Record, domain: Domain) -> Record:
    """What sets apart offers with one key, besides the price: the condition, the seller and so on."""
    terms = {name: value for name, value in values.items() if _is_term(name, domain)}
    if TITLE_URL in values and "url" in values:
        terms["url"] = lasting_part(str(values["url"]), ids_only=True)
    return terms


def offer_price(values: Record, domain: Domain) -> object:
    return values.get(field_of_kind(domain, "price"))


@cache
def identifier_field(domain: Domain) -> str:
    return domain.field_for("identifier") or ""


@lru_cache(maxsize=1024)
def _is_term(name: str, domain: Domain) -> bool:
    if field := domain.fields.get(name):
        return field.role == "offer" and field.kind not in _CHANGING
    return name != TITLE_URL and not _PASSING.fullmatch(name)


def _link(values: Record, name: str) -> str | None:
    """All offers of a title have its key, also those with links of their own."""
    link = values.get(TITLE_URL, values.get(name)) if name == "url" else values.get(name)
    return None if link in (None, NO_URL) else str(link)


def _comparable(value: str | list[str]) -> str | list[str]:
    """Databases of format 1 hold texts with their entities read, and keys made of those."""
    return plain(value) if isinstance(value, str) and "&" in value else value


@cache
def _key_fields(domain: Domain) -> tuple[list[str], list[str], list[str]]:
    fields = domain.fields.values()
    return (
        [each.name for each in fields if each.role != "offer" and each.kind not in ("prose", "image", "url")],
        [each.name for each in fields if each.role in ("identifier", "creator")],
        [each.name for each in fields if each.kind == "url"],
    )
