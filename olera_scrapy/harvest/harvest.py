"""One job's harvest of one site, from the start URL to the reason for stopping."""

import asyncio

from olera_scrapy.domain import Record
from olera_scrapy.domain.text import words
from olera_scrapy.errors import OleraError
from olera_scrapy.harvest.agenda import Agenda
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.details import Details
from olera_scrapy.harvest.dispatcher import HOPELESS, Dispatcher
from olera_scrapy.harvest.documents import Documents
from olera_scrapy.harvest.finder import Finder, FormReader, FoundForm, Links
from olera_scrapy.harvest.login import ADVICE, Login
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.probing import Prober
from olera_scrapy.harvest.reader import Reader
from olera_scrapy.harvest.recorder import Recorder
from olera_scrapy.harvest.results import ResultProcessor
from olera_scrapy.harvest.rulebook import SiteRule
from olera_scrapy.harvest.script_searcher import ScriptSearcher
from olera_scrapy.harvest.searcher import Searcher, Session
from olera_scrapy.harvest.seeding import analyse_page, concept_values
from olera_scrapy.page import Page
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.ledger import Ledger
from olera_scrapy.store.sites import KnownForm, SiteMemory

HEARTBEAT = 1.0
NAMED_FAILURES = 5


class Harvest:
    """`extract` is False for a spider that reads its result pages itself."""

    def __init__(
        self, context: Context, job: Job, rule: SiteRule | None, *, workers: int, extract: bool
    ) -> None:
        self._context, self._job, self._workers = context, job, workers
        self._memory = SiteMemory(context.stores.database, context.site)
        self._ledger, self._login, self._session = Ledger(job), Login(context), Session()
        self._agenda = Agenda(context, job, self._ledger)
        self._recorder = recorder = Recorder(context, self._ledger, job.pass_started, self._agenda.know)
        documents = Documents(context, recorder, job.pass_started) if context.options.documents else None
        self._reader = Reader(context, rule, self._memory) if extract and not documents else None
        self._details = (
            Details(context, self._reader, self._login, self._ledger, recorder) if self._reader else None
        )
        self._results = ResultProcessor(
            context, self._agenda, self._ledger, recorder, self._reader, self._details, documents
        )
        self._read_forms = FormReader(context, rule.rule.forms if rule else ())
        self._dispatcher = Dispatcher(context, job, self._ledger, self._agenda, self._results, self._details)

    async def run(self, links: Links, seen: Page | None = None) -> None:
        """Find the forms, or take those of the page `seen`, and empty them. Fills in the outcome."""
        stop, finished = Stop(Reason.INTERRUPTED), False
        heartbeat = asyncio.create_task(self._beat())
        try:
            await self._find_forms(links, seen)
            await self._empty_forms(heartbeat)
            stop, finished = self._conclusion()
        except Stop as stopped:
            stop = stopped
        except OleraError as error:
            stop = Stop(Reason.ERROR, str(error))
        finally:
            for task in (heartbeat, *self._dispatcher.running):
                task.cancel()
            self._context.outcome.reason, self._context.outcome.message = stop.reason, str(stop)
            await asyncio.gather(heartbeat, *self._dispatcher.running, return_exceptions=True)
            self._close(stop, finished)
        if self._details and stop.reason != Reason.ERROR:
            await self._details.release()

    def offer(self, page: Page) -> None:
        """Add the search forms of a page that the user's own spider has come upon."""
        finder = Finder(self._context, self._read_forms, self._login, lambda _: ())
        finder.collect(page, self._read_forms(page))
        for found in finder.found.values():
            self._add_form(found)

    def suggest(self, record: Record) -> None:
        """Ask for the words of a record that came from no result page."""
        for concept, value, _ in concept_values(self._context.domain, record, ""):
            self._agenda.planner.suggest(concept, words(value))

    async def _find_forms(self, links: Links, seen: Page | None) -> None:
        finder = Finder(self._context, self._read_forms, self._login, links)
        if seen:
            await finder.examine(seen)
        else:
            await finder.explore(dict.fromkeys(form.page for form in self._memory.forms()))
        await finder.run_scripts()
        finder.settle_for_a_button()
        if self._login.wanted and not self._login.sessions:
            self._context.note("No login form was found, so the site is searched as a guest.")
        for found in finder.found.values():
            self._add_form(found)
        if not self._agenda.forms:
            raise finder.nothing_found()
        for searcher in self._results.searchers.values():
            await searcher.read_required_choices()
        self._memory.keep_forms([_known(searcher) for searcher in self._results.searchers.values()])
        for page in finder.pages:
            analyse_page(page, self._context.stores, self._context.site)
        self._agenda.suggest()
        self._ledger.free_orphans()
        self._agenda.catch_up()

    def _add_form(self, found: FoundForm) -> None:
        form, planner = found.form, self._agenda.planner
        if form.key not in self._agenda.forms:
            searcher = ScriptSearcher(
                self._context, found, self._read_forms, self._login, self._session, planner
            )
            self._results.searchers[form.key] = searcher
            self._agenda.forms.add(form.key)
            planner.add_form(form.key, form.dimensions)
            searcher.tell_choices(form)
            self._context.count("forms/found")

    async def _empty_forms(self, heartbeat: asyncio.Task[None]) -> None:
        if self._reader and not self._reader.rule:
            prober = Prober(self._context, self._agenda, self._results, self._reader, self._dispatcher)
            if not await prober.learn():
                if self._agenda.listed:
                    return  # Another job has learned the rule and done the work.
                raise self._no_records(prober.why_not)
        await self._dispatcher.run(self._workers, heartbeat)

    def _no_records(self, why: str) -> Stop:
        if self._context.outcome.counts["refused/robots"] and not self._context.outcome.counts["pages"]:
            return Stop(Reason.ROBOTS, "robots.txt forbids the search. Ask the site's owner for access.")
        advice = "Give words that the site knows with --values, or teach a rule with `olera learn`."
        if self._context.outcome.counts["pages/error"] and not self._login.wanted:
            advice += f" If searching needs a login: {ADVICE}"
        return Stop(Reason.NO_RECORDS, f"No {self._context.domain.plural} were found. {why} {advice}")

    def _conclusion(self) -> tuple[Stop, bool]:
        """Why there is nothing left to do, and whether that ends the pass."""
        context, domain, failures = self._context, self._context.domain, self._ledger.failures()
        if unplaced := self._agenda.planner.unplaced_values:
            concepts = ", ".join(sorted({concept for concept, _ in unplaced}))
            context.note(
                f"{len(unplaced):,} of your values were not asked, as no form has a box for: {concepts}"
            )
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
        if failures:
            return Stop(Reason.INCOMPLETE), finished
        reason = self._agenda.planner.stop_reason
        if reason != "whole stock":
            inquiry = self._dispatcher.inquiry
            context.count("listings/gone", inquiry.mark_gone() if inquiry else 0)
            return Stop(Reason.SATURATED if reason == "saturated" else Reason.NO_MORE_QUERIES), True
        if self._job.one_start:
            with context.stores.database.write() as connection:
                gone = context.stores.repository.mark_gone(connection, context.site, self._job.pass_started)
            context.count("listings/gone", gone)
        return Stop(Reason.COMPLETE), True

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(HEARTBEAT)
            self._publish()
            if self._agenda.forms:
                self._ledger.free_orphans()
                self._agenda.catch_up()

    def _publish(self) -> None:
        outcome = self._context.outcome
        outcome.coverage = self._agenda.planner.coverage() if self._agenda.listed else None
        known = {
            "coverage": outcome.coverage,
            "health": self._reader and self._reader.rule and self._reader.health,
        }
        self._job.heartbeat(
            outcome.counts, **{name: value for name, value in known.items() if value is not None}
        )

    def _close(self, stop: Stop, finished: bool) -> None:
        outcome = self._context.outcome
        try:
            failures = self._ledger.failures()
            outcome.counts["pages/failed"] = len(failures)
            outcome.notes += [f"Failed: {failure.result.error}" for failure in failures[:NAMED_FAILURES]]
            self._publish()
            finished = finished or stop.reason == Reason.NO_RECORDS
            self._job.end(outcome.counts, stop.reason, str(stop), pass_finished=finished)
        except OleraError as error:
            outcome.reason, outcome.message = (
                Reason.ERROR,
                str(stop if stop.reason == Reason.ERROR else error),
            )


def _known(searcher: Searcher) -> KnownForm:
    form = searcher.form
    controls = [(name, label, form.concepts.get(name)) for name, label in form.labels.items()]
    return KnownForm(form.key, searcher.page, form.method, form.action, controls)
