"""The text that a visitor sees in a page's tree. Style sheets are not read."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

from olera_scrapy.html.markup import BLOCK
from olera_scrapy.page import Page

if TYPE_CHECKING:
    from lxml.html import HtmlElement

# Not <head>: where a page leaves out <body>, lxml keeps a leading <header> or <main> in the head.
UNREAD = frozenset({"script", "style", "select", "textarea", "template", "datalist", "title", "noscript"})
BLOCKS = frozenset(token.strip("<>") for token in BLOCK) - {"select", "option"}
"""The elements that begin and end a line. A drop-down list stands in the line of its label."""
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden", "ng-hide"})
_MAX_TEXT = 300


def is_hidden(element: HtmlElement) -> bool:
    """As far as the element itself tells."""
    if element.get("hidden") is not None or _HIDING_STYLE.search(element.get("style", "")):
        return True
    classes = element.get("class", "")
    # "d-none d-md-block" and "hidden md:block" hide it on small screens only.
    return not _HIDING_CLASSES.isdisjoint(classes.split()) and not re.search(
        "block|flex|inline|grid|table|contents", classes
    )


def is_unseen(element: HtmlElement) -> bool:
    return element.tag in UNREAD or is_hidden(element)


def is_shown(element: HtmlElement) -> bool:
    return not any(map(is_unseen, chain((element,), element.iterancestors())))


def block_of(element: HtmlElement) -> HtmlElement:
    return next((item for item in chain((element,), element.iterancestors()) if item.tag in BLOCKS), element)


def walk(root: HtmlElement, skip: Callable[[HtmlElement], bool]) -> Iterator[tuple[str, HtmlElement, str]]:
    """Each "start" and "end" of an element, and each "comment" or "pi", with the text that follows it.

    An element to skip starts and ends with nothing in between.
    """
    from lxml import etree  # Applying a rule needs no tree, and should not pay for the import.

    walker = etree.iterwalk(root, events=("start", "end", "comment", "pi"))
    for event, element in walker:
        if event != "start":
            text = "" if element is root else element.tail
        elif skip(element):
            walker.skip_subtree()
            text = ""
        else:
            text = element.text
        yield event, element, text or ""


def visible_texts(page: Page, without: Collection[str] = ()) -> list[str]:
    """The texts between the page's tags, less those in the elements that `without` names."""
    pieces = walk(page.tree, lambda element: element.tag in without or is_unseen(element))
    return [text for _, _, piece in pieces if (text := " ".join(piece.split()))]


def short_text(element: HtmlElement) -> str:
    """The beginning of an element's text, with that of its images. A label that is hidden still has one."""
    if not isinstance(element.tag, str) or element.tag in UNREAD:
        return ""
    if not len(element):
        return " ".join((element.text or element.get("alt") or "")[: 4 * _MAX_TEXT].split())[:_MAX_TEXT]
    pieces = []
    for event, inner, text in islice(walk(element, lambda inner: inner.tag in UNREAD), 40):
        if event == "start" and (inner.tag in BLOCKS or inner.tag == "img"):
            pieces.append(f" {inner.get('alt', '')} ")
        pieces.append(text[: 4 * _MAX_TEXT])
    return " ".join("".join(pieces).split())[:_MAX_TEXT]


def short_texts(page: Page) -> list[str]:
    """Every text node, seen or not. Long ones, which are scripts and prose, are left blank.

    For the searches that run on every result page: this takes an eighth of the time of `visible_texts`.
    """
    return [text if len(text) < 1000 else "" for text in page.tree.xpath("//text()", smart_strings=False)]


def title_of(page: Page) -> str:
    return " ".join((page.tree.findtext(".//title") or "").split())
