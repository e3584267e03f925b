"""Years that catalogues give in other calendars and numerals, and the Gregorian years that they fall in."""

import re
from collections.abc import Callable
from math import floor

from olera_scrapy.domain.patterns import late

Span = tuple[int, int]
"""The first and the last Gregorian year that a date may be in."""

# The year before each era's first.
_ERAS = {
    name: start
    for names, start in (
        ("明治 meiji", 1867), ("大正 taisho", 1911), ("昭和 showa", 1925), ("平成 heisei", 1988), ("令和 reiwa", 2018),
        ("民國 民国 民 minguo", 1911), ("단기 檀紀", -2333),
    )
    for name in names.split()
}  # fmt: skip
_ERA_YEAR = late(rf"({'|'.join(_ERAS)}) ?(\d{{1,4}}|元|[〇一二三四五六七八九十]{{1,3}})")
_HEBREW_YEAR = late(r"(?<![א-ת])(?:ה['׳]?)?(ת[ק-ת]?[י-צ]?[\"״][א-צ])(?![א-ת])")
_HEBREW_LETTERS = dict(
    zip("אבגדהוזחטיכלמנסעפצקרשת", [*range(1, 10), *range(10, 100, 10), *range(100, 500, 100)], strict=True)
)
_FINAL_LETTERS = str.maketrans("ךםןףץ", "כמנפצ", '"״')
_ROMAN_YEAR = late(r"\W*(?:anno |an |a\. ?d\. ?)?(m[mdclxvij. ]*)\W*")
_ROMAN_FORM = late(r"m{1,2}(?:cm|cd|d?c{0,4})(?:xc|xl|l?x{0,4})(?:ix|iv|v?i{0,4})")
_ROMAN_LETTERS = dict(zip("ivxlcdm", (1, 5, 10, 50, 100, 500, 1000), strict=True))


def _lunar(year: int) -> Span:
    start = 621.5774 + 0.970224 * year
    return floor(start - 0.005), floor(start + 0.975)


def _later_by(years: int) -> Callable[[int], Span]:
    """For a calendar whose year does not begin in January."""
    return lambda year: (year + years, year + years + 1)


def _buddhist(year: int) -> Span:
    # Until 1941 the Thai year began in April.
    return year - 543, year - 543 + (year < 2484)


def _marked(before: str, digits: str, after: str) -> re.Pattern[str]:
    return late(rf"(?<![^\W\d])(?:{before}) ?({digits})(?!\d)|(?<!\d)({digits}) ?(?:{after})(?![^\W\d])")


_SOLAR, _BENGALI, _VIKRAM, _HEBREW = _later_by(621), _later_by(593), _later_by(-57), _later_by(-3761)
_MARKED = (
    (_marked(r"s\.?h\.?", r"1[2-4]\d\d", r"(?:ه\.? ?)?ش|شمس[يی]|s\.? ?h|h\.? ?sh?|a\.?p"), _SOLAR),
    (_marked(r"a\.? ?h\.?", r"1[0-4]\d\d|\d{3}", r"ه|ق|هجر[يی]ة?|a\.? ?h|h|hijri"), _lunar),
    (_marked(r"พ\.? ?ศ\.?|b\.? ?e\.?", r"2[3-6]\d\d", r"b\.? ?e"), _buddhist),
    (_marked(r"संवत्?|वि\.? ?सं\.?|samvat|v\.? ?s\.?", r"(?:1[6-9]|20)\d\d", r"वि|v\.? ?s"), _VIKRAM),
    (_marked(r"शके?|saka", r"1[6-9]\d\d", "saka"), _later_by(78)),
    (_marked("বঙ্গাব্দ", r"1[2-4]\d\d", "বঙ্গাব্দ|বাং"), _BENGALI),
    (_marked(r"a\.? ?m\.?", r"5[2-7]\d\d", r"(?![-\d])"), _HEBREW),
)
_FOUR_DIGITS = late(r"(?<!\d)\d{4}(?!\d)")


def without_other_years(text: str) -> tuple[str, Span | None]:
    """Folded `text` without its years of other calendars, and when the first of those was."""
    spans = []

    def taken(span: Span) -> str:
        spans.append(span)
        return " "

    text = _ERA_YEAR.sub(lambda it: taken((_ERAS[it[1]] + _han_number(it[2]),) * 2), text)
    text = _HEBREW_YEAR.sub(
        lambda it: taken(_HEBREW(5000 + sum(_HEBREW_LETTERS[c] for c in it[1].translate(_FINAL_LETTERS)))),
        text,
    )
    for pattern, span_of in _MARKED:
        while found := pattern.search(text):
            text = text.replace(found[0], taken(span_of(int(found[1] or found[2]))))
    # Without a mark, the Gregorian year beside it tells: "1425 [2004]".
    years = list(map(int, _FOUR_DIGITS.findall(text)))
    for year in years:
        calendars = (_lunar, _SOLAR, _BENGALI) if year < 1500 else (_buddhist, _VIKRAM) if year > 2035 else ()
        if any(it(year)[0] - 1 <= other <= it(year)[1] + 1 for it in calendars for other in years):
            text = text.replace(str(year), " ")
    return text, next(iter(spans), None)


def roman_year(text: str) -> int | None:
    """The year, if folded `text` is one in Roman numerals as title pages print them: "M.DCC.LXXIIII."."""
    found = _ROMAN_YEAR.fullmatch(text)
    letters = re.sub("[. ]", "", found[1]).replace("j", "i") if found else ""
    if not _ROMAN_FORM.fullmatch(letters):
        return None
    worths = [_ROMAN_LETTERS[letter] for letter in letters]
    year = sum(-it if it < following else it for it, following in zip(worths, [*worths[1:], 0], strict=True))
    # Before printing there are only words, such as "mix".
    return year if 1450 <= year < 2100 else None


def _han_number(text: str) -> int:
    if text == "元":
        return 1
    tens, ten, ones = text.translate(str.maketrans("〇一二三四五六七八九", "0123456789")).partition("十")
    return int(tens or 1) * 10 + int(ones.replace("十", "") or 0) if ten else int(tens)
