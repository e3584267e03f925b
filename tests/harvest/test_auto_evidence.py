"""Pages on which one kind of evidence misleads."""

from html import escape

import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.errors import LearnError
from olera_scrapy.harvest.auto import discover, teaching
from olera_scrapy.harvest.auto.known import Known
from olera_scrapy.harvest.auto.survey import survey
from tests.support.layouts import BOOKS, LISTS, Book, each, misread, page_of

DOMAIN = load_domain()
CITIES = ("London", "New York", "Leeds", "Boston")


def read(*pages, **evidence):
    """The records as the evidence shows them, before a rule is taught."""
    table = survey(pages, DOMAIN, Known([], DOMAIN), **evidence)
    return [table.record(row) for row in table.rows]


def test_a_catalogue_entry_loses_its_statement_and_its_place():
    def entry(book):
        statement = f" / {book.credit()}" if book.number % 5 else ""
        return (
            f"<tr><td>{book.credit('; ')}<td><a href=/item/{book.number}>{book.name}{statement}</a>"
            f"<td>{CITIES[book.number % 4]} : {escape(book.publisher)}, c{book.year}"
        )

    records = read(page_of(each(entry, "<table>{}</table>")(BOOKS[:12]), "Catalogue"))
    assert misread(records, BOOKS[:12], "title author publisher published") == []


def test_a_query_word_in_plain_bold_does_not_cut_a_title_from_its_statement():
    books = [book for book in BOOKS if " of " in book.title and " - " not in book.title]
    layout = each(lambda b: f"<p>{b.name.replace(' of ', ' <b>of</b> ')} / {b.credit('; ')}<br>{b.isbn}")
    assert misread(read(page_of(layout(books)), queries=["of"]), books, "title author") == []


def test_the_price_is_the_one_not_struck_out_wherever_it_stands():
    layout = each(
        lambda b: (
            f"<li><h3>{b.name}</h3>"
            + (f"<del>$49.{b.number + 10}</del> <ins>${b.price}</ins>" if b.number % 2 else f"${b.price}")
        )
    )
    assert misread(read(page_of(layout(BOOKS[:10]))), BOOKS[:10], "title price") == []


def test_lines_beside_a_menu_of_the_same_tags_are_the_records():
    menu = "".join(f"<a href=/{city}>Our shop in {city}</a><br>" for city in CITIES * 2)
    lines = each(lambda b: f"<a href=/item/{b.number}>{b.name}</a> | {b.credit('; ')} | {b.isbn}<br>")
    page = page_of(f"<table><tr><td>{menu}<td>{lines(BOOKS[:10])}</table>")
    assert misread(read(page), BOOKS[:10], "title author isbn") == []


def test_a_class_outweighs_a_label_in_an_unknown_language():
    names = ("Meity Sinaga", "Gunawan Wydia", "Budhi Bakrun", "Siti Rahayu", "Agus Santoso", "Dewi Lestari")
    layout = each(
        lambda b: f"<div><h3>{b.name}</h3><p class=author><b>Pengarang</b> : {names[b.number]}</div>"
    )
    assert tuple(record["author"] for record in read(page_of(layout(BOOKS[:6])))) == names


def test_an_illustrator_is_not_the_author():
    page = page_of(
        f"<h1>Emma</h1><h2>Jane Austen</h2><p>Illustrated by <a href=/p>Hugh Thomson</a><p>ISBN {BOOKS[0].isbn}"
    )
    assert read(page)[0]["author"] == "Jane Austen"


def test_a_detail_page_names_more_people_than_its_list_did():
    books = [BOOKS[1], BOOKS[6], BOOKS[10]]
    pages = [
        page_of(f"<h2>{b.name}</h2><div>{b.credit('', '<p>{}</p>')}</div><p>ISBN {b.isbn}") for b in books
    ]
    listed = [{"title": book.title, "author": book.authors[0]} for book in books]
    assert misread(read(*pages, listed=listed), books, "title author isbn") == []


def test_detail_pages_may_be_editions_of_one_work():
    books = [Book(at, "Middlemarch", ("George Eliot",)) for at in range(3)]
    pages = [page_of(f"<h2>{b.name}</h2><p>by {b.credit()}<p>ISBN {b.isbn}") for b in books]
    assert misread(read(*pages, listed=[{"title": "Middlemarch"}] * 3), books, "title author isbn") == []


def test_priced_things_with_an_author_are_books():
    layout = each(
        lambda b: f"<li><a href=/item/{b.number}>{b.name}</a><br>Author: {b.credit('; ')}<br>${b.price}"
    )
    assert misread(read(page_of(layout(BOOKS[:8]), "Results")), BOOKS[:8], "title author price") == []


@pytest.mark.parametrize(
    "body",
    [
        "<h2>Search by ISBN or ISSN:</h2><form><p>ISBN/ISSN: <input name=q></form>",
        "<h1>Find it in our stock</h1><form><p>Author: <input name=a> Last Name First"
        "<p>Publisher: <select><option>Any</select> Small Press Only<p>Language: <select></select> English</form>",
        "".join(
            f"<div><h3><a href=/news/{at}>The reading room in {city} is closed</a></h3><p>May {at + 1}, 2021</div>"
            for at, city in enumerate(CITIES)
        ),
    ],
    ids=["simple search", "advanced search", "news"],
)
def test_a_librarys_other_pages_hold_no_books(body):
    with pytest.raises(LearnError, match="Found no books"):
        discover([page_of(body, "Harbour Library Search")], DOMAIN)


def test_a_large_list_is_taught_at_most_twice(monkeypatch):
    """Even if no lesson is ever good enough."""
    calls, learner = [], teaching.learn_extractor
    monkeypatch.setattr(
        teaching, "learn_extractor", lambda *args, **named: calls.append(1) or learner(*args, **named)
    )
    monkeypatch.setattr(teaching, "_GOOD_ENOUGH", 2)
    stock = [Book(at, f"{BOOKS[at % 32].title}, part {at}", BOOKS[at % 31].authors) for at in range(300)]
    page = page_of(LISTS["cards"][0](stock))
    assert misread(discover([page], DOMAIN).extract(page), stock, "title author") == []
    assert len(calls) <= 2
