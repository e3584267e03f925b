"""The parameters by which a list may be paged, the likeliest first."""

from collections.abc import Collection, Iterator
from functools import partial

from olera_scrapy.sources.api import names
from olera_scrapy.sources.api.answer import ApiAnswer, Fact, as_number
from olera_scrapy.sources.api.names import plain
from olera_scrapy.sources.api.paging import ByCursor, ByLastItem, ByOffset, ByPage, Paging
from olera_scrapy.sources.api.request import ApiRequest, place_in

POSITIONS = (*names.PAGE, *names.OFFSET, *names.CURSOR, *names.LAST_ID)
_CURSORS = (
    *names.CURSOR,
    *names.names("endcursor nextcursormark nextmarker nextpage nextoffset nextstart token lastid lastkey"),
)
_USUAL_CURSORS = ("cursor", "after", "_next", "next", "page_token", "pageToken")
_USUAL_LAST_IDS = ("starting_after", "after", "after_id", "since_id")
_USUAL_COUNTERS = names.names(
    "page offset skip start _page page[number] startIndex from pageNumber page_number p pageIndex "
    "pageNo pageNum page_no currentPage paged page[offset] pagination[page] $skip _start _offset startAt"
)
_COUNTER_BESIDE = {"limit": "offset", "numfound": "start", "timedout": "from", "kind": "startIndex"}
"""By a name in the answer, which gives away the program or the style."""
_SIZE_BESIDE = {
    "page": ("per_page", "limit", "page_size", "pageSize"),
    "_next": ("_size",),
    "_page": ("_limit", "_per_page"),
    "page[number]": ("page[size]",),
    "page[offset]": ("page[limit]",),
    "pageToken": ("pageSize", "maxResults"),
    "startIndex": ("maxResults",),
    "start": ("rows", "limit"),
    "from": ("size",),
    "pagination[page]": ("pagination[pageSize]",),
    "pagination[start]": ("pagination[limit]",),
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
    known = [*places(request, (*names.SIZE, *POSITIONS)), *filter(None, [search])]
    parents = (place.rpartition("/")[0] for place in known if not place.startswith("/path"))
    return place_in(next(parents, "/body" if request.body else "/query"), name)


def search_place(request: ApiRequest) -> str | None:
    """A query in a language of its own is a filter, and no words."""
    parameters = request.parameters()
    texts = {place: str(parameters[place]).replace("*:*", "") for place in places(request, names.SEARCH)}
    return next((place for place, text in texts.items() if not set(text) & set(":={(")), None)


def pagings(request: ApiRequest, first: ApiAnswer, search: str | None) -> Iterator[Paging]:
    """What the request has comes first, then what its answer names, then what is usual."""
    new, parameters = partial(beside, request, search=search), request.parameters()

    def counter(place: str) -> Paging:
        is_page = plain(request.name_of(place)) in (*names.PAGE, "number")
        return (ByPage if is_page else ByOffset)(place, 0, len(first.items))

    cursors = [fact for fact in first.facts if _is_cursor(fact) and first.more is not False][:2]
    own_cursors = places(request, (*names.CURSOR, *names.LAST_ID))
    yield from (ByCursor(place, fact.place) for fact in cursors for place in own_cursors[:1])
    own = places(request, (*names.PAGE, *names.OFFSET))
    yield from (counter(place) for place in own if as_number(parameters[place]) is not None)
    yield from (ByCursor(new(name), fact.place) for fact in cursors for name in _parameters_for(fact))
    yield from (counter(new(name)) for name in _echoed_counters(first))
    last = first.items[-1]
    key = next((key for key in ("cursor", "id", "_id") if isinstance(last, dict) and key in last), None)
    if key and (first.more or own_cursors):
        yield from (ByLastItem(place, key) for place in own_cursors or map(new, _USUAL_LAST_IDS))
    if any(fact.key.startswith("odata") for fact in first.facts):
        yield counter(new("$skip"))
    if "content-range" in first.page.headers:
        yield counter(new("offset"))
    yield from (counter(new(_COUNTER_BESIDE[fact.name])) for fact in first.named(_COUNTER_BESIDE))
    yield from (counter(new(name)) for name in _USUAL_COUNTERS[:2])
    # In another language, a counter is told only by where it stands on the first page.
    for fact in [fact for fact in first.own_numbers if as_number(fact.value) in (0, 1)][:2]:
        yield from (by(new(fact.key), 0, len(first.items)) for by in (ByPage, ByOffset))
    yield from (counter(new(name)) for name in _USUAL_COUNTERS)


def size_places(request: ApiRequest, first: ApiAnswer, second: ApiRequest, search: str | None) -> list[str]:
    """The request for the second page may have the size, and its way of paging goes with a name for it."""
    held, parameters = len(first.items), second.parameters()
    if own := [place for place in places(second, names.SIZE) if as_number(parameters[place]) == held]:
        return [place for place in own[:1] if second.name_of(place) != "$top"]
    echoes = (fact for fact in first.named(names.SIZE) if as_number(fact.value) == held)
    said = [fact.key for fact in echoes if fact.name not in names.COUNTS_TOO and "-" not in fact.key]
    position = next((second.name_of(place) for place in places(second, POSITIONS)), "")
    usual = _SIZE_BESIDE.get(position, ("limit", "page_size", "per_page"))
    if any(fact.key.startswith("hydra:") or fact.place == "/body/@type" for fact in first.facts):
        usual = ("itemsPerPage",)
    elif position == "page" and any(first.named(["previous"])):
        usual = ("page_size",)
    if position in _SIZE_BESIDE and not position.isalpha():
        # The answer names it without the prefix.
        said = [f"${name}" for name in said if position == "$skip" and name != "top"]
    return [beside(request, name, search) for name in dict.fromkeys((*said[:1], *usual))]


def _echoed_counters(first: ApiAnswer) -> Iterator[str]:
    for fact in first.named((*names.PAGE, *names.OFFSET, "number")):
        if as_number(fact.value) in (0, 1):
            yield (
                "page"
                if fact.name in ("currentpage", "number") or fact.place.startswith("/header")
                else fact.key
            )
            if fact.parent == "pagination":
                yield f"pagination[{fact.key}]"
            elif fact.key == "skip":
                yield "$skip"


def _is_cursor(fact: Fact) -> bool:
    is_named = fact.name in _CURSORS or fact.parent in ("next", "nextpage", "continue")
    is_named |= fact.name == "offset" and not str(fact.value).isdecimal()
    return is_named and fact.name != "startcursor" and type(fact.value) in (str, int) and bool(fact.value)


def _parameters_for(cursor: Fact) -> list[str]:
    """`nextPageToken` is sent back as `pageToken`, and `bookmark` as `bookmark`."""
    key = cursor.key.removeprefix("x-").replace("-", "_")
    bare = key[4:].lstrip("_") if key.lower().startswith("next") else key
    if cursor.name == "endcursor":
        return ["after", "cursor"]
    if not bare:
        return ["page", "_page", "offset", "_next"] if type(cursor.value) is int else list(_USUAL_CURSORS)
    usual = _USUAL_LAST_IDS[1:] if cursor.name == "lastid" else _USUAL_CURSORS[:2]
    return list(dict.fromkeys((bare[0].lower() + bare[1:], key, *usual)))
