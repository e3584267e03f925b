"""The studio's server, driven as its script drives it."""

from dataclasses import replace

import pytest

from olera_scrapy import Page, learn, load_rule
from olera_scrapy.harvest.rulebook import Rulebook
from olera_scrapy.store.database import Database
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.sites import SiteMemory
from olera_scrapy.web.studio import drafts
from olera_scrapy.wrapper import FormHint
from tests.support.embedded import bare_list
from tests.support.shop import Shop, cards, links, make_books, rows
from tests.support.studio import Draft, records

BOOKS = make_books(30)
START = "http://shop.example/"
FIRST, SECOND, REDESIGNED = (
    Shop().frame(it) for it in (cards(BOOKS[:8]), cards(BOOKS[8:16]), rows(BOOKS[:8]))
)


def taught(**changes):
    rule = learn([Page(FIRST, START)], {"title": BOOKS[0]["title"], "isbn": BOOKS[0]["isbn"]})
    return replace(rule, **changes)


def crawled(app, html):
    with Database.open(app.db) as database:
        Job(database, "shop.example", START, 1)
        memory = SiteMemory(database, "shop.example")
        memory.keep_sample(Page(html, f"{START}search"))


@pytest.fixture
def draft(app):
    made = Draft(app)
    made.enclose(FIRST, "li.hit")
    made.use_suggestions()
    return made


def test_the_preview_is_what_the_saved_rule_extracts(app, draft):
    assert {"title", "author", "isbn", "price"} <= set(draft.view["fields"])
    previewed = records(draft.open(SECOND, "trial"))
    draft.do("save", name="shop", start=START)
    extracted = load_rule(app.rules / "shop.toml").extract(Page(SECOND))
    assert previewed == [{k: v if isinstance(v, list) else [v] for k, v in it.items()} for it in extracted]
    assert [record["author"] for record in previewed] == [book["author"] for book in BOOKS[8:16]]


def test_names_are_suggested_from_labels_where_the_domain_knows_nothing(app):
    items = (f"<li><b>Hull:</b> <i>H{n}x</i> <b>Sail area:</b> <i>{n * 7} m²</i></li>" for n in range(1, 6))
    view = Draft(app).enclose(f"<ul>{''.join(items)}</ul>", "li")
    assert [it["suggestion"] for it in view["sheets"][0]["columns"] if not it["constant"]] == [
        "hull",
        "sail_area",
    ]


def test_the_advised_drill_down_cuts_out_the_fields_that_it_names(app):
    people = [f"{family}, {given}" for given, family in (book["author"][0].split() for book in BOOKS[:8])]
    people[1], people[2] = f"{people[1]}; {people[0]}", "Homer"
    items = (
        f"<li><h3>{book['title']}</h3><p>Author: {name} | ISBN: {book['isbn']} | {2001 + book['id']}</p></li>"
        for book, name in zip(BOOKS, people, strict=False)
    )
    html = f"<ul>{''.join(items)}</ul>"
    draft = Draft(app)
    draft.enclose(html, "li")
    line = draft.do("undo-drill", slot=draft.columns[1]["parent"])["sheets"][0]["columns"][1]
    draft.do("drill-down", slot=line["id"], fields=line["holds"])
    draft.do("save", name="shop", start=START)
    assert load_rule(app.rules / "shop.toml").extract(Page(html)) == [
        {
            "author": name.split("; ") if ";" in name else name,
            "isbn": book["isbn"],
            "published": str(2001 + book["id"]),
        }
        for book, name in zip(BOOKS, people, strict=False)
    ]


def test_a_drill_down_for_fields_that_no_cell_shows_is_a_plain_one(app):
    draft = Draft(app)
    draft.enclose(FIRST, "li.hit")
    draft.do("undo-drill", slot=draft.column(BOOKS[0]["isbn"]).rpartition("/")[0])
    slot = draft.column(f"ISBN: {BOOKS[0]['isbn']}")
    draft.do("drill-down", slot=slot, fields=["language"])
    assert draft.column(BOOKS[0]["isbn"]).startswith(f"{slot}/")
    assert draft.ask("drill-down", slot="0/999", fields=["isbn"]).status == 400


def test_a_trial_page_changes_nothing_and_shows_what_is_missed(draft):
    before = draft.view["text"]
    page = draft.open(REDESIGNED, "trial")
    assert (draft.view["text"], page["found"]) == (before, [])
    assert [REDESIGNED[slice(*miss["span"])] for miss in page["misses"]] == [
        book["title"] for book in BOOKS[:8]
    ]


def test_a_second_template_takes_the_other_kind_of_record(draft):
    draft.enclose(Shop().frame(links(BOOKS[:8])), "div.book")
    view = draft.use_suggestions()
    assert len(view["sheets"]) == 2
    for page in view["pages"]:
        assert {book["title"] for book in BOOKS[:8]} <= {record["title"][0] for record in records(page)}
        assert page["misses"] == []


def test_the_threshold_decides_about_an_odd_record_on_a_trial_page(draft):
    odd = SECOND.replace("</h2>", "</h2><div><img src=a><small>Signed</small><u>New</u><hr></div>", 1)
    assert [each["exact"] for each in draft.open(odd, "trial")["found"]].count(False) == 1
    page = draft.do("threshold", templates=[0], percent=97)["pages"][-1]
    assert len(page["found"]) == 7
    assert [miss["text"].startswith(BOOKS[8]["title"]) for miss in page["misses"]] == [True]
    draft.do("undo")
    assert all(each["exact"] for each in draft.do("learn-page", page=page["id"])["pages"][-1]["found"])


def test_a_value_that_a_crawl_would_leave_out_is_marked(app):
    draft = Draft(app)
    draft.enclose(FIRST, "li.hit")
    [record, *_] = draft.do("name", names={draft.column(BOOKS[0]["title"]): "isbn"})["pages"][0]["records"]
    assert (record["usable"], record["values"][0]["valid"]) == (False, False)


def test_undo_and_redo_walk_through_every_step(draft):
    named = draft.view["text"]
    assert draft.do("undo")["fields"] == []
    assert draft.do("undo")["sheets"] == []
    assert (draft.do("undo")["pages"], draft.view["canUndo"]) == ([], False)
    assert [draft.do("redo")["canRedo"] for _ in range(3)] == [True, True, False]
    assert draft.view["text"] == named


def test_records_can_be_found_with_no_example(app):
    draft = Draft(app)
    draft.open(FIRST)
    assert [it["isbn"] for it in records(draft.do("find")["pages"][0])] == [[it["isbn"]] for it in BOOKS[:8]]


def test_a_rule_opens_on_its_sites_recent_pages_and_keeps_what_the_studio_cannot_edit(app):
    hints = (FormHint(action="/search", concepts={"q": "title"}),)
    taught(forms=hints, origin="learned").save(app.rules / "shop.toml")
    crawled(app, SECOND)
    draft = Draft(app, site="shop.example")
    assert (draft.view["name"], draft.view["diff"], draft.view["canUndo"]) == ("shop", [], False)
    assert len(draft.view["pages"][0]["records"]) == 8
    view = draft.do("name", names={draft.column(f"${BOOKS[8]['price']}"): "price"})
    assert any(line.startswith("+") and "price" in line for line in view["diff"])
    draft.do("save", name="shop", start=START)
    rule = load_rule(app.rules / "shop.toml")
    assert (rule.forms, rule.origin, set(rule.results.profiles)) == (
        hints,
        "taught",
        {"title", "isbn", "price"},
    )
    assert (draft.view["hasChanges"], draft.view["diff"]) == (False, [])


def test_a_rule_that_was_kept_in_the_database_opens_too(app):
    crawled(app, SECOND)
    with Database.open(app.db) as database:
        SiteMemory(database, "shop.example").keep_rule(taught().dumps())
    assert Draft(app, site="shop.example").view["fields"] == ["title", "isbn"]


def test_a_detail_rule_is_taught_beside_the_result_rule(app, draft):
    draft.part = "detail"
    one, other = (Shop().frame(Shop().detail(book)) for book in BOOKS[:2])
    draft.enclose(one, "h1, dl")
    draft.do("name", names={draft.column(BOOKS[0]["isbn"]): "isbn"})
    draft.do("save", name="shop", start=START)
    rule = load_rule(app.rules / "shop.toml")
    assert rule.detail.extract(Page(other)) == [{"isbn": BOOKS[1]["isbn"]}]
    assert len(rule.extract(Page(SECOND))) == 8


@pytest.mark.parametrize("name", ["../out", "a/b", "a\\b", ".hidden", "", "shop.repair", "a\0", "x" * 300])
def test_a_name_cannot_lead_out_of_the_rules_folder(app, draft, name):
    reply = draft.ask("save", name=name, start=START)
    assert (reply.status, "my_shop" in reply.text) == (400, True)
    assert list(app.rules.parent.iterdir()) == []


def test_a_link_in_the_rules_folder_is_replaced_and_not_followed(app, draft):
    app.rules.mkdir()
    (outside := app.rules.parent / "notes.txt").write_text("mine")
    (app.rules / "shop.toml").symlink_to(outside)
    draft.do("save", name="shop", start=START, overwrite=True)
    assert outside.read_text() == "mine"


def test_a_file_that_the_draft_has_not_seen_is_replaced_only_on_request(app, draft):
    taught().save(path := app.rules / "shop.toml")
    assert "there already" in draft.ask("save", name="shop", start=START).text
    draft.do("save", name="shop", start=START, overwrite=True)
    draft.do("save", name="shop", start=START)
    path.write_text(edited := path.read_text() + "# mine\n")
    assert "changed since" in draft.ask("save", name="shop", start=START).text
    assert path.read_text() == edited


def test_a_repair_is_shown_as_a_diff_and_saving_accepts_it(app):
    taught().save(app.rules / "shop.toml")
    repair = learn([Page(REDESIGNED, START)], {"title": BOOKS[0]["title"], "isbn": BOOKS[0]["isbn"]})
    rulebook = Rulebook(app.rules)
    rulebook.save_repair(rulebook.load("shop"), repair)
    assert app.get("/studio").texts(".shelf .badge") == ["Repair waiting"]
    draft = Draft(app, rule="shop")
    assert {line[0] for line in draft.view["diff"]} >= {"+", "-"}
    assert not draft.do("save", name="shop", start=START)["repairWaits"]
    assert sorted(path.name for path in app.rules.iterdir()) == ["shop.toml", "shop.toml.bak"]
    assert load_rule(app.rules / "shop.toml").results == repair.results


def test_a_broken_rule_is_listed_with_its_fault(app):
    app.rules.mkdir()
    (app.rules / "shop.toml").write_text("format = 99")
    assert "format" in app.get("/studio").texts(".shelf p")[0]
    assert app.post("/studio/drafts", {"rule": "shop"}).status == 400
    assert app.post("/studio/drafts", {"rule": "../shop"}).status == 400


def test_bad_requests_are_explained_and_leave_the_draft_as_it_was(app, draft):
    before, page = draft.view, draft.view["pages"][0]["id"]
    refused = [
        ("fetch", {"urls": ["file:///notes.txt"]}, "no web address"),
        ("fetch", {"urls": [1]}, "needs 'urls'"),
        ("enclose", {"page": page, "start": 5, "end": 10**9}, "not on the page"),
        ("enclose", {"page": "gone", "start": 5, "end": 9}, "not open"),
        ("name", {"names": {"9/9": "title"}}, "no slot"),
        ("name", {"names": {draft.column(BOOKS[0]["title"]): "a\nb"}}, "plain text"),
        ("drill-down", {"slot": draft.column(BOOKS[0]["title"]), "encoding": "x"}, "no encoding"),
        ("threshold", {"templates": [0], "percent": 0}, "threshold"),
        ("samples", {"site": "shop.example"}, "no recent result page"),
        ("save", {"name": "shop", "start": "javascript:go()"}, "no web address"),
        ("undo", {"version": 0}, "another tab"),
    ]
    for action, given, explanation in refused:
        assert explanation in draft.ask(action, **given).json()["error"]
    assert "is empty" in app.post(f"{draft.path}/file?name=a.html", b" ").json()["error"]
    assert "no JSON" in app.post(f"{draft.path}/name", b"[").json()["error"]
    assert draft.do("view") == before


def test_a_rule_with_no_field_is_not_saved(app):
    draft = Draft(app)
    draft.enclose(FIRST, "li.hit")
    assert "name a column" in draft.ask("save", name="shop", start=START).text


def test_unsaved_work_is_listed_and_outlives_idle_drafts(app, draft, monkeypatch):
    monkeypatch.setattr(drafts, "MOST_DRAFTS", 2)
    idle, _ = Draft(app), Draft(app)
    assert "This draft is gone" in app.get(idle.path).text
    assert [link.get("href") for link in app.get("/studio").select(".shelf a")] == [draft.path]


def test_paths_are_found_shown_and_saved(app):
    draft = Draft(app)
    draft.open(bare_list(BOOKS[:4]).html)
    view = draft.do("find")
    assert ("isbn" in view["embedded"], view["sheets"]) == (True, [])
    assert [it["isbn"] for it in records(view["pages"][0])] == [[book["isbn"]] for book in BOOKS[:4]]
    draft.do("save", name="shop", start=START)
    assert not draft.view["hasChanges"]
    assert len(load_rule(app.rules / "shop.toml").extract(bare_list(BOOKS[4:9]))) == 5
