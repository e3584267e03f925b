"""Reading what a live page shows: its loose forms, its pager and the new part of a growing list."""

from types import SimpleNamespace

import pytest

from olera_scrapy import Page, find_forms
from olera_scrapy.crawler.browser.live_forms import openers, plan, search_forms
from olera_scrapy.crawler.browser.pager import next_control, pages_by_script
from olera_scrapy.crawler.browser.view import MARK, View, source_of, without_earlier
from tests.support.shop import cards, make_books, rows

URL = "http://shop.example/find"
BOOKS = make_books(6)


def view(body):
    """Marks the controls as the browser does, but by their ids."""
    tree = Page(f"<body>{body}", URL).tree
    for number, control in enumerate(
        tree.xpath("//a | //button | //input | //select | //textarea | //*[@onclick]")
    ):
        control.set(MARK, control.get("id", f"other{number}"))
    return View(0, URL, source_of(tree))


def steps(body):
    """What would be typed and pressed to search each form for "dune" in its first box."""
    found = []
    for form in search_forms(view(body), find_forms, {}):
        todo = plan(form, {form.dimensions[0].name: "dune"})
        typed = [control.get(MARK) for control, values in todo.entries if values == ["dune"]]
        found.append(SimpleNamespace(typed=typed, triggers=todo.triggers, concepts=[*form.concepts.values()]))
    return found


NEWSLETTER = '<div><input placeholder="Your e-mail"><button>Go</button></div>'


@pytest.mark.parametrize(
    ("body", "triggers"),
    [
        (
            '<input id=a placeholder="Title"><button>Clear</button><button id=b disabled>Search</button>',
            "press b, enter a",
        ),
        ("<label>Autor <input id=a></label><div onclick=f() id=b>Suchen</div>", "press b, enter a"),
        (
            '<input id=a placeholder="Titre"><a href="#" id=b><i class="icon-search"></i></a>',
            "press b, enter a",
        ),
        ('<input id=a placeholder="Titel"><button id=b>OK</button>', "enter a, press b"),
        ("<p><input id=a type=search></p><p><button>Add to basket</button></p>", "enter a"),
        (f"<input id=a type=search>{NEWSLETTER}", "enter a"),
        (
            '<form action="javascript:go()"><input id=a><button type=button id=b>Search</button></form>',
            "press b, enter a",
        ),
    ],
)
def test_a_box_is_paired_with_its_own_button_or_with_enter(body, triggers):
    (form,) = steps(body)
    assert form.typed == ["a"]
    assert ", ".join(map(" ".join, form.triggers)) == triggers


def test_boxes_in_rows_of_their_own_are_one_form():
    asked = "".join(
        f"<div><span>{label}</span><input></div>" for label in ("Written by", "Title", "Publisher")
    )
    (form,) = steps(f"<div>{asked}<div><button>Find</button></div></div>{NEWSLETTER}")
    assert form.concepts == ["author", "title", "publisher"]


@pytest.mark.parametrize(
    "body",
    [
        NEWSLETTER,
        "<label>Title <input></label><label>Author <input></label><button>Send request</button>",
        "<div><label>Title <input></label></div><div><textarea></textarea></div><div onclick=f()>Post</div>",
        "<div><label>Title <input></label></div><div><span onclick=f()>Send request</span></div>",
        "<label>Title <input></label><label>Author <input></label><button>Pyydä</button>",
        "<input placeholder=Name><input type=password><button>Go</button>",
    ],
)
def test_loose_controls_that_write_to_someone_are_left_alone(body):
    assert steps(body) == []


def test_only_controls_that_say_search_are_pressed_to_bring_up_the_box():
    body = '<a href="#/basket">Basket</a><button>Accept</button><a href="/find">Search</a><a id=a href="#/s">Suche</a>'
    assert openers(view(body)) == ["a"]


@pytest.mark.parametrize(
    ("pager", "expected"),
    [
        ("<button>Previous</button><button id=n>Next</button>", "n"),
        ('<button id=n aria-label="Go to next page"><svg></svg></button>', "n"),
        ("<input type=button id=n value=Weiter>", "n"),
        ('<a id=n href="/find?page=2">Suivant</a>', "n"),
        ('<a id=n href="#/find/2">Next</a>', "n"),
        ("<nav><button>1</button><button disabled>2</button><button id=n>3</button></nav>", "n"),
        ("<button id=n>Show more</button>", "n"),
        ("<button id=n>Load 20 more books</button>", "n"),
        ("<button>Previous</button><button disabled>Next</button>", None),
        ("<nav><button>1</button><button class=active>2</button></nav>", None),
        ("<h3><a href=#>Next</a></h3>", None),
        ("<aside><button>Show more</button></aside>", None),
        ("<form><input type=email><button type=button>Next</button></form>", None),
        ("<div role=dialog><p>We use cookies.</p><button>Continue</button></div>", None),
        ("<div><input type=email><button>Next</button></div>", None),
    ],
)
def test_only_the_control_for_the_next_page_is_pressed(pager, expected):
    assert next_control(view(cards(BOOKS) + pager)) == expected


def test_a_fetched_page_shows_whether_it_pages_by_script():
    assert pages_by_script(Page(f"{cards(BOOKS)}<button onclick=more()>Load more</button>", URL))
    assert not pages_by_script(Page(f"{cards(BOOKS)}<button onclick=buy()>Buy</button>", URL))


@pytest.mark.parametrize(
    "grow", [cards, rows, lambda books: cards(books[:3]) + cards(books[3:]) * (len(books) > 3)]
)
def test_a_list_that_has_grown_shows_only_its_new_records(grow):
    shown = without_earlier(view(f"<h1>Books</h1>{grow(BOOKS[:3])}"), view(f"<h1>Books</h1>{grow(BOOKS)}"))
    assert [book["isbn"] in shown for book in BOOKS] == [False] * 3 + [True] * 3
    assert "<h1>Books" in shown
    assert ("<th>" in shown) == (grow is rows)


def test_a_list_that_was_replaced_has_not_grown():
    assert without_earlier(view(cards(BOOKS[:2])), view(cards(BOOKS[2:]))) is None
