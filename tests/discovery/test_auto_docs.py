import re
from pathlib import Path

from olera_scrapy import Page, learn
from olera_scrapy.domain import load_domain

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
