"""What clicking teaches."""

import json
from dataclasses import replace
from html import escape

import pytest

from olera_scrapy import Page, learn, load_rule
from olera_scrapy.harvest.rulebook import Rulebook
from olera_scrapy.wrapper import Way, offers_of
from tests.support.browsed import Site
from tests.support.crawling import Workplace
from tests.support.embedded import bare_list, item_list
from tests.support.markets import MARKETS, stock
from tests.support.shop import Shop, make_books
from tests.support.studio import Draft, records

BOOKS = make_books(24)
PEOPLE = list(dict.fromkeys(name for book in BOOKS for name in book["author"]))
FEW = [book | {"author": PEOPLE[n : n + 1 + n % 3]} for n, book in enumerate(BOOKS[:7])]
MANY = [BOOKS[8] | {"author": PEOPLE[:11]}, *FEW[:2]]


def linked(names):
    return ", ".join(f'<a href="/people/{n}">{name}</a>' for n, name in enumerate(names))


def shelf(books, byline=linked):
    items = (
        f'<li class="hit"><h3>{escape(book["title"])}</h3><p class="by">by {byline(book["author"])}</p>'
        f"<p>ISBN: {book['isbn']}</p><b>${book['price']}</b></li>"
        for book in books
    )
    return f"<ul>{''.join(items)}</ul>"


def crews(sizes, form="<a>{}</a>", between=", "):
    """Records of which the books' models make nothing."""
    items = (
        f"<li><b>H{n}x</b><p>{between.join(form.format(f'c{n}-{i}') for i in range(size))}</p><u>{n}7 m</u></li>"
        for n, size in enumerate(sizes)
    )
    return f"<ul>{''.join(items)}</ul>"


def cells(view):
    return [row["cells"] for sheet in view["sheets"] for row in sheet["rows"]]


@pytest.mark.parametrize("byline", [linked, "; ".join])
def test_a_click_and_the_suggested_names_read_as_many_authors_as_a_book_has(app, byline):
    draft = Draft(app)
    draft.click(shelf(FEW, byline), "li", FEW[0]["title"])
    draft.use_suggestions()
    assert draft.saved().extract(Page(shelf(MANY, byline)))[0]["author"] == PEOPLE[:11]


@pytest.mark.parametrize("guess", ["ul", "h3"])
def test_a_click_finds_the_record_where_the_browser_guessed_the_list_or_a_line(app, guess):
    draft = Draft(app)
    draft.click(shelf(FEW), guess, FEW[0]["title"])
    found = records(draft.use_suggestions()["pages"][0])
    assert [(it["title"], it["isbn"]) for it in found] == [([it["title"]], [it["isbn"]]) for it in FEW]


def test_a_dragged_block_is_taken_as_it_is(app):
    rows = cells(Draft(app).enclose(shelf(FEW), "h3"))
    assert [[it[0]["text"] for it in row.values()] for row in rows] == [[it["title"]] for it in FEW]


@pytest.mark.parametrize(("form", "between"), [("<a>{}</a>", ", "), ("{}", "; "), ("{}", "<br>")])
def test_a_column_is_said_to_repeat_and_to_have_one_value_again(app, form, between):
    draft, html = Draft(app), crews([1, 3, 2, 1, 2], form, between)
    draft.enclose(html, "li")
    slot = draft.column("c0-0")
    draft.do("repeat", slot=slot)
    assert [len(row[slot]) for row in cells(draft.view)] == [1, 3, 2, 1, 2]
    draft.do("name", names={slot: "crew", draft.column("H0x"): "hull"})
    assert len(draft.saved().extract(Page(crews([2, 9, 1], form, between)))[1]["crew"]) == 9
    assert {len(row[slot]) for row in cells(draft.do("undo-repeat", slot=slot))} == {1}


def test_columns_that_are_given_one_name_become_a_list_of_any_length(app):
    draft = Draft(app)
    draft.enclose(crews([3, 3, 3, 3]), "li")
    draft.do(
        "name", names={draft.column(f"c0-{i}"): "crew" for i in range(3)} | {draft.column("H0x"): "hull"}
    )
    assert len(draft.saved().extract(Page(crews([2, 9, 1])))[1]["crew"]) == 9


def test_a_roll_up_of_pieces_that_a_click_cut_takes_all_between_them(app):
    lines = [f"{name}, {1990 + n}" for n, name in enumerate(["Del Rey / Ballantine Books", "Tor Books"] * 3)]
    items = (
        f"<li><h3>{it['title']}</h3><p>ISBN: {it['isbn']}</p><p>{line}</p></li>"
        for it, line in zip(BOOKS, lines, strict=False)
    )
    draft = Draft(app)
    draft.enclose(f"<ul>{''.join(items)}</ul>", "li")
    first = draft.column("Del Rey")
    view = draft.do("roll-up", slot=first, last=draft.column("1990"))
    assert [row[first][0]["text"] for row in cells(view)] == lines


def test_naming_a_column_changes_no_cell(app):
    lines = [
        "<p>Teak</p>",
        "<p>Elm</p><i>Note</i><p>Oak</p><p>1 m</p>",
        "<i>Note</i><p>Fir</p><p>2 m</p>",
        "<p>Yew</p><i>Note</i>",
    ]
    draft = Draft(app)
    before = cells(
        draft.enclose("".join(f"<div><h3>H{n}x</h3>{it}</div>" for n, it in enumerate(lines)), "div")
    )
    for slot in [it["id"] for it in draft.columns]:
        view = draft.do("name", names={slot: "part"})
        assert cells(view) == before
        shown = [[it["text"] for it in row[slot]] for row in before if slot in row]
        assert [it["part"] for it in records(view["pages"][0])] == shown
        assert cells(draft.do("name", names={slot: ""})) == before


def test_a_record_that_no_row_holds_is_marked_though_a_row_has_its_title(app):
    twins = [FEW[0], FEW[1] | {"title": FEW[0]["title"]}, *FEW[2:]]
    html = shelf(twins).replace("</b></li>", "</b><div><u>New</u><hr><img src=a><s>Signed</s></div></li>", 1)
    draft = Draft(app)
    draft.enclose(shelf(twins), "li")
    draft.use_suggestions()
    draft.do("threshold", templates=[0], percent=97)
    page = draft.open(html, "trial")
    assert (len(page["found"]), len(page["misses"])) == (6, 1)


def test_a_repeated_link_is_not_taken_for_the_title_or_author_that_holds_its_words(app):
    books = [it | {"title": f"A Tale of {it['title']}"} for it in FEW]
    html = shelf(books, lambda names: ", ".join(f'<a href="/a">{it}</a>' for it in names))
    draft = Draft(app)
    draft.click(html, "li", "A Tale")
    draft.do("drill-down", slot=draft.column(books[0]["title"]), encoding="word")
    assert [it["suggestion"] for it in draft.columns if it["attribute"] and it["repeats"]] == [""]


def test_suggestions_are_the_models_and_a_sellers_town_is_not_the_author(app):
    towns = ["Glen Allen", "Santa Clara", "Milton Keynes", "Ann Arbor", "Saint Paul", "Port Arthur"]
    items = (
        f"<li><h3>{book['title']}</h3><p>Author: {book['author'][0]} | 2001</p><p>ISBN: {book['isbn']}</p>"
        f"<p>Sold <u>by</u> <i>{town}</i></p></li>"
        for book, town in zip(BOOKS, towns, strict=False)
    )
    draft = Draft(app)
    draft.enclose(f"<ul>{''.join(items)}</ul>", "li")
    [author] = (it for it in draft.columns if it["suggestion"] == "author")
    assert (author["id"], 0.5 < author["confidence"] < 1) == (draft.column(BOOKS[0]["author"][0]), True)
    draft.do("undo-drill", slot=author["parent"])
    assert "author" not in [it["suggestion"] for it in draft.columns]


@pytest.mark.parametrize(("typed", "meant"), [("Pages", "pages"), ("Verlag", "publisher"), ("hull", "")])
def test_the_domains_field_is_offered_for_a_name_that_seems_to_mean_it(app, typed, meant):
    draft = Draft(app)
    draft.enclose(crews([1, 1, 1]), "li")
    view = draft.do("name", names={draft.columns[0]["id"]: typed})
    assert draft.columns[0]["meant"] == meant
    assert any("kept as typed" in it for it in view["warnings"]) == bool(meant)


def test_a_rule_for_detail_pages_alone_is_saved_as_one_that_a_crawl_can_browse_with(app):
    draft = Draft(app)
    assert "no rule yet" in draft.view["whyNotSaved"]
    draft.part = "detail"
    one, other = (Shop().frame(Shop().detail(book)) for book in BOOKS[:2])
    assert "name a column" in draft.enclose(one, "h1, dl")["whyNotSaved"]
    assert draft.use_suggestions()["whyNotSaved"] == ""
    rule = draft.saved()
    [record] = rule.extract(Page(other))
    assert (rule.results.single, record["title"], record["isbn"]) == (
        True,
        BOOKS[1]["title"],
        BOOKS[1]["isbn"],
    )
    assert (draft.view["hasChanges"], draft.saved()) == (False, rule)


@pytest.mark.slow
def test_a_site_is_crawled_with_a_rule_for_its_detail_pages_alone(app, tmp_path):
    with Site(6, pages=lambda site: {"/": site.titles(site.books)}).open() as site:
        draft = Draft(app)
        draft.part = "detail"
        draft.enclose(site.frame(site.detail(site.books[0])), "h1, dl")
        draft.use_suggestions()
        draft.do("save", name="mine", start=site.url)
        (place := Workplace(tmp_path)).crawl("mine")
    assert (place.isbns(), Rulebook(app.rules).names()) == (site.isbns, ["mine"])


@pytest.mark.parametrize(("market", "css"), [("plain_table", "article"), ("json_ld", "div > div")])
def test_a_records_offers_are_proposed_shown_and_saved(app, market, css):
    seen, unseen = stock(14)[:7], stock(14)[7:]
    draft = Draft(app)
    draft.click(MARKETS[market](seen), css, escape(seen[0]["title"]))
    assert draft.use_suggestions()["offers"] == {"fields": [], "count": sum(len(it["offers"]) for it in seen)}
    shown = draft.do("offers")["pages"][0]["records"]
    assert [1 + len(it["offers"]) for it in shown] == [len(it["offers"]) for it in seen]
    found = draft.saved().extract(Page(MARKETS[market](unseen)))
    assert [[it["seller"] for it in offers_of(record)] for record in found] == [
        [it["seller"] for it in book["offers"]] for book in unseen
    ]
    assert draft.do("undo-offers")["hasChanges"]


def test_a_price_that_is_said_to_repeat_is_one_of_several_offers(app):
    draft, books = Draft(app), stock(6)
    draft.enclose(MARKETS["sellers_alone"](books), "div > div")
    slot = draft.column(f"${books[0]['offers'][0]['price']}")
    draft.do("name", names={slot: "price", draft.column(books[0]["title"]): "title"})
    draft.do("repeat", slot=slot)
    found = draft.saved().extract(Page(MARKETS["sellers_alone"](books)))
    assert [len(offers_of(it)) for it in found] == [len(it["offers"]) for it in books]


def test_where_no_record_has_several_offers_that_is_said(app):
    draft = Draft(app)
    draft.enclose(shelf(FEW), "li")
    draft.use_suggestions()
    assert "several offers" in draft.ask("offers").json()["error"]


def name_data(draft, **names):
    """By the columns' paths."""
    page = draft.view["pages"][0]
    ids = {it["path"]: it["id"] for sheet in page["data"] for it in sheet["columns"]}
    return draft.ask("name-data", page=page["id"], names={ids[path]: name for name, path in names.items()})


def test_a_value_that_only_the_embedded_data_has_is_added_to_each_record(app):
    def page(books):
        state = {"hits": [{"label": it["title"], "bay": {"code": f"B{it['id']}"}} for it in reversed(books)]}
        return f'{shelf(books)}<script type="application/json" id="state">{json.dumps(state)}</script>'

    draft = Draft(app)
    draft.enclose(page(FEW), "li")
    draft.do("name", names={draft.column(FEW[0]["isbn"]): "isbn"})
    assert "such as the title" in name_data(draft, bay="bay/code").json()["error"]
    draft.use_suggestions()
    assert name_data(draft, bay="bay/code").status == 200
    assert [it["bay"] for it in draft.saved().extract(Page(page(BOOKS[9:14])))] == [
        f"B{it['id']}" for it in BOOKS[9:14]
    ]


def test_a_page_that_has_only_data_is_taught_from_the_suggestions(app):
    draft = Draft(app)
    page = draft.open(bare_list(BOOKS[:4]).html)
    names = {it["id"]: it["suggestion"] for it in page["data"][0]["columns"] if it["suggestion"]}
    draft.do("name-data", page=page["id"], names=names)
    assert [it["isbn"] for it in draft.saved().extract(bare_list(BOOKS[4:9]))] == [
        it["isbn"] for it in BOOKS[4:9]
    ]
    assert draft.do("name-data", page=page["id"], names=dict.fromkeys(names, ""))["fields"] == []


def test_an_edit_keeps_the_paths_offers_source_and_detail_templates_of_a_rule(app):
    books = stock(6)
    html = MARKETS["plain_table"](books) + item_list([it | {"isbn": BOOKS[it["id"]]["isbn"]} for it in books])
    offer = books[0]["offers"][0]
    example = {"title": books[0]["title"], "price": f"${offer['price']}", "seller": offer["seller"]}
    detail = learn([Page(Shop().frame(Shop().detail(BOOKS[0])))], {"isbn": BOOKS[0]["isbn"]}, single=True)
    rule = learn([Page(html)], example | {"code": books[0]["isbn"]})
    rule = replace(
        rule,
        results=replace(
            rule.results, paths=(replace(learn([bare_list(books)]).results.paths[0], adds=True),)
        ),
        detail=detail.results,
        way=Way("browse"),
        allow_hosts=("cdn.example",),
        start="http://shop.example/",
    )
    rule.save(app.rules / "shop.toml")
    rule = load_rule(app.rules / "shop.toml")
    draft = Draft(app, rule="shop")
    assert "isbn" in [it["name"] for sheet in draft.view["data"] for it in sheet["columns"]]
    assert any(it["offers"] for it in draft.open(html)["records"])
    assert (draft.view["hasChanges"], draft.saved()) == (False, rule)
    draft.do("name", names={next(it["id"] for it in draft.columns if it["name"] == "code"): "note"})
    edited = draft.saved()
    assert replace(edited, results=rule.results) == rule
    assert (edited.results.paths, edited.results.offers) == (rule.results.paths, rule.results.offers)
    assert {*edited.results.fields} == {*rule.results.fields, "note"} - {"code"}
