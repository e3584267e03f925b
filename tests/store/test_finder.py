import random
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.errors import InputError
from olera_scrapy.store import arrays
from olera_scrapy.store.database import Database
from olera_scrapy.store.decisions import Decisions
from olera_scrapy.store.finder import SearchQuestion, find, find_all
from olera_scrapy.store.narrowing import Narrowing
from olera_scrapy.store.repository import Listing, Repository
from tests.support.processes import olera

FIXTURES = Path(__file__).parents[1] / "fixtures"
AUTHORS = {
    "The Hobbit": "J.R.R. Tolkien",
    "Harry Potter and the Goblet of Fire": "J. K. Rowling",
    "The Dispossessed": "Ursula K. Le Guin",
    "Catch-22": "Joseph Heller",
    "The Road": "Cormac McCarthy",
    "Wolf359": "AE Vogt",
    "Pride & Prejudice": "Jane Austen",
    "Ubik": "Philip Kindred Dick",
    "Идиот": "Фёдор Достоевский",
    "Pragmatism": "William James",
    "The Letters": "Henry James; William Dean Howells",
    "The Varieties": "Martin Marty; William James",
    "Signals": "James Williams",
    "Clocks": "William Jameson",
}
SHELF = [{"title": title, "author": author} for title, author in AUTHORS.items()]


def titles(books):
    return [book.values["title"] for book in books]


def test_slips_beginnings_spacing_and_initials_find_near_matches(repository, add):
    add("a", *SHELF)
    for typed, title, meant in [
        ("tolkein", "The Hobbit", "tolkien"),
        ("rolkien", "The Hobbit", "tolkien"),
        ("disposesed", "The Dispossessed", "dispossessed"),
        ("uibk", "Ubik", "ubik"),
        ("достаевский", "Идиот", "достоевскии"),
        ("philip dik", "Ubik", "philip dick"),
        ("hobb", "The Hobbit", "hobbit"),
        ("harry pot", "Harry Potter and the Goblet of Fire", "harry potter"),
        ("har pot gob", "Harry Potter and the Goblet of Fire", "harry potter goblet"),
        ("JK Rowling", "Harry Potter and the Goblet of Fire", "j k rowling"),
        ("A. E. Vogt", "Wolf359", "ae vogt"),
        ("JRR Tolkein", "The Hobbit", "j r r tolkien"),
        ("Joanne Rowling", "Harry Potter and the Goblet of Fire", "j rowling"),
        ("P. K. Dick", "Ubik", "philip kindred dick"),
        ("Jane B. Austen", "Pride & Prejudice", "jane austen"),
        ("LeGuin", "The Dispossessed", "le guin"),
        ("Mc Carthy", "The Road", "mccarthy"),
        ("catch22", "Catch-22", "catch 22"),
        ("wolf 359", "Wolf359", "wolf359"),
        ("gobletoffire", "Harry Potter and the Goblet of Fire", "goblet of fire"),
        ("The Hobbit by Tolkien", "The Hobbit", "the hobbit tolkien"),
        ("pride and prejudice", "Pride & Prejudice", "pride prejudice"),
    ]:
        found = find(repository, SearchQuestion({"keyword": typed}, near=True))
        assert (found.exact, titles(found.books), found.meant) == (0, [title], {"keyword": meant}), typed
        assert titles(find_all(repository, SearchQuestion(found.meant))) == [title]
        assert find(repository, SearchQuestion({"keyword": typed})).total == 0
        assert repository.search({"keyword": typed}).total == 0
    for typed in ("xylophone", "***", "\"a\" OR 'x' & !(y*) -- \x00 \ud800 ?%s", "ab " * 500, "é" * 500):
        assert find(repository, SearchQuestion({"keyword": typed}, near=True)).total == 0
    assert find(repository, SearchQuestion({"title": "tolkein"}, near=True)).total == 0


def test_only_a_name_before_a_name_is_taken_for_an_initial(repository, add):
    add("a", *SHELF, {"title": "June Bug", "author": "J. H. Lourey", "published": "2007"})
    for typed in ("hobbit 2007", "hobbit lourey", "hemingway bug"):
        assert find(repository, SearchQuestion({"keyword": typed}, near=True)).total == 0, typed
    assert titles(find(repository, SearchQuestion({"keyword": "Henry Lourey bug"}, near=True)).books) == [
        "June Bug"
    ]


def test_exact_matches_come_first_in_any_order(repository, add):
    add("a", {"title": "Hobbit", "price": "$1"}, {"title": "Ship of Magic", "author": "Hobb", "price": "$9"})
    for sort in ("", "cheapest", "newest"):
        found = find(repository, SearchQuestion({"keyword": "hobb"}, near=True, sort=sort))
        assert (titles(found.books), found.exact, found.near) == (["Ship of Magic", "Hobbit"], 1, 1)


def test_a_name_matches_within_one_person(repository, add):
    add("a", *SHELF)
    for name, expected in [
        ("William James", ["Pragmatism", "The Varieties"]),
        ("james, william", ["Pragmatism", "The Varieties"]),
        ("williamjames", ["Pragmatism", "The Varieties"]),
        ("Henry Howells", []),
        ("henry howels", []),
        ("william howels", ["The Letters"]),
    ]:
        assert titles(find(repository, SearchQuestion({"author": name}, near=True)).books) == expected, name
    assert repository.search({"author": "William James"}).total == 3
    assert find(repository, SearchQuestion({"keyword": "Henry Howells"})).exact == 1


def test_a_pasted_isbn_finds_its_book_in_the_main_box(repository, add):
    add("a", {"title": "Dune", "isbn": "9780441172696"})
    for pasted in [
        "\u200e978-0441172696\u200f",
        "978\u20110\u2011441\u201117269\u20116",
        "９７８０４４１１７２６９６",
        "٩٧٨٠٤٤١١٧٢٦٩٦",
        "ISBN-13 \u200f : \u200e 978\u200b0441172696",
        "ISBN 0-441-17269-5 (pbk.)",
        "EAN: 9780441172696",
    ]:
        assert find(repository, SearchQuestion({"keyword": pasted})).exact == 1, pasted
    assert find(repository, SearchQuestion({"keyword": "emma 9780441172696"})).exact == 0


def test_words_with_combining_marks_are_whole_and_contributors_are_found(repository, add):
    add("a", *({"title": it} for it in ("किताब", "कुतुब", "গীতাঞ্জলি", "பொன்னியின் செல்வன்")))
    add("a", {"title": "Iliad", "contributor": "Emily Wilson"})
    for criteria, expected in [
        ({"title": "किताब"}, ["किताब"]),
        ({"title": "क"}, []),
        ({"keyword": "গীতাঞ্জলি"}, ["গীতাঞ্জলি"]),
        ({"keyword": "செல்வன்"}, ["பொன்னியின் செல்வன்"]),
        ({"keyword": "wilson"}, ["Iliad"]),
        ({"contributor": "emily wilson"}, ["Iliad"]),
    ]:
        assert titles(find(repository, SearchQuestion(criteria)).books) == expected


def test_site_condition_and_price_hold_of_one_offer_which_alone_is_shown(repository, add):
    dune = {"title": "Dune", "isbn": "9780441172696"}
    add("a", dune | {"price": "$20", "condition": "New"})
    add("b", dune | {"price": "$4", "shipping": "$2.10", "condition": "Good"})
    add("c", dune | {"price": "$1", "availability": "Sold out"})

    def offers(prices=(None, None), everything=False, **only):
        question = SearchQuestion({}, everything, narrowing=Narrowing(only, prices=prices))
        return [
            (it.values["price"], [each.site for each in it.listings]) for it in find_all(repository, question)
        ]

    assert offers() == [("4.00", ["b", "a", "c"])]
    assert offers(site=("a",)) == offers(condition=("NEW",)) == [("20.00", ["a"])]
    assert offers(site=("a",), condition=("Good",)) == offers((None, 10), site=("a",)) == []
    assert offers((6.1, 6.1), site=("a", "b")) == [("4.00", ["b"])]
    assert offers((None, 5)) == offers(site=("c",)) == offers(site=("unknown",)) == []
    assert offers((None, 5), everything=True) == [("1.00", ["c"])]
    with repository.database.write() as connection:
        repository.mark_gone(connection, "a", before=2e9)
    found = find(repository, SearchQuestion({}, narrowing=Narrowing({"site": ("a",)})))
    assert (found.total, found.hidden) == (0, 1)


def test_currencies_are_compared_only_by_rates(repository, add):
    prices = {"A": "$8", "B": "£7", "C": "$12", "D": "£3", "E": "$30", "F": ""}
    add("a", *({"title": title, "price": price} for title, price in prices.items()))
    rated = Repository(repository.database, rates={"USD": Decimal(1), "GBP": Decimal(2)})

    def found(source, sort="cheapest", **narrowing):
        return "".join(
            titles(find_all(source, SearchQuestion({}, narrowing=Narrowing(**narrowing), sort=sort)))
        )

    assert (found(repository), found(repository, "dearest")) == ("ACEDBF", "ECABDF")
    assert (found(rated), found(rated, "dearest")) == ("DACBEF", "EBCADF")
    assert (found(repository, prices=(None, 10)), found(rated, prices=(None, 10))) == ("A", "DA")
    assert found(rated, prices=(4, 7), currency="GBP") == "ACB"
    add("b", {"title": "G", "price": "€5"})
    assert find(repository, SearchQuestion({}, narrowing=Narrowing({"site": ("b",)}))).currency == "EUR"
    assert (find(repository, SearchQuestion({})).unrated, find(rated, SearchQuestion({})).unrated) == (
        ["GBP", "EUR"],
        ["EUR"],
    )


def test_counts_and_pages_agree_with_the_books_themselves(repository, add, monkeypatch):
    chance = random.Random(3)
    books = [
        {
            "title": f"{chance.choice(['Salt', 'Sand'])} {n}",
            "publisher": chance.choice(["Ace", "ACE.", "Tor", ""]),
        }
        | {"published": chance.choice(["", "1965", "1969-05", "1984-02-11", "2001"])}
        for n in range(80)
    ]
    for site in "abca":
        offers = (
            {"price": f"${chance.randint(1, 40)}", "condition": chance.choice(["New", "Good"])} for _ in books
        )
        add(site, *(book | offer for book, offer in zip(chance.sample(books, 40), offers, strict=False)))
    repository.remove("b", [each.key for each in repository.listings("b")][:15])
    salt = list(repository.matches({"title": "salt"}))
    question = SearchQuestion({"title": "salt"})
    facets = find(repository, question, facets=True).facets
    assert {it.text: it.count for it in facets["site"]} == Counter(
        site for book in salt for site in {each.site for each in book.listings}
    )
    assert len(facets["group"]) == 2
    assert [it.text for it in facets["year"]] == ["2000s", "1980s", "1960s"]
    for first in (choices[0] for choices in facets.values()):
        narrowed = find(repository, replace(question, narrowing=first.narrowing), facets=True)
        assert narrowed.total == first.count < len(salt)
        for facet, choices in narrowed.facets.items():
            # A second label of one facet widens the search.
            if facet in ("year", "price") or not choices[0].chosen:
                each = next(it for it in choices if not it.chosen)
                assert find(repository, replace(question, narrowing=each.narrowing)).total == each.count
    # From here on the matches and all shelves are kept, as in a large database.
    monkeypatch.setattr(arrays, "_MANY", 0)
    for sort, key in [
        ("cheapest", lambda book: float(book.values["price"])),
        ("dearest", lambda book: -float(book.values["price"])),
        ("oldest", lambda book: book.values.get("published", "9")),
    ]:
        pages = (find(repository, replace(question, sort=sort), limit=7, offset=at) for at in range(0, 70, 7))
        paged = [book for page in pages for book in page.books]
        assert list(map(key, paged)) == sorted(map(key, salt))
        assert sorted(it.id for it in paged) == sorted(it.id for it in salt)
    add("d", {"title": "Salt and Pepper", "published": "2020"})
    assert titles(find(repository, replace(question, sort="newest"), limit=1).books) == ["Salt and Pepper"]
    repository.rebuild()
    assert find(repository, question).total == len(salt) + 1


def test_a_book_is_narrowed_by_the_publisher_and_year_that_it_is_shown_with(repository, add):
    for site, publisher, year in [("a", "Chilton", "1965"), ("b", "Ace", "1990"), ("c", "Ace", "1990")]:
        add(site, {"title": "Dune", "isbn": "9780441172696", "publisher": publisher, "published": year})
    facets = find(repository, SearchQuestion({}), facets=True).facets
    assert [(it.text, it.count) for it in facets["group"] + facets["year"]] == [("Ace", 1), ("1990", 1)]
    [book] = repository.books()
    with repository.database.write() as connection:
        for field, text in (("publisher", "Gollancz"), ("published", "")):
            Decisions(repository, connection).pin(book.id, field, text)
    found = find(repository, SearchQuestion({"keyword": "golancz"}, near=True), facets=True)
    assert [it.text for it in found.facets["group"] + found.facets["year"]] == ["Gollancz"]
    [narrowed] = find_all(repository, SearchQuestion({}, narrowing=Narrowing({"site": ("a",)})))
    assert (narrowed.values["publisher"], narrowed.values.get("published")) == ("Gollancz", None)


def test_what_a_failed_write_had_indexed_is_indexed_again(repository, add):
    book = {"title": "Solaris", "publisher": "Faber"}
    add("a", {"title": "Ubik"})
    with suppress(KeyError), repository.database.write():
        add("a", book)
        raise KeyError
    add("a", book)
    found = find(repository, SearchQuestion({"title": "solarsi"}, near=True), facets=True)
    assert (titles(found.books), [it.text for it in found.facets["group"]]) == (["Solaris"], ["Faber"])


def test_two_writers_keep_each_others_books(repository, db_url):
    with Database.open(db_url) as database:
        for number, writer in enumerate([repository, Repository(database)] * 2):
            with writer.database.write() as connection:
                writer.add(connection, [Listing("a", {}, {"title": f"Salt {number}"})])
    assert titles(find(repository, SearchQuestion({})).books) == ["Salt 0", "Salt 1", "Salt 2", "Salt 3"]


def test_another_domain_has_the_facets_that_its_fields_allow(tmp_path):
    with Database.open(tmp_path / "x.db") as database:
        repository = Repository(database, load_domain("products"))
        with database.write() as connection:
            repository.add(connection, [Listing("a", {}, {"title": "Kettle", "brand": "Acme"})])
        facets = find(repository, SearchQuestion({}), facets=True).facets
        assert {facet: [it.text for it in choices] for facet, choices in facets.items()} == {
            "site": ["a"],
            "group": ["Acme"],
            "price": [],
        }
        with pytest.raises(InputError, match=r"cannot be sorted by 'newest'\. Sort by cheapest, dearest"):
            find(repository, SearchQuestion({}, sort="newest"))


@pytest.mark.parametrize("path", sorted(FIXTURES.rglob("olera.db")), ids=lambda path: path.parent.name)
def test_an_older_database_is_indexed_when_it_is_opened(path, tmp_path):
    with Database.open(shutil.copy(path, tmp_path)) as database:
        repository = Repository(database)
        books = list(repository.books())
        found = find(repository, SearchQuestion({}, everything=True), facets=True)
        assert found.total == len(books)
        assert {it.text for it in found.facets["site"]} == repository.sites().keys()
        word = max(books[0].values["title"].split(), key=len)
        mistyped = SearchQuestion(
            {"title": word[0] + word[2] + word[1] + word[3:]}, everything=True, near=True
        )
        assert books[0].id in [book.id for book in find_all(repository, mistyped)]


def test_the_command_marks_near_matches_narrows_and_sorts(tmp_path):
    (tmp_path / "stock.csv").write_text(
        "site,title,publisher,year,price\nnorth,Salt,Ace,1990,$9\nsouth,Salt Road,Tor,2001,$7\nsouth,Salty,Ace,1995,£3"
    )
    olera("import", "stock.csv", cwd=tmp_path)

    def search(*arguments, status=0):
        done = olera("search", *arguments, cwd=tmp_path, status=status)
        return [line for line in done.stdout.splitlines() if line[:1].strip()], done.stderr

    names, said = search("salt", "--sort", "cheapest", "--facets")
    assert names == ["Salt Road", "Salt", "Salty (near match)"]
    assert said.splitlines()[:2] == ["site: south (2), north (1)", "publisher: Ace (2), Tor (1)"]
    assert "2 books, and 1 near match. Prices in GBP come last" in said
    assert [len(search("salt", "--json", *more)[0]) for more in ([], ["--near"])] == [2, 3]
    assert search("road", "--page", "2")[1] == "1 book; they end before this page.\n"
    assert "no valid ISBN" in search("978-0-441-17269-7")[1]
    assert search("raod")[1].startswith('Did you mean "road"?')
    narrowing = "--site", "south", "--only", "publisher=ace", "--years", "1995", "--price", "..5"
    assert search(*narrowing, "--currency", "gbp")[0] == ["Salty"]
    assert "The sites are: north, south" in search("--site", "west", status=1)[1]
    assert "among site, publisher, condition" in search("--only", "colour=red", status=1)[1]
