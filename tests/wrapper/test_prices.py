"""Prices that are split over elements, or that stand elsewhere when a book is on sale."""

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
