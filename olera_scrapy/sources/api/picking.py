"""Finding out how a list is paged, with few requests. A server may ignore, clamp or refuse any parameter."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.page import join_url
from olera_scrapy.sources.api import names
from olera_scrapy.sources.api.answer import ApiAnswer, as_number
from olera_scrapy.sources.api.client import Client
from olera_scrapy.sources.api.endpoint import Endpoint, sound
from olera_scrapy.sources.api.guesses import POSITIONS, pagings, places, size_places
from olera_scrapy.sources.api.names import plain
from olera_scrapy.sources.api.paging import (
    USUAL_LIMIT,
    ByLink,
    ByOffset,
    ByPage,
    Paging,
    linked,
    may_be_page_size,
)
from olera_scrapy.sources.api.request import ApiRequest

MOST_TRIALS = 24
_SOME_TRIALS = 8
_ALL = 1000
_SIZES = (500, 100, 40)
# A trial of a page size must promise to save so many requests.
_SAVING = 6


class Picker:
    """Starts from any page of a list. The answers that it has paid for are left with the client."""

    def __init__(self, client: Client, endpoint: Endpoint, page: Reply) -> None:
        self._client, self._endpoint = client, endpoint
        self._pages: dict[ApiRequest, Reply] = {endpoint.request: page}
        self._first = endpoint.answer(page)
        self._asked = endpoint.request
        """What `_first` answers. It has words if the API lists nothing without."""
        self.is_whole = False
        """Whether a list that has no paging is known to need none."""

    async def pick(self) -> Endpoint:
        """An endpoint that has its paging already must be at its first page."""
        if not self._endpoint.paging:
            await self._rewind()
        await self._drop_the_words()
        self._settle(self._asked, self._first)
        paging = self._endpoint.paging or await self._paging()
        if paging and (self._first.total or 0) != len(self._first.items):
            paging = await self._enlarge(paging)
        for request, page in self._pages.items():
            if page.status < 400:
                self._client.keep(request, page)
        search, request = self._endpoint.search, self._asked
        if search and self._has_words(request):
            request = request.with_values({search: ""})
        return replace(self._endpoint, request=request, paging=paging)

    def _settle(self, request: ApiRequest, answer: ApiAnswer) -> None:
        self._endpoint = replace(self._endpoint, total=answer.find_total())
        self._asked, self._first = request, replace(answer, total_at=self._endpoint.total)

    async def _try(self, request: ApiRequest) -> ApiAnswer | None:
        """None if it is refused. A server that fails teaches nothing, so that raises FetchError."""
        if request not in self._pages:
            try:
                self._pages[request] = await self._client.ask(request)
            except Refused:
                return None
        if (page := self._pages[request]).status > 500:
            sound(page)
        with suppress(FetchError):
            return self._endpoint.answer(page)
        return None

    async def _adopt(self, request: ApiRequest) -> bool:
        if (answer := await self._try(request)) and answer.items:
            self._asked, self._first = request, answer
        return self._asked == request

    def _has_words(self, request: ApiRequest) -> bool:
        return request.parameters().get(self._endpoint.search or "") not in (None, "", "*", "*:*")

    async def _drop_the_words(self) -> None:
        if (search := self._endpoint.search) and self._has_words(self._asked):
            await self._adopt(self._asked.with_values({search: ""}))

    async def _rewind(self) -> None:
        """Go to the list's first page."""
        request, parameters = self._asked, self._asked.parameters()
        start: dict[str, int | None] = {}
        for place in places(request, POSITIONS):
            name, value = plain(request.name_of(place)), parameters[place]
            if name in names.CURSOR or name in names.LAST_ID:
                start |= {place: None} if value and value != "*" else {}
            elif as_number(value) and not (name in names.PAGE and self._is_first_page(place)):
                start[place] = 0
        if start:
            # Page 0 is the first, or is taken for the first, or is refused.
            from_one = {place: 1 if value == 0 else None for place, value in start.items()}
            if not await self._adopt(request.with_values(start)):
                await self._adopt(request.with_values(from_one))
            if self._asked == request and request != request.with_values(from_one):
                self._endpoint = replace(self._endpoint, partial=True)
        if self._is_past_the_start() and (link := self._first.link_to(("first", "firstpageurl"))):
            await self._adopt(linked(self._asked, join_url(self._first.page.url, link) or ""))
        if self._is_past_the_start():
            self._endpoint = replace(self._endpoint, partial=True)

    def _is_past_the_start(self) -> bool:
        first = self._first
        said = first.number((*names.PAGE, *names.OFFSET)) or 0
        # As from books-3.json to books-4.json.
        own, following = (
            re.findall(r"(\d{1,9})\D*$", url.partition("?")[0]) for url in (first.page.url, first.link or "")
        )
        is_numbered = bool(own and following) and 2 < int(own[0]) + 1 == int(following[0])
        return (
            said > 1 or is_numbered or bool(first.link_to(("prev", "previous", "prevpageurl", "previousurl")))
        )

    def _is_first_page(self, place: str) -> bool:
        """Page 1 is the second where they count from 0."""
        first = self._first
        has_previous = any(fact.value for fact in first.facts if fact.name.startswith("prev"))
        return as_number(self._asked.parameters()[place]) == 1 and bool(first.link) and not has_previous

    async def _paging(self) -> Paging | None:
        first, held = self._first, len(self._first.items)
        if first.link and self._asked.method == "GET":
            return ByLink()
        promises_more, fills_a_page = self._promises_more(), self._fills_a_page()
        says_whole = first.has_no_next or _is_file(first.page)
        says_whole |= not fills_a_page and (first.total == held or first.counts_itself or held > USUAL_LIMIT)
        self.is_whole = not promises_more and (says_whole or not fills_a_page or first.total == held)
        if self.is_whole and says_whole and not self._has_words(self._asked):
            return None
        trials = MOST_TRIALS if promises_more else _SOME_TRIALS if fills_a_page and held <= USUAL_LIMIT else 2
        for candidate in islice(dict.fromkeys(pagings(self._asked, first, self._endpoint.search)), trials):
            if paging := await self._test(candidate, promises_more):
                return paging
        if not self.is_whole:
            await self._ask_for_all()
        return None

    def _promises_more(self) -> bool:
        first = self._first
        return bool(
            first.more or first.link or (first.total or 0) > len(first.items) or (first.pages or 0) > 1
        )

    def _fills_a_page(self) -> bool:
        """Whether the answer holds as many as were asked for, or as a programmer might allow."""
        held, parameters = len(self._first.items), self._asked.parameters()
        sizes = [parameters[place] for place in places(self._asked, names.SIZE)]
        sizes += [fact.value for fact in self._first.named(set(names.SIZE) - {*names.COUNTS_TOO, "size"})]
        # It may count its records or its pages by a name that is not known.
        others = (as_number(it.value) for it in self._first.own_numbers if it.name not in names.SIZE)
        is_counted = self._first.total is None and any(number not in (0, 1, held) for number in others)
        return may_be_page_size(held) or held in map(as_number, sizes) or is_counted

    async def _test(self, paging: Paging, promises_more: bool) -> Paging | None:
        """The paging as it has proved to work."""
        if isinstance(paging, ByOffset):
            return await self._test_counter(paging, promises_more)
        following = paging.following(self._first, None)
        second = following and await self._try(paging.request(self._asked, following.step))
        if not second or self._shared(second):
            return None
        return paging if second.items or not promises_more else None

    async def _test_counter(self, paging: ByOffset, promises_more: bool) -> Paging | None:
        """Whether it is heeded, and whether it counts from 0 or 1."""
        first, held = self._first, len(self._first.items)
        own = as_number(self._asked.parameters().get(paging.parameter))
        is_by_page = isinstance(paging, ByPage)
        said = first.number((*names.PAGE, "number") if is_by_page else names.OFFSET)
        start = next((number for number in (said, own) if number in (0, 1)), None)
        step = f"[1, {held}]"
        if is_by_page and start is None:
            # Page 2 is not the first however they count, so one request shows whether the name is ignored.
            other = await self._try(self._asked.with_values({paging.parameter: 2}))
            if other and self._shared(other) == held:
                return None
        paging = replace(paging, first=start or 0)
        second = await self._try(paging.request(self._asked, step))
        shared = self._shared(second) if second else 0
        if not paging.first and shared and (is_by_page or shared == 1 < held):
            paging = replace(paging, first=1)
            second = await self._try(paging.request(self._asked, step))
            shared = self._shared(second) if second else 0
        if second and second.items:
            return paging if 2 * shared < len(second.items) else None
        # An empty page may come of an unknown parameter that was taken for a filter.
        is_known = start is not None or paging.first == 1
        if promises_more or not (is_known or second):
            return None
        again = first if is_known else await self._try(paging.request(self._asked, "[0, 0]"))
        return paging if again and self._shared(again) == held else None

    def _shared(self, other: ApiAnswer) -> int:
        return len(set(self._first.fingerprints).intersection(other.fingerprints))

    async def _enlarge(self, paging: Paging) -> Paging:
        """Ask for larger pages where that pays."""
        first, held = self._first, len(self._first.items)
        if not (following := paging.following(first, None)) or following.confirms_end:
            return paging
        second = paging.request(self._asked, following.step)
        if second in self._pages and not ((answer := await self._try(second)) and len(answer.items) >= held):
            return paging
        total = first.total or (first.pages or 0) * held or None
        is_large = bool(total and total >= 20 * USUAL_LIMIT) or held >= USUAL_LIMIT
        is_large |= self._endpoint.search is not None
        sizes = [size for size in _SIZES if size >= 2 * held and (is_large or size <= USUAL_LIMIT)]
        trials = min((total // held - 1) // _SAVING, 3) if total else 2
        for place in size_places(self._asked, first, second, self._endpoint.search):
            for size in sizes:
                if (trials := trials - 1) < 0:
                    return paging
                answer = await self._try(request := self._asked.with_values({place: size}))
                if answer and len(answer.items) > held and _goes_on(paging, answer, size):
                    # Past a limit, a server may count its pages by the size that was asked.
                    got = len(answer.items)
                    if isinstance(paging, ByPage) and got < size and got != answer.total:
                        request = request.with_values({place: got})
                        self._pages[request] = self._pages[self._asked.with_values({place: size})]
                    self._asked, self._first = request, answer
                    return replace(paging, size=got) if isinstance(paging, ByOffset) else paging
                if answer and answer.items:
                    break
        return paging

    async def _ask_for_all(self) -> None:
        """A list with no way to a further page may yet take a size."""
        for place in size_places(self._asked, self._first, self._asked, self._endpoint.search)[:1]:
            for size in (_ALL, USUAL_LIMIT):
                held, request = len(self._first.items), self._asked.with_values({place: size})
                if size > held and (answer := await self._try(request)):
                    if len(answer.items) > held:
                        self._asked, self._first = request, answer
                        self.is_whole = not (self._promises_more() or self._fills_a_page())
                    return


def _is_file(page: Reply) -> bool:
    """A file takes no parameters. One with a number in its name may be a page of several."""
    return "last-modified" in page.headers and bool(
        re.search(r"/[^\d/?]+\.(?:json|jsonl|ndjson|xml)$", page.url)
    )


def _goes_on(paging: Paging, answer: ApiAnswer, size: int) -> bool:
    """A limit may end the whole list, and not only its page."""
    held = len(answer.items)
    return paging.following(answer, None) is not None or held < size or held == answer.total
