"""RIS, as reference managers and catalogues write it."""

import re
from collections.abc import Iterable, Iterator

from olera_scrapy.bibliographic.credits import AUTHOR, OTHER, by_role, credit, spoken
from olera_scrapy.bibliographic.description import Description, described
from olera_scrapy.bibliographic.filing import unusual_headings
from olera_scrapy.bibliographic.terms import CALL_NUMBER, FILED_AS, OURS, RECORD_ID, UNTITLED
from olera_scrapy.domain.catalogue import stated_pages

Tagged = list[tuple[str, str]]

_TAG = re.compile(r"[\s\ufeff]*([A-Z][A-Z0-9])\s{1,3}[-–](?:\s(.*))?", re.DOTALL)
_START = re.compile(
    r'(?:[^"\n]|"[^"\n]*"|\n){0,2000}?^[ \ufeff]*[A-Z][A-Z0-9]  ?- .*\s+[A-Z][A-Z0-9]  ?-\s', re.M
)
_ROLES = {"AU": AUTHOR, "A1": AUTHOR, "A2": "editor", "A3": "editor", "ED": "editor", "A4": "translator"}
_ONE_A_LINE = ("KW", "UR", *_ROLES)
_PARTS = ("CHAP", "ECHAP", "CPAPER", "JOUR", "EJOUR", "MGZN", "NEWS", "ENCYC", "DICT", "ABST", "INPR")
_ISSN = re.compile(r"\d{4}-?\d{3}[\dXx]\b(?!-).*")
_DATE = re.compile(r"(\d{4})/(\d{0,2})/(\d{0,2})(?:/.*)?")


def is_ris(head: str) -> bool:
    """Some words may stand above the first record, but no open quotation mark, as of a table's cell."""
    head = head.replace("\r", "\n")
    return bool(_START.match(head) and re.search(r"(?m)^[ \ufeff]*TY  ?- ", head))


def ris_records(lines: Iterable[str]) -> Iterator[tuple[int, Tagged]]:
    """Each with the number of its first line. A whole one begins with TY and ends with ER."""
    tagged: Tagged = []
    first = 0
    for number, line in enumerate(lines, 1):
        if found := _TAG.fullmatch(line.rstrip()):
            tag = found[1]
            if tag == "TY" and tagged:
                yield first, tagged
                tagged = []
            first = first if tagged else number
            tagged.append((tag, (found[2] or "").strip()))
            if tag == "ER":
                yield first, tagged
                tagged = []
        elif tagged and (more := line.strip()):
            tag, text = tagged[-1]
            tagged[-1:] = [(tag, text), (tag, more)] if tag in _ONE_A_LINE else [(tag, f"{text} {more}")]
    if tagged:
        yield first, tagged


def ris_values(tagged: Tagged) -> Description:
    by_tag: dict[str, list[str]] = {}
    for tag, text in tagged:
        by_tag.setdefault(tag, []).extend([text] if text else [])

    def texts(*tags: str) -> list[str]:
        return [text for tag in tags for text in by_tag.get(tag, ())]

    is_ours, is_part = texts("DP") == [OURS], tagged[0][1].upper() in _PARTS
    # In a chapter or an article, the number, the pages and the editors are those of the whole.
    numbers = [number for number in texts("SN") if not _ISSN.fullmatch(number)]
    roles = _ROLES | ({"A4": OTHER} if is_ours else {})
    people = [
        (text, *((spoken(f"{text},") if "," in text else text, []) if is_ours else credit(text)), roles[tag])
        for tag, text in tagged
        if tag in roles and text and not (is_part and roles[tag] == "editor")
    ]
    families = (
        (name, text.partition(",")[0]) for text, name, *_ in people if "," in text and "," not in name
    )
    dates = sorted(map(_date, texts("PY", "Y1", "DA")), key=len, reverse=True)
    year = next(iter(texts("PY", "Y1")), "")[:4]
    return described(
        {
            "name": [it for it in texts("TI", "T1", "CT", *[] if is_part else ["BT"]) if it != UNTITLED][:1],
            **by_role((name, stated or [role]) for _, name, stated, role in people),
            FILED_AS: unusual_headings(families),
            "isbn": [] if is_part else numbers,
            "issn": (number for number in texts("SN") if is_part or number not in numbers),
            "publisher": texts("PB"),
            "place": texts("CY", "PP"),
            "datePublished": (date for date in dates if year in date),
            "numberOfPages": [] if is_part else _pages(texts("SP"), texts("EP")),
            "inLanguage": texts("LA"),
            "about": texts("KW"),
            "description": texts("AB", "N2")[:1],
            "url": texts("UR"),
            "edition": texts("ET"),
            "volume": texts("VL")[:1],
            "series": texts("T2", "JO", "JF", "BT" if is_part else "T3")[:1],
            "doi": texts("DO"),
            "note": texts("N1"),
            CALL_NUMBER: texts("CN"),
            RECORD_ID: [] if is_ours else texts("ID", "AN")[:1],
            OURS: texts("U1") * is_ours,
        }
    )


def _date(text: str) -> str:
    """RIS writes 1969/03// and 1969///Spring."""
    return "-".join(filter(None, found.groups())) if (found := _DATE.fullmatch(text)) else text


def _pages(starts: list[str], ends: list[str]) -> list[str | None]:
    """Of a book, SP is the number of pages, or the first of them."""
    span = "-".join([*starts[:1], *ends[:1]])
    found = re.fullmatch(r"(?:(?:1|[ivxl]+) ?[-–] ?)?(\d+)", span)
    return [found[1] if found else stated_pages(span)]
