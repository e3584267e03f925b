"""The labels that a page sets before its values: "Written by:", a `<dt>`, a column's heading.

`html.labels` knows a label by its form. Here the domain's words also find those with no colon, in mid-line.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from olera_scrapy.discovery.layout import HEADINGS, Layout, Node, TextRun
from olera_scrapy.discovery.vocabulary import FieldWords
from olera_scrapy.domain.labels import Match
from olera_scrapy.html.labels import COLONS, LABEL_COLON

_CLAUSE = re.compile(r"[,;|~•·(]\s*|\s[/–—-]\s|\s\s+")
_BEFORE_LABEL = re.compile(rf"{_CLAUSE.pattern}|(?<=\d\d|.\))\.\s")
_OPENING = re.compile(rf"{_CLAUSE.pattern}|(?<=\w\w)\.\s")
_WORD = re.compile(r"\S+")
_ROLE = re.compile(r" \([a-z ]{3,20}\)")
_COLON_APART = re.compile(r" ?\n[:：] ?\n")
_LONGEST = 4
_WORDY_KINDS = ("text", "people", "texts", "prose")


@dataclass(frozen=True, slots=True)
class Caption:
    start: int
    end: int
    text: str
    match: Match | None
    """The field that it announces. A label such as "Weight:" has none, but still ends the value before it."""


def find_captions(layout: Layout, runs: Sequence[TextRun], line: range, words: FieldWords) -> list[Caption]:
    """The labels of one line, in order."""
    text, found = layout.text, []
    for run in runs:
        start, end = max(run.start, line.start), min(run.end, line.stop)
        shown = text[start:end].strip()
        colons = [match.end() for match in LABEL_COLON.finditer(text, start, min(end, start + 300))]
        following = LABEL_COLON.match(text, end + (text[end : end + 1] == " "))
        is_short = not colons and 0 < len(shown) <= 30
        if is_short and following and (words.exact(shown) or not _is_title(run.node)):
            found.append(Caption(start, following.end(), shown, words.label(shown)))
        elif is_short and _COLON_APART.match(text, end):
            found.append(Caption(start, end, shown, words.label(shown)))
        elif not colons and len(shown) <= 30 and (name := words.exact(shown)):
            # "In stock" is a label in a table's heading, and a value anywhere else.
            is_value = words.domain.fields[name].kind == "availability" and run.node.tag not in ("th", "dt")
            # "(Author)" tells of what stands before it.
            follows = text[line.start : start].strip() and (
                shown[0] in "([（" or not text[end : line.stop].strip()
            )
            if not is_value and not _is_content(run.node) and (not follows or is_preposition(shown)):
                found.append(Caption(start, end, shown, Match(name, 1.0 if shown[-1].isalnum() else 0.9)))
        else:
            crowded = (
                len(colons) > 2 and len({_last_word_label(text, at, words) for at in colons} - {None}) > 2
            )
            before = [
                caption
                for colon in colons
                if (caption := _before_colon(text, run, start, colon, words, among_labels=crowded))
            ]
            found += before
            found += [
                caption
                for caption in _leading(text, start, end, words)
                if all(caption.end <= other.start or other.end <= caption.start for other in before)
                and not _is_content(run.node)
            ]
    found.sort(key=lambda caption: caption.start)
    return [
        now for last, now in zip([None, *found], found, strict=False) if not last or last.end <= now.start
    ]


def _is_content(node: Node) -> bool:
    """A link or the page's heading that reads like a label is a menu entry, or the name of something."""
    return any(above.tag in ("a", "h1", "title", "button") for above in node.lineage(2))


def _before_colon(
    text: str, run: TextRun, start: int, colon: int, words: FieldWords, *, among_labels: bool
) -> Caption | None:
    reach = max(start, colon - 45)
    clause = max(
        (match.end() for match in _BEFORE_LABEL.finditer(text, reach, colon - 1) if match[0] != "("),
        default=reach,
    )
    starts = [match.start() for match in _WORD.finditer(text, clause, colon - 1)]
    if not starts:
        return None
    whole = text[starts[0] : colon - 1].strip()
    alone = not text[colon : run.end].strip()
    if not alone and _is_content(run.node):
        return None
    if (
        len(starts) <= _LONGEST
        and (match := words.label(whole))
        and (match.score == 1 or alone or text[colon - 1] == "：" or _has_digits(text[colon : colon + 8]))
    ):
        return Caption(starts[0], colon, whole, match)
    for place in starts[-_LONGEST:]:
        name = words.exact(label := text[place : colon - 1].strip())
        # "The Last Author: A Life" has no label, but "Gollancz ISBN: 0575..." has.
        if name and (
            place == starts[0] or among_labels or words.domain.fields[name].kind not in _WORDY_KINDS
        ):
            return Caption(place, colon, label, Match(name, 0.9))
    # An unknown label stands apart from its value or after a wide gap; otherwise it is part of a title.
    apart = (
        alone
        or (clause > start + 1 and text[clause - 2 : clause].isspace())
        or (text[colon - 1] == "：" and len(whole) <= 5)
    )
    listed = text[start:clause].rstrip().endswith((",", ";"))
    if apart and not listed and len(starts) <= _LONGEST and len(whole) <= 30 and not _is_title(run.node):
        return Caption(starts[0], colon, whole, None)
    return None


def _last_word_label(text: str, colon: int, words: FieldWords) -> str | None:
    return words.exact("".join(text[max(0, colon - 30) : colon - 1].split()[-1:]))


def is_preposition(label: str) -> bool:
    return label.isascii() and label.isalpha() and len(label) <= 3


def _has_digits(text: str) -> bool:
    return any(map(str.isdigit, text))


def _is_title(node: Node) -> bool:
    return any(above.tag == "a" or above.tag in HEADINGS for above in node.lineage(3))


def _leading(text: str, start: int, end: int, words: FieldWords) -> Iterator[Caption]:
    """Labels with no colon that open a clause: "by", "Published by", "ISBN"."""
    end = min(end, start + 300)
    for clause in [start, *(match.end() for match in _OPENING.finditer(text, start, end))]:
        spans = [match.span() for match in _WORD.finditer(text, clause, min(end, clause + 40))][:3]
        for size in range(len(spans), 0, -1):
            left, right = spans[0][0], spans[size - 1][1]
            name = words.exact(label := text[left:right])
            if name is None or not label[-1].isalnum():
                continue
            field, value = words.domain.fields[name], text[right : right + 16].lstrip()
            if field.kind in ("isbn", "price", "date", "count", "decimal"):
                fits = _has_digits(value[: 16 if field.kind == "date" else 5])
            else:
                # Only a preposition may do without a colon: "Language of Flowers" is no language.
                fits = len(text[spans[size - 1][0] : right]) <= 4 and not value[:1].islower()
                fits &= field.kind == "people" or size > 1
            if fits:
                role = _ROLE.match(text, right, end) if field.kind == "people" else None
                yield Caption(left, role.end() if role else right, label, Match(name, 0.9))
                break


def column_headings(layout: Layout, words: FieldWords) -> dict[Node, Caption]:
    """Each table cell that stands under a heading, with that heading."""
    headed: dict[Node, Caption] = {}
    spare: list[Caption] = []
    for table in (node for node in layout.nodes if node.tag == "table"):
        parts = [row for part in table.children for row in (part, *part.children)]
        rows = [
            [cell for cell in part.children if cell.tag in ("td", "th")] for part in parts if part.tag == "tr"
        ]
        own: list[Caption] = []
        for cells in rows:
            # Of two rows of headings, the lower is the columns' own.
            if (not own or all(cell.tag == "th" for cell in cells)) and (
                found := _headings(cells, layout, words)
            ):
                own = found
                # Headings that stay in view while the rows scroll are a table by themselves.
                spare = found if len(rows) == 1 and len(found) > 2 else []
            elif sum(map(_width, cells)) == len(headings := own or spare):
                place = 0
                for cell in cells:
                    # A cell as wide as the table is a line of its own, under no heading.
                    if headings[place].text and len(cells) > 1:
                        headed[cell] = headings[place]
                    place += _width(cell)
    return headed | dict(_headed_blocks(layout, words))


def _headings(cells: Sequence[Node], layout: Layout, words: FieldWords) -> list[Caption]:
    """One for each column, if these cells are a row of headings."""
    if len(cells) < 2:
        return []
    headings: list[Caption] = []
    for cell in cells:
        text = layout.shown(cell) if cell.end - cell.start < 80 else ""
        match = words.label(text)
        if match is None and text and cell.tag == "th" and cell.children:
            # The words of a sorting link or a filter may follow it.
            stop = next((it.start for it in cell.children if it.start > cell.start), cell.children[0].end)
            match = words.label(layout.text[cell.start : stop].strip())
        headings += [Caption(cell.start, cell.end, text, match)] * _width(cell)
    needed = 1 if all(cell.tag == "th" for cell in cells) else 2
    # "Format | Hardcover" is a fact, though its value is spelt much like a label.
    if len(cells) == needed == 2 and not all(it.match and it.match.score == 1 for it in headings):
        return []
    if len({it.text.endswith(COLONS) for it in headings if it.match}) > 1 and needed == 2:
        return []
    return headings if len({it.match.name for it in headings if it.match}) >= needed else []


def _headed_blocks(layout: Layout, words: FieldWords) -> Iterator[tuple[Node, Caption]]:
    """The same for a table that is made of other elements. Its rows have the very tags of its heading."""
    for head in layout.nodes:
        cells = head.children
        if len(cells) < 3 or head.end - head.start > 200 or head.tag == "tr" or head.parent is None:
            continue
        if not any(words.exact(layout.shown(cell)) for cell in cells[:3]):
            continue
        texts = [layout.shown(cell) for cell in cells]
        matches = [words.label(text) for text in texts]
        if len({match.name for match in matches if match}) < max(3, 0.6 * len(cells)):
            continue
        after = [node for node in head.parent.children if node.order > head.order]
        for row in (row for node in after for row in (node, *node.children)):
            if [cell.tag for cell in row.children] == [cell.tag for cell in cells]:
                for own, cell, text, match in zip(row.children, cells, texts, matches, strict=True):
                    yield own, Caption(cell.start, cell.end, text, match)


def _width(cell: Node) -> int:
    span = cell.attributes.get("colspan", "")
    return max(1, int(span)) if span.isdecimal() and len(span) < 3 else 1
