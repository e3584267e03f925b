import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from olera_scrapy.store.database import Database
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.ledger import Entry, Ledger, Result
from olera_scrapy.store.sites import KnownForm, SiteMemory
from olera_scrapy.web.plot import plot_of

SITE = "shop.example:8080"


def join(database):
    return Job(database, SITE, f"http://{SITE}/", 600)


def answer(job, word, keys, new):
    ledger, entry = Ledger(job), Entry("form", (("a", word),), 1)
    ledger.lease(entry)
    with job.database.write() as connection:
        ledger.finish(connection, entry, Result("results" if keys else "no-results", keys), new, 1)


def test_a_sites_page_tells_how_its_crawl_went(app):
    with Database.open(app.db) as database:
        job = join(database)
        form = KnownForm("form", f"http://{SITE}/find", "post", "/go", [("a", "Written by", "author")])
        SiteMemory(database, SITE).keep_forms([form])
        for word, keys, new in [("sea", [1], 1), ("the", [1, 2, 3, 4], 3), ("zzz", [], 0), ("a", [2], 0)]:
            answer(job, word, keys, new)
        job.heartbeat({}, coverage=0.8, health="repaired")
        job.end({"requests": 7}, "budget", "The request budget is spent.", pass_finished=False)
    [link] = app.get("/sites").select("tbody a")
    page = app.get(link.get("href"))
    assert page.texts(".figures strong") == ["0", "0", "0", "0", "80%", "7", "75%", "0"]
    assert page.texts("#why")[0].startswith("The request budget is spent.")
    assert page.texts("#forms td") == ["Written by", "a", "author"]
    assert page.texts("#queries td")[:6] == ["author the", "1", "3", "author sea", "1", "1"]
    assert page.texts("#health .badge") == ["Repaired"]
    assert page.texts("#to-studio") == ["Review the repair"]
    assert page.select("polyline")[0].get("points") == "0.0,100.0 25.0,75.0 50.0,0.0 75.0,0.0 100.0,0.0"


def test_a_site_that_was_only_looked_up_shows_its_look_up(app):
    app.store(SITE, {"title": "Dune"})
    with Database.open(app.db) as database:
        job = Job(database, SITE, f"http://{SITE}/", 600, look_up=True)
        job.end({}, "answered", "Answered.", pass_finished=True)
    [link] = app.get("/sites").select("tbody th a")
    assert app.get(link.get("href")).texts("#why")[0].startswith("Answered.")


def test_an_imported_source_has_a_page_whatever_its_name(app):
    app.store("lists/2024 #1?", {"title": "Dune"})
    [link] = app.get("/sites").select("tbody th a")
    page = app.get(link.get("href"))
    assert (page.texts("h1"), page.texts(".figures strong")) == (["lists/2024 #1?"], ["1", "1", "0", "0"])
    assert app.get("/sites/unknown").status == 404


@pytest.mark.slow
def test_the_page_follows_a_crawl_without_a_reload(app, tab):
    with Database.open(app.db) as database:
        job = join(database)
        tab.goto(f"{app.url}/sites/{SITE}")
        expect(tab.locator("#state")).to_have_text("Crawling")
        tab.locator("#why a").focus()
        answer(job, "sea", [1, 2], 2)
        job.end({"requests": 3}, "complete", "Complete.", pass_finished=True)
    expect(tab.locator("#state")).to_have_text("Finished", timeout=30_000)
    expect(tab.locator("#queries")).to_contain_text("sea")
    expect(tab.locator("#why a")).to_be_focused()


@given(st.lists(st.tuples(st.integers(0, 10**9), st.integers(0, 10**9)), min_size=1))
def test_a_plot_holds_all_its_points_under_a_few_ticks(points):
    plot = plot_of(points)
    assert all(0 <= float(value) <= 100 for point in plot.line.split() for value in point.split(","))
    assert 2 <= len(plot.x_ticks) <= 6
    assert 2 <= len(plot.y_ticks) <= 6
