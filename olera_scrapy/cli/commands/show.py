"""olera show"""

from __future__ import annotations

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from olera_scrapy.cli.streams import styled
from olera_scrapy.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Sequence

    from rich.text import Text

    from olera_scrapy.domain import Record
    from olera_scrapy.page import Page
    from olera_scrapy.wrapper import Heading, Sheet, Workbench
    from olera_scrapy.wrapper.paths.groups import PathGroup


def command(
    rule: Annotated[Path, typer.Argument(metavar="RULE", help="A rule file.")],
    pages: Annotated[list[str], typer.Argument(metavar="PAGE...", help="Saved pages or URLs.")],
    drill: Annotated[
        list[str] | None, typer.Option(metavar="SLOT[=ENCODING]", help="Cut a slot into finer ones.")
    ] = None,
    undo_drill: Annotated[
        list[str] | None, typer.Option(metavar="SLOT", help="Join all the pieces that this slot is one of.")
    ] = None,
    roll_up: Annotated[
        list[str] | None, typer.Option(metavar="SLOT-SLOT", help="Join slots into one.")
    ] = None,
    name: Annotated[
        list[str] | None,
        typer.Option(metavar="SLOT=NAME", help="Make a slot a field; with no NAME, no field."),
    ] = None,
    save: Annotated[bool, typer.Option("--save", help="Write the changes to RULE.")] = False,
    detail: Annotated[bool, typer.Option("--detail", help="Use the rule for detail pages.")] = False,
    rows: Annotated[int, typer.Option(min=1, metavar="N", help="How many records to show.")] = 3,
) -> None:
    """Show a rule's spreadsheet on some pages; drill down, roll up and name its slots.

    A SLOT is a number from the spreadsheet as it is before these changes, or a field's name.
    """
    from olera_scrapy.harvest.fetch import Fetcher, load_pages
    from olera_scrapy.harvest.rule_copies import overwrite
    from olera_scrapy.wrapper import Workbench, load_rule, offer_reader, parts_of, with_paths

    loaded = load_rule(rule)
    extractor = loaded.detail if detail else loaded.results
    if extractor is None:
        raise InputError(f"{rule} has no rule for detail pages. Teach one with `olera learn --detail`.")
    signatures, paths = parts_of(extractor)
    before = Workbench(load_pages(pages, fetcher=Fetcher(extractor)), signatures)
    bench = _edited(before, name or [], roll_up or [], drill or [], undo_drill or [])
    first = 1
    for sheet in bench.sheets:
        _print(sheet, first, rows)
        first += len(sheet.headings)
    for group in paths:
        _print_paths(group, before.pages, rows)
    if reader := offer_reader(extractor):
        _print_offers([it for page in before.pages for it in extractor.extract(page)], reader.fields, rows)
    if bench.extractor != signatures and save:
        part = with_paths(bench.extractor, paths, offer_reader(extractor))
        overwrite(rule, replace(loaded, detail=part) if detail else replace(loaded, results=part))
        typer.echo(f"Wrote {rule}.")
    elif bench.extractor != signatures:
        typer.echo("Not saved. Add --save to keep these changes.")


def _edited(
    before: Workbench, names: list[str], rolls: list[str], drills: list[str], undone: list[str]
) -> Workbench:
    headings = [heading for sheet in before.sheets for heading in sheet.headings]

    def slot(word: str) -> Heading:
        for number, heading in enumerate(headings, 1):
            if word and word in (str(number), heading.name):
                return heading
        if not headings:
            raise InputError(
                f"There is no slot {word!r}: the rule shows none. Paths are changed in the rule file."
            )
        raise InputError(
            f"There is no slot {word!r}. Give a number from 1 to {len(headings)}, or a field's name."
        )

    bench = before
    for word, _, name in (option.partition("=") for option in names):
        bench = bench.name(slot(word).id, name)
    for first, _, last in (option.partition("-") for option in rolls):
        bench = bench.roll_up(slot(first).id, slot(last).id)
    for word, _, encoding in (option.partition("=") for option in drills):
        bench = bench.drill_down(slot(word).id, encoding or None)
    for word in undone:
        bench = bench.undo_drill(slot(word).parent or slot(word).id)
    return bench


def _print(sheet: Sheet, first: int, count: int) -> None:
    """Slots go down the page and records across, as a record often has more slots than a line can hold."""
    from rich.console import Console
    from rich.table import Table

    approximate = sum(not row.exact for row in sheet.rows)
    typer.echo(f"Records: {len(sheet.rows):,} ({approximate:,} matched approximately)")
    table = Table("slot", "field", box=None, expand=True)
    for number, row in enumerate(sheet.rows[:count], 1):
        table.add_column(f"record {number} (page {row.page + 1})", ratio=1)
    for number, heading in enumerate(sheet.headings, first):
        cells = (
            " | ".join(cell.text for cell in row.cells.get(heading.id, ())) for row in sheet.rows[:count]
        )
        slot = f"{number} @{heading.attribute}" if heading.attribute else str(number)
        style = "bold" if heading.name else "dim" if heading.constant else None
        table.add_row(_shown(slot), _shown(heading.name), *map(_shown, cells), style=style)
    Console(file=styled(sys.stdout)).print(table)


def _print_offers(records: Sequence[Record], fields: Sequence[str], count: int) -> None:
    from rich.console import Console
    from rich.table import Table

    from olera_scrapy.wrapper import offers_of

    typer.echo(f"Offers: {sum(len(offers_of(it)) for it in records):,}")
    table = Table("record", *fields, box=None)
    for number, record in enumerate(records[:count], 1):
        for offer in offers_of(record):
            table.add_row(str(number), *(_shown(str(offer.get(name, ""))) for name in fields))
    Console(file=styled(sys.stdout)).print(table)


def _print_paths(group: PathGroup, pages: Sequence[Page], count: int) -> None:
    from rich.console import Console
    from rich.table import Table

    from olera_scrapy.domain.text import as_list
    from olera_scrapy.wrapper import PathExtractor
    from olera_scrapy.wrapper.paths.path import path_text

    alone = PathExtractor((replace(group, adds=False),))
    found = [(number, record) for number, page in enumerate(pages, 1) for record in alone.extract(page)]
    typer.echo(f"Records at {_shown(path_text(group.records))}: {len(found):,}")
    table = Table("path", "field", box=None, expand=True)
    for number, (page, _) in enumerate(found[:count], 1):
        table.add_column(f"record {number} (page {page})", ratio=1)
    for name, field in group.fields.items():
        cells = (" | ".join(as_list(record.get(name))) for _, record in found[:count])
        table.add_row(_shown(str(field)), _shown(name), *map(_shown, cells))
    Console(file=styled(sys.stdout)).print(table)


def _shown(text: str) -> Text:
    from rich.text import Text

    return Text(
        "".join(it if it.isprintable() else " " for it in text[:200]), no_wrap=True, overflow="ellipsis"
    )
