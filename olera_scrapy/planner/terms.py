"""The words that a record offers as queries."""

import re
import tomllib
from functools import cache
from importlib import resources
from itertools import pairwise
from typing import NamedTuple

from olera_scrapy.domain.model import Field, Record
from olera_scrapy.domain.text import MARKS, as_list, words

# Han, kana and Thai are written without spaces.
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0002ffff]+)")
_LETTER = re.compile(f".[{MARKS}\u0e33]*")
_YEAR = re.compile(r"\d{4}")
_LONGEST_WORD = 40
MOST_CHARACTERS = 400

SHAPES = 9
PLAIN = 3
"""The shape that every search box takes: four or more unaccented letters."""


def text_terms(text: str) -> list[str]:
    """Words; and of unspaced text each character, each pair and the whole, as servers index any of them."""
    found = words(text[:MOST_CHARACTERS])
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


class Language(NamedTuple):
    words: tuple[str, ...]
    names: tuple[str, ...]


@cache
def languages() -> tuple[Language, ...]:
    tables = tomllib.loads((resources.files(__package__) / "common_words.toml").read_text("utf-8"))
    return tuple(
        Language(tuple(one["words"].split()), tuple(one["names"].split())) for one in tables.values()
    )


def commonness(term: str) -> tuple[int, int]:
    """As a word and as a name, from 0 to 100, by its best place in any language's lists."""
    as_word, as_name = _commonness()
    return as_word.get(term, 0), as_name.get(term, 0)


@cache
def _commonness() -> list[dict[str, int]]:
    lists = zip(*languages(), strict=True)
    ranked = (sorted((pair for one in kind for pair in enumerate(one)), reverse=True) for kind in lists)
    return [{term: 5000 // (50 + place) for place, term in kind} for kind in ranked]


def shape(term: str) -> int:
    """Terms of one shape share their fate at a server with a minimum length or its own way to cut text."""
    if term.isascii():
        return 4 if len(term) > 3 and term.isdigit() else min(len(term), 4) - 1
    if _UNSPACED.search(term):
        return 5 + min(len(term), 3)
    return 5 if len(term) > 3 else len(term) - 1
