"""Where and in which format a command writes its sheet."""

import os
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated

import typer

from olera_scrapy.atomic import replacing
from olera_scrapy.controls import escape_controls
from olera_scrapy.errors import InputError

if TYPE_CHECKING:
    from olera_scrapy.files.export import Export


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    XLSX = "xlsx"


SheetFormat = Annotated[
    Format | None, typer.Option("--format", help="[default: by the ending of FILE, or jsonl]")
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="[default: standard output]")
]


def chosen_format(
    form: str | None, output: Path | None, db: str, forms: Sequence[str] = tuple(Format)
) -> str:
    from olera_scrapy.files.export import ENDINGS

    ending = output.suffix[1:].lower() if output else ""
    by_ending = {ENDINGS[each]: each for each in forms} | {each: each for each in forms}
    by_ending |= dict.fromkeys(("jl", "ndjson", ""), "jsonl")
    if not form and ending not in by_ending:
        remedy = f"End the name with one of .{', .'.join(ENDINGS[each] for each in forms)}, or give --format."
        # JSON Lines would be taken for the format that these name.
        if ending in ("json", "xls", "tsv", "ods", *ENDINGS, *ENDINGS.values()):
            raise InputError(f"{output}: this command writes no .{ending}. {remedy}")
        typer.echo(f"Warning: {output} is written as JSON Lines. {remedy}", err=True)
    chosen = str(form or by_ending.get(ending, "jsonl"))
    if chosen not in forms:
        raise InputError(
            f"This is a table, and cannot be written as {chosen}. Choose one of {', '.join(forms)}."
        )
    if chosen in ("xlsx", "marc") and not output and sys.stdout.isatty():
        raise InputError(
            f"{'A workbook' if chosen == 'xlsx' else 'Binary MARC'} cannot be shown in a terminal. "
            f"Name a file with -o books.{ENDINGS[chosen]}."
        )
    if output and os.path.realpath(output) == os.path.realpath(db):
        raise InputError(f"{output} is the database itself. Name another file with -o.")
    return chosen


def write_sheet(sheet: "Export", chosen: str, output: Path | None) -> None:
    from olera_scrapy.files import export

    try:
        with _opened(output) as file:
            if file.isatty():
                lines = (
                    chunk.decode().replace("\r\n", "\n").removesuffix("\n")
                    for chunk in export.text_chunks(sheet, chosen)
                )
                file.writelines(f"{escape_controls(line)}\n".encode() for line in lines)
            else:
                export.write(sheet, chosen, file, lambda text: typer.echo(f"Warning: {text}", err=True))
            file.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {output or 'the output'}: {error.strerror}. Check the folder and the disk."
        ) from None


def _opened(path: Path | None) -> AbstractContextManager[IO[bytes]]:
    if path is None:
        return nullcontext(sys.stdout.buffer)
    is_device = path.exists() and not path.is_file()
    return path.open("wb") if is_device else replacing(path)
