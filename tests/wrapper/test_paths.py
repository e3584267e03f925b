"""Rules that hold paths: the paths themselves, their file, and the commands."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy import Page, learn, load_rule
from olera_scrapy.errors import RuleError
from olera_scrapy.wrapper import parse_rule
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup
from olera_scrapy.wrapper.paths.path import Condition, PathStep, parse_path, path_text, select
from olera_scrapy.wrapper.paths.readings import READINGS
from tests.support.embedded import BOOKS, bare_list, page
from tests.support.processes import ROOT, olera
from tests.support.shop import cards

FORMAT_2 = ROOT / "tests" / "fixtures" / "format-2"
WORDS = st.text(min_size=1, max_size=5)
CONDITIONS = st.builds(Condition, WORDS, st.lists(WORDS, max_size=2).map(tuple)) | st.builds(
    Condition, WORDS, lacking=st.just(True)
)
STEPS = st.builds(PathStep, st.none() | WORDS, st.lists(CONDITIONS, max_size=2).map(tuple))
OFFERS = {
    "offers": [
        {"price": 1, "kind": "https://schema.org/Used"},
        [{"price": 2}],
        {"price": [3, 4], "kind": "New"},
    ]
}


@given(st.lists(STEPS, max_size=4).map(tuple))
def test_any_path_survives_its_text(path):
    assert parse_path(path_text(path)) == path


@pytest.mark.parametrize(
    ("path", "found"),
    [
        ("offers/price", [1, 2, 3, 4]),
        ("*[kind]/price", [1, 3, 4]),
        ("offers[!kind]/price", [2]),
        ("offers[kind=used|refurbished]/price", [1]),
        ("offers[kind][price=3]/kind", ["New"]),
        ("offers/price/amount", []),
    ],
)
def test_what_a_path_leads_to(path, found):
    assert select(parse_path(path), OFFERS) == found


@pytest.mark.parametrize(
    ("read", "texts", "values"),
    [
        ("amount", ["0", "19.9"], ["19.90"]),
        ("amount", ["0,00 €"], []),
        ("amount", ["-1"], []),
        ("amount", ["7,91 € 9,90 €"], ["7,91 €"]),
        ("cents", ["1999"], ["19.99"]),
        ("price", ["1.299"], ["1.299"]),
        ("isbn", ["4006381333931", "urn:isbn:9781000000009"], ["9781000000009"]),
        ("stock", ["OutOfStock", "InStock"], ["in stock"]),
        ("sold-out", ["true"], ["out of stock"]),
        ("headline", ["Emma - Part 1 | Shop"], ["Emma - Part 1"]),
        ("unprefixed", ["sku:K1"], ["K1"]),
    ],
)
def test_readings(read, texts, values):
    assert READINGS[read](texts) == values


def test_a_group_reads_plain_json():
    group = PathGroup(parse_path("hits"), {"title": FieldPath((parse_path("name"),))})
    assert group.read(Page('{"hits": [{"name": "Emma"}, {"id": 2}]}').json) == [{"title": "Emma"}]


def test_only_a_rule_with_paths_is_format_2():
    assert (
        learn([page(body=cards(BOOKS[:6]))], {"title": BOOKS[0]["title"]}).dumps().startswith("format = 1\n")
    )
    rule = learn([bare_list(BOOKS[:6])])
    assert rule.dumps().startswith("format = 2\n")
    assert parse_rule(rule.dumps(), "rule") == rule


def test_a_format_2_rule_still_reads_its_page():
    records = load_rule(FORMAT_2 / "rule.toml").extract(Page((FORMAT_2 / "results.html").read_bytes()))
    assert records == list(map(json.loads, (FORMAT_2 / "records.jsonl").read_text("utf-8").splitlines()))


def test_the_manuals_paths_read_its_data():
    text = (ROOT / "docs" / "rule-format.md").read_text("utf-8").partition("## Paths")[2]
    rule, html = (text.partition(f"```{kind}\n")[2].partition("```")[0] for kind in ("toml", "html"))
    assert parse_rule(rule, "rule").extract(Page(html)) == [
        {"title": "Household Tales", "author": ["Jacob Grimm", "Wilhelm Grimm"], "price": "7.50"}
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 2", "format = 1", "not part of format 1"),
        ('"json-ld/', '"jsonld/', "names no source"),
        ("[@type=Book]", "[@type=Book", "is no path"),
        ('title = "name"', 'title = ""', "has no path"),
        ('title = "name"', "title = 3", "must be text"),
        ('read = "all"', 'read = "each"', "Use one of"),
        ('key = "title"', 'key = "name"', "must be the field"),
        ('key = "title"', 'key = "title"\nadds = true', "nothing finds any"),
    ],
)
def test_a_faulty_path_is_named(old, new, message):
    with pytest.raises(RuleError, match=message):
        parse_rule(learn([bare_list(BOOKS[:3])]).dumps().replace(old, new), "rule")


@pytest.mark.slow
def test_the_commands_take_a_rule_with_paths(tmp_path):
    rule, html = tmp_path / "shop.toml", str(FORMAT_2 / "results.html")
    rule.write_text((FORMAT_2 / "rule.toml").read_text("utf-8"), "utf-8")
    assert olera("extract", str(rule), html).stdout.count(BOOKS[1]["isbn"]) == 1
    checked = olera("check", "shop", html, "--rules", str(tmp_path), "--db", str(tmp_path / "olera.db"))
    assert checked.returncode == 0
    assert "Records at json-ld/" in olera("show", str(rule), html, "--name", "price=cost", "--save").stdout
    assert {"cost", "isbn"} <= load_rule(rule).extract(Page(Path(html).read_bytes()))[0].keys()
