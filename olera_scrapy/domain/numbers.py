"""Figures as they are written in any country."""

import re
import unicodedata
from decimal import Decimal

FIGURE = re.compile(r"(?:[0-9]{1,3}(?: [0-9]{3}(?![0-9]))+|[0-9]+|(?<![\w.])(?=\.[0-9]))(?:[.,][0-9]+)*")
"""A number with its separators, in what `western` gives."""
_OTHER_DIGIT = re.compile(r"[^\D0-9]")
_FRACTION = re.compile("(?<=[0-9])(?=[¼-¾⅓-⅞])")
_SEPARATORS = str.maketrans("٫٬", ".,")
_APOSTROPHE = re.compile(r"(?<=[0-9])['’](?=[0-9]{3})")
_THOUSANDTHS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
# India groups in twos before the last three: 1,23,456.
_WELL_FORMED = re.compile(
    r"[0-9]*(?:[.,][0-9]+)?|[0-9]{1,3}(?:([.,])[0-9]{2,3})*?([.,])[0-9]{3}(?:(?!\2)[.,][0-9]+)?"
)


def western(text: str) -> str:
    """`text` with the digits of other scripts, and their separators, as 0 to 9, point and comma."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _FRACTION.sub(" ", text)).translate(_SEPARATORS)
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    return _APOSTROPHE.sub("", text)


def is_ambiguous(figure: str) -> bool:
    """Whether it is like 1.250, which has three decimals in one country and is over a thousand in the next."""
    return bool(_THOUSANDTHS.fullmatch(figure))


def number_of(figure: str, *, thousandths: bool = False) -> Decimal | None:
    """The value of a match of `FIGURE`. `thousandths` settles an ambiguous one. A date is no number."""
    figure = figure.replace(" ", "")
    if len(figure) > 30 or not _WELL_FORMED.fullmatch(figure):
        return None
    *groups, last = re.split("[.,]", figure)
    marks = re.findall("[.,]", figure)
    is_whole = not marks or marks.count(marks[-1]) > 1 or (is_ambiguous(figure) and not thousandths)
    return Decimal(f"{''.join(groups)}{'' if is_whole else '.'}{last}")
