"""One job's harvest of one site, from opening its source to the reason for stopping."""

import asyncio

from olera_scrapy.errors import OleraError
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
from olera_scrapy.harvest.rulebook import SiteRule
from olera_scrapy.harvest.source import Source
from olera_scrapy.store.ledger import HOPELESS
from olera_scrapy.store.reports import site_reports

HEARTBEAT = 1.0


class Harvest:
    """`extract` is False for a spider that reads its result pages itself."""

    def __init__(self, context: Context, source: Source, rule: SiteRule | None, *, extract: bool) -> None:
        self._context, self._source = context, source
        self._agenda = agenda = Agenda(context, source)
        self._rule = LiveRule(context, rule) if extract and not context.options.documents else None
        recorder = Recorder(context, agenda, self._rule)
        documents = Documents(context, source, recorder) if context.options.documents else None
        self._details = Details(context, source, self._rule, recorder) if self._rule else None
        self._results = ResultProcessor(context, source, recorder, self._rule, self._details, documents)
        self._dispatcher = Dispatcher(context, agenda, recorder, self._results, self._details)
        self._is_open = False
        self.if_cancelled = Stop(Reason.INTERRUPTED)

    async def run(self, workers: int, *, details_first: bool = False) -> None:
        """Empty the source, with so many pages under way at a time. Fills in the outcome."""
        stop, finished = None, False
        heartbeat = asyncio.create_task(self._beat())
        try:
            await self._source.open()
            self._is_open = True
            self._catch_up()
            if await self._have_rule():
                await self._dispatcher.run(workers, heartbeat, details_first)
            stop, finished = await self._conclusion()
        except Stop as stopped:
            stop = stopped
        except OleraError as error:
            stop = Stop(Reason.ERROR, str(error))
        finally:
            stop = stop or self.if_cancelled
            for task in (heartbeat, *self._dispatcher.running):
                task.cancel()
            self._context.outcome.reason, self._context.outcome.message = stop.reason, str(stop)
            await asyncio.gather(heartbeat, *self._dispatcher.running, return_exceptions=True)
            self._close(stop, finished)
        if self._details and stop.reason != Reason.ERROR:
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
        """Why there is nothing left to do, and whether that ends the pass."""
        context, domain, job = self._context, self._context.domain, self._context.job
        proof, failures = self._source.proof(), context.ledger.failures()
        if context.outcome.counts["listings/unusable"]:
            wanted = " and no ".join(filter(None, (domain.name_field, domain.field_for("identifier"))))
            context.note(f"Unusable records have no {wanted}. See the rule's field names with `olera show`.")
        finished = all(failure.failures >= HOPELESS for failure in failures)
        if not self._agenda.listed:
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

    def _catch_up(self) -> None:
        self._context.ledger.free_orphans()
        self._agenda.catch_up()

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT)
            self._publish()
            if self._is_open:
                self._catch_up()

    def _publish(self) -> None:
        outcome = self._context.outcome
        outcome.coverage = self._source.coverage() if self._agenda.listed else None
        known = {
            "coverage": outcome.coverage,
            "health": self._rule and self._rule.current and self._rule.health,
        }
        self._context.job.heartbeat(
            outcome.counts, **{name: value for name, value in known.items() if value is not None}
        )

    def _close(self, stop: Stop, finished: bool) -> None:
        context, outcome = self._context, self._context.outcome
        try:
            outcome.counts["pages/failed"] = len(context.ledger.failures())
            self._publish()
            finished = finished or stop.reason == Reason.NO_RECORDS
            context.job.end(outcome.counts, stop.reason, str(stop), pass_finished=finished)
            (outcome.account,) = site_reports(context.stores.database, context.site)
        except OleraError as error:
            outcome.reason, outcome.message = (
                Reason.ERROR,
                str(stop if stop.reason == Reason.ERROR else error),
            )
