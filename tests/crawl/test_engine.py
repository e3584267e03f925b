"""A harvest's pages are ordinary requests, and Scrapy's own commands work on a rule's spider."""

import json
import re
from textwrap import dedent

import pytest

from tests.support.crawling import figure
from tests.support.shop import Answer, Shop, links, redirect

HARVESTER = "class Own(HiddenWebSpider):\n    url = URL\n"
ADDON = {"olera_scrapy.Addon": 500}


def watched(work, shop, middleware):
    settings = f"{{'ADDONS': {ADDON}, 'SPIDER_MIDDLEWARES': {{Middleware: 500}}}}"
    return work.run_spider(shop, dedent(middleware) + HARVESTER, settings)


def test_every_page_is_scheduled_and_its_items_pass_the_spider_middlewares(work, serve):
    shop = serve(Shop(25, layout=links))
    middleware = """
        class Middleware:
            @classmethod
            def from_crawler(cls, crawler):
                self = cls()
                crawler.signals.connect(self.scheduled, scrapy.signals.request_scheduled)
                return self

            def scheduled(self, request):
                assert request.callback and request.errback
                print("scheduled", type(request).__name__, request.url, file=sys.stderr)

            def process_spider_input(self, response):
                print("input", response.url, file=sys.stderr)

            async def process_spider_output(self, response, result):
                async for item in result:
                    yield item | {"page": response.url}
    """
    lines = watched(work, shop, middleware).splitlines()
    for call in shop.calls[1:]:
        url = f"{shop.url}{call.path[1:]}{'?' * bool(call.query)}{call.query}"
        assert f"scheduled {'Form' * (call.path == '/search')}Request {url}" in lines
        assert f"input {url}" in lines
    # The pages that the rules were learned from are among them, though they were read later.
    pages = {(item["isbn"], item["page"]) for item in work.feed("own.jsonl")}
    assert pages == {(book["isbn"], f"{shop.url}book/{book['id']}") for book in shop.books}
    assert sum(call.path.startswith("/book/") for call in shop.calls) == 25
    assert len(work.listings()) == 25


def test_a_page_closes_after_items_that_a_middleware_drops_and_a_slow_pipeline_keeps(work, serve):
    shop = serve(Shop(30))
    work.teach(shop)
    body = f"""
        class Middleware:
            async def process_spider_output(self, response, result):
                async for item in result:
                    if item["isbn"] != {shop.books[3]["isbn"]!r}:
                        yield item

        class Slow:
            async def process_item(self, item):
                await asyncio.sleep(0.01)
                return dict(item)
    """
    parts = "'SPIDER_MIDDLEWARES': {Middleware: 500}, 'ITEM_PIPELINES': {Slow: 100}"
    log = work.run_spider(shop, dedent(body) + HARVESTER, f"{{'ADDONS': {ADDON}, {parts}}}")
    assert work.isbns() == shop.isbns - {shop.books[3]["isbn"]}
    assert work.report().new_listings == figure(log, "New listings") == 29


def test_a_request_that_the_project_drops_is_a_failed_page(work, serve):
    shop = serve(Shop(30))
    work.teach(shop)
    middleware = """
        class Middleware:
            @classmethod
            def from_crawler(cls, crawler):
                self = cls()
                crawler.signals.connect(self.scheduled, scrapy.signals.request_scheduled)
                return self

            def scheduled(self, request):
                if request.url.endswith("q=&page=2"):
                    raise scrapy.exceptions.IgnoreRequest
    """
    log = watched(work, shop, middleware)
    assert "q=&page=2 was dropped by the project" in log
    assert "Incomplete" in log


def test_pages_larger_than_the_scrapers_room_do_not_stall_learning(work, serve):
    shop = serve(Shop(25, layout=links))
    work.crawl(shop.url, SCRAPER_SLOT_MAX_ACTIVE_SIZE=1)
    assert work.isbns() == shop.isbns


def test_the_middleware_alone_paces_redirects_and_retries_and_keeps_to_the_site(work, serve):
    other = serve(Shop())

    class Winding(Shop):
        def search(self, call):
            if call.fields.get("page") == "3":
                return redirect(other.url)
            if len(self.searches) == 1:
                return Answer(status=429, headers={"Retry-After": "1"})
            return redirect("/search?q=&moved=1") if len(self.searches) == 2 else super().search(call)

    shop = serve(Winding(30))
    body = """
        class Own(scrapy.Spider):
            start_urls = [URL + "find"]

            def parse(self, response):
                pass

            async def parse_results(self, response):
                return [{"title": title} for title in response.css("h2::text").getall()]
    """
    settings = {"SPIDER_MIDDLEWARES": {"olera_scrapy.crawler.FormFillerMiddleware": 950}}
    log = work.run_spider(shop, body, settings | {"OLERA_MAX_REQUESTS": 6})
    assert shop.searches[1].time - shop.searches[0].time >= 1
    assert len(shop.searches) == figure(log, "Requests") == 6
    assert len(work.feed("own.jsonl")) >= 20
    assert not other.calls


@pytest.fixture
def taught(work, serve):
    shop = serve(Shop(30))
    work.teach(shop)
    (work.folder / "scrapy.cfg").write_text("[settings]\ndefault = conf\n")
    (work.folder / "conf.py").write_text(f"ADDONS = {ADDON}\nDOWNLOAD_DELAY = 0\nLOG_LEVEL = 'ERROR'\n")
    return shop


@pytest.mark.parametrize("options", [(), ("--spider", "shop"), ("--spider", "shop", "-c", "parse_results")])
def test_scrapy_parse_shows_one_pages_items_and_starts_no_harvest(work, taught, options):
    taught.frame = lambda body: taught.form(None) + Shop.frame(taught, body)
    shown = work.scrapy("parse", *options, "--nocolour", f"{taught.url}search?q=").stdout
    assert re.findall(r"'isbn': '(\d+)'", shown) == [book["isbn"] for book in taught.books[:10]]
    assert len(taught.searches) == 1
    assert not (work.folder / "olera.db").exists()


def test_a_rule_reads_the_response_of_scrapy_shell(work, taught):
    taught.frame = lambda body: taught.form(None) + Shop.frame(taught, body)
    code = (
        "__import__('json').dumps(__import__('olera_scrapy').load_rule('rules/shop.toml').extract(response))"
    )
    records = json.loads(work.scrapy("shell", f"{taught.url}search?q=", "-c", code).stdout)
    assert [record["title"] for record in records] == [book["title"] for book in taught.books[:10]]
    assert not (work.folder / "olera.db").exists()
