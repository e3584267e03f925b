"""Lists that say little, and the records' own pages behind them."""

from html import escape

import pytest

from olera_scrapy import load_rule
from tests.support.crawling import figure
from tests.support.shop import Answer, Shop, links, make_books


def records(books):
    return {(book["isbn"], book["title"], *book["author"]) for book in books}


def prices(goods):
    return "".join(
        f'<div class="card"><h3><a href="/book/{one["id"]}">{escape(one["title"])}</a></h3><b>${one["price"]}</b></div>'
        for one in goods
    ).replace("/book/", "/item/")


class Store(Shop):
    """Nothing but a book's own page says that it is one. Goods without an ISBN are crockery."""

    def __init__(self, goods, **habits):
        super().__init__(goods, **{"layout": prices} | habits)

    @property
    def opened(self):
        return [call.path for call in self.calls if call.path.startswith("/book/")]

    def frame(self, body):
        return super().frame(body).replace("Test Books", "Larkfield")

    def form(self, call):
        return '<form action="/search"><input type="search" name="q"><button>Search</button></form>'

    def results(self, fields):
        return super().results(fields).replace(" results</p>", "</p>")

    def answer(self, call):
        call.path = call.path.replace("/item/", "/book/")
        return super().answer(call)

    def detail(self, book):
        if book["isbn"]:
            return super().detail(book)
        return f"<h1>{escape(book['title'])}</h1><dl><dt>Colour</dt><dd>Blue</dd><dt>Weight</dt><dd>300 g</dd></dl>"


def crockery(count, start=0):
    return [
        {"id": start + n, "title": f"Glazed Mug No. {n}", "author": [], "isbn": None, "price": f"{4 + n}.50"}
        for n in range(count)
    ]


def test_own_pages_show_which_of_a_shops_goods_are_books(work, serve):
    books = make_books(16)
    shop = serve(Store([*crockery(1, 100), *books[:12], *crockery(2, 200), *books[12:]]))
    summary = work.crawl(shop.url, "-O", "feed.jsonl", "--strict")
    assert records(work.books()) == records(work.feed("feed.jsonl")) == records(books)
    assert (figure(summary, "No books"), figure(summary, "New books")) == (3, 16)
    assert sorted(shop.opened) == sorted(set(shop.opened))


def test_a_shop_without_books_is_refused_after_a_few_of_its_pages(work, serve):
    shop = serve(Store(crockery(20)))
    assert "own pages show that they are books" in work.crawl(shop.url, status=1)
    assert not work.books()
    assert 3 <= len(shop.opened) <= 12


def test_a_snippet_gives_no_value_and_a_page_past_the_end_is_no_failure(work, serve):
    def hits(books):
        return "".join(
            f'<li><a href="/book/{book["id"]}">{book["title"]}</a><div class="snippet">... is a book by '
            f"{book['author'][-1]}, published by {book['publisher']} ...</div>"
            f"<div>{book['id'] + 1} May 2024</div></li>"
            for book in books
        )

    class Wiki(Shop):
        def results(self, fields):
            found, number = self.hits(fields), int(fields.get("page", 1))
            shown = found[10 * number - 10 : 10 * number]
            following = self.next_link(fields, number + 1) if len(shown) == 10 else ""
            count = f"<p>Results {10 * number - 9} – {min(10 * number, len(found))} of {len(found)}</p>"
            return f"{count}<ul>{hits(shown)}</ul>{following}" if found else "<p>No results found.</p>"

    shop = serve(Wiki(20))
    assert "Complete" in work.crawl(shop.url, "--strict")
    assert records(work.books()) == records(shop.books)
    assert not any("published" in book for book in work.books())
    assert set(load_rule(next(work.rules.iterdir())).results.fields) == {"title", "url"}


def test_words_that_only_detail_pages_show_become_queries(work, serve):
    """The titles share no word, so only an author leads from one book to the next."""
    books = make_books(12)
    names = [f"Anna {family}" for family in "Smith Kovac Lind Moreau Novak".split()]
    for n, book in enumerate(books):
        word = "".join(chr(ord("k") + n) + vowel for vowel in "aoi").title()
        book |= {"title": f"{word} {'History' if n < 6 else word + 'n'}", "author": [names[n % 3 + 1]]}
    shop = serve(Store(books, blank=False))
    work.crawl(shop.url)
    assert work.isbns() == shop.isbns


class Forgetful(Shop):
    """The session holds the query and the place in its list."""

    forgets = True

    def next_link(self, fields, number):
        return f'<a href="/search?step=next&amp;t={number}">Next</a>'

    def search(self, call):
        session = call.session
        if "step" in call.fields:
            session["page"] += 1
        else:
            session.update(q=call.fields.get("q", ""), page=1)
        return Answer(self.frame(self.results(session)))

    def answer(self, call):
        if call.path.startswith("/book/") and self.forgets:
            call.session["page"] = 0
        return super().answer(call)


@pytest.mark.parametrize("forgets", [False, True])
def test_detail_pages_do_not_cost_a_query_its_place_in_the_session(work, serve, forgets):
    shop = Forgetful(45, layout=links)
    shop.forgets = forgets
    work.crawl(serve(shop).url, "--strict")
    assert records(work.books()) == records(shop.books)
    paths = [call.path for call in shop.calls]
    assert paths.count("/search") <= 20
    assert forgets or len(paths) - paths[::-1].index("/search") > paths.index("/book/15")


def test_lists_that_fail_do_not_keep_records_from_their_detail_pages(work, serve):
    class Failing(Shop):
        def search(self, call):
            return super().search(call) if len(self.searches) <= 2 else Answer(status=500)

    shop = serve(Failing(40, layout=links))
    work.crawl(shop.url, status=1, RETRY_TIMES=0)
    assert records(work.books()) == records(shop.books[:20])


def post(url, title, text):
    return (
        f'<article><h2><a href="{url}">{escape(title)}</a></h2><p>{text}</p><a href="/">Comment</a></article>'
    )


def posts(books):
    facts = "Author: {0} Publisher: {publisher} ISBN: {isbn}"
    each = (
        post(f"/book/{one['id']}", one["title"], facts.format(", ".join(one["author"]), **one))
        for one in books
    )
    return f"<div>{''.join(each)}</div>"


class Blog(Shop):
    """Its theme requires the box, pages by "Older posts", and lists a post that is no book on the second page."""

    def form(self, call):
        return '<form action="/search"><input type="search" name="q" required><button>Search</button></form>'

    def results(self, fields):
        page = super().results(fields).replace(' rel="next"', "").replace(">Next<", ">Older posts<")
        return page.replace(
            "</div>", f"{post('/hello', 'Hello world!', 'Welcome.')}</div>", fields.get("page") == "2"
        )

    def answer(self, call):
        if call.path == "/hello":
            return Answer(
                self.frame('<h1>Hello world!</h1><p class="author">By Jane Owner</p><p>Welcome.</p>')
            )
        return super().answer(call)


def test_a_blog_is_listed_by_its_required_box_and_its_other_posts_are_left_out(work, serve):
    shop = serve(Blog(25, layout=posts))
    summary = work.crawl(shop.url, "--strict")
    assert records(work.books()) == records(shop.books)
    assert figure(summary, "No books") == 1 and "Complete" in summary
