"""Faults at random in two passes over a small shop. Whatever a run makes of them, it claims nothing false."""

import random
import re
from collections import defaultdict

import pytest

from tests.support.forking import forked
from tests.support.shop import Answer, Shop, cards, links, rows

NOTICE = "<h1>We will be right back</h1><p>The shelves are being dusted, and the cat is on the keyboard.</p>"
RUNS_OF_A_PASS = 6


class Unreliable(Shop):
    """Single answers go wrong at `rate`, and now and then the search is down for a spell."""

    def __init__(self, draw):
        layout, blank = draw.choice([cards, rows, links]), draw.random() < 0.6
        super().__init__(draw.randrange(21, 45), layout=layout, blank=blank)
        self.draw, self.rate, self.spell = draw, 0, []
        self.counts_hits, self.closes_its_pages = draw.random() < 0.5, draw.random() < 0.5
        self.ever = defaultdict(set)
        self.take_stock()

    def take_stock(self):
        for book in self.books:
            for name in ("isbn", "title", "publisher", "price"):
                self.ever[book["title"], name].add(book[name])
            self.ever[book["title"], "author"].add(tuple(book["author"]))

    def frame(self, body):
        html = super().frame(body)
        return html if self.closes_its_pages else html.removesuffix("</html>")

    def results(self, fields):
        html = super().results(fields)
        return html if self.counts_hits else re.sub(r"<p>\d+ results</p>", "", html)

    def answer(self, call):
        if call.path.startswith("/book/") and not any(str(b["id"]) == call.path[6:] for b in self.books):
            return Answer(status=404)
        good, draw = super().answer(call), self.draw
        if not call.path.startswith(("/search", "/book/")):
            return good
        errors = [
            Answer(NOTICE),
            Answer(self.frame(NOTICE)),
            Answer(self.frame("")),
            Answer(""),
            Answer(status=500),
        ]
        if not self.spell and draw.random() < self.rate / 10:
            lie = Answer(self.frame("<p>No results found.</p>"))
            self.spell = [draw.choice([*errors, lie, lie])] * draw.randrange(5, 30)
        if self.spell:
            return self.spell.pop()
        if draw.random() >= self.rate:
            return good
        torn = Answer(good.body[: draw.randrange(len(good.body))])
        return draw.choice([*errors, None, torn, torn, torn, torn])


def check_claims(work, shop, said, sold):
    listings = work.listings()
    for listing in listings:
        for name, value in listing.values.items():
            if name in ("isbn", "title", "publisher", "price", "author"):
                value = tuple(value) if name == "author" else value
                assert value in shop.ever[listing.values.get("title"), name], (name, listing)
    titles = [listing.values["title"] for listing in listings]
    assert len(titles) == len(set(titles)), "listed twice"
    assert {listing.values["title"] for listing in listings if listing.gone} <= sold
    if "Complete:" in said:
        live = {listing.values["title"]: listing.values for listing in listings if not listing.gone}
        assert live.keys() == {book["title"] for book in shop.books}
        for book in shop.books:
            assert live[book["title"]].get("isbn") == book["isbn"]
            assert live[book["title"]].get("price") == (None if shop.layout is links else book["price"])


def make_a_pass(work, shop, sold):
    """The last run meets no fault, so that a crawler that refuses everything fails too."""
    for run in range(RUNS_OF_A_PASS):
        shop.rate = 0.15 * (run < 2)
        shop.spell = shop.spell if shop.rate else []
        budget = {"OLERA_MAX_REQUESTS": shop.draw.choice([12, 0, 0]) if shop.rate else 0}
        done = forked(
            "olera_scrapy", *work.arguments([shop.url], {"OLERA_RETRIES": 1, **budget}), cwd=work.folder
        )
        said = done.stdout + done.stderr
        assert done.returncode in (0, 1), said
        assert "Traceback" not in said
        print(said)
        check_claims(work, shop, said, sold)
        if "Complete:" in said or "Saturated:" in said:
            return
    pytest.fail("The pass did not end once the faults had.")


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))])
def test_no_run_stores_a_false_value_marks_a_live_listing_gone_or_calls_a_short_harvest_complete(
    work, serve, seed
):
    draw = random.Random(seed)
    shop = serve(Unreliable(draw))
    if shop.layout is not links and draw.random() < 0.5:
        work.teach(shop)
    make_a_pass(work, shop, set())
    changes = random.Random(-seed)
    sold = {shop.books.pop(changes.randrange(len(shop.books)))["title"] for _ in range(3)}
    for book in changes.sample(shop.books, 8):
        book["price"] = f"{changes.randrange(41, 90)}.95"
    shop.take_stock()
    make_a_pass(work, shop, sold)
    live = {listing.values["title"] for listing in work.listings() if not listing.gone}
    assert len(live - sold) >= 0.9 * len(shop.books)
