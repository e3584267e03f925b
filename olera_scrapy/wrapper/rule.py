"""A rule: everything that is known about one site."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from olera_scrapy.atomic import replacing
from olera_scrapy.domain.model import Record
from olera_scrapy.errors import InputError, RuleError
from olera_scrapy.hosts import read_hosts
from olera_scrapy.page import Page
from olera_scrapy.wrapper.extraction import RecordExtractor
from olera_scrapy.wrapper.paths.extractor import offer_reader, parts_of
from olera_scrapy.wrapper.rulefile.offers import offer_lines
from olera_scrapy.wrapper.rulefile.paths import path_lines
from olera_scrapy.wrapper.rulefile.reader import read_extractor
from olera_scrapy.wrapper.rulefile.table import MAX_RULE_BYTES, TomlTable, parse_toml
from olera_scrapy.wrapper.rulefile.way import Way, read_way, way_lines
from olera_scrapy.wrapper.rulefile.writer import profile_lines, template_lines, toml_lines

FORMAT = 2
"""The newest. A rule that needs nothing of it is written as format 1, which every release reads."""
ORIGINS = ("taught", "learned", "repaired")


@dataclass(frozen=True)
class FormHint:
    """Corrects what is made of a form. It applies to the forms that `action` and `index` pick."""

    action: str | None = None
    """A part of the form's action."""
    index: int | None = None
    page: str | None = None
    """The URL of a page that has the form."""
    search: bool | None = None
    concepts: Mapping[str, str] = field(default_factory=dict)
    """For a control's name, its concept, or "none"."""
    values: Mapping[str, str] = field(default_factory=dict)
    """For a control's name, the value that is always sent."""
    submit: str | None = None
    browser: bool | None = None


@dataclass(frozen=True)
class Rule:
    results: RecordExtractor
    detail: RecordExtractor | None = None
    start: str | None = None
    forms: tuple[FormHint, ...] = ()
    domain: str = "books"
    origin: str = "taught"
    way: Way | None = None
    allow_hosts: tuple[str, ...] = ()
    """Other hosts that the site's pages may use, for scripts or a search API."""

    def extract(self, page: Page | Any) -> list[Record]:
        """The records of a result page, in page order. A Scrapy response will do for a page."""
        if isinstance(page, str | bytes):
            raise InputError("A rule reads a page, not bare HTML: rule.extract(Page(html, url)).")
        return self.results.extract(Page.of(page))

    def dumps(self) -> str:
        """The text of the rule file."""
        sections = {"results": self.results, "detail": self.detail}
        parts = {section: parts_of(extractor) for section, extractor in sections.items() if extractor}
        is_plain = not any(paths or offer_reader(sections[name]) for name, (_, paths) in parts.items())
        version = FORMAT if self.way or self.allow_hosts or not is_plain else 1
        head = {"format": version, "start": self.start, "domain": self.domain, "origin": self.origin}
        lines = [*toml_lines(head | {"allow_hosts": self.allow_hosts or None}), *way_lines(self.way)]
        for hint in self.forms:
            table = {key: value for key, value in asdict(hint).items() if value != {}}
            lines += ("", "[[forms]]", *toml_lines(table))
        for section, (signatures, paths) in parts.items():
            lines += template_lines(section, signatures)
            lines += path_lines(section, paths)
            lines += offer_lines(section, offer_reader(sections[section]))
            lines += profile_lines(section, signatures)
        return "\n".join(lines) + "\n"

    def save(self, path: str | Path) -> None:
        """Write the rule file. It is replaced in one step, so a reader never sees half of it."""
        try:
            Path(os.path.realpath(path)).parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as file:
                file.write(self.dumps().encode())
        except OSError as error:
            raise RuleError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def load_rule(path: str | Path) -> Rule:
    """Read a rule file."""
    try:
        with Path(path).open("rb") as file:
            return parse_rule(file.read(MAX_RULE_BYTES + 1), str(path))
    except OSError as error:
        raise RuleError(
            f"Cannot read {path}: {error.strerror}. Give a rule file; `olera learn` makes one."
        ) from None


def parse_rule(source: str | bytes, name: str) -> Rule:
    """Read the content of a rule file. `name` is what errors call it."""
    data = parse_toml(source, name)
    version = data.get("format")
    if type(version) is int and version > FORMAT:
        raise RuleError(f"{name}: `format` is newer than {FORMAT}. Upgrade olera-scrapy to read this rule.")
    if type(version) is not int or version < 1:
        raise RuleError(f"{name}: `format` is missing or wrong. A rule file starts with `format = 1`.")
    top = TomlTable(data, name, "", "format start domain origin allow_hosts source forms results detail")
    hints = top.tables("forms", "action index page search concepts values submit browser")
    return Rule(
        results=read_extractor(top, "results"),
        detail=read_extractor(top, "detail") if "detail" in data else None,
        start=top.url("start"),
        forms=tuple(map(_hint, hints)),
        domain=top.text("domain") or "books",
        origin=top.choice("origin", ORIGINS, "taught"),
        way=read_way(top),
        allow_hosts=_hosts(top),
    )


def _hosts(top: TomlTable) -> tuple[str, ...]:
    given = top.data.get("allow_hosts")
    texts = (given,) if isinstance(given, str) else top.texts("allow_hosts")
    try:
        return read_hosts(*texts)
    except ValueError as error:
        top.fail("allow_hosts", str(error))


def _hint(table: TomlTable) -> FormHint:
    return FormHint(
        action=table.get("action", str),
        index=table.number("index", 10_000) if "index" in table.data else None,
        page=table.url("page"),
        search=table.get("search", bool),
        concepts=table.mapping("concepts", str),
        values=table.mapping("values", str),
        submit=table.get("submit", str),
        browser=table.get("browser", bool),
    )
