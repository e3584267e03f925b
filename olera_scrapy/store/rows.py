"""A row of the listings table while it is being written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from olera_scrapy.domain.model import TITLE_URL, Domain, Record
from olera_scrapy.domain.text import as_list, folded_words, is_cut
from olera_scrapy.domain.urls import lasting_part
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.store.sql import rows_in, run

COLUMNS = (
    "id, key, book_id, site, page, query, raw, clean, detail, found_at, changed_at, seen_at, gone, fields"
)
_UPDATE = f"UPDATE listings SET {', '.join(f'{name} = ?' for name in COLUMNS.split(', ')[1:])} WHERE id = ?"

# Escaping all but ASCII keeps NUL and lone surrogates, which no database would take.
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=str).encode
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_ASIDE = re.compile(r"(.+) \(([^()#]+)\)")
_LONG_NAME = 100


@dataclass(slots=True)
class Detail:
    page: str
    raw: Record
    values: Record
    listed: Record
    """The normalised values of the list record alone."""


@dataclass(slots=True, eq=False)
class ListingRow:
    id: int
    key: int
    book_id: int
    site: str
    page: str
    query: str
    raw: Record
    values: Record
    detail: Detail | None
    found_at: float
    changed_at: float
    seen_at: float
    gone: int
    fields: str | None = None

    @classmethod
    def read(cls, found: Any) -> ListingRow:
        number, key, book_id, site, page, query, raw, clean, detail, *rest = found
        more = Detail(**json.loads(detail)) if detail else None
        return cls(number, key, book_id, site, page, query, json.loads(raw), json.loads(clean), more, *rest)

    def written(self) -> tuple[object, ...]:
        more = self.detail
        detail = more and _encode(
            {"page": more.page, "raw": more.raw, "values": more.values, "listed": more.listed}
        )
        return (
            self.id, self.key, self.book_id, self.site, self.page, self.query, _encode(self.raw),
            _encode(self.values), detail, self.found_at, self.changed_at, self.seen_at, self.gone, self.fields,
        )  # fmt: skip

    @property
    def listed(self) -> Record:
        return self.detail.listed if self.detail else self.values

    @property
    def given(self) -> Record:
        """As the site gave it, on both pages."""
        return self.detail.raw | self.raw if self.detail else self.raw

    @property
    def origins(self) -> frozenset[object]:
        """What another version of it would share: its key, its address, or its place in a file."""
        url = "url" in self.values and lasting_part(str(self.values["url"]))
        places = (self.key, url, "#" in self.page and "://" not in self.page and self.page)
        return frozenset((self.site, place) for place in places if place)

    @property
    def is_from_detail(self) -> bool:
        """Whether it is one of the offers on its title's own page. These share one record of the list."""
        return self.detail is not None and TITLE_URL in self.detail.values


def listing_rows(connection: Connection, column: str, wanted: Iterable[int]) -> list[ListingRow]:
    sql = f"SELECT {COLUMNS} FROM listings WHERE {column} IN (?) ORDER BY id"
    return list(map(ListingRow.read, rows_in(connection, sql, wanted)))


def update_rows(connection: Connection, changed: Iterable[ListingRow]) -> None:
    run(connection, _UPDATE, [(*row.written()[1:], row.id) for row in changed])


def storable(text: str) -> str:
    return text if text.isprintable() else _UNSTORABLE.sub("\ufffd", text)


def combined(listed: Record, detail: Record, domain: Domain) -> Record:
    """A list record with its detail page's values, where these add to it. The list has the fresher offer.

    But one of several offers on a detail page takes nothing of the offer that the list shows.
    """
    if TITLE_URL in detail and field_of_kind(domain, "price") in detail:
        offered = {it.name for it in domain.fields.values() if it.role == "offer"}
        kept = {field_of_kind(domain, "url"), field_of_kind(domain, "currency")} - detail.keys()
        listed = {name: value for name, value in listed.items() if name not in offered - kept}
    values = detail | listed
    if TITLE_URL in values and values[TITLE_URL] == values.get("url"):
        del values[TITLE_URL]
    for name in listed.keys() & detail.keys() & domain.fields.keys():
        field, short, full = domain.fields[name], listed[name], detail[name]
        if field.role == "offer":
            continue
        if field.role == "name":
            # A longer heading may be the title with its subtitle, or with the shop's name.
            goes_on = str(full).startswith(str(short)) and str(full)[len(short) :].lstrip()[:1] in (":", "(")
            fuller = (
                goes_on
                or (is_cut(short) and not is_cut(full))
                or _is_truer(str(short), str(full), values, domain)
            )
        elif field.kind in ("people", "texts"):
            had, has = (set(folded_words(" ".join(as_list(value)))) for value in (short, full))
            fuller = had < has or (
                len(has) > len(had) and len(had - has) == 1 < len(had)
            )  # Cut within a word.
        else:
            fuller = field.kind == "image" or (field.kind in ("prose", "date") and len(full) > len(short))
        if fuller:
            values[name] = full
    return values


def _is_truer(listed: str, own: str, values: Record, domain: Domain) -> bool:
    """A list may give the name of a page: a slug, without some signs, cut short, or set apart from a namesake."""
    if listed == listed.lower() != own and " " not in listed:
        return True
    if len(own) > len(listed):
        is_cut_short = own.startswith(listed) and (len(listed) >= _LONG_NAME or own[len(listed)].isalpha())
        return is_cut_short or folded_words(own) == folded_words(listed)
    aside = _ASIDE.fullmatch(listed)
    if not aside or folded_words(aside[1]) != folded_words(own):
        return False
    creators = as_list(values.get(domain.field_for("creator") or ""))
    plain = folded_words(" ".join([domain.singular, *domain.nouns, *creators]))
    return all(word.isdigit() or word in plain for word in folded_words(aside[2]))
