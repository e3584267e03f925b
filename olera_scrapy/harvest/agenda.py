"""Which page this job fetches next: the source's choice, kept in step with the ledger and the other jobs."""

from collections.abc import Sequence

from olera_scrapy.domain import Record
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.source import Source
from olera_scrapy.store.ledger import DONE, Entry, Result


class Agenda:
    def __init__(self, context: Context, source: Source) -> None:
        self._job, self._ledger, self.source = context.job, context.ledger, source
        self.listed = False
        """Whether any page of this pass has held a record."""
        self._goal = context.options.coverage
        self.is_covered = False
        """Whether the share of the stock that the user asked for has been reached."""

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        self.listed = self.listed or bool(result.listings)
        self.source.observe(entry, result, records)

    def catch_up(self) -> bool:
        """Learn what earlier runs and other jobs have done in this pass. Returns whether that was anything."""
        changed = False
        for change in self._ledger.changes():
            changed = True
            if self.source.owns(change.entry):
                self.listed = self.listed or (change.state == DONE and bool(change.result.listings))
                self.source.follow(change)
        return changed

    def take(self, busy: Sequence[Entry] = ()) -> Entry | None:
        """Lease the most promising page."""
        if self._job.others:
            self.catch_up()
        if 0 < self._goal < 1 and self.listed and not self.is_covered:
            self.is_covered = (self.source.coverage() or 0) >= self._goal
        while not self.is_covered and (entry := self.source.choose(busy)):
            if self._ledger.lease(entry):
                return entry
            self.catch_up()
        return None
