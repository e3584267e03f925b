"""What a crawl does about a page that its rule does not fit. The rule changes only on proof."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import islice

from olera_scrapy.discovery.drift import Health
from olera_scrapy.discovery.proof import Repair, prove, restored, widened
from olera_scrapy.discovery.repair import diff, lost_fields
from olera_scrapy.domain import Record
from olera_scrapy.errors import LearnError
from olera_scrapy.harvest.background import activity, in_background
from olera_scrapy.harvest.channel import FetchError
from olera_scrapy.harvest.checker import Checker
from olera_scrapy.harvest.context import Context, logger
from olera_scrapy.harvest.outcome import Reason, Stop, printable
from olera_scrapy.harvest.rule_keeper import RuleKeeper
from olera_scrapy.harvest.witnesses import Gathered, Witnesses
from olera_scrapy.page import Page
from olera_scrapy.wrapper import RecordExtractor, Rule

REPAIR_RECORDS = 50_000
BATCH = 1000
# One odd page is no redesign. This many in a row that cannot be repaired are.
DRIFTED_PAGES = 3


class Mender:
    """Each mapping is by whether it is about the detail rule."""

    def __init__(self, context: Context, keeper: RuleKeeper, checkers: Mapping[bool, Checker]) -> None:
        self._context, self._keeper = context, keeper
        self._witnesses = {detail: Witnesses(checker) for detail, checker in checkers.items()}
        self._failures = Counter[bool]()
        self._lock = asyncio.Lock()
        self._symptoms: dict[bool, str] = {}
        if (site := keeper.site) and site.is_repaired:
            self._warn_of(lost_fields(site.rule, site.current))
            context.note(f"Using a repair of the rule. Review it with: olera repair {keeper.name}")

    @property
    def symptom(self) -> str:
        """Why the rule reads none of the site's pages, if that is so."""
        return "; ".join(self._symptoms.values())

    @property
    def _rule(self) -> Rule:
        assert self._keeper.site
        return self._keeper.site.current

    def has_read(self, page: Page, *, detail: bool) -> None:
        self._failures[detail] = 0
        self._symptoms.pop(detail, None)
        self._witnesses[detail].read.append(page)

    async def mend(
        self,
        extractor: RecordExtractor,
        page: Page,
        health: Health,
        more: AsyncIterator[Page],
        *,
        detail: bool,
    ) -> None:
        """Returns once the rule has another part than `extractor`. Raises FetchError or Stop if it keeps that."""
        context, symptom, witnesses = self._context, "; ".join(health.reasons), self._witnesses[detail]
        context.count("pages/drifted")
        async with self._lock:
            if _part(self._rule, detail) is not extractor:
                return  # Another worker's page has drifted too.
            with activity(context, "learning the rule again, as a page does not fit it"):
                evidence = await witnesses.gather(extractor, page, more)
                try:
                    await self._change(copy(extractor), evidence, symptom, detail)
                except LearnError as error:
                    raise self._failure(page, symptom, error.cause, evidence, detail) from None
            witnesses.forget()
            if not evidence.readable:
                witnesses.read.clear()

    async def _change(self, old: RecordExtractor, evidence: Gathered, symptom: str, detail: bool) -> None:
        assert self._keeper.site
        domain, stored = self._context.domain, await self._stored()
        drifted, readable, original = evidence.drifted, evidence.readable, self._keeper.site.rule
        is_browsed = self._context.outcome.way and self._context.outcome.way.kind == "browse"
        if not detail and old.single and self._rule.origin == "learned" and not is_browsed:
            one_hits = readable or list(self._witnesses[False].read)
            results = await in_background(lambda: widened(old, drifted, one_hits, domain, stored))
            # Where a single hit is shown on its own page, the rule so far is one for those pages.
            own_pages = not results.single and any(getattr(one, "redirected", False) for one in one_hits)
            rule = replace(
                self._rule, results=results, detail=self._rule.detail or (old if own_pages else None)
            )
            self._adopt(
                rule, _lost(old, results), "The rule came from single hits", symptom, "learned again", True
            )
            return
        first = copy(_part(original, detail)) if self._keeper.site.is_repaired else None

        def work() -> Repair:
            back = first and restored(first, old, drifted, readable, domain, stored)
            return back or prove(old, drifted, readable, domain, stored)

        repair = await in_background(work)
        rule = (
            replace(self._rule, detail=repair.extractor)
            if detail
            else replace(self._rule, results=repair.extractor)
        )
        learning = repair.adds and self._keeper.is_own
        cause = "Some pages have a second layout" if repair.adds else "The layout changed"
        done = (
            f"{'given a template for them' if repair.adds else 'repaired'}, and tested on {repair.evidence}"
        )
        self._adopt(
            rule if learning else replace(rule, origin="repaired"),
            repair.lost,
            cause,
            symptom,
            done,
            learning,
        )

    def _adopt(
        self, rule: Rule, lost: Sequence[str], cause: str, symptom: str, done: str, learning: bool
    ) -> None:
        assert self._keeper.site
        context, keeper, original = self._context, self._keeper, self._keeper.site.rule
        self._warn_of(lost)
        if set(rule.results.fields) != set(self._rule.results.fields):
            context.stores.repository.read_anew(context.site)
        where = keeper.keep(rule) if learning else keeper.keep_repair(rule)
        context.note(f"{cause} ({symptom}). The rule was {done}: {where}")
        if context.outcome.repair:
            context.count("rules/repaired")
            context.outcome.diff = diff(original, rule)

    def _warn_of(self, lost: Sequence[str]) -> None:
        text = f"The changed rule no longer reads {', '.join(lost)} on the pages that it was changed for."
        if lost and text not in self._context.outcome.notes:
            self._context.outcome.notes.insert(0, text)
            logger.warning("%s: %s", self._context.site, printable(text))

    def _failure(self, page: Page, symptom: str, cause: str, evidence: Gathered, detail: bool) -> Exception:
        self._failures[detail] = 0 if evidence.readable else self._failures[detail] + 1
        if evidence.confirmed:
            self._symptoms[detail] = symptom
        if not evidence.confirmed or self._failures[detail] < DRIFTED_PAGES:
            return FetchError(f"The rule does not fit {page.url}: {symptom}. No repair is proven: {cause}.")
        return Stop(
            Reason.DRIFT,
            f"The layout has changed ({symptom}) and the rule cannot be repaired: {cause}. "
            f"Teach it anew with `olera learn`, for instance from {page.url}",
        )

    async def _stored(self) -> list[Record]:
        listings = islice(self._context.stores.repository.listings(self._context.site), REPAIR_RECORDS)
        stored: list[Record] = []
        while batch := [listing.values for listing in islice(listings, BATCH)]:
            stored += batch
            await asyncio.sleep(0)
        return stored


def _part(rule: Rule, detail: bool) -> RecordExtractor | None:
    return rule.detail if detail else rule.results


def _lost(old: RecordExtractor, new: RecordExtractor) -> list[str]:
    return [name for name in old.fields if name not in new.fields]
