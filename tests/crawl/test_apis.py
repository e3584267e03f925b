"""Whole crawls of JSON APIs. Several sites share one crawl, as starting it costs more than they do."""

import json
import re
import subprocess
import sys

import pytest

from olera_scrapy.domain.text import as_list
from olera_scrapy.site import site_of
from olera_scrapy.store.database import Database
from olera_scrapy.store.reports import site_reports
from tests.support import api as styles
from tests.support.api import SIZE, Api, as_json, next_link, number
from tests.support.crawling import figure
from tests.support.processes import ROOT
from tests.support.shop import Answer, cards, make_books

KEY = "k3y-0f-the-us3r"
# With the most requests that each may take for its 43 books, which are five pages of ten.
PAGINGS = {
    styles.next_link: 5,
    styles.hal_behind_a_proxy: 7,
    styles.link_header: 7,
    styles.page_token: 7,
    styles.bare_cursor: 8,
    styles.last_id: 7,
    styles.skip_and_limit: 5,
    styles.start_from_one: 12,
    styles.pages_from_zero: 5,
    styles.total_in_a_header: 6,
    styles.content_range: 8,
    styles.ends_in_404: 9,
    styles.repeats_the_last_page: 9,
    styles.one_array: 3,
    styles.only_a_limit: 10,
    styles.clamped_size: 5,
    styles.refused_size: 5,
    styles.dollar_skip: 5,
    styles.opaque_offset: 7,
    styles.after_the_last_id: 9,
    styles.in_german: 10,
    styles.rare_counter: 24,
    styles.xml_file: 4,
    styles.xml_link: 7,
    styles.xml_offset: 9,
}


def results(work, *apis):
    """For each, how its pass ended, and how many of its books are lacking."""
    with Database.open(work.db) as database:
        reasons = {report.site: report.stop_reason for report in site_reports(database)}
    live = [one for one in work.listings() if not one.gone]
    return [
        (reasons[site], len(api.isbns - {one.values["isbn"] for one in live if one.site == site}))
        for api in apis
        for site in [site_of(api.url)]
    ]


def failing(style, page, fault):
    return lambda api, call: fault if call.fields.get("page") == str(page) else style(api, call)


def test_each_way_of_paging_lists_everything_and_is_taken_again_without_looking(work, serve):
    apis = {style.__name__: serve(Api(style)) for style in PAGINGS}
    starts = [api.start for api in apis.values()]
    work.crawl(*starts)
    whole = dict.fromkeys(apis, ("complete", 0))
    assert dict(zip(apis, results(work, *apis.values()), strict=True)) == whole
    wasteful = {api.style.__name__: api.asked for api in apis.values() if len(api.asked) > PAGINGS[api.style]}
    assert not wasteful

    for api in apis.values():
        api.calls.clear()
        api.books[:2] = []
    work.crawl(*starts)
    assert dict(zip(apis, results(work, *apis.values()), strict=True)) == whole
    assert sum(one.gone for one in work.listings()) == 2 * len(apis)
    # One more confirms the end, and one that the site works.
    assert max(len(api.asked) for api in apis.values()) <= 5 + 2


def test_a_start_in_the_middle_goes_back_and_a_filter_proves_nothing(work, serve):
    starts = {
        serve(Api(next_link)): "?page=3",
        serve(Api(styles.pages_from_zero)): "?page=1",
        serve(Api(styles.skip_and_limit)): "?skip=20&limit=10",
        serve(Api(styles.page_token)): "?pageToken=t30",
        serve(Api(next_link)): "?language=en",
    }
    urls = [api.start + query for api, query in starts.items()]
    work.crawl(*urls)
    assert results(work, *starts) == [*[("complete", 0)] * 4, ("exhausted", 0)]
    [*starts][-1].books.pop()
    assert "only a part of the catalogue, so nothing is marked gone" in work.crawl(urls[-1])
    assert not any(one.gone for one in work.listings())


def test_a_fault_is_never_taken_for_the_end(work, serve):
    def circle(api, call):
        page = number(call, "page", 1)
        return {"next": api.link(call, page=page % 3 + 1), "results": api.cut((page - 1) * SIZE)}

    def unknown_paging(api, call):
        return api.cut(0, 20)

    def shifting(api, call):
        data = next_link(api, call)
        return data | {"results": api.books[9:19]} if number(call, "page") == 2 else data

    def not_the_first(api, call):
        return {"current_page": 7, "data": api.cut(36)}

    def unknown_count(api, call):
        return {"treffer": api.cut(0, 23), "gesamt": 43}

    faults = {
        "answers with an error: Busy": {"error": "Busy", "hits": []},
        "has no list at /body/hits": {"message": "Try later"},
        "is not JSON": Answer('{"hits": [{"title": "The Cu'),
        "status 404. It says: No page": as_json({"detail": "No page"}, 404),
    }
    apis = [serve(Api(failing(styles.pages_from_zero, 2, fault))) for fault in faults.values()]
    doubtful = [
        serve(Api(style)) for style in (circle, unknown_paging, shifting, not_the_first, unknown_count)
    ]
    said = work.crawl(*(api.start for api in (*apis, *doubtful)))
    # The pages after one that is broken are read.
    assert results(work, *apis) == [("incomplete", lacking) for lacking in (23, 23, 10, 23)]
    assert all(complaint in said for complaint in faults)
    assert results(work, *doubtful) == [("exhausted", lacking) for lacking in (13, 23, 1, 36, 20)]
    assert "the same records again" in said and "No way to a further page" in said


def test_roots_lead_to_the_list_and_to_nothing_that_changes_anything(work, serve):
    def link(path):
        return {"href": f"/api/{path}"}

    people = [{"id": n, "name": name} for n, book in enumerate(make_books(9)) for name in book["author"][:1]]
    roots = [
        {
            "_links": {
                "authors": link("authors"),
                "logout": link("logout"),
                "books": link("books{?page,size}"),
            }
        },
        {"@odata.context": "$metadata", "value": [{"name": n, "url": n} for n in ("authors", "books")]},
        {"swagger": "2.0", "basePath": "/api", "paths": {"/authors": {"get": {}}, "/books": {"get": {}}}},
        {
            "openapi": "3.0",
            "paths": {"/novels": {"post": {}}, "/books/{id}": {"get": {}}, "/books": {"get": {}}},
        },
        {"routes": {"/books/delete": {"methods": ["GET"]}, "/books": {"methods": ["GET", "POST"]}}},
        {"_links": {"child": [{"href": name, "title": name} for name in ("authors", "books")]}},
        {"book": {"list_endpoint": "/api/books", "schema": "/api/books/schema"}},
        {"d": {"EntitySets": ["authors", "books"]}},
        {"resources": ["users", "authors", "books"]},
        {"featured": make_books(5), "links": [{"rel": "books", **link("books")}]},
    ]
    apis = [serve(Api(next_link, 13, {"/api/": root, "/api/authors": people})) for root in roots]
    said = work.crawl(*(f"{api.url}api/" for api in apis))
    assert results(work, *apis) == [("complete", 0)] * len(apis)
    assert {tuple(api.asked) for api in apis} == {("/api/", "/api/books", "/api/books?page=2")}
    assert f"JSON API at {apis[0].start}. The API at {apis[0].url}api/ leads to this list." in said


def test_a_description_is_found_from_its_page_or_beside_an_empty_root(work, serve):
    paths = {"/api/books": {"get": {"examples": make_books(5, seed=1)}}}
    described = {"/openapi.json": {"openapi": "3.1.0", "paths": paths}}
    manual = Answer("<div id=swagger-ui></div><script>SwaggerUIBundle({url: '/openapi.json'})</script>")
    apis = [serve(Api(next_link, 13, described)), serve(Api(next_link, 13, {**described, "/": manual}))]
    work.crawl(*(api.url for api in apis))
    assert results(work, *apis) == [("complete", 0)] * 2


def test_a_home_page_for_people_leads_to_the_list(work, serve):
    pages = (
        "<title>JSON Server</title><main></main>",
        '<a href="users">/users</a> <a href="stock">/stock</a>',
    )
    apis = [
        serve(Api(None, 13, {"/": Answer(page), path: next_link}))
        for page, path in zip(pages, ("/books", "/stock"), strict=True)
    ]
    work.crawl(*(api.url for api in apis))
    assert results(work, *apis) == [("complete", 0)] * 2
    assert "/users" not in apis[1].asked


def test_xml_that_is_of_no_use_is_refused_by_name_and_a_broken_page_marks_nothing_gone(work, serve):
    def xml(text):
        return serve(Api(lambda *_: Answer(text, headers={"Content-Type": "text/xml"})))

    other = serve(Api(next_link))
    apis = {
        "declares XML entities": xml(f'<!DOCTYPE c [<!ENTITY % e SYSTEM "{other.start}">%e;]><c/>'),
        "is not XML": xml("<catalog><book><title>Em"),
        "lists no books": xml("<staff><person><name>Ann Lee</name></person></staff>"),
    }
    said = work.crawl(*(api.start for api in apis.values()), status=1)
    assert all(f"{api.start} {fault}" in said for fault, api in apis.items()) and not other.calls

    api = serve(Api(styles.xml_offset))
    assert f"XML at {api.start}" in work.crawl(api.start)
    for fault, message in (("<catalog><books><book>", "is not XML"), ('<error code="7"/>', "with an error")):
        answer = Answer(fault, headers={"Content-Type": "text/xml"})
        api.style = lambda api, call, it=answer: (
            it if number(call, "offset") == 20 else styles.xml_offset(api, call)
        )
        assert message in work.crawl(api.start)
        assert results(work, api) == [("incomplete", 0)]


def test_a_second_list_of_books_is_named_and_nothing_is_called_complete(work, serve):
    others = {"/api/": {"books": "/api/books", "ebooks": "/api/ebooks"}, "/api/ebooks": make_books(7, seed=1)}
    api = serve(Api(next_link, 13, others))
    assert f"{api.url}api/ebooks lists books too" in work.crawl(f"{api.url}api/")
    assert results(work, api) == [("exhausted", 0)]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        (as_json({"authors": "/api/authors"}), "lists no books, nor at any address"),
        (as_json({"detail": "Invalid key."}, 401), "It says: Invalid key. If the API takes a key"),
        (Answer("[" * 100_000, headers={"Content-Type": "application/json"}), "nests its data"),
    ],
    ids=["no books", "no key", "deep"],
)
def test_an_address_that_is_of_no_use_says_why(work, serve, answer, message):
    api = serve(Api(lambda *_: answer))
    assert message in work.crawl(api.start, status=1)
    assert len(api.asked) <= 2


def test_the_pages_after_a_broken_one_are_read_if_its_link_counts_them(work, serve):
    api = serve(Api(failing(next_link, 3, Answer('{"results": [{"title": "The Cu'))))
    work.crawl(api.start)
    assert results(work, api) == [("incomplete", SIZE)]


def test_the_title_of_a_post_is_not_taken_for_the_name_of_a_list(work, serve):
    posts = [{"title": f"How we chose our {it}", "body": "Slowly."} for it in ("product", "name", "shelves")]
    api = serve(Api(None, others={"/api/posts": posts}))
    assert "lists no books" in work.crawl(f"{api.url}api/posts", status=1)
    assert {call.path for call in api.calls} == {"/robots.txt", "/api/posts"}


def test_a_cursor_that_is_renamed_does_not_end_the_list(work, serve):
    api = serve(Api(styles.page_token))
    work.crawl(api.start)
    api.style = lambda api, call: {"items": api.cut(0), "onward": "t10"}
    assert "No way to a further page" in work.crawl(api.start)
    assert results(work, api) == [("exhausted", 0)]


def test_a_key_in_the_address_is_sent_and_kept_nowhere_else(work, serve):
    def locked(api, call):
        return next_link(api, call) if call.fields.get("api_key") == KEY else as_json({}, 403)

    api = serve(Api(failing(locked, 4, None)))
    said = work.crawl(f"{api.start}?api_key={KEY}")
    assert "api_key=__secret__&page=4 answers with status 404" in said and KEY not in said
    api.style = locked
    work.crawl(f"{api.start}?api_key={KEY}")
    assert results(work, api) == [("complete", 0)]
    (rule,) = work.rules.glob("*.toml")
    assert KEY not in rule.read_text().partition("[source]")[2]
    with Database.open(work.db) as database, database.read() as connection:
        rows = [connection.exec_driver_sql(f"select * from {table}").all() for table in ("pages", "listings")]
    assert "__secret__" in str(rows) and KEY not in str(rows)


def test_the_planner_gets_past_a_cap_and_into_a_list_that_needs_words(work, serve):
    apis = [serve(Api(styles.capped(30), 60)), serve(Api(styles.search_only, 60))]
    assert "budget is spent" in work.crawl(*(api.start for api in apis), OLERA_MAX_REQUESTS=20)
    work.crawl(*(api.start for api in apis))
    # Which words are asked depends on the timing of the requests, and a few books may share none of them.
    assert all(reason == "saturated" and lacking < 20 for reason, lacking in results(work, *apis))


def test_a_spent_budget_is_resumed_and_a_single_page_may_grow(work, serve):
    api = serve(Api(styles.ends_in_404, 7))
    api.style = next_link
    work.crawl(api.start)
    api.books = make_books(43)
    assert "budget is spent" in work.crawl(api.start, OLERA_MAX_REQUESTS=5)
    api.calls.clear()
    work.crawl(api.start)
    assert results(work, api) == [("complete", 0)]
    assert "/api/books?page=2" not in api.asked


def test_a_record_is_completed_from_its_own_json_if_that_says_more(work, serve):
    def brief(api, call):
        own = [
            {"title": b["title"], "author": b["author"], "url": f"{api.start}/{b['id']}"} for b in api.books
        ]
        return {"next": None, "results": own}

    api = Api(brief, 9)
    api.others = {f"/api/books/{book['id']}": book for book in api.books}
    same = serve(Api(next_link, make_books(9, seed=1)))
    same.books = [book | {"url": f"{same.start}/{book['id']}"} for book in same.books]
    same.others = {f"/api/books/{book['id']}": book for book in same.books}
    bare = Api(
        lambda api, _: [{"id": b["id"], "title": b["title"]} for b in api.books], make_books(9, seed=2)
    )
    bare.others = {f"/api/books/{book['id']}": book for book in bare.books}
    work.crawl(serve(api).start, same.start, serve(bare).start)
    assert work.isbns() == api.isbns | same.isbns | bare.isbns
    assert len(same.asked) == 2


@pytest.mark.parametrize("is_rich", [True, False])
def test_a_page_is_read_as_json_only_if_that_says_as_much(work, serve, is_rich):
    def page(api, call):
        head = '<link rel="alternate" type="application/json" href="/api/books">'
        return Answer(api.frame(cards(api.books[:SIZE])).replace("<nav>", f"{head}<nav>"))

    def poor(api, call):
        data = next_link(api, call)
        return data | {
            "results": [{key: b[key] for key in ("title", "author", "isbn")} for b in data["results"]]
        }

    api = serve(Api(next_link if is_rich else poor, 13, {"/": page}))
    started = work.start(api.url)
    assert bool(re.search("Source +JSON API", started.communicate()[0])) == is_rich
    assert ("/api/books?page=2" in api.asked) == is_rich


@pytest.mark.slow
@pytest.mark.parametrize(("root", "most_requests"), [("numbered", 19), ("offset", 6)])
def test_django_rest_framework_from_its_browsable_root(work, root, most_requests):
    books = make_books(63)
    (work.folder / "books.json").write_text(json.dumps(books))
    command = [sys.executable, ROOT / "tests/support/rest_framework_shop.py", work.folder / "books.json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            said = work.crawl(f"http://127.0.0.1:{int(server.stdout.readline())}/{root}/")
        finally:
            server.kill()
    assert "Complete" in said and figure(said, "Requests") <= most_requests
    got = {(book["isbn"], book["title"], *as_list(book["author"])) for book in work.books()}
    assert got == {(book["isbn"], book["title"], *book["author"]) for book in books}


def test_authors_that_are_only_pointed_to_are_fetched(work, serve):
    books = make_books(23)
    people = sorted({name for book in books for name in book["author"]})

    def pointing(key, pointer):
        def style(api, call):
            data = next_link(api, call)
            shown = [
                {
                    "title": b["title"],
                    "isbn": b["isbn"],
                    key: [pointer(people.index(name)) for name in b["author"]],
                }
                for b in data["results"]
            ]
            return data | {"results": shown}

        return style

    def json_api(api, call):
        def resource(book):
            authors = {"data": [{"type": "people", "id": str(people.index(name))} for name in book["author"]]}
            attributes = {"title": book["title"], "isbn": book["isbn"]}
            return {"type": "books", "attributes": attributes, "relationships": {"authors": authors}}

        included = [
            {"type": "people", "id": str(n), "attributes": {"name": name}} for n, name in enumerate(people)
        ]
        data = {"data": list(map(resource, api.books)), "links": {"next": None}}
        return data | ({"included": included} if call.fields.get("include") == "authors" else {})

    listed = [{"id": n, "name": name} for n, name in enumerate(people)]
    single = {f"/api/authors/{one['id']}": one for one in listed}
    apis = [
        serve(Api(pointing("author_ids", int), books, {**single, "/api/authors": listed})),
        serve(Api(pointing("authors", "/api/authors/{}".format), books, single)),
        serve(Api(json_api, books)),
    ]

    def by_eights(api, call):
        start, size = number(call, "offset"), number(call, "limit", 8)
        return {"meta": {"total": len(listed), "offset": start}, "objects": listed[start : start + size]}

    apis.append(serve(Api(pointing("author_ids", int), books, {**single, "/api/authors": by_eights})))
    table = [{"author_id": one["id"], "name": one["name"]} for one in listed]
    apis.append(serve(Api(pointing("author_ids", int), books, {"/api/authors": table})))
    lost = serve(Api(pointing("publisher", "/api/publishers/{}".format), books))
    assert "only links or ids for publisher" in work.crawl(*(api.start for api in (*apis, lost)))
    assert len(apis[0].asked) == 3 + 2
    assert sum(path in single for path in apis[3].asked) == 1
    assert not any("publisher" in one.values for one in work.listings())
    work.crawl(*(api.start for api in apis))
    authors = {book["isbn"]: book["author"] for book in books}
    for api in apis:
        own = (one.values for one in work.listings() if one.site == site_of(api.url))
        assert {values["isbn"]: values.get("author") for values in own} == authors
