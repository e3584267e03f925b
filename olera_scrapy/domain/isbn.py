"""Finding an ISBN in text."""

import re
import unicodedata

_DASHES = re.compile("[\u2010-\u2015\u2212\u00ad]")
# A scanner reads on into the five digits of the price beside the bar code.
_THIRTEEN = re.compile(r"(?<![0-9])97[- .]?[89](?:[- .]?[0-9]){10}(?=(?:[0-9]{5})?(?![0-9]))")
# The Standard Book Number of before 1974 is an ISBN without its leading 0. Nine digits need the label or the grouping.
_SBN = re.compile(
    r"(?i)(?:\bI?SBN[ :.]*|^(?=[0-9]+[- ][0-9]+[- ][0-9X]\b))((?:[0-9][- .]?){8}[0-9X])(?![- .]?[0-9X])"
)
# A day and its hour have ten digits too: 2024-02-22 00:00.
_TEN = re.compile(
    r"(?<![0-9])(?<![0-9]-)[0-9](?:[- .]?[0-9]){8}[- .]?[0-9Xx](?!-?[0-9]|(?<= [0-9]{2}):[0-9])"
)
_LABEL = re.compile(r"(?i)(?:isbn|ean)[- ]?1[03](?![0-9])(?!-[0-9])")
_NOT_DIGIT = re.compile("[^0-9Xx]")


def parse_isbn(text: str) -> str | None:
    """The first ISBN-13, or else ISBN-10, in `text` whose checksum is right, as 13 digits."""
    if not text.isascii():
        text = _DASHES.sub("-", unicodedata.normalize("NFKC", text))
    elif len(text) == 13 and text.isdigit():
        return text if _is_isbn13(text) else None
    text = _LABEL.sub(":", text)
    if sbn := _SBN.search(text):
        text = f"{text[: sbn.start()]}:0{text[sbn.start(1) :]}"
    for found in _THIRTEEN.findall(text):
        if _is_isbn13(digits := _NOT_DIGIT.sub("", found)):
            return digits
    # The tail of a mistyped ISBN-13 must not pass for an ISBN-10.
    for found in _TEN.findall(_THIRTEEN.sub(":", text)):
        from stdnum import isbn

        digits = _NOT_DIGIT.sub("", found)
        if len(set(digits)) > 1 and isbn.is_valid(digits):
            return str(isbn.to_isbn13(digits))
    return None


def _is_isbn13(digits: str) -> bool:
    # Every listing passes here, and stdnum takes ten times as long. The codes of thirteen zeros,
    # weighted, add up to a multiple of ten, so the bytes can stand for the digits.
    codes = digits.encode()
    return digits.startswith(("978", "979")) and (sum(codes[::2]) + 3 * sum(codes[1::2])) % 10 == 0
