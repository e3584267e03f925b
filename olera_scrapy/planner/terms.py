"""The words that a record offers as queries."""

import re
from itertools import pairwise

from olera_scrapy.domain.model import Field, Record
from olera_scrapy.domain.text import MARKS, as_list, words

# Han, kana and Thai are written without spaces.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0002ffff]+)")
_LETTER = re.compile(f".[{MARKS}\u0e33]*")
_YEAR = re.compile(r"\d{4}")
_LONGEST_WORD = 40
_MOST_CHARACTERS = 400

SHAPES = 9
PLAIN = 3
"""The shape that every search box takes: four or more unaccented letters."""


def text_terms(text: str) -> list[str]:
    """Words; and of unspaced text each character, each pair and the whole, as servers index any of them."""
    found = words(text[:_MOST_CHARACTERS])
    if not text.isascii():
        for run in _UNSPACED.findall(" ".join(found)):
            letters = _LETTER.findall(run)
            found += [*letters, *map("".join, pairwise(letters))]
    return [word for word in found if len(word) <= _LONGEST_WORD]


def field_terms(record: Record, field: Field) -> list[str]:
    value = record.get(field.name)
    if not value:
        return []
    text = value if isinstance(value, str) else " ".join(as_list(value))
    if field.kind == "date":
        return _YEAR.findall(text)[:1]
    return text_terms(text)


def given_names(record: Record, field: Field) -> list[str]:
    """The first word of each person's name, which many unrelated people share."""
    return [word for name in as_list(record.get(field.name)) for word in words(name[:_LONGEST_WORD])[:1]]


def shape(term: str) -> int:
    """Terms of one shape share their fate at a server with a minimum length or its own way to cut text."""
    if term.isascii():
        return 4 if len(term) > 3 and term.isdigit() else min(len(term), 4) - 1
    if _UNSPACED.search(term):
        return 5 + min(len(term), 3)
    return 5 if len(term) > 3 else len(term) - 1
