"""Records whose lines come and go: a line that is missing is not filled from its neighbour."""

from html import escape

import pytest

from tests.support.layouts import BOOKS, page_of
from tests.wrapper.test_lists import listing, taught

FORMS = ("Paperback", "Hardback", "Online resource")


def facts(book):
    """The first book has them all but the series, which no example names."""
    n = book.number
    lines = {
        "series": "Old Classics, vol. 3" * (n % 4 == 1),
        "author": book.authors[0] * (n % 5 != 2),
        "publisher": book.publisher * (n % 7 != 3),
        "year": str(book.year) * (n % 6 != 4),
        "form": FORMS[n % 3],
        "price": f"${book.price}" * (n % 8 != 5),
    }
    return {name: value for name, value in lines.items() if value}


def lines(pattern, around="{}", without=()):
    def item(book):
        own = (pattern.format(k, k.title(), escape(v)) for k, v in facts(book).items() if k not in without)
        return f"<div class=book><h3><a href=/b/{book.number}>{book.name}</a></h3>{around.format(''.join(own))}</div>"

    return item, {"author", "publisher", "year", "price"}.difference(without)


LAYOUTS = {
    "classes": lines("<span class={0}>{2}</span> "),
    "a shared class and their own": lines("<div class='line line-{0}'>{2}</div>"),
    "a shared class beside their own": lines("<div class='fact {0}'>{2}</div>"),
    "labels in the text": lines("{1}: {2}<br>"),
    "labels in one text": lines("{1}: {2} | ", "<p>{}</p>"),
    "bold labels": lines("<b>{1}:</b> {2}<br>"),
    "labels without a colon": lines("<li><span class=key>{1}</span> <span>{2}</span></li>", "<ul>{}</ul>"),
    "bold labels without a colon": lines("<p><strong>{1}</strong> {2}</p>"),
    "definitions": lines("<dt>{1}</dt><dd>{2}</dd>", "<dl>{}</dl>"),
    "rows": lines("<tr><td>{1}</td><td>{2}</td></tr>", "<table>{}</table>"),
    "link paths": lines("<a href='/{0}/x'>{2}</a><br>"),
    "bare lines": lines("{2}<br>", without=("series", "publisher", "form")),
    "bare paragraphs": lines("<p>{2}</p>", without=("series", "publisher", "form")),
    "bare lines with a stock phrase": lines("{2}<br>", without=("series", "publisher")),
    "bare pieces": lines("{2} | ", "<p>{}</p>", without=("series", "publisher", "form")),
}


def wanted(book, fields):
    return {"title": book.title} | {name: value for name, value in facts(book).items() if name in fields}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_list(layout):
    item, fields = LAYOUTS[layout]
    extractor = taught([listing(item, BOOKS[:10])], wanted(BOOKS[0], fields))
    assert extractor.extract(listing(item, BOOKS)) == [wanted(it, fields) for it in BOOKS]


@pytest.mark.parametrize("layout", [it for it in LAYOUTS if not it.startswith("bare")])
def test_detail_pages(layout):
    item, fields = LAYOUTS[layout]
    pages = [page_of(item(it)) for it in BOOKS]
    extractor = taught(pages[:2], wanted(BOOKS[0], fields), single=True)
    assert [extractor.extract(it) for it in pages] == [[wanted(it, fields)] for it in BOOKS]
