"""The terms by which a book is found. Both databases index the same ones, so they answer alike."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from zlib import crc32

from olera_scrapy.domain.model import MONEY_KINDS, Domain, Record
from olera_scrapy.domain.text import WORD, as_list, fold

HIDDEN = "_hidden"
"""The term of a book that no site has in stock."""

_MOST_TERMS = 6000
_LONGEST_WORD = 32
_ASCII_WORD = re.compile("[a-z0-9]+")
_UNSPACED = re.compile("([\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+)")
_SUBTITLE = re.compile(r"[:(\[]")
_ARTICLES = ("the", "a", "an")
_UNSEARCHED = ("url", "image", "currency", "availability", "count", "decimal", *MONEY_KINDS)


@cache
def prefixes(domain: Domain) -> dict[str, str]:
    """What the terms of each searchable field start with."""
    return {
        name: "" if field.kind == "prose" else "".join(WORD.findall(fold(name))) + "_"
        for name, field in domain.fields.items()
        if field.kind not in _UNSEARCHED
    }


@cache
def people_prefixes(domain: Domain) -> dict[str, str]:
    return {name: prefix for name, prefix in prefixes(domain).items() if domain.fields[name].kind == "people"}


def exact_term(words: list[str]) -> str:
    """The term of a book whose main title is just these words."""
    telling = words[1:] if len(words) > 1 and words[0] in _ARTICLES else words
    return f"_{crc32(' '.join(telling).encode()):x}"


def book_terms(records: Iterable[Record], domain: Domain, hidden: bool) -> str:
    """The terms of all that a book's listings say, so that any site's spelling finds it."""
    terms = {HIDDEN: None} if hidden else {}
    known, fields = prefixes(domain), domain.fields
    # A book's listings mostly say the same.
    said = {
        (name, value if isinstance(value, str) else " ".join(value)): None
        for values in records
        for name, value in values.items()
        if name in known or name not in fields
    }
    for name, text in said:
        prefix = known.get(name, "")
        for word in search_words(text, indexing=True):
            terms[prefix + word] = None
        if name in fields and fields[name].role == "name":
            terms[exact_term(search_words(_SUBTITLE.split(text, maxsplit=1)[0]))] = None
    if len(terms) > _MOST_TERMS:
        # PostgreSQL takes 1 MB. The words of a long text go first, from its end.
        return " ".join(sorted(terms, key=lambda term: "_" not in term)[:_MOST_TERMS])
    return " ".join(terms)


def people_terms(records: Sequence[Record], domain: Domain) -> str:
    """The terms of each person, with | between persons. Empty if there is but one, whose terms are the book's."""
    people = dict.fromkeys(
        (prefix, person)
        for name, prefix in people_prefixes(domain).items()
        for values in records
        for person in as_list(values.get(name))
    )
    if len(people) < 2:
        return ""
    each = (" ".join(prefix + it for it in search_words(person, indexing=True)) for prefix, person in people)
    return "|".join(dict.fromkeys(each))


def search_words(text: str, indexing: bool = False) -> list[str]:
    """The words of a query or a book. Scripts without spaces are cut into overlapping pairs of characters."""
    text = fold(text)
    found: list[str] = (_ASCII_WORD if text.isascii() else WORD).findall(text)
    if "'" in text or "’" in text:
        # "O'Brien" is found as "obrien" and as "o brien".
        joined = WORD.findall(text.replace("'", "").replace("’", ""))
        found = found + joined if indexing else joined
    if not text.isascii() and _UNSPACED.search(text):
        found = [
            piece for word in found for part in _UNSPACED.split(word) for piece in _pieces(part, indexing)
        ]
    return found if len(text) <= _LONGEST_WORD else [word[:_LONGEST_WORD] for word in found]


def _pieces(part: str, indexing: bool) -> list[str]:
    if len(part) < 2 or not _UNSPACED.match(part):
        return [part] if part else []
    pairs = [first + second for first, second in pairwise(part)]
    return [*pairs, *part] if indexing else pairs
