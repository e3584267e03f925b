"""Finding the offers of each record in JSON, XML or embedded data."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from olera_scrapy.discovery.offer_example import Values, is_same
from olera_scrapy.domain import Domain, Field, Record
from olera_scrapy.domain.prices import parse_price
from olera_scrapy.domain.text import as_list
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Extraction
from olera_scrapy.wrapper.offers.data import DataOffers
from olera_scrapy.wrapper.offers.words import (
    AVAILABILITY,
    CONDITION,
    FIELDS,
    LINK,
    LIST_PRICE,
    OTHER_THINGS_NAMED,
    PRICE,
    SELLER,
    SHIPPING,
    TERMS,
    wording,
)
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup, key_of
from olera_scrapy.wrapper.paths.path import Path, PathStep, flattened, path_text, select

_SOURCES = ("json-ld", "microdata", "rdfa", "state", "json", "xml")
_MOST_OBJECTS = 20_000
_MOST_TAUGHT = 500
_DEEPEST = 10
_INNER_AMOUNTS = ("shippingrate", "price", "amount", "value", "cost", "cents", "amountcents")
_INNER_NAMES = ("name", "displayname", "username", "label")
_SELLERS = re.compile(r"(?i)seller|vendor|merchant|dealer|shops|stores")
_OFFERS = re.compile(rf"{_SELLERS.pattern}|offer|listing|copies|stock|inventory")
_NAME = FieldPath(((PathStep("name"),),))
_MORE_KEYS = {
    PRICE: ("amount", "priceSpecification", "cost"),
    LINK: ("url", "link", "href", "offerUrl"),
    AVAILABILITY: ("stock", "quantity", "qty"),
    SELLER: ("store", "storeName", "shop"),
    CONDITION: ("bookCondition",),
}


def data_offers(
    found: Sequence[Extraction], pages: Sequence[Page], domain: Domain, example: Values
) -> DataOffers | None:
    """None unless offers have sellers or conditions that differ."""
    best, most = None, 0
    for titles in _owners(found, pages, domain):
        things = [it for page in pages for it in titles.things(Embedded(page))]
        for each, _ in _objects(things, 4):
            if not _may_lead_to_offers(titles, each):
                continue
            offers = select(each, things)
            paths = _paths(offers, domain)
            paths = (_taught_paths(offers, example) if each else {}) | paths
            if each and SELLER not in paths and _SELLERS.search(path_text(each)) and _NAME.values(*offers):
                paths[SELLER] = _NAME
            if not each and SELLER in paths and "seller" not in str(paths[SELLER]).lower():
                del paths[SELLER]  # A product's "vendor" is who made it.
            named = {
                tuple(paths[it].values(offer))
                for it in paths.keys() & {SELLER, CONDITION}
                for offer in offers
            }
            if PRICE not in paths or len(named - {()}) <= len(paths.keys() & {SELLER, CONDITION}):
                continue
            several = any(len(select(each, thing)) > 1 for thing in things)
            if not several or len({tuple(paths[LINK].values(it)) for it in offers if LINK in paths}) < len(
                offers
            ):
                paths.pop(LINK, None)
            reader = DataOffers(titles, each, paths, several)
            reader = _in_cents(reader, found, pages) or reader
            if (count := len(offers) * len(paths)) > most:
                best, most = reader, count
    return best


def _may_lead_to_offers(titles: PathGroup, each: Path) -> bool:
    """Far from a title, things with a price and a vendor are more often other titles."""
    is_near = len(each) < 3 and all(len(way.paths[0]) == 1 for way in titles.fields.values())
    names = path_text(each)
    return not OTHER_THINGS_NAMED.search(names) and (is_near or bool(_OFFERS.search(names)))


def _objects(things: Sequence[Any], depth: int) -> Iterator[tuple[Path, list[Mapping[str, Any]]]]:
    """Each path that leads to objects, with these, the nearest first."""
    level: list[tuple[Path, list[Any]]] = [((), list(things))]
    room = _MOST_OBJECTS
    for _ in range(depth):
        deeper = []
        for path, nodes in level:
            if room > 0 and (objects := [it for it in flattened(nodes) if isinstance(it, Mapping)]):
                room -= len(objects)
                yield path, objects
                held: dict[str, list[Any]] = {}
                for key, value in (pair for it in objects for pair in it.items()):
                    if key and isinstance(value, Mapping | list):
                        held.setdefault(key, []).append(value)
                deeper += [((*path, PathStep(key)), values) for key, values in held.items()]
        level = deeper


def _owners(found: Sequence[Extraction], pages: Sequence[Page], domain: Domain) -> Iterator[PathGroup]:
    """Where things stand that have the records' identifiers, or else their names."""
    records = [record for it in found for record in it.records]
    for name in (domain.field_for("identifier") or "", domain.name_field):
        keys = {key_of(record.get(name)) for record in records} - {""}
        for source in _SOURCES if 2 * len(keys) > len(records) or name == domain.name_field else ():
            roots = [Embedded(page)[source] for page in pages]
            for path, objects in _objects(roots, _DEEPEST):
                pairs = (
                    (key, it) for each in objects for key, own in each.items() for it in flattened([own])
                )
                texts = ((key, str(it)) for key, it in pairs if isinstance(it, str | int))
                for key, count in Counter(key for key, it in texts if key_of(it) in keys).most_common(1):
                    if 2 * count > len(keys):
                        # The offers may stand beside the object that describes the title.
                        for up in range(min(2, len(path) + 1)):
                            owner, inner = path[: len(path) - up], path[len(path) - up :]
                            way = FieldPath(((*inner, PathStep(key)),))
                            if not up or all(len(select(inner, it)) < 2 for it in select(owner, roots)):
                                yield PathGroup((PathStep(source), *owner), {name: way}, key=name)


def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, key)).lower()


def _paths(offers: Sequence[Any], domain: Domain) -> dict[str, FieldPath]:
    paths = {
        name: way for name in FIELDS if name in domain.fields and (way := _path(domain.fields[name], offers))
    }
    for (step,), held in [] if PRICE in paths else list(_objects(offers, 2))[1:]:
        # The amounts may have an object of their own.
        if re.search(r"(?i)pric|cost", step.key or ""):
            for name in (PRICE, LIST_PRICE, SHIPPING):
                if name not in paths and (way := _path(domain.fields[name], held)):
                    paths[name] = FieldPath(((step, *way.paths[0]),), way.read)
    if PRICE in paths and "currency" not in paths and len(paths[PRICE].paths[0]) > 1:
        holder = paths[PRICE].paths[0][:-1]
        if inner := "currency" in domain.fields and _path(
            domain.fields["currency"], select(holder, list(offers))
        ):
            paths["currency"] = FieldPath(((*holder, *inner.paths[0]),))
    if CONDITION in paths and "cond" not in str(paths[CONDITION]).lower():
        values = [it for offer in offers for it in paths[CONDITION].values(offer)]
        if 2 * sum(bool(wording().condition.match(it)) for it in values) <= len(values):
            del paths[CONDITION]
    return paths


def _taught_paths(offers: Sequence[Any], example: Values) -> dict[str, FieldPath]:
    """To the example's values, in the offer that has most of them."""
    names = [name for name in (PRICE, *TERMS) if name in example]
    best: dict[str, FieldPath] = {}
    for offer in offers[:_MOST_TAUGHT] if len(names) > 1 else ():
        leaves = [
            ((*path, PathStep(key)), str(value))
            for path, held in _objects([offer], 2)
            for key, value in held[0].items()
            if key and isinstance(value, str | int | float) and len(held) == 1
        ]
        found = {
            name: _reading(name, path)
            for path, value in reversed(leaves)
            for name in names
            if is_same(name, value, example[name])
        }
        best = found if PRICE in found and len(found) > len(best) else best
    return best


def _reading(name: str, path: Path) -> FieldPath:
    is_cents = "cents" in str(path[-1]).lower()
    reads = {
        PRICE: "cents" if is_cents else "amount",
        LIST_PRICE: "cents" if is_cents else "amount",
        SHIPPING: "postage-cents" if is_cents else "postage",
        AVAILABILITY: "sold-out" if "out" in str(path[0].key).lower() else "stock",
    }
    return FieldPath((path,), reads.get(name, "first"))


def _path(field: Field, offers: Sequence[Any]) -> FieldPath | None:
    present = {_letters(key): key for offer in offers if isinstance(offer, Mapping) for key in offer}
    labels = field.labels if field.name in (SHIPPING, CONDITION) else ()
    wanted = [
        _letters(it)
        for it in (*field.keys, *_MORE_KEYS.get(field.name, ()), *labels)
        if "min" not in it.lower()
    ]
    for key in (present[it] for want in wanted for it in (want, f"{want}cents") if it in present):
        path: Path = (PathStep(key),)
        for _ in range(3):
            inner = {
                _letters(key): key
                for it in select(path, list(offers))
                if isinstance(it, Mapping)
                for key in it
            }
            names = _INNER_NAMES if field.name in (SELLER, CONDITION) else _INNER_AMOUNTS
            if step := next((inner[it] for it in names if it in inner), None):
                path += (PathStep(step),)
        way = _reading(field.name, path)
        if any(way.values(offer) for offer in offers):
            return way
    return None


def _in_cents(reader: DataOffers, found: Sequence[Extraction], pages: Sequence[Page]) -> DataOffers | None:
    """The same with its amounts in hundredths, if that gives the prices that the records have."""
    reads = {"amount": "cents", "postage": "postage-cents"}
    paths = {name: FieldPath(way.paths, reads.get(way.read, way.read)) for name, way in reader.paths.items()}
    other = DataOffers(reader.owners, reader.each, paths, reader.several)

    def price(record: Record) -> str | None:
        return next(map(parse_price, as_list(record.get(PRICE))), None)

    def agreeing(one: DataOffers) -> int:
        pairs = (
            pair
            for it, page in zip(found, pages, strict=True)
            for pair in zip(it.records, one.add(it, page), strict=True)
        )
        return sum(price(old) == price(new) for old, new in pairs if PRICE in old)

    return other if agreeing(other) > agreeing(reader) else None
