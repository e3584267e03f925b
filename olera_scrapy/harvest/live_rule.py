"""A site's rule during a crawl: learned if there is none, checked on each page, repaired when it drifts."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from itertools import islice
from weakref import WeakKeyDictionary

from olera_scrapy.discovery.drift import Health, Known, check
from olera_scrapy.domain import Record
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.errors import LearnError
from olera_scrapy.forms import page_outcome, shown_total
from olera_scrapy.harvest.channel import FetchError
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.rulebook import Rulebook, SiteRule, name_for, repair_text, stored_rule
from olera_scrapy.page import Page
from olera_scrapy.wrapper import RecordExtractor, Rule

KNOWN_RECORDS = 5000
REPAIR_RECORDS = 50_000
# One odd page is no redesign. This many in a row that cannot be repaired are.
DRIFTED_PAGES = 3


class LiveRule:
    """The item loader applies it. A source needs a page's count before that, so extractions are remembered."""

    def __init__(self, context: Context, found: SiteRule | None) -> None:
        self._context = context
        self._rulebook = Rulebook(context.options.rules)
        self._site = stored_rule(context.site, found, context.memory)
        self._extracted = WeakKeyDictionary[Page, list[Record]]()
        self._accepted = WeakKeyDictionary[Page, list[Record]]()
        self._drifted: dict[bool, list[Page]] = {False: [], True: []}
        self._learned_now = False
        self.current = self._site.current if self._site else None
        self.health = "repaired" if self._site and self._site.repair else "ok"
        if self._site and self._site.repair:
            context.note(f"Using a repair of the rule. Review it with: olera repair {self._site.name}")
        listings = context.stores.repository.listings(context.site)
        self._known = Known((listing.values for listing in islice(listings, KNOWN_RECORDS)), context.domain)

    def count(self, page: Page) -> int | None:
        return len(self._unchecked(page)) if self.current else None

    def _unchecked(self, page: Page) -> list[Record]:
        assert self.current
        if page not in self._extracted:
            extraction = self.current.results.run(page)
            self._context.count("fallbacks", extraction.fallbacks)
            self._extracted[page] = list(extraction.records)
        return self._extracted[page]

    async def fit(self, page: Page, more: AsyncIterator[Page], *, cut_off: bool = False) -> None:
        """Make sure that the rule fits a result page. `more` fetches other result pages of the site."""

    def extract(self, page: Page) -> list[Record]:
        """The records of a result page. Nothing that a drifted rule extracts is ever returned."""
        assert self.current
        if page not in self._accepted:
            records = self._unchecked(page)
            sole = self._sole_hit(page, self.current.detail) if self.current.detail and not records else []
            self._accepted[page] = (
                sole if len(sole) == 1 else self._checked(self.current.results, page, records, detail=False)
            )
        return self._accepted[page]

    def _sole_hit(self, page: Page, detail: RecordExtractor) -> list[Record]:
        """Many sites go straight to the detail page when a search has one hit.

        The record gets only the list's fields, or it would not be known again in a list.
        """
        if not (self.current and getattr(page, "redirected", False)):
            return []
        domain, listed = self._context.domain, self.current.results.fields
        link = {field_of_kind(domain, "url") or "": page.url}
        named = (record | link for record in detail.extract(page) if domain.name_field in record)
        return [{name: value for name, value in record.items() if name in listed} for record in named]

    def extract_detail(self, page: Page) -> Record:
        assert self.current and self.current.detail
        records = self._checked(self.current.detail, page, self.current.detail.extract(page), detail=True)
        if not records:
            raise FetchError(f"The detail rule finds no record on {page.url}.")
        return records[0]

    def _checked(
        self, extractor: RecordExtractor, page: Page, records: list[Record], detail: bool
    ) -> list[Record]:
        health = check(extractor, page, records, self._context.domain, self._known)
        unread = (
            not records
            and not detail
            and page_outcome(page, self._context.domain) == "results"
            and shown_total(page, self._context.domain)
        )
        if unread and health.status == "empty":
            health = Health("drift", (f"the page speaks of {unread:,} results, but the rule finds none",))
        if health.status != "drift":
            if records:
                self._drifted[detail].clear()
            return records if health.status == "ok" else []
        self._context.count("pages/drifted")
        return self._repair(extractor, page, "; ".join(health.reasons), detail).extract(page)

    def _repair(self, extractor: RecordExtractor, page: Page, symptom: str, detail: bool) -> RecordExtractor:
        from olera_scrapy.discovery.repair import diff, repair

        context, drifted = self._context, self._drifted[detail]
        assert self.current
        drifted.append(page)
        stored = islice(context.stores.repository.listings(context.site), REPAIR_RECORDS)
        known = Known((listing.values for listing in stored), context.domain)
        try:
            mended = repair(extractor, drifted, context.domain, known)
        except LearnError as error:
            if len(drifted) < DRIFTED_PAGES:
                raise FetchError(f"The rule does not fit {page.url}: {symptom}") from None
            self.health = f"drift: {symptom}"
            raise Stop(
                Reason.DRIFT,
                f"The layout has changed ({symptom}) and the rule cannot be repaired: {error} "
                f"Teach it anew with `olera learn`, for instance from {page.url}",
            ) from None
        old = self.current
        self.current = replace(old, detail=mended) if detail else replace(old, results=mended)
        self.current, self.health = replace(self.current, origin="repaired"), "repaired"
        self._extracted.clear()
        drifted.clear()
        context.count("rules/repaired")
        context.note(f"The layout changed ({symptom}). The rule was repaired: {self._keep()}")
        context.outcome.diff = diff(old, self.current)
        return mended

    def learn(self, pages: Sequence[Page], queries: Sequence[str]) -> None:
        """Raises LearnError if the pages show no records of the domain."""
        from olera_scrapy.discovery import discover

        context = self._context
        others = islice(context.stores.repository.listings(), KNOWN_RECORDS)
        results = discover(
            pages, context.domain, queries=queries, known=[listing.values for listing in others]
        )
        domain = context.options.domain or context.domain.name
        self.current = Rule(results, start=context.start, domain=domain, origin="learned")
        self._learned_now = True
        context.count("rules/learned")
        context.note(f"Learned a rule for {', '.join(results.fields)}: {self._keep()}")

    def add_detail(self, detail: RecordExtractor) -> None:
        assert self.current
        self.current = replace(self.current, detail=detail)
        self._context.note(f"Learned a detail rule for {', '.join(detail.fields)}: {self._keep()}")

    def _keep(self) -> str:
        """Save the current rule, and say where. A file from before this run may be a person's work."""
        assert self.current
        site, rule = self._site, self.current
        beside = site if site and site.name and not self._learned_now else None
        try:
            if beside:
                return f"{self._rulebook.save_repair(beside, rule)} (see `olera repair {beside.name}`)"
            if site and site.name:
                return str(self._rulebook.accept(SiteRule(site.name, rule)))
            path = self._rulebook.save(name_for(self._context.site), rule)
            self._site, self._learned_now = SiteRule(path.stem, rule), True
            return str(path)
        except OSError:
            self._context.memory.keep_rule(repair_text(beside.rule, rule) if beside else rule.dumps())
            return "kept in the database, as the rules folder cannot be written"
