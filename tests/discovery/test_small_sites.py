"""Blogs, wikis and shops, where what is said of the entry stands beside what is said of the book."""

import pytest

from olera_scrapy import learn
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.store.rows import combined
from tests.support.shop import make_books
from tests.support.small_sites import URL, SmallSite

DOMAIN = load_domain("books")
BOOKS = [book | {"year": str(1960 + 7 * book["id"] % 50)} for book in make_books(30)]
BOOKS[24] |= {"title": BOOKS[23]["title"]}
BOOKS[25] |= {"author": ["Hugo R. Haas", "J. K. Lind"]}


def facts(record):
    values = normalise(record, DOMAIN)
    return [values.get(name) for name in ("title", "author", "publisher", "published", "isbn")]


def truth(books):
    return [facts(book | {"published": book["year"]}) for book in books]


@pytest.mark.parametrize(
    ("skin", "wording"),
    [
        ("featured", "imprint"),
        ("summaries", "citation"),
        ("entries", "brackets"),
        ("posts", "citation"),
        ("posts", "items"),
    ],
)
def test_a_blogs_list_gives_the_books_and_not_the_entries(skin, wording):
    site = SmallSite(BOOKS, skin, wording)
    rule = learn([site.list(0, 10), site.list(10, 20)])
    read = [record for start in (0, 10, 20) for record in rule.extract(site.list(start, start + 10))]
    assert list(map(facts, read)) == truth(BOOKS)


@pytest.mark.parametrize(
    ("skin", "wording"),
    [("archive", "citation"), ("wiki", "box"), ("wiki", "aside"), ("sku", "attributes"), ("code", "blurb")],
)
def test_a_books_own_page_gives_its_facts(skin, wording):
    site = SmallSite(BOOKS, skin, wording)
    pages = [site.page(f"{URL}any/{book['id']}") for book in BOOKS]
    rule = learn(pages[:3], single=True)
    assert [facts(record) for page in pages for record in rule.extract(page)] == truth(BOOKS)


@pytest.mark.parametrize(
    ("listed", "own", "kept"),
    [
        ("Emma (1996)", "Emma", "Emma"),
        ("Emma (Austen novel)", "Emma", "Emma"),
        ("emma_a_novel", "Emma: A Novel", "Emma: A Novel"),
        ("Dune (Dune 1)", "Dune (Dune #1)", "Dune (Dune #1)"),
        ("Northanger Ab", "Northanger Abbey", "Northanger Abbey"),
        ("Dune (Dune #1)", "Dune", "Dune (Dune #1)"),
        ("Emma (Large Print)", "Emma", "Emma (Large Print)"),
        ("Emma", "Emma | Larkfield", "Emma"),
    ],
)
def test_the_name_of_a_page_gives_way_to_the_title_on_it(listed, own, kept):
    assert combined({"title": listed}, {"title": own, "author": ["Jane Austen"]}, DOMAIN)["title"] == kept
