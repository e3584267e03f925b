"""Shops whose pages get their records as JSON: the crawl learns the request, and goes on without the browser."""

import json
import secrets

import pytest

from tests.crawl.test_browser import BOX, ScriptShop, drawn
from tests.support.crawling import figure
from tests.support.shop import Answer, Shop, cards

pytestmark = pytest.mark.slow

CARD = """const card = b => `<li class=hit><h2>${b.n}</h2><p>by ${b.w.join(", ")}</p><p>Publisher: ${b.h}</p>
  <p>ISBN: ${b.c}</p><b>$${(b.p / 100).toFixed(2)}</b></li>`;"""
DRAW = """
async function show(page) {
  const found = await ask(page);
  out.innerHTML = !found.rows.length ? "<p>No results found.</p>" : `<ul>${found.rows.map(card).join("")}</ul>`
    + (found.left ? `<button onclick="show(${page + 1})">Next</button>` : "");
}"""
ASK = """const ask = async page =>
  (await fetch("/api?" + new URLSearchParams({wort: box.value, blatt: page, ...window.extra}))).json();"""


def as_json(data, status=200):
    return Answer(json.dumps(data), status, {"Content-Type": "application/json"})


class JsonShop(ScriptShop):
    """Neither its keys nor its parameters say what they are."""

    def __init__(self, app=None, books=35, **habits):
        super().__init__(app or drawn(BOX, CARD + ASK + DRAW), books, **habits)

    def row(self, book):
        cents = round(float(book["price"]) * 100)
        return {
            "n": book["title"],
            "w": book["author"],
            "h": book["publisher"],
            "c": book["isbn"],
            "p": cents,
        }

    def window(self, words, start):
        hits = self.hits({"q": words})[: self.cap]
        rows = list(map(self.row, hits[start : start + self.page_size]))
        return {"rows": rows, "left": max(len(hits) - start - self.page_size, 0)}

    def api(self, call):
        start = (int(call.fields["blatt"]) - 1) * self.page_size
        return as_json(self.window(call.fields.get("wort", ""), start))


def harvested(work, shop, **settings):
    summary = work.crawl(shop.url, **settings)
    assert "JSON API" in summary, summary
    assert work.isbns() == shop.isbns, summary
    return summary


def test_the_page_names_the_fields_and_a_later_run_needs_no_browser(work, serve, chromium):
    shop = serve(JsonShop())
    assert figure(harvested(work, shop), "Requests") == len(shop.calls)
    first = next(one.values for one in work.listings() if one.values["isbn"] == shop.books[0]["isbn"])
    assert first == {name: value for name, value in shop.books[0].items() if name != "id"} | {
        "currency": "USD"
    }
    shop.calls.clear()
    shop.books.pop()
    assert "Complete" in work.crawl(shop.url, OLERA_BROWSER=0)
    assert set(shop.paths) == {"/robots.txt", "/api"}
    assert sum(listing.gone for listing in work.listings()) == 1


class KeyShop(JsonShop):
    """Each view of the page has a key of its own, which serves twelve requests. A blank query lists nothing."""

    def __init__(self):
        super().__init__(books=30, blank=False)
        self.uses = {}

    def form(self, call):
        self.uses[key := f"k1{secrets.token_hex(8)}"] = 0
        report = "onclick = () => fetch('/log', {method: 'POST', body: box.value});"
        return drawn(BOX, f"window.extra = {{z: '{key}'}};{report}{CARD}{ASK}{DRAW}")

    def api(self, call):
        self.uses[call.fields["z"]] += 1
        return super().api(call) if self.uses[call.fields["z"]] <= 12 else as_json({"error": "expired"}, 403)


def test_a_key_is_read_again_when_it_expires_and_on_each_run_and_is_kept_nowhere(work, serve, chromium):
    shop = serve(KeyShop())
    output = work.crawl(shop.url, OLERA_MAX_REQUESTS=15, LOG_LEVEL="DEBUG")
    assert len(shop.uses) == 1
    output += harvested(work, shop, LOG_LEVEL="DEBUG", OLERA_MAX_REQUESTS=45)
    assert len(shop.uses) > 2
    assert "Failed" not in output
    assert "z=__secret__" in output
    kept = b"".join(path.read_bytes() for path in work.folder.rglob("*") if path.is_file()) + output.encode()
    assert [key for key in shop.uses if key.encode() in kept] == []
    assert shop.paths.count("/log") < len(shop.searches) / 2


class MoreShop(JsonShop):
    """No search. The first page is HTML, and "Load more" goes by an offset."""

    def form(self, call):
        script = """let at = 10; async function more() {
          const found = await (await fetch("/api?ab=" + at)).json();
          at += 10; document.querySelector("main ul").innerHTML += found.rows.map(card).join("");
          button.hidden = !found.left}"""
        button = '<button id="button" onclick="more()">Load more</button>'
        return f"{cards(self.books[:10])}{button}<script>{CARD}{script}</script>"

    def api(self, call):
        return as_json(self.window("", int(call.fields["ab"])))


class ScrollShop(JsonShop):
    """No search. GraphQL with a cursor, and links that the script makes of ids."""

    def form(self, call):
        script = """let mark = null; async function more() {
          const body = JSON.stringify({query: "query($m: String) {books(m: $m) {id n w}}", variables: {m: mark}});
          const found = (await (await fetch("/api", {method: "POST", body})).json()).data;
          mark = found.mark;
          out.innerHTML += found.rows.map(b => `<div class=book style="height: 200px"><h3><a href="/book/${b.id}">${b.n}
            </a></h3><span class=author>by ${b.w.join(", ")}</span></div>`).join("")}
          onscroll = () => mark && more(); more()"""
        return drawn('<div id="out"></div>', script)

    def row(self, book):
        return {"id": book["id"], "n": book["title"], "w": book["author"]}

    def api(self, call):
        mark = json.loads("=".join(next(iter(call.fields.items()))).rstrip("="))["variables"].get("m")
        found = self.window("", start := int((mark or "x0")[1:]))
        return as_json({"data": {"rows": found["rows"], "mark": f"x{start + 10}" if found["left"] else None}})


class LocalShop(JsonShop):
    """It fetches all books once, and searches them as one types."""

    def form(self, call):
        script = """fetch("/api").then(got => got.json()).then(all => box.oninput = () => out.innerHTML =
          `<ul>${all.filter(b => b.n.toLowerCase().includes(box.value)).slice(0, 8).map(card).join("")}</ul>`)"""
        return drawn('<input id="box" type="search" placeholder="Search"><div id="out"></div>', CARD + script)

    def api(self, call):
        return as_json(list(map(self.row, self.books)))


class ShellShop(JsonShop):
    """A plain form, whose answer is only the script that fetches the results."""

    def form(self, call):
        return Shop.form(self, call) + "<script>var seen = 1</script>"

    def search(self, call):
        start = ';const box = {value: new URLSearchParams(location.search).get("q")}; show(1)'
        return Answer(self.frame(drawn('<div id="out"></div>', CARD + ASK + DRAW + start)))


class IndexShop(JsonShop):
    """It fetches its index on the first key. Only that has the ISBN, inside a hit, and the day of the post."""

    def form(self, call):
        script = """let all; box.oninput = async () => {all = all || await (await fetch("/api")).json();
          const found = all.map(hit => hit.doc).filter(b => box.value && b.title.toLowerCase().includes(box.value));
          out.innerHTML = found.slice(0, 8).map(b => `<div class=book><h3>${b.title}</h3>
            <span class=author>by ${b.authors.join(", ")}</span></div>`).join("")}"""
        return drawn('<input id="box" type="search" placeholder="Search"><div id="out"></div>', script)

    def api(self, call):
        rows = (
            {
                "title": one["title"],
                "authors": one["author"],
                "ean": one["isbn"],
                "date": f"2024-03-{n % 9 + 10}",
            }
            for n, one in enumerate(self.books)
        )
        return as_json([{"doc": row, "score": 1} for row in rows])


def test_an_index_that_is_fetched_late_adds_the_isbn_and_not_the_day_of_the_post(work, serve, chromium):
    harvested(work, serve(IndexShop()))
    assert not any("published" in listing.values for listing in work.listings())


@pytest.mark.parametrize("kind", [MoreShop, ScrollShop, LocalShop, ShellShop])
def test_other_ways_to_draw_a_list(work, serve, chromium, kind):
    harvested(work, serve(kind()))


class RoutedShop(JsonShop):
    """No search. Each page of its list has an address, and the third has the most JSON."""

    def form(self, call):
        script = """const page = +new URLSearchParams(location.search).get("page") || 1;
          fetch("/api?page=" + page).then(answer => answer.json()).then(found => out.innerHTML =
            `<ul>${found.rows.map(card).join("")}</ul>`
            + (found.left ? `<a href="/?page=${page + 1}">Next</a>` : ""))"""
        return f'<div id="out"></div><script>{CARD}{script}</script>'

    def api(self, call):
        page = max(int(call.fields["page"]), 1)
        return as_json(self.window("", (page - 1) * self.page_size) | {"note": "x" * 999 * (page == 3)})


@pytest.mark.parametrize("start", ["", "?page=2"])
def test_a_list_whose_pages_have_addresses_is_read_from_its_first(work, serve, chromium, start):
    shop = serve(RoutedShop())
    assert "JSON API" in work.crawl(shop.url + start)
    assert work.isbns() == shop.isbns


class SignedShop(JsonShop):
    def api(self, call):
        is_signed = (
            int(call.fields["s"]) == sum(map(ord, call.fields["wort"])) + int(call.fields["blatt"]) * 3
        )
        return super().api(call) if is_signed else as_json({"rows": [], "left": 0})


def test_a_request_that_cannot_be_made_without_the_page_stays_in_the_browser(work, serve, chromium):
    ask = ASK.replace(
        "...window.extra", "s: [...box.value].reduce((sum, c) => sum + c.charCodeAt(), 0) + page * 3"
    )
    shop = serve(SignedShop(drawn(BOX, CARD + ask + DRAW), books=25))
    summary = work.crawl(shop.url)
    assert "Search form" in summary
    assert "is not replaced by its request" in summary
    assert work.isbns() == shop.isbns
