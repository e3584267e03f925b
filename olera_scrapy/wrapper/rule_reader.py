"""Reading a rule file. Whatever is wrong with it is named by file and key, with a remedy."""

from __future__ import annotations

import codecs
import re
import tomllib
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn, TypeVar
from urllib.parse import urlsplit

from olera_scrapy.errors import RuleError
from olera_scrapy.wrapper.encoding import AUTO, TEXT_TAG, encodings
from olera_scrapy.wrapper.extractor import Extractor, Profile
from olera_scrapy.wrapper.rule import FORMAT, ORIGINS, FormHint, Rule
from olera_scrapy.wrapper.signature import (
    DEFAULT_THRESHOLD,
    MAX_COLUMNS,
    MAX_DRILL_DEPTH,
    Column,
    Signature,
    Slot,
    Template,
)
from olera_scrapy.wrapper.symbols import KINDS, TEXT, Symbol

MAX_RULE_BYTES = 1024 * 1024
_TYPES = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}
_TYPES |= {list: "a list in [ ]", dict: "a table"}
_SLOT_KEYS = "slot attribute split encoding drill"
_COLUMN_KEYS = f"tag delimiter text marks kind optional label repeat rolled slots {_SLOT_KEYS}"
_TEMPLATE_KEYS = (
    "encoding threshold anchors opener span within after before heading separated lines signature"
)

Value = TypeVar("Value")


class _Table:
    """A TOML table that knows where it stands."""

    def __init__(self, data: object, file: str, path: str, keys: str | None) -> None:
        self.file, self.path = file, path
        if not isinstance(data, dict):
            self.fail("", "must be a table. Write it as { key = value }")
        self.data: dict[str, Any] = data
        for key in self.data if keys else ():
            if keys and key not in keys.split():
                near = get_close_matches(key, keys.split(), 1)
                advice = (
                    f"Did you mean `{near[0]}`?" if near else f"Remove it, or use {', '.join(keys.split())}"
                )
                self.fail(key, f"is an unknown key. {advice}")

    def _place(self, key: str) -> str:
        return ".".join(filter(None, (self.path, key if key.isprintable() else repr(key))))

    def fail(self, key: str, fault: str) -> NoReturn:
        raise RuleError(f"{self.file}: `{self._place(key)}` {fault}{'' if fault.endswith('?') else '.'}")

    def get(self, key: str, kind: type[Value]) -> Value | None:
        value = self.data.get(key)
        if kind is float and type(value) is int and abs(value) < 2**53:
            value = float(value)
        if value is not None and type(value) is not kind:
            self.fail(key, f"must be {_TYPES[kind]}. Correct it")
        return value

    def text(self, key: str) -> str:
        return self.get(key, str) or ""

    def number(self, key: str, most: int) -> int:
        value = self.get(key, int) or 0
        if not 0 <= value <= most:
            self.fail(key, f"is out of range. Give a number from 0 to {most}")
        return value

    def choice(self, key: str, choices: tuple[str, ...], default: str) -> str:
        value = self.get(key, str)
        if value is not None and value not in choices:
            self.fail(key, f"cannot be {value!r}. Use one of {', '.join(choices)}")
        return value or default

    def texts(self, key: str) -> tuple[str, ...]:
        items = self.get(key, list) or []
        if not all(isinstance(item, str) and item for item in items):
            self.fail(key, "must be a list of texts, none of them empty. Correct it")
        return tuple(items)

    def url(self, key: str) -> str | None:
        value = self.get(key, str)
        if value is not None and not is_web_address(value):
            self.fail(key, 'is no web address. Write it as "https://host/path"')
        return value

    def table(self, key: str, keys: str | None = None) -> _Table:
        return _Table(self.data.get(key, {}), self.file, self._place(key), keys)

    def tables(self, key: str, keys: str) -> list[_Table]:
        items = enumerate(self.get(key, list) or [], 1)
        return [_Table(item, self.file, f"{self._place(key)}[{number}]", keys) for number, item in items]

    def mapping(self, key: str, kind: type[Value]) -> dict[str, Value]:
        table = self.table(key)
        return {name: value for name in table.data if (value := table.get(name, kind)) is not None}


def is_web_address(value: str) -> bool:
    try:
        parts = urlsplit(value)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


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
    data = _toml(source, name)
    version = data.get("format")
    if type(version) is int and version > FORMAT:
        raise RuleError(f"{name}: `format` is newer than {FORMAT}. Upgrade olera-scrapy to read this rule.")
    if type(version) is not int or version != FORMAT:
        raise RuleError(f"{name}: `format` is missing or wrong. A rule file starts with `format = {FORMAT}`.")
    top = _Table(data, name, "", "format start domain origin forms results detail")
    hints = top.tables("forms", "action index page search concepts values submit browser")
    return Rule(
        results=_extractor(top, "results"),
        detail=_extractor(top, "detail") if "detail" in data else None,
        start=top.url("start"),
        forms=tuple(map(_hint, hints)),
        domain=top.text("domain") or "books",
        origin=top.choice("origin", ORIGINS, "taught"),
    )


def _toml(source: str | bytes, name: str) -> dict[str, Any]:
    if len(source) > MAX_RULE_BYTES:
        raise RuleError(
            f"{name} is larger than {MAX_RULE_BYTES >> 20} MiB, so it is no rule. Check the name."
        )
    try:
        text = source if isinstance(source, str) else source.decode(_charset(source))
        return tomllib.loads(re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff")))
    except UnicodeDecodeError as error:
        raise RuleError(f"{name} is not UTF-8 at byte {error.start}. Save it as UTF-8.") from None
    except ValueError as error:
        raise RuleError(f"{name} is not TOML: {error}. Correct the file, or learn the rule again.") from None
    except RecursionError:
        raise RuleError(f"{name} nests too deeply to be a rule. Learn the rule again.") from None


def _charset(raw: bytes) -> str:
    """Windows editors and PowerShell's `>` write UTF-16, not always with a byte order mark."""
    if raw.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return {0: "utf-16-be", 1: "utf-16-le"}.get(raw.find(0, 0, 2), "utf-8")


def _hint(table: _Table) -> FormHint:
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


def _extractor(top: _Table, section: str) -> Extractor:
    table = top.table(section, "templates profiles")
    templates = tuple(map(_template, table.tables("templates", _TEMPLATE_KEYS)))
    if not templates:
        table.fail("templates", "is missing. Make the rule with `olera learn`")
    named = table.table("profiles")
    profiles = {name: _profile(named.table(name, "fill confidence shape")) for name in named.data}
    return Extractor(templates, profiles)


def _profile(table: _Table) -> Profile:
    fill = table.get("fill", float)
    if fill is None or not 0 <= fill <= 1:
        table.fail("fill", "must be a share. Give a number from 0 to 1")
    return Profile(fill, table.get("confidence", float), table.mapping("shape", float))


def _template(table: _Table) -> Template:
    threshold = table.get("threshold", float)
    if threshold is not None and not 0 < threshold <= 1:
        table.fail("threshold", "is out of range. Give a number above 0, up to 1")
    anchors = table.tables("anchors", "html tags_before")
    for anchor in anchors:
        if not anchor.text("html"):
            anchor.fail("html", "is missing. Give a string that the page's HTML holds")
    within = table.table("within", "tag marks")
    template = Template(
        signature=_signature(table, "signature", 0),
        encoding=table.choice("encoding", encodings(), TEXT_TAG),
        threshold=threshold or DEFAULT_THRESHOLD,
        anchors=tuple((anchor.text("html"), anchor.number("tags_before", MAX_COLUMNS)) for anchor in anchors),
        opener=frozenset(table.texts("opener")),
        span=table.number("span", 100),
        within=Symbol(_tag(within), frozenset(within.texts("marks"))) if within.data else None,
        after=table.text("after"),
        before=table.text("before"),
        heading=table.texts("heading"),
        separated=bool(table.get("separated", bool)),
        lines=bool(table.get("lines", bool)),
    )
    if all(column.optional for column in template.signature):
        table.fail("signature", "has no column that is required. Learn the rule again")
    head = template.signature[0]
    if template.plain and (template.single or not head.slots or not head.slots[0].drill):
        table.fail("signature", "must be one drilled text under this encoding. Learn the rule again")
    if not (template.plain or template.single or re.match("<[a-z]", head.token)):
        table.fail("signature", "must start with an opening tag. Learn the rule again")
    return template


def _tag(table: _Table) -> str:
    if not re.fullmatch(r"/?[a-zA-Z][^\s<>/]*|!", table.text("tag")):
        table.fail("tag", 'is no tag name. Write it as "div" or "/div"')
    return f"<{table.text('tag').lower()}>"


def _signature(table: _Table, key: str, depth: int) -> Signature:
    columns = table.tables(key, _COLUMN_KEYS)
    if len(columns) > MAX_COLUMNS or (columns and depth > MAX_DRILL_DEPTH):
        table.fail(
            key, f"is past {MAX_COLUMNS:,} columns or {MAX_DRILL_DEPTH} levels. Enclose a smaller block"
        )
    return tuple(_column(column, depth) for column in columns)


def _column(table: _Table, depth: int) -> Column:
    if sum(key in table.data for key in ("tag", "delimiter", "text")) != 1:
        table.fail("", "must have one of `tag`, `delimiter` and `text`. Keep exactly one")
    slots = table.tables("slots", _SLOT_KEYS)
    if any(key in table.data for key in _SLOT_KEYS.split()):
        slots.insert(0, table)
    return Column(
        token=_tag(table) if "tag" in table.data else table.text("delimiter") or TEXT,
        marks=frozenset(table.texts("marks")),
        text=table.text("text"),
        kind=table.choice("kind", KINDS, ""),
        optional=bool(table.get("optional", bool)),
        label=bool(table.get("label", bool)),
        repeat=bool(table.get("repeat", bool)),
        rolled=bool(table.get("rolled", bool)),
        slots=tuple(_slot(slot, depth) for slot in slots),
    )


def _slot(table: _Table, depth: int) -> Slot:
    return Slot(
        name=table.text("slot"),
        attribute=table.text("attribute"),
        split=table.texts("split"),
        encoding=table.choice("encoding", (*encodings(), AUTO), AUTO),
        drill=_signature(table, "drill", depth + 1),
    )
