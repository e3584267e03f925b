import time

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import StoreError
from olera_scrapy.store import linking
from olera_scrapy.store.repository import Added, Counts, Listing, Repository, listing_key

BOOKS = load_domain()
SALT = {"title": "The Salt Road", "author": "Ann Lee"}
FIRST, SECOND = "9780441172696", "9780451524935"


def key_of(site, raw):
    return listing_key(site, normalise(raw, BOOKS), BOOKS)


def groups(repository):
    return sorted(sorted(each.site for each in book.listings) for book in repository.books())


def test_a_listing_is_kept_as_its_site_gave_it(repository, add):
    raw = {"title": " Salt\x00 \ud800'; --", "author": ["Lee, Ann"], "isbn": "bad", "price": "$5"}
    before = time.time()
    assert add("a", raw, page="http://a.test/s?q=\x00", query="salt") == Added(1, 1, 0, 0)
    (stored,) = repository.listings()
    assert (stored.raw, stored.query, stored.page) == (raw, "salt", "http://a.test/s?q=\ufffd")
    assert stored.values == {"title": "Salt '; --", "author": ["Ann Lee"], "price": "5.00", "currency": "USD"}
    assert before <= stored.found_at <= time.time()


def test_one_isbn_is_one_book_with_its_cheapest_offer(repository, add):
    add("a", SALT | {"isbn": "0441172695", "price": "$9.00"})
    add("b", {"isbn": FIRST, "price": "$7.00", "pages": "320"})
    add("c", SALT | {"isbn": FIRST, "price": "$1.00", "availability": "Sold out"})
    (book,) = repository.books()
    assert [book.values[name] for name in ("title", "pages", "price")] == ["The Salt Road", "320", "7.00"]
    assert [book.sources[name] for name in ("title", "price")] == [["a", "c"], ["b"]]
    assert repository.book(book.id) == book


def test_an_omnibus_joins_neither_of_its_volumes(repository, add):
    for site, subtitle in [("a", ": The Ebb"), ("b", ": The Flood"), ("c", ""), ("d", "")]:
        add(site, SALT | {"title": f"The Salt Road{subtitle}"})
    assert groups(repository) == [["a"], ["b"], ["c", "d"]]


def test_seeing_a_listing_again_under_another_query_adds_nothing(repository, add):
    add("a", SALT | {"url": "/b?id=1&f2=salt&sid=11", "description": "…salt…", "rank": "1"})
    again = SALT | {"url": "/b?id=1&f2=road&sid=22", "description": "…road…", "rank": "7"}
    assert add("a", again, again) == Added(0, 0, 2, 0)
    assert repository.counts() == Counts(1, 1, 0)


def test_offers_that_differ_in_price_or_condition_are_all_kept(repository, add):
    offers = [
        SALT | {"isbn": FIRST, "price": price, "condition": condition}
        for price, condition in [("5", "used"), ("7", "used"), ("7", "new")]
    ]
    assert add("a", *offers[:2]) + add("a", *offers) == Added(3, 1, 2, 0)
    offers[0]["price"] = "6"
    assert add("a", *offers, since=time.time()) == Added(0, 0, 2, 1)
    assert [each.values["price"] for each in repository.listings()] == ["6.00", "7.00", "7.00"]


def test_a_later_pass_marks_what_has_gone_and_what_is_back(repository, add):
    sand = {"title": "Sand", "author": "Bo Ek"}
    add("a", SALT, sand)
    add("b", {"title": "Surf"})
    add("a", SALT, since=(start := time.time()))
    with repository.database.write() as connection:
        assert repository.mark_gone(connection, "a", start, keys=[key_of("a", SALT)]) == 0
        assert repository.mark_gone(connection, "a", start) == 1
    assert [each.gone for each in repository.listings()] == [False, True, False]
    assert repository.search({"title": "sand"}).total == 0
    assert add("a", sand, since=time.time()).changed == 1
    assert repository.search({"title": "sand"}).total == 1


def test_a_detail_page_adds_to_its_listing_and_survives_the_next_pass(repository, add):
    short = {"title": "The Salt…", "author": "Ann Lee", "price": "5"}
    add("a", short)
    add("b", SALT | {"isbn": FIRST})
    detail = SALT | {"isbn": FIRST, "price": "99"}
    assert add("a", detail, key=key_of("a", short), detail=True) == Added(0, -1, 0, 0)
    add("a", short | {"price": "6"}, since=time.time())
    (listing,) = repository.listings("a", keys=[key_of("a", short)])
    assert listing.has_detail
    assert [listing.values[name] for name in ("title", "isbn", "price")] == ["The Salt Road", FIRST, "6.00"]
    assert groups(repository) == [["a", "b"]]


def test_a_heading_with_the_shops_name_does_not_replace_the_title(repository, add):
    add("a", SALT)
    add("a", {"title": "The Salt Road | Corner Books"}, key=key_of("a", SALT), detail=True)
    assert next(repository.books()).values["title"] == "The Salt Road"


def test_a_book_seen_after_a_redesign_is_one_book(repository, add):
    add("a", SALT | {"url": "/old/1", "pages": "320"})
    add("a", SALT | {"url": "/new/1", "publisher": "Harbour"}, since=time.time())
    assert repository.counts() == Counts(2, 1, 0)


def test_what_one_site_lists_under_two_titles_is_two_books(repository, add):
    add("a", SALT, SALT | {"title": "The Salt Road: The Graphic Novel"})
    assert repository.counts().books == 2


def test_two_isbns_never_merge_through_a_third_listing(repository, add):
    add("a", SALT | {"isbn": FIRST})
    add("none", SALT)
    assert groups(repository) == [["a", "none"]]
    add("b", SALT | {"isbn": SECOND})
    assert groups(repository) == [["a"], ["b"], ["none"]]


def test_editions_do_not_merge_through_a_listing_without_a_date(repository, add):
    for site, more in {"a": {"published": "1990"}, "b": {}, "c": {"published": "2010"}}.items():
        add(site, SALT | more)
    assert groups(repository) == [["a"], ["b"], ["c"]]


def test_documents_with_one_title_stay_apart_and_are_found_by_their_text(repository, add):
    pages = [
        {"url": f"http://a.test/?doc={word}", "title": "Minutes", "description": f"About the {word}"}
        for word in ("harbour", "school")
    ]
    assert add("a", *pages).new_books == 2
    (found,) = repository.search({"keyword": "school"}).books
    assert found.values["url"] == pages[1]["url"]


def test_a_rebuild_undoes_the_merges_that_a_forgotten_site_caused(repository, add):
    add("a", SALT | {"isbn": FIRST})
    add("b", SALT)
    add("wrong", SALT | {"isbn": SECOND})
    assert repository.rebuild(forget=["wrong"]) == Counts(2, 1, 0)
    assert groups(repository) == [["a", "b"]]
    assert repository.search({"title": "salt"}).total == 1
    assert repository.search({"isbn": SECOND}).total == 0


RECORDS = st.fixed_dictionaries(
    {
        "title": st.sampled_from(["Salt Road", "Salt Road: North", "Salt Road: South"]),
        "author": st.sampled_from(["Ann Lee", "Bo Ek", "Ann Lee; Bo Ek"]),
    },
    optional={"published": st.sampled_from(["1990", "2010"]), "isbn": st.sampled_from([FIRST, SECOND])},
)


@pytest.mark.slow
@pytest.mark.parametrize("largest_block", [3, 200])
@settings(max_examples=20, suppress_health_check=list(HealthCheck))
@given(st.lists(RECORDS, min_size=4, max_size=9), st.data())
def test_the_books_do_not_depend_on_the_order_of_arrival(
    repository, add, monkeypatch, largest_block, records, data
):
    monkeypatch.setattr(linking, "LARGEST_BLOCK", largest_block)
    outcomes = []
    for order in (list(enumerate(records)), data.draw(st.permutations(list(enumerate(records))))):
        repository.rebuild(forget=repository.sites())
        grown = sum(add(f"s{n}", raw).new_books for n, raw in order)
        assert grown == repository.counts().books == repository.search({"title": "salt"}).total
        outcomes.append(groups(repository))
    repository.rebuild()
    assert outcomes[0] == outcomes[1] == groups(repository)


def test_a_database_remembers_its_domain_and_refuses_another(repository, tmp_path):
    path = tmp_path / "wines.toml"
    path.write_text('[fields.label]\nrole = "name"\n[fields.grower]\n[fields.vintage]\nkind = "date"\n')
    wines = Repository(repository.database, load_domain(str(path)))
    offers = {"a": ("Hill", "2019"), "b": ("HILL", "2019"), "c": ("Hill", "2020"), "d": ("", "")}
    with wines.database.write() as connection:
        for site, (grower, vintage) in offers.items():
            raw = {"label": "Old Vine", "grower": grower, "vintage": vintage}
            wines.add(connection, [Listing(site, raw, normalise(raw, wines.domain))])
    path.unlink()
    reopened = Repository(repository.database)
    assert groups(reopened) == [["a", "b"], ["c"], ["d"]]
    assert reopened.search({"grower": "hill"}).total == 2
    with pytest.raises(StoreError, match="holds wines, not books"):
        Repository(repository.database, BOOKS)
