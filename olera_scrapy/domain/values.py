"""Turning the values that a site shows into values that can be compared, by the kind of each field."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from functools import cache

from olera_scrapy.domain.availability import OUT_OF_STOCK, parse_availability
from olera_scrapy.domain.catalogue import (
    page_count,
    publisher_and_date,
    title_and_statement,
    without_end_mark,
)
from olera_scrapy.domain.dates import parse_date
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.languages import parse_language
from olera_scrapy.domain.measures import parse_count, parse_decimal
from olera_scrapy.domain.model import MONEY_KINDS, NO_URL, TITLE_URL, Domain, Field, Record
from olera_scrapy.domain.people import makers_and_helpers, parse_people
from olera_scrapy.domain.prices import parse_currency, parse_price, parse_shipping
from olera_scrapy.domain.text import as_list, without_entities
from olera_scrapy.domain.urls import parse_url, with_query_in

# Zero-width joiners stay: Persian and Indic spelling needs them.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-9;]{0,20}m|"  # A terminal's colour code
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\ufeff\ufffe\uffff\ud800-\udfff]"
)
_MISREAD_UTF8 = re.compile("[ÂÃÄÅ][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|â€")
_THREE_DIGITS = re.compile(r"[.,٫]\d{3}0?(?![.,]?\d)")
_ARABIC = re.compile("[\u0620-\u064a]")
_NUMBER_KINDS = frozenset([*MONEY_KINDS, "count", "decimal"])
_PUBLISHER = "publisher"
_PLACEHOLDERS = frozenset(["n/a", "not available", "null", "none", "-", "--", "–", "—", "?", "#n/a"])
_NO_PUBLISHER = _PLACEHOLDERS | {"ditto", '"', "〃"}


def normalise(
    record: Mapping[str, object], domain: Domain, base_url: str = "", charset: str | None = None
) -> Record:
    """The record's values in their standard forms. Invalid values are left out, unknown fields kept."""
    values: Record = {}
    fields = domain.fields
    helpers: list[str] = []
    for name, given in record.items():
        field = fields.get(name)
        kind = field.kind if field else None
        texts = _texts(given, _TIDY.get(kind, plain))
        if not texts:
            continue
        value: str | list[str] | None
        if name == TITLE_URL and texts[0] != NO_URL:
            value = parse_url(with_query_in(texts[0], charset), base_url) or NO_URL
        elif field is None:
            value = texts if isinstance(given, list | tuple) else texts[0]
        elif field.role == "name":
            value = " ".join(dict.fromkeys(texts))
        elif kind in ("url", "image"):
            value = next(
                filter(None, (parse_url(with_query_in(text, charset), base_url) for text in texts)), None
            )
        elif kind in _NUMBER_KINDS:
            for text in texts:
                if value := _number(text, field, record, domain):
                    break
        elif field.role == "creator" and kind == "people" and domain.contributor_field:
            value, more = makers_and_helpers(texts)
            helpers += more
        else:
            value = _BY_KIND[field.kind](texts)
        if value:
            values[name] = value
    price, currency = field_of_kind(domain, "price"), field_of_kind(domain, "currency")
    lacks_currency = price in values and currency and currency not in values
    if lacks_currency and (code := parse_currency(" ".join(_texts(record[price], plain)))):
        values[currency] = code
    if field_of_kind(domain, "isbn"):
        title, imprint = values.get(domain.name_field), values.get(_PUBLISHER)
        if type(title) is str and (title[-1] in "./:;=," or " / " in title or "[" in title):
            helpers += _read_title(title, values, record, domain)
        if type(imprint) is str and _PUBLISHER in fields:
            _read_imprint(imprint, values, record, domain)
        # Beside a title in Arabic script, 1383 is a year of the Hijra, though nothing says by which calendar.
        if type(title) is str and not title.isascii() and _ARABIC.search(title):
            date = field_of_kind(domain, "date")
            if "12" < str(values.get(date)) < "15":
                del values[date]
    if helpers and (contributor := domain.contributor_field):
        values[contributor] = parse_people([*as_list(values.get(contributor)), *helpers])
    return values


def _number(text: str, field: Field, record: Mapping[str, object], domain: Domain) -> str | None:
    if field.kind == "decimal":
        return parse_decimal(text, field.unit)
    if field.kind == "count":
        is_extent = not (text.isascii() and text.isdigit()) and "numberOfPages" in field.markup
        return page_count(text) if is_extent else parse_count(text, field.unit)
    currency = None
    # Only an amount such as 3.500 reads otherwise in another currency.
    if _THREE_DIGITS.search(text):
        for kind in ("currency", "price"):
            if stated := _texts(record.get(field_of_kind(domain, kind)), plain):
                currency = currency or parse_currency(" ".join(stated))
    return (parse_shipping if field.kind == "shipping" else parse_price)(text, currency)


def _read_title(title: str, values: Record, record: Mapping[str, object], domain: Domain) -> list[str]:
    """Takes a catalogue's additions from a book's title. Gives the helpers that they name."""
    name, creator = domain.name_field, domain.field_for("creator") or ""
    values[name], statement = title_and_statement(title, parse_people(_texts(record.get(creator), plain)))
    if not (statement and creator and domain.fields[creator].kind == "people"):
        return []
    makers, helpers = makers_and_helpers([plain(statement).replace("[", "").replace("]", "")])
    authors = as_list(values.get(creator))
    # The heading of a translator may lack the role that the statement gives.
    others = [it for it in authors if it not in helpers or not domain.contributor_field]
    if authors := others or makers or authors:
        values[creator] = authors
    return [it for it in helpers if it not in authors]


def _read_imprint(imprint: str, values: Record, record: Mapping[str, object], domain: Domain) -> None:
    """Takes the place and the date from a book's publisher. The date counts where the record gives no other."""
    publisher, dated = publisher_and_date(imprint, domain.fields[_PUBLISHER].hints)
    values[_PUBLISHER] = publisher
    if not publisher or publisher.lower() in _NO_PUBLISHER:
        del values[_PUBLISHER]
    date = dated and field_of_kind(domain, "date")
    if date and not _texts(record.get(date), plain) and (year := parse_date(dated)):
        values[date] = year


@cache
def field_of_kind(domain: Domain, kind: str) -> str:
    """The name of the domain's first field of this kind, or ""."""
    return next((field.name for field in domain.fields.values() if field.kind == kind), "")


def title_link(values: Record, domain: Domain) -> str | None:
    """The link of what a listing offers, which may be another than that of the offer."""
    links = as_list(values.get(TITLE_URL) or values.get(field_of_kind(domain, "url")))
    return links[0] if links and links[0] != NO_URL else None


def is_out_of_stock(values: Record, domain: Domain) -> bool:
    return values.get(field_of_kind(domain, "availability")) == OUT_OF_STOCK


def is_usable(values: Record, domain: Domain) -> bool:
    """Whether normalised values name or identify something, and so are worth storing."""
    return domain.name_field in values or domain.field_for("identifier") in values


def clean(text: str) -> str:
    """`text` without misread UTF-8, control characters and runs of white space.

    What looks like an entity stays: the page's own have been read already, so this one is part of the text.
    """
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    return _settled(text, _tidied)


def plain(text: str) -> str:
    """`text` cleaned, and without the entities that a site which escapes twice leaves in it."""
    if "&" not in text or ";" not in text:
        return clean(text)
    return _settled(text, lambda text: _tidied(without_entities(text)))


def _settled(text: str, step: Callable[[str], str]) -> str:
    for _ in range(5):
        before, text = text, step(text)
        if text == before:
            break
    return text


def _tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _UNPRINTABLE.sub("", _reread(text))).split())


def _reread(text: str) -> str:
    if _MISREAD_UTF8.search(text):
        for encoding in ("cp1252", "latin-1"):
            try:
                return text.encode(encoding).decode()
            except UnicodeError:
                continue
    return text


def _texts(given: object, tidy: Callable[[str], str]) -> list[str]:
    if type(given) is str:
        return [text] if (text := tidy(given)) else []
    items = given if isinstance(given, list | tuple) else [given]
    return [text for item in items if item is not None and (text := tidy(str(item)))]


def _clean_url(text: str) -> str:
    return re.sub("[\t\r\n]", "", _UNPRINTABLE.sub("", text)).strip()


def _text(texts: list[str]) -> str:
    return ", ".join(dict.fromkeys(text for text in texts if text.lower() not in _PLACEHOLDERS))


def _several(texts: list[str]) -> list[str]:
    parts = (part.strip(" ,") for text in texts for part in re.split("[;|]", text))
    return list(dict.fromkeys(part for part in parts if part and part.lower() not in _PLACEHOLDERS))


def _code(text: str) -> str | None:
    return None if text.lower() in _PLACEHOLDERS else text


def _first(parse: Callable[[str], str | None]) -> Callable[[list[str]], str | None]:
    return lambda texts: next(filter(None, map(parse, texts)), None)


_TIDY: dict[str | None, Callable[[str], str]] = {
    **dict.fromkeys((None, "text", "prose", "code", "condition", "seller"), clean),
    **dict.fromkeys(("url", "image"), _clean_url),
}
"""The other kinds are parsed, and an entity's ";" or digits would be misread there."""

_BY_KIND: dict[str, Callable[[list[str]], str | list[str] | None]] = {
    "text": _text,
    "prose": " ".join,
    "texts": _several,
    "people": parse_people,
    "isbn": _first(parse_isbn),
    "code": _first(_code),
    "date": _first(parse_date),
    "condition": _text,
    "seller": lambda texts: _text([without_end_mark(_text(texts))]),
    "currency": _first(parse_currency),
    "availability": lambda texts: parse_availability(" ".join(texts)),
    "language": _first(parse_language),
}
