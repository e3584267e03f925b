"""Undoing what spreadsheets do to values."""

import json
import math
import re
from datetime import date, datetime, timedelta
from decimal import Decimal

from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.model import MONEY_KINDS
from olera_scrapy.errors import InputError
from olera_scrapy.files.formulas import restored

_EXPONENT = re.compile(r"[0-9](?:[.,][0-9]{1,20})?[eE][+-]?[0-9]{1,2}")
_WHOLE = re.compile(r"([0-9]+)[.,]00?")
_GROUPED_YEAR = re.compile(r"([12])[.,\s]([0-9]{3})")
_FORCED_TEXT = re.compile(r"""="([^"]*)"|'([0-9X-]+)""")
ERRORS = frozenset(["#N/A", "#VALUE!", "#REF!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"])
_NAME_PARTS = (
    "given",
    "firstName",
    "dropping-particle",
    "non-dropping-particle",
    "family",
    "lastName",
    "suffix",
)
_DAY_ZERO = date(1899, 12, 30)


def cell_text(cell: object, kind: str, where: str, *, is_csv: bool = True, is_ours: bool = False) -> str:
    """The text that was typed into a cell of a field of this kind. `is_ours` if `olera export` wrote it."""
    if isinstance(cell, str):
        text = cell.strip()
        if not is_ours and (forced := _FORCED_TEXT.fullmatch(text)) and _is_forced(forced, kind, is_csv):
            text = forced[1] or forced[2] or ""
        elif is_csv and (is_ours or text.startswith("'")):
            text = restored(text)
    else:
        text = _shown(cell, kind)
    if kind == "isbn":
        return _isbn(text.removeprefix("[").removesuffix("]") if text[:1] == "[" else text, where)
    if kind in (*MONEY_KINDS, "count", "decimal", "date") and _EXPONENT.fullmatch(text):
        text = _shown(float(text.replace(",", ".")), kind)
    if kind in ("count", "date") and (whole := _WHOLE.fullmatch(text)):
        text = whole[1]
    if kind == "date" and (year := _GROUPED_YEAR.fullmatch(text)):
        return year[1] + year[2]
    if kind == "date" and len(text) == 5 and text.isdecimal():
        return (_DAY_ZERO + timedelta(int(text))).isoformat()
    return text


def record_id(text: str, where: str) -> str:
    """Rounded ids would be alike, and their rows would replace each other."""
    if _EXPONENT.fullmatch(text) and "+" in text:
        raise InputError(
            f"{where}: a spreadsheet has rounded the record id to {text}, and its last digits are lost. "
            "Import the file as it was exported, or delete that column."
        )
    return whole[1] if (whole := _WHOLE.fullmatch(text)) else text


def members(cell: object) -> list[object]:
    """The values in a cell, which in JSON may be nested lists. PHP writes a list with gaps as an object."""
    if isinstance(cell, dict) and all(map(str.isdecimal, cell)):
        cell = list(cell.values())
    if not isinstance(cell, list):
        return [cell]
    return [member for item in cell for member in (item if isinstance(item, list) else [item])]


def _is_forced(found: re.Match[str], kind: str, is_csv: bool) -> bool:
    """Whether the marks are there to keep digits as text. A title such as '48 has its own apostrophe."""
    return kind not in ("text", "prose", "seller", "condition") or (is_csv and found[2] is None)


def _shown(cell: object, kind: str) -> str:
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(cell, float):
        # Three decimals would look like a thousands separator.
        if kind in MONEY_KINDS:
            return f"{cell:.2f}"
        text = str(int(cell) if cell.is_integer() else cell)
        return text + "0" * (kind == "decimal" and text[-4:-3] == ".")
    if isinstance(cell, dict):
        return _named(cell, kind) or json.dumps(cell, ensure_ascii=False)
    return str(cell)


def _named(cell: dict[str, object], kind: str) -> str:
    """What an object stands for, as LibraryThing and CSL-JSON write people, formats and dates."""
    texts = {key: text for key, text in cell.items() if isinstance(text, str) and text}
    if kind == "date" and isinstance(parts := cell.get("date-parts"), list):
        return "-".join(map(str, members(parts[:1])))
    spoken = " ".join(texts[key] for key in _NAME_PARTS if key in texts)
    name = next(
        (texts[key] for key in ("name", "lf", "fl", "literal", "text", "raw") if key in texts), spoken
    )
    return f"{name} ({texts['role']})" if name and "role" in texts else name


def _isbn(text: str, where: str) -> str:
    digits = whole[1] if (whole := _WHOLE.fullmatch(text)) else text
    if _EXPONENT.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        digits = f"{number:.0f}"
        is_rounded = len(number.as_tuple().digits) < len(digits) - 1 or not parse_isbn(digits.zfill(10))
    else:
        is_rounded = len(digits) == 13 and digits.isdecimal() and digits.endswith("0" * 7)
    if is_rounded:
        raise InputError(
            f"{where}: a spreadsheet has rounded the ISBN to {text}, and its last digits are lost. "
            "Format the column as text, enter the ISBNs again, and save."
        )
    if 7 <= len(digits) < 10 and parse_isbn(digits.zfill(10)):
        return digits.zfill(10)
    return digits
