"""Learning from embedded data, alone and together with the visible text."""

import json
from copy import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scrapy.http import HtmlResponse

from olera_scrapy import learn
from olera_scrapy.crawler import OleraLoader
from olera_scrapy.discovery.drift import check
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.markup import read_markup
from olera_scrapy.discovery.proof import prove
from olera_scrapy.discovery.vocabulary import vocabulary_of
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import LearnError
from olera_scrapy.wrapper import parse_rule
from tests.support.embedded import BOOKS, URL, bare_list, described, item_list, page, script, tags
from tests.support.shop import cards

DOMAIN = load_domain()
NAME = "Copper Kettle with Whistle"


def read(rule, *pages):
    rule = parse_rule(rule.dumps(), "rule")
    return [normalise(it, load_domain(rule.domain), URL) for one in pages for it in rule.extract(one)]


def column(records, field):
    return [record.get(field) for record in records]


def assert_books(records, books, fields=("title", "author", "isbn", "price")):
    assert [[it.get(name) for name in fields] for it in records] == [
        [it[name] for name in fields] for it in books
    ]


def bare_book(book):
    return page(script(described(book)), "<div id=app></div>")


def in_state(books):
    hits = [
        {"title": it["title"], "authors": it["author"], "isbn13": it["isbn"], "shelf": it["id"]}
        for it in books
    ]
    return page(f"<script>window.state = {json.dumps({'search': {'hits': hits}})};</script>")


def without_isbn(books):
    """The text lacks the ISBN, and the data is in another order."""
    items = (
        f"<li class=hit><h2>{it['title']}</h2><p>by {it['author'][0]}</p><b>${it['price']}</b></li>"
        for it in books
    )
    return page(item_list(books[::-1]), f"<ul>{''.join(items)}</ul>", "Books")


@pytest.mark.parametrize("layout", [bare_list, lambda books: page(script(list(map(described, books))))])
def test_a_list_that_stands_only_in_json_ld(layout):
    assert_books(read(learn([layout(BOOKS[:5])]), layout(BOOKS[5:12]), layout(BOOKS[12:13])), BOOKS[5:13])


def test_a_book_that_stands_only_in_json_ld():
    rule = learn([bare_book(BOOKS[1])])
    assert rule.results.single
    assert_books(read(rule, bare_book(BOOKS[0]), page(body="<h1>Not found</h1>")), BOOKS[:1])


def test_a_list_in_a_scripts_state():
    assert_books(
        read(learn([in_state(BOOKS[:5])]), in_state(BOOKS[5:9])), BOOKS[5:9], ("title", "author", "isbn")
    )


def test_citation_tags_and_coins():
    def cited(book):
        return page(tags({"citation_title": book["title"], "citation_isbn": book["isbn"]}))

    def spans(books):
        span = '<span class="Z3988" title="rft.genre=book&amp;rft.btitle={title}&amp;rft.isbn={isbn}"></span>'
        return page(body="".join(span.format(**it) for it in books))

    assert_books(read(learn([cited(BOOKS[0])]), cited(BOOKS[1])), BOOKS[1:2], ("title", "isbn"))
    assert_books(read(learn([spans(BOOKS[:4])]), spans(BOOKS[4:7])), BOOKS[4:7], ("title", "isbn"))


@pytest.mark.parametrize("kind", ["Recipe", "Product", "BlogPosting"])
def test_other_things_are_no_books(kind):
    thing = {"@type": kind, "name": "Plum Jam", "author": "Ada Voss", "offers": {"price": "3.50"}}
    with pytest.raises(LearnError, match="Found no books"):
        learn([page(script(thing) + tags({"og:title": "Plum Jam", "dc.creator": "Ada Voss"}))])


def test_the_data_adds_to_the_records_of_a_visible_list():
    rule = learn([without_isbn(BOOKS[:8])])
    assert_books(read(rule, without_isbn(BOOKS[8:14])), BOOKS[8:14], ("title", "isbn", "price"))


def test_data_for_a_few_records_does_not_cut_the_list_short():
    def layout(books):
        return page(item_list(books[:3]), cards(books))

    assert_books(read(learn([layout(BOOKS[:9])]), layout(BOOKS[9:18])), BOOKS[9:18])


def test_a_box_of_other_books_does_not_hide_the_list_in_the_data():
    def layout(books):
        return page(item_list(books), cards(BOOKS[30:34]))

    assert_books(read(learn([layout(BOOKS[:8])]), layout(BOOKS[8:16])), BOOKS[8:16])


def test_the_data_is_an_example_for_the_text(monkeypatch):
    def refuse(*_, **__):
        raise LearnError("Found no books.")

    monkeypatch.setattr("olera_scrapy.discovery.survey", refuse)
    rule = learn([page(item_list(BOOKS[:3]), cards(BOOKS[:8]))])
    assert_books(read(rule, page(body=cards(BOOKS[8:14]))), BOOKS[8:14], ("title", "isbn"))


def post(book, *, dated):
    day = f"2025-03-{book['id'] + 10}"
    credits_ = {
        "author": {"name": "Wanda Blogger"},
        "publisher": {"name": "Quill Press"},
        "datePublished": day,
    }
    head = script(
        [{"@type": "BlogPosting", **credits_}, {"@type": "Book", "name": book["title"], **credits_}]
    ) + tags({"dc.date": f"{day}T09:00", "dc.creator": "Wanda Blogger", "dc.publisher": "Quill Press"})
    facts = f"<p>Author: {book['author'][0]}</p><p>ISBN: {book['isbn']}</p>"
    facts += f"<p>Publication date: {1950 + book['id']}</p>" * dated
    return page(head, f"<h1>{book['title']}</h1><time class=date>{day}</time>{facts}", book["title"])


@pytest.mark.parametrize("dated", [True, False])
def test_a_blogs_date_author_and_owner_are_not_the_books(dated):
    (record,) = read(learn([post(it, dated=dated) for it in BOOKS[:3]]), post(BOOKS[5], dated=dated))
    assert (record["author"], record.get("publisher")) == (BOOKS[5]["author"][:1], None)
    assert record.get("published") == ("1955" if dated else None)


def test_markup_states_the_records_values_and_not_the_pages():
    markup = read_markup(post(BOOKS[0], dated=True), vocabulary_of(DOMAIN))
    assert (markup.types, markup.records) == ({"blogposting", "book"}, ({"title": BOOKS[0]["title"]},))


def test_a_labelled_value_beats_the_data():
    def layout(book):
        facts = f"<p>Author: {book['author'][0]}</p><p>Publisher: {book['publisher']}</p><p>ISBN: {book['isbn']}</p>"
        data = script(described(book) | {"publisher": "Wholesale Ltd"})
        return page(data, f"<h1>{book['title']}</h1>{facts}<p>Sent by Wholesale Ltd</p>")

    assert_books(
        read(learn(list(map(layout, BOOKS[:3]))), layout(BOOKS[7])), BOOKS[7:8], ("publisher", "price")
    )


def product(body="", head="", **stated):
    data = script({"@type": "Product", "name": NAME, "sku": "K-1001", **stated}) if stated else ""
    return page(data + head, f"<h1>{NAME}</h1>{body}<button>Add to cart</button>", f"{NAME} | Shop")


def offer(price, stock="InStock"):
    return {"@type": "Offer", "price": price, "availability": f"https://schema.org/{stock}"}


def priced(text):
    return f"<p class=price>{text}</p>"


def state(data):
    return f"<script>var page = {json.dumps(data)};</script>"


RELATED = {"@type": "Product", "name": "Tea Strainer", "sku": "T-7", "offers": offer("4.00")}
LIST_PRICE = {"price": 30, "priceType": "https://schema.org/ListPrice"}
OWN_TAGS = {"og:type": "product", "og:title": f"{NAME} | Shop"}
PRICES = {
    "only stated": (product(offers=offer(19.9)), "19.90"),
    "only shown": (product(priced("$19.90"), brand="Hob"), "19.90"),
    "a range": (product(offers={"@type": "AggregateOffer", "highPrice": 30, "lowPrice": 19.9}), "19.90"),
    "a variant is sold out": (product(offers=[offer(12, "OutOfStock"), offer(19.9), offer(30)]), "19.90"),
    "variants": (
        product(**{"@type": "ProductGroup", "hasVariant": [RELATED | {"offers": offer(19.9)}]}),
        "19.90",
    ),
    "a list price": (product(offers={"priceSpecification": [LIST_PRICE, {"price": 19.9}]}), "19.90"),
    "related inside": (product(isRelatedTo=RELATED, offers=offer(19.9)), "19.90"),
    "related first": (page(script(RELATED) + product(offers=offer(19.9)).html), "19.90"),
    "only the related has one": (product(head=script(RELATED), brand="Hob"), None),
    "zero": (product(offers=offer("0.00")), None),
    "zero, but shown": (product(priced("$19.90"), offers=offer(0)), "19.90"),
    "zero and sold out": (product(priced("$4.00"), offers=offer(0, "OutOfStock")), None),
    "cents": (product(priced("$19.90"), offers=offer(1990)), "19.90"),
    "thousands": (product(priced("1.990 €"), offers=offer("1.990")), "1990.00"),
    "the former price": (product(priced("<del>$30.00</del>") + priced("$19.90"), offers=offer(30)), "19.90"),
    "without tax": (product(priced("19,90 €"), tags(OWN_TAGS | {"product:price:amount": "16.72"})), "19.90"),
    "sale tags": (
        product(head=tags(OWN_TAGS | {"product:price:amount": 30, "product:sale_price:amount": 19.9})),
        "19.90",
    ),
    "cents in a script": (
        product("<p>19<sup>90</sup></p>", state({"product": {"title": NAME, "price": 1990}})),
        "19.90",
    ),
    "units or cents": (product(head=state({"product": {"title": NAME, "price": 1990}}), brand="Hob"), None),
    "a basket": (
        product(head=state({"basket": {"name": "Tea Strainer", "price": "4.50"}}), brand="Hob"),
        None,
    ),
}


@pytest.mark.parametrize(("shop", "price"), PRICES.values(), ids=PRICES)
def test_the_price_of_a_product(shop, price):
    (record,) = read(learn([shop], domain="products"), shop)
    assert (record["title"], record.get("price")) == (NAME, price)


def test_the_loader_gives_a_sold_out_product_its_labelled_number():
    shop = product(priced("$19.90") + "<p>Item number: 77120</p>", offers=offer(19.9, "SoldOut"))
    rule = learn([shop], domain="products")
    (loader,) = OleraLoader.from_response(HtmlResponse(URL, body=shop.body), rule)
    assert {
        "price": "19.90",
        "sku": "77120",
        "availability": "out of stock",
    }.items() <= loader.load_item().items()


def test_a_users_domain_says_which_keys_mean_which_field(tmp_path):
    (tmp_path / "games.toml").write_text(
        'singular = "game"\n[fields.title]\nrole = "name"\n[fields.players]\nkind = "count"\nkeys = ["maxPlayers"]\n'
    )
    games = page(state({"games": [{"title": "Go", "max_players": 2}, {"title": "Ludo", "max_players": 4}]}))
    rule = learn([games], domain=str(tmp_path / "games.toml"))
    assert rule.extract(games) == [{"title": "Go", "players": "2"}, {"title": "Ludo", "players": "4"}]


@pytest.mark.parametrize("layout", [bare_list, without_isbn, in_state])
def test_an_example_may_stand_in_the_data(layout):
    rule = learn([layout(BOOKS[:6])], {name: BOOKS[1][name] for name in ("title", "isbn")})
    assert rule.results.fields == ("title", "isbn")
    assert_books(read(rule, layout(BOOKS[6:11])), BOOKS[6:11], ("title", "isbn"))


def test_an_example_of_a_detail_page_with_any_names():
    def layout(book):
        return page(
            state({"stock": {"bin": f"B{book['id']}-x"}}) + script(described(book)),
            f"<h1>{book['title']}</h1>",
        )

    example = {"title": BOOKS[2]["title"], "author": BOOKS[2]["author"], "cost": "35.50", "bin": "B2-x"}
    assert learn([layout(BOOKS[2])], example).extract(layout(BOOKS[0])) == [
        {"title": BOOKS[0]["title"], "author": BOOKS[0]["author"], "cost": "18.95", "bin": "B0-x"}
    ]


def test_an_example_that_is_nowhere_is_still_refused():
    with pytest.raises(LearnError, match="Nowhere"):
        learn([without_isbn(BOOKS[:6])], {"title": BOOKS[0]["title"], "publisher": "Nowhere"})


def test_improving_a_rule_keeps_its_paths():
    shown = without_isbn(BOOKS[:6])
    rule = learn([shown], {name: BOOKS[1][name] for name in ("title", "isbn")})
    better = learn([shown], {"title": BOOKS[2]["title"], "price": f"${BOOKS[2]['price']}"}, base=rule)
    assert_books(read(better, shown), BOOKS[:6], ("title", "isbn", "price"))
    bare = learn([bare_list(BOOKS[:4])])
    assert learn([bare_list(BOOKS[4:9])], base=bare).results.paths == bare.results.paths


LAYOUTS = {"list": bare_list, "state": in_state, "text": lambda books: page(body=cards(books))}


@pytest.mark.parametrize(("before", "after"), [("list", "state"), ("list", "text"), ("text", "list")])
def test_drift_is_noticed_and_repaired(before, after):
    old, new = LAYOUTS[before], LAYOUTS[after]
    rule = learn([old(BOOKS[:8])])
    extractor, stored = copy(rule.results), read(rule, old(BOOKS[:24]))
    pages = [new(BOOKS[at : at + 8]) for at in (0, 8, 16)]
    health = (
        check(extractor, it, extractor.extract(it), DOMAIN, Known(stored, DOMAIN))
        for it in (old(BOOKS[8:16]), pages[0])
    )
    assert [it.status for it in health] == ["ok", "drift"]
    repaired = prove(extractor, pages, (), DOMAIN, stored).extractor
    assert column(repaired.extract(new(BOOKS[24:30])), "isbn") == column(BOOKS[24:30], "isbn")


KEYS = st.sampled_from(
    ["@type", "@id", "@graph", "name", "title", "offers", "price", "isbn", "author", "sku", "item", ""]
)
VALUES = st.sampled_from(
    ["Book", "Product", "Offer", "Emma", "", ":", "9781000000009", 0, 1.5, 1e300, True, None]
)
THINGS = st.recursive(
    VALUES, lambda it: st.lists(it, max_size=3) | st.dictionaries(KEYS, it, max_size=5), max_leaves=20
)


@settings(max_examples=60)
@given(st.dictionaries(KEYS, THINGS, max_size=4), st.sampled_from(["books", "products"]))
def test_any_data_gives_a_rule_that_can_be_saved_or_a_refusal(members, domain):
    thing = {"@type": ["Book", "Product"], "name": "Emma"} | members
    shop = page(script(thing) + state({"product": thing}))
    try:
        rule = learn([shop], domain=domain)
    except LearnError:
        return
    assert parse_rule(rule.dumps(), "rule").extract(shop) == rule.extract(shop) != []
