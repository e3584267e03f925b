"""Six shops whose stock overlaps: four to search, each with its own form, one to browse, and an API."""

import json
import secrets
from collections.abc import Mapping
from html import escape
from typing import ClassVar
from urllib.parse import urlencode

from olera_scrapy.demo.stock import PUBLISHERS, StockItem
from olera_scrapy.domain import Record
from olera_scrapy.domain.text import folded_words

PAGE_SIZE = 10
Fields = Mapping[str, str]

STYLE = (
    "body{font:16px/1.5 Georgia,serif;max-width:46rem;margin:2rem auto;padding:0 1rem;color:#222}"
    "a{color:#1f5673}h3,p{margin:.2rem 0}li.book,.treffer{border-top:1px solid #ddd;padding:.6rem 0}"
    "ol{list-style:none;padding:0}td{padding:.2rem .6rem}footer{margin-top:2rem;color:#666}"
)


class Shop:
    name: ClassVar[str]
    language: ClassVar[str] = "en"
    media_type: ClassVar[str] = "text/html"
    catalogue_link: ClassVar[str] = "Search the catalogue"

    def __init__(self, stock: list[StockItem], *, next_day: bool = False) -> None:
        self.stock, self.is_next_day = stock, next_day

    def answer(self, path: str, fields: Fields) -> tuple[int, str]:
        raise NotImplementedError

    def lesson(self) -> tuple[Fields, Record] | None:
        """A search, and one record of its results as a person would copy it off the page."""
        return None

    def frame(self, body: str) -> str:
        return (
            f'<!doctype html><html lang="{self.language}"><meta charset="utf-8"><title>{self.name}</title>'
            f"<style>{STYLE}</style><header><h1>{self.name}</h1>"
            f'<nav><a href="/">Home</a> · <a href="/catalogue">{self.catalogue_link}</a></nav></header>'
            f'<main>{body}</main><footer><form action="/newsletter" method="post">'
            '<label>Newsletter <input type="email" name="email"></label> <button>Subscribe</button></form></footer>'
        )


def _page_of(books: list[StockItem], fields: Fields) -> tuple[list[StockItem], int | None]:
    """The books of the page that is asked for, and the number of the next, if there is one."""
    number = int(fields["page"]) if fields.get("page", "").isdecimal() else 1
    end = number * PAGE_SIZE
    return books[end - PAGE_SIZE : end], number + 1 if end < len(books) else None


class SearchedShop(Shop):
    words: ClassVar[tuple[str, str, str]] = ("{} books found", "No books matched your search.", "Next page")
    cap: ClassVar[int | None] = None

    def form(self) -> str:
        raise NotImplementedError

    def matches(self, book: StockItem, fields: Fields) -> bool:
        raise NotImplementedError

    def listing(self, books: list[StockItem]) -> str:
        raise NotImplementedError

    def answer(self, path: str, fields: Fields) -> tuple[int, str]:
        if path == "/":
            return 200, self.frame("<p>Welcome. Everything that we have is in the catalogue.</p>")
        if path == "/catalogue":
            return 200, self.frame(self.form())
        if path == "/results":
            return 200, self.frame(self.form() + self.results(fields))
        return 404, self.frame("<p>Page not found.</p>")

    def results(self, fields: Fields) -> str:
        found, nothing, onwards = self.words
        hits = [book for book in self.stock if self.matches(book, fields)]
        shown, following = _page_of(hits[: self.cap], fields)
        if not shown:
            return f"<p>{nothing}</p>"
        link = f'<a href="/results?{escape(urlencode({**fields, "page": following}))}">{onwards}</a>'
        return f"<p>{found.format(len(hits))}</p>{self.listing(shown)}{link if following else ''}"


def _holds(text: str, asked: str) -> bool:
    return set(folded_words(asked)) <= set(folded_words(text))


class Lantern(SearchedShop):
    """One box, no blank query, and at most twenty results."""

    name = "Lantern Books"
    cap = 20

    def form(self) -> str:
        return '<form action="/results"><input name="q" placeholder="Title or author"> <button>Search</button></form>'

    def matches(self, book: StockItem, fields: Fields) -> bool:
        asked = fields.get("q", "")
        return bool(folded_words(asked)) and _holds(" ".join((book.title, *book.authors)), asked)

    def listing(self, books: list[StockItem]) -> str:
        def card(book: StockItem) -> str:
            people = " and ".join(f"<i>{escape(name)}</i>" for name in book.authors)
            return (
                f'<li class="book"><h3>{escape(book.title)}</h3><p>by {people}</p>'
                f"<p>{book.publisher}, {book.year}</p><p>ISBN {book.isbn}</p><b>£{book.price(0)}</b></li>"
            )

        return f"<ol>{''.join(map(card, books))}</ol>"

    def lesson(self) -> tuple[Fields, Record]:
        book = next(book for book in self.stock if self.matches(book, {"q": "the"}))
        record: Record = {"title": book.title, "author": list(book.authors), "isbn": book.isbn}
        return {"q": "the"}, record | {"publisher": book.publisher, "price": f"£{book.price(0)}"}


class Quayside(SearchedShop):
    """A POST form with a token, labelled by table cells, and a record on two rows."""

    name = "Quayside Second-hand"

    def __init__(self, stock: list[StockItem], *, next_day: bool = False) -> None:
        super().__init__(stock, next_day=next_day)
        self.token = secrets.token_hex(8)

    def form(self) -> str:
        labels = {"a": "Written by", "b": "Book title", "c": "Published by"}
        rows = "".join(
            f'<tr><td>{label}</td><td><input name="{name}"></td></tr>' for name, label in labels.items()
        )
        return (
            f'<form action="/results" method="post"><input type="hidden" name="csrf" value="{self.token}">'
            f'<table>{rows}</table><input type="submit" value="Find books"></form>'
        )

    def matches(self, book: StockItem, fields: Fields) -> bool:
        texts = {"a": " ".join(book.authors), "b": book.title, "c": book.publisher}
        asked = fields.get("csrf") == self.token and any(folded_words(fields.get(name, "")) for name in texts)
        return asked and all(_holds(text, fields.get(name, "")) for name, text in texts.items())

    def listing(self, books: list[StockItem]) -> str:
        rows = (
            f"<tr><td><b>{escape(book.title)}</b></td><td>${book.price(1)}</td></tr>"
            f'<tr><td colspan="2">Author: {escape(self._people(book))} | ISBN: {book.isbn10} | {book.year}</td></tr>'
            for book in books
        )
        return f"<table>{''.join(rows)}</table>"

    def _people(self, book: StockItem) -> str:
        return "; ".join(", ".join(reversed(name.rsplit(" ", 1))) for name in book.authors)

    def lesson(self) -> tuple[Fields, Record]:
        fields = {"b": "the", "csrf": self.token}
        book = next(book for book in self.stock if self.matches(book, fields))
        record: Record = {"title": book.title, "author": self._people(book), "isbn": book.isbn10}
        return fields, record | {"published": str(book.year), "price": f"${book.price(1)}"}


class Lesezeichen(SearchedShop):
    """A German form with a scope select, which lists everything for a blank query."""

    name = "Buchhandlung Lesezeichen"
    language = "de"
    catalogue_link = "Suche"
    words = ("{} Treffer", "Leider keine Treffer.", "Weiter")

    def form(self) -> str:
        return (
            '<form action="/results"><select name="feld"><option value="t">Titel</option>'
            '<option value="v">Verfasser</option></select> <input name="text"> <button>Suchen</button></form>'
        )

    def matches(self, book: StockItem, fields: Fields) -> bool:
        return _holds(
            " ".join(book.authors) if fields.get("feld") == "v" else book.title, fields.get("text", "")
        )

    def listing(self, books: list[StockItem]) -> str:
        return "".join(
            f'<div class="treffer"><h3>{escape(book.title)}</h3>'
            f"<div>Autor: {escape(' / '.join(book.authors))}</div><div>Verlag: {book.publisher}</div>"
            f"<div>ISBN: {book.isbn[:3]}-{book.isbn[3:]}</div>"
            f"<div>Preis: {book.price(2).replace('.', ',')} €</div></div>"
            for book in books
        )


class Attic(Shop):
    """No form: its shelves are turned page by page."""

    name = "The Attic"
    catalogue_link = "All books"

    def answer(self, path: str, fields: Fields) -> tuple[int, str]:
        shown, following = _page_of(self.stock, fields)
        if path == "/":
            return 200, self.frame("<p>Come in and look around.</p>")
        if path != "/catalogue" or not shown:
            return 404, self.frame("<p>Page not found.</p>")
        cards = "".join(
            f'<li class="book"><h3>{escape(book.title)}</h3><p>by {escape(" & ".join(book.authors))}</p>'
            f"<p>Publisher: {book.publisher}</p><p>ISBN: {book.isbn}</p><b>£{book.price(3)}</b></li>"
            for book in shown
        )
        link = f'<a href="/catalogue?page={following}">Next</a>' if following else ""
        return 200, self.frame(f"<p>{len(self.stock)} books</p><ol>{cards}</ol>{link}")


class Wholesale(Shop):
    """A JSON API, whose root names its lists."""

    name = "Northgate Wholesale"
    media_type = "application/json"

    def answer(self, path: str, fields: Fields) -> tuple[int, str]:
        if path == "/":
            return 200, json.dumps({"publishers": "/publishers", "books": "/books"})
        if path == "/publishers":
            return 200, json.dumps([{"name": name} for name in PUBLISHERS])
        if path != "/books":
            return 404, json.dumps({"error": "not found"})
        shown, following = _page_of(self.stock, fields)
        link = following and f"/books?page={following}"
        return 200, json.dumps(
            {"count": len(self.stock), "next": link, "items": list(map(self._item, shown))}
        )

    def _item(self, book: StockItem) -> dict[str, object]:
        return {
            "ean": book.isbn,
            "title": book.title,
            "authors": [{"name": name} for name in book.authors],
            "publisher": book.publisher,
            "price": {"amount": book.price(4), "currency": "GBP"},
        }


class Marketplace(SearchedShop):
    """A marketplace with up to three offers of a title. Its box takes an ISBN, and does not say so."""

    name = "The Book Exchange"
    sellers = ("Foxed & Co", "Margins", "Second Chapter", "The Dusty Shelf")
    conditions = ("New", "Used - Very Good", "Used - Good")

    def form(self) -> str:
        return '<form action="/results"><input name="q" placeholder="Title or author"> <button>Search</button></form>'

    def matches(self, book: StockItem, fields: Fields) -> bool:
        is_sold = self.is_next_day and book.number % 7 == 3
        return not is_sold and _holds(" ".join((book.title, *book.authors, book.isbn)), fields.get("q", ""))

    def listing(self, books: list[StockItem]) -> str:
        def card(book: StockItem) -> str:
            offers = "".join(self._offer(book, place) for place in range(1 + book.number % 3))
            return (
                f'<li class="book"><h3>{escape(book.title)}</h3><p>by {escape("; ".join(book.authors))}</p>'
                f"<p>ISBN {book.isbn}</p><table>{offers}</table></li>"
            )

        return f"<ol>{''.join(map(card, books))}</ol>"

    def _offer(self, book: StockItem, place: int) -> str:
        price = float(book.price(5)) + 1 - 1.5 * place - (self.is_next_day and book.number % 5 == place)
        seller, postage = (
            self.sellers[(book.number + place) % 4],
            (0.99, 2.80, 3.45)[(book.number + place) % 3],
        )
        return (
            f"<tr><td>{self.conditions[place]}</td><td>Sold by {escape(seller)}</td>"
            f"<td><b>£{price:.2f}</b></td><td>+ £{postage:.2f} postage</td></tr>"
        )


def open_shops(stock: list[StockItem], *, next_day: bool = False) -> list[Shop]:
    """Each shop lacks a quarter of the stock."""
    kinds = (Lantern, Quayside, Lesezeichen, Attic, Wholesale, Marketplace)
    return [
        kind([book for book in stock if book.number % 4 != i % 4], next_day=next_day)
        for i, kind in enumerate(kinds)
    ]
