"""olera extract"""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from olera_scrapy.controls import escape_controls
from olera_scrapy.errors import InputError, LimitError, UnreadableError


def command(
    rule: Annotated[Path, typer.Argument(metavar="RULE", help="A rule file.")],
    pages: Annotated[list[str], typer.Argument(metavar="PAGE...", help="Saved pages or URLs.")],
    detail: Annotated[bool, typer.Option("--detail", help="Apply the rule for detail pages.")] = False,
) -> None:
    """Apply a rule to pages, and print one JSON line a record."""
    from olera_scrapy.harvest.fetch import Fetcher, is_url, read_page
    from olera_scrapy.wrapper import load_rule

    loaded = load_rule(rule)
    extractor = loaded.detail if detail else loaded.results
    if extractor is None:
        raise InputError(f"{rule} has no rule for detail pages. Teach one with `olera learn --detail`.")
    if not extractor.fields:
        raise InputError(f"No slot of {rule} has a name. See them, and name them, with `olera show`.")
    fetcher = Fetcher(extractor)
    records = fallbacks = refused = 0
    for source in pages:
        try:
            found = extractor.run(fetcher.get(source) if is_url(source) else read_page(Path(source)))
        except (LimitError, UnreadableError) as error:
            print(f"Error: {error}", file=sys.stderr)
            refused += 1
            continue
        lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in found.records)
        # JSON is UTF-8, whatever the terminal's or the pipe's own encoding is.
        sys.stdout.buffer.write(escape_controls(lines).encode("utf-8", "replace"))
        sys.stdout.flush()
        if not found.records:
            print(f"No records in {source}.", file=sys.stderr)
        records, fallbacks = records + len(found.records), fallbacks + found.fallbacks
    if fallbacks:
        print(
            f"{fallbacks:,} of {records:,} records matched only approximately. "
            "To add their pages to the rule, use `olera learn --improve`.",
            file=sys.stderr,
        )
    if refused:
        raise typer.Exit(1)
