"""The records of one SRU query, page by page."""

from olera_scrapy.harvest.channel import FetchError, Refused
from olera_scrapy.harvest.source import Visit
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.protocols.answers import Broken
from olera_scrapy.sources.protocols.reading import descriptions
from olera_scrapy.sources.protocols.source import ListingSource
from olera_scrapy.sources.protocols.sru_pages import SruAnswer, SruSearch

# The first position is out of range, or too many records were asked for: a result set ends here.
_PAST_THE_END = (60, 61)
_ABOUT_THE_QUERY = range(10, 51)


class BadQuery(Refused):
    pass


class SruSource(ListingSource):
    def __init__(self, entrance: Entrance, search: SruSearch, *, is_whole: bool) -> None:
        super().__init__(entrance, "sru", search.url(), is_whole=is_whole)
        self.search = search
        self._stride = 0

    async def page(self, url: str, following: str | None) -> Visit:
        start = int(following or 1)
        try:
            visit = await self.page_of(self.search, start)
        except Broken as error:
            return self._skip(start, error)
        self._stride = int(visit.following) - start if visit.following else self._stride
        return visit

    def _skip(self, start: int, error: Broken) -> Visit:
        if start == 1 or not self.skips(self.search.url(start), str(error)):
            raise error
        after = start + (self._stride or self.search.size)
        return Visit(error.page, after <= (self.total or after), str(after), holds=0)

    async def page_of(self, search: SruSearch, start: int) -> Visit:
        page, broken = await self.fetch(url := search.url(start))
        answer = SruAnswer(page)
        if not (sent := answer.sent + broken):
            numbers = [it.number for it in answer.diagnostics]
            if start == 1 and any(number in _ABOUT_THE_QUERY for number in numbers):
                raise BadQuery("limit", answer.fault)
            if any(it not in _PAST_THE_END for it in numbers) or (
                start == 1 and not numbers and answer.total != 0
            ):
                raise FetchError(answer.fault)
            # Past the end, the total is often a 0 that stands for none.
            return Visit(page, more=False, holds=0, total=answer.total if start == 1 else None)
        if lost := answer.surrogates:
            self.lose(
                url, f"{url} has records that the server could not give: {len(lost):,}, with {lost[0]}."
            )
        # A server may give fewer than were asked for, and need not say where the next page begins.
        after = start + sent
        more = answer.total is None or after <= answer.total
        holds = self.held(url, descriptions(page), answer.sent - len(lost))
        return Visit(page, more, str(after) if more else None, holds=holds, total=answer.total)
