"""Which offers a run has seen, and still takes to be on offer."""

from collections import Counter
from enum import Enum, auto

from olera_scrapy.crawler.keyset import KeySet
from olera_scrapy.domain import Domain
from olera_scrapy.store.keys import offer_price, offer_terms
from olera_scrapy.store.repository import Listing


class RepeatSight(Enum):
    REPEAT = auto()
    NEWS = auto()
    FURTHER = auto()
    """One more price for something that the same query has shown already."""


class SeenOffers:
    def __init__(self) -> None:
        self._seen = KeySet()
        self._repriced: dict[int, set[object]] = {}
        """The prices since a change. One from before it is news when it comes back."""
        self._more_prices = Counter[int]()
        self.shown_before = 0
        """At how many other prices its query had shown the latest listing."""

    def see(self, listing: Listing, domain: Domain) -> RepeatSight:
        thing = hash((listing.key, str(offer_terms(listing.values, domain))))
        price, add = offer_price(listing.values, domain), self._seen.add
        answer = hash((thing, "query", listing.query, listing.cut_off))
        is_first_in_answer = add(answer)
        if add(hash((answer, price))) and not is_first_in_answer:
            self._more_prices[answer] += 1
        self.shown_before = self._more_prices.get(answer, 0)
        is_new, current = add(hash((thing, "price", price))), self._repriced.get(thing)
        if not is_new and (current is None or price in current):
            return RepeatSight.REPEAT
        if is_first_in_answer:
            if not add(thing):
                self._repriced[thing] = {price}
            return RepeatSight.NEWS
        if current is not None:
            current.add(price)
        return RepeatSight.FURTHER
