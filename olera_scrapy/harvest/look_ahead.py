"""Opening a few of a list's links before believing or refusing it. Often only a record's own page tells."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from olera_scrapy.discovery import discover
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.offers import of_titles_alone
from olera_scrapy.discovery.own_pages import (
    Hit,
    borne_out,
    is_telling,
    linked_list,
    names_alike,
    show_records,
)
from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import is_cut
from olera_scrapy.domain.values import normalise, title_link
from olera_scrapy.errors import LearnError, LimitError
from olera_scrapy.forms import is_harmful_link
from olera_scrapy.harvest.background import activity, in_background
from olera_scrapy.harvest.channel import FetchError
from olera_scrapy.harvest.context import Context
from olera_scrapy.page import Page
from olera_scrapy.site import same_site
from olera_scrapy.wrapper import LearnedExtractor, RecordExtractor, offer_reader, offers_of

TRAINING_PAGES = 3
MOST_OPENED = 8
"""On a list that mixes records with other things."""

Fetch = Callable[[str], Awaitable[Page]]


@dataclass(frozen=True)
class Learned:
    results: LearnedExtractor
    detail: LearnedExtractor | None = None
    """None if the records' own pages say no more than the list."""


async def learn_with_own_pages(
    context: Context, lists: Sequence[Page], fetch: Fetch, queries: Sequence[str] = ()
) -> Learned:
    """Rules for these list pages and for the pages that they link to, of which it fetches 3, and 8 at most.

    Raises LearnError if neither show records of the domain. `fetch` may raise FetchError, and should keep
    its pages for their turn as detail pages.
    """
    domain, known, refusal = context.domain, Known((), context.domain), None
    with activity(context, "learning a rule"):
        try:
            results = await in_background(lambda: discover(lists, domain, queries=queries, single=False))
        except LearnError as error:
            refusal = error
            try:
                results = await in_background(lambda: linked_list(lists, domain, known, queries))
            except LearnError:
                raise error from None
    linked = linked_records(context, lists, results.extract) if context.options.details else {}
    opened, proven = await open_some(context, linked, fetch)
    # An index of people can pass for names with a creator each.
    shown = [
        domain.fields[name] for name in results.fields if domain.fields[name].kind not in ("url", "image")
    ]
    stands_alone = not opened or (any(map(is_telling, shown)) and len(shown) > 2)
    if not proven and (refusal or not stands_alone):
        if not opened:
            raise refusal or LearnError(f"Found no {domain.plural}.")
        name = str(opened[0].listed.get(domain.name_field, ""))[:60]
        raise LearnError(
            f"Found no {domain.plural}: there are records such as {name!r}, but neither the list nor "
            f"{len(opened)} of their own pages show that they are {domain.plural}.",
            "If they are, teach one with --field NAME=VALUE.",
        )
    try:
        return (
            await learn_from_hits(context, results, lists, proven or opened) if opened else Learned(results)
        )
    except (LearnError, LimitError):
        if refusal or not stands_alone:
            raise
        return Learned(results)


def link_of(context: Context, record: Record) -> str | None:
    """The address of a normalised record's own page, if that may be fetched."""
    url = title_link(record, context.domain)
    return url if url and same_site(context.start, url) and not is_harmful_link(url) else None


def linked_records(
    context: Context, lists: Iterable[Page], extract: Callable[[Page], list[Record]]
) -> dict[str, Record]:
    listed = (
        normalise(offers_of(one)[0], context.domain, page.base_url, page.charset)
        for page in lists
        for one in extract(page)
    )
    return {url: record for record in listed if (url := link_of(context, record))}


async def open_some(context: Context, linked: dict[str, Record], fetch: Fetch) -> tuple[list[Hit], list[Hit]]:
    """The pages that could be had, and those of them that show a record by themselves."""
    opened: list[Hit] = []
    proven: list[Hit] = []
    urls = list(linked)
    # Like stands beside like, so the first few may all be of another kind than the rest.
    step = max(1, len(urls) // TRAINING_PAGES)
    for tried, url in enumerate(list(dict.fromkeys([*urls[::step], *reversed(urls)]))[:MOST_OPENED], 1):
        with suppress(FetchError, LimitError):
            if (page := await fetch(url)).status == 200:
                opened.append(hit := Hit(linked[url], page))
                if await in_background(partial(show_records, [hit], context.domain)):
                    proven.append(hit)
        if tried == TRAINING_PAGES and len(opened) > 1 and not proven:
            # Several pages tell the template from the values, where one does not.
            together = await in_background(partial(show_records, opened, context.domain))
            proven = list(opened) if together else []
        if len(proven) >= TRAINING_PAGES or (tried >= TRAINING_PAGES and not proven):
            break
    return opened, proven


async def learn_from_hits(
    context: Context, results: LearnedExtractor, lists: Sequence[Page], hits: Sequence[Hit]
) -> Learned:
    """Raises LearnError if no rule reads the hits' pages."""
    domain = context.domain

    def learn() -> Learned:
        detail = discover([hit.page for hit in hits], domain, listed=[hit.listed for hit in hits])
        if not names_alike(detail, hits, domain):
            raise LearnError(f"The links lead to other {domain.plural} than the list names.")
        if (reader := offer_reader(results)) and reader.several:
            detail = of_titles_alone(detail)
        kept = borne_out(results, lists, detail, hits, domain)
        records = (record for page in lists for record in kept.extract(page))
        return Learned(kept, detail if says_more(detail, kept, records, domain) else None)

    with activity(context, "learning a rule for detail pages"):
        return await in_background(learn)


def has_the_offers(detail: RecordExtractor | None, results: RecordExtractor) -> bool:
    """Whether a title's offers are on its own page, and not in the list."""
    inside, listed = (bool(reader and reader.several) for reader in map(offer_reader, (detail, results)))
    return inside and not listed


def says_more(
    detail: RecordExtractor, results: RecordExtractor, records: Iterable[Record], domain: Domain
) -> bool:
    """Whether a detail page says more than any of these records of the list, as it showed them."""
    if set(detail.fields) - set(results.fields) or has_the_offers(detail, results):
        return True
    whole = {domain.name_field, domain.field_for("creator") or ""}.intersection(detail.fields)
    return any(
        is_bare(record, results, domain) or any(is_cut(record.get(name)) for name in whole)
        for record in records
    )


def is_bare(record: Record, results: RecordExtractor, domain: Domain) -> bool:
    """Whether it lacks all of several things that tell the list's records from a blog's other posts."""
    telling = {name for name in results.fields if name in domain.fields and is_telling(domain.fields[name])}
    return len(telling) > 1 and telling.isdisjoint(record)
