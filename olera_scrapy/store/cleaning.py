"""Cleaning a stored row's raw values again, as today's release does."""

from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.values import normalise
from olera_scrapy.store.rows import ListingRow, combined

CLEANING = "#2"
"""Stands among the fields that a row notes. Raise it when a release cleans any value otherwise than the last."""


def listed_today(row: ListingRow, domain: Domain) -> Record:
    """The values of the list record."""
    # A link stays as it was resolved, because `page` need not be the address that it stood on.
    links = (name for name, field in domain.fields.items() if field.kind in ("url", "image"))
    resolved = {name: row.listed[name] for name in links if name in row.listed}
    return normalise(row.raw | resolved, domain, row.page if "://" in row.page else "")


def renewed(row: ListingRow, domain: Domain) -> ListingRow:
    """The key stays, because the ledger of a crawl refers to it."""
    row.values = listed_today(row, domain)
    if more := row.detail:
        more.values, more.listed = normalise(more.raw, domain, more.page), row.values
        row.values = combined(more.listed, more.values, domain)
    return row
