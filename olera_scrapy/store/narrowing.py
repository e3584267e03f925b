"""What results are narrowed to. The site, the condition and the price must hold of one and the same offer."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from struct import pack, unpack

from olera_scrapy.domain.model import Domain
from olera_scrapy.errors import InputError
from olera_scrapy.integrate.listings import Book, StoredListing
from olera_scrapy.integrate.offers import Rates, can_be_had
from olera_scrapy.store.shelves import MOST_COST, cost_in, facet_fields, label_key

SORTS = {
    "": "Best match",
    "cheapest": "Lowest price",
    "dearest": "Highest price",
    "newest": "Newest",
    "oldest": "Oldest",
}

LABELLED = ("site", "group", "condition")
"""The facets whose values are texts."""

Span = tuple[float | None, float | None]
"""The least and the most, both included."""
OPEN: Span = (None, None)

_NUMBER = re.compile(r"\d{1,12}(?:[.,]\d{1,2}|\.\d{1,6})?")


@dataclass(frozen=True)
class Narrowing:
    only: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a labelled facet, the labels of which one must hold."""
    years: Span = OPEN
    prices: Span = OPEN
    """With postage, in `currency`."""
    currency: str = ""
    """By default, the commonest among the matches."""

    @property
    def is_of_offers(self) -> bool:
        return bool(self.only.get("site") or self.only.get("condition")) or self.prices != OPEN

    def undone(self) -> list[tuple[str, str, "Narrowing"]]:
        """Each choice that was made: its facet, its text, and what is left without it."""
        found = [
            (facet, text, replace(self, only={**self.only, facet: tuple(it for it in texts if it != text)}))
            for facet, texts in self.only.items()
            for text in texts
        ]
        if self.years != OPEN:
            found.append(("year", span_text(self.years), replace(self, years=OPEN)))
        if self.prices != OPEN:
            text = f"{span_text(self.prices)} {self.currency}".strip()
            found.append(("price", text, replace(self, prices=OPEN, currency="")))
        return found

    def bounds(self, currency: str, rates: Rates) -> tuple[float, float] | None:
        """The least and the most cost in another currency, as coarse as on a shelf. None if it has no rate."""
        if (worth := exchange(currency, self.currency, rates)) is None:
            return None
        low, high = self.prices
        return _coarse((low or 0) / worth), _coarse(MOST_COST if high is None else high / worth)

    def with_fitting_offers(self, book: Book, domain: Domain, rates: Rates, everything: bool) -> Book:
        """The book with only the offers that it was found by, and with the values of the best of them."""
        if not self.is_of_offers:
            return book
        open_to = (it for it in book.listings if everything or can_be_had(it, domain))
        kept = tuple(it for it in open_to if self._fits(it, domain, rates)) or book.listings
        own = {name for name, each in domain.fields.items() if each.role != "offer"}
        offer = {name: value for name, value in kept[0].values.items() if name not in own}
        values = {name: value for name, value in book.values.items() if name in own} | offer
        sources = {name: book.sources[name] if name in own else [kept[0].site] for name in values}
        ordered = {name: values[name] for name in domain.fields if name in values} | values
        return replace(book, values=ordered, sources=sources, listings=kept)

    def _fits(self, listing: StoredListing, domain: Domain, rates: Rates) -> bool:
        fields, values = facet_fields(domain), listing.values
        for facet, text in (("site", listing.site), ("condition", str(values.get(fields.condition, "")))):
            wanted = {label_key(facet, it) for it in self.only.get(facet, ())}
            if wanted and label_key(facet, text) not in wanted:
                return False
        if self.prices == OPEN:
            return True
        low, high = self.bounds(str(values.get(fields.currency, "")), rates) or (math.nan, math.nan)
        return low <= _coarse(cost_in(values, fields)) <= high


def facet_names(domain: Domain) -> dict[str, str]:
    """The facets that a domain has, each with the name that users know it by."""
    fields = facet_fields(domain)
    names = {"site": "site", "group": fields.group, "year": fields.date and "year"}
    names |= {"price": fields.price and "price", "condition": fields.condition}
    return {facet: name for facet, name in names.items() if name}


def sorts_of(domain: Domain) -> dict[str, str]:
    fields = facet_fields(domain)
    needs = {"cheapest": fields.price, "dearest": fields.price, "newest": fields.date, "oldest": fields.date}
    return {name: label for name, label in SORTS.items() if needs.get(name, True)}


def span_of(name: str, low: str, high: str) -> Span:
    """Two bounds as they were typed, in either order. An empty one is open."""
    for text in (low, high):
        if text.strip() and not _NUMBER.fullmatch(text.strip()):
            raise InputError(f"{text[:40]!r} is no {name}. Write a plain number, such as 1990 or 7.50.")
    first, last = (float(text.replace(",", ".")) if text.strip() else None for text in (low, high))
    return (last, first) if first is not None and last is not None and first > last else (first, last)


def number_text(number: float | None) -> str:
    return "" if number is None else f"{number:f}".rstrip("0").rstrip(".")


def span_text(span: Span) -> str:
    low, high = map(number_text, span)
    if low and high:
        return low if low == high else f"{low} to {high}"
    return f"from {low}" if low else f"up to {high}"


def exchange(currency: str, into: str, rates: Rates) -> float | None:
    """What one unit of a currency is worth in another. None if they cannot be compared."""
    if currency == into:
        return 1.0
    return float(rates[currency] / rates[into]) if currency in rates and into in rates else None


def _coarse(cost: float) -> float:
    return float(unpack("f", pack("f", min(cost, MOST_COST)))[0])
