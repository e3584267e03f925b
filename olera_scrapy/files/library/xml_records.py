"""Cutting an XML file into its records before any is parsed, so that a broken one costs only itself."""

import re
from collections.abc import Iterator
from typing import IO

_BLOCK = 1 << 16
_LONGEST = 10_000_000
_MARK = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<(/?)(?:[\w.-]+:)?record(?=[\s>])[^<>]*(?<!/)>", re.DOTALL
)
_FIELD = re.compile(r"<(?:[\w.-]+:)?(?:leader|controlfield|datafield)\b")
_PREFIX = re.compile(r"[<\s]((?!xml)[A-Za-z_][\w.-]{0,40}):[A-Za-z_][\w.-]*(?:=|[\s/>])", re.ASCII)


def record_texts(file: IO[str]) -> Iterator[str]:
    """The innermost `record` elements, as SRU and OAI-PMH put theirs around MARC's. One may lack an end."""
    text, at, start, is_open = "", 0, 0, False
    while block := file.read(_BLOCK):
        text, at, start = text[start:] + block, at - start, 0
        for mark in _MARK.finditer(text, at):
            if mark[1] is None and mark.end() == len(text):
                break  # The comment goes on in the next block.
            at = mark.end()
            if mark[1] is None:
                start = start if is_open else at
                continue
            if (mark[1] and is_open) or _FIELD.search(text, start, mark.start()):
                yield text[start : at if mark[1] else mark.start()]
            start, is_open = at if mark[1] else mark.start(), not mark[1]
        if len(text) - start > _LONGEST:
            yield text[start:]
            at = start = len(text)
            is_open = False
    if is_open or _FIELD.search(text, start):
        yield text[start:]


def standing_alone(record: str) -> str:
    """With its prefixes declared, as the root may have done that. Records are read whatever their namespace."""
    prefixes = " ".join(f'xmlns:{prefix}="urn:{prefix}"' for prefix in set(_PREFIX.findall(record)))
    return f'<?xml version="1.0"?><records {prefixes}>{record}</records>'
