"""The records of a MARC, MARCXML or RIS file, one at a time. A broken one is named and skipped."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from olera_scrapy.bibliographic.description import Description
from olera_scrapy.bibliographic.iso2709 import control_number, is_iso2709, parsed_record, record_bytes
from olera_scrapy.bibliographic.marc import marc_values, why_no_book
from olera_scrapy.bibliographic.marcxml import parsed_records
from olera_scrapy.bibliographic.ris import Tagged, is_ris, ris_records, ris_values
from olera_scrapy.bibliographic.terms import OURS, fields_by_term
from olera_scrapy.domain.model import Domain, Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.errors import InputError, UnreadableError
from olera_scrapy.files.library.xml_records import record_texts, standing_alone
from olera_scrapy.files.text_files import detected_encoding, first_bytes, named_encoding, opened, reading
from olera_scrapy.page import Page

if TYPE_CHECKING:
    import pymarc

Warn = Callable[[str], None]
_Found = Iterator[tuple[str, Callable[[Warn], Description]]]
"""What a record is known by, and how to read it."""

_HEAD = 200_000
_XML = re.compile(
    r"\s*<(?:\?xml|!--|!DOCTYPE|(?:[\w.-]+:)?(?:collection|records?|OAI-PMH|searchRetrieve\w+)\b)"
)
_DECLARED = re.compile(r"""\s*<\?xml[^>]*encoding=["'](?!(?i:utf))([\w.-]+)""")
_CONTROL_NUMBER = re.compile(r"""tag=["']001["']>([^<]{1,40})<|identifier>([^<]{1,80})<""")
_UNREAD = re.compile(r"(?m)(?P<BibTeX>^\s*@\w+\s*\{[^\s,]*,)|(?P<MARCMaker>^=LDR  )")
_STRAY = re.compile("[\udc80-\udcff]")
_SEVERAL = ("people", "texts", "isbn")


def library_records(
    path: Path, domain: Domain, warn: Warn, encoding: str | None
) -> Iterator[tuple[int, str, Record]] | None:
    """Each record's number, its name for a warning, and its raw values. None for a file of another kind."""
    start, given = first_bytes(path, _HEAD), named_encoding(encoding) if encoding else None
    head = start.replace(b"\0", b"").decode("ascii", "ignore")  # Markup looks the same in any encoding.
    if is_iso2709(start):
        found = _binary(path, given)
    elif _XML.match(head):
        declared = _DECLARED.match(head)
        stated = given or (named_encoding(declared[1]) if declared else None)
        found = _xml(path, stated or (detected_encoding(path, warn) if b"\0" in start[:4] else "utf-8-sig"))
    elif is_ris(head):
        found = _ris(path, given or detected_encoding(path, warn))
    elif (other := _UNREAD.search(head, 0, 2000)) and '"' not in head[: other.start()]:
        raise InputError(f"{path} is {other.lastgroup}, which olera does not read. Save it as RIS or MARC.")
    else:
        return None
    return _records(path, found, domain, warn)


def _records(path: Path, found: _Found, domain: Domain, warn: Warn) -> Iterator[tuple[int, str, Record]]:
    number = broken = 0
    for number, (name, read) in enumerate(found, 1):
        where, remarks = f"{path}, record {number}" + (f" ({name})" if name else ""), list[str]()
        try:
            description = read(remarks.append)
        except InputError as fault:
            warn(f"{where} was left out: {fault}.")
            broken += 1
            continue
        for remark in remarks:
            warn(f"{where}: {remark}.")
        yield number, where, _raw(description, domain)
    if not number:
        raise InputError(f"{path} is XML, and has no MARC record. Export it as MARCXML, RIS or CSV.")
    if number == broken:
        raise InputError(f"{path} has no record that can be read. The warnings say why. Export it again.")


def _raw(description: Description, domain: Domain) -> Record:
    raw: Record = {}
    for term, name in fields_by_term(domain).items():
        if texts := description.get(term):
            field = domain.fields.get(name)
            raw[name] = texts if len(texts) > 1 and (not field or field.kind in _SEVERAL) else texts[0]
    for text in description.get(OURS, ()):
        with suppress(ValueError, AttributeError, RecursionError):  # Another program's note.
            raw |= {name: it if isinstance(it, str) else as_list(it) for name, it in json.loads(text).items()}
    return raw


def _binary(path: Path, encoding: str | None) -> _Found:
    def read(data: bytes, warn: Warn) -> Description:
        return _marc_values(parsed_record(data, encoding, warn))

    with reading(path), path.open("rb") as file:
        for data in record_bytes(file):
            yield control_number(data), partial(read, data)


def _xml(path: Path, encoding: str) -> _Found:
    def read(text: str, _: Warn) -> Description:
        if _STRAY.search(text):
            raise InputError(
                f"it is not in {encoding.removesuffix('-sig')}. If it is in another, give --encoding"
            )
        try:
            records = parsed_records(Page(standing_alone(text)))
        except UnreadableError:
            raise InputError("it is cut short, or not well-formed XML") from None
        if not records:
            raise InputError("it is marked as deleted" if "deleted" in text else "it holds no MARC fields")
        return _marc_values(records[0])

    with opened(path, encoding, "surrogateescape") as file:
        for text in record_texts(file):
            found = _CONTROL_NUMBER.search(text)
            yield (found[1] or found[2]).strip() if found else "", partial(read, text)


def _marc_values(record: "pymarc.Record") -> Description:
    if reason := why_no_book(record):
        raise InputError(reason)
    return marc_values(record)


def _ris(path: Path, encoding: str) -> _Found:
    def records() -> Iterator[tuple[int, Tagged]]:
        with opened(path, encoding, "surrogateescape") as file:
            yield from ris_records(file)

    def read(tagged: Tagged, _: Warn) -> Description:
        if tagged[0][0] != "TY" or tagged[-1][0] != "ER":
            raise InputError(
                "it does not start with TY" if tagged[0][0] != "TY" else "it does not end with ER"
            )
        if any(_STRAY.search(text) for _, text in tagged):
            raise InputError(
                f"it is not in {encoding.removesuffix('-sig')}. If it is in another, give --encoding"
            )
        return ris_values([pair for pair in tagged if pair[0] != "ID"] if is_counted else tagged)

    # Some programs number each file's records from 1. Those of two files would replace each other.
    with closing(records()) as first:  # type: ignore[type-var]
        ids = [dict(tagged).get("ID") for _, tagged in islice(first, 30)]
    is_counted = any(ids == [str(at) for at in range(start, start + len(ids))] for start in (0, 1))
    for line, tagged in records():
        own = dict(tagged).get("ID", "")[:40]
        yield f"{own}, line {line}".removeprefix(", "), partial(read, tagged)
