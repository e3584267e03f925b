"""Names for a spreadsheet's columns: from the fitted models' reading of the pages, or else from labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from statistics import fmean

from olera_scrapy.domain import Domain
from olera_scrapy.domain.labels import LabelMatcher, label_words
from olera_scrapy.domain.text import as_list, folded_words
from olera_scrapy.domain.values import normalise
from olera_scrapy.html.labels import COLONS
from olera_scrapy.web.studio.parts import Opened
from olera_scrapy.wrapper import Cell, Heading, Sheet

_CELLS_JUDGED = 40
_ENOUGH = 0.6
_LISTS = ("people", "texts")
_PARSED = ("isbn", "price", "date")
_LINKS = ("url", "image")


@dataclass(frozen=True)
class Suggestion:
    name: str = ""
    holds: tuple[str, ...] = ()
    """The fields that a drill-down would set free."""
    is_label: bool = False
    confidence: float | None = None
    """The models' in the field, times the share of the cells that have its value. A label has none."""


def words_key(text: str) -> str:
    """Padded, so that `in` finds whole words only."""
    return f" {' '.join(folded_words(text[:2000]))} "


def suggestions(sheet: Sheet, pages: Sequence[Opened], domain: Domain) -> dict[str, Suggestion]:
    """By slot id, whatever the columns are called already. A field goes to the column that fits it best."""
    columns = {heading.id: _some_cells(sheet, heading) for heading in sheet.headings}
    guessed = [_guessed_values(page) for page in pages]
    matcher, holds = LabelMatcher(domain), {}
    lists = [name for name, field in domain.fields.items() if field.kind in _LISTS]
    claims: list[tuple[float, Heading, str]] = []
    labelled: list[tuple[float, Heading, str]] = []
    shares: dict[tuple[str, str], float] = {}
    for number, heading in enumerate(sheet.headings):
        if not (cells := columns[heading.id]):
            continue
        repeats = any(len(row.cells.get(heading.id, ())) > 1 for row in sheet.rows)
        equal, inside = _agreement(cells, guessed, lists if repeats and not heading.attribute else ())
        filled = sum(heading.id in row.cells for row in sheet.rows) / len(sheet.rows)
        shares |= {(heading.id, name): share for name, share in (inside | equal).items()}
        claims += [
            (2 + share * filled - 0.05 * bool(heading.attribute), heading, name)
            for name, share in equal.items()
        ]
        if heading.attribute or equal or _is_label(cells[0].text):
            continue
        if _starts_names(cells, guessed, domain):
            claims.append((1.8, heading, domain.name_field))
            shares[heading.id, domain.name_field] = _ENOUGH
        # The item loader picks such a value out of a longer text by itself.
        if len(inside) == 1:
            claims += [(1.6, heading, name) for name in inside if domain.fields[name].kind in _PARSED]
        holds[heading.id] = tuple(name for name in inside if domain.fields[name].kind not in _LINKS)
        if len(holds[heading.id]) < 2:
            label = _label_among(sheet.headings[:number], columns)
            # The models have weighed a mere "by", and found it wanting.
            unlikely = domain.field_for("creator") if any(guessed) and not _is_label(label) else None
            named = _by_label(cells, label, matcher, domain)
            labelled += [(score, heading, name) for score, name in named if name != unlikely]
    # A label does not outweigh the models, if they find the field within another column.
    claims += [
        it for it in labelled if all(it[2] not in own for slot, own in holds.items() if slot != it[1].id)
    ]
    given = _assigned(claims, columns, domain)
    found = {}
    for slot, cells in columns.items():
        name = given.get(slot, "")
        share = shares.get((slot, name))
        found[slot] = Suggestion(
            name,
            tuple(it for it in holds.get(slot, ()) if it not in given.values()),
            all(_is_label(cell.text) for cell in cells),
            share and share * _confidence(name, pages),
        )
    return found


def _confidence(name: str, pages: Sequence[Opened]) -> float:
    return fmean(it.table.fields[name].confidence for it in pages if it.table and name in it.table.fields)


def field_meant(name: str, domain: Domain) -> str:
    """The domain's field that a name of the person's own seems to stand for, or ""."""
    if not name or name in domain.fields:
        return ""
    match = LabelMatcher(domain).field(name.replace("_", " "))
    near = get_close_matches(name.lower(), domain.fields, 1, 0.8)
    return near[0] if near else match.name if match and match.score >= 0.9 else ""


def _some_cells(sheet: Sheet, heading: Heading) -> list[Cell]:
    cells = [cell for row in sheet.rows for cell in row.cells.get(heading.id, ())]
    return cells[:: len(cells) // _CELLS_JUDGED + 1]


def _guessed_values(page: Opened) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for record in page.guessed:
        for name, value in record.items():
            found.setdefault(name, set()).update(map(words_key, [*as_list(value), " ".join(as_list(value))]))
    return found


def _agreement(
    cells: Sequence[Cell], guessed: Sequence[dict[str, set[str]]], lists: Sequence[str]
) -> tuple[dict[str, float], dict[str, float]]:
    """The fields whose values the cells are, and those whose values they hold, each with its share."""
    equal, inside = Counter[str](), Counter[str]()
    judged = [cell for cell in cells if guessed[cell.page]]
    for cell in judged:
        key = words_key(cell.text)
        for name, values in guessed[cell.page].items() if key.strip() else ():
            # The models may have taken several values of one of `lists` for one text.
            equal[name] += key in values or (name in lists and any(key in value for value in values))
            inside[name] += any(value in key for value in values if value.strip())
    least = max(1, int(_ENOUGH * len(judged)))
    return (
        {name: count / len(judged) for name, count in equal.items() if count >= least},
        {name: count / len(judged) for name, count in inside.items() if count >= least},
    )


def _starts_names(cells: Sequence[Cell], guessed: Sequence[dict[str, set[str]]], domain: Domain) -> bool:
    """A name may go on in the next column, or be cut short."""
    keys = [(words_key(cell.text), guessed[cell.page].get(domain.name_field, ())) for cell in cells]
    starts = {key for key, names in keys if any(name.startswith(key) for name in names)}
    return len(starts) >= _ENOUGH * len(cells)


def _is_label(text: str) -> bool:
    return text.endswith(COLONS) or not words_key(text).strip()


def _label_among(before: Sequence[Heading], columns: dict[str, list[Cell]]) -> str:
    """The text of the last of these columns that has words, unless that is data."""
    for heading in reversed(before):
        cells = columns[heading.id]
        if cells and not heading.attribute and words_key(text := cells[0].text).strip():
            return text if heading.constant or len(cells) == 1 or _is_label(text) else ""
    return ""


def _by_label(
    cells: Sequence[Cell], label: str, matcher: LabelMatcher, domain: Domain
) -> Iterator[tuple[float, str]]:
    varies = len(cells) == 1 or len({cell.text for cell in cells}) > 1
    if label and (match := matcher.field(label)) and match.score >= 0.9 and (varies or _is_label(label)):
        if 2 * sum(match.name in normalise({match.name: it.text}, domain) for it in cells) > len(cells):
            yield 1 + match.score / 2, match.name
    elif _is_label(label) and 0 < len(words := label_words(label)) <= 3:
        yield 0.1, "_".join(words)[:40]


def _assigned(
    claims: list[tuple[float, Heading, str]], columns: dict[str, list[Cell]], domain: Domain
) -> dict[str, str]:
    given: dict[str, str] = {}
    seen: dict[str, set[str]] = {}
    for score, heading, name in sorted(claims, key=lambda claim: -claim[0]):
        texts = {cell.text for cell in columns[heading.id]}
        kind = domain.fields[name].kind if name in domain.fields else ""
        # A second author has a column of its own, and slots with one name give a list.
        further = (
            score > 2 and kind in _LISTS and not heading.attribute and not texts <= seen.get(name, set())
        )
        if heading.id not in given and (name not in seen or further):
            given[heading.id] = name
            seen.setdefault(name, set()).update(texts)
    return given
