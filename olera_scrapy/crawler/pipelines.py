"""The item pipelines: de-duplication, integration and feedback. Each works alone, with any item type.

An item from a harvested page is written together with that page's entry in the ledger. Any other
item is written in a batch, which is at most a second old.
"""

import asyncio
from dataclasses import replace
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, DropItem

from olera_scrapy.crawler.repeats import RepeatSight, SeenOffers
from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.domain.model import TITLE_URL
from olera_scrapy.domain.values import is_out_of_stock, is_usable
from olera_scrapy.errors import OleraError
from olera_scrapy.harvest.recorder import added_counts
from olera_scrapy.harvest.seeding import concept_values
from olera_scrapy.store.keys import offer_price
from olera_scrapy.store.repository import Listing

BATCH_ITEMS = 500
BATCH_SECONDS = 1.0


class _Pipeline:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler, self._runtime = crawler, Runtime.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _drop(self, count: str, why: str) -> DropItem:
        self._runtime.count(count)
        return DropItem(why, log_level="DEBUG")


class WantedPipeline(_Pipeline):
    """In a look-up, drops what is not on the list."""

    def process_item(self, item: Any) -> Any:
        runtime, delivery = self._runtime, self._runtime.delivery
        if not runtime.wanted or (delivery and (delivery.stored or delivery.completes)):
            return item
        listing = runtime.items.listing(item)
        lookup = delivery and runtime.sites[delivery.site].context.lookup
        if delivery:
            delivery.shown.append(listing)
        if (lookup or runtime.wanted).offered_by(listing.values):
            return item
        if delivery:
            delivery.unwanted.append((listing.key or 0, listing.values))
        raise self._drop("listings/unwanted", "Not on the list")


class DeduplicationPipeline(_Pipeline):
    """Drops a listing that this run has seen already, and a record with nothing to name it."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._seen = SeenOffers()

    def process_item(self, item: Any) -> Any:
        runtime, delivery = self._runtime, self._runtime.delivery
        if delivery and (delivery.stored or delivery.completes):
            return item
        listing, domain = runtime.items.listing(item), runtime.domain
        if not is_usable(listing.values, domain):
            raise self._drop("listings/unusable", "Neither a name nor an identifier")
        sight = self._seen.see(listing, domain)
        if delivery and sight is RepeatSight.FURTHER:
            delivery.further[listing.key, offer_price(listing.values, domain)] = self._seen.shown_before
        if sight is RepeatSight.REPEAT:
            if delivery:
                delivery.repeats.append(listing)
            raise self._drop("listings/duplicate", "Seen before")
        return item


class _WritingPipeline(_Pipeline):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._batch: list[Listing] = []
        self._timer: asyncio.TimerHandle | None = None

    def open_spider(self) -> None:
        # A HiddenWebSpider opens the database itself, once its rules have named the domain.
        if not getattr(self.crawler.spider, "applies_rules", False):
            try:
                self._runtime.stores  # noqa: B018 (a bad database should stop the crawl before it starts)
            except OleraError as error:
                self._runtime.abort(error)
                raise CloseSpider("olera_error") from None

    def close_spider(self) -> None:
        self._flush()

    def _collect(self, listing: Listing) -> None:
        self._batch.append(listing)
        if len(self._batch) >= BATCH_ITEMS:
            self._flush()
        elif self._timer is None:
            self._timer = asyncio.get_event_loop().call_later(BATCH_SECONDS, self._flush)

    def _flush(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None
        if self._batch:
            try:
                self._write(self._batch)
                self._batch = []
            except OleraError as error:
                self.crawler.stats.set_value("olera/listings/unwritten", len(self._batch))
                self._runtime.abort(error)

    def _write(self, listings: list[Listing]) -> None:
        raise NotImplementedError


class IntegrationPipeline(_WritingPipeline):
    """Stores each listing in the repository, which merges the listings of all sites into books."""

    def process_item(self, item: Any) -> Any:
        runtime, delivery = self._runtime, self._runtime.delivery
        if delivery and delivery.stored:
            return item
        listing = runtime.items.listing(item)
        if is_out_of_stock(listing.values, runtime.domain):
            if runtime.options.drop_out_of_stock:
                if delivery:
                    delivery.sold_out.append(listing.key or 0)
                raise self._drop("listings/out_of_stock", "Out of stock")
            runtime.count("listings/out_of_stock")
        if delivery is None:
            self._collect(listing)
        elif listed := delivery.completes:
            # Only what the detail page added, or a later pass could not update what the list says.
            added = {n: v for n, v in listing.values.items() if n in listing.raw or v != listed.values.get(n)}
            added |= {TITLE_URL: listing.raw[TITLE_URL]} if TITLE_URL in listing.raw else {}
            delivery.listings.append(replace(listing, values=added))
        else:
            further = delivery.further.get((listing.key, offer_price(listing.values, self._runtime.domain)))
            delivery.listings.append(replace(listing, further=further) if further else listing)
        return item

    def _write(self, listings: list[Listing]) -> None:
        stores = self._runtime.stores
        with stores.database.write() as connection:
            added = stores.repository.add(connection, listings, since=self._runtime.started)
        for name, number in added_counts(added).items():
            self.crawler.stats.inc_value(f"olera/{name}", number)


class FeedbackPipeline(_WritingPipeline):
    """Adds a record's values to the label-value table, and its words to the queries of this run."""

    def process_item(self, item: Any) -> Any:
        runtime, delivery = self._runtime, self._runtime.delivery
        if delivery and delivery.stored:
            return item
        listing = runtime.items.listing(item)
        if delivery:
            delivery.fed_back.append((listing.key or 0, listing.values))
        else:
            self._collect(listing)
            for site in runtime.sites.values():
                site.source.suggest(listing.values)
        return item

    def _write(self, listings: list[Listing]) -> None:
        stores = self._runtime.stores
        rows = (row for one in listings for row in concept_values(stores.domain, one.values, one.site))
        with stores.database.write() as connection:
            stores.label_values.add_values(connection, rows)


class DetailGatePipeline(_Pipeline):
    """Keeps a stored listing from the feeds until its detail page has come, so that they get it once."""

    def process_item(self, item: Any) -> Any:
        delivery = self._runtime.delivery
        if delivery and delivery.awaits_details and delivery.listings:
            delivery.held.append(self._runtime.items.listing(item).key or 0)
            raise DropItem("Waits for its detail page", log_level="DEBUG")
        return item
