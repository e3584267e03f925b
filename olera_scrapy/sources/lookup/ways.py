"""The ways into a site for a look-up. They are a harvest's, but a search comes before browsing."""

from collections.abc import AsyncIterator
from dataclasses import replace

from olera_scrapy.harvest.lookup import Lookup
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.rulebook import ONLY_FOR_LOOKUPS
from olera_scrapy.harvest.source import Approach
from olera_scrapy.sources.choice import FORBIDDEN, NO_FORM
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.lookup.boxes import form_boxes
from olera_scrapy.sources.lookup.source import LookupSource
from olera_scrapy.sources.ways import Ways
from olera_scrapy.wrapper import Way


class LookupWays:
    def __init__(self, entrance: Entrance, lookup: Lookup, ways: Ways) -> None:
        self._entrance, self._context, self._lookup, self._ways = entrance, entrance.context, lookup, ways

    async def __aiter__(self) -> AsyncIterator[Approach]:
        search, has_searched = self._ways.search, False
        async for approach in self._ways:
            if approach.way.kind == "browse" and not has_searched and await self._can_search(approach.way):
                rule, has_searched = self._entrance.rule, True
                # What reads the shelves need not read the search's answers.
                afresh = bool(rule and (rule.way or rule.results.single)) or approach.afresh
                yield self._wrapped(Approach(search, Way("search", why=ONLY_FOR_LOOKUPS), afresh=afresh))
            if approach.source is not search or not has_searched:
                has_searched |= approach.source is search
                yield self._wrapped(approach)

    async def _can_search(self, way: Way) -> bool:
        if self._context.options.source or way.why in (NO_FORM, FORBIDDEN):
            return False
        try:
            await self._ways.search.open()
        except Stop as stop:
            if stop.reason not in (Reason.NO_FORM, Reason.ROBOTS):
                raise
            return False
        return bool(form_boxes(self._ways.search, self._context.domain))

    def _wrapped(self, approach: Approach) -> Approach:
        return replace(approach, source=LookupSource(self._context, self._lookup, approach))

    @property
    def advice(self) -> str:
        return self._ways.advice
