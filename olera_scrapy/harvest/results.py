"""The result processor: one result page from its request to its commit."""

from dataclasses import replace

from olera_scrapy.domain.text import as_list, fold
from olera_scrapy.forms import is_blocked, page_outcome, shown_total
from olera_scrapy.harvest.agenda import Agenda, entry_of
from olera_scrapy.harvest.channel import Delivery, FetchError, Refused, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.details import Details
from olera_scrapy.harvest.documents import Documents
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.reader import Reader
from olera_scrapy.harvest.recorder import Recorder
from olera_scrapy.harvest.searcher import Searcher, Visit
from olera_scrapy.planner import Step
from olera_scrapy.store.ledger import Ledger, Result
from olera_scrapy.store.sites import SAMPLES_KEPT, SiteMemory

# A label is fed back once its box has found records that hold the words asked.
PROOF_SHARE = 0.8


class ResultProcessor:
    def __init__(
        self,
        context: Context,
        agenda: Agenda,
        ledger: Ledger,
        recorder: Recorder,
        reader: Reader | None,
        details: Details | None,
        documents: Documents | None,
    ) -> None:
        self._context, self._agenda, self._ledger, self._recorder = context, agenda, ledger, recorder
        self._reader, self._details, self._documents = reader, details, documents
        # A signed-in page may show the user's name, which must stay out of the database.
        self._samples_wanted = 0 if context.options.login_user else SAMPLES_KEPT
        self.filled: set[str] = set()
        self._proved: set[tuple[str, str]] = set()
        self.searchers: dict[str, Searcher] = {}

    async def process(self, step: Step) -> None:
        await self.settle(step, await self.visit(step))

    async def visit(self, step: Step) -> Visit:
        context, searcher = self._context, self.searchers[step.query.form]
        if step.number > context.options.max_pages_per_query:
            context.count("refused/limit")
            limit = context.options.max_pages_per_query
            raise Refused("limit", f"The query goes on past {limit:,} pages (OLERA_MAX_PAGES_PER_QUERY).")
        before = entry_of(Step(step.query, step.number - 1))
        following = self._ledger.following(before) if step.number > 1 else None
        visit = await searcher.visit(step, following, self._count)
        if step.query.form not in self.filled:
            self.filled.add(step.query.form)
            context.count("forms/filled")
        if not self._count(visit.page) and is_blocked(visit.page):
            message = f"{visit.page.url} turns the crawler away. Slow down (DOWNLOAD_DELAY), or ask the site's owner."
            raise Stop(Reason.BLOCKED, message)
        return visit

    async def give_up_form(self, step: Step, refusal: Refused) -> None:
        """The form's first request was out of bounds, so any other would be."""
        await self._recorder.record([], entry_of(step), Result("error", error=str(refusal)))
        self._agenda.planner.drop_form(step.query.form)
        self._context.note(f"A form is not used: {refusal}")

    def _count(self, page: Reply) -> int | None:
        return self._reader.count(page) if self._reader and page.status < 400 else None

    async def settle(self, step: Step, visit: Visit, *, empty: bool = False) -> None:
        """Store the page's records and close it in the ledger. An `empty` page is known to have none."""
        context, page, query = self._context, visit.page, dict(step.query.values)
        outcome = "results" if self._count(page) else page_outcome(page, self._context.domain)
        if outcome == "error" and step.number > 1 and page.status != 404:
            raise FetchError(f"{page.url} is an error page (status {page.status}).")
        deliveries, keys = [], []
        if page.status >= 400 or empty:
            pass
        elif self._documents:
            keys = await self._documents.collect(page, query) if outcome == "results" else []
        elif not self._reader:
            deliveries = [Delivery(context.site, page, None, query)] if outcome != "error" else []
        elif records := self._reader.read(page):
            assert self._details
            self._details.keep_sole_hit(records, page)
            await self._details.learn(records, page)
            deliveries = [
                Delivery(context.site, page, records, query, awaits_details=self._details.adds_to(records))
            ]
        found = Result(outcome, keys, shown_total(page, self._context.domain), visit.more, visit.following)
        if outcome == "error":
            found = replace(found, error=f"{page.url} is an error page (status {page.status}).")
        result = await self._recorder.record(deliveries, entry_of(step), found)
        self._agenda.observe(step, result)
        context.count("queries", step.number == 1)
        context.count("pages")
        context.count({"results": "pages/valid", "error": "pages/error"}.get(result.outcome, "pages/empty"))
        if result.listings and deliveries:
            self._after_results(step, deliveries[0])

    def _after_results(self, step: Step, delivery: Delivery) -> None:
        if self._details and delivery.awaits_details:
            self._details.awaited.update(delivery.held)
        if self._samples_wanted:
            self._samples_wanted -= 1
            SiteMemory(self._context.stores.database, self._context.site).keep_sample(delivery.page)
        if len(step.query.values) == 1 and len(delivery.fed_back) > 1:
            self._feed_label_back(step, delivery)

    def _feed_label_back(self, step: Step, delivery: Delivery) -> None:
        (name, value), form = step.query.values[0], self.searchers[step.query.form].form
        dimension = next((d for d in form.dimensions if d.name == name), None)
        label, domain = form.labels.get(name), self._context.domain
        if (form.key, name) in self._proved or not (
            label and dimension and dimension.concept in domain.concepts
        ):
            return
        fields = domain.concepts[dimension.concept or ""].fields
        texts = (
            " ".join(text for f in fields for text in as_list(values.get(f)))
            for _, values in delivery.fed_back
        )
        if sum(fold(value) in fold(text) for text in texts) >= PROOF_SHARE * len(delivery.fed_back):
            self._proved.add((form.key, name))
            self._context.stores.label_values.add_label(label, dimension.concept or "", self._context.site)
