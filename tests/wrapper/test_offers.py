"""Several offers under one title: what a rule reads, with no example or with one."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scrapy.http import HtmlResponse

from olera_scrapy import Page, learn
from olera_scrapy.crawler.loader import OleraLoader
from olera_scrapy.discovery.buried_titles import find_titles
from olera_scrapy.discovery.data_offers import data_offers
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import RuleError
from olera_scrapy.wrapper import offer_reader, offers_of, parse_rule
from olera_scrapy.wrapper.extraction import with_offers
from olera_scrapy.wrapper.offers.grouping import offers_in
from olera_scrapy.wrapper.offers.lines import whole_page
from olera_scrapy.wrapper.offers.pieces import pieces_of
from tests.support.markets import CONDITIONS, MARKETS, SELLERS, Market, each, head, stock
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


def test_an_example_with_a_price_alone_teaches_all_offers():
    market, book = MARKETS["plain_table"], STOCK[0]
    example = {"title": book["title"], "isbn": book["isbn"], "price": f"${book['price']}"}
    rule = learn([page_of(market(STOCK[:8]))], example)
    assert read(rule, market, STOCK[8:]) == expected(market, STOCK[8:])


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
        ("$12.00, delivered free", {"shipping": "0.00"}),
        ("$12.00 / ship $3.99", {"shipping": "3.99"}),
        ("<p>$12.00</p><p>$3.99 delivery, free over $30</p>", {"shipping": "3.99"}),
        ("<b>$12.00</b> <span class=shipping>Free</span>", {"shipping": "0.00"}),
        ("$12.00 earn points<p>approx. €11.00</p><p>Members pay $10.80</p>", {}),
        ("<p>Publisher's price: $20.00</p><p>$12.00</p>", {"list_price": "20.00"}),
        ("<p>$12.00</p><p>The jacket, priced $4.95, is not clipped</p>", {}),
        ("$12.00 (reduced from $20.00)", {"list_price": "20.00"}),
        ("<i>$20.00</i> <i class=sale>$12.00</i>", {"list_price": "20.00"}),
        ("$12.00. Ships for $3.99.", {"shipping": "3.99"}),
        ("<p>$12.00</p><p>Shipping to USA: FREE</p>", {"shipping": "0.00"}),
        ("<dl><dt>Postage<dd>$3.99<dt>Price<dd>$12<sup>00</sup></dl>", {"shipping": "3.99"}),
    ],
)
def test_what_an_amount_is(html, values):
    assert offers(html) == [{"price": "12.00", "currency": "USD"} | values]


@pytest.mark.parametrize(
    ("html", "values"),
    [
        ("<p>Good</p><p>Condition: Fair</p>$12.00", {"condition": "Fair"}),
        ("<i>Pre-owned</i> · <i>Good</i> $12.00", {"condition": "Good"}),
        ("$12.00 (Very Good, New Leaf Books)", {"condition": "Very Good"}),
        ("A fine copy @ $12.00", {"condition": "fine"}),
        ("$12.00 <i>NF/VG+</i>", {"condition": "NF/VG+"}),
        ("<p>Condition - Tatty</p><p>Seller - Oak</p>$12.00", {"condition": "Tatty", "seller": "Oak"}),
        ("$12.00 – Très bon état – vendu par Oak", {"condition": "Très bon état", "seller": "Oak"}),
        ("$12.00. Listed by Oak on 3 May.", {"seller": "Oak"}),
        ("$12.00 – sold", {"availability": "out of stock"}),
        ("$12.00 <b>31</b> sold", {}),
        ("$12.00 <b>SOLD</b>", {"availability": "out of stock"}),
        ("$12.00 <button disabled>Sold out</button>", {"availability": "out of stock"}),
        ("$12.00 <button>Tell me when available</button>", {}),
        ("<p>$12.00</p><p>No longer available</p>", {"availability": "out of stock"}),
    ],
)
def test_the_condition_and_stock_of_an_offer(html, values):
    assert offers(html) == [{"price": "12.00", "currency": "USD"} | values]


@pytest.mark.parametrize(
    "html",
    [
        "<table><tr><th>Shop<th>Price ($)<th>Postage ($)<tr><td>Oak<td>9.00<td>2.00<tr><td>Elm<td>8.00<td>0.00</table>",
        "<table><tr><th>Store<th>Item<th>Ship.<tr><td>Oak<td>$9.00<td>$2.00<tr><td>Elm<td>$8.00<td>Free</table>",
        "<table><tr><th>Seller<td>Oak<td>Elm<tr><th>Price<td>$9.00<td>$8.00<tr><th>Postage<td>$2.00<td>Free</table>",
        "<p><b>Shop</b><b>Post</b><b>Price</b><i>Oak</i><i>$2.00</i><i>$9.00</i><i>Elm</i><i>Free</i><i>$8.00</i>",
        "<p><i>Shop</i><i>Postage</i><i>Price</i><p><i>Oak</i><i>$2.00</i><i>$9.00</i><p><i>Elm</i><i>Free</i><i>$8.00</i>",
    ],
)
def test_headings_name_the_cells_of_any_table(html):
    assert offers(html) == [
        {"seller": "Oak", "price": "9.00", "shipping": "2.00", "currency": "USD"},
        {"seller": "Elm", "price": "8.00", "shipping": "0.00", "currency": "USD"},
    ]


@pytest.mark.parametrize("html", ["14€20", "14<sup>€20</sup>"])
def test_a_euro_sign_before_the_cents(html):
    assert offers(html) == [{"price": "14.20", "currency": "EUR"}]


@pytest.mark.parametrize(
    "html",
    ["<p>$9.00</p><p>Oak $8.00</p>", "<h4>$9.00</h4><p>Oak</p><h4>$8.00</h4>"],
    ids=["inside", "between"],
)
def test_a_name_at_a_seller_s_place_is_one_offer_s(html):
    pieces = pieces_of(whole_page(Page(f"<!doctype html><div>{html}</div>")).lines, ())
    found = offers_in(pieces, {"seller": ("before 1 div/p", "after 1 div/p", "before 1 p inline")})
    assert [it.values.get("seller") for it in found] == [None, "Oak"]


def test_the_seller_that_a_signature_reads_is_the_main_offer_s_alone():
    record = with_offers({"title": "Emma", "seller": "Oak"}, [{"price": "$9"}, {"price": "$8"}], True)
    assert [it.get("seller") for it in offers_of(record)] == ["Oak", None]


def test_a_column_for_each_condition():
    html = "<table><tr><th><th>New<th>Used<tr><td>Oak<td>$9.00<td><tr><td>Elm<td><td>$8.00</table>"
    assert [(it["price"], it["condition"]) for it in offers(html)] == [("9.00", "New"), ("8.00", "Used")]


def listed(form, shows="seller condition shipping", conditions=None, **parts):
    def entry(book):
        return f"<article>{head(book)}<div>{each(book, form, **parts)}</div></article>"

    return Market(entry, ("price", *shows.split()), "<div>{}</div>", conditions or {})


def example_of(market, book):
    return {it: book[it] for it in ("title", "isbn")} | market.expected(book)[0]


@pytest.mark.parametrize(
    "market",
    [
        listed(
            "<p><b>{seller}</b> <i>{condition}</i> <u>${price}</u> <tt>{shipping}</tt></p>",
            shipping=("${}", "Free"),
        ),
        listed("<p>1. {seller} sells this book ({condition}) for ${price}.</p>", "seller condition"),
        listed(
            "<p>${price} <i>{condition}</i> <span>Get it now from {seller}</span></p>", "seller condition"
        ),
        listed("<p>From {seller}: ${price}, {condition}.</p>", "seller condition"),
        listed(
            "<p><b>{seller}</b> ${price} <i>{shipping}</i></p>", "seller shipping", shipping=("+${}", "free")
        ),
        listed('<p><img alt="{seller} logo"> <i>{condition}</i> ${price}</p>', "seller condition"),
        listed(
            "<p><b>{seller}</b> <i>{condition}</i> ${price}</p>",
            "seller condition",
            {"Acceptable": "Rather tatty"},
            condition={it: it for it in CONDITIONS} | {"Acceptable": "Rather tatty"},
        ),
    ],
    ids=["bare postage", "verb", "leading words", "from", "bare free", "logo", "unknown grade"],
)
def test_terms_that_no_label_announces(market):
    assert read(learn([page_of(market(STOCK[:12]))]), market, STOCK) == expected(market, STOCK)


@pytest.mark.parametrize(
    "form", ["<p><i>{seller}</i> ${price}</p>", "<p>${price} by <a href=/m>{seller}</a></p>"]
)
def test_sellers_that_are_people(form):
    people = dict(
        zip(
            SELLERS, ["Ann Lee", "Jo Hay", "Tom Ash", "Eva Roy", "Max Orr", "Ida Poe", "Ben Fry"], strict=True
        )
    )
    books = [
        it | {"offers": [one | {"seller": people[one["seller"]]} for one in it["offers"]]} for it in STOCK
    ]
    market = listed(form, "seller")
    assert read(learn([page_of(market(books))]), market, books) == expected(market, books)


def test_sellers_beside_the_object_that_describes_the_title():
    results = [
        {
            "book": {name: book[name] for name in ("title", "author", "isbn")},
            "sellers": [{"name": it["seller"], "price": "$" + it["price"]} for it in book["offers"]],
        }
        for book in STOCK
    ]
    page = Page(json.dumps({"results": results}), "http://shop.test/api")
    found = [[it["seller"] for it in offers_of(one)] for one in learn([page]).extract(page)]
    assert found == [[it["seller"] for it in book["offers"]] for book in STOCK]


def test_other_titles_in_a_record_s_data_are_no_offers():
    others = [
        {"title": it["title"], "price": it["price"], "vendor": it["offers"][0]["seller"]} for it in STOCK[:5]
    ]
    results = [
        {
            "book": {name: book[name] for name in ("title", "author", "isbn")} | {"related": others},
            "shelf": others,
        }
        for book in STOCK[5:]
    ]
    page = Page(json.dumps({"results": results}), "http://shop.test/api")
    titles = learn([page], {it: STOCK[5][it] for it in ("title", "isbn")}).results
    assert data_offers([titles.run(page)], [page], BOOKS, {}) is None


def test_an_example_tells_which_of_two_amounts_is_postage():
    market = listed(
        "<p><b>{seller}</b> <tt>{shipping}</tt> <u>${price}</u></p>", "seller shipping", shipping="${}"
    )
    books = [{**it, "offers": [one | {"shipping": "2.80"} for one in it["offers"]]} for it in STOCK]
    rule = learn([page_of(market(books[:8]))], example_of(market, books[0]))
    assert read(rule, market, books) == expected(market, books)


def test_an_offer_that_is_a_link_has_its_own():
    market = listed('<a href="/o/{id}"><b>{seller}</b><i>{condition}</i><u>${price}</u></a>')
    page = page_of(market(STOCK[:8]))
    found = [it["url"] for record in learn([page]).extract(page) for it in offers_of(record)]
    assert found == [f"http://shop.test/o/{it['id']}" for book in STOCK[:8] for it in book["offers"]]


def test_titles_are_found_though_their_offers_outweigh_them():
    market = listed(
        '<div><p>Used - Softcover</p><p>Condition: {condition}</p><p>Seller: <a href="/s/{id}">{seller}</a>, Leeds</p>'
        "<p>Seller rating: 5 out of 5 stars</p><p>${price}</p><p>Quantity: 1</p></div>",
        "seller condition",
    )
    assert read(learn([page_of(market(STOCK[:8]))]), market, STOCK) == expected(market, STOCK)


def test_offers_that_are_rows_between_the_titles_are_taken_out_to_find_these():
    def entry(book):
        rows = each(book, "<tr class=o><td>{seller}<td>{condition}<td>${price}</tr>")
        return f"<tr><td colspan=3>{head(book)}</tr>{rows}"

    def discover(pages):
        assert "Quay Books" not in pages[0].html
        return learn(pages).results

    page = page_of(f"<table>{''.join(map(entry, STOCK[:8]))}</table>")
    titles = find_titles(discover, [page], BOOKS)
    assert [it["title"] for it in titles.extract(page)] == [it["title"] for it in STOCK[:8]]


def test_rows_under_a_title_cell_that_spans_them():
    def entry(book):
        cells = (book["title"], "; ".join(book["author"]), book["isbn"])
        own = "".join(f"<td rowspan={len(book['offers'])}>{it}</td>" for it in cells)
        return (
            "<tr>" + own + each(book, "<td>{seller}</td><td>{condition}</td><td>${price}</td></tr>", "<tr>")
        )

    headings = "<tr><th>Title<th>Author<th>ISBN<th>Dealer<th>Cond.<th>Price</tr>"
    page = page_of(f"<table>{headings}{''.join(map(entry, STOCK[:10]))}</table>")
    found = [
        (it["isbn"], it["seller"], it["price"])
        for one in learn([page]).extract(page)
        for it in offers_of(one)
    ]
    assert found == [
        (book["isbn"], it["seller"], f"${it['price']}") for book in STOCK[:10] for it in book["offers"]
    ]


def test_other_sellers_under_a_heading_on_a_title_s_own_page():
    def entry(book):
        main = each(
            book,
            "<p class=price>${price}</p><p>Condition: {condition}</p><p>Seller: {seller}</p>",
            offers=slice(1),
        )
        more = each(
            book,
            '<p><b>${price}</b> <i>{condition}</i> <a href="/shop/1">{seller}</a></p>',
            offers=slice(1, None),
        )
        return f"{head(book, tag='h1')}<div>{main}</div><section><h2>More choices</h2>{more}</section>"

    market = Market(entry, ("price", "seller", "condition"), "{}", {})
    rule = learn([page_of(market([book])) for book in STOCK[:6]], single=True)
    assert "publisher" not in rule.results.fields
    for book in STOCK[6:]:
        assert read(rule, market, [book]) == expected(market, [book])


def test_other_things_that_are_all_new_are_no_offers():
    def own_page(book):
        others = (
            f"<p><i>{it['title']}</i> <i>New</i> ${it['price']}</p>" for it in make_books(3, book["id"] + 1)
        )
        return page_of(f"{head(book, tag='h1')}<p>Price: ${book['price']}</p><div>{''.join(others)}</div>")

    pages = [own_page(book) for book in STOCK[:3]]
    assert offer_reader(learn(pages, single=True).results) is None


def test_a_main_offer_that_the_list_repeats_is_one_and_foreign_postage_is_left_out():
    def entry(book):
        rows = each(book, "<li>Sold by {seller}, ${price} + £2.00 postage</li>")
        return f"<article>{head(book)}<p class=price>${book['price']}</p><ul>{rows}</ul></article>"

    market = Market(entry, ("price", "seller"), "<div>{}</div>", {})
    assert read(learn([page_of(market(STOCK[:8]))]), market, STOCK) == expected(market, STOCK)


def test_a_badge_is_no_condition():
    badges = ["New", "New", "Bestseller"] * 4
    html = "".join(
        f"<article>{head(it)}<p>${it['price']}</p><i>{badge}</i></article>"
        for it, badge in zip(STOCK, badges, strict=False)
    )
    assert offer_reader(learn([page_of(html)]).results) is None


def test_a_shop_that_is_taught_postage_has_free_postage_too():
    market = listed("<p>${price}</p><p>{shipping}</p>", "shipping", shipping=("Postage ${}", "Free postage"))
    books = sorted(stock(12, sizes=(1,)), key=lambda it: it["offers"][0]["shipping"] or "", reverse=True)
    rule = learn([page_of(market(books))], example_of(market, books[0]))
    assert read(rule, market, books) == expected(market, books)


@pytest.mark.parametrize(
    ("written", "is_taught"),
    [
        (lambda it: {"node": {"store": it["seller"], "pricing": {"sale_price": it["price"]}}}, False),
        (lambda it: {"who": it["seller"], "ask": it["price"]}, True),
        (lambda it: {"seller": it["seller"], "priceCents": int(it["price"].replace(".", ""))}, True),
    ],
    ids=["nested", "unknown keys", "hundredths"],
)
def test_offers_in_data_by_other_keys(written, is_taught):
    results = [
        {"title": it["title"], "isbn": it["isbn"], "stock": {"edges": list(map(written, it["offers"]))}}
        for it in STOCK
    ]
    page = Page(json.dumps({"results": results}), "http://shop.test/api")
    seller, price = (*map(str, results[0]["stock"]["edges"][0].values()), None)[:2]
    example = {"title": STOCK[0]["title"], "seller": seller, "price": price} if is_taught else None
    found = [normalise(it, BOOKS) for one in learn([page], example).extract(page) for it in offers_of(one)]
    assert [(it["seller"], it["price"]) for it in found] == [
        (it["seller"], it["price"]) for book in STOCK for it in book["offers"]
    ]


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


def test_what_follows_shop_in_a_menu_is_no_seller():
    menu = '<ul><li><a href="/shop/">Shop</a></li><li><a href="/blog/">Blog</a></li></ul>'
    pieces = pieces_of(whole_page(Page(f"<!doctype html>{menu}<p>$7.99</p>")).lines, ())
    assert "seller" not in [it.kind for it in pieces]
