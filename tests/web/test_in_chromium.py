"""The app as a person uses it."""

import re
from html import escape

import pytest
from playwright.sync_api import expect

from olera_scrapy import Page, learn, load_rule
from olera_scrapy.harvest.rulebook import Rulebook
from olera_scrapy.store.database import Database
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.sites import KnownForm, SiteMemory
from tests.support.crawling import Workplace
from tests.support.embedded import item_list
from tests.support.markets import MARKETS, stock
from tests.support.shop import Answer, FixedShop, Shop, cards, make_books, rows
from tests.support.studio import lossy_repair

pytestmark = pytest.mark.slow

expect.set_options(timeout=30_000)
BOOKS = make_books(12)


def imprints(books):
    """Publisher and ISBN share one text."""
    return "".join(
        f'<div class="hit"><h3>{escape(book["title"])}</h3><i>{book["author"][0]}</i>'
        f"<p>{book['publisher']}; {book['isbn']}</p><b>${book['price']}</b></div>"
        for book in books
    )


def settle(tab):
    tab.wait_for_selector("#studio[aria-busy=false] #glass[data-ready]")


def upload(tab, html):
    tab.set_input_files(
        "[name=files]", {"name": "page.html", "mimeType": "text/html", "buffer": html.encode()}
    )


def open_file(tab, app, html):
    tab.goto(f"{app.url}/studio")
    upload(tab, html)
    settle(tab)


def box_of(tab, text):
    return tab.frame_locator("iframe").get_by_text(text).first.bounding_box()


def spot(tab, text):
    box = box_of(tab, text)
    return box["x"] + 6, box["y"] + box["height"] / 2


def sheet_row(tab, number):
    return tab.locator("#sheet tbody tr").nth(number).locator("td")


def name_column(tab, number, name):
    tab.get_by_label(f"Name of column {number}").fill(name)
    tab.keyboard.press("Enter")
    expect(tab.get_by_label(f"Keep column {number}")).to_be_checked()


def choose_from_menu(tab, column, item):
    tab.get_by_label(f"Drill down or roll up column {column}").click()
    tab.get_by_role("menuitem", name=item).first.click()


def test_from_a_page_to_a_rule_to_a_crawl_to_the_search_page(app, tab, tmp_path):
    with Shop(25, layout=imprints).open() as shop:
        book, last = shop.books[1], shop.books[-1]
        tab.goto(f"{app.url}/studio")
        tab.get_by_label("Addresses").fill(f"{shop.url}search?q=")
        tab.get_by_role("button", name="Open", exact=True).click()
        settle(tab)

        tab.mouse.click(*spot(tab, book["title"]))
        expect(tab.locator("#sheet tbody tr")).to_have_count(10)
        expect(tab.locator(".layer-records .box")).to_have_count(10)

        choose_from_menu(tab, 3, "Undo the drill-down")
        expect(sheet_row(tab, 1)).to_have_count(4)
        choose_from_menu(tab, 3, "By phrases")
        cells = [book["title"], book["author"][0], book["publisher"], book["isbn"], f"${book['price']}"]
        expect(sheet_row(tab, 1)).to_have_text(cells)
        name_column(tab, 3, "publisher")
        tab.get_by_label("Keep column 1").check()
        expect(tab.get_by_label("Name of column 1")).to_have_value("title")
        tab.get_by_role("button", name="Use 3 suggested names").click()

        tab.get_by_role("button", name="Try on a page").click()
        tab.get_by_label("Addresses").fill(f"{shop.url}search?q=&page=3")
        tab.keyboard.press("Enter")
        expect(tab.locator("#records tbody tr")).to_have_count(5)
        expect(tab.locator("#records")).to_contain_text(last["isbn"])

        tab.get_by_role("button", name="Save rule").click()
        tab.get_by_label("Name", exact=True).fill("mine")
        tab.keyboard.press("Enter")
        expect(tab.locator("#saved pre")).to_contain_text("olera crawl mine --db")

        place = Workplace(tmp_path)
        place.crawl("mine")
    assert place.isbns() == shop.isbns
    tab.goto(app.url)
    tab.get_by_label("Title").fill(last["title"])
    tab.get_by_label("Author").fill(last["author"][0])
    tab.keyboard.press("Enter")
    expect(tab.locator(".entry h2")).to_have_text([last["title"]])
    expect(tab.locator(".facts")).to_contain_text(f"{last['publisher']} ISBN {last['isbn']}")
    expect(tab.locator(".price")).to_have_text(f"{last['price']} USD")


def test_a_rule_is_taught_by_keyboard_alone(app, tab):
    open_file(tab, app, f"<h1>Results</h1>{imprints(BOOKS)}")

    def tab_to(css):
        for _ in range(60):
            tab.keyboard.press("Tab")
            if tab.locator(f"{css}:focus").count():
                return
        pytest.fail(f"Tab does not reach {css}")

    def press(*keys):
        for key in keys:
            tab.keyboard.press(key)

    tab_to("#glass")
    press("ArrowDown", "ArrowDown", "ArrowDown")
    expect(tab.locator("#spoken")).to_contain_text(BOOKS[1]["isbn"])
    press("ArrowRight")
    expect(tab.locator("#spoken")).to_have_text(BOOKS[1]["title"])
    press("ArrowLeft", "Enter")
    expect(tab.locator("#sheet tbody tr")).to_have_count(12)
    tab_to(".name")
    tab.keyboard.type("title")
    tab_to("th:nth-child(4) .more")
    press("Enter", "ArrowUp", "Enter")
    expect(sheet_row(tab, 0)).to_have_count(4)
    press("Control+z")
    expect(sheet_row(tab, 0)).to_have_count(5)
    press("Control+s")
    tab.keyboard.type("keys")
    press("Enter")
    expect(tab.locator("#rule-state")).to_have_text("Saved")
    extracted = load_rule(app.rules / "keys.toml").extract(Page(imprints(BOOKS)))
    assert extracted == [{"title": book["title"]} for book in BOOKS]


def test_a_drag_encloses_a_record_on_two_rows_and_hovering_links_cell_and_page(app, tab):
    lines = (
        f"<tr><td><b>😀 &amp; {book['title']}</b><td>${book['price']}<tr><td colspan=2>Code: {book['isbn']}"
        for book in BOOKS
    )
    open_file(tab, app, f"<table>{''.join(lines)}</table>")
    tab.mouse.move(*spot(tab, BOOKS[0]["title"]))
    tab.mouse.down()
    tab.mouse.move(*spot(tab, BOOKS[0]["isbn"]), steps=3)
    tab.mouse.up()
    expect(tab.locator("#sheet tbody tr")).to_have_count(12)

    sheet_row(tab, 2).first.hover()
    lit, title = tab.locator(".layer-pointed .box").bounding_box(), box_of(tab, BOOKS[2]["title"])
    assert lit == pytest.approx(title, abs=5)
    left, middle = spot(tab, BOOKS[3]["isbn"])
    tab.mouse.move(left + 70, middle)
    expect(tab.locator("#sheet td.lit")).to_have_text(BOOKS[3]["isbn"])

    choose_from_menu(tab, 1, "Through")
    expect(sheet_row(tab, 0)).to_have_count(2)
    expect(sheet_row(tab, 0).first).to_have_text(f"😀 & {BOOKS[0]['title']} ${BOOKS[0]['price']}")


@pytest.mark.parametrize("clicked", ["title", "isbn"])
def test_one_click_encloses_both_rows_of_a_record_and_another_cuts_its_line(app, tab, clicked):
    lines = (
        f"<tr><td><b>{book['title']}</b><td>${book['price']}"
        f"<tr><td colspan=2>Publisher: {book['publisher']} | ISBN: {book['isbn']}"
        for book in BOOKS
    )
    open_file(tab, app, f"<table><tr><th>Title<th>Price{''.join(lines)}</table>")
    tab.mouse.click(*spot(tab, BOOKS[2][clicked]))
    choose_from_menu(tab, 3, "Undo the drill-down")
    tab.get_by_role("button", name="Drill down for").click()
    book = BOOKS[0]
    expect(sheet_row(tab, 0)).to_have_text(
        [book["title"], f"${book['price']}", book["publisher"], book["isbn"]]
    )
    expect(tab.get_by_label("Name of column 4")).to_have_value("isbn")
    expect(tab.locator("#sheet tbody tr")).to_have_count(12)


def test_a_click_encloses_one_line_of_a_list_that_has_only_line_breaks(app, tab):
    lines = (f"<a href='/{book['id']}'>{book['title']}</a> <i>{book['author'][0]}</i><br>" for book in BOOKS)
    open_file(tab, app, f"<h1>Results</h1><div>{''.join(lines)}</div>")
    tab.mouse.click(*spot(tab, BOOKS[2]["title"]))
    expect(tab.locator("#sheet tbody td:nth-child(3)")).to_have_text([book["author"][0] for book in BOOKS])


def test_records_that_are_found_with_no_example_are_named_and_scrolled_to(app, tab):
    open_file(tab, app, f'<div style="height:3000px">Welcome</div>{cards(BOOKS)}')
    tab.get_by_role("button", name="Find records for me").click()
    expect(tab.get_by_label("Name of column 1")).to_have_value("title")
    expect(tab.locator("#sheet tbody tr")).to_have_count(12)
    expect(tab.locator(".layer-records .box").first).to_be_in_viewport()


def test_named_columns_are_not_lost_to_a_click_on_another_kind_of_record(app, tab):
    open_file(tab, app, imprints(BOOKS[:2]) + rows(BOOKS[2:]))
    tab.mouse.click(*spot(tab, BOOKS[0]["title"]))
    name_column(tab, 1, "title")
    tab.mouse.click(*spot(tab, BOOKS[3]["title"]))
    tab.get_by_role("button", name="Add as a template").click()
    expect(sheet_row(tab, 2).first).to_have_text(re.compile(r"^978"))
    tab.get_by_role("button", name="Template 1").click()
    expect(tab.get_by_label("Name of column 1")).to_have_value("title")


def test_a_crawled_site_opens_from_its_page_and_gets_a_detail_rule(app, tab):
    learn([Page(cards(BOOKS), "http://shop.example/")], {"title": BOOKS[0]["title"]}).save(
        app.rules / "shop.toml"
    )
    with Database.open(app.db) as database:
        Job(database, "shop.example", "http://shop.example/", 1)
        SiteMemory(database, "shop.example").keep_sample(Page(cards(BOOKS), "http://shop.example/search"))
    tab.goto(f"{app.url}/sites/shop.example")
    tab.get_by_role("link", name="Open in the studio").click()
    expect(tab.locator("#sheet td.kept")).to_have_text([book["title"] for book in BOOKS])

    tab.get_by_role("button", name="Details").click()
    expect(tab.locator("#training li")).to_have_count(0)
    tab.get_by_role("button", name="Add a page").click()
    upload(tab, Shop().frame(Shop().detail(BOOKS[0])))
    expect(tab.locator("#opening")).to_be_hidden()
    settle(tab)
    tab.mouse.click(*spot(tab, BOOKS[0]["isbn"]))
    tab.get_by_role("button", name="Wider").click()
    expect(tab.locator("#sheet tbody")).to_contain_text(BOOKS[0]["author"][0])
    settle(tab)
    tab.locator("#use-names").click()
    tab.get_by_role("button", name="Save rule").click()
    tab.keyboard.press("Enter")
    expect(tab.locator("#saved")).to_be_visible()
    rule = load_rule(app.rules / "shop.toml")
    assert rule.results.fields == ("title",)
    assert rule.detail.extract(Page(Shop().frame(Shop().detail(BOOKS[5]))))[0]["isbn"] == BOOKS[5]["isbn"]


def test_a_proposed_repair_is_reviewed_and_accepted(app, tab):
    old, new = (learn([Page(it(BOOKS))], {"title": BOOKS[0]["title"]}) for it in (cards, imprints))
    old.save(app.rules / "shop.toml")
    rulebook = Rulebook(app.rules)
    rulebook.save_repair(rulebook.load("shop"), new)
    tab.goto(f"{app.url}/studio")
    tab.get_by_role("button", name="Review shop").click()
    expect(tab.locator("#repair h2")).to_have_text("On result pages, the repair loses no field.")
    tab.get_by_role("button", name="Rule file").click()
    expect(tab.locator(".diff ins").filter(has_text='"h3"')).to_be_visible()
    expect(tab.locator(".diff del").filter(has_text='"h2"')).to_be_visible()
    tab.get_by_role("button", name="Accept the repair").click()
    expect(tab.locator("#rule-state")).to_have_text("Saved")
    assert (rulebook.load("shop").rule.results, rulebook.load("shop").repair) == (new.results, None)


def test_the_studio_says_what_it_is_working_on(app, tab):
    held = []
    tab.route(re.compile("/(view|enclose)$"), lambda route: held.append(route))
    tab.goto(f"{app.url}/studio")
    upload(tab, cards(BOOKS))

    def release(words):
        expect(tab.locator("#working")).to_contain_text(words)
        expect(tab.locator("#deciding")).to_be_hidden()
        while not held:
            tab.wait_for_timeout(10)
        held.pop().continue_()
        settle(tab)
        expect(tab.locator("#working")).to_be_hidden()

    release("Reading the pages")
    tab.mouse.click(*spot(tab, BOOKS[0]["title"]))
    release("Learning from this record")


def test_long_addresses_are_listed_by_what_tells_them_apart(app, tab):
    with Shop(12).open() as shop:
        tab.goto(f"{app.url}/studio")
        tab.get_by_label("Addresses").fill(" ".join(f"{shop.url}search?q=&lang=en&page={n}" for n in (1, 2)))
        tab.keyboard.press("Enter")
        expect(tab.locator("#training .label")).to_have_text(["…&page=1", "…&page=2"])


def test_naming_moves_no_column_and_the_domains_field_is_offered(app, tab):
    open_file(tab, app, cards(BOOKS))
    expect(tab.locator("#save")).to_have_attribute("title", re.compile("no rule yet"))
    tab.keyboard.press("Control+s")
    expect(tab.locator("#notice")).to_contain_text("Enclose a record")
    tab.mouse.click(*spot(tab, BOOKS[0]["title"]))
    expect(tab.locator("#sheet th small").first).to_have_text(re.compile(r"^\d\d% sure"))
    settle(tab)

    def places():
        return [it.bounding_box() for it in tab.locator("#sheet thead th").all()]

    before, texts = places(), tab.locator("#sheet td").all_inner_texts()
    name_column(tab, 1, "Title")
    tab.get_by_role("button", name="Name it title").click()
    expect(tab.get_by_label("Name of column 1")).to_have_value("title")
    name_column(tab, len(before) - 1, "author")
    tab.locator("#use-names").click()
    expect(tab.locator("#use-names")).to_be_hidden()
    assert (places(), tab.locator("#sheet td").all_inner_texts()) == (before, texts)


def test_offers_and_embedded_data_are_taught_by_clicking(app, tab):
    books = stock(5)
    open_file(tab, app, MARKETS["sellers_alone"](books) + item_list(books))
    tab.mouse.click(*spot(tab, books[0]["title"]))
    tab.locator("#use-names").click()
    tab.get_by_role("button", name=re.compile(r"Read all \d+ offers")).click()
    expect(tab.locator("#records tbody tr")).to_have_count(sum(len(it["offers"]) for it in books))
    expect(tab.locator("#records")).not_to_contain_text("list_price")
    tab.get_by_role("button", name="Embedded data").click()
    tab.get_by_label("Keep offers/priceCurrency", exact=True).check()
    expect(tab.get_by_label("Name of offers/priceCurrency", exact=True)).to_have_value("currency")
    tab.get_by_role("button", name="Records", exact=True).click()
    expect(tab.locator("#records tbody tr").first).to_contain_text("EUR")


def test_a_repair_shows_what_it_loses_and_is_rejected(app, tab):
    lossy_repair(app)
    tab.goto(f"{app.url}/studio")
    tab.get_by_role("button", name="Review shop").click()
    expect(tab.locator("#repair h2")).to_have_text("On result pages, the repair loses 1 of 3 fields: author.")
    tab.set_viewport_size({"width": 360, "height": 800})
    expect(tab.get_by_role("button", name="Accept the repair")).to_be_in_viewport(ratio=1)
    tab.get_by_role("button", name="Accept the repair").click()
    expect(tab.get_by_role("button", name="Accept", exact=True)).to_be_visible()
    expect(tab.locator("#save-warning")).to_contain_text("no longer read author")
    tab.keyboard.press("Escape")
    tab.get_by_role("button", name="Reject", exact=True).click()
    tab.get_by_role("button", name="Reject and take back").click()
    expect(tab.locator("#notice")).to_contain_text("2 listings")
    assert Rulebook(app.rules).load("shop").repair is None

    tab.get_by_role("button", name="Close http").click()
    expect(tab.locator("#sheet .remark")).to_contain_text("No training page is open")


def test_images_and_styles_are_loaded_on_request_and_the_marks_follow_them(app, tab):
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="90" height="140"/>'
    answers = {
        "/list": Answer(f'<link rel="stylesheet" href="look.css"><img src="cover.svg">{imprints(BOOKS)}'),
        "/look.css": Answer(".hit { margin-left: 200px }", headers={"Content-Type": "text/css"}),
        "/cover.svg": Answer(picture, headers={"Content-Type": "image/svg+xml"}),
    }
    with FixedShop(answers).open() as shop:
        tab.goto(f"{app.url}/studio")
        tab.get_by_label("Addresses").fill(f"{shop.url}list")
        tab.keyboard.press("Enter")
        settle(tab)
        tab.mouse.click(*spot(tab, BOOKS[0]["title"]))
        name_column(tab, 1, "title")
        assert set(shop.paths) == {"/robots.txt", "/list"}
        tab.get_by_label("How the page is shown").select_option("remote")
        frame = tab.frame_locator("iframe")
        expect(frame.locator(".hit").first).to_have_css("margin-left", "200px")
        expect(frame.locator("img")).to_have_js_property("naturalHeight", 140)
        settle(tab)
    mark, title = tab.locator(".layer-records .box").first.bounding_box(), box_of(tab, BOOKS[0]["title"])
    assert (mark["x"], mark["y"]) == pytest.approx((title["x"], title["y"]), abs=10)


def test_a_hostile_page_runs_nothing_and_loads_nothing_until_asked(app, tab):
    with Shop().open() as witness:
        run = "top.document.title='ran'"
        hostile = (
            f'<meta http-equiv="refresh" content="0;url={witness.url}refresh"><base href="{witness.url}">'
            f'<link rel="stylesheet" href="sheet.css"><link rel="prefetch" href="prefetch"><body onload="{run}">'
            f"<style>@import '{witness.url}import.css';h3{{background:url({witness.url}back.png)}}</style>"
            f'<script>{run}</script><script src="code.js"></script><svg onload="{run}"></svg>'
            f'<iframe src="frame" srcdoc="<script>{run}</script>"></iframe><object data="object"></object>'
            f'<img name="body" src="cover.png" onerror="{run}">'
            f'<form name="createRange"><input autofocus onfocus="{run}">'
            f'</form><a href="javascript:{run}" target="_top">Press me</a>'
        )
        title = f"<img src=x onerror={run}>"
        open_file(tab, app, hostile + imprints([BOOKS[0] | {"title": title}, *BOOKS[1:]]))
        tab.mouse.click(*spot(tab, "Press me"))
        settle(tab)
        tab.mouse.click(*spot(tab, BOOKS[1]["author"][0]))
        expect(sheet_row(tab, 0).first).to_have_text(title)
        # A snapshot must be as harmless in a tab of its own.
        alone = tab.context.new_page()
        alone.goto(app.url + tab.locator("iframe").get_attribute("src"))
        alone.get_by_text("Press me").click()
        assert (alone.title(), tab.title(), witness.calls) == ("", "Studio · Olera", [])

        tab.get_by_label("How the page is shown").select_option("remote")
        settle(tab)
        assert {call.path for call in witness.calls} == {
            "/sheet.css",
            "/import.css",
            "/back.png",
            "/cover.png",
        }
        assert tab.title() == "Studio · Olera"


def test_a_hostile_title_stays_text_and_only_web_links_are_live(app, tab):
    text = "\"'></title><img src=x onerror=document.title='ran'><script>document.title='ran'</script>"
    book = {"title": text, "author": [text], "publisher": text, "url": "javascript:document.title='ran'"}
    app.store(text, book, raw=True)
    with Database.open(app.db) as database:
        Job(database, text, book["url"], 1).end({}, "error", text, pass_finished=False)
        SiteMemory(database, text).keep_forms(
            [KnownForm("key", book["url"], "get", text, [(text, text, None)])]
        )

    def check():
        assert tab.locator("main img, main script, a[href^=javascript]").count() == 0
        assert tab.title().endswith("Olera")

    tab.goto(app.url)
    expect(tab.locator(".entry h2")).to_have_text(text)
    check()
    tab.locator(".creators a").click()
    expect(tab.get_by_label("Author")).to_have_value(text)
    check()
    tab.goto(f"{app.url}/sites")
    tab.get_by_role("link", name=text).click()
    expect(tab.locator("h1")).to_have_text(text)
    check()


def test_no_screen_scrolls_sideways_on_a_phone(app, tab):
    site = "a-shop-with-a-rather-long-name.example"
    app.store(site, {"title": "W" * 90, "price": "$5"})
    tab.set_viewport_size({"width": 360, "height": 740})
    open_file(tab, app, imprints(BOOKS))
    tab.mouse.click(*spot(tab, BOOKS[0]["title"]))
    expect(tab.locator("#sheet tbody tr")).to_have_count(12)
    widths = [tab.evaluate("document.documentElement.scrollWidth")]
    for path in ("/", "/sites", f"/sites/{site}", "/studio"):
        tab.goto(app.url + path)
        widths.append(tab.evaluate("document.documentElement.scrollWidth"))
    assert widths == [360] * 5
