"""From a block to a template. The records that a reading with no rule finds there are the learner's examples.

So a click gives the repeats, drill-downs and bounds that `olera learn --field` does. Names are left to the person.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from html import unescape
from itertools import islice

from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.teaching import teach
from olera_scrapy.domain import Domain
from olera_scrapy.domain.text import as_list
from olera_scrapy.errors import LearnError
from olera_scrapy.html.markup import StrippedHtml, folded_text
from olera_scrapy.page import Page
from olera_scrapy.web.studio.drill_down import with_people_apart
from olera_scrapy.web.studio.parts import Opened, RulePart
from olera_scrapy.wrapper import Example, Extractor, Row, Workbench, learn_extractor
from olera_scrapy.wrapper.learn.locator import squash
from olera_scrapy.wrapper.workbench.blank_slots import nameless, unbounded
from olera_scrapy.wrapper.workbench.sheets import Span


def enclosed(
    part: RulePart, page: Opened, block: Span, domain: Domain, *, clicked: int | None, single: bool | None
) -> RulePart:
    """With `clicked`, a place in the page's HTML, the block is only a guess at the record around that."""
    is_first, number = not part.extractor.templates, part.training.index(page)
    can_teach = is_first and not single and page.table is not None and not page.table.detail
    if can_teach and clicked is not None and (bench := _taught(part, page, block, domain, lambda _: None)):
        touched = [row for row in _rows(bench, number) if _overlaps(row.spans[0], block)]
        own = next((row.spans[0] for row in touched if _overlaps(row.spans[0], (clicked, clicked + 1))), None)
        # If the guess holds this record and more text, that text must be there to name.
        if own and (len(touched) > 1 or _text(page, block) in _text(page, own)):
            return replace(part, origin="taught").with_bench(bench)
    plain = part.bench.enclose(*block, number, single=single)
    rows = _rows(plain, number)
    if can_teach and (bench := _taught(part, page, block, domain, lambda name: _holding(name, page, rows))):
        found = [row.spans[0] for row in _rows(bench, number)]
        is_whole = any(_overlaps(it, block) and _text(page, block) == _text(page, it) for it in found)
        if is_whole and len(found) >= min(len(rows), len(page.guessed)):
            return replace(part, origin="taught").with_bench(bench)
    is_own = is_first or part.origin != "given"
    return replace(part, origin="enclosed" if is_own else "given").with_bench(plain)


def _taught(
    part: RulePart, page: Opened, block: Span, domain: Domain, block_of: Callable[[str], Span | None]
) -> Workbench | None:
    """`block_of` gives the block of the record with this name, if that is settled."""
    others = [it.page for it in part.training if it is not page]

    def learn(pages: Sequence[Page], examples: Sequence[Example], **_: object) -> Extractor:
        placed = [_placed(it, page, block_of(as_list(it.values[domain.name_field])[0])) for it in examples]
        extractor = learn_extractor([*pages, *others], placed, single=False)
        if len(extractor.templates) > 1:
            raise LearnError("One block makes one template.")
        return extractor

    assert page.table
    try:
        extractor = teach(page.table, domain, Known((), domain), single=False, learn=learn).extractor
    except LearnError:
        return None
    bench = _finding(Workbench(part.bench.pages, extractor), page, block, domain)
    bench = with_people_apart(bench, domain)
    return replace(bench, extractor=nameless(bench.extractor))


def _finding(bench: Workbench, page: Opened, block: Span, domain: Domain) -> Workbench:
    """The usual records were the examples. That in this block may lie beyond their list's bounds, or be unlike them."""
    for rival in (bench, replace(bench, extractor=unbounded(bench.extractor))):
        if any(_overlaps(row.spans[0], block) for row in _rows(rival, list(bench.pages).index(page.page))):
            return rival
    text, fields = _text(page, block), bench.extractor.fields
    held = (it for it in page.guessed if squash(as_list(it[domain.name_field])[0]) in text)
    for record in islice(held, 1):
        example = _placed(Example({name: it for name, it in record.items() if name in fields}), page, block)
        with suppress(LearnError):
            extractor = learn_extractor([page.page], [example], base=bench.extractor, single=False)
            return replace(bench, extractor=extractor)
    return bench


def _placed(example: Example, page: Opened, block: Span | None) -> Example:
    """With the values that the block has."""
    if block is None:
        return example
    held = _text(page, block) + squash(unescape(page.page.html[slice(*block)]))
    values = {
        name: value
        for name, value in example.values.items()
        if all(squash(it) in held for it in as_list(value))
    }
    return replace(example, values=values, block=block)


def _holding(name: str, page: Opened, rows: Sequence[Row]) -> Span:
    for row in rows:
        if squash(name) in _text(page, row.spans[0]):
            return row.spans[0]
    raise LearnError("No block like the enclosed one holds this record.")


def _rows(bench: Workbench, page: int) -> list[Row]:
    return [row for sheet in bench.sheets for row in sheet.rows if row.page == page]


def _overlaps(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _text(page: Opened, span: Span) -> str:
    return squash(folded_text(StrippedHtml(page.page.html[slice(*span)]).html))
