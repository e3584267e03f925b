"""olera export"""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db, RatesFile, site_name
from olera_scrapy.cli.sheets import Format, Output, chosen_format, write_sheet
from olera_scrapy.errors import InputError

if TYPE_CHECKING:
    from olera_scrapy.store.repository import Repository


class Unit(StrEnum):
    BOOK = "book"
    LISTING = "listing"


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    XLSX = "xlsx"
    MARC = "marc"
    MARCXML = "marcxml"
    RIS = "ris"
    BIBTEX = "bibtex"


def command(
    db: Db = DEFAULT_DB,
    form: Annotated[
        ExportFormat | None, typer.Option("--format", help="[default: by the ending of FILE, or jsonl]")
    ] = None,
    output: Output = None,
    by: Annotated[Unit, typer.Option(help="What one row is.")] = Unit.BOOK,
    site: Annotated[
        str | None, typer.Option(metavar="NAME", callback=site_name, help="Only what this site lists.")
    ] = None,
    only: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The offers of the books in this spreadsheet, in its order."),
    ] = None,
    rates: RatesFile = None,
) -> None:
    """Write all books, or all listings, as JSON Lines, CSV, xlsx, MARC, RIS or BibTeX."""
    from olera_scrapy.files import export
    from olera_scrapy.files.rates import read_rates
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.repository import Repository

    chosen = chosen_format(form, output, db, tuple(Format if only else ExportFormat))
    if only and output and os.path.realpath(output) == os.path.realpath(only):
        raise InputError(f"{output} is the list itself. Name another file with -o.")
    with Database.open(db, create=False) as database:
        repository = Repository(database, rates=read_rates(rates))
        if only:
            _write_wanted(repository, only, site, chosen, output)
            return
        repository.require_sites([] if site is None else [site])
        if by == Unit.LISTING:
            sheet = export.listing_sheet(repository.listings(site), repository.domain)
        else:
            books = repository.books()
            if site is not None:
                books = (book for book in books if any(each.site == site for each in book.listings))
            sheet = export.book_sheet(books, repository.domain)
        write_sheet(sheet, chosen, output)


def _write_wanted(
    repository: "Repository", only: Path, site: str | None, chosen: str, output: Path | None
) -> None:
    from olera_scrapy.files.wanted import read_wanted
    from olera_scrapy.files.wanted_sheet import remarks, wanted_sheet
    from olera_scrapy.store.lookups import stored_answers, wanted_listings

    wanted = read_wanted(only, repository.domain, lambda text: typer.echo(f"Warning: {text}", err=True))
    answers = stored_answers(repository.database, site)
    repository.require_sites([] if site is None or answers else [site])
    listings = wanted_listings(repository, wanted, site)
    sheet = wanted_sheet(wanted, listings, answers, repository.domain, repository.rates)
    write_sheet(sheet, chosen, output)
    typer.echo(remarks(sheet, repository.rates), err=True)
