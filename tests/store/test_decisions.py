"""Reviewing merges, and the decisions that correct them."""

import json
import time
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from olera_scrapy.errors import InputError
from olera_scrapy.store import corrections, review
from olera_scrapy.store.decisions import Decisions, OtherIdentifiersError
from olera_scrapy.store.review import CONFLICT, DOUBTFUL, NEAR, Review
from olera_scrapy.store.rows import listing_rows
from tests.store.test_merges import FERN, FIRST, SALT, SECOND, sites_by_id
from tests.support.processes import olera

PRINTED = SALT | {"publisher": "Harbour", "published": "2004", "pages": "320"}


@pytest.fixture
def decide(repository):
    def act(action, *arguments, **options):
        with repository.database.write() as connection:
            return getattr(Decisions(repository, connection), action)(*arguments, **options)

    return act


def cases(repository, kind):
    with repository.database.read() as connection:
        return list(Review(repository, connection).cases(kind))


def groups(repository):
    return sorted(sites_by_id(repository).values())


def test_weak_merges_and_near_misses_are_listed_with_reasons_until_they_are_confirmed(
    repository, add, decide
):
    add("a", PRINTED, FERN)
    add("b", PRINTED, FERN | {"title": "Ferns of Wales: A Guide"})
    add("c", SALT | {"publisher": "Harbour", "published": "2005"})
    (doubtful,), (near,) = cases(repository, DOUBTFUL), cases(repository, NEAR)
    assert [each.values["author"] for each in doubtful.books] == [["Bo Ek"]]
    assert "one has a longer subtitle" in doubtful.comparison.opposing
    assert (near.comparison.opposing, near.comparison.supporting[0]) == (["a year apart"], "the same title")
    before = sites_by_id(repository)
    for case in (doubtful, near):
        decide("confirm", [book.id for book in case.books])
    assert cases(repository, DOUBTFUL) == cases(repository, NEAR) == []
    assert sites_by_id(repository) == before


def test_one_isbn_under_two_titles_of_one_author_is_merged_and_doubted(repository, add):
    add("a", SALT | {"isbn": FIRST})
    add("b", SALT | {"isbn": FIRST, "title": "Die Salzstraße"})
    (case,) = cases(repository, DOUBTFUL)
    assert ("another title" in case.comparison.opposing, case.comparison.supporting[0]) == (
        True,
        "the same ISBN",
    )


def test_a_weak_link_between_two_sure_pairs_is_doubted(repository, add):
    for site, publisher in {"a": "Dent", "b": "Dent", "c": "Penguin", "d": "Penguin"}.items():
        add(site, SALT | {"publisher": publisher, "published": "1906"})
    (case,) = cases(repository, DOUBTFUL)
    assert (case.comparison.opposing, case.comparison.loose) == (["another publisher"], (3, 4))


def test_pages_give_each_case_once(repository, add, monkeypatch):
    monkeypatch.setattr(review, "_MOST_CHUNKS", 1)
    both = [{"title": f"Salt {n}", "author": "Ann Lee; Bo Ek", "publisher": "Harbour"} for n in range(7)]
    add("a", *(each | {"published": "2004"} for each in both))
    add("b", *(each | {"published": "2005"} for each in both))
    found, after = [], review.START
    with repository.database.read() as connection:
        while after is not None:
            page = Review(repository, connection).page(NEAR, after, 3)
            found, after = [*found, [case.books[0].id for case in page.cases]], page.next
    assert [len(ids) for ids in found if ids] == [3, 3, 1]
    assert sorted(number for ids in found for number in ids) == [1, 2, 3, 4, 5, 6, 7]


@pytest.mark.parametrize("isbn", [{}, {"isbn": FIRST}])
def test_a_split_lasts_through_new_offers_corrections_and_a_rebuild(repository, add, decide, isbn):
    add("a", SALT | isbn | {"record id": "1"})
    add("b", SALT | isbn | {"price": "$5"})
    add("c", SALT | isbn | {"price": "$5"})
    made = decide("split", 1, [1])
    add("a", SALT | isbn | {"record id": "1", "pages": "99"}, since=time.time())
    add("b", *(SALT | isbn | {"price": price} for price in ("$6", "$9")), since=time.time())
    for _ in range(2):
        assert sites_by_id(repository) == {1: ["b", "b", "c"], made.book_ids[1]: ["a"]}
        assert cases(repository, CONFLICT) == cases(repository, NEAR) == []
        repository.rebuild()
    decide("take_back", made.id)
    assert sites_by_id(repository) == {1: ["a", "b", "b", "c"]}


def test_a_split_holds_for_a_row_that_is_corrected_in_its_place(repository, add, decide):
    add("a", SALT, page="a.csv#2")
    add("b", SALT, page="b.csv#2")
    decide("split", 1, [2])
    add("b", SALT | {"title": "The Salt Road: A History"}, page="b.csv#2", since=time.time())
    assert groups(repository) == [["a"], ["b", "b"]]


def test_a_listing_that_was_misread_leaves_its_decisions_to_its_twin(repository, add, decide):
    add("a", FERN)
    add("b", {"title": "Salt Ro"}, SALT)
    decide("join", [1, 2])
    with repository.database.write() as connection:
        found = corrections.Corrections(doubles=[(2, listing_rows(connection, "id", [3])[0])])
        corrections.store(connection, repository.domain, "b", found, "")
    assert groups(repository) == [["a", "b"]]


def test_a_join_across_isbns_must_be_asked_for_and_draws_in_later_listings(repository, add, decide):
    add("a", SALT | {"isbn": FIRST})
    add("b", FERN | {"isbn": SECOND})
    with pytest.raises(OtherIdentifiersError, match=f"{FIRST}, {SECOND}"):
        decide("join", [1, 2])
    made = decide("join", [1, 2], across=True)
    add("c", {"isbn": SECOND})
    add("d", FERN)
    repository.rebuild()
    assert sites_by_id(repository) == {1: ["a", "b", "c", "d"]}
    decide("take_back", made.id)
    assert groups(repository) == [["a"], ["b", "c", "d"]]
    assert decide("confirm", [1]).id > made.id


def test_a_pinned_value_is_shown_found_and_stays_with_the_book(repository, add, decide):
    for site in "abc":
        add(site, PRINTED)
    made = decide("pin", 1, "author", "Quill, Zoe; Ann Lee")
    decide("pin", 1, "pages", "")
    decide("split", 1, [1])
    repository.rebuild(forget=["b"])
    (book,) = repository.search({"author": "quill"}).books
    assert (book.id, book.values["author"], book.sources["author"]) == (
        1,
        ["Zoe Quill", "Ann Lee"],
        ["(pinned)"],
    )
    assert "pages" not in book.values
    decide("take_back", made.id)
    assert repository.search({"author": "quill"}).total == 0
    assert repository.book(1).values["author"] == ["Ann Lee"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("split", 1, [1, 2]), "but not all"),
        (("split", 1, [9]), "Its listings are: 1, 2"),
        (("join", [1, 1]), "two different books"),
        (("join", [1, 2**70]), "There is no book"),
        (("pin", 1, "price", "5"), "Choose one of: title"),
        (("pin", 1, "isbn", "123"), "no valid isbn"),
        (("pin", 1, "title", " "), "no valid title"),
        (("take_back", 1), "There is no decision 1"),
    ],
)
@pytest.mark.parametrize("db_url", ["sqlite"], indirect=True)
def test_a_wrong_request_is_explained(add, decide, arguments, message):
    add("a", SALT)
    add("b", SALT)
    with pytest.raises(InputError, match=message):
        decide(*arguments)
    assert decide("latest") == []


RECORDS = st.tuples(
    st.sampled_from([SALT, FERN, PRINTED, SALT | {"published": "1990"}, {"title": "Ferns"}, {}]),
    st.sampled_from([{}, {"isbn": FIRST}, {"isbn": SECOND}]),
).map(lambda parts: parts[0] | parts[1])
STEPS = st.tuples(
    st.sampled_from(["add", "add", "split", "join", "confirm", "take_back"]),
    st.integers(0, 7),
    st.integers(0, 7),
    RECORDS,
)


@pytest.mark.parametrize("db_url", ["sqlite"], indirect=True)
@settings(max_examples=25, suppress_health_check=list(HealthCheck))
@given(st.lists(RECORDS, min_size=4, max_size=7), st.lists(STEPS, max_size=7))
def test_no_course_of_decisions_leaves_a_trace_once_all_are_taken_back(
    repository, add, decide, records, steps
):
    def start(rows):
        repository.rebuild(forget=repository.sites())
        for site, raw in rows:
            add(f"s{site}", raw | {"record id": "1"})

    start((latest := dict(enumerate(records))).items())
    for action, a, b, raw in steps:
        books, made = list(repository.books()), decide("latest")
        one, other = books[a % len(books)], books[b % len(books)]
        with suppress(InputError):
            if action == "add":
                latest[a] = raw
                add(f"s{a}", raw | {"record id": "1"}, since=time.time())
            elif action == "split":
                decide(action, one.id, [one.listings[b % len(one.listings)].id])
            elif action == "take_back":
                decide(action, made[a % len(made)].id if made else 0)
            else:
                decide(action, [one.id, other.id], **({"across": True} if action == "join" else {}))
    before = sites_by_id(repository)
    assert repository.search({}).total == len(before)
    repository.rebuild()
    assert sites_by_id(repository) == before
    for each in decide("latest"):
        decide("take_back", each.id)
    undone = groups(repository), len(cases(repository, CONFLICT))
    start(reversed(latest.items()))
    assert (groups(repository), len(cases(repository, CONFLICT))) == undone


def test_the_command_shows_a_conflict_and_decides_on_it(tmp_path):
    rows = [f"city,Salt Road,Ann Lee,{FIRST}", f"college,[bold]Ferns,Bo Ek,{FIRST}"]
    (tmp_path / "a.csv").write_text("\n".join(["site,title,author,isbn", *rows]))
    assert f"ISBN {FIRST} is on different books" in olera("import", "a.csv", cwd=tmp_path).stderr
    listed = olera("review", cwd=tmp_path)
    assert ["title", "*", "Salt", "Road", "[bold]Ferns"] in [
        line.split() for line in listed.stdout.splitlines()
    ]
    assert "olera review join 1 2" in listed.stdout
    assert json.loads(olera("review", "--json", cwd=tmp_path).stdout)["books"] == [1, 2]
    assert "Now book 1." in olera("review", "join", "1", "2", cwd=tmp_path).stdout
    assert "Decision 1" in olera("review", "show", "1", cwd=tmp_path).stdout
    assert "Now books 1, 3." in olera("review", "undo", "1", cwd=tmp_path).stdout
