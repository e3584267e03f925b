import csv
import io
import json

import pytest
from openpyxl import load_workbook

from olera_scrapy.store import search
from olera_scrapy.store.database import Database
from tests.support.serving import serving

DUNE = {"title": "Dune", "author": "Frank Herbert", "isbn": "9780441172719", "publisher": "Ace"}
EMMA = {"title": "Emma", "author": "Jane Austen", "publisher": "Penguin", "price": "£4.00"}


def many(count):
    return [{"title": f"Almanac {number}", "author": f"Ann Writer{number}"} for number in range(count)]


def test_a_book_is_one_entry_with_each_shops_price_and_link(db_url, tmp_path):
    with serving(db_url, tmp_path) as app:
        assert app.get("/").texts(".empty h2") == ["No books yet"]
        app.store("a.example", DUNE | {"price": "$9.99", "url": "https://a.example/dune"}, EMMA)
        app.store("b.example", DUNE | {"price": "$7.50", "url": "https://b.example/1"})
        found = app.get("/?title=dune&author=herbert")
    assert found.texts(".entry h2") == ["Dune"]
    assert found.texts(".offer") == ["b.example Cheapest 7.50 USD", "a.example 9.99 USD"]
    assert [link.get("href") for link in found.select(".offer a")] == [
        "https://b.example/1",
        "https://a.example/dune",
    ]


@pytest.mark.parametrize(("other_price", "marked"), [("$7.50", ["b.example"]), ("£7.50", [])])
def test_the_cheapest_offer_is_marked_only_within_one_currency(app, other_price, marked):
    app.store("a.example", DUNE | {"price": "$9.99"})
    app.store("b.example", DUNE | {"price": other_price})
    assert app.get("/").texts(".cheapest .shop") == marked


def test_each_box_searches_its_own_field(app):
    app.store("a.example", DUNE, EMMA)
    assert [box.get("name") for box in app.get("/").select("input[type=search]")] == [
        *("keyword", "title", "author", "isbn", "publisher")
    ]
    asked = {
        "title=emma": ["Emma"],
        "title=austen": [],
        "author=austen": ["Emma"],
        "isbn=0-441-17271-7": ["Dune"],
        "publisher=ace": ["Dune"],
        "keyword=herbert+dune": ["Dune"],
        "title=&author=&utm=x": ["Dune", "Emma"],
    }
    assert {query: sorted(app.get(f"/?{query}").texts(".entry h2")) for query in asked} == asked


def test_sources_say_who_backs_each_value_and_who_differs(app):
    for site, publisher in [("a.example", "Ace"), ("b.example", "Ace"), ("c.example", "Chilton")]:
        app.store(site, DUNE | {"publisher": publisher})
    cells = app.get("/").texts(".sources tbody :is(th, td)")
    assert cells[cells.index("Publisher") :] == [
        *("Publisher", "Ace", "a.example, b.example", "Chilton", "c.example (not used)")
    ]


def test_next_links_lead_through_every_result_once(app):
    app.store("a.example", *many(45), EMMA)
    seen, links = [], ["/?title=almanac"]
    while links:
        page = app.get(links[0])
        seen.append(page.texts(".entry h2"))
        links = [link.get("href") for link in page.select("[rel=next]")]
    assert [len(titles) for titles in seen] == [20, 20, 5]
    assert {title for titles in seen for title in titles} == {book["title"] for book in many(45)}
    assert app.get("/?title=almanac&page=9").texts(".empty h2") == ["The results end before this page"]


@pytest.mark.parametrize(
    "query",
    [
        "page=-1",
        "page=x",
        f"page={'9' * 5000}",
        "title=%22*(%00",
        "isbn=%ff",
        "only.site=%00&sort=x&price.in=%00&price.to=0",
    ],
)
def test_odd_queries_get_a_page(app, query):
    app.store("a.example", DUNE)
    assert app.get(f"/?{query}").status == 200


def test_what_is_out_of_stock_is_counted_and_shown_on_request(app):
    app.store("a.example", DUNE | {"availability": "Sold out"})
    without = app.get("/?title=dune")
    assert without.texts(".entry") == []
    [link] = without.select(".empty a")
    assert link.text.startswith("Show 1 ")
    assert app.get(link.get("href")).texts(".offer.unavailable") == ["a.example out of stock"]


def test_exports_hold_the_whole_result_and_nothing_else(app):
    app.store("a.example", *many(230), EMMA)
    links = [link.get("href") for link in app.get("/?title=almanac&page=2").select(".exports a")]
    as_csv, as_xlsx, as_jsonl, *for_libraries = (app.get(link) for link in links)
    assert [each.body.count(b"Almanac 229") for each in for_libraries] == [1, 1, 1, 1]
    wanted = sorted(book["title"] for book in many(230))
    assert (
        sorted(row["title"] for row in csv.DictReader(io.StringIO(as_csv.body.decode("utf-8-sig")))) == wanted
    )
    assert sorted(json.loads(line)["title"] for line in as_jsonl.text.splitlines()) == wanted
    assert sorted(row[0] for row in list(load_workbook(io.BytesIO(as_xlsx.body)).active.values)[1:]) == wanted
    assert app.get("/export.pdf").status == 404


def test_search_answers_while_a_crawl_holds_the_write_lock(app):
    app.store("a.example", DUNE)
    with Database.open(app.db) as database, database.write():
        assert app.get("/?title=dune").texts(".entry h2") == ["Dune"]


def link_to(page, selector, text):
    [link] = [it for it in page.select(selector) if " ".join(it.text_content().split()).startswith(text)]
    return link.get("href")


def exported(app, link):
    return [json.loads(line)["title"] for line in app.get(link).text.splitlines()]


def test_near_matches_are_marked_and_exported_only_on_request(app):
    app.store("a.example", DUNE, {"title": "Dunes of Namibia"})
    page = app.get("/?keyword=dune")
    assert page.texts("[role=status]") == ["1 book and 1 near match"]
    assert page.texts(".near ~ .entry h2") == ["Dunes of Namibia"]
    exact, both = (it.get("href") for it in page.select(".exports a[href*=jsonl]"))
    assert (exported(app, exact), exported(app, both)) == (["Dune"], ["Dune", "Dunes of Namibia"])
    mistyped = app.get("/?author=hebrert")
    assert mistyped.texts(".meant") == ["Did you mean herbert?"]
    assert app.get(link_to(mistyped, ".meant a", "herbert")).texts("[role=status]") == ["1 book"]
    assert exported(app, "/export.jsonl?author=hebrert") == []


def test_an_authors_link_leads_to_that_persons_books(app):
    app.store("a.example", DUNE, {"title": "Letters", "author": "Frank Harris; Herbert Read"})
    link = link_to(app.get("/"), ".creators a", "Frank Herbert")
    assert app.get(link).texts(".entry h2") == ["Dune"]


def test_links_narrow_and_sort_and_exports_follow(app):
    app.store("a.example", DUNE | {"price": "£9.00"}, EMMA)
    app.store("b.example", {"title": "Ubik", "publisher": "Ace", "price": "£1.00"})
    page = app.get("/")
    assert page.texts("#by-group li") == ["Ace 2", "Penguin 1"]
    page = app.get(link_to(page, "#by-site a", "a.example"))
    assert (page.texts("#by-site li"), page.texts("#by-group li")) == (
        ["a.example 2", "b.example 1"],
        ["Ace 1", "Penguin 1"],
    )
    page = app.get(link_to(page, ".sorts a", "Lowest price"))
    assert page.texts(".entry h2") == exported(app, link_to(page, ".exports a", "JSON")) == ["Emma", "Dune"]
    page = app.get(link_to(page, ".chosen a", "Remove Site: a.example"))
    assert page.texts(".entry h2") == ["Ubik", "Emma", "Dune"]
    assert app.get("/?only.site=b.example&price.from=5").texts(".chosen a") == [
        *("Remove Site: b.example", "Remove Price: from 5")
    ]


def test_a_bound_that_is_no_number_is_named(app):
    app.store("a.example", DUNE)
    page = app.get("/?price.to=cheap")
    assert (page.status, page.texts("[role=alert]")[0][:20]) == (400, "'cheap' is no price.")
    assert app.get("/export.csv?year.from=x").status == 400


def test_the_count_goes_on_where_the_released_search_stops_and_the_last_page_works(app, monkeypatch):
    monkeypatch.setattr(search, "MOST_COUNTED", 10)
    app.store("a.example", *many(130))
    page = app.get("/?title=almanac")
    assert page.texts("[role=status] strong") == ["130 books"]
    assert len(app.get(link_to(page, ".pager a", "7")).texts(".entry")) == 10


def test_the_empty_pages_command_names_this_database(app):
    assert f"--db {app.db}" in app.get("/").texts(".empty pre")[0]


def test_an_isbn_that_cannot_be_right_is_named(app):
    app.store("a.example", DUNE)
    wrong = ["isbn=12345", "keyword=978-0-441-17271-8", "keyword=ISBN+044117271"]
    for query in [*wrong, "isbn=9780441172696", "keyword=1984", "keyword=order+1234567890"]:
        assert ("no valid ISBN" in app.get(f"/?{query}").texts(".empty")[0]) == (query in wrong), query
