"""Finding out how a list is paged, with few requests. A server may ignore, clamp or refuse any parameter."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.page import join_url
from olera_scrapy.sources.api import names
from olera_scrapy.sources.api.answer import Answer, Fact, as_number
from olera_scrapy.sources.api.client import Client
from olera_scrapy.sources.api.endpoint import Endpoint, is_json, sound
from olera_scrapy.sources.api.names import plain
from olera_scrapy.sources.api.paging import ByCursor, ByLastItem, ByLink, ByOffset, ByPage, Paging, linked
from olera_scrapy.sources.api.request import ApiRequest, place_in

MOST_TRIALS = 8
_LARGEST_PAGE = 100
_LARGE_PAGES = (120, 128, 150, 200, 250, 256, 300, 500, 1000, 2000, 2500, 5000, 10_000)
_SIZES = (500, 100, 40)
# A trial of a page size must promise to save so many requests.
_SAVING = 6
_POSITIONS = (*names.PAGE, *names.OFFSET, *names.CURSOR, *names.LAST_ID)
_CURSORS = (*names.CURSOR, "endcursor", "nextcursormark", "nextmarker", "nextpage", "nextoffset", "nextstart")
_USUAL_CURSORS = ("cursor", "after", "_next", "next", "page_token", "pageToken")
_USUAL_COUNTERS = ("page", "offset", "_page", "skip", "start", "page[number]", "startIndex", "from")
_SIZE_BESIDE = {
    "page": ("per_page", "page_size", "limit", "pageSize"),
    "_next": ("_size",),
    "_page": ("_limit", "_per_page"),
    "page[number]": ("page[size]",),
    "page[offset]": ("page[limit]",),
    "pageToken": ("pageSize", "maxResults"),
    "startIndex": ("maxResults",),
    "start": ("rows", "limit"),
    "from": ("size",),
    # $top would end the whole list there.
    "$skip": (),
    "$skiptoken": (),
}


def places(request: ApiRequest, wanted: Collection[str]) -> list[str]:
    """Of the request's parameters with these names, in their order. The first query of a batch comes first."""
    order = list(wanted)
    found = {
        place: order.index(name)
        for place, value in request.parameters().items()
        if (name := plain(request.name_of(place))) in order
        and not place.startswith("/header")
        and (not place.startswith("/path") or (name in ("page", "offset") and value.isdecimal()))
    }
    return sorted(found, key=found.__getitem__)


def beside(request: ApiRequest, name: str, search: str | None = None) -> str:
    """The place for a parameter that the request lacks."""
    known = [*places(request, (*names.SIZE, *_POSITIONS)), *filter(None, [search])]
    parents = (place.rpartition("/")[0] for place in known if not place.startswith("/path"))
    return place_in(next(parents, "/body" if request.body else "/query"), name)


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
        await self._rewind()
        await self._drop_the_words()
        self._settle(self._asked, self._first)
        paging = await self._paging()
        if paging and (self._first.total or 0) != len(self._first.items):
            paging = await self._enlarge(paging)
        for request, page in self._pages.items():
            if page.status < 400:
                self._client.keep(request, page)
        search, request = self._endpoint.search, self._asked
        if search and self._has_words(request):
            request = request.with_values({search: ""})
        return replace(self._endpoint, request=request, paging=paging)

    def _settle(self, request: ApiRequest, answer: Answer) -> None:
        self._endpoint = replace(self._endpoint, total=answer.find_total())
        self._asked, self._first = request, replace(answer, total_at=self._endpoint.total)

    async def _try(self, request: ApiRequest) -> Answer | None:
        """None if it is refused. A server that fails teaches nothing, so that raises FetchError."""
        if request not in self._pages:
            self._pages[request] = await self._client.ask(request)
        if (page := self._pages[request]).status > 500:
            sound(page)
        with suppress(FetchError):
            return self._endpoint.answer(page) if is_json(page) else None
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
        for place in places(request, _POSITIONS):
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
        if self._first.link_to(("prev", "previous", "prevpageurl", "previousurl")):
            link = join_url(self._first.page.url, self._first.link_to(("first", "firstpageurl")) or "")
            if link == self._first.page.url or not (link and await self._adopt(linked(self._asked, link))):
                self._endpoint = replace(self._endpoint, partial=True)

    def _is_first_page(self, place: str) -> bool:
        """Page 1 is the second where they count from 0."""
        first = self._first
        has_previous = any(fact.value for fact in first.facts if fact.name.startswith("prev"))
        return as_number(self._asked.parameters()[place]) == 1 and bool(first.link) and not has_previous

    async def _paging(self) -> Paging | None:
        first, held = self._first, len(self._first.items)
        if first.link and self._asked.method == "GET":
            return ByLink()
        promises_more = bool(first.more or first.link or (first.total or 0) > held or (first.pages or 0) > 1)
        is_page_size = held in _LARGE_PAGES or (held <= _LARGEST_PAGE and (held % 5 == 0 or held % 4 == 0))
        says_whole = first.has_no_next or (first.total == held and not is_page_size) or _is_file(first.page)
        says_whole |= not is_page_size and (first.counts_itself or held > _LARGEST_PAGE)
        if says_whole and not promises_more and not self._has_words(self._asked):
            self.is_whole = True
            return None
        trials = MOST_TRIALS if promises_more or (is_page_size and held <= _LARGEST_PAGE) else 2
        for candidate in islice(dict.fromkeys(self._candidates()), trials):
            if paging := await self._test(candidate, promises_more):
                return paging
        self.is_whole = not promises_more and (says_whole or not is_page_size or first.total == held)
        return None

    def _beside(self, name: str) -> str:
        return beside(self._asked, name, self._endpoint.search)

    def _candidates(self) -> Iterator[Paging]:
        """What the request has comes first, then what the answer names, then what is usual."""
        first, request, held = self._first, self._asked, len(self._first.items)

        def counter(place: str) -> Paging:
            name = plain(request.name_of(place))
            return (ByPage if name in (*names.PAGE, "number") else ByOffset)(place, 0, held)

        cursors = [fact for fact in first.facts if _is_cursor(fact) and first.more is not False]
        own_cursors = places(request, (*names.CURSOR, *names.LAST_ID))
        yield from (ByCursor(place, fact.place) for fact in cursors[:2] for place in own_cursors[:1])
        parameters = request.parameters()
        own = places(request, (*names.PAGE, *names.OFFSET))
        yield from (counter(place) for place in own if as_number(parameters[place]) is not None)
        for fact in cursors[:2]:
            yield from (ByCursor(self._beside(name), fact.place) for name in _parameters_for(fact))
        for fact in first.named((*names.PAGE, *names.OFFSET, "number")):
            if as_number(fact.value) in (0, 1):
                is_page = fact.name in ("currentpage", "number") or fact.place.startswith("/header")
                yield counter(self._beside("page" if is_page else fact.key))
                if fact.parent == "pagination":
                    yield counter(self._beside(f"pagination[{fact.key}]"))
        last = first.items[-1]
        key = next((key for key in ("cursor", "id", "_id") if isinstance(last, dict) and key in last), None)
        if key and (first.more or own_cursors):
            after = [self._beside(name) for name in ("starting_after", "after", "after_id", "since_id")]
            yield from (ByLastItem(place, key) for place in own_cursors or after)
        odata = ["$skip"] if any(fact.key.startswith("@odata") for fact in first.facts) else []
        has_offsets = "content-range" in first.page.headers or any(first.named(["limit"]))
        usual = (*odata, *(["offset"] if has_offsets else []), *_USUAL_COUNTERS)
        yield from (counter(self._beside(name)) for name in usual)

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

    def _shared(self, other: Answer) -> int:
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
        is_large = bool(total and total >= 20 * _LARGEST_PAGE) or held >= _LARGEST_PAGE
        is_large |= self._endpoint.search is not None
        sizes = [size for size in _SIZES if size >= 2 * held and (is_large or size <= _LARGEST_PAGE)]
        trials = min((total // held - 1) // _SAVING, 3) if total else 2
        for place in self._size_places(second):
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

    def _size_places(self, second: ApiRequest) -> list[str]:
        held, parameters = len(self._first.items), second.parameters()
        if own := [place for place in places(second, names.SIZE) if as_number(parameters[place]) == held]:
            return [place for place in own[:1] if second.name_of(place) != "$top"]
        echoes = (fact for fact in self._first.named(names.SIZE) if as_number(fact.value) == held)
        said = [
            fact.key for fact in echoes if fact.name not in ("count", "length", "num") and "-" not in fact.key
        ]
        position = next((second.name_of(place) for place in places(second, _POSITIONS)), "")
        usual = _SIZE_BESIDE.get(position, ("limit", "page_size", "per_page"))
        if any(fact.key.startswith("hydra:") or fact.key == "@context" for fact in self._first.facts):
            usual = ("itemsPerPage",)
        elif position == "page" and any(self._first.named(["previous"])):
            usual = ("page_size",)
        return [self._beside(name) for name in dict.fromkeys((*said[:1], *usual))]


def _is_file(page: Reply) -> bool:
    """A file takes no parameters. One with a number in its name may be a page of several."""
    return "last-modified" in page.headers and bool(re.search(r"/[^\d/?]+\.json$", page.url))


def _goes_on(paging: Paging, answer: Answer, size: int) -> bool:
    """A limit may end the whole list, and not only its page."""
    held = len(answer.items)
    return paging.following(answer, None) is not None or held < size or held == answer.total


def _is_cursor(fact: Fact) -> bool:
    is_named = fact.name in _CURSORS or fact.parent in ("next", "nextpage", "continue")
    return is_named and fact.name != "startcursor" and type(fact.value) in (str, int) and bool(fact.value)


def _parameters_for(cursor: Fact) -> list[str]:
    """`nextPageToken` is sent back as `pageToken`, and `bookmark` as `bookmark`."""
    key = cursor.key.removeprefix("x-").replace("-", "_")
    bare = key[4:].lstrip("_") if key.lower().startswith("next") else key
    if cursor.name == "endcursor":
        return ["after", "cursor"]
    if not bare:
        return ["page", "_page", "offset", "_next"] if type(cursor.value) is int else list(_USUAL_CURSORS)
    return list(dict.fromkeys((bare[0].lower() + bare[1:], key, *_USUAL_CURSORS[:2])))
