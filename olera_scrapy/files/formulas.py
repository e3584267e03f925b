"""Keeping a spreadsheet from running a cell of a CSV file as a formula, in a way that can be undone."""

import re

__all__ = ["FORMULA_STARTS", "disarmed", "restored"]

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "＝", "＋", "－", "＠")

# Where the list separator is ";", as in German or French, quotes in the middle of a line protect nothing.
_CELL_START = r"(?:^|(?<=[;\t\r\n]))"
_FORMULA = rf"(?='*[ \"]*[{re.escape(''.join(FORMULA_STARTS))}])"
_ARMED, _DISARMED = re.compile(_CELL_START + _FORMULA), re.compile(f"{_CELL_START}'{_FORMULA}")
_SUSPECT = re.compile(f"[{re.escape(''.join(FORMULA_STARTS))}]")


def disarmed(text: str) -> str:
    """With an apostrophe wherever a formula could start, also before apostrophes that are the text's own."""
    return _ARMED.sub("'", text) if _SUSPECT.search(text) else text


def restored(text: str) -> str:
    return _DISARMED.sub("", text) if "'" in text else text
