"""Keeping a site's workers busy: which kind of page comes next, and what becomes of one that fails."""

import asyncio
from collections.abc import Awaitable, Coroutine
from typing import Any

from olera_scrapy.errors import LimitError, UnreadableError
from olera_scrapy.harvest.agenda import Agenda
from olera_scrapy.harvest.channel import FetchError, Refused
from olera_scrapy.harvest.context import Context, logger
from olera_scrapy.harvest.details import Details
from olera_scrapy.harvest.outcome import Reason, Stop, printable
from olera_scrapy.harvest.recorder import PipelineError, Recorder
from olera_scrapy.harvest.results import ResultProcessor, Unread
from olera_scrapy.harvest.source import Stateful
from olera_scrapy.store.ledger import HOPELESS, Entry, Result

Work = tuple[Entry, Coroutine[Any, Any, None]]

POLL = 0.1
SLOW_POLL = 1.0
FAILURES_IN_A_ROW = 6
# A control query says nothing about detail pages, so it excuses only this many runs of them.
RUNS_OF_DETAILS = 2


class Dispatcher:
    def __init__(
        self,
        context: Context,
        agenda: Agenda,
        recorder: Recorder,
        results: ResultProcessor,
        details: Details | None,
    ) -> None:
        self._second_go = context.channel.may_retry
        self._context, self._job, self._ledger = context, context.job, context.ledger
        self._agenda, self._recorder, self._results, self._details = agenda, recorder, results, details
        self._state = agenda.source if isinstance(agenda.source, Stateful) else None
        self._retried: set[Entry] = set()
        self._run_of_failures: list[Entry] = []
        self._runs_of_details = 0
        self._details_fail = False
        """So many in a row that the others are left until the lists are done."""
        self._retries = 0
        """How many there had been when the list pages that are under way began."""
        self._poll = POLL
        """It grows while looking finds no work. On twenty sites, looking so often would leave time for nothing else."""
        self.running: dict[asyncio.Task[None], Entry] = {}

    async def run(self, workers: int, heartbeat: asyncio.Task[None], details_first: bool) -> None:
        """Until no job has anything left to do. An error in the heartbeat ends it too."""
        while True:
            while len(self.running) < workers and (work := self._take(workers, details_first)):
                self.running[asyncio.create_task(self.guarded(*work))] = work[0]
                self._poll = POLL
            if not self.running:
                if await self.others_are_busy():
                    continue
                return
            # Other jobs open up work too, as does a list page that stalls, so we look again after a while.
            timeout = self._next_poll() if self._job.others else SLOW_POLL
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
            await asyncio.sleep(self._next_poll())
        return self._agenda.catch_up() or bool(held or freed)

    def _next_poll(self) -> float:
        wait, self._poll = self._poll, min(2 * self._poll, SLOW_POLL)
        return wait

    def _take(self, workers: int, details_first: bool) -> Work | None:
        """A result page brings twenty records where a detail page improves one, unless they are of little use yet."""
        lists = [entry for entry in self.running.values() if entry.form]
        details, state = self._details, self._state
        is_early = details and (details_first or details.are_vital) and not self._details_fail
        # A list page that has had to be asked again may take long, or never come.
        is_slow = self._context.outcome.counts["retries"] > self._retries or not self._retried.isdisjoint(
            lists
        )
        if details and is_early and not (state and state.is_midway):
            if work := self._next_detail(awaited_only=True):
                return work
            # Lists that ran ahead would leave their records waiting.
            is_ahead = lists and details.last_awaited >= workers and not is_slow
            if is_ahead or (state and state.is_serial and len(lists) < len(self.running)):
                return None
        if entry := self._agenda.take(lists):
            self._retries = self._retries if lists else self._context.outcome.counts["retries"]
            return entry, self._results.process(entry)
        if lists:
            return self._next_detail(awaited_only=True) if is_slow else None
        work = self._next_retry(lists=True) or self._next_detail(awaited_only=False)
        return work or (None if self.running else self._next_retry(lists=False))

    def _next_detail(self, *, awaited_only: bool) -> Work | None:
        if self._details and (waiting := self._details.take(awaited_only=awaited_only)):
            return waiting.entry, self._details.complete(waiting)
        return None

    def _next_retry(self, *, lists: bool) -> Work | None:
        details = self._details if self._details and self._details.detail else None
        for failure in self._ledger.failures():
            entry = failure.entry
            wanted = self._agenda.source.owns(entry) if lists else details and not entry.form
            if wanted and entry not in self._retried and self._ledger.lease(entry):
                self._retried.add(entry)
                return entry, details.complete(failure) if details and not lists else self._results.process(
                    entry
                )
        return None

    async def guarded(self, entry: Entry, work: Awaitable[None], *, retry: bool = True) -> None:
        """A page that fails stays in the ledger, and the harvest goes on."""
        counts = self._context.outcome.counts
        refused = counts["pages/error"]
        try:
            with self._context.revalidation.working_on(entry):
                await work
        except (FetchError, LimitError, PipelineError, UnreadableError) as error:
            logger.warning("%s: %s", self._context.site, printable(str(error)))
            if isinstance(error, Refused) and self._agenda.source.give_up(entry, error):
                await self._recorder.record([], entry, Result("error", error=str(error)))
            else:
                self._fail(entry, error, retry)
                await self._check_run_of_failures(error)
        else:
            if counts["pages/error"] == refused:
                self._run_of_failures, self._runs_of_details = [], 0

    def _fail(self, entry: Entry, error: Exception, retry: bool) -> None:
        is_final = isinstance(error, Refused | LimitError)
        self._context.count("refused/limit", isinstance(error, LimitError))
        # The address of a form that is posted does not tell which query it was.
        self._ledger.fail(
            entry,
            f"{entry}: {error}" if entry.form and not entry.url else str(error),
            HOPELESS if is_final else 1,
        )
        if is_final or isinstance(error, PipelineError) or not self._second_go:
            self._retried.add(entry)
        if not is_final and not isinstance(error, PipelineError | Unread):
            self._run_of_failures.append(entry)
        if entry in self._retried or not retry:
            self._go_on_without(entry)

    def _go_on_without(self, entry: Entry) -> None:
        """The source waits for a failed page until it is told otherwise."""
        if entry.form:
            self._agenda.observe(entry, Result("error"))

    async def _check_run_of_failures(self, error: Exception) -> None:
        """Stop the site, unless a control shows that the fault lies with these pages alone."""
        if len(self._run_of_failures) < FAILURES_IN_A_ROW:
            return
        run, self._run_of_failures, evidence = self._run_of_failures, [], self._results.evidence
        self._runs_of_details += not any(entry.form or entry in self._retried for entry in run)
        self._details_fail |= not any(entry.form for entry in run)
        try:
            works = self._runs_of_details <= RUNS_OF_DETAILS and await evidence.require_working_site()
        except Stop as stop:
            if stop.reason != Reason.UNREACHABLE:
                raise
            works = False
        if not works:
            raise evidence.outage(str(error))
        for entry in run:
            self._go_on_without(entry)
