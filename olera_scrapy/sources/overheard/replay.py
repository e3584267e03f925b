"""From what was heard to a request that can be sent without the page, and the proof that it can."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from urllib.parse import urlsplit

from olera_scrapy.harvest.channel import Reply
from olera_scrapy.sources.api.answer import ApiAnswer, texts_in
from olera_scrapy.sources.api.client import Client
from olera_scrapy.sources.api.endpoint import Endpoint, is_filtered
from olera_scrapy.sources.api.paging import ByCursor, ByOffset, ByPage, Paging, may_be_cap
from olera_scrapy.sources.api.request import ApiRequest
from olera_scrapy.sources.overheard.hearing import Showing, is_blank_form_of
from olera_scrapy.sources.overheard.requests import (
    differences,
    paging_between,
    places_of_words,
    secret_places,
)

_SELECTION = re.compile(
    r"featured|bestsell|best.sell|popular|recommend|latest|newest|arrival|trending|related|similar|highlight"
    r"|(?<![a-z])(?:new|top|sale|deals|offers|picks|random)(?![a-z])"
)
_A_TEASER = 30
_MOST = 0.8


class NotReplayable(Exception):
    """The message says why the crawl stays in the browser."""


@dataclass(frozen=True)
class Replay:
    endpoint: Endpoint
    """Its request is that of a first page, with the words that were heard and without its secrets."""
    secrets: Mapping[str, str]
    showings: Sequence[Showing]
    """Of that request's query, in the order of their pages."""
    other: Showing | None = None
    """The first page of another query."""

    @property
    def has_parameters(self) -> bool:
        """Any that may be a filter, whatever it is called."""
        return is_filtered(self.endpoint.request, getattr(self.endpoint.paging, "parameter", None))

    @property
    def is_a_selection(self) -> bool:
        """Whether it may well be a few records that a page puts on display."""
        endpoint, last = self.endpoint, self.showings[-1]
        if endpoint.search:
            return False
        address = " ".join(urlsplit(endpoint.request.url)[2:4]).lower()
        is_short = last.number == 1 and not last.turn.more and len(last.answer.items) <= _A_TEASER
        return (
            is_short or is_filtered(endpoint.request, by_name=True) or _SELECTION.search(address) is not None
        )


def plan_replay(showings: Sequence[Showing], page: str) -> Replay:
    heard = [one for one in showings if one.exchange]
    blank = [one for one in heard if not one.words]
    typed = [one for one in heard if one.words]
    worded = [one for one in typed if places_of_words(one.request, one.words, one.place)]
    if not worded:
        return _list_alone(showings, blank, typed, page)
    sample = max(worded, key=lambda one: one.number)
    search, *twins = places_of_words(sample.request, sample.words, sample.place)
    is_one_request = any(is_blank_form_of(one, other) for one in blank for other in worded)
    if blank and not is_one_request and blank[-1].number > 1:
        listing = _replay(blank, page)
        if not listing.is_a_selection and _is_uncapped(blank[0]):
            return replace(listing, endpoint=replace(listing.endpoint, partial=True))
    own = [one for one in worded if one.words == sample.words]
    if is_one_request and blank[-1].number >= sample.number:
        return replace(_replay(blank, page, search), other=own[0] if own[0].number == 1 else None)
    other = next((one for one in worded if one.words != sample.words and one.number == 1), None)
    if not other and sample.number == 1 and not is_one_request:
        raise NotReplayable("too few searches had results to compare their requests")
    return replace(_replay(own, page, search, twins), other=other)


def _is_uncapped(first: Showing) -> bool:
    answer = first.answer
    return not may_be_cap(replace(answer, total_at=answer.find_total()).total or 0)


def _list_alone(showings: Sequence[Showing], blank: list[Showing], typed: list[Showing], page: str) -> Replay:
    if not any(one.words for one in showings) and blank:
        is_asking = (
            blank[0].request.method == "GET" or blank[-1].number > 1 or "query" in blank[0].request.body
        )
        if not is_asking:
            raise NotReplayable("its list comes by a POST that may do more than ask")
        return replace(listing := _replay(blank, page), endpoint=replace(listing.endpoint, partial=True))
    # The page fetches all records once, and searches them itself.
    if len({one.words for one in typed}) > 1 and all(one.exchange for one in showings):
        requests = [one.request for one in (*blank, *typed)]
        if requests[0].method == "GET" and not any(differences(requests[0], other) for other in requests):
            whole = replace(typed[0], turn=replace(typed[0].turn, more=False))
            return _replay([whole], page)
    raise NotReplayable("no parameter of its requests is the words that were typed")


def _replay(
    run: Sequence[Showing], page: str, search: str | None = None, twins: Sequence[str] = ()
) -> Replay:
    first = run[0]
    pairs = [(a, b) for a, b in pairwise(run) if b.number == a.number + 1 and a.exchange is not b.exchange]
    paging = next((paging_between(a.request, a.answer, b.request) for a, b in pairs), None)
    # A page that loads more by asking for twice as many shows its first records again.
    if paging and set(pairs[0][0].answer.fingerprints) <= set(pairs[0][1].answer.fingerprints):
        paging = None
    request, paging = _rewound(first, paging)
    positions = {getattr(paging, "parameter", None), search, *twins}
    # Of its last request, as a token may have been renewed meanwhile.
    latest = request.parameters() | run[-1].request.parameters()
    secrets = {place: latest[place] for place in secret_places(request) - positions}
    request = request.with_values(dict.fromkeys(twins, "")).hiding(secrets)
    return Replay(Endpoint(request, first.place, search=search, paging=paging, page=page), secrets, run)


def _rewound(first: Showing, paging: Paging | None) -> tuple[ApiRequest, Paging | None]:
    """The request for the first page, where that page was part of the HTML."""
    request, before = first.request, first.number - 1
    if not before:
        return request, paging
    if isinstance(paging, ByOffset):
        start = paging.first - before if isinstance(paging, ByPage) else paging.first - before * paging.size
        start = start if start in (0, 1) else 0
        return request.with_values({paging.parameter: start}), replace(paging, first=start)
    if isinstance(paging, ByCursor):
        return request.with_values({paging.parameter: None}), paging
    return request, None


async def verify(client: Client, replay: Replay) -> Reply:
    """The first page, if the requests that are made of the endpoint bring what the browser got."""
    endpoint, run = replay.endpoint, replay.showings
    first = endpoint.answer(await client.ask(endpoint.request))
    if run[0].number == 1 or not endpoint.paging:
        _require_same(first, run[0])
    later = next((one for one in run if one.number == 2), None)
    if later and endpoint.paging:
        if not (following := endpoint.paging.following(first, None)):
            raise NotReplayable("its answer does not lead to the second page")
        request = endpoint.paging.request(endpoint.request, following.step)
        _require_same(endpoint.answer(page := await client.ask(request)), later)
        client.keep(request, page)
    if replay.other and endpoint.search:
        request = endpoint.request.with_values({endpoint.search: replay.other.words})
        _require_same(endpoint.answer(await client.ask(request)), replay.other)
    return first.page


def _require_same(answer: ApiAnswer, showing: Showing) -> None:
    """A record may carry the time, or a link that is signed anew, so most of its values will do."""
    ours, theirs = answer.items, showing.answer.items
    same = sum(_overlap(one, other) for one, other in zip(ours, theirs, strict=False))
    if len(ours) != len(theirs) or same < _MOST * len(theirs):
        raise NotReplayable("its request brings other records when it is sent again")


def _overlap(one: object, other: object) -> bool:
    first, second = set(texts_in(one)), set(texts_in(other))
    return len(first & second) > len(first) / 2
