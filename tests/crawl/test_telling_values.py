import pytest

from olera_scrapy import Page, find_forms
from olera_scrapy.domain import load_domain
from olera_scrapy.sources.search.telling_values import searched_concept, telling_values
from olera_scrapy.wrapper import FormHint

BOOKS = load_domain()
STOCK = {
    1: {"title": "The Orchard", "author": ["Ann Woolf"], "isbn": "9780306406157", "publisher": "Alder"},
    2: {"title": "The Woolf Years", "author": ["Ann Castro"], "publisher": "Alder"},
    **{key: {"title": "The Sea", "author": ["Bo Ito"], "publisher": "Alder"} for key in range(3, 9)},
}
VALUES = telling_values(BOOKS, list(STOCK.values()))
UNKNOWN = "Zorv <input name=a> Mulg <input name=b>"


def test_each_value_is_rare_and_stands_in_one_field_only():
    assert [(one.concept, one.value) for one in VALUES] == [
        ("title", "orchard"),
        ("author", "castro"),
        ("isbn", "9780306406157"),
        ("publisher", "alder"),
    ]


@pytest.mark.parametrize(
    ("pages", "concept"),
    [
        ([[1], []], "title"),
        ([[], [2]], "author"),
        ([[1], [2]], "keyword"),
        ([[], [], [1]], "isbn"),
        ([[], [], [], [*STOCK]], "publisher"),
        pytest.param([[1, 5, 6, 7], [3, 4]], "title", id="near matches follow"),
        pytest.param([[*STOCK]] * 4, None, id="the box is ignored"),
        pytest.param([[3, 4], [5, 6], []], None, id="other records"),
    ],
)
def test_the_answers_tell_what_a_box_searches(pages, concept):
    answers = [(value, {key: STOCK[key] for key in keys}) for value, keys in zip(VALUES, pages, strict=False)]
    assert searched_concept(BOOKS, answers) == concept


@pytest.mark.parametrize(
    ("inside", "unknown"),
    [
        (UNKNOWN, ["a", "b"]),
        ("Title <input name=t> Zorv <input name=a>", ["a"]),
        ("Zorv <input name=a>", []),
        ("Title <input name=t> Call number <input name=a> Zorv <input name=b type=number>", []),
        ("Title <input name=t> Zorv <input name=a tabindex=-1>", []),
        (f"Title <input name=t required> {UNKNOWN}", []),
        (f"<input type=hidden name=__VIEWSTATE>Title <input name=t> {UNKNOWN}<button>Search</button>", []),
    ],
)
def test_which_boxes_are_tried(inside, unknown):
    (form,) = find_forms(Page(f"<form action=/search>{inside}</form>", "http://shop.test/"))
    assert form.is_search
    assert [box.name for box in form.dimensions if box.is_unknown] == unknown


def test_a_hint_outweighs_a_finding():
    page = Page(f"<form action=/search>{UNKNOWN}</form>", "http://shop.test/")
    (form,) = find_forms(page, hints=[FormHint(concepts={"a": "isbn"})])
    assert form.with_findings({"a": "title", "b": "author"}).concepts == {"a": "isbn", "b": "author"}
