"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from olera_scrapy.errors import InputError
from olera_scrapy.harvest.project import rules_folder
from olera_scrapy.site import site_of

DEFAULT_DB = "olera.db"
DEFAULT_RULES = rules_folder()

Db = Annotated[
    str, typer.Option("--db", metavar="DB", envvar="OLERA_DB", help="A SQLite path or a PostgreSQL URL.")
]
Rules = Annotated[
    Path, typer.Option("--rules", metavar="DIR", envvar="OLERA_RULES", help="The folder of rule files.")
]
DomainName = Annotated[
    str | None,
    typer.Option("--domain", metavar="NAME|FILE", help="What the records are. [default: books]"),
]
RatesFile = Annotated[
    Path | None,
    typer.Option(
        "--rates",
        metavar="FILE",
        envvar="OLERA_RATES",
        help="Exchange rates, to rank offers across currencies.",
    ),
]
Settings = Annotated[
    list[str] | None, typer.Option("-s", "--set", metavar="NAME=VALUE", help="A Scrapy or OLERA_ setting.")
]
Site = Annotated[str, typer.Argument(metavar="SITE|URL", help="A rule file's stem, or the site's address.")]
SamplePages = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[PAGE]...", help="Result pages, as files or URLs. By default the site is searched."
    ),
]
DetailPages = Annotated[bool, typer.Option("--detail", help="The pages given are detail pages.")]


def parse_settings(given: list[str] | None) -> dict[str, object]:
    settings: dict[str, object] = {}
    for setting in given or ():
        name, equals, value = setting.partition("=")
        if not (name and equals):
            raise InputError(f"--set {name} has no value. Write --set NAME=VALUE.")
        settings[name] = value
    return settings


def site_name(typed: str | None) -> str | None:
    """A site may be given by the address that it was crawled from."""
    return typed and (site_of(typed) or typed)
