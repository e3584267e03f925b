import subprocess
import sys
from html import escape
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olera_scrapy import learn, load_rule
from olera_scrapy.discovery import discover
from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from tests.support.layouts import BOOKS, DETAILS, LISTS, Book, each, misread, page_of

DOMAIN = load_domain()
PEOPLE = ("Anna Reed", "Tom Baker", "Lucy Stone", "Paul Webb", "Emma Cole", "Mark Hale")


@pytest.mark.parametrize("name", LISTS)
def test_a_list_is_learned_from_one_page_and_read_on_another(name):
    layout, fields = LISTS[name]
    extractor = discover([page_of(layout(BOOKS[:12]))], DOMAIN)
    assert misread(extractor.extract(page_of(layout(BOOKS[12:]))), BOOKS[12:], fields) == []


@pytest.mark.parametrize("name", DETAILS)
@pytest.mark.parametrize("count", [1, 3])
def test_detail_pages_are_learned(name, count):
    layout, fields = DETAILS[name]
    extractor = discover([layout(book) for book in BOOKS[1 : 1 + count]], DOMAIN)
    records = [record for book in BOOKS[8:20] for record in extractor.extract(layout(book))]
    assert misread(records, BOOKS[8:20], fields) == []


def test_the_result_is_an_ordinary_rule_file_with_a_confidence_for_each_field(tmp_path):
    layout, fields = LISTS["cards"]
    learn([page_of(layout(BOOKS[:12]))], example=None).save(tmp_path / "shop.toml")
    rule = load_rule(tmp_path / "shop.toml")
    assert (rule.origin, rule.start) == ("learned", "http://shop.test/")
    assert misread(rule.extract(page_of(layout(BOOKS))), BOOKS, fields) == []
    confidence = {name: profile.confidence for name, profile in rule.results.profiles.items()}
    assert set(confidence) == set(fields.split())
    assert all(0.5 <= it < 1 for it in confidence.values())


def test_a_doubtful_column_is_left_unnamed():
    places = ("Northgate", "Upper Hall", "Basement", "Window", "Annex")
    layout = each(
        lambda b: f"<tr><td>{b.name}<td>{b.isbn}<td>{places[b.number % 5]}<td>{b.number * 17}",
        "<table>{}</table>",
    )
    assert set(discover([page_of(layout(BOOKS))], DOMAIN).fields) == {"title", "isbn"}


def test_stored_values_name_a_column_that_nothing_else_explains():
    houses = ("Northgate", "Corvid", "Amberley", "Tern")
    page = page_of(each(lambda b: f"<div><p>{b.name}<p>{houses[b.number % 4]}<p>{b.isbn}</div>")(BOOKS))
    known = [{"title": "Elsewhere", "publisher": house} for house in houses]
    assert "publisher" not in discover([page], DOMAIN).fields
    assert discover([page], DOMAIN, known=known).extract(page)[1]["publisher"] == "Corvid"


def test_the_querys_words_show_which_text_is_the_title():
    things = ("Birds", "Winds", "Tales", "Charts", "Lights", "Songs")
    rooms = ("Green Room", "Long Gallery", "North Wing", "Old Stable", "Top Floor", "West Porch")
    page = page_of(
        each(lambda b: f"<div><p>{rooms[b.number]}<p>Sea {things[b.number]}<p>{b.isbn}</div>")(BOOKS[:6])
    )
    assert discover([page], DOMAIN, queries=["sea"]).extract(page)[0]["title"] == "Sea Birds"


def test_the_list_record_shows_the_fields_of_its_detail_page():
    pages = [
        page_of(f"<div>{b.credit()}</div><div>Shelf {b.number}</div><div>{b.name}</div><div>{b.isbn}</div>")
        for b in BOOKS[2:5]
    ]
    listed = [{"title": book.title, "author": book.authors[0]} for book in BOOKS[2:5]]
    records = discover(pages, DOMAIN, listed=listed).extract(pages[1])
    assert misread(records, BOOKS[3:4], "title author isbn") == []


def test_coins_says_which_text_is_which():
    def item(book):
        coins = urlencode(
            {"rft.genre": "book", "rft.btitle": book.title, "rft.pub": book.publisher, "rft.isbn": book.isbn}
        )
        return f'<div><p>{escape(book.publisher)}<p>{book.name}<span class="Z3988" title="{escape(coins)}"></div>'

    page = page_of(each(item)(BOOKS[:10]), "Catalogue")
    assert misread(discover([page], DOMAIN).extract(page), BOOKS[:10], "title publisher isbn") == []


def test_a_box_that_is_the_same_on_every_page_is_not_the_results():
    box = "<div>" + LISTS["isbn in a link"][0](BOOKS[20:]) + "</div>"
    pages = [page_of(box + LISTS["cards"][0](BOOKS[start : start + 6])) for start in (0, 6, 12)]
    assert misread(discover(pages, DOMAIN).extract(pages[2]), BOOKS[12:18], "title author") == []


def test_a_heading_and_an_offer_of_the_week_do_not_make_a_list_a_detail_page():
    offer = (
        f"<div><b>{BOOKS[30].name}</b> by {BOOKS[30].credit()}<br>ISBN: {BOOKS[30].isbn}<br>Now $3.99</div>"
    )
    welcome = "<p>" + "Orders placed before noon are sent on the same day. " * 5 + "</p>"
    page = page_of(
        f"<h1>Search results</h1>{LISTS['grid'][0](BOOKS[:12])}{welcome}{offer}", "Search results | Books"
    )
    assert misread(discover([page], DOMAIN).extract(page), BOOKS[:12], "title author price") == []


def test_a_detail_page_may_be_of_a_book_whose_title_is_a_number():
    layout, fields = DETAILS["labels, related books and reviews"]
    extractor = discover([layout(Book(40, "1914", ("John French",)))], DOMAIN)
    assert misread(extractor.extract(layout(BOOKS[0])), BOOKS[:1], fields) == []


@pytest.mark.slow
def test_a_list_of_many_hundreds_is_learned_from_its_start():
    stock = [Book(at, f"{BOOKS[at % 32].title}, part {at}", BOOKS[at % 31].authors) for at in range(600)]
    page = page_of(LISTS["headed table"][0](stock))
    extractor = discover([page], DOMAIN)
    assert misread(extractor.extract(page), stock, "title author") == []
    assert extractor.profiles["title"].confidence > 0.9


def test_highlighted_query_words_do_not_cut_the_title():
    layout = each(
        lambda b: (
            f'<li><a href="/item/{b.number}">{b.name.replace("of", "<b>of</b>")}</a> by {b.credit("; ")}'
        ),
        "<ol>{}</ol>",
    )
    page = page_of(layout([book for book in BOOKS if " of " in book.title]))
    assert misread(discover([page], DOMAIN).extract(page_of(layout(BOOKS))), BOOKS, "title author url") == []


def test_links_to_the_basket_or_the_author_are_not_the_records_own():
    layout = each(
        lambda b: (
            f'<li><a href="/basket/add/{b.number}">Add to basket</a><h3>{b.name}</h3>'
            f'by <a href="/writer/{b.number}">{b.credit("; ")}</a><p>ISBN {b.isbn}'
        ),
        "<ul>{}</ul>",
    )
    assert "url" not in discover([page_of(layout(BOOKS))], DOMAIN).fields


def _posts(things, extra):
    return "".join(
        f'<article><h2><a href="/post/{at}">{thing}</a></h2>'
        f"<p>by {PEOPLE[at]}, May {at + 1}, 2021</p>{extra(at)}</article>"
        for at, thing in enumerate(things)
    )


DISHES = [
    f"{dish} with {side}" for dish in ("Roast lamb", "Leek soup", "Plum tart") for side in ("thyme", "cream")
]
STORIES = [
    f"Council {does} the new {what}"
    for does in ("backs", "delays", "debates")
    for what in ("bridge", "library")
]


@pytest.mark.parametrize(
    "page",
    [
        page_of(
            _posts(DISHES, lambda at: f"<p>Serves {at + 2}, {at * 5 + 20} minutes</p>"), "Grandma's Kitchen"
        ),
        page_of(_posts(STORIES, lambda at: f"<p>{at + 3} comments</p>"), "The Daily Courier"),
        page_of(
            _posts(DISHES, lambda at: f"<p>${at + 8}.50</p>") + "<a href='/reserve'>Book a table</a>",
            "Bistro",
        ),
        page_of(
            f"<h1>{STORIES[1]}</h1><p>by {PEOPLE[0]}, May 3, 2021</p><p>Call 0306406152.</p>", STORIES[1]
        ),
        page_of(
            "".join(f"<p><a href=/{at}>{name} books</a>" for at, name in enumerate(PEOPLE))
            + _posts(DISHES, lambda at: f"<p>${at + 8}.50</p>"),
            "The Everything Store",
        ),
        page_of("<h1>Welcome</h1><p>Search our stock of books above.</p>"),
        Page(""),
    ],
    ids=["recipes", "news", "menu", "article", "department store", "front page", "blank"],
)
def test_pages_that_hold_no_books_get_a_plain_message(page):
    with pytest.raises(LearnError, match=r"^Found no books on this page.*--field"):
        learn([page])


def test_no_pages_is_an_error():
    with pytest.raises(LearnError, match="no page"):
        learn([])


def test_another_domain_is_another_data_file():
    films = [
        f"The {kind} {thing}" for kind in ("Silent", "Last", "Burning") for thing in ("Harbour", "Train")
    ]
    page = page_of(
        "".join(
            f'<div><h3><a href="/t/{at}">{film}</a></h3><p>Directed by {PEOPLE[at]}</p><p>Starring: {PEOPLE[at - 1]}, '
            f"{PEOPLE[at - 2]}</p><p>{1950 + 7 * at} | {88 + at} min</p></div>"
            for at, film in enumerate(films)
        ),
        "Archive",
    )
    rule = learn([page], domain=load_domain("films"))
    assert rule.domain == "films"
    assert rule.extract(page)[2] == {
        "title": "The Last Harbour",
        "director": "Lucy Stone",
        "cast": "Tom Baker, Anna Reed",
        "released": "1964",
        "minutes": "90",
        "url": "/t/2",
    }
    with pytest.raises(LearnError, match="no books"):
        learn([page])


def test_names_under_an_unknown_heading_and_unlabelled_stock_are_found():
    states = ["In stock", "Out of stock"] * 4
    rows = (
        f"<tr><td><b>{book.title}</b><td>{book.isbn}<td>$9.50<tr><td colspan=3>{state}"
        for book, state in zip(BOOKS, states, strict=False)
    )
    page = page_of(f"<table><tr><th>Item<th>ISBN<th>Price{''.join(rows)}</table>")
    found = [(record["title"], record["availability"]) for record in learn([page]).extract(page)]
    assert found == list(zip((book.title for book in BOOKS), states, strict=False))


def test_the_second_of_several_authors_is_not_taken_alone():
    credits = [
        ["Cornel Oyelaran"],
        ["Sappho", "Anna Reed", "Quill Vantongeren"],
        ["Zadie Okri", "Tom Baker", "Ffion Bragg"],
    ]
    listed = [{"title": book.title, "author": people} for book, people in zip(BOOKS, credits, strict=False)]

    def detail(book, people):
        linked = " &amp; ".join(f'<a href="/author/{len(name)}">{name}</a>' for name in people)
        return page_of(
            f'<h2>{book.title}</h2><p class="author">{linked}</p><p>ISBN: {book.isbn}</p>', book.title
        )

    pages = list(map(detail, BOOKS, credits))
    extractor = discover(pages, DOMAIN, listed=listed)
    assert [normalise(extractor.extract(page)[0], DOMAIN).get("author") for page in pages] == credits


def test_minutes_that_follow_hours_are_not_the_length():
    item = "<li><h3>The Train to {0}</h3>Directed by {1}<br>1 hr. {2} min"
    films = "".join(item.format(name.split()[1], name, 20 + at) for at, name in enumerate(PEOPLE))
    extractor = discover([page_of(f"<ul>{films}</ul>", "Film archive")], load_domain("films"))
    assert extractor.fields == ("title", "director")


@pytest.mark.parametrize(
    ("value", "shape"),
    [
        ("978-0-306-40615-7", "isbn"),
        ("9780306406158", "number"),
        ("12,99 €", "price"),
        ("NT$ 350", "price"),
        ("3. März 2019", "date"),
        ("Marlowe, 2001", "words"),
        ("Le Guin, Ursula K.", "name"),
        ("A Tale of Two Cities", "phrase"),
        ("/item/7?from=list", "link"),
    ],
)
def test_shapes_of_values(value, shape):
    assert shape_of(value) == shape


PIECES = st.sampled_from(
    [
        *"<li> <tr> <td> <th> <table> </table> <div> </div> <h1> <h3>".split(),
        *"<b> </b> <br> <mark> </mark> <dt> <dd> <hr>".split(),
        *(
            "<a href='http://[x'>",
            "<a href=/b/1>",
            "</a>",
            "<img alt=Emma>",
            "<td colspan=²>",
            "<!--c-->",
            "<nav>",
        ),
        *(
            "<script type=application/ld+json>[{",
            "</script>",
            "<span class=Z3988 title=%ff&&=>",
            "<pre>\n",
            "<title>",
        ),
        *(
            "Author:",
            "by ",
            " / ",
            " (",
            ")",
            ":",
            "：",
            "ISBN ",
            "9780306406157",
            "$5",
            "2001",
            "²",
            "12 pages",
        ),
        *("Emma", "Jane Austen", "The Way of All Flesh", "\xa0\xa0", "书"),
    ]
)


@settings(max_examples=60, deadline=None)
@given(st.lists(PIECES, max_size=25), st.lists(PIECES, max_size=6))
def test_any_page_gives_a_rule_that_reads_it_or_a_learn_error(item, head):
    page = Page("".join(head) + "".join("".join(item).replace("Emma", book.name) for book in BOOKS[:4]))
    try:
        extractor = discover([page], DOMAIN)
    except LearnError as error:
        assert "--field" in str(error)
    else:
        assert any("title" in record for record in extractor.extract(page))


def test_learning_loads_neither_scrapy_nor_sql():
    code = "import sys, olera_scrapy.discovery.repair; print({'scrapy', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_failure_keeps_its_cause_apart_from_its_advice():
    with pytest.raises(LearnError) as raised:
        discover([page_of("<p>Closed for the winter.</p>")], DOMAIN)
    error = raised.value
    assert error.cause == "Found no books on this page."
    assert "--field" in error.advice and str(error) == f"{error.cause} {error.advice}"
