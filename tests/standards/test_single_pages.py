"""The fetcher of `olera forms`, `learn`, `extract` and the studio, over real HTTP."""

import pytest

from olera_scrapy.errors import InputError, LimitError
from olera_scrapy.harvest.fetch import MAX_PAGE_BYTES, Fetcher, load_pages
from tests.support.processes import olera, olera_process
from tests.support.shop import Answer, FixedShop, Shop, cards, redirect
from tests.support.tls import self_signed

FORBIDDING = Answer("User-agent: *\nDisallow: /find")


@pytest.mark.parametrize("answer", [None, Answer(status=503), Answer("User-agent: *\nAllow: /", cut=True)])
def test_an_unreadable_robots_txt_forbids_everything_until_it_can_be_read(answer):
    with FixedShop({"/robots.txt": answer}).open() as shop:
        fetcher = Fetcher()
        with pytest.raises(InputError, match="forbids everything"):
            fetcher.get(shop.url)
        assert shop.paths == ["/robots.txt"]
        shop.fixed.clear()
        assert "Welcome" in fetcher.get(shop.url).html


@pytest.mark.parametrize("onward", [redirect("/find"), Answer(headers={"Refresh": "0; url=/find"})])
def test_every_hop_is_checked_against_a_robots_txt_that_has_moved(onward):
    moves = {"/robots.txt": redirect("/1"), **{f"/{n}": redirect(f"/{n + 1}") for n in range(1, 5)}}
    with FixedShop({**moves, "/5": FORBIDDING, "/": onward}).open() as shop:
        with pytest.raises(InputError, match=r"forbids crawlers to fetch .*/find"):
            Fetcher().get(shop.url)
        assert "/find" not in shop.paths


def test_crawl_delay():
    with FixedShop({"/robots.txt": Answer("User-agent: *\nCrawl-delay: 0.4")}).open() as shop:
        load_pages([shop.url, shop.url])
    assert shop.calls[2].time - shop.calls[1].time >= 0.4


def test_a_loop_and_a_cut_off_page_are_named():
    with FixedShop({"/": redirect("/"), "/cut": Answer("<p>$22.95", cut=True)}).open() as shop:
        with pytest.raises(LimitError, match=f"{shop.url} redirects more than 10"):
            Fetcher().get(shop.url)
        with pytest.raises(InputError, match="cut off"):
            Fetcher().get(f"{shop.url}cut")


def test_a_certificate_is_checked_unless_the_user_trusts_it_or_says_no(tmp_path, monkeypatch):
    tls, certificate = self_signed(tmp_path)
    with Shop().open(tls) as shop:
        with pytest.raises(InputError, match=r"not trusted.*OLERA_VERIFY_CERTIFICATES=0"):
            Fetcher().get(shop.url)
        for name, value in {"OLERA_VERIFY_CERTIFICATES": "0", "SSL_CERT_FILE": str(certificate)}.items():
            with monkeypatch.context() as patch:
                patch.setenv(name, value)
                assert "Welcome" in Fetcher().get(shop.url).html


def test_extract_names_each_page_past_a_limit_and_reads_the_others(tmp_path):
    shop = Shop(10)
    shop.url = "http://books.example/"
    rule, good = shop.teach(tmp_path / "shop.toml"), shop.frame(cards(shop.books))
    pages = {"deep.html": "<div>" * 3000 + good, "big.html": good + " " * MAX_PAGE_BYTES, "good.html": good}
    for name, html in pages.items():
        (tmp_path / name).write_text(html)
    done = olera_process("extract", str(rule), *pages, cwd=tmp_path, status=1)
    assert "deep.html nests tags more than 2,048" in done.stderr
    assert "big.html is larger than 16 MiB" in done.stderr
    assert len(done.stdout.splitlines()) == 10


@pytest.mark.parametrize(
    "command",
    [
        "learn deep.html -o new.toml",
        "learn deep.html -o new.toml --field title=Salt",
        "forms deep.html",
        "show rules/shop.toml deep.html",
        "check shop deep.html",
        "check shop deep.html --expect none.jsonl",
        "repair shop deep.html",
    ],
)
def test_every_command_names_a_page_past_a_limit(tmp_path, command):
    shop = Shop(10)
    shop.url = "http://books.example/"
    shop.teach(tmp_path / "rules" / "shop.toml")
    (tmp_path / "deep.html").write_text("<div>" * 3000 + cards(shop.books))
    (tmp_path / "none.jsonl").write_text('{"title": "Salt"}')
    assert "deep.html nests tags more than 2,048" in olera(*command.split(), cwd=tmp_path, status=1).stderr
