"""Ranking a book's offers by what the buyer pays: the price, and the postage where it is known."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from types import MappingProxyType
from typing import Protocol, TypeVar

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.values import field_of_kind, is_out_of_stock

Rates = Mapping[str, Decimal]
"""What one unit of each currency is worth, all in the same one."""
NO_RATES: Rates = MappingProxyType({})
_RATED = "*"


class _Offer(Protocol):
    @property
    def site(self) -> str: ...
    @property
    def values(self) -> Record: ...
    @property
    def gone(self) -> int: ...


T = TypeVar("T", bound=_Offer)


def total(values: Record, domain: Domain) -> Decimal | None:
    """The price with the postage, in the offer's own currency. None without a price."""
    price, shipping = (values.get(field_of_kind(domain, kind)) for kind in ("price", "shipping"))
    return Decimal(str(price)) + Decimal(str(shipping or 0)) if price else None


def cheapest(listings: Sequence[T], domain: Domain, rates: Rates = NO_RATES) -> list[T]:
    """Of the offers that can be had, the cheapest in each currency, with their ties. Those of `rates` are one."""
    least: dict[str, Decimal] = {}
    found = []
    for listing in best_first(listings, domain, rates):
        if can_be_had(listing, domain) and (cost := cost_of(listing.values, domain, rates)):
            found += [listing] * (least.setdefault(*cost) == cost[1])
    return found


def best_first(listings: Sequence[T], domain: Domain, rates: Rates = NO_RATES) -> list[T]:
    """What can be had comes first. Currencies that cannot be compared stay apart, the commonest first."""
    costs = [(each, cost_of(each.values, domain, rates)) for each in listings]
    counts = Counter(cost[0] for _, cost in costs if cost)
    shipping = field_of_kind(domain, "shipping")

    def rank(pair: tuple[T, tuple[str, Decimal] | None]) -> tuple[object, ...]:
        (listing, cost), values = pair, pair[0].values
        currency, amount = cost or ("", 0)
        unavailable = listing.gone, is_out_of_stock(values, domain), cost is None
        ties = shipping not in values, listing.site, str(sorted(values.items()))
        return *unavailable, -counts[currency], currency, amount, *ties

    return [listing for listing, _ in sorted(costs, key=rank)]


def can_be_had(listing: _Offer, domain: Domain) -> bool:
    return not listing.gone and not is_out_of_stock(listing.values, domain)


def cost_of(values: Record, domain: Domain, rates: Rates) -> tuple[str, Decimal] | None:
    """A unit and the total in it. Only totals in the same unit can be compared."""
    if (amount := total(values, domain)) is None:
        return None
    currency = str(values.get(field_of_kind(domain, "currency"), ""))
    return (_RATED, amount * rates[currency]) if currency in rates else (currency, amount)
