"""What a frame shows at one moment, and what is new in it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from lxml import html
from lxml.html import HtmlElement

from olera_scrapy.domain.text import squeeze
from olera_scrapy.page import Page

MARK = "data-olera"
_MARKS = re.compile(rf' {MARK}="[^"]*+"')
# Less than this is a pager that has gained a number, not a list that has gained records.
_A_RECORD = 20


@dataclass(frozen=True)
class View:
    frame: int
    url: str
    marked: str
    """HTML of the visible elements, in which each control has the attribute that page.js finds it by."""

    @cached_property
    def page(self) -> Page:
        return Page(_MARKS.sub("", self.marked), self.url)

    @cached_property
    def texts(self) -> list[str]:
        """All of them: the browser has left out what is not seen, and knows better than the markup."""
        return [text for piece in self.page.tree.itertext() if (text := squeeze(str(piece)))]

    def tree(self) -> HtmlElement:
        """A new one, with the marks, for the caller to change."""
        return Page(self.marked, self.url).tree


def source_of(tree: HtmlElement) -> str:
    return html.tostring(tree, encoding="unicode")


def differs(before: Sequence[View], after: Sequence[View]) -> bool:
    return [view.texts for view in before] != [view.texts for view in after]


def most_changed(before: Sequence[View], after: Sequence[View], usual: int) -> View:
    """The frame with the results. If none shows anything new, the `usual` one."""
    old = {text for view in before for text in view.texts}
    return max(after, key=lambda view: (sum(map(len, set(view.texts) - old)), view.frame == usual))


def without_earlier(before: View, after: View) -> str | None:
    """The HTML of a list that has grown, less the records that it had. None if it has not grown."""
    tree, grown = Page(after.page.html, after.url).tree, False
    pairs = [(before.page.tree, tree)]
    while pairs:
        old, new = pairs.pop()
        had, has = _by_kind(old), _by_kind(new)
        tags = {kind[0] for kind, items in had.items() if _continues(items, has.get(kind, []))}
        grown = grown or bool(tags)
        for kind, items in had.items():
            for earlier, later in zip(items, has.get(kind, []), strict=False):
                if _text(earlier) != _text(later):
                    pairs.append((earlier, later))
                elif kind[0] in tags and not _is_heading_row(later):
                    later.drop_tree()
    return source_of(tree) if grown else None


def _by_kind(parent: HtmlElement) -> dict[tuple[object, str], list[HtmlElement]]:
    kinds: dict[tuple[object, str], list[HtmlElement]] = defaultdict(list)
    for child in parent:
        kinds[child.tag, child.get("class", "")].append(child)
    return kinds


def _continues(old: list[HtmlElement], new: list[HtmlElement]) -> bool:
    if len(new) <= len(old) or any(_text(a) != _text(b) for a, b in zip(old, new, strict=False)):
        return False
    return min(sum(len(_text(item)) for item in items) for items in (old, new[len(old) :])) >= _A_RECORD


def _is_heading_row(element: HtmlElement) -> bool:
    return element.find("th") is not None and element.find("td") is None


def _text(element: HtmlElement) -> str:
    return squeeze(element.text_content()) if isinstance(element.tag, str) else ""
