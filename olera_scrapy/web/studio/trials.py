"""A rule on one page: the records that a crawl would take from it, and what it seems to miss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from olera_scrapy.domain import Domain
from olera_scrapy.domain.text import as_list
from olera_scrapy.errors import LearnError
from olera_scrapy.web.studio.parts import Opened
from olera_scrapy.web.studio.suggestions import words_key
from olera_scrapy.wrapper import Extractor, Row, spreadsheet
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.learn.locator import Locator
from olera_scrapy.wrapper.signature import DEFAULT_THRESHOLD

_LOW_THRESHOLD = 0.3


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
    texts = [words_key(_text(row)) for row in (*found, *close)]
    lost = []
    for record in page.guessed:
        name = " ".join(as_list(record.get(domain.name_field)))
        # The page may cut a name short, so its first words must do. Each row answers for one record.
        keys = (words_key(name), f" {' '.join(words_key(name).split()[:3])} ")
        if own := next((text for key in keys for text in texts if key in text), None):
            texts.remove(own)
        else:
            lost.append(name)
    # A detail rule need not read the name.
    if found and extractor.single and len(page.guessed) == 1:
        lost = []
    return [*(Miss(_text(row)[:120], row.spans[0]) for row in close), *_located(page, lost, [*found, *close])]


def _below_threshold(extractor: Extractor, page: Opened, found: Sequence[Row]) -> Iterator[Row]:
    # This doubles the work, and with a usual threshold adds little to a reading with no rule.
    usual = DEFAULT_THRESHOLD if len(page.guessed) > 1 else _LOW_THRESHOLD
    lenient = tuple(
        replace(it, threshold=_LOW_THRESHOLD)
        for it in extractor.templates
        if not it.single and it.threshold > usual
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


def _located(page: Opened, names: Sequence[str], rows: Sequence[Row]) -> Iterator[Miss]:
    """Each at a place of its own, and outside the rows if it stands there too."""
    if not names:
        return
    document = Document(page.page)
    locator, taken = Locator(document), [span for row in rows for span in row.spans]
    for name in names:
        try:
            found = sorted(locator.find("name", name), key=lambda target: target.cost)
        except LearnError:
            found = []
        spans = [document.text_span(it.first, it.start, it.length) for it in found[:100]]
        free = (it for it in spans if not any(a < it[1] and it[0] < b for a, b in taken))
        span = next(free, spans[0] if spans else None)
        taken += [span] if span else []
        yield Miss(name, span)
