"""Later passes, which know the catalogue."""

import random
from functools import cache

import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.planner import Planner
from tests.support.catalogue_site import FOUR_BOXES, Crawl, Site, made_up_books

BOOKS = made_up_books(1200, seed=3)
STOCK = 600
SOLD = {"title": ""}


@cache
def first_pass() -> Crawl:
    return Crawl({"form": Site(BOOKS[:STOCK], cap=60)}, Planner(load_domain(), thorough=True)).run()


def later_pass(books, known, **habits) -> Crawl:
    crawl = Crawl({"form": Site(books, **{"cap": 60} | habits)})
    for key, record in known.items():
        crawl.planner.know(key, record, earlier=True)
    return crawl


def restocked(books, sold, added, seed=0):
    gone = random.Random(seed).sample([key for key, book in enumerate(books) if book is not SOLD], sold)
    return [*(SOLD if key in gone else book for key, book in enumerate(books)), *BOOKS[len(books) :][:added]]


def unseen(crawl, books, keys):
    return [key for key in keys if books[key] is not SOLD and key not in crawl.seen]


@pytest.mark.parametrize(
    "habits",
    [
        {},
        {"order": "random", "totals": "none"},
        {"dimensions": FOUR_BOXES},
        {"min_length": 4, "totals": "capped"},
        {"searched": {"q": ["author"]}},
    ],
    ids=str,
)
def test_a_later_pass_sees_the_known_records_again_and_most_new_ones(habits):
    first, books = first_pass(), restocked(BOOKS[:STOCK], 12, 18)
    second = later_pass(books, first.seen, **habits).run()
    assert len(unseen(second, books, first.seen)) <= 2
    assert len(unseen(second, books, range(STOCK, len(books)))) <= 7
    assert len(second.steps) < (0.9 if "searched" in habits else 0.65) * len(first.steps)
    assert second.planner.stop_reason == "saturated"


def test_it_goes_on_when_much_of_the_stock_is_new():
    books = restocked(BOOKS[:STOCK], 450, 450)
    second = later_pass(books, first_pass().seen).run()
    assert len(unseen(second, books, range(len(books)))) < 0.03 * STOCK


def test_what_is_missed_does_not_pile_up_from_night_to_night():
    books, known = BOOKS[:STOCK], first_pass().seen
    for night in range(2, 11):
        books = restocked(books, 20, 20, night)
        crawl = later_pass(books, known).run()
        known = crawl.seen
        assert len(crawl.steps) < 0.65 * len(first_pass().steps)
    assert len(unseen(crawl, books, range(len(books)))) < 0.035 * STOCK


def test_a_later_pass_that_is_replayed_costs_no_more():
    books, known = restocked(BOOKS[:STOCK], 30, 18), first_pass().seen
    whole = later_pass(books, known).run()
    for cut in (60, len(whole.steps) - 10):
        resumed = later_pass(books, known)
        for step in whole.steps[:cut]:
            resumed.fetch(step)
        assert not unseen(resumed.run(), books, known)
        assert len(set(resumed.steps)) == len(resumed.steps) < 1.1 * len(whole.steps)
