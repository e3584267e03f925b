"""olera learn, extract and show."""

import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest
from typer.testing import CliRunner

from olera_scrapy import Page, learn
from olera_scrapy.cli import build_app
from olera_scrapy.errors import OleraError
from olera_scrapy.wrapper import FormHint, load_rule
from tests.support.layouts import BOOKS, page_of
from tests.support.processes import olera

LEARN = "learn list.html -o rules/shop.toml --url https://shop.test/search?q=a --field title=Middlemarch"


@pytest.fixture(autouse=True)
def pages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    items = (
        f"<li class=b><h3>{b.name}</h3>{b.credit(', ', '<i>{}</i>')}<p>Paperback, {b.year}</p></li>"
        for b in BOOKS
    )
    Path("list.html").write_text(page_of(f"<ul>{''.join(items)}</ul>").html, "utf-8")
    Path("book.html").write_text(page_of("<h1>Walden</h1><p>ISBN: 123</p>").html, "utf-8")


def run(line):
    return CliRunner().invoke(build_app(), shlex.split(line), catch_exceptions=False)


def extracted(arguments="list.html"):
    return [json.loads(line) for line in run(f"extract rules/shop.toml {arguments}").stdout.splitlines()]


def test_a_rule_is_learned_and_applied():
    fields = ("title=The Communist Manifesto", "author=Karl Marx", "author=Friedrich Engels")
    learned = olera("learn", "list.html", *(f"--field={it}" for it in fields), "-o", "shop.toml")
    assert f"Found {len(BOOKS)} records on 1 page" in learned.stdout
    assert "no start URL" in learned.stdout
    done = olera("extract", "shop.toml", "list.html", "book.html")
    assert json.loads(done.stdout.splitlines()[10])["author"] == list(BOOKS[10].authors)
    assert "No records in book.html" in done.stderr


def test_a_crawl_starts_at_the_root_unless_told_otherwise():
    run(LEARN)
    assert load_rule("rules/shop.toml").start == "https://shop.test/"
    run(f"{LEARN} --start https://shop.test/find")
    assert load_rule("rules/shop.toml").start == "https://shop.test/find"


def test_learning_again_keeps_the_rest_of_the_file():
    run(f"{LEARN} --start https://shop.test/find")
    replace(load_rule("rules/shop.toml"), forms=(FormHint(index=1),)).save("rules/shop.toml")
    run("learn book.html --detail --field isbn=123 -o rules/shop.toml")
    run(LEARN.replace("title=", "name="))
    rule = load_rule("rules/shop.toml")
    assert (rule.start, rule.forms) == ("https://shop.test/find", (FormHint(index=1),))
    assert (extracted()[3], extracted("book.html --detail")) == ({"name": "Middlemarch"}, [{"isbn": "123"}])


def test_a_rule_that_is_replaced_is_kept_beside_the_new_one():
    assert ".bak" not in run(LEARN).output
    assert "--improve" in run(f"{LEARN} --field 'author=George Eliot'").output
    assert load_rule("rules/shop.toml.bak").results.fields == ("title",)
    run(LEARN)
    copies = [load_rule(f"rules/shop.toml.{name}").results.fields for name in ("bak.1", "bak")]
    assert copies == [("title",), ("title", "author")]


def test_names_that_a_crawl_cannot_use_are_warned_of():
    assert "Warning" not in run(LEARN).output
    warned = run(LEARN.replace("title=", "titel=")).stderr
    assert "Did you mean 'title'?" in warned
    assert "no title or isbn" in warned


def test_improving_keeps_the_fields_that_the_rule_has():
    run(LEARN)
    run("learn list.html --improve -o rules/shop.toml --field 'author=George Eliot'")
    run("learn list.html --improve -o rules/shop.toml")
    assert extracted()[2] == {"title": BOOKS[2].title, "author": "Mary Shelley"}


@pytest.mark.parametrize("block", ["--enclose li.b", "--first 'Pride and' --last 1980"])
def test_a_block_is_enclosed_drilled_and_named(block):
    assert "olera show" in run(f"learn list.html {block} -o rules/shop.toml").stdout
    shown = run("show rules/shop.toml list.html --name 1=title --rows 1").stdout
    assert "Not saved" in shown
    last = next(line.split()[0] for line in shown.splitlines() if "Paperback, 1980" in line)
    run(f"show rules/shop.toml list.html --name 1=title --drill {last}=phrase --save")
    run(f"show rules/shop.toml list.html --name {int(last) + 1}=year --save")
    assert extracted()[3] == {"title": "Middlemarch", "year": str(BOOKS[3].year)}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("learn list.html -o r.toml --field title", "needs a name and a value"),
        ("learn list.html -o r.toml --field title=Middlemarsh", "nearest text is 'Middlemarch'"),
        ("learn none.html -o r.toml --field a=b", "Cannot read none.html"),
        ("learn list.html -o r.toml --field a=b --url shop.test", "no web address"),
        ("learn list.html -o r.toml --field a=b --detail", "Cannot read r.toml"),
        ("learn list.html -o r.toml --field a=b --domain cars", "no domain 'cars'"),
        ("learn list.html -o r.toml --first Walden", "both its first and its last"),
        ("learn list.html -o book.html --field title=Walden", "not overwritten"),
        ("extract rules/shop.toml book.html --detail", "no rule for detail pages"),
        ("show rules/shop.toml list.html --name 99=x", "no slot '99'"),
    ],
)
def test_bad_input_names_cause_and_remedy(line, message):
    run(LEARN)
    with pytest.raises(OleraError, match=message):
        run(line)
    assert not Path("r.toml").exists()
    assert "Walden" in Path("book.html").read_text()


def test_an_example_that_lacks_a_field_does_not_take_it_from_the_rule():
    def listing(name, without):
        facts = (
            f"Lantern Press, {'' if at in without else f'19{50 + at}, '}{100 + at}pp." for at in range(9)
        )
        items = (f"<li><h3>{b.name}</h3><p>{fact}</p></li>" for b, fact in zip(BOOKS, facts, strict=False))
        Path(name).write_text(page_of(f"<ul>{''.join(items)}</ul>").html, "utf-8")

    listing("list.html", ()), listing("other.html", (0, 3, 6))
    example = (
        f"--field title={shlex.quote(BOOKS[0].title)} --field 'publisher=Lantern Press' --field pages=100"
    )
    run(f"learn list.html -o rules/shop.toml {example} --field published=1950")
    before = extracted()
    run(f"learn other.html -o rules/shop.toml --improve {example}")
    assert extracted() == before
    assert before[1]["published"] == "1951"


def test_improving_on_a_page_without_records_changes_nothing():
    run(LEARN)
    before = Path("rules/shop.toml").read_bytes()
    with pytest.raises(OleraError, match="finds no record on these pages"):
        run("learn book.html -o rules/shop.toml --improve")
    assert Path("rules/shop.toml").read_bytes() == before


def test_bare_html_in_place_of_a_page_is_explained():
    html = Path("list.html").read_text("utf-8")
    with pytest.raises(OleraError, match=r"learn\(\[Page"):
        learn([html], {"title": "Middlemarch"})
    rule = learn([Page(html)], [{"title": "Middlemarch"}], domain="books")
    with pytest.raises(OleraError, match=r"extract\(Page"):
        learn([Page(html)], base=rule).extract(html)
