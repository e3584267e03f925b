"""What the site pages and a book's page say of passes, offers and prices over time."""

import time
from pathlib import Path

import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.store.database import Database
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.ledger import Entry, Ledger
from olera_scrapy.store.repository import Listing, Repository
from tests.support.serving import serving

SHOP = "antiquarian-books.example:8080"
DUNE = {"title": "Dune", "author": "Frank Herbert", "isbn": "9780441172719"}
DAY = 86_400
MARCH_1 = 1_772_366_400  # 2026, at noon


def stock(count, price=5):
    return [{"title": f"Almanac {n}", "author": f"Ann Writer{n}", "price": f"${price}"} for n in range(count)]


@pytest.fixture
def crawl(monkeypatch):
    """Stores one pass as a crawl would, on the given day of March."""

    def run(app, day, records, reason="complete", *, site=SHOP, failures=(), counts=None):
        domain = load_domain()
        with monkeypatch.context() as patch, Database.open(app.db) as database:
            patch.setattr(time, "time", lambda: MARCH_1 + (day - 1) * DAY)
            job, repository = Job(database, site, f"http://{site}/", 600), Repository(database)
            with database.write() as connection:
                listings = [Listing(site, each, normalise(each, domain)) for each in records]
                repository.add(connection, listings, since=job.pass_started)
                if reason == "complete":
                    repository.mark_gone(connection, site, job.pass_started)
            for url in failures:
                Ledger(job).lease(entry := Entry(url=url))
                Ledger(job).fail(entry, f"{url}: HTTP 500")
            job.heartbeat({}, health="ok")
            job.end(counts or {}, reason, reason, pass_finished=reason == "complete")

    return run


def test_live_new_repriced_and_gone_are_shown_apart_with_the_day_of_the_pass(db_url, tmp_path, crawl):
    with serving(db_url, tmp_path) as app:
        crawl(app, 1, stock(10))
        crawl(app, 8, [*stock(2, price=4), *stock(7)[2:], DUNE])
        listed, page = app.get("/sites"), app.get(f"/sites/{SHOP}")
        repriced, gone = (app.get(f"/sites/{SHOP}?changes={kind}") for kind in ("price", "gone"))
    assert listed.texts("tbody .figure") == ["8", "1", "2", "3", "0"]
    assert page.texts(".figures strong")[:4] == ["8", "1", "2", "3"]
    assert "2026-03-08" in listed.texts(".pass")[0]
    assert "Pass 2 began 2026-03-08" in page.texts("#why")[0]
    assert repriced.texts("#changes td")[:3] == ["Almanac 0", "5.00 USD", "4.00 USD"]
    assert gone.texts("#changes a") == ["Almanac 7", "Almanac 8", "Almanac 9"]


def test_changes_come_in_pages(app, crawl):
    crawl(app, 1, stock(51))
    [following] = app.get(f"/sites/{SHOP}?changes=new").select("[rel=next]")
    last = app.get(f"/sites/{SHOP}{following.get('href')}")
    assert (last.texts("#changes a"), last.select("[rel=next]")) == (["Almanac 50"], [])
    assert app.get(f"/sites/{SHOP}?changes=other").status == 404


def test_prices_that_a_failed_crawl_did_not_get_to_are_marked_stale(db_url, tmp_path, crawl):
    with serving(db_url, tmp_path) as app:
        crawl(app, 1, stock(3))
        assert app.get("/").select(".offer .warn") == []
        crawl(app, 8, stock(1), "unreachable")
        assert app.get("/").texts(".offer .warn") == ["Stale: 2026-03-01"] * 2
        assert app.get("/sites").texts(".pass .warn") == ["2 stale"]
        assert "2 of the live listings" in app.get(f"/sites/{SHOP}").texts("#findings")[0]
        crawl(app, 9, stock(3))
        assert app.get("/").select(".offer .warn") == []


def test_all_failed_pages_have_a_place_of_their_own(app, crawl):
    urls = [f"http://{SHOP}/book/{number}" for number in range(12)]
    crawl(app, 1, stock(1), "incomplete", failures=urls)
    page = app.get(f"/sites/{SHOP}")
    assert page.texts("#failed:not([hidden]) li") == [f"{url}: HTTP 500" for url in urls]
    assert "HTTP 500" not in page.texts("#health")[0]


def test_a_pass_that_got_no_page_does_not_say_that_the_rule_fits(app, crawl):
    crawl(app, 1, [], "incomplete", failures=[f"http://{SHOP}/"])
    page = app.get(f"/sites/{SHOP}")
    assert page.texts("#health .badge") == app.get("/sites").texts(".rule") == ["Not tried"]
    assert page.select("#growth[hidden]")


def test_a_site_that_is_not_searched_names_its_way_in_and_shows_no_forms(app, crawl):
    crawl(app, 1, stock(1), counts={"way/oai": 1})
    page = app.get(f"/sites/{SHOP}")
    assert "OAI-PMH, from" in page.texts("#why")[0]
    assert len(page.select("#forms[hidden], #queries[hidden]")) == 2


def test_a_site_with_a_harvest_and_a_look_up_is_listed_once(app, crawl):
    crawl(app, 1, stock(1))
    with Database.open(app.db) as database:
        Job(database, SHOP, f"http://{SHOP}/", 600, look_up=True).end(
            {}, "answered", "Answered.", pass_finished=True
        )
    assert app.get("/sites").texts("tbody th") == [SHOP]
    [link] = app.get(f"/sites/{SHOP}").select("#findings a")
    assert app.get(link.get("href")).texts("#why")[0].startswith("Answered. Look-up 1")


def test_a_books_page_has_all_offers_their_days_and_a_plot_of_their_prices(db_url, tmp_path, crawl):
    with serving(db_url, tmp_path) as app:
        crawl(app, 1, [DUNE | {"price": "$10"}], site="a.example")
        crawl(app, 3, [DUNE | {"price": "$5"}], site="a.example")
        crawl(app, 5, [DUNE | {"price": "$5"}], site="a.example")
        for day, records in enumerate([[DUNE | {"price": "$8"}], stock(1), [DUNE | {"price": "$8"}]], 2):
            crawl(app, day, records, site="b.example")
        crawl(app, 5, [DUNE | {"price": "£1"}], site="c.example")
        [link] = app.get("/?title=dune").select(".entry h2 a")
        page = app.get(link.get("href"))
        assert app.get("/book/999").status == app.get(f"/book/{10**30}").status == 404
    cells = page.texts("#offers td")
    assert cells[:3] == ["a.example", "5.00 USD", "Cheapest in USD"]
    assert [cell[:10] for cell in cells[3:5]] == ["2026-03-01", "2026-03-05"]
    assert page.texts(".prices h2") == ["Prices in USD", "Prices in GBP"]
    lines = [line.get("d") for line in page.select(".plot path")]
    assert lines[:2] == ["M0.0,0.0 H50.0 L50.0,50.0 H100.0", "M25.0,20.0 H50.0 M75.0,20.0 H75.0"]
    assert sorted(page.texts("#history td:nth-child(3)")) == ["Back", "Gone", "New", "New", "New", "Repriced"]


def test_the_empty_pages_command_fills_this_database(app):
    for path in ("/", "/sites"):
        assert f"--db {app.db} --rules {app.rules}" in app.get(path).texts(".empty pre")[0]


def test_a_database_that_is_deleted_and_made_anew_is_noticed(app):
    app.store("old.example", DUNE)
    assert app.get("/sites").texts("tbody th") == ["old.example"]
    Path(app.db).unlink()
    assert app.get("/sites").texts(".empty h2") == ["No sites yet"]
    assert not Path(app.db).exists()
    app.store("new.example", DUNE)
    assert app.get("/sites").texts("tbody th") == ["new.example"]


@pytest.mark.slow
def test_on_a_phone_names_stay_whole_and_nothing_scrolls_sideways(app, tab, crawl):
    crawl(
        app,
        1,
        [DUNE | {"price": "$10", "seller": "Second Shelf Books"}],
        "incomplete",
        failures=[f"http://{SHOP}/{'x' * 200}"],
    )
    crawl(app, 2, [DUNE | {"price": "$9"}], site="b.example")
    tab.set_viewport_size({"width": 360, "height": 700})
    for path in ("/book/1", f"/sites/{SHOP}", f"/sites/{SHOP}?changes=new", "/sites"):
        tab.goto(app.url + path)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, path
    assert tab.locator("tbody th a").first.evaluate("link => link.getClientRects().length") == 1
