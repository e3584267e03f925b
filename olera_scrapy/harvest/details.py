"""Detail pages: fetched once a listing, and only for fields that the result list lacks or cuts short."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from olera_scrapy.domain import Record
from olera_scrapy.domain.text import as_list, is_cut
from olera_scrapy.domain.values import field_of_kind, normalise
from olera_scrapy.errors import LearnError, LimitError
from olera_scrapy.forms import is_harmful_link
from olera_scrapy.harvest.browsing import browser_of
from olera_scrapy.harvest.channel import Delivery, FetchError, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.login import Login
from olera_scrapy.harvest.reader import Reader
from olera_scrapy.harvest.recorder import Recorder
from olera_scrapy.site import same_site
from olera_scrapy.store.ledger import Change, Ledger, Result
from olera_scrapy.store.repository import Listing
from olera_scrapy.wrapper import RecordExtractor

TRAINING_PAGES = 3
AT_HAND = 100
BATCH = 500


class Details:
    def __init__(self, context: Context, reader: Reader, login: Login, ledger: Ledger, recorder: Recorder):
        self._context, self._reader, self._login = context, reader, login
        self._ledger, self._recorder = ledger, recorder
        fields = context.domain.fields.values()
        self._link = field_of_kind(context.domain, "url")
        self._offer = {field.name for field in fields if field.role == "offer"}
        self._naming = {field.name for field in fields if field.role in ("name", "creator")}
        self._probed = False
        self._at_hand: dict[str, Reply] = {}
        """Detail pages that came before their turn: to learn from, or as a search's only hit."""
        self.awaited: set[int] = set()
        """Listings that the feeds have not had yet."""

    def url_of(self, record: Record) -> str | None:
        urls = as_list(record.get(self._link))
        safe = urls and same_site(self._context.start, urls[0]) and not is_harmful_link(urls[0])
        return urls[0] if safe else None

    @property
    def detail(self) -> RecordExtractor | None:
        """The detail rule, if detail pages are to be fetched and the list links to them."""
        rule = self._reader.rule
        usable = self._context.options.details and rule and self._link in rule.results.fields
        return rule.detail if rule and usable else None

    def adds_to(self, records: Iterable[Record], detail: RecordExtractor | None = None) -> bool:
        """Whether a detail page says more than any of these records of the list, as it showed them."""
        if not (detail := detail or self.detail):
            return False
        whole = self._naming.intersection(detail.fields)
        return bool(self._added(detail)) or any(is_cut(one.get(name)) for one in records for name in whole)

    def _added(self, detail: RecordExtractor) -> set[str]:
        """What detail pages say that the list never does."""
        assert self._reader.rule
        return set(detail.fields) - set(self._reader.rule.results.fields)

    def keep_sole_hit(self, records: list[Record], page: Reply) -> None:
        """A search that led straight to a detail page has saved us fetching it."""
        if len(records) == 1 and self.url_of(records[0]) == page.url and len(self._at_hand) < AT_HAND:
            self._at_hand[page.url] = Reply(page.html, page.url, charset=page.charset)

    async def learn(self, records: list[Record], results: Reply) -> None:
        """Once a run, for a learned rule that has no detail rule: see whether the detail pages say more."""
        rule, context = self._reader.rule, self._context
        if self._probed or not context.options.details or not rule or rule.detail or rule.origin != "learned":
            return
        self._probed = True
        listed = (normalise(record, context.domain, results.base_url) for record in records)
        linked = {url: record for record in listed if (url := self.url_of(record))}
        training = {}
        for url in islice(linked, TRAINING_PAGES):
            try:
                if (page := await self._fetch(url)).status == 200:
                    training[url] = page
            except FetchError:
                context.count("details/failed")
        if not training:
            return
        self._at_hand |= training
        from olera_scrapy.discovery import discover

        try:
            detail = discover(
                list(training.values()), context.domain, listed=[linked[url] for url in training]
            )
        except (LearnError, LimitError) as error:
            context.note(f"Detail pages are not fetched, as no rule was learned for them: {error}")
            return
        if self.adds_to(records, detail):
            self._reader.add_detail(detail)

    def queue(self, since: float) -> None:
        """Put the detail pages that this pass needs into the ledger."""
        if not self.detail:
            return
        wanted = self._wanted(since, again=bool(self._added(self.detail) & self._offer))
        while batch := list(islice(wanted, BATCH)):
            keys = defaultdict(list)
            for url, key in batch:
                keys[url].append(key)
            self._ledger.queue_details(keys.items())

    def _wanted(self, since: float, again: bool) -> Iterator[tuple[str, int]]:
        """A price that only the detail page shows is read `again` in each pass."""
        for listing in self._context.stores.repository.listings(self._context.site):
            due = listing.seen_at >= since and (again or not listing.has_detail)
            if due and self.adds_to([listing.raw]) and (url := self.url_of(listing.values)):
                yield url, listing.key

    async def complete(self, waiting: Change) -> None:
        context, url = self._context, waiting.entry.url or ""
        page = self._at_hand.pop(url, None) or await self._fetch(url)
        context.count("details")
        if page.status in (404, 410):
            context.count("pages/error")
            await self._recorder.record([], waiting.entry, Result("error", error=f"{url} is gone."))
            return
        if page.status >= 400:
            raise FetchError(f"{url} answers with status {page.status}.")
        found = self._reader.read_detail(page)
        deliveries = []
        for stored in context.stores.repository.listings(context.site, keys=waiting.result.listings):
            listing = Listing(stored.site, stored.raw, stored.values, stored.page, stored.query, stored.key)
            # The list's link keys the listing, and its offer is read anew in every pass.
            listed = self._reader.rule.results.fields if self._reader.rule else ()
            settled = {self._link, *self._offer}.intersection(listed, stored.values)
            more = {name: value for name, value in found.items() if name not in settled}
            deliveries.append(Delivery(context.site, page, [more], completes=listing))
        result = await self._recorder.record(deliveries, waiting.entry, Result("results"))
        self.awaited.difference_update(result.listings)

    async def _fetch(self, url: str) -> Reply:
        session = self._login.sessions
        page = await self._context.channel.fetch(url)
        if (page.redirected or page.status >= 400) and self._login.is_wall(page):
            await self._login.renew(page, session)
            page = await self._context.channel.fetch(url)
        return await browser_of(self._context).completed(url, page)

    async def release(self) -> None:
        """Give the feeds, as they stand, the listings whose detail pages this run did not fetch."""
        context = self._context
        page = Delivery(context.site, Reply("", context.start), None, stored=True)
        while self.awaited:
            keys = [self.awaited.pop() for _ in range(min(BATCH, len(self.awaited)))]
            records = [
                listing.values for listing in context.stores.repository.listings(context.site, keys=keys)
            ]
            await context.channel.deliver(replace(page, records=records, keys=[]))
