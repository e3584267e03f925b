"""Paths from a person's example, or from what a page has shown of the same records."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from sys import maxsize

from olera_scrapy.discovery.data.judge import Judge
from olera_scrapy.discovery.data.keys import is_aside, reader_of
from olera_scrapy.discovery.data.leaves import Leaf, leaves
from olera_scrapy.discovery.data.likeness import likeness
from olera_scrapy.discovery.data.naming import grouped, name_fields, with_subtitle, without_strangers
from olera_scrapy.discovery.data.places import DataPlace, places
from olera_scrapy.discovery.embedded.walk import Thing
from olera_scrapy.discovery.known import Known
from olera_scrapy.domain import Domain, Field
from olera_scrapy.domain.text import as_list
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, PathExtractor, RecordExtractor, reads_data
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup
from olera_scrapy.wrapper.paths.readings import FIRST

Values = Mapping[str, list[str]]

_READS = {
    "price": ("amount", "cents"),
    "isbn": ("isbn", FIRST),
    "date": (FIRST, "seconds", "milliseconds"),
    "availability": ("stock", "sold-out"),
    "people": ("all",),
    "texts": ("all",),
}


def learn_data(
    pages: Sequence[Page],
    examples: Sequence[Example],
    domain: Domain,
    *,
    base: RecordExtractor | None = None,
    single: bool | None = None,
) -> PathExtractor:
    """Paths that give each example's values, and beside them those of `base`."""
    old = base.paths if isinstance(base, PathExtractor) and reads_data(base) else ()
    if base is not None and not old:
        raise LearnError("The rule reads HTML, and this is data.", "Learn a rule of its own for it.")
    if not examples and not old:
        raise LearnError("There is no example.", "Give the values of one record.")
    wanted = [_values(example, len(pages)) for example in examples]
    if not wanted:
        return PathExtractor(old)
    lessons = [_Lesson(place, wanted, domain) for place in places(pages, single=single, most=maxsize)]
    best = max(lessons, key=lambda it: it.merit, default=None)
    for number, values in enumerate(wanted):
        for name, own in values.items():
            if best is None or name not in best.explained[number]:
                raise LearnError(
                    f"The {name} {', '.join(own)[:80]!r} is in no record of this {pages[0].kind.upper()}"
                    f"{' that has the other values' * bool(best and best.explained[number])}.",
                    "Copy all values from one record.",
                )
    assert best is not None
    place = without_strangers(
        best.place, best.fields.get(domain.name_field) or next(iter(best.fields.values()))
    )
    named = name_fields(place, Judge(domain, Known((), domain)))
    fields = {name: best.widened(name, named.group.fields if named else {}) for name in best.fields}
    return PathExtractor(_merged(old, grouped(place, fields)))


def _values(example: Example, pages: int) -> Values:
    values = {name: [it for it in as_list(own) if it.strip()] for name, own in example.values.items()}
    if not 0 <= example.page < pages:
        raise LearnError(f"An example is on page {example.page + 1}, of {pages}.", "Name one of the pages.")
    if not values or not all(values.values()):
        raise LearnError("A field of the example has no value.", "Give each as NAME=VALUE.")
    return values


def _merged(old: Sequence[PathGroup], new: PathGroup) -> tuple[PathGroup, ...]:
    """What is taught now comes first. A path that was there stays, for the records that need it."""
    for at, group in enumerate(old):
        if (group.records, group.header) == (new.records, new.header):
            fields = {name: _either(way, group.fields.get(name)) for name, way in new.fields.items()}
            return (*old[:at], replace(group, fields={**group.fields, **fields}), *old[at + 1 :])
    return (*old, new)


def _either(way: FieldPath, other: FieldPath | None) -> FieldPath:
    if other is None or replace(other, paths=way.paths) != way:
        return way
    return replace(way, paths=tuple(dict.fromkeys(way.paths + other.paths)))


class _Lesson:
    """What the examples teach, if their records stand at this place."""

    def __init__(self, place: DataPlace, wanted: Sequence[Values], domain: Domain):
        self.place, self._domain = place, domain
        self.fields: dict[str, FieldPath] = {}
        self.explained: list[set[str]] = [set() for _ in wanted]
        self._depth = 0
        self._things: list[Thing] = []
        found = [self._best_thing(values) for values in wanted]
        for name in dict.fromkeys(name for values in wanted for name in values):
            self._choose(name, [own.get(name, {}) for own in found])

    @property
    def merit(self) -> tuple[int, int, bool, int]:
        """All values; no list between a record and its name; then a list of records; then the nearest."""
        is_list = self.place.is_list
        return sum(map(len, self.explained)), -self.place.is_aside, is_list, -self._depth

    def widened(self, name: str, discovered: Mapping[str, FieldPath]) -> FieldPath:
        """The example may lack the sale price that others have. What is found unaided counts, if it agrees."""
        way = self.fields[name]
        other = discovered.get(name, way)
        agrees = all(other.values(thing) == way.values(thing) for thing in self._things)
        return other if agrees and set(way.paths) <= set(other.paths) and way.join == other.join else way

    def _best_thing(self, values: Values) -> dict[str, dict[FieldPath, tuple[float, ...]]]:
        """For each field, how well each way gives its values in the thing that has most of them."""
        best: dict[str, dict[FieldPath, tuple[float, ...]]] = {}
        chosen: list[Thing] = []
        for thing in self._likeliest(values):
            found = leaves([thing], reader_of(self._domain))
            ways = {name: dict(self._ways(name, own, thing, found)) for name, own in values.items()}
            if _fit(ways := {name: own for name, own in ways.items() if own}) > _fit(best):
                best, chosen = ways, [thing]
        self._things += chosen
        return best

    def _likeliest(self, values: Values) -> list[Thing]:
        """A quick look, as a list may be long: the things whose text has most of the example's words."""
        words = {word for own in values.values() for it in own for word in it.lower().split()[:12]}

        def shared(thing: Thing) -> int:
            text = str(thing).lower()
            return sum(word.strip(",.;:$€£") in text for word in words)

        return sorted(self.place.things, key=shared, reverse=True)[:5]

    def _ways(
        self, name: str, wanted: list[str], thing: Thing, found: Sequence[Leaf]
    ) -> Iterator[tuple[FieldPath, tuple[float, ...]]]:
        field = self._domain.fields.get(name) or Field(name, "text", None, (), (), ())
        reads = _READS.get(field.kind, (FIRST, "all"))
        for leaf in [*found, *_with_subtitles(found)] if field.role == "name" else found:
            if leaf.in_list and field.role == "name":
                continue
            for place, read in enumerate(reads):
                way = replace(leaf.way, read=read)
                if alike := likeness(field, way.values(thing), wanted):
                    is_called = leaf.meaning.sureness * (leaf.meaning.field == name) + (name in leaf.keys)
                    is_copy = any(is_aside(key) for key in leaf.keys)
                    yield way, (-is_copy, alike, is_called, -leaf.meaning.is_foreign, -place, -len(leaf.path))

    def _choose(self, name: str, found: Sequence[Mapping[FieldPath, tuple[float, ...]]]) -> None:
        """The way that serves most examples, and others for those that it does not."""
        left = [number for number, ways in enumerate(found) if ways]
        while left:
            rivals = {way: merit for number in left for way, merit in found[number].items()}
            first = self.fields.get(name)
            rivals = {
                way: it for way, it in rivals.items() if not first or replace(way, paths=first.paths) == first
            }
            if not rivals:
                return
            way = max(rivals, key=lambda way: (sum(way in found[it] for it in left), rivals[way]))
            self.fields[name] = _either(first, way) if first else way
            self._depth += len(way.paths[0]) + bool(way.join)
            for number in [it for it in left if way in found[it]]:
                self.explained[number].add(name)
                left.remove(number)


def _fit(ways: Mapping[str, Mapping[FieldPath, tuple[float, ...]]]) -> tuple[int, float]:
    return len(ways), sum(max(it[1] for it in own.values()) for own in ways.values())


def _with_subtitles(found: Sequence[Leaf]) -> Iterator[Leaf]:
    for leaf in found:
        if (way := with_subtitle(leaf, found)) != leaf.way:
            yield replace(leaf, way=way)
