"""Reading the offers that a page shows under each of its records."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from urllib.parse import urljoin

from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.model import Record
from olera_scrapy.domain.prices import parse_currency, parse_price
from olera_scrapy.domain.text import as_list
from olera_scrapy.page import Page
from olera_scrapy.wrapper.extract.extractor import Extractor
from olera_scrapy.wrapper.extraction import Extraction, with_offers
from olera_scrapy.wrapper.offers.grouping import PieceGroup, Places, offers_in
from olera_scrapy.wrapper.offers.lines import HEADINGS, Extent, Line, extents, whole_page
from olera_scrapy.wrapper.offers.pieces import TEXT, Piece, pieces_of
from olera_scrapy.wrapper.offers.titles import titles_of
from olera_scrapy.wrapper.offers.words import (
    CONDITION,
    FORMAT,
    LINK,
    LIST_PRICE,
    PRICE,
    SELLER,
    SHIPPING,
)

ISBN = re.compile(r"(?<!\d)97[89](?:-?\d){10}(?!\d)")


@dataclass(frozen=True)
class TitleBlock:
    """A record with what the page shows under it."""

    record: Record
    extent: Extent
    pieces: list[Piece]

    @property
    def read_price(self) -> str | None:
        """As the signature has it."""
        return next(map(parse_price, as_list(self.record.get(PRICE))), None)

    def offers(self, places: Places) -> list[PieceGroup]:
        """The main one first. It alone may have neither seller nor condition."""
        found = [it for it in offers_in(self.pieces, places) if it.amount not in (None, "0.00")]
        named = [it for it in found if it.is_named and not self._is_another_thing(it, found)]
        if named and SELLER not in named[0].terms:
            # Without sellers, the rows of a table of formats would pass for offers of one ISBN.
            named = [it for it in named if SELLER in it.terms or _format(it) == _format(named[0])]
        first = list(takewhile(lambda it: it not in named[:1], found))
        main = next((it for it in first if it.amount == self.read_price), None)
        if main is None and len(first) == 1 and self.extent.root in first[0].price.lineage:
            main = first[0]
        offers = [main, *named] if main else named
        # A box that sets the main offer apart may repeat one of the list.
        twin = next((it for it in offers[1:] if _repeats(offers[0], it)), None)
        if twin:
            twin.terms = offers[0].terms | twin.terms
            offers = [twin, *(it for it in offers[1:] if it is not twin)]
        return offers

    def _is_another_thing(self, offer: PieceGroup, found: Sequence[PieceGroup]) -> bool:
        """On a record's own page, a price may stand with the linked name of a related one."""
        if self.extent.root is not None or len(found) < 2 or offer.amount == self.read_price:
            return False
        at = found.index(offer)
        level = max(
            offer.price.nearness(it.price) for it in found[max(0, at - 1) : at + 2] if it is not offer
        )
        # Over a seller's only offer, a heading is that of the list.
        names = {"a"} if SELLER in offer.terms else {"a", *HEADINGS}
        return any(
            piece.kind == TEXT
            and piece not in offer.terms.values()
            and piece.nearness(offer.price) > level
            and any(it.tag in names for it in piece.lineage[-2:])
            and sum(it.text == piece.text for it in self.pieces) == 1
            for piece in offer.nearby.values()
        )


def _format(offer: PieceGroup) -> str:
    return offer.values.get(FORMAT, "").lower()


def _repeats(box: PieceGroup, offer: PieceGroup) -> bool:
    one, other = box.values, offer.values
    is_alike = all(one[it] == other.get(it) for it in (SELLER, CONDITION) if it in one)
    is_apart = [it.tag for it in box.price.lineage] != [it.tag for it in offer.price.lineage]
    return box.amount == offer.amount and is_alike and is_apart


def entries(found: Extraction, page: Page) -> Iterator[TitleBlock]:
    """One for each record."""
    if found.spans and found.spans[0][0] >= 0:
        own = extents(found.html, [start for start, _ in found.spans])
    else:
        own = [whole_page(page) if len(found.records) == 1 else Extent([]) for _ in found.records]
    for record, extent in zip(found.records, own, strict=True):
        lines = extent.lines if extent.root is None else _before_the_next(extent.lines, record)
        yield TitleBlock(
            record, extent, pieces_of(lines, as_list(record.get("title")), as_list(record.get("author")))
        )


def _before_the_next(lines: Sequence[Line], record: Record) -> list[Line]:
    """Another ISBN after its own begins a record that the signature has missed."""
    own = {parse_isbn(it) for it in as_list(record.get("isbn"))}
    has_own = False
    for at, line in enumerate(lines if own else ()):
        shown = set(map(parse_isbn, ISBN.findall(line.text))) - {None}
        if has_own and shown and not shown & own:
            return list(lines[:at])
        has_own = has_own or bool(shown & own)
    return list(lines)


@dataclass(frozen=True)
class TextOffers:
    fields: tuple[str, ...]
    places: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    several: bool = True
    """If not, it only adds terms to the price that the signature reads, unless a title shows several after all."""

    def titles(self, signatures: Extractor, page: Page) -> Extraction:
        return titles_of(signatures, page) if self.several else signatures.run(page)

    def add(self, found: Extraction, page: Page) -> list[Record]:
        return [self._read(entry, page) for entry in entries(found, page)]

    def _read(self, entry: TitleBlock, page: Page) -> Record:
        offers, record, price = entry.offers(self.places), entry.record, entry.read_price
        if price is None and len(offers) == 1 and offers[0].is_named:
            price = offers[0].amount
        if not self.several and all(it.amount != price for it in offers):
            return record
        if not offers:
            is_no_price = any(it.kind != PRICE and parse_price(it.text) == price for it in entry.pieces)
            return {name: it for name, it in record.items() if name != PRICE} if is_no_price else record
        if not self.several:
            offers = [
                it for it in offers if it.amount == price or (SELLER in it.terms and SELLER in self.fields)
            ]
        return with_offers(record, [self._values(it, page) for it in offers], self.several)

    def _values(self, offer: PieceGroup, page: Page) -> Record:
        values: Record = {name: it for name, it in offer.values.items() if name in self.fields}
        currency = parse_currency(offer.price.text)
        for name in values.keys() & {SHIPPING, LIST_PRICE}:
            # A listing has one currency.
            if currency and parse_currency(str(values[name])) not in (None, currency):
                del values[name]
        if LINK in values:
            try:
                values[LINK] = urljoin(page.base_url, str(values[LINK]))
            except ValueError:
                del values[LINK]
        return values
