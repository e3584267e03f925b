"""One answer of an API: its list of records, and what it says around that list about the rest."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

from olera_scrapy.domain.text import folded_words
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.page import Page
from olera_scrapy.sources.api.names import names, plain
from olera_scrapy.sources.api.request import place_in, steps_of
from olera_scrapy.wrapper.paths.path import PathStep, ends_empty

_DEEPEST = 8
_MOST_BRANCHES = 50
_LONGEST_COMPLAINT = 200
_TOTAL = names(
    "totalcount totalitems totalresults totalhits totalelements totalrecords totalentries totalrows totaldocs "
    "totalsize totalitemcount totalresultcount totalmatches nbhits numfound filteredtablerowscount "
    "recordsfiltered estimatedtotalhits numbermatched"
)
# These may as well count the page.
_COUNT = names(
    "total found count resultcount resultscount numresults hitcount itemcount hits matches results"
)
_PAGES = names("totalpages nbpages pagecount numpages lastpage pages")
_MORE = names("hasnextpage hasnext hasmore hasmorepages hasmoreresults moreresults more truncated")
_LAST = names("islastpage islast lastpage last")
_NEXT = names("next nexturl nextlink nextpageurl nextpagelink nextpage nexturi nextpageuri nexthref")
_ADDRESS = names("href url uri link id text")
_ASIDE = re.compile(r"facet|aggregation|aggs|shards|highlight|suggest|context|stats")
_OF_THE_ANSWER = re.compile(
    r"status|code|version|time|took|ms$|duration|elapsed|date|year|score|id$|^v$|^ok$"
)
_ENVELOPE = re.compile(r"meta|pag|info|summary|count|total|search|head|response|result|cursor|link|nav")
_FLAGS = {"true": True, "false": False}
_LINK = re.compile(r"<([^<>]*)>([^<]*)")
_RELATION = re.compile(r"""\brel\s*=\s*(?:"([^"]*)"|'?([^\s,;']+))""", re.IGNORECASE)
_URL = re.compile(r"https?://|\.{0,2}/[^+=]*(?:\?|$)|[\w./-]*\?\S*=|[\w./-]+\.json$")


class Fact(NamedTuple):
    place: str
    parent: str
    name: str
    value: Any

    @property
    def key(self) -> str:
        """The name as it is written, without the sign of an attribute."""
        return steps_of(self.place)[-1].removeprefix("@")


@dataclass(frozen=True)
class ApiAnswer:
    """Places are as in a request, and start with `body` or `header`."""

    page: Reply
    records: str
    """The place of the list."""
    total_at: str | None = None

    @cached_property
    def items(self) -> list[Any]:
        """Raises FetchError if the answer is a complaint, or has no such list and does not count 0."""
        items = found = at(data := data_of(self.page), self.records)
        if isinstance(found, dict):
            items = [found] if self.page.kind == "xml" else list(found.values())
        elif self.page.kind == "xml" and ends_empty(tuple(map(PathStep, steps_of(self.records)[1:])), data):
            items = []
        is_list = isinstance(items, list)
        # GraphQL sends what it could get beside its errors.
        if (said := complaint(self.page)) and not (is_list and any(items)):
            raise FetchError(f"{self.page.url} answers with an error: {said}")
        if not is_list and self.total != 0 and self.more is not False:
            raise FetchError(
                f"{self.page.url} has no list at {self.records}. If the API has changed, remove the rule."
            )
        return items if is_list else []

    @cached_property
    def fingerprints(self) -> list[str]:
        """Of each item, without the score or rank that a search gives it."""
        texts = (json.dumps(_lasting(item), sort_keys=True) for item in self.items)
        return [blake2b(text.encode(), digest_size=8).hexdigest() for text in texts]

    @cached_property
    def facts(self) -> list[Fact]:
        """The single values outside the list, the nearest first."""
        own = steps_of(self.records)

        def distance(fact: Fact) -> tuple[int, int]:
            steps = steps_of(fact.place)
            return -sum(own[:n] == steps[:n] for n in range(len(steps))), len(steps)

        body = sorted(_facts(data_of(self.page), "/body", "", "", self.records), key=distance)
        return [*body, *_header_facts(self.page)]

    def named(self, wanted: Collection[str]) -> Iterator[Fact]:
        return (fact for fact in self.facts if fact.name in wanted)

    def value(self, place: str | None) -> Any:
        return next((fact.value for fact in self.facts if fact.place == place), None)

    def number(self, wanted: Collection[str]) -> int | None:
        return next((n for fact in self.named(wanted) if (n := as_number(fact.value)) is not None), None)

    @property
    def total(self) -> int | None:
        return as_number(self.value(self.total_at))

    def find_total(self) -> str | None:
        """The place of the list's size, on a first page."""
        held = len(self.items)
        for name in (*_TOTAL, *_COUNT):
            for fact in self.named([name]):
                least = held if name in _TOTAL else held + 1
                if (as_number(fact.value) or 0) >= least and self._is_about_list(fact):
                    return fact.place
        return None

    def _is_about_list(self, fact: Fact) -> bool:
        """Another list in the same answer has a total too."""
        own, steps = steps_of(self.records), steps_of(fact.place)[:-1]
        aside = (plain(step) for n, step in enumerate(steps) if n and steps[: n + 1] != own[: n + 1])
        return fact.parent != "pages" and all(map(_ENVELOPE.search, aside))

    @property
    def own_numbers(self) -> list[Fact]:
        """Those that may describe the list, under whatever name."""
        facts = (it for it in self.facts if it.place.startswith("/body") and _is_count(it.value))
        return [it for it in facts if not _OF_THE_ANSWER.search(it.name) and self._is_about_list(it)]

    @property
    def counts_itself(self) -> bool:
        return self.number(_COUNT) == len(self.items)

    @property
    def pages(self) -> int | None:
        return self.number(_PAGES)

    @property
    def more(self) -> bool | None:
        """What a flag says."""
        flags = (fact for fact in self.named((*_MORE, *_LAST)) if isinstance(fact.value, bool))
        # A list that is not cut short may still have a next page.
        said = (
            fact.value == (fact.name in _MORE) for fact in flags if fact.value or fact.name != "truncated"
        )
        return next(said, None)

    @property
    def link(self) -> str | None:
        """To the next page, as it is written."""
        return self.link_to(_NEXT)

    def link_to(self, relations: Collection[str]) -> str | None:
        texts = (fact.value for fact in self.named(relations) if isinstance(fact.value, str))
        return next((text for text in texts if _URL.match(text)), None)

    @property
    def has_no_next(self) -> bool:
        """Whether it has a place for the way to a next page, and that is empty."""
        nexts = [fact.value for fact in self.facts if fact.name.startswith("next")]
        return self.more is False or (bool(nexts) and not any(nexts))


def data_of(page: Page) -> Any:
    """It is shared, so do not change it. Raises UnreadableError."""
    return Embedded(page)["xml"] if page.kind == "xml" else page.json


def as_number(value: Any) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,15}", value):
        return int(value)
    return value if type(value) is int and 0 <= value < 2**31 else None


def _is_count(value: Any) -> bool:
    return (number := as_number(value)) is not None and number < 10**7


def complaint(page: Page) -> str | None:
    """What an error object says."""
    if not isinstance(data := data_of(page), dict):
        return None
    if page.kind == "xml" and isinstance(root := next(iter(data.values())), dict):
        data = root | data
    said = next((data[key] for key in ("error", "errors", "Error", "fault") if data.get(key)), None)
    has_failed = False in (data.get("ok"), data.get("success")) or data.get("status") in ("error", "fail")
    if not said and (has_failed or page.status >= 400):
        said = data.get("message") or data.get("detail") or data
    return (said if isinstance(said, str) else json.dumps(said))[:_LONGEST_COMPLAINT] if said else None


def header_links(page: Page) -> Iterator[tuple[str, str, str]]:
    """The relation, address and parameters of each link in the Link header (RFC 8288)."""
    for url, parameters in _LINK.findall(page.headers.get("link", "")):
        if found := _RELATION.search(parameters):
            yield from ((one, url, parameters) for one in (found[1] or found[2] or "").lower().split())


def find_list(page: Page, record_names: Sequence[str]) -> str | None:
    """The place of the list that holds the records with these names."""
    wanted = {word for name in record_names[:3] for word in folded_words(name)}
    best: tuple[tuple[int, bool, int], str] | None = None
    for place, items in _lists(data_of(page), "/body"):
        if page.kind == "xml" and isinstance(items, dict):
            continue
        rank = abs(len(items) - len(record_names)), isinstance(items, dict), -place.count("/")
        if best is None or rank < best[0]:
            shown = set(folded_words(" ".join(texts_in(items))))
            best = (rank, place) if 2 * len(wanted & shown) > len(wanted) else best
    return best[1] if best else None


def largest_list(page: Page) -> str:
    return max(_lists(page.json, "/body"), key=lambda found: len(found[1]), default=("/body",))[0]


def _lists(node: Any, place: str) -> Iterator[tuple[str, Any]]:
    """A table of records by their ids is a list too."""
    if not isinstance(node, dict | list) or not node or place.count("/") > _DEEPEST:
        return
    children = list(node.items() if isinstance(node, dict) else enumerate(node))
    is_nested = [isinstance(child, dict | list) for _, child in children]
    if any(is_nested) if isinstance(node, list) else all(is_nested) and len(node) > 1:
        yield place, node
    for name, child in children[:_MOST_BRANCHES]:
        yield from _lists(child, place_in(place, name))


def texts_in(node: Any) -> Iterator[str]:
    stack = [node]
    while stack:
        if isinstance(node := stack.pop(), dict | list):
            stack += node.values() if isinstance(node, dict) else node
        else:
            yield str(node)


def _lasting(item: Any) -> Any:
    if not isinstance(item, dict):
        return item
    return {key: value for key, value in item.items() if not re.search("score|rank|position", key.lower())}


def at(node: Any, place: str) -> Any:
    """A list that is written as null is empty."""
    for step in steps_of(place)[1:]:
        if isinstance(node, list) and step.isdecimal() and int(step) < len(node):
            node = node[int(step)]
        elif isinstance(node, dict) and step in node:
            node = node[step]
        else:
            return None
    return [] if node is None and place != "/body" else node


def _facts(node: Any, place: str, parent: str, name: str, records: str) -> Iterator[Fact]:
    leads_to_list = records.startswith(f"{place}/")
    if place == records or (not leads_to_list and (_ASIDE.search(name) or place.count("/") > _DEEPEST)):
        return
    if isinstance(node, dict):
        for key, child in node.items():
            own = plain(key)
            # {"next": {"href": ...}} and {"total": {"value": ...}} go by the outer name.
            is_inner = (own in _ADDRESS and name in (*_NEXT, "first", "prev")) or (own, name) == (
                "value",
                "total",
            )
            yield from _facts(
                child, place_in(place, key), *((parent, name) if is_inner else (name, own)), records
            )
        yield from _link_fact(node, place, name)
    elif isinstance(node, list):
        for number, child in enumerate(node[:_MOST_BRANCHES]):
            at = place_in(place, number)
            if records.startswith(f"{at}/"):
                yield from _facts(child, at, parent, name, records)
            elif isinstance(child, dict):
                yield from _link_fact(child, at, name)
    else:
        yield Fact(place, parent, name, _FLAGS.get(node, node))


def _link_fact(node: dict[str, Any], place: str, parent: str) -> Iterator[Fact]:
    own = {key.removeprefix("@"): value for key, value in node.items()}
    if isinstance(rel := own.get("rel", own.get("relation")), str):
        yield Fact(place, parent, plain(rel), own.get("href", own.get("url")))


def _header_facts(page: Page) -> Iterator[Fact]:
    for relation, url, _ in header_links(page):
        yield Fact(place_in("/header/link", relation), "link", plain(relation), url)
    for name, value in page.headers.items():
        if name == "content-range" and not value.startswith("bytes"):
            yield Fact("/header/content-range", "", "totalcount", value.rpartition("/")[2])
        else:
            yield Fact(place_in("/header", name), "", plain(name), _FLAGS.get(value.lower(), value))
