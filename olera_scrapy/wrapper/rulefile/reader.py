"""Reading the sections of a rule file that hold an extractor."""

import re

from olera_scrapy.wrapper.encoding import AUTO, TEXT_TAG, encodings
from olera_scrapy.wrapper.extract.extractor import Extractor
from olera_scrapy.wrapper.extraction import Profile
from olera_scrapy.wrapper.paths.extractor import LearnedExtractor, with_paths
from olera_scrapy.wrapper.rulefile.offers import read_offers
from olera_scrapy.wrapper.rulefile.paths import read_paths
from olera_scrapy.wrapper.rulefile.table import TomlTable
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

_SLOT_KEYS = "slot attribute split encoding drill"
_COLUMN_KEYS = f"tag delimiter text marks kind optional label repeat rolled slots {_SLOT_KEYS}"
_TEMPLATE_KEYS = (
    "encoding threshold anchors opener span within after before heading separated lines signature"
)


def read_extractor(top: TomlTable, section: str) -> LearnedExtractor:
    table = top.table(section, "templates paths offers profiles")
    paths = read_paths(table)
    templates = tuple(map(_template, table.tables("templates", _TEMPLATE_KEYS)))
    if paths and top.data["format"] == 1:
        table.fail("paths", "is not part of format 1. Write `format = 2`")
    if not templates and not paths:
        table.fail("templates", "is missing. Make the rule with `olera learn`")
    named = table.table("profiles")
    profiles = {name: _profile(named.table(name, "fill confidence shape")) for name in named.data}
    return with_paths(Extractor(templates, profiles), paths, read_offers(table))


def _profile(table: TomlTable) -> Profile:
    fill = table.get("fill", float)
    if fill is None or not 0 <= fill <= 1:
        table.fail("fill", "must be a share. Give a number from 0 to 1")
    return Profile(fill, table.get("confidence", float), table.mapping("shape", float))


def _template(table: TomlTable) -> Template:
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


def _tag(table: TomlTable) -> str:
    if not re.fullmatch(r"/?[a-zA-Z][^\s<>/]*|!", table.text("tag")):
        table.fail("tag", 'is no tag name. Write it as "div" or "/div"')
    return f"<{table.text('tag').lower()}>"


def _signature(table: TomlTable, key: str, depth: int) -> Signature:
    columns = table.tables(key, _COLUMN_KEYS)
    if len(columns) > MAX_COLUMNS or (columns and depth > MAX_DRILL_DEPTH):
        table.fail(
            key, f"is past {MAX_COLUMNS:,} columns or {MAX_DRILL_DEPTH} levels. Enclose a smaller block"
        )
    return tuple(_column(column, depth) for column in columns)


def _column(table: TomlTable, depth: int) -> Column:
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


def _slot(table: TomlTable, depth: int) -> Slot:
    return Slot(
        name=table.text("slot"),
        attribute=table.text("attribute"),
        split=table.texts("split"),
        encoding=table.choice("encoding", (*encodings(), AUTO), AUTO),
        drill=_signature(table, "drill", depth + 1),
    )
