"""A list that does not show everything, and whose search the planner therefore drives."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from olera_scrapy.domain import Record
from olera_scrapy.forms import Dimension
from olera_scrapy.harvest.channel import FetchError, Refused
from olera_scrapy.harvest.outcome import Reason
from olera_scrapy.harvest.source import Count, Proof, Visit, unseen
from olera_scrapy.sources.api.client import Client
from olera_scrapy.sources.api.endpoint import Endpoint, sound
from olera_scrapy.sources.api.guesses import beside
from olera_scrapy.sources.api.names import USUAL_SEARCHES
from olera_scrapy.sources.api.related import Related
from olera_scrapy.sources.api.source import Declined, ListSource
from olera_scrapy.sources.queries import Informant, entry_of, new_planner, step_of, suggest_stored_values
from olera_scrapy.store.ledger import DONE, Change, Entry, Result

_BOX = "search"
_NO_WORD = "qzxvkjwyfp"


class _NoSearch(Refused):
    pass


class SearchedSource(ListSource):
    """The list comes first. Words follow if it has a known search, or once it has run into a cap."""

    def __init__(
        self, client: Client, endpoint: Endpoint, *, is_whole: bool = False, related: Related | None = None
    ) -> None:
        super().__init__(client, endpoint, is_whole=is_whole, related=related)
        self._planner = new_planner(self.context)
        self._informant = Informant(self._planner, self.context)
        widest = max(self.context.domain.concepts.values(), key=lambda one: len(one.fields), default=None)
        self._planner.add_form(self.name, [Dimension(_BOX, widest.name if widest else None)])
        self._search, self._lock = endpoint.search, asyncio.Lock()
        self._has_no_search = self._has_searched = False
        self._with_hits: Entry | None = None

    def owns(self, entry: Entry) -> bool:
        return entry.form == self.name

    def choose(self, busy: Sequence[Entry]) -> Entry | None:
        if entry := super().choose(busy):
            self._planner.claim(step_of(entry))
            return entry
        if self._has_no_search or not self.is_read or not (self._endpoint.search or self.seems_capped):
            return None
        if busy and not self._search:
            return None
        if self._informant.begin():
            suggest_stored_values(self._planner, self.context)
        if not (step := self._planner.choose()) and self._informant.begin():
            step = self._planner.choose()
        return entry_of(step) if step and step.query.values else None

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        if entry.url:
            return await super().visit(entry, following, count)
        if entry.number != 1 and not following:
            raise FetchError("The way to this page is not known.")
        request = self._endpoint.request.with_values({await self._search_place(): dict(entry.query)[_BOX]})
        return await self._page(request, following, is_search=True)

    async def _search_place(self) -> str:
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

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        self._informant.tell(records)
        if not self.owns(entry):
            return
        if entry.url:
            super().observe(entry, result, records)
        elif result.listings:
            self._has_searched = True
            self._with_hits = replace(entry, number=1)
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

    def coverage(self) -> float | None:
        return self._planner.coverage() if self._has_searched else super().coverage()

    def proof(self) -> Proof:
        if not self._has_searched:
            return super().proof()
        reason, unlisted = self._planner.stop_reason, self._planner.unlisted
        if reason == "whole stock" and not unlisted:
            return self._doubted(Proof(Reason.COMPLETE, [listing.key for listing in unseen(self.context)]))
        if unlisted:
            self.context.note(f"The site counts {unlisted:,} more than could be read on its pages.")
        return Proof(Reason.SATURATED if reason in ("whole stock", "saturated") else Reason.NO_MORE_QUERIES)
