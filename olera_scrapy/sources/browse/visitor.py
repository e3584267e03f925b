"""One browsed page: what it holds, and its links put into the ledger."""

import asyncio
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import asdict, dataclass, replace
from itertools import islice

from olera_scrapy.discovery.drift import Known, check
from olera_scrapy.errors import LimitError, UnreadableError
from olera_scrapy.forms import Submission, is_blocked, is_harmful_link, shown_total
from olera_scrapy.forms.outcome import statements
from olera_scrapy.forms.submission import dump_request, load_request
from olera_scrapy.harvest.background import in_background
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.source import Count, Visit
from olera_scrapy.html.ending import Endings
from olera_scrapy.site import same_site
from olera_scrapy.sources.browse.addresses import Patterns, address, shape
from olera_scrapy.sources.browse.frontier import Frontier
from olera_scrapy.sources.browse.links import (
    SMALLEST_GROUP,
    Link,
    Promise,
    canonical,
    is_page_of,
    is_pager_text,
    next_page,
    page_links,
    promise,
    record_links,
)
from olera_scrapy.sources.browse.reading import lists_names_only, reads_well, shows_like_record
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.standards.sitemaps import Mention, kind_of, mentions_in
from olera_scrapy.store.ledger import Entry
from olera_scrapy.wrapper import RecordExtractor

LIST, RECORD, RECHECK = "browse: lists", "browse: records", "browse: missing records"
"""What stands for the form in the ledger."""
GONE = 0
"""The `total` of a record's page that is no more."""

BATCH = 1000
MOST_LISTS = 50_000
MOST_NESTED = 5
SAMPLES = 20
"""So many of a sitemap's addresses are kept of each pattern that is not known to hold records."""
SAMPLED_PATTERNS = 100
KEPT_PAGES = 100
SPARE_BLANKS = 50
RECORDS_A_BLANK = 5
CALM = 10
"""Two block pages within so many pages stop the site."""


@dataclass(frozen=True)
class Note:
    """What the ledger keeps of a list page beside its listings, so that any run draws the same conclusions."""

    promise: int = Promise.PLAIN
    next: str = ""
    links: int = 0
    """To records."""
    fresh: int = 0
    """Those of them that no other page had."""
    digest: int = 0
    leads_to: str = ""
    """The commonest shape among its other links that no page had before."""
    kind: str = "list"
    """Or `sitemap`, `feed`, `record`; `part`, for a sitemap that was not followed in full; or `dead`."""
    is_crowded: bool = False
    """It is a sitemap with more addresses of some unknown pattern than were kept."""

    def dump(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def load(cls, text: str | None) -> "Note":
        return cls(**json.loads(text or "{}"))


class Visitor:
    """`results` and `own_pages` are the rule's parts as the run began. A repair makes them stale, and no more."""

    def __init__(
        self,
        entrance: Entrance,
        frontier: Frontier,
        patterns: Patterns,
        results: RecordExtractor,
        own_pages: RecordExtractor | None,
        home: str,
    ) -> None:
        self._home = home
        self._entrance, self._context, self._frontier = entrance, entrance.context, frontier
        self._patterns, self._results, self._own_pages = patterns, results, own_pages
        self._endings = {form: Endings(tuple) for form in (LIST, RECORD, RECHECK)}
        self._blank: set[Entry] = set()
        self._since_block = CALM
        self._nesting: dict[str, int] = {}
        """How many indexes lead to each sitemap."""
        self._spare_blanks: float = SPARE_BLANKS
        """Pages with no record lead on only while they are the exception, or all of a wiki would be read."""

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        url, request = entry.url or "", Note.load(following).next
        if self._nesting.get(url, 0) > MOST_NESTED:
            raise Refused(
                "unreadable", f"{url} lies more than {MOST_NESTED} sitemaps deep. Tell the site's owner."
            )
        depth = 2 if entry.form != LIST else 0 if url == self._context.start else 1
        target: str | Submission = url
        if (entry.number or 1) > 1:
            if not request:
                raise FetchError(f"The way to page {entry.number:,} of {url} is not known.")
            target, depth = load_request(request), depth + (entry.number or 1) - 1
        page = await self._fetch(target, depth)
        if entry.form == LIST and page.status < 400 and kind_of(page):
            return await self._sitemap(entry, page)
        if page.status in (404, 410) or (page.status >= 400 and self._is_trial(entry)):
            return self._dead_end(entry, page)
        self._since_block += 1
        if is_blocked(page):
            return self._blocked(entry, page, count)
        if page.status >= 400:
            raise FetchError(f"{page.url} answers with status {page.status}.")
        if entry.form == LIST and self._frontier.promise_of(entry) == Promise.SITEMAP:
            raise FetchError(f"{page.url} is named as a sitemap, but is none. Tell the site's owner.")
        return await (self._list(entry, page, count) if entry.form == LIST else self._record(entry, page))

    async def _fetch(self, target: str | Submission, depth: int) -> Reply:
        if isinstance(target, Submission) and target.method == "GET":
            target = target.url
        kept = self._entrance.seen.pop(target, None) if isinstance(target, str) else None
        return kept or await self._entrance.fetch(target, depth=depth)

    def _blocked(self, entry: Entry, page: Reply, count: Count) -> Visit:
        """One page may only speak of blocks, or be closed to guests. A site that means us says so again."""
        if count(page):
            return Visit(page, False)
        is_lone, self._since_block = self._since_block > CALM, 0
        if is_lone and self._is_trial(entry):
            return self._dead_end(entry, page)
        if is_lone and self._frontier.promise_of(entry) < Promise.CATALOGUE:
            raise Refused("unreadable", f"{page.url} turns the crawler away. Ask the site's owner.")
        return Visit(page, False)

    def _is_trial(self, entry: Entry) -> bool:
        return entry.form == LIST and not self._frontier.pays(entry)

    def _note(self, entry: Entry) -> Note:
        return Note(self._frontier.promise_of(entry))

    def _dead_end(self, entry: Entry, page: Reply) -> Visit:
        if entry.form != LIST:
            self._context.count("browse/dead_links")
            return Visit(page, False, holds=0, total=GONE)
        if entry.number == 1 and self._frontier.promise_of(entry) >= Promise.SITEMAP:
            raise FetchError(
                f"{entry.url} answers with status {page.status}. If it has moved, change the rule's [source]."
            )
        self._context.count("browse/dead_links")
        return Visit(page, False, replace(self._note(entry), kind="dead").dump(), holds=0)

    def _require_whole(self, entry: Entry, page: Reply) -> None:
        if page.kind == "html" and self._endings[entry.form or ""].judge(page) == "cut off":
            raise FetchError(f"{page.url} was cut off.")

    async def _record(self, entry: Entry, page: Reply) -> Visit:
        extractor, domain, url = self._own_pages, self._context.domain, entry.url or ""
        links = record_links(page, page_links(page), self._patterns) if page.kind == "html" else []
        # A list in the records' pattern may pass for its first record.
        is_sure = not (len(links) >= SMALLEST_GROUP and self._reads_list(page))
        if extractor and (
            (is_sure and reads_well(extractor, page, domain)) or await self._shows_record(extractor, page)
        ):
            self._spare_blanks += 1 / RECORDS_A_BLANK
            return self._own_page(entry, page)
        self._require_whole(entry, page)
        self._context.count("browse/no_record")
        self._spare_blanks -= 1
        if len(links) >= SMALLEST_GROUP and entry.form == RECORD:
            self._take_for_list(url, page)
        return Visit(page, False, holds=0)

    def _take_for_list(self, url: str, page: Reply) -> None:
        context = self._context
        if self._spare_blanks < 0:
            context.note(
                f"So many pages hold no {context.domain.singular} that their links are no longer followed."
            )
        elif self._queue_lists({url: Promise.CATEGORY}) and len(self._entrance.seen) < KEPT_PAGES:
            self._entrance.seen[url] = page

    def _reads_list(self, page: Reply) -> bool:
        return not self._results.single and len(self._results.extract(page)) > 1

    async def _shows_record(self, extractor: RecordExtractor, page: Reply) -> bool:
        domain = self._context.domain
        return page.kind == "html" and await in_background(lambda: shows_like_record(extractor, page, domain))

    def _own_page(self, entry: Entry, page: Reply, note: Note | None = None) -> Visit:
        self._require_whole(entry, page)
        # A later pass knows the listing by the address in the index, wherever that redirects.
        page.link = entry.url or ""
        return Visit(page, False, note.dump() if note else None, holds=1, is_own_page=True)

    async def _list(self, entry: Entry, page: Reply, count: Count) -> Visit:
        context, note = self._context, self._note(entry)
        if page.kind != "html":
            return Visit(page, False, note.dump(), holds=0)
        if await self._is_record_after_all(entry, page):
            if own := self._proper_address(entry, page):
                fresh = context.ledger.queue_from(entry, self._record_entries({own: None}))
                return Visit(page, False, replace(note, links=1, fresh=fresh).dump(), holds=0)
            return self._own_page(entry, page, replace(note, kind="record", links=1, fresh=1))
        links = page_links(page)
        records = record_links(page, links, self._patterns)
        listed = 0 if self._results.single else count(page) or 0
        if listed and self._is_trial(entry) and lists_names_only(self._results, page, context.domain):
            listed = 0
        wanted = dict.fromkeys(self._followed(records))
        fresh = context.ledger.queue_from(entry, self._record_entries(wanted))
        after = next_page(page, links, self._patterns) if records or listed else None
        is_paged = after or entry.number != 1
        others = (
            it
            for it in links
            if it.url not in wanted
            and not (is_page_of(it, page.url) and records)
            and not (is_paged and is_pager_text(it.text))
        )
        leads_to = self._queue_links(others, first=not records)
        digest = zlib.crc32(" ".join(sorted(wanted)).encode())
        note = Note(note.promise, dump_request(after) if after else "", len(wanted), fresh, digest, leads_to)
        if listed or (not self._is_trial(entry) and await self._has_drifted(page)):
            return Visit(page, bool(after), note.dump())
        self._require_whole(entry, page)
        if not records and entry.number != 1 and not self._is_trial(entry):
            note = self._judge_blank(entry, page, note)
        return Visit(page, bool(after), note.dump(), holds=0, total=shown_total(page, context.domain))

    def _proper_address(self, entry: Entry, page: Reply) -> str | None:
        """That of a record which was reached by another, such as "Surprise me". The other is then no record's."""
        if (own := canonical(page)) and own in self._patterns and page.url not in self._patterns:
            return own
        if not page.redirected or (entry.url or "") in self._patterns or not (own := address(page.url)):
            return None
        return own if own in self._patterns or self._context.ledger.rows([Entry(RECORD, url=own)]) else None

    def _judge_blank(self, entry: Entry, page: Reply, note: Note) -> Note:
        """A page past the end, or a passing fault. Unless it says which, it is asked for twice and ends no list."""
        context = self._context
        said = statements(page, context.domain, ())
        if said == {"nothing found"}:
            return note
        complaint = f"{page.url} shows neither {context.domain.plural} nor that there are no more."
        if "failure" in said or (context.channel.may_retry and entry not in self._blank):
            self._blank.add(entry)
            raise FetchError(complaint)
        context.note(complaint)
        return replace(note, kind="dead")

    async def _is_record_after_all(self, entry: Entry, page: Reply) -> bool:
        if not self._results.single or entry.number != 1 or self._note(entry).promise >= Promise.CATALOGUE:
            return False
        is_read = reads_well(self._results, page, self._context.domain)
        return is_read and (
            (entry.url or "") in self._patterns or await self._shows_record(self._results, page)
        )

    async def _has_drifted(self, page: Reply) -> bool:
        if self._results.single:
            return False
        extractor, domain = copy(self._results), self._context.domain
        health = await in_background(lambda: check(extractor, page, [], domain, Known((), domain)))
        return health.status == "drift"

    def _followed(self, links: Sequence[Link]) -> list[str]:
        for link in links:
            if link.is_harmful:
                self._context.count("browse/harmful")
        return [link.url for link in links if not link.is_harmful]

    def _record_entries(self, wanted: dict[str, int | None]) -> dict[Entry, int | None]:
        return {Entry(RECORD, url=url): time for url, time in wanted.items() if url not in self._frontier}

    def _queue_links(self, links: Iterable[Link], *, first: bool) -> str:
        context = self._context
        new = (link for link in links if link.url not in self._frontier)
        promises = {link.url: promise(link, self._home, context.domain) for link in new}
        wanted = {url: found for url, found in promises.items() if found and found > Promise.SIDESHOW}
        shapes = Counter(shape(entry.url or "") for entry in self._queue_lists(wanted, first=first))
        return max(shapes, key=shapes.__getitem__, default="")

    def _queue_lists(self, wanted: dict[str, Promise], *, first: bool = False) -> list[Entry]:
        room = max(MOST_LISTS - len(self._frontier), 0)
        self._context.count("refused/limit", max(len(wanted) - room, 0))
        entries = {Entry(LIST, (), 1, url): int(found) for url, found in islice(wanted.items(), room)}
        added = self._context.ledger.queue(entries, announce=True)
        for entry in reversed(added) if first else added:
            self._frontier.add(entry, entries[entry], first=first)
        return added

    async def _sitemap(self, entry: Entry, page: Reply) -> Visit:
        """What stands before a fault is kept."""
        note, others = replace(self._note(entry), kind=kind_of(page) or ""), Counter[str]()
        found, fault = mentions_in(page), None
        while True:
            batch: list[Mention] = []
            try:
                batch.extend(islice(found, BATCH))
            except (UnreadableError, LimitError) as error:
                fault = error
            note = self._take(entry, batch, note, others)
            if fault:
                self._context.count("refused/limit", isinstance(fault, LimitError))
                raise Refused("unreadable", str(fault))
            if not batch:
                return Visit(page, False, note.dump(), holds=0)
            await asyncio.sleep(0)

    def _take(self, entry: Entry, batch: Iterable[Mention], note: Note, others: Counter[str]) -> Note:
        context, is_crowded = self._context, note.is_crowded
        records: dict[str, int | None] = {}
        lists: dict[str, Promise] = {}
        for mention in batch:
            if not (url := address(mention.url)) or not same_site(context.start, url):
                context.count("refused/offsite")
                note = replace(note, kind="part") if mention.is_part else note
            elif mention.is_part:
                if url in self._frontier and not entry.query:
                    context.note(f"The sitemaps go round in a circle, or name one twice: {url} is read once.")
                lists[url] = Promise.SITEMAP
                self._nesting.setdefault(
                    url, self._nesting.get(entry.url or "", 0) + (note.kind == "sitemap")
                )
            elif url in self._patterns:
                if is_harmful_link(url):
                    context.count("browse/harmful")
                else:
                    records[url] = None if mention.changed is None else int(mention.changed) + 1
            elif others[form := shape(url)] >= SAMPLES:
                is_crowded = True
            elif form not in others and len(others) >= SAMPLED_PATTERNS:
                is_crowded, note = True, replace(note, kind="part")
            elif self._may_be_record(url):
                others[form] += 1
                lists[url] = Promise.SAMPLE
        self._queue_lists(lists)
        fresh = context.ledger.queue_from(entry, self._record_entries(records))
        return replace(note, links=note.links + len(records), fresh=fresh, is_crowded=is_crowded)

    def _may_be_record(self, url: str) -> bool:
        link = Link(url, is_harmful=is_harmful_link(url))
        return (promise(link, self._home, self._context.domain) or 0) >= Promise.SELECTION
