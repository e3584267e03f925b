"""What a page's own requests tell when they are compared: where the words go, and how the list is paged."""

import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

from olera_scrapy.forms import is_harmful_link
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.hosts import is_tracker
from olera_scrapy.page import join_url
from olera_scrapy.site import origin_of
from olera_scrapy.sources.api.answer import ApiAnswer, as_number
from olera_scrapy.sources.api.paging import ByCursor, ByLastItem, ByLink, ByOffset, ByPage, Paging
from olera_scrapy.sources.api.request import ApiRequest, steps_of
from olera_scrapy.sources.search.browser import Exchange

_MUTATION = re.compile(r"(?:^|[\s}])mutation\b[^{}]{0,2000}\{")
_SUGGESTS = re.compile(r"suggest|autocomplet|typeahead", re.IGNORECASE)
_CHANGES = re.compile(r"(?:add|create|update|delete|remove|save|set|log|record|submit)(?![a-z])")
_COMMANDS = ("operationName", "action", "method", "op", "cmd", "_method")
_TIME = re.compile(r"1\d{9}(?:\d{3})?|0\.\d{8,20}")
_UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_RANDOM = re.compile(rf"{_UUID}|(?=[A-Za-z]{{0,40}}\d)(?=\d{{0,40}}[A-Za-z])[A-Za-z\d]{{10}}|[A-Za-z]{{28}}")
_PLAIN_HEADER = re.compile(
    r"accept.*|content-type|origin|referer|cache-control|pragma|prefer|range.*|x-requested-with"
    r"|.*(?:agent|client|version|language|locale|currency)"
)


def request_of(exchange: Exchange) -> ApiRequest:
    return ApiRequest.of(exchange.method, exchange.url, exchange.headers, exchange.body)


def only_asks(exchange: Exchange) -> bool:
    """Whether nothing suggests that it changes something, or is other than a request for a list."""
    request, path = request_of(exchange), urlsplit(exchange.url).path
    if request.method not in ("GET", "POST") or "\ufffd" in request.body:
        return False
    if is_tracker(request.url) or _SUGGESTS.search(path) or is_harmful_link(path):
        return False
    texts = {place: value for place, value in request.parameters().items() if isinstance(value, str)}
    if any(_MUTATION.search(text) for text in (request.body, *texts.values())):
        return False
    last = path.rstrip("/").rpartition("/")[2]
    commands = [text for place, text in texts.items() if steps_of(place)[-1] in _COMMANDS]
    if "/header/x-http-method-override" in texts and texts["/header/x-http-method-override"] != "GET":
        return False
    if any(_CHANGES.match(text[:1].lower() + text[1:]) for text in (last, *commands)):
        return False
    return request.method == "GET" or not mentions("commits", last)


def secret_places(request: ApiRequest) -> set[str]:
    """A page's key may go by any name. Taking something else for one costs only a look at the page."""
    found = set(request.secrets())
    for place, value in request.parameters().items():
        root, *steps = steps_of(place)
        if root == "header":
            found |= set() if _PLAIN_HEADER.fullmatch(steps[0]) else {place}
        elif isinstance(value, str) and " " not in value and _RANDOM.search(value[:400]):
            found.add(place)
    return found


def same_endpoint(one: ApiRequest, other: ApiRequest) -> bool:
    """One step of the path may differ, as it may hold the words, the page or a key."""
    paths = [urlsplit(request.url).path.rstrip("/").split("/") for request in (one, other)]
    if (one.method, origin_of(one.url), len(paths[0])) != (other.method, origin_of(other.url), len(paths[1])):
        return False
    return sum(a != b for a, b in zip(*paths, strict=True)) <= 1


def differences(one: ApiRequest, other: ApiRequest) -> list[str]:
    """The places whose values differ, but for headers and the time of day."""
    first, second = one.parameters(), other.parameters()
    return [
        place
        for place in first | second
        if first.get(place) != second.get(place)
        and not place.startswith("/header")
        and not all(_TIME.fullmatch(str(side.get(place))) for side in (first, second))
    ]


def places_of_words(request: ApiRequest, words: str, records: str) -> list[str]:
    """Of a batch of queries, the one that the list answers comes first."""
    found = [
        place
        for place, value in request.parameters().items()
        if isinstance(value, str)
        and value.strip().lower() == words.lower()
        and not place.startswith("/header")
    ]
    return sorted(found, key=lambda place: _numbers(place)[:1] != _numbers(records)[:1])


def _numbers(place: str) -> list[str]:
    return [step for step in steps_of(place) if step.isdecimal()]


def paging_between(earlier: ApiRequest, answer: ApiAnswer, later: ApiRequest) -> Paging | None:
    """How the page got from one request, whose `answer` it had, to the next."""
    link = answer.link and join_url(answer.page.url, answer.link)
    if link and later.method == "GET" and not differences(ApiRequest(link), later):
        return ByLink()
    before, after = earlier.parameters(), later.parameters()
    changed = [place for place in differences(earlier, later) if after.get(place) is not None]
    found = (paging for place in changed for paging in _pagings(place, before, after[place], answer))
    # What goes up by one may only count the requests.
    return min(found, key=lambda paging: isinstance(paging, ByPage) and not _is_named(paging), default=None)


def _is_named(paging: ByPage) -> bool:
    return says("page_number", steps_of(paging.parameter)[-1])


def _pagings(place: str, before: Mapping[str, Any], value: Any, answer: ApiAnswer) -> Iterator[Paging]:
    """A counter's `first` is what it was for `answer`, which need not be the first page."""
    held, new, old = len(answer.items), as_number(value), as_number(before.get(place))
    cursors = [fact for fact in answer.facts if str(fact.value) == str(value)]
    if new is not None:
        if new - 1 in ((0, 1) if old is None else (old,)):
            yield ByPage(place, new - 1, held)
        if new - held in ((0, 1) if old is None else (old,)):
            yield ByOffset(place, new - held, held)
        cursors = [fact for fact in cursors if re.search("next|cursor|after|last", fact.place.lower())]
    yield from (ByCursor(place, fact.place) for fact in cursors)
    last = answer.items[-1] if answer.items else None
    for key, own in last.items() if isinstance(last, dict) else ():
        if str(own) == str(value):
            yield ByLastItem(place, key)
