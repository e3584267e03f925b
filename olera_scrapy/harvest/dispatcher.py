"""Keeping a site's workers busy: which kind of page comes next, and what becomes of one that fails."""

import asyncio
from collections.abc import Awaitable, Coroutine
from typing import Any

from olera_scrapy.errors import LimitError
from olera_scrapy.harvest.agenda import Agenda, entry_of, step_of
from olera_scrapy.harvest.channel import FetchError, Refused
from olera_scrapy.harvest.context import Context, logger
from olera_scrapy.harvest.details import Details
from olera_scrapy.harvest.inquiry import Inquiry
from olera_scrapy.harvest.outcome import Reason, Stop, printable
from olera_scrapy.harvest.recorder import PipelineError
from olera_scrapy.harvest.results import ResultProcessor
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.ledger import WAITING, Change, Entry, Ledger, Result

Work = tuple[Entry, Coroutine[Any, Any, None]]

POLL = 0.1
FAILURES_IN_A_ROW = 6
# A page gets two goes a run, so one that has failed this often has failed in two runs: the pass ends without it.
HOPELESS = 3


class Dispatcher:
    def __init__(
        self,
        context: Context,
        job: Job,
        ledger: Ledger,
        agenda: Agenda,
        results: ResultProcessor,
        details: Details | None,
    ) -> None:
        self._context, self._job, self._ledger = context, job, ledger
        self._agenda, self._results, self._details = agenda, results, details
        self._retried: set[Entry] = set()
        self._waiting_details: list[Change] = []
        self._details_queued = False
        self._failures_in_a_row = 0
        self.running: dict[asyncio.Task[None], Entry] = {}
        self.inquiry: Inquiry | None = None

    async def run(self, workers: int, heartbeat: asyncio.Task[None]) -> None:
        """Until no job has anything left to do. An error in the heartbeat ends it too."""
        while True:
            while len(self.running) < workers and (work := self._take()):
                self.running[asyncio.create_task(self.guarded(*work))] = work[0]
            if not self.running:
                if await self.others_are_busy():
                    continue
                return
            # Other jobs open up work too, so with company we look again soon.
            timeout = POLL if self._job.others else None
            done, _ = await asyncio.wait(
                [heartbeat, *self.running], timeout=timeout, return_when="FIRST_COMPLETED"
            )
            for task in done:
                self.running.pop(task, None)
                if isinstance(stop := task.exception(), Stop) and stop.reason == Reason.BUDGET:
                    # The requests under way are paid for, so their pages are kept.
                    await asyncio.gather(*self.running, return_exceptions=True)
                task.result()

    async def others_are_busy(self) -> bool:
        """Whether another job holds a page, or has changed anything that may give us work."""
        held, freed = self._ledger.free_orphans()
        if held:
            await asyncio.sleep(POLL)
        return self._agenda.catch_up() or bool(held or freed)

    def _take(self) -> Work | None:
        """Result pages first, as they bring twenty records where a detail page improves one."""
        searchers = self._results.searchers
        lists = [entry.form for entry in self.running.values() if entry.form]
        session_busy = any(searchers[form].serial for form in lists)
        if step := self._agenda.take(lambda form: not (session_busy and searchers[form].serial)):
            self._details_queued = False
            return entry_of(step), self._results.process(step)
        if lists:
            return None
        return self._next_retry(lists=True) or self._next_detail() or self._last_things()

    def _last_things(self) -> Work | None:
        return None if self.running else self._next_retry(lists=False) or self._next_inquiry()

    def _next_detail(self) -> Work | None:
        if not (self._details and self._details.detail):
            return None
        if not self._details_queued:
            self._details.queue(self._job.pass_started)
            self._details_queued = True
        while True:
            self._waiting_details = self._waiting_details or self._ledger.open_details(WAITING, 100)
            if not self._waiting_details:
                return None
            if self._ledger.lease((waiting := self._waiting_details.pop()).entry):
                return waiting.entry, self._details.complete(waiting)

    def _next_retry(self, *, lists: bool) -> Work | None:
        for failure in self._ledger.failures():
            entry = failure.entry
            if entry in self._retried:
                continue
            if lists and entry.form in self._agenda.forms and self._ledger.lease(entry):
                self._retried.add(entry)
                self._details_queued = False
                return entry, self._results.process(step_of(entry))
            wanted = not lists and not entry.form and self._details and self._details.detail
            if self._details and wanted and self._ledger.lease(entry):
                self._retried.add(entry)
                return entry, self._details.complete(failure)
        return None

    def _next_inquiry(self) -> Work | None:
        if self.inquiry is None:
            job = self._job
            if job.pass_number == 1 or not job.one_start or not self._agenda.listed:
                return None
            if self._agenda.planner.stop_reason in (None, "whole stock"):
                return None
            forms = (searcher.form for searcher in self._results.searchers.values())
            self.inquiry = Inquiry(self._context, self._ledger, forms, job.pass_started)
        step = self.inquiry.next_step()
        return (entry_of(step), self._results.process(step)) if step else None

    async def guarded(self, entry: Entry, work: Awaitable[None], *, retry: bool = True) -> None:
        """A page that fails stays in the ledger, and the harvest goes on."""
        try:
            await work
            self._failures_in_a_row = 0
        except (FetchError, LimitError, PipelineError) as error:
            logger.warning("%s: %s", self._context.site, printable(str(error)))
            untried = entry.number == 1 and entry.form not in self._results.filled
            if isinstance(error, Refused) and error.kind != "limit" and untried:
                await self._results.give_up_form(step_of(entry), error)
            else:
                self._fail(entry, error, retry)

    def _fail(self, entry: Entry, error: Exception, retry: bool) -> None:
        self._context.count("refused/limit", isinstance(error, LimitError))
        self._ledger.fail(entry, str(error), HOPELESS if isinstance(error, Refused | LimitError) else 1)
        if isinstance(error, Refused | LimitError | PipelineError):
            self._retried.add(entry)
        else:
            self._failures_in_a_row += 1
        # The planner waits for this page. If it is not to be tried again, the planner must go on without it.
        if entry.form and (entry in self._retried or not retry):
            self._agenda.observe(step_of(entry), Result("error"))
        if self._failures_in_a_row >= FAILURES_IN_A_ROW:
            raise Stop(Reason.UNREACHABLE, f"The site keeps failing: {error} The next run resumes.")
