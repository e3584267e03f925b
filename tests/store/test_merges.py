"""Identifiers in conflict, rows with their own record ids, holdings, and the ids of books."""

import time

import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.review import CONFLICT, Review

FIRST, SECOND = "9780441172696", "9780451524935"
SALT = {"title": "The Salt Road", "author": "Ann Lee"}
FERN = {"title": "Ferns of Wales", "author": "Bo Ek"}


def sites_by_id(repository):
    return {book.id: sorted(each.site for each in book.listings) for book in repository.books()}


def test_one_isbn_on_two_books_is_reported_and_the_older_keeps_its_id(repository, add):
    add("a", SALT | {"isbn": FIRST})
    began = time.time()
    for site in "bc":
        add(site, FERN | {"isbn": FIRST}, page=f"{site}.csv#2")
    add("loose", SALT)
    add("bare", {"isbn": FIRST})
    assert sites_by_id(repository) == {1: ["a", "loose"], 2: ["b", "bare", "c"]}
    assert repository.search({"isbn": FIRST}).total == 2
    with repository.database.read() as connection:
        review = Review(repository, connection)
        (warning,) = review.conflict_warnings(began)
        assert list(review.conflict_warnings(time.time() + 1)) == []
    assert all(text in warning for text in (FIRST, "'The Salt Road' by Ann Lee", "b.csv#2", "olera review"))


def test_a_corrected_row_replaces_its_earlier_version_and_ends_the_conflict(repository, add):
    add("a", SALT | {"isbn": FIRST})
    add("b", FERN | {"isbn": FIRST, "record id": "k1", "pages": "90", "price": "$5"})
    (before,) = repository.listings("b")
    added = add("b", FERN | {"isbn": SECOND, "record id": "k1", "price": "$6"}, since=time.time())
    (after,) = repository.listings("b")
    assert (added.new_listings, added.changed) == (0, 1)
    assert (after.id, after.found_at, after.values["isbn"]) == (before.id, before.found_at, SECOND)
    assert "pages" not in after.values
    assert after.book_id == before.book_id
    with repository.database.read() as connection:
        assert list(Review(repository, connection).cases(CONFLICT)) == []
        history = connection.exec_driver_sql(
            f"SELECT change FROM history WHERE listing_id = {after.id} ORDER BY id"
        )
        assert history.scalars().all() == ["new", "price"]


def test_rows_with_different_record_ids_are_different_listings(repository, add):
    add("a", SALT | {"record id": "1"})
    add("a", SALT | {"record id": "2"}, since=time.time())
    add("b", FERN | {"record id": "1"}, since=time.time())
    assert [(it.site, it.values["record id"]) for it in repository.listings()] == [
        ("a", "1"),
        ("a", "2"),
        ("b", "1"),
    ]


def test_rows_that_differ_only_in_life_dates_or_unread_dates_are_different_books(repository, add):
    rows = [FERN | {"author": f"Ek, Bo, {life}"} for life in ("1802-1870", "1824-1895")]
    rows += [SALT | {"published": date} for date in ("[188-?]", "[192-?]")]
    assert add("a", *rows).new_books == 4
    assert add("a", *reversed(rows), since=time.time()).duplicates == 4


def test_a_file_that_gains_record_ids_keeps_its_listings(repository, add):
    add("a", SALT)
    add("a", SALT | {"record id": "1"}, since=time.time())
    add("a", FERN | {"record id": "1"}, since=time.time())
    assert [it.values["title"] for it in repository.listings()] == [FERN["title"]]


@pytest.mark.parametrize("shared", ["0000", "n7"])
def test_rows_that_share_a_record_id_do_not_replace_each_other(repository, add, shared):
    rows = [each | {"record id": shared} for each in (SALT, FERN)]
    add("a", *rows)
    assert add("a", *reversed(rows), since=time.time()).duplicates == 2
    add("a", {"title": "Moss", "record id": shared}, since=time.time())
    assert [it.values["title"] for it in repository.listings()] == [SALT["title"], FERN["title"], "Moss"]


def test_a_book_shows_the_holdings_of_all_its_listings(repository, add):
    add("city", SALT | {"call number": "B580", "shelf location": "Attic", "rating": "4"})
    add("college", SALT | {"call number": ["188 LEE", "188 LEE c.2"], "rating": "5"})
    (book,) = repository.books()
    assert book.values["call number"] == ["B580", "188 LEE", "188 LEE c.2"]
    assert (book.values["shelf location"], book.values["rating"]) == ("Attic", "4")
    assert book.sources["call number"] == ["city", "college"]


def test_a_rebuild_keeps_the_ids_and_none_is_given_twice(repository, add):
    add("gone", {"title": "Moss"})
    add("a", SALT, FERN | {"isbn": FIRST})
    add("b", SALT, {"title": "Sand", "isbn": FIRST, "author": "Cy Day"})
    add("gone", {"title": "Surf"})
    before = sites_by_id(repository)
    repository.rebuild(forget=["gone"])
    assert sites_by_id(repository) == {number: sites for number, sites in before.items() if sites != ["gone"]}
    add("c", {"title": "Tide"})
    assert max(sites_by_id(repository)) > max(before)


def test_a_code_holds_within_its_brand_however_it_is_spaced(repository, add, tmp_path):
    path = tmp_path / "parts.toml"
    path.write_text(
        '[fields.name]\nrole = "name"\n[fields.brand]\n'
        '[fields.number]\nkind = "code"\nrole = "identifier"\nwithin = "brand"\n'
    )
    repository.domain = Repository(repository.database, load_domain(str(path))).domain
    add("a", {"name": "Oil filter", "number": "W 712", "brand": "Mann"})
    add("b", {"name": "Filter for oil", "number": "w712", "brand": "MANN"})
    add("c", {"name": "Wiper", "number": "W 712", "brand": "Valeo"})
    add("d", {"name": "Fuse", "number": "W 712"})
    add("e", {"name": "Bulb", "number": "W 712"})
    add("f", {"name": "Wiper", "number": "W-712"})
    assert sorted(sites_by_id(repository).values()) == [["a", "b"], ["c", "f"], ["d"], ["e"]]
