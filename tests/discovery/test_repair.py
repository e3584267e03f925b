from dataclasses import replace

import pytest

from olera_scrapy.discovery.drift import Known, check
from olera_scrapy.discovery.learning import learn
from olera_scrapy.discovery.proof import prove, restored
from olera_scrapy.discovery.repair import diff, relearn
from olera_scrapy.domain import load_domain
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from tests.support.layouts import BOOKS, DETAILS, LISTS, each, misread, page_of

DOMAIN = load_domain()
STORED = [book.record for book in BOOKS[:20]]
STORE = Known(STORED, DOMAIN)
EXAMPLE = {"title": "Jane Eyre", "author": "Charlotte Brontë", "isbn": BOOKS[7].isbn}


def shown(layout, books):
    return page_of(LISTS[layout][0](books))


def in_pages(layout, books, size=10):
    return [shown(layout, books[at : at + size]) for at in range(0, len(books), size)]


def repair(extractor, pages, domain, known):
    return relearn(extractor, pages, domain, known).extractor


@pytest.fixture(scope="module")
def taught():
    return learn([shown("cards", BOOKS[:12])], EXAMPLE)


@pytest.mark.parametrize("layout", [name for name, (_, fields) in LISTS.items() if "isbn" in fields])
def test_two_pages_of_known_books_repair_the_rule_with_the_same_fields(taught, layout):
    repaired = prove(taught.results, in_pages(layout, BOOKS[:20]), [], DOMAIN, STORED).extractor
    later = shown(layout, BOOKS[20:])
    assert set(repaired.fields) == set(EXAMPLE)
    assert misread(repaired.extract(later), BOOKS[20:], "title author isbn") == []
    assert check(repaired, later, repaired.extract(later), DOMAIN, STORE).status == "ok"


def test_known_books_outweigh_labels_that_were_left_behind(taught):
    layout = each(
        lambda b: f'<div><p class="title">{b.credit("; ")}<p class="author">{b.name}<p>{b.isbn}</div>'
    )
    repaired = repair(taught.results, [page_of(layout(BOOKS[:20]))], DOMAIN, STORE)
    assert misread(repaired.extract(page_of(layout(BOOKS))), BOOKS, "title author isbn") == []


def test_with_no_known_book_on_the_page_the_other_evidence_decides(taught):
    repaired = repair(taught.results, [shown("two rows a record", BOOKS[20:])], DOMAIN, STORE)
    assert misread(repaired.extract(shown("two rows a record", BOOKS)), BOOKS, "title author isbn") == []


def test_a_field_of_the_users_own_keeps_its_name():
    def shelf(book):
        return f"R{book.number * 13 % 50}-K"

    old = each(lambda b: f"<li><b>{b.name}</b> <i>{shelf(b)}</i> <u>{b.isbn}</u>", "<ul>{}</ul>")
    new = each(lambda b: f"<tr><td>{b.isbn}<td>Z{b.number}<td>{shelf(b)}<td>{b.name}", "<table>{}</table>")
    rule = learn([page_of(old(BOOKS))], {"title": "Dracula", "shelf": shelf(BOOKS[27])})
    known = Known([book.record | {"shelf": shelf(book)} for book in BOOKS[:20]], DOMAIN)
    repaired = repair(rule.results, [page_of(new(BOOKS[:20]))], DOMAIN, known)
    assert repaired.extract(page_of(new(BOOKS))) == [{"title": b.title, "shelf": shelf(b)} for b in BOOKS]


def test_a_field_that_the_new_layout_does_not_show_is_left_out(taught):
    assert set(repair(taught.results, [shown("grid", BOOKS[:20])], DOMAIN, STORE).fields) == {
        "title",
        "author",
    }


def test_a_detail_rule_is_repaired_on_several_pages():
    old, new = DETAILS["definition list"][0], DETAILS["labels, related books and reviews"][0]
    rule = learn([old(book) for book in BOOKS[7:10]], EXAMPLE)
    with pytest.raises(LearnError, match="one page is too little"):
        prove(rule.results, [new(BOOKS[1])], [], DOMAIN, STORED)
    repaired = prove(rule.results, [new(book) for book in BOOKS[:6]], [], DOMAIN, STORED).extractor
    records = [record for book in BOOKS[20:] for record in repaired.extract(new(book))]
    assert misread(records, BOOKS[20:], "title author isbn") == []


def test_a_rule_that_contradicts_the_known_books_is_refused(taught):
    shifted = [replace(book, authors=BOOKS[book.number + 1].authors) for book in BOOKS[:20]]
    with pytest.raises(LearnError, match=r"gets the author of only \d of \d+ known books right"):
        prove(taught.results, in_pages("two rows a record", shifted), [], DOMAIN, STORED)


def test_pages_without_records_say_why_repair_failed(taught):
    with pytest.raises(LearnError, match="the new pages show no books"):
        repair(taught.results, [page_of("<h1>We have moved</h1>")], DOMAIN, STORE)


def test_a_list_rule_is_not_repaired_from_a_detail_page(taught):
    with pytest.raises(LearnError, match="a single book does not show what a list is like"):
        repair(taught.results, [DETAILS["definition list"][0](BOOKS[0])], DOMAIN, STORE)


def test_the_change_reads_as_a_diff(taught):
    repaired = repair(taught.results, [shown("two rows a record", BOOKS[:20])], DOMAIN, STORE)
    lines = diff(taught, replace(taught, results=repaired, origin="repaired")).splitlines()
    assert lines[:2] == ["--- old rule", "+++ new rule"]
    assert any(line.startswith("+") and "Written" in line for line in lines)
    assert diff(taught, taught) == ""


def test_a_lost_field_is_named_before_the_diff(taught):
    proven = prove(taught.results, in_pages("grid", BOOKS[:20]), [], DOMAIN, STORED)
    assert proven.lost == ("isbn",)
    assert diff(taught, replace(taught, results=proven.extractor)).startswith(
        "The new rule no longer reads: isbn\n"
    )


def test_one_page_proves_nothing_unless_it_shows_most_of_the_stock(taught):
    page = shown("two rows a record", BOOKS[:8])
    with pytest.raises(LearnError, match="one page is too little"):
        prove(taught.results, [page, Page(page.html + " ")], [], DOMAIN, STORED)
    assert prove(taught.results, [page], [], DOMAIN, STORED[:8]).evidence.startswith("1 page and ")


def test_a_store_that_knows_the_site_must_know_some_books_on_the_pages(taught):
    with pytest.raises(LearnError, match="only 2 of the 5 known books"):
        prove(
            taught.results,
            [shown("two rows a record", BOOKS[20:]), shown("two rows a record", BOOKS[18:22])],
            [],
            DOMAIN,
            STORED,
        )


def test_with_an_empty_store_a_second_page_and_the_old_shapes_decide(taught):
    pages = in_pages("two rows a record", BOOKS[:20])
    repaired = prove(taught.results, pages, [], DOMAIN, []).extractor
    assert misread(repaired.extract(shown("two rows a record", BOOKS)), BOOKS, "title author isbn") == []
    with pytest.raises(LearnError, match="one page is too little"):
        prove(taught.results, pages[:1], [], DOMAIN, [])


def test_a_price_is_never_read_as_an_isbn_whatever_its_label(taught):
    layout = each(lambda b: f"<li><h3>{b.name}</h3><p>Author: <i>{b.credit('; ')}</i><p>ISBN: ${b.price}")
    proven = prove(
        taught.results, [page_of(layout(BOOKS[:9])), page_of(layout(BOOKS[9:]))], [], DOMAIN, STORED
    )
    assert proven.lost == ("isbn",)


def test_another_amount_is_not_taken_for_a_price_that_still_stands_there():
    layout = each(
        lambda b: (
            f"<li><h3>{b.name}</h3><p>ISBN {b.isbn}<p><s>${b.price}</s><p class=price>${b.number + 60}.00"
        )
    )
    rule = learn([shown("cards", BOOKS[:12])], {"title": "Jane Eyre", "price": BOOKS[7].price})
    with pytest.raises(LearnError, match="still show the stored price"):
        prove(rule.results, [page_of(layout(BOOKS[:10])), page_of(layout(BOOKS[10:20]))], [], DOMAIN, STORED)


def test_pages_of_a_second_kind_add_a_template_and_replace_none(taught):
    readable = [shown("cards", BOOKS[20:])]
    proven = prove(taught.results, in_pages("two rows a record", BOOKS[:20]), readable, DOMAIN, STORED)
    assert proven.adds and set(taught.results.templates) < set(proven.extractor.templates)
    for layout in ("cards", "two rows a record"):
        assert misread(proven.extractor.extract(shown(layout, BOOKS)), BOOKS, "title author isbn") == []


def test_two_kinds_of_page_that_no_rule_tells_apart_are_refused():
    rule = learn([shown("bare", BOOKS[:12])], {"title": "Jane Eyre", "author": "Charlotte Brontë"})
    swapped = in_pages("bare, authors first", BOOKS[:20])
    with pytest.raises(LearnError, match="the old rule still reads other pages"):
        prove(rule.results, swapped, [shown("bare", BOOKS[20:])], DOMAIN, STORED)


def test_a_site_that_goes_back_to_its_layout_gets_its_rule_back(taught):
    repaired = repair(taught.results, [shown("two rows a record", BOOKS[:20])], DOMAIN, STORE)
    back = restored(taught.results, repaired, [shown("cards", BOOKS[:5])], [], DOMAIN, STORED)
    assert back.extractor == taught.results
    assert restored(taught.results, repaired, [shown("grid", BOOKS[:5])], [], DOMAIN, STORED) is None
