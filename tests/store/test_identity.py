"""A listing stays one row when its rule gains or loses a field, its price changes or its page moves."""

import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olera_scrapy.crawler.repeats import RepeatSight, SeenOffers
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Listing, Repository, listing_key

BOOKS = load_domain()
SALT = {"title": "The Salt Road", "author": "Ann Lee"}
FIRST, SECOND = "9780441172696", "9780451524935"
CHOICES = {
    "author": ["Ann Lee", "Bo Ek"],
    "isbn": [FIRST, SECOND],
    "publisher": ["Harbour", "Cedar"],
    "url": ["http://a.test/1", "http://a.test/2"],
    "seller": ["north", "south"],
    "price": ["5.00", "7.00"],
}


def prices(repository):
    return sorted(each.values["price"] for each in repository.listings() if not each.gone)


def end_pass(repository, since):
    with repository.database.write() as connection:
        return repository.mark_gone(connection, "a", since)


def at(*amounts):
    return [SALT | {"price": str(amount)} for amount in amounts]


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    with Database.open(tmp_path_factory.mktemp("identity") / "olera.db") as opened:
        yield opened


class Run:
    """One run of a crawl, which hides repeats as the pipeline does."""

    def __init__(self, database, since):
        self.repository, self.since, self.seen = Repository(database, BOOKS), since, SeenOffers()

    def page(self, records, query="", cut_off=False):
        listings, repeats = [], []
        for raw in records:
            values = normalise(raw, BOOKS)
            known = "a", raw, values, "", query, listing_key("a", values, BOOKS)
            sight = self.seen.see(Listing(*known, cut_off=cut_off), BOOKS)
            (repeats if sight is RepeatSight.REPEAT else listings).append(
                Listing(*known, further=self.seen.shown_before, cut_off=cut_off)
            )
        with self.repository.database.write() as connection:
            self.repository.add(connection, listings, since=self.since, repeats=repeats)


STOCKS = st.lists(
    st.fixed_dictionaries(
        {"title": st.sampled_from(["Salt", "Sand"])}
        | {name: st.sampled_from(some) for name, some in CHOICES.items()}
    ),
    min_size=1,
    max_size=6,
    unique_by=str,
)
RULES = st.sets(st.sampled_from(sorted(CHOICES.keys() - {"price"}))).map(
    lambda more: {"title", "price", *more}
)


def read(stock, rule):
    return [{name: record[name] for name in record if name in rule} for record in stock]


@settings(max_examples=50)
@given(STOCKS, st.lists(RULES, min_size=2, max_size=4), st.booleans())
def test_whatever_fields_the_rule_gains_and_loses_no_listing_is_doubled_merged_or_gone(
    database, stock, rules, is_one_pass
):
    repository = Repository(database, BOOKS)
    repository.rebuild(forget=["a"])
    since, before = time.time(), 0
    for rule in rules:
        since = since if is_one_pass else time.time()
        Run(database, since).page(shown := read(stock, rule))
        assert end_pass(repository, since) == 0
        stored = [each.raw for each in repository.listings()]
        assert before <= (before := len(stored)) <= len(stock)
        assert all(any(record.items() <= row.items() for row in stored) for record in shown)
        assert all(any(row.items() <= record.items() for record in stock) for row in stored)


@pytest.mark.parametrize("field", CHOICES)
def test_a_listing_that_gains_a_field_is_updated(repository, add, field):
    whole = {"title": "Salt"} | {name: some[0] for name, some in CHOICES.items()}
    add("a", {name: value for name, value in whole.items() if name != field})
    (before,) = repository.listings()
    assert add("a", whole, since=time.time()).changed == 1
    (after,) = repository.listings(keys=[listing_key("a", normalise(whole, BOOKS), BOOKS)])
    assert (after.raw, after.found_at) == (whole, before.found_at)


def test_a_field_that_the_rule_reads_and_a_listing_lacks_tells_it_apart(repository, add):
    other = {"title": "Sand", "isbn": SECOND}
    add("a", SALT, other)
    add("a", SALT | {"isbn": FIRST}, other, since=(since := time.time()))
    assert (end_pass(repository, since), repository.counts().listings) == (1, 3)


def test_a_price_list_updates_listings_and_leaves_their_descriptions(repository, add):
    add("a", SALT | {"isbn": FIRST, "price": "5", "condition": "new"})
    add("a", {"isbn": FIRST, "price": "6"}, since=time.time())
    repository.rebuild()
    (listing,) = repository.listings()
    assert listing.values == normalise(SALT | {"isbn": FIRST, "price": "6"}, BOOKS)


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.booleans(), st.permutations([0, 1, 2]), st.integers(1, 3), st.integers(0, 3)), max_size=5
    ),
    st.integers(1, 3),
)
def test_a_book_has_the_prices_of_the_last_answer_however_that_is_paged(database, answers, offers):
    Repository(database, BOOKS).rebuild(forget=["a"])
    run = Run(database, time.time())
    for number, (resumed, order, rise, cut) in enumerate(answers):
        run = Run(database, run.since) if resumed else run
        amounts = [10 * rise + place for place in order if place < offers]
        run.page(at(*amounts[:cut]), f"q={number}")
        run.page(at(*amounts[cut:]), f"q={number}")
        assert prices(run.repository) == [f"{amount}.00" for amount in sorted(amounts)]


def test_offers_on_two_pages_stay_apart_although_another_query_comes_between(repository):
    run = Run(repository.database, time.time())
    for amount, query in [(5, "q=salt"), (5, "q=road"), (7, "q=salt")]:
        run.page(at(amount), query)
    assert prices(repository) == ["5.00", "7.00"]


def test_several_offers_on_each_page_stay_apart_although_another_query_comes_between(repository):
    run = Run(repository.database, time.time())
    for amounts, query in [((5, 6), "q=salt"), ((5, 6), "q=road"), ((7, 8), "q=salt"), ((9,), "q=salt")]:
        run.page(at(*amounts), query)
    assert prices(repository) == ["5.00", "6.00", "7.00", "8.00", "9.00"]


@pytest.mark.parametrize("later", [True, False])
def test_a_listing_from_the_page_of_a_sole_hit_takes_the_link_that_a_list_gives(repository, later):
    other, salt = {"title": "Sand", "author": "Bo Ek", "url": "http://a.test/2"}, SALT | {"price": "5"}
    run = Run(repository.database, time.time())
    run.page([other], "q=sand")
    run.page([salt], f"q={FIRST}")
    run = Run(repository.database, time.time()) if later else run
    run.page([other, salt | {"url": "http://a.test/1"}], "q=the")
    assert [one.values.get("url") for one in repository.listings()] == ["http://a.test/2", "http://a.test/1"]


def test_one_answer_that_shows_it_with_and_without_a_link_shows_two(repository):
    run = Run(repository.database, time.time())
    run.page([{"title": "Sand", "url": "http://a.test/2"}, *at(5)], "q=salt")
    run.page([SALT | {"price": "5", "url": "http://a.test/1"}], "q=salt")
    assert repository.counts().listings == 3


@pytest.mark.parametrize(("first", "again"), [([5], [6]), ([5, 7], [5, 8]), ([5, 6, 7], [5, 6, 7, 8])])
def test_a_page_that_was_cut_off_may_show_a_new_price_when_it_is_asked_again(repository, first, again):
    run = Run(repository.database, time.time())
    run.page(at(*first), "q=salt", cut_off=True)
    run.page(at(*again), "q=salt")
    assert prices(repository) == [f"{amount}.00" for amount in again]


def test_a_withdrawn_offer_is_gone_although_the_other_one_changes_its_price(repository, add):
    add("a", *at(5, 9))
    add("a", *at(9), since=(since := time.time()), query="q=salt")
    add("a", *at(6), since=since, query="q=road")
    assert (end_pass(repository, since), prices(repository)) == (1, ["6.00"])


def test_a_link_follows_its_offer_and_that_is_no_change(repository, add):
    sand = {"title": "Sand", "url": "http://a.test/shop/sand"}
    add("a", *at(5, 7), sand, page="1")
    changed = [each.changed_at for each in repository.listings()]
    add("a", *at(5, 7), sand, page="2", since=(since := time.time()))
    add("a", repeats=[*at(7), sand], page="3", since=since)
    assert [each.page for each in repository.listings()] == ["2", "3", "3"]
    assert [each.changed_at for each in repository.listings()] == changed


def test_a_rebuild_keeps_an_address_that_was_relative_to_another_page(repository):
    raw = SALT | {"url": "book/1"}
    listing = Listing("a", raw, normalise(raw, BOOKS, "http://a.test/cgi/find"), "http://a.test/form")
    with repository.database.write() as connection:
        repository.add(connection, [listing])
    repository.rebuild()
    assert next(repository.listings()).values["url"] == "http://a.test/cgi/book/1"


def test_a_title_with_an_entity_has_the_key_that_format_1_gave_it():
    assert listing_key("a", {"title": "Salt &amp; Sand"}, BOOKS) == listing_key(
        "a", {"title": "Salt & Sand"}, BOOKS
    )


@pytest.mark.parametrize("rebuilt", [False, True])
def test_a_listing_that_an_earlier_release_cleaned_otherwise_is_known_again(db_url, rebuilt):
    raw = {"title": "The  Salt Road", "author": "Lee, Ann", "pages": "many", "price": "5.00"}
    then = {"title": "The  Salt Road", "author": ["Lee", "Ann"], "pages": "21", "price": "5.00"}
    with Database.open(db_url) as database:
        repository = Repository(database, BOOKS)
        with database.write() as connection:
            repository.add(connection, [Listing("a", raw, then)], since=1)
            connection.exec_driver_sql("UPDATE listings SET fields = replace(fields, '#2', '#1')")
        if rebuilt:
            repository.rebuild()
        run = Run(database, time.time())
        run.page([raw])
        assert end_pass(run.repository, run.since) == 0
        assert [each.values for each in repository.listings()] == [normalise(raw, BOOKS)]
