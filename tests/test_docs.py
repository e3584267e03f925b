"""The manual names every command, option, setting and stat, and its links lead somewhere."""

import re

import pytest
import typer.main

from olera_scrapy.cli import build_app
from olera_scrapy.crawler.addon import DEFAULTS
from olera_scrapy.crawler.notices import UNHEEDED
from olera_scrapy.crawler.settings import NAMES
from tests.support.processes import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read(name):
    return (ROOT / name).read_text("utf-8")


def test_every_command_and_option_is_documented():
    sections = {text.split()[0]: text for text in read("docs/cli.md").split("## olera ")[1:]}
    commands = typer.main.get_command(build_app()).commands
    assert set(sections) == set(commands)
    for name, command in commands.items():
        options = {
            option for parameter in command.params for option in parameter.opts if option.startswith("-")
        }
        assert [option for option in options if option not in sections[name]] == [], "run: make docs"


def test_every_setting_and_stat_is_documented():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "olera_scrapy").rglob("*.py"))
    stats = set(re.findall(r'(?:context|runtime)\.count\("([\w/]+)"|\.counts\["([\w/]+)"\] \+=', source))
    wanted = [*NAMES, *DEFAULTS, *UNHEEDED, *(f"olera/{''.join(stat)}" for stat in stats)]
    assert len(stats) > 15
    assert [name for name in wanted if f"`{name}`" not in read("docs/settings.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
    assert page.name == "README.md" or f"docs/{page.name}" in read("README.md")


def prose_of(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_anchors_name_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#([^)]+)\)", prose_of(page)):
        headings = re.findall(r"(?m)^#+ (.*)", prose_of(page.parent / target if target else page))
        assert anchor in [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings], target
