"""What a value looks like, and where in a text stands a value that has a look of its own."""

import re
from collections.abc import Iterator
from functools import lru_cache

from olera_scrapy.domain.dates import parse_date
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.names import FUNCTION_WORDS, person_likeness
from olera_scrapy.domain.prices import CURRENCY, CURRENCY_SIGNS, parse_price
from olera_scrapy.domain.text import has_letters

_CENTS = r"(?:[.,](?:\d{1,2}|-))?(?!\d)"
_AMOUNT = rf"(?<![\d.,])\d{{1,7}}(?:[.,\xa0\u202f]\d{{3}}){{0,3}}{_CENTS}"
_SPACED_AMOUNT = rf"(?<![\d.,#/-])[1-9]\d?(?:[ \u2009]\d{{3}}){{1,2}}{_CENTS}"
_MONTH = r"(?P<month>[^\W\d_]{3,10})\.?"
_YEAR = r"(?:1[5-9]|20)\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th|er|\.)?"
_DATES = (
    rf"{_YEAR} ?年(?: ?\d\d? ?月(?: ?\d\d? ?日)?)?",
    rf"{_YEAR}[-/.]\d\d?(?:[-/.]\d\d?)?",
    rf"\d\d?[-/.](?:\d\d?[-/.])?{_YEAR}",
    r"\d\d?/\d\d?/\d\d",
    rf"(?:{_DAY}[ -](?:de )?)?{_MONTH},?[ -](?:de |{_DAY},?[ -])?{_YEAR}",
    _YEAR,
)
_PRICES = (
    r"(?<![\d.,])\d{1,3}€\d\d(?![\d.,]?\d)",
    # Neither "$5 200 pages" nor "1999 $5" has a price of four digits.
    rf"{CURRENCY}\s{{0,2}}(?:{_SPACED_AMOUNT}(?! ?[^\W\d])|{_AMOUNT})",
    rf"(?!{_YEAR}\s+{CURRENCY} ?\d)(?:{_SPACED_AMOUNT}|{_AMOUNT})\s{{0,2}}{CURRENCY}(?!\d)",
)
_FINDERS = {
    "isbn": re.compile(r"(?<![\dA-Za-z])(?:97[89][- ]?)?(?:\d[- ]?){9}[\dXx](?![\dA-Za-z])"),
    "price": re.compile("|".join(_PRICES)),
    "date": re.compile(
        rf"(?:(?<![\dA-Za-z#{CURRENCY_SIGNS}])|(?<=[ \[]c))(?:{'|'.join(_DATES)})(?![\dA-Za-z]|[.,]\d)",
        re.IGNORECASE,
    ),
}
_ISBN_IN_LINK = re.compile(r"(?<!\d)(?:97[89](?:-?\d){10}|\d{9}[\dXx])(?!\d)")
_NUMBER = re.compile(f"{_SPACED_AMOUNT}|{_AMOUNT}")
_DIGIT = re.compile(r"\d")
_LINK = re.compile(r"(?:https?://|\.{0,2}/|\?)\S+|\S+\.(?:html?|php|aspx?|jpe?g|png|gif|webp)(?:\?\S*)?")


def find_values(text: str, start: int, end: int) -> Iterator[tuple[str, int, int]]:
    """The kind and the span of each ISBN, price and date in `text[start:end]`."""
    if not _DIGIT.search(text, start, end):
        return
    taken: list[tuple[int, int]] = []
    for kind, finder in _FINDERS.items():
        for match in finder.finditer(text, start, end):
            left, right = match.span()
            if kind == "date" and match["month"] and not _is_month(match["month"]):
                left = right - 4
            if (kind != "isbn" or parse_isbn(match[0])) and all(right <= a or b <= left for a, b in taken):
                taken.append((left, right))
                yield kind, left, right


@lru_cache(1024)
def _is_month(word: str) -> bool:
    return parse_date(f"{word} 2000") != "2000"


@lru_cache(4096)
def amount_of(price: str) -> float:
    return float(parse_price(price) or 0)


def isbn_in_link(link: str) -> str | None:
    """One in eleven numbers of ten digits passes for an ISBN, so a longer one is preferred."""
    return max(filter(parse_isbn, _ISBN_IN_LINK.findall(link)), key=len, default=None)


@lru_cache(8192)
def shape_of(value: str) -> str:
    """One of isbn, price, date, number, link, name (of people), phrase, words and other."""
    if len(value) <= 32 and _DIGIT.search(value):
        for kind, start, end in find_values(value, 0, len(value)):
            if end - start == len(value):
                return kind
        if value.isdecimal() or _NUMBER.fullmatch(value):
            return "number"
    if len(value) < 2000 and _LINK.fullmatch(value):
        return "link"
    if not has_letters(value):
        return "other"
    if person_likeness(value) > 0.6:
        return "name"
    words = value.lower().split()
    return "phrase" if len(words) > 4 or ":" in value or not FUNCTION_WORDS.isdisjoint(words) else "words"
