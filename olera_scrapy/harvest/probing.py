"""The first queries to a site that has no rule: enough to learn one. Their records are kept."""

from olera_scrapy.errors import LearnError
from olera_scrapy.forms import page_outcome
from olera_scrapy.harvest.agenda import Agenda, entry_of
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.dispatcher import Dispatcher
from olera_scrapy.harvest.reader import Reader
from olera_scrapy.harvest.results import ResultProcessor
from olera_scrapy.harvest.searcher import Visit
from olera_scrapy.planner import Step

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
        reader: Reader,
        dispatcher: Dispatcher,
    ) -> None:
        self._context, self._agenda, self._results = context, agenda, results
        self._reader, self._dispatcher = reader, dispatcher
        self._held: list[tuple[Step, Visit]] = []
        self._shortest_empty: int | None = None
        self.why_not = "Every query came back empty."

    async def learn(self) -> bool:
        """Whether the reader now has a rule."""
        probes = attempts = 0
        while not self._reader.rule and probes < PROBES and attempts < ATTEMPTS:
            if step := self._agenda.take():
                probes += 1
                await self._dispatcher.guarded(entry_of(step), self._probe(step), retry=False)
            if self._held and (len(self._held) >= TRAINING_PAGES or not step or probes == PROBES):
                attempts += 1
                await self._learn_from_held()
            elif not step and not await self._dispatcher.others_are_busy():
                break
        return self._reader.rule is not None

    async def _probe(self, step: Step) -> None:
        visit = await self._results.visit(step)
        page, shortest = visit.page, self._shortest_empty
        outcome = page_outcome(page, self._context.domain)
        longer = page.status == 200 and shortest is not None and len(page.html) > shortest + MORE_THAN_EMPTY
        if outcome == "results" or longer:
            self._held.append((step, visit))
            return
        if page.status == 200:
            self._shortest_empty = min(shortest or len(page.html), len(page.html))
        await self._results.settle(step, visit, empty=True)

    async def _learn_from_held(self) -> None:
        held, self._held = self._held, []
        try:
            asked = [" ".join(value for _, value in step.query.values) for step, _ in held]
            self._reader.learn([visit.page for _, visit in held], asked)
        except LearnError as error:
            # Its last sentence is advice for `olera learn`.
            self.why_not = f"{str(error).rpartition('. ')[0] or error}."
        for step, visit in held:
            settled = self._results.settle(step, visit, empty=not self._reader.rule)
            await self._dispatcher.guarded(entry_of(step), settled, retry=False)
