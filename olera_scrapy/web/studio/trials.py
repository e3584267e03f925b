"""A rule on one page: the records that a crawl would take from it, and what it seems to miss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from olera_scrapy.domain import Domain
from olera_scrapy.domain.text import as_list
from olera_scrapy.errors import LearnError
from olera_scrapy.web.studio.parts import Opened
from olera_scrapy.web.studio.suggestions import words_key
from olera_scrapy.wrapper import Extractor, Row, block_by_text, spreadsheet

__all__ = ["Miss", "misses", "rows_on"]

_LOW_THRESHOLD = 0.4
_MOST_LOCATED = 10
"""Each costs a reading of the whole page."""


@dataclass(frozen=True)
class Miss:
    text: str
    span: tuple[int, int] | None


def rows_on(extractor: Extractor, page: Opened) -> list[Row]:
    rows = (row for sheet in spreadsheet(extractor, [page.page]) for row in sheet.rows)
    return sorted(rows, key=lambda row: row.spans)


def misses(extractor: Extractor, page: Opened, found: Sequence[Row], domain: Domain) -> list[Miss]:
    """Records that fall just short of the threshold, and those that a reading with no rule finds."""
    if not extractor.templates:
        return []
    close = list(_below_threshold(extractor, page, found))
    covered = "|".join(words_key(_text(row)) for row in (*found, *close))
    names = (" ".join(as_list(record.get(domain.name_field))) for record in page.guessed)
    # The page may cut a name short, so its first words must do.
    lost = [name for name in names if f" {' '.join(words_key(name).split()[:3])} " not in covered]
    if found and all(template.single for template in extractor.templates) and len(page.guessed) == 1:
        lost = []
    return [
        *(Miss(_text(row)[:120], row.spans[0]) for row in close),
        *(Miss(name, _locate(page, name) if at < _MOST_LOCATED else None) for at, name in enumerate(lost)),
    ]


def _below_threshold(extractor: Extractor, page: Opened, found: Sequence[Row]) -> Iterator[Row]:
    lenient = tuple(
        replace(it, threshold=_LOW_THRESHOLD)
        for it in extractor.templates
        if not it.single and it.threshold > _LOW_THRESHOLD
    )
    taken = [span for row in found for span in row.spans]
    exact = set(taken)
    for row in rows_on(Extractor(lenient), page) if lenient else ():
        start, end = row.spans[0]
        if row.cells and (start, end) not in exact and not any(a < end and start < b for a, b in taken):
            yield row


def _text(row: Row) -> str:
    """The visible texts first."""
    slots = sorted(row.cells, key=lambda slot: "@" in slot)
    return " ".join(cell.text for slot in slots for cell in row.cells[slot])


def _locate(page: Opened, name: str) -> tuple[int, int] | None:
    try:
        return block_by_text(page.page, name, name)
    except LearnError:
        return None
