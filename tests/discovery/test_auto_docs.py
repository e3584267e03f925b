import re
from pathlib import Path

import pytest

from olera_scrapy import Page, learn
from olera_scrapy.domain import load_domain
from tests.support.processes import olera

DOCS = Path(__file__).parents[2] / "docs"


def blocks(name: str, language: str) -> list[str]:
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / name).read_text("utf-8"), re.DOTALL)


def test_the_example_of_learning_with_no_example_runs():
    (code,) = blocks("automatic-rules.md", "python")
    names: dict = {}
    exec(code, names)
    assert names["rule"].origin == "learned"


def test_the_small_domain_is_enough_to_learn_a_rule(tmp_path):
    (tmp_path / "games.toml").write_text(blocks("domains.md", "toml")[0], "utf-8")
    games = [
        ("Tides of Iron", "Anna Reed", 4),
        ("The Salt Road", "Tom Baker", 6),
        ("Race to Port", "Lucy Stone", 2),
    ]
    items = (f"<li><h3>{title}</h3><p>Designed by {name}<p>{count} players" for title, name, count in games)
    page = Page(f"<title>Boardgame club</title><ul>{''.join(items)}</ul>")
    rule = learn([page], domain=load_domain(str(tmp_path / "games.toml")))
    assert rule.extract(page)[1] == {"title": "The Salt Road", "designer": "Tom Baker", "players": "6"}


def test_a_domain_that_extends_another_keeps_its_fields(tmp_path):
    (tmp_path / "more.toml").write_text(blocks("domains.md", "toml")[1], "utf-8")
    domain = load_domain(str(tmp_path / "more.toml"))
    assert {"isbn", "translator"} <= set(domain.fields)
    assert {"tekijä", "written by"} <= set(domain.fields["author"].labels)


@pytest.fixture
def results(tmp_path, monkeypatch):
    """The page of the manual's first example, saved."""
    monkeypatch.chdir(tmp_path)
    Path("results.html").write_text(blocks("automatic-rules.md", "python")[0].split('"""')[1])


def test_the_evidence_for_a_field_is_shown_as_the_manual_has_it(results):
    command, *shown = blocks("automatic-rules.md", "console")[0].splitlines()
    said = olera(*command.split()[2:]).stdout

    def without_figures(lines):
        return {re.sub(r"[\d.]+", "", line).strip() for line in lines}

    assert without_figures(shown) - {""} <= without_figures(said.splitlines())
    assert re.search(r"(9\d|100)%  'Wilkie Collins'", said)


def test_a_field_that_is_not_read_is_explained_too(results):
    said = olera("learn", "results.html", "-o", "shop.toml", "--explain", "isbn").stdout
    assert "isbn is not read.\n  Nothing in the visible text can be it." in said


@pytest.mark.parametrize(
    ("options", "message"),
    [(["writer"], "Give one of: title, author"), (["title", "--field", "title=Dune"], "with no example")],
)
def test_what_cannot_be_explained_is_refused_before_anything_is_written(results, options, message):
    ran = olera("learn", "results.html", "-o", "shop.toml", "--explain", *options, status=1)
    assert message in ran.stderr
    assert not Path("shop.toml").exists()
