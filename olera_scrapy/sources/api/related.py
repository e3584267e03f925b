"""Values that a list gives only as links or ids, such as its authors, put into its pages before they are read."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from olera_scrapy.domain import Domain
from olera_scrapy.domain.labels import LabelMatcher
from olera_scrapy.forms import is_harmful_link
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.page import join_url
from olera_scrapy.sources.api.answer import ApiAnswer, at, largest_list
from olera_scrapy.sources.api.client import Client, rewritten
from olera_scrapy.sources.api.endpoint import Endpoint, sound
from olera_scrapy.sources.api.names import plain
from olera_scrapy.sources.api.paging import linked, may_be_page_size
from olera_scrapy.sources.api.picking import Picker
from olera_scrapy.sources.api.request import ApiRequest
from olera_scrapy.sources.api.roots import is_private, leads_beneath

_ID_ENDING = re.compile(r"_ids?$|(?<=[a-z])Ids?$")
_ID = re.compile(r"\d+|[0-9a-f]{24}|[0-9a-f-]{36}")
_SAMPLE = 20
_GONE = (404, 410)
_MOST_RECORDS = 2000
_OWN_KEYS = ("url", "resource_uri", "@id", "id", "_id", "pk")


def references(answer: ApiAnswer, domain: Domain, read: Collection[str]) -> dict[str, Any]:
    """For each key that only points to a field which is not `read`, one of its values."""
    matcher, found = LabelMatcher(domain), {}
    for item in answer.items[:_SAMPLE]:
        for key, value in _members(item).items():
            name = _ID_ENDING.sub("", key)
            match = matcher.field(name) or matcher.field(name.removesuffix("s"))
            field = domain.fields.get(match.name) if match else None
            if field and field.kind in ("text", "texts", "people") and field.name not in read:
                first = value[0] if isinstance(value, list) and value else value
                if _pointer(first) or (isinstance(first, dict) and first.keys() & {"data", "links"}):
                    found[key] = first
    return found


def _collections_for(key: str, value: Any, request: ApiRequest) -> Iterator[str]:
    """Where the things that it points to may be listed. For an id, that is beside the list of records."""
    own, pointer = urlsplit(request.url), _pointer(value) or ""
    if "/" in pointer:
        url = join_url(request.url, pointer) or ""
        path, slash = urlsplit(url).path, "/" * url.endswith("/")
        paths = [path.rstrip("/").rpartition("/")[0] + slash] if leads_beneath(url, request.url) else []
    else:
        name, slash = _ID_ENDING.sub("", key).removesuffix("s"), "/" * own.path.endswith("/")
        folder = own.path.rstrip("/").rpartition("/")[0]
        paths = [f"{folder}/{quote(one)}{slash}" for one in (f"{name}s", name) if pointer]
    yield from (own._replace(path=path, query="").geturl() for path in paths if not is_private(path))


class Related:
    """`collections` has a list's address for each key. That is read through, unless asking one by one is cheaper."""

    def __init__(self, client: Client, request: ApiRequest, collections: Mapping[str, str]) -> None:
        self._client, self._request, self.collections = client, request, dict(collections)
        self._things: dict[tuple[str, str], Any] = {}
        self._unread: dict[str, AsyncIterator[ApiAnswer]] = {}
        """The further pages of each collection."""
        self._has_singles: dict[str, bool] = {}
        """Whether the things of a collection have addresses of their own, once that is known."""
        self._lock = asyncio.Lock()

    async def add(self, key: str, value: Any) -> None:
        """Take up this key, if the thing that its value points to can be had."""
        for collection in _collections_for(key, value, self._request):
            with suppress(FetchError):
                if isinstance(await self._thing(collection, _pointer(value) or ""), dict):
                    self.collections[key] = collection
                    return

    async def filled_in(self, answer: ApiAnswer) -> Reply:
        """Raises FetchError if one of them cannot be had, as the records would be stored without it."""
        page = answer.page
        if not self.collections or not answer.items:
            return page
        data = deepcopy(page.json)
        found = at(data, answer.records)
        items = [
            one for one in (found.values() if isinstance(found, dict) else found) if isinstance(one, dict)
        ]
        async with self._lock:
            for key, collection in self.collections.items():
                values = [_members(item).get(key) for item in items]
                lists = [value if isinstance(value, list) else [value] for value in values]
                pointers = [list(filter(None, map(_pointer, one))) for one in lists]
                wanted = {_identity(collection, pointer) for one in pointers for pointer in one}
                await self._read_through(collection, wanted, _size_of(answer))
                for item, own in zip(items, pointers, strict=True):
                    things = [await self._thing(collection, pointer) for pointer in own]
                    item[_ID_ENDING.sub("", key)] = list(filter(None, things))
        return rewritten(page, json.dumps(data))

    async def _read_through(self, collection: str, wanted: set[tuple[str, str]], records: int) -> None:
        # /books/7/publisher stands beneath one record, and in no list.
        is_one_record = _ID.fullmatch(collection.rstrip("/").rpartition("/")[2])
        if is_one_record or not self._has_singles.get(collection, True):
            return
        pages = self._unread.setdefault(collection, self._pages(linked(self._request, collection), records))
        while len(wanted - self._things.keys()) > 1 and (answer := await anext(pages, None)):
            self._keep(collection, answer)

    def _keep(self, collection: str, answer: ApiAnswer) -> None:
        name = plain(urlsplit(collection).path.rstrip("/").rpartition("/")[2]).removesuffix("s")
        for thing in (one for one in answer.items if isinstance(one, dict)):
            keys = [*_OWN_KEYS, *(key for key in thing if plain(key) == f"{name}id")]
            own = next((thing[key] for key in keys if key in thing), None)
            self._things[_identity(collection, _pointer(own) or "")] = thing

    async def _pages(
        self, request: ApiRequest, records: int, *, may_fail: bool = True
    ) -> AsyncIterator[ApiAnswer]:
        """As many as cost less than a request for each of so many records. What they lack is asked for singly."""
        with suppress(*[FetchError] * may_fail):
            if (page := await self._client.ask(request)).status in _GONE:
                return
            endpoint = Endpoint(request, largest_list(sound(page)))
            yield (answer := endpoint.answer(page))
            if not answer.items or 2 * _size_of(answer) >= records * len(answer.items):
                return
            endpoint, step, seen = await Picker(self._client, endpoint, page).pick(), None, set[str]()
            request, paging = endpoint.request, endpoint.paging
            for _ in range(records // 2):
                yield (answer := endpoint.answer(await self._client.ask(request)))
                following = paging.following(answer, step) if paging else None
                if not (paging and following) or seen.issuperset(answer.fingerprints):
                    return
                seen.update(answer.fingerprints)
                request = paging.request(endpoint.request, step := following.step)

    async def _thing(self, collection: str, pointer: str) -> Any:
        identity = _identity(collection, pointer)
        if identity not in self._things and self._has_singles.get(collection, True):
            slash = "/" * collection.endswith("/")
            url = pointer if "/" in pointer else f"{collection.rstrip('/')}/{pointer}{slash}"
            url = join_url(collection, url) or ""
            if not leads_beneath(url, collection) or is_harmful_link(url):
                return None
            page = await self._client.ask(linked(self._request, url))
            self._things[identity] = None if page.status in _GONE else sound(page).json
            if page.status not in _GONE:
                self._has_singles[collection] = True
            elif "/" not in pointer and collection not in self._has_singles:
                await self._read_all(collection, identity)
        return self._things.get(identity)

    async def _read_all(self, collection: str, wanted: tuple[str, str]) -> None:
        """A table that is served as it is has no address for a row. Raises FetchError if it breaks off."""
        del self._things[wanted]
        async for answer in self._pages(linked(self._request, collection), _MOST_RECORDS, may_fail=False):
            self._keep(collection, answer)
        self._has_singles[collection] = self._things.setdefault(wanted, None) is None


def _size_of(answer: ApiAnswer) -> int:
    """How many records its list has. One that does not say, and goes on, is taken to have ten pages."""
    total = replace(answer, total_at=answer.total_at or answer.find_total()).total
    return total or len(answer.items) * (10 if answer.link or may_be_page_size(len(answer.items)) else 1)


def _members(item: Any) -> dict[str, Any]:
    """With the links of HAL and the relationships of JSON:API."""
    tables = [*map(item.get, ("_links", "relationships")), item] if isinstance(item, dict) else []
    return {key: value for table in tables if isinstance(table, dict) for key, value in table.items()}


def _pointer(value: Any) -> str | None:
    """A link, or an id."""
    if isinstance(value, dict) and len(value) <= 2:
        value = next((value[key] for key in ("href", "url", "@id", "key") if key in value), None)
    text = str(value) if type(value) in (int, str) else ""
    return text if _ID.fullmatch(text) or re.match(r"https?://|/\S", text) else None


def _identity(collection: str, pointer: str) -> tuple[str, str]:
    """The same for a link into the collection and for the id that it ends with."""
    folder = urlsplit(collection).path.rstrip("/")
    path = urlsplit(join_url(collection, pointer) or "").path.rstrip("/") if "/" in pointer else pointer
    return folder, unquote(path.removeprefix(f"{folder}/"))
