"""From an OPDS feed to the cheapest walk that meets every publication."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace

from olera_scrapy.bibliographic.opds import WHOLE_ENTRY, Feed, OpdsLink, read_feed
from olera_scrapy.discovery.bibliographic import fixed_paths
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.source import Approach
from olera_scrapy.site import same_site
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.protocols.answers import complaint, sound
from olera_scrapy.sources.protocols.opds import ACCEPT, OpdsSource
from olera_scrapy.sources.protocols.opds_links import followed, is_selection, names_the_stock, to_everything
from olera_scrapy.sources.protocols.source import FoundProtocol, Unusable
from olera_scrapy.wrapper import PathExtractor, Way
from olera_scrapy.wrapper.paths.groups import FieldPath
from olera_scrapy.wrapper.paths.path import PathStep

_CRAWLABLE = "http://opds-spec.org/crawlable"
_MOST_STEPS = 3
_MOST_SAMPLED = 8


def saved_opds(entrance: Entrance, way: Way) -> Approach:
    is_whole = bool(way.table("whole").get("whole", bool))
    return Approach(
        OpdsSource(entrance, way.url or entrance.context.start, is_whole=is_whole), way, says_all=True
    )


async def find_opds(entrance: Entrance, page: Reply, why: str) -> AsyncIterator[FoundProtocol]:
    if not (feed := read_feed(page)):
        raise complaint(page, "OPDS")
    entrance.seen.setdefault(page.url, page)
    is_root = _is_root(page.url, feed)
    crawlable = feed.link(_CRAWLABLE)
    if crawlable and (is_root or feed.navigation) and (sample := await _sample(entrance, crawlable)):
        yield await _finding(entrance, crawlable, sample, f"{why} It has a feed for crawlers.", is_whole=True)
    if (url := await _everything(entrance, feed)) and (sample := await _sample(entrance, url)):
        yield await _finding(entrance, url, sample, f"{why} This feed lists everything.", is_whole=is_root)
    sample = await _sample(entrance, page.url)
    if sample or feed.navigation:
        is_whole = is_root and not feed.navigation and not feed.link("previous") and not feed.link("prev")
        why = f"{why} Its feeds are walked, as none lists everything." if feed.navigation else why
        yield await _finding(entrance, page.url, sample, why, is_whole=is_whole)
    else:
        raise Unusable(
            f"{page.url} lists no publications and no feeds. Give the address of the catalogue's root."
        )


def _is_root(url: str, feed: Feed) -> bool:
    """The start link may name a library or a session that the user's address leaves to the server."""

    def place(address: str) -> str:
        return (address if "?" in url else address.partition("?")[0]).partition("://")[2].rstrip("/?")

    if start := feed.link("start"):
        return place(start) in (place(url), place(feed.link("self") or ""))
    return "?" not in url and not is_selection(OpdsLink(url, title=url.rstrip("/").rpartition("/")[2]))


async def _look(entrance: Entrance, url: str) -> tuple[Reply, Feed] | None:
    with suppress(FetchError):
        if url not in entrance.seen and same_site(entrance.context.start, url):
            entrance.seen[url] = await entrance.fetch(url, headers=ACCEPT)
        if (
            url in entrance.seen
            and (page := sound(entrance.seen[url])[0]).status < 400
            and (feed := read_feed(page))
        ):
            return page, feed
    return None


async def _everything(entrance: Entrance, feed: Feed) -> str | None:
    """An index by title may have a link to all of it, and "Books" may lead to "All"."""
    context, found = entrance.context, None
    for _ in range(_MOST_STEPS):
        links = followed(feed.navigation, context)
        onward = [] if found else [link for link in links if names_the_stock(link, context.domain)]
        link = to_everything(links, context.domain)
        if not (step := link or (onward[0] if len(onward) == 1 else None)):
            break
        if not (looked := await _look(entrance, step.url)):
            break
        found, feed = step.url if link else found, looked[1]
        if any(feed.publications):
            break
    return found


async def _sample(entrance: Entrance, url: str) -> Reply | None:
    """The first page of publications that a walk would meet."""
    waiting, asked = [url], set[str]()
    while waiting and len(asked) < _MOST_SAMPLED:
        asked.add(url := waiting.pop(0))
        if looked := await _look(entrance, url):
            page, feed = looked
            if any(feed.publications):
                return page
            waiting[:0] = [
                it.url for it in followed(feed.navigation, entrance.context) if it.url not in asked
            ]
    return None


async def _finding(
    entrance: Entrance, url: str, sample: Reply | None, why: str, *, is_whole: bool
) -> FoundProtocol:
    feed = read_feed(sample) if sample else None
    publications = feed.publications if feed else []
    approach = Approach(
        OpdsSource(entrance, url, is_whole=is_whole),
        Way("opds", url, why, {"whole": is_whole}),
        says_all=True,
    )
    if entrance.rule:
        if sample and not entrance.rule.results.extract(sample):
            raise Unusable(
                f"The site's rule reads no record on {sample.url}. Learn it from that page, or remove it."
            )
        return FoundProtocol(approach, publications)
    results = fixed_paths("opds", entrance.context.domain, [sample] if sample else [])
    lacks = not all(any(term in it for it in publications) for term in ("author", "isbn"))
    entries = (it[WHOLE_ENTRY][0] for it in publications if lacks and WHOLE_ENTRY in it)
    entry = next(entries, None) if entrance.context.options.details else None
    if sample and entry and (looked := await _look(entrance, entry)):
        page, whole = looked
        if split := _with_entries(entrance, results, sample, page):
            return FoundProtocol(replace(approach, results=split[0], detail=split[1]), whole.publications)
    return FoundProtocol(replace(approach, results=results), publications)


def _with_entries(
    entrance: Entrance, results: PathExtractor, sample: Reply, entry: Reply
) -> tuple[PathExtractor, PathExtractor] | None:
    """Rules for partial entries and for their complete ones, if those are worth a request each."""
    domain, (group,) = entrance.context.domain, results.paths
    listed = {name for record in results.extract(sample) for name in record}
    added = {name for record in results.extract(entry) for name in record} - listed
    link = field_of_kind(domain, "url")
    if not link or not any(domain.fields[it].role in ("creator", "identifier") for it in added):
        return None
    fields = {name: path for name, path in group.fields.items() if name in listed}
    fields[link] = FieldPath(((PathStep(WHOLE_ENTRY),),))
    own = {name: path for name, path in group.fields.items() if name != link}
    return PathExtractor((replace(group, fields=fields),)), PathExtractor(
        (replace(group, fields=own, single=True),)
    )
