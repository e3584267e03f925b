"""Where a source can be asked for one book: a form's box, an API's parameter, an SRU index."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from olera_scrapy.domain import Domain
from olera_scrapy.forms import Dimension
from olera_scrapy.harvest.channel import FetchError
from olera_scrapy.harvest.source import Approach, Count, Visit
from olera_scrapy.planner import Query, Step
from olera_scrapy.sources.api.searching import SearchedSource
from olera_scrapy.sources.protocols.sru_words import WordSource, word_query
from olera_scrapy.sources.search.searcher import Searcher
from olera_scrapy.sources.search.source import SearchSource

ISBN, ANY, TITLE = "isbn", "any", "title"
GUESS = "guess"
"""A parameter that may not exist."""
_SRU_ISBNS = ("bath.isbn", "dc.identifier")

Send = Callable[[str, int, str | None, Count], Awaitable[Visit]]
"""Fetches a page by the text asked, its number, and what the page before gave."""


@dataclass(frozen=True)
class LookupBox:
    form: str
    name: str
    takes: str
    """What its label or name promises. Only its answers can prove it."""
    send: Send = field(compare=False)


async def boxes_of(approach: Approach, domain: Domain) -> list[LookupBox]:
    """None if the source can only be read. It must be open."""
    source = approach.source
    if isinstance(source, SearchSource):
        return form_boxes(source, domain)
    if isinstance(source, SearchedSource):
        places = {source.place_of("isbn"): GUESS}
        with suppress(FetchError):
            places[await source.search_place()] = ANY
        return [
            LookupBox("api", place.rpartition("/")[2], takes, partial(_send_to_api, source, place))
            for place, takes in places.items()
        ]
    if isinstance(source, WordSource):
        indexes = {source.index: TITLE, **dict.fromkeys(_SRU_ISBNS, ISBN), "cql.serverChoice": ANY}
        return [
            LookupBox("sru", index, takes, partial(_send_by_sru, source, index))
            for index, takes in indexes.items()
        ]
    return []


def form_boxes(source: SearchSource, domain: Domain) -> list[LookupBox]:
    """A box is of no use if another field must be filled too, as that leaves out a part of the stock."""
    return [
        LookupBox(searcher.form.key, box.name, takes, partial(_send_form, searcher, box.name))
        for searcher in source.searchers
        for box in searcher.form.dimensions
        if not box.choices and not box.bound and (takes := _takes(box, domain))
        if not any(
            other.required and other is not box and not (box.control and other.control == box.control)
            for other in searcher.form.dimensions
        )
    ]


def _takes(box: Dimension, domain: Domain) -> str | None:
    concept = None if box.is_unknown else domain.concepts.get(box.concept or "")
    if concept is None:
        return ANY
    if len(concept.fields) > 1:
        return ANY if {ISBN, TITLE}.intersection(concept.fields) else None
    return next((name for name in concept.fields if name in (ISBN, TITLE)), None)


async def _send_form(
    searcher: Searcher, name: str, text: str, number: int, following: str | None, count: Count
) -> Visit:
    values = ((name, text),) if text else ()
    return await searcher.visit(Step(Query(searcher.form.key, values), number), following, count)


async def _send_to_api(
    source: SearchedSource, place: str, text: str, _: int, following: str | None, __: Count
) -> Visit:
    return await source.ask({place: text} if text else {}, following)


async def _send_by_sru(
    source: WordSource, index: str, text: str, _: int, following: str | None, __: Count
) -> Visit:
    query = word_query(index, text) if text else source.search.query
    return await source.page_of(replace(source.search, query=query), int(following or 1))
