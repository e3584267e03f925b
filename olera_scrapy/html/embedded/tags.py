"""Data in attributes: `<meta>` tags, COinS, `data-` attributes and hidden inputs. Each name has a list of values."""

from typing import Any
from urllib.parse import parse_qs

from olera_scrapy.html.embedded.literals import LiteralReader
from olera_scrapy.page import Page


def meta_tags(page: Page) -> dict[str, list[str]]:
    """Open Graph, Dublin Core, citation and other tags, by their names in lower case."""
    found: dict[str, list[str]] = {}
    for element in page.tree.iter("meta"):
        for name in (element.get("property") or element.get("name") or "").lower().split():
            found.setdefault(name, []).append(element.get("content", ""))
    return found


def coins(page: Page) -> list[dict[str, list[str]]]:
    things = []
    for title in page.tree.xpath("//*[contains(@class, 'Z3988')]/@title") if "Z3988" in page.html else ():
        thing = parse_qs(title.replace("&amp;", "&"))
        kinds = (*thing.get("rft_val_fmt", ()), *thing.get("rft.genre", ()))
        things.append(thing | {"@type": [kind.rpartition(":")[2] for kind in kinds]})
    return things


def data_attributes(page: Page) -> dict[str, list[Any]]:
    """Those that begin with `data-`, and any other that holds JSON."""
    reader = LiteralReader()
    found: dict[str, list[Any]] = {}
    for element in page.tree.iter("*"):
        for name, value in element.items():
            if value.startswith(("{", "[{")) and (data := reader.read(value)[0]):
                found.setdefault(name, []).append(data)
            elif value and name.startswith("data-"):
                found.setdefault(name, []).append(value)
    return found


def hidden_inputs(page: Page) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for element in page.tree.iter("input"):
        name, value = element.get("name") or element.get("id"), element.get("value")
        if name and value and element.get("type", "").lower() == "hidden":
            found.setdefault(name, []).append(value)
    return found
