"""A chain of pages that may not list everything, and is followed by the words that the planner picks."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence

from olera_scrapy.domain import Record
from olera_scrapy.domain.model import Concept
from olera_scrapy.forms import Dimension
from olera_scrapy.harvest.outcome import Reason
from olera_scrapy.harvest.source import Proof
from olera_scrapy.planner import Step
from olera_scrapy.sources.chain import ChainSource
from olera_scrapy.sources.inquiry import Inquiry, NameQueries
from olera_scrapy.sources.queries import Informant, entry_of, new_planner, step_of, suggest_stored_values
from olera_scrapy.store.ledger import DONE, Change, Entry, Result

_BOX = "word"


class WordedChain(ChainSource):
    """To the planner, the list is the blank query. The entry of a word has no URL."""

    def plan_words(self, concept: Concept | None) -> None:
        """To be called by the constructor, with what the words search."""
        self._planner = new_planner(self.context)
        self._informant = Informant(self._planner, self.context)
        self._boxes = [Dimension(_BOX, concept.name if concept else None)]
        self._planner.add_form(self._name, self._boxes)
        self._fullest_page = Counter[str]()
        self._inquiry: Inquiry | None = None
        self._with_hits: Entry | None = None
        """The first page of the latest word that had any."""

    @abstractmethod
    def wants_words(self, busy: Sequence[Entry]) -> bool: ...

    @staticmethod
    def word_of(entry: Entry) -> str:
        return dict(entry.query)[_BOX]

    def owns(self, entry: Entry) -> bool:
        return entry.form == self._name

    def choose(self, busy: Sequence[Entry]) -> Entry | None:
        if entry := super().choose(busy):
            self._planner.claim(step_of(entry))
            return entry
        if not self.wants_words(busy):
            return None
        if self._informant.begin():
            suggest_stored_values(self._planner, self.context)
        if not (step := self._planner.choose()) and self._informant.begin():
            step = self._planner.choose()
        step = step or (None if busy else self._inquire())
        return entry_of(step) if step and step.query.values else None

    def _inquire(self) -> Step | None:
        job = self.context.job
        if job.pass_number == 1 or not job.one_start or not self._with_hits:
            return None
        if self._planner.stop_reason is None or self._is_complete:
            return None
        if self._inquiry is None:
            queries = NameQueries(self.context.domain, {self._name: self._boxes})
            self._inquiry = Inquiry(self.context, queries, self._fullest_page, is_sample=False)
        return self._inquiry.next_step()

    @property
    def _is_complete(self) -> bool:
        """Whether the list is taken for the whole stock, so that no missing listing need be asked for."""
        return False

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        self._informant.tell(records)
        if not self.owns(entry):
            return
        if entry.url:
            super().observe(entry, result, records)
        elif result.listings and entry.number == 1:
            self._with_hits = entry
        if not entry.url:
            self._fullest_page |= Counter({self._name: len(result.listings)})
        self._planner.observe(
            step_of(entry),
            result.listings,
            total=result.total,
            more=result.more,
            outcome=result.outcome,
            former=result.former,
        )

    def follow(self, change: Change) -> None:
        self._informant.follow(change)
        if change.entry.url:
            super().follow(change)
        elif change.state == DONE:
            self.observe(change.entry, change.result)

    def known_queries(self) -> Iterator[Entry]:
        yield from filter(None, [self._with_hits])
        yield from super().known_queries()

    def asks_words(self) -> bool:
        return self._with_hits is not None

    def coverage(self) -> float | None:
        return self._planner.coverage() if self._with_hits else super().coverage()

    def proof_by_words(self) -> Proof:
        is_dry = self._planner.stop_reason in ("whole stock", "saturated")
        absent = self._inquiry.absent() if self._inquiry and not self._inquiry.deafness() else ()
        return Proof(Reason.SATURATED if is_dry else Reason.NO_MORE_QUERIES, absent)
