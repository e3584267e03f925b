import pytest
from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.integrate.identifiers import books_under

BOOKS = load_domain()
OWN = ("An Introduction to the Salt Road", "Ann Lee")


def books(*described):
    listings = [
        (title + author, normalise({"title": title, "author": author}, BOOKS)) for title, author in described
    ]
    return sorted(sorted(described[place] for place in places) for places in books_under(listings, BOOKS))


ALIKE = [
    ("Die Salzstraße", "Lee, A."),
    ("Соляной путь", "Энн Ли"),
    ("INTRO SALT RD", ""),
    ("Introduction to the Salt Road", "Bo Ek"),
    ("Lee's Guide", "Bo Ek"),
    ("Ann Lee", "An Introduction to the Salt Road"),
    ("", "Cy Day"),
    ("", ""),
]
OTHER = [("Ferns", "Bo Ek"), ("An Introduction to Ferns", "Cy Day"), ("Moss", ""), ("Папоротники", "Di Fox")]


@pytest.mark.parametrize("other", ALIKE)
def test_other_wordings_under_one_isbn_are_one_book(other):
    assert len(books(OWN, other)) == 1


@pytest.mark.parametrize("other", OTHER)
def test_plainly_different_books_are_two(other):
    assert len(books(OWN, other)) == 2


def test_a_row_that_could_be_either_joins_no_two_books():
    assert len(books(OWN, OTHER[0], ("Соляной путь", "Энн Ли"))) == 3


def test_a_placeholder_isbn_joins_only_what_is_described_alike():
    many = [(f"Title{n}", "") for n in range(25)]
    assert sorted(map(len, books(OWN, OWN, *many))) == [1] * 25 + [2]


@given(st.lists(st.sampled_from([OWN, *ALIKE, *OTHER]), min_size=2, max_size=6), st.data())
def test_the_order_does_not_matter(described, data):
    assert books(*described) == books(*data.draw(st.permutations(described)))
