"""The dates that catalogues put after a person's name: "1819-1880", "b. 1950", "ca. 428-347 B.C."."""

import re
from typing import NamedTuple

from olera_scrapy.domain.patterns import late

_BORN = r"b\.|born|geb\.|n\.|née? en|nacid[oa] en|f\.|ur\.|род\.|\*"
_DIED = r"d\.|died|gest\.|m\.|morte? en|zm\.|ум\.|†|\+"
_ACTIVE = r"fl\.?|flourished|active|activ[eo] en"
_ABOUT = r"(?:(?:ca?\.?|circa|approximately|approx\.|um|vers|ок\.) ?)?"
_BEFORE_CHRIST = r"B\.? ?C\.?(?:E\.?)?|v\. ?Chr\.?|av\.? ?J\.?-?C\.?|a\. ?(?:de )?C\.?|до н\. ?э\.?"
_ERA = (
    rf"(?: ?(?:{_BEFORE_CHRIST}|A\.? ?D\.?|C\.?E\.?|n\. ?Chr\.?|apr?\.? ?J\.?-?C\.?|d\. ?C\.?)(?![^\W\d]))?"
)
_FIGURES = r"(?:\d\d\.\.|\d{1,4}(?!\d)(?:(?: or |/)\d{1,4})?)\??(?: [A-Z][a-z]{2,8}\.? \d\d?)?"
_YEAR = rf"{_ABOUT}{_FIGURES}{_ERA}(?: or \d{{1,4}}{_ERA})?"
_NTH = r"\d\d?(?:st|nd|rd|th|e|\.)"
_CENTURY = rf"{_NTH}(?:[-/]{_NTH})? ?(?:cent(?:ury|\.)?|siècle|Jh\.?|Jahrhundert){_ERA}"
LIFE = late(
    rf"(?:(?<=[,(\[] )|(?<=[,(\[（])|(?<=[^\W\d] )(?=\d{{4}}\?? ?[-–])|(?<=[.)] )(?=\d{{4}}))"
    rf"(?:(?:(?:{_ACTIVE}) )?{_CENTURY}|(?:(?:{_BORN}|{_DIED}|{_ACTIVE}) ?)?"
    rf"(?:{_YEAR}(?: ?[-–—] ?(?:{_YEAR}|\.{{2,4}}|\?)?)?|\??[-–] ?{_YEAR}))"
    r"(?=\.?\s*(?:$|[,;/|&()\[\]）]|and )|\.? [a-z]|[.-] ?[A-Z])"
)


class Life(NamedTuple):
    """Years before Christ are negative. Catalogues often differ by a year or two."""

    born: int | None
    died: int | None


def life_of(dates: str) -> Life:
    """What a match of `LIFE` says of birth and death. Years of activity and centuries say nothing."""
    if re.match(_ACTIVE, dates) or re.search(_CENTURY, dates):
        return Life(None, None)
    dates = re.sub(_BEFORE_CHRIST, "BC", dates)
    first, _, last = re.sub("[–—]", "-", dates).partition("-")
    if re.match(_DIED, dates):
        first, last = "", first
    born, died = (
        int(it[0]) if (it := re.search(r"\d+(?!\d*\.\.)", part)) else None for part in (first, last)
    )
    if born and died and died < 100 < born and "BC" not in dates:
        died += born - born % 100  # "1819-80"
    return Life(born and (-born if "BC" in dates else born), died and (-died if "BC" in last else died))
