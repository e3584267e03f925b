"""A list that does not show everything, and whose search the planner therefore drives."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from olera_scrapy.harvest.channel import FetchError, Refused
from olera_scrapy.harvest.outcome import Reason
from olera_scrapy.harvest.source import Count, Proof, Visit, unseen
from olera_scrapy.sources.api.client import Client
from olera_scrapy.sources.api.endpoint import Endpoint, sound
from olera_scrapy.sources.api.guesses import beside
from olera_scrapy.sources.api.names import USUAL_SEARCHES
from olera_scrapy.sources.api.related import Related
from olera_scrapy.sources.api.source import Declined, ListSource
from olera_scrapy.sources.worded import WordedChain
from olera_scrapy.store.ledger import Entry

_NO_WORD = "qzxvkjwyfp"


class _NoSearch(Refused):
    pass


class SearchedSource(WordedChain, ListSource):
    """The list comes first. Words follow if it has a known search, or once it has run into a cap."""

    def __init__(
        self, client: Client, endpoint: Endpoint, *, is_whole: bool = False, related: Related | None = None
    ) -> None:
        super().__init__(client, endpoint, is_whole=is_whole, related=related)
        concepts = self.context.domain.concepts.values()
        self.plan_words(max(concepts, key=lambda one: len(one.fields), default=None))
        self._search, self._lock = endpoint.search, asyncio.Lock()
        self._has_no_search = False

    def wants_words(self, busy: Sequence[Entry]) -> bool:
        """One at a time, while the search has yet to be found."""
        is_due = self.is_read and bool(self._endpoint.search or self.seems_capped)
        return is_due and not self._has_no_search and bool(self._search or not busy)

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        if entry.url:
            return await super().visit(entry, following, count)
        if entry.number != 1 and not following:
            raise FetchError("The way to this page is not known.")
        return self._counted(
            await self.ask({await self.search_place(): self.word_of(entry)}, following), count
        )

    async def ask(self, values: dict[str, str], following: str | None) -> Visit:
        return await self._page(self._endpoint.request.with_values(values), following, is_search=True)

    def place_of(self, name: str) -> str:
        return beside(self._endpoint.request, name)

    async def search_place(self) -> str:
        async with self._lock:
            if not (self._search or self._has_no_search):
                self._search = await self._find_search()
                self._has_no_search = not self._search
        if not self._search:
            raise _NoSearch("limit", f"{self._endpoint.request.url} has no search that could be found.")
        return self._search

    async def _find_search(self) -> str | None:
        """A parameter that is heeded shortens the list for a word that is none."""
        endpoint = self._endpoint
        for place in (beside(endpoint.request, name) for name in USUAL_SEARCHES):
            if (page := await self._client.ask(endpoint.request.with_values({place: _NO_WORD}))).status > 500:
                sound(page)
            with suppress(FetchError):
                if not endpoint.answer(page).items:
                    return place
        return None

    def give_up(self, entry: Entry, refusal: Refused) -> bool:
        if isinstance(refusal, Declined) or entry.url:
            return super().give_up(entry, refusal)
        if is_closed := entry.number == 1 and (refusal.kind != "limit" or isinstance(refusal, _NoSearch)):
            self._has_no_search = True
            self.context.note(f"The list is not searched for more: {refusal}")
        return is_closed

    @property
    def _is_complete(self) -> bool:
        return self._planner.stop_reason == "whole stock" and not self._planner.unlisted

    def proof(self) -> Proof:
        if not self._with_hits:
            return super().proof()
        if self._is_complete:
            return self._doubted(Proof(Reason.COMPLETE, [listing.key for listing in unseen(self.context)]))
        if unlisted := self._planner.unlisted:
            self.context.note(f"The site counts {unlisted:,} more than could be read on its pages.")
        proof = self.proof_by_words()
        return self._doubted(proof) if proof.absent else proof
