"""A moment in the past, as people type it. Without a zone it is in this machine's."""

import re
from datetime import date, datetime, time, timedelta

from olera_scrapy.domain.dates import NUMERIC_DATE, is_month, parse_date
from olera_scrapy.errors import InputError

_REMEDY = 'Write it as 2026-03-31, "31 March 2026 18:00", yesterday or "7 days ago".'
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_HOURS = {"hour": 1, "day": 24, "week": 24 * 7, "month": 24 * 30, "year": 24 * 365}
_SPAN = re.compile(r"(?:last |past )?(\d{1,4}|an?|last|past) ?(h|d|w|y|hour|day|week|month|year)s?(?: ago)?")
_CLOCK = re.compile(r"(?:^|,? (?:at )?)(\d\d?)(?=:| ?[ap]m)(?::(\d\d))?(?::(\d\d))? ?([ap]m)?$")
_WEEKDAY = re.compile(rf"^(?:last )?({'|'.join(f'{day}|{day[:3]}' for day in _WEEKDAYS)})\b[,. ]*")
_MONTH_OR_YEAR = re.compile(r"\d{4}|\d{4}[-/.]\d\d?|\d\d?[-/.]\d{4}|[^\W\d]+\.?,? \d{4}")
_FILLERS = {"st", "nd", "rd", "th", "of", "de", "er", "年", "月", "日", "년", "월", "일", "г"}


def parse_moment(given: str, now: datetime) -> datetime:
    """`now` is naive local time. Raises InputError with the remedy."""
    try:
        return _moment(given, now).astimezone()
    except (ValueError, OverflowError, OSError):
        raise InputError(f"--since {given!r} is no date. {_REMEDY}") from None


def _moment(given: str, now: datetime) -> datetime:
    text = " ".join(given.split())
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:", text) and not text.lower().endswith("m"):
        return datetime.fromisoformat(re.sub(r" ?(?:UTC|GMT)$", "Z", text))
    text = text.lower()
    if span := _SPAN.fullmatch(text):
        hours = next(hours for unit, hours in _HOURS.items() if unit.startswith(span[2]))
        return now - timedelta(hours=hours * (int(span[1]) if span[1].isdigit() else 1))
    clock = time()
    if found := _CLOCK.search(text):
        hour, half = int(found[1]), found[4]
        hour = hour % 12 + 12 * (half == "pm") if half and hour <= 12 else hour
        clock, text = time(hour, int(found[2] or 0), int(found[3] or 0)), text[: found.start()] or "today"
    return datetime.combine(_day(text, given, now.date()), clock)


def _day(text: str, given: str, today: date) -> date:
    if text in ("today", "yesterday"):
        return today - timedelta(text == "yesterday")
    if (weekday := _WEEKDAY.match(text)) and not (text := text[weekday.end() :]):
        number = next(number for number, day in enumerate(_WEEKDAYS) if day.startswith(weekday[1]))
        return today - timedelta((today.weekday() - number) % 7 or 7)
    words = [word for word in re.findall(r"[^\W\d]+", text) if word not in _FILLERS]
    if len(words) > 1 or not all(map(is_month, words)) or len(re.findall(r"\d+", text)) > 3 - len(words):
        raise ValueError
    if words and not re.search(r"\d{4}", text) and len(re.findall(r"\d+", text)) < 2:
        # "3 March" is the last one.
        day = _whole(parse_date(f"{text} {today.year}"), not re.search(r"\d", text))
        return day if day <= today else day.replace(year=today.year - 1)
    if numeric := NUMERIC_DATE.fullmatch(text):
        ways = [parse_date(text, day_first) or "" for day_first in (True, False)]
        if numeric[2] == "-" and len(numeric[4]) == 2:
            raise InputError(f"--since {given!r} does not show which part is the year. {_REMEDY}")
        if numeric[2] != "." and ways[0] != ways[1] and len(ways[0]) == len(ways[1]) == 10:
            raise InputError(
                f"--since {given!r} may have the day or the month first. Write {ways[0]} or {ways[1]}."
            )
    found = parse_date(text)
    is_part = bool(_MONTH_OR_YEAR.fullmatch(text)) and len(found or "") == (4 if text.isdigit() else 7)
    return _whole(found, is_part)


def _whole(found: str | None, may_be_part: bool) -> date:
    """A month or a year stands for its first day."""
    return date.fromisoformat(f"{found}-01-01"[:10] if may_be_part else found or "")
