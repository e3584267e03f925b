"""The publications of an OPDS feed, and of the feeds below it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from olera_scrapy.bibliographic.opds import Feed, read_feed
from olera_scrapy.domain import Record
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.harvest.source import Count, Proof, Visit
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.protocols.answers import complaint
from olera_scrapy.sources.protocols.opds_links import followed, is_selection
from olera_scrapy.sources.protocols.source import ListingSource
from olera_scrapy.store.ledger import Entry, Result

ACCEPT = {"Accept": "application/atom+xml, application/opds+json, application/json;q=0.9, */*;q=0.8"}
_DEEPEST = 8
_MOST_BARREN = 50
# A filter may empty a page in the middle, and some servers offer a next page for ever.
_EMPTY_IN_A_ROW = 2
# A branch that shows so many known records, on so many pages, and no other, only sorts them another way.
_SAMPLE, _SAMPLE_PAGES = 100, 3
_MORE_THAN_A_SELECTION = 300


@dataclass
class _Branch:
    """All that is below one link of the first feed that has several."""

    is_selection: bool = False
    pages: int = 0
    barren: int = 0
    """Pages in a row without records."""
    records: int = 0
    new: int = 0


class OpdsSource(ListingSource):
    """With `is_whole`, everything below the feed is read. Otherwise its branches are taken to overlap."""

    headers = ACCEPT

    def __init__(self, entrance: Entrance, url: str, *, is_whole: bool) -> None:
        super().__init__(entrance, "opds", url, is_whole=is_whole)
        self._branches: dict[int, _Branch] = defaultdict(_Branch)
        self._empty_pages = Counter[str]()
        self._skipped = False

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        visit = await super().visit(entry, following, count)
        if (feed := read_feed(visit.page)) and not (self.is_whole and visit.holds):
            self._descend(entry, feed)
        return visit

    async def page(self, url: str, following: str | None) -> Visit:
        page, _ = await self.fetch(following or url)
        if page.status >= 400 or not (feed := read_feed(page)):
            raise complaint(page, "OPDS")
        # Alone on its page, an entry that says nothing is a notice.
        sent = len(feed.publications) if len(feed.publications) > 1 else 0
        holds = self.held(page.url, feed.publications, sent)
        self._empty_pages[url] = 0 if feed.publications or feed.navigation else self._empty_pages[url] + 1
        further = feed.link("next") if self._empty_pages[url] < _EMPTY_IN_A_ROW else None
        total = feed.total if holds and not feed.navigation else None
        return Visit(page, bool(further), further, holds=holds, total=total)

    def _descend(self, entry: Entry, feed: Feed) -> None:
        place, links = dict(entry.query), followed(feed.navigation, self.context)
        depth = int(place.get("depth", 0)) + 1
        if len(links) < len(feed.navigation) or (links and depth > _DEEPEST):
            self._skipped = True
        entries = []
        for number, link in enumerate(links if depth <= _DEEPEST else (), len(self._lists)):
            own = {"branch": str(number), "selection": "yes" * is_selection(link)}
            below = (own if "branch" not in place and len(links) > 1 else place) | {"depth": str(depth)}
            entries.append(Entry(self._name, tuple(below.items()), 1, link.url))
        self.queue(entries)

    def choose(self, busy: Sequence[Entry]) -> Entry | None:
        """One branch at a time, so that each is judged by what those before it have shown."""
        waiting = [(url, it) for url, it in self._lists.items() if it.number and not self._is_spent(it.query)]
        if not waiting:
            return None
        url, progress = min(waiting, key=lambda pair: _order(pair[1].query))
        if not self.is_whole and any(_order(it.query)[0] != _order(progress.query)[0] for it in busy):
            return None
        return self.take(url)

    def _is_spent(self, query: tuple[tuple[str, str], ...]) -> bool:
        branch = self._branches[_order(query)[0]]
        if branch.barren >= _MOST_BARREN:
            return True
        has_sample = branch.pages >= _SAMPLE_PAGES and (
            branch.records >= _SAMPLE or branch.pages >= _MOST_BARREN
        )
        return (
            not self.is_whole
            and has_sample
            and not branch.new
            and any(
                it.new and number and (not it.is_selection or it.records > _MORE_THAN_A_SELECTION)
                for number, it in self._branches.items()
            )
        )

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        known = len(self.places)
        super().observe(entry, result, records)
        if self.owns(entry):
            branch = self._branches[_order(entry.query)[0]]
            branch.is_selection = bool(dict(entry.query).get("selection"))
            branch.pages += bool(result.listings)
            branch.barren = 0 if result.listings else branch.barren + 1
            branch.records += len(result.listings)
            branch.new += len(self.places) - known

    async def fetch_detail(self, url: str) -> Reply:
        return await self.entrance.fetch(url, depth=1, headers=ACCEPT)

    def coverage(self) -> float | None:
        return super().coverage() if self.is_whole else None

    def proof(self) -> Proof:
        if left := sum(bool(progress.number) for progress in self._lists.values()):
            self.context.note(f"Feeds that were left unread, as those like them had nothing new: {left:,}.")
        lacking = any(it.total is not None and it.total > it.listed for it in self._lists.values())
        self.is_whole &= not (self._skipped or lacking)
        return super().proof()


def _order(query: tuple[tuple[str, str], ...]) -> tuple[int, int]:
    """The earliest branch, and in it the deepest feed, which is nearest to publications."""
    place = dict(query)
    return int(place.get("branch", 0)), -int(place.get("depth", 0))
