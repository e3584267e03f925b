"""olera export"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import IO, Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db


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
    from olera_scrapy.errors import InputError
    from olera_scrapy.store import export
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.repository import Repository

    ending = output.suffix[1:].lower() if output else ""
    if not form and ending in ("json", "xls", "tsv", "ods", "xml"):
        raise InputError(f"{output}: olera writes no .{ending}. End the name with .jsonl, .csv or .xlsx.")
    chosen = form or (ending if ending in export.MEDIA_TYPES else "jsonl")
    if chosen == "xlsx" and not output and sys.stdout.isatty():
        raise InputError("A workbook cannot be shown in a terminal. Name a file with -o books.xlsx.")
    if output and os.path.realpath(output) == os.path.realpath(db):
        raise InputError(f"{output} is the database itself. Name another file with -o.")
    with Database.open(db, create=False) as database:
        repository = Repository(database)
        if site is not None and site not in (sites := repository.sites()):
            raise InputError(f"No listing is from {site!r}. The sites are: {', '.join(sites) or 'none yet'}.")
        if by == Unit.LISTING:
            sheet = export.listing_sheet(repository.listings(site), repository.domain)
        else:
            books = repository.books()
            if site is not None:
                books = (book for book in books if any(each.site == site for each in book.listings))
            sheet = export.book_sheet(books, repository.domain)
        try:
            with _opened(output) as file:
                export.write(sheet, chosen, file)
                file.flush()
        except BrokenPipeError:
            raise
        except OSError as error:
            raise InputError(
                f"Cannot write {output or 'the output'}: {error.strerror}. Check the folder and the disk."
            ) from None


@contextmanager
def _opened(path: Path | None) -> Iterator[IO[bytes]]:
    """An earlier file is replaced only by a whole new one."""
    if path is None:
        yield sys.stdout.buffer
    elif path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
    else:
        path = path.resolve()
        partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
        try:
            with partial.open("wb") as file:
                yield file
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
