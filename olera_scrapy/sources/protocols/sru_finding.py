"""From an address that answers by SRU to a version, a schema and a query that lists everything."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, urlsplit

from olera_scrapy.bibliographic.elements import name_of, records_in, text_in
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.source import Approach
from olera_scrapy.page import Page
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.protocols.answers import number_in, sound
from olera_scrapy.sources.protocols.reading import descriptions, extractor_for, format_of, is_readable
from olera_scrapy.sources.protocols.source import FoundProtocol, Unusable
from olera_scrapy.sources.protocols.sru import SruSource
from olera_scrapy.sources.protocols.sru_pages import VERSIONS, SruAnswer, SruSearch, base_of, request_url
from olera_scrapy.sources.protocols.sru_words import WordSource, naming_concept, word_query
from olera_scrapy.wrapper import Way

_EVERYTHING = "cql.allRecords=1"
_ANYWHERE = "cql.serverChoice"
_USUAL_SIZE, _LARGEST_SIZE = 100, 500
_MOST_TRIES = 16
_MARC = re.compile(r"marc(?:21|xml|xchange|$)|marc-?xml")
_DUBLIN_CORE = re.compile(r"(?<![a-z])(?:dc|dcx|dcterms)(?![a-z])|dublin")
_BAD_VERSION, _BAD_VALUE, _BAD_PARAMETER, _TOO_MANY = 5, 6, 8, 60
_BAD_SCHEMA = (66, 67)


@dataclass(frozen=True)
class Explanation:
    schemas: tuple[str, ...] = ()
    """Those that can be read, the best first."""
    indexes: tuple[str, ...] = ()
    size: int = _USUAL_SIZE

    def index(self, name: str) -> str:
        """The first with such a name, in any context set."""
        return next((it for it in self.indexes if re.fullmatch(rf"(?i)(?:[\w-]+\.)?(?:{name})", it)), "")


def saved_sru(entrance: Entrance, way: Way) -> Approach:
    table = way.table("version query schema page_size whole index")
    search = SruSearch(
        way.url or entrance.context.start,
        table.choice("version", (*VERSIONS, ""), ""),
        table.text("query") or ("" if table.text("index") else _EVERYTHING),
        table.text("schema"),
        table.number("page_size", 100_000) or _USUAL_SIZE,
    )
    index, is_whole = table.text("index"), bool(search.query and table.get("whole", bool))
    if index:
        return Approach(WordSource(entrance, search, index, is_whole=is_whole), way, says_all=True)
    return Approach(SruSource(entrance, search, is_whole=is_whole), way, says_all=True)


async def find_sru(entrance: Entrance, page: Reply, why: str) -> AsyncIterator[FoundProtocol]:
    asked, base, first = dict(parse_qsl(urlsplit(page.url).query)), base_of(page.url), SruAnswer(page)
    explained = _explanation(page)
    if explained is None:
        with suppress(FetchError):
            explained = _explanation(
                sound(await entrance.look(request_url(base, first.version, "explain", {})))[0]
            )
    explained = explained or Explanation()
    given = [asked["recordSchema"]] if "recordSchema" in asked else []
    schemas = list(dict.fromkeys([*given, *explained.schemas, "marcxml", "dc", ""]))
    index, concept = explained.index("title") or _ANYWHERE, naming_concept(entrance.context.domain)
    words = [word_query(index, word) for word in (concept.seeds[:5:2] if concept else ())]
    queries = [asked["query"]] if "query" in asked else [*_queries(explained), *words]
    search = SruSearch(base, first.version, queries[0], schemas[0], explained.size)
    search, answer = await _agree(entrance, search, schemas[1:], queries[1:])
    settings = {
        "version": search.version,
        "schema": search.schema,
        "page_size": search.size,
        "query": "" if search.query in words and "query" not in asked else search.query,
        "whole": _lists_everything(search.query, answer),
        "index": "" if "query" in asked else index,
    }
    approach = saved_sru(entrance, Way("sru", base, why, {key: it for key, it in settings.items() if it}))
    extractor = extractor_for(entrance, format_of(answer.page), answer.page)
    yield FoundProtocol(replace(approach, results=extractor), descriptions(answer.page))


def _explanation(page: Page) -> Explanation | None:
    """Its record is in ZeeRex."""
    if (explain := next(records_in(page, lambda it: name_of(it) == "explain"), None)) is None:
        return None
    offered = [
        (
            it.get("name") or it.get("identifier") or "",
            f"{it.get('identifier', '')} {it.get('name', '')}".lower(),
        )
        for it in explain.iterfind("{*}schemaInfo/{*}schema")
        if it.get("retrieve") != "false"
    ]
    schemas = [name for kind in (_MARC, _DUBLIN_CORE) for name, said in offered if kind.search(said)]
    names = explain.iterfind("{*}indexInfo/{*}index/{*}map/{*}name")
    indexes = (".".join(filter(None, (it.get("set"), text_in(it)))) for it in names)
    size = number_in(text_in(explain.find("{*}configInfo/{*}setting[@type='maximumRecords']")))
    return Explanation(tuple(schemas), tuple(indexes), min(size or _USUAL_SIZE, _LARGEST_SIZE))


def _queries(explained: Explanation) -> list[str]:
    """Ways to ask for everything, the surest first."""
    queries = [
        _EVERYTHING,
        f"{explained.index('all_?records')}=1",
        f"{_ANYWHERE}=*",
        f"{explained.index('title') or 'dc.title'}=*",
        f"{explained.index('id')}>0",
        f"{explained.index('date|year')}>0",
    ]
    return [query for query in dict.fromkeys(queries) if query[0] not in "=>"]


async def _agree(
    entrance: Entrance, search: SruSearch, schemas: list[str], queries: list[str]
) -> tuple[SruSearch, SruAnswer]:
    """Changes what the server objects to, until it gives records that can be read."""
    versions, faults = [it for it in (*VERSIONS, "") if it != search.version], []
    for _ in range(_MOST_TRIES):
        page = await entrance.look(search.url())
        if page.status in (400, 422, 500, 501) and page.kind != "xml":
            number, details, has_hits = None, "", False
            faults.append(f"{page.url} answers with status {page.status}.")
        elif is_readable(entrance, (answer := SruAnswer(sound(page)[0])).page):
            return search, answer
        else:
            said = next(iter(answer.diagnostics), None)
            number, details = (said.number, f"{said.details} {said.message}") if said else (None, "")
            has_hits = bool(answer.sent or answer.total)
            faults.append(answer.fault)
        is_too_many = number == _TOO_MANY or (number == _BAD_VALUE and "maximumrecords" in details.lower())
        if is_too_many and search.size > 10:
            search = replace(search, size=max(search.size // 2 if search.size <= 100 else 100, 10))
        elif number in (_BAD_VERSION, _BAD_PARAMETER) and versions:
            # The details name the highest version that it has. One that objects to a parameter wants neither.
            wanted = [
                it for it in versions if (it and it in details) or (not it and number == _BAD_PARAMETER)
            ]
            search = replace(search, version=(wanted or versions)[0])
            versions.remove(search.version)
        elif has_hits or number in _BAD_SCHEMA:
            if not schemas:
                raise Unusable(
                    f"{faults[-1]} Only MARCXML and Dublin Core are read. Ask the site's owner for one."
                )
            search = replace(search, schema=schemas.pop(0))
        elif queries:
            search = replace(search, query=queries.pop(0))
        else:
            break
    raise Unusable(f"{faults[0]} Give the address with a query that has hits, as in ?query=dc.title=garden.")


def _lists_everything(query: str, answer: SruAnswer) -> bool:
    """A server that knows no such index may search for the word "1" instead."""
    records = (data for record in answer.records for data in record.iterfind("{*}recordData"))
    # A record that is packed as a string has its tags in its text.
    texts = (re.sub("<[^<>]*>", " ", " ".join(map(str, record.itertext()))) for record in records)
    is_index = re.fullmatch(r"(?i)[\w.]*all_?records ?= ?1", query)
    return bool(is_index) and not all(re.search(r"\b1\b", text) for text in texts)
