"""Rules for JSON and XML, with no example and with one."""

import json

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


def fields_of(data, **options):
    page = page_of(data)
    return read(learn([page], **options), page, load_domain(options.get("domain", "books")))


@pytest.mark.parametrize(
    "authors",
    [
        lambda names: {"authors": [{"id": 3, "authors_id": {"name": it}} for it in names]},
        lambda names: {"book_authors": [{"position": 1, "author": {"name": it, "bio": "x"}} for it in names]},
        lambda names: {"creators": [{"person_or_org": {"type": "personal", "name": it}} for it in names]},
        lambda names: {"writers": ["x91kd02"], "expand": {"writers": [{"full_name": it} for it in names]}},
        lambda names: {"dcterms:creator": [{"type": "literal", "@value": it} for it in names]},
        lambda names: {"authors": json.dumps(names)},
        lambda names: {"penned_by": names, "catalogued_by": "Carol Jennings"},
        lambda names: {"byline": "by " + " and ".join(names), "editor": "Carol Jennings"},
        lambda names: {
            "credits": [{"role": "editor", "person": {"name": "Carol Jennings"}}]
            + [{"role": "aut", "person": {"name": it}} for it in names]
        },
    ],
)
def test_authors_are_found_however_they_are_wrapped(authors):
    found = fields_of([{"title": b.title, "isbn": b.isbn} | authors(b.authors) for b in BOOKS])
    assert [it["author"] for it in found] == [b.authors for b in BOOKS]


@pytest.mark.parametrize(
    ("given", "read_as"),
    [
        ({"price": 1250}, {}),
        ({"price": 12}, {"price": "12.00"}),
        ({"price": 1250, "currency": "JPY"}, {"price": "1250.00", "currency": "JPY"}),
        ({"price": {"amount": 1250, "currency": "USD"}}, {"price": "12.50", "currency": "USD"}),
        ({"price": "12,50 €", "old_price": "20,00 €"}, {"price": "12.50", "currency": "EUR"}),
        ({"shipping_price": 3.95, "rating": 4.25}, {}),
        ({"published": 946684800}, {"published": "2000-01-01"}),
        ({"published": 946684817, "created": {"date-parts": [[2020, 1, 2]]}}, {}),
        ({"pubdate": "2001-02-03T00:00:00+00:00"}, {"published": "2001-02-03"}),
        ({"published_at": "2023-05-02T10:00:00-04:00"}, {}),
        ({"_index": "books", "origin": "books", "productForm": "BC"}, {}),
        ({"soldOut": True}, {"availability": "out of stock"}),
    ],
    ids=str,
)
def test_a_number_is_read_only_where_its_meaning_is_plain(given, read_as):
    found = fields_of([{"title": b.title, "isbn": b.isbn} | given for b in BOOKS])
    assert found[0] == {"title": BOOKS[0].title, "isbn": BOOKS[0].isbn} | read_as


def test_a_list_is_not_one_book_by_all_its_authors():
    listed = [{"isbn": b.isbn, "authors": b.authors} for b in BOOKS]
    with pytest.raises(LearnError):
        fields_of({"title": "Spring Catalogue", "products": listed})
    named = [
        it | {"titleDetail": {"titleElement": {"titleText": b.title}}}
        for it, b in zip(listed, BOOKS, strict=True)
    ]
    assert [it["title"] for it in fields_of({"title": "Spring Catalogue", "products": named})] == TITLES


@pytest.mark.parametrize(("own", "vague"), [("book_title", "name"), ("titel", "label_name")])
def test_the_key_that_says_more_has_the_title_and_a_reference_may_be_an_isbn(own, vague):
    found = fields_of([{vague: b.publisher, own: b.title, "ref": b.isbn} for b in BOOKS])
    assert [(it["title"], it["isbn"]) for it in found] == [(b.title, b.isbn) for b in BOOKS]


def test_a_table_by_columns_is_not_one_book():
    with pytest.raises(LearnError):
        fields_of({key: [plain(b)[key] for b in BOOKS] for key in plain(BOOKS[0])}, single=False)


def test_a_subtitle_follows_the_title_once():
    found = fields_of(
        [
            plain(b) | {"title": it, "subtitle": "A Novel"}
            for b, it in zip(BOOKS, ["Emma", "Emma: a novel"], strict=False)
        ]
    )
    assert [it["title"] for it in found] == ["Emma: A Novel", "Emma: a novel"]


@pytest.mark.parametrize("key", ["related", "sameAuthor", "chapters"])
def test_a_records_own_document_is_not_taken_for_the_list_inside_it(key):
    rule = learn([page_of({"data": plain(BOOKS[0]) | {key: list(map(plain, BOOKS[1:]))}})])
    assert rule.results.single
    assert [it["isbn"] for it in read(rule, page_of({"data": plain(BOOKS[5])}))] == [BOOKS[5].isbn]


ENTRIES = "".join(f"<item><title>{b.title}</title><author>{b.authors[0]}</author></item>" for b in BOOKS)


@pytest.mark.parametrize(
    "document",
    [
        f"<rss><channel><title>What we are reading</title>{ENTRIES}</channel></rss>",
        {"title": "Not Found", "status": 404},
        {
            "writers": [
                {"name": it, "books": [{"title": b.title, "isbn": b.isbn} for b in BOOKS]} for it in PEOPLE
            ]
        },
    ],
    ids=["feed", "error", "authors"],
)
def test_an_address_that_speaks_of_books_is_not_enough(document):
    with pytest.raises(LearnError, match="Found no books"):
        learn([page_of(document, "http://shop.example/api/books/7")])


def test_other_domains_are_read_by_their_own_files():
    crew = [{"name": "Carol Jennings", "job": "Editor"}, {"name": PEOPLE[0], "job": "Director"}]
    film = {"release_date": "1999-03-02", "runtime": 96, "credits": {"crew": crew}}
    films = [{"title": it} | film for it in TITLES]
    assert fields_of(films, domain="films")[0] == {
        "title": TITLES[0],
        "director": PEOPLE[:1],
        "released": "1999-03-02",
        "minutes": "96",
    }
    goods = [{"name": f"Kettle for {n}", "price": 24.5, "stock": n, "vendor": "Acme"} for n in range(5)]
    assert fields_of(goods, domain="products")[0] == {
        "title": "Kettle for 0",
        "price": "24.50",
        "availability": "out of stock",
        "brand": "Acme",
    }
    for records, domain in ((films, "books"), (goods, "books"), (OTHERS["categories"], "products")):
        with pytest.raises(LearnError):
            fields_of(records, domain=domain)


def test_examples_decide_what_keys_leave_open():
    records = [
        {"a": b.title, "b" if b.id % 2 else "c": b.cents, "d": b.authors, "e": 400 + b.id} for b in BOOKS
    ]
    examples = [
        {"title": "The Salt Gar…", "price": "7,99 €", "shelf": "401"},
        {"title": BOOKS[1].title.upper(), "price": "$9.34", "author": "Lindqvist, Peter"},
    ]
    assert fields_of(records, example=examples) == [
        {"title": b.title, "price": b.price, "shelf": str(400 + b.id), "author": b.authors} for b in BOOKS
    ]


def test_an_example_adds_to_a_rule_and_one_that_no_record_has_is_refused():
    page = page_of(list(map(plain, BOOKS)))
    first = learn([page], {"title": BOOKS[0].title})
    assert learn([page], {"isbn": BOOKS[1].isbn}, base=first).results.fields == ("title", "isbn")
    with pytest.raises(LearnError, match=r"is in no record of this JSON that has the other values"):
        learn([page], {"title": BOOKS[0].title, "isbn": BOOKS[1].isbn})


def labelled(label, texts):
    return [{"type": "literal", "property_label": label, "@value": it} for it in texts]


def attribute(name, texts):
    return {"name": name, "taxonomy": f"pa_{name.lower()}", "terms": [{"name": it} for it in texts]}


@pytest.mark.parametrize(
    "shape",
    [
        lambda b: {"dcterms:title": labelled("Title", [b.title]), "creator": labelled("Creator", b.authors)},
        lambda b: {"name": b.title, "attributes": [attribute("Author", b.authors)]},
        lambda b: {"name": b.title, "specs": [{"attribute": {"name": "Author"}, "values": b.authors}]},
        lambda b: {
            "headline": b.title,
            "contributors": [{"role": "A01", "displayName": it} for it in b.authors]
            + [{"role": "B06", "displayName": "Carol Jennings"}],
        },
        lambda b: {
            "name": f"projects/p/(default)/books/{b.id}",
            "fields": {"title": {"stringValue": b.title}, "authors": {"arrayValue": {"values": b.authors}}},
        },
        lambda b: {"title": b.title, "creator": "admin", "writer": b.authors, "format": "standard"},
        lambda b: {"title": b.title, "Has author": [{"fulltext": it} for it in b.authors]},
    ],
)
def test_a_programs_own_words_are_no_values(shape):
    found = fields_of([shape(b) | {"isbn": f"{b.isbn} | 0000000000"} for b in BOOKS])
    assert found == [{"title": b.title, "author": b.authors, "isbn": b.isbn} for b in BOOKS]


@pytest.mark.parametrize(
    "prices",
    [
        lambda net, paid: {"price_excl_tax": net, "price_incl_tax": paid},
        lambda net, paid: {"netPrice": net, "grossPrice": paid},
        lambda net, paid: {"price": {"excl_tax": net, "incl_tax": paid, "tax": "1.00"}},
        lambda net, paid: {"price": {"$numberDecimal": paid}},
        lambda net, paid: {"pricing": {"amount": paid}},
        lambda net, paid: {"rrp": paid},
        lambda net, paid: {"rrp": "99.00", "price": paid},
        lambda net, paid: {"amount": paid},
    ],
)
def test_the_price_is_what_a_buyer_pays(prices):
    found = fields_of([{"title": b.title, "isbn": b.isbn} | prices(f"{b.id}.10", b.price) for b in BOOKS])
    assert [it["price"] for it in found] == [b.price for b in BOOKS]
