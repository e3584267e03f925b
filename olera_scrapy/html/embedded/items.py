"""Microdata and RDFa, in the form that JSON-LD has."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from olera_scrapy.html.embedded.linked import short_name
from olera_scrapy.html.text import BLOCKS, walk
from olera_scrapy.page import Page

if TYPE_CHECKING:
    from lxml.html import HtmlElement

Thing = dict[str, list[Any]]

_LONGEST_TEXT = 20_000
_MOST_PIECES = 2000
_VALUE_ATTRIBUTES = {
    "a": "href", "area": "href", "link": "href", "img": "src", "source": "src", "time": "datetime",
    "data": "value", "meter": "value", "input": "value",
}  # fmt: skip
_LINKS = frozenset({"url", "image", "item", "availability", "itemCondition", "bookFormat", "sameAs"})


def microdata(page: Page) -> list[Thing]:
    return _things(page, "itemprop", "itemtype", "itemscope")


def rdfa(page: Page) -> list[Thing]:
    return _things(page, "property", "typeof", "typeof")


def _things(page: Page, property_name: str, type_name: str, scope_name: str) -> list[Thing]:
    """The things that are no property of another."""
    scopes: dict[HtmlElement, Thing] = {}
    tops: list[Thing] = []
    for element in page.tree.xpath(f"//*[@{property_name} or @{type_name} or @{scope_name}]"):
        names = [short_name(name) for name in element.get(property_name, "").split()]
        owner = next((scopes[it] for it in element.iterancestors() if it in scopes), None) if names else None
        if element.get(scope_name) is not None or element.get(type_name):
            types = [short_name(name).rstrip("/") for name in element.get(type_name, "").split()]
            scopes[element] = {"@type": types}
            tops += [scopes[element]] if owner is None else []
        if owner is not None:
            for name in names:
                owner.setdefault(name, []).append(scopes.get(element) or _value(element, name))
    for element, thing in scopes.items():
        # A person with no marked name is named by the text.
        if len(thing) == 1 and element.get(property_name):
            thing["name"] = [_value(element, "name")]
    return tops


def _value(element: HtmlElement, name: str) -> str:
    if (content := element.get("content")) is not None:
        return content
    attribute = _VALUE_ATTRIBUTES.get(str(element.tag), "href" if name in _LINKS else "")
    # By the standard a link's value is its address. Pages that mark an author's link mean its text.
    if attribute and (element.tag != "a" or name in _LINKS) and (value := element.get(attribute)):
        return value
    pieces: list[str] = []
    for count, (_, inner, text) in enumerate(walk(element, lambda it: it.tag in ("script", "style"))):
        pieces += (" " if inner.tag in BLOCKS or inner.tag == "sup" else "", text)
        if count == _MOST_PIECES:
            break
    return " ".join("".join(pieces)[:_LONGEST_TEXT].split())
