"""Which field each column holds."""

import re
from collections.abc import Sequence
from functools import lru_cache

from olera_scrapy.bibliographic.credits import AUTHOR, OTHER, role_of
from olera_scrapy.bibliographic.terms import CALL_NUMBER, EDITION, RECORD_ID, SUBTITLE, VOLUME, fields_by_term
from olera_scrapy.domain.labels import LabelMatcher, label_words
from olera_scrapy.domain.measures import is_unit
from olera_scrapy.domain.model import TERM_KINDS, Domain, Field
from olera_scrapy.domain.values import field_of_kind, plain
from olera_scrapy.files.programs import heading_key, program_of

SITE = "site"

_SITE_HEADINGS = ("site", "source", "shop", "store", "website")
_UNIT = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_FILLER = frozenset(["product", "item", "main", "primary", "name", "names", "number", "no", "code", "list"])
_SEVERAL = ("people", "texts", "isbn")
_MINOR_UNITS = ("p", "pence", "cents")
_SURE = 0.76
"""Above the score of a heading such as "Date added", of which only half is known."""
# These are matched with a heading's words, without blanks. A bare "id" is often only the row's number.
_KEPT = {
    RECORD_ID: re.compile("recordid(?:entifier)?|controln(?:umber|o)|bib(?:id|lionumber)|mmsid|uuid"),
    CALL_NUMBER: re.compile("(?:item|local)?(?:call|class)n(?:umber|o)|shelfmark|classmark|signatura?|cote"),
}
_OF_BOOKS = {
    SUBTITLE: re.compile("subtitle|untertitel|soustitre|subtitulo|sottotitolo"),
    VOLUME: re.compile("(?:vol|volume|part)(?:no|number)?|band|bd|tom[eo]|том"),
    EDITION: re.compile("(?:edn?|edition)(?:no|number|statement)?|aufl(?:age)?|edicion|edizione|издание"),
}
_FURTHER_AUTHORS = re.compile(
    "(?:co|other|additional|secondary|second|further|added|joint|weitere|mit|autres|otros)"
    "(?:authors?|writers?|autor(?:en|es)?|auteurs?)"
)
_NUMBERED_AUTHOR = re.compile("(?i)author[ _]?[2-9]")
_NUMBERS = re.compile("(?:ean|upc|gtin|asin)isbn|isbn(?:ean|upc|gtin|asin|uid)")
_ONLY_AUTHORS = re.compile(
    "(?:primary|first|book|main|all)?(?:authors?|creators?)"
    "(?:text|string|list|display|full|details|sort|lf|fl|lastfirst|firstlast)?(?:names?)?"
)
_HELPERS = re.compile(
    "(?:translat|illustrat|narrat)(?:ors?|edby)|readby|ubersetzer|traducteurs?|traductor|illustrateurs?|sprecher"
)
_TAGS = re.compile("(?:my|user|personal)?(?:tags?|(?:book)?shelves|genres|keywords|motscles|schlagworter)")
_VAGUE_DATE = re.compile("date|.*(?:first|original|copyright).*")


def heading_text(cell: object) -> str:
    return "" if cell is None else plain(str(cell))


def plain_heading(heading: str, domain: Domain) -> str:
    """The heading without a unit and without words that add nothing, as in "Product price (EUR)"."""
    words = label_words(_UNIT.sub(" ", heading[:200]))
    return " ".join(word for word in words if word not in _FILLER and word != domain.singular)


def _term(heading: str, domain: Domain) -> Field | None:
    words = label_words(_UNIT.sub(" ", heading[:200]))
    terms = (field for field in domain.fields.values() if field.kind in TERM_KINDS)
    return next((field for field in terms if words and words in map(label_words, field.labels)), None)


def _joined(heading: str) -> str:
    return "".join(label_words(_UNIT.sub(" ", heading[:200])))


@lru_cache(1024)
def holds_tags(heading: str) -> bool:
    """Commas part these, while a subject heading may have one of its own."""
    return bool(_TAGS.fullmatch(_joined(heading)))


@lru_cache(1024)
def headed_unit(heading: str) -> str:
    """The unit of a column's bare numbers, as in "Weight (g)", "Length in cm" and "Price (pence)"."""
    last = re.findall(r"[^\W_]+", heading[:200])[1:][-1:]
    return next((word for word in last if is_unit(word) or word.lower() in _MINOR_UNITS), "")


@lru_cache(1024)
def holds_further_authors(heading: str) -> bool:
    return bool(_FURTHER_AUTHORS.fullmatch(_joined(heading)) or _NUMBERED_AUTHOR.fullmatch(heading))


@lru_cache(1024)
def helpers_role(heading: str) -> str:
    """What the people in a column such as "Translated by" did, or ""."""
    role = role_of(" ".join(label_words(heading[:200])))
    return "" if role in (AUTHOR, OTHER) else role


def _by_its_words(heading: str, domain: Domain, others: Sequence[str]) -> tuple[float, str] | None:
    """The score and the field of a heading that spreadsheets have and pages lack."""
    words, creator = _joined(heading), domain.field_for("creator")
    if kept := [name for name, pattern in _KEPT.items() if pattern.fullmatch(words)]:
        return 1, kept[0]
    parts = [name for name, pattern in _OF_BOOKS.items() if pattern.fullmatch(words)]
    if parts and field_of_kind(domain, "isbn") and not _matched(heading, domain, LabelMatcher(domain)):
        return 1, parts[0]
    if holds_tags(heading) and (subject := fields_by_term(domain).get("about")):
        return 1, subject
    if _NUMBERS.fullmatch(words) and (isbn := field_of_kind(domain, "isbn")):
        return 1, isbn
    if words == "issued" and (date := fields_by_term(domain).get("datePublished")):
        return 0.9, date
    if creator != "author":
        return None
    has_author = any(_ONLY_AUTHORS.fullmatch(other) for other in others)
    is_helper = _HELPERS.fullmatch(words) or (has_author and words in ("contributors", "editors", "editor"))
    if is_helper and domain.contributor_field:
        return 1, domain.contributor_field
    if holds_further_authors(heading):
        return 1, creator
    if _ONLY_AUTHORS.fullmatch(words):
        # One that is filed, as "author_sort" is, repeats the others.
        is_copy = re.search("sort|lf|lastfirst", "".join(label_words(heading[:200])))
        return 0.8 if is_copy else 1, creator
    return None


def _matched(heading: str, domain: Domain, matcher: LabelMatcher) -> tuple[float, str] | None:
    matches = [m for m in map(matcher.field, (heading, plain_heading(heading, domain))) if m]
    best = max(matches, key=lambda match: match.score, default=None)
    if not best or best.score < _SURE:
        return None
    # The edition's date counts, and a bare "Date" may be that of anything.
    is_vague = domain.fields[best.name].kind == "date" and _VAGUE_DATE.fullmatch(_joined(heading))
    return best.score - 0.15 * bool(is_vague), best.name


def column_names(headings: Sequence[str], domain: Domain) -> list[str]:
    """For each heading its field, SITE, or else a name of its own."""
    matcher = LabelMatcher(domain)
    program, joined = program_of(tuple(headings), domain), list(map(_joined, headings))
    stated = program.names if program else {}
    names = {place: stated[it] for place, it in enumerate(map(heading_key, headings)) if it in stated}
    settled, bids = set(names.values()), []
    for place, heading in enumerate(headings):
        lower = heading.lower()
        if place in names:
            continue
        if lower in domain.fields:
            bids.append((-3.0, place, lower))
        elif lower in _SITE_HEADINGS:
            bids.append((-2.0 if lower == SITE else -1.0, place, SITE))
        elif found := _by_its_words(heading, domain, joined) or _matched(heading, domain, matcher):
            bids.append((-found[0], place, found[1]))
    for place, heading in enumerate(headings):
        term = _term(heading, domain)
        has_price = any(name == field_of_kind(domain, "price") and at != place for _, at, name in bids)
        # Where it is the only price, a list price is the price.
        if term and heading.lower() != term.name and (has_price or term.kind != "list price"):
            bids = [bid for bid in bids if bid[1] != place] + [(-1.0, place, term.name)]
    for score, place, name in sorted(bids):
        may_repeat = name in domain.fields and domain.fields[name].kind in _SEVERAL and score <= -1
        if (may_repeat and name not in settled) or name not in names.values():
            names[place] = name
    for place, heading in enumerate(headings):
        if place not in names:
            own = heading.lower() or f"column {place + 1}"
            is_taken = own in names.values() or own in domain.fields
            names[place] = f"{own} {place + 1}" if is_taken else own
    return [names[place] for place in range(len(headings))]
