"""A page as one text, a line for each block, with the stretch of it that each element covers."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from lxml.html import HtmlElement

from olera_scrapy.domain.text import folded_words
from olera_scrapy.html.labels import heads_facts
from olera_scrapy.html.text import BLOCKS, UNREAD, walk
from olera_scrapy.page import Page

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
# A page's <title> often holds its record's name. Hidden elements are read, since a tab or "more" opens them.
_UNREAD = UNREAD - {"title"} | {"svg", "iframe"}
_TYPED = ("", "text", "search", "number")
_STRESS = frozenset({"span", "b", "em", "strong", "font"})
_SPACE = re.compile(r"[ \t\r\n\f]+")
_MARGIN = re.compile(r"\b(?:sidebar|breadcrumbs?|navbar|footer|facets?|pagination)\b", re.IGNORECASE)
_HIGHLIGHT = re.compile(r"highl|hilite|\bhl\b|\bmatch\b|search-?(?:term|word|hit)", re.IGNORECASE)
_CENTS = re.compile(r"cents?\b|decimal|fraction|pence", re.IGNORECASE)
# Classes that say where an element stands or what state it is in, not what it is.
_PASSING = re.compile(r"(?:odd|even|alt|first|last|active|selected|current)$|\d{3}", re.IGNORECASE)


@dataclass(eq=False, slots=True)
class Node:
    tag: str
    attributes: Mapping[str, str]
    parent: Node | None
    order: int
    """Its place among the page's elements. Its descendants follow it, up to `after`."""
    start: int
    style: str = ""
    """Its first class that says what it is."""
    nth: int = 0
    """How many elder siblings have its tag."""
    in_margin: bool = False
    """In a menu, sidebar or footer."""
    end: int = 0
    after: int = 0
    children: list[Node] = field(default_factory=list)

    def lineage(self, levels: int) -> Iterator[Node]:
        """This node, then its ancestors."""
        node: Node | None = self
        while node is not None and levels:
            yield node
            node, levels = node.parent, levels - 1

    def holds(self, other: Node) -> bool:
        return self.order <= other.order < self.after

    @property
    def block(self) -> Node:
        node = self
        while node.tag not in BLOCKS and node.parent is not None:
            node = node.parent
        return node


@dataclass(slots=True)
class TextRun:
    """Text that no tag interrupts, except for one that highlights the query."""

    start: int
    end: int
    node: Node


def _is_margin(node: Node) -> bool:
    named = _MARGIN.match(node.style) or _MARGIN.match(node.attributes.get("id", ""))
    if node.tag == "footer" or (named and named[0].lower() == "footer"):
        # A card has a footer too.
        return not any(above.tag in ("article", "li") for above in node.lineage(4))
    is_aside = node.tag == "aside" and not heads_facts(node.tag, node.attributes.get("class", ""))
    return node.tag == "nav" or is_aside or bool(named)


def _are_cents(element: HtmlElement) -> bool:
    text = (element.text or "").strip()
    return (
        len(text) == 2
        and text.isdecimal()
        and (element.tag == "sup" or bool(_CENTS.search(element.get("class", ""))))
    )


class Layout:
    def __init__(self, page: Page, query: frozenset[str] = frozenset()):
        self.page, self._query = page, query
        self.nodes: list[Node] = []
        self.runs: list[TextRun] = []
        self.boxes: list[int] = []
        """Where in the text a form asks for something."""
        self._chunks: list[str] = ["\n"]
        self._length = 1
        self._read(page)
        self._add("\n")
        self.text = "".join(self._chunks)
        for node in self.nodes:
            own = _is_margin(node) and not self._wraps_page(node)
            node.in_margin = node.parent is not None and node.tag != "main" and (own or node.parent.in_margin)

    def shown(self, node: Node) -> str:
        return " ".join(self.text[node.start : node.end].split())

    def _wraps_page(self, margin: Node) -> bool:
        """An unclosed tag, or a wrapper called "sidebar-left", may take in the whole page."""
        if margin.end - margin.start < 0.6 * self._length:
            return False
        if margin.tag not in ("nav", "aside"):
            return True
        closed = self.page.html.lower().count(f"</{margin.tag}>")
        return closed < sum(it.tag == margin.tag for it in self.nodes)

    def _read(self, page: Page) -> None:
        open_nodes: list[Node] = []
        counts: list[dict[str, int]] = [{}]
        for event, element, text in walk(page.tree, lambda element: element.tag in _UNREAD):
            tag = element.tag if isinstance(element.tag, str) else ""
            parent = open_nodes[-1] if open_nodes else None
            highlight = tag == "mark" or (tag in _STRESS and self._highlights(element))
            if event == "start":
                if tag in ("select", "textarea") or (
                    tag == "input" and element.get("type", "").lower() in _TYPED
                ):
                    self.boxes.append(self._length)
                if tag in _UNREAD:
                    continue
                if _are_cents(element):
                    self._add_point()
                if not highlight:
                    nth = counts[-1][tag] = counts[-1].get(tag, -1) + 1
                    open_nodes.append(self._open(tag, dict(element.attrib), parent, nth))
                    counts.append({})
                self._write(text, open_nodes[-1])
                continue
            if parent is not None and tag and tag not in _UNREAD and not highlight:
                parent.end, parent.after = self._length, len(self.nodes)
                if tag in BLOCKS:
                    self._add("\n")
                open_nodes.pop()
                counts.pop()
            if open_nodes:
                self._write(text, open_nodes[-1])

    def _highlights(self, element: HtmlElement) -> bool:
        """Its class says so, or it holds words of the query and other words run on from it."""
        if _HIGHLIGHT.search(element.get("class", "")):
            return True
        if not self._query or len(element) or not element.text or len(element.text) > 40:
            return False
        previous, parent = element.getprevious(), element.getparent()
        before = previous.tail if previous is not None else parent.text if parent is not None else ""
        runs_on = (before or "").rstrip()[-1:].isalnum() or (element.tail or "").lstrip()[:1].isalnum()
        words = folded_words(element.text)
        return runs_on and bool(words) and self._query.issuperset(words)

    def _open(self, tag: str, attributes: Mapping[str, str], parent: Node | None, nth: int) -> Node:
        if tag in BLOCKS:
            self._add("\n")
        classes = attributes.get("class", "").split()
        style = next((name for name in classes if not _PASSING.search(name)), "")
        node = Node(tag, attributes, parent, len(self.nodes), self._length, style, nth)
        if parent is not None:
            parent.children.append(node)
        self.nodes.append(node)
        return node

    def _add_point(self) -> None:
        """Raised cents are shown with none."""
        last = self._chunks[-1]
        if last[-1].isdecimal():
            self._add(".")
        elif last[-1] == " " and "".join(self._chunks[-2:])[-2:-1].isdecimal():
            self._chunks[-1] = f"{last[:-1]}."

    def _write(self, text: str, node: Node) -> None:
        if not text:
            return
        if node.tag != "pre":
            self._write_run(_SPACE.sub(" ", text), node)
            return
        for at, line in enumerate(text.split("\n")):
            if at:
                # So that the lines of preformatted text can be records.
                end = self._open("br", {}, node, 0)
                end.end, end.after = self._length, len(self.nodes)
            self._write_run(line, node)

    def _write_run(self, text: str, node: Node) -> None:
        if self._chunks[-1][-1] in " \n":
            text = text.lstrip(" ")
        if not text:
            return
        start, last = self._length, self.runs[-1] if self.runs else None
        self._add(text)
        if last is not None and last.node is node and last.end == start:
            last.end = self._length
        elif not text.isspace():
            self.runs.append(TextRun(start, self._length, node))

    def _add(self, text: str) -> None:
        if text != "\n" or self._chunks[-1] != "\n":
            self._chunks.append(text)
            self._length += len(text)
