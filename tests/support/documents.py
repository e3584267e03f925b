"""Made-up books, in the shapes that APIs give them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from xml.sax.saxutils import escape

from olera_scrapy import Page

TITLES = """The Salt Garden|A Winter of Small Boats|Letters from the Dry Coast|Maps for the Lost|Orchard|
How to Keep Bees in Town|The Clockmaker's Daughter|Nine Rivers|An Atlas of Quiet Places|What the Tide Left|
Paper Lanterns|The Last Ferry to Skye""".replace("\n", "").split("|")
PEOPLE = """Mary Holloway|Peter Lindqvist|Anna Castellano|John Okafor|Susan Whitcombe|David Marchetti|Helen Brandt|
James Thornbury""".replace("\n", "").split("|")
HOUSES = ["Harbour Press", "Linden Books", "Northgate Publishing", "Alder & Finch"]


@dataclass(frozen=True)
class Book:
    id: int
    title: str
    authors: list[str]
    isbn: str
    publisher: str
    year: int
    cents: int
    pages: int

    @property
    def price(self) -> str:
        return f"{self.cents / 100:.2f}"

    @property
    def record(self) -> dict:
        return {
            "title": self.title,
            "author": self.authors,
            "isbn": self.isbn,
            "publisher": self.publisher,
            "published": str(self.year),
            "price": self.price,
            "pages": str(self.pages),
        }


def _isbn(number: int) -> str:
    start = f"9781{number * 7919:08}"
    return start + str(-sum(int(it) * (1, 3)[at % 2] for at, it in enumerate(start)) % 10)


BOOKS = [
    Book(
        n + 1,
        title,
        [PEOPLE[n % 8], *[PEOPLE[(n + 3) % 8]] * (n % 4 == 1)],
        _isbn(n + 1),
        HOUSES[n % 4],
        1961 + 5 * n,
        799 + 135 * n,
        120 + 31 * n,
    )
    for n, title in enumerate(TITLES)
]
STAMP = "2024-03-{:02}T09:41:17Z".format


def page_of(data: object, url: str = "http://shop.example/api/v1/items") -> Page:
    return Page(data if isinstance(data, str) else json.dumps(data), url)


def plain(b: Book) -> dict:
    return {
        "id": b.id,
        "title": b.title,
        "authors": b.authors,
        "isbn": b.isbn,
        "publisher": b.publisher,
        "year": b.year,
        "price": b.cents / 100,
        "created_at": STAMP(b.id),
    }


def row(b: Book) -> list:
    return [b.id, b.title, " & ".join(b.authors), b.isbn, b.publisher, b.year, b.price]


COLUMNS = ["id", "title", "author", "isbn13", "publisher", "year", "price"]
ALL = "title author isbn publisher published price"


def _elements(**values: object) -> str:
    lists = ((name, own if isinstance(own, list) else [own]) for name, own in values.items())
    return "".join(f"<{name}>{escape(str(it))}</{name}>" for name, own in lists for it in own)


def _json_api(books: list[Book]) -> dict:
    def resource(b: Book) -> dict:
        return {
            "type": "books",
            "id": str(b.id),
            "attributes": {"title": b.title, "isbn-13": b.isbn, "date-published": f"{b.year}"},
            "relationships": {
                "authors": {"data": [{"type": "people", "id": str(PEOPLE.index(it))} for it in b.authors]},
                "publisher": {"data": {"type": "houses", "id": str(HOUSES.index(b.publisher))}},
            },
            "links": {"self": f"/books/{b.id}"},
        }

    people = [{"type": "people", "id": str(n), "attributes": {"name": it}} for n, it in enumerate(PEOPLE)]
    houses = [{"type": "houses", "id": str(n), "attributes": {"name": it}} for n, it in enumerate(HOUSES)]
    return {"data": list(map(resource, books)), "included": people + houses}


def _each(shape: Callable[[Book], object], *keys: str) -> Callable[[list[Book]], object]:
    def document(books: list[Book]) -> object:
        data: object = list(map(shape, books))
        for key in reversed(keys):
            data = {key: data}
        return data

    return document


def _marked(b: Book) -> dict:
    return {"title": f"<em>{b.title[:6]}</em>", "authors": b.authors, "isbn": b.isbn}


SHAPES: dict[str, tuple[Callable[[list[Book]], object], str]] = {
    "a list at the root": (_each(plain), ALL),
    "keyed by id": (lambda books: {"items": {f"b{b.id}": plain(b) for b in books}}, ALL),
    "after a head": (lambda books: [{"page": 1, "pages": 7, "total": 80}, list(map(plain, books))], ALL),
    "JSON Lines": (lambda books: "\n".join(json.dumps(plain(b)) for b in books), ALL),
    "rows and columns": (lambda books: {"columns": COLUMNS, "rows": list(map(row, books))}, ALL),
    "columns as objects": (
        lambda books: {
            "meta": {"view": {"columns": [{"name": it, "type": "text"} for it in COLUMNS]}},
            "data": list(map(row, books)),
        },
        ALL,
    ),
    "a header row": (lambda books: {"range": "A1:G9", "values": [COLUMNS, *map(row, books)]}, ALL),
    "rows with no names": (_each(row, "data"), ALL),
    "meaningless keys": (_each(lambda b: {f"c{n}": it for n, it in enumerate(row(b))}), ALL),
    "abbreviations": (
        _each(lambda b: dict(zip(["id", "ttl", "auth", "ean", "publ", "yr", "prc"], row(b), strict=True))),
        ALL,
    ),
    "German": (
        _each(
            lambda b: dict(
                zip(["nr", "titel", "verfasser", "isbn", "verlag", "jahr", "preis"], row(b), strict=True)
            ),
            "treffer",
        ),
        ALL,
    ),
    "nested objects": (
        _each(
            lambda b: {
                "url": f"/api/editions/{b.id}/",
                "name": b.title,
                "series": {"title": f"The {b.year} Cycle", "year": 1900 + b.id},
                "authors": [
                    {"id": 3, "firstName": it.split()[0], "lastName": it.split()[1], "birthYear": 1900 + b.id}
                    for it in b.authors
                ],
                "translator": PEOPLE[(b.id + 5) % 8],
                "publisher": {"id": 1, "name": b.publisher, "city": "Leeds", "founded": 1850 + b.id},
                "identifiers": [{"type": "oclc", "value": f"{b.id}77"}, {"type": "isbn", "value": b.isbn}],
                "price": {"amountCents": b.cents, "currency": "EUR"},
                "pageCount": b.pages,
                "updated": f"2023-01-{b.id:02}",
            },
            "results",
        ),
        "title author isbn publisher price currency pages url",
    ),
    "roles": (
        _each(
            lambda b: {
                "title": b.title,
                "contributors": [
                    {"name": PEOPLE[(b.id + 5) % 8], "role": "Translator"},
                    *({"name": it, "role": "Author"} for it in b.authors),
                ],
                "isbns": ["none", b.isbn],
                "list_price": f"{b.cents / 50:.2f}",
                "sale_price": b.price if b.id % 3 == 0 else None,
                "price": "99.00" if b.id % 3 == 0 else b.price,
            }
        ),
        "title author isbn price",
    ),
    "authors as ids and addresses": (
        _each(
            lambda b: {
                "title": b.title,
                "isbn": b.isbn,
                "author": f"http://shop.example/api/authors/{b.id}/",
                "authors": [f"a{b.id}f9c"],
                "publisher": b.id,
                "owner": b.authors[0],
                "published_at": STAMP(b.id),
            }
        ),
        "title isbn",
    ),
    "JSON:API": (_json_api, "title author isbn publisher published url"),
    "HAL": (
        _each(lambda b: plain(b) | {"_links": {"self": {"href": f"/books/{b.id}"}}}, "_embedded", "bookList"),
        f"{ALL} url",
    ),
    "Elasticsearch": (
        lambda books: {
            "hits": {
                "total": {"value": 80},
                "hits": [{"_id": b.id, "highlight": _marked(b), "_source": plain(b)} for b in books],
            },
            "aggregations": {"authors": {"buckets": [{"key": it, "doc_count": 3} for it in PEOPLE]}},
        },
        ALL,
    ),
    "Solr": (
        _each(
            lambda b: {
                "title_sort": b.title.lower(),
                "title_txt_en": [b.title],
                "author_ss": b.authors,
                "isbn_s": b.isbn,
                "publisher_s": b.publisher,
                "pub_year_i": b.year,
                "price_f": b.cents / 100,
                "_version_": 1712345678901234567,
            },
            "response",
            "docs",
        ),
        ALL,
    ),
    "Algolia": (
        lambda books: {
            "results": [
                {
                    "hits": [
                        {"_highlightResult": _marked(b), "_formatted": _marked(b)} | plain(b) for b in books
                    ]
                }
            ]
        },
        ALL,
    ),
    "Typesense": (_each(lambda b: {"highlight": _marked(b), "document": plain(b)}, "hits"), ALL),
    "GraphQL": (
        _each(
            lambda b: {
                "cursor": f"YXJy{b.id}",
                "node": plain(b) | {"authors": {"edges": [{"node": {"name": it}} for it in b.authors]}},
            },
            "data",
            "allBooks",
            "edges",
        ),
        ALL,
    ),
    "OData": (_each(lambda b: {key.title(): it for key, it in plain(b).items()}, "d", "results"), ALL),
    "Strapi": (
        _each(
            lambda b: {
                "id": b.id,
                "attributes": {
                    "title": b.title,
                    "publishedAt": STAMP(b.id),
                    "isbn": b.isbn,
                    "authors": {"data": [{"id": 1, "attributes": {"name": it}} for it in b.authors]},
                },
            },
            "data",
        ),
        "title author isbn",
    ),
    "WordPress": (
        _each(
            lambda b: {
                "date": STAMP(b.id),
                "guid": {"rendered": f"http://shop.example/?p={b.id}"},
                "type": "book",
                "link": f"http://shop.example/book/{b.id}/",
                "title": {"rendered": b.title.replace("'", "&#039;")},
                "author": 1,
                "acf": {"book_author": ", ".join(b.authors), "book_isbn": b.isbn},
                "_embedded": {"author": [{"id": 1, "name": "Carol Jennings"}]},
            }
        ),
        "title author isbn url",
    ),
    "WooCommerce": (
        _each(
            lambda b: {
                "name": b.title,
                "permalink": f"http://shop.example/product/{b.id}/",
                "sku": b.isbn,
                "prices": {
                    "price": str(b.cents),
                    "regular_price": str(b.cents + 200),
                    "currency_code": "GBP",
                    "currency_minor_unit": 2,
                },
                "images": [{"src": f"http://shop.example/{b.id}.jpg", "name": f"Cover of {b.title}"}],
                "attributes": [
                    {"id": 1, "name": "Author", "terms": [{"id": 4, "name": it} for it in b.authors]},
                    {"id": 2, "name": "Publisher", "terms": [{"id": 5, "name": b.publisher}]},
                ],
                "is_in_stock": b.id % 5 > 0,
                "add_to_cart": {"url": f"?add-to-cart={b.id}"},
            }
        ),
        "title author isbn publisher price currency availability url image",
    ),
    "Shopify": (
        _each(
            lambda b: {
                "title": b.title,
                "handle": b.title.lower().replace(" ", "-"),
                "published_at": STAMP(b.id),
                "variants": [
                    {
                        "title": "Default Title",
                        "barcode": b.isbn,
                        "price": b.price,
                        "compare_at_price": "99.00",
                        "available": True,
                    }
                ],
                "options": [{"name": "Title", "position": 1, "values": ["Default Title"]}],
            },
            "products",
        ),
        "title isbn price availability",
    ),
    "volumes": (
        _each(
            lambda b: {
                "selfLink": f"http://shop.example/volumes/{b.id}",
                "volumeInfo": {
                    "title": b.title,
                    "authors": b.authors,
                    "publisher": b.publisher,
                    "publishedDate": str(b.year),
                    "industryIdentifiers": [{"type": "ISBN_13", "identifier": b.isbn}],
                    "pageCount": b.pages,
                    "averageRating": 4.5,
                    "imageLinks": {"thumbnail": f"http://shop.example/content?id={b.id}"},
                },
                "saleInfo": {
                    "listPrice": {"amount": 99.5, "currencyCode": "USD"},
                    "retailPrice": {"amount": b.cents / 100, "currencyCode": "USD"},
                },
            },
            "items",
        ),
        f"{ALL} pages currency url image",
    ),
    "works": (
        _each(
            lambda b: {
                "author_key": [f"OL{b.id}A"],
                "author_name": b.authors,
                "author_alternative_name": PEOPLE[:3],
                "edition_count": b.id,
                "first_publish_year": b.year,
                "isbn": [b.isbn, BOOKS[0].isbn],
                "number_of_pages_median": b.pages,
                "title": b.title,
                "title_suggest": b.title,
            },
            "docs",
        ),
        "title author isbn published pages",
    ),
    "pairs of key and value": (
        _each(
            lambda b: {
                "metadata": [
                    {"key": "dc.title", "value": b.title},
                    *({"key": "dc.contributor.author", "value": it} for it in b.authors),
                    {"key": "dc.date.accessioned", "value": f"2020-01-{b.id:02}"},
                    {"key": "dc.date.issued", "value": str(b.year)},
                    {"key": "dc.identifier.isbn", "value": b.isbn},
                ]
            }
        ),
        "title author isbn published",
    ),
    "XML": (
        lambda books: "<catalog>{}</catalog>".format(
            "".join(
                f'<book isbn="{b.isbn}"><price currency="USD">{b.price}</price>'
                f"{_elements(title=b.title, author=b.authors, publisher=b.publisher, year=b.year)}</book>"
                for b in books
            )
        ),
        f"{ALL} currency",
    ),
    "XML with named fields": (
        lambda books: '<?xml version="1.0"?><response><result numFound="80">{}</result></response>'.format(
            "".join(
                f'<doc><str name="title">{b.title}</str><str name="isbn">{b.isbn}</str>'
                f'<arr name="author">{_elements(str=b.authors)}</arr><int name="year">{b.year}</int></doc>'
                for b in books
            )
        ),
        "title author isbn published",
    ),
}
"""By name: what makes the document of some books, and the fields that it has."""
