"""All that is known about one list of an API, and how the rule file keeps it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from olera_scrapy.errors import UnreadableError
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.sources.api import names
from olera_scrapy.sources.api.answer import ApiAnswer, complaint
from olera_scrapy.sources.api.paging import Paging, paging_settings, read_paging, read_place
from olera_scrapy.sources.api.request import KEYS, ApiRequest, steps_of
from olera_scrapy.sources.entrance import require_data
from olera_scrapy.wrapper import Way

_KEYS = "records total search paging related partial page"
_HARMLESS = {*names.PAGE, *names.OFFSET, *names.CURSOR, *names.SIZE, *names.NO_FILTER}
_FILTER = re.compile(r"filter|where|refine|categor|genre|collection|^fq$|^tags?$")
# As in /authors/3/books and /categories/poetry.
_BRANCH = re.compile(r"/(?!api/|pages?/)[^/]+/\d+/[^/]|/(?:categor(?:y|ies)|genres?|tags?|subjects?)/[^/]")
_EVERYTHING = ("", "*", "*:*", "[]", "{}", None)


@dataclass(frozen=True)
class Endpoint:
    request: ApiRequest
    """For the first page, with nothing searched for."""
    records: str
    total: str | None = None
    search: str | None = None
    paging: Paging | None = None
    related: Mapping[str, str] = field(default_factory=dict)
    """For each key whose values are links or ids, the address of the list that they point into."""
    partial: bool = False
    """The catalogue may have records that this list would never show."""
    page: str | None = None
    """The page whose script sends the request."""
    kind: str = "json"
    """Or "xml"."""

    def answer(self, page: Reply) -> ApiAnswer:
        """Raises FetchError unless the page shows this list."""
        answer = ApiAnswer(sound(page, self.kind), self.records, self.total)
        answer.items  # noqa: B018 (it raises)
        return answer

    def way(self, why: str) -> Way:
        settings = {
            "page": self.page,
            **self.request.settings(),
            "records": self.records,
            "total": self.total,
            "search": self.search,
            "paging": self.paging and paging_settings(self.paging),
            "related": dict(self.related),
            "partial": self.partial,
        }
        return Way(self.kind, self.request.url, why, {key: value for key, value in settings.items() if value})

    @classmethod
    def load(cls, way: Way) -> Self:
        request, table = ApiRequest.load(way, _KEYS), way.table(f"{KEYS} {_KEYS}")
        return cls(
            request,
            table.text("records"),
            table.text("total") or None,
            read_place(table, "search", request),
            read_paging(table, request),
            {key: table.table("related").url(key) or "" for key in table.table("related").data},
            bool(table.get("partial", bool)),
            table.url("page"),
            way.kind,
        )


def sound(page: Reply, kind: str = "json") -> Reply:
    """Raises FetchError, in the server's own words if it has any, unless the page is data of that kind."""
    try:
        return require_data(page, kind)
    except FetchError as error:
        said = page.status >= 400 and is_json(page) and complaint(page)
        raise FetchError(f"{error} It says: {said}" if said else str(error)) from None


def is_json(page: Reply) -> bool:
    try:
        return page.kind == "json" and page.json is not None
    except UnreadableError:
        return False


def is_everything(value: object) -> bool:
    return value in _EVERYTHING


def is_filtered(request: ApiRequest, search: str | None = None, *, by_name: bool = False) -> bool:
    """A parameter of the address is taken for a filter unless it is known, and one of the body if it says so.

    `by_name` asks that of both.
    """
    secrets = request.secrets()
    for place, value in request.parameters().items():
        root, *steps = steps_of(place)
        if place == search or place in secrets or is_everything(value) or root in ("path", "header"):
            continue
        name = steps[0].partition("[")[0]
        if root == "query" and request.method == "GET" and not by_name:
            if not _HARMLESS.intersection(map(names.plain, (name, steps[-1]))):
                return True
        elif any(_FILTER.search(step.lower()) for step in steps):
            return True
    return bool(_BRANCH.search(urlsplit(request.url).path))
