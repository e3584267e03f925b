"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DB = "olera.db"
DEFAULT_RULES = Path("rules")

Db = Annotated[
    str, typer.Option("--db", metavar="DB", envvar="OLERA_DB", help="A SQLite path or a PostgreSQL URL.")
]
Rules = Annotated[Path, typer.Option("--rules", metavar="DIR", help="The folder of rule files.")]
DomainName = Annotated[
    str | None,
    typer.Option("--domain", metavar="NAME|FILE", help="What the records are. [default: books]"),
]
