"""Opening a file whose encoding nobody has told us."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from olera_scrapy.errors import InputError

_SAMPLE = 1_000_000
_UNICODE = "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32".split()
# Only what spreadsheets save as: among all encodings, a few short cells fit too many.
_SINGLE_BYTES = "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp850 mac-roman".split()
_CODE_PAGES = [*_SINGLE_BYTES, "cp932", "gb18030", "cp949", "cp950"]
_MIXED = "utf-8 and cp1252"
_STRAYS_AS_CP1252 = "olera-cp1252"


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_STRAYS_AS_CP1252, _as_cp1252)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None


def first_bytes(path: Path, size: int) -> bytes:
    with reading(path):
        if path.exists() and not path.is_file() and not path.is_dir():
            raise InputError(
                f"{path} is not a plain file, and cannot be read twice. Save it to a file first."
            )
        with path.open("rb") as file:
            return file.read(size)


@contextmanager
def opened(path: Path, encoding: str, errors: str = "strict") -> Iterator[IO[str]]:
    codec, errors = ("utf-8-sig", _STRAYS_AS_CP1252) if encoding == _MIXED else (encoding, errors)
    try:
        with reading(path), path.open(encoding=codec, errors=errors, newline="") as file:
            yield file
    except UnicodeError:
        raise InputError(f"{path} is not all in {encoding}. Save it again as UTF-8.") from None


def named_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise InputError(f"There is no encoding {name!r}. Name one such as utf-8 or cp1252.") from None
    return "utf-8-sig" if codecs.lookup(name).name == "utf-8" else name


def detected_encoding(path: Path, warn: Callable[[str], None]) -> str:
    import chardet

    sample = _sample(path)
    found = chardet.detect(
        sample, max_bytes=2 * _SAMPLE, include_encodings=_UNICODE + _CODE_PAGES, compat_names=False
    )["encoding"]
    if found is None:
        raise InputError(
            f"{path} does not look like text. Save it as UTF-8 with a byte order mark, or as xlsx."
        )
    if found in ("utf-8", "utf-8-sig", *_SINGLE_BYTES) and _is_mixed(sample):
        found = _MIXED
    if found not in _UNICODE:
        warn(f"{path} is not UTF-8, and was read as {found}. If letters look wrong, save it as UTF-8.")
    return found


def _sample(path: Path) -> bytes:
    """The start, and the further lines that are not ASCII: the only accented letter may be in the last row."""
    with reading(path), path.open("rb") as file:
        sample = bytearray(file.read(_SAMPLE))
        if b"\0" in sample[:1000]:
            return bytes(sample)
        sample += file.readline()
        for line in file:
            if not line.isascii() and len(sample) + len(line) < 2 * _SAMPLE:
                sample += line
    return bytes(sample)


def _is_mixed(sample: bytes) -> bool:
    """LibraryThing writes UTF-8, and among it the bytes of older records as they came."""
    letters = re.sub("[\x00-\x7f]+", "", sample.decode(errors="surrogateescape"))
    return 0 < 2 * len(re.findall("[\udc80-\udcff]", letters)) <= len(letters)
