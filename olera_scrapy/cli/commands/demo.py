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
) -> None:
    """Harvest five small bookshops on 127.0.0.1, and show the merged books."""
    from olera_scrapy.cli.demonstration import run_demo, run_shops

    if shops_only:
        run_shops()
    elif not run_demo(keep):
        raise typer.Exit(1)
