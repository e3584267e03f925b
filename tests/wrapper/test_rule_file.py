import codecs
import contextlib
import json
import pickle
from dataclasses import replace
from typing import ClassVar

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olera_scrapy.discovery.drift import Known, check
from olera_scrapy.domain import load_domain
from olera_scrapy.errors import RuleError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, FormHint, Profile, Rule, learn_extractor, load_rule, parse_rule

PAGE = Page(
    "<ul class=hits>"
    + "".join(f"<li><a href=/b/{n}>Buch {n}</a><p>Größe: {n}0 cm, 199{n}</p></li>" for n in range(4))
    + "</ul>"
)
EXTRACTOR = learn_extractor(
    [PAGE], [Example({"title": "Buch 1", "url": "/b/1", "size": "10", "year": "1991"})]
)
RULE = Rule(
    results=replace(EXTRACTOR, profiles={"title": Profile(1.0, 0.9, {"length": 6.5}), "a b": Profile(0.5)}),
    detail=learn_extractor([Page("<h1>Dune</h1>")], [Example({"title": "Dune"})]),
    start="https://shop.test/",
    forms=(FormHint("/find", 0, "https://shop.test/f", False, {"q[1]": "title"}, {"all": ""}, "go", True),),
    origin="learned",
)
TEXT = RULE.dumps()


def test_a_saved_rule_is_the_same_rule_and_is_written_the_same_way(tmp_path):
    RULE.save(tmp_path / "rules" / "shop.toml")
    loaded = load_rule(str(tmp_path / "rules" / "shop.toml"))
    assert (loaded, loaded.dumps()) == (RULE, TEXT)
    assert [path.name for path in (tmp_path / "rules").iterdir()] == ["shop.toml"]
    assert loaded.extract(PAGE)[2] == {"url": "/b/2", "title": "Buch 2", "size": "20", "year": "1992"}
    assert pickle.loads(pickle.dumps(loaded)) == RULE


def test_each_slot_has_a_line_of_its_own_and_no_data_is_kept():
    assert max(line.count("slot =") for line in TEXT.splitlines()) == 1
    assert "Buch" not in TEXT
    assert "1991" not in TEXT


def test_names_hang_on_slots_and_can_be_edited():
    assert "height" in parse_rule(TEXT.replace('"size"', '"height"'), "rule").extract(PAGE)[0]


@given(st.text(min_size=1))
def test_any_text_survives_the_file(text):
    rule = replace(RULE, forms=(FormHint(action=text, values={text: text}),))
    assert parse_rule(rule.dumps().encode(), "rule") == rule


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "charset"),
    [
        (b"", "utf-8"),
        (b"", "utf-8-sig"),
        (b"", "utf-16"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
        (b"", "utf-16-le"),
    ],
)
def test_files_saved_on_windows_load(mark, charset, line_end):
    assert parse_rule(mark + TEXT.replace("\n", line_end).encode(charset), "rule") == RULE


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 3", "`format` is newer .* Upgrade"),
        ("format = 1", "", "`format` is missing"),
        ("start =", "strat =", "`strat` is an unknown key. Did you mean `start`"),
        ('"https://shop.test/"', '"file:///etc"', "`start` is no web address"),
        ("threshold = 0.5", "threshold = 7", r"`results.templates\[1\].threshold` is out of range"),
        ("threshold = 0.5", 'threshold = "high"', "must be a number"),
        ('slot = "title"', 'regex = ".*"', r"signature\[3\].regex` is an unknown key"),
        ('"text-tag"', '"runes"', "cannot be 'runes'. Use one of block-tag"),
        ('tag = "li"', 'tag = "/li"', "must start with an opening tag"),
        ("index = 0", "index = true", r"`forms\[1\].index` must be a whole number"),
        ("signature = [", "signature = ", "is not TOML: .* line"),
        ("format = 1", "format = 1\n" + "#" * 2**20, "larger than 1 MiB"),
        ("format = 1", "format = " + "[" * 5000, "nests too deeply"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_by_file_and_key(old, new, message):
    with pytest.raises(RuleError, match=f"^shop.toml.*{message}"):
        parse_rule(TEXT.replace(old, new, 1), "shop.toml")


def test_files_that_cannot_be_used_say_why(tmp_path):
    with pytest.raises(RuleError, match="Save it as UTF-8"):
        parse_rule(TEXT.encode("cp1252"), "rule")
    with pytest.raises(RuleError, match="Cannot read"):
        load_rule(tmp_path / "none.toml")
    with pytest.raises(RuleError, match="Cannot write"):
        RULE.save(tmp_path)


LINES = TEXT.splitlines()
EDITS = ["optional = true", "rolled = true", "repeat = true", "label = true", 'slot = "x"', 'attribute = "a"']
EDITS += ['split = [" "]', 'drill = [{ text = "", slot = "y" }]', 'encoding = "text-tag"', "marks = [1]"]


@given(st.lists(st.tuples(st.integers(0, len(LINES) - 1), st.sampled_from([None, *EDITS])), max_size=6))
def test_an_edited_file_is_refused_or_works(edits):
    lines = list(LINES)
    for number, edit in edits:
        lines[number] = lines[number].replace(" },", f", {edit} }},") if edit else ""
    with contextlib.suppress(RuleError):
        rule = parse_rule("\n".join(lines), "rule")
        assert all(set(record) <= set(rule.results.fields) for record in rule.extract(PAGE))
        assert parse_rule(rule.dumps(), "rule").extract(PAGE) == rule.extract(PAGE)


@given(st.binary())
def test_any_bytes_are_refused_clearly(raw):
    with pytest.raises(RuleError, match=r"^rule"):
        parse_rule(raw, "rule")


class JsonTitles:
    fields, single = ("title",), False
    profiles: ClassVar = {}

    def extract(self, page):
        return [{"title": title} for title in json.loads(page.html)]


def test_another_kind_of_extractor_can_stand_in_a_rule():
    rule, page, books = Rule(JsonTitles()), Page('["Dune", "Emma"]'), load_domain("books")
    records = rule.extract(page)
    assert records == [{"title": "Dune"}, {"title": "Emma"}]
    assert check(rule.results, page, records, books, Known((), books)).status == "ok"
    with pytest.raises(RuleError, match="JsonTitles has no signatures"):
        rule.dumps()
