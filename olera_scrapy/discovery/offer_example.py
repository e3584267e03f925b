"""Telling whether an offer that was read is the one that the user gave as an example."""

from collections.abc import Mapping, Sequence

from olera_scrapy.domain import Record
from olera_scrapy.domain.availability import parse_availability
from olera_scrapy.domain.prices import parse_price, parse_shipping
from olera_scrapy.domain.text import as_list, squeeze
from olera_scrapy.wrapper.offers.words import (
    AVAILABILITY,
    CONDITION,
    LIST_PRICE,
    PRICE,
    SELLER,
    SHIPPING,
    TERMS,
)

Values = Mapping[str, str | Sequence[str]]


def is_same(name: str, read: object, wanted: object) -> bool:
    one, other = (squeeze(" ".join(as_list(it))) for it in (read, wanted))
    if name in (PRICE, LIST_PRICE, SHIPPING):
        amount, taught = map(parse_shipping if name == SHIPPING else parse_price, (one, other))
        # Data may hold an amount in hundredths.
        return amount is not None and (amount == taught or amount.replace(".", "").lstrip("0") == other)
    if name == AVAILABILITY:
        return bool(one) and parse_availability(one) == parse_availability(other)
    one, other = (it.casefold().rstrip(".") for it in (one, other))
    if name == CONDITION:  # "Good" may be all that was copied of "Used - good condition".
        return bool(one) and other.removesuffix("condition").strip() in one
    return bool(one) and one == other


def is_example(offer: Record, example: Values) -> bool:
    """It may lack one of several terms. Signatures alone would mix the terms of one offer with another's."""
    lacking = [name for name in example if name not in offer and name in (*TERMS, AVAILABILITY)]
    if len(lacking) > 1 or (lacking and not offer.keys() & example.keys() & {SELLER, CONDITION}):
        return False
    return all(is_same(name, offer.get(name), it) for name, it in example.items() if name not in lacking)
