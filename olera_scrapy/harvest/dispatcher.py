"""Keeping a site's workers busy: which kind of page comes next, and what becomes of one that fails."""

import asyncio
from collections.abc import Awaitable, Coroutine
from typing import Any

from olera_scrapy.errors import LimitError
from olera_scrapy.harvest.agenda import Agenda
from olera_scrapy.harvest.channel import FetchError, Refused
from olera_scrapy.harvest.context import Context, logger
from olera_scrapy.harvest.details import Details
from olera_scrapy.harvest.outcome import Reason, Stop, printable
from olera_scrapy.harvest.recorder import PipelineError, Recorder
from olera_scrapy.harvest.results import ResultProcessor
from olera_scrapy.store.ledger import Entry, Result

Work = tuple[Entry, Coroutine[Any, Any, None]]

POLL = 0.1
FAILURES_IN_A_ROW = 6
# A page gets two goes a run, so one that has failed this often has failed in two runs: the pass ends without it.
HOPELESS = 3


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
        self._retried: set[Entry] = set()
        self._failures_in_a_row = 0
        self.running: dict[asyncio.Task[None], Entry] = {}

    async def run(self, workers: int, heartbeat: asyncio.Task[None], details_first: bool) -> None:
        """Until no job has anything left to do. An error in the heartbeat ends it too."""
        while True:
            while len(self.running) < workers and (work := self._take(details_first)):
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

    def _take(self, details_first: bool) -> Work | None:
        """Result pages come first, as they bring twenty records where a detail page improves one."""
        lists = [entry for entry in self.running.values() if entry.form]
        if details_first and (work := self._next_detail(awaited_only=True)):
            return work
        if entry := self._agenda.take(lists):
            return entry, self._results.process(entry)
        if lists:
            return None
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
        try:
            await work
            self._failures_in_a_row = 0
        except (FetchError, LimitError, PipelineError) as error:
            logger.warning("%s: %s", self._context.site, printable(str(error)))
            if isinstance(error, Refused) and self._agenda.source.give_up(entry, error):
                await self._recorder.record([], entry, Result("error", error=str(error)))
            else:
                self._fail(entry, error, retry)

    def _fail(self, entry: Entry, error: Exception, retry: bool) -> None:
        self._context.count("refused/limit", isinstance(error, LimitError))
        self._ledger.fail(entry, str(error), HOPELESS if isinstance(error, Refused | LimitError) else 1)
        if isinstance(error, Refused | LimitError | PipelineError) or not self._second_go:
            self._retried.add(entry)
        else:
            self._failures_in_a_row += 1
        # The source waits for this page. If it is not to be tried again, the source must go on without it.
        if entry.form and (entry in self._retried or not retry):
            self._agenda.observe(entry, Result("error"))
        if self._failures_in_a_row >= FAILURES_IN_A_ROW:
            raise Stop(Reason.UNREACHABLE, f"The site keeps failing: {error} The next run resumes.")
