"""The places in embedded data that may hold a domain's records, and the paths from there to each field."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from olera_scrapy.discovery.embedded.walk import LINKED, Thing, objects, types_of, where
from olera_scrapy.discovery.vocabulary import FieldWords
from olera_scrapy.domain import Domain, Field
from olera_scrapy.domain.availability import OUT_OF_STOCK, parse_availability
from olera_scrapy.domain.labels import label_words
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.page import Page
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup
from olera_scrapy.wrapper.paths.path import ANY, Condition, Path, PathStep, parse_path, select
from olera_scrapy.wrapper.paths.readings import FIRST

Standing = Literal["typed", "tags", "named", "loose"]
"""A thing with a type; the page's `<meta>` tags; a script's object with a name; any other object."""

_MOST_PLACES = 60
_MOST_THINGS = 50
_READS = {"people": "all", "texts": "all", "isbn": "isbn", "price": "amount", "availability": "stock"}
_ACCEPTED = "workExample/potentialAction/expectsAcceptanceOf"
# Where schema.org puts what is true of an offer or of an edition. A price with a condition is not the price.
_OFFERS = tuple(
    parse_path(f"{offers}{inner}")
    for offers in ("offers", "offers/offers", "hasVariant/offers", "workExample/offers", _ACCEPTED)
    for inner in (
        "",
        "/priceSpecification[priceType=SalePrice]",
        "/priceSpecification[!priceType][!validForMemberTier][!referenceQuantity]",
    )
)
_PREFERRED_OFFERS = tuple(
    map(parse_path, ("offers[availability=InStock]", "offers[itemCondition=NewCondition]"))
)
_EDITIONS = (parse_path("workExample"),)
_OFFER_TYPES = ("offer", "aggregateoffer")
# Where scripts put the number of an amount that is an object.
_AMOUNTS = ("current", "sale", "final", "gross", "value", "amount", "centamount")
_LOOSE_KINDS = ("price", "currency", "code", "isbn")
_UNKEYED_KINDS = ("url", "image", "prose")


@dataclass(frozen=True)
class Place:
    records: Path
    standing: Standing
    fields: Mapping[str, Sequence[FieldPath]]
    """The ways to read each field, the surest first."""
    key: str = ""
    """The field that names its things, if they have a name."""
    own: bool = False
    """Its type or its path says that the things are the domain's."""

    @property
    def group(self) -> PathGroup:
        fields = {name: ways[0] for name, ways in self.fields.items()}
        return PathGroup(self.records, fields, key=self.key)


def stated_places(pages: Sequence[Page], words: FieldWords) -> list[Place]:
    """Those that follow a standard."""
    return [*_typed(pages, words), *_tags(pages, words)]


def _typed(pages: Sequence[Page], words: FieldWords) -> Iterator[Place]:
    domain = words.domain
    own = {name.lower() for name in domain.types}

    def kinds(thing: Thing) -> list[str]:
        return [it for it in types_of(thing) if words.is_record_type(it) or it.lower() in _OFFER_TYPES]

    def is_whole(thing: Thing) -> bool:
        """The things inside it are its variants, its editions, or others that it recommends."""
        return any(name.lower() != "creativework" for name in kinds(thing))

    found: dict[tuple[Path, str], list[Thing]] = {}
    for page in pages:
        for source in LINKED:
            for path, thing in objects(Embedded(page), source, is_whole):
                if names := {name.lower() for name in kinds(thing)}:
                    sort = "own" if names & own else "offer" if names <= set(_OFFER_TYPES) else "general"
                    found.setdefault((path, sort), []).append(thing)
    for (path, sort), things in list(found.items())[:_MOST_PLACES]:
        types = {
            it.lower(): it for thing in things for it in kinds(thing) if sort != "own" or it.lower() in own
        }
        fields = _typed_fields(things[:_MOST_THINGS], words)
        if sort == "offer":
            fields = {name: ways for name, ways in fields.items() if domain.fields[name].role == "offer"}
        key = domain.name_field if domain.name_field in fields else ""
        if fields:
            yield Place(
                where(path, Condition("@type", tuple(types.values()))), "typed", fields, key, sort == "own"
            )


def _typed_fields(things: Sequence[Thing], words: FieldWords) -> dict[str, list[FieldPath]]:
    held = {path: select(path, list(things)) for path in ((), *_OFFERS, *_EDITIONS)}
    keys = {path: _keys(nodes) for path, nodes in held.items()}
    fields = {}
    for field in words.domain.sought.values():
        paths: list[Path] = []
        for holder in _holders(field):
            present = _marked(field, keys[holder], words)
            if field.kind == "price" and present:
                # Another product has a range where this one has a price.
                present = list(dict.fromkeys([*present, *(it for it in field.markup if it.isalpha())]))
            paths += [(*holder, PathStep(key)) for key in present]
        if paths:
            fields[field.name] = [
                FieldPath((*_preferred(field, paths, things), *paths), _read(field, paths, things))
            ]
    return fields


def _holders(field: Field) -> tuple[Path, ...]:
    if field.role == "name" or field.kind == "url":
        return ((),)
    return ((), *_EDITIONS, *(_OFFERS if field.role in ("offer", "identifier") else ()))


def _preferred(field: Field, paths: Sequence[Path], things: Sequence[Thing]) -> list[Path]:
    """Of several offers, a page shows one that can be had."""
    price = next((path for path in paths if path[:-1] == _OFFERS[0]), None)
    if field.kind != "price" or not price or all(len(select(price, thing)) < 2 for thing in things):
        return []
    (stocked,), (new,) = _PREFERRED_OFFERS
    both = PathStep(stocked.key, stocked.conditions + new.conditions)
    return [(step, price[-1]) for step in (both, new, stocked) if select((step,), list(things))]


def _tags(pages: Sequence[Page], words: FieldWords) -> Iterator[Place]:
    domain, tags = words.domain, [Embedded(page)["meta"] for page in pages]
    keys, fields = _keys(tags), {}
    for field in domain.sought.values():
        # The plain "author" and "description" are the site's as often as the record's.
        present = [key for key in _marked(field, keys, words) if not key.isalpha()]
        if field.kind == "price" and present:
            # Only a product on sale has the tag for a sale price.
            present = list(dict.fromkeys([*(it for it in field.markup if ":" in it), *present]))
            fields[field.name] = [FieldPath(tuple((PathStep(key),) for key in present), _READS["price"])]
        elif present:
            fields[field.name] = [
                FieldPath(((PathStep(key),),), _read(field, [(PathStep(key),)], tags)) for key in present
            ]
    if fields:
        sign = next(_signs(domain, keys, tags), None)
        yield Place((PathStep("meta", (sign,) if sign else ()),), "tags", fields, own=sign is not None)


def _signs(domain: Domain, keys: Sequence[str], tags: Sequence[Thing]) -> Iterator[Condition]:
    """What the tags of a record's page have, and those of other pages lack."""
    own = {name.lower() for name in domain.types}
    for key in keys:
        if key.partition(":")[0] in own and ":" in key and not key.endswith("currency"):
            yield Condition(key)
    for key in ("og:type", "dc.type", "dcterms.type"):
        for name in domain.types:
            if any(map(Condition(key, (name,)).holds, tags)):
                yield Condition(key, (name,))


def script_places(pages: Sequence[Page], words: FieldWords) -> list[Place]:
    """Those in scripts, `data-` attributes and hidden inputs."""
    domain, ranks = words.domain, _key_ranks(words.domain)
    found: dict[Path, list[Thing]] = {}
    known: dict[str, tuple[str, int] | None] = {}
    for page in pages:
        for source in ("state", "attributes", "inputs"):
            for path, thing in objects(Embedded(page), source):
                for key in thing.keys() - known.keys():
                    known[key] = _field_of(key, ranks, domain)
                if any(map(known.__getitem__, thing)):
                    found.setdefault(path, []).append(thing)
    places = []
    for path, things in found.items():
        ranked = sorted((rank, key) for key in _keys(things[:_MOST_THINGS]) if (rank := known[key]))
        fields: dict[str, list[FieldPath]] = {}
        for (name, _), key in ranked:
            fields.setdefault(name, []).append(_keyed(domain.fields[name], key, things[:_MOST_THINGS]))
        for name in (name for name in fields if domain.fields[name].kind == "price"):
            fields[name] = _with_plain_price(fields[name], name)
        is_named = domain.name_field in fields and len(path) > 1
        if not is_named:
            fields = {name: ways for name, ways in fields.items() if domain.fields[name].kind in _LOOSE_KINDS}
        if len(fields) > is_named:
            own = words.names_domain(" ".join(map(str, path[1:])))
            key = domain.name_field if is_named else ""
            places.append(Place(path, "named" if is_named else "loose", fields, key, own))
    return sorted(places, key=lambda place: not place.key)[:_MOST_PLACES]


def _with_plain_price(ways: list[FieldPath], name: str) -> list[FieldPath]:
    """Only a product on sale has a "salePrice". The others are read from their "price"."""
    plain = next((at for at, way in enumerate(ways) if str(way.paths[0][0]).lower() == name), 0)
    return [
        FieldPath(way.paths + ways[plain].paths, way.read)
        if at < plain and way.read == ways[plain].read
        else way
        for at, way in enumerate(ways)
    ]


def _key_ranks(domain: Domain) -> dict[str, tuple[str, int]]:
    """By the letters of a key: its field, and how many keys of that field are surer."""
    ranks: dict[str, tuple[str, int]] = {}
    for field in domain.sought.values():
        keys = field.keys or (() if field.kind in _UNKEYED_KINDS else (field.name, *field.markup))
        for rank, key in enumerate(keys):
            ranks.setdefault(_letters(key), (field.name, rank))
    return ranks


def _letters(key: str) -> str:
    return "".join(filter(str.isalnum, key.lower()))


def _field_of(key: str, ranks: Mapping[str, tuple[str, int]], domain: Domain) -> tuple[str, int] | None:
    """ "data-product-sku" and "page.productSku" are "sku" too."""
    bare = _letters(key.rpartition(".")[2].removeprefix("data-")[:60])
    return ranks.get(bare) or ranks.get(bare.removeprefix(domain.singular.lower()))


def _keyed(field: Field, key: str, things: Sequence[Thing]) -> FieldPath:
    path: Path = (PathStep(key or ANY),)
    while field.kind == "price" and len(path) < 4:
        inner = {it.lower(): it for it in _keys(select(path, list(things)))}
        if not (name := next((inner[it] for it in _AMOUNTS if it in inner), None)):
            break
        path = (*path, PathStep(name))
    if field.kind == "price" and {"cent", "cents"} & set(label_words(str(path[-1]))):
        return FieldPath((path,), "cents")
    if field.kind == "availability" and parse_availability(" ".join(label_words(key))) == OUT_OF_STOCK:
        return FieldPath((path,), "sold-out")
    return FieldPath((path,), _read(field, [path], things))


def _keys(things: Sequence[object]) -> list[str]:
    return list(dict.fromkeys(key for thing in things if isinstance(thing, dict) for key in thing))


def _marked(field: Field, keys: Sequence[str], words: FieldWords) -> list[str]:
    """Those that stand for the field, in the order of its `markup`."""
    order = {name.lower(): at for at, name in enumerate(field.markup)}
    own = (key for key in keys if words.marked(key) == field.name)
    return sorted(own, key=lambda key: order.get(key.lower(), len(order)))


def _read(field: Field, paths: Sequence[Path], things: Sequence[Thing]) -> str:
    first = FieldPath(tuple(paths)).values(*things) if field.kind == "code" else []
    if first and first[0].partition(":")[0].lower() in (field.name, *field.markup) and ":" in first[0]:
        return "unprefixed"
    return _READS.get(field.kind, FIRST)
