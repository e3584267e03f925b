"""What the sources of the three protocols share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from olera_scrapy.bibliographic.description import Description
from olera_scrapy.domain import Record
from olera_scrapy.harvest.channel import FetchError, Reply
from olera_scrapy.harvest.outcome import Reason
from olera_scrapy.harvest.source import Approach, Proof
from olera_scrapy.sources.api.paging import may_be_cap
from olera_scrapy.sources.chain import ChainSource
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.protocols.answers import sound
from olera_scrapy.store.ledger import Change, Entry, Result


class Unusable(FetchError):
    """The server answers by the protocol, and gives no records."""


@dataclass(frozen=True)
class FoundProtocol:
    approach: Approach
    sample: Sequence[Description] = ()
    """The first records, by which a protocol that a page links to is judged."""


class ProtocolSource(ChainSource):
    """`is_whole` says that its lists are meant to hold the whole catalogue."""

    headers: Mapping[str, str] | None = None

    def __init__(self, entrance: Entrance, name: str, url: str, *, is_whole: bool) -> None:
        super().__init__(entrance, name, url)
        self.is_whole = is_whole
        self._counted: set[str] = set()

    async def open(self) -> None:
        """What failed under another address or rule would keep the pass open for ever."""
        ledger, kind = self.context.ledger, self._name.partition(" ")[0]
        entries = (failure.entry for failure in ledger.failures())
        ledger.forget([it for it in entries if (it.form or "").startswith(f"{kind} ") and not self.owns(it)])

    async def fetch(self, url: str) -> tuple[Reply, int]:
        """A page, and how many of its records were broken. One from the looking is used once."""
        page = self.entrance.seen.pop(url, None) or await self.entrance.fetch(url, headers=self.headers)
        page, broken = sound(page)
        if broken:
            self.lose(
                url, f"{url} has records that are not well-formed XML: {broken:,}. Tell the site's owner."
            )
        return page, broken

    def owns(self, entry: Entry) -> bool:
        """Also a list that another job or an earlier run has queued."""
        return entry.form == self._name

    def follow(self, change: Change) -> None:
        self.add_list(change.entry.url or "", change.entry.query)
        super().follow(change)

    def queue(self, entries: Sequence[Entry]) -> None:
        """The first pages of further lists. They are in the ledger before the page that led to them is closed."""
        if new := [entry for entry in entries if self.add_list(entry.url or "", entry.query)]:
            self.context.ledger.queue(dict.fromkeys(new), announce=True)

    def held(self, url: str, records: Sequence[Description], sent: int) -> int:
        """How many of the records that were sent say anything. The others are counted."""
        holds = sum(map(bool, records))
        if sent > holds and url not in self._counted:
            self._counted.add(url)
            self.context.count("listings/unusable", sent - holds)
        return holds


class ListingSource(ProtocolSource):
    """One that knows what is gone only by its not being listed."""

    def __init__(self, entrance: Entrance, kind: str, url: str, *, is_whole: bool) -> None:
        super().__init__(entrance, f"{kind} {url}", url, is_whole=is_whole)
        self._totals: dict[str | None, set[int]] = {}
        self.places: dict[int, tuple[str | None, int | None]] = {}
        """Where each listing was met first."""
        self._has_shifted = False

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        super().observe(entry, result, records)
        if not self.owns(entry):
            return
        if result.total is not None:
            self._totals.setdefault(entry.url, set()).add(result.total)
        place = entry.url, entry.number
        for key in result.listings:
            first = self.places.setdefault(key, place)
            self._has_shifted |= first != place and first[0] == entry.url

    def proof(self) -> Proof:
        proof = super().proof()
        if proof.reason != Reason.COMPLETE:
            return proof
        if not self.is_whole:
            self.context.note("This way in may show only a part of the catalogue, so nothing is marked gone.")
        elif any(len(totals) > 1 for totals in self._totals.values()) or (self._has_shifted and proof.absent):
            self.context.note(
                "The list changed or repeated itself while it was read, so nothing is marked gone."
            )
        elif proof.absent and may_be_cap(self.listed):
            self.context.note(
                f"The list ends at {self.listed:,}, which may be a cap, so nothing is marked gone."
            )
        elif not self.context.ledger.failures():
            return proof
        return Proof(Reason.EXHAUSTED)
