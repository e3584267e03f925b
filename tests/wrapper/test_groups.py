"""Nested groups, learned from a page that shows little of the nesting."""

import pytest

from olera_scrapy import Page, learn

BOOKS = [("Dune", "1965"), ("Emma", "1815"), ("Kim", "1901"), ("Ulysses", "1922"), ("Beloved", "1987")]
LAYOUTS = {
    "bare": ("<h2>{}</h2><ul>{}</ul>", "<li><a href=/b>{}</a> ({})"),
    "wrapped": ("<div class=shelf><h2>{}</h2><ul>{}</ul></div>", "<li><a href=/b>{}</a> <i>{}</i></li>"),
    "definitions": ("<dl><dt><b>{}</b>{}</dl>", "<dd><a href=/b>{}</a> <i>{}</i>"),
}
TRAINING = {
    "one group": {"Old": BOOKS[:3]},
    "one item in the example": {"Old": BOOKS[:1], "New": BOOKS[1:3], "Odd": BOOKS[3:]},
}


def page(layout, groups):
    group, item = LAYOUTS[layout]
    body = (group.format(name, "".join(item.format(*it) for it in books)) for name, books in groups.items())
    return Page(f"<h1>Shop</h1><div>{''.join(body)}</div><p>Contact</p>")


def record(name, books):
    title, year = books[0] if len(books) == 1 else map(list, zip(*books, strict=True))
    return {"shelf": name, "title": title, "year": year}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("training", TRAINING.values(), ids=list(TRAINING))
def test_every_group_is_read_with_all_its_items(layout, training):
    rule = learn([page(layout, training)], record("Old", training["Old"]))
    groups = {"Rare": BOOKS[:4], "Signed": BOOKS[4:], "Used": BOOKS[1:3]}
    assert rule.extract(page(layout, groups)) == [record(*it) for it in groups.items()]
