"""One way into a site, from opening its source to the reason why there is no more to fetch."""

import asyncio

from olera_scrapy.harvest.agenda import Agenda
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.details import Details
from olera_scrapy.harvest.dispatcher import Dispatcher
from olera_scrapy.harvest.documents import Documents
from olera_scrapy.harvest.live_rule import LiveRule
from olera_scrapy.harvest.options import LOGIN_ADVICE
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.probing import Prober
from olera_scrapy.harvest.recorder import Recorder
from olera_scrapy.harvest.results import ResultProcessor
from olera_scrapy.harvest.source import Approach, Proof
from olera_scrapy.store import fill
from olera_scrapy.store.ledger import HOPELESS


class Attempt:
    def __init__(self, context: Context, approach: Approach, rule: LiveRule | None) -> None:
        self._context, self._approach, self._rule = context, approach, rule
        self._source = source = approach.source
        self._agenda = agenda = Agenda(context, source)
        recorder = Recorder(context, agenda, rule)
        documents = Documents(context, source, recorder) if context.options.documents else None
        self._details = Details(context, source, rule, recorder) if rule else None
        self._results = ResultProcessor(context, source, recorder, rule, self._details, documents)
        self._dispatcher = Dispatcher(context, agenda, recorder, self._results, self._details)
        self._is_open = False

    async def run(
        self, workers: int, heartbeat: asyncio.Task[None], details_first: bool
    ) -> tuple[Stop, bool]:
        """Why there is nothing left to do, and whether that ends the pass."""
        approach = self._approach
        if self._rule and approach.afresh:
            self._rule.set_aside()
        await self._source.open()
        self._is_open, self._context.outcome.way = True, approach.way
        if self._rule and not self._rule.current and approach.results:
            self._rule.adopt(approach.results, approach.detail)
        if self._details and approach.says_all:
            self._details.probed = True
        self.catch_up()
        if await self._have_rule():
            await self._dispatcher.run(workers, heartbeat, details_first)
        return await self._conclusion()

    @property
    def running(self) -> list[asyncio.Task[None]]:
        return list(self._dispatcher.running)

    @property
    def has_listed(self) -> bool:
        return self._agenda.listed

    def coverage(self) -> float | None:
        return self._source.coverage() if self._agenda.listed else None

    def asks_words(self) -> bool:
        return self._agenda.listed and self._source.asks_words()

    def waiting_details(self) -> int:
        return self._context.ledger.count_details() if self._details and self._details.detail else 0

    def catch_up(self) -> None:
        if self._is_open:
            self._context.ledger.free_orphans()
            self._agenda.catch_up()

    def abandon(self) -> None:
        ledger = self._context.ledger
        ledger.forget([one.entry for one in ledger.failures() if self._source.owns(one.entry)])

    async def release(self) -> None:
        if self._details:
            await self._details.release()

    async def _have_rule(self) -> bool:
        """False if another job has learned the rule and done the work meanwhile."""
        if not self._rule or self._rule.current:
            return True
        prober = Prober(self._context, self._agenda, self._results, self._rule, self._dispatcher)
        if not await prober.learn() and not self._agenda.listed:
            raise self._no_records(prober.why_not)
        return self._rule.current is not None

    def _no_records(self, why: str) -> Stop:
        context, counts = self._context, self._context.outcome.counts
        if counts["refused/robots"] and not counts["pages"]:
            return Stop(Reason.ROBOTS, "robots.txt forbids the search. Ask the site's owner for access.")
        if not (counts["pages"] or counts["pages/unread"]) and (failures := context.ledger.failures()):
            return Stop(Reason.UNREACHABLE, f"No result page could be read: {failures[0].result.error}")
        advice = "Give words that the site knows with --values, or teach a rule with `olera learn`."
        if counts["pages/error"] and not context.options.login_user:
            advice += f" If searching needs a login: {LOGIN_ADVICE}"
        return Stop(Reason.NO_RECORDS, f"No {context.domain.plural} were found. {why} {advice}")

    async def _conclusion(self) -> tuple[Stop, bool]:
        context, domain, job = self._context, self._context.domain, self._context.job
        # A harvest that was cut short has proved nothing.
        proof = Proof(Reason.COVERED) if self._agenda.is_covered else self._source.proof()
        failures = context.ledger.failures()
        if 0 < (goal := context.options.coverage) < 1 and self._agenda.listed:
            if (coverage := self.coverage()) is None:
                context.note("This way in gives no estimate of the stock, so --coverage did not stop it.")
            elif coverage < goal:
                context.note(
                    f"The crawl ended short of the {goal:.0%} that --coverage asked for, by estimate."
                )
        if context.outcome.counts["listings/unusable"]:
            wanted = " and no ".join(filter(None, (domain.name_field, domain.field_for("identifier"))))
            context.note(f"Unusable records have no {wanted}. See the rule's field names with `olera show`.")
        if proof.is_update:
            # What has changed is no sample of the stock, so a field that it lacks has not vanished.
            for name in [name for name in context.outcome.counts if name.startswith(fill.PREFIX)]:
                del context.outcome.counts[name]
        finished = all(failure.failures >= HOPELESS for failure in failures)
        if not self._agenda.listed and (failures or not proof.is_update):
            if failures:
                return Stop(
                    Reason.UNREACHABLE, f"No result page could be read: {failures[0].result.error}"
                ), finished
            return self._no_records("No result page held any."), True
        absent, evidence = proof.absent if job.one_start else (), self._results.evidence
        if absent or evidence.has_unchecked:
            await evidence.require_working_site()
        if absent:
            with context.stores.database.write() as connection:
                gone = context.stores.repository.mark_gone(
                    connection, context.site, job.pass_started, absent, repair=context.outcome.repair
                )
            context.count("listings/gone", gone)
        return Stop(Reason.INCOMPLETE if failures else proof.reason), finished
