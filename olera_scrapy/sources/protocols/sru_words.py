"""An SRU server that does not list everything, and is therefore asked for the words that the planner picks."""

import re
from collections.abc import Sequence
from dataclasses import replace

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.model import Concept
from olera_scrapy.forms import Dimension
from olera_scrapy.harvest.channel import Refused
from olera_scrapy.harvest.outcome import Reason
from olera_scrapy.harvest.source import Count, Proof, Visit
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.protocols.sru import BadQuery, SruSource
from olera_scrapy.sources.protocols.sru_pages import Search
from olera_scrapy.sources.queries import Informant, entry_of, new_planner, step_of, suggest_stored_values
from olera_scrapy.store.ledger import DONE, Change, Entry, Result

_BOX = "word"


def word_query(index: str, word: str) -> str:
    quoted = re.sub(r'["\\]', " ", word)
    return f'{index}="{quoted}"'.removeprefix("cql.serverChoice=")


def naming_concept(domain: Domain) -> Concept | None:
    return next((it for it in domain.concepts.values() if it.fields == (domain.name_field,)), None)


class WordSource(SruSource):
    """The list comes first, if the search has a query. Words follow unless that was the whole stock."""

    def __init__(self, entrance: Entrance, search: Search, index: str, *, is_whole: bool) -> None:
        super().__init__(entrance, search, is_whole=is_whole)
        self._index, self._planner = index, new_planner(self.context)
        self._informant = Informant(self._planner, self.context)
        concept = naming_concept(self.context.domain)
        self._planner.add_form(self._name, [Dimension(_BOX, concept.name if concept else None)])
        self._has_searched = self._ran_dry = False
        if not search.query:
            self._lists.clear()
            self._planner.observe(step_of(Entry(self._name)), (), total=None, more=False, outcome="error")

    def choose(self, busy: Sequence[Entry]) -> Entry | None:
        if entry := super().choose(busy):
            self._planner.claim(step_of(entry))
            return entry
        has_ended = all(progress.ended or progress.repeats for progress in self._lists.values())
        is_short = self._ran_dry and self.listed < (self.total or 0)
        if not has_ended or (self.is_whole and not is_short):
            return None
        if self._informant.begin():
            suggest_stored_values(self._planner, self.context)
        if not (step := self._planner.choose()) and self._informant.begin():
            step = self._planner.choose()
        return entry_of(step) if step and step.query.values else None

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        if entry.url:
            return await super().visit(entry, following, count)
        search = replace(self.search, query=word_query(self._index, dict(entry.query)[_BOX]))
        return await self.page_of(search, int(following or 1))

    def give_up(self, entry: Entry, refusal: Refused) -> bool:
        is_refused = isinstance(refusal, BadQuery) and not entry.url
        self.context.count("pages/error", is_refused)
        return is_refused

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        self._informant.tell(records)
        if not self.owns(entry):
            return
        if entry.url:
            super().observe(entry, result, records)
            self._ran_dry = not result.listings or self._lists[entry.url].repeats
        self._has_searched |= not entry.url
        self._planner.observe(
            step_of(entry), result.listings, total=result.total, more=result.more, outcome=result.outcome
        )

    def follow(self, change: Change) -> None:
        self._informant.follow(change)
        if change.entry.url:
            super().follow(change)
        elif change.state == DONE:
            self.observe(change.entry, change.result)

    def coverage(self) -> float | None:
        return self._planner.coverage() if self._has_searched else super().coverage()

    def proof(self) -> Proof:
        if self._lists and not self._has_searched:
            return super().proof()
        self.context.note(
            "No query is known to list everything, so words were asked for, and nothing is marked gone."
        )
        is_saturated = self._planner.stop_reason in ("whole stock", "saturated")
        return Proof(Reason.SATURATED if is_saturated else Reason.NO_MORE_QUERIES)
