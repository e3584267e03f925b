"""The fast recurrences against plain ones, written as the paper has them."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy.wrapper.alignment import MATCH, SPACE, align, instance, occurrences
from olera_scrapy.wrapper.learn.drill_down import aligned_drill
from olera_scrapy.wrapper.learn.generalise import generalise
from olera_scrapy.wrapper.signature import Column
from olera_scrapy.wrapper.symbols import Symbol

patterns, texts = st.text("abc", min_size=1, max_size=6), st.text("abc", max_size=25)


def scores(pattern, text):
    rows = [[MATCH if ours == theirs else -MATCH for theirs in text] for ours in pattern]
    return np.array(rows, dtype=np.int64).reshape(len(pattern), len(text))


def equation_2(matrix, delete, insert):
    rows, width = matrix.shape
    table = [[-insert[0] * j for j in range(width + 1)]]
    for i in range(rows):
        row = [table[i][0] - delete[i]]
        for j in range(width):
            row.append(max(table[i][j] + matrix[i, j], table[i][j + 1] - delete[i], row[j] - insert[i + 1]))
        table.append(row)
    return table[-1]


def equation_3(pattern, optional, text):
    row = [0] * (len(text) + 1)
    for token, gap in zip(pattern, optional, strict=True):
        row = [
            max(row[j - 1] if j and text[j - 1] == token else -np.inf, row[j] if gap else -np.inf) + MATCH
            for j in range(len(text) + 1)
        ]
    return max(row) > 0


def test_two_spaces_are_cheaper_than_a_mismatch():
    assert MATCH > 2 * SPACE
    assert align(scores("axb", "ayb"), [SPACE] * 3, [SPACE] * 4).pairs == [0, None, 2]


@given(st.integers(1, 6), st.integers(0, 12), st.data())
def test_the_alignment_is_optimal_and_its_pairs_add_up_to_its_score(rows, width, data):
    def numbers(count, least):
        return data.draw(st.lists(st.integers(least, 12), min_size=count, max_size=count))

    matrix = np.array(numbers(rows * width, -12), dtype=np.int64).reshape(rows, width)
    delete, insert = numbers(rows, 0), numbers(rows + 1, 0)
    assert align(matrix, delete, insert).score == equation_2(matrix, delete, insert)[-1]

    found = align(matrix, delete, [insert[0]] * (rows + 1))
    used = [j for j in found.pairs if j is not None]
    gains = [-delete[i] if j is None else matrix[i, j] for i, j in enumerate(found.pairs)]
    assert used == sorted(set(used))
    assert found.score == sum(gains) - insert[0] * (width - len(used))


@given(patterns, texts, st.data())
def test_an_instance_is_found_exactly_when_equation_3_finds_one(pattern, text, data):
    optional = data.draw(st.lists(st.booleans(), min_size=len(pattern), max_size=len(pattern)))
    found = instance(scores(pattern, text), optional)
    assert (found is not None) == equation_3(pattern, optional, text)
    if found and (used := [j for j in found.pairs if j is not None]):
        expression = "".join(token + "?" * gap for token, gap in zip(pattern, optional, strict=True))
        assert re.fullmatch(expression, text[used[0] : used[-1] + 1])


@given(patterns, texts)
def test_occurrences_hold_the_best_one_and_do_not_overlap(pattern, text):
    delete, least = [SPACE] * len(pattern), 0.5 * MATCH * len(pattern)
    found = occurrences(scores(pattern, text), delete, least)
    best = max(equation_2(scores(pattern, text), delete, [0, *delete]))
    assert max((it.score for it in found), default=None) == (best if best > least else None)
    used = [j for it in found for j in it.pairs if j is not None]
    assert used == sorted(set(used))
    assert all(it.score > least for it in found)


def test_every_approximate_occurrence_is_found():
    found = occurrences(scores("abcd", "abcd--abd--axbcd--ab"), [SPACE] * 4, 0.5 * MATCH * 4)
    assert [it.pairs for it in found] == [[0, 1, 2, 3], [6, 7, None, 8], [11, 13, 14, 15]]


def test_the_papers_three_strings_give_its_signature():
    first, *others = [tuple(Column(token) for token in string) for string in ("dtbtbt", "dtbt", "dtbat")]
    columns = generalise(first, others, listed=True)
    assert "".join(f"[{it.token}|-]" if it.optional else it.token for it in columns) == "dtb[a|-]t[b|-][t|-]"


@given(st.lists(patterns, min_size=1, max_size=5))
def test_every_aligned_string_is_an_instance_of_the_signature(strings):
    signature = aligned_drill([[Symbol(token) for token in string] for string in strings])
    expression = "".join(column.token + "?" * column.optional for column in signature)
    assert all(re.fullmatch(expression, string) for string in strings)


def test_similar_text_breaks_a_tie():
    def row(*texts):
        return tuple(it for text in texts for it in (Column("<br>"), Column(text=text, kind="words")))

    signature = generalise(row("Paperback", "Ships in a day"), [row("Ships in a week")], listed=False)
    assert [column.optional for column in signature if not column.token] == [True, False]
