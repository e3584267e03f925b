"""Telling a list from what looks like it: menus, adverts, related items and heading rows."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from statistics import mean
from typing import Any

from olera_scrapy.domain.labels import is_usual_label
from olera_scrapy.html.markup import BLOCK, tags
from olera_scrapy.wrapper.extract.lists import ListFinder, used_end
from olera_scrapy.wrapper.extract.openings import needle_of
from olera_scrapy.wrapper.extract.reader import BlockMatch, BlockReader
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.learn.locator import names_field
from olera_scrapy.wrapper.signature import Template
from olera_scrapy.wrapper.symbols import Symbol, is_name, is_semantic, semantic

LOWEST_THRESHOLD, HIGHEST_THRESHOLD = 0.3, 0.75
_HOLDERS = BLOCK - tags("html body p br hr form")

Pages = list[tuple[Document, list[BlockMatch]]]


def without_frame(
    rows: list[list[BlockMatch]], documents: Sequence[Document], example: int
) -> list[list[BlockMatch]]:
    """The matches of each page, less the look-alikes above and below its list."""
    pages = {tuple(value for match in page[:50] for value in match.values()): page for page in rows if page}
    tallies = [Counter(value for match in page for value in match.values()) for page in pages.values()]
    # Once on each page is frame. Many times on each is data, such as "In stock".
    counts = Counter(value for tally in tallies for value, count in tally.items() if count <= 2)
    everywhere = {value for value, count in counts.items() if count >= max(2, 0.75 * len(pages))}
    similarities = sorted(match.plan.fit.similarity for page in rows for match in page)
    usual = similarities[len(similarities) // 2] if similarities else 0

    def is_frame(match: BlockMatch) -> bool:
        # Two searches may well find the same record, but that one is built like the others.
        values = match.values()
        constant = 2 * sum(value in everywhere for value in values) >= max(1, len(values))
        return constant and match.start != example and match.plan.fit.similarity < usual - 0.02

    kept = []
    for page, document in zip(rows, documents, strict=True):
        runs = _runs(page, document.html)
        longest = max(runs, key=len, default=[])
        main = [
            run
            for run in runs
            if 4 * len(run) > len(page)
            or any(match.start == example for match in run)
            or _are_siblings(run[0], longest[0], document)
            or (mean(it.plan.fit.similarity for it in run) > usual - 0.15 and not _all_in(run, everywhere))
        ] or runs
        inside = [match for match in page if main[0][0].start <= match.start <= main[-1][-1].start]
        own = [index for index, match in enumerate(inside) if not is_frame(match)]
        kept.append(inside[own[0] : own[-1] + 1] if own else [])
    return kept


def _are_siblings(one: BlockMatch, other: BlockMatch, document: Document) -> bool:
    """Of one parent and one class. What stands between such records is an advertisement, not the list's end."""
    first, second = (document.token_at(it.start) for it in (one, other))
    names = semantic(document.symbol(first).marks)
    is_alike = bool(names) and names == semantic(document.symbol(second).marks)
    return is_alike and document.tree.parents[first] == document.tree.parents[second]


def _all_in(run: list[BlockMatch], values: set[tuple[str, str]]) -> bool:
    found = {value for match in run for value in match.values()}
    return bool(found) and found <= values


def _runs(page: list[BlockMatch], html: str) -> list[list[BlockMatch]]:
    """The matches, parted where many more tags than usual lie between two."""
    gaps = [html.count("<", used_end(one), other.start) for one, other in pairwise(page)]
    usual = sorted(gaps)[len(gaps) * 3 // 4] if gaps else 0
    runs = [page[:1]] if page else []
    for gap, match in zip(gaps, page[1:], strict=True):
        if gap > 1.5 * usual + 2:
            runs.append([])
        runs[-1].append(match)
    return runs


def bounded(
    template: Template,
    documents: Sequence[Document],
    rows: Sequence[list[BlockMatch]],
    *,
    tune_threshold: bool,
) -> Template:
    """The template with the threshold and surroundings that find these rows, and as little else as can be."""
    pages = [(document, found) for document, found in zip(documents, rows, strict=True) if found]
    if not pages:
        return template
    reader = BlockReader(template)
    similarities = [
        reader.match(document.html, match.start, match.end).plan.fit.similarity
        for document, found in pages
        for match in found[:300]
    ]
    if tune_threshold and min(similarities) < template.threshold:
        template = replace(template, threshold=max(LOWEST_THRESHOLD, round(min(similarities) - 0.03, 2)))

    def errors(candidate: Template) -> tuple[int, int]:
        finder = ListFinder(candidate, reader)
        missed = wrong = 0
        for document, wanted in pages:
            got = {match.start for match in finder.find(document.html)}
            missed += sum(match.start not in got for match in wanted)
            wrong += sum(not wanted[0].start <= start <= wanted[-1].start for start in got)
        return missed, wrong

    openers, holders = _openers(template, pages), _holders(pages)
    missed, wrong = errors(template)
    # Named ones are taken even if the training pages need none: other pages have look-alikes of their own.
    named = [replace(template, opener=frozenset([mark])) for mark in openers if is_semantic(mark)]
    if template.span > 1 and template.signature[0].token == "<a>" and len(similarities) >= 5:
        # Where its link leads is all that tells the start of such a record from an author in it.
        links = [mark for mark in openers if mark.startswith("href")]
        named += [replace(template, opener=frozenset([mark]), span=1) for mark in links[:1]]
    for candidate in named[:2]:
        if (now := errors(candidate)) <= (missed, wrong):
            template, (missed, wrong) = candidate, now
            break
    for holder in [holder for holder in holders if any(map(is_name, holder.marks))][:2]:
        if (now := errors(candidate := replace(template, within=holder))) <= (missed, wrong):
            template, (missed, wrong) = candidate, now
            break
    changes: list[dict[str, Any]] = [{"within": holder} for holder in holders[:8]]
    changes += ({"opener": template.opener | {mark}} for mark in openers[:6])
    changes += _landmarks(pages) if wrong else ()
    if tune_threshold and min(similarities) > 0.6:
        changes.append({"threshold": min(HIGHEST_THRESHOLD, round(min(similarities) - 0.05, 2))})
    for change in changes:
        if wrong and (now := errors(candidate := replace(template, **change))) < (missed, wrong):
            template, (missed, wrong) = candidate, now
    return replace(template, heading=_heading(ListFinder(template, reader), pages))


def _openers(template: Template, pages: Pages) -> list[str]:
    """The marks that every record's first tag has and no other tag in it, the most telling first."""
    head, *rest = template.signature
    marks = head.marks.difference(*(column.marks for column in rest if column.token == head.token))
    for document, found in pages:
        marks = marks.intersection(
            *(document.symbol(document.token_at(it.start)).marks for it in found[:300])
        )
    html = pages[0][0].html
    return sorted(
        marks, key=lambda mark: (len(mark) if "href" in mark else 0, html.count(needle_of(mark)), mark)
    )


def _holders(pages: Pages) -> list[Symbol]:
    """Elements that every record is in, the nearest first."""

    def around(document: Document, parent: int) -> Iterator[Symbol]:
        for index in islice((parent, *document.tree.ancestors(parent)), 10 if parent >= 0 else 0):
            token, marks, _, _ = document.symbol(index)
            if token in _HOLDERS:
                for mark in sorted(
                    marks, key=lambda it: (not is_name(it), document.html.count(needle_of(it)), it)
                ):
                    yield Symbol(token, frozenset([mark]))
                yield Symbol(token)

    places = [
        dict.fromkeys(around(document, parent))
        for document, found in pages
        for parent in dict.fromkeys(document.tree.parents[document.token_at(it.start)] for it in found[:100])
    ]
    return [holder for holder in places[0] if all(holder in place for place in places)]


def _landmarks(pages: Pages) -> Iterator[dict[str, object]]:
    """Strings that every page has first just before its list, or first just after it."""
    document, found = pages[0]
    first, last = document.token_at(found[0].start), document.token_at(used_end(found[-1]) - 1)

    def strings(indices: range) -> Iterator[str]:
        for index in indices:
            text = document.raw(index).strip()[:60]
            # One page cannot show that a text or an address is the same on every page.
            is_markup = document.tokens[index] and document.tokens[index] not in ("<a>", "<img>")
            if not any(map(str.isdigit, text)) and (is_markup or len(pages) > 1):
                yield text

    heads = (
        text
        for text in strings(range(first - 1, max(-1, first - 40), -1))
        if all(0 <= page.html.find(text) < rows[0].start for page, rows in pages)
    )
    if head := max(heads, key=document.html.find, default=None):
        yield {"after": head}
    for text in strings(range(last + 1, min(len(document.tokens), last + 40))):
        if all(page.html.find(text, rows[0].start) > rows[-1].start for page, rows in pages):
            yield {"before": text}
            return


def _heading(finder: ListFinder, pages: Pages) -> tuple[str, ...]:
    """The first row, if it names the columns instead of filling them."""
    tables = [[match.values() for match in finder.find(document.html)[:30]] for document, _ in pages]
    tables = [table for table in tables if len(table) > 2]
    if not tables or not tables[0][0]:
        return ()
    head, *body = tables[0]
    named = sum(names_field(value, name) for name, value in head)
    # One book is called "Language", but its author is not called "Verfasser" as well.
    named = max(named, count if (count := sum(is_usual_label(value) for _, value in head)) > 1 else 0)
    numbers = Counter(
        name for row in body for name, value in dict(row).items() if any(map(str.isdigit, value))
    )
    no_digit = not any(character.isdigit() for _, value in head for character in value)
    lacks_number = no_digit and any(numbers[name] == len(body) for name, _ in head)
    rests = {str(table[1:]) for table in tables}
    everywhere = len(rests) > 2 and len({str(table[1]) for table in tables}) > 2
    constant = all(table[0] == head for table in tables)
    is_heading = constant and (2 * named >= len(head) or (lacks_number and len(body) > 3) or everywhere)
    return tuple(value for _, value in head) if is_heading else ()
