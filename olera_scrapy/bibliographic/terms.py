"""Which of a domain's fields takes each term of the readers."""

from collections.abc import Mapping
from functools import cache

from olera_scrapy.domain.model import Domain, Field

# What else a field's `markup` may call each term.
COMMON = {
    "name": "dc.title",
    "author": "creator dc.creator",
    "editor": "",
    "translator": "",
    "illustrator": "",
    "narrator": "readBy",
    "director": "",
    "actor": "",
    "contributor": "dc.contributor",
    "isbn": "gtin13 gtin",
    "publisher": "dc.publisher",
    "datePublished": "dc.date dc.issued",
    "numberOfPages": "",
    "inLanguage": "dc.language",
    "about": "genre dc.subject",
    "description": "dc.description",
    "url": "",
}
OFFERED = {"price": "", "priceCurrency": "", "image": ""}

RECORD_ID, CALL_NUMBER, FILED_AS = "record id", "call number", "filed as"
SUBTITLE, VOLUME, EDITION, SERIES = "subtitle", "volume", "edition", "series"
DESCRIBING = (SUBTITLE, EDITION, VOLUME, SERIES, "place", "dewey", "doi", "issn", "note")
"""These are true of the book, whichever of its listings gives them."""
_KEPT = (RECORD_ID, CALL_NUMBER, FILED_AS, "location", "barcode", *DESCRIBING)
"""A file's import keeps these under their own names, though the domain has no such field."""

OURS = "olera"
"""Marks the records that we wrote. As a term, it holds the fields that their format has no place for, in JSON."""
UNTITLED = "[Title not given]"

_BY_ROLE = {"name": "name", "creator": "author"}
_BY_KIND = {
    "isbn": "isbn",
    "language": "inLanguage",
    "url": "url",
    "price": "price",
    "currency": "priceCurrency",
}


def term_of(field: Field, terms: Mapping[str, str]) -> str | None:
    names = (*field.markup, field.name)
    named = (term for name in names for term, others in terms.items() if name in (term, *others.split()))
    term = next(named, None) or _BY_ROLE.get(field.role or "") or _BY_KIND.get(field.kind)
    return term if term in terms else None


@cache
def fields_by_term(domain: Domain) -> dict[str, str]:
    """For the records of files."""
    terms = COMMON | OFFERED | {"bookFormat": ""}
    found = ((term_of(field, terms), name) for name, field in reversed(list(domain.fields.items())))
    return {name: name for name in _KEPT} | {term: name for term, name in found if term}
