"""`olera demo`"""

from pathlib import Path
from typing import Annotated

import typer


def command(
    keep: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the database and the rules in this folder.")
    ] = None,
    shops_only: Annotated[
        bool, typer.Option("--shops-only", help="Only run the shops, until Ctrl-C, to try things on.")
    ] = False,
    next_day: Annotated[
        bool,
        typer.Option("--next-day", help="As --shops-only, after the marketplace has sold and repriced some."),
    ] = False,
) -> None:
    """Harvest six small bookshops on 127.0.0.1, and show the merged books."""
    from olera_scrapy.cli.demonstration import run_demo, run_shops

    if shops_only or next_day:
        run_shops(next_day=next_day)
    elif not run_demo(keep):
        raise typer.Exit(1)
