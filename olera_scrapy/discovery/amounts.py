"""What the words around an amount say that it is: the price, a former one, a saving, postage."""

import re
from collections.abc import Mapping
from math import inf

from olera_scrapy.discovery.cells import PageCell
from olera_scrapy.discovery.regions import Region
from olera_scrapy.discovery.shapes import amount_of
from olera_scrapy.domain.labels import label_words
from olera_scrapy.html.markup import is_struck_out


def _words(text: str) -> frozenset[str]:
    return frozenset(label_words(text))


_SAID: Mapping[str, frozenset[str]] = {
    "former": _words(
        """was old strike strikethrough striked crossed before previous previously compare statt vorher
        bisher barre ancien avant antes anterior prima oud stara старая 原"""
    ),
    "saving": _words(
        """save saving savings discount off coupon voucher cashback sparen ersparnis rabatt economisez remise
        ahorra ahorro economize economia desconto sconto risparmi korting скидка экономия 省"""
    ),
    "extra": _words(
        """shipping postage delivery freight tax vat rent rental club member deposit fee warranty over above
        total subtotal cart basket installment installments month monthly versand versandkosten porto pfand
        rate monat livraison port mois envio frete parcela parcelas mes spedizione verzendkosten доставка"""
    ),
    "second-hand": _words("used marketplace gebraucht occasion usado usato tweedehands"),
    "recommended": _words("list rrp msrp srp retail regular original uvp listino pvp adviesprijs 定"),
    "current": _words(
        """our your sale special now new current final actual online offer promo unser jetzt notre ahora
        oferta por 優惠 特"""
    ),
}
_REACH = 150
# What is called "price-and-shipping" holds both, and does not say which is which.
_OF_BOTH = re.compile(r"(?<!\S)(?=\S{0,60}[Pp]rice)\S{0,60}(?:[-_]and[-_]|And[A-Z])\S*")
_TRAILING = re.compile(r"[^\d\n:]{1,20}\n")
_RATE = re.compile(r" ?(?:/|per |pro |par |a month|p\.? ?m\b|mtl)", re.IGNORECASE)
_TIMES = re.compile(r"\d ?[xX×] ?(?:de |of )?$")


def said_of(region: Region, cell: PageCell) -> set[str]:
    """The keys of `_SAID`, and "struck out" and "rate", that its label, its classes or its neighbours say."""
    text, around = region.sheet.layout.text, list(cell.inner.lineage(4))
    classes = " ".join(
        f"{node.attributes.get('class', '')} {node.attributes.get('id', '')}"
        for node in around
        if node.end - node.start < len(cell.value) + 25
    )
    classes = _OF_BOTH.sub(" ", classes)
    label = cell.caption.text if cell.caption else ""
    before = "" if cell.is_attribute else cell.before
    words = label_words(f"{label} {before} {classes.replace('price', ' ')} {cell.cut * cell.is_attribute}")
    said = {name for name, known in _SAID.items() if not known.isdisjoint(words)}
    if cell.is_attribute:
        return said
    trailing = None if cell.caption else _TRAILING.match(text, cell.end)
    if trailing and not _SAID["recommended"].isdisjoint(label_words(trailing[0])):
        said.add("recommended")
    if any(
        is_struck_out(it.tag, it.attributes.get("class", ""), it.attributes.get("style", "")) for it in around
    ):
        said.add("struck out")
    if _RATE.match(text, cell.end) or _TIMES.search(text, max(0, cell.start - 8), cell.start):
        said.add("rate")
    return said


def neighbours(region: Region, cell: PageCell) -> list[PageCell]:
    """The other prices near it in its record."""
    before = region.sheet.prices_in(max(cell.start - _REACH, region.text.start), cell.start)
    return before + region.sheet.prices_in(cell.end, min(cell.end + _REACH, region.text.stop))


def is_plain(region: Region, cell: PageCell) -> bool:
    return said_of(region, cell) <= {"current"}


def is_undercut(region: Region, cell: PageCell) -> bool:
    """It is a former or a list price, and another beside it is the one to pay."""
    said = set() if cell.is_attribute else said_of(region, cell)
    most = inf if "struck out" in said else amount_of(cell.value)
    return not said.isdisjoint(("struck out", "former", "recommended")) and any(
        0 < amount_of(other.value) < most and is_plain(region, other) for other in neighbours(region, cell)
    )


def is_asked(region: Region, cell: PageCell) -> bool:
    """Nothing says that a buyer pays another. With no other beside it, a list or used price is the price."""
    said = said_of(region, cell) - {"current"}
    return not said or (said <= {"second-hand", "recommended"} and not neighbours(region, cell))
