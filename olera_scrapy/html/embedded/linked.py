"""JSON-LD, with short names for its properties and types, and its references followed."""

import re
from html import unescape
from typing import Any

from olera_scrapy.html.embedded.literals import LiteralReader
from olera_scrapy.html.embedded.references import containers, resolve
from olera_scrapy.page import Page

_VOCABULARY = re.compile(r"https?://(?:www\.)?(?:schema|data-vocabulary)\.org/#?|schema:|v:", re.IGNORECASE)
_OPENING = re.compile(r"(?<!<!)(?<!CDATA)[{\[]")


def short_name(name: str) -> str:
    """ "Book" for "https://schema.org/Book"."""
    found = _VOCABULARY.match(name)
    return name[found.end() :] if found else name


def json_ld(page: Page) -> list[dict[str, Any]]:
    """The things at the top of each script and of each graph."""
    reader, found = LiteralReader(), []
    for script in page.tree.iter("script"):
        if "ld+json" in script.get("type", "").lower():
            text, at = script.text or "", 0
            text = unescape(text) if '"' not in text else text
            # Some scripts hold several objects in a row. The parts of a broken one are not things of their own.
            while opening := _OPENING.search(text, at):
                data, at = reader.read(text, opening.start())
                if data is None:
                    break
                found.append(data)
    named: dict[str, dict[str, Any]] = {}
    for node in containers(found):
        if isinstance(node, dict):
            _shorten(node)
            if isinstance(name := node.get("@id"), str) and len(node) > len(named.get(name, ())):
                named[name] = node
    things = _tops(found)
    if named:
        resolve(things, "@id", named)
    return things


def _shorten(thing: dict[str, Any]) -> None:
    thing.pop("@context", None)
    for key in [key for key in thing if ":" in key]:
        thing[short_name(key)] = thing.pop(key)
    types = thing.get("@type")
    if isinstance(types, str | list):
        names = [types] if isinstance(types, str) else types
        thing["@type"] = [short_name(name) for name in names if isinstance(name, str)]


def _tops(found: list[Any]) -> list[dict[str, Any]]:
    things, waiting = [], found[::-1]
    while waiting:
        node = waiting.pop()
        if isinstance(node, list):
            waiting += reversed(node)
        elif isinstance(node, dict):
            waiting.append(node.pop("@graph", None))
            things += [node] if node else []
    return things
