"""One job's harvest of one site: its ways in, one after the other until one leads to records."""

import asyncio
import time
from collections.abc import AsyncIterator
from itertools import count
from typing import Protocol

from olera_scrapy.errors import OleraError
from olera_scrapy.harvest.attempt import Attempt
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.forecast import Forecast, Moment
from olera_scrapy.harvest.live_rule import LiveRule
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.rulebook import SiteRule
from olera_scrapy.harvest.source import Approach
from olera_scrapy.hosts import how_to_allow
from olera_scrapy.store.reports import WAY, site_reports

HEARTBEAT = 1.0
BEAT_SHARE = 0.01
"""Of the time. With a slow database, the heartbeats of twenty sites would otherwise take all of it."""
_BEATS_A_COUNT = 5
_DEAD_ENDS = (Reason.NO_FORM, Reason.NO_RECORDS, Reason.ROBOTS)


class Approaches(Protocol):
    def __aiter__(self) -> AsyncIterator[Approach]:
        """Each is looked for only once the one before has led nowhere."""

    @property
    def advice(self) -> str:
        """What else there is to try, if none leads to records."""


class Harvest:
    """`extract` is False for a spider that reads its result pages itself."""

    def __init__(self, context: Context, ways: Approaches, rule: SiteRule | None, *, extract: bool) -> None:
        self._context, self._ways = context, ways
        self._rule = LiveRule(context, rule) if extract and not context.options.documents else None
        self._attempt: Attempt | None = None
        self.if_cancelled = Stop(Reason.INTERRUPTED)

    async def run(self, workers: int, *, details_first: bool = False) -> None:
        """Empty the site, with so many pages under way at a time. Fills in the outcome."""
        stop, finished = None, False
        heartbeat = asyncio.create_task(self._beat())
        try:
            stop, finished = await self._try_each_way(workers, heartbeat, details_first)
        except Stop as stopped:
            stop = stopped
        except OleraError as error:
            stop = Stop(Reason.ERROR, str(error))
        finally:
            stop = self._with_hosts(stop or self.if_cancelled)
            tasks = [heartbeat, *(self._attempt.running if self._attempt else ())]
            for task in tasks:
                task.cancel()
            self._context.outcome.reason, self._context.outcome.message = stop.reason, str(stop)
            await asyncio.gather(*tasks, return_exceptions=True)
            self._close(stop, finished)
        if self._attempt and stop.reason != Reason.ERROR:
            await self._attempt.release()

    async def _try_each_way(
        self, workers: int, heartbeat: asyncio.Task[None], details_first: bool
    ) -> tuple[Stop, bool]:
        """If all are dead ends, the first one's reason stands for them, with the words of each."""
        ends: list[tuple[Stop, bool]] = []
        async for approach in self._ways:
            if self._attempt:
                self._attempt.abandon()
            self._attempt = attempt = Attempt(self._context, approach, self._rule)
            try:
                ends.append(await attempt.run(workers, heartbeat, details_first))
            except Stop as stop:
                ends.append((stop, False))
            if ends[-1][0].reason not in _DEAD_ENDS or attempt.has_listed:
                return ends[-1]
            self._context.outcome.way = None
        if not ends:
            ends.append((Stop(Reason.NO_RECORDS, f"No way into {self._context.start} was found."), True))
        words = " ".join([*dict.fromkeys(str(stop) for stop, _ in ends), self._ways.advice]).strip()
        return Stop(ends[0][0].reason, words), ends[0][1]

    def _with_hosts(self, stop: Stop) -> Stop:
        """A crawl that finds nothing may lack what the browser was not allowed to load."""
        context = self._context
        wanted = context.outcome.wanted_hosts
        if not wanted or stop.reason not in (*_DEAD_ENDS, Reason.UNREACHABLE):
            return stop
        advice = how_to_allow(wanted, context.allowed_hosts)
        if advice in str(stop):
            return stop
        return Stop(stop.reason, f"{stop} The site's pages use {', '.join(wanted)}. {advice}")

    async def _beat(self) -> None:
        options, outcome = self._context.options, self._context.outcome
        outcome.forecast = Forecast(options.coverage, options.max_requests)
        took, details = 0.0, 0
        for beat in count():
            await asyncio.sleep(max(HEARTBEAT, min(took / BEAT_SHARE, options.lease_seconds / 4)))
            began = time.monotonic()
            self._publish()
            if self._attempt:
                self._attempt.catch_up()
                details = details if beat % _BEATS_A_COUNT else self._attempt.waiting_details()
            figures = outcome.counts["requests"], outcome.counts["books/new"], outcome.coverage, details
            by_words = self._attempt is not None and self._attempt.asks_words()
            outcome.forecast.add(Moment(began, *figures, by_words))
            took = time.monotonic() - began

    def _publish(self) -> None:
        outcome = self._context.outcome
        outcome.coverage = self._attempt.coverage() if self._attempt else None
        known = {
            "coverage": outcome.coverage,
            "health": self._rule and self._rule.current and self._rule.health,
        }
        self._context.job.heartbeat(
            self._figures(), **{name: value for name, value in known.items() if value is not None}
        )

    def _figures(self) -> dict[str, int]:
        outcome = self._context.outcome
        return {**outcome.counts, **({WAY + outcome.way.kind: 1} if outcome.way else {})}

    def _close(self, stop: Stop, finished: bool) -> None:
        context, outcome = self._context, self._context.outcome
        try:
            if context.lookup:
                stop = context.lookup.close(stop, context.ledger.failures())
                outcome.reason, outcome.message = stop.reason, str(stop)
            outcome.counts["pages/failed"] = len(context.ledger.failures())
            self._publish()
            finished = finished or stop.reason == Reason.NO_RECORDS
            context.job.end(self._figures(), stop.reason, str(stop), pass_finished=finished)
            (outcome.account,) = site_reports(context.stores.database, context.job.site)
        except OleraError as error:
            outcome.reason, outcome.message = (
                Reason.ERROR,
                str(stop if stop.reason == Reason.ERROR else error),
            )
