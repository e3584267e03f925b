"""One job's harvest of one site, from the start URL to the reason for stopping."""

import asyncio
from collections.abc import Awaitable, Coroutine
from typing import Any

from olera_scrapy.domain import Record
from olera_scrapy.domain.text import words
from olera_scrapy.errors import LearnError, LimitError, OleraError
from olera_scrapy.forms import page_outcome
from olera_scrapy.harvest.agenda import Agenda, entry_of, step_of
from olera_scrapy.harvest.channel import FetchError, Refused
from olera_scrapy.harvest.context import Context, logger
from olera_scrapy.harvest.details import Details
from olera_scrapy.harvest.documents import Documents
from olera_scrapy.harvest.finder import Finder, FormReader, FoundForm, Links
from olera_scrapy.harvest.inquiry import Inquiry
from olera_scrapy.harvest.login import ADVICE, Login
from olera_scrapy.harvest.outcome import Reason, Stop, printable
from olera_scrapy.harvest.planner import Step
from olera_scrapy.harvest.reader import Reader
from olera_scrapy.harvest.recorder import PipelineError, Recorder
from olera_scrapy.harvest.results import ResultProcessor
from olera_scrapy.harvest.rulebook import SiteRule
from olera_scrapy.harvest.script_searcher import ScriptSearcher
from olera_scrapy.harvest.searcher import Searcher, Session, Visit
from olera_scrapy.harvest.seeding import analyse_page, concept_values
from olera_scrapy.page import Page
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.ledger import WAITING, Change, Entry, Ledger, Result
from olera_scrapy.store.sites import KnownForm, SiteMemory

HEARTBEAT = 1.0
POLL = 0.1
PROBES = 12
TRAINING_PAGES = 2
FAILURES_IN_A_ROW = 6
# A page gets two goes a run, so one that has failed this often has failed in two runs: the pass ends without it.
HOPELESS = 3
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
        self._details = self._reader and Details(context, self._reader, self._login, self._ledger, recorder)
        self._results = ResultProcessor(
            context, self._agenda, self._ledger, recorder, self._reader, self._details, documents
        )
        self._read_forms = FormReader(context, rule.rule.forms if rule else ())
        self._running: dict[asyncio.Task[None], Entry] = {}
        self._retried: set[Entry] = set()
        self._waiting_details: list[Change] = []
        self._details_queued = False
        self._inquiry: Inquiry | None = None
        self._failures_in_a_row = 0
        self._forbidden: set[str] = set()

    async def run(self, links: Links, seen: Page | None = None) -> None:
        """Find the forms, or take those of the page `seen`, and empty them. Fills in the outcome."""
        stop, finished = Stop(Reason.INTERRUPTED), False
        heartbeat = asyncio.create_task(self._beat())
        try:
            await self._find_forms(links, seen)
            await self._probe()
            await self._work(heartbeat)
            stop, finished = self._conclusion()
        except Stop as stopped:
            stop = stopped
        except OleraError as error:
            stop = Stop(Reason.ERROR, str(error))
        finally:
            for task in (heartbeat, *self._running):
                task.cancel()
            self._context.outcome.reason, self._context.outcome.message = stop.reason, str(stop)
            await asyncio.gather(heartbeat, *self._running, return_exceptions=True)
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
        if self._login.wanted and not self._login.sessions:
            self._context.note("No login form was found, so the site is searched as a guest.")
        for found in finder.found.values():
            self._add_form(found)
        if not self._agenda.forms:
            raise finder.nothing_found()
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

    async def _probe(self) -> None:
        """On a site without a rule, ask a few queries and learn one. The probes' records are kept."""
        if not self._reader or self._reader.rule:
            return
        held: list[tuple[Step, Visit]] = []
        why = "every query came back empty."
        for left in reversed(range(PROBES)):
            step = self._agenda.take()
            if step:
                await self._guarded(entry_of(step), self._probe_page(step, held))
            if held and (len(held) >= TRAINING_PAGES or not step or not left):
                try:
                    asked = [" ".join(value for _, value in probe.query.values) for probe, _ in held]
                    self._reader.learn([visit.page for _, visit in held], asked)
                except LearnError as error:
                    why = str(error)
                for probe, visit in held:
                    settled = self._results.settle(probe, visit, empty=not self._reader.rule)
                    await self._guarded(entry_of(probe), settled)
                held.clear()
                if self._reader.rule:
                    return
            elif not step and not await self._others_are_busy():
                break
        raise self._no_records(why)

    async def _probe_page(self, step: Step, held: list[tuple[Step, Visit]]) -> None:
        visit = await self._results.visit(step)
        if page_outcome(visit.page, self._context.domain) == "results":
            held.append((step, visit))
        else:
            await self._results.settle(step, visit, empty=True)

    async def _work(self, heartbeat: asyncio.Task[None]) -> None:
        while True:
            while len(self._running) < self._workers and (taken := self._take()):
                entry, work = taken
                self._running[asyncio.create_task(self._guarded(entry, work))] = entry
            if not self._running:
                if await self._others_are_busy():
                    continue
                if not (taken := self._take()):
                    return
                self._running[asyncio.create_task(self._guarded(*taken))] = taken[0]
            # Other jobs open up work too, so with company we look again soon.
            timeout = POLL if self._job.others else None
            done, _ = await asyncio.wait(
                [heartbeat, *self._running], timeout=timeout, return_when="FIRST_COMPLETED"
            )
            for task in done:
                self._running.pop(task, None)
                if isinstance(stop := task.exception(), Stop) and stop.reason == Reason.BUDGET:
                    # The requests under way are paid for, so their pages are kept.
                    await asyncio.gather(*self._running, return_exceptions=True)
                task.result()

    async def _others_are_busy(self) -> bool:
        busy = self._ledger.free_orphans() > 0
        if busy:
            await asyncio.sleep(POLL)
        self._agenda.catch_up()
        return busy

    def _take(self) -> tuple[Entry, Coroutine[Any, Any, None]] | None:
        """Result pages first, as they bring twenty records where a detail page improves one."""
        searchers = self._results.searchers
        lists = [entry.form for entry in self._running.values() if entry.form]
        session_busy = any(searchers[form].serial for form in lists)
        if step := self._agenda.take(lambda form: not (session_busy and searchers[form].serial)):
            self._details_queued = False
            return entry_of(step), self._results.process(step)
        if lists:
            return None
        if self._details and (waiting := self._next_detail(self._details)):
            return waiting.entry, self._details.complete(waiting)
        return None if self._running else self._next_retry() or self._next_inquiry()

    def _next_inquiry(self) -> tuple[Entry, Coroutine[Any, Any, None]] | None:
        if self._inquiry is None:
            job = self._job
            if job.pass_number == 1 or not job.one_start or not self._agenda.listed:
                return None
            if self._agenda.planner.stop_reason in (None, "whole stock"):
                return None
            forms = (searcher.form for searcher in self._results.searchers.values())
            self._inquiry = Inquiry(self._context, self._ledger, forms, job.pass_started)
        step = self._inquiry.next_step()
        return (entry_of(step), self._results.process(step)) if step else None

    def _next_detail(self, details: Details) -> Change | None:
        if not details.added_fields:
            return None
        if not self._details_queued:
            details.queue(self._job.pass_started)
            self._details_queued = True
        while True:
            self._waiting_details = self._waiting_details or self._ledger.open_details(WAITING, 100)
            if not self._waiting_details:
                return None
            if self._ledger.lease((waiting := self._waiting_details.pop()).entry):
                return waiting

    def _next_retry(self) -> tuple[Entry, Coroutine[Any, Any, None]] | None:
        for failure in self._ledger.failures():
            entry = failure.entry
            if entry in self._retried or (entry.form and entry.form not in self._agenda.forms):
                continue
            self._retried.add(entry)
            if entry.form and self._ledger.lease(entry):
                return entry, self._results.process(step_of(entry))
            if self._details and self._details.added_fields and not entry.form and self._ledger.lease(entry):
                return entry, self._details.complete(failure)
        return None

    async def _guarded(self, entry: Entry, work: Awaitable[None]) -> None:
        """A page that fails stays in the ledger, and the harvest goes on."""
        try:
            await work
            self._failures_in_a_row = 0
        except (FetchError, LimitError, PipelineError) as error:
            await self._fail(entry, error)

    async def _fail(self, entry: Entry, error: Exception) -> None:
        context = self._context
        logger.warning("%s: %s", context.site, printable(str(error)))
        context.count("refused/limit", isinstance(error, LimitError))
        if isinstance(error, Refused) and error.kind != "limit" and entry.number == 1:
            # The form itself is out of bounds, whatever is typed into it.
            self._forbidden.add(error.kind)
            await self._recorder.record([], entry, Result("error", error=str(error)))
            self._agenda.planner.drop_form(entry.form or "")
            context.note(f"A form is not used: {error}")
            return
        self._ledger.fail(entry, str(error), HOPELESS if isinstance(error, Refused | LimitError) else 1)
        if isinstance(error, Refused | LimitError | PipelineError):
            self._retried.add(entry)
        else:
            self._failures_in_a_row += 1
        # The planner may be waiting for this page. Unless it will be tried again at once, it must go on.
        if entry.form and (entry in self._retried or (self._reader and not self._reader.rule)):
            self._agenda.observe(step_of(entry), Result("error"))
        if self._failures_in_a_row >= FAILURES_IN_A_ROW:
            raise Stop(Reason.UNREACHABLE, f"The site keeps failing: {error} The next run resumes.")

    def _no_records(self, why: str) -> Stop:
        if "robots" in self._forbidden and not self._context.outcome.counts["pages"]:
            return Stop(Reason.ROBOTS, "robots.txt forbids the search. Ask the site's owner for access.")
        advice = "Give words that the site knows with --values, or teach a rule with `olera learn`."
        if self._context.outcome.counts["pages/error"] and not self._login.wanted:
            advice += f" If searching needs a login: {ADVICE}"
        return Stop(Reason.NO_RECORDS, f"No {self._context.domain.plural} were found: {why} {advice}")

    def _conclusion(self) -> tuple[Stop, bool]:
        """Why there is nothing left to do, and whether that ends the pass."""
        context, failures = self._context, self._ledger.failures()
        if unplaced := self._agenda.planner.unplaced_values:
            concepts = ", ".join(sorted({concept for concept, _ in unplaced}))
            context.note(
                f"{len(unplaced):,} of your values were not asked, as no form has a box for: {concepts}"
            )
        finished = all(failure.failures >= HOPELESS for failure in failures)
        if not self._agenda.listed:
            why = failures[0].result.error if failures else None
            return self._no_records(why or "no result page held any."), finished
        if failures:
            return Stop(Reason.INCOMPLETE), finished
        reason = self._agenda.planner.stop_reason
        if reason != "whole stock":
            context.count("listings/gone", self._inquiry.mark_gone() if self._inquiry else 0)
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
