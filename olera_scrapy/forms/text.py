"""The text that a visitor sees."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, islice

from lxml import etree
from lxml.html import HtmlElement

from olera_scrapy.domain.text import squeeze
from olera_scrapy.page import Page

# Not <head>: where a page leaves out <body>, lxml keeps a leading <header> or <main> in the head.
UNREAD = frozenset({"script", "style", "select", "textarea", "template", "datalist", "title", "noscript"})
BLOCKS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details"),
        *("dialog", "div", "dl", "dt", "fieldset", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5"),
        *("h6", "header", "hr", "legend", "li", "main", "nav", "ol", "p", "pre", "section", "summary"),
        *("table", "td", "th", "tr", "ul", "html"),
    }
)
_HIDING_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_HIDING_CLASSES = frozenset({"hidden", "hide", "d-none", "is-hidden", "ng-hide"})
_MAX_TEXT = 300
_TEXTS = etree.XPath("//text()", smart_strings=False)


def is_hidden(element: HtmlElement) -> bool:
    """As far as the element itself tells; style sheets are not read."""
    if element.get("hidden") is not None or _HIDING_STYLE.search(element.get("style", "")):
        return True
    classes = element.get("class", "")
    # "d-none d-md-block" and "hidden md:block" hide it on small screens only.
    return not _HIDING_CLASSES.isdisjoint(classes.split()) and not re.search("block|flex|inline", classes)


def short_text(element: HtmlElement) -> str:
    """The beginning of an element's text, with that of its images."""
    if not isinstance(element.tag, str) or element.tag in UNREAD:
        return ""
    if not len(element):
        return squeeze((element.text or element.get("alt") or "")[: 4 * _MAX_TEXT])[:_MAX_TEXT]
    return squeeze("".join(islice(_pieces(element, 8), 60)))[:_MAX_TEXT]


def _pieces(element: HtmlElement, depth: int) -> Iterator[str]:
    yield f" {element.get('alt', '')} " if element.tag == "img" else (element.text or "")[: 4 * _MAX_TEXT]
    for child in element:
        if depth and isinstance(child.tag, str) and child.tag not in UNREAD:
            yield " " if child.tag in BLOCKS else ""
            yield from _pieces(child, depth - 1)
        yield (child.tail or "")[: 4 * _MAX_TEXT]


def around(element: HtmlElement, levels: int) -> str:
    """The classes, ids and ARIA labels of an element and its nearest ancestors."""
    elements = islice(chain((element,), element.iterancestors()), levels)
    named = (item for item in elements if item.tag not in ("body", "html"))
    return " ".join(
        filter(None, (item.get(name) for item in named for name in ("class", "id", "aria-label")))
    )


def is_shown(element: HtmlElement) -> bool:
    return not any(
        item.tag in UNREAD or is_hidden(item) for item in chain((element,), element.iterancestors())
    )


def block_of(element: HtmlElement) -> HtmlElement:
    return next((item for item in chain((element,), element.iterancestors()) if item.tag in BLOCKS), element)


def short_texts(page: Page) -> list[str]:
    """Each piece of the page's text, quickly. Long ones, which are scripts and prose, are left blank."""
    return [text if len(text) < 1000 else "" for text in _TEXTS(page.tree)]


def is_repeated(element: HtmlElement) -> bool:
    """Whether it is part of one of several records or filters that are built alike."""

    def build(item: HtmlElement) -> tuple[object, ...]:
        return item.tag, item.get("class"), item[0].tag if len(item) else None, len(item) // 3

    for item in (element, *islice(element.iterancestors(), 2)):
        parent = item.getparent()
        listable = item.tag in ("li", "tr", "article", "dd") or (item.tag == "div" and item.get("class"))
        if parent is not None and listable:
            own = build(item)
            alike = (other for other in islice(parent, 200) if build(other) == own)
            if len(list(islice(alike, 3))) == 3:
                return True
    return False
