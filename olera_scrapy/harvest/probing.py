"""The first queries to a site that has no rule: enough to learn one. Their records are kept."""

from olera_scrapy.discovery.first_rule import ProbedPage
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.one_hit import is_one_hit
from olera_scrapy.errors import LearnError
from olera_scrapy.forms import page_outcome
from olera_scrapy.harvest.agenda import Agenda
from olera_scrapy.harvest.background import in_background
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.dispatcher import Dispatcher
from olera_scrapy.harvest.live_rule import LiveRule
from olera_scrapy.harvest.look_ahead import learn_with_own_pages
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.results import ResultProcessor
from olera_scrapy.harvest.source import Visit
from olera_scrapy.store.ledger import Entry

PROBES = 40
ATTEMPTS = 4
TRAINING_PAGES = 2
# A rule from so many pages with one hit each is learned again when a list comes.
ONE_HIT_PAGES = 12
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
        self._held: list[tuple[Entry, Visit, ProbedPage]] = []
        self._one_hits_wanted = ONE_HIT_PAGES
        self._shortest_empty: int | None = None
        self.why_not = "Every query came back empty."

    async def learn(self) -> bool:
        """Whether there now is a rule."""
        if lookup := self._context.lookup:
            lookup.is_learning = True
        try:
            await self._learn()
        except Stop as stop:
            # Otherwise a small budget would be spent on the same pages in every run.
            if stop.reason == Reason.BUDGET and len(self._held) >= TRAINING_PAGES:
                await self._learn_from_held(last=True)
            raise
        if lookup:
            lookup.is_learning = False
        return self._rule.current is not None

    async def _learn(self) -> None:
        probes = attempts = 0
        while not self._rule.current and probes < PROBES and attempts < ATTEMPTS:
            if entry := self._agenda.take():
                probes += 1
                await self._dispatcher.guarded(entry, self._probe(entry), retry=False)
            if self._held and (self._holds_enough() or not entry or probes == PROBES):
                attempts += 1
                await self._learn_from_held(last=not entry or probes == PROBES or attempts == ATTEMPTS)
            elif not entry and not await self._dispatcher.others_are_busy():
                break

    def _holds_enough(self) -> bool:
        """Only a list shows where a record ends."""
        answers = _whole(self._held)
        # A look-up asks for lists only to learn from, so it meets no others that could improve the rule.
        has_list = sum(not answer.one_hit for answer in answers) >= (
            TRAINING_PAGES if self._context.lookup else 1
        )
        return len(answers) >= (TRAINING_PAGES if has_list else self._one_hits_wanted)

    async def _probe(self, entry: Entry) -> None:
        visit = await self._results.visit(entry)
        page, shortest = visit.page, self._shortest_empty
        outcome = page_outcome(page, self._context.domain)
        longer = page.status == 200 and shortest is not None and len(page.html) > shortest + MORE_THAN_EMPTY
        if visit.holds or (visit.holds is None and (outcome == "results" or longer)):
            domain, query = self._context.domain, " ".join(value for _, value in entry.query)
            one_hit = not visit.more and await in_background(
                lambda: is_one_hit(page, query, domain, Known((), domain))
            )
            self._held.append((entry, visit, ProbedPage(page, query, one_hit, page.redirected)))
            return
        if page.status == 200:
            self._shortest_empty = min(shortest or len(page.html), len(page.html))
        await self._results.settle(entry, visit, empty=True)

    async def _learn_from_held(self, *, last: bool) -> None:
        # Lists first: the detail rule that they bring reads a hit that is shown on its own page.
        held, self._held = sorted(self._held, key=lambda one: one[2].one_hit), []
        try:
            await self._learn_rule(_whole(held))
        except LearnError as error:
            self.why_not = error.cause
            if not last and all(answer.one_hit for _, _, answer in held):
                self._held, self._one_hits_wanted = held, len(held) + ONE_HIT_PAGES
                return  # A list may yet come, and its rule read these too.
        for entry, visit, _ in held:
            settled = self._results.settle(entry, visit, empty=not self._rule.current)
            await self._dispatcher.guarded(entry, settled, retry=False)

    async def _learn_rule(self, answers: list[ProbedPage]) -> None:
        try:
            await self._rule.learn(answers)
        except LearnError:
            lists, details = [one for one in answers if not one.one_hit], self._results.details
            if not (lists and details and self._context.options.details):
                raise
            pages, queries = [one.page for one in lists], [one.query for one in lists]
            learned = await learn_with_own_pages(self._context, pages, details.fetch_early, queries)
            details.probed = True
            self._rule.adopt(learned.results, learned.detail)


def _whole(held: list[tuple[Entry, Visit, ProbedPage]]) -> list[ProbedPage]:
    """Half a record would teach the rule that the rest is optional."""
    return [answer for _, visit, answer in held if not visit.is_cut_off]
