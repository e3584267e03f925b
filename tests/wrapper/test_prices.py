"""Prices that are split over elements, or that stand elsewhere when a book is on sale."""

import re
from functools import partial

import pytest

from olera_scrapy.domain.prices import parse_price
from tests.support.layouts import BOOKS, page_of
from tests.wrapper.test_lists import TRAINING, UNSEEN, listing, taught

SPLIT = [
    ("${}<sup>{}</sup>", "$"),
    ("<sup>$</sup>{}<sup>{}</sup>", "$"),
    ("$ {} <sup> {} </sup>", "$"),
    ("${}<span class=cents>{}</span>", "$"),
    ("<i>$</i><strong>{}</strong><small>{}</small>", "$"),
    ("<b>${}</b>{}", "$"),
    ("<div class=sign>$</div><div class=whole>{}</div><div class=cents>{}</div>", "$"),
    ("<span>$</span><span class=whole>{}<span class=point>.</span></span><span class=cents>{}</span>", "$"),
    ("{}<sup>€{}</sup>", "€"),
    ("{}<span>€</span><sup>{}</sup>", "€"),
    ("{},<sup>{}</sup> €", "€"),
    ("{}<sup>{}</sup> €", "€"),
    ("Only ${}<sup>{}</sup> each", "$"),
]


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize(("shape", "sign"), SPLIT)
def test_a_price_that_is_split_over_elements_is_taught_as_one_would_write_it(shape, sign, signed):
    def item(b):
        return f"<div class=book><h1>{b.name}</h1><div class=price>{shape.format(*b.price.split('.'))}</div></div>"

    example = {"title": BOOKS[0].title, "price": sign * signed + BOOKS[0].price}
    listed = taught([listing(item, TRAINING)], example).extract(listing(item, UNSEEN))
    single = taught([page_of(item(it)) for it in BOOKS[:3]], example)
    for found in (listed, [single.extract(page_of(item(it)))[0] for it in UNSEEN]):
        assert [parse_price(it["price"]) for it in found] == [it.price for it in UNSEEN]


def test_a_highlight_inside_a_number_does_not_part_it():
    def item(b):
        return f"<li><h3>{b.name}</h3><p>{b.year // 100}<b>{b.year % 100:02}</b></p></li>"

    example = {"title": BOOKS[0].title, "year": str(BOOKS[0].year)}
    found = taught([listing(item, TRAINING)], example).extract(listing(item, UNSEEN))
    assert [it["year"] for it in found] == [str(it.year) for it in UNSEEN]


OFFERS = {
    "del and ins": (
        "<p class=price>{now}</p>",
        "<p class=price><del>{old}</del> <ins>{now}</ins> <small>Save $5.00</small></p>",
    ),
    "struck, then bare": ("<p>{now}</p>", "<p><s>{old}</s> {now}</p>"),
    "struck afterwards": ("<p><b>{now}</b></p>", "<p><b>{now}</b> <s>{old}</s></p>"),
    "classes of their own": (
        "<div class=box><span class=regular>{now}</span></div>",
        "<div class=box><span class=old>{old}</span><span class=special>{now}</span></div>",
    ),
    "the usual class on the old price": (
        "<div class=box><span class=amount>{now}</span></div>",
        "<div class=box><span class='amount was'>{old}</span><strong class=deal>{now}</strong></div>",
    ),
    "struck by style": (
        "<div class=box><span>{now}</span></div>",
        "<div class=box><span style='text-decoration: line-through'>{old}</span> <b>{now}</b></div>",
    ),
    "wrapped twice": (
        "<div class=box><span class=regular-price><span class=price>{now}</span></span></div>",
        "<div class=box><p class=old-price><span class=label>Regular:</span> <span class=price>{old}</span></p>"
        "<p class=special-price><span class=label>Special:</span> <span class=price>{now}</span></p></div>",
    ),
    "a sign in its own element": (
        "<p class=price><bdi><span>$</span>{amount}</bdi></p>",
        "<p class=price><del><bdi><span>$</span>99.00</bdi></del> <ins><bdi><span>$</span>{amount}</bdi></ins></p>",
    ),
    "labels in the text": (
        "<p>Retail price: {now}<br></p>",
        "<p>Suggested price: <strike>{old}</strike><br><b>Club price: {now}</b><br></p>",
    ),
}


def on_sale(book):
    return book.number % 3 == 0


def offer(layout, book):
    price = OFFERS[layout][on_sale(book)].format(now=f"${book.price}", old="$99.00", amount=book.price)
    return f"<div class=book><h2>{book.name}</h2><p class=isbn>{book.isbn}</p>{price}<p class=post>$3.50</p></div>"


def offered(book, list_price):
    former = {"list_price": "$99.00"} if list_price and on_sale(book) else {}
    return {"title": book.title, "isbn": book.isbn, "price": f"${book.price}"} | former


@pytest.mark.parametrize(("example", "list_price"), [(0, True), (0, False), (1, False)])
@pytest.mark.parametrize("layout", OFFERS)
def test_a_list_gives_the_price_to_pay_whether_or_not_the_example_is_on_sale(layout, example, list_price):
    item = partial(offer, layout)
    extractor = taught([listing(item, TRAINING)], offered(BOOKS[example], list_price))
    assert extractor.extract(listing(item, UNSEEN)) == [offered(it, list_price) for it in UNSEEN]


@pytest.mark.parametrize(("example", "list_price"), [(0, True), (0, False), (1, False)])
@pytest.mark.parametrize("layout", [it for it in OFFERS if it != "labels in the text"])
def test_a_detail_page_gives_the_price_to_pay_likewise(layout, example, list_price):
    pages = [page_of(offer(layout, it)) for it in BOOKS]
    extractor = taught(pages[example : example + 4], offered(BOOKS[example], list_price), single=True)
    assert [extractor.extract(it) for it in pages[8:]] == [[offered(it, list_price)] for it in UNSEEN]


def test_a_record_without_a_price_is_not_given_its_postage():
    item = partial(offer, "del and ins")
    extractor = taught([listing(item, TRAINING)], offered(BOOKS[0], True))
    sold = re.sub("<p class=price>.*?</p>", "", item(BOOKS[10]))
    assert extractor.extract(page_of(item(BOOKS[9]) + sold))[1] == {
        "title": BOOKS[10].title,
        "isbn": BOOKS[10].isbn,
    }


def test_a_price_in_a_line_of_facts_is_told_from_the_other_numbers():
    def item(b):
        price = "out of print" if b.number == 10 else f"${b.price}" + " (20% off); 186 pages" * (b.number % 2)
        return f"<li><b>{b.name}</b><br>Northgate; {b.year}; {price}; ships soon</li>"

    found = taught([listing(item, TRAINING)], {"title": BOOKS[0].title, "price": f"${BOOKS[0].price}"})
    assert [it.get("price") for it in found.extract(listing(item, UNSEEN))] == [
        None if it.number == 10 else f"${it.price}" for it in UNSEEN
    ]
