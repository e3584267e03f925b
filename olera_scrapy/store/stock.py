"""What each site lists now, and what its latest pass has changed."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from olera_scrapy.store.changes import latest_passes
from olera_scrapy.store.database import Database
from olera_scrapy.store.reports import stale_before
from olera_scrapy.store.rows import storable
from olera_scrapy.store.sql import rows

_LISTINGS = (
    "SELECT count(*) FILTER (WHERE gone = 0), count(DISTINCT book_id) FILTER (WHERE gone = 0), "
    "count(*) FILTER (WHERE gone = 1), count(*) FILTER (WHERE gone = 0 AND seen_at < ?) "
    "FROM listings WHERE site = ?"
)
_CHANGES = "SELECT change, count(DISTINCT listing_id) FROM history WHERE site = ? AND at >= ? GROUP BY change"


@dataclass(frozen=True)
class SiteStock:
    live: int
    """Listings that are not gone."""
    books: int
    """Those of the live listings."""
    gone: int
    stale: int
    """Live listings that the last crawl did not get to."""
    began: float | None
    """When the latest crawl, look-up or import did."""
    changes: Mapping[str, int]
    """How many listings have had each kind of change since then."""


def site_stocks(database: Database, names: list[str]) -> dict[str, SiteStock]:
    passes, stale, found = latest_passes(database), stale_before(database), {}
    with database.read() as connection:
        for name in names:
            site = storable(name)
            live, books, gone, unseen = rows(connection, _LISTINGS, stale.get(site, 0.0), site)[0]
            changes = rows(connection, _CHANGES, site, passes[site]) if site in passes else []
            found[name] = SiteStock(live, books, gone, unseen, passes.get(site), Counter(dict(changes)))
    return found
