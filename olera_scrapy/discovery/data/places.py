"""The places in a document where records may stand."""

import re
from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from olera_scrapy.discovery.data.keys import is_aside, key_words, listed
from olera_scrapy.discovery.embedded.walk import Thing, where
from olera_scrapy.discovery.shapes import shape_of
from olera_scrapy.html.embedded import Embedded
from olera_scrapy.page import Page
from olera_scrapy.wrapper.paths.groups import under_header
from olera_scrapy.wrapper.paths.path import ANY, Condition, Path, PathStep, flattened, term_of
from olera_scrapy.wrapper.paths.readings import text_of

MOST_THINGS = 200
_MOST_PLACES = 150
_DEEPEST = 10
TYPE_KEYS = ("@type", "__typename", "type", "kind", "_type")
_ID = re.compile(r"\d|[:/ ]")


@dataclass(frozen=True)
class DataPlace:
    records: Path
    things: Sequence[Thing]
    is_list: bool
    """Some list or table holds them. Otherwise a document has one."""
    header: bool = False

    @property
    def keys(self) -> list[str]:
        return [step.key for step in self.records[1:] if step.key]

    @property
    def is_aside(self) -> bool:
        """It holds related records, facets or highlighted copies. What wraps a whole answer may be called so."""
        return any(map(is_aside, self.keys[self.records[0].key == "xml" :]))


def places(
    pages: Sequence[Page], *, single: bool | None = None, most: int = MOST_THINGS
) -> Iterator[DataPlace]:
    """The outer ones first, each with up to `most` of its things."""
    source = pages[0].kind
    roots = [Embedded(page)[source] for page in pages]
    waiting: deque[tuple[Path, list[Any], bool]] = deque([((PathStep(source),), roots, False)])
    for _ in range(_MOST_PLACES):
        if not waiting:
            return
        path, values, is_list = waiting.popleft()
        is_list = is_list or any(isinstance(it, list) for it in values)
        shares = [[it for it in flattened([value]) if isinstance(it, dict)] for value in values]
        things = [it for own in shares for it in own[: max(2, most // len(shares))]][:most]
        if not things:
            continue
        place = DataPlace(path, things, is_list)
        if _has_header(things):
            place = DataPlace(
                path, [it for own in shares for it in under_header(own)][:most], True, header=True
            )
        if not single or len(things) <= len(pages):
            yield from _by_type(replace(place, is_list=is_list if single is None else not single))
        if len(path) > _DEEPEST:
            continue
        if is_keyed_by_id(things):
            waiting.append(((*path, PathStep(ANY)), [list(it.values()) for it in things], True))
            continue
        for key in members(things):
            inner = [it[key] for it in things if isinstance(it.get(key), dict | list)]
            if inner:
                waiting.append(((*path, PathStep(key)), inner, is_list))


def members(things: Sequence[Any], most: int = 300) -> list[str]:
    """The keys that a path can name, in the order in which they are first met."""
    keys = (key for thing in things if isinstance(thing, Mapping) for key in list(thing)[:most])
    return [key for key in dict.fromkeys(keys) if key and key.isprintable()][:most]


def is_keyed_by_id(things: Sequence[Thing]) -> bool:
    """Their members are objects of one shape, under keys that name no property."""
    pairs = [pair for thing in things[:20] for pair in list(thing.items())[:20]]
    inner = [value for _, value in pairs if isinstance(value, dict) and value]
    if not inner or len(inner) < 0.7 * len(pairs):
        return False
    if all(_ID.search(key) for key, value in pairs if isinstance(value, dict)):
        return True
    shared = set(inner[0]).intersection(*inner)
    return len(inner) > 2 * len(things[:20]) and len(shared) > max(1, len(inner[0]) / 2)


def _has_header(rows: Sequence[Thing]) -> bool:
    """The first row has only short words, where the others have a number or a date; or it reads like keys."""
    first = rows[0]
    if len(rows) < 2 or not all(map(str.isdecimal, first)):
        return False
    names = [it for it in first.values() if isinstance(it, str) and len(it) < 40 and key_words(it)]
    if len(set(names)) < len(first) or any(shape_of(it) not in ("words", "name", "phrase") for it in names):
        return False
    below = (text_of(it) for it in rows[1].values() if isinstance(it, str | int | float))
    return any(shape_of(it) in ("number", "date", "isbn", "price") for it in below) or any(
        key_words(it) in (("title",), ("name",)) or listed("subtitles").meets(key_words(it)) for it in names
    )


def _by_type(place: DataPlace) -> Iterator[DataPlace]:
    """Where things of several types and shapes stand in one list, each type is a place."""
    for key in TYPE_KEYS:
        types = Counter(term_of(it[key]) for it in place.things if isinstance(it.get(key), str))
        if 1 < len(types) <= 12 and "" not in types and (others := [it for it in types if _is_other(it)]):
            rest = tuple(it for it in types if it not in others)
            for values in filter(None, [rest, *((it,) for it in others)]):
                condition = Condition(key, values)
                own = list(filter(condition.holds, place.things))
                yield replace(place, records=where(place.records, condition), things=own)
            return
    yield place


def _is_other(kind: str) -> bool:
    return listed("other_things").meets(key_words(kind)[-1:])
