"""`olera reextract` corrects the listings from kept pages, and is no new sighting."""

import json
import shutil
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from olera_scrapy import Page, learn, load_rule
from olera_scrapy.discovery.offers import without_offers
from olera_scrapy.harvest.pairing import pair
from tests.crawl.test_markets import OffersInside, offered, stored
from tests.support.markets import MARKETS, stock
from tests.support.processes import olera
from tests.support.shop import Answer, Shop, links, make_books, rows

RIGHT = {"title": "title", "isbn": "isbn", "price": "shown", "publisher": "publisher"}
WRONG = {"title": "series", "isbn": "isbn", "price": "listed"}


def facts(book):
    more = {"series": f"The Shelf Classics no. {book['id']}", "listed": f"${60 + book['id']}.00"}
    return book | more | {"shown": f"${book['price']}"}


def entries(books):
    card = (
        '<li class="hit"><h2>{title}</h2><em>{series}</em><p>Publisher: {publisher}</p><p>ISBN: {isbn}</p>'
        "<u>{listed}</u><b>{shown}</b></li>"
    )
    return f"<ul>{''.join(card.format(**facts(book)) for book in books)}</ul>"


class Night:
    def __init__(self, work, shop):
        self.work, self.shop = work, shop

    def teach(self, fields):
        shop = self.shop
        page, book = Page(shop.frame(shop.layout(shop.books[:10])), f"{shop.url}search"), facts(shop.books[0])
        self.work.rules.mkdir(exist_ok=True)
        learn([page], example={name: book[of] for name, of in fields.items()}).save(
            self.work.rules / "shop.toml"
        )

    def crawl(self, **more):
        return self.work.crawl(self.shop.url, **{"OLERA_ARCHIVE": "kept"} | more)

    def run(self, *arguments, status=0):
        return olera(*arguments, "--db", self.work.db, cwd=self.work.folder, status=status)

    def reextract(self, status=0):
        before, times = len(self.shop.calls), self.times()
        done = self.run("reextract", "shop", "--archive", "kept", status=status)
        assert len(self.shop.calls) == before
        assert all(times.get(found, now) == now for found, now in self.times().items())
        return done.stdout + done.stderr

    def times(self):
        return {(one.found_at, one.book_id): (one.seen_at, one.gone) for one in self.work.listings()}

    def changes(self, *arguments):
        found = map(json.loads, self.run("changes", *arguments).stdout.splitlines())
        return [(row["change"], row["isbn"], row["old_price"], row["price"]) for row in found]

    def live(self, names=("isbn", "title", "price", "publisher")):
        return sorted(tuple(map(one.values.get, names)) for one in self.work.listings() if not one.gone)

    def stock(self, names=("isbn", "title", "price", "publisher")):
        return sorted(tuple(map(book.get, names)) for book in self.shop.books)


@pytest.fixture
def night(work, serve):
    return Night(work, serve(Shop(14, layout=entries)))


def test_a_misread_title_and_price_are_corrected_and_the_next_crawl_finds_no_change(night, db_url):
    night.work.db, books = db_url, night.shop.books
    for book in books:
        # The search knows the misread titles too, which spares the crawl its doubts.
        book["author"] = [facts(book)["series"]]
    night.teach(WRONG)
    night.crawl()
    sold, first_price = books.pop(3), books[5]["price"]
    books[5]["price"] = "1.25"
    night.crawl()
    assert "0 corrected, 0 added, 14 unchanged" in night.reextract()
    for fields in (RIGHT, WRONG, RIGHT):
        night.teach(fields)
        assert "14 corrected, 0 added" in night.reextract()
    assert night.live() == night.stock()
    assert night.changes() == [("gone", sold["isbn"], sold["price"], None)]
    assert ("new", books[5]["isbn"], None, first_price) in night.changes("--since", "1 day ago")
    books[0]["price"], old_price = "2.50", books[0]["price"]
    night.crawl()
    assert night.changes() == [("price", books[0]["isbn"], old_price, "2.50")]
    assert len(night.work.listings()) == 14


@pytest.mark.parametrize("loss", ["not kept", "cut off"])
def test_an_older_page_completes_a_listing_and_leaves_its_newer_price(night, loss):
    night.teach({name: RIGHT[name] for name in ("title", "isbn", "price")})
    night.crawl()
    (first,) = (night.work.folder / "kept").iterdir()
    for book in night.shop.books:
        book["price"] = "3.00"
    night.crawl(OLERA_ARCHIVE="kept" if loss == "cut off" else "")
    for path in set(first.parent.iterdir()) - {first}:
        path.write_bytes(path.read_bytes()[:900])
    changes = night.changes()
    night.teach(RIGHT)
    assert ("cut off or damaged" in night.reextract()) == (loss == "cut off")
    assert night.live() == night.stock()
    assert night.changes() == changes


def test_a_page_that_the_site_says_is_unchanged_still_stands(night):
    shop, search = night.shop, night.shop.search

    def tagged(call):
        is_known = call.headers.get("If-None-Match") == '"1"'
        return Answer("" if is_known else search(call).body, 304 if is_known else 200, {"ETag": '"1"'})

    shop.search = tagged
    night.teach(RIGHT | {"price": "listed"})
    night.crawl()
    assert "Not modified" in night.crawl()
    night.teach(RIGHT)
    night.reextract()
    assert (night.live(), night.changes()) == (night.stock(), [])


def test_what_a_crawl_with_the_right_rule_has_doubled_is_joined(night):
    night.teach(RIGHT | {"publisher": "series"})
    night.crawl()
    night.teach(RIGHT)
    night.crawl()
    assert len(night.work.listings()) == 28
    assert "are now one: 14" in night.reextract()
    assert (night.live(), len(night.work.listings()), night.changes()) == (night.stock(), 14, [])


def test_a_forgotten_site_gets_the_books_of_its_latest_pass_and_another_layout_is_not_believed(night):
    night.teach(RIGHT)
    night.crawl()
    del night.shop.books[4]
    night.crawl()
    night.run("rebuild", "--forget", night.work.listings()[0].site)
    assert "13 added" in night.reextract()
    assert "0 corrected, 0 added" in night.reextract()
    assert (night.live(), night.changes("--since", "1 day ago")) == (night.stock(), [])
    night.shop.layout = rows
    night.teach(RIGHT)
    assert "does not fit" in night.reextract(status=1)
    assert night.live() == night.stock()


def test_offers_that_the_old_rule_took_for_one_are_added_once(night):
    books = night.shop.books
    books[5] = books[4] | {"id": 5, "isbn": books[5]["isbn"]}
    books[7] = books[6] | {"id": 7, "price": "1.00"}
    night.teach({"title": "title"})
    night.crawl()
    for fields, added in ((RIGHT, 2), (RIGHT | {"publisher": "series"}, 0), (RIGHT, 0)):
        night.teach(fields)
        assert f"corrected, {added} added, 0 unchanged.\n" in night.reextract()
    assert night.live() == night.stock()
    assert len(night.changes()) == 12


def test_a_look_up_is_a_pass_and_what_it_did_not_keep_is_not_added(night):
    wanted = night.shop.books[:2]
    (night.work.folder / "list.csv").write_text("title\n" + "".join(f"{one['title']}\n" for one in wanted))
    night.shop.hits = lambda _: night.shop.books[:10]
    night.teach({name: RIGHT[name] for name in ("title", "isbn", "price")})
    night.crawl(OLERA_ONLY="list.csv")
    old_price, wanted[0]["price"] = wanted[0]["price"], "1.00"
    night.crawl(OLERA_ONLY="list.csv")
    night.teach(RIGHT)
    assert "2 corrected, 0 added, 0 unchanged" in night.reextract()
    assert night.changes() == [("price", wanted[0]["isbn"], old_price, "1.00")]


def test_a_detail_rule_that_gains_a_field_fills_it_in(work, serve):
    night = Night(work, shop := serve(Shop(6, layout=links)))
    book = next(book for book in shop.books if len(book["author"]) == 1)

    def teach(*names):
        fields = (f"--field={name}={book[name]}" for name in names)
        olera(
            "learn",
            f"{shop.url}book/{book['id']}",
            "--detail",
            "-o",
            "rules/shop.toml",
            *fields,
            cwd=work.folder,
        )

    listed = [f"--field=title={book['title']}", f"--field=url=/book/{book['id']}"]
    olera("learn", f"{shop.url}search?q=", "-o", "rules/shop.toml", *listed, cwd=work.folder)
    shutil.copy(work.rules / "shop.toml", work.folder / "list.toml")
    teach("title", "isbn")
    night.crawl()
    shutil.copy(work.folder / "list.toml", work.rules / "shop.toml")
    teach("title", "isbn", "publisher")
    assert "6 corrected" in night.reextract()
    assert night.live(names := ("isbn", "title", "publisher")) == night.stock(names)


def test_mistakes_are_explained_and_change_nothing(night):
    night.teach(RIGHT)
    assert "kept holds no WARC files" in night.run("reextract", "shop", "--archive", "kept", status=1).stderr
    night.crawl(OLERA_MAX_REQUESTS=2)
    assert "has no page that a rule has read on 127.0.0.1" in night.reextract(status=1)
    assert "Its sites are: shop" in night.run("reextract", "shpo", "--archive", "kept", status=1).stderr


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.sets(st.integers(0, 11)), st.sets(st.integers(0, 11)), st.sampled_from(["title", "price", "publisher"])
)
def test_records_are_paired_although_a_field_is_misread_and_each_reading_misses_some(old, new, misread):
    books = [{n: v for n, v in book.items() if n != "id"} for book in make_books(12)]
    old, new = sorted(old | {0, 11}), sorted(new | {0, 11})
    found = pair([books[n] | {misread: "Add to basket"} for n in old], [books[n] for n in new], "isbn")
    assert {(new[at], old[was]) for at, was in found.items()} == {(n, n) for n in old if n in new}


@pytest.mark.slow
@pytest.mark.parametrize("inside", [False, True])
def test_further_offers_are_added_and_each_keeps_its_own_values(work, serve, inside):
    books, market = stock(10, sizes=(2, 3)), MARKETS["plain_table"]
    night = Night(work, serve(OffersInside(books, market) if inside else Shop(books, layout=market)))
    layout = night.shop.layout
    night.shop.layout = lambda some: layout(some).replace("from $", "from $1")
    night.crawl()
    assert {each[0] for each in night.changes()} == {"new"}
    (path,) = work.rules.iterdir()
    path = path.rename(work.rules / "shop.toml")
    rule, history = load_rule(path), night.changes()
    assert "0 corrected, 0 added" in night.reextract()
    assert night.changes() == history

    night.run("rebuild", "--forget", work.listings()[0].site)
    shutil.rmtree(work.folder / "kept")
    part = "detail" if inside else "results"
    replace(rule, **{part: without_offers(getattr(rule, part))}).save(path)
    night.crawl()
    assert len(work.listings()) == len(books)
    rule.save(path)
    night.reextract()
    assert stored(work) == offered(books)
    assert "0 corrected, 0 added" in night.reextract()
    assert len(night.changes()) == len(books)
    night.crawl()
    assert (stored(work), night.changes()) == (offered(books), [])
