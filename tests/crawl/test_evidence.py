"""A claim needs evidence: that a page is empty, that a listing has gone, that a pass is clean."""

import json
import re
import signal
import time

import pytest

from tests.support.crawling import figure
from tests.support.processes import olera, wait_for
from tests.support.serving import serving
from tests.support.shop import Answer, FixedShop, Shop, cards, links

BACK_SOON = "<h1>Hang on</h1><p>The shelves are being dusted.</p>"


class Moody(Shop):
    """`fault` gets the query, the page number and the right HTML, and gives what is answered."""

    def fault(self, asked, number, html):
        return html

    def search(self, call):
        answer = self.fault(call.fields["q"], int(call.fields.get("page", 1)), super().search(call).body)
        return answer if isinstance(answer, Answer) else Answer(answer)


def gone(work):
    return {listing.values["isbn"] for listing in work.listings() if listing.gone}


def prices(work):
    return sorted((listing.values["isbn"], listing.values.get("price")) for listing in work.listings())


def true_prices(shop):
    return sorted((book["isbn"], book["price"]) for book in shop.books)


def harvested(work, serve, shop):
    work.teach(serve(shop))
    assert re.search("Verdict +Clean", work.crawl(shop.url, "--strict"))
    return shop


OUTAGES = {
    "a notice": lambda shop: BACK_SOON,
    "a notice in the shop's frame": lambda shop: shop.frame(BACK_SOON),
    "an empty frame": lambda shop: shop.frame(""),
    "no results for anything": lambda shop: shop.frame("<p>No results found.</p>"),
    "status 500": lambda shop: Answer(status=500),
}


@pytest.mark.parametrize("outage", OUTAGES.values(), ids=OUTAGES)
def test_an_outage_midway_stops_the_site_marks_nothing_gone_and_the_pass_resumes(work, serve, outage):
    shop = harvested(work, serve, Moody(47))
    shop.results = lambda fields: re.sub(r"<p>\d+ results</p>", "", Shop.results(shop, fields))
    start = len(shop.searches)
    shop.fault = lambda asked, number, html: outage(shop) if len(shop.searches) > start + 2 else html
    assert "keeps failing" in work.crawl(shop.url, status=1)
    assert len(shop.searches) - start < 45
    assert not gone(work)
    del shop.fault
    assert "Complete" in work.crawl(shop.url, "--strict")
    assert (work.report().pass_number, gone(work)) == (2, set())


def test_false_empty_answers_are_taken_back_when_a_control_has_no_hits_either(work, serve):
    shop = harvested(work, serve, Moody(40, blank=False))
    shop.page_size = 40  # An empty second page would give the outage away at once.
    start, empty = len(shop.searches), shop.frame("<p>No results found.</p>")
    shop.fault = lambda asked, number, html: empty if len(shop.searches) > start + 6 else html
    work.crawl(shop.url, status=1)
    assert work.report().failed_pages >= 5
    del shop.fault
    work.crawl(shop.url, "--strict")
    assert not gone(work)


def test_queries_that_answer_500_are_failed_pages_in_every_account(work, serve):
    shop = serve(Moody(40, blank=False))
    work.teach(shop)
    shop.fault = lambda asked, number, html: Answer(status=500) if asked in ("the", "history") else html
    summary = work.crawl(shop.url, "--strict", "-s", "LOG_LEVEL=INFO", status=3)
    address = f"{shop.url}search?q=the answers with status 500"
    report = json.loads(olera("report", "--json", "--db", work.db).stdout)
    with serving(work.db, work.rules) as app:
        page = app.get(f"/sites/{report['site']}").text
    assert [address in text for text in (summary, " ".join(report["failures"]), page)] == [True] * 3
    assert (report["clean"], report["stop_reason"]) == (False, "incomplete")
    assert f"'olera/clean/{report['site']}': False" in summary
    assert f"'olera/pages/failed': {report['failed_pages']}," in summary


@pytest.mark.parametrize("empty", ["<p>Ei osumia haulle {}. Kokeile uudelleen.</p>", "<ul></ul>"])
def test_an_empty_page_in_unknown_words_is_known_by_its_likeness(work, serve, empty):
    shop = Moody(30, blank=False)
    shop.fault = lambda asked, number, html: html.replace("<p>No results found.</p>", empty.format(asked))
    harvested(work, serve, shop)
    assert work.isbns() == shop.isbns
    speaks = shop.fault
    shop.fault = lambda asked, number, html: (
        shop.frame(BACK_SOON) if asked == "the" else speaks(asked, number, html)
    )
    (work.folder / "words.csv").write_text("Title\nthe\n")
    assert "q=the shows neither books" in work.crawl(shop.url, "--values", "words.csv")


def test_a_next_link_that_always_leads_to_a_page_with_no_list_is_no_failure(work, serve):
    class Endless(Shop):
        def results(self, fields):
            number, hits = int(fields.get("page", 1)), self.hits(fields)
            shown = hits[10 * number - 10 : 10 * number]
            return cards(shown) + self.next_link(fields, number + 1) if hits else "<p>No results found.</p>"

    assert harvested(work, serve, Endless(25)).isbns == work.isbns()


@pytest.mark.parametrize("closed", [True, False], ids=["with </html>", "without"])
def test_the_last_record_of_a_page_that_is_cut_off_is_not_stored(work, serve, closed):
    shop = Moody(27)
    shop.frame = lambda body: Shop.frame(shop, body) if closed else f'<a href="/find">Search</a>{body}'
    harvested(work, serve, shop)
    shop.books[20]["price"] = "77.00"
    shop.fault = lambda asked, number, html: (
        html[: html.rindex("<b>$") + 5] if (asked, number) == ("", 3) else html
    )
    assert "page=3 was cut off" in work.crawl(shop.url, "--strict", status=3)
    assert prices(work) == true_prices(shop)
    assert not gone(work)


def test_a_detail_page_that_is_cut_off_adds_nothing(work, serve):
    class Torn(Shop):
        def answer(self, call):
            answer = super().answer(call)
            torn = call.path == "/book/7"
            return Answer(answer.body[: answer.body.index("</dd><dt>ISBN") - 4]) if torn else answer

    shop = serve(Torn(12, layout=links))
    assert "book/7 was cut off" in work.crawl(shop.url)
    publishers = {book["title"]: book.get("publisher") for book in work.books()}
    assert publishers.pop(shop.books[7]["title"]) is None
    assert None not in publishers.values()


@pytest.mark.slow
def test_a_pass_in_which_no_detail_page_could_be_had_to_learn_from_is_not_clean(work, serve):
    shop = serve(FixedShop({f"/book/{number}": Answer(status=500) for number in range(15)}, 15, layout=links))
    assert "/book/0 answers with status 500" in work.crawl(shop.url, "--strict", status=3)
    shop.fixed = {}
    work.crawl(shop.url, "--strict")
    assert work.isbns() == shop.isbns


def test_a_page_that_always_fails_does_not_keep_the_other_listings_from_being_judged(work, serve):
    shop = harvested(work, serve, Moody(47))
    sold = shop.books.pop(3)
    shop.fault = lambda asked, number, html: Answer(status=500) if (asked, number) == ("", 3) else html
    assert "Incomplete" in work.crawl(shop.url)
    assert gone(work) == {sold["isbn"]}


def test_a_listing_that_the_pages_skipped_is_not_gone(work, serve):
    shop = harvested(work, serve, Moody(47))

    def sell_the_first(asked, number, html):
        if (asked, number) == ("", 1):
            shop.books.pop(0)
        return html

    shop.fault = sell_the_first
    work.crawl(shop.url)
    assert not gone(work)


def test_a_search_that_does_not_find_titles_by_their_words_proves_nothing_gone(work, serve):
    shop = harvested(work, serve, Moody(40, blank=False))
    shop.books = shop.books[:30]
    shop.hits = lambda fields: [b for b in shop.books if fields["q"] in " ".join(b["author"]).lower().split()]
    work.crawl(shop.url)
    assert not gone(work)


def test_a_pass_that_misses_one_of_the_sites_forms_marks_nothing_gone(work, serve):
    class TwoRooms(Shop):
        rooms = ("/search", "/search/cellar")

        def form(self, call):
            return "".join(Shop.form(self, call).replace("/search", room) for room in self.rooms)

        def answer(self, call):
            return self.search(call) if call.path in self.rooms else super().answer(call)

    shop = harvested(work, serve, TwoRooms(25))
    shop.rooms, shop.books = shop.rooms[:1], shop.books[:14]
    assert "Search forms of earlier runs that were not found: 1" in work.crawl(shop.url)
    assert not gone(work)
    work.crawl(shop.url)
    assert len(gone(work)) == 11


def test_a_listing_short_of_the_sites_own_count_is_not_complete(work, serve):
    shop = serve(Shop(103, layout=lambda books: cards([book for book in books if book["id"] != 55])))
    work.teach(shop)
    summary = work.crawl(shop.url)
    assert "Complete" not in summary
    assert "counts 1 more" in summary
    assert work.report().coverage == pytest.approx(102 / 103)


def test_a_vanished_field_is_named_and_fails_a_strict_run_every_night(work, serve):
    shop = harvested(work, serve, Moody(25))
    shop.fault = lambda asked, number, html: re.sub(r"<b>\$[\d.]+</b>", "", html)
    for _ in range(2):
        assert "price has vanished: 0%" in work.crawl(shop.url, "--strict", status=3)
    assert "price has vanished" in olera("report", "--db", work.db).stdout
    with serving(work.db, work.rules) as app:
        page = app.get(f"/sites/{work.report().site}")
    assert page.texts("#state") == ["Needs a look"]
    assert "price has vanished" in page.texts("#findings")[0]


def test_a_spent_budget_fails_only_a_strict_run(work, serve):
    shop = serve(Shop(60))
    work.teach(shop)
    assert "Not clean" in work.crawl(shop.url, "--max-requests", 5)
    work.crawl(shop.url, "--max-requests", 5, "--strict", status=3)


def test_records_with_no_name_are_counted(work, serve):
    shop = serve(Moody(25))
    work.teach(shop)
    shop.fault = lambda asked, number, html: html.replace(f"<h2>{shop.books[12]['title']}</h2>", "<h2></h2>")
    assert "Records with no name: 1." in work.crawl(shop.url)


def test_a_feed_on_a_full_disk_is_an_error_and_loses_no_listing(work, serve):
    shop = serve(Shop(60))
    work.teach(shop)
    (work.folder / "feed.jsonl").symlink_to("/dev/full")
    output = work.crawl(shop.url, "-O", "feed.jsonl", status=1)
    assert output.count("Cannot write the feed feed.jsonl") == 1
    assert work.report().stop_reason == "error"
    assert figure(work.crawl(shop.url), "Pages") > 0
    assert work.isbns() == shop.isbns


def test_a_second_ctrl_c_is_still_an_interruption(work, serve):
    shop = serve(Moody(60))
    work.teach(shop)
    shop.fault = lambda asked, number, html: setattr(shop, "delay", 3 * (number == 2)) or html
    crawler = work.start(shop.url)
    wait_for(lambda: len(shop.searches) == 2)
    for _ in range(2):
        crawler.send_signal(signal.SIGINT)
        time.sleep(0.3)
    output = crawler.communicate()[0]
    assert (crawler.returncode, "Interrupted" in output) == (130, True), output


FILTER = """
    class Filter:
        def process_item(self, item):
            if item["isbn"] in {unwanted}:
                raise scrapy.exceptions.DropItem("Unwanted")
            return item

        async def process_spider_output(self, response, result):
            async for item in result:
                if item["isbn"] not in {unwanted}:
                    yield item

    class Own(HiddenWebSpider):
        url = URL
"""


@pytest.mark.slow
@pytest.mark.parametrize("component", ["ITEM_PIPELINES", "SPIDER_MIDDLEWARES"])
def test_a_listing_that_the_users_filter_drops_is_not_gone(work, serve, component):
    shop = harvested(work, serve, Shop(25))
    sold, unwanted = shop.books.pop(), [book["isbn"] for book in shop.books[:12]]
    settings = {"ADDONS": {"olera_scrapy.Addon": 500}, component: {"own.Filter": 300}}
    work.run_spider(shop, FILTER.format(unwanted=unwanted), settings)
    assert len(work.feed("own.jsonl")) == 12
    assert gone(work) == {sold["isbn"]}


@pytest.mark.slow
def test_a_listing_that_is_dropped_for_being_out_of_stock_is_gone(work, serve):
    sold_out = []

    def with_stock(books):
        states = ("Out of stock" if book in sold_out else "In stock" for book in books)
        return re.sub("</li>", lambda _: f"<p>Availability: {next(states)}</p></li>", cards(books))

    shop = serve(Shop(25, layout=with_stock))
    work.crawl(shop.url)
    sold_out.append(shop.books[3])
    work.crawl(shop.url, OLERA_DROP_OUT_OF_STOCK=1)
    assert gone(work) == {shop.books[3]["isbn"]}


class Uncounted(Moody):
    def results(self, fields):
        return re.sub(r"<p>\d+ results</p>", "", super().results(fields))


COUNTS = {
    "too high": lambda hits: f"{hits + 2} results",
    "rounded up": lambda hits: f"About {hits + -hits % 10} results",
}


@pytest.mark.slow
@pytest.mark.parametrize("count", COUNTS.values(), ids=COUNTS)
def test_a_site_that_always_counts_too_many_still_has_its_sold_listings_marked_gone(work, serve, count):
    shop = Moody(47)
    shop.fault = lambda asked, number, html: re.sub(r"(\d+) results", lambda n: count(int(n[1])), html)
    harvested(work, serve, shop)
    sold = [shop.books.pop(number) for number in (30, 20, 10, 3)]
    work.crawl(shop.url, "--strict")
    assert gone(work) == {book["isbn"] for book in sold}


@pytest.mark.slow
def test_a_true_count_above_a_low_cap_is_not_taken_for_a_miscount(work, serve):
    shop = harvested(work, serve, Moody(47))
    shop.cap = 1
    work.crawl(shop.url)
    assert not gone(work)


def banner(book):
    return f"<table><tr><td><img src=star.png><td>Our tip: <u>{book['title']}</u> ({book['isbn']})</table>"


@pytest.mark.slow
def test_a_listing_in_a_layout_that_the_rule_misses_is_named_and_not_gone(work, serve):
    shop = harvested(work, serve, Uncounted(47))
    sold, tip = shop.books.pop(), next(book for book in shop.books if "Mountain" in book["title"])
    shop.layout = lambda books: banner(tip) * (tip in books) + cards([one for one in books if one != tip])
    for number in (2, 3):
        summary = work.crawl(shop.url, "--strict", status=3)
        assert f"shows {tip['title']!r}, which the rule does not read" in summary
        assert (gone(work), work.report().pass_number) == ({sold["isbn"]}, number)


@pytest.mark.slow
def test_an_advert_for_a_sold_listing_on_every_page_does_not_keep_it(work, serve):
    shop = harvested(work, serve, Uncounted(47))
    sold = shop.books.pop()
    shop.frame = lambda body: Shop.frame(shop, banner(sold) + body)
    assert "Complete" in work.crawl(shop.url, "--strict")
    assert gone(work) == {sold["isbn"]}


@pytest.mark.slow
def test_a_listing_whose_author_was_corrected_is_not_taken_for_one_that_the_rule_misses(work, serve):
    shop = harvested(work, serve, Uncounted(47))
    shop.books[5]["author"] = ["Zoe Quill"]
    assert "Complete" in work.crawl(shop.url, "--strict")


@pytest.mark.slow
@pytest.mark.parametrize("sound_pages", [0, 3])
def test_a_search_that_falls_back_on_bestsellers_proves_nothing_gone(work, serve, sound_pages):
    shop = harvested(work, serve, Uncounted(47))
    start, bestsellers = len(shop.searches), shop.frame(cards(shop.books[:4]))
    shop.fault = lambda asked, number, html: bestsellers if len(shop.searches) > start + sound_pages else html
    assert "the same listings whatever it is asked" in work.crawl(shop.url, "--strict", status=3)
    assert not gone(work)
    del shop.fault
    assert "Complete" in work.crawl(shop.url, "--strict")


@pytest.mark.slow
@pytest.mark.parametrize("habit", ["bestsellers for no hit", "everything for any query"])
def test_a_sound_search_that_shows_other_listings_has_its_sold_ones_marked_gone(work, serve, habit):
    shop = Shop(27)
    if habit == "bestsellers for no hit":
        shop.hits = lambda fields: Shop.hits(shop, fields) or shop.books[:4]
    else:
        shop.hits = lambda fields: shop.books
    shop.books[-1]["title"] = "Zymurgy for Beginners"
    harvested(work, serve, shop)
    sold = shop.books.pop()
    work.crawl(shop.url, "--strict")
    assert gone(work) == {sold["isbn"]}
