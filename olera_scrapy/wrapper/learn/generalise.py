"""From the records found to one signature, by multiple string alignment."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from rapidfuzz import fuzz, process

from olera_scrapy.domain.text import squeeze
from olera_scrapy.html.images import attribute_or_picture
from olera_scrapy.html.markup import folded_text
from olera_scrapy.html.nesting import nest
from olera_scrapy.wrapper.alignment import MAX, Pairs, align, align_many
from olera_scrapy.wrapper.effort import spend
from olera_scrapy.wrapper.extract.picks import is_emphasis
from olera_scrapy.wrapper.extract.reader import BlockMatch
from olera_scrapy.wrapper.learn.first_signature import PlacedExample, column_of
from olera_scrapy.wrapper.scoring import Scorer, same_label
from olera_scrapy.wrapper.signature import MAX_COLUMNS, Column, Signature, names_in
from olera_scrapy.wrapper.symbols import TEXT, Symbol, is_outdated, kind_of, tag_symbol

MOST_ROWS = 60
_FINE = 20
"""Scores are multiplied by this, so that the similarity of texts only ever breaks ties."""


def row_of(match: BlockMatch) -> Signature:
    """The tokens of a record that was found."""
    row = []
    for token in match.plan.fit.kept:
        place = match.plan.places[token]
        part = match.parts[place]
        if place % 2:
            row.append(column_of(tag_symbol(part)))
        else:
            text = folded_text(part)
            row.append(column_of(Symbol(TEXT, match.reader.vocabulary.cues(text), text, kind_of(text))))
    return tuple(row)


def sample(matches: Sequence[BlockMatch]) -> list[BlockMatch]:
    """Enough records to generalise from: one of each shape, then an even spread."""
    shapes = list({id(match.plan): match for match in matches}.values())
    shapes = shapes[:: len(shapes) // (MOST_ROWS // 2) + 1]
    spread = matches[:: len(matches) // MOST_ROWS + 1]
    chosen = {id(match): match for match in (*spread, *shapes)}
    return sorted(chosen.values(), key=lambda match: -match.plan.fit.similarity)


def generalise(
    signature: Signature, rows: Sequence[Signature], *, proven: int = 0, listed: bool
) -> Signature:
    """Loosen a signature until the rows are instances of it. It counts as `proven` rows itself."""
    known: dict[tuple[object, ...], Pairs] = {}
    scorers: dict[int, Scorer] = {}

    def pair(columns: list[list[Column | None]], row: Sequence[Column]) -> Pairs:
        spend(4 * (len(columns) + len(row)))
        shape = (len(columns), *(_shape(column) for column in row))
        if len(columns) not in scorers:
            scorers[len(columns)] = Scorer(tuple(map(_representative, columns)), not listed)
        if shape not in known:
            known[shape] = _pair(scorers[len(columns)], row, listed)
        return known[shape]

    columns = align_many([signature, *rows], pair)
    if len(columns) > MAX_COLUMNS:
        return generalise(signature, rows[: len(rows) // 2], proven=proven, listed=listed)
    names = set(names_in(signature))
    summaries = [_summary(column, proven, names) for column in columns]
    return tuple(
        replace(column, label=False) if column.label and _is_prefix(columns, summaries, index) else column
        for index, column in enumerate(summaries)
    )


def _is_prefix(columns: list[list[Column | None]], summaries: list[Column], label: int) -> bool:
    """Whether most records have the value with no text at all in the label's place, as with "Sale:"."""
    slot = next((i for i in range(label + 1, len(columns)) if summaries[i].slots), label)
    before = [column for column in columns[max(0, label - 1) : slot] if not _representative(column).token]
    rows = range(1, len(columns[slot]))
    bare = sum(bool(columns[slot][row]) and not any(column[row] for column in before) for row in rows)
    return bare >= max(2, 0.6 * len(rows))


def _shape(column: Column) -> tuple[object, ...]:
    marks = frozenset(mark for mark in column.marks if not mark.startswith(("href", "#")))
    return column.token, marks, column.kind, column.kind == "label" and column.text


def _representative(members: list[Column | None]) -> Column:
    column = next(member for member in members if member)
    return replace(column, optional=True) if None in members else column


def _pair(scorer: Scorer, row: Sequence[Column], listed: bool) -> Pairs:
    symbols = [column.symbol for column in row]
    tree = nest([symbol.token for symbol in symbols])
    scores = scorer.scores(symbols, tree)
    ours, theirs = [column.text for column in scorer.signature], [symbol.text for symbol in symbols]
    similar = process.cdist(ours, theirs, scorer=fuzz.QRatio, dtype=np.int64) * (_FINE // 2) // 100
    insert = [MAX if listed else _FINE, *[_FINE] * len(ours)]
    found = align(scores * _FINE + similar, [cost * _FINE for cost in scorer.delete], insert)
    return scorer.kept_together(found.pairs, tree, scores)


def _summary(members: list[Column | None], proven: int, names: set[str]) -> Column:
    old, rows = members[0], members[1:]
    present = [member for member in rows if member] + ([old] * proven if old else [])
    column = old or present[0]
    optional = column.optional or old is None or None in rows
    for member in filter(None, rows):
        # A further example brings the fields that the first one lacks.
        if new := tuple(it for it in member.slots if names.isdisjoint(names_in((Column(slots=(it,)),)))):
            cues = member.marks if column.token == TEXT and not column.slots else column.marks
            column = replace(column, slots=(*column.slots, *new), text="", marks=cues)
        if member.repeat or (member.label and same_label(column.text, member.text)):
            column = replace(
                column, repeat=column.repeat or member.repeat, label=column.label or member.label
            )
    if not present:
        return replace(column, optional=optional)
    if column.token != TEXT:
        if old and is_outdated(old.symbol):
            return replace(column, optional=optional)
        shared = (it for it in column.marks if sum(it in row.marks for row in present) >= 0.7 * len(present))
        return replace(column, optional=optional, marks=frozenset(shared))
    same = sum(same_label(column.text, member.text) for member in present)
    constant = same >= 0.6 * len(present) and (same > 1 or len(rows) + proven == 1 or column.kind == "label")
    agreed = sum(member.kind == column.kind for member in present) >= 0.9 * len(present)
    # A price that is split over elements is seen here by its first part only.
    agreed = agreed or (bool(column.slots) and column.kind == "price")
    return replace(
        column,
        optional=optional,
        marks=column.marks if column.slots else frozenset(),
        text=column.text if constant or column.label else "",
        kind=column.kind if agreed or column.label else "",
    )


def with_samples(example: PlacedExample, matches: Sequence[BlockMatch]) -> PlacedExample:
    """The example, with what other records show about its slots."""
    samples: defaultdict[tuple[int, str], list[str]] = defaultdict(list)
    for match in matches:
        for pick, (reader, start, end) in zip(match.plan.fit.picks, match.plan.steps, strict=True):
            if reader.slot.drill or not reader.slot.attribute:
                name, html = reader.slot.attribute, "".join(match.parts[start:end])
                text = squeeze(attribute_or_picture(match.parts[start], name)) if name else folded_text(html)
                samples[pick.column, name].append(text)
    return replace(example, samples=samples)


def highlighted_fields(matches: Sequence[BlockMatch]) -> frozenset[str]:
    """The fields whose emphasis in the example is a highlight: in other records, text goes on beside it."""
    if not matches:
        return frozenset()
    scorer = matches[0].reader.scorer
    names: set[str] = set()
    for index, column in enumerate(scorer.signature):
        parent = scorer.nesting.parents[index]
        if (
            column.token == TEXT
            and column.slots
            and parent > 0
            and is_emphasis(scorer.signature[parent].symbol)
        ):
            edges = ((parent, -1), (scorer.nesting.ends[parent], 1))
            if 4 * sum(any(_text_beside(match, *edge) for edge in edges) for match in matches) >= len(
                matches
            ):
                names.update(names_in((column,)))
    return frozenset(names)


def _text_beside(match: BlockMatch, column: int, step: int) -> bool:
    pairs, places = match.plan.fit.pairs, match.plan.places
    if (token := pairs[column]) is None or not 0 <= token + step < len(places) or token + step in pairs:
        return False
    place = places[token + step]
    return place % 2 == 0 and kind_of(folded_text(match.parts[place])) not in ("sign", "label")
