"""A site's rule during a crawl: learned if there is none, checked on each page, repaired when it drifts."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from itertools import islice
from weakref import WeakKeyDictionary, WeakSet

from olera_scrapy.discovery.drift import Health, Known
from olera_scrapy.discovery.first_rule import ProbedPage, first_rule
from olera_scrapy.discovery.offers import without_offers
from olera_scrapy.discovery.one_hit import reads_one
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.model import NO_URL, TITLE_URL
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.harvest.background import activity, in_background
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.checker import Checker
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.lookup import NAMING
from olera_scrapy.harvest.mender import Mender
from olera_scrapy.harvest.rule_keeper import RuleKeeper
from olera_scrapy.harvest.rulebook import SiteRule
from olera_scrapy.page import Page
from olera_scrapy.wrapper import RecordExtractor, Rule, offer_reader
from olera_scrapy.wrapper.extraction import Offered, reworked

KNOWN_RECORDS = 5000


class LiveRule:
    """The item loader applies it. A source needs a page's count before that, so extractions are remembered."""

    def __init__(self, context: Context, found: SiteRule | None) -> None:
        self._context = context
        self._keeper = keeper = RuleKeeper(context, found)
        self._extracted = WeakKeyDictionary[Page, tuple[RecordExtractor, list[Record]]]()
        self._accepted = WeakKeyDictionary[Page, list[Record]]()
        self._details = WeakKeyDictionary[Page, Record]()
        self.own_pages = WeakSet[Page]()
        """Those that a source has given as one record's own."""
        self._own_pages: RecordExtractor | None = None
        """A detail rule in reserve, for searches that lead straight to a record's page."""
        self.sole_hits: RecordExtractor | None = None
        """For a look-up's pages of one hit. It is proven anew in each run, and so is not saved."""
        listings = context.stores.repository.listings(context.site)
        known = Known((listing.values for listing in islice(listings, KNOWN_RECORDS)), context.domain)
        self._checkers = {detail: Checker(context.domain, known, detail) for detail in (False, True)}
        self._mender = Mender(context, keeper, self._checkers)

    @property
    def current(self) -> Rule | None:
        return self._keeper.site.current if self._keeper.site else None

    @property
    def health(self) -> str:
        """`ok`; `repaired`, while a repair waits; or `drift: ` and its symptom."""
        if self._mender.symptom:
            return f"drift: {self._mender.symptom}"
        return "repaired" if self._keeper.site and self._keeper.site.is_repaired else "ok"

    @property
    def reads_own_pages(self) -> bool:
        """Whether a record's own page can stand for the list. A detail rule may leave the offers to that."""
        rule, price = self.current, field_of_kind(self._context.domain, "price")
        own = rule and (rule.detail or self._own_pages)
        return bool(rule and own and (price in own.fields or price not in rule.results.fields))

    def count(self, page: Page) -> int | None:
        return len(self._unchecked(page)[1]) if self.current else None

    def listed(self, page: Page) -> list[Record]:
        """What the list's rule reads there, whether or not it fits."""
        return self._unchecked(page)[1]

    async def fits_detail(self, page: Page, record: Record) -> bool:
        assert self.current and self.current.detail
        return (await self._checkers[True].health(self.current.detail, page, [record])).status != "drift"

    def accept_own(self, page: Page, record: Record) -> None:
        """Take a result page for this record's own."""
        self.own_pages.add(page)
        self._accepted[page] = [record]

    def _unchecked(self, page: Page) -> tuple[RecordExtractor, list[Record]]:
        assert self.current
        results, found = self.current.results, self._extracted.get(page)
        if found is None or (found[0] is not results and page not in self._accepted):
            extraction = results.run(page)
            self._context.count("fallbacks", extraction.fallbacks)
            if isinstance(page, Reply):
                page.frame = extraction.frame
            found = self._extracted[page] = results, list(extraction.records)
        return found

    async def fit(
        self,
        page: Page,
        more: AsyncIterator[Page],
        *,
        cut_off: bool = False,
        past_end: bool = False,
        own_page: bool = False,
    ) -> None:
        """Make sure that the rule fits a result page. `more` fetches other result pages of the site.

        Raises FetchError if it does not and no repair is proven, or Stop if that goes for the whole site.
        """
        if not self.current or page in self._accepted:
            return
        if own_page:
            self.own_pages.add(page)
        if own_page and not self.current.results.single:
            self._accepted[page] = await self._own_record(page)
            return
        extractor, records = self._unchecked(page)
        if not records and not cut_off and not own_page and (sole := await self._sole_hit(page)):
            self._accepted[page] = sole
            return
        health = await self._checkers[own_page].health(extractor, page, records, past_end=past_end)
        if health.status == "drift" and not cut_off:
            await self._mender.mend(extractor, page, health, more, detail=False)
            extractor, records = self._unchecked(page)
            health = await self._checkers[own_page].health(extractor, page, records)
        self._accept(page, extractor, records, health)
        if health.status == "ok" and not cut_off:
            self._mender.has_read(page, detail=False)

    def extract(self, page: Page) -> list[Record]:
        """The records of a result page. Nothing that a drifted rule extracts is ever returned."""
        if page not in self._accepted:
            extractor, records = self._unchecked(page)
            self._accept(page, extractor, records, self._checkers[False].health_now(extractor, page, records))
        return self._accepted[page]

    def _accept(self, page: Page, extractor: RecordExtractor, records: list[Record], health: Health) -> None:
        _refuse_drift(page, health)
        if getattr(page, "redirected", False) and reads_one(extractor, records):
            records = [self._as_listed(records[0], page)]
        self._accepted[page] = records

    async def _sole_hit(self, page: Page) -> list[Record]:
        """Many sites go straight to the detail page when a search has one hit."""
        is_own = getattr(page, "redirected", False)
        if is_own and (self.reads_own_pages or not self._context.lookup) and not self.sole_hits:
            return await self._own_record(page)
        reader = self.sole_hits or (self._own_pages if is_own else None)
        records = reader.extract(page) if reader else []
        # A page that says "nothing found" has a heading too.
        if not reader or len(records) != 1 or len(records[0]) < min(3, max(2, len(reader.fields))):
            return []
        _refuse_drift(page, await self._checkers[True].health(reader, page, records))
        return [self._as_listed(records[0], page)] if is_own else records

    async def _own_record(self, page: Page) -> list[Record]:
        assert self.current
        if not (detail := self.current.detail or self._own_pages):
            return []
        records = detail.extract(page)
        if len(records) != 1 or self._context.domain.name_field not in records[0]:
            return []
        _refuse_drift(page, await self._checkers[True].health(detail, page, records))
        if not self.current.detail:
            self.add_detail(detail)
        return [self._as_listed(records[0], page)]

    def _as_listed(self, record: Record, page: Page) -> Record:
        assert self.current
        return as_listed(record, page, self.current, self._context.domain)

    async def fit_detail(self, page: Page, more: AsyncIterator[Page]) -> None:
        """As `fit`, for a detail page. `more` fetches those of other listings."""
        extractor, records, health = await self._read_detail(page)
        if health.status == "drift":
            await self._mender.mend(extractor, page, health, more, detail=True)
            extractor, records, health = await self._read_detail(page)
        _refuse_drift(page, health)
        if not records:
            raise FetchError(f"The detail rule finds no record on {page.url}.")
        self._mender.has_read(page, detail=True)
        self._details[page] = records[0]

    async def _read_detail(self, page: Page) -> tuple[RecordExtractor, list[Record], Health]:
        assert self.current and self.current.detail
        extractor = self.current.detail
        records = extractor.extract(page)
        return extractor, records, await self._checkers[True].health(extractor, page, records)

    def extract_detail(self, page: Page) -> Record:
        """Of a page that `fit_detail` has passed."""
        return self._details[page]

    async def learn(self, answers: Sequence[ProbedPage]) -> None:
        """Raises LearnError if the pages show no records of the domain."""
        context = self._context
        others = [listing.values for listing in islice(context.stores.repository.listings(), KNOWN_RECORDS)]
        with activity(context, "learning a rule"):
            first = await in_background(
                lambda: first_rule(answers, context.domain, Known(others, context.domain))
            )
        self.adopt(first.results)
        self._own_pages = first.own_pages

    def set_aside(self) -> None:
        self._keeper.begin_anew()

    def adopt(self, results: RecordExtractor, detail: RecordExtractor | None = None) -> None:
        """Make the site's first rule of what has been learned, and of the way that led to it."""
        context = self._context
        domain = context.options.domain or context.domain.name
        rule = Rule(results, start=context.start, domain=domain, origin="learned", way=context.outcome.way)
        where = self._keeper.keep(rule)
        context.count("rules/learned")
        context.note(f"Learned a rule for {', '.join(results.fields)}: {where}")
        if detail:
            self.add_detail(detail)

    def add_detail(self, detail: RecordExtractor, results: RecordExtractor | None = None) -> None:
        """`results` is the list's rule with only those of its fields that the detail pages bear out."""
        assert self.current
        rule = replace(self.current, detail=detail)
        unsound = [name for name in rule.results.fields if results and name not in results.fields]
        if results and unsound:
            rule = replace(rule, results=results)
            self._accepted.clear()
        where = self._keeper.keep(rule)
        self._context.note(f"Learned a detail rule for {', '.join(detail.fields)}: {where}")
        if unsound:
            self._context.note(
                f"Not read from the list, as detail pages do not bear it out: {', '.join(unsound)}"
            )


def as_listed(record: Record, page: Page, rule: Rule, domain: Domain) -> Record:
    """With the list's fields and no others, or it would not be known again in a list."""
    results, link = rule.results, field_of_kind(domain, "url")
    reader = offer_reader(results)
    is_linked = link in (without_offers(results) if reader else results).fields

    def listed(one: Record) -> Record:
        kept = {name: value for name, value in one.items() if name in results.fields and name != link}
        if reader and link in reader.fields and TITLE_URL in one:
            return kept | {link: one[link], TITLE_URL: page.url if is_linked else NO_URL}
        return kept | ({link: page.url} if is_linked else {})

    return reworked(record, listed) if reader and reader.several else listed(record)


def as_shown_in_place(record: Record, page: Page, rule: Rule, domain: Domain) -> Record:
    """Its page has the search's address. So it has no link, and no detail page will name it or say that it is sold."""
    link, listed = field_of_kind(domain, "url"), as_listed(record, page, rule, domain)
    state = () if isinstance(listed, Offered) else (field_of_kind(domain, "availability"),)
    more = {name: record[name] for name in (*NAMING, *state) if name in record}

    def unlinked(one: Record) -> Record:
        if TITLE_URL in one:
            return more | one | {TITLE_URL: NO_URL}
        return more | {name: value for name, value in one.items() if name != link}

    return reworked(listed, unlinked)


def _refuse_drift(page: Page, health: Health) -> None:
    if health.status == "drift":
        raise FetchError(f"The rule does not fit {page.url}: {'; '.join(health.reasons)}")
