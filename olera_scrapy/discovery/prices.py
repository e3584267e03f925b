"""Telling the price that a buyer pays from the other amounts beside it."""

import re

from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.regions import Region
from olera_scrapy.discovery.shapes import find_values
from olera_scrapy.domain.labels import label_words

_OTHER_AMOUNTS = frozenset(
    """was old strike before save saving savings discount off shipping postage delivery tax vat rent club member
    statt versand sparen barre ancien livraison antes ahorra sconto 原 省""".split()
)
_SECOND_HAND = frozenset({"used", "marketplace", "gebraucht", "occasion"})
_RECOMMENDED = frozenset("list rrp msrp srp retail regular original uvp listino 定".split())
_REACH = 150
_TRAILING = re.compile(r"[^\d\n:]{1,20}\n")


def not_asked(region: Region, cell: PageCell) -> float:
    """The weight of evidence that this is a former price, a list price, a saving or postage."""
    around = list(cell.inner.lineage(3))
    struck = any(
        node.tag in ("s", "del", "strike") or "line-through" in node.attributes.get("style", "")
        for node in around
    )
    classes = " ".join(node.attributes.get("class", "") for node in around if node.end - node.start < 40)
    words = label_words(
        f"{cell.caption.text if cell.caption else ''} {cell.before} {classes.replace('price', ' ')}"
    )
    if struck or not _OTHER_AMOUNTS.isdisjoint(words):
        return 3.4
    if not _SECOND_HAND.isdisjoint(words):
        # Where no new copy is offered beside it, the used one's is the price.
        start, stop = max(region.text.start, cell.start - _REACH), min(cell.end + _REACH, region.text.stop)
        return 3.4 * (
            sum(kind == "price" for kind, _, _ in find_values(region.sheet.layout.text, start, stop)) > 1
        )
    trailing = None if cell.caption else _TRAILING.match(region.sheet.layout.text, cell.end)
    if _RECOMMENDED.isdisjoint((*words, *label_words(trailing[0] if trailing else ""))):
        return 0.0
    # Where no other price follows, the list price is the price.
    following = find_values(region.sheet.layout.text, cell.end, min(cell.end + _REACH, region.text.stop))
    return 3.4 if any(kind == "price" for kind, _, _ in following) else 0.5
