"""The features that tell the price that a buyer pays from the other amounts on a page."""

import re
from collections import Counter
from math import log

from olera_scrapy.discovery.amounts import is_plain, is_undercut, neighbours, said_of
from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.clues import link_of
from olera_scrapy.discovery.columns import CellColumn
from olera_scrapy.discovery.layout import HEADINGS
from olera_scrapy.discovery.models import signed
from olera_scrapy.discovery.regions import Region
from olera_scrapy.discovery.sample import ColumnSample
from olera_scrapy.discovery.shapes import amount_of

_BUYING = re.compile(
    r"\b(?:cart|basket|bag|buy|warenkorb|panier|acheter|carrito|cesta|comprar|carrello|acquista|winkelwagen"
    r"|koszyka?|košíku|varukorg|sepete|корзину|купить)\b|カート|购物车|購物車|장바구니",
    re.IGNORECASE,
)
_ROWS_READ = 8


def price_features(sample: ColumnSample, name: CellColumn | None) -> dict[str, float] | None:
    signs, cents = sample.shaped("price"), sample.share(lambda cell: cell.value[-3:-2] in (".", ","))
    kinds = sample.context.words.domain.fields
    if not (signs or cents or any(kinds[field].kind == "price" for field in sample.suggested)):
        return None
    rows, total = sample.rows[:_ROWS_READ], Counter[str]()
    if all(is_undercut(*row) for row in rows):
        return None
    for region, cell in rows:
        total.update(_of_cell(region, cell))
    features = {feature: count / len(rows) for feature, count in total.items() if count}
    features |= signed({"currency": signs, "cents": cents}, {})
    return features | (_on_its_page(sample, name) if sample.detail else {})


def _of_cell(region: Region, cell: PageCell) -> dict[str, int]:
    said, own = said_of(region, cell), amount_of(cell.value)
    others = [] if cell.is_attribute else [amount_of(it.value) for it in neighbours(region, cell)]
    # With no other beside it, a list price or a used copy's is the price.
    rivalled = any(other != own for other in others)
    return {
        "said to be current": "current" in said,
        "stressed": any(node.tag in ("b", "strong", "ins", *HEADINGS) for node in cell.inner.lineage(3)),
        "a dearer one beside it": any(own < other < 2.5 * own for other in others),
        "struck out": -("struck out" in said),
        "said to be former": -("former" in said),
        "said to be a saving": -("saving" in said),
        "said to be an extra": -("extra" in said),
        "undercut": -is_undercut(region, cell),
        "a rate": -("rate" in said),
        "second-hand, beside another": -("second-hand" in said and rivalled),
        "recommended, beside another": -("recommended" in said and rivalled),
        "a cheaper one beside it": -any(other < own < 2.5 * other for other in others),
        "a far dearer one beside it": -any(other >= 2.5 * own for other in others),
        "zero": -(own == 0),
        "in a sentence": -(not cell.caption and len(cell.before.split()) > 2),
    }


def _on_its_page(sample: ColumnSample, name: CellColumn | None) -> dict[str, float]:
    row = next(iter(sample.column.rows))
    region, cell = sample.rows[0]
    text, own = region.sheet.layout.text, amount_of(cell.value)
    start = name.rows[row][0].end if name and row in name.rows else 0
    is_shown = not cell.is_attribute
    before = region.sheet.prices_in(start, cell.start) if is_shown else []
    earlier = {amount_of(it.value) for at, it in enumerate(before) if at > 3 or is_plain(region, it)} - {own}
    return signed(
        {
            "the first after the name": is_shown and cell.start >= start and not earlier,
            "a way to buy follows": is_shown and bool(_BUYING.search(text, cell.end, cell.end + 400)),
            "in the page's scripts": log(1 + min(8, region.sheet.scripted_amounts[own])),
        },
        {
            "other prices come first": log(1 + len(earlier)),
            "before the name": is_shown and cell.start < start,
            "in a link": bool(link_of(cell)),
        },
    )
