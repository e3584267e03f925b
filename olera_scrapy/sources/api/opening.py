"""From one request and its answer, or from what the rule has saved of them, to a way in."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from urllib.parse import urlsplit

from olera_scrapy.discovery import discover
from olera_scrapy.domain.text import as_list
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.errors import LearnError, LimitError
from olera_scrapy.forms import is_harmful_link
from olera_scrapy.harvest.background import activity, in_background
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.live_rule import KNOWN_RECORDS
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.source import Approach
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.sources.api.answer import ApiAnswer, find_list
from olera_scrapy.sources.api.client import Client
from olera_scrapy.sources.api.endpoint import Endpoint, is_filtered, sound
from olera_scrapy.sources.api.paging import linked
from olera_scrapy.sources.api.picking import Picker
from olera_scrapy.sources.api.related import Related, references
from olera_scrapy.sources.api.request import ApiRequest
from olera_scrapy.sources.api.roots import is_description
from olera_scrapy.sources.api.searching import SearchedSource
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.wrapper import PathExtractor, RecordExtractor, Way
from olera_scrapy.wrapper.paths.groups import FieldPath
from olera_scrapy.wrapper.paths.path import PathStep


async def read_list(
    entrance: Entrance, request: ApiRequest, answer: Reply, search: str | None = None
) -> tuple[Endpoint, RecordExtractor]:
    """Where the answer lists records, and what reads them. Raises LearnError if it lists none, and FetchError."""
    context, domain = entrance.context, entrance.context.domain
    kind = "xml" if answer.kind == "xml" else "json"
    if is_description(sound(answer, kind)):
        raise LearnError(f"{answer.url} describes an API.")
    results = entrance.rule.results if entrance.rule else await _learned(context, answer)
    try:
        names = [" ".join(as_list(record.get(domain.name_field))) for record in results.extract(answer)]
    except LimitError as error:
        raise FetchError(str(error)) from None
    if not (records := names and find_list(answer, names)):
        reader = "the site's rule reads" if entrance.rule else "was found"
        raise LearnError(f"{answer.url} has no list of {domain.plural} that {reader}.")
    return Endpoint(request, records, search=search, kind=kind), results


async def _learned(context: Context, page: Reply) -> RecordExtractor:
    known = [one.values for one in islice(context.stores.repository.listings(), KNOWN_RECORDS)]
    try:
        with activity(context, "learning a rule"):
            return await in_background(lambda: discover([page], context.domain, known=known, single=False))
    except LimitError as error:
        raise FetchError(str(error)) from None


async def approach_to(
    client: Client, endpoint: Endpoint, answer: Reply, results: RecordExtractor, why: str
) -> Approach:
    related, is_new = Related(client, endpoint.request, endpoint.related), not client.entrance.rule
    if is_new and (endpoint.request.method, endpoint.kind) == ("GET", "json"):
        endpoint, answer, results = await _with_related(client, related, endpoint, answer, results)
        results = await _with_own_addresses(client, endpoint.answer(answer), results)
    context = client.entrance.context
    if is_new and (unread := references(endpoint.answer(answer), context.domain, results.fields)):
        context.note(f"The API gives only links or ids for {', '.join(unread)}, which could not be followed.")
    picker = Picker(client, endpoint, answer)
    endpoint = await picker.pick()
    endpoint = replace(endpoint, partial=endpoint.partial or is_filtered(endpoint.request, endpoint.search))
    source = SearchedSource(client, endpoint, is_whole=picker.is_whole, related=related)
    return Approach(source, endpoint.way(why), results if is_new else None)


async def _with_related(
    client: Client, related: Related, endpoint: Endpoint, page: Reply, results: RecordExtractor
) -> tuple[Endpoint, Reply, RecordExtractor]:
    """If the records point to fields that they lack, and a rule then reads more. JSON:API sends those along."""
    context, first = client.entrance.context, endpoint.answer(page)
    unread = references(first, context.domain, results.fields)
    with suppress(FetchError, LearnError):
        if unread and any("relationships" in item for item in first.items if isinstance(item, dict)):
            request = endpoint.request.with_values({"/query/include": ",".join(unread)})
            fuller = replace(endpoint, request=request), (shown := sound(await client.ask(request)))
        else:
            for key, value in unread.items():
                await related.add(key, value)
            shown = await related.filled_in(first)
            fuller = replace(endpoint, related=related.collections), page
        if shown is not page and set((more := await _learned(context, shown)).fields) > set(results.fields):
            return *fuller, more
    related.collections = {}
    return endpoint, page, results


async def _with_own_addresses(client: Client, first: ApiAnswer, results: RecordExtractor) -> RecordExtractor:
    """A list may give little but ids, and leave the rest to /books/7. That becomes the records' link."""
    domain = client.entrance.context.domain
    url, lacking = field_of_kind(domain, "url"), set(map(domain.field_for, ("creator", "identifier")))
    lacking -= {None, *results.fields}
    if not (url and lacking and isinstance(results, PathExtractor)) or url in results.fields:
        return results
    group, own = results.paths[0], urlsplit(first.page.url)
    address = own._replace(path=re.sub(r"(/|\.json)?$", r"/{}\1", own.path, count=1), query="").geturl()
    way, things = FieldPath(((PathStep("id"),),), template=address), group.things(Embedded(first.page))
    links = way.values(*things[:1])
    if not links or not re.fullmatch(r"[\w-]+", str(things[0]["id"])) or is_harmful_link(links[0]):
        return results
    with suppress(FetchError, LearnError, LimitError):
        page = sound(await client.ask(linked(ApiRequest(first.page.url), links[0])))
        listed = [group.record(things[0])]
        detail = await in_background(lambda: discover([page], domain, single=True))
        name = domain.name_field
        if lacking & set(detail.fields) and [it.get(name) for it in detail.extract(page)] == [
            listed[0].get(name)
        ]:
            return replace(results, paths=(replace(group, fields={**group.fields, url: way}),))
    return results


async def saved_approach(entrance: Entrance, way: Way) -> Approach:
    """A list that had one page may have more by now, so its paging is looked for again."""
    endpoint, client = Endpoint.load(way), Client(entrance)
    saved = Approach(SearchedSource(client, endpoint), way)
    if endpoint.records and endpoint.paging:
        return saved
    try:
        answer = await client.ask(endpoint.request)
        found, results = await read_list(entrance, endpoint.request, answer)
        return await approach_to(client, replace(endpoint, records=found.records), answer, results, way.why)
    except (LearnError, FetchError) as error:
        if endpoint.records and endpoint.search:
            return saved
        if isinstance(error, FetchError):
            raise unreachable(error) from None
        raise Stop(Reason.NO_RECORDS, f"{error.cause} Correct or remove the rule's [source].") from None


def unreachable(error: FetchError) -> Stop:
    if isinstance(error, Refused) and error.kind == "robots":
        return Stop(Reason.ROBOTS, f"{error} Ask the site's owner for access.")
    return Stop(Reason.UNREACHABLE, str(error))
