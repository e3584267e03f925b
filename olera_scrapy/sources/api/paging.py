"""The ways from one page of an API to the next. A step between them is text, for the ledger."""

import json
import re
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, NamedTuple
from urllib.parse import urlsplit

from olera_scrapy.forms import is_harmful_link
from olera_scrapy.harvest.channel import Refused
from olera_scrapy.page import join_url
from olera_scrapy.sources.api.answer import ApiAnswer, as_number
from olera_scrapy.sources.api.names import OFFSET, PAGE, plain
from olera_scrapy.sources.api.request import ApiRequest
from olera_scrapy.wrapper.rulefile.table import TomlTable

USUAL_LIMIT = 100
"""Few APIs allow larger pages."""
_LARGE_PAGES = (120, 128, 150, 200, 250, 256, 300, 500, 1000, 2000, 2500, 5000, 10_000)
_MOST = 10**6
_USUAL_CAP = 1000


class Next(NamedTuple):
    step: str
    confirms_end: bool = False
    """The list seems to be over, so this page should be empty, refused, or the last one again."""


@dataclass(frozen=True)
class ByLink:
    by: ClassVar[str] = "link"

    def following(self, answer: ApiAnswer, step: str | None) -> Next | None:
        if answer.more is False or not answer.link:
            return None
        path, _, query = answer.link.partition("?")
        # Some links are relative to the API's root, and not to the list.
        is_same = urlsplit(answer.page.url).path.rstrip("/").endswith(f"/{path}")
        url = join_url(answer.page.url, f"?{query}" if is_same else answer.link)
        return Next(ApiRequest(url).hiding(ApiRequest(answer.page.url).blanks()).url) if url else None

    def past(self, step: str, size: int) -> str | None:
        """The step after that of a page which could not be read, if its link counts pages or records."""
        request = ApiRequest(step)
        for place, value in request.parameters().items():
            name, number = plain(request.name_of(place)), as_number(value)
            if place.startswith("/query/") and number and name in (*PAGE, *OFFSET):
                return request.with_values({place: number + (1 if name in PAGE else size)}).url
        return None

    def request(self, first: ApiRequest, step: str) -> ApiRequest:
        request = linked(first, step)
        if urlsplit(request.url).path != urlsplit(first.url).path and is_harmful_link(request.url):
            raise Refused("offsite", f"{request.url}, which may change something, is not followed.")
        return request


@dataclass(frozen=True)
class ByCursor:
    by: ClassVar[str] = "cursor"
    parameter: str
    cursor: str
    """Its place in an answer."""

    def following(self, answer: ApiAnswer, step: str | None) -> Next | None:
        cursor = answer.value(self.cursor)
        return None if answer.more is False or not cursor or cursor == -1 else Next(json.dumps(cursor))

    def request(self, first: ApiRequest, step: str) -> ApiRequest:
        return first.with_values({self.parameter: json.loads(step)})


@dataclass(frozen=True)
class ByLastItem(ByCursor):
    """The cursor is a key of the page's last item."""

    by: ClassVar[str] = "last"

    def following(self, answer: ApiAnswer, step: str | None) -> Next | None:
        last = answer.items[-1] if answer.items else None
        cursor = last.get(self.cursor) if isinstance(last, dict) else None
        return None if answer.more is False or cursor is None else Next(json.dumps(cursor))


@dataclass(frozen=True)
class ByOffset:
    by: ClassVar[str] = "offset"
    parameter: str
    first: int = 0
    size: int = 0
    """How many records a full page holds."""

    def following(self, answer: ApiAnswer, step: str | None) -> Next | None:
        pages, seen = json.loads(step or "[0, 0]")
        pages, seen, total = pages + 1, seen + len(answer.items), answer.total
        further = json.dumps([pages, seen])
        if answer.more is not None or not answer.items:
            return Next(further) if answer.more and answer.items else None
        if total is None:
            return None if answer.pages == pages else Next(further, len(answer.items) < self.size)
        if seen < total:
            return Next(further)
        return Next(further, True) if seen > total or may_be_cap(total) else None

    def past(self, step: str, total: int | None) -> str | None:
        """The step after that of a page which could not be read."""
        pages, seen = json.loads(step)
        return None if total and seen + self.size >= total else json.dumps([pages + 1, seen + self.size])

    def request(self, first: ApiRequest, step: str) -> ApiRequest:
        return first.with_values({self.parameter: self.first + json.loads(step)[1]})


@dataclass(frozen=True)
class ByPage(ByOffset):
    by: ClassVar[str] = "page"

    def request(self, first: ApiRequest, step: str) -> ApiRequest:
        return first.with_values({self.parameter: self.first + json.loads(step)[0]})


Paging = ByLink | ByCursor | ByOffset


def may_be_cap(count: int) -> bool:
    """Search engines stop listing, and often counting, at such a number."""
    return count > 0 and count % _USUAL_CAP == 0


def may_be_page_size(count: int) -> bool:
    return count in _LARGE_PAGES or (count <= USUAL_LIMIT and (count % 5 == 0 or count % 4 == 0))


def linked(request: ApiRequest, link: str) -> ApiRequest:
    """The request that follows a link of its answer.

    A server behind a proxy names the scheme, host and path that it was asked by, and may forget the key.
    """
    own, other = urlsplit(request.url), urlsplit(re.sub(r"\{[?&].*", "", link))
    path = own.path if other.path.strip("/") and own.path.endswith(other.path) else other.path
    following = ApiRequest(own._replace(path=path, query=other.query).geturl(), headers=request.headers)
    parameters, has = request.parameters(), following.parameters()
    kept = [place for place in (*request.blanks(), "/query/format") if place.startswith("/query/")]
    return following.with_values({at: parameters[at] for at in kept if at in parameters and at not in has})


def paging_settings(paging: Paging) -> dict[str, Any]:
    return {"by": paging.by, **asdict(paging)}


def read_paging(source: TomlTable, request: ApiRequest) -> Paging | None:
    if "paging" not in source.data:
        return None
    table = source.table("paging", "by parameter cursor first size")
    by = table.choice("by", (ByLink.by, ByCursor.by, ByLastItem.by, ByOffset.by, ByPage.by), ByLink.by)
    if by == ByLink.by:
        return ByLink()
    if not (parameter := read_place(table, "parameter", request)):
        table.fail("parameter", 'is missing. Write it as "/query/page"')
    if by in (ByOffset.by, ByPage.by):
        counted = ByPage if by == ByPage.by else ByOffset
        return counted(parameter, table.number("first", _MOST), table.number("size", _MOST))
    if not table.text("cursor"):
        table.fail("cursor", 'is missing. Write it as "/body/next"')
    return (ByCursor if by == ByCursor.by else ByLastItem)(parameter, table.text("cursor"))


def read_place(table: TomlTable, key: str, request: ApiRequest) -> str | None:
    if place := table.text(key):
        try:
            request.with_values({place: 1})
        except LookupError:
            table.fail(key, 'is no place in the request. Write it as "/query/NAME" or "/body/NAME"')
    return place or None
