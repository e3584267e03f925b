"""A book as the search page shows it. Which field goes where follows from its kind and role."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from zlib import crc32

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import as_list, words
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.integrate.offers import Rates, can_be_had, cheapest, cost_of
from olera_scrapy.store.reports import stale_before
from olera_scrapy.store.repository import Book, Repository, StoredListing

_TINTS = 8
_ACRONYMS = ("isbn", "url")


@dataclass(frozen=True)
class OfferRow:
    site: str
    price: str
    currency: str
    note: str
    url: str
    available: bool
    seen_at: float
    found_at: float
    stale: bool
    """The site's last crawl stopped before it got to this offer."""
    mark: str
    """Says that it is the cheapest, if it is."""


@dataclass(frozen=True)
class Sourced:
    label: str
    value: str
    sites: list[str]
    dissent: list[tuple[str, str]]
    """The sites that say something else, each with what it says."""


@dataclass(frozen=True)
class BookEntry:
    id: int
    name: str
    initial: str
    tint: int
    creators: list[str]
    facts: list[str]
    blurb: str
    offers: list[OfferRow]
    sources: list[Sourced]


def label_of(name: str) -> str:
    return name.upper() if name in _ACRONYMS else name.replace("_", " ").capitalize()


def entries_for(books: Iterable[Book], repository: Repository) -> list[BookEntry]:
    stale = stale_before(repository.database)
    return [_entry(book, repository.domain, repository.rates, stale) for book in books]


def _entry(book: Book, domain: Domain, rates: Rates, stale: Mapping[str, float]) -> BookEntry:
    values = book.values
    name = _text(values, domain.name_field)
    facts = [
        f"{label_of(field.name)} {text}" if field.kind in ("isbn", "code", "count") else text
        for field in sorted(domain.fields.values(), key=lambda field: field.role == "identifier")
        if field.role in (None, "identifier")
        and field.kind in ("text", "date", "isbn", "code", "count")
        and (text := _text(values, field.name))
    ]
    offered = {field.name for field in domain.fields.values() if field.role == "offer"}
    marks = _marks(book, domain, rates)
    return BookEntry(
        id=book.id,
        name=name or f"(no {domain.name_field})",
        initial=_initial(name),
        tint=crc32(name.encode("utf-8", "replace")) % _TINTS,
        creators=as_list(values.get(domain.field_for("creator") or "")),
        facts=facts,
        blurb=_text(values, field_of_kind(domain, "prose")),
        offers=[_offer(each, domain, stale, marks.get(id(each), "")) for each in book.listings],
        sources=[_sourced(book, field) for field in values if field not in offered],
    )


def _marks(book: Book, domain: Domain, rates: Rates) -> dict[int, str]:
    """By the identity of listings. Without rates, different currencies cannot be compared."""
    costs = {id(it): cost_of(it.values, domain, rates) for it in book.listings if can_be_had(it, domain)}
    units = {key: cost[0] for key, cost in costs.items() if cost}
    rivals, marks = Counter(units.values()), {}
    for each in cheapest(book.listings, domain, rates):
        if rivals[units[id(each)]] > 1:
            currency = _text(each.values, field_of_kind(domain, "currency")) or "no known currency"
            marks[id(each)] = "Cheapest" if len(rivals) == 1 else f"Cheapest in {currency}"
    return marks


def _initial(name: str) -> str:
    """A short first word is most likely an article."""
    found = words(name) or ["?"]
    return next((word for word in found[:2] if len(word) > 3), found[0])[0].upper()


def _text(values: Record, field: str) -> str:
    return "; ".join(as_list(values.get(field)))


def _offer(listing: StoredListing, domain: Domain, stale: Mapping[str, float], mark: str) -> OfferRow:
    def of_kind(kind: str) -> str:
        return _text(listing.values, field_of_kind(domain, kind))

    shipping = of_kind("shipping")
    postage = "free shipping" if shipping == "0.00" else shipping and f"+ {shipping} shipping"
    state = "no longer listed" if listing.gone else of_kind("availability")
    return OfferRow(
        site=listing.site,
        price=of_kind("price"),
        currency=of_kind("currency"),
        note=" · ".join(filter(None, (of_kind("seller"), of_kind("condition"), postage, state))),
        url=of_kind("url") or listing.page,
        available=not (listing.gone or listing.out_of_stock),
        seen_at=listing.seen_at,
        found_at=listing.found_at,
        stale=not listing.gone and listing.seen_at < stale.get(listing.site, 0),
        mark=mark,
    )


def _sourced(book: Book, field: str) -> Sourced:
    value, sites = _text(book.values, field), book.sources.get(field, [])
    said = {each.site: _text(each.values, field) for each in book.listings if field in each.values}
    dissent = [(site, text) for site, text in said.items() if site not in sites and text != value]
    return Sourced(label_of(field), value, sites, dissent)
