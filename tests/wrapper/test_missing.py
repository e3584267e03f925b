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


def test_a_record_with_the_right_class_is_kept_however_little_it_has():
    def listing(*lacking):
        def item(number, title, author):
            rest = f"<p class=by>by <span>{author}</span></p><span class=price>$4.50</span>"
            return f"<li class=book><h3><a href=/b/{number}>{title}</a></h3>{rest * (number not in lacking)}</li>"

        return Page(f"<ul>{''.join(map(item, range(5), TITLES, AUTHORS))}</ul>")

    rule = learn([listing()], {"title": "Dune", "author": "Frank Herbert", "price": "$4.50"})
    found = rule.results.run(listing(1, 4))
    assert [record["title"] for record in found.records] == list(TITLES)
    assert (found.records[1], found.fallbacks) == ({"title": "Emma"}, 2)


@pytest.mark.parametrize("row", ["<div>{}: {}</div>", "<b>{}:</b> {}<br>"])
def test_labelled_rows_may_be_missing_or_in_any_order(row):
    labels = {"author": "Author", "format": "Binding", "publisher": "Publisher"}
    books = [
        {"author": author, "format": binding, "publisher": publisher}
        for author, (binding, _, publisher) in zip(AUTHORS, PIECES, strict=True)
    ]

    def listing(shown):
        return page(
            f"<div>{''.join(row.format(labels[n], v) for n, v in book.items())}</div>" for book in shown
        )

    rule = learn([listing(books)], {"title": "Dune", **books[0]})
    shown = [
        dict(list(book.items())[1:] if at % 2 else reversed(book.items())) for at, book in enumerate(books)
    ]
    assert rule.extract(listing(shown)) == [
        {"title": t, **book} for t, book in zip(TITLES, shown, strict=True)
    ]


def test_a_missing_paragraph_does_not_take_the_next_one_with_it():
    lines = [f"<p>by {author}</p><p>{row[2]}</p>" for author, row in zip(AUTHORS, PIECES, strict=True)]
    lines[2] = "<p>Macmillan</p>"
    rule = learn([page(lines)], {"title": "Dune", "author": "Frank Herbert", "publisher": "Ace Books"})
    assert rule.extract(page(lines))[2] == {"title": "Kim", "publisher": "Macmillan"}


def test_a_number_goes_with_its_unit_where_the_number_before_it_is_missing():
    lines = [f"<p>{row[2]}, {1950 + at}, {300 + at}pp.</p>" for at, row in enumerate(PIECES)]
    rule = learn(
        [page(lines)], {"title": "Dune", "publisher": "Ace Books", "published": "1950", "pages": "300"}
    )
    lines[1] = "<p>Penguin, 433pp.</p>"
    assert rule.extract(page(lines))[1] == {"title": "Emma", "publisher": "Penguin", "pages": "433"}


def test_an_old_price_does_not_join_the_price():
    lines = [f"<span class=price>${5 + at}.25</span>" for at in range(5)]
    lines[3] = f"<span class='price old'>$99.00</span> {lines[3]}"
    rule = learn([page(lines)], {"title": "Dune", "price": "$5.25"})
    assert rule.extract(page(lines))[3] == {"title": "Ulysses", "price": "$8.25"}
