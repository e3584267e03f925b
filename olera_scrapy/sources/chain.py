"""A source whose lists are chains of pages, each of which says how to get the next: an API, a feed, a protocol."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from olera_scrapy.domain import Record
from olera_scrapy.harvest.channel import FetchError, Refused, Reply
from olera_scrapy.harvest.outcome import Reason
from olera_scrapy.harvest.source import Count, Proof, Visit, unseen
from olera_scrapy.page import Page
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.store.ledger import DONE, HOPELESS, WAITING, Change, Entry, Result

_LOST = "lost records"
_MOST_SKIPPED = 3


@dataclass
class Progress:
    query: tuple[tuple[str, str], ...] = ()
    """What the ledger is to keep of the list beside its URL."""
    number: int | None = 1
    """The page to fetch next, or None while one is under way, and at the end."""
    ended: bool = False
    total: int | None = None
    listed: int = 0
    pages: set[int] = field(default_factory=set)
    """A hash of each page's listings."""
    steps: dict[int, int] = field(default_factory=dict)
    """By a hash of each way to a next page, the number of the page that gave it."""
    repeats: bool = False


class ChainSource(ABC):
    """`name` stands for the form in the ledger, and a list's URL for the query."""

    def __init__(self, entrance: Entrance, name: str, *urls: str) -> None:
        self.entrance, self.context, self._name = entrance, entrance.context, name
        self._lists = {url: Progress() for url in urls}
        self._answered: Entry | None = None
        self._broken: set[str] = set()
        self.skipped = 0
        """How many pages in a row."""
        self.listed = 0
        """How many records the pages of this pass have held."""

    @abstractmethod
    async def page(self, url: str, following: str | None) -> Visit:
        """The first page of a list, or the one that `following` leads to. The visit says what it `holds`."""

    def add_list(self, url: str, query: tuple[tuple[str, str], ...] = ()) -> bool:
        """Returns whether it is new."""
        new = Progress(query)
        return self._lists.setdefault(url, new) is new

    def lose(self, url: str, why: str) -> None:
        """The page is closed, and the pass has a failure in its name."""
        if self.context.ledger.lease(entry := Entry(_LOST, url=url)):
            self.context.ledger.fail(entry, why, HOPELESS)

    @property
    def has_lost(self) -> bool:
        return any(failure.entry.form == _LOST for failure in self.context.ledger.failures())

    def skips(self, url: str, why: str) -> bool:
        """Whether to go on past a broken page. It is tried twice, and a list that stays broken is not read on."""
        if url not in self._broken or self.skipped == _MOST_SKIPPED:
            self._broken.add(url)
            return False
        self.lose(url, why)
        self.skipped += 1
        return True

    async def open(self) -> None:  # noqa: B027 (most are open once they are found)
        pass

    def owns(self, entry: Entry) -> bool:
        return entry.form == self._name and entry.url in self._lists

    def choose(self, busy: Sequence[Entry]) -> Entry | None:
        return next((self.take(url) for url, progress in self._lists.items() if progress.number), None)

    def take(self, url: str) -> Entry:
        progress = self._lists[url]
        number, progress.number = progress.number, None
        return Entry(self._name, progress.query, number, url)

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        url, number = entry.url or "", entry.number or 1
        if following and self._lists[url].steps.setdefault(hash(following), number) != number:
            raise Refused("limit", f"The pages of {url} go round in a circle, from page {number - 1:,} on.")
        if number > 1 and not following:
            raise FetchError(f"The way to page {number:,} of {url} is not known.")
        return await self.page(url, following)

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        if not self.owns(entry):
            return
        progress, keys = self._lists[entry.url or ""], hash(frozenset(result.listings))
        progress.repeats = bool(result.listings) and keys in progress.pages
        progress.pages.add(keys)
        progress.total = progress.total if result.total is None else result.total
        progress.ended = result.outcome != "error" and not result.more and not progress.repeats
        progress.number = (entry.number or 1) + 1 if result.more and not progress.repeats else None
        self.skipped *= not result.listings
        if not progress.repeats:
            progress.listed += len(result.listings)
            self.listed += len(result.listings)
        if result.listings and entry.number == 1:
            self._answered = entry

    def follow(self, change: Change) -> None:
        if change.state == DONE:
            self.observe(change.entry, change.result)
        else:
            self._lists[change.entry.url or ""].number = (
                change.entry.number if change.state == WAITING else None
            )

    def known_queries(self) -> Iterator[Entry]:
        if self._answered:
            yield self._answered

    def hopeless_queries(self, like: Entry) -> Iterator[Entry]:
        return iter(())

    def other_pages(self) -> Sequence[Page]:
        return ()

    async def fetch_detail(self, url: str) -> Reply:
        return await self.entrance.fetch(url, depth=1)

    def give_up(self, entry: Entry, refusal: Refused) -> bool:
        return False

    @property
    def total(self) -> int | None:
        """What the lists say that they hold."""
        totals = [progress.total for progress in self._lists.values()]
        return None if None in totals else sum(total or 0 for total in totals)

    def asks_words(self) -> bool:
        return False

    def coverage(self) -> float | None:
        return min(1.0, self.listed / total) if (total := self.total) else None

    def proof(self) -> Proof:
        for url, progress in self._lists.items():
            if progress.repeats:
                self.context.note(f"{url} shows the same records again in place of its next page.")
        if not all(progress.ended for progress in self._lists.values()):
            return Proof(Reason.EXHAUSTED)
        if (unlisted := (self.total or 0) - self.listed) > 0:
            self.context.note(f"The site counts {unlisted:,} more than could be read on its pages.")
            return Proof(Reason.EXHAUSTED)
        return Proof(Reason.COMPLETE, [listing.key for listing in unseen(self.context)])
