"""Giving each price the terms that belong to it, and to no other."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise, product
from typing import TYPE_CHECKING

from olera_scrapy.domain.prices import parse_price, parse_shipping
from olera_scrapy.wrapper.offers.pieces import TEXT, Piece
from olera_scrapy.wrapper.offers.words import (
    AVAILABILITY,
    CONDITION,
    FORMAT,
    LINK,
    LIST_PRICE,
    LOWEST,
    NO_NAME,
    PRICE,
    SELLER,
    SHIPPING,
    TERMS,
    UNGRADED,
)

if TYPE_CHECKING:
    from lxml.html import HtmlElement

Places = Mapping[str, Sequence[str]]
"""For a field that no label announces, where it stands as seen from the price: "before 1 tr/td:2"."""

BY_ORDER = (SHIPPING, LIST_PRICE, CONDITION)
"""Their places count all values, as their words tell them in some offers and not in others."""
_KINDS = (*TERMS, AVAILABILITY, FORMAT)
_REACH = 30
_STRESSED = frozenset({"b", "strong", "ins"})


@dataclass(eq=False)
class PieceGroup:
    price: Piece
    nearby: dict[str, Piece]
    """The links and the unexplained texts between it and the next prices, by their places."""
    terms: dict[str, Piece] = field(default_factory=dict)

    @property
    def is_named(self) -> bool:
        """A price with neither is as likely that of something else."""
        return SELLER in self.terms or CONDITION in self.terms

    @property
    def amount(self) -> str | None:
        return parse_price(self.price.text)

    @property
    def values(self) -> dict[str, str]:
        return {PRICE: self.price.text} | {kind: piece.text for kind, piece in self.terms.items()}


def offers_in(pieces: Sequence[Piece], places: Places) -> list[PieceGroup]:
    """One for each price, in page order."""
    pieces = _one_price_each(_placed(pieces, places))
    # "Used from $5" is no offer, but its words are no other's.
    spots = [at for at, piece in enumerate(pieces) if piece.kind in (PRICE, LOWEST)]
    offers = [PieceGroup(pieces[at], dict(_nearby(pieces, at))) for at in spots]
    for pair in pairwise(offers):
        for one, other in (pair, pair[::-1]):
            one.nearby = {
                place: it
                for place, it in one.nearby.items()
                if it.nearness(one.price)[:2] >= it.nearness(other.price)[:2]
            }
    taken: set[Piece] = set()
    for name in (it for it in places if it not in BY_ORDER):
        for place, offer in product(places[name], offers):
            if (found := offer.nearby.get(place)) and found not in taken and name not in offer.terms:
                offer.terms[name] = found
                taken.add(found)
    _Sharing(pieces, spots, offers).share()
    return [offer for offer in offers if offer.price.kind == PRICE]


def _placed(pieces: Sequence[Piece], places: Places) -> Sequence[Piece]:
    """With the postage, list prices and conditions that only their place shows to be such."""
    kinds = {place: name for name in BY_ORDER for place in places.get(name, ())}
    placed = list(pieces)
    for at in range(len(pieces)) if kinds else ():
        for place, piece in beside(pieces, at) if placed[at].kind == PRICE else ():
            if place in kinds and _may_be(kinds[place], piece):
                placed[pieces.index(piece)] = replace(piece, kind=kinds[place])
    return placed


def _may_be(kind: str, piece: Piece) -> bool:
    if kind == CONDITION:
        return piece.kind == TEXT and len(piece.text) <= 60
    return piece.kind == PRICE or (kind == SHIPPING and is_free(piece))


def is_free(piece: Piece) -> bool:
    """Of a text that is not known to be postage, only one word counts: "incl. VAT" is none."""
    is_postage = piece.kind == SHIPPING or (piece.kind == TEXT and piece.text.isalpha())
    return is_postage and parse_shipping(piece.text) == "0.00"


def beside(pieces: Sequence[Piece], at: int) -> Iterator[tuple[str, Piece]]:
    """By place, all the values from a price up to the next one on each side."""
    return _by_place(pieces, at, lambda it: it.kind != LINK)


def _nearby(pieces: Sequence[Piece], at: int) -> Iterator[tuple[str, Piece]]:
    return _by_place(
        pieces,
        at,
        lambda it: (
            it.kind == LINK or (it.kind == TEXT and len(it.text) <= 60 and not NO_NAME.search(it.text))
        ),
    )


def _by_place(
    pieces: Sequence[Piece], at: int, is_wanted: Callable[[Piece], bool]
) -> Iterator[tuple[str, Piece]]:
    price = pieces[at]
    for side, some in (
        ("before", pieces[max(0, at - _REACH) : at][::-1]),
        ("after", pieces[at + 1 : at + _REACH]),
    ):
        counts: dict[str, int] = {}
        for piece in some:
            if is_wanted(piece):
                depth, in_line, _ = piece.nearness(price)
                steps = [str(piece.lineage[depth - 1].tag), *map(_step, piece.lineage[depth:])]
                path = "/".join(steps) + "@href" * (piece.kind == LINK) + " inline" * in_line
                counts[path] = counts.get(path, 0) + 1
                yield f"{side} {counts[path]} {path}", piece
            if piece.kind in (PRICE, LOWEST):
                break


def _step(element: HtmlElement) -> str:
    tag, classes = str(element.tag), element.get("class", "").split()
    if tag in ("td", "th"):
        return f"td:{len(list(element.itersiblings(preceding=True))) + 1}"
    return ".".join([tag, *[it for it in classes[:1] if not re.search(r"\d{3}|odd|even", it)]])


def _one_price_each(pieces: Sequence[Piece]) -> list[Piece]:
    """Of two prices in a row or a clause that has one seller or condition, only one can be what is paid."""
    kept: list[Piece] = []
    last: Piece | None = None
    for piece in pieces:
        if piece.kind == PRICE and last and _share_an_offer(last, piece, pieces):
            if _stress(piece) <= _stress(last):
                continue
            former = [replace(last, kind=LIST_PRICE)] if _stress(piece) > 1 and _is_more(last, piece) else []
            kept[kept.index(last) : kept.index(last) + 1] = former
        kept.append(piece)
        last = piece if piece.kind == PRICE else last
    return kept


def _is_more(one: Piece, other: Piece) -> bool:
    return float(parse_price(one.text) or 0) > float(parse_price(other.text) or 0)


def _share_an_offer(one: Piece, other: Piece, pieces: Sequence[Piece]) -> bool:
    near = one.nearness(other)
    at = pieces.index(other)
    around = pieces[max(0, at - _REACH) : at + _REACH]
    inside = [it for it in around if it.nearness(one)[: 1 + near[1]] >= near[: 1 + near[1]]]
    if not near[1] and one.lineage[near[0] - 1].tag != "tr" and any(it.kind != PRICE for it in inside):
        return False
    kinds = [it.kind for it in inside]
    return max(kinds.count(SELLER), kinds.count(CONDITION)) == 1 or (
        pieces[at - 1] is one and max(kinds.count(SELLER), kinds.count(CONDITION)) == 0
    )


def _stress(price: Piece) -> int:
    around = price.lineage[-2:]
    classes = " ".join(it.get("class", "") for it in around)
    is_current = re.search(r"(?i)now|sale|special|current|final|our", classes)
    return 2 * bool(is_current) + any(it.tag in _STRESSED for it in around)


class _Sharing:
    """A term goes to the nearer of the prices beside it. Where both are as near, the order of the others tells."""

    def __init__(self, pieces: Sequence[Piece], spots: Sequence[int], offers: list[PieceGroup]) -> None:
        self._offers = offers
        self._outside: set[Piece] = set()
        bounds = zip([-1, *spots], [*spots, len(pieces)], strict=True)
        self._gaps = [[it for it in pieces[start + 1 : end] if it.kind in _KINDS] for start, end in bounds]
        """The terms before each price, and those after the last."""

    def share(self) -> None:
        if len(self._offers) == 1:
            for term in (it for gap in self._gaps for it in gap):
                self._give(self._offers[0], term)
            return
        undecided = [
            (at, term)
            for at, gap in enumerate(self._gaps)
            for term in gap
            if self._offers and not self._place(at, term)
        ]
        whole = {
            it
            for it in self._offers
            for name in it.terms.keys() & {SELLER, CONDITION}
            if self._is_inside(it.terms[name], it)
        }
        rivals = [(at, term, self._rivals(at, term)) for at, term in undecided]
        # Terms between like offers show that each is several elements in a row.
        is_flat = any(len(sides) == 2 and len(whole.intersection(sides)) != 1 for _, _, sides in rivals)
        leading = {term.kind for at, term, sides in rivals if sides and sides == self._offers[at : at + 1]}
        leading -= {term.kind for at, term, sides in rivals if sides and sides == self._offers[at - 1 : at]}
        has_turned = -1
        for at, term, sides in rivals:
            loose = [it for it in sides if it not in whole]
            is_heading = (
                term.kind == CONDITION
                and sides == self._offers[at - 1 : at]
                and CONDITION in self._offers[at - 1].terms
            )
            if not sides or not (loose or is_flat) or is_heading:
                self._spread(at, term)
            elif len(sides) == 1 or len(loose) == 1:
                self._give((loose or sides)[0], term)
            elif has_turned == at or term.kind in leading or term.kind in sides[0].terms:
                has_turned = at
                self._give(sides[1], term)
            else:
                self._give(sides[0], term)

    def _rivals(self, at: int, term: Piece) -> list[PieceGroup]:
        """The nearest of the prices beside a term, unless it stands outside their list."""
        nearest = max(term.nearness(it.price) for it in self._sides(at))
        level = (it for it in self._sides(at) if nearest >= max(self._to_neighbours(it)))
        return [it for it in level if term.nearness(it.price) == nearest]

    def _sides(self, at: int) -> Sequence[PieceGroup]:
        return self._offers[max(0, at - 1) : at + 1]

    def _place(self, at: int, term: Piece) -> bool:
        """Gives a term to the price that it is nearer to than any other price is."""
        for offer in self._sides(at):
            if self._is_inside(term, offer):
                self._give(offer, term)
                return True
        return False

    def _is_inside(self, term: Piece, offer: PieceGroup) -> bool:
        return term.nearness(offer.price) > max(self._to_neighbours(offer))

    def _to_neighbours(self, offer: PieceGroup) -> list[tuple[int, bool, bool]]:
        at = self._offers.index(offer)
        others = self._offers[max(0, at - 1) : at + 2]
        return [offer.price.nearness(it.price) for it in others if it is not offer]

    def _spread(self, at: int, term: Piece) -> None:
        """Outside all offers, a list price is the title's, and a condition heads those that follow."""
        heads = (
            self._offers[at:] if term.kind == CONDITION else self._offers if term.kind == LIST_PRICE else ()
        )
        self._outside.add(term)
        for offer in heads:
            self._give(offer, term)

    def _claim(self, term: Piece, offer: PieceGroup) -> tuple[bool, bool, tuple[int, bool, bool]]:
        """A label counts most, and a grade says more than "used"."""
        is_own = term not in self._outside
        is_graded = term.kind == CONDITION and not UNGRADED.fullmatch(term.text)
        return is_own and term.is_labelled, is_own and is_graded, term.nearness(offer.price)

    def _give(self, offer: PieceGroup, term: Piece) -> None:
        held = offer.terms.get(term.kind)
        is_outdated = held in self._outside and (term.kind == CONDITION or term not in self._outside)
        if held is None or is_outdated or self._claim(term, offer) > self._claim(held, offer):
            offer.terms[term.kind] = term
