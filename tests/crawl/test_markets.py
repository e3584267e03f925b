"""Whole crawls of shops that have several offers under each title."""

import json
from decimal import Decimal

import pytest

from tests.support.markets import MARKETS, stock
from tests.support.processes import olera
from tests.support.shop import Shop, links


class OffersInside(Shop):
    """The list shows the lowest price, and a book's own page its offers."""

    def __init__(self, books, market):
        def entry(book):
            return links([book]).replace("</div>", f"<p>from ${book['offers'][0]['price']}</p></div>")

        super().__init__(books, layout=lambda some: "".join(map(entry, some)))
        self.market = market

    def detail(self, book):
        return self.market([book]).replace("h3>", "h1>")


def stored(work):
    names = ("isbn", "seller", "condition", "price", "shipping")
    return sorted(str([it.values.get(name) for name in names]) for it in work.listings() if not it.gone)


def offered(books):
    names = ("seller", "condition", "price", "shipping")
    return sorted(str([book["isbn"], *map(it.get, names)]) for book in books for it in book["offers"])


def changes(work):
    lines = olera("changes", "--db", work.db, "--format", "jsonl", cwd=work.folder).stdout.splitlines()
    return sorted(
        (it["change"], it["isbn"], it.get("old_price"), it.get("price")) for it in map(json.loads, lines)
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "inside"), [("plain_table", False), ("nested_divs", False), ("plain_table", True)]
)
def test_offers_keep_their_identity_from_pass_to_pass(work, serve, name, inside):
    books = stock(12, sizes=(2, 3))
    twins = books[0]["offers"][:2]
    twins[1] |= {it: twins[0][it] for it in ("seller", "condition")}
    shop = serve(OffersInside(books, MARKETS[name]) if inside else Shop(books, layout=MARKETS[name]))
    work.crawl(shop.url, "-O", "feed.jsonl")
    assert stored(work) == offered(books)
    assert len(work.feed("feed.jsonl")) == len(offered(books))
    assert not any(call.path.startswith(("/offer", "/shops")) for call in shop.calls)

    wanted = []
    for offer in twins:
        old, offer["price"] = offer["price"], str(Decimal(offer["price"]) + 1)
        wanted.append(("price", books[0]["isbn"], old, offer["price"]))
    sold = books[1]["offers"].pop(0)
    books[1]["offers"].append(sold | {"seller": "Late Books", "id": 9999})
    work.crawl(shop.url)
    assert stored(work) == offered(books)
    found = changes(work)
    assert [it for it in found if it[0] == "price"] == wanted
    assert [it[:2] for it in found if it[0] != "price"] == [
        ("gone", books[1]["isbn"]),
        ("new", books[1]["isbn"]),
    ]

    books[1]["offers"].append(sold)
    work.crawl(shop.url)
    assert stored(work) == offered(books)
    assert [it[:2] for it in changes(work)] == [("back", books[1]["isbn"])]
