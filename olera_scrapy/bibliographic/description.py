"""What every reader gives, and how a cataloguer's transcription becomes a value."""

import re
from collections.abc import Iterable, Mapping

from olera_scrapy.domain.catalogue import names_no_publisher
from olera_scrapy.domain.names import SUFFIXES
from olera_scrapy.domain.values import clean

Description = dict[str, list[str]]
"""The values of one record, by term."""

_ABBREVIATIONS = SUFFIXES | {"bros", "cie", "dr", "esq", "etc", "mr", "mrs", "pub", "publ", "st", "vol"}
_NOT_FILED = re.compile("<<|>>|¬")
_NO_LANGUAGE = frozenset({"und", "mul", "zxx", "mis", "other"})
LONGEST = 2000
"""No name, title or number is longer, and patterns are tried on no more."""


def described(values: Mapping[str, Iterable[str | None]]) -> Description:
    found = ((term, list(dict.fromkeys(filter(None, texts)))) for term, texts in values.items())
    return {term: texts for term, texts in found if texts}


def bare(text: str) -> str:
    """Without the ISBD punctuation that leads on to the next element, and a full stop that ends no abbreviation."""
    text = clean(_NOT_FILED.sub("", text))
    if (shorter := text.rstrip(" /:;,=")) != text or not text.endswith(".") or text.endswith(".."):
        return shorter
    last = text[:-1].rpartition(" ")[2]
    is_initial = len(letter := last.rpartition(".")[2].rpartition("-")[2]) == 1 and letter.isupper()
    return text if is_initial or last.lower() in _ABBREVIATIONS else text[:-1].rstrip(" /:;,=")


def unbracketed(text: str) -> str:
    """Brackets mark what the cataloguer supplied, and may open in one element and close in the next."""
    return bare(bare(text).replace("[", "").replace("]", ""))


def publisher_name(text: str) -> str | None:
    name = unbracketed(text[:LONGEST])
    return None if names_no_publisher(name) else name


def language_code(text: str) -> str | None:
    return text if text[:2].isalpha() and text.lower() not in _NO_LANGUAGE else None
