"""Sites whose records differ from the example in labels, tags or punctuation."""

from html import escape

import pytest

from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, Workbench, block_by_css, block_by_text, learn_extractor
from tests.support.layouts import BOOKS, page_of
from tests.wrapper.test_lists import TRAINING, UNSEEN, listing, record, taught


def odd(book):
    return book.number % 3 == 1


def offer(book):
    amount = "<bdi><span>$</span>{}</bdi>".format
    sale = f"<del>{amount('99.00')}</del> <ins>{amount(book.price)}</ins>"
    return f"<li><h2>{book.name}</h2><span class=price>{sale if odd(book) else amount(book.price)}</span>"


def imprint(book):
    city = ("London", "New York", "Oxford", "Boston", "Cape Town")[book.number * 3 % 5]
    return f"<li><a href=/b>{book.name}</a><br>{city} : {escape(book.publisher)}, {book.year}"


LISTS = {
    "two prices in one text": (
        lambda b: f"<li><h3>{b.name}</h3><p>Was $99.00 Now ${b.price}</p></li>",
        "title price",
    ),
    "a struck-out price in some records": (offer, "title price"),
    "a city before a colon": (imprint, "title publisher year"),
    "another label for the same thing": (
        lambda b: f"<div><h3>{b.name}</h3>{'Sale:' if odd(b) else 'Our price:'} <b>${b.price}</b></div>",
        "title price",
    ),
    "striped cells": (
        lambda b: "<tr><td class={0}>{1}<td class={0}>{2}".format(
            ("grey", "white")[b.number % 2], b.name, b.year
        ),
        "title year",
    ),
    "a blank line between records": (
        lambda b: f"{b.name}<br>{escape(b.publisher)}<br>${b.price}<br><br>",
        "title publisher price",
    ),
    "a label before the first tag": (
        lambda b: f"Title: <b>{b.name}</b><br>Price: ${b.price}<hr>",
        "title price",
    ),
    "people on lines of a plain cell": (
        lambda b: f"<tr><td>{b.isbn}<td>{b.credit('<br>')}<td>{b.year}",
        "isbn author year",
    ),
}

DETAILS = {
    "people in paragraphs of their own": (
        lambda b: f"<h2>{b.name}</h2><div>{b.credit('', '<p>{}</p>')}</div><p>{b.isbn}</p>",
        "title author isbn",
    ),
    "labelled lines that come and go": (
        lambda b: (
            f"<h2>{b.name}</h2><p>{'Series: Classics<br>' * (b.number % 2)}Publisher: {escape(b.publisher)}"
            f"<br>Year: {b.year}<br>ISBN: {b.isbn}</p>"
        ),
        "title publisher year isbn",
    ),
    "ids with a number": (
        lambda b: (
            f"<span id=ctl00_Title>{b.name}</span>{'<span id=ctl00_Sub>Sub</span>' * (b.number % 2)}"
            f"<span id=ctl00_Pub>{escape(b.publisher)}</span>{'<span id=ctl00_Imprint>Imprint</span>' * odd(b)}"
            f"<span id=ctl00_Year>{b.year}</span>"
        ),
        "title publisher year",
    ),
    "the same labels in a second template": (
        lambda b: (
            "<table class=own><tr><td><font>{}</font><tr><td><b>Publisher:</b><td>{}<tr><td><b>Year:</b><td>{}</table>"
            if b.number % 3 == 2
            else "<div id=book><h1>{}</h1><dl><dt>Publisher:<dd>{}<dt>Year:<dd>{}</dl></div>"
        ).format(b.name, escape(b.publisher), b.year),
        "title publisher year",
    ),
    "a price under another label": (
        lambda b: (
            f"<h1>{b.name}</h1><table><tr><td>{'Was:<td>$99.00<tr><td>Sale:' if odd(b) else 'Our price:'}"
            f"<td><b class=pay>${b.price}</b></table>"
        ),
        "title price",
    ),
}


@pytest.mark.parametrize("example", [0, 4])
@pytest.mark.parametrize("layout", LISTS)
def test_a_list_is_read_whatever_its_records_vary_in(layout, example):
    item, fields = LISTS[layout]
    extractor = taught([listing(item, TRAINING, "<h2>Hits</h2>{}")], record(BOOKS[example], fields))
    assert extractor.extract(listing(item, UNSEEN, "<h2>Hits</h2>{}")) == [
        record(it, fields) for it in UNSEEN
    ]


@pytest.mark.parametrize("layout", DETAILS)
def test_a_detail_page_is_read_whatever_the_pages_vary_in(layout):
    item, fields = DETAILS[layout]
    pages = [page_of(item(book), f"{book.name} - Shop") for book in BOOKS]
    extractor = taught(pages[:5], record(BOOKS[0], fields))
    assert [extractor.extract(page) for page in pages[8:]] == [[record(it, fields)] for it in UNSEEN]


def test_a_label_that_stands_beside_the_examples_in_some_record_is_no_other_name_for_it():
    def item(b):
        publisher = f"<p>Publisher: <b>{escape(b.publisher)}</b></p>" * (not odd(b))
        return f"<div><h3>{b.name}</h3>{publisher}{'<p>Series: <b>Old Classics</b></p>' * (b.number % 3 > 0)}</div>"

    extractor = taught([listing(item, TRAINING)], record(BOOKS[0], "title publisher"))
    assert extractor.extract(listing(item, UNSEEN)) == [
        record(it, "title" if odd(it) else "title publisher") for it in UNSEEN
    ]


def test_a_value_that_the_example_has_twice_is_read_where_every_record_has_it():
    def item(b):
        link = f'href="/item/{b.number}?a=1&copy=2"'
        more = f"<span><a {link}>More</a></span>" * (b.number % 4 == 0)
        return f'<li><a class="t"{link}>{b.name}</a>{more}<p>{b.year}</p></li>'

    extractor = taught([listing(item, TRAINING)], record(BOOKS[0], "title year url"))
    assert extractor.extract(listing(item, UNSEEN)) == [record(it, "title year url") for it in UNSEEN]


@pytest.mark.parametrize("typed", [".", " "])
@pytest.mark.parametrize(
    "shape", ["${}<sup>{}</sup>", "$<span class=whole>{}</span><span class=cents>{}</span>"]
)
def test_raised_cents_stay_apart_from_the_whole_amount(shape, typed):
    def item(b):
        return f"<li><h3>{b.name}</h3><p>{shape.format(*b.price.split('.'))}</p></li>"

    example = {"title": BOOKS[0].title, "price": "$" + BOOKS[0].price.replace(".", typed)}
    found = taught([listing(item, TRAINING)], example).extract(listing(item, UNSEEN))
    assert [it["price"] for it in found] == ["$" + it.price.replace(".", " ") for it in UNSEEN]


@pytest.mark.parametrize("badge", ["Language: {}", "{}"])
def test_a_badge_above_a_value_is_not_its_label(badge):
    def page(b, language):
        return page_of(
            f"<h1>{b.name}</h1><div class=about><p><span class=label>{badge.format(language)}</span></p></div>"
            f"<div class=ids><p><a class=btn href=/isbn/{b.isbn}>ISBN</a></p></div>"
        )

    extractor = taught([page(it, "English") for it in BOOKS[:3]], record(BOOKS[0], "title isbn"))
    assert extractor.extract(page(BOOKS[9], "Spanish")) == [record(BOOKS[9], "title isbn")]


def test_the_point_after_a_title_is_no_part_of_the_next_piece():
    page = Page("<ul>" + "<li><i>Emma</i>. Penguin, 1976</li>" * 3)
    bench = Workbench([page]).enclose(*block_by_css(page, "li"))
    cells = bench.drill_down(bench.sheets[0].headings[1].id).sheets[0].rows[0].cells
    assert [it[0].text for it in cells.values()][2:] == ["Penguin", "1976"]


def test_brackets_inside_a_value_do_not_cut_it():
    def item(b, publisher=None):
        return f"<li><b>{b.name}</b> by {b.credit('; ')} ({publisher or escape(b.publisher)}, {b.year})</li>"

    extractor = taught([listing(item, TRAINING)], record(BOOKS[0], "title credit publisher year"))
    assert extractor.extract(page_of(item(BOOKS[10], "Puffin (UK)"))) == [
        record(BOOKS[10], "title credit year") | {"publisher": "Puffin (UK)"}
    ]


def test_the_rows_of_a_search_form_are_no_records():
    rows = "".join(f"<tr><td><b>{it.name}</b></td><td>${it.price}</td></tr>" for it in BOOKS[:3])
    form = "<tr><td><b>Written by</b></td><td><input name=a><br><select></select></td></tr>"
    page = page_of(f"<form><table>{form}</table></form><table class=hits>{rows}</table>")
    bench = Workbench([page]).enclose(*block_by_css(page, ".hits tr"))
    assert len(bench.sheets[0].rows) == 3


def test_the_label_scheme_spares_the_commas_in_a_value():
    page = Page("<ul>" + "<li>Author: Eliot, George | ISBN: 15555 | 10:30</li>" * 3)
    bench = Workbench([page]).enclose(*block_by_css(page, "li"))
    cells = bench.drill_down(bench.sheets[0].headings[0].id).sheets[0].rows[0].cells
    assert [it[0].text for it in cells.values()][1:] == ["Author", "Eliot, George", "ISBN", "15555", "10:30"]


def test_the_first_of_records_that_start_with_text_can_be_enclosed():
    page = listing(lambda b: f"{b.name} <i>{b.year}</i><br>", BOOKS[:9], "<h2>Hits</h2>{}")
    bench = Workbench([page]).enclose(*block_by_text(page, BOOKS[0].title, str(BOOKS[0].year)))
    bench = bench.name(bench.sheets[0].headings[0].id, "title")
    assert bench.extractor.extract(page) == [{"title": it.title} for it in BOOKS[:9]]


def test_the_cells_of_preformatted_records_know_their_place_on_the_page():
    page = listing(lambda b: f"{b.name:<70}{b.year}\n", TRAINING, "<pre>\n{}</pre>")
    extractor = learn_extractor([page], [Example(record(BOOKS[0], "title year"))])
    bench = Workbench([page], extractor).add_page(page)
    shown = [page.html[slice(*cells[0].span)] for cells in bench.sheets[0].rows[3].cells.values()]
    assert shown == [BOOKS[3].title, str(BOOKS[3].year)]
