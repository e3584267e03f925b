"""olera import"""

import re
import time
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db, DomainName

_MOST_WARNINGS, _OF_A_KIND = 20, 3
_PARTICULARS = re.compile(r"""^.*?, (?:row|line|record) \d+(?: \(.*?\))?|['"].*['"]|[\d,./]+""")


def command(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="CSV, TSV, JSON, xlsx, MARC, MARCXML or RIS.", readable=False),
    ],
    db: Db = DEFAULT_DB,
    site: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="The source of rows that have no `site`. [default: the file's name]"
        ),
    ] = None,
    domain: DomainName = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="[default: detected]")] = None,
    day_first: Annotated[
        bool | None,
        typer.Option(
            "--day-first/--month-first", help="How to read 03/04/2017. [default: by the other dates]"
        ),
    ] = None,
    drop_out_of_stock: Annotated[
        bool, typer.Option("--drop-out-of-stock", help="Leave out listings that are out of stock.")
    ] = False,
    all_warnings: Annotated[
        bool, typer.Option("--all-warnings", help=f"Show more than the first {_MOST_WARNINGS} warnings.")
    ] = False,
) -> None:
    """Add the listings in a file: all of them, or none if it cannot be read."""
    from olera_scrapy.domain import load_domain
    from olera_scrapy.domain.values import is_out_of_stock
    from olera_scrapy.files import read_listings
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.domains import stored_domain
    from olera_scrapy.store.repository import Listing, Repository
    from olera_scrapy.store.review import Review

    hidden = dropped = 0
    kinds = Counter[str]()

    def warn(message: str) -> None:
        """A flood of one kind does not hide the first few of another."""
        nonlocal hidden
        kind, shown = _PARTICULARS.sub("", message), kinds.total()
        if all_warnings or shown < _MOST_WARNINGS * (2 if kinds[kind] < _OF_A_KIND else 1):
            kinds["" if all_warnings else kind] += 1
            typer.echo(f"Warning: {message}", err=True)
        else:
            hidden += 1

    def is_wanted(listing: Listing) -> bool:
        nonlocal dropped
        unwanted = drop_out_of_stock and is_out_of_stock(listing.values, chosen)
        dropped += unwanted
        return not unwanted

    if domain is None and ("://" in db or Path(db).expanduser().exists()):
        with Database.open(db) as database:
            chosen = stored_domain(database)
    else:
        chosen = load_domain(domain or "books")
    # The file is opened first, so that a mistyped name leaves no empty database behind.
    listings = read_listings(file, chosen, warn, site=site, encoding=encoding, day_first=day_first)
    with Database.open(db) as database, database.write() as connection:
        repository, began = Repository(database, chosen), time.time()
        added = repository.add(connection, filter(is_wanted, listings))
        for message in Review(repository, connection).conflict_warnings(began):
            warn(message)
    if hidden:
        typer.echo(f"... and {hidden:,} more warnings. --all-warnings shows them.", err=True)
    typer.echo(
        f"Listings: {added.new_listings:,} new, {added.changed:,} changed, {added.duplicates:,} already known"
        + (f", {dropped:,} dropped as out of stock" if drop_out_of_stock else "")
        + f". New {chosen.plural}: {max(added.new_books, 0):,}."
    )
