"""One small stock of books, shown in many layouts. Titles and authors are real; the rest is made up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape

from olera_scrapy.demo import stock
from olera_scrapy.domain import Record, load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.page import Page

_STOCK = """
Pride and Prejudice | Jane Austen
The Communist Manifesto | Karl Marx + Friedrich Engels
Frankenstein: or the Modern Prometheus | Mary Shelley
Middlemarch | George Eliot
The Hound of the Baskervilles (Sherlock Holmes #5) | Arthur Conan Doyle
A Tale of Two Cities | Charles Dickens
The Gilded Age: A Tale of Today | Mark Twain + Charles Dudley Warner
Jane Eyre | Charlotte Brontë
The War of the Worlds | H. G. Wells
Twenty Thousand Leagues Under the Sea | Jules Verne
The Federalist Papers | Alexander Hamilton + James Madison + John Jay
Heart of Darkness | Joseph Conrad
Alice's Adventures in Wonderland | Lewis Carroll
On the Origin of Species | Charles Darwin
Crime & Punishment | Fyodor Dostoevsky
The Picture of Dorian Gray | Oscar Wilde
Walden | Henry David Thoreau
The Diary of a Nobody | George Grossmith + Weedon Grossmith
The Call of the Wild | Jack London
Leaves of Grass | Walt Whitman
The Turn of the Screw | Henry James
Treasure Island | Robert Louis Stevenson
Three Men in a Boat - To Say Nothing of the Dog | Jerome K. Jerome
The Age of Innocence | Edith Wharton
Lyrical Ballads | William Wordsworth + Samuel Taylor Coleridge
Far from the Madding Crowd | Thomas Hardy
The Wind in the Willows | Kenneth Grahame
Dracula | Bram Stoker
A Room with a View | E. M. Forster
The Woman in White | Wilkie Collins
Household Tales | Jacob Grimm + Wilhelm Grimm
The Scarlet Letter | Nathaniel Hawthorne
"""
_PUBLISHERS = ("Harbour Press", "Lantern Books", "Quill & Sons", "Northgate", "Alder University Press")


@dataclass(frozen=True)
class Book(stock.StockItem):
    @property
    def publisher(self) -> str:
        return _PUBLISHERS[self.number % len(_PUBLISHERS)]

    @property
    def year(self) -> int:
        return 1980 + self.number * 7 % 40

    @property
    def price(self) -> str:
        return f"{5 + self.number * 3 % 20}.{self.number * 37 % 90 + 10}"

    @property
    def record(self) -> Record:
        """As the store would hold it."""
        shown = {
            "title": self.title,
            "author": list(self.authors),
            "isbn": self.isbn,
            "publisher": self.publisher,
        }
        return normalise(shown | {"published": str(self.year), "price": self.price}, load_domain())

    @property
    def name(self) -> str:
        return escape(self.title)

    def credit(self, between: str = ", ", each: str = "{}") -> str:
        return between.join(each.format(escape(author)) for author in self.authors)


BOOKS = [
    Book(number, title, tuple(authors.split(" + ")))
    for number, (title, authors) in enumerate(line.split(" | ") for line in _STOCK.strip().splitlines())
]
Layout = Callable[[Sequence[Book]], str]


def page_of(body: str, title: str = "Harbour Bookshop", head: str = "", url: str = "/search?q=x") -> Page:
    menu = "".join(
        f'<li><a href="/{name.lower()}">{name}</a>' for name in ("Home", "Offers", "Events", "Contact")
    )
    return Page(
        f"<!doctype html><html><head><title>{title}</title>{head}</head><body><nav><ul>{menu}</ul></nav>"
        f'<form action="/search"><input name="q"><button>Search</button></form><div id="content">{body}</div>'
        "<footer>Open daily since 1987. Postage $3.50.</footer></body></html>",
        f"http://shop.test{url}",
    )


def each(item: Callable[[Book], str], around: str = "{}") -> Layout:
    return lambda books: around.format("".join(map(item, books)))


def _short(book: Book) -> str:
    return escape(book.title if len(book.title) < 22 else book.title[:20] + "...")


def _grid(books: Sequence[Book]) -> str:
    cells = [
        f'<td><a href="/item/{b.number}"><b>{b.name}</b></a><br>{b.credit("; ")}<br>£{b.price}</td>'
        for b in books
    ]
    return (
        "<table>"
        + "".join(f"<tr>{''.join(cells[at : at + 3])}</tr>" for at in range(0, len(cells), 3))
        + "</table>"
    )


def _offer(book: Book) -> str:
    was = f"List price: <s>$49.{book.number + 10}</s> " if book.number % 4 else ""
    return f"{was}Our price: <b>${book.price}</b> You save: $1.{book.number + 10}"


# Each layout, with the fields that it shows.
LISTS: dict[str, tuple[Layout, str]] = {
    "cards": (
        each(
            lambda b: (
                f'<li class="hit">{"<em>New in</em>" * (b.number % 5 == 2)}<h3><a href="/item/{b.number}">'
                f"{b.name}</a></h3><p>by {b.credit(', ', '<a href=/people>{}</a>')}</p>"
                f"<p>{escape(b.publisher)}, {b.year}"
                f"</p><p>ISBN: {b.isbn}</p><strong>${b.price}</strong>"
                f'<a href="/basket?add={b.number}">Add to basket</a>'
            ),
            "<ul>{}</ul>",
        ),
        "title author isbn publisher published price url",
    ),
    "two rows a record": (
        each(
            lambda b: (
                f"<tr><td><font size=3><b>{b.name}</b></font><td>EUR {b.price}<tr><td colspan=2>Written by: "
                f"{b.credit('; ')}<br>Published by: {escape(b.publisher)} / {b.year} / ISBN {b.isbn[:3]}-{b.isbn[3:]}"
            ),
            "<table>{}</table>",
        ),
        "title author isbn publisher published price",
    ),
    "headed table": (
        each(
            lambda b: (
                f'<tr class="{"odd" if b.number % 2 else "dark"}"><td><a href="/item/{b.number}">{b.number}</a>'
                f"<td>{b.credit(' ; ')}<td>{b.name}<td>{escape(b.publisher)}<td>{b.year}<td>{b.price.replace('.', ',')}"
            ),
            "<table><tr><th>Nr.<th>Verfasser<th>Titel<th>Verlag<th>Jahr<th>Preis{}</table>",
        ),
        "title author publisher published price url",
    ),
    "bare": (
        each(lambda b: f"<section><p>{b.name}</p><p>{b.credit(' &amp; ')}</p><p>{b.isbn}</p></section>"),
        "title author isbn",
    ),
    "bare, authors first": (
        each(lambda b: f"<section><p>{b.credit(' &amp; ')}</p><p>{b.name}</p><p>{b.isbn}</p></section>"),
        "title author isbn",
    ),
    "definition list": (
        each(
            lambda b: (
                f'<dt>{b.number + 1}. <a href="/item/{b.number}">{b.name}</a><dd>{b.credit(" / ")} | ISBN {b.isbn}'
            ),
            "<dl>{}</dl>",
        ),
        "title author isbn url",
    ),
    "lines between rules": (
        each(
            lambda b: (
                f"<b>Titre :</b> {b.name}<br><b>Auteur :</b> {b.credit(' ; ')}<br><b>Éditeur :</b> "
                f"{escape(b.publisher)}<br><b>Prix :</b> {b.price.replace('.', ',')} €<hr>"
            )
        ),
        "title author publisher price",
    ),
    "grid": (_grid, "title author price url"),
    "titles cut short": (
        each(
            lambda b: (
                f'<div class="tile"><img src="/covers/{b.number}.jpg"><h4><a href="/item/{b.number}" '
                f'title="{b.name}">{_short(b)}</a></h4><span>${b.price}</span></div>'
            )
        ),
        "title price url",
    ),
    "isbn in a link": (
        each(
            lambda b: (
                f'<div><a href="/item/{b.number}?ean={b.isbn}">{b.name}</a> by {b.credit(" and ")} '
                f"(Paperback - Mar 3, {b.year})<div>{_offer(b)}</div></div>"
            )
        ),
        "title author isbn published price",
    ),
    "microdata": (
        each(
            lambda b: (
                f'<div itemscope itemtype="https://schema.org/Book"><meta itemprop="isbn" content="{b.isbn}">'
                f'<div itemprop="publisher">{escape(b.publisher)}</div><div>'
                + b.credit(", ", '<span itemprop="author" itemscope><span itemprop="name">{}</span></span>')
                + f'</div><div itemprop="name">{b.name}</div></div>'
            )
        ),
        "title author isbn publisher",
    ),
    "one line": (
        each(
            lambda b: (
                f"<li>{b.credit('; ')}: <i>{b.name}</i>. {escape(b.publisher)}, {b.year}. ISBN {b.isbn}"
            ),
            "<ol>{}</ol>",
        ),
        "title author isbn published",
    ),
    "a table each": (
        each(
            lambda b: (
                f"<table><tr><td>Title<td>{b.name}<tr><td>Author<td>{b.credit('; ')}"
                + f"<tr><td>Series<td>Classics {b.number}" * (b.number % 3 == 0)
                + f"<tr><td>Publisher<td>{escape(b.publisher)}<tr><td>ISBN<td>{b.isbn}</table>"
            )
        ),
        "title author isbn publisher",
    ),
    "role after the name, price by its class": (
        each(
            lambda b: (
                f'<tr><td><a href="/item/{b.number}"><span class="booktitle">{b.name}</span></a><br>'
                + b.credit(", ", "<a href=/people>{}</a> (Author)")
                + f'<br>Buy new: <span class="listprice">$49.{b.number + 10}</span> <span>${b.price}</span>'
            ),
            "<table>{}</table>",
        ),
        "title author price url",
    ),
    "covers alone": (
        each(
            lambda b: (
                f'<a href="/item/{b.number}"><img src="/{b.number}.jpg" alt="{b.name}"></a><p>${b.price}</p>'
            )
        ),
        "title price url",
    ),
    "no headings, title last": (
        each(
            lambda b: f"<tr><td>{b.isbn}<td>{escape(b.publisher)}<td>{b.credit('; ')}<td>{b.name}",
            "<table>{}</table>",
        ),
        "title author isbn publisher",
    ),
    "author and title in one link": (
        each(
            lambda b: (
                f'<li><a href="/item/{b.number}">{b.credit("; ")}: {b.name}</a> <small>{b.isbn}</small>'
            ),
            "<ul>{}</ul>",
        ),
        "title author isbn url",
    ),
    "chinese": (
        each(
            lambda b: (
                f'<div class="item"><h2><a href="/item/{b.number}">{b.name}</a></h2><div>作者：{b.credit("、")}'
                f"<br>出版社：{escape(b.publisher)}<br>出版日期：{b.year}年3月</div><span>{b.price}元</span></div>"
            )
        ),
        "title author publisher published price url",
    ),
}


def _related(book: Book) -> str:
    others = [BOOKS[(book.number + step) % len(BOOKS)] for step in range(3, 9)]
    return "<h3>Readers also bought</h3>" + each(
        lambda b: f'<li><a href="/isbn/{b.isbn}">{b.name}</a><br>by {b.credit()}<br>${b.price}', "<ul>{}</ul>"
    )(others)


def _reviews(book: Book) -> str:
    readers = ("Anna Reed", "Tom Baker", "Lucy Stone", "Paul Webb", "Emma Cole")
    return "".join(
        f'<div class="review"><h4>Read it in {at + 2} days</h4><span class="author">{readers[(book.number + at) % 5]}'
        f"</span> <span>May {at + 1}, 2021</span><p>I liked chapter {book.number + at} best of all.</p></div>"
        for at in range(4)
    )


def _json_ld(book: Book) -> str:
    people = book.credit(",", '{{"@type":"Person","name":"{}"}}')
    return (
        f'<script type="application/ld+json">{{"@type":"Book","name":"{book.title}","author":[{people}],'
        f'"publisher":{{"name":"{book.publisher}"}}}}</script>'
    )


DETAILS: dict[str, tuple[Callable[[Book], Page], str]] = {
    "labels, related books and reviews": (
        lambda b: page_of(
            f"<h1>{b.name}</h1><p>by {b.credit(', ', '<a href=/people>{}</a>')}</p><p>{_offer(b)}</p>{_related(b)}"
            f"<ul><li><b>Publisher:</b> {escape(b.publisher)} (March 3, {b.year})<li><b>ISBN-13:</b> {b.isbn}</ul>"
            + _reviews(b),
            f"{b.name} | Harbour Bookshop",
        ),
        "title author isbn publisher published price",
    ),
    "isbn in a link": (
        lambda b: page_of(
            f'<h2 id="title">{b.name}</h2><p class="author">{b.credit(" &amp; ", "<a href=/people>{}</a>")}</p>'
            f'<p><a href="https://catalogue.test/isbn/{b.isbn}">Elsewhere</a></p><p>Verlag: {escape(b.publisher)}</p>'
        ),
        "title author isbn publisher",
    ),
    "definition list": (
        lambda b: page_of(
            f"<h1>View record</h1><dl><dt>ISBN<dd>{b.isbn}<dt>Título<dd>{b.name}<dt>Autor"
            f"{b.credit('', '<dd>{}</dd>')}<dt>Editorial<dd>{escape(b.publisher)}</dl>"
        ),
        "title author isbn publisher",
    ),
    "json-ld and no labels": (
        lambda b: page_of(
            f"<div><div>{escape(b.publisher)}</div><div>{b.credit(', ', '<span>{}</span>')}</div>"
            f"<div>{b.name}</div></div>",
            head=_json_ld(b),
        ),
        "title author publisher",
    ),
    "meta tags": (
        lambda b: page_of(
            f'<h1>{b.name}<span class="kind"> (Paperback)</span></h1>'
            f"<div>{b.credit(' and ')}</div><div>${b.price}</div>",
            f"{b.name} by {b.credit()}",
            f'<meta property="og:type" content="book"><meta property="book:isbn" content="{b.isbn}">',
        ),
        "title author isbn price",
    ),
}


def misread(records: Sequence[Record], books: Sequence[Book], fields: str) -> list[tuple[object, object]]:
    """The values among `fields` that differ from the books', once normalised. A date is judged by its year."""
    if len(records) != len(books):
        return [(f"{len(records)} records", len(books))]
    wrong: list[tuple[object, object]] = []
    for record, book in zip(records, books, strict=True):
        got = normalise(record, load_domain(), "http://shop.test/")
        got["published"] = str(got.get("published"))[:4]
        wanted = book.record | {"url": f"http://shop.test/item/{book.number}"}
        wrong += [(got.get(name), wanted[name]) for name in fields.split() if got.get(name) != wanted[name]]
    return wrong
