"""Rules that are learned from searches with one hit each."""

import pytest

from olera_scrapy.discovery.first_rule import ProbedPage, first_rule
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.one_hit import check_results, is_one_hit
from olera_scrapy.discovery.proof import widened
from olera_scrapy.domain import load_domain
from tests.support.layouts import BOOKS, DETAILS, LISTS, misread, page_of

DOMAIN = load_domain()
NOTHING = Known([], DOMAIN)
FIELDS = "title author isbn price"


def cards(books):
    return page_of(LISTS["cards"][0](books))


ONE_HITS = [cards([book]) for book in BOOKS[:4]]


@pytest.fixture(scope="module")
def narrow():
    return first_rule([ProbedPage(page, "", True) for page in ONE_HITS], DOMAIN, NOTHING).results


def test_one_hit_is_told_from_a_list():
    assert [is_one_hit(cards(BOOKS[:size]), "the", DOMAIN, NOTHING) for size in (1, 2, 9)] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("size", [1, 2, 3, 12])
def test_the_rule_is_not_believed_on_a_list(narrow, size):
    page = cards(BOOKS[10 : 10 + size])
    health = check_results(narrow, page, narrow.extract(page), DOMAIN, NOTHING)
    assert health.status == ("ok" if size == 1 else "drift")


def test_a_list_widens_the_rule(narrow):
    rule = widened(narrow, [cards(BOOKS[10:20])], ONE_HITS, DOMAIN, [book.record for book in BOOKS[:4]])
    for books in (BOOKS, BOOKS[5:6]):
        assert misread(rule.extract(cards(books)), books, FIELDS) == []


def test_hits_on_their_own_pages_get_a_rule_beside_that_for_lists():
    own_page = DETAILS["definition list"][0]
    answers = [ProbedPage(own_page(book), book.isbn, True, redirected=True) for book in BOOKS[:3]]
    rule = first_rule([*answers, ProbedPage(cards(BOOKS[5:15]), "", False)], DOMAIN, NOTHING)
    assert misread(rule.results.extract(cards(BOOKS)), BOOKS, FIELDS) == []
    assert misread(rule.own_pages.extract(own_page(BOOKS[20])), BOOKS[20:21], "title author isbn") == []


def test_hits_that_are_lists_of_offers_teach_the_book_and_not_the_seller():
    def offers(book, count):
        items = (
            f"<li><h3>{book.name}</h3><p>by {book.authors[0]}</p><p>ISBN {book.isbn}</p><p>Seller: {seller}</p>"
            f"<p class=price>{book.price}</p></li>"
            for seller in ("Oxbow Books", "PaperTrail", "Dusty Shelf")[:count]
        )
        return page_of(f"<ul>{''.join(items)}</ul>")

    answers = [ProbedPage(offers(book, 1 + at % 3), book.isbn, True) for at, book in enumerate(BOOKS[:4])]
    rule = first_rule(answers, DOMAIN, NOTHING).results
    assert {record["title"] for record in rule.extract(offers(BOOKS[9], 3))} == {BOOKS[9].name}
