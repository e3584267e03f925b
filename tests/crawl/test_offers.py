"""Prices and links in a whole crawl, where the pipeline hides what a run has seen before."""

import pytest

from tests.support.crawling import figure
from tests.support.shop import Answer, FixedShop, Shop, links, make_books


@pytest.mark.slow
def test_prices_that_rise_during_a_run_replace_the_old_ones_and_offers_stay_apart(work, serve):
    class Rising(Shop):
        """Each book is offered twice, and every query finds higher prices."""

        def hits(self, fields):
            rise = len({call.fields.get("q") for call in self.searches})
            offers = [(book, 10 * rise + more) for book in super().hits(fields) for more in (0, 1)]
            return [book | {"price": f"{price}.00"} for book, price in offers]

    work.teach(shop := serve(Shop(12)))
    shop.__class__, shop.blank = Rising, False
    work.crawl(shop.url)
    prices = {}
    for listing in work.listings():
        prices.setdefault(listing.values["isbn"], []).append(float(listing.values["price"]))
    assert len(prices) == 12
    assert all(len(pair) == 2 and abs(pair[0] - pair[1]) == 1 for pair in prices.values()), prices


def test_the_answer_to_a_post_links_to_the_page_of_the_form(work, serve):
    class Posting(Shop):
        def form(self, call):
            return super().form(call).replace("<form ", '<form method="post" ')

    shop = serve(Posting(make_books(8)))
    work.teach(shop)
    work.crawl(shop.url)
    assert {listing.page for listing in work.listings()} == {f"{shop.url}find"}


class PricedInside(FixedShop):
    """Only a book's own page has its price."""

    def __init__(self):
        super().__init__({}, 15, layout=links)

    def detail(self, book):
        return super().detail(book).replace("</dl>", f"<dt>Price</dt><dd>${book['price']}</dd></dl>")

    @property
    def prices(self):
        return {book["isbn"]: book["price"] for book in self.books}


def prices(records):
    return {record["isbn"]: record["price"] for record in records}


@pytest.mark.slow
def test_a_price_that_only_the_detail_page_shows_is_updated_in_each_pass(work, serve):
    shop = serve(PricedInside())
    work.crawl(shop.url)
    shop.books[3]["price"] = "99.00"
    summary = work.crawl(shop.url, "-O", "feed.jsonl")
    assert prices(work.books()) == prices(work.feed("feed.jsonl")) == shop.prices
    assert figure(summary, "Changed") == 1


@pytest.mark.slow
def test_prices_have_vanished_when_the_pages_that_showed_them_have(work, serve):
    shop = serve(PricedInside())
    work.crawl(shop.url)
    shop.fixed = {"/book/3": Answer(status=404)}
    work.crawl(shop.url, "--strict")
    shop.fixed = {f"/book/{book['id']}": Answer(status=404) for book in shop.books}
    assert "The field price has vanished" in work.crawl(shop.url, "--strict", status=3)


@pytest.mark.slow
def test_the_page_of_another_book_by_the_same_author_adds_nothing(work, serve):
    def with_isbns(books):
        return "".join(
            links([book]).replace("</div>", f"<p>ISBN: {book['isbn']}</p></div>") for book in books
        )

    shop = serve(PricedInside())
    shop.layout = with_isbns
    work.crawl(shop.url)
    other = shop.books[4] | {"title": "Poems", "author": shop.books[3]["author"], "price": "99.00"}
    shop.fixed = {"/book/3": Answer(shop.frame(shop.detail(other)))}
    assert "/book/3 does not show the book that links to it" in work.crawl(shop.url, "--strict", status=3)
    assert prices(work.books()) == shop.prices
