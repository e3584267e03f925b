"""Whole crawls of sites that rely on what the standards ask of a client."""

from base64 import b64encode
from itertools import pairwise

import pytest

from tests.support.shop import Answer, FixedShop, Shop, links, redirect
from tests.support.tls import self_signed

ACCOUNT = {"OLERA_LOGIN_USER": "me", "OLERA_LOGIN_PASSWORD": "pä:ss"}
LOGIN = Answer(
    '<form method="post" action="/login"><input name="user"><input type="password" name="pw">'
    "<button>Sign in</button></form>"
)
ADDON = {"ADDONS": {"olera_scrapy.Addon": 500}}
ALONE = {"SPIDER_MIDDLEWARES": {"olera_scrapy.crawler.FormFillerMiddleware": 950}, "ROBOTSTXT_OBEY": True}
OWN = """
    class Own(scrapy.Spider):
        start_urls = [URL + "find"]

        def parse(self, response):
            pass

        def parse_results(self, response):
            return [{"title": title} for title in response.css("h2::text").getall()]
"""


def refresh(content):
    return f'<meta http-equiv="refresh" content="{content}">'


def test_a_robots_txt_that_hangs_up_forbids_everything(work, serve):
    shop = serve(FixedShop({"/robots.txt": None}))
    assert "cannot be read forbids everything" in work.crawl(shop.url, status=1, RETRY_TIMES=0)
    assert shop.paths == ["/robots.txt"]


def test_a_robots_txt_on_another_host_is_not_fetched_and_allows_nothing(work, serve):
    other = serve(Shop(0))
    shop = serve(FixedShop({"/robots.txt": redirect(f"{other.url}robots.txt")}))
    assert "redirects off the site" in work.crawl(shop.url, status=1)
    assert (shop.paths, other.calls) == (["/robots.txt"], [])


@pytest.mark.slow
def test_a_huge_robots_txt_behind_redirects_holds_for_every_hop(work, serve):
    rules = "User-agent: *\n" + "# filler\n" * 55_000 + "Disallow: /find\n" + "#" * 2**24
    moves = {"/robots.txt": redirect("/1"), **{f"/{n}": redirect(f"/{n + 1}") for n in range(1, 5)}}
    shop = serve(FixedShop({**moves, "/5": Answer(rules), "/": redirect("/find")}))
    assert f"robots.txt forbids {shop.url}find" in work.crawl(shop.url, status=1, REDIRECT_MAX_TIMES=2)
    assert shop.paths[-1] == "/"


@pytest.mark.slow
def test_robots_txt_is_read_again_when_its_time_is_up(work, serve):
    class Closing(Shop):
        def search(self, call):
            self.robots = "User-agent: *\nDisallow: /"
            return super().search(call)

    shop = serve(Closing(30))
    body = f"import olera_scrapy.standards.robots as robots\nrobots.LIFETIME = 0\nif True:{OWN}"
    work.run_spider(shop, body, {**ADDON, "CONCURRENT_REQUESTS_PER_DOMAIN": 1})
    assert len(shop.searches) == 1


@pytest.mark.parametrize("settings", [ADDON, ALONE], ids=["add-on", "alone"])
@pytest.mark.slow
def test_an_unreadable_robots_txt_stops_a_spider_of_ones_own(work, serve, settings):
    shop = serve(FixedShop({"/robots.txt": Answer(status=500)}))
    assert "forbids everything" in work.run_spider(shop, OWN, {**settings, "RETRY_TIMES": 0})
    assert not shop.searches


@pytest.mark.slow
def test_the_middleware_alone_keeps_crawl_delay_retries_a_520_and_ignores_an_idle_timer(work, serve):
    class Timed(Shop):
        robots = "User-agent: *\nCrawl-delay: 0.2"

        def search(self, call):
            if len(self.searches) == 1:
                return Answer(status=520)
            return Answer(refresh("60; url=/contact") + super().search(call).body)

    shop = serve(Timed(10))
    work.run_spider(shop, OWN, {**ALONE, "OLERA_MAX_REQUESTS": 4})
    assert len(work.feed("own.jsonl")) >= 10
    assert shop.searches[0].query == shop.searches[1].query
    assert min(later.time - call.time for call, later in pairwise(shop.searches)) > 0.1
    assert "/contact" not in [call.path for call in shop.calls]


def test_an_immediate_refresh_is_followed_but_not_to_a_logout_and_a_post_has_its_origin(work, serve):
    class Strict(FixedShop):
        def form(self, call):
            return refresh("0; url=/logout") + super().form(call).replace("<form", '<form method="post"')

        def search(self, call):
            is_own = f"{call.headers.get('Origin')}/" == self.url
            return super().search(call) if is_own else Answer(status=403)

    shop = serve(Strict({"/": Answer(headers={"Refresh": "0; url=/on"}), "/on": Answer(refresh("0; /find"))}))
    work.teach(shop)
    work.crawl(shop.url)
    assert work.isbns() == shop.isbns
    assert "/logout" not in shop.paths


@pytest.mark.parametrize(
    "answer", [Answer(status=500), Answer(status=429), None], ids=["500", "429", "reset"]
)
def test_a_login_is_never_sent_again(work, serve, answer):
    shop = serve(FixedShop({"/": LOGIN, "/login": answer}))
    assert "Signing in" in work.crawl(shop.url, status=1, **ACCOUNT)
    assert shop.paths.count("/login") == 1


def test_a_redirect_takes_no_password_to_another_site(work, serve):
    other = serve(Shop(0))
    shop = serve(FixedShop({"/": LOGIN, "/login": redirect(other.url, 307)}))
    assert "off the site" in work.crawl(shop.url, status=1, **ACCOUNT)
    assert not other.calls


class Challenging(Shop):
    scheme = "Basic"

    def answer(self, call):
        if call.headers.get("Authorization") == f"Basic {b64encode('me:pä:ss'.encode()).decode()}":
            return super().answer(call)
        return Answer(status=401, headers={"WWW-Authenticate": f'{self.scheme} realm="Library"'})


def test_a_basic_challenge_is_answered_and_a_wrong_password_tried_once(work, serve):
    shop = serve(Challenging(10))
    work.teach(shop)
    assert "refused the login" in work.crawl(shop.url, status=1, **{**ACCOUNT, "OLERA_LOGIN_PASSWORD": "x"})
    assert sum("Authorization" in call.headers for call in shop.calls) == 1
    work.crawl(shop.url, **ACCOUNT)
    assert work.isbns() == shop.isbns
    assert all("Authorization" in call.headers for call in shop.searches)


def test_another_challenge_gets_no_password_and_no_false_advice(work, serve):
    shop = serve(Challenging(10))
    shop.scheme = "Digest"
    assert "asks for Digest authentication" in work.crawl(shop.url, status=1, **ACCOUNT)
    assert not any("Authorization" in call.headers for call in shop.calls)


@pytest.mark.slow
def test_a_certificate_is_checked_unless_the_user_trusts_it_or_says_no(work, monkeypatch):
    tls, certificate = self_signed(work.folder)
    with Shop(10).open(tls) as shop:
        output = work.crawl(shop.url, status=1, RETRY_TIMES=0)
        assert "not trusted" in output
        assert "OLERA_VERIFY_CERTIFICATES=0" in output
        assert not shop.calls
        work.crawl(shop.url, OLERA_VERIFY_CERTIFICATES=0, OLERA_MAX_REQUESTS=1)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        work.crawl(shop.url, OLERA_MAX_REQUESTS=1)
        assert len(shop.calls) == 2


@pytest.mark.slow
def test_a_trusted_certificate_of_another_name_is_refused(work, monkeypatch):
    tls, certificate = self_signed(work.folder, "127.0.0.2")
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with Shop(10).open(tls) as shop:
        assert "not trusted" in work.crawl(shop.url, status=1, RETRY_TIMES=0)


@pytest.mark.slow
def test_the_middleware_alone_sends_no_password_unless_certificates_are_checked(work):
    with Shop(10).open(self_signed(work.folder)[0]) as shop:
        assert "Set DOWNLOAD_VERIFY_CERTIFICATES" in work.run_spider(shop, OWN, {**ALONE, **ACCOUNT})
        assert not shop.searches


def test_a_site_with_a_non_ascii_name_and_links_in_latin_1(work, serve, monkeypatch):
    class Latin(Shop):
        def answer(self, call):
            answer = super().answer(call)
            body = answer.body.replace('/find"', '/find?für=1"').replace('/book/1"', '/book/1?für=1"')
            return Answer(
                body.encode("latin-1"), answer.status, {"Content-Type": "text/html; charset=latin1"}
            )

    proxy = serve(Latin(10, layout=links))
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    work.crawl("http://bücher.test/")
    assert work.isbns() == proxy.isbns
    assert {call.query for call in proxy.calls if call.path in ("/find", "/book/1")} == {"f%FCr=1"}
