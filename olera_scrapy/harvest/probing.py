"""The first queries to a site that has no rule: enough to learn one. Their records are kept."""

from olera_scrapy.errors import LearnError
from olera_scrapy.forms import page_outcome
from olera_scrapy.harvest.agenda import Agenda
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.dispatcher import Dispatcher
from olera_scrapy.harvest.live_rule import LiveRule
from olera_scrapy.harvest.results import ResultProcessor
from olera_scrapy.harvest.source import Visit
from olera_scrapy.store.ledger import Entry

PROBES = 40
ATTEMPTS = 4
TRAINING_PAGES = 2
# A page that is this much longer than an empty one holds something, whatever it seems to say.
MORE_THAN_EMPTY = 2000


class Prober:
    def __init__(
        self,
        context: Context,
        agenda: Agenda,
        results: ResultProcessor,
        rule: LiveRule,
        dispatcher: Dispatcher,
    ) -> None:
        self._context, self._agenda, self._results = context, agenda, results
        self._rule, self._dispatcher = rule, dispatcher
        self._held: list[tuple[Entry, Visit]] = []
        self._shortest_empty: int | None = None
        self.why_not = "Every query came back empty."

    async def learn(self) -> bool:
        """Whether there now is a rule."""
        probes = attempts = 0
        while not self._rule.current and probes < PROBES and attempts < ATTEMPTS:
            if entry := self._agenda.take():
                probes += 1
                await self._dispatcher.guarded(entry, self._probe(entry), retry=False)
            if self._held and (len(self._held) >= TRAINING_PAGES or not entry or probes == PROBES):
                attempts += 1
                await self._learn_from_held()
            elif not entry and not await self._dispatcher.others_are_busy():
                break
        return self._rule.current is not None

    async def _probe(self, entry: Entry) -> None:
        visit = await self._results.visit(entry)
        page, shortest = visit.page, self._shortest_empty
        outcome = page_outcome(page, self._context.domain)
        longer = page.status == 200 and shortest is not None and len(page.html) > shortest + MORE_THAN_EMPTY
        if outcome == "results" or longer:
            self._held.append((entry, visit))
            return
        if page.status == 200:
            self._shortest_empty = min(shortest or len(page.html), len(page.html))
        await self._results.settle(entry, visit, empty=True)

    async def _learn_from_held(self) -> None:
        held, self._held = self._held, []
        try:
            asked = [" ".join(value for _, value in entry.query) for entry, _ in held]
            self._rule.learn([visit.page for _, visit in held], asked)
        except LearnError as error:
            self.why_not = error.cause
        for entry, visit in held:
            settled = self._results.settle(entry, visit, empty=not self._rule.current)
            await self._dispatcher.guarded(entry, settled, retry=False)
