"""Dublin Core, simple or qualified."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from olera_scrapy.bibliographic.credits import AUTHOR, OTHER, by_role, credit, role_of
from olera_scrapy.bibliographic.description import (
    LONGEST,
    Description,
    bare,
    described,
    language_code,
    publisher_name,
)
from olera_scrapy.bibliographic.elements import name_of, namespace_of, records_in, text_at, text_in
from olera_scrapy.domain.catalogue import stated_pages
from olera_scrapy.domain.dates import parse_date
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.text import folded_words
from olera_scrapy.page import Page

if TYPE_CHECKING:
    from lxml.etree import _Element

_LABELLED = re.compile(r"(?i)(?:urn:|info:(?:[\w-]+/)*|\(|[ep]-?)?(?:isbn|ean)|[\dX -]{10,17} ?\(isbn")
_BARE = re.compile(r"(?i)(97[89][\d -]{10,14}|\d[\d -]{8,11}[\dX])(?: ?[(:].*)?")
_TIME = re.compile(r"(?<=\d)[T ](\d\d:\d\d)")
_SUBTITLE = re.compile(r" : ?")
_IMPRINT = re.compile(r"(?:.* : )?(.*?)(?:,? \[?[c©]?\d{4}\]?\.?)?")


def dublin_core_records(page: Page) -> list[Description]:
    records = list(records_in(page, _is_record))
    # One catalogue number in eleven has the check digit of an ISBN-10.
    numbers = (text_in(it) for record in records for it in record.iterfind("{*}identifier"))
    valid = [bool(parse_isbn(number)) for number in numbers if len(number) == 10 and number.isdigit()]
    return [_values(record, trusts_digits=2 * sum(valid) > len(valid)) for record in records]


def is_dublin_core(element: _Element) -> bool:
    return "purl.org/dc/" in namespace_of(element)


def _is_record(element: _Element) -> bool:
    if name_of(element) in ("entry", "item", "feed", "channel"):
        return False
    return name_of(element) == "dc" or any(map(is_dublin_core, element.iterfind("{*}title")))


def _values(record: _Element, *, trusts_digits: bool) -> Description:
    elements = defaultdict(list)
    for element in record:
        elements[name_of(element)].append(element)

    def texts(*names: str) -> list[str]:
        return [text for name in names for element in elements[name] if (text := text_in(element))]

    isbns = [isbn_of(element, trusts_digits=trusts_digits) for element in elements["identifier"]]
    if "book" in map(str.lower, texts("type")):
        # A citation. That of a chapter would give the ISBN of the book around it.
        isbns += [parse_isbn(text.partition(" ISBN ")[2][:30]) for text in texts("identifier")]
    headers = (it for it in record.iterancestors("{*}record") if it.find("{*}header") is not None)
    stamp = next((text_at(it, "header", "datestamp") for it in headers), "")
    issued = [*map(day_of, texts("issued")), publication_date(texts("date"), stamp)]
    credits = list(credits_of([*elements["creator"], *elements["contributor"]]))
    return described(
        {
            "name": (_title(text, [name for name, _ in credits]) for text in texts("title")[:1]),
            **by_role(credits),
            "isbn": [*map(parse_isbn, texts("isbn")), *isbns],
            "publisher": map(_publisher, texts("publisher")),
            "datePublished": [*issued, *map(day_of, texts("dateCopyrighted"))],
            "numberOfPages": map(stated_pages, texts("extent", "format")),
            "inLanguage": (language_code(text.rpartition("/")[2]) for text in texts("language")),
            "about": map(bare, texts("subject")),
            "description": texts("abstract", "description"),
            "url": (text for text in texts("identifier") if text.startswith(("http://", "https://"))),
        }
    )


def credits_of(elements: Iterable[_Element]) -> Iterator[tuple[str, list[str]]]:
    for element in elements:
        name, roles = credit(text_at(element, "name") or text_at(element, "*", "name") or text_in(element))
        roles += [role_of(value) for key, value in element.items() if str(key).endswith("role")]
        yield name, roles or [OTHER if name_of(element) == "contributor" else AUTHOR]


def isbn_of(identifier: _Element, *, trusts_digits: bool = True) -> str | None:
    is_typed = any("isbn" in value.lower() for value in identifier.values())
    return isbn_in("ISBN " * is_typed + text_in(identifier), trusts_digits=trusts_digits)


def isbn_in(identifier: str, *, trusts_digits: bool = True) -> str | None:
    """Not that which is part of a DOI, an address or a UUID."""
    text = identifier[:200]
    if _LABELLED.match(text):
        return parse_isbn(text)
    is_doubtful = len(text) == 10 and text.isdigit() and not trusts_digits
    return parse_isbn(found[1]) if (found := _BARE.fullmatch(text)) and not is_doubtful else None


def day_of(date: str) -> str | None:
    return parse_date(_TIME.split(date[:200])[0])


def is_moment(date: str) -> bool:
    """A clock gave it. A day that was stored as midnight falls on a full hour in nearly every zone."""
    return bool(_TIME.search(date)) and not re.search(r"[T ]\d\d:00(?::00|[Z+-]|$)", date)


def publication_date(dates: Iterable[str], deposited: str = "") -> str | None:
    """Simple Dublin Core has one name for the days of issue, of deposit and of an embargo's end."""
    days = (day_of(date) for date in dates if not is_moment(date) and not date.startswith("info:"))
    return min((day for day in days if day and day != deposited[:10]), default=None)


def _title(text: str, people: Iterable[str]) -> str:
    """One that was made from MARC keeps its punctuation, and perhaps the statement of responsibility."""
    title = re.sub(r" / (?:by|edited by|von|par) .*", "", text[:LONGEST])
    family_names = {word for name in people for word in folded_words(name)[-1:]}
    for slash in re.finditer(" / ", title):
        if family_names.intersection(folded_words(title[slash.end() :].partition(" / ")[0])):
            title = title[: slash.start()]
            break
    return _SUBTITLE.sub(": ", title.rstrip(" /:;"))


def _publisher(text: str) -> str | None:
    found = _IMPRINT.fullmatch(text[:300]) if " : " in text else None
    return publisher_name(found[1] if found else text)
