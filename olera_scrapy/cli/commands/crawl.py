"""`olera crawl`"""

from pathlib import Path
from typing import Annotated

import typer

from olera_scrapy.cli.options import DomainName, Settings, parse_settings
from olera_scrapy.errors import InputError

NOT_CLEAN, INTERRUPTED = 3, 130


def command(
    targets: Annotated[
        list[str], typer.Argument(metavar="URL|SITE...", help="Start pages, or rule files' stems.")
    ],
    db: Annotated[
        str | None,
        typer.Option("--db", metavar="DB", help="A SQLite path or a PostgreSQL URL. [default: olera.db]"),
    ] = None,
    rules: Annotated[
        Path | None, typer.Option("--rules", metavar="DIR", help="The folder of rule files. [default: rules]")
    ] = None,
    values: Annotated[Path | None, typer.Option(metavar="FILE", help="Search values to ask first.")] = None,
    only: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Look up just the ISBNs, or titles and authors, of this spreadsheet."
        ),
    ] = None,
    max_requests: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Stop after N HTTP requests. The next run resumes.")
    ] = None,
    domain: DomainName = None,
    documents: Annotated[
        bool, typer.Option("--documents", help="Keep results as URL, title and text.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("-O", "--output", metavar="FILE", help="Also write this run's listings as a feed."),
    ] = None,
    strict: Annotated[
        bool,
        typer.Option(
            "--strict",
            help="Exit with 3 after a failed page, a vanished field, a repair that waits, or a spent budget.",
        ),
    ] = False,
    set_: Settings = None,
    coverage: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE",
            help="Stop at this estimated share of the stock, such as 0.95. With 1, search longer than by default.",
        ),
    ] = None,
) -> None:
    """Harvest sites by their search, lists, API or library protocol.

    A site without a rule gets one learned. Exits with 1 if a site gave no way in or no record, or had to be stopped.
    """
    from olera_scrapy.cli.progress import run_crawl
    from olera_scrapy.harvest.options import as_share
    from olera_scrapy.harvest.outcome import Reason

    options = {"DB": db, "RULES": rules, "VALUES": values, "MAX_REQUESTS": max_requests, "DOMAIN": domain}
    settings: dict[str, object] = {f"OLERA_{name}": str(value) for name, value in options.items() if value}
    if only:
        settings["OLERA_ONLY"] = str(only)
    if coverage:
        settings["OLERA_COVERAGE"] = as_share("--coverage", coverage)
    if documents:
        settings["OLERA_DOCUMENTS"] = True
    if output:
        settings["FEEDS"] = _feed(output)
    settings |= parse_settings(set_)
    urls = [target for target in targets if "://" in target]
    outcomes = run_crawl(urls, [target for target in targets if target not in urls], settings)
    if any(outcome.failed for outcome in outcomes):
        raise typer.Exit(1)
    if not outcomes or any(outcome.reason == Reason.INTERRUPTED for outcome in outcomes):
        raise typer.Exit(INTERRUPTED)
    if strict and not all(outcome.is_clean for outcome in outcomes):
        raise typer.Exit(NOT_CLEAN)


def _feed(path: Path) -> dict[str, object]:
    """Not CSV: Scrapy's would let a title run as a formula, which `olera export` does not."""
    formats = {".jsonl": "jsonlines", ".jl": "jsonlines", ".json": "json", ".xml": "xml"}
    if path.suffix not in formats:
        raise InputError(
            f"-O {path}: end the name with .jsonl, .json or .xml. For CSV and xlsx use `olera export`."
        )
    return {path.absolute().as_uri().replace("%", "%%"): {"format": formats[path.suffix], "overwrite": True}}
