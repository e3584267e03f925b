"""Scrapy's settings work as Scrapy documents them, or the crawl says at its start why not."""

import json
import re
from base64 import b64encode
from itertools import pairwise
from urllib.parse import urlsplit

import pytest
from scrapy.settings import Settings

from olera_scrapy.crawler.notices import UNHEEDED, notices
from olera_scrapy.harvest.options import Options
from tests.support.crawling import figure
from tests.support.shop import Answer, Shop, links


class OnePageFails(Shop):
    def __init__(self, answer):
        super().__init__(30)
        self.fault = answer

    @property
    def tries(self):
        return sum(call.fields == {"q": "", "page": "2"} for call in self.searches)

    def search(self, call):
        return self.fault if call.fields == {"q": "", "page": "2"} else super().search(call)


@pytest.mark.parametrize(
    ("answer", "settings", "retries"),
    [
        (Answer(status=502), {"RETRY_ENABLED": 0}, 0),
        (Answer(status=502), {"RETRY_TIMES": 1}, 1),
        (Answer(status=500), {"RETRY_TIMES": 2}, 2),
        (Answer(status=502), {"RETRY_HTTP_CODES": "418"}, 0),
        (Answer(status=418), {"RETRY_HTTP_CODES": "418", "RETRY_TIMES": 1}, 1),
        (None, {"RETRY_EXCEPTIONS": "builtins.KeyError"}, 0),
        (Answer(status=502), {"RETRY_TIMES": 3, "OLERA_RETRIES": 1}, 1),
    ],
)
def test_retry_settings(work, serve, answer, settings, retries):
    shop = serve(OnePageFails(answer))
    work.teach(shop)
    output = work.crawl(shop.url, **settings)
    # A page that has failed gets a second go at the end of the run, unless retries are off.
    assert shop.tries == (1 if "RETRY_ENABLED" in settings else 2 * (1 + retries))
    assert ("RETRY_TIMES does not apply" in output) == ("OLERA_RETRIES" in settings)


def test_depth_counts_from_the_start_page_through_the_form_and_the_pager(work, serve):
    shop = serve(Shop(60))
    work.teach(shop)
    output = work.crawl(shop.url, DEPTH_LIMIT=3, OLERA_MAX_REQUESTS=20)
    assert {call.fields.get("page", "1") for call in shop.searches} == {"1", "2"}
    assert "q=&page=3 is past DEPTH_LIMIT" in output


def test_an_address_past_the_length_limit_is_named(work, serve):
    shop = serve(Shop(30))
    work.teach(shop)
    output = work.crawl(shop.url, URLLENGTH_LIMIT=len(f"{shop.url}search?q=&page="), OLERA_MAX_REQUESTS=8)
    assert "page=2 is past URLLENGTH_LIMIT" in output
    assert not any("page" in call.fields for call in shop.searches)


@pytest.mark.parametrize(
    ("settings", "referer"),
    [({}, "find"), ({"REFERRER_POLICY": "origin"}, ""), ({"REFERER_ENABLED": 0}, None)],
)
def test_referer_settings(work, serve, settings, referer):
    shop = serve(Shop(10))
    work.teach(shop)
    work.crawl(shop.url, **settings)
    assert shop.searches[0].headers.get("Referer") == (None if referer is None else shop.url + referer)


@pytest.mark.parametrize("limit", [{"CLOSESPIDER_ITEMCOUNT": 5}, {"CLOSESPIDER_PAGECOUNT": 25}])
def test_a_closespider_limit_stops_soon_with_whole_items_and_the_next_run_resumes(work, serve, limit):
    shop = serve(Shop(120, layout=links))
    output = work.crawl(shop.url, "-O", "feed.jsonl", **limit)
    assert f"{next(iter(limit))} is reached" in output
    assert len(shop.searches) <= 5
    assert len(feed := work.feed("feed.jsonl")) >= 5
    assert {item["isbn"] for item in feed} <= work.isbns()
    assert "Complete" in work.crawl(shop.url)
    assert work.isbns() == shop.isbns


def test_items_keep_coming_while_a_limit_waits_for_none(work, serve):
    shop = serve(Shop(120, layout=links))
    assert "Complete" in work.crawl(shop.url, CLOSESPIDER_PAGECOUNT_NO_ITEM=12)
    assert work.isbns() == shop.isbns


def test_a_time_limit_ends_a_pause_that_the_site_has_asked_for(work, serve):
    shop = serve(OnePageFails(Answer(status=429, headers={"Retry-After": "500"})))
    work.teach(shop)
    output = work.crawl(shop.url, CLOSESPIDER_TIMEOUT=2.5)
    assert "CLOSESPIDER_TIMEOUT is reached" in output
    assert output.count("waiting 500 s, as the site asks") == shop.tries <= 1


def test_the_cache_answers_a_second_crawl_without_a_request(work, serve):
    shop = serve(Shop(30))
    work.teach(shop)
    cache = {"HTTPCACHE_ENABLED": 1, "HTTPCACHE_DIR": work.folder / "cache"}
    work.crawl(shop.url, CONCURRENT_REQUESTS_PER_DOMAIN=1, **cache)
    sent, work.db = len(shop.calls), str(work.folder / "second.db")
    output = work.crawl(shop.url, CONCURRENT_REQUESTS_PER_DOMAIN=1, HTTPCACHE_IGNORE_MISSING=1, **cache)
    assert (len(shop.calls), figure(output, "Requests"), work.isbns()) == (sent, 0, shop.isbns)


def test_the_cache_is_set_aside_where_the_query_lives_in_the_session(work, serve):
    class Remembering(Shop):
        def next_link(self, fields, number):
            return f'<a href="/search?page={number}">Next</a>'

        def search(self, call):
            call.fields["q"] = call.session["q"] = call.fields.get("q", call.session.get("q", ""))
            return super().search(call)

    shop = serve(Remembering(80, blank=False, cap=20))
    work.teach(shop)
    output = work.crawl(shop.url, HTTPCACHE_ENABLED=1, HTTPCACHE_DIR=work.folder / "cache")
    assert "HTTPCACHE_ENABLED is set aside" in output
    assert len({call.fields["q"] for call in shop.searches if call.fields.get("page") == "2"}) > 1


def test_http_authentication(work, serve):
    class Guarded(Shop):
        def answer(self, call):
            known = call.headers.get("Authorization") == f"Basic {b64encode(b'me:pw').decode()}"
            return super().answer(call) if known else Answer(status=401)

    shop = serve(Guarded(15))
    account, host = {"HTTPAUTH_USER": "me", "HTTPAUTH_PASS": "pw"}, urlsplit(shop.url).netloc
    assert f"Set it to {host}" in work.crawl(shop.url, status=1, HTTPAUTH_DOMAIN="127.0.0.1", **account)
    work.crawl(shop.url, HTTPAUTH_DOMAIN=host, **account)
    assert work.isbns() == shop.isbns


def test_a_proxy_gets_every_request(work, serve, monkeypatch):
    proxy, site = serve(Shop(15)), serve(Shop(0))
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.delenv("NO_PROXY", raising=False)
    work.crawl(site.url)
    assert (work.isbns(), site.calls) == (proxy.isbns, [])


def test_a_download_slot_of_the_host_holds_whatever_the_port(work, serve):
    shop = serve(Shop(10))
    work.teach(shop)
    work.crawl(shop.url, DOWNLOAD_SLOTS=json.dumps({"127.0.0.1": {"delay": 0.2}}))
    assert shop.searches[-1].time - shop.searches[0].time >= 0.18 * (len(shop.searches) - 1) > 0


def test_sites_on_the_ports_of_one_host_do_not_wait_for_each_other(work, serve):
    shops = [serve(Shop(10)) for _ in range(4)]
    work.crawl(*(shop.url for shop in shops), DOWNLOAD_DELAY=0.5, OLERA_MAX_REQUESTS=12)
    assert max(shop.calls[0].time for shop in shops) < min(shop.calls[1].time for shop in shops)


@pytest.mark.parametrize(("allowed", "searched"), [("127.0.0.1", True), ("elsewhere.invalid", False)])
def test_allowed_domains(work, serve, allowed, searched):
    shop = serve(Shop(10))
    body = f"class Own(HiddenWebSpider):\n    url, allowed_domains = URL, [{allowed!r}]"
    log = work.run_spider(shop, body, {"ADDONS": {"olera_scrapy.Addon": 500}})
    assert bool(shop.calls) == bool(shop.searches) == searched
    assert ("outside the spider's allowed_domains. Add 127.0.0.1" in log) != searched


def test_crawl_delay_holds_for_a_spider_that_fetched_the_form_page_itself(work, serve):
    shop = serve(Shop(30))
    shop.robots = "User-agent: *\nCrawl-delay: 0.3\n"
    body = """
        class Own(scrapy.Spider):
            start_urls = [URL + "find"]

            def parse(self, response):
                pass

            def parse_results(self, response):
                return [{"title": title} for title in response.css("h2::text").getall()]
    """
    work.run_spider(shop, body, {"ADDONS": {"olera_scrapy.Addon": 500}, "OLERA_MAX_REQUESTS": 5})
    gaps = [later.time - call.time for call, later in pairwise(shop.searches)]
    assert len(gaps) == 2
    assert sum(gaps) >= 0.5


def test_a_job_folder_is_no_hindrance_and_the_crawl_says_that_it_has_its_own_queue(work, serve):
    shop = serve(Shop(15))
    output = work.crawl(shop.url, JOBDIR=work.folder / "job")
    assert re.search("JOBDIR does not apply.*ledger", output)
    assert work.isbns() == shop.isbns


def test_only_settings_that_were_changed_get_a_notice():
    assert list(notices(Settings({"DEPTH_PRIORITY": "0", "DEPTH_LIMIT": 3}), Options())) == []
    for name in UNHEEDED:
        assert [notice.split()[0] for notice in notices(Settings({name: "1"}), Options())] == [name]
    (cached,) = notices(Settings({"HTTPCACHE_ENABLED": True}), Options(login_user="me"))
    assert "password" in cached
