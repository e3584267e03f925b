"""Cases and decisions as `olera review` prints them."""

import json
import shutil
from collections.abc import Sequence
from datetime import datetime

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from olera_scrapy.controls import escape_controls
from olera_scrapy.domain.model import Domain
from olera_scrapy.domain.text import as_list
from olera_scrapy.integrate.listings import PINNED, Book, StoredListing
from olera_scrapy.integrate.side_by_side import side_by_side
from olera_scrapy.store.decisions import Decision
from olera_scrapy.store.review import CONFLICT, DOUBTFUL, NEAR, ReviewCase

_NAMES = {CONFLICT: "One identifier, kept apart", DOUBTFUL: "Merged, with doubt", NEAR: "Nearly merged"}
_MOST_LISTINGS = 4
_NARROWEST, _WIDEST, _LONGEST_TEXT = 20, 44, 200


def as_text(case: ReviewCase, domain: Domain, *, with_table: bool = True) -> str:
    found, ids = case.comparison, [str(book.id) for book in case.books]
    lines = [f"{_NAMES[case.kind]}: {domain.plural if ids[1:] else domain.singular} {', '.join(ids)}"]
    if sum(len(book.listings) for book in case.books) > 2:
        lines[0] += f" (comparing listings {found.a.id} and {found.b.id})"
    reasons = {"For": found.supporting, "Against": found.opposing}
    lines += [f"  {side}: {'; '.join(texts)}" for side, texts in reasons.items() if texts]
    if with_table:
        lines.append(table(case.books, domain, first=(found.a, found.b)))
    fix = (
        f"split {ids[0]} {' '.join(map(str, found.loose))}"
        if case.kind == DOUBTFUL
        else f"join {' '.join(ids)}"
    )
    lines.append(f"  If right: olera review confirm {' '.join(ids)}    If wrong: olera review {fix}")
    return "\n".join(lines) + "\n"


def as_json(case: ReviewCase, _: Domain) -> str:
    found = case.comparison
    listings = [
        {"listing": each.id, "book_id": book.id, "site": each.site, "values": each.values}
        for book in case.books
        for each in book.listings
    ]
    about = {
        "kind": case.kind,
        "books": [book.id for book in case.books],
        "compared": [found.a.id, found.b.id],
    }
    return json.dumps(about | {"for": found.supporting, "against": found.opposing, "listings": listings})


def table(
    books: Sequence[Book], domain: Domain, *, first: Sequence[StoredListing] = (), fused: bool = False
) -> str:
    """With `fused`, all listings of one book, after its own values."""
    shown = side_by_side(books, domain, None if fused else max(_MOST_LISTINGS // len(books), 1), first)
    labels = ["listing", domain.singular, "site", *(row.field + " *" * row.differs for row in shown.rows)]
    columns = [
        [str(it.id), str(it.book_id), it.site + " (gone)" * it.gone, *(row.texts[at] for row in shown.rows)]
        for at, it in enumerate(shown.listings)
    ]
    if fused:
        book = books[0]
        texts = ["; ".join(as_list(book.values.get(row.field))) for row in shown.rows]
        marks = [f" {PINNED}" * (book.sources.get(row.field) == [PINNED]) for row in shown.rows]
        columns.insert(0, ["(all)", str(book.id), "", *map(str.__add__, texts, marks)])
    room = shutil.get_terminal_size((100, 24)).columns - max(map(cell_len, labels)) - 4
    abreast = min(max(room // (_NARROWEST + 2), 1), len(columns))
    width = min(max(room // abreast - 2, _NARROWEST), _WIDEST)
    bands = [_band([labels, *columns[at : at + abreast]], width) for at in range(0, len(columns), abreast)]
    return "\n\n".join(bands) + (f"\n  and {shown.left_out:,} more listings" if shown.left_out else "")


def _band(columns: list[list[str]], width: int) -> str:
    grid = Table.grid(padding=(0, 2))
    for row in zip(*columns, strict=True):
        grid.add_row(*(Text(escape_controls(text[:_LONGEST_TEXT])) for text in row))
    for column in grid.columns:
        column.max_width, column.overflow = width, "fold"
    lines = Console(width=10_000).render_lines(grid, pad=False)
    return "\n".join(("  " + "".join(part.text for part in line)).rstrip() for line in lines)


def decision_line(decision: Decision, domain: Domain) -> str:
    ids, made = decision.book_ids, datetime.fromtimestamp(decision.at)
    where = f" Now {domain.plural if ids[1:] else domain.singular} {', '.join(map(str, ids))}." if ids else ""
    return f"Decision {decision.id} ({made:%Y-%m-%d %H:%M}): {decision.summary(domain.name_field)}.{where}"
