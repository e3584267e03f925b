"""A missing field is absent from its own record, and shifts no other."""

import pytest

from olera_scrapy import Page, learn, load_rule

TITLES = ("Dune", "Emma", "Kim", "Ulysses", "Beloved")
AUTHORS = ("Frank Herbert", "Jane Austen", "Rudyard Kipling", "James Joyce", "Toni Morrison")
PIECES = (
    ("Paperback", "2nd ed.", "Ace Books"),
    ("Hardcover", "3rd ed.", "Penguin"),
    ("Paperback", "1st ed.", "Macmillan"),
    ("Hardcover", "4th ed.", "Faber"),
    ("Paperback", "10th ed.", "Knopf"),
)
FIELDS = ("format", "edition", "publisher")


def page(lines):
    items = (
        f"<li><h3>{title}</h3>{line}<b>$9.99</b></li>" for title, line in zip(TITLES, lines, strict=False)
    )
    return Page(f"<h1>Results</h1><ul>{''.join(items)}</ul>")


def joined(rows, separator):
    return page(f"<p>{separator.join(filter(None, row))}</p>" for row in rows)


def records(rows, names):
    return [
        {"title": title} | {name: it for name, it in zip(FIELDS, row, strict=True) if it and name in names}
        for title, row in zip(TITLES, rows, strict=False)
    ]


def without_edition(*numbers):
    return [(a, "" if number in numbers else b, c) for number, (a, b, c) in enumerate(PIECES)]


@pytest.mark.parametrize("separator", [" | ", ", "])
@pytest.mark.parametrize("names", [FIELDS, ("format", "publisher")])
@pytest.mark.parametrize("lacking", [(), (2, 4)])
def test_a_missing_middle_piece_shifts_nothing(separator, names, lacking, tmp_path):
    training, unseen = without_edition(*lacking), without_edition(1, 3)
    learn([joined(training, separator)], records(training, names)[0]).save(tmp_path / "rule.toml")
    assert load_rule(tmp_path / "rule.toml").extract(joined(unseen, separator)) == records(unseen, names)


def test_a_piece_that_the_example_lacks_stays_behind_its_bar():
    rows, names = without_edition(0, 2), ("format", "publisher")
    rule = learn([joined(rows, " | ")], records(rows, names)[0])
    assert rule.extract(joined(PIECES, " | ")) == records(PIECES, names)


def test_a_paragraph_without_the_leading_word_is_something_else():
    rule = learn([page(f"<p>by {it}</p>" for it in AUTHORS)], {"title": "Dune", "author": "Frank Herbert"})
    lines = ["<p>Illustrated edition</p>", "<p>Large print</p><p>By Ann Lee</p>", "<p>Edited by Bo Li</p>"]
    assert [it.get("author") for it in rule.extract(page(lines))] == [None, "Ann Lee", "Bo Li"]
