"""Writing books or listings as JSON Lines, CSV or xlsx, one row at a time."""

import csv
import errno
import io
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from tempfile import gettempdir
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from olera_scrapy.controls import escape_controls
from olera_scrapy.domain.model import MONEY_KINDS, Domain
from olera_scrapy.errors import InputError
from olera_scrapy.files.formulas import FORMULA_STARTS, disarmed
from olera_scrapy.integrate.listings import Book, StoredListing

BOOK_COLUMNS = ("sites", "available")
LISTING_COLUMNS = ("book_id", "found_on", "found_by", "found_at", "changed_at", "gone")
NESTED = ("raw", "sources", "listings")
"""What only JSON Lines holds."""

MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}

_ROWS_A_SHEET = 1_048_575
_LONGEST_CELL = 32_767
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Export:
    """Rows to write. They can be read once."""

    domain: Domain
    columns: Sequence[str]
    """For CSV and xlsx. Fields that have no column go together into `other`, as JSON."""
    rows: Iterable[dict[str, Any]]
    numbers: Sequence[str] = ()
    """Columns of our own that hold numbers."""


def book_sheet(books: Iterable[Book], domain: Domain) -> Export:
    offered = [field.name for field in domain.fields.values() if field.role == "offer"]

    def row(book: Book) -> dict[str, Any]:
        offers = [
            {"site": each.site, **{name: each.values[name] for name in offered if name in each.values}}
            | ({"gone": True} if each.gone else {})
            for each in book.listings
        ]
        sites = sorted({each.site for each in book.listings})
        return _beside(
            book.values, sites=sites, available=book.available, sources=book.sources, listings=offers
        )

    return Export(domain, [*domain.fields, *BOOK_COLUMNS, "other"], map(row, books))


def listing_sheet(listings: Iterable[StoredListing], domain: Domain) -> Export:
    def row(each: StoredListing) -> dict[str, Any]:
        origin = {"site": each.site, "book_id": each.book_id, "found_on": each.page, "found_by": each.query}
        times = {"found_at": utc_time(each.found_at), "changed_at": utc_time(each.changed_at)}
        return _beside(each.values, **origin, **times, gone=each.gone, raw=(each.detail_raw or {}) | each.raw)

    return Export(domain, ["site", *domain.fields, *LISTING_COLUMNS, "other"], map(row, listings))


def write(sheet: Export, form: str, file: IO[bytes]) -> None:
    """Write the sheet in one of the MEDIA_TYPES."""
    if form == "xlsx":
        _write_xlsx(sheet, file)
    else:
        file.writelines(text_chunks(sheet, form))


def text_chunks(sheet: Export, form: str) -> Iterator[bytes]:
    """The sheet as "jsonl" or "csv", in UTF-8, a row at a time."""
    if form not in ("jsonl", "csv"):
        raise InputError(f"There is no format {form!r}. Choose one of {', '.join(MEDIA_TYPES)}.")
    return _csv_lines(sheet) if form == "csv" else map(_json_line, sheet.rows)


def _beside(values: dict[str, Any], **ours: object) -> dict[str, Any]:
    """A site's field that has the name of one of our columns gets a trailing _."""
    return {
        f"{name}_" if name in ours or name == "other" else name: value for name, value in values.items()
    } | ours


def utc_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _json_line(row: dict[str, Any]) -> bytes:
    line = json.dumps(row, ensure_ascii=False)
    # Raw values may hold lone surrogates, or characters that some readers take for line ends.
    return (line if line.isprintable() else json.dumps(row)).encode() + b"\n"


def _cells(row: dict[str, Any], columns: Sequence[str]) -> list[str]:
    other = {name: value for name, value in row.items() if name not in columns and name not in NESTED}
    row = row | {"other": escape_controls(json.dumps(other, ensure_ascii=False)) if other else ""}
    return [_ILLEGAL.sub("\ufffd", _cell(row.get(name, ""))) for name in columns]


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value is None:
        return ""
    return "; ".join(value) if isinstance(value, list) else str(value)


def _csv_lines(sheet: Export) -> Iterator[bytes]:
    buffer = io.StringIO()
    writer = csv.writer(buffer)

    def line(cells: Iterable[str]) -> bytes:
        buffer.seek(0)
        buffer.truncate()
        writer.writerow(map(disarmed, cells))
        return buffer.getvalue().encode()

    # Without the byte order mark, Excel reads UTF-8 as the local code page.
    yield b"\xef\xbb\xbf" + line(sheet.columns)
    isbns = [field.name for field in sheet.domain.fields.values() if field.kind == "isbn"]
    for row in sheet.rows:
        # A spreadsheet would turn thirteen bare digits into 9.78E+12. With a hyphen they stay text.
        hyphenated = {name: f"{row[name][:3]}-{row[name][3:]}" for name in isbns if row.get(name)}
        yield line(_cells(row | hyphenated, sheet.columns))


def _write_xlsx(sheet: Export, file: IO[bytes]) -> None:
    from lxml.etree import SerialisationError
    from openpyxl import Workbook
    from openpyxl.writer.excel import ExcelWriter

    workbook = Workbook(write_only=True)
    try:
        _fill(workbook, sheet)
        # `workbook.save` would leave the archive open after a failure, to fail again when it is collected.
        with ZipFile(file, "w", ZIP_DEFLATED) as archive:
            ExcelWriter(workbook, archive).write_data()
    except SerialisationError as error:
        # Each sheet goes through a temporary file, and lxml names that file's errors as in "IO_ENOSPC".
        number = getattr(errno, str(error).removeprefix("IO_"), errno.EIO)
        raise OSError(number, f"{os.strerror(number)} (in {gettempdir()})") from None
    finally:
        for page in workbook.worksheets:
            with suppress(Exception):  # Closed already, or failing once more.
                page.close()


def _fill(workbook: Any, sheet: Export) -> None:
    from openpyxl.cell import WriteOnlyCell

    numbers = {name for name, field in sheet.domain.fields.items() if field.kind in (*MONEY_KINDS, "count")}
    numbers |= set(sheet.numbers)

    def new_page() -> Any:
        page = workbook.create_sheet(f"Sheet{len(workbook.sheetnames) + 1}")
        page.freeze_panes = "A2"
        page.append([cell(page, "", name) for name in sheet.columns])
        return page

    def cell(page: Any, column: str, text: str) -> object:
        if not text or column in numbers:
            return float(text) if text else None
        made = WriteOnlyCell(page, text if len(text) <= _LONGEST_CELL else text[: _LONGEST_CELL - 1] + "…")
        made.data_type = "s"  # Never a formula or an error value, whatever it starts with.
        if text[0] in FORMULA_STARTS or text.isdigit():
            made.number_format = "@"  # And it stays text when it is edited.
        return made

    page = new_page()
    for number, row in enumerate(sheet.rows):
        if number and not number % _ROWS_A_SHEET:
            page = new_page()
        cells = zip(sheet.columns, _cells(row, sheet.columns), strict=True)
        page.append([cell(page, column, text) for column, text in cells])
