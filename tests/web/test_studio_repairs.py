"""A repair under review in the studio."""

import re
from dataclasses import replace

import pytest

from olera_scrapy import Page, learn
from olera_scrapy.harvest.rulebook import Rulebook
from olera_scrapy.store.database import Database
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.repository import Repository
from tests.support.markets import MARKETS, stock
from tests.support.studio import REPAIRED_BOOKS, SITE, Draft, lossy_repair


def stored(app):
    with Database.open(app.db) as database:
        repository = Repository(database)
        return [it.values.get("price") for it in repository.listings(SITE)], repository.pending_repair(SITE)


@pytest.fixture
def draft(app):
    lossy_repair(app)
    return Draft(app, rule="shop")


def test_it_opens_on_the_lost_fields_and_on_records_before_and_after(draft):
    [part], book = draft.view["repair"], REPAIRED_BOOKS[0]
    changes = [(it["name"], it["change"]) for it in part["fields"]]
    assert changes == [("author", "lost"), ("title", "kept"), ("isbn", "kept")]
    assert [(it["author"], it["price"]) for it in part["before"]] == [(book["author"], ["1.00"])]
    assert part["after"][0] == {"title": [book["title"]], "isbn": [book["isbn"]]}


def test_a_field_that_the_rule_never_found_is_not_lost(app):
    html = MARKETS["sellers_alone"](stock(6))
    old, new = (learn([Page(it)]) for it in (html, re.sub(r"<(/?)h\d", r"<\1h6", html)))
    assert old.results.profiles["list_price"].fill == 0
    old.save(app.rules / "shop.toml")
    rulebook = Rulebook(app.rules)
    rulebook.save_repair(rulebook.load("shop"), new)
    [part] = Draft(app, rule="shop").view["repair"]
    assert {"price", "list_price"} & {it["name"] for it in part["fields"]} == {"price"}


def test_rejecting_takes_back_what_it_stored_and_leaves_the_rule(app, draft):
    text = (app.rules / "shop.toml").read_text()
    assert stored(app)[0] == ["2.00", "2.00"]
    view = draft.do("reject")
    assert "2 listings" in view["notice"]
    assert stored(app) == (["1.00"], None)
    assert [path.read_text() for path in app.rules.iterdir()] == [text]
    assert (view["repairWaits"], view["canUndo"], view["diff"]) == (False, False, [])
    assert "nothing to reject" in draft.ask("reject").text


def test_accepting_keeps_what_it_stored(app, draft):
    assert set(draft.saved().results.fields) == {"title", "isbn"}
    assert stored(app) == (["2.00", "2.00"], None)


def test_it_is_not_rejected_while_a_crawl_uses_it(app, draft):
    with Database.open(app.db) as database:
        Job(database, SITE, f"http://{SITE}/", 1)
        assert "Stop it first" in draft.ask("reject").text
    assert Rulebook(app.rules).load("shop").repair


@pytest.mark.parametrize("fate", ["deleted", "replaced"])
def test_one_that_waits_no_longer_is_neither_accepted_nor_rejected_from_an_open_tab(app, draft, fate):
    site = (rulebook := Rulebook(app.rules)).load("shop")
    rulebook.remove_repair("shop")
    if fate == "replaced":
        rulebook.save_repair(site, replace(site.repair, detail=site.rule.results))
    for reply in (draft.ask("save", name="shop", start="", overwrite=True), draft.ask("reject")):
        assert (reply.status, "waits no longer" in reply.text) == (410, True)
    assert (rulebook.load("shop").rule, stored(app)[0]) == (site.rule, ["2.00", "2.00"])
