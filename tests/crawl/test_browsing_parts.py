"""Sitemaps, address patterns and pagers, without a crawl."""

import gzip
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from olera_scrapy import Page
from olera_scrapy.domain import load_domain
from olera_scrapy.errors import RuleError, UnreadableError
from olera_scrapy.sources.browse.addresses import Patterns, address, is_trap, patterns_of, shape
from olera_scrapy.sources.browse.links import Link, Promise, next_page, page_links, promise
from olera_scrapy.sources.browse.plan import Plan
from olera_scrapy.sources.browse.reading import sight_of
from olera_scrapy.standards.sitemaps import kind_of, mentions_in
from olera_scrapy.wrapper import Way
from tests.support.browsed import anchors, urlset

HOME = "https://books.example"
quick = settings(max_examples=150, deadline=None, database=None)


def read(body):
    return list(mentions_in(Page(body, f"{HOME}/map")))


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (f"\ufeff\n{urlset(['/a'])}", "sitemap"),
        (
            '<urlset xmlns:i="i"><url><i:image><i:loc>/b.jpg</i:loc></i:image><loc> /a </loc></url></urlset>',
            "sitemap",
        ),
        (f"{HOME}/a\r\n\r\nnonsense", "sitemap"),
        ("<rss><channel><link>/</link><item><guid>/a</guid></item></channel></rss>", "feed"),
        ('<feed xmlns="a"><entry><link rel="edit" href="/e"/><link href="/a"/></entry></feed>', "feed"),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_each_format_gives_its_addresses(body, kind, pack):
    assert kind_of(Page(pack(body.encode()))) == kind
    assert [one.url for one in read(pack(body.encode()))] == [f"{HOME}/a"]


def test_a_day_as_lastmod_lasts_until_it_has_ended_everywhere():
    dates = {"/a": "2020-01-01", "/b": "2020-01-01T10:00:00+01:00", "/c": "soon"}
    times = [
        one.changed and datetime.fromtimestamp(one.changed, UTC)
        for one in read(urlset(dates, dates).encode())
    ]
    assert times == [datetime(2020, 1, 2, 12, tzinfo=UTC), datetime(2020, 1, 1, 9, tzinfo=UTC), None]


@pytest.mark.parametrize("padding", [0, 70_000])
def test_an_external_entity_is_never_read(tmp_path, padding):
    (secret := tmp_path / "own.txt").write_text("private")
    body = f'<!--{" " * padding}--><!DOCTYPE urlset [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    with pytest.raises(UnreadableError, match="entities"):
        read(f"{body}<urlset><url><loc>/a&e;</loc></url></urlset>".encode())


def test_deep_nesting_is_refused():
    with pytest.raises(UnreadableError, match="broken XML"):
        read(b"<urlset>" + b"<url>" * 100_000)


@seed(1)
@quick
@given(st.integers(0, 400), st.binary(max_size=6), st.booleans(), st.booleans())
def test_a_damaged_sitemap_gives_what_stands_before_the_damage(at, noise, is_cut, is_packed):
    whole = urlset(f"/book/{n}" for n in range(9)).encode()
    body = whole[:at] + noise + (b"" if is_cut else whole[at:])
    page, found = Page(gzip.compress(body) if is_packed else body, HOME), []
    with suppress(UnreadableError):
        found.extend(one.url for one in mentions_in(page))
    sound = whole[:at].count(b"</url>")
    assert found[:sound] == [f"{HOME}/book/{n}" for n in range(sound)]
    assert kind_of(page) in (None, "sitemap")


def test_an_address_that_is_cut_off_is_not_used():
    whole, found = urlset(["/book/emma", "/book/kim-and-others"]), []
    with pytest.raises(UnreadableError):
        found.extend(one.url for one in mentions_in(Page(whole[: whole.index("-and")].encode(), HOME)))
    assert found == [f"{HOME}/book/emma"]


@seed(2)
@quick
@given(st.sampled_from([b"", b"\x1f\x8b", b"\x1f\x8b\x08\0\0\0\0\0\0\3", b"<", b"http://"]), st.binary())
def test_any_bytes_give_addresses_or_a_named_refusal(start, rest):
    assert kind_of(Page(start + rest)) in (None, "sitemap", "feed")
    with suppress(UnreadableError):
        assert all(one.url for one in read(start + rest))


@seed(3)
@quick
@given(st.lists(st.text("ab12/?&=:.%_#*[ é", max_size=14), min_size=1, max_size=5))
def test_any_address_fits_its_shape_and_the_patterns_made_from_it(paths):
    urls = [url for path in paths if (url := address(f"{HOME}/{path}"))]
    patterns = Patterns(patterns_of(urls))
    assert all(url in patterns and url in Patterns([shape(url)]) for url in urls)
    assert all(is_trap(url, HOME) in (True, False) for url in urls)


@pytest.mark.parametrize(
    ("paths", "pattern", "other"),
    [
        (["/book-1.html", "/book-22.html"], "/book-#.html", "/index2.html"),
        (["/wiki/Emma", "/wiki/Code:_A_Story"], "/wiki/*", "/wiki/Special:Random"),
        (["/doku.php?id=books:emma", "/doku.php?id=books:kim"], "/doku.php?id=books:*", "/doku.php?id=start"),
        (["/2020/01/emma/", "/2020/02/kim/"], "/#/#/*/", "/2020/page/2/"),
        (["/i?p=1&do=show", "/i?do=show&p=2"], "/i?do=show&p=#", "/i?do=edit&p=2"),
    ],
)
def test_patterns(paths, pattern, other):
    assert patterns_of(HOME + path for path in paths) == [pattern]
    assert HOME + other not in Patterns([pattern])


@pytest.mark.parametrize(
    ("here", "text", "there", "is_next"),
    [
        ("/", "⟩", "/index2.html", True),
        ("/", "Older posts", "/page/2/", True),
        ("/blog/page2/", "Older", "/blog/page3/", True),
        ("/?cat=3", "« Older Entries", "/?cat=3&paged=2", True),
        ("/page/3/", "Newer posts", "/page/2/", False),
        ("/", "Older posts", "/index-11.html", True),
        ("/page/11/", "Older posts", "/page/10/", True),
        ("/index-1.html", "Newer posts", "/index-2.html", False),
        ("/books/", "Next", "/books/emma/", False),
    ],
)
def test_pagers(here, text, there, is_next):
    page = Page(f'<a rel="{"next" * (text == "Next")}" href="{there}">{text}</a>', HOME + here)
    found = next_page(page, page_links(page), Patterns(["/books/*/"]))
    assert (found and found.url) == (HOME + there if is_next else None)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("/wiki/Special:AllPages", "All pages", Promise.EVERYTHING),
        ("/x", "Browse all our books", Promise.EVERYTHING),
        ("/wiki/Category:Books", "Books", Promise.CATALOGUE),
        ("/x", "All new books", Promise.SELECTION),
        ("/x", "All cookery books", Promise.PLAIN),
        ("/x", "See all", Promise.PLAIN),
        ("/x?orderby=price", "Books", None),
        ("/index.php?title=Emma&action=history", "Past", None),
    ],
)
def test_what_a_link_promises(path, text, expected):
    assert promise(Link(HOME + path, text), HOME, load_domain()) == expected


@pytest.mark.parametrize(
    "wrong", [{"lists": ["https://other.example/"]}, {"records": ["*"]}, {"whole": "yes"}]
)
def test_a_wrong_saved_way_is_named(wrong):
    with pytest.raises(RuleError, match=f"source.{next(iter(wrong))}"):
        Plan.of(Way("browse", HOME, settings=wrong), HOME)


@pytest.mark.parametrize(("path", "host"), [("/sitemap.xml", HOME), ("/other.xml", "https://built.example")])
def test_a_hosts_own_sitemap_that_was_built_for_another_names_its_own_pages(path, host):
    page = Page(urlset(["https://built.example/a", "https://third.example/b"]).encode(), HOME + path)
    assert [one.url for one in mentions_in(page)] == [f"{host}/a", "https://third.example/b"]


def test_a_list_of_people_is_not_one_of_titles_and_authors():
    given, family = (
        ("Amy", "Andrew", "Erin", "Kevin", "Melissa", "Peter"),
        ("Brown", "Gomez", "Smith", "Young"),
    )
    names = [f"{one} {other}" for one in given for other in family]
    links = anchors((f"/writers/{name.lower().replace(' ', '-')}/", name) for name in names)
    page = Page(f"<title>Writers – Corner Books</title><h1>Writers</h1>{links}", f"{HOME}/writers/")
    assert not sight_of(page, load_domain()).records
