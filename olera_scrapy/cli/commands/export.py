"""olera export"""

from enum import StrEnum
from typing import Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db, RatesFile
from olera_scrapy.cli.sheets import Output, SheetFormat, chosen_format, write_sheet


class Unit(StrEnum):
    BOOK = "book"
    LISTING = "listing"


def command(
    db: Db = DEFAULT_DB,
    form: SheetFormat = None,
    output: Output = None,
    by: Annotated[Unit, typer.Option(help="What one row is.")] = Unit.BOOK,
    site: Annotated[str | None, typer.Option(metavar="NAME", help="Only what this site lists.")] = None,
    rates: RatesFile = None,
) -> None:
    """Write all books, or all listings, as JSON Lines, CSV or xlsx."""
    from olera_scrapy.files import export
    from olera_scrapy.files.rates import read_rates
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.repository import Repository

    chosen = chosen_format(form, output, db)
    with Database.open(db, create=False) as database:
        repository = Repository(database, rates=read_rates(rates))
        repository.require_sites([] if site is None else [site])
        if by == Unit.LISTING:
            sheet = export.listing_sheet(repository.listings(site), repository.domain)
        else:
            books = repository.books()
            if site is not None:
                books = (book for book in books if any(each.site == site for each in book.listings))
            sheet = export.book_sheet(books, repository.domain)
        write_sheet(sheet, chosen, output)
