"""The rows of a file, whatever its format, separator and encoding."""

import csv
import json
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from olera_scrapy.errors import InputError
from olera_scrapy.files.text_files import detected_encoding, first_bytes, named_encoding, opened, reading

HEAD_ROWS = 30
"""How far down the headings may be."""

Cells = list[object]
Rating = Callable[[Cells], float]

_SEPARATORS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'(?i)"?sep=(.)"?')
_FENCE = re.compile(r"```\w*")
_WRAPPERS = ("books", "items", "records", "results", "data")
_LONGEST_CELL = 10_000_000


@dataclass(frozen=True)
class Table:
    """A file that can be read more than once."""

    path: Path
    form: str
    """ "xlsx", "json" or "text"."""
    encoding: str = ""
    separator: str = ","
    quoting: bool = True
    sheet: str = ""

    def where(self, number: int) -> str:
        return f"{self.path}, {'line' if self.form == 'json' else 'row'} {number}"

    def rows(self) -> Iterator[tuple[int, Cells]]:
        """The rows that are not empty, each with the number that a spreadsheet shows beside it."""
        for number, cells in self._sheet_rows() if self.form == "xlsx" else self._text_rows():
            while cells and is_blank(cells[-1]):
                cells.pop()
            if cells and not (len(cells) == 1 and _is_decoration(str(cells[0]))):
                yield number, cells

    def lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not empty."""
        with opened(self.path, self.encoding) as file:
            for number, line in enumerate(file, 1):
                if (line := line.strip().lstrip("\ufeff")) and not _is_decoration(line):
                    yield number, line

    def objects(self) -> Iterator[tuple[int, Any]]:
        """The values of JSON Lines, also when they are spread over lines or stand in one array."""
        first = next(self.lines(), (0, ""))[1]
        try:
            is_lines = isinstance(json.loads(first.removesuffix(",")), dict)
        except (ValueError, RecursionError):
            is_lines = False
        if is_lines:
            for number, line in self.lines():
                yield from self._parsed(line, number)
        else:
            with opened(self.path, self.encoding) as file:
                text = "".join("\n" if _is_decoration(line.strip()) else line for line in file)
            yield from self._parsed(text, 1)

    def _parsed(self, text: str, line: int) -> Iterator[tuple[int, Any]]:
        decoder, gap = json.JSONDecoder(strict=False), re.compile(r"[\s,\[\]]*")
        at, first = 0, line
        while (between := gap.match(text, at)) and between.end() < len(text):
            line += between[0].count("\n")
            try:
                value, at = decoder.raw_decode(text, between.end())
            except (ValueError, RecursionError) as error:
                line = first + error.lineno - 1 if isinstance(error, json.JSONDecodeError) else line
                cause = getattr(error, "msg", "too large or too deep")
                raise InputError(
                    f"{self.where(line)}: this is not JSON ({cause}). Correct the line."
                ) from None
            yield from ((line, member) for member in _unwrapped(value))
            line += text.count("\n", between.end(), at)

    def _text_rows(self) -> Iterator[tuple[int, Cells]]:
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        with opened(self.path, self.encoding) as file:
            quoting: Any = csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE
            reader = csv.reader(
                file, delimiter=self.separator, quoting=quoting, skipinitialspace=True, strict=True
            )
            number = 0
            try:
                for number, cells in enumerate(reader, 1):
                    yield number, list(cells)
            except csv.Error as error:
                raise InputError(
                    f"{self.where(number + 1)}: a quotation mark is not closed or not doubled ({error}). "
                    'Put the cell in quotes, and write each " inside it as "".'
                ) from None

    def _sheet_rows(self) -> Iterator[tuple[int, Cells]]:
        with _workbook(self.path) as workbook:
            sheet = workbook[self.sheet]
            sheet.reset_dimensions()  # Some programs state a wrong size.
            yield from ((number, list(cells)) for number, cells in enumerate(sheet.values, 1))


def open_table(path: Path, rate: Rating, warn: Callable[[str], None], encoding: str | None = None) -> Table:
    """Find out how to read a file. `rate` says how much a row looks like the headings."""
    start = first_bytes(path, 8)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or password-protected Excel file. Save it as xlsx or CSV.")
    if start.startswith(b"PK\x03\x04"):
        return _best_sheet(path, rate, warn)
    if start.startswith((b"\x1f\x8b", b"%PDF", b"SQLite f")):
        raise InputError(f"{path} is not a table. Give a CSV, TSV, JSON Lines or xlsx file, unpacked.")
    encoding = named_encoding(encoding) if encoding else detected_encoding(path, warn)
    with opened(path, encoding) as file:
        first = next((text for line in file if (text := line.strip()) and not _FENCE.fullmatch(text)), "")
    if not first:
        raise InputError(f"{path} is empty. Export it again.")
    if re.match(r'\{|\[\s*(?:[{"]|$)', first) or path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        return Table(path, "json", encoding)
    stated = _SEPARATOR_LINE.fullmatch(first)
    tables = [
        Table(path, "text", encoding, separator) for separator in (stated[1] if stated else _SEPARATORS)
    ]
    table = max(tables, key=lambda table: _rating(table, rate))
    if table.separator == "\t" and not _is_well_quoted(table):
        # Most programs write TSV without quoting, so a title may start with a quotation mark.
        return Table(path, "text", encoding, "\t", quoting=False)
    return table


def _unwrapped(value: Any) -> list[Any]:
    """Records may stand in an object, each under its id, or as its only list."""
    if not isinstance(value, dict) or not value:
        return [value]
    if all(key.isdecimal() and isinstance(item, dict) for key, item in value.items()):
        return list(value.values())
    lists = [value[key] for key in _WRAPPERS if isinstance(value.get(key), list)]
    is_wrapper = len(lists) == 1 and "title" not in value and all(isinstance(it, dict) for it in lists[0])
    return lists[0] if is_wrapper and lists[0] else [value]


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _is_decoration(line: str) -> bool:
    return bool(_FENCE.fullmatch(line) or _SEPARATOR_LINE.fullmatch(line) or line in ("sep=", "\x1a"))


def _rating(table: Table, rate: Rating) -> float:
    best = 0.0
    try:
        for _, cells in islice(table.rows(), HEAD_ROWS):
            best = max(best, rate(cells))
    except InputError:
        pass  # With the wrong separator, quotes seem misplaced. With the right one, reading will tell.
    return best


def _is_well_quoted(table: Table) -> bool:
    try:
        return all(
            "\t" not in str(cell) or "\n" not in str(cell) for _, cells in table.rows() for cell in cells
        )
    except InputError:
        return False


def _best_sheet(path: Path, rate: Rating, warn: Callable[[str], None]) -> Table:
    with _workbook(path) as workbook:
        tables = [Table(path, "xlsx", sheet=sheet.title) for sheet in workbook.worksheets]
    filled = [table for table in tables if next(table.rows(), None)]
    if not filled:
        raise InputError(f"{path} is empty. Export it again.")
    best = max(filled, key=lambda table: _rating(table, rate))
    if others := [repr(table.sheet) for table in filled if table is not best]:
        warn(
            f"{path}: read the sheet {best.sheet!r}, not {', '.join(others)}. Save each in a file of its own."
        )
    return best


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    from openpyxl import load_workbook

    # A file object, because openpyxl goes by the ending of a path.
    with reading(path), path.open("rb") as file:
        try:
            with warnings.catch_warnings(action="ignore"):
                workbook = load_workbook(file, read_only=True, data_only=True)
            yield workbook
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, SyntaxError, EOFError):
            raise InputError(f"{path} is not a whole xlsx workbook. Save it again as xlsx or CSV.") from None
