"""The values of a MARC 21 or UNIMARC record, however it was stored."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from olera_scrapy.bibliographic.credits import AUTHOR, by_role, role_of, spoken, stated_role
from olera_scrapy.bibliographic.description import (
    Description,
    bare,
    described,
    language_code,
    publisher_name,
    unbracketed,
)
from olera_scrapy.bibliographic.filing import unusual_headings
from olera_scrapy.bibliographic.terms import CALL_NUMBER, FILED_AS, OURS, RECORD_ID, UNTITLED
from olera_scrapy.domain.catalogue import page_count
from olera_scrapy.domain.dates import is_undated, parse_date
from olera_scrapy.domain.filed_names import without_rank
from olera_scrapy.domain.isbn import parse_isbn

if TYPE_CHECKING:
    from pymarc import Field, Record

_NO_PLACE = re.compile(r"(?i)\bs\. ?l\.|not identified")
_SET = re.compile(r"(?i)\b(?:set|series|gesamtw\w*|(?:obra|o\.) ?c(?:ompleta|\.)|éd\w*\.? complète)(?!\w)")
_ONE_VOLUME = re.compile(r"(?i)\b(?:v|vol|volume|t|tom[eo]|bd|band|pt|part|bk|book)\b\.? ?(\d+|[ivx]+)\b")
# They had to do with one copy, and not with the book.
_PROVENANCE = re.compile(
    r"(?i)(?:.*/)?(?:fmo|own|dnr|bnd|ins|dpt|(?:former |current )?owner|donor|binder|inscriber|vorbesitz\w*"
    r"|ancien possesseur)\W*$"
)
_HOLDINGS_AND_AUTHORITIES = "uvxyz"
# The copies' own, those of Koha, the library's, and the Library of Congress's.
_CALL_NUMBERS = (("852", "khijm"), ("952", "o"), ("099", "a"), ("090", "ab"), ("092", "ab"), ("050", "ab"))


def marc_values(record: Record) -> Description:
    """Nothing for a record that is deleted, or describes no publication."""
    if why_no_book(record):
        return {}
    if "245" not in record and "200" in record:
        return _unimarc(record)
    return described(_marc21(record) | (_as_written(record) if _control(record, "003") == OURS else {}))


def why_no_book(record: Record) -> str:
    leader = str(record.leader)
    if leader[6] in _HOLDINGS_AND_AUTHORITIES:
        return "it is a holdings or authority record"
    return "it is marked as deleted" if leader[5] == "d" else ""


def _control(record: Record, tag: str) -> str:
    return next((field.data or "" for field in record.get_fields(tag)), "")


def _marc21(record: Record) -> dict[str, Iterable[str | None]]:
    fixed = _control(record, "008")
    imprints = [*(it for it in record.get_fields("264") if it.indicator2 == "1"), *record.get_fields("260")]
    copyrights = (field for field in record.get_fields("264") if field.indicator2 == "4")
    coded_year = fixed[7:11] if fixed[6:7] not in ("b", "n", "q") else ""
    dates = (*_parts(imprints, "c"), coded_year, *_parts(copyrights, "c"))
    languages = (code[:3] for code in _parts(record.get_fields("041"), "a"))
    # A link with $3 is to a part, such as the cover or the table of contents.
    links = (it for it in record.get_fields("856") if it.indicator2 != "2" and "3" not in it)
    covers = (it for it in record.get_fields("856") if "cover" in it.get("3", "").lower())
    is_detailed = fixed[6:7] == "e" and fixed[7:13].isdigit()
    day = f"{coded_year}-{fixed[11:13]}-{fixed[13:15]}".rstrip("-u |") if is_detailed else None
    years = _published(dates, coded_year)
    isbns, credits = _own_first([it for it in record.get_fields("020") if "a" in it]), list(_credits(record))
    # Qualifiers are of their own ISBN, and the first is the one that counts.
    numbers = _parts(isbns, "a")
    bindings = [it for it in _parts(isbns[:1], "q") if not (_SET.search(it) or _ONE_VOLUME.search(it))]
    return {
        "name": map(_title, record.get_fields("245")[:1]),
        **by_role((name, roles) for name, _, roles in credits),
        FILED_AS: unusual_headings((name, family) for name, family, roles in credits if roles),
        "isbn": list(filter(None, map(parse_isbn, numbers))) or numbers,
        "publisher": map(publisher_name, _parts(imprints, "b")),
        "datePublished": (day if day and year == coded_year else year for year in years),
        "numberOfPages": map(page_count, _parts(record.get_fields("300"), "a")),
        "inLanguage": map(language_code, (*languages, fixed[35:38].strip())),
        "about": map(bare, _parts(record.get_fields("600", "610", "650", "651", "653", "655"), "a")),
        "description": [" ".join(_parts(record.get_fields("520"), "a", "b"))],
        "url": _parts(links, "u"),
        "image": _parts(covers, "u"),
        "price": _parts(record.get_fields("365"), "b"),
        "priceCurrency": _parts(record.get_fields("365"), "c"),
        "bookFormat": (bare(text).strip("()") for text in bindings),
        "edition": (text.rstrip(" /=") for text in _parts(record.get_fields("250"), "a")),
        "series": map(bare, _parts(record.get_fields("490", "440"), "a")),
        "place": (unbracketed(it) for it in _parts(imprints[:1], "a") if not _NO_PLACE.search(it)),
        "dewey": _parts(record.get_fields("082"), "a"),
        "note": _parts(record.get_fields("500"), "a"),
        "location": _parts(record.get_fields("852", "952"), "b"),
        "barcode": _parts(record.get_fields("852", "952"), "p"),
        CALL_NUMBER: _call_numbers(record),
        RECORD_ID: [_control(record, "001").strip()],
    }


def _own_first(isbns: list[Field]) -> list[Field]:
    """A volume's record may give the ISBN of its set too, and the set's record those of all its volumes."""
    notes = [" ".join(_parts([field], "a", "q")) for field in isbns]
    is_set = len({found[1] for found in map(_ONE_VOLUME.search, notes) if found}) > 1
    order = sorted(range(len(isbns)), key=lambda at: bool(_SET.search(notes[at])) != is_set)
    return [isbns[at] for at in order]


def _as_written(record: Record) -> dict[str, Iterable[str | None]]:
    """Our own records have no ISBD marks to take off, and their 001 means nothing in another database."""
    plain = {"publisher": "264b", "place": "264a", "about": "650a", "series": "490a", "bookFormat": "020q"}
    plain |= {"edition": "250a"}
    title = ": ".join(_parts(record.get_fields("245"), "a", "b"))
    summary = "".join(text for field in record.get_fields("520") for text in field.get_subfields("a"))
    return {term: _parts(record.get_fields(at[:3]), at[3]) for term, at in plain.items()} | {
        "name": [title] * (title != UNTITLED),
        "description": [summary],
        "inLanguage": _parts(record.get_fields("041", "546"), "a"),
        RECORD_ID: [],
        OURS: _parts(record.get_fields("887"), "a"),
    }


def _call_numbers(record: Record) -> list[str]:
    for tag, codes in _CALL_NUMBERS:
        if any(found := [" ".join(_parts([field], *codes)) for field in record.get_fields(tag)]):
            return found
    return []


def _unimarc(record: Record) -> Description:
    imprints = [*record.get_fields("210"), *(it for it in record.get_fields("214") if it.indicator2 in " 0")]
    coded_year = next((data[9:13] for data in _parts(record.get_fields("100"), "a")), "")
    joints = {"a": "; ", "e": ": ", "h": ". ", "i": ". "}
    title = "".join(
        joints[code] + bare(text) for code, text in record.get_fields("200")[0].subfields if code in joints
    )
    credits = (
        (
            spoken(", ".join(map(bare, field.get_subfields("a", "b")))),
            list(map(role_of, field.get_subfields("4"))) or ([] if field.tag.endswith("2") else [AUTHOR]),
        )
        for field in record.get_fields("700", "701", "702")
    )
    return described(
        {
            "name": [title[2:]],
            **by_role(credits),
            "isbn": map(parse_isbn, _parts(record.get_fields("010"), "a")),
            "publisher": map(publisher_name, _parts(imprints, "c")),
            "datePublished": _published([*_parts(imprints, "d"), coded_year], coded_year),
            "numberOfPages": map(page_count, _parts(record.get_fields("215"), "a")),
            "inLanguage": map(language_code, _parts(record.get_fields("101"), "a")),
            "about": map(bare, _parts(record.get_fields("606", "607", "608", "610"), "a")),
            "description": _parts(record.get_fields("330"), "a"),
            "url": _parts(record.get_fields("856"), "u"),
            CALL_NUMBER: _parts(record.get_fields("995"), "k"),
            RECORD_ID: [_control(record, "001").strip()],
        }
    )


def _parts(fields: Iterable[Field], *codes: str) -> list[str]:
    return [text.strip() for field in fields for text in field.get_subfields(*codes)]


def _title(field: Field) -> str:
    """The mark that says what a subfield is stands at the end of the one before."""
    title, mark, last = "", "", ""
    for code, text in field.subfields:
        if code == "c":
            break
        is_parallel = code == "b" and "=" in (mark, text.lstrip()[:1])
        if code in ("a", "b", "n", "p") and not is_parallel and (part := bare(text.lstrip(" :;"))):
            if code in ("a", "b"):
                joint = "; " if mark == ";" else ": "
            else:
                joint = ", " if last == "n" else " " if title.endswith((".", "?", "!")) else ". "
            title, last = title + joint + part if title else part, code
        mark = text.rstrip()[-1:]
    return title.replace(" : ", ": ")


def _credits(record: Record) -> Iterator[tuple[str, str, list[str]]]:
    """Each name, the part of it that it is filed under, and the roles."""
    statement = " ; ".join(_parts(record.get_fields("245"), "c"))
    for field in sorted(
        record.get_fields("100", "110", "111", "700", "710", "720"), key=lambda it: it.tag[0]
    ):
        # With $t, it names another work.
        if not (filed := field.get("a")) or (field.tag[0] == "7" and "t" in field):
            continue
        relators = list(filter(None, _parts([field], "4", "j" if field.tag == "111" else "e")))
        roles = [role_of(text) for text in relators if not _PROVENANCE.match(text)]
        if relators and not roles:
            continue
        if field.tag[1] == "1":
            name = " ".join(map(bare, field.get_subfields("a", "b"))).replace(",", "")
            yield name, name, roles or ([AUTHOR] if field.tag[0] == "1" else [])
            continue
        filed += "," * (_control(record, "003") == OURS)  # Then a last full stop is the name's own.
        name = " ".join([spoken(filed, field.get_subfields("c")), *map(bare, field.get_subfields("b"))])
        family = bare(filed.partition(",")[0])
        if name == family and (byname := _byname(name, _parts([field], "c"))):
            name = family = byname
        yield name, family, roles or [stated_role(family, statement)]


def _byname(name: str, additions: list[str]) -> str:
    """One name alone may be anybody's: "Thomas Aquinas" for "Thomas" with "Aquinas, Saint"."""
    whole = without_rank(", ".join([name, *map(bare, additions)]), is_heading=True)
    return whole if " " not in name and whole != name and "," not in whole else ""


def _published(dates: Sequence[str], coded: str) -> list[str]:
    """Of several years, as beside a copyright's or in two calendars, the one that the fixed field has too.

    A date that settles no year is given as it stands, since it still tells editions apart.
    """
    found = ((parse_date(date), date) for date in dates)
    years = [coded if coded.isdigit() and coded in date else year[:4] for year, date in found if year]
    return years or [bare(date) for date in dates if date != coded and not is_undated(date)]
