"""A short look through a site for its records and the lists of them, the likeliest pages first."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count, islice

from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import LimitError, UnreadableError
from olera_scrapy.forms import is_harmful_link, shown_total
from olera_scrapy.forms.words import mentions
from olera_scrapy.harvest.background import in_background
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.look_ahead import link_of
from olera_scrapy.html.text import short_text
from olera_scrapy.site import origin_of, same_site
from olera_scrapy.sources.browse.addresses import Patterns, address, home_of, patterns_of, shape, skeleton
from olera_scrapy.sources.browse.links import (
    Link,
    Promise,
    alphabet,
    announced,
    canonical,
    groups,
    is_page_of,
    next_page,
    page_links,
    promise,
    record_links,
)
from olera_scrapy.sources.browse.reading import PageRecords, reads_well, sight_of
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.standards.sitemaps import kind_of, mentions_in

OF_A_SHAPE = 3
"""Calendars, filters and numbered pages make endless variants of one address."""
FURTHER_LISTS = 3
"""Once records are found, so many pages may show a better list of them."""
SITEMAP_PARTS = 4
SITEMAP_LINKS = 2000
GROUPS_A_PAGE = 3
MAX_DEPTH = 4
LONG = 50


@dataclass(frozen=True)
class Lead:
    """A page to look at."""

    url: str
    promise: int = Promise.PLAIN
    parent: "Hub | None" = None
    group: Sequence[Link] = ()
    """The links that it is a sample of."""
    is_guess: bool = False


@dataclass(eq=False)
class Hub:
    """A page that is no record's own."""

    lead: Lead
    page: Reply
    links: list[Link]
    kind: str = "list"
    """Or `sitemap`, or `feed`."""
    listed: PageRecords = field(default_factory=PageRecords)
    """The records that it shows with more than their names."""
    parts: list[str] = field(default_factory=list)
    """The sitemaps that it names."""

    @property
    def path(self) -> Iterator["Hub"]:
        """Itself, and the pages that led to it."""
        hub: Hub | None = self
        while hub:
            yield hub
            hub = hub.lead.parent


class Scout:
    def __init__(self, entrance: Entrance) -> None:
        self._entrance, self._context = entrance, entrance.context
        self._queue: list[tuple[float, int, Lead]] = []
        self._order = count()
        self._scores: dict[str, float] = {}
        self._taken: set[str] = set()
        self._shapes = Counter[str]()
        self._has_begun = False
        self._home = ""
        self.hubs: list[Hub] = []
        self.own_pages: dict[str, PageRecords] = {}
        self.patterns: list[str] = []
        self.has_records = False
        self.looked_at = 0

    async def page(self, url: str, depth: int = 2) -> Reply:
        """It is kept for the crawl."""
        seen = self._entrance.seen
        if url not in seen or (self._entrance.login.is_wall(seen[url]) and seen[url].redirected):
            seen[url] = await self._entrance.fetch(url, depth=depth)
        return seen[url]

    async def begin(self) -> Hub | None:
        """The start page, which costs no request. It is not yet searched for records."""
        if not self._has_begun:
            self._has_begun = True
            url = address(self._context.start) or self._context.start
            start = self._entrance.seen[url] = await self._entrance.start()
            self._taken.update((url, start.url))
            if start.status < 400 and (start.kind == "html" or kind_of(start)):
                self._add_hub(Lead(url, self._promise_of_start(start)), start)
        return self.hubs[0] if self.hubs else None

    def _promise_of_start(self, page: Reply) -> int:
        """No link has led to it, but its heading may say "All books"."""
        heading = None if kind_of(page) else page.tree.find(".//h1")
        link = Link(f"{origin_of(page.url)}/", short_text(heading) if heading is not None else "")
        is_all = promise(link, page.url, self._context.domain) == Promise.EVERYTHING
        return Promise.EVERYTHING if is_all else Promise.PLAIN

    def declared_sitemaps(self) -> list[str]:
        start, context = self.hubs[0], self._context
        if start.kind != "list":
            return []
        named = [*context.channel.sitemaps(start.page.url), *announced(start.page, "sitemap")]
        return [url for url in dict.fromkeys(map(address, named)) if url and same_site(context.start, url)]

    async def has_sign_of_index(self) -> bool:
        """Whether the start page or robots.txt suggests that everything is listed. It costs no request."""
        if not (start := await self.begin()):
            return False
        is_linked = any(lead.promise >= Promise.CATALOGUE for _, _, lead in self._queue)
        is_large = max(_rows(start.links).values(), default=0) >= LONG
        return bool(
            is_linked
            or is_large
            or self.declared_sitemaps()
            or alphabet(start.links)
            or self.following(start)
        )

    async def look(self, most_requests: int) -> None:
        """Until records and their best lists are found, or this run has made so many requests. It can go on."""
        if not (start := await self.begin()):
            return
        if not self.looked_at:
            self.looked_at = 1
            await self._examine_start(start)
        counts = self._context.outcome.counts
        while not self.has_records and self._queue and counts["requests"] < most_requests:
            await self._follow(heapq.heappop(self._queue)[2])
        if self.has_records and self._queue:
            await self._look_for_lists()
            await self._look_for_sitemaps()
            self._queue.clear()

    async def _examine_start(self, start: Hub) -> None:
        if start.kind == "list":
            self._take_records(start, await self._sight(start.page))
            declared = self.declared_sitemaps()
            for url in declared:
                self._push(Lead(url, Promise.SITEMAP), Promise.SAMPLE)
            home = start.page.url.rpartition("/")[0]
            # A site in a folder of its host keeps its sitemap there.
            is_folder = start.page.url.endswith("/") and start.page.url == start.lead.url
            guesses = dict.fromkeys((*(home,) * is_folder, origin_of(start.page.url)))
            for place in () if declared else guesses:
                self._push(Lead(f"{place}/sitemap.xml", Promise.SITEMAP, is_guess=True), Promise.CATEGORY - 5)
            for url in announced(start.page, "rss", "atom")[:1]:
                self._push(Lead(url, Promise.SITEMAP), Promise.PLAIN + 1)

    def _push(self, lead: Lead, score: float) -> None:
        if lead.url not in self._taken and score > self._scores.get(lead.url, -100):
            self._scores[lead.url] = score
            heapq.heappush(self._queue, (-score, next(self._order), lead))

    async def _follow(self, lead: Lead) -> None:
        form = shape(lead.url)
        is_variant = lead.promise < Promise.CATALOGUE and ("#" in form or form.count("/") > 2 or lead.group)
        if lead.url in self._taken or (is_variant and self._shapes[form] >= OF_A_SHAPE):
            return
        self._taken.add(lead.url)
        self._shapes[form] += 1
        try:
            page = await self.page(lead.url, len(list(lead.parent.path)) if lead.parent else 1)
            self.looked_at += 1
            if page.status < 400 and (page.url == lead.url or page.url not in self._taken):
                self._taken.add(page.url)
                await self._examine(lead, page)
        except (FetchError, LimitError) as error:
            if error.kind == "limit" if isinstance(error, Refused) else not lead.is_guess:
                self._fault(error)

    def _fault(self, error: Exception) -> None:
        self._context.count("browse/unseen")
        self._context.note(f"While looking for lists: {error}")

    async def _examine(self, lead: Lead, page: Reply) -> None:
        if kind_of(page):
            self._add_hub(lead, page)
        elif page.kind == "html" and lead.promise != Promise.SITEMAP:
            sight = await self._sight(page)
            if sight.is_own_page and lead.promise < Promise.CATALOGUE:
                self._take_own_page(lead, sight)
            else:
                self._take_records(self._add_hub(lead, page), sight)

    async def _sight(self, page: Reply) -> PageRecords:
        rule, domain = self._entrance.rule, self._context.domain
        if not rule:
            return await in_background(partial(sight_of, page, domain))
        found = (normalise(one, domain, page.base_url, page.charset) for one in rule.results.extract(page))
        records = tuple(record for record in found if domain.name_field in record)
        if rule.results.single:
            return PageRecords(records, True) if reads_well(rule.results, page, domain) else PageRecords()
        return PageRecords(records)

    def _take_own_page(self, lead: Lead, sight: PageRecords) -> None:
        self.own_pages[lead.url], self.has_records = sight, True
        links = lead.parent.links if lead.parent else ()
        kin = lead.group or next((one for one in groups(links) if any(it.url == lead.url for it in one)), ())
        if not self.patterns or (kin and lead.url not in Patterns(self.patterns)):
            self.patterns += patterns_of([lead.url, *(link.url for link in kin)])

    def _take_records(self, hub: Hub, sight: PageRecords) -> None:
        if sight.records and not sight.is_own_page:
            hub.listed, self.has_records = sight, True
            urls = (link_of(self._context, record) for record in sight.records)
            known = Patterns(self.patterns)
            new = [found for url in urls if url and (found := address(url)) and found not in known]
            self.patterns += patterns_of(new) if 2 * len(new) > len(sight.records) else []

    def _add_hub(self, lead: Lead, page: Reply) -> Hub:
        kind, context = kind_of(page), self._context
        hub = self._sitemap(lead, page, kind) if kind else Hub(lead, page, page_links(page))
        self.hubs.append(hub)
        if (depth := sum(one.kind == "list" for one in hub.path)) > MAX_DEPTH:
            return hub
        for url in hub.parts:
            is_likely = promise(
                Link(url, " ".join(url.rpartition("/")[2].split("sitemap"))), url, context.domain
            )
            bonus = 4 * mentions("things", url) - 20 * (is_likely == Promise.CROSS_LIST)
            self._push(Lead(url, Promise.SITEMAP, hub), Promise.SAMPLE + bonus)
        plain = [link.url for link in hub.links if not link.is_aside]
        self._home = self._home or (home_of(page.url, plain) if hub.links else "")
        # The links to records may be the first that name the language.
        home = self._home if kind else home_of(self._home, plain)
        promises = {link.url: promise(link, home, context.domain) for link in hub.links}
        links = [link for link in hub.links if promises[link.url] and not is_page_of(link, page.url)]
        # What an index of everything leads to is as likely as the index itself.
        boost = 20 * (lead.promise >= Promise.CATALOGUE) - 2 * depth
        for link in links if not kind else ():
            found = promises[link.url] or 0
            self._push(Lead(link.url, found, hub), found + (boost if found >= Promise.CATALOGUE else -depth))
        for group in sorted(groups(links), key=_likeness_to_records, reverse=True)[:GROUPS_A_PAGE]:
            for at, link in enumerate(dict.fromkeys((group[len(group) // 2], group[-1], group[0]))):
                found = promises[link.url] or 0
                score = min(found, Promise.PLAIN) + _likeness_to_records(group) + boost - 12 * at
                self._push(Lead(link.url, found, hub, group), score)
        return hub

    def _sitemap(self, lead: Lead, page: Reply, kind: str) -> Hub:
        hub = Hub(lead, page, [], kind)
        try:
            for mention in islice(mentions_in(page), SITEMAP_LINKS):
                if not (url := address(mention.url)) or not same_site(self._context.start, url):
                    continue
                if mention.is_part:
                    hub.parts.append(url)
                else:
                    hub.links.append(Link(url, is_harmful=is_harmful_link(url)))
        except (UnreadableError, LimitError) as error:
            self._fault(error)
        return hub

    async def _look_for_lists(self) -> None:
        known, before = Patterns(self.patterns), self.looked_at
        tried = {shape(hub.lead.url) for hub in self.hubs}
        while self.looked_at < before + FURTHER_LISTS:
            best = self.best_list()
            leads = [
                lead
                for _, _, lead in sorted(self._queue)
                if lead.url not in self._taken
                and lead.promise != Promise.SITEMAP
                and (
                    lead.promise >= Promise.CATALOGUE
                    or (lead.url not in known and shape(lead.url) not in tried)
                )
            ]
            if not leads or (best and self.is_whole(best) and best.listed.records):
                return
            lead = max(leads, key=lambda lead: lead.promise)
            is_good = best and (self.is_whole(best) or self.is_long(best))
            if lead.promise < (Promise.CATALOGUE if is_good else Promise.PLAIN):
                return
            tried.add(shape(lead.url))
            await self._follow(replace(lead, group=()))
            self._taken.add(lead.url)

    async def _look_for_sitemaps(self) -> None:
        before = self.looked_at
        while self.patterns and not self.sitemaps("sitemap") and self.looked_at < before + SITEMAP_PARTS:
            best = self.best_list()
            least = Promise.CATEGORY - 5 if best and (self.is_whole(best) or self.is_long(best)) else 0
            leads = (
                it
                for score, _, it in sorted(self._queue)
                if it.promise == Promise.SITEMAP and -score >= least
            )
            if not (lead := next((it for it in leads if it.url not in self._taken), None)):
                return
            await self._follow(lead)

    def prefer_canonical(self, own_pages: Iterable[Reply]) -> bool:
        """Whether lists give a record an address under each category, while a sitemap names it once.

        From then on, only the sitemap's addresses are those of records.
        """
        proper = [url for page in own_pages if (url := canonical(page)) and shape(url) != shape(page.url)]
        mapped = {link.url for hub in self.hubs if hub.kind == "sitemap" for link in hub.links}
        patterns = patterns_of(proper)
        if len(set(proper)) < 2 or not any(map(Patterns(patterns).__contains__, mapped)):
            return False
        self.patterns = patterns
        return True

    def sitemaps(self, kind: str) -> list[str]:
        """Where those begin that name records."""
        useful = [hub for hub in self.hubs if hub.kind == kind and self.record_links(hub)]
        roots = [[one for one in hub.path if one.kind == kind][-1].lead.url for hub in useful]
        return list(
            dict.fromkeys([*roots, *(self.declared_sitemaps() if roots and kind == "sitemap" else ())])
        )

    def record_links(self, hub: Hub) -> list[Link]:
        links = record_links(hub.page, hub.links, Patterns(self.patterns))
        return [link for link in links if not link.is_harmful]

    def size(self, hub: Hub) -> int:
        return max(len(self.record_links(hub)), len(hub.listed.records))

    def following(self, hub: Hub) -> str | None:
        after = next_page(hub.page, hub.links, Patterns(self.patterns))
        return None if after is None else after.url if after.method == "GET" else hub.page.url

    def is_long(self, hub: Hub) -> bool:
        """A front page may show dozens of covers, but seldom as many names in a plain list."""
        rows = _rows(hub.links)
        size = max([self.size(hub), *(rows[row] for row in _rows(self.record_links(hub)))])
        return bool(self.following(hub)) or (size >= LONG and 4 * len(hub.page.tree.findall(".//img")) < size)

    def is_whole(self, hub: Hub) -> bool:
        """Whether the links that led to it promise the whole stock."""
        promises = [one.lead.promise for one in hub.path]
        if self.is_selection(hub):
            return False
        if Promise.EVERYTHING in promises or any(alphabet(one.links) for one in hub.path):
            return True
        is_counted = shown_total(hub.page, self._context.domain) is not None
        return Promise.CATALOGUE in promises and (is_counted or self.is_long(hub))

    def is_selection(self, hub: Hub) -> bool:
        """Whether its link or a heading of its own calls it new arrivals, bestsellers or the like."""
        headings = (one for one in hub.page.tree.iter("h1", "h2") if not one.xpath(".//a|ancestor::a"))
        texts = (text for text in map(short_text, islice(headings, 2)) if len(text.split()) <= 5)
        is_linked_so = any(one.lead.promise in (Promise.SELECTION, Promise.CROSS_LIST) for one in hub.path)
        return is_linked_so or (
            hub.lead.promise < Promise.CATALOGUE and any(mentions("selection", it) for it in texts)
        )

    def is_pager(self, url: str) -> bool:
        return any(
            link.url == url and is_page_of(link, hub.page.url) for hub in self.hubs for link in hub.links
        )

    def lists(self) -> list[Hub]:
        """The pages that lead to records, the best first."""

        def rank(hub: Hub) -> tuple[bool, bool, bool, int]:
            is_whole, size = self.is_whole(hub), self.size(hub)
            total = shown_total(hub.page, self._context.domain) or size * (5 if self.following(hub) else 1)
            is_top = hub.lead.promise >= Promise.CATALOGUE or not hub.lead.parent
            return is_whole and size > 2, size > 2 and is_top and self.is_long(hub), size > 2, total

        return sorted(
            (hub for hub in self.hubs if hub.kind == "list" and self.size(hub)), key=rank, reverse=True
        )

    def best_list(self) -> Hub | None:
        return next(iter(self.lists()), None)


def _rows(links: Iterable[Link]) -> Counter[tuple[str, tuple[str, ...]]]:
    """How many stand in like places, with addresses that are alike but for their folders."""
    return Counter((link.place, skeleton(link.url)) for link in links)


def _likeness_to_records(group: Sequence[Link]) -> float:
    """From 0 to 45. Records are many, and have longer names than a menu's entries."""
    words = sum(min(len(link.text.split()) or 3, 4) for link in group) / len(group)
    return min(len(group), 40) * 0.6 + (words - 1) * 7
