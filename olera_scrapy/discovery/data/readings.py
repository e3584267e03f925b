"""How a value is to be read, if it is a field's: as an amount or as cents, as a date or as seconds since 1970."""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from olera_scrapy.discovery.data.keys import key_words, listed, reader_of
from olera_scrapy.discovery.data.leaves import Leaf
from olera_scrapy.discovery.data.places import members
from olera_scrapy.discovery.embedded.walk import Thing
from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.discovery.vocabulary import vocabulary_of
from olera_scrapy.domain import Domain, Field
from olera_scrapy.domain.availability import OUT_OF_STOCK, parse_availability
from olera_scrapy.domain.dates import parse_date
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.wrapper.paths.groups import FieldPath
from olera_scrapy.wrapper.paths.path import PathStep, select
from olera_scrapy.wrapper.paths.readings import FIRST, texts_of

_READS = {"people": "all", "texts": "all", "isbn": "isbn", "availability": "stock"}
_WHOLE = re.compile(r"-?\d{1,16}")
_AMOUNT = re.compile(r"\d{1,6}(?:\.\d\d?)?")
_CENTS = re.compile(r"\d{2,6}\.\d\d")
_TIME = re.compile(r"[T ]\d\d:(\d\d)(?::(\d\d))?")
_LOCAL_DAYTIME = re.compile(r"[T ](?:0[6-9]|1[013-8]):[\d:.]+ ?[+-](?!00)\d\d")
_ID = re.compile(r"(?=.*\d)[\w:./=-]+|[a-z]+(?:[-_][a-z]+)+|\w+://\S+|(?:[^\s/]+/){3}\S+", re.ASCII)
_TOKEN = re.compile(r"[a-z][a-z0-9_]*")
_DEAR_CURRENCIES = frozenset({"USD", "EUR", "GBP", "CHF", "CAD", "AUD", "NZD"})


def way_to(field: Field, leaf: Leaf, things: Sequence[Thing], domain: Domain) -> FieldPath | None:
    """None if the leaf's values are not this field's, whatever their key says."""
    texts = [text for thing in things for text in leaf.way.values(thing)]
    read: str | None = _READS.get(field.kind, FIRST)
    is_called = leaf.meaning.field == field.name
    if not texts or _is_the_programs_own(field, leaf, texts, domain):
        return None
    if field.kind == "price":
        read = _price(leaf, texts, things, domain) if is_called else _uncalled_price(leaf, texts)
    elif field.kind == "date":
        read = _date(leaf, texts, is_called)
    elif (
        field.kind == "availability"
        and parse_availability(" ".join(key_words(leaf.keys[-1]))) == OUT_OF_STOCK
    ):
        read = "sold-out"
    elif field.kind == "text" and leaf.meaning.sureness < 1 and max(map(len, texts)) < 3:
        read = None  # They are codes.
    elif field.kind in ("people", "text", "texts") and are_handles(texts):
        is_one_name = field.role == "name" and len(texts) == 1 and len(texts[0]) < 5  # "1984"
        is_word = (
            field.kind != "people" and leaf.meaning.sureness == 1 and (is_one_name or not _are_ids(texts))
        )
        read = read if is_word else None
    return replace(leaf.way, read=read) if read else None


def as_shown(field: Field, value: str, is_called: bool) -> str:
    """As a page would show it, for the models know only that."""
    if field.kind == "date" and len(value) < 40 and _TIME.search(value):
        return parse_date(value) or value
    if field.kind == "isbn" and is_called and " " in value:
        return parse_isbn(value) or value
    return value


def _is_the_programs_own(field: Field, leaf: Leaf, texts: Sequence[str], domain: Domain) -> bool:
    """One word in all records: the field's own label, a style of text, or the account that entered them."""
    if field.kind not in ("people", "text", "texts") or len(set(texts)) > 1:
        return False
    said, is_token = reader_of(domain).of_key(texts[0]), bool(_TOKEN.fullmatch(texts[0]))
    if len(leaf.keys) > 1 and (said.field, said.sureness) == (field.name, 1):
        return True
    if field.kind == "people":
        return is_token and len(texts) > 2
    return is_token and field.role != "name" and listed("styles").meets(key_words(texts[0]))


def are_handles(texts: Sequence[str]) -> bool:
    """Slugs, paths or numbers."""
    return 2 * sum(map(_is_id, texts)) > len(texts)


def _is_id(text: str) -> bool:
    return bool(_ID.fullmatch(text[:200])) or text in ("true", "false")


def _are_ids(texts: Sequence[str]) -> bool:
    """Not "science-fiction"."""
    return any("://" in it or it in ("true", "false") for it in texts) or all(
        sum(map(str.isdigit, it)) > len(it) / 4 for it in texts
    )


def _date(leaf: Leaf, texts: Sequence[str], is_called: bool) -> str | None:
    """A time of day shows when an entry was made. A key that no field has counts only for bare years."""
    if 2 * sum(map(_is_moment, texts)) > len(texts):
        return None
    if not is_called:
        return FIRST if leaf.meaning.is_blank or all(len(it) == 4 for it in texts) else None
    numbers = [abs(int(it)) for it in texts if _WHOLE.fullmatch(it)]
    if len(numbers) == len(texts) and median(numbers) > 10**8 / 4:
        read, hour = ("milliseconds", 3_600_000) if max(numbers) > 10**11 / 5 else ("seconds", 3600)
        return read if all(it % hour == 0 for it in numbers) else None
    return FIRST


def _is_moment(text: str) -> bool:
    """A day that was stored as midnight falls on a full hour, and on midnight if it names its own zone."""
    time = _TIME.search(text)
    return bool(time and (any(int(n or 0) for n in time.groups()) or _LOCAL_DAYTIME.search(text)))


def _uncalled_price(leaf: Leaf, texts: Sequence[str]) -> str | None:
    """With a currency; or, where keys say nothing, with cents and too large for a rating."""
    has_currency = 2 * sum(shape_of(it) == "price" for it in texts) > len(texts)
    has_cents = all(map(_AMOUNT.fullmatch, texts)) and any(_CENTS.fullmatch(it) for it in texts)
    return "amount" if has_currency or (leaf.meaning.is_blank and has_cents) else None


def _price(leaf: Leaf, texts: Sequence[str], things: Sequence[Thing], domain: Domain) -> str | None:
    """Large whole numbers may be cents or yen. Where nothing tells which, they are not read."""
    if not all(map(_WHOLE.fullmatch, texts)):
        return "amount"
    if listed("minor_units").meets(leaf.words):
        return "cents"
    holders = select(leaf.path[:-1], list(things))
    beside = {key: set(texts_of(select((PathStep(key),), holders))) for key in members(holders)}
    for key, values in beside.items():
        if {"minor", "fraction", "decimals", "precision", "scale", "exponent"} & set(key_words(key)):
            return {"2": "cents", "0": "amount"}.get(values.pop()) if len(values) == 1 else None
        if key == "divisor":
            return {"100": "cents", "1": "amount"}.get(values.pop()) if len(values) == 1 else None
    any_goods = vocabulary_of(domain).takes_any_goods
    if median(map(int, texts)) < (1000 if any_goods else 300):
        return "amount"
    codes = {it.upper() for key, own in beside.items() if "currency" in key_words(key) for it in own}
    if codes and codes.isdisjoint(_DEAR_CURRENCIES):
        return "amount"
    return "cents" if codes and codes <= _DEAR_CURRENCIES and not any_goods else None
