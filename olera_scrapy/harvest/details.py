"""Detail pages: fetched only for fields that the list lacks or cuts short, and again only for an offer."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from olera_scrapy.discovery.own_pages import Hit, is_headed_so, is_telling, show_records
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.model import NO_URL, TITLE_URL
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.domain.values import field_of_kind, normalise, title_link
from olera_scrapy.errors import LearnError, LimitError
from olera_scrapy.harvest.background import in_background
from olera_scrapy.harvest.channel import Delivery, FetchError, Refused, Reply
from olera_scrapy.harvest.context import Context, logger
from olera_scrapy.harvest.live_rule import LiveRule
from olera_scrapy.harvest.look_ahead import (
    has_the_offers,
    is_bare,
    learn_from_hits,
    link_of,
    linked_records,
    open_some,
    says_more,
)
from olera_scrapy.harvest.outcome import Reason, Stop, printable
from olera_scrapy.harvest.recorder import Recorder
from olera_scrapy.harvest.source import Source
from olera_scrapy.html.ending import Endings
from olera_scrapy.page import Page
from olera_scrapy.store.fill import fill_counts
from olera_scrapy.store.ledger import HOPELESS, WAITING, Change, Entry, Result
from olera_scrapy.store.repository import Listing, StoredListing, listing_key
from olera_scrapy.wrapper import RecordExtractor, Rule, offer_reader, offers_of, parts_of, with_paths

WITNESS_PAGES = 5
NO_RECORD = "no-record"
AT_HAND = 100
BATCH = 500


class Details:
    def __init__(self, context: Context, source: Source, rule: LiveRule, recorder: Recorder) -> None:
        self._context, self._source, self._rule, self._recorder = context, source, rule, recorder
        fields = context.domain.fields.values()
        self._link = field_of_kind(context.domain, "url")
        self._offer = {field.name for field in fields if field.role == "offer"}
        self._vital = {
            it.name for it in fields if it.role in ("name", "creator", "identifier") or it.kind == "price"
        }
        self.probed = False
        """Whether detail pages have been opened to learn from."""
        self._has_met_bare = False
        self._faults: dict[str, str] = {}
        self._endings = Endings(source.other_pages)
        self._at_hand: dict[str, Reply] = {}
        """Detail pages that came before their turn: to learn from, or as a search's only hit."""
        self._awaited: set[int] = set()
        """Listings that the feeds have not had yet."""
        self._unqueued: list[int] | None = None
        """None until what an earlier run may have left has been queued."""
        self.last_awaited = BATCH
        """How many listings the latest result page has added to them."""
        self._all_queued = False
        self._waiting: list[Change] = []

    @property
    def detail(self) -> RecordExtractor | None:
        """The detail rule, if detail pages are to be fetched and the list links to them."""
        rule = self._rule.current
        usable = self._context.options.details and rule and self._link in rule.results.fields
        return rule.detail if rule and usable else None

    def adds_to(self, records: Iterable[Record]) -> bool:
        rule, detail = self._rule.current, self.detail
        return bool(rule and detail and says_more(detail, rule.results, records, self._context.domain))

    @property
    def are_vital(self) -> bool:
        """Whether a listing is of little use without its page: it lacks who made it, which it is, or its price."""
        return self.detail is not None and (
            not self._added or self._has_the_offers or not self._added.isdisjoint(self._vital)
        )

    @property
    def _has_the_offers(self) -> bool:
        assert self._rule.current
        return has_the_offers(self.detail, self._rule.current.results)

    @property
    def _added(self) -> set[str]:
        """What detail pages say that the list never does."""
        assert self._rule.current and self.detail
        return set(self.detail.fields) - set(self._rule.current.results.fields)

    def keep_sole_hit(self, records: list[Record], page: Reply) -> None:
        """A search that led straight to a detail page has saved us fetching it."""
        if (
            len(records) == 1
            and link_of(self._context, records[0]) == page.url
            and len(self._at_hand) < AT_HAND
        ):
            self._at_hand[page.url] = Reply(page.html, page.url, charset=page.charset)

    async def fetch_early(self, url: str) -> Reply:
        """A page to learn from, which is kept for its turn."""
        if url not in self._at_hand:
            try:
                if (page := await self._fetch(url)).status >= 500:
                    raise FetchError(f"{url} answers with status {page.status}.")
            except (FetchError, LimitError) as error:
                if not isinstance(error, Refused | LimitError):
                    self._faults[url] = str(error)
                logger.warning("%s: %s", self._context.site, printable(str(error)))
                self._context.count("details/failed")
                raise
            self._at_hand[url] = page
        return self._at_hand[url]

    async def peek(self, url: str, listed: Record) -> tuple[Record, Page]:
        """What a hit's own page says, before the hit is stored. The page is kept for its turn, or until `let_go`."""
        assert self.detail
        page = await self.fetch_early(url)
        if page.status in (404, 410) or (page.status < 400 and not self.detail.extract(page)):
            return {}, page
        if page.status >= 400:
            self.let_go(url)
            raise FetchError(f"{url} answers with status {page.status}.")
        await self._rule.fit_detail(page, self._other_pages(url))
        found = self._rule.extract_detail(page)
        return found if is_about(listed, found, self._context.domain) else {}, page

    def let_go(self, url: str) -> None:
        self._at_hand.pop(url, None)

    async def learn(self, results: Reply) -> None:
        """For a learned rule that has no detail rule: see whether the detail pages say more.

        Once a run, and again for the first hit that only its own page can prove.
        """
        rule, context = self._rule.current, self._context
        if not context.options.details or not rule or rule.detail or rule.origin != "learned":
            return
        has_bare = any(is_bare(one, rule.results, context.domain) for one in self._rule.extract(results))
        if self.probed and (self._has_met_bare or not has_bare):
            return
        self.probed, self._has_met_bare = True, has_bare
        linked = linked_records(context, [results], self._rule.extract)
        linked = {url: one for url, one in linked.items() if not is_bare(one, rule.results, context.domain)}
        try:
            opened, proven = await open_some(context, linked, self.fetch_early)
        except Stop as stop:
            # The result page is paid for. The next request ends the run, and the next run learns this.
            if stop.reason != Reason.BUDGET:
                raise
            return
        if not opened:
            if linked:
                context.note(
                    f"Detail pages are not fetched, as none could be read, such as {next(iter(linked))}"
                )
            for url in self._faults.keys() & linked.keys():
                self._fail_for_this_pass(url, linked[url], self._faults[url])
            return
        hits = proven if len(proven) > 1 else opened
        try:
            learned = await learn_from_hits(
                context, with_paths(*parts_of(rule.results), offer_reader(rule.results)), [results], hits
            )
        except (LearnError, LimitError) as error:
            context.note(f"Detail pages are not fetched, as no rule was learned for them: {error}")
            return
        if learned.detail:
            self._rule.add_detail(learned.detail, learned.results)

    async def read_lastmods(self, results: Reply) -> None:
        """They are worth their requests where each pass would else read every detail page."""
        if self.detail and results.kind == "html" and self._added & self._offer:
            try:
                await self._recorder.lastmods.read_sitemaps()
            except Stop as stop:
                if stop.reason != Reason.BUDGET:
                    raise

    def _fail_for_this_pass(self, url: str, record: Record, fault: str) -> None:
        """Nobody knows what the listings lack, so the pass is not clean. The next one tries to learn again."""
        context = self._context
        context.ledger.queue_details([(url, [listing_key(context.site, record, context.domain)])])
        context.ledger.fail(Entry(url=url), f"{fault} OLERA_DETAILS=0 goes without detail pages.", HOPELESS)

    def await_pages_of(self, keys: list[int]) -> None:
        """A result page has been stored, and these of its listings are kept from the feeds."""
        self._awaited.update(keys)
        self.last_awaited = len(keys)
        if self._unqueued is not None:
            self._unqueued += keys
        self._all_queued = False

    def take(self, *, awaited_only: bool) -> Change | None:
        """Lease a detail page, having put into the ledger those that this pass needs."""
        if not self.detail:
            return None
        ledger = self._context.ledger
        if not self._all_queued:
            self._queue(self._unqueued if awaited_only else None)
            self._unqueued, self._all_queued = [], not awaited_only
        while waiting := self._waiting or ledger.open_details(WAITING, 100):
            self._waiting = waiting
            if ledger.lease((page := waiting.pop()).entry):
                return page
        return None

    def _queue(self, keys: list[int] | None) -> None:
        context, wanted, lastmods = self._context, self._wanted(keys), self._recorder.lastmods
        while batch := list(islice(wanted, BATCH)):
            by_url, changed = defaultdict(list), set()
            for url, listing in batch:
                by_url[url].append(listing.key)
                if not listing.has_detail or listing.changed_at >= context.job.pass_started:
                    changed.add(url)
            context.ledger.queue_details(by_url.items(), lastmods.of)
            dated = (Entry(url=url) for url in by_url.keys() - changed if lastmods.of(url))
            lastmods.skip_unchanged(dated, self._rule.current)

    def _wanted(self, keys: list[int] | None) -> Iterator[tuple[str, StoredListing]]:
        assert self.detail
        context = self._context
        added = self._added
        for listing in context.stores.repository.listings(context.site, keys=keys):
            # A price that only the detail page shows, if only for this listing, is read again in each pass.
            again = self._has_the_offers or not self._offer.isdisjoint(
                added | ((listing.detail_raw or {}).keys() - listing.raw.keys())
            )
            due = listing.seen_at >= context.job.pass_started and (again or not listing.has_detail)
            if not (due and self.adds_to([listing.raw]) and (url := link_of(context, listing.values))):
                continue
            # Another query may bring back a hit that an earlier run of this pass has set aside.
            before = context.ledger.result(Entry(url=url)) if self._needs_proof(listing) else None
            if before and before.outcome == NO_RECORD:
                self._set_aside([listing.key])
            else:
                yield url, listing

    async def complete(self, waiting: Change) -> None:
        context, url = self._context, waiting.entry.url or ""
        page = self._at_hand.pop(url, None) or await self._fetch(url)
        context.count("details")
        if page.status in (404, 410):
            context.count("pages/error")
            self._count_as_unread(self._added & self._offer)
            await self._recorder.record([], waiting.entry, Result("error", error=f"{url} is gone."))
            return
        if page.status >= 400:
            raise FetchError(f"{url} answers with status {page.status}.")
        listings = list(context.stores.repository.listings(context.site, keys=waiting.result.listings))
        if not listings or await self._is_no_record(listings[0], page):
            self._set_aside([listing.key for listing in listings])
            context.count("listings/other", len(listings))
            if context.outcome.counts["listings/other"] == 1:
                context.note(
                    f"Hits whose own page shows no {context.domain.singular} are left out, such as {url}"
                )
            self._count_as_unread(self._added)
            await self._recorder.record([], waiting.entry, Result(NO_RECORD))
            return
        await self._rule.fit_detail(page, self._other_pages(url))
        deliveries = []
        for stored in _one_of_each_title(listings) if self._has_the_offers else listings:
            # Without what this page said last time, which would else pass for the list's word and prevail.
            listing = Listing(stored.site, stored.raw, stored.listed, stored.page, stored.query, stored.key)
            deliveries.append(
                Delivery(context.site, page, partial(self._additions, listing), completes=listing)
            )
        result = await self._recorder.record(deliveries, waiting.entry, Result("results"))
        self._awaited.difference_update(result.listings)

    def _needs_proof(self, listing: StoredListing) -> bool:
        """Whether nothing but a learned rule says that it is a record, and its own page could."""
        rule, fields = self._rule.current, self._context.domain.fields
        assert rule and rule.detail
        can_tell = [
            any(is_telling(fields[name]) for name in names if name in fields)
            for names in (listing.values, rule.detail.fields)
        ]
        return rule.origin == "learned" and not listing.has_detail and can_tell == [False, True]

    async def _is_no_record(self, listing: StoredListing, page: Reply) -> bool:
        assert self._rule.current and self.detail
        if not self._needs_proof(listing):
            return False
        domain, hit = self._context.domain, Hit(listing.values, page)
        read = (name for record in self.detail.extract(page) for name in normalise(record, domain))
        if any(is_telling(domain.fields[name]) for name in read if name in domain.fields):
            return False
        # A fresh look tells a record in a new layout from none, unless the list has told them apart.
        return is_headed_so(hit, domain) and (
            is_bare(listing.values, self._rule.current.results, domain)
            or not await in_background(lambda: show_records([hit], domain))
        )

    def _set_aside(self, keys: list[int]) -> None:
        context, counts = self._context, self._context.outcome.counts
        context.stores.repository.remove(context.site, keys)
        new = len(self._awaited.intersection(keys))
        self._awaited.difference_update(keys)
        for name in ("listings/new", "books/new"):
            counts[name] -= min(new, counts[name])

    def _count_as_unread(self, fields: set[str]) -> None:
        """A few dead links or odd pages are a site's own affair. With many, these fields have vanished."""
        unread = dict.fromkeys(fields, 0.0)
        self._context.outcome.counts.update(fill_counts([Listing(self._context.site, {}, {})], unread))

    async def _fetch(self, url: str) -> Reply:
        page = await self._source.fetch_detail(url)
        state = self._endings.judge(page) if page.status == 200 else "whole"
        if state == "doubtful":
            first, page = page, await self._source.fetch_detail(url)
            state = self._endings.judge_again(first, page)
        if state != "whole":
            raise FetchError(f"{url} was cut off.")
        return page

    async def _other_pages(self, url: str) -> AsyncIterator[Page]:
        """The pages of other listings, first those whose details are stored, as they can prove most."""
        context = self._context
        live = (one for one in context.stores.repository.listings(context.site) if not one.gone)
        listings = sorted(islice(live, BATCH), key=lambda one: not one.has_detail)
        urls = dict.fromkeys(
            other for one in listings if (other := link_of(context, one.values)) and other != url
        )
        for other in islice(urls, WITNESS_PAGES):
            page = self._at_hand.get(other)
            with suppress(FetchError, LimitError):
                page = page or await self._fetch(other)
            if page and page.status == 200:
                yield page

    def _additions(self, listing: Listing, page: Page) -> list[Record]:
        assert self._rule.current
        found = self._rule.extract_detail(page)
        if not is_about(listing.values, found, self._context.domain):
            raise FetchError(
                f"{page.url} does not show the {self._context.domain.singular} that links to it."
            )
        offers = offers_of(found) if self._has_the_offers else [found]
        return [additions(it, listing.values, self._rule.current, self._context.domain) for it in offers]

    async def release(self) -> None:
        """Give the feeds, as they stand, the listings whose detail pages this run did not fetch."""
        context = self._context
        while self._awaited:
            keys = [self._awaited.pop() for _ in range(min(BATCH, len(self._awaited)))]
            page = Reply("", context.start)
            await context.channel.deliver(
                Delivery(context.site, page, partial(self._stored, keys), stored=True)
            )

    def _stored(self, keys: list[int], _: Page) -> list[Record]:
        return [one.values for one in self._context.stores.repository.listings(self._context.site, keys=keys)]


def _one_of_each_title(listings: list[StoredListing]) -> Iterable[StoredListing]:
    return {one.key: one for one in sorted(listings, key=lambda one: (not one.gone, one.seen_at))}.values()


def is_about(listed: Record, found: Record, domain: Domain) -> bool:
    """A notice of maintenance has a heading too, and a lost session may lead to another record."""
    naming = {field.name for field in domain.fields.values() if field.role in ("name", "creator")}
    pairs = [
        [set(folded_words(" ".join(as_list(record[name])))) for record in (listed, found)]
        for name in naming & listed.keys() & found.keys()
    ]
    agree = [2 * len(one & other) >= min(len(one), len(other)) for one, other in pairs]
    identifier = domain.field_for("identifier") or ""
    own, shown = (as_list(one.get(identifier)) for one in (listed, normalise(found, domain)))
    # Another identifier alone may be that of another binding.
    return all(agree) if own and shown and set(own).isdisjoint(shown) else not agree or any(agree)


def additions(found: Record, listed: Record, rule: Rule, domain: Domain) -> Record:
    """The list's link keys the listing, and its offer is read anew in every pass."""
    offered = {field.name for field in domain.fields.values() if field.role == "offer"}
    settled = {field_of_kind(domain, "url"), *offered}.intersection(rule.results.fields, listed)
    if has_the_offers(rule.detail, rule.results):
        own = {name: value for name, value in found.items() if name != "url" or TITLE_URL in found}
        return own | {TITLE_URL: title_link(listed, domain) or NO_URL}
    if (reader := offer_reader(rule.results)) and reader.several:
        # The page's one seller or postage is not that of each offer in the list.
        settled = {*offered, TITLE_URL} - ({field_of_kind(domain, "currency")} - settled)
    return {name: value for name, value in found.items() if name not in settled}
