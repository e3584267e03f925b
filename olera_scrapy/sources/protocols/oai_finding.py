"""From an address that answers by OAI-PMH to its list of records."""

from collections.abc import AsyncIterator
from contextlib import suppress
from urllib.parse import parse_qsl, urlsplit

from olera_scrapy.bibliographic.elements import text_at
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.source import Approach
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.protocols.answers import sound
from olera_scrapy.sources.protocols.oai import OaiSource
from olera_scrapy.sources.protocols.oai_pages import OaiAnswer, base_of, request_url
from olera_scrapy.sources.protocols.reading import (
    DUBLIN_CORE,
    MARC,
    descriptions,
    extractor_for,
    format_of,
    is_readable,
)
from olera_scrapy.sources.protocols.source import FoundProtocol, Unusable
from olera_scrapy.wrapper import Way

_REQUIRED = "oai_dc"
_SETTINGS = {
    "format": "metadataPrefix",
    "set": "set",
    "from": "from",
    "until": "until",
    "identifier": "identifier",
}
_TELLING = ("name", "author", "isbn", "publisher", "datePublished")
_FAIR_PAGE = 50


def saved_oai(entrance: Entrance, way: Way) -> Approach:
    table = way.table(" ".join(_SETTINGS))
    given = {argument: text for key, argument in _SETTINGS.items() if (text := table.text(key))}
    arguments, extractor = {"metadataPrefix": _REQUIRED} | given, extractor_for(entrance, DUBLIN_CORE)
    source = OaiSource(entrance, way.url or entrance.context.start, arguments, extractor)
    return Approach(source, way, says_all=True)


async def find_oai(entrance: Entrance, page: Reply, why: str) -> AsyncIterator[FoundProtocol]:
    asked = dict(parse_qsl(urlsplit(page.url).query))
    narrowing: dict[str, str] = {name: asked[name] for name in ("set", "from", "until") if name in asked}
    if asked.get("verb") == "GetRecord" and "identifier" in asked:
        narrowing = {"identifier": asked["identifier"]}
    base, verb = base_of(page.url), "GetRecord" if "identifier" in narrowing else "ListRecords"
    named = [asked["metadataPrefix"]] if "metadataPrefix" in asked else []
    answers: dict[str, OaiAnswer] = {}
    fault = FetchError()
    for prefix in dict.fromkeys([*(named or await _marc_prefixes(entrance, base)), _REQUIRED]):
        url = request_url(base, verb, {"metadataPrefix": prefix, **narrowing})
        try:
            answer = OaiAnswer(sound(await entrance.look(url))[0])
        except FetchError as error:
            fault = error
            continue
        is_blank = answer.token and all(header.is_deleted for header in answer.headers)
        if is_blank or is_readable(entrance, answer.page):
            answers[prefix] = answer
            if named or _is_fair(answer):
                break
        else:
            said = answer.fault if answer.error else f"{url} holds no record that could be read."
            fault = Unusable(f"{said} Check the address, and any set or dates in it.")
    if not answers:
        raise fault
    prefix = max(answers, key=lambda it: _worth(answers[it], answers))
    arguments, first = {"metadataPrefix": prefix, **narrowing}, answers[prefix].page
    source = format_of(first) if descriptions(first) else MARC if "marc" in prefix.lower() else DUBLIN_CORE
    extractor = extractor_for(entrance, source, first)
    settings = {key: arguments[argument] for key, argument in _SETTINGS.items() if argument in arguments}
    way = Way("oai", base, why, settings)
    approach = Approach(OaiSource(entrance, base, arguments, extractor), way, extractor, says_all=True)
    yield FoundProtocol(approach, descriptions(first))


async def _marc_prefixes(entrance: Entrance, base: str) -> list[str]:
    with suppress(FetchError):
        answer = OaiAnswer(sound(await entrance.look(request_url(base, "ListMetadataFormats")))[0])
        for offered in answer.root.iterfind("{*}*/{*}metadataFormat"):
            said = (text_at(offered, "metadataNamespace") + text_at(offered, "schema")).lower()
            if "marc21" in said or "marcxchange" in said:
                return [text_at(offered, "metadataPrefix")]
    return []


def _fullness(answer: OaiAnswer) -> float:
    records = descriptions(answer.page)
    return sum(term in record for record in records for term in _TELLING) / max(len(records), 1)


def _is_fair(answer: OaiAnswer) -> bool:
    """MARC that was made from Dublin Core may say less than that."""
    return _fullness(answer) > len(_TELLING) - 1 and (len(answer.headers) >= _FAIR_PAGE or not answer.token)


def _worth(answer: OaiAnswer, answers: dict[str, OaiAnswer]) -> tuple[bool, bool]:
    """Of formats that say about as much, one whose pages are not much shorter."""
    fullest = max(map(_fullness, answers.values()))
    longest = max(len(other.headers) for other in answers.values())
    return _fullness(answer) > fullest - 0.5, 2 * len(answer.headers) > longest
