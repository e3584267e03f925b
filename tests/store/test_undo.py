"""What a repaired rule wrote can be taken back until it is accepted."""

import time
from dataclasses import replace

from olera_scrapy.store.repository import Counts

SALT = {"title": "The Salt Road", "author": "Ann Lee", "price": "5"}
SAND = {"title": "Sand", "author": "Bo Ek", "price": "7"}
FIRST, SECOND = "9780441172696", "9780451524935"


def contents(repository):
    return [replace(each, seen_at=0, book_id=0) for each in repository.listings()]


def test_taking_back_restores_changed_and_gone_listings_and_removes_new_ones(repository, add):
    add("a", SALT, SAND)
    before, start = contents(repository), time.time()
    add("a", SALT | {"price": "3.99"}, {"title": "Shipping"}, since=start, repair="r1")
    add("a", SALT | {"price": "4.99"}, since=(start := time.time()), repair="r2")
    with repository.database.write() as connection:
        repository.mark_gone(connection, "a", start, repair="r2")
    assert (repository.pending_repair("a"), repository.pending_repair("b")) == ("r2", None)

    assert repository.take_back("a") == 3
    assert contents(repository) == before
    assert repository.search({"title": "shipping"}, include_unavailable=True).total == 0
    assert repository.search({"title": "sand"}).total == 1
    assert (repository.pending_repair("a"), repository.take_back("a")) == (None, 0)


def test_taking_back_joins_the_book_that_a_wrong_listing_split(repository, add):
    add("a", SALT | {"isbn": FIRST})
    add("b", SALT)
    add("c", SALT | {"isbn": SECOND}, repair="r")
    assert repository.counts().books == 3
    repository.take_back("c")
    assert repository.counts() == Counts(2, 1, 0)
    assert repository.search({"title": "salt"}).total == 1


def test_what_is_kept_or_forgotten_cannot_be_taken_back(repository, add):
    add("a", SALT, repair="r")
    add("b", SAND, repair="r")
    repository.keep_written("a")
    repository.rebuild(forget=["b"])
    add("b", SAND)
    assert [repository.take_back(site) for site in "ab"] == [0, 0]
    assert repository.counts().listings == 2


def test_taking_back_restores_a_lost_field_and_the_link(repository, add):
    add("a", SALT | {"condition": "new"}, SAND, page="old")
    before = contents(repository)
    add("a", SALT | {"isbn": FIRST}, SAND, since=time.time(), repair="r", page="new")
    assert repository.counts().listings == 2
    repository.take_back("a")
    assert contents(repository) == before


def test_what_another_rule_has_read_since_is_not_taken_back(repository, add):
    add("a", SALT | {"description": "Shipping"}, SAND, repair="r")
    add("a", SALT)
    assert repository.take_back("a") == 1
    assert [each.raw for each in repository.listings()] == [SALT]
