"""Marketplaces: each layout shows a book with several offers, and says which of their fields it shows."""

import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from html import escape

from tests.support.shop import make_books

SELLERS = [
    "Quay Books",
    "New Leaf",
    "Books by the Sea",
    "Fox & Finch",
    "The Good Page",
    "Attic 42",
    "Marlowe's",
]
CONDITIONS = ["New", "Used - Like New", "Used - Good", "Acceptable"]
GERMAN = dict(zip(CONDITIONS, ["Neu", "Gebraucht – Wie neu", "Gebraucht – Gut", "Akzeptabel"], strict=True))
FRENCH = dict(zip(CONDITIONS, ["Neuf", "Occasion - Comme neuf", "Bon état", "État correct"], strict=True))
MARKETS = {}


def stock(count, seed=0, sizes=(1, 1, 2, 2, 3, 4, 7)):
    draw, books = random.Random(seed), make_books(count, seed)
    for book in books:
        book["offers"] = [
            {
                "id": 100 * book["id"] + 1000 + number,
                "price": f"{Decimal(book['price']) + number * Decimal('1.15')}",
                "list_price": f"{Decimal(book['price']) + 20}" if draw.random() < 0.4 else None,
                "shipping": draw.choice(["0.00", "2.80", "3.99", None]),
                "condition": draw.choice(CONDITIONS),
                "seller": seller,
                "availability": draw.choice(["in stock"] * 4 + ["out of stock"]),
            }
            for number, seller in enumerate(draw.sample(SELLERS, draw.choice(sizes)))
        ]
    return books


@dataclass(frozen=True)
class Market:
    entry: Callable
    shows: tuple
    around: str
    conditions: dict

    def __call__(self, books):
        return self.around.format("".join(map(self.entry, books)))

    def expected(self, book):
        offers = [{name: offer[name] for name in self.shows if offer[name]} for offer in book["offers"]]
        for offer in offers:
            if offer.get("condition") in self.conditions:
                offer["condition"] = self.conditions[offer["condition"]]
        return offers


def market(shows="seller condition shipping", around="<div>{}</div>", conditions=None):
    def register(entry):
        MARKETS[entry.__name__] = Market(entry, ("price", *shows.split()), around, conditions or {})
        return MARKETS[entry.__name__]

    return register


def head(book, by="by", tag="h3"):
    people = escape("; ".join(book["author"]))
    return f"<{tag}>{escape(book['title'])}</{tag}><p>{by} {people}</p><p>ISBN {book['isbn']}</p>"


def each(book, form, between="", offers=slice(None), **parts):
    """`parts` word an offer's field: how it is written, or a pair of that and how it is written when it is 0."""

    def written(offer):
        texts = {name: escape(str(value or "")) for name, value in offer.items()}
        for name, how in parts.items():
            if isinstance(how, dict):
                texts[name] = how[offer[name]]
            elif offer[name]:
                usual, free = how if isinstance(how, tuple) else (how, how)
                amount = offer[name].replace(".", ",") if "€" in usual else offer[name]
                texts[name] = (free if offer[name] == "0.00" else usual).format(amount)
        return form.format(**texts)

    return between.join(map(written, book["offers"][offers]))


STOCK = {"in stock": "In stock", "out of stock": "Sold out"}


@market()
def plain_table(book):
    saving = "<p>List price <s>$61.00</s> You save $6.00</p>" * (book["id"] % 2)
    rows = each(
        book,
        "<tr><td>{condition}</td><td>Sold by <i>{seller}</i></td><td><b>${price}</b> {shipping}</td></tr>",
        shipping=("<small>+ ${} shipping</small>", "<small>Free shipping</small>"),
    )
    return f"<article>{head(book)}{saving}<table>{rows}</table></article>"


@market("seller condition shipping availability")
def headed_table(book):
    rows = each(
        book,
        "<tr><td>{seller}<td>{condition}<td>{shipping}<td>£{price}<td>£99.00<td>{availability}"
        '<td><a href="/basket/add?offer={id}">Add to basket</a>',
        shipping=("£{}", "Free"),
        availability=STOCK,
    )
    header = "<tr><th>Bookseller<th>Condition<th>Postage<th>Price<th>Total<th>Stock<th>"
    return f'<div class="title">{head(book)}<table>{header}{rows}</table></div>'


@market("seller condition shipping list_price", "<ol>{}</ol>")
def price_first(book):
    items = each(
        book,
        "<li>{list_price}<strong>£{price}</strong> {shipping} <span>{seller}</span> <em>{condition}</em></li>",
        shipping=("<span>£{} delivery</span>", "<span>FREE delivery</span>"),
        list_price="<del>£{}</del> ",
    )
    return f"<li>{head(book, tag='h2')}<ul>{items}</ul></li>"


@market("seller condition shipping list_price availability")
def nested_divs(book):
    boxes = each(
        book,
        '<div class="o"><div class="l"><div class="a"><a href="/shops/{id}">{seller}</a></div><div class="r">'
        '98% positive (1,204 ratings)</div><div>Ships from Leeds</div></div><div class="m">Condition: {condition}</div>'
        '<div class="p">{list_price}<div class="n">${price}</div><div>or 4 payments of $2.50</div>{shipping}</div>'
        '<div>{availability}</div><a href="/offer/{id}">View this copy</a><button>Buy</button></div>',
        shipping=("<div>Shipping: ${}</div>", "<div>Shipping: free</div>"),
        list_price='<div class="was">${}</div>',
        availability=STOCK,
    )
    summary = f"<p>{len(book['offers'])} offers from ${book['offers'][0]['price']}</p>"
    return f'<div class="hit"><div>{head(book)}{summary}</div><div class="all">{boxes}</div></div>'


@market()
def sentences(book):
    lines = each(
        book,
        "<p>{condition} from {seller} for ${price}{shipping}.</p>",
        shipping=(" plus ${} postage", " with free postage"),
    )
    return f"<section>{head(book)}{lines}</section>"


@market()
def one_paragraph(book):
    lines = each(
        book,
        "{seller}: £{price} ({condition}){shipping}",
        "<br>",
        shipping=(", p&amp;p £{}", ", post free"),
    )
    return f"<div>{head(book)}<p>{lines}</p></div>"


@market()
def set_apart(book):
    postage = ("+ ${} shipping", "Free shipping")
    main = each(
        book,
        '<p class="price">${price}</p><p>{shipping}</p><p>{condition}</p><p>Sold by {seller}</p>',
        offers=slice(1),
        shipping=postage,
    )
    others = each(
        book, "<li>{seller} – {condition} – ${price} {shipping}</li>", offers=slice(1, None), shipping=postage
    )
    others = others and f"<h4>Other sellers</h4><ul>{others}</ul>"
    return f"<article>{head(book)}{main}{others}<p>Free shipping on orders over $35</p></article>"


@market("seller condition shipping list_price", conditions=GERMAN)
def german(book):
    rows = each(
        book,
        '<div class="angebot"><span>{condition}</span> | <span>Anbieter: {seller}</span> | '
        "<b>{price}</b> inkl. MwSt. {list_price} {shipping}</div>",
        price="{} €",
        list_price="statt {} €",
        shipping=("zzgl. {} € Versand", "versandkostenfrei"),
        condition=GERMAN,
    )
    return f'<div class="treffer">{head(book, "von")}{rows}</div>'


@market(conditions=FRENCH)
def french(book):
    pairs = each(
        book,
        "<dt>Vendu par <b>{seller}</b></dt><dd>{condition}</dd><dd>{price} {shipping}</dd>",
        price="{}&nbsp;€",
        shipping=("+ {} € de frais de port", "Livraison gratuite"),
        condition=FRENCH,
    )
    cheapest = book["offers"][0]["price"].replace(".", ",")
    return f"<div>{head(book, 'de')}<p>À partir de {cheapest} €</p><dl>{pairs}</dl></div>"


@market("seller condition", "<table>{}</table>")
def flat_rows(book):
    rows = each(book, "<tr><td></td><td>{seller}</td><td>{condition}</td><td>USD {price}</td></tr>")
    people = escape("; ".join(book["author"]))
    return f"<tr><td colspan=4><b>{escape(book['title'])}</b> by {people}<br>ISBN: {book['isbn']}</td></tr>{rows}"


@market(around="<table><tr><th>Title<th>Author<th>ISBN<th>Offers</tr>{}</table>")
def in_a_cell(book):
    offers = each(
        book,
        '<div><span class="c">{condition}</span> $<span>{price}</span> at '
        '<a href="/sellers/{seller}">{seller}</a>{shipping}</div>',
        shipping=(" (+${})", " (free delivery)"),
    )
    return f"<tr><td>{escape(book['title'])}<td>{escape('; '.join(book['author']))}<td>{book['isbn']}<td>{offers}</tr>"


@market("seller")
def sellers_alone(book):
    return f"<div>{head(book)}<ul>{each(book, '<li><span>{seller}</span> <span>${price}</span></li>')}</ul></div>"


def schema_org(book):
    def offer(it):
        rate = {
            "shippingRate": {
                "@type": "MonetaryAmount",
                "value": float(it["shipping"] or 0),
                "currency": "USD",
            }
        }
        return {
            "@type": "Offer",
            "price": it["price"],
            "seller": {"@type": "Organization", "name": it["seller"]},
            "itemCondition": f"https://schema.org/{SCHEMA[it['condition']]}Condition",
            "availability": f"https://schema.org/{it['availability'].title().replace(' ', '')}",
            **({"shippingDetails": rate} if it["shipping"] else {}),
        }

    offers = [offer(it) for it in book["offers"]]
    summary = {
        "@type": "AggregateOffer",
        "lowPrice": offers[0]["price"],
        "priceCurrency": "USD",
        "offers": offers,
    }
    data = {"@context": "https://schema.org", "@type": "Book", "name": book["title"], "isbn": book["isbn"]}
    return f'<script type="application/ld+json">{json.dumps(data | {"offers": summary})}</script>'


SCHEMA = {name: "New" if name == "New" else "Used" for name in CONDITIONS}


@market("seller condition shipping availability", conditions=SCHEMA)
def json_ld(book):
    return f"<div>{head(book)}<p>From ${book['offers'][0]['price']}</p>{schema_org(book)}</div>"
