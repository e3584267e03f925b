"""The values of a MARC 21 or UNIMARC record, however it was stored."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from olera_scrapy.bibliographic.credits import AUTHOR, by_role, role_of, spoken, stated_role
from olera_scrapy.bibliographic.description import (
    Description,
    bare,
    described,
    language_code,
    page_count,
    publisher_name,
)
from olera_scrapy.domain.isbn import parse_isbn

if TYPE_CHECKING:
    from pymarc import Field, Record

_YEAR = re.compile(r"(?<!\d)(?:1\d|20)\d\d(?!\d)")
_GUESSED = re.compile(r"between|not (?:before|after)|zwischen|entre")
_CORRECTED = re.compile(r"i\. ?e\.|that is")
_HOLDINGS_AND_AUTHORITIES = "uvxyz"


def marc_values(record: Record) -> Description:
    """Nothing for a record that is deleted, or describes no publication."""
    leader = str(record.leader)
    if leader[5] == "d" or leader[6] in _HOLDINGS_AND_AUTHORITIES:
        return {}
    return _unimarc(record) if "245" not in record and "200" in record else _marc21(record)


def _marc21(record: Record) -> Description:
    fixed = next((field.data or "" for field in record.get_fields("008")), "")
    imprints = [*(it for it in record.get_fields("264") if it.indicator2 == "1"), *record.get_fields("260")]
    copyrights = (field for field in record.get_fields("264") if field.indicator2 == "4")
    coded_year = fixed[7:11] if fixed[6:7] not in ("b", "n", "q") else ""
    dates = (*_parts(imprints, "c"), coded_year, *_parts(copyrights, "c"))
    languages = (code[:3] for code in _parts(record.get_fields("041"), "a"))
    # A link with $3 is to a part, such as the cover or the table of contents.
    links = (it for it in record.get_fields("856") if it.indicator2 != "2" and "3" not in it)
    return described(
        {
            "name": map(_title, record.get_fields("245")[:1]),
            **by_role(_credits(record)),
            "isbn": map(parse_isbn, _parts(record.get_fields("020"), "a")),
            "publisher": map(publisher_name, _parts(imprints, "b")),
            "datePublished": (_year(date, coded_year) for date in dates),
            "numberOfPages": map(page_count, _parts(record.get_fields("300"), "a")),
            "inLanguage": map(language_code, (*languages, fixed[35:38].strip())),
            "about": map(bare, _parts(record.get_fields("600", "610", "650", "651", "655"), "a")),
            "description": _parts(record.get_fields("520"), "a"),
            "url": _parts(links, "u"),
        }
    )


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
            "datePublished": (_year(date, coded_year) for date in (*_parts(imprints, "d"), coded_year)),
            "numberOfPages": map(page_count, _parts(record.get_fields("215"), "a")),
            "inLanguage": map(language_code, _parts(record.get_fields("101"), "a")),
            "about": map(bare, _parts(record.get_fields("606", "607", "608", "610"), "a")),
            "description": _parts(record.get_fields("330"), "a"),
            "url": _parts(record.get_fields("856"), "u"),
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


def _credits(record: Record) -> Iterator[tuple[str, list[str]]]:
    statement = " ; ".join(_parts(record.get_fields("245"), "c"))
    for field in sorted(record.get_fields("100", "110", "700", "710", "720"), key=lambda it: it.tag[0]):
        # With $t, it names another work.
        if not (filed := field.get("a")) or (field.tag[0] == "7" and "t" in field):
            continue
        roles = [role_of(text) for text in field.get_subfields("4", "e") if text.strip()]
        if field.tag.endswith("10"):
            name = " ".join(map(bare, field.get_subfields("a", "b"))).replace(",", "")
            yield name, roles or ([AUTHOR] if field.tag == "110" else [])
            continue
        name = " ".join([spoken(filed, field.get_subfields("c")), *map(bare, field.get_subfields("b"))])
        yield name, roles or [stated_role(filed.partition(",")[0], statement)]


def _year(date: str, coded: str) -> str | None:
    """Of several, as beside a copyright's or in two calendars, the one that the fixed field has too."""
    years = [] if _GUESSED.search(date) else _YEAR.findall(_CORRECTED.split(date)[-1])
    return coded if coded in years else next(iter(years), None)
