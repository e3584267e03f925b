"""MARC's binary form. pymarc's reader stops at the first wrong length, and believes the leader's encoding."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, TYPE_CHECKING

from olera_scrapy.bibliographic.marc8 import from_marc8
from olera_scrapy.errors import InputError

if TYPE_CHECKING:
    from pymarc import Record

LONGEST_FIELD, LONGEST_RECORD = 9_999, 99_999

_END, _FIELD_END, _SUBFIELD = b"\x1d", b"\x1e", b"\x1f"
_BETWEEN = b"\x00\t\n\r \x1a\xef\xbb\xbf"
# pymarc leaves the status and the type blank unless it is given them.
_LEADER = re.compile(rb"\d{5}(?:[a-zA-Z]{2}[ -~]{5}|    [ a]22)\d{5}[ -~]{7}\w{3}\d{9}")
_DIRECTORY = re.compile(rb"(?:\w{3}\d{9})+\x1e")
_ENTRY = re.compile(rb"(...)(....)(.....)")
_ESCAPE = re.compile(rb"\x1b[($),bgp-]")


def is_iso2709(head: bytes) -> bool:
    """Also if the first record is broken."""
    return bool(_LEADER.match(head.lstrip(_BETWEEN)) or (_END in head and _LEADER.search(head)))


def record_bytes(file: IO[bytes]) -> Iterator[bytes]:
    """The records, whole or not. They are told apart by their end marks and leaders, as a length may be wrong."""
    rest = b""
    for block in iter(partial(file.read, 1 << 16), b""):
        *pieces, rest = (rest + block).split(_END)
        for piece in pieces:
            yield from _apart(piece + _END)
        if len(rest) > 10 * LONGEST_RECORD:
            *pieces, rest = _apart(rest) or [b""]
            yield from pieces
            rest = rest[-2 * LONGEST_RECORD :]
    yield from _apart(rest)


def _apart(data: bytes) -> list[bytes]:
    """A record that was cut short runs into the next."""
    data = data.lstrip(_BETWEEN)
    if data[:5] == b"%05d" % len(data) and not _fault(data):
        return [data]
    starts = [0, *(found.start() for found in _LEADER.finditer(data, 1))]
    pieces = (data[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True))
    return [piece for piece in pieces if piece.strip(_BETWEEN + _END)]


def control_number(data: bytes) -> str:
    """As far as a broken record shows it."""
    found = re.match(rb".{24}001\d{9}[^\x1e]*\x1e([ -~]{1,40})\x1e", data, re.DOTALL)
    return found[1].decode().strip() if found else ""


def parsed_record(data: bytes, encoding: str | None, warn: Callable[[str], None]) -> Record:
    """An InputError says why it cannot be read."""
    from pymarc import Field, Indicators, Record, Subfield

    if fault := _fault(data):
        raise InputError(fault)
    decode, base = _decoder(data, encoding, warn), int(data[12:17])
    record = Record()
    record.leader = data[:24].decode("latin-1")  # type: ignore[assignment]
    try:
        for tag, length, offset in _ENTRY.findall(data, 24, base - 1):
            start = base + int(offset)
            first, *parts = data[start : start + int(length) - 1].split(_SUBFIELD)
            if tag < b"010":
                record.fields.append(Field(tag.decode(), data=decode(first)))
            else:
                subfields = [Subfield(chr(part[0]), decode(part[1:])) for part in parts if part]
                indicators = Indicators(*first.decode("latin-1").ljust(2)[:2])
                record.fields.append(Field(tag.decode(), indicators, subfields))
    except UnicodeError:
        raise InputError(
            f"its field {tag.decode()} is not in {encoding}"
            if encoding
            else f"its field {tag.decode()} is in neither UTF-8 nor MARC-8. If it is in another, give --encoding"
        ) from None
    return record


def _fault(data: bytes) -> str:
    if not data.endswith(_END):
        return "it is cut short"
    if not (data[:5] + data[12:17]).isdigit():
        return "it does not start with a leader"
    if int(data[:5]) != len(data):
        return f"its leader gives {int(data[:5]):,} bytes, and it has {len(data):,}"
    base = int(data[12:17])
    if not _DIRECTORY.fullmatch(data, 24, base):
        return "its directory is damaged"
    for tag, length, offset in _ENTRY.findall(data, 24, base - 1):
        start = base + int(offset)
        if data[start - 1 : start] != _FIELD_END or data.find(_FIELD_END, start) != start + int(length) - 1:
            return f"its directory gives a wrong length or place for field {tag.decode()}"
    return ""


def _decoder(data: bytes, encoding: str | None, warn: Callable[[str], None]) -> Callable[[bytes], str]:
    """By the bytes, as programs that convert records often leave the leader as it was."""
    if encoding:
        return partial(bytes.decode, encoding=encoding)
    if not data.decode(errors="ignore").isascii():
        return bytes.decode
    if data[9:10] == b"a":
        if data.isascii() and not _ESCAPE.search(data):
            return bytes.decode
        warn("its leader says UTF-8, and it was read as MARC-8. If letters look wrong, give --encoding")
    return from_marc8
