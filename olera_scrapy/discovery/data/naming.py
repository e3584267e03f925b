"""Giving each field its path."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import log
from statistics import fmean

from olera_scrapy.discovery.columns import CellColumn
from olera_scrapy.discovery.data.judge import Judge
from olera_scrapy.discovery.data.keys import BLANK, Meaning, key_words, listed
from olera_scrapy.discovery.data.leaves import Leaf, leaves
from olera_scrapy.discovery.data.links import link_leaf, picture_leaf
from olera_scrapy.discovery.data.places import MOST_THINGS, Place
from olera_scrapy.discovery.data.readings import as_shown, way_to
from olera_scrapy.discovery.embedded.walk import Thing, where
from olera_scrapy.discovery.naming import LEAST_CONFIDENCE, Named, weight_of
from olera_scrapy.domain import Field
from olera_scrapy.domain.names import person_likeness
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup
from olera_scrapy.wrapper.paths.path import Condition

_SAMPLE = 40
_LEAST_BY_VALUES = 0.7
_BY_VALUES = ("people", "isbn", "date", "price", "text")
"""The kinds that can be told without a key."""


@dataclass(frozen=True)
class Claim:
    field: Field
    leaf: Leaf
    way: FieldPath
    named: Named

    @property
    def order(self) -> tuple[float, ...]:
        """Of a field's own keys, the nearest and the one that the domain file names first. Else the likeliest."""
        leaf = self.leaf
        if leaf.meaning.field != self.field.name or leaf.meaning.sureness < 1:
            return 1, -self.named.confidence
        inner = listed("amounts").rank(key_words(leaf.keys[-1])) if self.field.kind == "price" else 0
        is_part = self.field.kind == "people" and not leaf.way.join
        is_sparse = self.field.kind not in ("price", "isbn") and -len(self.named.column.rows)
        return (
            0,
            leaf.in_list and self.field.kind != "people",
            is_sparse,
            leaf.meaning.rank,
            len(leaf.path) + is_part,
            inner,
        )


@dataclass(frozen=True)
class NamedPlace:
    place: Place
    group: PathGroup
    fields: dict[str, Named]
    count: int
    """How many records were looked at."""
    worth: float
    keys: frozenset[str]
    """The words of the records' own keys."""
    claims: Sequence[Claim]


def name_fields(place: Place, judge: Judge) -> NamedPlace | None:
    """None if nothing here looks like the name of a record."""
    domain = judge.domain
    things = place.things[:: -(-len(place.things) // _SAMPLE) or 1]
    found = [_by_its_values(it, things, judge) for it in leaves(place.things[:MOST_THINGS], judge.reader)]
    naming = domain.fields[domain.name_field]
    names = _claims(naming, [it for it in found if not it.in_list and not it.way.join], things, judge)
    if not (name := min(names, key=lambda it: it.order, default=None)):
        return None
    if len((own := without_strangers(place, name.way)).things) < len(place.things):
        return name_fields(own, judge)
    others = (it for it in domain.fields.values() if it is not naming and it.kind not in ("url", "image"))
    claims = [claim for field in others for claim in _claims(field, found, things, judge, place.things)]
    chosen = _chosen([name, *sorted(claims, key=lambda it: it.order)])
    ways = {key: _with_fallbacks(it, claims) for key, it in chosen.items()}
    ways[naming.name] = with_subtitle(name.leaf, found)
    fields = {key: it.named for key, it in chosen.items()}
    for field in domain.fields.values():
        finder = {"url": link_leaf, "image": picture_leaf}.get(field.kind)
        if finder and (leaf := finder(found, things, judge.reader)) and leaf.way not in ways.values():
            ways[field.name], fields[field.name] = leaf.way, Named(CellColumn({}, 1), 0.9, {})
    worth = sum(weight_of(it.field) * it.named.confidence for it in chosen.values())
    return NamedPlace(
        place,
        grouped(place, {key: ways[key] for key in domain.fields if key in ways}),
        fields,
        len(things),
        worth + place.is_list + min(2, log(len(place.things))) - len(place.records) / 100,
        frozenset(word for leaf in found if len(leaf.path) <= len(name.leaf.path) for word in leaf.words),
        sorted([*names, *claims], key=lambda it: it.order),
    )


def _by_its_values(leaf: Leaf, things: Sequence[Thing], judge: Judge) -> Leaf:
    """Keys may have been swapped, as stored values show. And a bare "name" may be a person's."""
    if leaf.meaning.sureness < 1:
        return leaf
    values = [value for thing in things for value in leaf.way.values(thing)]
    stored = judge.stored_as(values)
    if len(stored) == 1 and leaf.meaning.field not in stored and stored <= judge.domain.fields.keys():
        return replace(leaf, meaning=Meaning(stored.pop(), 1))
    is_personal = leaf.words == ["name"] and len(values) > 2 and fmean(map(person_likeness, values)) > 0.75
    return replace(leaf, meaning=BLANK) if is_personal and judge.domain.field_for("creator") else leaf


def grouped(place: Place, fields: dict[str, FieldPath]) -> PathGroup:
    """XML does not show whether an element can have siblings."""
    is_xml_child = place.records[0].key == "xml" and len(place.records) > 2
    return PathGroup(
        place.records, fields, single=not place.is_list and not is_xml_child, header=place.header
    )


def without_strangers(place: Place, name: FieldPath) -> Place:
    """Where other objects stand among the records, a record is one that has the name's member."""
    member, things = (name.paths[0] or name.join[0])[0].key, place.things
    if (
        not member
        or place.header
        or not any(member not in it and _is_unlike(it, things, member) for it in things)
    ):
        return place
    condition = Condition(member)
    return replace(
        place, records=where(place.records, condition), things=list(filter(condition.holds, things))
    )


def _is_unlike(thing: Thing, things: Sequence[Thing], member: str) -> bool:
    usual = next((it for it in things if member in it), thing)
    return 2 * len(thing.keys() & usual.keys()) < len(thing)


def _claims(
    field: Field, found: Sequence[Leaf], things: Sequence[Thing], judge: Judge, more: Sequence[Thing] = ()
) -> Iterator[Claim]:
    """`more` are looked at for a field's own key that is null in all of `things`."""
    for leaf in found:
        meaning = leaf.meaning
        is_called = meaning.field == field.name
        if not is_called and not _may_tell_by_values(field, leaf):
            continue
        own = things
        if is_called and not any(map(leaf.way.values, things)):
            own = [it for it in more if leaf.way.values(it)][: len(things)]
        if not (way := way_to(field, leaf, own, judge.domain)):
            continue
        values = [[as_shown(field, it) for it in way.values(thing)] for thing in own]
        named = judge.weigh(field, values, meaning, " ".join(leaf.words))
        least = 0.1 if field.role == "name" else LEAST_CONFIDENCE if is_called else _LEAST_BY_VALUES
        if named and named.confidence >= least:
            yield Claim(field, leaf, way, named)


def _may_tell_by_values(field: Field, leaf: Leaf) -> bool:
    if field.kind == "isbn" and not leaf.in_list and listed("holding").covers(leaf.words):
        return True
    if leaf.meaning.is_foreign or leaf.meaning.sureness == 1 or field.kind not in _BY_VALUES:
        return False
    if listed("classing").meets(leaf.words[-1:]):
        return False
    return field.kind != "text" or field.role == "name" or bool(field.hints)


def _chosen(claims: Sequence[Claim]) -> dict[str, Claim]:
    """Where only values speak, and those of another key speak as loudly, neither is taken."""
    chosen: dict[str, Claim] = {}
    for claim in claims:
        taken = [it.leaf for it in chosen.values()]
        if claim.field.name in chosen or (claim.leaf in taken and claim.field.kind != "isbn"):
            continue
        rivals = (it for it in claims if it.field is claim.field and it.leaf not in (claim.leaf, *taken))
        is_open = not claim.leaf.meaning.field and claim.field.kind in ("date", "price", "people")
        if not (is_open and any(_is_as_likely(it, claim) for it in rivals)):
            chosen[claim.field.name] = claim
    return chosen


def _is_as_likely(rival: Claim, claim: Claim) -> bool:
    return 1 - rival.named.confidence < 3 * (1 - claim.named.confidence)


def _with_fallbacks(claim: Claim, claims: Sequence[Claim]) -> FieldPath:
    """Only some records have a sale price, or an ISBN of thirteen digits."""
    if claim.field.kind not in ("price", "isbn") or claim.order[0]:
        return claim.way
    alike = (
        it for it in claims if it.field is claim.field and not it.order[0] and it.way.read == claim.way.read
    )
    paths = (path for it in sorted(alike, key=lambda it: it.order)[:3] for path in it.way.paths)
    return replace(claim.way, paths=tuple(dict.fromkeys(paths)))


def with_subtitle(name: Leaf, found: Sequence[Leaf]) -> FieldPath:
    holder = name.path[:-1]
    for leaf in found:
        words = "".join(word for word in key_words(leaf.keys[-1]) if word not in listed("fillers"))
        if name.path and leaf.path and leaf.path[:-1] == holder and words in listed("subtitles"):
            return FieldPath((holder,), join=(name.path[-1:], leaf.path[-1:]), between=": ")
    return name.way
