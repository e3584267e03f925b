"""The commands on JSON and XML: saved, and live behind a way that is no search."""

import json
from dataclasses import replace

import pytest

from olera_scrapy.wrapper import Way, load_rule
from tests.support.api import Api, as_json, next_link
from tests.support.documents import BOOKS, SHAPES
from tests.support.processes import olera, olera_process
from tests.support.serving import serving
from tests.support.shop import Answer, cards, make_books


def records(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def negotiating(api, call):
    if "json" in call.headers["Accept"].partition(",")[0]:
        return as_json(next_link(api, call), Vary="Accept")
    return Answer("<h1>Book List</h1>", headers={"Vary": "Accept", "Allow": "GET"})


@pytest.mark.parametrize("example", [[], ["--field", f"title={BOOKS[0].title}", "--field", "price=$7.99"]])
@pytest.mark.parametrize("shape", ["nested objects", "XML"])
def test_a_saved_document_is_learned_shown_extracted_and_checked(tmp_path, monkeypatch, shape, example):
    monkeypatch.chdir(tmp_path)
    document = SHAPES[shape][0](BOOKS)
    (tmp_path / "books").write_text(document if isinstance(document, str) else json.dumps(document))
    assert "Found 12 records" in olera("learn", "books", "-o", "rules/shop.toml", *example).stdout
    assert "Records at " in olera("show", "rules/shop.toml", "books").stdout
    done = olera("extract", "rules/shop.toml", "books")
    assert [(it["title"], it["price"]) for it in records(done)] == [(b.title, b.price) for b in BOOKS]
    assert "fits the page tried" in olera("check", "shop", "books", "--rules", "rules").stdout

    (tmp_path / "broken").write_text('{"results": [{"title": "Em')
    done = olera("extract", "rules/shop.toml", "broken", "books", status=1)
    assert done.stderr.startswith("Error: broken is not JSON")
    assert len(records(done)) == 12


def test_the_evidence_is_shown_and_a_block_is_refused(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(SHAPES["nested objects"][0](BOOKS)))
    told = olera("learn", "a.json", "-o", "a.toml", "--explain", "author", cwd=tmp_path).stdout
    assert "author is read from data at json/results/authors/(firstName + lastName)." in told
    assert "like a person" in told
    done = olera("learn", "a.json", "-o", "a.toml", "--enclose", "li", cwd=tmp_path, status=1)
    assert "JSON has no block to enclose" in done.stderr
    (tmp_path / "a.json").write_text("")
    assert "a.json is empty" in olera("learn", "a.json", "-o", "a.toml", cwd=tmp_path, status=1).stderr


def test_a_server_that_negotiates_is_asked_for_json_and_the_taught_rule_crawls(work, serve):
    api, rule = serve(Api(negotiating)), work.rules / "shop.toml"
    olera("learn", api.start, "-o", rule, *(f"--field={it}={api.books[0][it]}" for it in ("title", "isbn")))
    assert [it["isbn"] for it in records(olera("extract", rule, api.start))] == [
        book["isbn"] for book in api.books[:10]
    ]
    work.crawl("shop")
    assert work.isbns() == api.isbns


def test_learning_again_keeps_the_way_in_unless_it_leads_to_other_pages(tmp_path):
    rule, url = tmp_path / "shop.toml", "https://shop.example/api/books"
    (tmp_path / "a.json").write_text(json.dumps(SHAPES["HAL"][0](BOOKS)))
    (tmp_path / "a.html").write_text(cards(make_books(8)))
    olera("learn", tmp_path / "a.json", "-o", rule, "--url", url)
    way = Way("json", url, "It is there.", {"records": "/results"})
    replace(load_rule(rule), way=way, allow_hosts=("search.example",)).save(rule)
    for page, kept in (("a.json", way), ("a.html", None)):
        told = olera("learn", tmp_path / page, "-o", rule, "--url", url).stdout
        assert (load_rule(rule).way, load_rule(rule).allow_hosts) == (kept, ("search.example",))
        assert ("[source]" in told) == (kept is None)


def test_a_live_api_is_checked_shown_in_the_app_and_repaired(work, serve):
    def renamed(api, call):
        return json.loads(json.dumps(next_link(api, call)).replace('"title"', '"name"'))

    def check(status):
        arguments = ("check", api.start, "--db", work.db, "--rules", work.rules, "-s", "DOWNLOAD_DELAY=0")
        return olera_process(*arguments, "-s", "AUTOTHROTTLE_ENABLED=0", status=status).stdout

    api = serve(Api(next_link))
    work.crawl(api.start)
    before, site = work.books(), work.report().site
    assert "the rule fits all" in check(0)

    with serving(work.db, work.rules) as app:
        assert app.get(f"/sites/{site}").status == 200
        draft = f"/studio/drafts/{app.post('/studio/drafts', {'site': site}).json()['id']}"
        assert app.post(f"{draft}/view", {"part": "results"}).json()["pages"]
        saved = app.post(f"{draft}/save", {"part": "results", "name": "copy", "start": api.start})
        assert saved.status == 200, saved.text
    assert load_rule(work.rules / "copy.toml").way.kind == "json"
    (work.rules / "copy.toml").unlink()

    api.style = renamed
    assert "the page gives title as" in check(3)
    assert "The rule was repaired" in work.crawl(api.start)
    assert work.books() == before
