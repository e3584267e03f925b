"""A way into a catalogue, as a harvest sees it: the next pages, and what they have proved about the stock.

The ledger, the budget, the rule, the pipelines and the verdict are the harvest's, whatever the source.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

from olera_scrapy.domain import Record
from olera_scrapy.harvest.channel import Refused, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.outcome import Reason
from olera_scrapy.page import Page
from olera_scrapy.store.ledger import Change, Entry, Result
from olera_scrapy.store.repository import StoredListing
from olera_scrapy.wrapper import RecordExtractor, Way

Count = Callable[[Reply], int | None]
"""How many records a page holds, or None while there is no rule to tell."""


@dataclass(frozen=True)
class Visit:
    page: Reply
    more: bool
    following: str | None = None
    """What the source needs to get the next page, as text for the ledger."""
    is_guess: bool = False
    """The query is of a kind that a sound site may refuse in any way, such as a blank one."""
    is_cut_off: bool = False
    holds: int | None = None
    """How many records it has, where the source can tell that by itself and knows the page to be whole.

    A page that holds none, such as an index or an API's empty list, is closed with no further evidence.
    """
    total: int | None = None
    """What such a page gives as the size of its list."""
    is_own_page: bool = False
    """It is one record's own page, whatever others it shows at its side."""
    is_total_read: bool = False
    """`total` is what the page shows, although the source cannot tell how many records it holds."""


@dataclass(frozen=True)
class Proof:
    """What the pages of a pass have shown, once the source has no more to ask."""

    reason: Reason
    """COMPLETE says that every listing of the site was on some page."""
    absent: Sequence[int] = ()
    """The keys of listings that an answer lacked although it would have shown them."""
    is_update: bool = False
    """The pass asked only for what has changed, so it may well have listed nothing."""


class Source(Protocol):
    async def open(self) -> None:
        """Find the way in. Raises Stop if there is none."""

    def owns(self, entry: Entry) -> bool:
        """Whether it can fetch this page of the ledger."""

    def choose(self, busy: Sequence[Entry]) -> Entry | None:
        """The best page to fetch beside those under way. It is not offered again unless it is freed."""

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        """Fetch a page. `following` is what the visit to the page before gave."""

    def known_queries(self) -> Iterator[Entry]:
        """First pages that ought to have records, the surest first."""

    def hopeless_queries(self, like: Entry) -> Iterator[Entry]:
        """First pages that are asked as this one is, and can have no records."""

    def other_pages(self) -> Sequence[Page]:
        """Pages of the site that show its frame and no results."""

    async def fetch_detail(self, url: str) -> Reply:
        """A record's own page."""

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        """What a page of this job held, and those of its records that the pipelines have fed back."""

    def follow(self, change: Change) -> None:
        """What an earlier run or another job did with one of its pages."""

    def give_up(self, entry: Entry, refusal: Refused) -> bool:
        """Whether this refusal closes a whole part of the source, which it then leaves alone."""

    def coverage(self) -> float | None:
        """The estimated share of the stock that has been seen."""

    def asks_words(self) -> bool:
        """Whether it finds records by word queries, which bring fewer and fewer."""

    def proof(self) -> Proof: ...


@runtime_checkable
class Stateful(Protocol):
    """A source whose site may remember what it was last asked."""

    @property
    def is_serial(self) -> bool:
        """Whether a new query could change what a detail page that is under way shows."""

    @property
    def is_midway(self) -> bool:
        """Whether a detail page would now cost the site its place in a list."""


@dataclass(frozen=True)
class Approach:
    """A way into a site that is worth trying."""

    source: Source
    way: Way
    """What the user is told and the rule file keeps."""
    results: RecordExtractor | None = None
    """What reads its pages, if that was learned in finding it. Otherwise the first pages teach it."""
    detail: RecordExtractor | None = None
    says_all: bool = False
    """Its lists hold whole records, so no record's own page is opened to see whether that says more."""
    afresh: bool = False
    """The site's rule is for another way in, so this one gets a rule of its own."""


def unseen(context: Context, keys: Iterable[int] | None = None) -> Iterator[StoredListing]:
    """The listings of earlier passes that this one has not met. A look-up misses only wanted ones."""
    if context.lookup:
        wanted = {listing.key for listings in context.lookup.stored.values() for listing in listings}
        keys = wanted if keys is None else wanted.intersection(keys)
    listings = context.stores.repository.listings(
        context.site, keys=keys, seen_before=context.job.pass_started
    )
    return (listing for listing in listings if not listing.gone)
