"""Listings, and the book that is a view over them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from olera_scrapy.bibliographic.terms import DESCRIBING
from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.integrate.fusion import fuse
from olera_scrapy.integrate.holdings import holding_of
from olera_scrapy.integrate.offers import NO_RATES, Rates, best_first

PINNED = "(pinned)"
"""The source of a value that the user has set."""


@dataclass(frozen=True, slots=True)
class Listing:
    """One offer on one site."""

    site: str
    raw: Record
    """As the site gave it."""
    values: Record
    """Normalised."""
    page: str = ""
    query: str = ""
    key: int | None = None
    detail: bool = False
    """These are a detail page's fields, to be added to the listing with this `key`."""
    further: int = 0
    """The same query has shown it at so many other prices, so this is one more offer."""
    cut_off: bool = False
    """Its page was cut off and will be asked for again, maybe when the price is another."""
    with_all_offers: bool = False
    """Its page showed all the offers of its title."""


@dataclass(frozen=True, slots=True)
class StoredListing:
    key: int
    book_id: int
    site: str
    page: str
    query: str
    raw: Record
    values: Record
    """Normalised, with the detail page's fields."""
    detail_raw: Record | None
    found_at: float
    changed_at: float
    seen_at: float
    gone: bool
    """A whole pass over the site did not show it."""
    out_of_stock: bool
    listed: Record = field(default_factory=dict)
    """Normalised, without the detail page's fields."""
    id: int = field(default=0, compare=False)

    @property
    def has_detail(self) -> bool:
        return self.detail_raw is not None


@dataclass(frozen=True, slots=True)
class ListingChange:
    change: str
    at: float
    site: str
    book_id: int
    values: Record
    """The listing as it is today."""
    then: dict[str, str | None]
    """Its price, currency and availability from the time `at`."""
    old: dict[str, str | None]


@dataclass(frozen=True, slots=True)
class Book:
    """A view over the listings of one thing."""

    id: int
    values: Record
    """The fused values, and the price, availability and URL of the best offer, and all holdings."""
    sources: dict[str, list[str]]
    """For each field, the sites that back its value."""
    listings: tuple[StoredListing, ...]
    """The best offer first: the cheapest that can be had, with its postage."""

    @property
    def available(self) -> bool:
        return not (self.listings[0].gone or self.listings[0].out_of_stock)


def make_book(
    listings: Sequence[StoredListing], domain: Domain, rates: Rates = NO_RATES, pinned: Record | None = None
) -> Book:
    """An empty value among the `pinned` ones leaves the book without that field."""
    if len(listings) > 1:
        listings = best_first(listings, domain, rates)
    best = listings[0]
    # What a site has withdrawn still fills gaps, but does not vote against what it says now.
    current = {(each.site, name) for each in listings if not each.gone for name in each.values}
    claims = [
        (each.site, {name: value for name, value in each.values.items() if (each.site, name) not in current})
        if each.gone
        else (each.site, each.values)
        for each in listings
    ]
    fused = fuse(claims, domain)
    offer = {name: value for name, value in best.values.items() if name not in fused.values}
    values, sources = fused.values | offer, fused.sources | {name: [best.site] for name in offer}
    for each in listings[1:]:
        for name in DESCRIBING:
            if name in each.values and name not in values and name not in domain.fields:
                values[name], sources[name] = each.values[name], [each.site]
    for name, given in _holdings(listings, domain).items():
        texts = list(dict.fromkeys(text for _, value in given for text in as_list(value)))
        values[name] = texts if len(texts) > 1 else given[0][1]
        sources[name] = sorted({site for site, _ in given})
    for name, value in (pinned or {}).items():
        values[name], sources[name] = value, [PINNED]
        if not value:
            del values[name], sources[name]
    ordered = {name: values[name] for name in domain.fields if name in values} | values
    return Book(best.book_id, ordered, sources, tuple(listings))


def _holdings(
    listings: Sequence[StoredListing], domain: Domain
) -> dict[str, list[tuple[str, str | list[str]]]]:
    """The sites and their values, for each field. A withdrawn holding counts only if all are."""
    found: dict[str, list[tuple[str, str | list[str]]]] = {}
    for each in sorted([it for it in listings if not it.gone] or listings, key=lambda it: it.site):
        for name, value in holding_of(each.values, domain).items():
            found.setdefault(name, []).append((each.site, value))
    return found
