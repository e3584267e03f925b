"""Whole crawls of sites that are browsed, and the choice between browsing and searching."""

import gzip
import time
from collections import Counter

import pytest

from tests.support.browsed import Site, anchors, sitemap_index, urlset
from tests.support.shop import Answer, make_books, redirect

COMPLETE, EXHAUSTED = "Complete: the site", "Nothing proves that"


def gone(work):
    return {listing.values["isbn"] for listing in work.listings() if listing.gone}


def fetched(site):
    return [path for path in site.paths if path.startswith("/book/")]


def blog(site):
    """The newest book has a layout of its own, and each is under a tag too."""
    first, *rest = site.books
    featured = f'<aside><b><a href="{site.path_of(first)}">{first["title"]}</a></b></aside>'
    traps = ["/?sort=title", "/?selected_facets=a", "/fr/", "/calendar/2020/", "/?action=edit", "/cart/add"]
    tags = {f"/tag/t{n}": site.cards(rest[n::8]) for n in range(8)}
    pages = site.paged("/", rest, site.cards)
    return {**pages, **tags, "/": featured + pages["/"] + anchors((url, "Fine") for url in (*tags, *traps))}


def all_books(site):
    home = f'<a href="/list">All books</a>{site.titles(site.books[:3])}'
    return {"/": home, **site.paged("/list", site.books, site.titles, size=10)}


def test_lists_that_hold_the_records_are_paged_and_their_featured_one_is_kept(work, serve):
    site = serve(Site(pages=blog))
    summary = work.crawl(site.url)
    assert "Browsing at" in summary and "The site has no search form." in summary and EXHAUSTED in summary
    assert work.isbns() == site.isbns and len(work.listings()) == 24
    assert len(fetched(site)) <= 5 and sum("/tag/" in path for path in site.paths) <= 3
    others = {path for path in site.paths if not path.startswith(("/book/", "/tag/", "/page/"))}
    assert others <= {"/", "/robots.txt", "/sitemap.xml", "/contact"}

    removed = site.books.pop(9)
    site.calls.clear()
    work.crawl(site.url)
    assert gone(work) == {removed["isbn"]} and len(work.listings()) == 24
    assert "/sitemap.xml" not in site.paths


def test_an_index_of_everything_displaces_a_search_that_cannot_list_and_is_resumed(work, serve):
    site = serve(Site(pages=all_books, blank=False))
    site.has_form = True
    assert "An index lists everything" in work.crawl(site.url, OLERA_MAX_REQUESTS=20)
    assert 0 < len(work.listings()) < 24
    assert COMPLETE in work.crawl(site.url)
    assert work.isbns() == site.isbns and len(site.searches) == 1
    assert max(Counter(fetched(site)).values()) == 1


@pytest.mark.parametrize(
    ("pages", "blank", "why"),
    [
        (all_books, True, "The search lists the stock."),
        (lambda site: {"/": f"<h1>New books</h1>{site.cards(site.books[:10])}"}, False, "No index promises"),
        (
            lambda site: {
                "/": '<a href="/books">Books</a> <a href="/top">Bestsellers</a>',
                "/books": "<p>Please search.</p>",
                **site.paged("/top", site.books[:12], site.cards, "<p>12 results</p>"),
            },
            False,
            "No index promises",
        ),
    ],
    ids=["blank query", "new books", "bestsellers"],
)
def test_the_search_stays_the_way(work, serve, pages, blank, why):
    site = serve(Site(pages=pages, blank=blank))
    site.has_form = True
    assert f"Search form. {why}" in work.crawl(site.url, OLERA_MAX_REQUESTS=24)


def test_a_form_behind_a_plain_link_is_still_found(work, serve):
    def pages(site):
        return {"/": f'{site.cards(site.books[:6])}<a href="/x">Misc</a>', "/x": site.form(None)}

    site = serve(Site(pages=pages))
    assert "Search form." in work.crawl(site.url)
    assert work.isbns() == site.isbns


def test_nested_categories_are_browsed_where_robots_txt_forbids_the_search(work, serve):
    def pages(site):
        found = {"/": anchors((f"/dept/d{n}", f"Floor {n}") for n in range(10))}
        for n in range(10):
            found[f"/dept/d{n}"] = anchors((f"/shelf/s{n}{side}", f"Side {side}") for side in "ab")
            for at, side in enumerate("ab"):
                found |= site.paged(f"/shelf/s{n}{side}", site.books[2 * n + at :: 20], site.cards, size=4)
        return found

    site = serve(Site(100, pages))
    site.has_form, site.robots = True, "User-agent: *\nDisallow: /search\n"
    summary = work.crawl(site.url)
    assert "robots.txt forbids the search." in summary and EXHAUSTED in summary
    assert work.isbns() == site.isbns and not site.searches


def test_an_alphabet_is_read_to_its_last_letter(work, serve):
    def pages(site):
        letters = {f"/az?letter={one}": site.books[at::12] for at, one in enumerate("ABCDEFGHIJKL")}
        row = anchors((url, url[-1]) for url in letters)
        return {"/": row, **{url: row + f"<div>{site.titles(books)}</div>" for url, books in letters.items()}}

    site = serve(Site(pages=pages))
    assert COMPLETE in work.crawl(site.url)
    assert work.isbns() == site.isbns


class Mapped(Site):
    robots = "Sitemap: /maps/index.xml\n"

    def __init__(self, books=16, **faults):
        super().__init__(books, Mapped.maps)
        self.faults, self.lastmods = faults, {}

    def maps(self):
        urls = [*self.urls(), f"{self.url}book/about-us"]
        parts = {
            "a.xml.gz": gzip.compress(
                urlset(urls[:10], dict.fromkeys(urls, "2020-01-01") | self.lastmods).encode()
            ),
            "b.txt": "\n".join(urls[10:]),
            **self.faults,
        }
        parts["index.xml"] = sitemap_index(f"{self.url}maps/{name}" for name in parts)
        about = "<h1>About us</h1><p>We have sold books since 1921.</p>"
        return {"/book/about-us": about, **{f"/maps/{name}": Answer(body) for name, body in parts.items()}}


def test_sitemaps_prove_the_stock_and_spare_what_has_not_changed(work, serve):
    site = serve(Mapped())
    summary = work.crawl(site.url)
    assert COMPLETE in summary and "Clean" in summary
    assert work.isbns() == site.isbns and len(work.listings()) == 16

    removed, changed = site.books.pop(), site.books[7]
    changed["publisher"] = "Elm House"
    site.lastmods = {site.urls([changed])[0]: "2999-01-01T10:00:00+01:00"}
    site.calls.clear()
    assert COMPLETE in work.crawl(site.url)
    assert {one.values["isbn"] for one in work.listings() if not one.gone} == site.isbns
    assert removed["isbn"] in gone(work)
    assert "Elm House" in {book["publisher"] for book in work.books()}
    # Of the nine that have not changed, three are read as a check.
    assert len(set(fetched(site)) & set(map(site.path_of, site.books[:10]))) == 4


def test_bad_sitemaps_are_named_and_the_rest_is_read(work, serve):
    site = serve(Mapped(12))
    site.faults = {
        "bomb.gz": gzip.compress(b"<urlset>" + (b"<x/>" + b" " * 2**20) * 51, 1),
        "entities.xml": '<!DOCTYPE urlset [<!ENTITY a "b">]><urlset><url><loc>&a;</loc></url></urlset>',
        "broken.xml": "<urlset><url><loc>",
        "circle.xml": sitemap_index([f"{site.url}maps/index.xml"]),
    }
    summary = work.crawl(f"{site.url}maps/index.xml")
    for said in (
        "that of a sitemap",
        "unpacks to more",
        "declares XML entities",
        "broken XML",
        "in a circle",
    ):
        assert said in summary
    assert work.isbns() == site.isbns and "Incomplete" in summary


def test_records_of_a_second_pattern_in_a_sitemap_are_found(work, serve):
    class TwoShelves(Site):
        def path_of(self, book):
            return super().path_of(book).replace("/book/", "/book/" if book["id"] % 2 else "/rare/x/")

    site = serve(TwoShelves(46, lambda site: {"/sitemap.xml": Answer(urlset(site.urls()))}))
    work.crawl(site.url)
    assert work.isbns() == site.isbns and max(Counter(site.paths).values()) <= 2


@pytest.mark.parametrize(
    ("closed", "status", "verdict"),
    [([], 0, COMPLETE), ([11], 0, "Incomplete"), (range(11, 24), 1, "Slow down")],
)
def test_a_lone_block_page_costs_only_itself_and_a_second_stops_the_site(
    work, serve, closed, status, verdict
):
    def pages(site):
        found = all_books(site)
        found["/list"] += '<p><a href="/special/tools">Tools</a></p>'
        shut = [site.path_of(site.books[at]) for at in closed] or ["/special/tools"]
        return found | dict.fromkeys(shut, "<h1>Blocked users</h1><p>Nobody.</p>")

    site = serve(Site(pages=pages))
    assert verdict in work.crawl(site.url, status=status, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    if status:
        assert len(set(fetched(site)) & {site.path_of(site.books[at]) for at in closed}) < 10
    else:
        assert len(work.listings()) == 24 - len(closed) and "/special/tools" in site.paths


def test_a_feed_is_a_start_and_never_complete(work, serve):
    def pages(site):
        items = "".join(f"<item><title>New</title><link>{url}</link></item>" for url in site.urls())
        return {"/rss": Answer(f'<?xml version="1.0"?><rss version="2.0"><channel>{items}</channel></rss>')}

    site = serve(Site(8, pages))
    assert EXHAUSTED in work.crawl(f"{site.url}rss")
    assert work.isbns() == site.isbns


def test_a_list_that_breaks_off_or_circles_marks_nothing_gone(work, serve):
    faults = {}

    def pages(site):
        listed = site.paged("/list", site.books, site.cards, f"<p>{len(site.books)} results</p>")
        return {"/": '<a href="/list">Catalogue</a>', **listed, **faults}

    site = serve(Site(pages=pages))
    assert COMPLETE in work.crawl(site.url)
    faults["/list/page/3/"] = site.cards(site.books[:6]) + '<a href="/list/page/4/">Next</a>'
    summary = work.crawl(site.url)
    assert "go round in a circle" in summary and EXHAUSTED in summary
    faults["/list/page/3/"] = "<p>Back soon.</p>"
    summary = work.crawl(site.url)
    assert "nor that there are no more" in summary and EXHAUSTED in summary
    assert not gone(work) and len(work.listings()) == 24


def test_a_redesign_of_the_records_pages_is_repaired_and_nothing_is_gone(work, serve):
    site = serve(Site(14, all_books))
    work.crawl(site.url)
    site.books += make_books(2, seed=1)
    site.detail = lambda book: (
        f"<section><h2>{book['title']}</h2><table><tr><th>ISBN<td>{book['isbn']}<tr><th>Author"
        f"<td>{', '.join(book['author'])}<tr><th>Publisher<td>{book['publisher']}</table></section>"
    )
    assert "repaired" in work.crawl(site.url)
    assert work.isbns() == site.isbns and not gone(work)


def test_a_site_with_no_records_is_left_within_fifty_requests(work, serve):
    class Maze(Site):
        def answer(self, call):
            names = (
                "".join(chr(97 + int(digit)) for digit in str(len(self.calls) * 9 + n)) for n in range(9)
            )
            return Answer(
                self.frame(anchors((f"/{name}/{name}x", f"Some {name} words here") for name in names))
            )

    site = serve(Maze())
    summary = work.crawl(site.url, status=1)
    assert "No search form was found" in summary and "No books were found by browsing" in summary
    assert len(site.calls) <= 50


def test_the_users_login_opens_the_lists_in_each_pass(work, serve):
    class Members(Site):
        def answer(self, call):
            if call.path == "/login" and call.method == "POST":
                call.session["in"] = call.fields["password"] == "secret"
                return redirect("/")
            if call.path == "/login":
                boxes = '<input name="user"><input type="password" name="password">'
                return Answer(f'<form method="post">{boxes}<button>Log in</button></form>')
            return (
                super().answer(call)
                if call.session.get("in") or "robots" in call.path
                else redirect("/login")
            )

    site = serve(Members(12, all_books))
    for _ in range(2):
        assert COMPLETE in work.crawl(site.url, OLERA_LOGIN_USER="reader", OLERA_LOGIN_PASSWORD="secret")
    assert work.isbns() == site.isbns


@pytest.mark.slow
def test_two_jobs_share_the_pages_that_a_killed_one_left(work, serve):
    site = serve(Site(60, all_books, delay=0.02))
    first = work.start(site.url)
    while len(fetched(site)) < 20 and first.poll() is None:
        time.sleep(0.01)
    first.kill()
    first.communicate()
    for job in [work.start(site.url), work.start(site.url)]:
        job.communicate()
    assert work.isbns() == site.isbns and not gone(work)


def test_a_saved_search_that_is_now_forbidden_gives_way_to_lists_that_its_rule_reads(work, serve):
    site = serve(Site(pages=lambda site: site.paged("/", site.books, site.cards)))
    site.has_form, site.layout = True, site.cards
    assert "Search form." in work.crawl(site.url)
    site.robots = "User-agent: *\nDisallow: /search\n"
    site.books += make_books(2, seed=1)
    assert "robots.txt forbids the search." in work.crawl(site.url)
    assert work.isbns() == site.isbns


class Flat(Site):
    """Books, categories and all other pages have addresses of one shape."""

    def path_of(self, book):
        return super().path_of(book).removeprefix("/book") + "/"

    def card(self, book):
        return super().card(book).replace("</li>", f'<a href="{self.path_of(book)}">Buy now</a></li>')


@pytest.mark.parametrize("layout", ["cards", "titles"])
def test_categories_that_look_like_records_are_read_as_lists(work, serve, layout):
    def pages(site):
        names = ("history", "events", "media", "poetry")
        found = {"/": anchors((f"/{name}/", name.title()) for name in (*names, "us")), "/us/": "<h1>Us</h1>"}
        for at, name in enumerate(names):
            found |= site.paged(f"/{name}/", site.books[at::4], getattr(site, layout), f"<h1>{name}</h1>", 5)
        return found

    site = serve(Flat(32, pages))
    assert "Clean" in work.crawl(site.url)
    assert work.isbns() == site.isbns and len(work.listings()) == 32
    assert len(site.calls) <= (22 if layout == "cards" else 50), site.paths


def test_records_that_each_have_a_folder_are_found_without_reading_the_sitemap_for_each(work, serve):
    class Foldered(Site):
        def path_of(self, book):
            return (
                super().path_of(book).replace("/book/", "/book/" if book["id"] < 20 else f"/f{book['id']}x/")
            )

    site = serve(Foldered(40, lambda site: {"/sitemap.xml": Answer(urlset(site.urls()))}))
    assert COMPLETE in work.crawl(site.url)
    assert work.isbns() == site.isbns and len(site.calls) <= 46, site.paths


def test_tags_in_the_markup_of_records_are_no_records_and_no_redesign(work, serve):
    def pages(site):
        tags = (f'<li class="hit"><h2><a href="/tags/t{n}/">Shelf {n} Left</a></h2></li>' for n in range(8))
        listed = site.paged("/", site.books, site.cards, '<a href="/categories/">Categories</a>')
        return {**listed, "/categories/": f"<ul>{''.join(tags)}</ul>"}

    site = serve(Site(pages=pages))
    work.crawl(site.url, "--strict")
    assert "/categories/" in site.paths
    assert work.isbns() == site.isbns and len(work.listings()) == 24


def test_records_with_an_address_in_each_category_are_read_once_at_their_canonical_one(work, serve):
    def pages(site):
        found = {"/sitemap.xml": Answer(urlset(site.urls()), headers={"Content-Type": "text/xml"})}
        for at, name in enumerate(("red", "green", "blue")):
            books, path = site.books[6 * at :][:10], f"/category/{name}"
            found[path] = site.cards(books).replace('"/book/', f'"{path}/book/')
            for book in books:
                own = site.path_of(book)
                found[path + own] = f'<link rel="canonical" href="{own}">{site.detail(book)}'
        return {**found, "/": anchors((f"/category/{name}", name) for name in ("red", "green", "blue"))}

    site = serve(Site(pages=pages))
    assert COMPLETE in work.crawl(site.url)
    assert work.isbns() == site.isbns and len(work.listings()) == 24
    assert sum("/book/" in path for path in site.paths) <= 24 + 12


def test_a_sitemap_that_lags_behind_a_counted_list_is_not_the_stock(work, serve):
    def pages(site):
        listed = site.paged("/", site.books, site.titles, "<p>Showing 10 of 50 books</p>", size=10)
        return {**listed, "/sitemap.xml": Answer(urlset(site.urls(site.books[:40])))}

    site = serve(Site(50, pages))
    assert "/sitemap.xml" in work.crawl(site.url)
    assert work.isbns() == site.isbns


def test_a_sitemap_that_is_none_and_indexes_without_end_are_failed_pages(work, serve):
    def pages(site):
        chain = {f"/deep{n}.xml": Answer(sitemap_index([f"{site.url}deep{n + 1}.xml"])) for n in range(30)}
        parts = (f"{site.url}{name}.xml" for name in ("books", "down", "deep0"))
        maps = {"/sitemap.xml": Answer(sitemap_index(parts)), "/books.xml": Answer(urlset(site.urls()))}
        return {**chain, **maps, "/down.xml": "<p>Back soon.</p>"}

    site = serve(Site(8, pages))
    summary = work.crawl(f"{site.url}sitemap.xml")
    assert "down.xml is named as a sitemap, but is none" in summary and "sitemaps deep" in summary
    assert work.isbns() == site.isbns and "Incomplete" in summary and "/deep20.xml" not in site.paths


def test_ordinary_lists_that_look_like_traps_or_faults_are_read(work, serve):
    def by_parameter(site):
        shelves = {f"/shelf?language=en-gb&path={n}": site.cards(site.books[n::3]) for n in range(3)}
        return {"/": anchors((url, "Shelf") for url in (*shelves, "/shelf?language=de&path=0")), **shelves}

    def in_fragments(site):
        def rows(at):
            more = f'<a href="/rows?page={at + 2}">Load more</a>' * (at < 2)
            return site.cards(site.books[4 * at :][:4]) + more

        return {"/": rows(0), "/rows?page=2": Answer(rows(1)), "/rows?page=3": Answer(rows(2))}

    sites = [serve(Site(12, pages)) for pages in (by_parameter, in_fragments)]
    assert "Failed" not in work.crawl(*(site.url for site in sites))
    assert len(work.listings()) == 24


class Menu(Site):
    """Its search box only reloads the page, whose menu has every book, in five folders."""

    def path_of(self, book):
        return f"/{'abcde'[book['id'] % 5]}/{book['title'].lower().replace(' ', '-')}/"

    def answer(self, call):
        box = '<form><input name="query" placeholder="Search"></form>'
        return Answer(self.frame(box + self.titles(self.books))) if call.path == "/" else super().answer(call)


def test_a_long_menu_in_several_folders_is_an_index(work, serve):
    site = serve(Menu(55))
    assert "Browsing at" in work.crawl(site.url, OLERA_MAX_REQUESTS=25, OLERA_BROWSER=0)


def in_two_languages(site, front):
    """Each link is marked with its language, as some programs do."""
    shelves = {f"shelf/s{n}": site.books[n::3] for n in range(3)}
    pages = {"/": front}
    for language in ("en", "de"):
        pages[f"/{language}/"] = anchors((f"/{language}/{path}", path) for path in shelves)
        for path, books in shelves.items():
            pages[f"/{language}/{path}"] = site.titles(books).replace("<a ", f'<a hreflang="{language}" ')
    return pages


def test_a_site_is_read_in_one_language_if_its_start_names_none(work, serve):
    chooser = '<a href="/de/" hreflang="de">Deutsch</a> <a href="/en/" hreflang="en">English</a>'
    fronts = (redirect("/en/"), Answer(f'<html lang="en"><title>Books</title>{chooser}</html>'))
    sites = [serve(Site(12, lambda site, it=front: in_two_languages(site, it))) for front in fronts]
    summary = work.crawl(*(site.url for site in sites))
    assert len(work.listings()) == 24
    assert all(f"Browsing at {site.url}en/" in summary for site in sites)


def test_stray_pages_that_lead_to_a_record_or_speak_of_blocks_do_not_mislead(work, serve):
    def pages(site):
        return {
            "/": anchors([("/list", "All books"), ("/tool/lucky", "Lucky dip"), ("/tool/barred", "Barred")]),
            "/list": site.titles(site.books),
            "/tool/lucky": redirect(site.path_of(site.books[3])),
            "/tool/barred": "<h1>Blocked users</h1><p>None.</p>",
        }

    site = serve(Site(12, pages))
    assert COMPLETE in work.crawl(site.url)
    assert "/tool/lucky" in site.paths and "/tool/barred" in site.paths and len(work.listings()) == 12
