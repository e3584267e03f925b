"""olera rebuild"""

from typing import Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db


def command(
    db: Db = DEFAULT_DB,
    forget: Annotated[
        list[str] | None,
        typer.Option(metavar="SITE", help="First delete this site's listings. May be repeated."),
    ] = None,
    domain: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="A new version of the database's domain.")
    ] = None,
) -> None:
    """Clean and match all listings again, and make the books anew."""
    from olera_scrapy.domain import load_domain
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.repository import Repository

    with Database.open(db, create=False) as database:
        with database.write():
            repository = Repository(database, load_domain(domain) if domain else None)
            before = repository.counts()
            repository.require_sites(forget or ())
            repository.rebuild(forget=forget or ())
        after = repository.counts()
    typer.echo(
        f"Listings: {after.listings:,} (were {before.listings:,}). "
        f"{repository.domain.plural.capitalize()}: {after.books:,} (were {before.books:,})."
    )
