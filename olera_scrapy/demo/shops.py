"""Three shops, each with its own form and layout. Their stock overlaps, and only searching reaches it."""

import secrets
from collections.abc import Mapping
from html import escape
from typing import ClassVar
from urllib.parse import urlencode

from olera_scrapy.demo.stock import StockItem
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
    search_link: ClassVar[str] = "Search the catalogue"
    words: ClassVar[tuple[str, str, str]] = ("{} books found", "No books matched your search.", "Next page")
    cap: ClassVar[int | None] = None

    def __init__(self, stock: list[StockItem]) -> None:
        self.stock = stock

    def form(self) -> str:
        raise NotImplementedError

    def matches(self, book: StockItem, fields: Fields) -> bool:
        raise NotImplementedError

    def listing(self, books: list[StockItem]) -> str:
        raise NotImplementedError

    def lesson(self) -> tuple[Fields, Record] | None:
        """A search, and one record of its results as a person would copy it off the page."""
        return None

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
        number = int(fields["page"]) if fields.get("page", "").isdecimal() else 1
        shown = hits[: self.cap][(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        if not shown:
            return f"<p>{nothing}</p>"
        link = escape(urlencode({**fields, "page": number + 1}))
        more = number * PAGE_SIZE < len(hits[: self.cap])
        return (
            f"<p>{found.format(len(hits))}</p>{self.listing(shown)}"
            + more * f'<a href="/results?{link}">{onwards}</a>'
        )

    def frame(self, body: str) -> str:
        return (
            f'<!doctype html><html lang="{self.language}"><meta charset="utf-8"><title>{self.name}</title>'
            f"<style>{STYLE}</style><header><h1>{self.name}</h1>"
            f'<nav><a href="/">Home</a> · <a href="/catalogue">{self.search_link}</a></nav></header>'
            f'<main>{body}</main><footer><form action="/newsletter" method="post">'
            '<label>Newsletter <input type="email" name="email"></label> <button>Subscribe</button></form></footer>'
        )


def _holds(text: str, asked: str) -> bool:
    return set(folded_words(asked)) <= set(folded_words(text))


class Lantern(Shop):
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


class Quayside(Shop):
    """A POST form with a token, labelled by table cells, and a record on two rows."""

    name = "Quayside Second-hand"

    def __init__(self, stock: list[StockItem]) -> None:
        super().__init__(stock)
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


class Lesezeichen(Shop):
    """A German form with a scope select, which lists everything for a blank query."""

    name = "Buchhandlung Lesezeichen"
    language = "de"
    search_link = "Suche"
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


def open_shops(stock: list[StockItem]) -> list[Shop]:
    """Each shop lacks a different quarter of the stock."""
    kinds = (Lantern, Quayside, Lesezeichen)
    return [kind([book for book in stock if book.number % 4 != i]) for i, kind in enumerate(kinds)]
