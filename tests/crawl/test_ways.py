"""One site with several ways in: which is taken, how it is kept, and how to take another."""

import tomllib

import pytest

from tests.support.api import as_json
from tests.support.shop import Answer, Shop, cards


class Manifold(Shop):
    """A search, a list of everything on the front page, and an API that nothing links to."""

    def answer(self, call):
        if call.path == "/":
            return Answer(self.frame(self.form(call) + cards(self.books)))
        if call.path == "/api/books":
            keys = ("title", "author", "isbn", "publisher")
            return as_json([{key: book[key] for key in keys} for book in self.books])
        return super().answer(call)


def kinds(work):
    return sorted(tomllib.loads(path.read_text())["source"]["kind"] for path in work.rules.glob("*.toml"))


@pytest.fixture
def shop(serve):
    return serve(Manifold(15))


def test_the_way_that_is_asked_for_is_kept_and_another_gets_a_rule_of_its_own(work, shop):
    work.crawl(shop.url, OLERA_SOURCE="Browse")
    assert (kinds(work), work.isbns(), shop.searches) == (["browse"], shop.isbns, [])
    work.crawl(shop.url)
    assert (kinds(work), shop.searches) == (["browse"], [])

    work.crawl(f"{shop.url}api/books")
    assert kinds(work) == ["browse", "json"]
    assert work.isbns() == shop.isbns and len(work.books()) == 15
    assert not any(listing.gone for listing in work.listings())


def test_a_search_that_finds_nothing_is_given_up_for_the_lists(work, shop):
    shop.hits = lambda fields: []
    work.crawl(shop.url)
    assert (kinds(work), work.isbns()) == (["browse"], shop.isbns)


def test_a_way_that_the_site_lacks_fails_and_no_other_is_tried(work, shop):
    said = work.crawl(shop.url, status=1, OLERA_SOURCE="sru")
    assert "Only the way that OLERA_SOURCE names was tried" in said
    assert not shop.searches and not work.listings()


def test_an_unknown_way_is_refused_with_the_known_ones(work, shop):
    assert "Set it to one of" in work.crawl(shop.url, status=1, OLERA_SOURCE="ftp")
    assert not shop.calls
