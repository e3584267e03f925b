"""Several offers under one title: what a rule reads, with no example or with one."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scrapy.http import HtmlResponse

from olera_scrapy import Page, learn
from olera_scrapy.crawler.loader import OleraLoader
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import RuleError
from olera_scrapy.wrapper import offer_reader, offers_of, parse_rule
from olera_scrapy.wrapper.offers.grouping import offers_in
from olera_scrapy.wrapper.offers.lines import whole_page
from olera_scrapy.wrapper.offers.pieces import pieces_of
from tests.support.markets import MARKETS, SELLERS, head, stock
from tests.support.shop import Shop, cards, make_books

BOOKS = load_domain()
STOCK = stock(20, sizes=(1, 2, 2, 3))
OWN = ("price", "list_price", "shipping", "condition", "seller", "availability")


def page_of(body):
    return Page(Shop(0).frame(body), "http://shop.test/search")


def read(rule, market, books):
    """By ISBN, the values of each offer."""
    found = {}
    for record in parse_rule(rule.dumps(), "rule").extract(page_of(market(books))):
        offers = [normalise(offer, BOOKS) for offer in offers_of(record)]
        names = [name for name in OWN if name != "list_price" or name in market.shows]
        found[offers[0]["isbn"]] = [{name: it[name] for name in names if name in it} for it in offers]
    return found


def expected(market, books):
    return {book["isbn"]: market.expected(book) for book in books}


def offers(html):
    pieces = pieces_of(whole_page(Page(f"<!doctype html><div>{html}</div>")).lines, ())
    return [normalise(it.values, BOOKS) for it in offers_in(pieces, {})]


@pytest.mark.parametrize("name", MARKETS)
def test_offers_are_learned_with_no_example(name):
    market = MARKETS[name]
    assert read(learn([page_of(market(STOCK[:8]))]), market, STOCK[8:]) == expected(market, STOCK[8:])


@pytest.mark.parametrize("name", ["flat_rows", "set_apart", "json_ld"])
def test_offers_are_learned_from_pages_with_one_hit(name):
    market = MARKETS[name]
    rule = learn([page_of(market([book])) for book in STOCK[:4]])
    for book in STOCK[4:10]:
        assert read(rule, market, [book]) == expected(market, [book])


@pytest.mark.parametrize("name", ["price_first", "flat_rows", "json_ld"])
def test_one_example_teaches_all_offers(name):
    market, books = MARKETS[name], stock(1, 1, sizes=(7,)) + STOCK
    offer = market.expected(books[0])[1]
    example = {it: books[0][it] for it in ("title", "isbn")} | {it: offer[it] for it in ("price", "seller")}
    assert read(learn([page_of(market(books[:8]))], example), market, STOCK) == expected(market, STOCK)


def test_an_example_teaches_conditions_that_are_no_known_words():
    def entry(book):
        rows = (
            f"<li><b>{it['seller']}</b> <i>{'ABCD'[len(it['condition']) % 4]}-grade</i> ${it['price']}</li>"
            for it in book["offers"]
        )
        return f"<div>{head(book)}<ul>{''.join(rows)}</ul></div>"

    book = next(book for book in STOCK if len(book["offers"]) == 3)
    grades = [f"{'ABCD'[len(it['condition']) % 4]}-grade" for it in book["offers"]]
    page = page_of("".join(map(entry, [book, *STOCK[10:16]])))
    example = {"title": book["title"], "price": f"${book['price']}", "condition": grades[0]}
    found = offers_of(learn([page], example).extract(page)[0])
    assert [it["condition"] for it in found] == grades
    assert [it["seller"] for it in found] == [it["seller"] for it in book["offers"]]


def test_a_title_with_far_more_offers_than_training_showed_is_found():
    market, books = MARKETS["plain_table"], stock(3, 2, sizes=(5,))
    books[1]["offers"] *= 9
    assert read(learn([page_of(market(STOCK[:8]))]), market, books) == expected(market, books)


def test_a_record_has_its_main_offer_and_the_loader_gives_all():
    page = page_of(MARKETS["nested_divs"](STOCK[:6]))
    rule = learn([page])
    assert [it["seller"] for it in rule.extract(page)] == [it["offers"][0]["seller"] for it in STOCK[:6]]
    response = HtmlResponse(page.url, body=page.html.encode())
    items = [loader.load_item() for loader in OleraLoader.from_response(response, rule)]
    assert [(it["isbn"], it["price"], it["url"]) for it in items] == [
        (book["isbn"], it["price"], f"http://shop.test/offer/{it['id']}")
        for book in STOCK[:6]
        for it in book["offers"]
    ]


def test_offers_in_a_json_document():
    def offer(it):
        postage = {"shipping_cents": int(it["shipping"].replace(".", ""))} if it["shipping"] else {}
        price = {"amount": float(it["price"]), "currency": "EUR"}
        return {
            "merchant": {"id": 7, "name": it["seller"]},
            "price": price,
            "grade": it["condition"],
        } | postage

    results = [
        {
            "title": it["title"],
            "authors": it["author"],
            "isbn": it["isbn"],
            "copies": list(map(offer, it["offers"])),
        }
        for it in STOCK
    ]
    page = Page(json.dumps({"results": results}), "http://shop.test/api")
    for book, record in zip(STOCK, parse_rule(learn([page]).dumps(), "rule").extract(page), strict=True):
        found = [normalise(it, BOOKS) for it in offers_of(record)]
        names = ("price", "seller", "condition", "shipping")
        assert [list(map(it.get, names)) for it in found] == [
            list(map(it.get, names)) for it in book["offers"]
        ]
        assert {it["currency"] for it in found} == {"EUR"}


@pytest.mark.parametrize(
    ("html", "values"),
    [
        ("<s>$20.00</s> $12.00, you save $8.00 (40%)", {"list_price": "20.00"}),
        ("Was $20.00 Now $12.00", {"list_price": "20.00"}),
        ("$12.00 Shipping: $3.99", {"shipping": "3.99"}),
        ("$12.00 shipping $3.99", {"shipping": "3.99"}),
        ("<i>$3.99 delivery</i> <b>$12.00</b>", {"shipping": "3.99"}),
        ("$12.00 + $3.99 = total $15.99", {"shipping": "3.99"}),
        ("$12.00 + $0.96 tax", {}),
        ("$12.00 + shipping", {}),
        ("<b>$12.00</b> <span>Delivery in 3 days</span>", {}),
        ("$12.00 with free shipping", {"shipping": "0.00"}),
        ("$12.00. Free shipping on orders over $35", {}),
        ("<p>from $9.00</p><p>$12.00 or $1.10/month or 3 x $4.00</p>", {}),
        ("<dl><dt>Postage<dd>$3.99<dt>Price<dd>$12<sup>00</sup></dl>", {"shipping": "3.99"}),
    ],
)
def test_what_an_amount_is(html, values):
    assert offers(html) == [{"price": "12.00", "currency": "USD"} | values]


@settings(max_examples=60, deadline=None)
@given(
    st.permutations(["price", "seller", "condition", "shipping"]),
    st.lists(st.tuples(st.sampled_from(SELLERS), st.booleans(), st.booleans()), min_size=2, max_size=4),
    st.sampled_from(["<li>{}</li>", "<tr><td>{}</td></tr>", "{}<br>"]),
)
def test_no_offer_inherits_anothers_seller_or_postage(order, terms, frame):
    wanted = [
        {"price": f"{10 + at}.00", "condition": "Used - Good", "currency": "USD"}
        | ({"seller": seller} if is_named else {})
        | ({"shipping": f"{at + 1}.50"} if has_postage else {})
        for at, (seller, is_named, has_postage) in enumerate(terms)
    ]
    forms = {"price": "${}", "seller": "Sold by {}", "condition": "{}", "shipping": "${} postage"}
    lines = (
        " ".join(f"<span>{forms[it].format(one[it])}</span>" for it in order if it in one) for one in wanted
    )
    html = "".join(map(frame.format, lines))
    assert offers(f"<table>{html}</table>" if "<tr>" in frame else html) == wanted


def test_related_books_and_other_formats_are_no_offers():
    def own_page(book):
        related = "".join(
            f'<li><a href="/b/{it["id"]}">{it["title"]}</a> <i>Used</i> ${it["price"]}</li>'
            for it in make_books(4, book["id"] + 1)
        )
        formats = "<table><tr><td>Hardcover<td>New<td>$50.00<tr><td>Audiobook<td>New<td>$60.00</table>"
        return page_of(f"{head(book, tag='h1')}<p>Price: ${book['price']}</p><ul>{related}</ul>{formats}")

    pages = [own_page(book) for book in STOCK[:3]]
    rule = learn(pages, single=True)
    assert [len(offers_of(record)) for page in pages for record in rule.extract(page)] == [1, 1, 1]


def test_a_shop_with_one_offer_a_title_gets_no_reader_and_a_lowest_price_is_none():
    html = cards(make_books(8))
    assert offer_reader(learn([page_of(html)]).results) is None
    assert "price" not in learn([page_of(html.replace("<b>$", "from <b>$"))]).results.fields


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('fields = ["price", ', "fields = [", "`results.offers.fields` must have price"),
        ("places.seller", "places.vendor", "`results.offers.places.vendor` is an unknown key"),
    ],
)
def test_a_wrong_offers_table_is_named(old, new, message):
    text = learn([page_of(MARKETS["sellers_alone"](STOCK[:8]))]).dumps()
    with pytest.raises(RuleError, match=message):
        parse_rule(text.replace(old, new), "rule")
