"""A document that is XML, as data. Names lose their namespaces, attributes begin with @, and text is #text."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from olera_scrapy.page import Page

if TYPE_CHECKING:
    from lxml.etree import _Element

TEXT = "#text"


def xml_data(page: Page) -> dict[str, Any] | None:
    """None for any other page. Raises UnreadableError."""
    return {_local(page.xml.tag): element_data(page.xml)} if page.kind == "xml" else None


def element_data(element: _Element) -> dict[str, Any] | str:
    """An element with nothing but text is that text. Children of one name are a list if there are several."""
    children = [child for child in element if isinstance(child.tag, str)]
    has_text = any(text and text.strip() for text in (element.text, *(child.tail for child in element)))
    text = "".join(map(str, element.itertext())).strip() if has_text else ""
    if not children and not element.attrib:
        return text
    members: dict[str, list[Any]] = {}
    for child in children:
        members.setdefault(_local(child.tag), []).append(element_data(child))
    return {
        **{f"@{_local(name)}": value for name, value in element.attrib.items()},
        **{name: own if len(own) > 1 else own[0] for name, own in members.items()},
        **({TEXT: text} if text else {}),
    }


def _local(name: object) -> str:
    return str(name).rpartition("}")[2]
