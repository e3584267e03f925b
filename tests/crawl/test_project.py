"""The `scrapy` command in this project, and each component alone in somebody else's."""

import shutil
from textwrap import dedent

import pytest
from scrapy.downloadermiddlewares import cookies

from olera_scrapy.crawler.internals import keep_suffix_list_offline
from tests.support.crawling import UNTHROTTLED
from tests.support.processes import ROOT
from tests.support.shop import CHECKS, Shop, links


@pytest.fixture
def project(work):
    shutil.copy(ROOT / "scrapy.cfg", work.folder)
    for name in ("spiders", "pipelines", "rules"):
        shutil.copytree(
            ROOT / name, work.folder / name, ignore=shutil.ignore_patterns("*.toml", "__pycache__")
        )
    return work


def test_a_rule_file_is_a_spider_and_a_broken_one_is_named(project, serve):
    shop = serve(Shop(27))
    project.teach(shop, "corner")
    (project.rules / "broken.toml").write_text("format = 1\ncolour = 'red'\n")
    listed = project.scrapy("list")
    assert listed.stdout.split() == ["corner", "hidden_web"]
    assert "broken.toml" in listed.stderr
    assert "colour" in project.scrapy("crawl", "broken", status=2).stderr
    log = project.scrapy(
        "crawl", "corner", "-s", f"OLERA_DB={project.db}", "-O", "books.jsonl", *UNTHROTTLED
    ).stderr
    assert {item["isbn"] for item in project.feed("books.jsonl")} == project.isbns() == shop.isbns
    for stat in (
        "'olera/books/new': 27",
        f"'olera/pages': {3 + CHECKS}",
        "'olera/pages/valid_share': 1.0",
        "'complete'",
    ):
        assert stat in log
    assert "Telnet" not in log


def test_the_projects_own_classes_do_the_work(project, serve):
    shop = serve(Shop(30))
    with (project.folder / "pipelines/books.py").open("a") as file:
        file.write(
            "\n    def process_item(self, item):\n        return super().process_item(item) | {'seen': 'yes'}\n"
        )
    spider = project.folder / "spiders/hidden_web.py"
    spider.write_text(
        spider.read_text().replace("loader.load_item()", "loader.add_css('shop', 'title::text').load_item()")
    )
    project.scrapy("crawl", "hidden_web", "-a", f"url={shop.url}", "-O", "books.jsonl", *UNTHROTTLED)
    assert {(item["shop"], item["seen"]) for item in project.feed("books.jsonl")} == {("Test Books", "yes")}
    project.crawl(shop.url, "-O", "again.jsonl")
    assert project.feed("again.jsonl") == project.feed("books.jsonl")


def test_hidden_web_without_a_url_says_what_to_give(project):
    assert "-a url=URL" in project.scrapy("crawl", "hidden_web").stderr


OWN_SELECTORS = """
    class Own(scrapy.Spider):
        start_urls = [URL + "find"]

        def parse(self, response):
            pass

        def parse_results(self, response):
            for hit in response.css("li.hit"):
                yield {"title": hit.css("h2::text").get(), "author": hit.css("i::text").getall()}
"""


def test_the_middleware_works_alone(work, serve):
    shop = serve(Shop(35))
    work.run_spider(
        shop, OWN_SELECTORS, {"SPIDER_MIDDLEWARES": {"olera_scrapy.crawler.FormFillerMiddleware": 950}}
    )
    assert {item["title"] for item in work.feed("own.jsonl")} == {book["title"] for book in shop.books}
    assert not work.books()


def test_the_middleware_alone_keeps_to_the_budget(work, serve):
    shop = serve(Shop(200))
    settings = {
        "SPIDER_MIDDLEWARES": {"olera_scrapy.crawler.FormFillerMiddleware": 950},
        "OLERA_MAX_REQUESTS": 5,
    }
    work.run_spider(shop, OWN_SELECTORS, settings)
    assert len(shop.searches) == 5


def test_one_addons_line_gives_a_spider_the_whole_loop(work, serve):
    shop = serve(Shop(80, blank=False, cap=20))
    work.run_spider(shop, OWN_SELECTORS, {"ADDONS": {"olera_scrapy.Addon": 500}})
    assert len(work.books()) >= 78
    assert shop.calls[0].path == "/robots.txt"


def test_the_addon_leaves_other_spiders_alone(work, serve):
    shop = serve(Shop())
    body = """
        class Own(scrapy.Spider):
            start_urls = [URL + "find"]

            def parse(self, response):
                yield from [{"colour": "red"}, {"colour": "red"}]
    """
    work.run_spider(shop, body, {"ADDONS": {"olera_scrapy.Addon": 500}})
    assert [call.path for call in shop.calls] == ["/find"]
    assert len(work.feed("own.jsonl")) == 2


def test_a_callback_may_follow_each_hit_to_its_own_page(work, serve):
    shop = serve(Shop(25, layout=links))
    body = """
        class Own(scrapy.Spider):
            start_urls = [URL + "find"]

            def parse(self, response):
                pass

            def parse_results(self, response):
                yield from response.follow_all(css=".book a", callback=self.parse_book)

            def parse_book(self, response):
                yield {"title": response.css("h1::text").get(), "isbn": response.css("dd::text").getall()[-1]}
    """
    work.run_spider(shop, body, {"ADDONS": {"olera_scrapy.Addon": 500}})
    assert work.isbns() == shop.isbns


ITEM_TYPES = {
    "dict": "Book = dict",
    "Item": "class Book(scrapy.Item):\n    title = scrapy.Field()\n    isbn = scrapy.Field()",
    "dataclass": "@dataclasses.dataclass\nclass Book:\n    title: str\n    isbn: str",
    "attrs": "@attrs.define\nclass Book:\n    title: str\n    isbn: str",
}


@pytest.mark.parametrize("kind", ITEM_TYPES)
def test_loader_and_pipelines_work_alone_with_any_item_type(work, serve, kind):
    shop = serve(Shop(10))
    work.teach(shop)
    body = """
        class Loader(OleraLoader):
            item_class = Book
            title_out = staticmethod(lambda texts: texts[0].upper())

        class Own(scrapy.Spider):
            start_urls = [URL + "search?q=", URL + "search?q=the"]

            def parse(self, response):
                for loader in Loader.from_response(response, "rules/shop.toml"):
                    yield loader.load_item()
    """
    names = ("Deduplication", "Integration", "Feedback")
    pipelines = {f"olera_scrapy.crawler.{name}Pipeline": order for order, name in enumerate(names)}
    log = work.run_spider(shop, f"{ITEM_TYPES[kind]}\n{dedent(body)}", {"ITEM_PIPELINES": pipelines})
    assert {book["title"] for book in work.books()} == {book["title"].upper() for book in shop.books}
    assert len(work.feed("own.jsonl")) == 10
    assert "'olera/listings/duplicate': 10" in log
    assert len(shop.calls) == 2


def test_a_page_whose_record_breaks_a_pipeline_is_not_called_done(project, serve):
    shop = serve(Shop(30))
    project.teach(shop)
    pipelines = project.folder / "pipelines/books.py"
    sound = pipelines.read_text()
    fault = f"    def process_item(self, item):\n        assert item['isbn'] != {shop.books[25]['isbn']!r}\n"
    pipelines.write_text(
        sound.replace("class BookIntegration", f"{fault}        return item\n\nclass BookIntegration")
    )
    output = project.start("shop").communicate()[0]
    assert "was not processed: AssertionError" in output
    pipelines.write_text(sound)
    assert "Complete" in project.crawl("shop")
    assert project.isbns() == shop.isbns


def test_a_cookie_does_not_make_scrapy_download_the_public_suffix_list(monkeypatch):
    monkeypatch.delenv("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS")
    monkeypatch.setattr(cookies._split_domain, "suffix_list_urls", ("https://list.invalid/",))
    keep_suffix_list_offline()
    assert not cookies._split_domain.suffix_list_urls
