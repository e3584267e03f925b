"""A site's stored listings beside the pages of this pass: which need no request, and which are gone."""

from collections.abc import Iterator, Sequence
from itertools import islice

from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.lastmods import Lastmods
from olera_scrapy.harvest.look_ahead import link_of
from olera_scrapy.harvest.source import unseen
from olera_scrapy.sources.browse.addresses import address
from olera_scrapy.sources.browse.visitor import GONE, RECHECK, RECORD
from olera_scrapy.store.ledger import DONE, SKIPPED, Change, Entry
from olera_scrapy.store.repository import StoredListing
from olera_scrapy.wrapper import Rule

BATCH = 400

_Missing = tuple[StoredListing, str | None, Change | None]


class StoredStock:
    """With `single`, each listing has come from its own page."""

    def __init__(self, context: Context, *, single: bool) -> None:
        self._context, self._single = context, single
        self._keys: set[int] = set()
        self._listed: set[int] = set()
        """A hash of each address that a list has shown a record for."""
        self._has_skipped = self._has_asked = False

    def _address(self, listing: StoredListing) -> str | None:
        url = listing.page if self._single else link_of(self._context, listing.values)
        return address(url) if url else None

    def add(self, keys: Sequence[int]) -> bool:
        """Take note of a list's records. Returns whether any is new to this pass."""
        context, new = self._context, set(keys) - self._keys
        self._keys |= new
        listings = context.stores.repository.listings(context.site, keys=new) if new else ()
        self._listed.update(hash(url) for url in map(self._address, listings) if url)
        while context.lookup and context.lookup.links:
            self._listed.add(hash(address(context.lookup.links.pop())))
        return bool(new)

    def is_listed(self, url: str) -> bool:
        return hash(url) in self._listed

    def addresses(self) -> Iterator[str]:
        listings = self._context.stores.repository.listings(self._context.site)
        return (url for one in listings if not one.gone and (url := self._address(one)))

    def _missing(self) -> Iterator[list[_Missing]]:
        """The listings that this pass has not met, with their addresses and what the ledger has for those."""
        listings = unseen(self._context)
        while batch := [(one, self._address(one)) for one in islice(listings, BATCH)]:
            entries = [Entry(form, url=url) for _, url in batch if url for form in (RECORD, RECHECK)]
            rows = {entry.url: row for entry, row in self._context.ledger.rows(entries).items()}
            yield [(one, url, rows.get(url)) for one, url in batch]

    def skip_unchanged(self, rule: Rule | None) -> None:
        """A skipped listing keeps the time when it was last read, in case its sitemap lags behind."""
        if self._has_skipped or self._context.lookup:
            return
        self._has_skipped, lastmods = True, Lastmods(self._context)
        for batch in self._missing():
            lastmods.skip_unchanged((row.entry for _, _, row in batch if row), rule)

    def ask_for_missing(self) -> None:
        """Queue the pages of the listings that nothing links to any more. After a failure, that may be many."""
        context = self._context
        if self._has_asked or not context.job.one_start or context.ledger.failures():
            return
        self._has_asked = True
        for batch in self._missing():
            urls = (url for _, url, row in batch if url and not row and not self.is_listed(url))
            context.ledger.queue({Entry(RECHECK, url=url): None for url in urls})

    def _is_unchanged(self, url: str | None, row: Change | None) -> bool:
        return bool(url and row and row.state == SKIPPED and not self.is_listed(url))

    def met(self) -> int:
        context = self._context
        if context.lookup:
            return len(context.lookup.met)
        counts = context.stores.repository.counts(context.site)
        missing = sum(not self._is_unchanged(url, row) for batch in self._missing() for _, url, row in batch)
        return counts.listings - counts.gone - missing

    def absent(self, *, is_whole: bool) -> tuple[list[int], bool]:
        """The keys of the listings that are gone, and whether all others are known to be there."""
        gone, is_settled = [], True
        for batch in self._missing():
            for listing, url, row in batch:
                if self._is_unchanged(url, row):
                    continue
                is_read = row is not None and row.state == DONE and row.result.outcome != "error"
                # Its page is no more, or shows another record now.
                is_proven = row is not None and is_read and (row.result.total == GONE or row.result.listings)
                is_linked = row is not None and row.entry.form == RECORD and row.state != SKIPPED
                if is_proven or (is_whole and not is_linked):
                    gone.append(listing.key)
                else:
                    is_settled = False
        return gone, is_settled
