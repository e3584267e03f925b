"""The examples in the manual's pages about rules run, and do what the pages say."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from olera_scrapy.cli import build_app
from olera_scrapy.demo.server import serving
from olera_scrapy.demo.shops import open_shops
from olera_scrapy.demo.stock import read_stock
from olera_scrapy.page import Page
from olera_scrapy.wrapper import encodings, load_rule, parse_rule
from olera_scrapy.wrapper.rulefile import reader
from tests.support.processes import ROOT, olera_process


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def blocks(name, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", read(name))


@pytest.mark.slow
def test_the_commands_that_add_a_site_print_what_the_page_shows():
    steps = "".join(blocks("add-a-site.md", "console")).replace("\\\n", "").split("$ olera ")[1:]
    with serving(open_shops(read_stock())[0]) as url:
        for step in steps:
            command, *shown = step.replace("http://127.0.0.1:8731", url.rstrip("/")).splitlines()
            arguments = shlex.split(command)
            if arguments[0] == "crawl":
                printed = olera_process(*arguments, "--rules", "rules", "-s", "DOWNLOAD_DELAY=0").stdout
            else:
                printed = CliRunner().invoke(build_app(), arguments, catch_exceptions=False).stdout
            lines = [line.split() for line in printed.splitlines()]
            assert [line for line in shown if line.split() not in lines] == [], printed
    assert {"title", "publisher", "published"} < set(load_rule("rules/lantern.toml").results.fields)
    assert load_rule("rules/other.toml").results.fields == ("title",)


def test_the_python_examples_run():
    exec("\n".join(blocks("rules-api.md", "python")), {})
    assert Path("shop.toml").exists()


def test_the_sample_rule_reads_the_sample_record():
    rule = parse_rule(blocks("rule-format.md", "toml")[0], "sample")
    assert rule.extract(Page(blocks("rule-format.md", "html")[0])) == [
        {"title": "Household Tales", "author": ["Jacob Grimm", "Wilhelm Grimm"], "isbn": "9780000021106"}
    ]


def test_the_reference_has_every_key_and_encoding():
    names = [*reader._TEMPLATE_KEYS.split(), *reader._COLUMN_KEYS.split(), *encodings()[:7]]
    assert [name for name in names if f"`{name}" not in read("rule-format.md")] == []
