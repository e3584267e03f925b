"""Saying which of a record's values were left out, or may have been misread."""

import re
from collections.abc import Iterator

from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.text import as_list

_THREE_DECIMALS = re.compile(r"\D*[0-9]{1,3}[.,][0-9]{3}\D*")
_CALLED = {
    "isbn": "ISBN",
    "count": "number",
    "decimal": "number",
    "list price": "price",
    "shipping": "postage",
}
_CALLED |= {"people": "name", "url": "address", "image": "address"}
_FREE = ("text", "texts", "prose", "code", "seller", "condition")
"""These lose only what stands for nothing, such as "n/a"."""


def remarks_on(raw: Record, values: Record, domain: Domain) -> Iterator[str]:
    for name, given in raw.items():
        if not (field := domain.fields.get(name)) or field.kind in _FREE:
            continue
        texts, called = as_list(given), _CALLED.get(field.kind, field.kind)
        if name not in values:
            if field.kind != "people" or domain.contributor_field not in values:
                yield f"{'; '.join(texts)[:80]!r} is not a valid {called}, and was not used."
        elif field.kind == "isbn" and len(texts) > 1:
            yield from (
                f"{it[:80]!r} is not a valid ISBN, and was not used." for it in texts if not parse_isbn(it)
            )
        elif (
            field.kind == "price"
            and _THREE_DECIMALS.fullmatch(str(given))
            and str(values[name])[-4:-3] != "."
        ):
            yield f"the price {given!r} was read as {values[name]}. If not, write two decimals."
