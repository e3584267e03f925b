"""A bookshop on 127.0.0.1 for whole-crawl tests. Subclasses change one habit each."""

import random
import secrets
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from html import escape
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from stdnum import ean

from olera_scrapy import Page, learn

# The word queries that confirm that a small shop's blank query has listed everything.
CHECKS = 4
ADJECTIVES = "silent broken golden hidden distant bitter early hollow northern paper quiet restless".split()
NOUNS = (
    "river garden winter harbour letter mountain orchard island lantern bridge voyage history life".split()
)
GIVEN = "Anna Boris Clara David Elif Farid Greta Hugo Ines John Mary Noor".split()
FAMILY = "Adler Brandt Castro Dunne Eklund Ferrer Gupta Haas Ito Jansen Kovac Lind Moreau Novak Smith".split()
PUBLISHERS = ["Alder Press", "Birch Books", "Cedar Publishing", "Damson Editions"]


def make_books(count, seed=0):
    draw, books = random.Random(seed), []
    for number in range(count):
        digits = f"9781{seed:02}{number:06}"
        place = "".join(draw.choice(["ka", "lo", "mir", "ne", "sta", "vu", "ren", "to"]) for _ in range(3))
        title = f"The {draw.choice(ADJECTIVES)} {draw.choice(NOUNS)} of {place}".title().replace(
            " Of ", " of "
        )
        people = {f"{draw.choice(GIVEN)} {draw.choice(FAMILY)}" for _ in range(draw.choice([1, 1, 1, 2]))}
        books.append(
            {
                "id": number,
                "title": title,
                "author": sorted(people),
                "isbn": digits + ean.calc_check_digit(digits),
                "publisher": draw.choice(PUBLISHERS),
                "price": f"{draw.randrange(5, 40)}.{draw.choice(['00', '50', '95'])}",
            }
        )
    return books


def cards(books):
    def card(book):
        people = ", ".join(f"<i>{escape(name)}</i>" for name in book["author"])
        return (
            f'<li class="hit"><h2>{escape(book["title"])}</h2><p>by {people}</p><p>Publisher: {book["publisher"]}</p>'
            f"<p>ISBN: {book['isbn']}</p><b>${book['price']}</b></li>"
        )

    return f"<ul>{''.join(map(card, books))}</ul>"


def rows(books):
    cells = (
        (book["isbn"], "; ".join(book["author"]), book["title"], book["publisher"], f"${book['price']}")
        for book in books
    )
    body = "".join("<tr>" + "".join(f"<td>{escape(cell)}</td>" for cell in row) + "</tr>" for row in cells)
    return f"<table><tr><th>ISBN<th>Author<th>Title<th>Publisher<th>Price</tr>{body}</table>"


def links(books):
    """The rest is on each book's own page."""
    return "".join(
        f'<div class="book"><h3><a href="/book/{book["id"]}">{escape(book["title"])}</a></h3>'
        f'<span class="author">by {escape(", ".join(book["author"]))}</span></div>'
        for book in books
    )


@dataclass
class Call:
    method: str
    path: str
    fields: dict
    session: dict
    headers: dict
    query: str
    """As it was sent, for a shop whose charset is not UTF-8."""
    body: str = ""
    time: float = field(default_factory=time.monotonic)


@dataclass
class Answer:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False
    """Promise the whole body, send half, and hang up."""


def redirect(location, status=302):
    return Answer(status=status, headers={"Location": location})


class Shop:
    """One search box on /find. A blank query lists everything, unless `blank` is False."""

    page_size = 10
    robots = "User-agent: *\nAllow: /\n"

    def __init__(self, books=60, *, layout=cards, blank=True, cap=None, delay=0):
        self.books = make_books(books) if isinstance(books, int) else books
        self.layout, self.blank, self.cap, self.delay = layout, blank, cap, delay
        self.calls, self.sessions, self.lock = [], {}, threading.Lock()
        self.url = None
        # The ISBNs of all result pages so far. Which words a crawl asks depends on the timing of its requests.
        self.shown = set()

    @property
    def searches(self):
        return [call for call in self.calls if call.path == "/search"]

    @property
    def isbns(self):
        return {book["isbn"] for book in self.books}

    def form(self, call):
        return '<form action="/search"><input name="q" placeholder="Title or author"><button>Search</button></form>'

    def frame(self, body):
        return (
            '<!doctype html><html lang="en"><title>Test Books</title><nav><a href="/">Home</a> '
            '<a href="/contact">Contact</a> <a href="/find">Search the catalogue</a> '
            '<a href="/logout">Log out</a></nav>'
            f'<main>{body}</main><form action="/subscribe" method="post"><input type="email" name="email">'
            "<button>Subscribe to our newsletter</button></form></html>"
        )

    def hits(self, fields):
        asked = fields.get("q", "").lower().split()
        if not asked:
            return self.books if self.blank else []
        return [
            b for b in self.books if set(asked) <= set(" ".join([b["title"], *b["author"]]).lower().split())
        ]

    def next_link(self, fields, number):
        return f'<a href="/search?{escape(urlencode({**fields, "page": number}))}">Next</a>'

    def results(self, fields):
        hits, number = self.hits(fields), int(fields.get("page", 1))
        shown = hits[: self.cap][(number - 1) * self.page_size : number * self.page_size]
        if not shown:
            return "<p>No results found.</p>"
        self.shown.update(book["isbn"] for book in shown)
        more = number * self.page_size < len(hits[: self.cap])
        return f"<p>{len(hits)} results</p>{self.layout(shown)}{self.next_link(fields, number + 1) if more else ''}"

    def search(self, call):
        return Answer(self.frame(self.results(call.fields)))

    def detail(self, book):
        facts = {"Author": ", ".join(book["author"]), "Publisher": book["publisher"], "ISBN": book["isbn"]}
        table = "".join(f"<dt>{label}</dt><dd>{escape(value)}</dd>" for label, value in facts.items())
        return f"<h1>{escape(book['title'])}</h1><dl>{table}</dl>"

    def answer(self, call):
        if call.path == "/robots.txt":
            return Answer(self.robots, headers={"Content-Type": "text/plain"})
        if call.path == "/search":
            return self.search(call)
        if call.path.startswith("/book/"):
            book = next(book for book in self.books if str(book["id"]) == call.path[6:])
            return Answer(self.frame(self.detail(book)))
        if call.path == "/find":
            return Answer(self.frame(self.form(call)))
        known = call.path in ("/", "/contact")
        return Answer(
            self.frame("<p>Welcome.</p>" if known else "<p>Page not found.</p>"), 200 if known else 404
        )

    def teach(self, path):
        """Write this shop's rule, from one example."""
        book = next(book for book in self.books[:10] if len(book["author"]) == 1)
        example = {name: book[name] for name in ("title", "author", "isbn", "publisher")}
        page = Page(self.frame(self.layout(self.books[:10])), f"{self.url}search")
        path.parent.mkdir(exist_ok=True)
        learn([page], example=example | {"price": f"${book['price']}"}).save(path)
        return path

    @contextmanager
    def open(self, tls=None):
        server = _Server(("127.0.0.1", 0), _Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.shop, self.url = self, f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield self
        finally:
            server.shutdown()
            server.server_close()


class FixedShop(Shop):
    """Some paths always get one answer. None hangs up."""

    def __init__(self, fixed, books=10, **habits):
        super().__init__(books, **habits)
        self.fixed = fixed

    @property
    def paths(self):
        return [call.path for call in self.calls]

    def answer(self, call):
        return self.fixed[call.path] if call.path in self.fixed else super().answer(call)


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        shop, url = self.server.shop, urlsplit(self.path)
        posted = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode("latin-1")
        cookie = SimpleCookie(self.headers.get("Cookie", "")).get("sid")
        sid = cookie.value if cookie and cookie.value in shop.sessions else secrets.token_hex(8)
        fields = dict(parse_qsl(f"{url.query}&{posted}", keep_blank_values=True))
        with shop.lock:
            session = shop.sessions.setdefault(sid, {})
            call = Call(self.command, url.path, fields, session, dict(self.headers), url.query, posted)
            shop.calls.append(call)
            answer = shop.answer(call)
        time.sleep(shop.delay)
        if answer is None:
            return
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        headers = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body), **answer.headers}
        # Unless it is told, Twisted may send its next request on the connection that is about to close.
        headers["Connection"] = "close"
        if call.session:
            headers["Set-Cookie"] = f"sid={sid}; Path=/"
        with suppress(ConnectionError):
            self.send_response(answer.status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if answer.cut else body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
