"""From an address that answers with data to the list of records: that answer itself, or one that it leads to."""

from contextlib import suppress
from dataclasses import dataclass, replace

from olera_scrapy.errors import LearnError
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.options import LOGIN_ADVICE
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.source import Approach
from olera_scrapy.sources.api import names
from olera_scrapy.sources.api.answer import ApiAnswer, complaint
from olera_scrapy.sources.api.client import Client
from olera_scrapy.sources.api.endpoint import Endpoint, is_json
from olera_scrapy.sources.api.guesses import search_place
from olera_scrapy.sources.api.opening import approach_to, read_list, unreachable
from olera_scrapy.sources.api.paging import linked
from olera_scrapy.sources.api.request import ApiRequest, place_in
from olera_scrapy.sources.api.roots import LIKELY, SURE, UNKNOWN, is_description, offers, usual_roots
from olera_scrapy.wrapper import RecordExtractor

MOST_LOOKS = 10
_RIVALS = 2
_SEEDS = 2


@dataclass(frozen=True)
class _Found:
    endpoint: Endpoint
    page: Reply
    results: RecordExtractor


class Explorer:
    def __init__(self, client: Client) -> None:
        self._client, self._context = client, client.entrance.context
        self._waiting: dict[ApiRequest, int] = {}
        """With the promise of each."""
        self._seen: set[str] = set()
        self._faults: list[Stop] = []
        self._looks = 0

    async def explore(self, request: ApiRequest, page: Reply) -> Approach | None:
        self._seen.add(request.url)
        found = await self._read(request, page, SURE)
        why = f"The address answers with a list of {self._context.domain.plural} in {page.kind.upper()}."
        if not (found or self._waiting or page.kind == "xml") and (page.status == 404 or not self._faults):
            self._waiting = {
                linked(request, url): UNKNOWN for url in usual_roots(request.url, self._context.domain)
            }
        # A root may show a few records beside its link to all of them.
        while not (found and (_goes_on(found) or not self._has(SURE))) and self._looks < MOST_LOOKS:
            if not self._waiting:
                break
            if beneath := await self._look_at_the_best():
                found, why = beneath, f"The API at {request.url} leads to this list."
                break
        if not found:
            return None
        endpoint = replace(found.endpoint, partial=found.page is not page and await self._has_rival(found))
        try:
            return await approach_to(self._client, endpoint, found.page, found.results, why)
        except FetchError as error:
            raise unreachable(error) from None

    def _has(self, promise: int) -> bool:
        return any(one >= promise for one in self._waiting.values())

    async def _has_rival(self, found: _Found) -> bool:
        for _ in range(_RIVALS):
            if self._has(SURE) and (rival := await self._look_at_the_best(deeper=False)):
                own = set(ApiAnswer(found.page, found.endpoint.records).fingerprints)
                if not own.issuperset(ApiAnswer(rival.page, rival.endpoint.records).fingerprints):
                    plural = self._context.domain.plural
                    self._context.note(
                        f"{rival.page.url} lists {plural} too. Crawl that address to get them."
                    )
                    return True
        return False

    async def _look_at_the_best(self, *, deeper: bool = True) -> _Found | None:
        request = max(self._waiting, key=self._waiting.__getitem__)
        promise, self._looks = self._waiting.pop(request), self._looks + 1
        try:
            page = await self._client.ask(request)
        except FetchError as error:
            if promise >= LIKELY and (not isinstance(error, Refused) or error.kind == "robots"):
                self._faults.append(unreachable(error))
            return None
        if page.redirected and is_json(page):
            request = linked(request, page.url)
        return await self._read(request, page, promise if deeper else 0)

    async def _read(self, request: ApiRequest, page: Reply, promise: int) -> _Found | None:
        """The page's own list. What else it offers is put in line, if it has promised anything."""
        found, search = None, search_place(request)
        try:
            endpoint, results = await read_list(self._client.entrance, request, page, search)
            found = _Found(endpoint, page, results)
        except (LearnError, FetchError) as error:
            if promise >= LIKELY and (fault := _fault(error, page)):
                self._faults.append(fault)
        if not promise or not is_json(page):
            return found
        if page.status < 400 and not (found and (self._looks or found.endpoint.records == "/body")):
            is_root = not self._looks or is_description(page)
            for offer in offers(page, self._context.domain):
                following = linked(request, offer.url)
                # The links of another list's records are not worth following.
                if following.url not in self._seen and (offer.promise >= LIKELY or is_root):
                    self._seen.add(following.url)
                    self._waiting[following] = offer.promise
        return found or (await self._search(request, page, search) if promise >= LIKELY else None)

    async def _search(self, request: ApiRequest, page: Reply, search: str | None) -> _Found | None:
        """Some lists show nothing unless they are asked for words, and may say by which parameter."""
        said = (complaint(page) or "").lower()
        is_empty = page.status < 400 and not said and len(page.html) < 500 and not self._waiting
        if not (page.status in (400, 422) or (said and page.status < 400) or is_empty):
            return None
        named = [
            name for name in names.SEARCH[:-1] if name in said.replace("'", " ").replace('"', " ").split()
        ]
        guesses = (
            [search] if search else [place_in("/query", name) for name in (*named, "q", "query", "search")]
        )
        concept = self._context.domain.concepts.get(self._context.domain.name_field)
        for place in list(dict.fromkeys(guesses))[:3]:
            for seed in concept.seeds[:_SEEDS] if concept else ():
                asked = request.with_values({place: seed})
                with suppress(FetchError, LearnError):
                    if (answer := await self._client.ask(asked)).status >= 400:
                        break
                    endpoint, results = await read_list(self._client.entrance, asked, answer, place)
                    return _Found(endpoint, answer, results)
        return None

    def nothing_found(self, kind: str) -> Stop:
        if self._faults:
            return self._faults[0]
        beneath = f", nor at any address that it led to ({self._looks} tried)" if self._looks else ""
        rule = " that the site's rule reads" if self._client.entrance.rule else ""
        return Stop(
            Reason.NO_RECORDS,
            f"The {kind.upper()} at {ApiRequest(self._context.start).masked().url} lists no "
            f"{self._context.domain.plural}{rule}{beneath}. "
            "Give the address of the list itself, or teach a rule with `olera learn`.",
        )


def _goes_on(found: _Found) -> bool:
    answer = ApiAnswer(found.page, found.endpoint.records)
    return bool(answer.link or answer.more or answer.find_total())


def _fault(error: Exception, page: Reply) -> Stop | None:
    if page.status in (401, 403):
        advice = (
            f"If the API takes a key in its address, crawl the address with it. Otherwise: {LOGIN_ADVICE}"
        )
        return Stop(Reason.LOGIN, f"{error} {advice}")
    if isinstance(error, FetchError):
        return Stop(Reason.UNREACHABLE, str(error) + " Check the address." * (page.status >= 400))
    said = complaint(page)
    return Stop(Reason.UNREACHABLE, f"{page.url} answers with an error: {said}") if said else None
