"""The `[source]` of a rule file: the way into the catalogue that a crawl has found."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from olera_scrapy.wrapper.rulefile.table import TomlTable
from olera_scrapy.wrapper.rulefile.writer import toml_lines

KINDS = {
    "search": "Search form",
    "browse": "Browsing",
    "json": "JSON API",
    "xml": "XML",
    "opds": "OPDS",
    "sru": "SRU",
    "oai": "OAI-PMH",
}
_COMMON = ("kind", "url", "why")


@dataclass(frozen=True)
class Way:
    kind: str
    url: str | None = None
    why: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What only this kind of source understands, as TOML values. It checks them with `table`."""
    file: str = field(default="The rule", compare=False)

    def __str__(self) -> str:
        return f"{KINDS[self.kind]}{f' at {self.url}' if self.url else ''}. {self.why}".strip()

    def table(self, keys: str) -> TomlTable:
        """The settings, of which these are known. What is wrong with them is a RuleError."""
        return TomlTable(dict(self.settings), self.file, "source", f"{' '.join(_COMMON)} {keys}")


def read_way(top: TomlTable) -> Way | None:
    if "source" not in top.data:
        return None
    table = top.table("source")
    if not (kind := table.choice("kind", tuple(KINDS), "")):
        table.fail("kind", f"is missing. Use one of {', '.join(KINDS)}")
    settings = {key: value for key, value in table.data.items() if key not in _COMMON}
    return Way(kind, table.url("url"), table.text("why"), settings, top.file)


def way_lines(way: Way | None) -> Iterator[str]:
    if way:
        common = {"kind": way.kind, "url": way.url, "why": way.why or None}
        yield from ("", "[source]", *toml_lines({**common, **way.settings}))
