"""What a harvest needs from the crawling engine: pages fetched, and records put through the pipelines."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Protocol

from olera_scrapy.domain import Record
from olera_scrapy.forms import Submission
from olera_scrapy.page import Page
from olera_scrapy.store.repository import Listing


class Reply(Page):
    """A page as it came from the site."""

    redirected = False
    authenticated = False
    """The site has taken the user's login by HTTP authentication."""
    link = ""
    """Where to send a reader, if opening `url` would not show this page."""
    frame = ""
    """The number of its records and the markup around them, once a rule has found them in one run."""
    response: object = None
    """The engine's own form of the page."""


class FetchError(Exception):
    """The page could not be had, even after retries."""


class Refused(FetchError):
    """The crawler will not fetch this page, so trying again is useless."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(message)
        self.kind = kind
        """`robots`, `offsite`, `limit` or `unreadable`."""


@dataclass
class Delivery:
    """One page on its way through the spider's callback and the pipelines, which fill in the rest."""

    site: str
    page: Reply
    extract: Callable[[Page], list[Record]] | None
    """The rule that the item loader applies, or None where the spider reads its pages itself."""
    query: dict[str, str] = field(default_factory=dict)
    completes: Listing | None = None
    """For a detail page, the listing that it adds to."""
    awaits_details: bool = False
    """These records are stored now, but reach the feeds only with their detail pages."""
    with_all_offers: bool = False
    """The page shows all the offers of each of its titles."""
    cut_off: bool = False
    """The page will be asked for again."""
    stored: bool = False
    """These records come from the repository, and are only on their way to the feeds."""

    keys: list[int] = field(default_factory=list)
    """The listings that the callback yielded, duplicates too."""
    yielded: list[Listing] = field(default_factory=list)
    """The same, as they were before the pipelines."""
    listings: list[Listing] = field(default_factory=list)
    """To be stored."""
    repeats: list[Listing] = field(default_factory=list)
    """Dropped because this run has seen them before."""
    sold_out: list[int] = field(default_factory=list)
    """Dropped because they are out of stock, and so count as no longer offered."""
    further: dict[tuple[int | None, object], int] = field(default_factory=dict)
    """By a listing's key and price: at how many other prices this query has shown it."""
    fed_back: list[tuple[int, Record]] = field(default_factory=list)
    """To become queries."""
    held: list[int] = field(default_factory=list)
    """Kept from the feeds until their detail pages come."""
    shown: list[Listing] = field(default_factory=list)
    """In a look-up, all that the page holds."""
    unwanted: list[tuple[int, Record]] = field(default_factory=list)
    """Those of them that were dropped, as they are not on its list."""
    errors: list[str] = field(default_factory=list)

    @property
    def record_keys(self) -> list[int]:
        """One for each record that the page shows. That is what a site counts, however many offers it has."""
        if not self.extract or self.completes or len(set(self.keys)) == len(self.keys):
            return self.keys
        further = (at for at in range(1, len(self.keys)) if self.keys[at] == self.keys[at - 1])
        dropped = set(islice(further, max(len(self.keys) - len(self.extract(self.page)), 0)))
        return [key for at, key in enumerate(self.keys) if at not in dropped]

    @property
    def filtered(self) -> set[int]:
        """What the page offers, and a middleware or pipeline of the user's has kept from the repository."""
        arrived = [*(listing.key for listing in (*self.listings, *self.repeats)), *self.sold_out]
        arrived += [key for key, _ in self.unwanted]
        # An item that was only changed on its way has arrived, if under another key.
        return set(self.keys).difference(arrived) if len(arrived) < len(self.keys) else set()

    @property
    def query_text(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.query.items())


class Channel(Protocol):
    may_retry: bool
    """Whether the user lets a page that has failed be asked for again in the same run."""

    async def fetch(
        self,
        target: str | Submission,
        referer: str | None = None,
        *,
        depth: int = 0,
        headers: Mapping[str, str] | None = None,
        is_document: bool = True,
    ) -> Reply:
        """`depth` counts links from the start page. Raises FetchError, or Stop if no request may be sent.

        What is no document is a script's request. Only that may go to an allowed host, and it is not refreshed.
        """

    def sitemaps(self, url: str) -> tuple[str, ...]:
        """Those that robots.txt names, once it has been read for a page like this."""

    def check_depth(self, url: str, depth: int) -> None:
        """Raises Refused if a page of this depth may not be had, even through a browser."""

    def leave_cache(self) -> bool:
        """The site's answers depend on its session, so fetch all anew. Returns whether a cache was in use."""

    async def deliver(self, delivery: Delivery) -> None:
        """Returns once every item of the page has left the pipelines."""
