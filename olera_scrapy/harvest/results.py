"""The result processor: one result page from its request to its commit."""

from dataclasses import replace

from olera_scrapy.forms import is_blocked, page_outcome, shown_total
from olera_scrapy.harvest.channel import Delivery, FetchError, Refused, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.controls import Controls
from olera_scrapy.harvest.details import Details
from olera_scrapy.harvest.documents import Documents
from olera_scrapy.harvest.live_rule import LiveRule
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.recorder import Recorder
from olera_scrapy.harvest.source import Source, Visit
from olera_scrapy.store.ledger import Entry, Result
from olera_scrapy.store.sites import SAMPLES_KEPT


class ResultProcessor:
    def __init__(
        self,
        context: Context,
        source: Source,
        recorder: Recorder,
        rule: LiveRule | None,
        details: Details | None,
        documents: Documents | None,
    ) -> None:
        self._context, self._source, self._recorder = context, source, recorder
        self._rule, self._details, self._documents = rule, details, documents
        self.controls = Controls(context, source, self._count)
        # A signed-in page may show the user's name, which must stay out of the database.
        self._samples_wanted = 0 if context.options.login_user else SAMPLES_KEPT

    async def process(self, entry: Entry) -> None:
        await self.settle(entry, await self.visit(entry))

    async def visit(self, entry: Entry) -> Visit:
        context, number = self._context, entry.number or 1
        if number > (limit := context.options.max_pages_per_query):
            context.count("refused/limit")
            raise Refused("limit", f"The query goes on past {limit:,} pages (OLERA_MAX_PAGES_PER_QUERY).")
        following = context.ledger.following(replace(entry, number=number - 1)) if number > 1 else None
        visit = await self._source.visit(entry, following, self._count)
        if not self._count(visit.page) and is_blocked(visit.page):
            message = f"{visit.page.url} turns the crawler away. Slow down (DOWNLOAD_DELAY), or ask the site's owner."
            raise Stop(Reason.BLOCKED, message)
        return visit

    def _count(self, page: Reply) -> int | None:
        return self._rule.count(page) if self._rule and page.status < 400 else None

    async def settle(self, entry: Entry, visit: Visit, *, empty: bool = False) -> None:
        """Store the page's records and close it in the ledger. An `empty` page is known to have none."""
        context, page, query = self._context, visit.page, dict(entry.query)
        if self._rule and page.status < 400 and not empty:
            await self._rule.fit(page, self.controls.pages(entry, visit))
        outcome = "results" if self._count(page) else page_outcome(page, context.domain)
        error = f"{page.url} is an error page (status {page.status})." if outcome == "error" else None
        if error and entry.number != 1 and page.status != 404:
            raise FetchError(error)
        deliveries, keys = [], []
        if page.status >= 400 or empty:
            pass
        elif self._documents:
            keys = await self._documents.collect(page, query) if outcome == "results" else []
        elif not self._rule:
            deliveries = [] if error else [Delivery(context.site, page, None, query)]
        elif records := self._rule.extract(page):
            assert self._details
            self._details.keep_sole_hit(records, page)
            await self._details.learn(records, page)
            waits = self._details.adds_to(records)
            deliveries = [Delivery(context.site, page, self._rule.extract, query, awaits_details=waits)]
        total = shown_total(page, context.domain)
        found = Result(outcome, keys, total, visit.more, visit.following, error)
        result = await self._recorder.record(deliveries, entry, found)
        context.count("queries", entry.number == 1)
        context.count("pages")
        context.count({"results": "pages/valid", "error": "pages/error"}.get(result.outcome, "pages/empty"))
        if result.listings and deliveries:
            if self._details:
                self._details.await_pages_of(deliveries[0].held)
            if self._samples_wanted:
                self._samples_wanted -= 1
                context.memory.keep_sample(page)
