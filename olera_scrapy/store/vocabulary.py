"""The words that books have held, outside their long texts: what a mistyped word may have meant.

No word is taken out again, for whatever is found here is then looked for in the index.
"""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import Connection

from olera_scrapy.store.sql import is_sqlite, rows, rows_in, run

_SELECT = "SELECT word, prefix FROM search_words WHERE"
_LAST = "\U0010ffff"
_MOST_ALIKE = 40

Known = dict[str, list[str]]
"""Words, each with the prefixes of the fields that have it."""


def add_words(connection: Connection, books: Iterable[str], added: set[str]) -> None:
    """Add the words among these books' terms, but for those that were `added` before."""
    terms = set(" ".join(books).split()) - added
    parts = (term.rpartition("_") for term in terms)
    found = [(word, field + "_", word[::-1]) for field, _, word in parts if field and not word.isdecimal()]
    added.update(field + word for word, field, _ in found)
    if is_sqlite(connection):
        run(connection, "INSERT OR IGNORE INTO search_words VALUES (?, ?, ?)", found)
    elif found:
        columns = ", ".join(["string_to_array(?, ' ')"] * 3)
        sql = f"INSERT INTO search_words SELECT * FROM unnest({columns}) ON CONFLICT DO NOTHING"
        run(connection, sql, [tuple(map(" ".join, zip(*found, strict=True)))])


def known(connection: Connection, words: Iterable[str]) -> Known:
    return _grouped(rows_in(connection, f"{_SELECT} word IN (?)", words))


def alike(connection: Connection, word: str, prefixes: Iterable[str], bold: bool) -> Known:
    """The words of these fields that one slip, or two in a long word, would make into `word`. The nearest first.

    Be `bold` where other words will tell which is meant: shorter words then have as many slips.
    A slip leaves the beginning or the end of a word as it was, unless it swaps the letters between them.
    """
    from rapidfuzz import process
    from rapidfuzz.distance import OSA, JaroWinkler

    swapped = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1))
    found, wanted = known(connection, swapped), set(prefixes)
    slips = sum(len(word) >= length for length in ((3, 6) if bold else (4, 8)))
    if slips:
        kept = min(len(word) // 2, 3)
        ends = [("word", word[: 2 if slips > 1 else kept]), ("backwards", word[::-1][:kept])]
        for column, end in ends:
            sql = f"{_SELECT} {column} BETWEEN ? AND ? AND length({column}) BETWEEN ? AND ?"
            found |= _grouped(rows(connection, sql, end, end + _LAST, len(word) - slips, len(word) + slips))
    close = process.extract(word, list(found), scorer=OSA.distance, score_cutoff=slips or 1, limit=None)
    ranked = sorted(
        (far, JaroWinkler.distance(word, other), other)
        for other, far, _ in close
        if far and wanted.intersection(found[other])
    )
    nearest = [other for far, _, other in ranked[:_MOST_ALIKE] if bold or far == ranked[0][0]]
    return {other: sorted(wanted.intersection(found[other])) for other in nearest}


def _grouped(found: Iterable[tuple[str, str]]) -> Known:
    grouped = defaultdict(list)
    for word, prefix in found:
        grouped[word].append(prefix)
    return dict(grouped)
