"""Dates, to the precision that their text settles: 2006, 2006-03 or 2006-03-10."""

import re
from datetime import date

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
_YEAR = re.compile(r"(?<!\d)(1[0-9]{3}|20[0-9]{2})(?!\d)")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4}) ?[-/.年년] ?(\d\d?)(?!\d)(?: ?[-/.月월] ?(\d\d?)(?!\d))?")
_COMPACT = re.compile(r"(1[5-9]\d\d|20\d\d)([01]\d)([0-3]\d)")
NUMERIC_DATE = re.compile(r"(?<!\d)(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?!\d)")
_MONTH_YEAR = re.compile(r"(?<!\d)(\d\d?)[-/.](\d{4})(?!\d)")
_SHORT_YEAR = re.compile(r"(?:\d\d?[- ])?[a-z]{3,9}(?: \d\d?,)?[- ](\d\d)")
_DAY = re.compile(r"(?<![\d:])\d\d?(?![\d:])")
_CENTURY_TURNS = 40


def parse_date(text: str, day_first: bool | None = None) -> str | None:
    """The date in `text`. Where 3/4/2017 could be March or April, only the year is given."""
    if len(text) == 4 and _YEAR.fullmatch(text):
        return text
    text = fold(text[:200])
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
