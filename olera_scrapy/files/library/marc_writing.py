"""Writing MARC 21 in UTF-8, binary or as MARCXML. ISBD punctuation is omitted, and the leader says so."""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import cache
from xml.etree.ElementTree import tostring

from pymarc import Field, Indicators, Record, Subfield, record_to_xml_node

from olera_scrapy.bibliographic.credits import AUTHOR, RELATORS
from olera_scrapy.bibliographic.filing import is_body, non_filing
from olera_scrapy.bibliographic.iso2709 import LONGEST_FIELD, LONGEST_RECORD
from olera_scrapy.bibliographic.terms import OURS, UNTITLED
from olera_scrapy.files.library.entries import Citation, Credited

_FRAME, _DIRECTORY_ENTRY = 26, 12
_LEAST_MISSED = ("887", "520", "650", "500", "035", "710", "700", "852", "856", "490")
_SHORTENED = "This record was shortened to fit the limits of MARC."


def marc_chunks(entries: Iterable[Citation], warn: Callable[[str], None]) -> Iterator[bytes]:
    for entry in entries:
        record = _record(entry)
        if _shorten(record):
            warn(
                f"Book {entry.book_id} is too long for binary MARC, and was shortened. MARCXML holds all of it."
            )
        yield record.as_marc()


def marcxml_chunks(entries: Iterable[Citation]) -> Iterator[bytes]:
    yield b'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="http://www.loc.gov/MARC21/slim">\n'
    for entry in entries:
        node = record_to_xml_node(_record(entry))  # type: ignore[no-untyped-call]
        yield tostring(node, "unicode").encode() + b"\n"
    yield b"</collection>\n"


def _record(entry: Citation) -> Record:
    # A monograph in Unicode, at the abbreviated level.
    record = Record(leader=f"00000{'d' if entry.gone else 'n'}am a22000003c 4500", force_utf8=True)
    record.fields = sorted((it for it in _fields(entry) if it.data or it.subfields), key=_place)
    return record


def _place(field: Field) -> str:
    """People and bodies stay in the order of the credit."""
    return field.tag.replace("710", "700")


def _field(tag: str, indicators: str, *parts: tuple[str, str]) -> Field:
    return Field(tag, Indicators(*indicators), [Subfield(code, text) for code, text in parts if text])


def _fields(entry: Citation) -> Iterator[Field]:
    date, language = entry.take("datePublished"), entry.take("inLanguage")
    changed = datetime.fromtimestamp(max(each.changed_at for each in entry.listings), UTC)
    entered = datetime.fromtimestamp(min(each.found_at for each in entry.listings), UTC)
    year, day, code = date[:4], date[4:].replace("-", ""), _language_code(language)
    dates = f"{'e' if day else 's'}{year}{day:4}" if date else "nuuuuuuuu"
    yield Field("001", data=entry.id)
    yield Field("003", data=OURS)
    yield Field("005", data=f"{changed:%Y%m%d%H%M%S}.0")
    yield Field("008", data=f"{entered:%y%m%d}{dates:9.9}xx {'|' * 14} ||{code or 'und'} d")
    if isbn := entry.take("isbn"):
        yield _field("020", "  ", ("a", isbn), ("q", entry.take("bookFormat")))
    yield _field("035", "  ", ("a", f"({OURS}){entry.book_id}"))
    yield _field("040", "  ", ("a", OURS), ("b", "eng"), ("c", OURS))
    yield _field("041", "  ", ("a", code))
    yield _field("546", "  ", ("a", language * (not code)))
    yield _field("082", "04", ("a", entry.take("dewey")))

    has_main = any(person.role == AUTHOR for person in entry.people)
    for place, person in enumerate(entry.people):
        yield _name("1" if has_main and not place else "7", person)
    title = entry.take("name") or UNTITLED
    proper, *subtitle = re.split(r"(?<=\S): (?=\S)", title, maxsplit=1)
    indicators = f"{has_main:d}{non_filing(proper, language)}"
    yield _field("245", indicators, ("a", proper), ("b", "".join(subtitle)))
    yield _field("250", "  ", ("a", entry.take("edition")))
    yield _field("264", " 1", ("a", entry.take("place")), ("b", entry.take("publisher")), ("c", year))
    if pages := entry.take("numberOfPages"):
        yield _field("300", "  ", ("a", f"{pages} page{'s' * (pages != '1')}"))
    if price := entry.take("price"):
        yield _field("365", "  ", ("b", price), ("c", entry.take("priceCurrency")))
    yield _field("490", "0 ", ("a", entry.take("series")))
    yield from (_field("500", "  ", ("a", note)) for note in entry.take_all("note"))
    yield from (_field("520", "  ", ("a", part)) for part in _in_parts(entry.take("description")))
    yield from (_field("650", " 4", ("a", subject)) for subject in entry.take_all("about"))

    for holding in entry.holdings:
        if holding.record_id:
            yield _field("035", "  ", ("a", f"({holding.site}){holding.record_id}"))
    copies = (
        (it.site, it.location, number, it.barcode)
        for it in entry.holdings
        for number in it.call_numbers or [""]
    )
    yield from (_field("852", "  ", *zip("abhp", copy, strict=True)) for copy in dict.fromkeys(copies))
    yield _field("856", "4 ", ("u", entry.take("url")))
    if image := entry.take("image"):
        yield _field("856", "42", ("3", "Cover image"), ("u", image))
    yield from (_field("887", "  ", ("a", text), ("2", OURS)) for text in entry.rest())


def _name(block: str, person: Credited) -> Field:
    relator = ("e", person.role), ("4", RELATORS[person.role])
    if len(person.heading) == 1 and is_body(person.name):
        return _field(f"{block}10", "2 ", ("a", person.name), *relator)
    name, suffix = ", ".join(person.heading[:2]), "".join(person.heading[2:])
    return _field(f"{block}00", f"{len(person.heading) > 1:d} ", ("a", name), ("c", suffix), *relator)


@cache
def _language_code(language: str) -> str:
    from langcodes import Language

    try:
        return Language.get(language, normalize=False).to_alpha3(variant="B") if language else ""
    except (LookupError, ValueError):
        return ""


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _in_parts(text: str) -> Iterator[str]:
    """That each fit a field, and end with a word if they can."""
    while text:
        part = _cut(text, LONGEST_FIELD - 5)
        part = part if part == text else part[: part.rfind(" ") + 1] or part
        yield part
        text = text[len(part) :]


def _size(field: Field) -> int:
    return len(field.as_marc("utf-8"))


def _shorten(record: Record) -> bool:
    """Makes it fit the binary form, and says whether anything was lost."""
    sizes = {id(field): _size(field) for field in record.fields}
    total = _FRAME + sum(sizes.values()) + _DIRECTORY_ENTRY * len(sizes)
    if total <= LONGEST_RECORD and max(sizes.values()) <= LONGEST_FIELD:
        return False
    note = _field("590", "  ", ("a", _SHORTENED))
    # Half an address or half of some JSON is of no use.
    fields = [it for it in record.fields if sizes[id(it)] <= LONGEST_FIELD or it.tag not in ("856", "887")]
    for field in fields:
        while (excess := _size(field) - LONGEST_FIELD) > 0:
            at, (code, text) = max(enumerate(field.subfields), key=lambda it: len(it[1].value.encode()))
            field.subfields[at] = Subfield(code, _cut(text, max(len(text.encode()) - excess - 3, 2000)) + "…")
    room, kept = LONGEST_RECORD - _FRAME, set()
    for field in sorted([note, *fields], key=_missed):
        if (size := _size(field) + _DIRECTORY_ENTRY) <= room:
            room -= size
            kept.add(id(field))
    record.fields = [it for it in sorted([*fields, note], key=_place) if id(it) in kept]
    return True


def _missed(field: Field) -> int:
    return len(_LEAST_MISSED) - _LEAST_MISSED.index(field.tag) if field.tag in _LEAST_MISSED else 0
