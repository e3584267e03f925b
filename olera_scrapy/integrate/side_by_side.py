"""The listings of some books as a table: one column for each listing, one row for each field."""

from collections.abc import Sequence
from dataclasses import dataclass

from olera_scrapy.bibliographic.terms import EDITION, SUBTITLE, VOLUME
from olera_scrapy.domain.model import Domain
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.domain.values import clean
from olera_scrapy.integrate.holdings import holding_of
from olera_scrapy.integrate.listings import Book, StoredListing


@dataclass(frozen=True)
class FieldRow:
    field: str
    texts: list[str]
    differs: bool
    """Two listings give values that are not alike."""


@dataclass(frozen=True)
class SideBySide:
    listings: list[StoredListing]
    rows: list[FieldRow]
    left_out: int


def side_by_side(
    books: Sequence[Book], domain: Domain, most: int | None = None, first: Sequence[StoredListing] = ()
) -> SideBySide:
    """Up to `most` listings of each book, and among them the `first` ones."""
    wanted = {each.id for each in first}
    chosen = (sorted(book.listings, key=lambda it: (it.id not in wanted, it.id))[:most] for book in books)
    listings = [each for some in chosen for each in sorted(some, key=lambda it: it.id)]
    described = [
        it.name for it in domain.fields.values() if it.role != "offer" and it.kind not in ("prose", "image")
    ]
    described += [SUBTITLE, VOLUME, EDITION]
    rows = []
    for name in dict.fromkeys(
        [*described, *(name for it in listings for name in holding_of(it.values, domain))]
    ):
        if any(texts := [_text(each, name, domain) for each in listings]):
            kinds = {
                tuple(folded_words(str(it.values.get(name, text))))
                for it, text in zip(listings, texts, strict=True)
                if text
            }
            rows.append(FieldRow(name, texts, name in described and len(kinds) > 1))
    return SideBySide(listings, rows, sum(len(book.listings) for book in books) - len(listings))


def _text(listing: StoredListing, name: str, domain: Domain) -> str:
    """What cleaning took away may be what tells two books apart: life dates, or a date that could not be read."""
    given = clean("; ".join(as_list(((listing.detail_raw or {}) | listing.raw).get(name))))
    if name not in listing.values:
        return given and f"{given} (not used)"
    has_dates = name == domain.field_for("creator") and any(map(str.isdigit, given))
    return given if has_dates else "; ".join(as_list(listing.values[name]))
