"""Drift and repair on pages that are JSON or XML."""

import pytest

from olera_scrapy import Page, learn
from olera_scrapy.discovery.drift import Known, check
from olera_scrapy.discovery.proof import prove
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import LearnError
from tests.support.documents import BOOKS, PEOPLE, SHAPES, page_of, plain, row

DOMAIN = load_domain()


def listing(records, key="results"):
    return page_of({"count": 80, key: list(records)})


def renamed(**names):
    return lambda books: listing({names.get(key, key): it for key, it in plain(b).items()} for b in books)


OLD = renamed()
RULE = learn([OLD(BOOKS[:8])]).results
STORED = [normalise(it, DOMAIN) for it in RULE.extract(OLD(BOOKS))]


def health(page, stored=(), rule=RULE):
    return check(rule, page, rule.extract(page), DOMAIN, Known(stored, DOMAIN))


@pytest.mark.parametrize("shape", SHAPES)
def test_other_pages_of_a_shape_raise_no_alarm(shape):
    document = SHAPES[shape][0]
    rule = learn([page_of(document(BOOKS[:6]))]).results
    for books in (BOOKS[6:], BOOKS[7:8]):
        assert health(page_of(document(books)), STORED[:9], rule).status == "ok"
    assert health(page_of(document([])), STORED, rule).status == "empty"


@pytest.mark.parametrize(
    "change",
    [
        {"isbn": None, "year": None, "authors": []},
        {"isbn": None, "ean": BOOKS[0].isbn},
        {"title": PEOPLE[0], "authors": ["The Society of Antiquaries"]},
        {"error": "Nothing found", "price": 0},
    ],
    ids=str,
)
def test_unusual_records_raise_no_alarm(change):
    assert health(listing(plain(b) | change for b in BOOKS[:4])).status == "ok"


@pytest.mark.parametrize(
    "page",
    [
        page_of({"results": [], "others": list(map(plain, BOOKS))}),
        page_of({"title": "Too many requests", "detail": "Wait for 20 results", "status": 429}),
        Page("<h1>Down for maintenance</h1>"),
    ],
)
def test_an_answer_without_results_is_no_new_layout(page):
    assert health(page).status == "empty"


CHANGES = {
    "the list's key": lambda books: listing(map(plain, books), "items"),
    "the name's key": renamed(title="name"),
    "the author's key": renamed(authors="writers"),
    "the price's key": renamed(price="sale_price"),
    "swapped keys": renamed(title="authors", authors="title"),
    "a wrapper": lambda books: listing({"attributes": plain(b)} for b in books),
    "rows": lambda books: listing(map(row, books)),
    "authors as objects": lambda books: listing(
        plain(b) | {"authors": [{"fullName": it} for it in b.authors]} for b in books
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_noticed_and_repaired(change):
    pages = [CHANGES[change](BOOKS[:6]), CHANGES[change](BOOKS[6:])]
    assert [health(pages[0], stored).status for stored in ((), STORED)] == ["drift", "drift"]
    repair = prove(RULE, pages, [], DOMAIN, STORED)
    assert [normalise(it, DOMAIN) for page in pages for it in repair.extractor.extract(page)] == STORED


def test_a_column_that_is_put_into_unnamed_rows_is_noticed():
    rule = learn([listing(map(row, BOOKS))]).results
    pages = [listing([7, *row(b)] for b in books) for books in (BOOKS[:6], BOOKS[6:])]
    assert health(pages[0], rule=rule).status == "drift"
    repair = prove(rule, pages, [], DOMAIN, STORED)
    assert [normalise(it, DOMAIN) for it in repair.extractor.extract(pages[1])] == STORED[6:]


def test_a_repair_keeps_what_was_taught():
    rule = learn([OLD(BOOKS)], {"title": BOOKS[3].title, "author": BOOKS[3].authors, "shelf": "4"}).results
    pages = [renamed(authors="writers")(books) for books in (BOOKS[:6], BOOKS[6:])]
    stored = [normalise(it, DOMAIN) for it in rule.extract(OLD(BOOKS))]
    assert prove(rule, pages, [], DOMAIN, stored).extractor.extract(pages[0]) == rule.extract(OLD(BOOKS[:6]))


def test_swapped_keys_are_not_repaired_without_known_records():
    pages = [CHANGES["swapped keys"](books) for books in (BOOKS[:6], BOOKS[6:])]
    with pytest.raises(LearnError):
        prove(RULE, pages, [], DOMAIN, [])
