"""The sheet of `olera changes`."""

from collections.abc import Iterable
from typing import Any

from olera_scrapy.domain.model import Domain
from olera_scrapy.files.export import Export, utc_time
from olera_scrapy.integrate.listings import ListingChange

_KEPT = ("price", "currency", "availability")
_OURS = ("change", "site", "at", "book_id", *_KEPT, *(f"old_{kind}" for kind in _KEPT))


def change_sheet(changes: Iterable[ListingChange], domain: Domain) -> Export:
    """Only the price, currency and availability are those of the change's time. The rest says which offer it is."""
    fields = [each for each in domain.fields.values() if each.name not in _OURS and each.kind not in _KEPT]
    naming = [each.name for role in ("identifier", "name") for each in fields if each.role == role]
    further = [each.name for role in ("creator", "offer") for each in fields if each.role == role]
    columns = ["change", "site", *naming, "price", "old_price", "currency", "old_currency"]
    columns += ["availability", "old_availability", *further, "at", "book_id"]

    def row(each: ListingChange) -> dict[str, Any]:
        known: dict[str, Any] = {name: each.values.get(name) for name in (*naming, *further)}
        known |= {"change": each.change, "site": each.site, "at": utc_time(each.at), "book_id": each.book_id}
        known |= {f"old_{kind}": value for kind, value in each.old.items()}
        if each.change != "gone":
            known |= each.then
        else:
            known["currency"] = each.then["currency"]
        found = {name: known[name] for name in columns if known.get(name)}
        return {name: found.get(name) for name in columns if name in found or name in always}

    always = {*naming, "price", "old_price"}
    return Export(domain, columns, map(row, changes), ("price", "old_price"))
