"""Finding a text file's encoding."""

import codecs
import re
from collections.abc import Callable
from pathlib import Path

from olera_scrapy.charsets import east_asian_charset
from olera_scrapy.errors import InputError

__all__ = ["find_encoding"]

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# What spreadsheets save as, the commonest first.
_LEGACY = [
    "cp1252",
    "mac_roman",
    "cp1250",
    "cp1251",
    "cp932",
    "gb18030",
    "cp950",
    "cp949",
    "cp1253",
    "cp1254",
]
_LEGACY += ["cp1255", "cp1256", "cp850"]
# Western text has no long run of accented letters, and no sign or accented capital inside a word.
_NOT_WESTERN = re.compile(
    r"[^\x00-\x7f]{4}|[a-z][^\x00-\x7fß-ÿœšž’´–—…\xa0\xad·][a-zA-Z]|[^\x00-\x7fÀ-ÿ\xa0]{3}"
)


_MAC_AS_WESTERN = re.compile("[A-Za-z][†‡ˆ‰‹Ž˜›Ÿƒ\ufffd]")


def find_encoding(path: Path, given: str | None, warn: Callable[[str], None]) -> str:
    if given:
        try:
            "".encode(given)
        except LookupError:
            raise InputError(f"There is no encoding {given!r}. Name one such as utf-8 or cp1252.") from None
        return "utf-8-sig" if codecs.lookup(given).name == "utf-8" else given
    with path.open("rb") as file:
        head = file.read(4096)
        for mark, encoding in _MARKS:
            if head.startswith(mark):
                return encoding
        for offset, encoding in enumerate(("utf-16-be", "utf-16-le")):
            if head[offset::2].count(0) > len(head) / 4:
                return encoding
        file.seek(0)
        sample, good = bytearray(), 0
        for number, line in enumerate(file, 1):
            if line.isascii():
                continue
            try:
                line.decode()
                good += 1
            except UnicodeDecodeError:
                if good > 2 and not sample:
                    raise InputError(
                        f"{path}, line {number}: this line is not UTF-8, though those before it are. "
                        "Type its accented letters again, and save the file as UTF-8."
                    ) from None
                sample += line
                if len(sample) > 100_000:
                    break
    if not sample:
        return "utf-8"
    guess = _guess(bytes(sample), path)
    warn(f"{path} is not UTF-8, and was read as {guess}. If letters look wrong, save it as UTF-8.")
    return guess


def _guess(sample: bytes, path: Path) -> str:
    """Common cases are told by their typical letters first: a few short cells are too little for statistics."""
    if encoding := east_asian_charset(sample):
        return encoding
    western = sample.decode("cp1252", "replace")
    if _MAC_AS_WESTERN.search(western) and not re.search("[à-ÿ]", western):
        return "mac_roman"
    if "\ufffd" not in western and not _NOT_WESTERN.search(western):
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=_LEGACY).best()
    if best is None:
        raise InputError(f"{path} is not text in a known encoding. Save it as CSV in UTF-8, or as xlsx.")
    return best.encoding
