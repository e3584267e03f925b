import pytest

from olera_scrapy.errors import InputError
from olera_scrapy.store import search

SHELF = [
    {"title": "Sand and Stone", "author": "Bo Ek", "description": "On the dune."},
    {"title": "The Making of the Film Dune", "author": "Pat O'Brien", "publisher": "Ace"},
    {"title": "Dune Messiah", "author": "Frank Herbert"},
    {"title": "Dune: The First Novel of a Long Series", "author": "Frank Herbert", "isbn": "9780441172696"},
    {"title": "Cien años de soledad", "author": "García Márquez, Gabriel", "published": "1967"},
    {"title": "ノルウェイの森", "author": "村上春樹"},
    {"title": "Dune Atlas", "author": "Cy Day", "availability": "Out of stock"},
]


def found(repository, criteria, **options):
    titles = [raw["title"] for raw in SHELF]
    return [titles.index(book.values["title"]) for book in repository.search(criteria, **options).books]


def test_words_are_found_by_field_whatever_their_case_and_accents(repository, add):
    add("a", *SHELF)
    for criteria, expected in [
        ({"title": "CIEN ANOS"}, [4]),
        ({"author": "marquez gabriel", "year": "1967"}, [4]),
        ({"title": "herbert"}, []),
        ({"title": "messiah", "author": "herbert", "publisher": " "}, [2]),
        ({"isbn": "0-441-17269-5"}, [3]),
        ({"keyword": "0441172695"}, [3]),
        ({"publisher": "ace"}, [1]),
        ({"author": "o’brien"}, [1]),
        ({"author": "brien"}, [1]),
        ({"keyword": "春樹 森"}, [5]),
        ({"keyword": "\"dune\" OR 'x' & !(y*) -- \x00 \ud800 ?%s"}, []),
        ({"keyword": "***"}, []),
    ]:
        assert found(repository, criteria) == expected, criteria


def test_the_exact_title_ranks_first_and_a_mention_last(repository, add):
    add("a", *SHELF)
    assert found(repository, {"keyword": "dune"}) == [3, 2, 1, 0]


def test_what_is_out_of_stock_is_hidden_unless_asked_for(repository, add):
    add("a", *SHELF)
    assert found(repository, {"title": "atlas"}) == []
    assert found(repository, {"title": "atlas"}, include_unavailable=True) == [6]
    assert [repository.search({}, include_unavailable=everything).total for everything in (False, True)] == [
        6,
        7,
    ]
    add("b", SHELF[6] | {"availability": "In stock"})
    assert found(repository, {"title": "atlas"}) == [6]


def test_pages_hold_each_match_once_also_past_the_ranked_ones(repository, add, monkeypatch):
    monkeypatch.setattr(search, "_MOST_RANKED", 4)
    add("a", *({"title": f"Salt {'x ' * (n % 3)}{n}"} for n in range(11)))
    pages = [repository.search({"title": "salt"}, limit=3, offset=start) for start in range(0, 15, 3)]
    assert {page.total for page in pages} == {11}
    ids = [book.id for page in pages for book in page.books]
    assert len(set(ids)) == 11
    assert ids == [book.id for book in repository.matches({"title": "salt"})]


def test_a_huge_text_is_stored_and_its_title_still_found(repository, add):
    add("a", {"description": " ".join(f"w{n}" for n in range(150_000)), "title": "Dictionary"})
    assert repository.search({"title": "dictionary", "keyword": "w17"}).total == 1


def test_an_unknown_field_is_refused_with_the_known_ones(repository):
    with pytest.raises(InputError, match=r"no 'colour'\. Search by title, author"):
        repository.search({"colour": "red"})
