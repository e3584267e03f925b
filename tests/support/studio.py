"""The studio's server, driven as its script drives it."""

from dataclasses import replace

from olera_scrapy import Page, learn, load_rule
from olera_scrapy.harvest.review import stamp_of
from olera_scrapy.harvest.rulebook import Rulebook
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Listing, Repository
from olera_scrapy.store.sites import SiteMemory
from olera_scrapy.wrapper import block_by_css
from tests.support.shop import cards, make_books, rows


class Draft:
    def __init__(self, app, **origin):
        self.app, self.path = app, f"/studio/drafts/{app.post('/studio/drafts', origin).json()['id']}"
        self.part = "results"
        self.do("view")

    def ask(self, action, **given):
        return self.app.post(f"{self.path}/{action}", {"part": self.part} | given)

    def do(self, action, **given):
        return self._took(self.ask(action, **given))

    def _took(self, reply):
        assert reply.status == 200, reply.text
        self.view = reply.json()
        return self.view

    def open(self, html, use="training"):
        reply = self.app.post(f"{self.path}/file?name=page.html&use={use}&part={self.part}", html.encode())
        return self._took(reply)["pages"][-1]

    def enclose(self, html, css):
        start, end = block_by_css(Page(html), css)
        return self.do("enclose", page=self.open(html)["id"], start=start, end=end)

    def click(self, html, css, text):
        """`css` is the block that the browser guessed from a click on this text."""
        start, end = block_by_css(Page(html), css)
        return self.do(
            "enclose", page=self.open(html)["id"], start=start, end=end, at=html.index(text, start)
        )

    @property
    def columns(self):
        return [column for sheet in self.view["sheets"] for column in sheet["columns"]]

    def saved(self):
        self.do("save", name="shop", start="http://shop.example/")
        return load_rule(self.app.rules / "shop.toml")

    def column(self, text):
        """The id of the column that shows this text."""
        cells = (
            cell for sheet in self.view["sheets"] for row in sheet["rows"] for cell in row["cells"].items()
        )
        return next(slot for slot, found in cells if found[0]["text"] == text)

    def use_suggestions(self):
        return self.do("name", names={it["id"]: it["suggestion"] for it in self.columns if it["suggestion"]})


def records(page):
    return [{value["field"]: value["texts"] for value in record["values"]} for record in page["records"]]


SITE, REPAIRED_BOOKS = "shop.example", make_books(6)


def lossy_repair(app):
    """A rule `shop`, and its repair, which reads no author. That has repriced one listing and added another."""
    start, (book, other, *_) = f"http://{SITE}/", REPAIRED_BOOKS
    before, after = (Page(layout(REPAIRED_BOOKS), start) for layout in (cards, rows))
    learn([before], {name: book[name] for name in ("title", "author", "isbn")}).save(app.rules / "shop.toml")
    rulebook = Rulebook(app.rules)
    repair = learn([after], {name: book[name] for name in ("title", "isbn")})
    rulebook.save_repair(rulebook.load("shop"), replace(repair, origin="repaired"))
    app.store(SITE, {name: book[name] for name in ("title", "author", "isbn")} | {"price": "1.00"})
    read = [{"title": it["title"], "isbn": it["isbn"], "price": "2.00"} for it in (book, other)]
    with Database.open(app.db) as database:
        SiteMemory(database, SITE).keep_sample(after)
        with database.write() as connection:
            listings, stamp = [Listing(SITE, it, it) for it in read], stamp_of(rulebook.load("shop"))
            Repository(database).add(connection, listings, repair=stamp)
