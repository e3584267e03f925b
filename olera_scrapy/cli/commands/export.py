"""olera export"""

import os
import sys
from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum
from pathlib import Path
from typing import IO, Annotated

import typer

from olera_scrapy.atomic import replacing
from olera_scrapy.cli.options import DEFAULT_DB, Db
from olera_scrapy.controls import escape_controls
from olera_scrapy.errors import InputError


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    XLSX = "xlsx"


class Unit(StrEnum):
    BOOK = "book"
    LISTING = "listing"


def command(
    db: Db = DEFAULT_DB,
    form: Annotated[
        Format | None, typer.Option("--format", help="[default: by the ending of FILE, or jsonl]")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: standard output]")
    ] = None,
    by: Annotated[Unit, typer.Option(help="What one row is.")] = Unit.BOOK,
    site: Annotated[str | None, typer.Option(metavar="NAME", help="Only what this site lists.")] = None,
) -> None:
    """Write all books, or all listings, as JSON Lines, CSV or xlsx."""
    from olera_scrapy.files import export
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.repository import Repository

    ending = output.suffix[1:].lower() if output else ""
    if not form and ending not in (*export.MEDIA_TYPES, "jl", "ndjson", ""):
        raise InputError(
            f"{output}: olera writes no .{ending}. End the name with .jsonl, .csv or .xlsx, or give --format."
        )
    chosen = form or (ending if ending in export.MEDIA_TYPES else "jsonl")
    if chosen == "xlsx" and not output and sys.stdout.isatty():
        raise InputError("A workbook cannot be shown in a terminal. Name a file with -o books.xlsx.")
    if output and os.path.realpath(output) == os.path.realpath(db):
        raise InputError(f"{output} is the database itself. Name another file with -o.")
    with Database.open(db, create=False) as database:
        repository = Repository(database)
        repository.require_sites([] if site is None else [site])
        if by == Unit.LISTING:
            sheet = export.listing_sheet(repository.listings(site), repository.domain)
        else:
            books = repository.books()
            if site is not None:
                books = (book for book in books if any(each.site == site for each in book.listings))
            sheet = export.book_sheet(books, repository.domain)
        try:
            with _opened(output) as file:
                if file.isatty():
                    lines = (chunk.decode().rstrip("\r\n") for chunk in export.text_chunks(sheet, chosen))
                    file.writelines(f"{escape_controls(line)}\n".encode() for line in lines)
                else:
                    export.write(sheet, chosen, file)
                file.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise InputError(
                f"Cannot write {output or 'the output'}: {error.strerror}. Check the folder and the disk."
            ) from None


def _opened(path: Path | None) -> AbstractContextManager[IO[bytes]]:
    if path is None:
        return nullcontext(sys.stdout.buffer)
    is_device = path.exists() and not path.is_file()
    return path.open("wb") if is_device else replacing(path)
