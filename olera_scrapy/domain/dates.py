"""Dates, to the precision that their text settles: 2006, 2006-03 or 2006-03-10."""

import re
from datetime import date

from olera_scrapy.domain.calendars import Span, roman_year, without_other_years
from olera_scrapy.domain.numbers import western
from olera_scrapy.domain.patterns import late
from olera_scrapy.domain.text import fold

_MONTH_NAMES = (
    "jan january januar janvier janv enero ene gennaio gen janeiro januari января январь",
    "feb february februar fevrier fevr fev febrero febbraio fevereiro februari февраля февраль",
    "mar march marz maerz mrz mars marzo marco maart mrt марта март",
    "apr april avril avr abril abr aprile апреля апрель",
    "may mai mayo maggio mag maio mei мая маи",
    "jun june juni juin junio giugno giu junho июня июнь",
    "jul july juli juillet juil julio luglio lug julho июля июль",
    "aug august aout agosto ago augustus августа август",
    "sep sept september septembre septiembre settembre set setembro сентября сентябрь",
    "oct october oktober okt octobre octubre ottobre ott outubro октября октябрь",
    "nov november novembre noviembre novembro ноября ноябрь",
    "dec december dezember dez decembre diciembre dic dicembre dezembro декабря декабрь",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_YEAR = late(r"(?<!\d)(1[0-9]{3}|20[0-9]{2})(?!\d)")
_YEAR_FIRST = late(r"(?<!\d)(\d{4}) ?[-/.年년] ?(\d\d?)(?!\d)(?: ?[-/.月월] ?(\d\d?)(?!\d))?")
_COMPACT = late(r"(1[5-9]\d\d|20\d\d)([01]\d)([0-3]\d)")
NUMERIC_DATE = re.compile(r"(?<!\d)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_MONTH_YEAR = late(r"(?<!\d)(\d\d?)[-/.](\d{4})(?!\d)")
_SHORT_YEAR = late(r"(?:\d\d?[- ])?[a-z]{3,9}(?: \d\d?,)?[- ](\d\d)")
_DAY = late(r"(?<![\d:])\d\d?(?![\d:])")
_CENTURY_TURNS = 40
_USUAL = late(
    r"(?:19|20)[0-9]{2}(?:-[0-9]{2}){1,2}"
    r"|(?:[0-9]{1,2}[ ./-]){0,2}(?:(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]* (?:[0-9]{1,2}, )?)?"
    r"(?:19|20)[0-9]{2}"
)
_CORRECTED = late(r".*\b(?:i\. ?e\.|that is|d\. ?h\.|vielm\.)(?=,? ?\d{4})")
_DECADE = late(r"(?<![\d/.-])(1\d\d|20\d)(?:[-?ux_](?![\da-z])|0'?s\b|0er\b|\.(?=\]|\?))")
_CENTURY = late(r"(?<![\d/.-])(1\d|20)(?:[-?ux_.]{2})(?![\da-z])")
_BETWEEN = late(r"\b(?:between|zwischen|entre|tra|между) (?:il )?(\d{4}) \w+ (?:il )?(\d{4})")
_EITHER = late(r"\b(1[5-9]\d\d|20\d\d) (?:or|oder|ou|o|или) (1[5-9]\d\d|20\d\d)\b")
_OPEN_ENDED = late(
    r"\b(?:before|after|pre|post|ante|prior to|vor|nach|avant|apres|antes de|despues de)[ -]\d{4}"
    r"|\d ?(?:b\. ?c\b|bce?\b|v\. ?chr)"
)
_UNDATED = late(
    r"\W*(?:n\W*d|s\W*[ad]|o\W*j|z\W*j|б\W*г|n/?a|no date|undated|unknown|sine anno|u{4}|.*not identified|0+)?\W*"
)
# Those who write these digits count the years of the 1400s from another start.
_OWN_CALENDAR = late("(?<!\\d)[١۱১](?=[٢-٤۲-۴২-৪]\\d\\d)")
_THAI_YEAR = late("(?=๒[๔๕]\\d\\d)")


def parse_date(text: str, day_first: bool | None = None) -> str | None:
    """The date in `text`. Where 3/4/2017 could be March or April, only the year is given."""
    if len(text) == 4 and _YEAR.fullmatch(text):
        return text
    if _USUAL.fullmatch(text):
        return _gregorian(text.lower(), day_first)
    rest, span = _plain_and_span(text)
    if found_date := _gregorian(rest, day_first):
        return found_date
    return _iso(span[0]) if span and span[0] == span[1] else None


def year_span(text: str) -> Span | None:
    """The first and the last year that `text` may mean, also where it settles none: "[188-?]", "1425 AH"."""
    if found := parse_date(text):
        return int(found[:4]), int(found[:4])
    return _plain_and_span(text)[1]


def is_undated(text: str) -> bool:
    """Whether it says that there is no date, as "n.d." and "[s.a.]" do."""
    return bool(_UNDATED.fullmatch(fold(text[:60])))


def _plain_and_span(text: str) -> tuple[str, Span | None]:
    """The text without the years that cannot be taken as they stand, and what those say."""
    text = text[:200]
    is_own = not text.isascii() and _OWN_CALENDAR.search(text)
    text = _CORRECTED.sub("", western(fold(text if text.isascii() else _THAI_YEAR.sub(" b.e.", text))))
    if found := _BETWEEN.search(text) or _EITHER.search(text):
        return "", (int(found[1]), int(found[2]))
    if _OPEN_ENDED.search(text):
        return "", None
    if year := roman_year(text):
        return str(year), None
    text, span = without_other_years(text)
    for pattern, size in ((_DECADE, 10), (_CENTURY, 100)):
        if found := pattern.search(text):
            text, span = (
                text.replace(found[0], " "),
                span or (int(found[1]) * size, (int(found[1]) + 1) * size - 1),
            )
    if is_own:
        text = re.sub(r"(?<!\d)1[2-4]\d\d(?!\d)", " ", text)
    # A day and a month that are left belong to the other calendar.
    return " ".join(_YEAR.findall(text)) if span or is_own else text, span


def _gregorian(text: str, day_first: bool | None) -> str | None:
    if found := NUMERIC_DATE.search(text):
        first, second, year = int(found[1]), int(found[3]), _full_year(found[4])
        if first > 12 or (second <= 12 and (day_first or (day_first is None and found[2] == "."))):
            return _iso(year, second, first)
        return (
            _iso(year, first, second) if second > 12 or first == second or day_first is False else _iso(year)
        )
    if found := _YEAR_FIRST.search(text) or _COMPACT.fullmatch(text):
        return _iso(int(found[1]), int(found[2]), int(found[3] or 0))
    if found := _MONTH_YEAR.search(text):
        return _iso(int(found[2]), int(found[1]))
    month = next((_MONTHS[word] for word in re.findall(r"[^\W\d_]+", text) if word in _MONTHS), 0)
    found = _YEAR.search(text) or (_SHORT_YEAR.fullmatch(text) if month else None)
    if not found:
        return None
    days = _DAY.findall(text[: found.start(1)])
    return _iso(_full_year(found[1]), month, int(days[-1]) if days else 0)


def is_month(word: str) -> bool:
    return fold(word) in _MONTHS


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) == 4 else year + (2000 if year < _CENTURY_TURNS else 1900)


def _iso(year: int, month: int = 0, day: int = 0) -> str | None:
    if not 1000 <= year < 2100:
        return None
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return f"{year}-{month:02}" if 1 <= month <= 12 else str(year)
