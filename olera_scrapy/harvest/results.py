"""The result processor: one result page from its request to its commit."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from olera_scrapy.domain import Record
from olera_scrapy.forms import is_blocked, page_outcome, shown_total
from olera_scrapy.harvest.channel import Delivery, FetchError, Refused, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.controls import Controls
from olera_scrapy.harvest.details import Details
from olera_scrapy.harvest.documents import Documents
from olera_scrapy.harvest.evidence import Evidence, Unknown
from olera_scrapy.harvest.live_rule import LiveRule
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.recorder import Recorder
from olera_scrapy.harvest.sifting import sift
from olera_scrapy.harvest.sole_hits import SoleHits
from olera_scrapy.harvest.source import Source, Visit
from olera_scrapy.html.ending import Endings
from olera_scrapy.page import Page
from olera_scrapy.store.ledger import Entry, Result
from olera_scrapy.store.sites import SAMPLES_KEPT


class Unread(FetchError):
    """The page shows something, and there is no rule for it yet. That says nothing against the site."""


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
        self._rule, self.details, self._documents = rule, details, documents
        self.controls = Controls(context, source, self._count)
        self.evidence = Evidence(context, source, self.controls, self._count)
        self._sole_hits = SoleHits(context, rule, self.controls) if rule and context.lookup else None
        self._endings: dict[tuple[str | None, bool], Endings] = defaultdict(
            lambda: Endings(source.other_pages)
        )
        # A signed-in page may show the user's name, which must stay out of the database.
        self._samples_wanted = 0 if context.options.login_user else SAMPLES_KEPT

    async def process(self, entry: Entry) -> None:
        await self.settle(entry, await self.visit(entry))

    async def visit(self, entry: Entry) -> Visit:
        """A page that may have met a passing fault is asked for twice."""
        context, number = self._context, entry.number or 1
        if number > (limit := context.options.max_pages_per_query):
            context.count("refused/limit")
            raise Refused("limit", f"The query goes on past {limit:,} pages (OLERA_MAX_PAGES_PER_QUERY).")
        following = context.ledger.following(replace(entry, number=number - 1)) if number > 1 else None
        visit = await self._fetch(entry, following)
        if visit.holds is not None:
            return visit
        state = self._state(entry, visit.page)
        if state == "doubtful" or self.evidence.is_surprising(entry, visit):
            context.count("controls")
            first, visit = visit.page, await self._fetch(entry, following)
            if state == "doubtful":
                self._endings[entry.form, first.redirected].judge_again(first, visit.page)
            state = self._state(entry, visit.page)
        return visit if state == "whole" else replace(visit, is_cut_off=True)

    async def _fetch(self, entry: Entry, following: str | None) -> Visit:
        visit = await self._source.visit(entry, following, self._count)
        if visit.holds is None and not self._count(visit.page) and is_blocked(visit.page):
            message = f"{visit.page.url} turns the crawler away. Slow down (DOWNLOAD_DELAY), or ask the site's owner."
            raise Stop(Reason.BLOCKED, message)
        return visit

    def _state(self, entry: Entry, page: Reply) -> str:
        """A message often has a template of its own, as has the page that a sole hit leads to."""
        if page.status >= 400 or page.kind != "html" or not self.evidence.has_hits(page):
            return "whole"
        return self._endings[entry.form, page.redirected].judge(page)

    def _count(self, page: Reply) -> int | None:
        return self._rule.count(page) if self._rule and page.status < 400 else None

    async def settle(self, entry: Entry, visit: Visit, *, empty: bool = False) -> None:
        """Store the page's records and close it in the ledger. An `empty` page is not read for any."""
        context, page = self._context, visit.page
        readable = page.status < 400 and not empty and visit.holds != 0
        past_end = visit.holds is None and self.evidence.is_past_end(entry, page)
        is_whole = readable and not visit.is_cut_off
        if self._sole_hits and is_whole and await self._sole_hits.recognise(entry, page):
            visit = replace(visit, more=False, following=None)
        elif self._sole_hits and readable:
            await self._sole_hits.learn(entry, page)
        if self._rule and readable:
            others = self.controls.pages(entry, visit)
            more = (other async for other in others if self._state(entry, other) == "whole")
            await self._rule.fit(
                page, more, cut_off=visit.is_cut_off, past_end=past_end, own_page=visit.is_own_page
            )
        if visit.is_cut_off:
            await self._keep_all_but_the_last(entry, page, readable)
            raise FetchError(f"{page.url} was cut off.")
        if self._sole_hits and readable:
            self._sole_hits.link(entry, page)
        deliveries, keys = await self._read(entry, page) if readable else ([], [])
        await self._recorder.deliver(deliveries)
        # What the spider has made of a rule's records is its own affair.
        if keys or any(one.keys or one.extract or one.errors for one in deliveries):
            self.evidence.saw_records(entry, page)
            outcome = "results"
        elif visit.holds == 0:
            outcome = "no-results"
        elif visit.holds:
            raise Unread(f"The rule reads none of the {visit.holds:,} records on {page.url}.")
        else:
            outcome = await self._judge(entry, visit)
        error = f"{page.url} refuses the query (status {page.status})." if outcome == "error" else None
        is_read = visit.is_total_read or visit.holds is not None
        total = visit.total if is_read else shown_total(page, context.domain)
        found = Result(outcome, keys, total, visit.more, visit.following, error)
        result = self._recorder.commit(deliveries, entry, found)
        context.count("queries", entry.number == 1 and not entry.url)
        context.count("pages")
        context.count({"results": "pages/valid", "error": "pages/error"}.get(result.outcome, "pages/empty"))
        if result.listings and deliveries:
            self._await_details(deliveries[0])
            if self._samples_wanted:
                self._samples_wanted -= 1
                context.memory.keep_sample(page)

    async def _read(self, entry: Entry, page: Reply) -> tuple[list[Delivery], list[int]]:
        """What is to be delivered, and the keys of what has been stored already."""
        context, query = self._context, dict(entry.query)
        if self._documents:
            has_hits = self.evidence.has_hits(page)
            return [], await self._documents.collect(page, query) if has_hits else []
        if not self._rule:
            is_error = page_outcome(page, context.domain) == "error"
            return [] if is_error else [Delivery(context.site, page, None, query)], []
        if not (records := self._rule.extract(page)):
            return [], []
        assert self.details
        self.details.keep_sole_hit(records, page)
        await self.details.learn(page)
        await sift(context, self.details, entry, page, records)
        await self.details.read_lastmods(page)
        return [self._delivery(entry, page, self._rule.extract)], []

    def _delivery(self, entry: Entry, page: Reply, extract: Callable[[Page], list[Record]]) -> Delivery:
        assert self.details
        waits = self.details.adds_to(extract(page))
        return Delivery(self._context.site, page, extract, dict(entry.query), awaits_details=waits)

    def _await_details(self, delivery: Delivery) -> None:
        if self.details:
            self.details.await_pages_of(delivery.held)

    async def _keep_all_but_the_last(self, entry: Entry, page: Reply, readable: bool) -> None:
        """Only a rule's records are known to be in page order. A spider's own callback gets no such page."""
        if (rule := self._rule) and readable:
            delivery = self._delivery(entry, page, lambda page: rule.extract(page)[:-1])
            delivery.cut_off = True
            await self._recorder.record([delivery], None, Result("results"))
            self._await_details(delivery)

    async def _judge(self, entry: Entry, visit: Visit) -> str:
        page = visit.page
        is_unread = self._rule and not self._rule.current and self.evidence.has_hits(page)
        try:
            # A listing that cannot be read yet is no refusal of the query.
            return await self.evidence.judge(entry, replace(visit, is_guess=False) if is_unread else visit)
        except Unknown:
            if not is_unread:
                raise
            self._context.count("pages/unread")
            raise Unread(f"No {self._context.domain.plural} could be read on {page.url}.") from None
