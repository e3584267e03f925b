import pytest
from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy import same_book

BOOK = {
    "title": "The Salt Road: A History of the Coast",
    "author": "Ann B. Lee; Bo Ek",
    "publisher": "Harbour Press",
    "published": "March 2004",
    "pages": "320",
}


@pytest.mark.parametrize(
    "change",
    [
        {"title": "SALT ROAD"},
        {"title": "The Salt Road - a history of the coast (Harbour Classics)"},
        {"title": "Travels #3: The Salt Road: A History of the Coast"},
        {"title": "The Salt Road: A Histroy of the Coast"},
        {"author": "Lee, A."},
        {"author": "Ek, Bo (Editor)"},
        {"author": None},
        {"publisher": "Parent Publishing Group"},
        {"published": None, "pages": None, "publisher": None},
        {"published": "[n.d.]", "pages": None},
        {"published": "[200-?]", "pages": None},
        {"author": "Lee, Ann B., 1950-"},
        {"pages": "304"},
        {"isbn": "0441172695"},
    ],
)
def test_one_edition_is_known_in_other_spellings(change):
    assert same_book(BOOK, BOOK | change)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ({"title": "Salt, Volume 1"}, {"title": "Salt, Vol. II"}),
        ({"title": "Salt (Book One)"}, {"title": "Salt (Book Two)"}),
        ({"title": "Salt, Part A"}, {"title": "Salt, Part B"}),
        ({"title": "Salt (Level A)"}, {"title": "Salt (Level B)"}),
        ({"title": "Salt, Grade A"}, {"title": "Salt, Grade B"}),
        ({"title": "Salt (Level 1, Book 2)"}, {"title": "Salt (Level 2, Book 1)"}),
        ({"title": "Salt [B1]"}, {"title": "Salt [B2]"}),
        ({"title": "Salt (A-K)"}, {"title": "Salt (L-Z)"}),
        ({"title": "Salt (Intermediate)"}, {"title": "Salt (Upper Intermediate)"}),
        ({"title": "Salt (Violin part)"}, {"title": "Salt (Cello part)"}),
        ({"title": "Salt"}, {"title": "Salt (Teacher's Book)"}),
        ({"title": "Salt"}, {"title": "Salt: Solutions Manual"}),
        ({"title": "काम"}, {"title": "कीम"}),
        ({"author": "Lee, Ann, 1802-1870"}, {"author": "Lee, Ann, 1824-1895"}),
        ({"author": "Lee, Ann, d. 1870"}, {"author": "Lee, Ann, 1924-"}),
        ({"published": "[188-?]", "pages": None}, {}),
        ({"publisher": "London : Harbour Press, [188-?]", "published": None, "pages": None}, {}),
        ({"published": "reign of Victoria", "pages": None}, {}),
        ({"title": "Salt"}, {"title": "Salt 2"}),
        ({"title": "Salt, 2nd edition"}, {"title": "Salt / Edition 3"}),
        ({"title": "Tax Guide 2003"}, {"title": "Tax Guide 2004"}),
        ({"title": "Learning C++"}, {"title": "Learning C#"}),
        ({"title": "Salt: The North"}, {"title": "Salt: The South"}),
        ({}, {"author": "Cy Day"}),
        ({}, {"published": "2011", "pages": None}),
        ({"format": "Hardcover"}, {"format": "Paperback"}),
        ({"language": "English"}, {"language": "de"}),
        ({"isbn": "0441172695"}, {"isbn": "9780451524935"}),
    ],
)
def test_other_editions_volumes_and_authors_stay_apart(left, right):
    assert not same_book(BOOK | left, BOOK | right)


def test_an_isbn_decides_in_either_length():
    assert same_book({"isbn": "0-441-17269-5", "title": "A"}, {"isbn": "9780441172696", "title": "B"})


def test_a_title_alone_is_not_enough():
    assert not same_book({"title": "Annual report"}, {"title": "Annual report"})
    assert not same_book({}, {})


TITLES = st.lists(st.sampled_from(["Salt", "Road", ":", "(", ")", "2", "vol", "II", "#3", "the"])).map(
    " ".join
)
RECORDS = st.fixed_dictionaries(
    {"title": TITLES | st.text(max_size=8)},
    optional={
        "author": st.sampled_from(["Ann Lee", "Lee", "Lee Ann", "A. Lee", "Bo Ek"]),
        "published": st.sampled_from(["2004", "2004-03", "2005"]),
    },
)


@given(RECORDS, RECORDS)
def test_the_answer_is_the_same_in_both_directions(a, b):
    assert same_book(a, b) == same_book(b, a)
