"""An SRU server that does not list everything, and is therefore asked for the words that the planner picks."""

import re
from collections.abc import Sequence
from dataclasses import replace

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.model import Concept
from olera_scrapy.harvest.channel import Refused
from olera_scrapy.harvest.source import Count, Proof, Visit
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.protocols.sru import BadQuery, SruSource
from olera_scrapy.sources.protocols.sru_pages import SruSearch
from olera_scrapy.sources.queries import step_of
from olera_scrapy.sources.worded import WordedChain
from olera_scrapy.store.ledger import Entry, Result


def word_query(index: str, word: str) -> str:
    quoted = re.sub(r'["\\]', " ", word)
    return f'{index}="{quoted}"'.removeprefix("cql.serverChoice=")


def naming_concept(domain: Domain) -> Concept | None:
    return next((it for it in domain.concepts.values() if it.fields == (domain.name_field,)), None)


class WordSource(WordedChain, SruSource):
    """The list comes first, if the search has a query. Words follow unless that was the whole stock."""

    def __init__(self, entrance: Entrance, search: SruSearch, index: str, *, is_whole: bool) -> None:
        super().__init__(entrance, search, is_whole=is_whole)
        self.index, self._ran_dry = index, False
        self.plan_words(naming_concept(self.context.domain))
        if not search.query:
            self._lists.clear()
            self._planner.observe(step_of(Entry(self._name)), (), total=None, more=False, outcome="error")

    def wants_words(self, busy: Sequence[Entry]) -> bool:
        has_ended = all(progress.ended or progress.repeats for progress in self._lists.values())
        is_short = self._ran_dry and self.listed < (self.total or 0)
        return has_ended and (is_short or not self.is_whole)

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        if entry.url:
            return await super().visit(entry, following, count)
        search = replace(self.search, query=word_query(self.index, self.word_of(entry)))
        return await self.page_of(search, int(following or 1))

    def give_up(self, entry: Entry, refusal: Refused) -> bool:
        is_refused = isinstance(refusal, BadQuery) and not entry.url
        self.context.count("pages/error", is_refused)
        return is_refused

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        super().observe(entry, result, records)
        if entry.url and self.owns(entry):
            self._ran_dry = not result.listings or self._lists[entry.url].repeats

    def proof(self) -> Proof:
        if self._lists and not self._with_hits:
            return super().proof()
        self.context.note("No query is known to list everything, so words were asked for.")
        return self.proof_by_words()
