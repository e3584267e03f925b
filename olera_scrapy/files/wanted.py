"""Reading a list of wanted books. A row that cannot be asked for is an error, as it would pass for not stocked."""

import re
from collections.abc import Callable, Iterator
from itertools import islice, zip_longest
from pathlib import Path

from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.model import Domain
from olera_scrapy.domain.text import as_list, has_letters
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import InputError
from olera_scrapy.files.cells import ERRORS, cell_text
from olera_scrapy.files.headings import column_names, heading_text
from olera_scrapy.files.listings import TOTAL
from olera_scrapy.files.tables import HEAD_ROWS, Cells, Table, is_blank, open_table
from olera_scrapy.integrate.wanted import Wanted, WantedList

NAMED_ROWS = 10
_HEAD = "Add a row of headings: ISBN, Title, Author."
_NAMING = ("isbn", "title")
_NUMBER = re.compile(r"""(?i)[='"]*(?:isbn[- ]?(?:1[03])?:? *)?[0-9][-0-9 .,e+\u2010-\u2015]{6,}x?"?""")
_BETWEEN = re.compile(r"[;,/|\n]|(?<=\w{10})\s+(?=\w{10})")
_NOTHING = re.compile(r"(?i)[-–—?.\s]*|n/?a|none|null|unknown|no isbn")

_Row = tuple[int, list[str], Cells]


def read_wanted(path: Path, domain: Domain, warn: Callable[[str], None]) -> WantedList:
    if not {*_NAMING, "author"} <= domain.fields.keys():
        raise InputError(
            f"--only looks up books, and these are {domain.plural}. Use --values to ask for some first."
        )
    table = open_table(path, lambda cells: _rate(cells, domain), warn)
    books, faults, names = [], [], {}
    for number, headings, cells in _objects(table) if table.form == "json" else _rows(table, domain):
        if (key := tuple(headings)) not in names:
            names[key] = column_names(headings, domain)
        try:
            if book := _book(table, (number, headings, cells), names[key], domain, warn):
                books.append(book)
        except InputError as fault:
            faults.append(str(fault))
    if faults:
        more = [f"And {len(faults) - NAMED_ROWS:,} more rows."] * (len(faults) > NAMED_ROWS)
        raise InputError("\n".join([*faults[:NAMED_ROWS], *more]))
    if not books:
        raise InputError(f"{path} names no book. Add a row with an ISBN, or with a title and its author.")
    return WantedList(books)


def _is_number(cell: object) -> bool:
    """Meant as an ISBN, whatever a spreadsheet or a finger has done to it."""
    text = str(cell).strip()
    return bool(_NUMBER.fullmatch(text)) and (sum(map(str.isdigit, text)) >= 9 or "e+" in text.lower())


def _is_isbn(cell: object) -> bool:
    return _is_number(cell) and bool(parse_isbn(str(cell).removesuffix(".0")))


def _rate(cells: Cells, domain: Domain) -> float:
    """Headings rate highest, and then a row in which an ISBN has a cell of its own."""
    if any(map(_is_number, cells)):
        return 0.5 + min(len(cells), 200) / 1000
    names = set(column_names([heading_text(cell) for cell in cells[:200]], domain))
    return 0 if names.isdisjoint(_NAMING) else len(names & domain.fields.keys()) + min(len(cells), 200) / 1000


def _rows(table: Table, domain: Domain) -> Iterator[_Row]:
    head = list(islice(table.rows(), HEAD_ROWS))
    first = next((place for place, (_, cells) in enumerate(head) if any(map(_is_isbn, cells))), None)
    # Of equals the last, as "Wanted titles" may stand above "Title". Among titles, one may be "Title".
    above = head[:2][::-1] + head[2:] if first is None else head[:first][::-1]
    start, cells = max(above, key=lambda row: int(_rate(row[1], domain)), default=(0, []))
    if is_headed := _rate(cells, domain) >= 1:
        headings = [heading_text(cell) for cell in cells]
        body = [cells for number, cells in head if number > start]
        if "isbn" not in column_names(headings, domain) and (place := _column_of(body, _is_isbn)) is not None:
            headings = [*_padded(headings, place)[:place], "isbn", *headings[place + 1 :]]
    else:
        start, headings = _without_headings(table, head)
    for number, cells in table.rows():
        if number <= start or [heading_text(cell) for cell in cells] == headings:
            continue
        if is_headed and len(cells) > len(headings) and table.form == "text":
            raise InputError(
                f"{table.where(number)} has {len(cells)} cells under {len(headings)} headings. "
                f"Put quotes around a value that holds {table.separator!r}, or add a heading."
            )
        if not is_headed and all(map(is_blank, cells[len(headings) - 1 : len(headings)])):
            raise InputError(
                f"{table.where(number)} has no ISBN, and nothing says which cell is its title. {_HEAD}"
            )
        yield number, _padded(headings, len(cells)), cells


def _padded(headings: list[str], length: int) -> list[str]:
    return headings + [""] * (length - len(headings))


def _column_of(rows: list[Cells], holds: Callable[[object], bool]) -> int | None:
    """The first that is mostly so. A telephone number is an ISBN-10 now and then."""
    for place, column in enumerate(zip_longest(*rows)):
        filled = [cell for cell in column if not is_blank(cell)]
        if 2 * sum(map(holds, filled)) > len(filled):
            return place
    return None


def _without_headings(table: Table, head: list[tuple[int, Cells]]) -> tuple[int, list[str]]:
    """A column of ISBNs needs none. What stands above it in words is a caption."""
    first = next((place for place, (_, cells) in enumerate(head) if any(map(_is_number, cells))), len(head))
    body = [cells for _, cells in head[first:]]
    places = (_column_of(body, holds) for holds in (_is_isbn, _is_number))
    if (place := next((one for one in places if one is not None), None)) is None:
        raise InputError(f"{table.path} has no column of ISBNs, and none headed Title near its top. {_HEAD}")
    captions = (
        number for number, cells in head[:first] if has_letters(str(cells[min(place, len(cells) - 1)] or ""))
    )
    return max(captions, default=0), [*[""] * place, "isbn"]


def _objects(table: Table) -> Iterator[_Row]:
    for number, item in table.objects():
        named = item if isinstance(item, dict) else {"isbn": item}
        yield number, [heading_text(name) for name in named], list(named.values())


def _book(
    table: Table, row: _Row, names: list[str], domain: Domain, warn: Callable[[str], None]
) -> Wanted | None:
    number, headings, cells = row
    where, own = table.where(number), {}
    given: dict[str, list[str]] = {"isbn": [], "title": [], "author": []}
    for place, (heading, name, cell) in enumerate(zip(headings, names, cells, strict=False), 1):
        kind = domain.fields[name].kind if name in given else "text"
        parts = cell if isinstance(cell, list) else [cell]
        texts = [cell_text(part, kind, where, is_csv=table.form == "text") for part in parts]
        if name not in given:
            own[heading or f"column {place}"] = "; ".join(texts)
        elif error := ERRORS.intersection(texts):
            raise InputError(
                f"{where}: the {name} is the spreadsheet error {min(error)}. Correct or clear the cell."
            )
        else:
            given[name] += [text for text in texts if not _NOTHING.fullmatch(text)]
    first = str(next((cell for cell in cells if not is_blank(cell)), "")).strip()
    if TOTAL.fullmatch(first) and not given["author"] and not any(map(parse_isbn, given["isbn"])):
        warn(f"{where} was left out: it is a row of totals.")
        return None
    values = normalise({"title": " ".join(given["title"]), "author": given["author"]}, domain)
    isbn, title = _isbn(given["isbn"], where), str(values.get("title", ""))
    if not isbn and not any(map(str.isalnum, title)):
        raise InputError(f"{where} has neither an ISBN nor a title. Add one, or delete the row.")
    return Wanted(isbn, title, tuple(as_list(values.get("author"))), number, own)


def _isbn(texts: list[str], where: str) -> str:
    """One book may be given by its ISBN-10 and its ISBN-13."""
    found = set()
    for text in (part.strip() for cell in texts for part in _BETWEEN.split(cell)):
        if isbn := parse_isbn(text):
            found.add(isbn)
        elif text:
            digits = len(re.findall(r"[0-9]|[Xx]$", text))
            fault = (
                "its check digit is wrong" if digits in (10, 13) else f"it has {digits} digits, not 10 or 13"
            )
            raise InputError(
                f"{where}: {text[:80]!r} is no ISBN, as {fault}. "
                "Type it again in a cell that is formatted as text, or clear the cell and give the title."
            )
    if len(found) > 1:
        raise InputError(f"{where} has the ISBNs of {len(found)} books. Give each a row of its own.")
    return min(found, default="")
