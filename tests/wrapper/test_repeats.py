"""Fields with several values: as many are read as a record has, whatever the example had."""

import pytest

from olera_scrapy.domain.text import as_list
from tests.support.layouts import BOOKS, page_of
from tests.wrapper.test_lists import TRAINING, UNSEEN, listing, taught

PEOPLE = ["Mary Ellis", "John Carter", "Anne Holt", "Peter Vance", "Susan Reed", "David Marsh", "Emma Stone"]


def people(book):
    """One, two or three in training, and up to five later."""
    count = book.number % (3 if book in TRAINING else 5) + 1
    return [PEOPLE[(book.number + it) % len(PEOPLE)] for it in range(count)]


def each(pattern, between="", around="<p>{}</p>"):
    return lambda names: around.format(between.join(map(pattern.format, names)))


def in_prose(names):
    return "<p>by " + " and ".join(filter(None, (", ".join(names[:-1]), names[-1]))) + "</p>"


CREDITS = {
    "links like the title's": each("<a href='/shop/find?q={0}'>{0}</a>", ", ", "<br>by {}<br>"),
    "links, and an empty one": each("<a href=/a>{}</a>", " ", "<p>Author: <b>{} <a href=/a></a></b></p>"),
    "links with roles": each("<a href=/a>{}</a> (Author)", ", "),
    "links with roles in elements": each("<a href=/a>{}</a> <span class=role>Author</span>", ", "),
    "wrapped with roles": each("<span class=who><a href=/a>{}</a> <i>Author</i></span>", " "),
    "semicolons": each("{}", "; "),
    "slashes": each("{}", "/", "<em>{}</em>"),
    "after a label": each("{}", " ; ", "<p>Authors: {}</p>"),
    "prose": in_prose,
    "roles in the text": each("{} (Author)", ", "),
    "roles in brackets": each("{} [Verfasser]", "; "),
    "lines": each("{}", "<br>", "<div class=by>{}</div>"),
    "a row each": each(
        "<tr><th>Author:</th><td>{}</td></tr>", "", "<table>{}<tr><th>Form:</th><td>Book</td></tr></table>"
    ),
    "definitions": each("<dd>{}</dd>", "", "<dl><dt>Authors</dt>{}<dt>Form</dt><dd>Book</dd></dl>"),
    "items": each("<li>{}</li>", "", "<ul class=by>{}</ul>"),
}


def item(layout, book):
    credit = CREDITS[layout](people(book))
    title = f"<a href='/shop/find?id={book.number}'>{book.name}</a>"
    return f"<div class=book>{title}{credit}<p>Year: {book.year}</p></div>"


@pytest.mark.parametrize("example", [0, 1])
@pytest.mark.parametrize("layout", CREDITS)
def test_a_list_gives_every_author(layout, example):
    book = BOOKS[example]
    values = {"title": book.title, "author": people(book), "year": str(book.year)}
    extractor = taught([listing(lambda it: item(layout, it), TRAINING)], values)
    found = extractor.extract(listing(lambda it: item(layout, it), UNSEEN))
    assert [as_list(it.get("author")) for it in found] == [people(it) for it in UNSEEN]


@pytest.mark.parametrize("example", [0, 1])
@pytest.mark.parametrize("layout", CREDITS)
def test_a_detail_page_gives_every_author(layout, example):
    pages = [page_of(item(layout, it)) for it in BOOKS]
    values = {"title": BOOKS[example].title, "author": people(BOOKS[example])}
    extractor = taught(pages[example : example + 4], values, single=True)
    found = [extractor.extract(it)[0] for it in pages[8:]]
    assert [as_list(it.get("author")) for it in found] == [people(it) for it in UNSEEN]


def test_a_value_given_as_a_text_is_not_parted():
    extractor = taught(
        [listing(lambda it: item("semicolons", it), TRAINING)], {"title": BOOKS[0].title, "credit": PEOPLE[0]}
    )
    found = extractor.extract(listing(lambda it: item("semicolons", it), UNSEEN))
    assert [it["credit"] for it in found] == ["; ".join(people(it)) for it in UNSEEN]


@pytest.mark.parametrize("shape", ["<img src={}>", "<a href=/zoom><img src={}></a>", "<li><img src={}></li>"])
def test_every_picture_is_read(shape):
    def pictures(book):
        return [f"/photos/{book.number}-{it}.jpg" for it in range(len(people(book)))]

    def card(b):
        gallery = "".join(map(shape.format, pictures(b)))
        return f"<div class=book><h3>{b.name}</h3><ul>{gallery}</ul><img src=/cart.png></div>"

    extractor = taught([listing(card, TRAINING)], {"title": BOOKS[1].title, "image": pictures(BOOKS[1])})
    assert [as_list(it["image"]) for it in extractor.extract(listing(card, UNSEEN))] == [
        *map(pictures, UNSEEN)
    ]
