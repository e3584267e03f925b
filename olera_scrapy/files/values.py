"""Reading the values to search for from a file."""

import logging
import os
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from olera_scrapy.domain.labels import KEYWORD, LabelMatcher
from olera_scrapy.domain.model import Domain
from olera_scrapy.domain.values import clean
from olera_scrapy.errors import InputError
from olera_scrapy.files.cells import ERRORS, cell_text
from olera_scrapy.files.headings import heading_text, plain_heading
from olera_scrapy.files.tables import HEAD_ROWS, Cells, is_blank, open_table

_LOG = logging.getLogger(__name__)
_PAIR_HEADINGS = {"concept", "field", "label", "type", "name"}, {"value", "values", "query", "term"}

_Entry = tuple[int, str, object]
"""A row's number, a heading and a cell."""


def read_values(
    path: str | os.PathLike[str],
    domain: Domain,
    warn: Callable[[str], None] = _LOG.warning,
) -> dict[str, list[str]]:
    """The values for each concept, in the file's order and each once.

    The file has a column for each concept, or rows of concept and value, or one keyword a line.
    """
    reader = _ValueReader(Path(path), domain, warn)
    values: dict[str, dict[str, None]] = {}
    unknown: dict[str, None] = {}
    for number, heading, cell in reader.entries():
        concept = reader.concept(heading)
        if not concept:
            unknown[heading] = None
            continue
        kinds = (
            [domain.fields[name].kind for name in domain.concepts[concept].fields]
            if concept != KEYWORD
            else []
        )
        for each in cell if isinstance(cell, list) else [cell]:
            kind = kinds[0] if kinds else "isbn" if "e+1" in str(each).lower() else ""
            text = clean(cell_text(each, kind, reader.table.where(number)))
            if text in ERRORS:
                warn(f"{reader.table.where(number)}: the spreadsheet error {text} was left out.")
            elif text:
                values.setdefault(concept, {})[text] = None
    if not values:
        raise InputError(f"{path} has no values. Put them under headings from: {', '.join(domain.concepts)}.")
    if unknown:
        warn(f"{path}: no search form asks for {', '.join(map(repr, unknown))}, so these were left out.")
    return {concept: list(texts) for concept, texts in values.items()}


class _ValueReader:
    def __init__(self, path: Path, domain: Domain, warn: Callable[[str], None]) -> None:
        self._domain, self._matcher = domain, LabelMatcher(domain)
        self._concepts: dict[str, str | None] = {KEYWORD: KEYWORD}
        self.table = open_table(path, self._rate, warn)

    def concept(self, heading: str) -> str | None:
        """Only a known label will do: in a list of words, "author of his fate" is no heading."""
        if heading not in self._concepts:
            texts = heading, plain_heading(heading, self._domain)
            names = [match.name for match in map(self._matcher.concept, texts) if match and match.score == 1]
            fields = [
                (match.name,) for match in map(self._matcher.field, texts) if match and match.score == 1
            ]
            names += [each.name for each in self._domain.concepts.values() if each.fields in fields]
            self._concepts[heading] = names[0] if names else None
        return self._concepts[heading]

    def entries(self) -> Iterator[_Entry]:
        if self.table.form == "json":
            return self._objects()
        head = self._head()
        number, cells = max(head, key=lambda row: self._rate(row[1]), default=(0, []))
        if _is_pair_header(cells):
            return self._pairs(after=number)
        is_paired = all(len(row) == 2 and self.concept(heading_text(row[0])) for _, row in head)
        if head and is_paired and (len(head) > 1 or self._rate(cells) < 2):
            return self._pairs(after=0)
        # In a plain list, a word such as "author" is a heading only at the top, or after a title and a gap.
        if self._rate(cells) and (len(cells) > 1 or _heads_a_list(number, [n for n, _ in head])):
            return self._columns(number, [heading_text(cell) for cell in cells])
        if self.table.form == "text" and self.table.path.suffix.lower() not in (".csv", ".tsv"):
            return ((number, KEYWORD, line) for number, line in self.table.lines())
        if all(len(row) == 1 for _, row in head):
            return self._columns(0, [KEYWORD])
        raise InputError(
            f"{self.table.path} has several columns, but no heading says what they hold. "
            f"Add a row of headings, from: {', '.join(self._domain.concepts)}."
        )

    def _head(self) -> list[tuple[int, Cells]]:
        try:
            return list(islice(self.table.rows(), HEAD_ROWS))
        except InputError:
            if self.table.form == "xlsx" or self.table.path.suffix.lower() in (".csv", ".tsv"):
                raise
            return []  # A list of words need not quote as CSV does.

    def _rate(self, cells: Cells) -> float:
        if _is_pair_header(cells):
            return 100
        named = {self.concept(heading_text(cell)) for cell in cells[:200]} - {None}
        return len(named) + (0.5 if named and len(cells) > 1 else 0)

    def _objects(self) -> Iterator[_Entry]:
        for number, item in self.table.objects():
            if not isinstance(item, dict):
                yield number, KEYWORD, item
            elif _is_pair_header(list(item)):
                heading, cell = item.values()
                yield number, heading_text(heading), cell
            else:
                yield from ((number, heading_text(heading), cell) for heading, cell in item.items())

    def _pairs(self, after: int) -> Iterator[_Entry]:
        for number, cells in self._rows(after, 2):
            yield number, heading_text(cells[0]), cells[1:]

    def _columns(self, after: int, headings: list[str]) -> Iterator[_Entry]:
        for number, cells in self._rows(after, len(headings)):
            pairs = zip(headings, cells, strict=False)
            yield from ((number, heading, cell) for heading, cell in pairs if not is_blank(cell))

    def _rows(self, after: int, width: int) -> Iterator[tuple[int, Cells]]:
        for number, cells in self.table.rows():
            if number <= after:
                continue
            if len(cells) > width == 1 and self.table.form == "text":
                cells = [f"{self.table.separator} ".join(map(str, cells))]
            if len(cells) > width:
                raise InputError(
                    f"{self.table.where(number)} has {len(cells)} cells, not {width}. "
                    f"Put quotes around a value that holds {self.table.separator!r}."
                )
            yield number, cells


def _is_pair_header(cells: Cells) -> bool:
    headings = [heading_text(cell).lower() for cell in cells[:3]]
    return len(headings) == 2 and all(
        text in known for text, known in zip(headings, _PAIR_HEADINGS, strict=True)
    )


def _heads_a_list(number: int, numbers: list[int]) -> bool:
    return number == numbers[0] or (number - 1 not in numbers and numbers.index(number) < 5)
