"""Control queries: pages that are fetched outside the ledger, to test what another page seems to say."""

from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from olera_scrapy.errors import LimitError
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.revalidation import unconditionally
from olera_scrapy.harvest.source import Count, Source, Visit
from olera_scrapy.store.ledger import Entry

FOLLOWING_PAGES = 2
KNOWN_QUERIES = 4


class Controls:
    def __init__(self, context: Context, source: Source, count: Count) -> None:
        self._context, self._source, self._count = context, source, count

    async def ask(self, entry: Entry, following: str | None = None) -> Visit | None:
        """None if the page cannot be had, which for a control is an answer too."""
        self._context.count("controls")
        with suppress(FetchError, LimitError), unconditionally():
            visit = await self._source.visit(entry, following, self._count)
            return visit if visit.page.status < 400 or visit.page.status == 404 else None
        return None

    async def pages(self, entry: Entry, visit: Visit) -> AsyncIterator[Reply]:
        """Other result pages, each fetched when it is wanted: those after `visit`, then of queries with hits."""
        at: Visit | None = visit
        for number in range((entry.number or 1) + 1, (entry.number or 1) + 1 + FOLLOWING_PAGES):
            if at and at.more and (at := await self.ask(replace(entry, number=number), at.following)):
                yield at.page
        for known in islice((one for one in self._source.known_queries() if one != entry), KNOWN_QUERIES):
            if at := await self.ask(known):
                yield at.page

    async def find_hits(self, has_hits: Callable[[Reply], bool]) -> Reply | bool | None:
        """A page of a query that is known to have hits, False if it has none now, or None if none is known."""
        asked = None
        for known in islice(self._source.known_queries(), KNOWN_QUERIES):
            if (visit := await self.ask(known)) and has_hits(visit.page):
                return visit.page
            asked = False
        return asked
