"""A site's lists, indexes and sitemaps as a source. What is still to be fetched waits in the ledger."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import islice

from olera_scrapy.domain import Record
from olera_scrapy.harvest.channel import Refused, Reply
from olera_scrapy.harvest.outcome import Reason
from olera_scrapy.harvest.source import Count, Proof, Visit
from olera_scrapy.page import Page
from olera_scrapy.sources.browse.addresses import Patterns, address, home_of, patterns_of, shape, skeleton
from olera_scrapy.sources.browse.frontier import Frontier
from olera_scrapy.sources.browse.links import Promise
from olera_scrapy.sources.browse.plan import Plan
from olera_scrapy.sources.browse.stock import StoredStock
from olera_scrapy.sources.browse.tally import Tally
from olera_scrapy.sources.browse.visitor import LIST, RECHECK, RECORD, Note, Visitor
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.store.ledger import DONE, LEASED, WAITING, Change, Entry, Result
from olera_scrapy.wrapper import RecordExtractor

BATCH = 100
KNOWN_PAGES = 4
SHAPES_ALIKE = 8


class BrowseSource:
    """If `results` reads single records, each record's page is fetched. Otherwise only those that no list shows."""

    def __init__(
        self, entrance: Entrance, plan: Plan, results: RecordExtractor, detail: RecordExtractor | None
    ) -> None:
        self._entrance, self._context, self._plan = entrance, entrance.context, plan
        self._single, self._patterns = results.single, Patterns(plan.records)
        self._own_pages = results if results.single else detail
        self._frontier = Frontier(
            sitemaps_last=not results.single, is_whole=bool(plan.whole or plan.sitemaps)
        )
        start = entrance.context.start
        home = home_of(plan.lists[0] if plan.lists else start, (*plan.records, *plan.lists))
        self._visitor = Visitor(entrance, self._frontier, self._patterns, results, self._own_pages, home)
        self._stock, self._tally = (
            StoredStock(self._context, single=results.single),
            Tally(self._context, plan),
        )
        self._waiting: list[Entry] = []
        self._answered: deque[Entry] = deque(maxlen=KNOWN_PAGES)
        self._surprises: dict[tuple[str, ...], list[str]] = defaultdict(list)
        """The records that fitted no pattern."""
        self._crowded: set[str] = set()
        """The sitemaps to read again when another pattern turns out to hold records."""

    async def open(self) -> None:
        context, plan = self._context, self._plan
        for urls, promise in (
            (plan.lists, Promise.SURE),
            (plan.sitemaps, Promise.SITEMAP),
            ([address(context.start) or context.start], Promise.EVERYTHING),
        ):
            for url in urls:
                self._frontier.add(Entry(LIST, (), 1, url), promise)

    def owns(self, entry: Entry) -> bool:
        return entry.form in (LIST, RECORD, RECHECK)

    def choose(self, busy: Sequence[Entry]) -> Entry | None:
        # So a short budget buys records. A later pass must first know of each record's address and date.
        is_eager = self._single and self._context.job.pass_number == 1
        if entry := (is_eager and self._next_waiting(RECORD)) or self._frontier.choose():
            return entry
        if self._frontier.is_busy:
            return None
        self._stock.skip_unchanged(self._entrance.rule)
        # With no rule for them, a look at a record's page can only tell whether it is there.
        if self._own_pages and (entry := self._next_waiting(RECORD)):
            return entry
        if not busy:
            self._stock.ask_for_missing()
        return self._next_waiting(RECHECK)

    def _next_waiting(self, form: str) -> Entry | None:
        ledger = self._context.ledger
        while not self._waiting and (batch := ledger.waiting(form, BATCH)):
            wanted = [entry for entry in batch if not self._stock.is_listed(entry.url or "")]
            ledger.skip(set(batch).difference(wanted))
            self._waiting = wanted[::-1]
        return self._waiting.pop() if self._waiting else None

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        return await self._visitor.visit(entry, following, count)

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        if not self.owns(entry):
            return
        if result.listings and ((entry.form == LIST and entry.number == 1) or self._single):
            self._answered.appendleft(entry)
        if entry.form != LIST:
            self._tally.saw_record(entry, result)
            return
        note = Note.load(result.following or self._context.ledger.following(entry))
        frontier, has_new = self._frontier, self._stock.add(result.listings)
        frontier.claim(entry, note.promise)
        goes_on = self._tally.saw_list(entry, result, note, has_new, pays=frontier.pays(entry))
        is_hit = bool(note.fresh) or (has_new and not note.links) or self._tally.counts_more(result, note)
        frontier.close(entry, is_hit=is_hit, leads_to="" if note.links else note.leads_to)
        if goes_on:
            frontier.add(Entry(LIST, entry.query, (entry.number or 1) + 1, entry.url), first=is_hit)
        if note.is_crowded:
            self._crowded.add(entry.url or "")
        if note.kind == "record" and result.listings and (url := entry.url or "") not in self._patterns:
            self._add_pattern(url)

    def _add_pattern(self, url: str) -> None:
        """After a few shapes that differ only in their folders, any folder will do."""
        (alike := self._surprises[skeleton(url)]).append(url)
        pattern = patterns_of(alike)[0] if len(alike) >= SHAPES_ALIKE else shape(url)
        self._patterns.add(pattern)
        again = {Entry(LIST, (("for", pattern),), 1, url): int(Promise.SITEMAP) for url in self._crowded}
        for entry in self._context.ledger.queue(again, announce=True):
            self._frontier.add(entry)

    def follow(self, change: Change) -> None:
        entry, promise = change.entry, change.result.total or Promise.PLAIN
        if change.state == DONE:
            self.observe(entry, change.result)
        elif entry.form == LIST and change.state == WAITING:
            self._frontier.add(entry, promise)
        elif entry.form == LIST:
            self._frontier.claim(entry, promise)
            if change.state != LEASED:
                self._frontier.drop(entry)

    def known_queries(self) -> Iterator[Entry]:
        yield from list(self._answered)
        if self._single:
            yield from (Entry(RECORD, url=url) for url in islice(self._stock.addresses(), KNOWN_PAGES))
        else:
            yield from (Entry(LIST, (), 1, url) for url in self._plan.lists)

    def hopeless_queries(self, like: Entry) -> Iterator[Entry]:
        return iter(())

    def other_pages(self) -> Sequence[Page]:
        return ()

    async def fetch_detail(self, url: str) -> Reply:
        return self._entrance.seen.pop(url, None) or await self._entrance.fetch(url, depth=2)

    def give_up(self, entry: Entry, refusal: Refused) -> bool:
        """A page that robots.txt forbids or that leaves the site is no failure, but it proves nothing."""
        return refusal.kind in ("robots", "offsite") or (
            entry.form == LIST and not self._frontier.pays(entry)
        )

    def asks_words(self) -> bool:
        return False

    def coverage(self) -> float | None:
        return self._tally.coverage()

    def proof(self) -> Proof:
        context, frontier = self._context, self._frontier
        context.count("browse/not_followed", frontier.left)
        if frontier.has_given_up:
            context.note("Some lists were left out, as those before them had brought nothing new.")
        unread = self._next_waiting(RECORD)
        if unread:
            context.note(
                f"Some pages may hold {context.domain.plural} that are on no list that the rule reads, "
                f"such as {unread.url}. Give it a part for their own pages: `olera learn --detail`."
            )
        is_whole = not unread and self._tally.is_whole(self._stock.met(), untried=frontier.has_untried)
        absent, is_settled = self._stock.absent(is_whole=is_whole)
        return Proof(Reason.COMPLETE if is_whole and is_settled else Reason.EXHAUSTED, absent)
