from dataclasses import replace

import pytest

from olera_scrapy.discovery.drift import Known, check
from olera_scrapy.discovery.learning import learn
from olera_scrapy.discovery.repair import diff, repair
from olera_scrapy.domain import load_domain
from olera_scrapy.errors import LearnError
from tests.support.layouts import BOOKS, DETAILS, LISTS, each, misread, page_of

DOMAIN = load_domain()
STORE = Known([book.record for book in BOOKS[:20]], DOMAIN)
EXAMPLE = {"title": "Jane Eyre", "author": "Charlotte Brontë", "isbn": BOOKS[7].isbn}


def shown(layout, books):
    return page_of(LISTS[layout][0](books))


@pytest.fixture(scope="module")
def taught():
    return learn([shown("cards", BOOKS[:12])], EXAMPLE)


@pytest.mark.parametrize("layout", [name for name, (_, fields) in LISTS.items() if "isbn" in fields])
def test_one_page_of_known_books_repairs_the_rule_with_the_same_fields(taught, layout):
    repaired = repair(taught.results, [shown(layout, BOOKS[:20])], DOMAIN, STORE)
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


def test_a_detail_rule_is_repaired_from_one_page():
    old, new = DETAILS["definition list"][0], DETAILS["labels, related books and reviews"][0]
    rule = learn([old(book) for book in BOOKS[7:10]], EXAMPLE)
    repaired = repair(rule.results, [new(BOOKS[1])], DOMAIN, STORE)
    records = [record for book in BOOKS[20:] for record in repaired.extract(new(book))]
    assert misread(records, BOOKS[20:], "title author isbn") == []


def test_a_rule_that_contradicts_the_known_books_is_refused(taught):
    shifted = [replace(book, authors=BOOKS[book.number + 1].authors) for book in BOOKS[:20]]
    with pytest.raises(LearnError, match=r"gets the author of only \d of \d+ known books right"):
        repair(taught.results, [shown("two rows a record", shifted)], DOMAIN, STORE)


def test_pages_without_records_say_why_repair_failed(taught):
    with pytest.raises(LearnError, match="the new pages show no books"):
        repair(taught.results, [page_of("<h1>We have moved</h1>")], DOMAIN, STORE)


def test_a_list_rule_is_not_repaired_from_a_detail_page(taught):
    with pytest.raises(LearnError, match="Give a page that lists several"):
        repair(taught.results, [DETAILS["definition list"][0](BOOKS[0])], DOMAIN, STORE)


def test_the_change_reads_as_a_diff(taught):
    repaired = repair(taught.results, [shown("two rows a record", BOOKS[:20])], DOMAIN, STORE)
    lines = diff(taught, replace(taught, results=repaired, origin="repaired")).splitlines()
    assert lines[:2] == ["--- old rule", "+++ new rule"]
    assert any(line.startswith("+") and "Written" in line for line in lines)
    assert diff(taught, taught) == ""
