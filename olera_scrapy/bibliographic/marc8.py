"""MARC-8, by pymarc's tables. Its own decoder puts a blank for what it cannot read, and so hides a wrong encoding."""

import re
import sys
import unicodedata

_ASCII, _ANSEL, _EAST_ASIAN = 0x42, 0x45, 0x31
_ESCAPE = re.compile(rb"\x1b(?:\$?([(,)-])!?|\$|(?=[bgps]))(.)")
_REFERENCE = re.compile(r"&#x([0-9A-Fa-f]{4,6});")
_CONTROLS = {0x20: " ", 0x88: "", 0x89: "", 0x8D: "\u200d", 0x8E: "\u200c"}


def from_marc8(data: bytes) -> str:
    text = data.decode() if data.isascii() and b"\x1b" not in data else _converted(data)
    # Characters that MARC-8 lacks are written by their numbers.
    text = _REFERENCE.sub(lambda found: chr(min(int(found[1], 16), sys.maxunicode)), text)
    return unicodedata.normalize("NFC", text)


def _converted(data: bytes) -> str:
    from pymarc.marc8_mapping import CODESETS

    sets, letters, marks, at = [_ASCII, _ANSEL], [], "", 0
    while at < len(data):
        if escape := _ESCAPE.match(data, at):
            sets[escape[1] in (b")", b"-")] = _ASCII if escape[2] == b"s" else escape[2][0]
            at = escape.end()
            continue
        if data[at] in _CONTROLS or data[at] in b"\t\n\r":
            letter, is_mark, size = _CONTROLS.get(data[at], " "), False, 1
        else:
            chosen = sets[data[at] >> 7]
            size, table = 3 if chosen == _EAST_ASIAN else 1, CODESETS.get(chosen, {})
            code = int.from_bytes(data[at : at + size])
            # Any set may be put into the lower or the upper half of the bytes.
            if not (found := table.get(code) or table.get(code ^ int.from_bytes(b"\x80" * size))):
                raise UnicodeError
            letter, is_mark = chr(found[0]), bool(found[1])
        at += size
        if is_mark:
            marks += letter  # It stands before its letter, and in Unicode after it.
        elif marks and letter in " ,.:;" and sets == [_ASCII, _ANSEL]:
            raise UnicodeError
        else:
            letters.append(letter + marks)
            marks = ""
    if marks:
        raise UnicodeError
    return "".join(letters)
