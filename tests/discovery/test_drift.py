from dataclasses import replace
from functools import cache

import pytest

from olera_scrapy.discovery import discover
from olera_scrapy.discovery.drift import Health, Known, check
from olera_scrapy.discovery.learning import learn
from olera_scrapy.discovery.profiles import profiled
from olera_scrapy.domain import load_domain
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Extractor, parse_rule
from tests.support.layouts import BOOKS, DETAILS, LISTS, Book, each, page_of

DOMAIN = load_domain()
STORE = Known([book.record for book in BOOKS], DOMAIN)
NOTHING = Known([], DOMAIN)


def shown(layout: str, books: list[Book]) -> Page:
    return page_of(LISTS[layout][0](books))


@cache
def rule_for(layout: str) -> Extractor:
    return discover([shown(layout, BOOKS[:14])], DOMAIN)


def health(extractor: Extractor, page: Page, known: Known = STORE) -> Health:
    return check(extractor, page, extractor.extract(page), DOMAIN, known)


@pytest.mark.parametrize("layout", LISTS)
@pytest.mark.parametrize("known", [STORE, NOTHING], ids=["known", "unknown"])
def test_pages_of_any_length_in_the_same_layout_are_healthy(layout, known):
    pages = [shown(layout, BOOKS[start : start + size]) for size in (1, 2, 5, 18) for start in (0, 7, 14, 27)]
    assert {health(rule_for(layout), page, known) for page in pages} == {Health("ok")}


@pytest.mark.parametrize("known", [STORE, NOTHING], ids=["known", "unknown"])
@pytest.mark.parametrize("new", ["two rows a record", "headed table", "lines between rules"])
def test_a_new_layout_is_drift(new, known):
    found = health(rule_for("cards"), shown(new, BOOKS[14:]), known)
    assert found.status == "drift"
    assert found.reasons


def test_known_books_show_that_two_fields_have_swapped():
    found = health(rule_for("bare"), shown("bare, authors first", BOOKS[14:]))
    assert found.status == "drift"
    assert "title now holds the author of 18 known books" in found.reasons


def test_one_known_book_is_enough_to_show_a_swap():
    assert health(rule_for("bare"), shown("bare, authors first", BOOKS[20:21])).status == "drift"


def test_a_swap_shows_with_no_identifier():
    def layout(first, second):
        return each(lambda book: f"<section><p>{first(book)}</p><p>{second(book)}</p></section>")

    title, author = (lambda book: book.name), (lambda book: book.credit(" and "))
    rule = learn([page_of(layout(title, author)(BOOKS))], {"title": "Dracula", "author": "Bram Stoker"})
    assert health(rule.results, page_of(layout(author, title)(BOOKS[:2]))).status == "drift"


def test_shapes_show_a_swap_among_books_that_are_not_known():
    assert health(rule_for("bare"), shown("bare, authors first", BOOKS[14:]), NOTHING).status == "drift"


def test_a_field_that_moved_out_of_the_rules_reach_is_drift():
    html = (
        LISTS["cards"][0](BOOKS[14:])
        .replace("<p>ISBN: ", '<p><img alt="Barcode" src="/barcode/')
        .replace("</p><strong>", '.png"></p><strong>')
    )
    found = health(rule_for("cards"), page_of(html))
    assert found.status == "drift"
    assert "isbn" in found.reasons[0]


@pytest.mark.parametrize(
    "body",
    [
        "<p>Sorry, no results were found.</p>",
        "<p>Please enter something to search for.</p>",
        "<p>No books found.</p><h2>You may like</h2>" + LISTS["grid"][0](BOOKS[:6]),
        "<p>1,204 results</p><ul></ul><a href='?page=60'>Previous</a>",
        "<h1>About us</h1><p>" + "We have sold books by the harbour for many years. " * 9 + "</p>",
    ],
)
def test_a_page_without_results_is_empty(body):
    assert health(rule_for("cards"), page_of(body)).status == "empty"


def test_an_error_page_is_empty_and_says_so():
    page = Page("<h1>Internal Server Error</h1>", "http://shop.test/", 500)
    assert health(rule_for("cards"), page) == Health("empty", ("the page reports an error",))


def test_one_hit_that_leads_to_its_detail_page_is_no_drift():
    page = DETAILS["definition list"][0](BOOKS[3])
    assert health(rule_for("headed table"), page).status == "empty"


@pytest.mark.parametrize("known", [STORE, NOTHING], ids=["known", "unknown"])
@pytest.mark.parametrize("layout", ["bare", "cards"])
def test_biographies_named_after_known_authors_are_healthy(layout, known):
    lives = [Book(100 + at, book.authors[0], BOOKS[at + 9].authors) for at, book in enumerate(BOOKS[:12])]
    assert health(rule_for(layout), shown(layout, lives), known).status == "ok"


def test_old_books_with_no_isbn_and_no_price_are_healthy():
    layout = each(
        lambda b: (
            f'<li class="hit"><h3><a href="/item/{b.number}">{b.name}</a></h3><p>by <a href=/people>'
            f"{b.authors[0]}</a></p><p>{b.publisher}, 1901</p><p>ISBN: none</p><strong>Ask us</strong>"
        ),
        "<ul>{}</ul>",
    )
    assert health(rule_for("cards"), page_of(layout(BOOKS[14:]))).status == "ok"


def test_other_editions_and_new_prices_of_known_titles_are_healthy():
    editions = [replace(book, number=book.number + 41) for book in BOOKS]
    assert health(rule_for("cards"), shown("cards", editions)).status == "ok"


def test_a_detail_page_may_lack_a_field_but_not_change_its_layout():
    old, new = DETAILS["definition list"][0], DETAILS["labels, related books and reviews"][0]
    rule = discover([old(book) for book in BOOKS[:3]], DOMAIN)
    sparse = Page(old(BOOKS[5]).html.replace(f"<dt>ISBN<dd>{BOOKS[5].isbn}", ""), "http://shop.test/")
    assert [health(rule, page).status for page in (old(BOOKS[5]), sparse, new(BOOKS[5]))] == [
        "ok",
        "ok",
        "drift",
    ]


def test_a_taught_rule_keeps_its_fill_rates_and_shapes_in_its_file():
    html = LISTS["cards"][0](BOOKS[:20]).replace(f"<p>ISBN: {BOOKS[4].isbn}</p>", "")
    rule = learn([page_of(html)], {"title": "Jane Eyre", "isbn": BOOKS[7].isbn})
    profiles = parse_rule(rule.dumps(), "rule").results.profiles
    assert (profiles["isbn"].fill, dict(profiles["isbn"].shape)) == (0.95, {"isbn": 1.0})
    assert profiles["title"].shape["phrase"] > 0.5


def test_profiling_again_keeps_each_fields_confidence():
    before = rule_for("cards")
    after = profiled(before, [shown("cards", BOOKS[3:4])])
    assert after.profiles["title"].shape == {"words": 1.0}
    assert after.profiles["title"].confidence == before.profiles["title"].confidence


def test_several_offers_of_one_book_are_no_drift():
    def offers(book):
        return "".join(
            f"<li><h3>{book.name}</h3><p>by {book.authors[0]}</p><p>ISBN {book.isbn}</p>"
            f"<p>{9 + n}.50 €</p><p>Shipping: {3 + n}.99 €</p></li>"
            for n in range(3)
        )

    layout = each(offers, "<ul>{}</ul>")
    example = {"title": BOOKS[0].name, "author": "Jane Austen", "isbn": BOOKS[0].isbn, "price": "9.50 €"}
    rule = learn([page_of(layout(BOOKS[:6]))], example)
    life = Book(100, "Charlotte Brontë", ("Anonymous",))
    assert health(rule.results, page_of(layout([life])), NOTHING).status == "ok"


def test_a_price_in_the_isbns_place_is_drift_even_in_one_unknown_record():
    html = LISTS["cards"][0](BOOKS[20:21]).replace(BOOKS[20].isbn, "$12.50")
    assert health(rule_for("cards"), page_of(html), NOTHING).reasons == (
        "the rule reads a price as isbn: '$12.50'",
    )
