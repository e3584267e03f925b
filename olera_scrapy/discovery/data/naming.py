"""Giving each field its path."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, log
from statistics import fmean

from olera_scrapy.discovery.data.claims import Claim, claims_to, granted, with_fallbacks
from olera_scrapy.discovery.data.judge import Judge
from olera_scrapy.discovery.data.keys import BLANK, Meaning, key_words, listed
from olera_scrapy.discovery.data.leaves import Leaf, leaves
from olera_scrapy.discovery.data.links import link_leaf, picture_leaf
from olera_scrapy.discovery.data.places import MOST_THINGS, DataPlace
from olera_scrapy.discovery.data.readings import are_handles
from olera_scrapy.discovery.embedded.walk import Thing, where
from olera_scrapy.discovery.naming import weight_of
from olera_scrapy.domain.names import person_likeness
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup
from olera_scrapy.wrapper.paths.path import Condition, select

_SAMPLE = 40
_FINDERS = {"url": link_leaf, "image": picture_leaf}


@dataclass(frozen=True)
class NamedPlace:
    place: DataPlace
    group: PathGroup
    fields: Mapping[str, Claim]
    """All but links and pictures, which no model weighs."""
    count: int
    """How many records were weighed."""
    leaves: Sequence[Leaf]
    claims: Sequence[Claim]

    @property
    def worth(self) -> float:
        """How much a record tells. A long list is likelier to be what the document is for."""
        told = sum(weight_of(it.field) * it.named.confidence for it in self.fields.values())
        return told + self.place.is_list + min(2, log(len(self.place.things))) - len(self.place.records) / 100


def name_fields(place: DataPlace, judge: Judge) -> NamedPlace | None:
    """None if nothing here looks like the name of a record."""
    domain, some = judge.domain, place.things[:MOST_THINGS]
    things = some[:: ceil(len(some) / _SAMPLE) or 1]
    found = [_by_its_values(it, things, judge) for it in leaves(some, judge.reader)]
    names = _names(place, found, things, judge)
    if not names:
        return None
    if len((own := without_strangers(place, names[0].way)).things) < len(place.things):
        return name_fields(own, judge)
    others = (it for it in domain.sought.values() if it.name != domain.name_field and it.kind not in _FINDERS)
    claims = [claim for field in others for claim in claims_to(field, found, things, judge, some)]
    claims.sort(key=lambda it: it.order)
    chosen = granted([names[0], *claims])
    ways = {name: with_fallbacks(it, claims) for name, it in chosen.items()}
    ways[domain.name_field] = with_subtitle(names[0].leaf, found)
    for field in (it for it in domain.sought.values() if it.kind in _FINDERS):
        if (leaf := _FINDERS[field.kind](found, things, judge.reader)) and leaf.way not in ways.values():
            ways[field.name] = leaf.way
    group = grouped(place, {name: ways[name] for name in domain.fields if name in ways})
    return NamedPlace(place, group, chosen, len(things), found, [*names, *claims])


def _names(place: DataPlace, found: Sequence[Leaf], things: Sequence[Thing], judge: Judge) -> list[Claim]:
    """The best first. A review has a title, and so has the book in it; a link has one too."""

    def is_one(leaf: Leaf) -> bool:
        is_column = (not place.is_list or len(things) == 1) and len(select(leaf.path, things[0])) > 2
        return not (leaf.in_list or leaf.way.join or is_column)

    def order(claim: Claim) -> tuple[float, ...]:
        outer = claim.leaf.keys[:-1]
        is_called_so = any(map(judge.reader.names_records, outer))
        # Anything has a "name" or a "label_name", but a "book_title" is the book's.
        words = key_words(claim.leaf.keys[-1])
        is_plain = naming.name in words or any(map(judge.reader.names_records, words))
        vagueness = 0 if is_plain else 1 + (len(words) > 1 and listed("fillers").covers(words))
        if not claim.is_by_key:
            return claim.order
        is_handle = are_handles([it.value for it in claim.named.column.firsts])
        return 0, is_handle, not is_called_so, len(outer), vagueness, *claim.order

    naming = judge.domain.fields[judge.domain.name_field]
    return sorted(claims_to(naming, list(filter(is_one, found)), things, judge), key=order)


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


def grouped(place: DataPlace, fields: dict[str, FieldPath]) -> PathGroup:
    """XML does not show whether an element can have siblings."""
    is_xml_child = place.records[0].key == "xml" and len(place.records) > 2
    return PathGroup(
        place.records, fields, single=not place.is_list and not is_xml_child, header=place.header
    )


def without_strangers(place: DataPlace, name: FieldPath) -> DataPlace:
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


def with_subtitle(name: Leaf, found: Sequence[Leaf]) -> FieldPath:
    holder = name.path[:-1]
    for leaf in found:
        words = "".join(word for word in key_words(leaf.keys[-1]) if word not in listed("fillers"))
        if name.path and leaf.path and leaf.path[:-1] == holder and words in listed("subtitles"):
            return FieldPath((holder,), join=(name.path[-1:], leaf.path[-1:]), between=": ")
    return name.way
