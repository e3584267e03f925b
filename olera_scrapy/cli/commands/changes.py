"""olera changes"""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

import typer

from olera_scrapy.cli.options import DEFAULT_DB, Db, site_name
from olera_scrapy.cli.sheets import Output, SheetFormat, chosen_format, write_sheet


def command(
    db: Db = DEFAULT_DB,
    site: Annotated[
        str | None, typer.Option(metavar="NAME", callback=site_name, help="Only this site's changes.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="DATE",
            help='As in 2026-03-31, yesterday or "7 days ago". [default: each site\'s latest pass]',
        ),
    ] = None,
    form: SheetFormat = None,
    output: Output = None,
) -> None:
    """List what is new, gone or back, and what has another price or availability."""
    from olera_scrapy.cli.moments import parse_moment
    from olera_scrapy.files.changes import change_sheet
    from olera_scrapy.integrate.listings import ListingChange
    from olera_scrapy.store import changes
    from olera_scrapy.store.database import Database
    from olera_scrapy.store.repository import Repository

    chosen = chosen_format(form, output, db)
    start = None if since is None else parse_moment(since, datetime.now())
    with Database.open(db, create=False) as database:
        repository, passes = Repository(database), changes.latest_passes(database)
        repository.require_sites([] if site is None or site in passes else [site])
        names = sorted({*passes, *repository.sites()}) if site is None else [site]
        starts = {name: start.timestamp() if start else passes[name] for name in names if name in passes}
        counts = {name: Counter[str]() for name in starts}

        def counted() -> Iterator[ListingChange]:
            for name, at in starts.items():
                for each in changes.changes(database, name, at):
                    counts[name][each.change] += 1
                    yield each

        write_sheet(change_sheet(counted(), repository.domain), chosen, output)
    for name in names:
        if name not in starts:
            typer.echo(f"{name}: no history yet. It begins with the next crawl or import.", err=True)
            continue
        found = ", ".join(f"{counts[name][kind]:,} {kind}" for kind in changes.KINDS if counts[name][kind])
        began = datetime.fromtimestamp(starts[name]).astimezone()
        which = "since" if start else "in the pass that began"
        typer.echo(f"{name}: {found or 'no change'} {which} {began:%Y-%m-%d %H:%M %Z}.", err=True)
    if start and start.timestamp() > datetime.now().timestamp():
        typer.echo(f"--since {since!r} is in the future. Check the year.", err=True)
