"""What a later pass is spared, and that it still sees every change."""

import zlib
from dataclasses import replace
from email.utils import formatdate

import pytest

from tests.support import api as styles
from tests.support.api import Api
from tests.support.browsed import urlset
from tests.support.crawling import Workplace, figure
from tests.support.shop import Answer, Shop, links, make_books


def prices(work):
    return {one.values["isbn"]: one.values.get("price") for one in work.listings() if not one.gone}


def true_prices(shop):
    return {book["isbn"]: book["price"] for book in shop.books}


@pytest.mark.slow
@pytest.mark.parametrize("is_api", [False, True], ids=["form", "api"])
def test_a_capped_site_is_covered_over_several_runs_and_jobs(work, serve, is_api):
    shop = serve(Api(styles.capped(20), 120) if is_api else Shop(120, blank=False, cap=20))
    start = shop.start if is_api else shop.url
    if not is_api:
        work.teach(shop)
    work.crawl(start)
    known = set(prices(work))
    sold = [book for book in shop.books if book["isbn"] in known][5::40]
    shop.books = [book | {"price": "77.00"} for book in shop.books if book not in sold] + make_books(
        2, seed=1
    )
    assert "budget is spent" in work.crawl(start, OLERA_MAX_REQUESTS=15)
    other = work.start(start, OLERA_MAX_REQUESTS=15)
    work.crawl(start)
    other.communicate()
    assert {one.values["isbn"] for one in work.listings() if one.gone} == {book["isbn"] for book in sold}
    assert prices(work).items() <= true_prices(shop).items()


class Validating:
    """`tag` makes a page's validator of its body."""

    header, condition = "ETag", "If-None-Match"
    not_modified = 0

    def tag(self, body):
        return f'W/"{zlib.crc32(body.encode())}"'

    def answer(self, call):
        answer = super().answer(call)
        tag = self.tag(answer.body)
        if answer.status == 200 and call.headers.get(self.condition) == tag:
            self.not_modified += 1
            return Answer(status=304)
        return replace(answer, headers=answer.headers | {self.header: tag})


class TaggedShop(Validating, Shop):
    page_size = 5


class TaggedApi(Validating, Api):
    pass


def test_a_304_is_a_page_seen_again_and_a_changed_rule_reads_it(tmp_path, db_url, serve):
    work = Workplace(tmp_path, db_url)
    shop = serve(TaggedShop(47))
    rule = work.teach(shop)
    whole = rule.read_text()
    rule.write_text(whole.replace("publisher", "imprint"))
    work.crawl(shop.url)
    rule.write_text(whole)
    sold, shop.books[12]["price"] = shop.books.pop(), "77.00"
    summary = work.crawl(shop.url, "--strict", "-O", "items.jsonl")
    assert "Complete" in summary and figure(summary, "Not modified") == shop.not_modified >= 3
    assert prices(work) == true_prices(shop) and sold["isbn"] in work.isbns()
    assert all("publisher" in one.values for one in work.listings() if not one.gone)
    assert len(work.feed("items.jsonl")) == 46


def test_an_api_is_paged_on_from_a_304_unless_its_headers_do_the_paging(work, serve):
    by_body, by_header = serve(TaggedApi(styles.next_link, 90)), serve(TaggedApi(styles.link_header, 30))
    work.crawl(by_body.start, by_header.start)
    by_header.books += make_books(1, seed=1)
    by_body.books[85]["price"] = "77.00"
    work.crawl(by_body.start, by_header.start, "--strict")
    assert by_body.not_modified >= 2 and by_header.not_modified == 0
    live = [(one.values["isbn"], one.values["price"]) for one in work.listings() if not one.gone]
    assert sorted(live) == sorted([*true_prices(by_body).items(), *true_prices(by_header).items()])


def test_a_date_that_never_moves_is_found_out(work, serve):
    shop = serve(TaggedShop(22))
    shop.header, shop.condition = "Last-Modified", "If-Modified-Since"
    shop.tag = lambda body: formatdate(1e9, usegmt=True)
    work.teach(shop)
    work.crawl(shop.url)
    for price in ("77.00", "78.00"):
        shop.books = [book | {"price": price} for book in shop.books]
        assert ("Last-Modified has not" in work.crawl(shop.url)) == (price == "77.00")
        assert prices(work) == true_prices(shop)


class PricedOnItsPage(Shop):
    robots = "Sitemap: /map.xml\n"

    def __init__(self, books):
        super().__init__(books, layout=links)
        self.lastmods = dict.fromkeys(range(books), "2020-01-01")

    def detail(self, book):
        return f"{super().detail(book)}<p>Price: <b>${book['price']}</b></p>"

    def answer(self, call):
        dates = {f"{self.url}book/{number}": date for number, date in self.lastmods.items()}
        return Answer(urlset(dates, dates)) if call.path == "/map.xml" else super().answer(call)

    def pages_read_by(self, work, **settings):
        self.calls.clear()
        self.summary = work.crawl(self.url, OLERA_SOURCE="search", **settings)
        assert prices(work) == true_prices(self)
        return sum(call.path.startswith("/book/") for call in self.calls)


@pytest.mark.slow
def test_a_detail_page_is_read_again_when_its_price_may_have_changed(tmp_path, db_url, serve):
    work = Workplace(tmp_path, db_url)
    shop = serve(PricedOnItsPage(16))
    shop.pages_read_by(work)
    # The new date is older than the last reading, as with a sitemap that is made late.
    shop.books[9]["price"], shop.lastmods[9] = "77.00", "2020-02-02"
    assert (shop.pages_read_by(work), figure(shop.summary, "Spared")) == (1 + 3, 12)

    shop.books = [book | {"price": "78.00"} for book in shop.books]
    assert shop.pages_read_by(work) == 16
    assert "its lastmod has not" in shop.summary and "Spared" not in shop.summary

    (rule,) = work.rules.glob("*.toml")
    rule.write_text(rule.read_text().replace("publisher", "imprint"))
    assert shop.pages_read_by(work) == 16
