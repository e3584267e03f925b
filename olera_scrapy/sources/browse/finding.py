"""From what the scout has seen to a plan, and to the rule that reads its pages."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from olera_scrapy.discovery import discover
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.one_hit import one_hit_templates
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import LearnError, LimitError
from olera_scrapy.forms import shown_total
from olera_scrapy.harvest.background import activity, in_background
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.look_ahead import Learned, learn_with_own_pages, link_of
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.source import Approach, Visit
from olera_scrapy.sources.browse.addresses import address
from olera_scrapy.sources.browse.links import Promise, alphabet
from olera_scrapy.sources.browse.plan import COUNTED, NAMED, Plan
from olera_scrapy.sources.browse.reading import facts, sight_of
from olera_scrapy.sources.browse.scout import Hub, Scout
from olera_scrapy.sources.browse.source import BrowseSource
from olera_scrapy.sources.chain import ChainSource
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.wrapper import RecordExtractor, Way

LAST_LOOK = 46
"""No look for records begins after so many requests of a run. Redirects may add a few."""
_FEW_REQUESTS, _LATE_LOOK = 50, 15
"""A search that has taken more than the first, in vain, leaves the second for a site that was never browsed."""
TRAINING_PAGES = 6
MOST_OPENED = 12
_MOST_LINKS = 0.7


@dataclass(frozen=True)
class _Reading:
    results: RecordExtractor
    detail: RecordExtractor | None = None
    hub: Hub | None = None
    """The list that `results` reads, unless it reads single records."""


class _DeadEnd(ChainSource):
    def __init__(self, entrance: Entrance, message: str) -> None:
        super().__init__(entrance, "")
        self._stop = Stop(Reason.NO_RECORDS, message)

    async def open(self) -> None:
        raise self._stop

    async def page(self, url: str, following: str | None) -> Visit:
        raise self._stop


def saved_approach(entrance: Entrance) -> Approach:
    assert entrance.saved and entrance.rule
    plan, rule = Plan.of(entrance.saved, entrance.context.start), entrance.rule
    source = BrowseSource(entrance, plan, rule.results, rule.detail)
    return Approach(source, entrance.saved, says_all=rule.results.single)


async def new_approach(entrance: Entrance, scout: Scout, why: str) -> Approach:
    """If the site shows no records, its source says so when it is opened."""
    spent = entrance.context.outcome.counts["requests"]
    await scout.look(spent + _LATE_LOOK if spent > _FEW_REQUESTS and not scout.looked_at else LAST_LOOK)
    plural = entrance.context.domain.plural
    message = f"No {plural} were found by browsing {scout.looked_at:,} pages."
    if scout.has_records:
        try:
            return await _approach(entrance, scout, why)
        except (LearnError, LimitError) as error:
            message = f"Browsing found pages with {plural}, but no rule for them. {error}"
    elif entrance.context.outcome.counts["requests"] >= LAST_LOOK:
        message += " If there are any, start at a list of them, and set OLERA_SOURCE=browse."
    return Approach(_DeadEnd(entrance, message), Way("browse"))


async def _approach(entrance: Entrance, scout: Scout, why: str) -> Approach:
    if rule := entrance.rule:
        read = (hub for hub in scout.lists() if hub.listed.records)
        reading = _Reading(rule.results, rule.detail, None if rule.results.single else next(read, None))
    else:
        reading = await _from_lists(entrance, scout) or await _from_own_pages(entrance, scout)
    plan = _plan(entrance, scout, reading)
    source = BrowseSource(entrance, plan, reading.results, reading.detail)
    return Approach(source, plan.way(why), reading.results, reading.detail, says_all=reading.results.single)


def _plan(entrance: Entrance, scout: Scout, reading: _Reading) -> Plan:
    sitemaps, best, patterns = (
        scout.sitemaps("sitemap"),
        scout.best_list(),
        tuple(dict.fromkeys(scout.patterns)),
    )
    if best is None or (sitemaps and reading.hub is None):
        maps = sitemaps or scout.sitemaps("feed")
        return Plan(() if maps else (scout.hubs[0].lead.url,), tuple(maps), patterns)
    lists, whole = [best.lead.url], ""
    if lettered := [hub for hub in best.path if alphabet(hub.links)]:
        top = lettered[-1]
        lists, whole = [top.lead.url, *(link.url for link in alphabet(top.links))], NAMED
    elif best.lead.promise == Promise.EVERYTHING:
        whole = NAMED
    elif _counts_the_stock(entrance, scout, best):
        whole = COUNTED
    else:
        lists += [hub.lead.url for hub in best.path if hub.kind == "list" and hub.lead.parent]
    if reading.hub:
        lists.append(reading.hub.lead.url)
    feeds = [] if whole or scout.is_long(best) else scout.sitemaps("feed")
    return Plan(tuple(dict.fromkeys(lists)), tuple(sitemaps or feeds), patterns, whole)


def _counts_the_stock(entrance: Entrance, scout: Scout, hub: Hub) -> bool:
    is_front = hub.lead.parent is None and bool(scout.following(hub)) and not scout.is_selection(hub)
    is_counted = shown_total(hub.page, entrance.context.domain) is not None
    return is_counted and (is_front or hub.lead.promise == Promise.CATALOGUE)


async def _from_lists(entrance: Entrance, scout: Scout) -> _Reading | None:
    """None if the lists show no more than names, or show some facts only for some records."""
    context, lists = entrance.context, scout.lists()
    if not lists:
        return None
    # A list with the facts is worth more than a longer one with names, unless it is only a shop window.
    full = (it for it in lists if it.listed.records and (it.lead.parent or scout.is_long(it)))
    hub = next(full, lists[0])
    if not hub.listed.records and not (scout.following(hub) or scout.is_whole(hub) or hub.lead.parent):
        return None
    pages, opened = [hub.page], {}
    with suppress(FetchError, LimitError):
        if (
            (url := scout.following(hub))
            and url != hub.page.url
            and (page := await scout.page(url)).status == 200
        ):
            pages.append(page)
    if len(pages) == 1:
        pages += [it.page for it in lists if it is not hub and _are_alike(scout, it, hub)][:1]

    async def fetch(url: str) -> Reply:
        opened[url] = await scout.page(address(url) or url)
        return opened[url]

    try:
        learned = await learn_with_own_pages(context, pages, fetch)
    except (LearnError, LimitError):
        return None
    if scout.prefer_canonical(opened.values()) or (
        scout.patterns
        and not await _suffices(entrance, scout, learned, hub)
        and await _own_pages(entrance, scout, 1)
    ):
        return None
    detail: RecordExtractor | None = learned.detail
    if not detail and (own := [page for page in opened.values() if page.status == 200]):
        # For a record that no list shows in its usual layout, such as a featured one.
        known = Known((), context.domain)
        with suppress(LearnError, LimitError):
            detail = await in_background(
                partial(one_hit_templates, own, learned.results.fields, context.domain, known)
            )
    return _Reading(learned.results, detail, hub)


def _are_alike(scout: Scout, one: Hub, other: Hub) -> bool:
    places = [{link.place for link in scout.record_links(hub)} for hub in (one, other)]
    return bool(one.lead.parent) and scout.size(one) > 1 and places[0] == places[1]


async def _suffices(entrance: Entrance, scout: Scout, learned: Learned, hub: Hub) -> bool:
    context, domain, page = entrance.context, entrance.context.domain, hub.page
    records = [normalise(one, domain, page.base_url, page.charset) for one in learned.results.extract(page)]
    places = [link.place for link in scout.record_links(hub)]
    shown = facts(domain).intersection(learned.results.fields)
    if not shown or len(records) < _MOST_LINKS * max(map(places.count, set(places)), default=0):
        return False
    # A summary that is cut short may lack what the record's page has.
    lacking = next((one for one in records if not shown <= one.keys() and link_of(context, one)), None)
    if lacking and not learned.detail and context.options.details:
        with suppress(FetchError, LimitError):
            own = await scout.page(address(url := link_of(context, lacking) or "") or url)
            sight = await in_background(partial(sight_of, own, domain))
            return not (sight.is_own_page and (shown - lacking.keys()) & sight.records[0].keys())
    return True


async def _own_pages(entrance: Entrance, scout: Scout, wanted: int) -> list[Reply]:
    """The pages of some records, from all over the best list."""
    hubs = sorted(scout.hubs, key=scout.size, reverse=True)
    urls = list(dict.fromkeys(link.url for hub in hubs[:2] for link in scout.record_links(hub)))
    spread = [*urls[len(urls) // (2 * TRAINING_PAGES) :: max(1, len(urls) // TRAINING_PAGES)], *urls]
    for url in [url for url in dict.fromkeys(spread) if url not in scout.own_pages][:MOST_OPENED]:
        if len(scout.own_pages) >= wanted:
            break
        with suppress(FetchError, LimitError):
            if (page := await scout.page(url)).status == 200 and page.kind == "html":
                sight = await in_background(partial(sight_of, page, entrance.context.domain))
                scout.own_pages |= {url: sight} if sight.is_own_page else {}
    return [await scout.page(url) for url in scout.own_pages]


async def _from_own_pages(entrance: Entrance, scout: Scout) -> _Reading:
    context = entrance.context
    if not (pages := await _own_pages(entrance, scout, TRAINING_PAGES)):
        raise LearnError(f"No rule reads the {context.domain.plural} on its lists.")
    with activity(context, "learning a rule"):
        return _Reading(await in_background(lambda: discover(pages, context.domain, single=True)))
