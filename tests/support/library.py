"""A library's catalogue of made-up books by OAI-PMH, SRU and OPDS, with the habits that real servers have."""

import json
import re
import threading
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit
from xml.sax.saxutils import escape, quoteattr

from stdnum import ean

OPDS = "application/atom+xml;profile=opds-catalog"
_FIRST = ["Amber", "Quiet", "Hollow", "Winter", "Salt", "Paper", "Iron", "Late", "Wild", "Glass", "Northern"]
_SECOND = ["Garden", "Harbour", "Letters", "Orchard", "Tide", "Road", "Kingdom", "Bridge", "Lantern", "Field"]
_THIRD = ["Songs", "Days", "Tales", "Maps", "Winds", "Notes", "Hours"]
_GIVEN, _FAMILY = (
    ["Ann", "Piet", "Ilse", "Omar", "Rosa"],
    ["Marlow", "Okafor", "Lindqvist", "Tanaka", "Ruiz", "Vance"],
)


@dataclass
class Book:
    number: int
    title: str
    given: str
    family: str
    year: int
    stamp: str = "2020-01-01T10:11:12Z"
    deleted: bool = False

    @property
    def isbn(self):
        digits = f"97818{self.number:07}"
        return digits + ean.calc_check_digit(digits)

    @property
    def author(self):
        return f"{self.given} {self.family}"


def books(count):
    return [
        Book(
            n,
            f"{_FIRST[n % 11]} {_SECOND[n % 10]} {_THIRD[n % 7]}",
            _GIVEN[n % 5],
            _FAMILY[n % 6],
            1950 + n * 7 % 60,
        )
        for n in range(1, count + 1)
    ]


def datafield(tag, indicators, *parts):
    """Each part begins with its subfield's code."""
    inner = "".join(f'<subfield code="{part[0]}">{escape(part[1:])}</subfield>' for part in parts)
    return f'<datafield tag="{tag}" ind1="{indicators[0]}" ind2="{indicators[1]}">{inner}</datafield>'


def marc(book):
    return (
        '<record xmlns="http://www.loc.gov/MARC21/slim"><leader>00000nam a2200000 i 4500</leader>'
        f'<controlfield tag="001">{book.number}</controlfield>'
        + datafield("020", "  ", f"a{book.isbn} (hbk.)")
        + datafield("100", "1 ", f"a{book.family}, {book.given},", "d1931-")
        + datafield("245", "10", f"a{book.title} /", f"c{book.author} ; translated by Bo Ek.")
        + datafield("264", " 1", "aLeeds :", "bTarn Press,", f"c[{book.year}]")
        + datafield("700", "1 ", "aEk, Bo.")
        + "</record>"
    )


def dublin_core(book):
    values = [
        ("title", book.title),
        ("creator", f"{book.family}, {book.given}"),
        ("date", book.stamp),
        ("date", str(book.year)),
        ("publisher", "Tarn Press"),
        ("identifier", f"urn:isbn:{book.isbn}"),
    ]
    return (
        '<o:dc xmlns:o="http://www.openarchives.org/OAI/2.0/oai_dc/" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        + "".join(f"<dc:{name}>{escape(value)}</dc:{name}>" for name, value in values)
        + "</o:dc>"
    )


@dataclass
class Server:
    stock: list[Book]
    size: int = 10
    asked: list[str] = field(default_factory=list)
    tamper: Callable = lambda path, body: body
    """May change an answer, or give a status, headers and a body instead."""
    pages: dict = field(default_factory=dict)
    """Other answers, by path."""
    url: str = ""

    def answer(self, path, query):
        raise NotImplementedError

    def count(self, part):
        return sum(part in path for path in self.asked)

    @contextmanager
    def running(self):
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                parts = urlsplit(self.path)
                if parts.path != "/robots.txt":
                    server.asked.append(self.path)
                found = server.pages.get(self.path) or server.answer(parts.path, dict(parse_qsl(parts.query)))
                found = server.tamper(self.path, found) if found else (404, {}, "Not found")
                status, headers, body = found if isinstance(found, tuple) else (200, {}, found)
                ending = {"Content-Length": len(body.encode()), "Connection": "close"}
                self.send_response(status)
                for name, value in (ending | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body.encode())

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
            self.url = f"http://127.0.0.1:{http.server_port}"
            threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield self
            finally:
                http.shutdown()


@dataclass
class Oai(Server):
    formats: tuple = ("oai_dc",)
    now: str = "2021-03-04T05:06:07Z"
    by_day: bool = False
    deletions: str = "persistent"
    surplus: int | None = 0
    """How much too high the total is, or None for no total."""
    epoch: int = 0
    """Tokens of another have expired."""

    def answer(self, path, query):
        if path != "/oai":
            return None
        return (
            '<?xml version="1.0"?><OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/">'
            f"<responseDate>{self.now}</responseDate><request>{self.url}/oai</request>{self._body(query)}</OAI-PMH>"
        )

    def _body(self, query):
        verb = query.get("verb")
        if verb == "Identify":
            granularity = "YYYY-MM-DD" if self.by_day else "YYYY-MM-DDThh:mm:ssZ"
            inner = f"<deletedRecord>{self.deletions}</deletedRecord><granularity>{granularity}</granularity>"
        elif verb == "ListMetadataFormats":
            spaces = {"marc21": "http://www.loc.gov/MARC21/slim"}
            inner = "".join(
                f"<metadataFormat><metadataPrefix>{name}</metadataPrefix>"
                f"<metadataNamespace>{spaces.get(name, 'urn:other')}</metadataNamespace></metadataFormat>"
                for name in self.formats
            )
        elif verb in ("ListRecords", "ListIdentifiers"):
            if "resumptionToken" in query:
                query = json.loads(query["resumptionToken"])
            inner = self._list(query)
        else:
            inner = "badVerb"
        return f"<{verb}>{inner}</{verb}>" if inner[0] == "<" else f'<error code="{inner}">No.</error>'

    def _list(self, query):
        if query.get("epoch", self.epoch) != self.epoch:
            return "badResumptionToken"
        if query.get("metadataPrefix") not in self.formats:
            return "cannotDisseminateFormat"
        if self.by_day and "T" in query.get("from", ""):
            return "badArgument"
        found = [
            book
            for book in self.stock
            if book.stamp >= query.get("from", "")
            and query.get("set", book.family) == book.family
            and not (book.deleted and self.deletions == "no")
        ]
        if not found:
            return "noRecordsMatch"
        at = query.get("at", 0)
        token = json.dumps(query | {"at": at + self.size, "epoch": self.epoch}) * (
            at + self.size < len(found)
        )
        total = "" if self.surplus is None else f' completeListSize="{len(found) + self.surplus}"'
        records = "".join(self._record(book, query) for book in found[at : at + self.size])
        return f"{records}<resumptionToken{total}>{token}</resumptionToken>"

    def _record(self, book, query):
        status = ' status="deleted"' * book.deleted
        inner = f"<identifier>oai:x:{book.number}</identifier><datestamp>{book.stamp}</datestamp>"
        header = f"<header{status}>{inner}</header>"
        if query["verb"] == "ListIdentifiers":
            return header
        written = marc(book) if query["metadataPrefix"] == "marc21" else dublin_core(book)
        return f"<record>{header}{f'<metadata>{written}</metadata>' * (not book.deleted)}</record>"


@dataclass
class Sru(Server):
    version: str = "1.2"
    schema: str = "marcxml"
    everything: str = "cql.allRecords=1"
    escapes: bool = False
    cap: int = 10**6
    refuses_more: bool = False
    """Than `size`, where others just give fewer."""
    bare: str | tuple | None = None
    """The answer to no parameters, if that is not explain."""

    def answer(self, path, query):
        if path != "/sru":
            return None
        if not query and self.bare:
            return self.bare
        if query.get("version", self.version) != self.version:
            return self._diagnostic(5, self.version)
        if "query" not in query:
            return self._response(
                "explainResponse",
                '<record><recordData><explain xmlns="http://explain.z3950.org/dtd/2.0/"><indexInfo><index><map>'
                '<name set="dc">title</name></map></index></indexInfo><schemaInfo><schema name="mods"/>'
                f'<schema name="{self.schema}"/></schemaInfo></explain></recordData></record>',
            )
        if query.get("recordSchema") != self.schema:
            return self._diagnostic(66)
        if self.refuses_more and int(query["maximumRecords"]) > self.size:
            return self._diagnostic(6, "maximumRecords")
        found = [book for book in self.stock if not book.deleted]
        if query["query"] != self.everything:
            if not (word := re.fullmatch(r'(?:dc\.title=)?"?(\w+)"?', query["query"])):
                return self._diagnostic(16)
            found = [book for book in found if word[1].lower() in book.title.lower().split()]
        if (start := int(query.get("startRecord", 1))) > max(min(len(found), self.cap), 1):
            return self._diagnostic(61)
        shown = found[: self.cap][start - 1 :][: min(self.size, int(query["maximumRecords"]))]
        written = map(marc if "marc" in self.schema else dublin_core, shown)
        records = "".join(
            f"<record><recordData>{escape(it) if self.escapes else it}</recordData></record>"
            for it in written
        )
        return self._response(
            "searchRetrieveResponse",
            f"<numberOfRecords>{len(found)}</numberOfRecords><records>{records}</records>",
        )

    def _response(self, root, inner):
        space = (
            "http://docs.oasis-open.org/ns/search-ws/sruResponse"
            if self.version == "2.0"
            else "http://www.loc.gov/zing/srw/"
        )
        return (
            f'<?xml version="1.0"?><{root} xmlns="{space}"><version>{self.version}</version>{inner}</{root}>'
        )

    def _diagnostic(self, number, details=""):
        return self._response(
            "searchRetrieveResponse", f"<diagnostics>{diagnostic(number, details)}</diagnostics>"
        )


def diagnostic(number, details=""):
    return (
        '<diagnostic xmlns="http://www.loc.gov/zing/srw/diagnostic/">'
        f"<uri>info:srw/diagnostic/1/{number}</uri><details>{details}</details></diagnostic>"
    )


@dataclass
class Opds(Server):
    feeds: dict = field(default_factory=dict)
    """By path, the titles and paths of a navigation feed, or which books an acquisition feed has."""
    version: int = 1
    partial: bool = False
    """Only the complete entry has the ISBN."""
    crawlable: str = ""

    def answer(self, path, query):
        if found := re.fullmatch(r"/entry/(\d+)", path):
            return f'<?xml version="1.0"?>{self._entry(self.stock[int(found[1]) - 1], whole=True)}'
        if (feed := self.feeds.get(path)) is None:
            return None
        links = {"self": path, "start": "/opds", "http://opds-spec.org/crawlable": self.crawlable}
        ways, shown = (
            ({}, [it for it in self.stock if feed(it) and not it.deleted]) if callable(feed) else (feed, [])
        )
        if (at := int(query.get("at", 0))) + self.size < len(shown):
            links["next"] = f"?at={at + self.size}"
        links = {rel: href for rel, href in links.items() if href}
        return (self._atom if self.version == 1 else self._json)(links, ways, shown[at : at + self.size])

    def _atom(self, links, ways, shown):
        return (
            '<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom"><author><name>The library</name></author>'
            + "".join(f'<link rel="{rel}" href="{href}" type="{OPDS}"/>' for rel, href in links.items())
            + f'<link rel="http://opds-spec.org/facet" href="/facet" type="{OPDS}"/>'
            + "".join(
                f"<entry><title>{escape(title)}</title>"
                f'<link rel="subsection" href={quoteattr(href)} type="{OPDS}"/></entry>'
                for title, href in ways.items()
            )
            + "".join(self._entry(book, whole=not self.partial) for book in shown)
            + "</feed>"
        )

    def _entry(self, book, *, whole):
        return (
            '<entry xmlns="http://www.w3.org/2005/Atom" xmlns:dc="http://purl.org/dc/terms/">'
            f"<title>{escape(book.title)}</title><author><name>{book.author}</name></author>"
            f"<published>{book.stamp}</published><dc:issued>{book.year}</dc:issued>"
            + f"<dc:identifier>urn:isbn:{book.isbn}</dc:identifier>"
            * whole
            + f'<link rel="alternate" href="/entry/{book.number}" type="{OPDS};type=entry"/>'
            f'<link rel="http://opds-spec.org/acquisition" href="/get/{book.number}"/></entry>'
        )

    def _json(self, links, ways, shown):
        kind = "application/opds+json"
        publications = [
            {
                "metadata": {
                    "title": book.title,
                    "author": {"name": book.author},
                    "identifier": f"urn:isbn:{book.isbn}",
                    "published": str(book.year),
                }
            }
            for book in shown
        ]
        groups = [
            {"metadata": {"title": title}, "links": [{"rel": "self", "href": href}]}
            for title, href in ways.items()
        ]
        return json.dumps(
            {
                "metadata": {"title": "The library"},
                "links": [{"rel": rel, "href": href, "type": kind} for rel, href in links.items()],
                **({"groups": groups} if ways else {"publications": publications}),
            }
        )
