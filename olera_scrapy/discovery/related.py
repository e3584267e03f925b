"""The lists on a detail page: related items, reviews, bestsellers. Their values are not the page's own.

Taking the best cut of `regions` for these lists instead was measured on the detail pages of 19 real sites:
F1 fell from 0.86 to 0.79.
"""

import re
from collections import defaultdict
from collections.abc import Hashable

from olera_scrapy.discovery.cells import PageCell, PageSheet
from olera_scrapy.discovery.layout import Node
from olera_scrapy.discovery.shapes import find_values

_LIST_NAME = re.compile(r"(?<![a-z])(?:review|comment|related|similar|recommend|bestseller)", re.IGNORECASE)
_LONGEST_ITEM = 3000


def is_in_list(sheet: PageSheet, cell: PageCell, items: dict[Node, frozenset[Node]]) -> bool:
    """`items` keeps the answer for each parent that has been looked at."""
    for node in cell.inner.lineage(8):
        if is_named_list(sheet, node):
            return True
        if node.parent is not None:
            if node.parent not in items:
                items[node.parent] = _items(sheet, node.parent)
            if node in items[node.parent]:
                return True
    return False


def is_named_list(sheet: PageSheet, node: Node) -> bool:
    """Its class or id says so, and it is no wrapper of the whole page or of its heading."""
    names = f"{node.attributes.get('class', '')} {node.attributes.get('id', '')}"
    if not _LIST_NAME.search(names) or node.end - node.start > 0.6 * len(sheet.layout.text):
        return False
    return all(inner.tag != "h1" for inner in sheet.layout.nodes[node.order : node.after])


def _items(sheet: PageSheet, parent: Node) -> frozenset[Node]:
    """Its children of several lines that repeat the same labels and kinds of value. Rows of facts do not."""
    alike: dict[Hashable, list[Node]] = defaultdict(list)
    text = sheet.layout.text
    for node in parent.children if len(parent.children) > 1 else ():
        if node.end - node.start > _LONGEST_ITEM or "\n" not in text[node.start : node.end].strip():
            continue
        captions = sheet.captions_in(node.start, node.end)
        kinds = frozenset(kind for kind, _, _ in find_values(text, node.start, node.end))
        # A title may hold a year, so a date says nothing against a likeness.
        if captions or (kinds and node.tag != "tr") or len(kinds) > 1:
            alike[node.tag, node.style, captions[0].text if captions else "", kinds - {"date"}].append(node)
    # Two alike blocks may be the record itself, once for each size of screen.
    lists = (nodes for nodes in alike.values() if len(nodes) >= (2 if nodes[0].tag in ("li", "tr") else 3))
    return frozenset(node for nodes in lists for node in nodes)
