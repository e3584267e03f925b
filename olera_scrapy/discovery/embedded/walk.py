"""Every object in a page's embedded data, with a path that leads to it and to its like."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from olera_scrapy.wrapper.paths.path import ANY, Condition, Path, PathStep, flattened

Thing = Mapping[str, Any]

LINKED = ("json-ld", "microdata", "rdfa", "coins")
"""The sources whose things have a type."""
_MOST_OBJECTS = 30_000
_DEEPEST = 14
# Such a key is some record's own: "Book:17", "9780000021106", 'search({"q":"garden"})'.
_INSTANCE = re.compile(r"\d{3}|^\d+$|[:({/]|.{60}", re.DOTALL)


def objects(
    data: Mapping[str, Any], source: str, ends: Callable[[Thing], bool] = lambda thing: False
) -> Iterator[tuple[Path, Thing]]:
    """The outer ones first, and none inside one that `ends` the walk."""
    waiting: deque[tuple[Path, Any]] = deque([((PathStep(source),), data[source])])
    seen: set[int] = set()
    while waiting:
        path, value = waiting.popleft()
        for thing in flattened([value]):
            if isinstance(thing, dict) and id(thing) not in seen:
                seen.add(id(thing))
                if len(seen) > _MOST_OBJECTS:
                    return
                own = _narrowed(path, "__typename", thing)
                yield own, thing
                if len(path) < _DEEPEST and not ends(thing):
                    inner = ((key, it) for key, it in thing.items() if it and isinstance(it, dict | list))
                    waiting += (((*own, step_for(key)), it) for key, it in inner)


def step_for(key: str) -> PathStep:
    return PathStep(ANY if not key or _INSTANCE.search(key) else key)


def types_of(thing: Thing) -> list[str]:
    return [name for name in flattened([thing.get("@type")]) if isinstance(name, str) and name]


def is_in_item_list(path: Path) -> bool:
    return any(step.key == "itemListElement" for step in path)


def where(path: Path, condition: Condition) -> Path:
    return (*path[:-1], PathStep(path[-1].key, (*path[-1].conditions, condition)))


def _narrowed(path: Path, member: str, thing: Thing) -> Path:
    """Where things of all kinds stand side by side, the path takes only those of this one's kind."""
    kind = thing.get(member)
    is_mixed = path[-1].key is ANY and isinstance(kind, str) and kind.isidentifier()
    return where(path, Condition(member, (str(kind),))) if is_mixed else path
