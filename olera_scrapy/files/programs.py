"""The exports of programs whose headings would mislead, or whose cells have a syntax of their own."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from olera_scrapy.bibliographic.credits import AUTHOR, OTHER, by_role, credit, role_of
from olera_scrapy.bibliographic.filing import unusual_headings
from olera_scrapy.bibliographic.terms import CALL_NUMBER, FILED_AS, RECORD_ID
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.names import DEGREES, SUFFIXES
from olera_scrapy.domain.text import as_list
from olera_scrapy.html.markup import folded_text

_NO_NAME = "|".join(r"\.?".join(word) for word in sorted(SUFFIXES | DEGREES))
_COMMA = re.compile(rf"(?i),(?! ?(?:{_NO_NAME})\.? ?(?:[,(]|$))(?![^()]*\))")
_ROLE = re.compile(r"(.*?)(?: \(([^()]*)\))?")
_PUBLICATION = re.compile(r"(?:^|,? )\((?:[\d?c -]*|no date)\).*|(?:^|, )(?:Edition: .*|\d+ pages.*)")
_READING = ("read", "to-read", "currently-reading", "did-not-finish")
_PARTS = ("bookSection", "journalArticle", "conferencePaper", "encyclopediaArticle", "dictionaryEntry")


@dataclass(frozen=True)
class Program:
    signs: str
    """A pattern that its headings, in alphabetical order and each between bars, have."""
    names: Mapping[str, str]
    """The name of each column that is not left to `column_names`. No further column gets that name."""
    mend: Callable[[Record], None]


def _split(raw: Record, name: str, joint: re.Pattern[str] | str) -> list[str]:
    return [part.strip() for text in as_list(raw.pop(name, None)) for part in re.split(joint, text)]


def _put(raw: Record, name: str, texts: Iterable[str]) -> None:
    if kept := list(dict.fromkeys(filter(None, texts))):
        raw[name] = kept


def _credit(raw: Record, headings: Sequence[tuple[str, str]]) -> None:
    """Each heading is one person, with a role."""
    people = [(credit(heading)[0], heading, role) for heading, role in headings if heading]
    found = by_role((name, [role]) for name, _, role in people)
    _put(raw, "author", found[AUTHOR])
    _put(raw, "contributor", [*found[OTHER], *as_list(raw.get("contributor"))])
    _put(raw, FILED_AS, unusual_headings((name, it.split(",")[0]) for name, it, _ in people if "," in it))


def _given_names_first(raw: Record) -> None:
    """So a comma parts two people, also in "Moebius, Alejandro Jodorowsky"."""
    for name in ("author", "contributor"):
        _put(raw, name, _split(raw, name, _COMMA))


def _first_language(raw: Record) -> None:
    if len(languages := _split(raw, "language", ",")) > 1:
        raw["languages"] = languages
    _put(raw, "language", languages[:1])


def _goodreads(raw: Record) -> None:
    _put(raw, "author", [*as_list(raw.get("author")), *_split(raw, "additional authors", _COMMA)])
    shelves = as_list(raw.pop("subject", None))
    _put(raw, "subject", (it for it in shelves if it not in (*_READING, raw.get("exclusive shelf"))))


def _storygraph(raw: Record) -> None:
    _given_names_first(raw)
    if "isbn" in raw and not re.fullmatch(r"[\dXx -]+", str(raw["isbn"])):
        raw["uid"] = raw.pop("isbn")


def _librarything(raw: Record) -> None:
    def people(name: str, roles: str) -> list[tuple[str, str]]:
        return list(zip_longest(_split(raw, name, r"\|"), _split(raw, roles, r"\|"), fillvalue=""))

    named = people("author", "author role") + people("secondary author", "secondary author roles")
    if listed := as_list(raw.pop("authors", None)):  # JSON has them all once more, each with the role.
        named = [(it[1], it[2] or "") for it in map(_ROLE.fullmatch, listed) if it] or named
    roles = [role_of(role) if role else AUTHOR for _, role in named]
    # The editors of a book without an author stand in for one, as on its cover.
    leading = (AUTHOR,) if AUTHOR in roles else ("editor",)
    _credit(
        raw,
        [(name, AUTHOR if role in leading else role) for (name, _), role in zip(named, roles, strict=True)],
    )
    if "publisher" not in raw:
        _put(raw, "publisher", (_PUBLICATION.sub("", it) for it in as_list(raw.get("publication"))))
    _first_language(raw)
    if len(counts := _split(raw, "pages", ";")) > 1:  # Such as "xii; 254"
        counts = sorted(filter(str.isdecimal, counts), key=len)[-1:]
    _put(raw, "pages", counts)


def _calibre(raw: Record) -> None:
    if str(raw.get("published")).startswith(("0101", "0100")):  # Its way to say that there is no date.
        del raw["published"]
    _first_language(raw)
    if RECORD_ID not in raw and "id" in raw:
        raw[RECORD_ID] = raw.pop("id")
    _put(raw, "author", (it for it in _split(raw, "author", " & ") if it != "Unknown"))
    _put(raw, "description", map(folded_text, as_list(raw.pop("description", None))))


def _zotero(raw: Record) -> None:
    _credit(raw, [(heading, AUTHOR) for heading in _split(raw, "author", "; ")])
    _put(raw, "subject", _split(raw, "manual tags", "; ") + _split(raw, "automatic tags", "; "))
    if date := raw.pop("date", None):
        raw["published"] = date
    if raw.get("item type") in _PARTS and "isbn" in raw:
        raw["isbn of the whole"] = raw.pop("isbn")
    elif numbers := _split(raw, "isbn", r"(?<=[\dX-]{10}) (?=[\dX-]{10})"):
        raw["isbn"] = sorted(numbers, key=lambda it: not parse_isbn(it))


def _own(headings: str) -> dict[str, str]:
    return {heading: heading for heading in headings.split(", ")}


_PROGRAMS = (
    Program(
        r"\|(?:author l-f|exclusive shelf)\||\|book id\|.*\|my rating\||\|additional authors\|.*\|bookshelves\|",
        {"book id": RECORD_ID, "author": "author", "year published": "published"}
        | _own("additional authors, original publication year, bookshelves with positions, exclusive shelf"),
        _goodreads,
    ),
    Program(
        r"\|isbn/uid\|", {"isbn/uid": "isbn", "authors": "author", "contributors": "contributor"}, _storygraph
    ),
    Program(
        r"\|author_text\|.*\|(?:remote_id|shelf)\|",
        {"author_text": "author", "remote_id": RECORD_ID, "shelf": "reading status"}
        | _own("review_published"),
        _given_names_first,
    ),
    Program(
        r"\|(?:books_id|secondary author roles)\|"
        r"|\|(?:primary author|author \(last, first\))\|.*\|(?:primary author role|publication(?: info)?|work id)\|",
        dict.fromkeys(("book id", "books_id"), RECORD_ID)
        | dict.fromkeys(("primary author", "primaryauthor", "author (last, first)"), "author")
        | dict.fromkeys(("primary author role", "primaryauthorrole"), "author role")
        | dict.fromkeys(("isbn", "isbns", "originalisbn"), "isbn")
        | dict.fromkeys(("secondaryauthor", "other authors"), "secondary author")
        | {"secondaryauthorroles": "secondary author roles", "publication info": "publication"}
        | {"other call number": CALL_NUMBER, "callnumber": CALL_NUMBER, "source": "data source"}
        | _own("authors, secondary author, secondary author roles, publication, summary, barcode, ean")
        | _own(
            "original language, original languages, originallanguage, language_codea, originallanguage_codea"
        )
        | _own("physical description, physical_description, lc classification, originaltitle"),
        _librarything,
    ),
    Program(
        r"\|(?:author_sort|library_name|title_sort)\||\|authors\|.*\|(?:identifiers\|.*\|pubdate|series_index|pubdate\|.*\|uuid)\|",
        {"uuid": RECORD_ID, "authors": "author", "comments": "description", "pubdate": "published"}
        | {"cover": "cover file"}
        | _own("formats, title_sort, library_name"),
        _calibre,
    ),
    Program(
        r"\|item type\|.*\|key\|.*\|publication year\|",
        {"key": RECORD_ID, "title": "title", "author": "author", "publication year": "published"}
        | {"pages": "page range", "num pages": "pages", "abstract note": "description", "url": "url"}
        | _own("date, item type, manual tags, automatic tags, link attachments, series editor, type"),
        _zotero,
    ),
)


def heading_key(heading: str) -> str:
    """LibraryThing's older CSV has its headings in single quotes."""
    return heading.lower().strip("'")


@lru_cache(256)
def program_of(headings: tuple[str, ...], domain: Domain) -> Program | None:
    if not {"title", "author", "contributor", "isbn", "subject", "published"} <= domain.fields.keys():
        return None
    text = "".join(f"|{heading}|" for heading in sorted(map(heading_key, headings)))
    return next((program for program in _PROGRAMS if re.search(program.signs, text)), None)
