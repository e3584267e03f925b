"""Where and in which format a command writes its sheet."""

import os
import sys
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


def chosen_format(form: Format | None, output: Path | None, db: str) -> str:
    from olera_scrapy.files import export

    ending = output.suffix[1:].lower() if output else ""
    if not form and ending not in (*export.MEDIA_TYPES, "jl", "ndjson", ""):
        raise InputError(
            f"{output}: olera writes no .{ending}. End the name with .jsonl, .csv or .xlsx, or give --format."
        )
    chosen = form or (ending if ending in export.MEDIA_TYPES else "jsonl")
    if chosen == "xlsx" and not output and sys.stdout.isatty():
        raise InputError("A workbook cannot be shown in a terminal. Name a file with -o books.xlsx.")
    if output and os.path.realpath(output) == os.path.realpath(db):
        raise InputError(f"{output} is the database itself. Name another file with -o.")
    return chosen


def write_sheet(sheet: "Export", chosen: str, output: Path | None) -> None:
    from olera_scrapy.files import export

    try:
        with _opened(output) as file:
            if file.isatty():
                lines = (chunk.decode().rstrip("\r\n") for chunk in export.text_chunks(sheet, chosen))
                file.writelines(f"{escape_controls(line)}\n".encode() for line in lines)
            else:
                export.write(sheet, chosen, file)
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
