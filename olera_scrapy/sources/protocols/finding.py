"""Finding a protocol at the user's URL, or by a link from it."""

import re
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from itertools import islice

from olera_scrapy.bibliographic.opds import read_feed
from olera_scrapy.domain.prices import CURRENCY
from olera_scrapy.errors import LimitError
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.options import LOGIN_ADVICE
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.source import Approach
from olera_scrapy.page import join_url
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.protocols import oai_pages, sru_pages
from olera_scrapy.sources.protocols.answers import sound
from olera_scrapy.sources.protocols.oai_finding import find_oai, saved_oai
from olera_scrapy.sources.protocols.opds import ACCEPT
from olera_scrapy.sources.protocols.opds_finding import find_opds, saved_opds
from olera_scrapy.sources.protocols.signs import hinted_by, linked_from, spoken_by
from olera_scrapy.sources.protocols.source import FoundProtocol, Unusable
from olera_scrapy.sources.protocols.sru_finding import find_sru, saved_sru
from olera_scrapy.wrapper import reads_data
from olera_scrapy.wrapper.rulefile.way import KINDS

_FINDERS = {"opds": find_opds, "sru": find_sru, "oai": find_oai}
_SAVED = {"opds": saved_opds, "sru": saved_sru, "oai": saved_oai}
_MOST_LINKS = 3
_FEW_LINKS = 10
_PRICE = re.compile(rf"{CURRENCY} ?\d{{1,6}}[.,]\d\d\b|\d[.,]\d\d ?{CURRENCY}")


async def protocol_approaches(
    entrance: Entrance, kinds: Collection[str], poorer: list[Approach]
) -> AsyncIterator[Approach]:
    """`poorer` gets the linked ones that may say less than the site's pages, to be tried after those."""
    if not (wanted := [kind for kind in _FINDERS if kind in kinds]):
        return
    if entrance.saved:
        yield _SAVED[entrance.saved.kind](entrance, entrance.saved)
        return
    if entrance.rule and not reads_data(entrance.rule.results):
        return
    start, is_named = await entrance.start(), len(kinds) == 1
    if found := await _speaker(entrance, start, wanted, is_named=is_named):
        async for approach in _insisting(entrance, *found):
            yield approach
        return
    links = (link for link in dict.fromkeys(linked_from(start)) if link[0] in wanted)
    guesses = [(wanted[0], join_url(start.url, f"/{wanted[0]}") or "")] if is_named else []
    for kind, url in islice(dict.fromkeys([*links, *guesses]), _MOST_LINKS):
        try:
            if not (found := await _speaker(entrance, await entrance.look(url), [kind], is_named=True)):
                continue
            why = "It has the usual address." if (kind, url) in guesses else "The start page links to it."
            async for finding in _FINDERS[kind](entrance, sound(found[1])[0], why):
                if not is_named and not _is_as_good(entrance, finding, start):
                    poorer.append(finding.approach)
                    break
                yield finding.approach
        except (FetchError, LimitError) as error:
            entrance.context.note(f"{KINDS[kind]} is not used: {error}")


async def _speaker(
    entrance: Entrance, page: Reply, kinds: Collection[str], *, is_named: bool
) -> tuple[str, Reply] | None:
    """The protocol at this page's address, with an answer in it."""
    if spoken := spoken_by(page):
        return (spoken, page) if spoken in kinds else None
    if page.status == 401 and "opds-authentication" in page.headers.get("content-type", "") and not is_named:
        raise Stop(Reason.LOGIN, f"The catalogue at {page.url} asks for a login. {LOGIN_ADVICE}")
    for kind in (it for it in kinds if is_named or it in hinted_by(page)):
        with suppress(FetchError):
            if kind == "opds":
                answer = page if page.kind != "html" else await entrance.fetch(page.url, headers=ACCEPT)
                if answer.status < 400 and read_feed(sound(answer)[0]):
                    entrance.seen[answer.url] = answer
                    return kind, answer
            elif spoken_by(answer := await entrance.look(_greeting(kind, page.url))) == kind:
                # What the user's address narrows the harvest to still holds.
                return kind, Reply(answer.html, page.url, answer.status)
    return None


def _greeting(kind: str, url: str) -> str:
    if kind == "oai":
        return oai_pages.request_url(url, "ListMetadataFormats")
    return sru_pages.request_url(sru_pages.base_of(url), "1.2", "explain", {})


async def _insisting(entrance: Entrance, kind: str, page: Reply) -> AsyncIterator[Approach]:
    """The user's URL is of this protocol, so no other way is left."""
    try:
        async for finding in _FINDERS[kind](
            entrance, sound(page)[0], f"The address answers by {KINDS[kind]}."
        ):
            yield finding.approach
    except FetchError as error:
        if isinstance(error, Refused) and error.kind == "robots":
            raise Stop(Reason.ROBOTS, f"{error} Ask the site's owner for access.") from None
        raise Stop(
            Reason.NO_RECORDS if isinstance(error, Unusable) else Reason.UNREACHABLE, str(error)
        ) from None


def _is_as_good(entrance: Entrance, finding: FoundProtocol, start: Reply) -> bool:
    """Pages often show an ISBN or a price that a feed leaves out. A mere signpost shows nothing."""
    if start.kind != "html" or (
        start.tree.find(".//form") is None and len(start.tree.findall(".//a")) < _FEW_LINKS
    ):
        return True
    extractor = finding.approach.detail or finding.approach.results
    identifier = entrance.context.domain.field_for("identifier")
    is_identified = 2 * sum("isbn" in record for record in finding.sample) > len(finding.sample)
    lacks_prices = _PRICE.search(start.html) and not any("price" in record for record in finding.sample)
    return extractor is None or (is_identified and identifier in extractor.fields and not lacks_prices)
