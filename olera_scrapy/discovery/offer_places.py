"""Learning where the offers that a page shows keep what no label announces."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

from olera_scrapy.discovery.offer_example import Values, is_same
from olera_scrapy.domain.text import squeeze
from olera_scrapy.forms import is_harmful_link
from olera_scrapy.wrapper.offers.grouping import BY_ORDER, PieceGroup, beside, is_free, offers_in
from olera_scrapy.wrapper.offers.pieces import TEXT, Piece
from olera_scrapy.wrapper.offers.text import TextOffers, TitleBlock
from olera_scrapy.wrapper.offers.words import (
    CONDITION,
    FIELDS,
    LINK,
    LIST_PRICE,
    NO_NAME,
    PRICE,
    SELLER,
    SHIPPING,
    TERMS,
)

_MOST_PLACES = 3
_TRADE = re.compile(
    r"(?i)book|buch|büch|livre|librai|libr[eo]|boek|antiqua|shop|store|seller|vendor|merchant|dealer|anbieter|vendeur"
    r"|\b(?:ltd|inc|gmbh|co)\b"
)
_BUYING = re.compile(
    r"(?i)basket|cart|checkout|buy|order|warenkorb|panier|wish|login|contact|^#|^javascript:|^mailto:"
)

_Spot = tuple[TitleBlock, PieceGroup, Piece]


def text_offers(shown: Sequence[TitleBlock], example: Values) -> TextOffers | None:
    places = {name: found for name in BY_ORDER if (found := _taught_order(shown, name, example))}
    if SHIPPING not in places and (found := _postage_places(shown)):
        places[SHIPPING] = found
    taught = _taught_seller_place(shown, places, example)
    if found := (*taught, *_seller_places(shown, places | {SELLER: taught})):
        places[SELLER] = found
    if CONDITION not in places and (found := _condition_places(shown, places)):
        places[CONDITION] = found
    offers = [entry.offers(places) for entry in shown]
    several = [
        own
        for own in offers
        if sum(it.is_named for it in own) > 1 or (len(own) > 1 and SELLER in own[1].terms)
    ]
    names = {
        (it.values.get(SELLER), it.values.get(CONDITION)) for own in several for it in own if it.is_named
    }
    if len(names) < 2:  # Prices that are all called "new" are those of different things.
        several = []
    if several and (links := _link_places(shown, places)):
        places[LINK] = links
        offers = [entry.offers(places) for entry in shown]
    every = [offer for own in offers for offer in own]
    seen = {name: {it.values[name] for it in every if name in it.values} for name in FIELDS}
    if not several:
        # A badge that says "New" is no condition, and one word of a description no seller.
        usual = {name for name in TERMS if 2 * sum(name in it.terms for it in every) > len(shown)}
        if not (usual & {SELLER, SHIPPING} or (CONDITION in usual and len(seen[CONDITION]) > 1)):
            return None
        return TextOffers(
            (PRICE, *(name for name in TERMS if name in usual or (name == LIST_PRICE and seen[name]))),
            {name: it for name, it in places.items() if name in BY_ORDER and name in usual},
            several=False,
        )
    # The next pages may show postage or a list price, where these have none.
    return TextOffers(tuple(name for name in FIELDS if seen[name] or name in (SHIPPING, LIST_PRICE)), places)


def _beside_prices(shown: Sequence[TitleBlock]) -> Iterator[tuple[Piece, str, Piece]]:
    for entry in shown:
        for at, price in enumerate(entry.pieces):
            if price.kind == PRICE:
                yield from ((price, place, piece) for place, piece in beside(entry.pieces, at))


def _taught_order(shown: Sequence[TitleBlock], name: str, example: Values) -> tuple[str, ...]:
    found = [
        (piece.nearness(price), place, piece)
        for price, place, piece in (_beside_prices(shown) if name in example else ())
        if is_same(PRICE, price.text, example[PRICE]) and is_same(name, piece.text, example[name])
    ]
    if not found or any(piece.kind == name for _, _, piece in found):
        return ()
    return (max(found, key=lambda it: it[0])[1],)


def _postage_places(shown: Sequence[TitleBlock]) -> tuple[str, ...]:
    """Where "free" takes turns with a few amounts, it is postage, though nothing says so."""
    found, nearest = defaultdict(list), dict[Piece, tuple[int, bool, bool]]()
    spots = [it for it in _beside_prices(shown) if it[2].kind in (PRICE, SHIPPING) or is_free(it[2])]
    for price, _, piece in spots:
        nearest[piece] = max(piece.nearness(price), nearest.get(piece, (0, False, False)))
    # Postage also has a place as seen from the next offer's price.
    for price, place, piece in spots:
        if piece.kind == PRICE or piece.nearness(price) == nearest[piece]:
            found[place].append(piece)
    places = [place for place, own in found.items() if _is_postage(own)]
    return tuple(sorted(places, key=lambda it: (len(found[it]), it.startswith("after")))[-1:])


def _is_postage(pieces: Sequence[Piece]) -> bool:
    amounts = [it for it in pieces if not is_free(it)]
    free = len(pieces) - len(amounts)
    if SHIPPING in (kinds := {it.kind for it in amounts}):
        return kinds == {SHIPPING} and any(it.kind == TEXT for it in pieces)
    is_few = len({it.text for it in amounts}) < 0.7 * len(amounts)
    return is_few and free > 1 and 10 * free > len(amounts)


def _condition_places(shown: Sequence[TitleBlock], places: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """Where many offers have a known grade, the others have theirs, in words that are not known."""
    known, others, sellers = Counter[str](), defaultdict(list), set()
    for entry in shown:
        for offer in offers_in(entry.pieces, places):
            sellers.add(offer.values.get(SELLER))
            for place, piece in beside(entry.pieces, entry.pieces.index(offer.price)):
                known[place] += piece is offer.terms.get(CONDITION)
                if CONDITION not in offer.terms and piece.kind == TEXT:
                    others[place].append(piece.text)
    return tuple(
        place
        for place, count in known.most_common(1)
        if 2 < count >= len(others[place]) / 2 > 0
        and sellers - {None}  # Or it may be a badge that says "New" or "Bestseller".
        and sellers.isdisjoint(others[place])
        and len(set(others[place])) <= len(others[place]) / 2
        and not any(map(NO_NAME.search, others[place]))
    )


def _taught_seller_place(
    shown: Sequence[TitleBlock], places: Mapping[str, Sequence[str]], example: Values
) -> tuple[str, ...]:
    for entry in shown if SELLER in example else ():
        for offer in offers_in(entry.pieces, places):
            if is_same(PRICE, offer.price.text, example[PRICE]) and SELLER not in offer.terms:
                same = [it for it in offer.nearby.items() if is_same(SELLER, it[1].text, example[SELLER])]
                if same:
                    return (max(same, key=lambda it: it[1].nearness(offer.price))[0],)
    return ()


def _spots(
    shown: Sequence[TitleBlock], places: Mapping[str, Sequence[str]], name: str
) -> tuple[dict[str, list[_Spot]], int]:
    """By place, what stands there in the offers that lack a field; and how many of these there are."""
    spots, count = defaultdict(list), 0
    for entry in shown:
        offers = offers_in(entry.pieces, places)
        for at, offer in enumerate(offers if len(offers) > 1 else ()):
            if name in offer.terms or (name == LINK and not offer.is_named):
                continue
            count += 1
            level = max(
                offer.price.nearness(it.price) for it in offers[max(0, at - 1) : at + 2] if it is not offer
            )
            for place, piece in offer.nearby.items():
                if (piece.kind == TEXT) == (name != LINK) and piece.nearness(offer.price) >= level:
                    spots[place].append((entry, offer, piece))
    return spots, count


def _seller_places(shown: Sequence[TitleBlock], known: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    places: tuple[str, ...] = ()
    for _ in range(_MOST_PLACES):
        spots, count = _spots(shown, {**known, SELLER: (*known[SELLER], *places)}, SELLER)
        sellers = {
            offer.terms[SELLER].text
            for entry in shown
            for offer in offers_in(entry.pieces, {**known, SELLER: (*known[SELLER], *places)})
            if SELLER in offer.terms
        }
        scores = {place: _as_sellers(own, count, sellers) for place, own in spots.items()}
        if max(scores.values(), default=0) <= 0:
            break
        places += (max(scores, key=scores.__getitem__),)
    return places


def _as_sellers(spots: Sequence[_Spot], count: int, sellers: set[str]) -> float:
    """Sellers differ under one title, come again under others at other prices, and are named as traders are."""
    names = [piece.text for _, _, piece in spots]
    if len(set(names)) < 2 or len({(id(entry), piece.text) for entry, _, piece in spots}) < 0.6 * len(spots):
        return 0
    if len({(piece.text, offer.amount) for _, offer, piece in spots}) < 0.7 * len(spots):
        return 0  # The same box of other things on every page.
    known = fmean(name in sellers for name in names)
    fill, recurs = len(spots) / count, 1 - len(set(names)) / len(names)
    trade = fmean(bool(_TRADE.search(name)) for name in names)
    marked = fmean(
        any(
            _TRADE.search(f"{it.get('class', '')} {it.get('href', '')}".replace("book", ""))
            for it in piece.lineage[-2:]
        )
        for _, _, piece in spots
    )
    if known < 0.3 and len(sellers) > 2 and marked <= 0.5 and trade < 0.3:
        return 0
    capitals = fmean(
        sum(word[0].islower() and len(word) > 3 for word in name.split()) == 0 or " " not in name
        for name in names
    )
    graded = fmean(CONDITION in offer.terms or SHIPPING in offer.terms for _, offer, _ in spots)
    in_list = spots[0][0].extent.root is not None
    is_backed = (
        max(known, marked) > 0.5
        or (graded > 0.5 and (in_list or recurs > 0.1 or trade))
        or (recurs > 0.2 and (trade or _are_in_no_order(spots)))
    )
    if not is_backed or capitals < 0.6 or (fill < 0.4 and known < 0.5):
        return 0
    is_set_off = fmean(piece.element.tag in ("a", "b", "strong") for _, _, piece in spots)
    return 2 * fill + 2 * marked + 2 * known + 2 * trade + is_set_off / 2 - fmean("," in it for it in names)


def _are_in_no_order(spots: Sequence[_Spot]) -> bool:
    """Formats and kinds of price are few, and come in the same order under each title."""
    pairs = {(a[2].text, b[2].text) for a, b in pairwise(spots) if a[0] is b[0] and a[2].text != b[2].text}
    return len({piece.text for _, _, piece in spots}) > 4 and any(pair[::-1] in pairs for pair in pairs)


def _link_places(shown: Sequence[TitleBlock], places: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """An offer's link is no other's. A seller's name leads to the seller, unless it is seen to lead elsewhere."""
    spots, count = _spots(shown, places, LINK)
    for place, own in sorted(spots.items(), key=lambda pair: (-len(pair[1]), _is_on_seller(pair[1][0]))):
        links = [piece.text for _, _, piece in own]
        names = [spot[1].values[SELLER] for spot in own if _is_on_seller(spot)]
        is_own = len(set(links)) == len(links) >= count / 2 and (not names or len(set(names)) < len(names))
        if is_own and not any(_BUYING.search(it) or is_harmful_link(it) for it in links):
            return (place,)
    return ()


def _is_on_seller(spot: _Spot) -> bool:
    _, offer, link = spot
    return squeeze(link.element.text_content()) == offer.values.get(SELLER)
