"""What one part of a rule makes of a page, and whether that can be believed."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

from olera_scrapy.discovery.drift import Health, Known, check, glance
from olera_scrapy.discovery.one_hit import check_results, reads_one
from olera_scrapy.domain import Domain, Record
from olera_scrapy.forms import page_outcome, shown_total
from olera_scrapy.harvest.background import in_background
from olera_scrapy.page import Page
from olera_scrapy.wrapper import RecordExtractor


@dataclass(frozen=True)
class Checker:
    domain: Domain
    known: Known
    detail: bool

    async def health(
        self, extractor: RecordExtractor, page: Page, records: Sequence[Record], *, past_end: bool = False
    ) -> Health:
        """It does not suspend on an ordinary page, which is then delivered in its own callback."""
        if past_end:
            # Its count of results is that of the pages before.
            return await in_background(lambda: check(copy(extractor), page, records, self.domain, self.known))
        cheap = self.detail or not reads_one(extractor, records)
        if cheap and (health := glance(extractor, page, records, self.domain, self.known)):
            return self._counted(health, page)
        # An extractor's caches are not for two threads.
        return await in_background(lambda: self.health_now(copy(extractor), page, records))

    def health_now(self, extractor: RecordExtractor, page: Page, records: Sequence[Record]) -> Health:
        judge = check if self.detail else check_results
        return self._counted(judge(extractor, page, records, self.domain, self.known), page)

    def _counted(self, health: Health, page: Page) -> Health:
        is_list = page.kind == "html" and not self.detail
        unread = health.status == "empty" and is_list and page_outcome(page, self.domain) == "results"
        if unread and (total := shown_total(page, self.domain)):
            return Health("drift", (f"the page speaks of {total:,} results, but the rule finds none",))
        return health
