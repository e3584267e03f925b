"""From an item of any type to the listing that it stands for."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from itemadapter import ItemAdapter

from olera_scrapy.crawler.internals import current_scrape
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.values import normalise
from olera_scrapy.site import site_of
from olera_scrapy.store.repository import Listing, listing_key

# More than the items that are in the pipelines at once. One that is forgotten is merely read again.
REMEMBERED = 512


@dataclass
class _Reading:
    item: object
    """Held, so that no other item can get its id."""
    fields: dict[str, Any]
    raw: Record
    values: Record
    listing: Listing | None = None


class ItemReader:
    """Reads each item once, however many components ask, unless one of them has changed it."""

    def __init__(self, domain: Domain, spider: str) -> None:
        self._domain, self._spider = domain, spider
        self._readings: OrderedDict[int, _Reading] = OrderedDict()

    def loaded(self, item: object, raw: Record, values: Record | None) -> None:
        """The loader's word on what the page said, and on what it cleaned that to if it made no other change."""
        self._remember(_Reading(item, _fields(item) if values is not None else {}, raw, values or {}))

    def _remember(self, reading: _Reading) -> _Reading:
        self._readings[id(reading.item)] = reading
        if len(self._readings) > REMEMBERED:
            self._readings.popitem(last=False)
        return reading

    def listing(self, item: object) -> Listing:
        reading = self._readings.get(id(item))
        if reading and reading.listing and type(item) is dict and item == reading.fields:
            return reading.listing
        domain, fields, delivery = self._domain, _fields(item), current_scrape().delivery
        page = delivery.page.url if delivery else ""
        if reading is None or reading.fields != fields:
            texts = _texts(fields)
            values = normalise(texts, domain, page)
            reading = self._remember(_Reading(item, fields, reading.raw if reading else texts, values))
        if reading.listing is None:
            if delivery and (listed := delivery.completes):
                site, key, query = listed.site, listed.key, listed.query
            else:
                site = delivery.site if delivery else self._site(fields)
                asked, query = (
                    (" ".join(delivery.query.values()), delivery.query_text) if delivery else ("", "")
                )
                key = listing_key(site, reading.values, domain, asked=asked)
            detail = bool(delivery and delivery.completes)
            link = (delivery and delivery.page.link) or page
            reading.listing = Listing(
                site,
                reading.raw,
                reading.values,
                link,
                query,
                key,
                detail,
                cut_off=bool(delivery and delivery.cut_off),
                with_all_offers=bool(delivery and delivery.with_all_offers),
            )
        return reading.listing

    def _site(self, fields: dict[str, Any]) -> str:
        return str(fields.get("site") or site_of(str(fields.get("url", ""))) or self._spider)


def _fields(item: object) -> dict[str, Any]:
    pairs = item.items() if type(item) is dict else ItemAdapter(item).items()
    return {name: list(value) if isinstance(value, list) else value for name, value in pairs}


def _texts(fields: dict[str, Any]) -> Record:
    def text(value: Any) -> str | list[str]:
        several = isinstance(value, list | tuple | set)
        return [str(each) for each in value if each is not None] if several else str(value)

    return {name: text(value) for name, value in fields.items() if value is not None and name != "site"}
