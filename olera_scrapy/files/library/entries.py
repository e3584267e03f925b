"""A book or a listing, as the writers of the library formats take it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from olera_scrapy.bibliographic.credits import AUTHOR, OTHER, role_of, stated_role
from olera_scrapy.bibliographic.filing import filed
from olera_scrapy.bibliographic.terms import CALL_NUMBER, FILED_AS, RECORD_ID, fields_by_term
from olera_scrapy.controls import escape_controls
from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.text import as_list, squeeze
from olera_scrapy.integrate.listings import Book, StoredListing

ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
"""In XML. MARC's delimiters are among them."""


@dataclass(frozen=True)
class Credited:
    name: str
    heading: list[str]
    """As `filed` gives it."""
    role: str


@dataclass(frozen=True)
class Holding:
    site: str
    record_id: str
    location: str
    barcode: str
    call_numbers: tuple[str, ...]


def one_line(text: str) -> str:
    return ILLEGAL.sub("\ufffd", squeeze(text))


class Citation:
    """A writer takes the values that its format has a place for. `rest` gives the others."""

    def __init__(self, item: Book | StoredListing, domain: Domain) -> None:
        self._fields = fields_by_term(domain)
        self._values: Record = dict(item.values)
        for name in (CALL_NUMBER, FILED_AS):
            self._values.pop(name, None)
        if isinstance(item, Book):
            self.book_id, self.id, self.listings, self.gone = item.id, str(item.id), item.listings, False
            self._values.pop(RECORD_ID, None)
        else:
            self.book_id, self.listings, self.gone = item.book_id, (item,), item.gone
            self.id = f"{item.book_id}-{item.key % 2**64:016x}"
            self._values |= {"site": item.site, "gone": "yes"} if item.gone else {"site": item.site}

    def take_all(self, term: str) -> list[str]:
        return list(map(one_line, as_list(self._values.pop(self._fields.get(term, ""), None))))

    def take(self, term: str) -> str:
        """Several values stay for `rest` too, as one place cannot keep them apart."""
        value = self._values.get(self._fields.get(term, ""))
        return one_line(value[0]) if isinstance(value, list) and value else "".join(self.take_all(term))

    def rest(self) -> Iterator[str]:
        """Each field in JSON, on one line."""
        for name, value in self._values.items():
            texts = one_line(value) if isinstance(value, str) else list(map(one_line, value))
            yield escape_controls(json.dumps({one_line(name): texts}, ensure_ascii=False))

    @cached_property
    def holdings(self) -> list[Holding]:
        """Without the sites that have dropped the book."""
        found = (
            Holding(
                one_line(each.site),
                _only(each.values.get(RECORD_ID)),
                _only(each.values.get("location")),
                _only(each.values.get("barcode")),
                tuple(map(one_line, as_list(each.values.get(CALL_NUMBER)))),
            )
            for each in self.listings
            if self.gone or not each.gone
        )
        return list(dict.fromkeys(found))

    @cached_property
    def people(self) -> list[Credited]:
        """Cleaned names have lost their filing order and their roles, which the raw values may still show."""
        raws = (raw for each in self.listings for raw in (each.raw, each.detail_raw or {}))
        texts = [text for raw in raws for value in raw.values() for text in as_list(value) if len(text) < 500]
        credits = [part.strip() for text in texts for part in re.split("[;|&]", text)]
        headings = [part for part in credits if "," in part]
        return [
            Credited(name, filed(name, headings), AUTHOR if term == AUTHOR else _role(name, credits))
            for term in (AUTHOR, OTHER)
            for name in self.take_all(term)
        ]


def _only(value: object) -> str:
    """Of several, nothing tells which belongs to which copy."""
    return one_line(value) if isinstance(value, str) else ""


def _role(name: str, credits: list[str]) -> str:
    family = filed(name)[0]
    for credit in credits:
        if (at := credit.find(family)) >= 0:
            aside = re.search(r"[(\[]([^()\[\]]+)|, ([a-z].*)", credit[at:])
            role = role_of(aside[1] or aside[2]) if aside else stated_role(family, credit)
            if role in ("editor", "translator", "illustrator", "narrator"):
                return role
    return OTHER
