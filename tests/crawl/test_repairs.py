"""A crawl changes its rule only on proof, and what an unaccepted repair wrote can be taken back."""

import re
import signal
import time

import pytest

from tests.support.forking import Forked
from tests.support.processes import olera, wait_for
from tests.support.shop import Shop, cards, links, make_books, rows


def stored(work):
    return {(one.values.get("isbn"), one.values["title"], one.values.get("price")) for one in work.listings()}


def stock(books):
    return {(book["isbn"], book["title"], book["price"]) for book in books}


def review(work, verdict, site="shop", status=0):
    return olera("repair", site, verdict, "--db", work.db, "--rules", work.rules, status=status)


@pytest.fixture
def redesigned(work, serve):
    """A shop that was crawled, and then changed its layout and prices and gained ten books."""
    books = make_books(30)
    shop = serve(Shop(books[:20]))
    work.teach(shop)
    work.crawl("shop")
    shop.before, shop.layout = shop.books, rows
    shop.books = [book | {"price": f"1{book['price']}"} for book in books]
    return shop


def test_rejecting_a_repair_takes_back_what_it_wrote(work, redesigned):
    assert "known books" in work.crawl("shop")
    assert stored(work) == stock(redesigned.books)
    assert "30 listings" in review(work, "--reject").stdout
    assert stored(work) == stock(redesigned.before)
    titles = olera("values", "title", "--db", work.db).stdout
    assert (redesigned.books[0]["title"] in titles, redesigned.books[-1]["title"] in titles) == (True, False)
    assert [file.name for file in work.rules.iterdir()] == ["shop.toml"]
    assert "nothing to reject" in review(work, "--reject", status=1).stderr


@pytest.mark.slow
def test_a_repair_that_is_deleted_is_rejected_and_one_that_is_moved_over_the_rule_is_accepted(
    work, redesigned
):
    work.crawl("shop")
    (work.rules / "shop.repair.toml").unlink()
    assert "taken back: 30 listings" in work.crawl("shop", "--max-requests", 1)
    assert stored(work) == stock(redesigned.before)
    work.crawl("shop")
    (work.rules / "shop.repair.toml").replace(work.rules / "shop.toml")
    assert "taken back" not in work.crawl("shop", "--max-requests", 1)
    assert stored(work) == stock(redesigned.books)


@pytest.mark.slow
def test_a_repair_in_the_database_is_rejected_too(work, serve):
    shop = serve(Shop(20))
    work.rules.write_text("a file is in the way")
    work.crawl(shop.url)
    before, shop.books, shop.layout = shop.books, make_books(30), rows
    assert "repaired" in work.crawl(shop.url)
    review(work, "--reject", shop.url)
    assert stored(work) == stock(before)
    shop.layout = cards
    assert "repair" not in work.crawl(shop.url)


@pytest.mark.slow
def test_a_lost_field_is_the_first_thing_said(work, redesigned):
    redesigned.layout = lambda books: "".join(
        f"<article><h3>{b['title']}</h3><p>by {', '.join(b['author'])}<p>ISBN {b['isbn']}<p>${b['price']}</article>"
        for b in books
    )
    output = work.crawl("shop")
    assert "Warning: " in output
    assert "no longer reads: publisher" in output.splitlines()[1]
    assert "no longer reads publisher" in next(
        line for line in output.splitlines() if line.startswith("  Note")
    )
    assert len(work.listings()) == 30


def test_one_odd_page_fails_and_changes_nothing(work, serve):
    shop = serve(Shop(21, layout=cards))
    work.teach(shop)
    shop.layout = lambda books: rows(books) if books[0]["id"] == 20 == books[-1]["id"] else cards(books)
    assert "No repair is proven" in work.crawl("shop")
    assert stock(shop.books[:20]) <= stored(work) <= stock(shop.books)
    assert [file.name for file in work.rules.iterdir()] == ["shop.toml"]


@pytest.mark.slow
def test_pages_of_a_second_kind_add_a_template(work, serve):
    class TwoKinds(Shop):
        tables = False

        def results(self, fields):
            self.layout = rows if self.tables and not fields.get("q") else cards
            return super().results(fields)

    shop = serve(TwoKinds(30))
    work.teach(shop)
    work.crawl("shop")
    shop.tables = True
    summary = work.crawl("shop")
    assert "second layout" in summary
    assert "Failed" not in summary
    assert stored(work) == stock(shop.books)


@pytest.mark.slow
@pytest.mark.parametrize(("books", "crawled"), [(30, False), (8, True), (8, False)])
def test_an_outdated_rule_and_a_shop_of_one_page_are_repaired(work, serve, books, crawled):
    shop = serve(Shop(books))
    work.teach(shop)
    if crawled:
        work.crawl("shop")
    shop.layout = rows
    assert "repaired" in work.crawl("shop")
    assert stored(work) == stock(shop.books)


@pytest.mark.slow
def test_a_detail_rule_is_repaired_on_proof(work, serve):
    shop = serve(Shop(make_books(24)[:12], layout=links))
    work.crawl(shop.url)
    shop.books = make_books(24)
    shop.detail = lambda b: (
        f"<article><h2>{b['title']}</h2><p>Written by: {', '.join(b['author'])}</p>"
        f"<ul><li>ISBN-13: <b>{b['isbn']}</b><li>Published by: <b>{b['publisher']}</b></ul></article>"
    )
    assert "repaired" in work.crawl(shop.url)
    assert {(b["isbn"], b["title"]) for b in work.books()} == {(b["isbn"], b["title"]) for b in shop.books}


@pytest.mark.slow
def test_listings_that_gain_a_field_during_a_pass_count_once_towards_the_stock(work, serve):
    shop = serve(Shop(313, cap=40))
    rule = work.teach(shop)
    whole = rule.read_text()
    rule.write_text(whole.replace("publisher", "imprint"))
    for _ in range(3):
        work.crawl("shop", "--max-requests", 20)
        rule.write_text(whole)
        assert work.report().coverage == pytest.approx(len(work.listings()) / 313)


class ByIsbn(Shop):
    def hits(self, fields):
        return [book for book in self.books if book["isbn"] == fields.get("q")] or super().hits(fields)

    def form(self, call):
        return super().form(call).replace("Title or author", "Title, author or ISBN")


@pytest.mark.parametrize("wanted", [5, pytest.param(20, marks=pytest.mark.slow)])
def test_searches_with_one_hit_do_not_spoil_the_rule_for_lists(work, serve, wanted):
    shop = serve(ByIsbn(30))
    (work.folder / "wants.csv").write_text("\n".join(["ISBN", *sorted(shop.isbns)[:wanted]]))
    summary = work.crawl(shop.url, "--values", "wants.csv")
    assert ("learned again" in summary) == (wanted == 20)
    assert stored(work) == stock(shop.books)
    assert len(list(work.rules.iterdir())) == 1


@pytest.mark.slow
def test_a_rule_that_gains_a_field_within_a_run_stores_no_listing_twice(work, serve):
    def layout(books):
        return cards(books) if len(books) > 1 else re.sub("<p>Publisher:.*?</p>", "", cards(books))

    shop = serve(ByIsbn(30, layout=layout))
    (work.folder / "wants.csv").write_text("\n".join(["ISBN", *sorted(shop.isbns)[:20]]))
    assert "learned again" in work.crawl(shop.url, "--values", "wants.csv")
    assert ["publisher" in one.values for one in work.listings()] == [True] * 30


@pytest.mark.slow
def test_a_budget_that_ends_among_one_hit_pages_keeps_their_records(work, serve):
    shop = serve(ByIsbn(30))
    (work.folder / "wants.csv").write_text("\n".join(["ISBN", *shop.isbns]))
    work.crawl(shop.url, "--values", "wants.csv", "--max-requests", 10)
    assert work.isbns() == shop.shown


@pytest.mark.slow
def test_a_crawl_says_that_it_is_learning_and_heeds_ctrl_c_meanwhile(work, serve):
    (work.folder / "slow_learner.py").write_text(
        "from olera_scrapy.cli import main\nfrom olera_scrapy.harvest import live_rule\n"
        "def forever(*_):\n    while True: pass\n"
        "live_rule.first_rule = forever\nmain()\n"
    )
    arguments = work.arguments([serve(Shop(30)).url], {"LOG_LEVEL": "INFO"})
    crawler = Forked("slow_learner", *arguments, cwd=work.folder, merged=True)
    wait_for(lambda: "learning a rule" in crawler.printed())
    crawler.send_signal(signal.SIGINT)
    pressed = time.monotonic()
    output = crawler.communicate(timeout=30)[0]
    assert time.monotonic() - pressed < 2
    assert (crawler.returncode, "Traceback" in output) == (130, False), output
