"""Saying which of a record's values were left out, or may have been misread."""

import re
from collections.abc import Iterator

from olera_scrapy.domain.dates import is_undated, year_span
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.model import Domain, Field, Record
from olera_scrapy.domain.prices import decimals_of
from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import field_of_kind

_THREE_DECIMALS = re.compile(r"\D*[0-9]{1,3}[.,][0-9]{3}\D*")
_CALLED = {"isbn": "ISBN", "count": "number", "decimal": "number", "list price": "price"}
_CALLED |= {"shipping": "postage", "people": "name", "url": "address", "image": "address"}
_FREE = ("text", "texts", "prose", "code", "seller", "condition")
"""These lose only what stands for nothing, such as "n/a"."""


def remarks_on(raw: Record, values: Record, domain: Domain) -> Iterator[str]:
    for name, given in raw.items():
        if not (field := domain.fields.get(name)) or field.kind in _FREE:
            continue
        texts = as_list(given)
        if name not in values:
            has_moved = field.kind == "people" and domain.contributor_field in values
            if not has_moved and not (field.kind == "date" and all(map(is_undated, texts))):
                yield _left_out("; ".join(texts), field)
        elif field.kind == "isbn" and len(texts) > 1:
            yield from (_left_out(text, field) for text in texts if not parse_isbn(text))
        elif field.kind == "price" and _THREE_DECIMALS.fullmatch(str(given)):
            currency = values.get(field_of_kind(domain, "currency"))
            if decimals_of(str(currency or "")) == 2:
                yield f"the price {given!r} was read as {values[name]}. If not, write two decimals."


def _left_out(text: str, field: Field) -> str:
    if field.kind == "date" and year_span(text):
        return f"{text[:80]!r} settles no year, and serves only to tell editions apart."
    called = _CALLED.get(field.kind, field.kind) + (f" of {field.unit}" if field.unit else "")
    return f"{text[:80]!r} is not a valid {called}, and was not used."
