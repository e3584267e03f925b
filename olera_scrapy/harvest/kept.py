"""What the archive notes beside a page that a rule has read, so that another rule can read it again."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from hashlib import blake2b
from typing import Any, Protocol, Self

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.model import TITLE_URL
from olera_scrapy.domain.values import normalise
from olera_scrapy.harvest.channel import Delivery, Reply
from olera_scrapy.store.repository import Listing
from olera_scrapy.store.rows import ListingRow

MASK = "__hidden__"
NOTE_TYPE = "application/vnd.olera+json"


class Keeper(Protocol):
    def note(self, site: str, note: Mapping[str, Any], page: Reply | None = None) -> None:
        """Raises InputError if the archive cannot be written."""


def site_mark(site: str) -> str:
    """Stands for the site in its notes, as its name may hold a short password by chance."""
    return blake2b(site.encode(errors="replace"), digest_size=8).hexdigest()


@dataclass(frozen=True)
class KeptOffer:
    """One offer on the page, as the crawl read it."""

    values: Record
    row: int = 0
    """The listing that it was stored as, unless it was dropped."""
    found_at: float = 0
    """That listing's, as the id of a deleted one is used again."""
    edits: dict[str, Any] = field(default_factory=dict)
    """Where the spider or a pipeline made something else of a value."""
    repeat: bool = False


@dataclass(frozen=True)
class KeptNote:
    began: float
    at: float
    """The page was stored between these times."""
    since: float
    """When its pass began."""
    shown: Sequence[KeptOffer]
    link: str
    query: dict[str, str]
    charset: str | None
    is_detail: bool = False
    is_own_page: bool = False
    """It was listed by the detail rule."""
    redirected: bool = False
    cut_off: bool = False
    is_look_up: bool = False
    drops_out_of_stock: bool = False

    def dump(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def load(cls, data: dict[str, Any]) -> Self:
        known: dict[str, Any] = {
            name: value for name, value in data.items() if name in cls.__dataclass_fields__
        }
        known["shown"] = [KeptOffer(**each) for each in data["shown"]]
        return cls(**known)


def shown_in(
    delivery: Delivery, stored: Sequence[ListingRow], domain: Domain, *, is_detail: bool
) -> Iterator[KeptOffer]:
    """In the page's order. `stored` are the rows that have the keys of the delivered listings."""
    page, rows = delivery.page, defaultdict[int | None, list[ListingRow]](list)
    for row in stored:
        rows[row.key].append(row)
    arrived = {id(one.raw): one for one in (*delivery.repeats, *delivery.listings)}
    by_key = {one.key: one for one in arrived.values()}
    repeats = {id(one) for one in delivery.repeats}
    for yielded in delivery.yielded:
        values = normalise(yielded.raw, domain, page.base_url, page.charset)
        listing = arrived.get(id(yielded.raw)) or by_key.get(yielded.key)
        if not listing or not (own := rows[listing.key]):
            yield KeptOffer(values)
        elif is_detail:
            names = (name for name in values if listing.values.get(name) != yielded.values.get(name))
            edits = {name: listing.values.get(name) for name in names}
            own = [_stored_as(listing, own)] if TITLE_URL in listing.values else own
            yield from (KeptOffer(values, row.id, row.found_at, edits) for row in own)
        else:
            row = _stored_as(listing, own)
            names = (name for name in values | listing.values if row.listed.get(name) != values.get(name))
            edits = {name: row.listed.get(name) for name in names}
            yield KeptOffer(values, row.id, row.found_at, edits, id(listing) in repeats)


def _stored_as(listing: Listing, rows: list[ListingRow]) -> ListingRow:
    def likeness(row: ListingRow) -> tuple[bool, int]:
        stored = row.detail.values if listing.detail and row.detail else row.listed
        return not row.gone, sum(stored.get(name) == value for name, value in listing.values.items())

    return max(rows, key=likeness)
