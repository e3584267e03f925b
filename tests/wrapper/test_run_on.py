"""Markup inside a value, or beside it, that no training page had."""

import pytest

from tests.support.layouts import page_of
from tests.wrapper.test_lists import TRAINING, listing, record, taught

PLAIN = {"title": "Mort", "credit": "Terry Pratchett", "price": "$53.21"}


def card(title, credit, price):
    return (
        f"<li class=book><h3><a href=/b>{title}</a></h3><p class=author>by {credit}</p>"
        f"<p class=price>{price}</p></li>"
    )


def ordinary(book):
    return card(book.name, "; ".join(book.authors), f"${book.price}")


@pytest.fixture(scope="module")
def extractor():
    return taught([listing(ordinary, TRAINING, "<ul>{}</ul>")], record(TRAINING[0], "title credit price"))


def page_with(**odd):
    return page_of(f"<ul>{card(**PLAIN)}{card(**PLAIN | odd) * 6}</ul>")


@pytest.mark.parametrize(
    ("field", "html", "value"),
    [
        ("price", "$53<span class=pence>.21</span>", "$53.21"),
        ("price", "$1,053.<span class=minor>21</span>", "$1,053.21"),
        ("price", "$53<span class=cents>21</span>", "$53 21"),
        ("price", "<span class=sign>$</span>53.21", "$53.21"),
        ("price", "<span class=a>$</span><span class=b>53</span><span class=c>.21</span>", "$53.21"),
        ("price", "53,21 <span class=sign>€</span>", "53,21 €"),
        ("title", "Mort: <span class=subtitle>A Novel</span>", "Mort: A Novel"),
        (
            "title",
            "The Light That Failed and Other Tales: <small>A Novel</small>",
            "The Light That Failed and Other Tales: A Novel",
        ),
        ("title", "Barnaby<br>Rudge", "Barnaby Rudge"),
        ("title", "<span class=cap>T</span>ravels", "Travels"),
        ("credit", "<a href=/who>Ann Leckie</a> &amp; <a href=/who>Jo Walton</a>", "Ann Leckie & Jo Walton"),
        # These stand beside the value.
        ("price", "$53<span class=stock>3 left</span>", "$53"),
        ("price", "$53 <span class=off>20%</span>", "$53"),
        ("price", "$53.21<span class=stock>12</span>", "$53.21"),
        ("price", "$53<br>12", "$53"),
        ("price", "$53.21 <span class=rival>$60</span>", "$53.21"),
        ("title", "Mort<span class=badge>new</span>", "Mort"),
        ("title", "<span class=badge>New:</span> Mort", "Mort"),
        ("credit", "Terry Pratchett<br>Read by Nigel Planer", "Terry Pratchett"),
        ("credit", "Terry Pratchett <a href=/more>more by this author</a>", "Terry Pratchett"),
    ],
)
def test_a_value_takes_what_goes_on_with_it_and_no_more(extractor, field, html, value):
    assert extractor.extract(page_with(**{field: html})) == [PLAIN, *[PLAIN | {field: value}] * 6]


def test_records_of_one_shape_are_each_read_by_their_own_wording(extractor):
    prices = ["$53<span class=x>.21</span>", "$53<span class=x>(4)</span>"] * 5
    page = page_of(f"<ul>{''.join(card(**PLAIN | {'price': price}) for price in prices)}</ul>")
    assert [found["price"] for found in extractor.extract(page)] == ["$53.21", "$53"] * 5
