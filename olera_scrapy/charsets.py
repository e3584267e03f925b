"""Telling the East Asian charsets by their everyday characters, where a text is too short for statistics."""

import re
from collections.abc import Callable


def _mostly(text: str, encoding: str, first: int, last: int) -> bool:
    """Whether the characters are in the rows of an encoding's table that hold its everyday ones."""
    codes = [letter.encode(encoding, "replace") for letter in text if letter.isalpha()]
    return sum(first <= code[0] <= last and len(code) == 2 for code in codes) > 0.9 * len(codes)


_TYPICAL: dict[str, Callable[[str], bool]] = {
    "cp932": lambda text: bool(re.search("[ぁ-ヺ]", text)) and _mostly(text, "euc_jp", 0xA1, 0xCF),
    "cp949": lambda text: _mostly(text, "euc_kr", 0xB0, 0xC8),
    "gb18030": lambda text: _mostly(text, "gb2312", 0xB0, 0xD7),
}


def east_asian_charset(sample: bytes) -> str | None:
    for encoding, typical in _TYPICAL.items():
        text = sample.decode(encoding, "replace")
        wide = re.sub(r"[\x00-\x7f]", "", text)
        is_in_words = len(re.findall(r"[^\x00-\x7f]{2}", text)) * 4 >= len(wide)
        if "\ufffd" not in text and is_in_words and typical(wide):
            return encoding
    return None
