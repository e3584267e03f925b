"""Every path from some records to their values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from olera_scrapy.discovery.data.keys import FOREIGN, KeyReader, Meaning, key_words, listed
from olera_scrapy.discovery.data.places import is_keyed_by_id, members
from olera_scrapy.html.embedded.xml_data import TEXT
from olera_scrapy.wrapper.paths.groups import FieldPath
from olera_scrapy.wrapper.paths.path import ANY, Condition, Path, PathStep, flattened, term_of

_DEEPEST = 7
_MOST_LEAVES = 400
_MOST_NODES = 600
_MOST_SORTS = 40


@dataclass(frozen=True)
class Leaf:
    way: FieldPath
    keys: tuple[str, ...]
    """What the value is called, from the outside in. In {"name": "Author", "value": ...} it is "Author"."""
    meaning: Meaning
    in_list: bool = False
    """A list of objects lies on the way."""

    @property
    def path(self) -> Path:
        return self.way.paths[0]

    @property
    def words(self) -> list[str]:
        return [word for key in self.keys for word in key_words(key)]


@dataclass(frozen=True)
class _Trail:
    path: Path = ()
    keys: tuple[str, ...] = ()
    in_list: bool = False
    is_foreign: bool = False
    unsorted: Path | None = None
    """Where those stand that have no role."""

    def on(self, step: PathStep, *keys: str, in_list: bool = False, is_foreign: bool = False) -> "_Trail":
        return _Trail(
            (*self.path, step),
            (*self.keys, *keys),
            self.in_list or in_list,
            self.is_foreign or is_foreign,
            self.unsorted and (*self.unsorted, step),
        )


def leaves(things: Sequence[Any], reader: KeyReader) -> list[Leaf]:
    return list(islice(_Walk(reader).inside(_Trail(), things), _MOST_LEAVES))


class _Walk:
    def __init__(self, reader: KeyReader):
        self._reader = reader

    def inside(self, trail: _Trail, nodes: Sequence[Any], but: str = "") -> Iterator[Leaf]:
        """The values first, so that no large member crowds them out."""
        things = [it for it in nodes if isinstance(it, Mapping)]
        if len(trail.path) >= _DEEPEST or not things:
            return
        if trail.path and is_keyed_by_id(things):
            inner = flattened(value for it in things for value in it.values())[:_MOST_NODES]
            yield from self.inside(trail.on(PathStep(ANY), in_list=True), inner)
            return
        keys = [key for key in members(things) if key not in (TEXT, but)]
        held = {key: flattened(it.get(key) for it in things)[:_MOST_NODES] for key in keys}
        yield from self._people(trail, keys)
        has_name = any(self._reader.of_key(it).field == self._reader.domain.name_field for it in keys)
        sorts = {key: self._sorting_member(key, held[key]) for key in keys}
        for key in keys:
            if any(map(_is_value, held[key])) and not sorts[key]:
                yield self._leaf(trail.on(PathStep(key), key))
        for key in keys:
            is_list = any(isinstance(own := it.get(key), list) and len(own) > 1 for it in things)
            if member := sorts[key]:
                yield from self._sorted(trail, key, member, held[key])
            else:
                is_foreign = has_name and self._is_another_thing(key, held[key], is_list)
                yield from self.inside(
                    trail.on(PathStep(key), key, in_list=is_list, is_foreign=is_foreign), held[key]
                )

    def _leaf(self, trail: _Trail, *join: str, keys: tuple[str, ...] | None = None) -> Leaf:
        keys = trail.keys if keys is None else keys
        paths = (trail.path, trail.unsorted) if trail.unsorted else (trail.path,)
        meaning = FOREIGN if trail.is_foreign else self._reader.of_keys(keys)
        return Leaf(
            FieldPath(paths, join=tuple((PathStep(it),) for it in join)), keys, meaning, trail.in_list
        )

    def _people(self, trail: _Trail, keys: Sequence[str]) -> Iterator[Leaf]:
        """Names that are given in parts: "first_name" and "last_name", or "authorGiven" and "authorFamily"."""
        parts: dict[tuple[str, ...], dict[str, str]] = {}
        for key in keys:
            words = [word for word in key_words(key) if word != "name"]
            for part in ("given_names", "middle_names", "family_names"):
                if listed(part).meets(words):
                    whose = tuple(word for word in words if word not in listed(part))
                    parts.setdefault(whose, {}).setdefault(part, key)
        for whose, own in parts.items():
            if "given_names" in own and "family_names" in own:
                join = [own[it] for it in ("given_names", "middle_names", "family_names") if it in own]
                yield self._leaf(trail, *join, keys=(*trail.keys, " ".join(whose) or "person"))

    def _is_another_thing(self, key: str, nodes: Sequence[Any], is_list: bool) -> bool:
        """It has a name of its own, and is no field's value, no wrapper, and no version of the record."""
        meaning, inner = self._reader.of_holder(key), members(nodes[:20])
        if meaning.field or listed("versions").meets(key_words(key)):
            return False
        is_named = any(key_words(it) in (("name",), ("title",)) for it in inner)
        is_wrapper = meaning.is_blank or self._reader.is_own(key) or len(inner) > 5
        return is_named and (is_list or key.lower() == self._reader.domain.plural or not is_wrapper)

    def _sorting_member(self, key: str, nodes: Sequence[Any]) -> str:
        """The member that tells what each of these objects is: a role, a type of identifier, a label."""
        things = [it for it in nodes if isinstance(it, Mapping)]
        meaning = self._reader.of_key(key)
        is_people = bool(meaning.field) and self._reader.domain.fields[meaning.field].kind == "people"
        for member in members(things[:50]):
            words = key_words(member)
            if not words or words[-1] not in listed("sorting"):
                continue
            terms = _terms(things, member)
            if "role" in words or (is_people and words[-1] != "name"):
                if "role" in words or any(self._makes(it, meaning.field) for it in terms):
                    return member
            elif not meaning.field or words == ("rel",):
                holds = any(
                    listed("holding").meets(key_words(it)) for it in members(things[:50]) if it != member
                )
                named = any(self._reader.of_key(it).sureness == 1 for it in terms)
                if (
                    holds
                    and (named or words == ("rel",))
                    and len(members(things[:50])) < 9
                    and "attributes" not in things[0]
                ):
                    return member
        return ""

    def _makes(self, role: str, field: str) -> bool:
        meaning = self._reader.of_key(role)
        is_called = meaning.sureness == 1 and meaning.field == field and "contributor" not in role
        return is_called or role in listed("making")

    def _sorted(self, trail: _Trail, key: str, member: str, nodes: Sequence[Any]) -> Iterator[Leaf]:
        things, field = [it for it in nodes if isinstance(it, Mapping)], self._reader.of_key(key).field
        terms = _terms(things, member)
        is_people = bool(field) and self._reader.domain.fields[field].kind == "people"
        makers = tuple(it for it in terms if is_people and self._makes(it, field))
        sorts = [(makers, key)] * bool(makers) + [((it,), it) for it in terms if it not in makers]
        roleless = Condition(member, lacking=True)
        for values, label in sorts:
            condition = Condition(member, values)
            is_helper = is_people and not self._reader.of_key(label).field
            on = trail.on(PathStep(key, (condition,)), label, is_foreign=is_helper)
            own = list(filter(condition.holds, things))
            if values == makers and any(map(roleless.holds, things)):
                on = _Trail(
                    on.path, on.keys, on.in_list, on.is_foreign, (*trail.path, PathStep(key, (roleless,)))
                )
            if any(TEXT in it for it in own):
                yield self._leaf(on)
            for leaf in self.inside(on, own, but=member):
                inner = leaf.keys[len(on.keys) :]
                if len(inner) == 1 and listed("holding").covers(key_words(inner[0])) and not leaf.way.join:
                    is_id = key_words(inner[0]) == ("id",) and len(own[0]) > 2
                    meaning = FOREIGN if on.is_foreign or is_id else self._reader.of_keys(on.keys)
                    yield Leaf(leaf.way, on.keys, meaning, trail.in_list)
                else:
                    yield leaf
        if not makers and (rest := [it for it in things if roleless.holds(it)]):
            on = trail.on(PathStep(key, (roleless,)), key)
            yield from [self._leaf(on)] * any(TEXT in it for it in rest)
            yield from self.inside(on, rest, but=member)


def _terms(things: Sequence[Mapping[str, Any]], member: str) -> list[str]:
    found = (term_of(it) for thing in things for it in flattened([thing.get(member)]))
    return [it for it in dict.fromkeys(found) if 0 < len(it) < 60 and it.isprintable()][:_MOST_SORTS]


def _is_value(node: Any) -> bool:
    return TEXT in node if isinstance(node, Mapping) else node != ""
