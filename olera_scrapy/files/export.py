"""Writing books or listings as JSON Lines, CSV, xlsx or a library format, one row at a time."""

import csv
import errno
import io
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from tempfile import gettempdir
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from olera_scrapy.controls import escape_controls
from olera_scrapy.domain.model import MONEY_KINDS, TERM_KINDS, Domain
from olera_scrapy.domain.values import field_of_kind
from olera_scrapy.errors import InputError
from olera_scrapy.files.formulas import FORMULA_STARTS, disarmed
from olera_scrapy.files.library.citations import bibtex_record, ris_record
from olera_scrapy.files.library.entries import ILLEGAL, Citation
from olera_scrapy.integrate.holdings import holding_of
from olera_scrapy.integrate.listings import Book, StoredListing

BOOK_COLUMNS = ("sites", "available")
LATER_BOOK_COLUMNS = ("book_id", "price_from")
"""The first release wrote none of these, so an export of ours is not known by them."""
LISTING_COLUMNS = ("book_id", "found_on", "found_by", "found_at", "changed_at", "gone")
NESTED = ("raw", "sources", "listings")
"""What only JSON Lines holds."""

MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "marc": "application/marc",
    "marcxml": "application/marcxml+xml",
    "ris": "application/x-research-info-systems; charset=utf-8",
    "bibtex": "application/x-bibtex; charset=utf-8",
}
ENDINGS = {form: form for form in MEDIA_TYPES} | {"marc": "mrc", "marcxml": "xml", "bibtex": "bib"}
TABLES = ("jsonl", "csv", "xlsx")

_LOG = logging.getLogger(__name__)
_ROWS_A_SHEET = 1_048_575
_LONGEST_CELL = 32_767


@dataclass(frozen=True)
class Export:
    """Rows to write. They can be read once."""

    domain: Domain
    columns: Sequence[str]
    """For CSV and xlsx. Fields that have no column go together into `other`, as JSON."""
    rows: Iterable[dict[str, Any]]
    numbers: Sequence[str] = ()
    """Columns of our own that hold numbers."""
    items: Iterable[Book | StoredListing] = ()
    """What the rows are made of, for the library formats. Only one of the two can be read."""


def formats_for(domain: Domain) -> list[str]:
    """The library formats would call any record a book."""
    return list(MEDIA_TYPES if field_of_kind(domain, "isbn") or "Book" in domain.types else TABLES)


def _columns(domain: Domain, ours: Sequence[str]) -> list[str]:
    """The first release's columns keep their places, so fields that came later stand after them."""
    later = [name for name, it in domain.fields.items() if it.kind in TERM_KINDS or name == "contributor"]
    return [*(name for name in domain.fields if name not in later), *ours, "other", *later]


def book_sheet(books: Iterable[Book], domain: Domain) -> Export:
    offered = [field.name for field in domain.fields.values() if field.role == "offer"]

    def row(book: Book) -> dict[str, Any]:
        offers = [
            {"site": each.site, **{name: each.values[name] for name in offered if name in each.values}}
            | holding_of(each.values, domain)
            | ({"gone": True} if each.gone else {})
            for each in book.listings
        ]
        sites = sorted({each.site for each in book.listings if not each.gone})
        price_from = next(iter(book.sources.get(field_of_kind(domain, "price"), ())), None)
        ours = {"sites": sites, "available": book.available, "book_id": book.id, "price_from": price_from}
        return _beside(book.values, **ours, sources=book.sources, listings=offers)

    columns = [*_columns(domain, BOOK_COLUMNS), *LATER_BOOK_COLUMNS]
    return Export(domain, columns, map(row, books), items=books)


def listing_sheet(listings: Iterable[StoredListing], domain: Domain) -> Export:
    def row(each: StoredListing) -> dict[str, Any]:
        origin = {"site": each.site, "book_id": each.book_id, "found_on": each.page, "found_by": each.query}
        times = {"found_at": utc_time(each.found_at), "changed_at": utc_time(each.changed_at)}
        return _beside(each.values, **origin, **times, gone=each.gone, raw=(each.detail_raw or {}) | each.raw)

    return Export(domain, ["site", *_columns(domain, LISTING_COLUMNS)], map(row, listings), items=listings)


def write(sheet: Export, form: str, file: IO[bytes], warn: Callable[[str], None] = _LOG.warning) -> None:
    """Write the sheet in one of the MEDIA_TYPES."""
    if form == "xlsx":
        _write_xlsx(sheet, file)
    else:
        file.writelines(text_chunks(sheet, form, warn))


def text_chunks(sheet: Export, form: str, warn: Callable[[str], None] = _LOG.warning) -> Iterator[bytes]:
    """The sheet in any format but xlsx, in UTF-8, a row at a time."""
    if form not in (forms := formats_for(sheet.domain)) or form == "xlsx":
        raise InputError(
            f"{sheet.domain.plural.capitalize()} cannot be written as {form}. Choose one of {', '.join(forms)}."
        )
    if form in TABLES:
        return _csv_lines(sheet) if form == "csv" else map(_json_line, sheet.rows)
    entries = (Citation(item, sheet.domain) for item in sheet.items)
    if form in ("ris", "bibtex"):
        return map(ris_record if form == "ris" else bibtex_record, entries)
    from olera_scrapy.files.library.marc_writing import marc_chunks, marcxml_chunks

    return marc_chunks(entries, warn) if form == "marc" else marcxml_chunks(entries)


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
    return [ILLEGAL.sub("\ufffd", _cell(row.get(name, ""))) for name in columns]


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

    # A decimal with no unit of its own keeps that of its text.
    numbers = {
        name for name, it in sheet.domain.fields.items() if it.kind in (*MONEY_KINDS, "count") or it.unit
    }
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
