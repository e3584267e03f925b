"""What a page says about itself to machines: JSON-LD, Open Graph and other `<meta>` tags, and COinS."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from html import unescape
from typing import Any
from urllib.parse import parse_qsl

from olera_scrapy.discovery.vocabulary import FieldWords
from olera_scrapy.domain import Record
from olera_scrapy.domain.text import squeeze
from olera_scrapy.html.text import title_of
from olera_scrapy.page import Page

_DEEPEST = 8


@dataclass(frozen=True)
class Markup:
    types: frozenset[str]
    """The schema.org and Open Graph types on the page, in lower case."""
    records: tuple[Record, ...]
    title: str
    """The text of `<title>`."""


def read_markup(page: Page, words: FieldWords) -> Markup:
    types: set[str] = set()
    groups: list[list[tuple[str, str]]] = [[]]
    for element in page.tree.xpath(
        "//meta | //script[@type='application/ld+json'] | //*[@itemtype or @typeof or @class='Z3988']"
    ):
        types |= _type_names(element.get("itemtype") or element.get("typeof"))
        if element.tag == "meta":
            name, content = element.get("property") or element.get("name") or "", element.get("content", "")
            if name == "og:type":
                types.add(content.lower())
            # The plain "author" and "description" are the site's as often as the record's.
            elif not name.isalpha():
                groups[0].append((name, content))
        elif element.tag == "script":
            for thing in _things(_parsed(element.text or ""), _DEEPEST):
                types |= (own := _type_names(thing.get("@type")))
                if any(map(words.is_record_type, own)):
                    groups.append(list(_properties(thing)))
        elif element.get("class") == "Z3988":
            groups.append(pairs := parse_qsl(element.get("title", "")))
            types |= {
                value.rpartition(":")[2] for name, value in pairs if name in ("rft_val_fmt", "rft.genre")
            }
    records = (_record(pairs, words) for pairs in groups)
    return Markup(frozenset(types), tuple(filter(None, records)), title_of(page))


def _record(pairs: list[tuple[str, str]], words: FieldWords) -> Record:
    values: dict[str, list[str]] = {}
    for name, value in pairs:
        if (field := words.marked(name)) and value.strip():
            values.setdefault(field, []).append(squeeze(unescape(value)))
    return dict(values)


def _type_names(value: Any) -> set[str]:
    names = value if isinstance(value, list) else str(value or "").split()
    return {str(name).rpartition("/")[2].lower() for name in names}


def _parsed(source: str) -> Any:
    try:
        return json.loads(source, strict=False)
    except (ValueError, RecursionError):
        return None


def _things(data: Any, depth: int) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict):
        yield data
    if depth and isinstance(data, dict | list):
        for part in data.values() if isinstance(data, dict) else data:
            yield from _things(part, depth - 1)


def _properties(thing: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for name, value in thing.items():
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and name == "offers":
                yield from (
                    (key, str(part)) for key, part in item.items() if isinstance(part, str | int | float)
                )
            elif isinstance(text := item.get("name") if isinstance(item, dict) else item, str | int | float):
                yield name, str(text)
