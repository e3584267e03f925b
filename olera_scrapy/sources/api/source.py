"""One list of an API as a source, paged from its start to its end."""

import json
from collections.abc import Sequence
from hashlib import blake2b
from urllib.parse import urlsplit

from olera_scrapy.domain import Record
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.outcome import Reason
from olera_scrapy.harvest.source import Count, Proof, Visit
from olera_scrapy.page import join_url
from olera_scrapy.site import origin_of
from olera_scrapy.sources.api import names
from olera_scrapy.sources.api.answer import ApiAnswer, complaint
from olera_scrapy.sources.api.client import Client
from olera_scrapy.sources.api.endpoint import Endpoint, is_json, sound
from olera_scrapy.sources.api.guesses import places
from olera_scrapy.sources.api.paging import ByLink, ByOffset, may_be_cap, may_be_page_size
from olera_scrapy.sources.api.related import Related
from olera_scrapy.sources.api.request import SECRET, ApiRequest
from olera_scrapy.sources.chain import ChainSource
from olera_scrapy.store.ledger import Entry, Result

_BAD_REQUEST = (400, 404, 414, 416, 422)
_EMPTY_IN_A_ROW = 3
_NEARLY_ALL = 0.98


class Declined(Refused):
    """The API will not answer this, which ends the query and proves nothing."""

    def __init__(self, page: Reply) -> None:
        try:
            super().__init__("limit", f"{sound(page).url} is refused.")
        except FetchError as error:
            super().__init__("limit", str(error))


class ListSource(ChainSource):
    """`is_whole` says of an endpoint without paging that it needs none."""

    def __init__(
        self, client: Client, endpoint: Endpoint, *, is_whole: bool = False, related: Related | None = None
    ) -> None:
        # Its pages are other pages once the request has changed.
        digest = blake2b(repr((endpoint.request, endpoint.paging)).encode(), digest_size=4).hexdigest()
        self.name = f"json {digest}"
        super().__init__(client.entrance, self.name, endpoint.request.url)
        self._client, self._endpoint = client, endpoint
        self._related = related or Related(client, endpoint.request, endpoint.related)
        self._may_lack_pages = not (endpoint.paging or is_whole)
        self._keys: set[int] = set()
        self._totals: set[int] = set()
        self._numbers: set[int | None] = set()
        self.is_read = self._was_declined = False
        self._is_numbered = isinstance(endpoint.paging, ByOffset)
        """Unlike a cursor, a number skips as many records as it repeats."""
        self._first_entries: dict[str, object] = {}
        """By each link that they have."""
        self._details_repeat_them = False
        self._met_again = self._empty_pages = self._unread = self._size = 0

    async def page(self, url: str, following: str | None) -> Visit:
        return await self._page(self._endpoint.request, following)

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        return self._counted(await super().visit(entry, following, count), count)

    def _counted(self, visit: Visit, count: Count) -> Visit:
        if visit.holds and (read := count(visit.page)):
            self._unread += max(visit.holds - read, 0)
        return visit

    async def _page(self, first: ApiRequest, following: str | None, *, is_search: bool = False) -> Visit:
        """A step that only confirms the end has the page before it on a second line."""
        endpoint, paging = self._endpoint, self._endpoint.paging
        step, _, last_page = (following or "").partition("\n")
        request = paging.request(first, step) if paging and step else first
        self._is_numbered |= bool(places(request, (*names.PAGE, *names.OFFSET)))
        page = await self._client.ask(request)
        if page.status in _BAD_REQUEST:
            if last_page:
                return Visit(page, more=False, holds=0)
            if (is_search and not step) or self._ends_the_query(page, is_first=not step):
                raise Declined(page)
        if isinstance(paging, ByOffset) and paging.size and step and not is_search and self._skips(page):
            after = paging.past(step, self.total)
            return Visit(page, bool(after), after, holds=0)
        if not is_search and (after := self._link_past(step)) and self._skips(page):
            return Visit(page, True, after, holds=0)
        answer = endpoint.answer(page)
        self._size = self._size or len(answer.items)
        if last_page == _digest(answer):
            return Visit(page, more=False, holds=0)
        if said := complaint(page):
            raise FetchError(f"{page.url} answers with an error: {said}")
        further = paging.following(answer, step or None) if paging else None
        is_over = not answer.items and self._is_over(answer, further and further.step == step)
        if is_over or (further and further.confirms_end and is_search):
            further = None
        text = further and further.step + (f"\n{_digest(answer)}" if further.confirms_end else "")
        more = bool(further or (paging and answer.more))
        if paging and not (more or step or is_search or answer.has_no_next) and answer.total is None:
            # It had further pages when it was found. The way to them may have another name by now.
            self._may_lack_pages = bool(answer.items) and may_be_page_size(len(answer.items))
        total = answer.total if answer.items or not step else None
        self._first_entries = self._first_entries or _by_link(answer)
        page = await self._related.filled_in(answer)
        page.link = endpoint.page or ""
        return Visit(page, more, text, holds=len(answer.items), total=total)

    def _link_past(self, step: str) -> str | None:
        """Unless the total says that the list ends with this page."""
        paging, seen = self._endpoint.paging, self.listed + (1 + self.skipped) * self._size
        goes_on = step and self._size and (self.total is None or seen < self.total)
        return paging.past(step, self._size) if isinstance(paging, ByLink) and goes_on else None

    def _skips(self, page: Reply) -> bool:
        try:
            return page.status < 400 and page.kind == self._endpoint.kind and not sound(page, page.kind)
        except FetchError as error:
            return self.skips(page.url, str(error))

    def _ends_the_query(self, page: Reply, *, is_first: bool) -> bool:
        """A page that the API itself has promised is a failed one."""
        if is_first:
            return self._endpoint.search is not None
        return isinstance(self._endpoint.paging, ByOffset) and (page.status != 404 or not self._totals)

    def _is_over(self, empty: ApiAnswer, stays: bool | None) -> bool:
        """Some APIs have empty pages in the middle of a list, and others offer a next page for ever."""
        is_counted_out = empty.total is not None and self.listed >= empty.total
        return not empty.more and bool(stays or is_counted_out or self._empty_pages >= _EMPTY_IN_A_ROW - 1)

    def give_up(self, entry: Entry, refusal: Refused) -> bool:
        self.context.count("pages/error", isinstance(refusal, Declined))
        return isinstance(refusal, Declined)

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        super().observe(entry, result, records)
        if not self.owns(entry):
            return
        self.is_read = self._lists[entry.url or ""].number is None
        self._was_declined = result.outcome == "error" and result.error is not None
        if result.outcome != "error" and entry.number not in self._numbers:
            self._numbers.add(entry.number)
            self._met_again += len(self._keys.intersection(result.listings))
            self._keys.update(result.listings)
            self._totals |= set() if result.total is None else {result.total}
            self._empty_pages = 0 if result.listings else self._empty_pages + 1

    async def fetch_detail(self, url: str) -> Reply:
        """The API's own headers and key go only to addresses beside its list."""
        own = self._endpoint.request
        folder = urlsplit(own.url).path.rstrip("/").rpartition("/")[0]
        if origin_of(url) != origin_of(own.url) or not urlsplit(url).path.startswith(folder):
            return await super().fetch_detail(url)
        headers = dict(own.headers) | {"accept": f"{dict(own.headers).get('accept', '*/*')}, text/html;q=0.5"}
        key = {place: SECRET for place in own.blanks() if place.startswith("/query/")}
        if self._details_repeat_them and url in self._first_entries:
            return Reply(json.dumps(self._first_entries[url]), url)
        page = await self._client.ask(ApiRequest.of("GET", url, headers).with_values(key), depth=1)
        self._details_repeat_them = is_json(page) and page.json == self._first_entries.get(url)
        return page

    @property
    def seems_capped(self) -> bool:
        is_counted = isinstance(self._endpoint.paging, ByOffset)
        is_short = self.listed + self._unread < _NEARLY_ALL * (self.total or 0) and self._has_ended
        is_short = is_short and not self.has_lost
        return self._was_declined or is_short or (is_counted and self._has_ended and may_be_cap(self.listed))

    @property
    def _has_ended(self) -> bool:
        return all(progress.ended or progress.repeats for progress in self._lists.values())

    def _doubt(self) -> str | None:
        """Why a list that was read to its end may still not be the whole stock."""
        if self._endpoint.partial:
            return "The list may be only a part of the catalogue"
        if self._may_lack_pages:
            return "No way to a further page of the list was found"
        if self.has_lost:
            return "A page could not be read"
        if len(self._totals) > 1:
            return "The list changed while it was read"
        if self._met_again and self._is_numbered:
            return "Pages of the list overlap, as when its order is not fixed"
        if self._unread:
            return f"The rule reads no record in {self._unread:,} entries of the list"
        return None

    def proof(self) -> Proof:
        proof = super().proof()
        if proof.reason == Reason.COMPLETE and self.seems_capped:
            self.context.note(
                f"The list ends at {self.listed:,}, which may be a cap, so nothing is marked gone."
            )
            return Proof(Reason.EXHAUSTED)
        return self._doubted(proof)

    def _doubted(self, proof: Proof) -> Proof:
        if not (doubt := self._doubt()):
            return proof
        self.context.note(f"{doubt}, so nothing is marked gone.")
        return Proof(Reason.EXHAUSTED)


def _by_link(answer: ApiAnswer) -> dict[str, object]:
    return {
        join_url(answer.page.url, value) or "": item
        for item in answer.items
        if isinstance(item, dict)
        for value in item.values()
        if isinstance(value, str) and value.startswith(("http", "/"))
    }


def _digest(answer: ApiAnswer) -> str:
    return blake2b("".join(answer.fingerprints).encode(), digest_size=8).hexdigest()
