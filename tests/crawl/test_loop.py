"""The whole loop, from a URL to the repository."""

import json
import re
from urllib.parse import quote, urlencode

import pytest

from tests.support.crawling import UNTHROTTLED, Workplace, figure
from tests.support.processes import free_port, olera, olera_process
from tests.support.shop import CHECKS, Answer, Shop, links, make_books, rows


def test_blank_query_lists_the_stock_in_the_fewest_requests(tmp_path, db_url, serve):
    work, shop = Workplace(tmp_path, db_url), serve(Shop(95))
    work.teach(shop)
    summary = work.crawl(shop.url, "-O", "feed.jsonl")
    got = {(book["isbn"], book["title"], *book["author"]) for book in work.books()}
    assert got == {(book["isbn"], book["title"], *book["author"]) for book in shop.books}
    assert len(shop.searches) == figure(summary, "Pages") == 10 + CHECKS
    assert figure(summary, "Requests") == len(shop.calls)
    assert figure(summary, "New books") == 95
    assert "Complete" in summary
    assert {item["isbn"] for item in work.feed("feed.jsonl")} == shop.isbns
    assert not {call.path for call in shop.calls} & {"/subscribe", "/logout"}


def test_words_of_harvested_records_become_the_next_queries(work, serve):
    shop = serve(Shop(200, blank=False, cap=20))
    work.teach(shop)
    summary = work.crawl(shop.url, "-O", "feed.jsonl")
    assert len(work.isbns() & shop.isbns) >= 196
    assert figure(summary, "Duplicates") > 0
    assert len(work.feed("feed.jsonl")) == len(work.books())
    asked = [tuple(call.fields.items()) for call in shop.searches]
    controls = figure(summary, "Controls") if "Controls" in summary else 0
    assert len(asked) == len(set(asked)) + controls <= len(set(asked)) + 5
    assert "Complete" not in summary
    assert shop.books[0]["publisher"] in olera("values", "publisher", "--db", work.db).stdout


def test_without_the_feedback_pipeline_only_seeds_are_asked(work, serve):
    shop = serve(Shop(200, blank=False, cap=20))
    work.teach(shop)
    work.crawl(shop.url, ITEM_PIPELINES=json.dumps({"olera_scrapy.crawler.FeedbackPipeline": None}))
    assert work.books()
    assert "harbour" not in {call.fields["q"] for call in shop.searches}


def test_two_shops_give_one_book_with_two_sources(work, serve):
    books = make_books(30)
    one, other = serve(Shop(books[:19])), serve(Shop(books[11:], layout=rows))
    work.teach(one, "one"), work.teach(other, "other")
    work.crawl("one", "other")
    assert len(work.books()) == 30
    assert len(work.listings()) == 38
    reports = [json.loads(line) for line in olera("report", "--db", work.db, "--json").stdout.splitlines()]
    assert [(r["forms_filled"], r["pages"], r["valid_pages"], r["coverage"]) for r in reports] == [
        (1, 2 + CHECKS, 2 + CHECKS, 1)
    ] * 2
    assert f"{2 + CHECKS} (100%)" in olera("report", "--db", work.db).stdout


def test_budget_counts_every_request_and_the_next_run_resumes(work, serve):
    shop = serve(Shop(197))
    work.teach(shop)
    assert "budget is spent" in work.crawl(shop.url, "--max-requests", 12)
    assert len(shop.calls) == 12
    assert len(work.books()) == 10 * len(shop.searches)
    assert "Complete" in work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    assert len(shop.searches) == 20 + CHECKS


def test_a_later_pass_updates_prices_and_marks_what_has_gone(work, serve):
    shop = serve(Shop(30))
    work.teach(shop)
    work.crawl(shop.url)
    sold, shop.books[5]["price"] = shop.books.pop(), "99.00"
    summary = work.crawl(shop.url)
    assert [figure(summary, label) for label in ("New listings", "Changed", "Gone")] == [0, 1, 1]
    listings = {listing.values["isbn"]: listing for listing in work.listings()}
    assert len(work.listings()) == 30
    assert listings[sold["isbn"]].gone
    assert listings[shop.books[5]["isbn"]].values["price"] == "99.00"


def test_a_later_pass_asks_after_what_a_capped_site_no_longer_shows(work, serve):
    shop = serve(Shop(80, blank=False, cap=20))
    work.teach(shop)
    work.crawl(shop.url)
    sold = shop.books.pop(7)
    assert sold["isbn"] in work.isbns()
    work.crawl(shop.url)
    assert [listing.values["isbn"] for listing in work.listings() if listing.gone] == [sold["isbn"]]


def test_a_listing_is_not_gone_for_an_answer_that_changes_its_order_between_pages(work, serve):
    class Shuffling(Shop):
        """Later pages repeat a book of the first, in place of one that is then on no page."""

        skipped = None

        def hits(self, fields):
            hits = super().hits(fields)
            return [hits[0] if book is self.skipped else book for book in hits]

    shop = serve(Shuffling(15, blank=False))
    for book in shop.books:
        book |= {"title": f"Gardening {book['id']:02}"}
    shop.books[14] |= {"title": "Gardening", "author": shop.books[0]["author"]}
    work.teach(shop)
    (work.folder / "words.csv").write_text("title\ngardening\n")
    work.crawl(shop.url, "--values", "words.csv")
    shop.skipped = shop.books[14]
    work.crawl(shop.url)
    assert [listing.gone for listing in work.listings()] == [False] * 15


def test_a_selection_that_calls_itself_the_total_is_not_believed(work, serve):
    class Modest(Shop):
        def hits(self, fields):
            return super().hits(fields)[:23]

    shop = serve(Modest(60))
    work.teach(shop)
    work.crawl(shop.url)
    assert work.isbns() == shop.isbns


def test_every_command_finds_the_rules_folder_of_the_nearest_project(work, serve):
    shop, below = serve(Shop(13)), work.folder / "myproject"
    below.mkdir()
    (work.folder / "scrapy.cfg").touch()
    olera_process("crawl", shop.url, *UNTHROTTLED, cwd=below)
    (rule,) = work.rules.iterdir()
    assert "the rule fits" in olera_process("check", rule.stem, *UNTHROTTLED, cwd=below).stdout


def test_listings_keep_the_sites_own_words_with_page_and_query(work, serve):
    shop = serve(Shop(30, blank=False))
    work.teach(shop)
    work.crawl(shop.url, "--max-requests", 8)
    listing = work.listings()[0]
    assert listing.raw["price"] == f"${listing.values['price']}"
    assert listing.page.startswith(f"{shop.url}search?{listing.query}")


def test_values_file_opens_a_site_that_knows_no_seed(work, serve):
    books = [
        book | {"title": f"Zwiebel {book['title'].split()[-1]}", "author": ["Ödön Qux"]}
        for book in make_books(15)
    ]
    shop = serve(Shop(books, blank=False))
    work.teach(shop)
    assert "--values" in work.crawl(shop.url, status=1)
    (work.folder / "words.csv").write_text("Title;Author\nzwiebel;\n")
    work.crawl(shop.url, "--values", "words.csv")
    assert work.isbns() == shop.isbns


class LabelledShop(Shop):
    def form(self, call):
        return (
            '<table><form action="/search" method="post"><tr><td>Book title wanted</td><td><input name="q"></td></tr>'
            '<tr><td>Written by</td><td><input name="x"></td></tr><tr><td><input type="submit" value="Search">'
            "</td></tr></form></table>"
        )

    def hits(self, fields):
        title, author = (set(fields.get(name, "").lower().split()) for name in "qx")
        return [
            book
            for book in (self.books if title or author else [])
            if title <= set(book["title"].lower().split())
            and author <= set(" ".join(book["author"]).lower().split())
        ]


def test_a_label_that_proved_right_is_fed_back(work, serve):
    shop = serve(LabelledShop(60))
    work.teach(shop)
    work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    assert "label\tBook title wanted" in olera("values", "title", "--db", work.db).stdout


def test_a_site_without_a_search_form_says_so(work, serve):
    shop = serve(type("Formless", (Shop,), {"form": lambda self, call: "<p>Closed.</p>"})())
    assert "No search form was found" in work.crawl(shop.url, status=1)
    assert "/subscribe" not in {call.path for call in shop.calls}


def test_a_search_button_with_no_box_is_the_last_resort(work, serve):
    class Unfiltered(Shop):
        def form(self, call):
            return '<form action="/search"><table id="filters"></table><button>Search</button></form>'

    shop = serve(Unfiltered(33))
    assert "Complete" in work.crawl(shop.url)
    assert work.isbns() == shop.isbns


def test_links_that_carry_the_way_back_do_not_multiply_listings(work, serve):
    class Returning(Shop):
        def results(self, fields):
            back = quote(f"/search?{urlencode(fields)}", safe="")
            return re.sub(r'(href="/book/\d+)', rf"\1?list={back}", super().results(fields))

    shop = serve(Returning(40, layout=links, blank=False))
    summary = work.crawl(shop.url)
    assert len(work.listings()) == figure(summary, "Detail pages") == 40
    assert "Changed" not in summary


@pytest.mark.parametrize("forbidden", ["/search", "/"])
def test_robots_txt_is_obeyed(work, serve, forbidden):
    shop = serve(Shop())
    shop.robots = f"User-agent: *\nDisallow: {forbidden}\n"
    work.teach(shop)
    assert "robots.txt forbids" in work.crawl(shop.url, status=1)
    assert not shop.searches


def test_an_unreadable_robots_txt_forbids_everything(work, serve):
    shop = serve(type("Broken", (Shop,), {"answer": lambda self, call: Answer(status=500)})())
    assert "robots.txt answers with status 500" in work.crawl(shop.url, status=1)
    assert {call.path for call in shop.calls} == {"/robots.txt"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["books.example"], "with https://"),
        (["ftp://127.0.0.1/"], "no web address"),
        (["URL"], "the connection was refused"),
        (["URL", "-s", "OLERA_RETRYS=1"], "Did you mean OLERA_RETRIES?"),
        (["URL", "-s", "OLERA_RETRIES=many"], "whole number"),
        (["URL", "-s", "DOWNLOAD_TIMEOUT=soon"], "DOWNLOAD_TIMEOUT cannot be"),
        (["URL", "-s", "OLERA_LOGIN_USER=me"], "OLERA_LOGIN_PASSWORD"),
        (["URL", "--values", "absent.csv"], "absent.csv"),
        (["rules/shop.toml"], "shop --rules rules"),
        (["URL", "-O", "/dev/null/feed.jsonl"], "Cannot write /dev/null/feed.jsonl"),
        (["URL", "-s", "LOG_FILE=/dev/null/crawl.log"], "Cannot write /dev/null/crawl.log"),
        (["URL", "--domain", "boats"], "no domain 'boats'"),
    ],
)
def test_bad_input_gets_its_cause_and_remedy(work, arguments, message):
    url = f"http://127.0.0.1:{free_port()}/"
    assert message in work.crawl(
        *(url if argument == "URL" else argument for argument in arguments), status=1
    )
