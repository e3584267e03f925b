"""Whole crawls, with no rule given, of shops whose forms and result pages each have one habit."""

from urllib.parse import parse_qsl

import pytest

from tests.support.crawling import figure
from tests.support.shop import PUBLISHERS, Answer, Shop, cards, links, make_books, redirect


def options(values, chosen=None):
    listed = "".join(f"<option {'selected' * (value == chosen)}>{value}</option>" for value in values)
    return f'<option value="">-- choose --</option>{listed}'


class ScopedShop(Shop):
    def form(self, call):
        return (
            '<form action="/search"><input name="q"> in <select name="by"><option value="7">ISBN'
            '<option value="1">Title<option value="4">Author</select><input type="submit" value="Go"></form>'
        )

    def hits(self, fields):
        def text(book):
            return {"7": book["isbn"], "1": book["title"], "4": " ".join(book["author"])}[fields["by"]]

        return [book for book in self.books if fields["q"].lower() in text(book).lower().split()]


class PartitionedShop(Shop):
    """No box. A publisher must be chosen, and a postback then offers that publisher's series."""

    def series(self, book):
        return f"{book['publisher'].split()[0]} {('Classics', 'Travel', 'Poetry')[book['id'] % 3]}"

    def form(self, call):
        chosen = call.fields.get("pub")
        series = sorted({self.series(book) for book in self.books if book["publisher"] == chosen})
        return (
            '<form action="/search" method="post"><input type="hidden" name="__EVENTTARGET">'
            '<input type="hidden" name="__EVENTARGUMENT"><label>Publisher <select name="pub" required '
            f"""onchange="__doPostBack('pub','')">{options(PUBLISHERS, chosen)}</select></label>"""
            f'<label>Series <select name="ser" required>{options(series)}</select></label>'
            '<input type="submit" name="go" value="Search"></form>'
        )

    def hits(self, fields):
        return [b for b in self.books if (b["publisher"], self.series(b)) == (fields["pub"], fields["ser"])]

    def search(self, call):
        refreshes = call.fields.get("__EVENTTARGET") == "pub"
        return Answer(self.frame(self.form(call))) if refreshes else super().search(call)


class SubstringShop(Shop):
    def hits(self, fields):
        return [book for book in self.books if fields["q"].lower() in book["title"].lower()]

    def results(self, fields):
        too_short = len(fields["q"]) < 3
        return "<p>Please enter at least three characters.</p>" if too_short else super().results(fields)


class NumberedShop(Shop):
    """No total and no "Next": only a window of page numbers, beside links that sort."""

    def results(self, fields):
        hits, at = self.hits(fields), int(fields.get("p", 0))
        pages = range(max(0, at - 2), min(at + 3, -(-len(hits) // 10)))
        address = f"/search?q={fields['q']}"
        numbers = (f"<b>{n + 1}</b>" if n == at else f'<a href="{address}&p={n}">{n + 1}</a>' for n in pages)
        sorting = f'Sort by <a href="{address}&sort=t">title</a> <a href="{address}&sort=p">price</a>'
        shown = hits[at * 10 : at * 10 + 10]
        return f"<p>{sorting}</p>{cards(shown)}<p>{' '.join(numbers)}</p>" if shown else "<p>Nothing found."


class ButtonShop(Shop):
    def next_link(self, fields, number):
        kept = {"q": fields["q"], "page": number}
        hidden = "".join(f'<input type="hidden" name="{name}" value="{kept[name]}">' for name in kept)
        return (
            f'<form method="post" action="/search">{hidden}<input type="submit" value="Next 10 &gt;"></form>'
        )


class FramedShop(Shop):
    def answer(self, call):
        frames = '<frameset cols="20%,*"><frame src="/find" name="nav"><frame src="/contact"></frameset>'
        return Answer(f"<title>Test Books</title>{frames}") if call.path == "/" else super().answer(call)


class SoleHitShop(Shop):
    """A search with one hit goes straight to the book."""

    def search(self, call):
        hits = self.hits(call.fields)
        return redirect(f"/book/{hits[0]['id']}") if len(hits) == 1 else super().search(call)


SHOPS = {
    "scope select": lambda: ScopedShop(60, cap=20),
    "dependent choices by postback": lambda: PartitionedShop(150),
    "substrings of three letters": lambda: SubstringShop(73),
    "bare page numbers": lambda: NumberedShop(73),
    "a button that posts the next page": lambda: ButtonShop(73),
    "frames": lambda: FramedShop(33),
    "one hit leads to the book": lambda: SoleHitShop(40, layout=links, blank=False),
}


@pytest.mark.parametrize("make", SHOPS.values(), ids=SHOPS)
def test_the_stock_is_harvested_once(work, serve, make):
    shop = serve(make())
    # Which words are asked, and so where a capped search saturates, depends on the order of the answers.
    summary = work.crawl(shop.url, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    stored = [listing.values.get("isbn", "") for listing in work.listings()]
    assert len(stored) == len(set(stored)) and set(stored) <= shop.isbns, summary
    assert len(stored) >= len(shop.isbns) - isinstance(shop, ScopedShop), summary
    assert figure(summary, "Requests") < 170, summary


class CyrillicShop(Shop):
    """Pages and queries are in windows-1251, which only a <meta> tag says."""

    def form(self, call):
        return '<form action="/search">Название книги: <input name="q"><input type="submit" value="Найти"></form>'

    def results(self, fields):
        def card(book):
            facts = f"Автор: {book['author'][0]}<br>ISBN: {book['isbn']}<br>Цена: {book['price']} руб."
            return f"<div><h3>{book['title']}</h3>{facts}</div>"

        return "".join(map(card, self.hits(fields))) or "<p>Ничего не найдено.</p>"

    def answer(self, call):
        call.fields = dict(parse_qsl(call.query, keep_blank_values=True, encoding="cp1251"))
        answer = super().answer(call)
        html = answer.body.replace('lang="en">', 'lang="ru"><meta charset="windows-1251">')
        return Answer(html.encode("cp1251"), answer.status, {"Content-Type": "text/html"})


def test_a_site_in_another_language_and_charset_is_asked_in_both(work, serve):
    things = "моря леса города степи зимы дороги".split()
    titles = [
        f"{first} {thing} и {other}"
        for first in ("Тайна", "Голос")
        for thing in things
        for other in things[:2]
    ]
    people = ["Иван Петров", "Анна Смирнова", "Олег Соколов"]
    books = [
        book | {"title": title, "author": [people[book["id"] % 3]]}
        for book, title in zip(make_books(len(titles)), titles, strict=True)
    ]
    shop = serve(CyrillicShop(books, blank=False))
    work.crawl(shop.url)
    got = {(book["isbn"], book["title"], *book["author"]) for book in work.books()}
    assert got == {(book["isbn"], book["title"], *book["author"]) for book in books}


@pytest.mark.parametrize(("drop", "stored"), [(0, 33), (1, 22)])
def test_what_is_out_of_stock_is_flagged_or_dropped(work, serve, drop, stored):
    def layout(books):
        stock = ("Out of stock" if book["id"] % 3 == 0 else "In stock" for book in books)
        items = (
            cards([book])[4:-10] + f"<p>{state}</p></li>" for book, state in zip(books, stock, strict=True)
        )
        return f"<ul>{''.join(items)}</ul>"

    shop = serve(Shop(33, layout=layout))
    summary = work.crawl(shop.url, OLERA_DROP_OUT_OF_STOCK=drop)
    states = [listing.values["availability"] for listing in work.listings()]
    assert (len(states), states.count("in stock"), figure(summary, "Out of stock")) == (stored, 22, 11)
    assert "Complete" in summary
