"""What the standards ask, with no server."""

import time
from dataclasses import replace

import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.urls import with_query_in
from olera_scrapy.domain.values import normalise
from olera_scrapy.page import Page
from olera_scrapy.site import origin_of, same_site, site_of
from olera_scrapy.standards.credentials import challenges, loses_encryption, origin_header
from olera_scrapy.standards.redirects import refresh_target, without_refresh
from olera_scrapy.standards.retries import SERVER_ERRORS, retry_after
from olera_scrapy.standards.robots import MAX_BYTES, Robots, read_answer, robots_url

SITE = "https://books.example"
ROBOTS = f"{SITE}/robots.txt"
AGENT = "olera-scrapy/0.1 (+https://spybot.example/; me@spybot.example)"


def robots(body="", status=200, hops=0, **headers):
    return read_answer(ROBOTS, Page(body, ROBOTS, status, headers=headers), hops)


@pytest.mark.parametrize(
    ("status", "allowed"),
    [
        (200, False),
        (203, False),
        (304, False),
        (401, True),
        (404, True),
        (429, False),
        (503, False),
        (520, False),
    ],
)
def test_what_the_status_of_a_robots_txt_means(status, allowed):
    found = robots("User-agent: *\nDisallow: /", status)
    assert found.allows(f"{SITE}/a", AGENT) == allowed
    assert bool(found.problem) == (status in (304, 429, 503, 520))


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("User-agent: OLERA-Scrapy\nDisallow: /a", False),
        ("User-agent: olera-scrapy/2.0\nDisallow: /a", False),
        ("User-agent: olera\nDisallow: /a", True),
        ("User-agent: spybot\nAllow: /\nUser-agent: *\nDisallow: /", False),
        ("User-agent: *\nDisallow: /\n\nUser-agent: olera-scrapy", True),
        ("User-agent: olera-scrapy\nDisallow: /x\nUser-agent: olera-scrapy\nDisallow: /a", False),
        ("User-agent: olera-scrapy\nSitemap: /s\nNoindex: /\nUser-agent: b\nDisallow: /a", False),
        ("User-agent: *\nDisallow:\nUser-agent: b\nDisallow: /a", True),
        ("Disallow: /a\nUser-agent: *", True),
        ("\ufeffUser-agent: * # all\rDisallow: /a # not this", False),
        ("User-agent: *\nDisallow: /a/ü", False),
        ("User-agent: *\nDisallow: /%61/%c3%bc", False),
        ("User-agent: *\nDisallow: /*?q=1$", False),
        ("User-agent: *\nDisallow: /A", True),
        ("User-agent: *\nDisallow: /a\nAllow: /a", True),
        ("User-agent: *\nAllow: /a\nDisallow: /a/", False),
    ],
)
def test_which_rules_are_ours(text, allowed):
    assert robots(text).allows(f"{SITE}/a/%C3%BC?q=1", AGENT) == allowed


def test_a_crawler_may_be_named_in_a_browsers_user_agent():
    found = robots("User-agent: shelfbot\nDisallow: /")
    assert not found.allows(SITE, "Mozilla/5.0 (compatible; ShelfBot/1.0; +https://me.example)")


def test_a_delay_is_for_the_names_right_above_it():
    assert robots("User-agent: *\nCrawl-delay: 2\nUser-agent: b\nCrawl-delay: 60").delay(AGENT) == 2


def test_an_oversized_robots_txt_counts_up_to_its_last_whole_line():
    start, end = "User-agent: *\n#", "\nDisallow: /\nAllow: /"
    found = robots(start + "-" * (MAX_BYTES - len(start + end)) + end + "public\n")
    assert not found.allows(f"{SITE}/a", AGENT)


def test_a_robots_txt_may_redirect_within_its_site_only():
    assert robots(status=301, hops=5, location="//www.books.example/r") == "https://www.books.example/r"
    assert "off the site" in robots(status=301, location="https://other.example/robots.txt").problem
    assert "more than 10" in robots(status=301, hops=10, location="/robots.txt").problem


def test_rules_last_a_day_and_outlast_a_failure_to_read_them_again():
    found = robots("User-agent: *\nDisallow: /a")
    assert found.expires == pytest.approx(time.time() + 86_400, abs=60)
    old = replace(found, expires=0)
    kept = Robots.unreadable(ROBOTS, "is down").after(old)
    assert (old.is_stale, kept.is_stale, kept.rules) == (True, False, found.rules)
    assert robots(status=404).after(old).allows(f"{SITE}/a", AGENT)


def test_each_origin_has_its_own_robots_txt():
    assert robots_url("HTTPS://me@Books.Example:443/a?b") == ROBOTS != robots_url("http://books.example/")
    assert origin_of("http://[::1]:81/a") == "http://[::1]:81"


def test_a_host_is_one_site_however_it_is_spelt():
    assert site_of("http://WWW.Bücher.example:80/") == "xn--bcher-kva.example"
    assert site_of("http://faß.example/") == "xn--fa-hia.example"
    assert same_site("http://books.example.:81/", "http://books.example:81/")
    assert site_of("http://books.example./") == "books.example."


@pytest.mark.parametrize(
    "date", ["Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994"]
)
def test_retry_after_in_each_format_by_the_sites_clock(date):
    assert retry_after({"retry-after": date, "date": "Sun, 06 Nov 1994 08:49:07 GMT"}) == 30


def test_retry_after_without_a_zone_is_utc_wherever_we_are(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "EST5")
        time.tzset()
        wait = retry_after({"retry-after": time.asctime(time.gmtime(time.time() + 60))})
    time.tzset()
    assert 50 < wait <= 60


def test_retry_after_in_seconds():
    waits = [retry_after({"retry-after": text}) for text in ("120", "9" * 400, "", "soon", "1x", "-1")]
    assert waits == [120, 86_400, None, None, None, None]


def test_an_unknown_server_error_counts_as_500():
    assert {500, 520, 599} <= SERVER_ERRORS
    assert not {501, 503} & SERVER_ERRORS


@pytest.mark.parametrize(
    ("content", "target"),
    [
        ("0; url=/next", f"{SITE}/next"),
        ("0,'next?q=ü'", f"{SITE}/next?q=%FC"),
        ("1; url=/next", None),
        ("0; url=/logout", None),
        ("0; url=javascript:go()", None),
        ("soon", None),
    ],
)
def test_only_an_immediate_harmless_refresh_is_followed(content, target):
    html = f'<meta charset=latin1><meta http-equiv=Refresh content="{content}">'.encode("latin-1")
    assert refresh_target(Page(html, f"{SITE}/")) == target
    assert refresh_target(Page(b"", f"{SITE}/", headers={"Refresh": content})) == target
    assert refresh_target(Page(without_refresh(html), f"{SITE}/")) is None


def test_a_refresh_counts_only_where_a_browser_would_heed_it():
    pragma = '<meta http-equiv="refresh" content="0; url=/next">'
    for page in (
        Page(f"<noscript>{pragma}</noscript><!--{pragma}-->", SITE),
        Page(pragma, SITE, headers={"Content-Type": "application/json"}),
        Page(pragma, SITE, headers={"Refresh": "60"}),
    ):
        assert refresh_target(page) is None


def test_challenges():
    header = 'Digest realm="a, Basic b", qop=auth, Negotiate, BASIC realm = "c"'
    assert challenges(Page("", SITE, 401, headers={"WWW-Authenticate": header})) == [
        "digest",
        "negotiate",
        "basic",
    ]


def test_the_origin_of_a_post():
    www, plain = "https://www.books.example/", "http://books.example/"
    assert origin_header(f"{SITE}:443/find?a", [www]) == origin_header(SITE, [SITE, www]) == SITE
    assert origin_header(SITE, [plain]) == origin_header(SITE, [www, SITE]) == "null"
    assert loses_encryption([plain, SITE, plain])
    assert not loses_encryption([plain, plain])


def test_a_links_query_is_in_the_charset_of_its_page():
    assert with_query_in("/ü?a=ü&b=я%20#ü", "cp1252") == "/ü?a=%FC&b=%26%231103%3B%20#ü"
    assert with_query_in("/?a=ü", "utf-16-le") == "/?a=ü"
    assert normalise({"url": "b?a=ü"}, load_domain(), SITE, "cp1252") == {"url": f"{SITE}/b?a=%FC"}


@pytest.mark.parametrize(
    ("delay", "body", "followed"),
    [(3, "Searching, please wait...", True), (60, "Please wait", False), (3, "Emma, by Jane Austen", False)],
)
def test_a_page_that_only_asks_to_wait_is_passed_through(delay, body, followed):
    page = Page(f'<meta http-equiv="refresh" content="{delay}; url=/hits"><p>{body}', "http://books.example/")
    assert refresh_target(page) == ("http://books.example/hits" if followed else None)
