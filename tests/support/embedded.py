"""Pages whose records stand in embedded data."""

import json

from olera_scrapy import Page
from tests.support.shop import make_books

BOOKS = make_books(40)
URL = "https://shop.test/p/1"


def script(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def tags(pairs):
    return "".join(f'<meta property="{name}" content="{value}">' for name, value in pairs.items())


def page(head="", body="", title="Shop"):
    return Page(f"<html><head><title>{title}</title>{head}</head><body>{body}</body></html>", URL)


def described(book):
    return {
        "@type": "Book",
        "name": book["title"],
        "author": [{"@type": "Person", "name": name} for name in book["author"]],
        "isbn": book["isbn"],
        "offers": {"@type": "Offer", "price": book["price"], "priceCurrency": "EUR"},
    }


def item_list(books):
    items = [{"@type": "ListItem", "position": at, "item": described(it)} for at, it in enumerate(books, 1)]
    return script({"@context": "https://schema.org", "@type": "ItemList", "itemListElement": items})


def bare_list(books):
    """A result page that a script would fill in."""
    return page(item_list(books), "<div id=app></div>")
