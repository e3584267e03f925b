"""`olera check` on saved pages."""

import re
import shlex
from pathlib import Path

import pytest

from olera_scrapy import Page, learn
from olera_scrapy.discovery.fading import faded_fields
from olera_scrapy.domain import load_domain
from olera_scrapy.wrapper import Extractor
from tests.support.processes import ROOT, olera

BOOKS = [("The Secret Garden", "$6.50"), ("A Garden of Verses", "$7.25"), ("The Garden Party", "$4.99")]
MANUAL = (ROOT / "docs/testing-rules.md").read_text("utf-8")


def html(books):
    items = (f"<li><h3>{title}</h3>{price and f'<p class=price>{price}</p>'}</li>" for title, price in books)
    return f"<title>Bookshop</title><ul>{''.join(items)}</ul>"


@pytest.fixture(scope="module")
def rule():
    return learn([Page(html(BOOKS), "https://shop.test/")], {"title": BOOKS[0][0], "price": "$6.50"})


@pytest.fixture(autouse=True)
def project(rule, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rule.save("rules/shop.toml")
    Path("samples").mkdir()
    save(BOOKS)
    Path("samples/garden.jsonl").write_text(olera("extract", "rules/shop.toml", "samples/garden.html").stdout)


def save(books):
    Path("samples/garden.html").write_text(html(books))


def check(arguments, status):
    return olera("check", "shop", "--rules", "rules", *arguments.split(), status=status)


def test_the_manuals_example_runs():
    Path("samples/garden.jsonl").unlink()
    for line, output in re.findall(r"^\$ olera (.*)\n([^$`]*)", MANUAL, re.MULTILINE):
        command, _, target = line.partition(" > ")
        printed = olera(*shlex.split(command), env={"OLERA_RULES": "rules"}).stdout
        if target:
            Path(target).write_text(printed)
        else:
            assert printed == output
    save([BOOKS[0], (BOOKS[1][0], "Ask us"), BOOKS[2]])
    assert f"```\n{check('--expect samples', 3).stdout}```" in MANUAL


def test_a_missing_record_is_one_difference():
    save([*BOOKS[1:], ("Old Garden Roses", "$9.00")])
    assert check("--expect samples", 3).stdout.splitlines()[1:-1] == [
        '  record 1 is missing: {"title": "The Secret Garden", "price": "$6.50"}',
        '  a record that is not expected: {"title": "Old Garden Roses", "price": "$9.00"}',
    ]


@pytest.mark.parametrize(
    ("file", "content", "arguments", "message"),
    [
        ("garden.jsonl", b'{"title": "A"}\n{"title": ', "--expect samples", "line 2 is not JSON"),
        ("garden.jsonl", b'[{"title": "A"}]', "--expect samples", "line 1 is not a JSON object"),
        ("garden.jsonl", b'{"price": 6.5}', "--expect samples", "price is neither a text"),
        ("garden.jsonl", b"\xff\xfe{", "--expect samples", "not UTF-8"),
        ("other.html", b"", "--expect samples", "other.html has no expected records"),
        ("other.jsonl", b"", "--expect samples", "other.jsonl has no page"),
        ("notes.txt", b"", "--expect rules", "holds nothing to test"),
        ("notes.txt", b"", "--expect samples/garden.jsonl", "of which pages?"),
        ("notes.txt", b"", "samples/garden.html --expect none.jsonl", "Cannot read none.jsonl"),
        ("notes.txt", b"", "--expect samples --detail", "no rule for detail pages"),
    ],
)
def test_a_test_that_cannot_be_made_says_why(file, content, arguments, message):
    Path("samples", file).write_bytes(content)
    assert message in check(arguments, 1).stderr


@pytest.mark.parametrize("price", ["", "Ask us"])
def test_a_field_that_has_vanished_fails_and_is_named(price):
    check("samples/garden.html", 0)
    save([(title, price) for title, _ in BOOKS])
    assert "price has vanished" in check("samples/garden.html", 3).stdout


@pytest.mark.parametrize(
    ("priced", "total", "fails"), [(0, 1, False), (0, 2, True), (6, 20, True), (15, 20, False)]
)
def test_a_fill_rate_has_collapsed_only_beyond_chance(rule, priced, total, fails):
    records = [{"title": "Emma"} | ({"price": "$1.00"} if n < priced else {}) for n in range(total)]
    assert bool(faded_fields(rule.results, records, load_domain())) == fails


def test_a_rule_without_profiles_can_lose_a_field_too(rule):
    bare = Extractor(rule.results.templates)
    assert faded_fields(bare, [{"title": "Emma"}] * 3, load_domain()) == [
        "price has vanished: it is in none of 3 records"
    ]
