"""From what a path leads to, to a field's value."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from math import inf
from typing import Any

from olera_scrapy.domain.availability import IN_STOCK, OUT_OF_STOCK, PRE_ORDER, parse_availability
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.prices import CURRENCY, parse_price, parse_shipping
from olera_scrapy.domain.values import plain
from olera_scrapy.wrapper.paths.path import flattened, is_object

FIRST = "first"
_OWN_TEXT = ("#text", "@value", "name", "url", "contentUrl")
_TAG = re.compile(
    r"</?(?:p|br|div|span|b|i|em|strong|u|a|[uo]l|li|h\d|font|su[bp]|t[rdh]|table|img)\b[^<>]*>"
)
_DECIMAL = re.compile(r"[0-9]{1,15}(?:\.[0-9]{1,20})?")
_WHOLE = re.compile(r"-?[1-9][0-9]{0,15}")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TERM = re.compile(r"^https?://(?:www\.)?schema\.org/")
_FIRST_PRICE = re.compile(rf"{CURRENCY} ?\d[\d.,]*(?= ?{CURRENCY} ?\d)|\d[\d.,]* ?{CURRENCY}(?= \d)")
_BEFORE_LAST_PART = re.compile(r"(.+)\s(?:[|–—·•»-]|::)\s.+")


def texts_of(found: Sequence[Any]) -> list[str]:
    """An object stands for its name, as an author may be given as a text or as a person."""
    texts = []
    for value in found:
        if is_object(value):
            own = flattened(value.get(key) for key in _OWN_TEXT)
            value = next((it for it in own if not is_object(it)), "")
        if text := text_of(value):
            texts.append(text)
    return texts


def text_of(value: str | float) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str):
        return "" if value in (inf, -inf) else str(value).removesuffix(".0")
    text = plain(value)
    text = plain(_TAG.sub(" ", text)) if "<" in text else text
    return _TERM.sub("", text, count=1) if text.startswith("http") else text


def _amount(texts: list[str], divisor: int) -> list[str]:
    """A number as programs write it, with a point for its decimals."""
    for text in texts:
        if not _DECIMAL.fullmatch(text):
            if divisor == 1 and (price := _price([text])):
                return price
        elif (amount := Decimal(text) / divisor) >= Decimal("0.01"):
            # A dinar has three decimals. The fourth keeps them from being read as thousands.
            has_three = amount * 1000 % 10 in range(1, 10)
            return [f"{amount:.{4 if has_three else 2}f}"]
    return []


def _postage(texts: list[str], divisor: int) -> list[str]:
    """Unlike a price, it may be 0."""
    amounts = (
        f"{Decimal(it) / divisor:.2f}" if _DECIMAL.fullmatch(it) else parse_shipping(it) for it in texts
    )
    return list(filter(None, amounts))[:1]


def _price(texts: list[str]) -> list[str]:
    """A price as people write it. One of 0 stands for one that is not given."""
    for text in texts:
        first = found[0] if (found := _FIRST_PRICE.match(text[:200])) else text
        if not first.startswith("-") and parse_price(first) not in (None, "0.00"):
            return [first]
    return []


def _stock(texts: list[str]) -> list[str]:
    """Of several offers or sizes, one in stock is enough."""
    states = set(map(parse_availability, texts))
    return [state for state in (IN_STOCK, PRE_ORDER, OUT_OF_STOCK) if state in states][:1] or texts[:1]


def _sold_out(texts: list[str]) -> list[str]:
    opposite = {"true": OUT_OF_STOCK, "1": OUT_OF_STOCK, "false": IN_STOCK, "0": IN_STOCK}
    return _stock([opposite[text.lower()] for text in texts if text.lower() in opposite])


def _since_1970(texts: list[str], unit: str) -> list[str]:
    """The nearest midnight, as a date is stored as the midnight of its own time zone."""
    for text in filter(_WHOLE.fullmatch, texts):
        with suppress(OverflowError):
            return [(_EPOCH + timedelta(hours=12, **{unit: int(text)})).date().isoformat()]
    return []


def _is_isbn(text: str) -> bool:
    return len(text) < 60 and parse_isbn(text.rpartition(":")[2]) is not None


READINGS: Mapping[str, Callable[[list[str]], list[str]]] = {
    FIRST: lambda texts: texts[:1],
    "all": lambda texts: list(dict.fromkeys(texts)),
    "amount": lambda texts: _amount(texts, 1),
    "cents": lambda texts: _amount(texts, 100),
    "price": _price,
    "postage": lambda texts: _postage(texts, 1),
    "postage-cents": lambda texts: _postage(texts, 100),
    "isbn": lambda texts: [text.rpartition(":")[2].strip() for text in texts if _is_isbn(text)][:1],
    "seconds": lambda texts: _since_1970(texts, "seconds"),
    "milliseconds": lambda texts: _since_1970(texts, "milliseconds"),
    "stock": _stock,
    "sold-out": _sold_out,
    "headline": lambda texts: [_BEFORE_LAST_PART.sub(r"\1", text[:1000]) for text in texts[:1]],
    "unprefixed": lambda texts: [text.rpartition(":")[2].strip() for text in texts[:1] if text[-1] != ":"],
}
