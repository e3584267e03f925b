"""Look-ups: `olera crawl --only`, on shops that differ in how their search takes an ISBN."""

import json
from contextlib import ExitStack

import pytest
from stdnum import isbn as numbers

from olera_scrapy.store.database import Database
from olera_scrapy.store.lookups import stored_answers
from olera_scrapy.store.reports import site_reports
from tests.support.api import Api, next_link
from tests.support.browsed import Site
from tests.support.crawling import figure
from tests.support.library import Oai, Sru, books
from tests.support.processes import olera, wait_for
from tests.support.shop import Answer, Shop, cards, links, make_books, redirect

ABSENT = make_books(14, seed=7)


class IsbnShop(Shop):
    """Its box is labelled "Title or author", and takes an ISBN as `spell` writes it."""

    spell = staticmethod(str)
    broken = False

    def __init__(self, books=40, **habits):
        super().__init__(books, blank=False, **habits)

    def hits(self, fields):
        exact = [book for book in self.books if self.spell(book["isbn"]) == fields.get("q")]
        return [] if self.broken else exact or super().hits(fields)

    @property
    def asked(self):
        return [call.fields.get("q", "") for call in self.searches]


def want(work, wanted, *, titles=False, isbns=True):
    def row(book):
        return [book["isbn"] * isbns, book["title"] * titles, book["author"][0] * titles]

    lines = [",".join(cells) for cells in (["ISBN", "Title", "Author"], *map(row, wanted))]
    (work.folder / "wanted.csv").write_text("\n".join(lines))
    return "--only", "wanted.csv"


def results(work):
    with Database.open(work.db) as database:
        return {answer.wanted: answer.result for answer in stored_answers(database)}


def expected(found, lacking=(), failed=()):
    groups = {"found": found, "not stocked": lacking, "failed": failed}
    return {book["isbn"]: result for result, some in groups.items() for book in some}


def live(work):
    return sorted(one.values["isbn"] for one in work.listings() if not one.gone)


def isbns(some):
    return sorted(book["isbn"] for book in some)


def sheet(work, *options):
    done = olera("export", "--db", work.db, "--only", work.folder / "wanted.csv", *options)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_only_the_wanted_are_asked_and_kept_and_each_night_is_asked_afresh(work, db_url, serve):
    work.db, shop = db_url, serve(IsbnShop())
    wanted = shop.books[3::6]
    only = want(work, [*ABSENT, *wanted])
    summary = work.crawl(shop.url, *only, "--strict")
    assert "7 found, 14 not stocked, 0 failed" in summary and len(shop.calls) <= 21 + 10
    assert live(work) == isbns(wanted) and results(work) == expected(wanted, ABSENT)

    shop.books.remove(sold := wanted.pop())
    wanted[0]["price"] = "99.00"
    assert figure(work.crawl(shop.url, *only, "--strict"), "Gone") == 1
    assert live(work) == isbns(wanted) and results(work) == expected(wanted, [*ABSENT, sold])
    changes = [json.loads(line) for line in olera("changes", "--db", work.db).stdout.splitlines()]
    assert {(row["isbn"], row["change"]) for row in changes} == {
        (sold["isbn"], "gone"),
        (wanted[0]["isbn"], "price"),
    }
    rows = sheet(work)
    assert [(row["isbn"], row["result"]) for row in rows] == list(
        (expected([], ABSENT) | expected(wanted, [sold])).items()
    )
    assert rows[-1]["title"] == sold["title"]


def test_a_harvest_that_is_under_way_is_left_as_it_was(work, serve):
    shop = serve(IsbnShop())
    shop.blank = True
    work.teach(shop)
    work.crawl(shop.url, "--max-requests", 6)
    before, stored = work.report(), live(work)
    sold, unwanted = shop.books.pop(0), shop.books.pop(0)
    assert {sold["isbn"], unwanted["isbn"]} <= set(stored) and before.stop_reason == "budget"
    work.crawl(shop.url, *want(work, [sold, shop.books[-1]]))
    assert live(work) == sorted({*stored, shop.books[-1]["isbn"]} - {sold["isbn"]})
    with Database.open(work.db) as database:
        harvest, look_up = site_reports(database)
    assert harvest == before and look_up.site.endswith("(look-up)") and look_up.is_clean


class TwoSpellings(IsbnShop):
    """It finds an ISBN only as it prints it, and prints some with ten digits and hyphens."""

    def __init__(self):
        super().__init__(
            layout=lambda some: cards([book | {"isbn": self.spell(book["isbn"])} for book in some])
        )

    @staticmethod
    def spell(isbn):
        return numbers.format(numbers.to_isbn10(isbn)) if int(isbn[-2]) % 2 else isbn


class Jumping(IsbnShop):
    """Its lists show no ISBN, and a sole hit leads straight to its own page."""

    def __init__(self):
        super().__init__(layout=links)

    def search(self, call):
        hits = self.hits(call.fields)
        return redirect(f"/book/{hits[0]['id']}") if len(hits) == 1 else super().search(call)


class Fuzzy(IsbnShop):
    """It always has something to suggest."""

    def hits(self, fields):
        hits = super().hits(fields)
        return hits if len(hits) > 1 else [*hits, *(book for book in self.books[20:24] if book not in hits)]


@pytest.mark.parametrize("make", [TwoSpellings, Jumping, lambda: Fuzzy(layout=links)])
def test_searches_with_habits_of_their_own(work, serve, make):
    shop = serve(make())
    wanted = shop.books[1::9]
    work.crawl(shop.url, *want(work, [ABSENT[0], *wanted, ABSENT[1]]), "--strict")
    assert live(work) == isbns(wanted) and results(work) == expected(wanted, ABSENT[:2])


def test_a_rule_that_knows_only_lists_learns_the_page_of_a_sole_hit(work, serve):
    class InPlace(IsbnShop):
        def search(self, call):
            if len(hits := self.hits(call.fields)) != 1:
                return super().search(call)
            return Answer(self.frame(f"{self.detail(hits[0])}<p class=price>${hits[0]['price']}</p>"))

    shop = serve(InPlace())
    rule = work.teach(shop)
    taught, wanted = rule.read_text(), shop.books[20:23]
    work.crawl(shop.url, *want(work, [*wanted, ABSENT[0]]), "--strict", "-O", "feed.jsonl")
    assert [(one["isbn"], one["price"]) for one in work.feed("feed.jsonl")] == [
        (b["isbn"], b["price"]) for b in wanted
    ]
    assert results(work) == expected(wanted, ABSENT[:1]) and [
        path.read_text() for path in work.rules.iterdir()
    ] == [taught]


class Market(IsbnShop):
    """Its lists and its books' pages both show all offers, and a sole hit leads to its page."""

    def __init__(self):
        super().__init__(layout=lambda some: "".join(map(self.card, some)))
        terms = [("New", "Alpha Books"), ("Used - Good", "Beta Shelf"), ("Used - Fair", "Corner Shop")]
        for book in self.books:
            prices = (
                f"{float(book['price']) + 2 * place:.2f}" for place in range(1 + (book["id"] + 1) // 2 % 3)
            )
            book["offers"] = [(*some, price) for some, price in zip(terms, prices, strict=False)]

    def table(self, book):
        row = "<tr><td>{}</td><td>Sold by <i>{}</i></td><td><b>${}</b></td></tr>"
        return f"<table>{''.join(row.format(*offer) for offer in book['offers'])}</table>"

    def card(self, book):
        return (
            f"<article><h3><a href='/book/{book['id']}'>{book['title']}</a></h3>"
            f"<p>by {', '.join(book['author'])}</p><p>ISBN {book['isbn']}</p>{self.table(book)}</article>"
        )

    def detail(self, book):
        return super().detail(book) + self.table(book)

    def search(self, call):
        hits = self.hits(call.fields)
        return redirect(f"/book/{hits[0]['id']}") if len(hits) == 1 else super().search(call)


def test_each_offer_is_kept_from_the_page_of_a_sole_hit_until_it_is_sold(work, serve):
    shop = serve(Market())
    only = want(work, wanted := shop.books[2::7])
    for _ in range(2):
        work.crawl(shop.url, *only, "--strict")
        offers = [(book["isbn"], seller, price) for book in wanted for _, seller, price in book["offers"]]
        assert [(row["isbn"], row["seller"], row["price"]) for row in sheet(work)] == offers
        assert len(live(work)) == len(offers)
        wanted[0]["offers"].pop(0)


def test_a_box_that_takes_no_isbn_is_asked_for_titles_and_says_nothing_of_the_others(work, serve):
    shop = serve(Shop(40, blank=False))
    work.teach(shop)
    titled, bare = [shop.books[30], ABSENT[0]], [shop.books[31], *ABSENT[1:]]
    only = want(work, [*titled, *(book | {"title": "", "author": [""]} for book in bare)], titles=True)
    summary = work.crawl(shop.url, *only, "--strict", status=3)
    assert results(work) == expected(titled[:1], titled[1:], bare) and len(shop.searches) < 12
    assert "finds no book by its ISBN" in summary and "finds no book by its ISBN" in sheet(work)[-1]["note"]


def test_a_title_and_its_author_find_every_edition_and_no_namesake(work, serve):
    shop = serve(IsbnShop())
    work.teach(shop)
    book = shop.books[5]
    shop.books += [
        ABSENT[0] | {"title": f"{book['title']} (Illustrated)", "author": book["author"]},
        ABSENT[1] | {"title": book["title"], "author": ["Zoe Quist"]},
        ABSENT[2] | {"title": f"{book['title']} Revisited", "author": book["author"]},
    ]
    work.crawl(shop.url, *want(work, [book, ABSENT[3]], titles=True, isbns=False), "--strict")
    assert live(work) == isbns([book, ABSENT[0]])
    assert [row["result"] for row in sheet(work)] == ["found", "found", "not stocked"]


def test_a_search_that_breaks_down_makes_nothing_not_stocked_or_gone(work, serve):
    class Breaking(IsbnShop):
        def hits(self, fields):
            self.broken |= len(self.searches) > self.sound
            return super().hits(fields)

    shop = serve(Breaking())
    shop.sound, wanted = 100, shop.books[12:16]
    work.teach(shop)
    work.crawl(shop.url, *(only := want(work, wanted)))
    shop.sound = len(shop.searches) + 3
    work.crawl(shop.url, *only, status=1)
    assert live(work) == isbns(wanted) and "not stocked" not in results(work).values()
    assert {row["result"] for row in sheet(work)} == {"found", "failed"}


def test_a_small_budget_gets_round_the_list_and_says_what_it_has_left(work, serve):
    shop = serve(IsbnShop())
    work.teach(shop)
    only = want(work, wanted := shop.books[-10:])
    summary = work.crawl(shop.url, *only, "--max-requests", 11, "--strict", status=3)
    found = [book for book in wanted if book["isbn"] in live(work)]
    assert 5 <= len(found) < 10 and results(work) == expected([], [], wanted) | expected(found)
    assert "asks first for the books that were left" in summary and "budget" in sheet(work)[-1]["note"]
    work.crawl(shop.url, *only, "--max-requests", 11)
    assert live(work) == isbns(wanted)


def test_a_kill_leaves_what_was_not_confirmed_as_failed(work, serve):
    class Hanging(IsbnShop):
        def search(self, call):
            return (
                Answer(status=503, headers={"Retry-After": "300"})
                if ABSENT[1]["isbn"] in self.asked
                else super().search(call)
            )

    shop = serve(Hanging())
    work.teach(shop)
    crawl = work.start(shop.url, *want(work, [shop.books[-1], *ABSENT[:3]]))
    wait_for(lambda: ABSENT[1]["isbn"] in shop.asked)
    assert "Another look-up" in work.crawl(shop.url, "--only", "wanted.csv", status=1)
    crawl.kill()
    crawl.communicate()
    assert results(work) == expected(shop.books[-1:], [], ABSENT[:3])


def test_a_bad_list_changes_nothing(work, serve):
    shop = serve(IsbnShop())
    (work.folder / "wanted.csv").write_text("ISBN\n9.78E+12\n")
    assert "row 2" in work.crawl(shop.url, "--only", "wanted.csv", status=1)
    assert not shop.calls and [path.name for path in work.folder.iterdir()] == ["wanted.csv"]


def all_books(site):
    return {
        "/": '<a href="/list">All books</a>',
        **site.paged("/list", site.books, site.cards, "<p>24 books</p>"),
    }


def test_a_site_without_a_search_is_read_and_only_the_wanted_are_kept(work, serve):
    site = serve(Site(pages=all_books))
    summary = work.crawl(site.url, *want(work, [site.books[20], ABSENT[0]]))
    assert "its catalogue is read" in summary and live(work) == [site.books[20]["isbn"]]
    assert results(work) == expected(site.books[20:21], ABSENT[:1])


def test_a_site_that_a_harvest_browses_is_searched_and_still_browsed_afterwards(work, serve):
    class Both(Site, IsbnShop):
        has_form = True

    site = serve(Both(pages=all_books))
    assert "Search form" in work.crawl(site.url, *want(work, [site.books[20], ABSENT[0]]), "--strict")
    assert "Browsing at" in work.crawl(site.url) and work.isbns() == site.isbns
    site.calls.clear()
    work.crawl(site.url, "--only", "wanted.csv", "--strict")
    assert results(work) == expected(site.books[20:21], ABSENT[:1]) and "/list" not in site.paths


@pytest.mark.parametrize("parameter", ["search", "isbn", None])
def test_an_api_is_asked_if_it_can_be(work, serve, parameter):
    def style(api, call):
        if (asked := call.fields.get(parameter)) is None:
            return next_link(api, call)
        hits = [book for book in api.books if asked in (book["isbn"], *book["title"].lower().split())]
        return {"count": len(hits), "next": None, "results": hits}

    api = serve(Api(style))
    summary = work.crawl(api.start, *want(work, [api.books[25], ABSENT[0]]), "--strict")
    assert live(work) == [api.books[25]["isbn"]] and results(work) == expected(api.books[25:26], ABSENT[:1])
    assert ("its catalogue is read" in summary) == (parameter is None)


class IsbnSru(Sru):
    def answer(self, path, query):
        index, _, isbn = query.get("query", "").replace('"', "").partition("=")
        if index != "bath.isbn":
            return super().answer(path, query)
        return Sru([book for book in self.stock if book.isbn == isbn]).answer(
            path, query | {"query": self.everything}
        )


@pytest.mark.parametrize(("kind", "path"), [(IsbnSru, "sru"), (Oai, "oai")])
def test_sru_is_asked_and_oai_is_read_whole_each_time(work, kind, path):
    with ExitStack() as stack:
        server = stack.enter_context(kind(books(25)).running())
        first, second = ({"isbn": book.isbn, "title": "", "author": [""]} for book in server.stock[11:13])
        work.crawl(f"{server.url}/{path}", *want(work, [first]))
        summary = work.crawl(f"{server.url}/{path}", *want(work, [first, second, ABSENT[0]]), "--strict")
    assert live(work) == isbns([first, second]) and results(work) == expected([first, second], ABSENT[:1])
    assert ("its catalogue is read" in summary) == (kind is Oai)


def priced(some):
    return "".join(
        f'<div class="book"><h3><a href="/book/{book["id"]}">{book["title"]}</a></h3>'
        f'<span class="author">by {", ".join(book["author"])}</span><b>${book["price"]}</b></div>'
        for book in some
    )


class Recommending(IsbnShop):
    """A sole hit is shown as its own page, where other books stand in the cards of a list."""

    def __init__(self, jumps):
        super().__init__(layout=priced)
        self.jumps = jumps

    def detail(self, book):
        state = "Sold out" if book.get("is_sold") else "In stock"
        others = [self.books[(book["id"] + step) % 40] for step in (3, 11, 19)]
        offer = f"<p class=price>${book['price']}</p><p class=stock>{state}</p>"
        return f"{super().detail(book)}{offer}<h2>Customers also bought</h2>{priced(others)}"

    def search(self, call):
        if len(hits := self.hits(call.fields)) != 1:
            return super().search(call)
        return redirect(f"/book/{hits[0]['id']}") if self.jumps else Answer(self.frame(self.detail(hits[0])))


@pytest.mark.parametrize("jumps", [True, False])
def test_a_sole_hit_is_not_taken_for_the_list_of_books_that_it_recommends(work, serve, jumps):
    shop = serve(Recommending(jumps))
    first, second = shop.books[2], shop.books[26]
    second["is_sold"] = True
    work.crawl(shop.url, *want(work, [first, second, ABSENT[0]]), "--strict", "-s", "OLERA_ARCHIVE=kept")
    rows = sheet(work)
    assert [(row["result"], row.get("price")) for row in rows] == [
        ("found", first["price"]),
        ("out of stock", second["price"]),
        ("not stocked", None),
    ]
    done = olera(
        "reextract", shop.url, "--archive", work.folder / "kept", "--db", work.db, "--rules", work.rules
    )
    assert "0 corrected, 0 added" in done.stdout and sheet(work) == rows


def test_a_best_match_that_the_rule_does_not_read_is_neither_gone_nor_not_stocked(work, serve):
    class Featuring(IsbnShop):
        featured = ()

        def results(self, fields):
            for book in self.featured:
                if fields.get("q") == book["isbn"]:
                    box = f"<aside>Best match: <a href='/book/{book['id']}'>{book['title']}</a></aside>"
                    return box + cards(self.books[:4])
            return super().results(fields)

    shop = serve(Featuring())
    work.teach(shop)
    work.crawl(shop.url, *(only := want(work, wanted := shop.books[20:22])))
    shop.featured = wanted[:1]
    assert "where the rule reads no record" in work.crawl(shop.url, *only)
    assert live(work) == isbns(wanted) and results(work) == expected(wanted[1:], [], wanted[:1])


def test_a_search_that_misses_a_known_isbn_proves_nothing_by_an_empty_answer(work, serve):
    class Hyphenating(TwoSpellings):
        @staticmethod
        def spell(isbn):
            return f"{isbn[:5]}-{isbn[5:]}" if int(isbn[-2]) % 2 else isbn

    shop = serve(Hyphenating())
    plain, titled, bare = shop.books[20], shop.books[21], shop.books[23] | {"title": "", "author": [""]}
    summary = work.crawl(shop.url, *want(work, [plain, titled, bare, ABSENT[0]], titles=True))
    assert results(work) == expected([plain, titled], ABSENT[:1], [bare]) and "only some" in summary


class Uncounted(IsbnShop):
    """It counts only the hits that it shows."""

    def hits(self, fields):
        return super().hits(fields)[:20]


class Shuffling(IsbnShop):
    def hits(self, fields):
        return super().hits(fields)[:: -1 if fields.get("page") else 1]


@pytest.mark.parametrize(("make", "namesakes", "cause"), [(Uncounted, 25, "limit"), (Shuffling, 15, "order")])
def test_an_answer_that_may_have_left_hits_out_is_no_proof(work, serve, make, namesakes, cause):
    shop = serve(make())
    work.teach(shop)
    for book in shop.books[:namesakes]:
        book["title"] += " Garlic"
    shop.books[namesakes - 1] |= {"title": "Garlic"}
    work.crawl(
        shop.url, *want(work, [{"isbn": "", "title": "Garlic", "author": [""]}], titles=True), status=1
    )
    assert [(row["result"], cause in row["note"]) for row in sheet(work)] == [("failed", True)]


def test_offers_beyond_a_cap_are_not_gone_and_the_sheet_says_that_there_may_be_more(work, serve):
    shop = serve(IsbnShop(cap=10))
    work.teach(shop)
    book = shop.books[30]
    shop.books += [book | {"price": f"{price}.25"} for price in range(50, 59)]
    work.crawl(shop.url, *(only := want(work, [book])))
    shop.books.insert(31, book | {"price": "1.25"})
    shop.books.insert(31, shop.books[5] | {"isbn": book["isbn"]})
    work.crawl(shop.url, *only)
    assert not any(one.gone for one in work.listings())
    assert "only some of its 12 offers" in sheet(work)[0]["note"]


def test_a_title_that_the_site_spells_otherwise_is_found_by_its_author(work, serve):
    shop = serve(IsbnShop())
    work.teach(shop)
    shop.books[30] |= {"title": "Les Misérables", "author": ["Victor Hugot"]}
    (work.folder / "wanted.csv").write_text('Title,Author\nLes Miserables,"Hugot, V."\n')
    work.crawl(shop.url, "--only", "wanted.csv", "--strict")
    assert [row["isbn"] for row in sheet(work, "--site", shop.url)] == [shop.books[30]["isbn"]]
