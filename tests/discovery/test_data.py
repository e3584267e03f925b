"""Rules for JSON and XML, with no example and with one."""

import pytest

from olera_scrapy import Page, learn
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import LearnError
from olera_scrapy.wrapper import parse_rule, reads_data, record_objects
from tests.support.documents import BOOKS, HOUSES, PEOPLE, SHAPES, STAMP, TITLES, page_of, plain

DOMAIN = load_domain()


def read(rule, page, domain=DOMAIN):
    return [normalise(it, domain, page.url) for it in parse_rule(rule.dumps(), "rule").results.extract(page)]


def assert_reads(rule, shape, books, fields):
    records = read(rule, page_of(SHAPES[shape][0](books)))
    assert [{name: it.get(name) for name in fields if name in books[0].record} for it in records] == [
        {name: value for name, value in it.record.items() if name in fields} for it in books
    ]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_fields_of_a_shape_are_found_and_read_on_other_pages(shape):
    document, fields = SHAPES[shape]
    rule = learn([page_of(document(BOOKS[:8]))])
    assert sorted(rule.results.fields) == sorted(fields.split())
    assert_reads(rule, shape, BOOKS[8:], fields.split())
    assert_reads(rule, shape, BOOKS[1:2], fields.split())


@pytest.mark.parametrize("shape", SHAPES)
def test_one_example_as_a_page_would_show_it_teaches_a_shape(shape):
    document, fields = SHAPES[shape]
    book = BOOKS[1]
    shown = book.record | {"author": ", ".join(book.authors), "price": f"${book.price}"}
    example = {name: value for name, value in shown.items() if name in fields.split()}
    rule = learn([page_of(document(BOOKS[:8]))], example)
    assert rule.results.fields == tuple(example)
    assert_reads(rule, shape, BOOKS[8:], example)


OTHERS = {
    "authors": [
        {"id": n, "url": f"/authors/{n}", "name": it, "born": 1900 + n} for n, it in enumerate(PEOPLE)
    ],
    "users": [{"name": it, "title": "Senior Editor", "email": "a@b.example"} for it in PEOPLE],
    "publishers": [{"name": it, "year": 1900 + n} for n, it in enumerate(HOUSES)],
    "categories": [{"name": it, "slug": it.lower(), "count": 4} for it in ("Crime", "Poetry", "Travel")],
    "posts": [
        {"title": b.title, "author": b.authors[0], "published": STAMP(b.id), "body": b.title * 9}
        for b in BOOKS
    ],
    "todos": [{"userId": 1, "title": it, "completed": False} for it in TITLES],
    "songs": [{"title": b.title, "artist": b.authors[0], "album": "Live", "year": b.year} for b in BOOKS],
}


@pytest.mark.parametrize("address", ["{}", "search"])
@pytest.mark.parametrize("name", OTHERS)
def test_other_things_are_no_books(name, address):
    with pytest.raises(LearnError, match="Found no books in this JSON"):
        learn([page_of({"results": OTHERS[name]}, f"http://books.example/library/{address.format(name)}")])


def test_an_empty_list_is_told_from_a_missing_one():
    results = learn([page_of({"results": list(map(plain, BOOKS))})]).results
    assert reads_data(results)
    assert record_objects(results, page_of({"results": [plain(BOOKS[0]), {}]})) == [plain(BOOKS[0]), {}]
    assert record_objects(results, page_of({"results": []})) == []
    assert record_objects(results, page_of({"error": "Slow down"})) is None
    assert record_objects(results, Page("<p>Sorry")) is None
