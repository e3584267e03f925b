import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scrapy.http import HtmlResponse, Response

from olera_scrapy import Page
from olera_scrapy.cli import build_app
from olera_scrapy.errors import InputError, LimitError
from olera_scrapy.harvest.fetch import load_pages
from olera_scrapy.site import same_site
from tests.support.processes import olera
from tests.support.shop import Shop, redirect

TEXTS = {
    "utf-8": "Thérèse Raquin, par Émile Zola",
    "cp1252": "Thérèse Raquin, par Émile Zola",
    "cp1251": "Преступление и наказание. Фёдор Достоевский написал этот роман в Петербурге.",
    "shift_jis": "吾輩は猫である。名前はまだ無い。どこで生れたかとんと見当がつかぬ。",
    "utf-16": "Война и мир",
}


@pytest.mark.parametrize("charset", TEXTS)
def test_a_missing_charset_is_detected(charset):
    assert TEXTS[charset] in Page(f"<p>{TEXTS[charset]}</p>".encode(charset)).html


@pytest.mark.parametrize(
    ("charset", "titles"),
    [
        ("shift_jis", "吾輩は猫である こころ 雪国 人間失格"),
        ("gbk", "红楼梦 三国演义 西游记 围城"),
        ("cp1252", "Thérèse ÉÉ Brontë"),
    ],
)
def test_a_few_short_titles_are_enough_to_tell_the_charset(charset, titles):
    html = "".join(f"<li>{title}</li>" for title in titles.split())
    assert Page(html.encode(charset)).html == html


def test_a_stated_charset_counts_before_the_header_and_the_header_before_the_markup():
    html = '<meta charset="utf-8"><p>Мир'
    body = html.encode("cp1251")
    page = Page(body, headers={"Content-Type": "text/html; charset=windows-1251"})
    assert (page.html, page.charset, page.body) == (html, "cp1251", body)
    assert Page(body, charset="cp1251", headers={"Content-Type": "text/html; charset=utf-8"}).html == html


def test_a_response_becomes_a_page():
    headers = {"Content-Type": "application/json", "Link": ["<a>; rel=next", "<b>; rel=last"]}
    page = Page.of(Response("http://books.example/", 203, headers, '{"title": "Brontë"}'.encode()))
    assert (page.url, page.status, page.json) == ("http://books.example/", 203, {"title": "Brontë"})
    assert page.headers["LINK"] == "<a>; rel=next, <b>; rel=last"
    assert Page.of(page) is page


@pytest.mark.parametrize("encoding", ["utf-8", "koi8-r", "utf-16"])
def test_a_response_built_from_text_keeps_it(encoding):
    html = '<meta charset="latin1"><p>Я'
    assert Page.of(HtmlResponse("http://books.example/", body=html, encoding=encoding)).html == html


def test_what_is_no_page_or_no_json_is_refused_with_the_remedy():
    with pytest.raises(InputError, match=r"not str.*Page\(html, url\)"):
        Page.of("<p>")
    with pytest.raises(InputError, match="is not JSON"):
        _ = Page("<p>").json


def test_content_is_in_the_body_even_without_the_tag():
    tree = Page("<title>T</title><nav>one</nav><main>two</main>three<p>four").tree
    assert (tree.head.text_content(), tree.body.text_content()) == ("T", "onetwothreefour")


def test_nesting_that_lxml_would_cut_off_is_refused():
    with pytest.raises(LimitError, match="2,048"):
        _ = Page("<font>" * 3000 + "lost").tree


@given(
    st.lists(st.sampled_from([b"<title>", b"</title>", b"<nav>", b"</nav>", b"<!--"]) | st.binary(max_size=6))
)
def test_any_bytes_make_a_page(parts):
    assert Page(b"".join(parts)).tree.tag == "html"


def test_one_site_is_one_host_and_port():
    assert same_site("http://www.books.example/a", "https://books.example:443/b")
    for other in (
        "http://books.example:81/",
        "http://books.example.net/",
        "file://books.example/",
        "http://[",
    ):
        assert not same_site("http://books.example/", other)


def test_single_pages_are_fetched_politely():
    with Shop().open() as shop, Shop().open() as other:
        shop.robots = "User-agent: *\nDisallow: /search"
        shop.search = other.search = lambda call: redirect(shop.url)
        assert "Welcome" in load_pages([shop.url])[0].html
        for url, why in {shop.url: "forbids", other.url: "off its site"}.items():
            with pytest.raises(InputError, match=why):
                load_pages([f"{url}search"])
        assert not shop.searches


@pytest.mark.parametrize("code", ["import olera_scrapy", "import olera_scrapy.cli as c; c.build_app()"])
def test_the_package_and_its_help_load_neither_scrapy_nor_sqlalchemy(code):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert not {"scrapy", "sqlalchemy", "numpy", "rich"} & set(loaded.split())


def test_every_command_shows_its_help():
    for command in build_app().registered_commands:
        assert "Usage" in olera(command.name, "--help").stdout


@pytest.mark.parametrize(
    "html",
    [
        "<html><body><p>one</p></body></html> two <b>three</b>",
        "<p>one</p></body> <i>two</i></html><!-- cached --></html> <b>three</b>",
        "<html><head></head></html><html><body>one <i>two</i></body></html> \x01<b>three</b>",
    ],
)
def test_what_follows_the_closing_html_tag_is_part_of_the_page(html):
    tree = Page(html).tree
    assert " ".join(tree.itertext(tag=("p", "i", "b", "div"))).split() == ["one", "two", "three"]
    assert [element.text for element in tree.iter("b")] == ["three"]
