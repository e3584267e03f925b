"""What stands under each title, as lines of text that know their elements."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from olera_scrapy.domain.availability import OUT_OF_STOCK, parse_availability
from olera_scrapy.domain.prices import AMOUNT, CURRENCY
from olera_scrapy.html.text import BLOCKS, UNREAD, walk
from olera_scrapy.page import Page
from olera_scrapy.wrapper.offers.sideways import upright
from olera_scrapy.wrapper.offers.words import OTHER_THINGS, OTHER_THINGS_NAMED

if TYPE_CHECKING:
    from lxml.html import HtmlElement

EDGE = "\x1f"
"""Where an inline element begins or ends. To a pattern and to `str.split` it is white space."""
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_MARK = "data-olera-record"
_OPENING = re.compile(r"<[a-zA-Z][^\s<>/]*")
_UNREAD = UNREAD - {"select"} | {"nav", "svg"}
_WHOLE = re.compile(rf"(?:{CURRENCY}\s?\d[\d,]*)[.,]?$")
_CENTS = re.compile(r"[.,]?\d\d")
_EURO_CENTS = re.compile(r"(?<![\d.,])(\d+)€(\d\d)(?![\d.,]\d|\d)")
_LOGO = re.compile(r"(?i)^logo(?: of|:)? |[ -]logo$")
_MOST_LINES = 5000


@dataclass(eq=False)
class Line:
    text: str = ""
    starts: list[int] = field(default_factory=list)
    elements: list[HtmlElement] = field(default_factory=list)
    """The element whose text begins at each of `starts`."""
    links: list[tuple[int, HtmlElement]] = field(default_factory=list)

    def element_at(self, position: int) -> HtmlElement:
        return self.elements[max(0, bisect_right(self.starts, position) - 1)]

    def part(self, first: int, end: int) -> Line:
        """The texts of some of its elements, without links."""
        if end - first == len(self.elements):
            return self
        start, stop = self.starts[first], self.starts[end] if end < len(self.starts) else None
        starts = [it - start for it in self.starts[first:end]]
        return Line(self.text[start:stop].rstrip(EDGE), starts, self.elements[first:end])

    def add(self, text: str, element: HtmlElement) -> None:
        if not (text := " ".join(text.split())):
            return
        if element.tag == "sup" and self.text[-1:].isdigit() and _EURO_CENTS.fullmatch("0" + text):
            self.text += f",{text[1:]} €"
            return
        text = _EURO_CENTS.sub(r"\1,\2 €", text) if "€" in text else text
        if self.text and _CENTS.fullmatch(text[:3].strip()) and self._lacks_cents(text, element):
            self.text = self.text.rstrip(".,") + ("" if text[0] in ".," else ".")
        elif self.text:
            self.text += EDGE
        self.starts.append(len(self.text))
        self.elements.append(element)
        self.text += text

    def _lacks_cents(self, text: str, element: HtmlElement) -> bool:
        if text[0] in ".," or element.tag == "sup":
            return self.text.rstrip(".,")[-1:].isdigit()
        return len(text) == 2 and bool(_WHOLE.search(self.text[-20:]))


@dataclass(frozen=True)
class Extent:
    """The part of a page that belongs to one record."""

    lines: list[Line]
    root: HtmlElement | None = None
    """The element that its signature began with. None where the whole page is the record's."""


def whole_page(page: Page) -> Extent:
    """Without the lists of other things, which a class or a heading announces."""
    lines, level = [], ""
    for line in _lines([upright(page.tree)]):
        tags = (it.tag for it in islice(lineage(line.elements[0]), 3)) if line.elements else ()
        heading = next((tag for tag in tags if tag in HEADINGS), "")
        if heading and (not level or heading <= level):
            level = heading if heading != "h1" and OTHER_THINGS.search(line.text) else ""
        if not level:
            lines.append(line)
    return Extent(lines)


def extents(html: str, starts: Sequence[int]) -> list[Extent]:
    """For the records whose blocks begin at `starts`. Each goes on to the next, within their common element."""
    parts, done = [], 0
    for number, start in enumerate(starts):
        if start >= done and (tag := _OPENING.match(html, start)):
            parts += [html[done : tag.end()], f' {_MARK}="{number}" ']
            done = tag.end()
    tree = Page("".join(["<!doctype html>", *parts, html[done:]])).tree
    tree = upright(tree)
    roots = {it.get(_MARK): it for it in tree.iterfind(f".//*[@{_MARK}]")}
    held: dict[HtmlElement, int] = {}
    for element in (it for root in roots.values() for it in lineage(root)):
        held[element] = held.get(element, 0) + 1
    return [
        Extent([]) if (root := roots.get(str(number))) is None else Extent(_lines(_own(root, held)), root)
        for number in range(len(starts))
    ]


def lineage(element: HtmlElement) -> Iterator[HtmlElement]:
    yield element
    yield from element.iterancestors()


def _parent(element: HtmlElement) -> HtmlElement:
    return element if (parent := element.getparent()) is None else parent


def _own(root: HtmlElement, held: dict[HtmlElement, int]) -> list[HtmlElement]:
    top = root
    for parent in islice(root.iterancestors(), 3):
        if held[parent] > 1 or parent.tag in ("main", "body", "html"):
            break
        top = parent
    own = [top]
    # A block of many lines is a whole record, so the like of it is one that the signature has missed.
    is_whole = top.tag != "tr" and sum(it.tag in BLOCKS for it in top) > 1
    for sibling in top.itersiblings():
        if sibling in held or (is_whole and _is_like(sibling, top)):
            break
        own.append(sibling)
    return own


def _is_like(one: HtmlElement, other: HtmlElement) -> bool:
    def shape(element: HtmlElement) -> object:
        return element.tag, element.get("class"), [it.tag for it in element[:2]]

    return isinstance(one.tag, str) and shape(one) == shape(other)


def _tells_terms(control: str) -> bool:
    return bool(AMOUNT.search(control)) or parse_availability(control.strip()) == OUT_OF_STOCK


def _lines(roots: Sequence[HtmlElement]) -> list[Line]:
    def is_skipped(element: HtmlElement) -> bool:
        if element.tag in _UNREAD or (element.tag == "footer" and _parent(element).tag == "body"):
            return True
        if element.tag in ("button", "option") and not _tells_terms(element.text_content()):
            return True
        names = f"{element.get('class', '')} {element.get('id', '')}"
        return (
            names != " "
            and bool(OTHER_THINGS_NAMED.search(names))
            and element is not roots[0]
            and element.find(".//h1") is None
        )

    lines = [Line()]
    for root in roots:
        for event, element, text in walk(root, is_skipped) if isinstance(root.tag, str) else ():
            if (element.tag in BLOCKS or element.tag == "option") and (lines[-1].text or lines[-1].links):
                if len(lines) > _MOST_LINES:
                    break
                lines.append(Line())
            if event == "start" and element.tag == "a" and element.get("href"):
                lines[-1].links.append((len(lines[-1].text), element))
            if event == "start" and element.tag == "img":
                text = _LOGO.sub("", element.get("alt", ""))
            if text:
                lines[-1].add(text, element if event == "start" else _parent(element))
        lines[-1].add(root.tail or "", _parent(root))
    return [line for line in lines if line.text or line.links]
