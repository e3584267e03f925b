"""Paths through dicts and lists, such as `json-ld[@type=Book]/offers/price`.

A step passes through any lists on its way, as JSON-LD and XML give one value or several under the same name.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

ANY = None
MOST_STEPS = 40
_STEP = re.compile(r"([^\[\]]+)((?:\[[^\[\]]+\])*)")
_CONDITION = re.compile(r"!([^=]+)|([^=!][^=]*)(?:=(.+))?", re.DOTALL)
_RESERVED = re.compile(r"[%/\[\]=*|!]")
_SCALAR = (str, int, float)
_NO_LIST = (str, dict, int, float)


def is_object(node: Any) -> bool:
    """Asking `Mapping` takes several times as long as asking a class."""
    return isinstance(node, dict) or (not isinstance(node, str) and isinstance(node, Mapping))


@dataclass(frozen=True)
class Condition:
    """That an object has a member, with one of `values` if there are any; or that it lacks the member."""

    member: str
    values: tuple[str, ...] = ()
    lacking: bool = False

    def __str__(self) -> str:
        values = "|".join(map(_escaped, self.values))
        return f"[{'!' * self.lacking}{_escaped(self.member)}{'=' * bool(values)}{values}]"

    def holds(self, node: Any) -> bool:
        if not is_object(node):
            return False
        found = flattened([node.get(self.member)])
        if not self.values:
            return bool(found) != self.lacking
        terms = set(map(term_of, found))
        return any(value.lower() in terms for value in self.values)


def term_of(value: Any) -> str:
    """What a condition compares. A term of schema.org is written alone, or at the end of its address."""
    if is_object(value):
        value = next((it for key in ("#text", "name") if isinstance(it := value.get(key), str)), "")
    return str(value).rpartition("/")[2].strip().lower()


@dataclass(frozen=True)
class PathStep:
    key: str | None
    """`ANY` for every member."""
    conditions: tuple[Condition, ...] = ()

    def __str__(self) -> str:
        return ("*" if self.key is ANY else _escaped(self.key)) + "".join(map(str, self.conditions))


Path = tuple[PathStep, ...]


def parse_path(text: str) -> Path:
    """Raises ValueError, whose text is the step that is wrong."""
    steps: list[PathStep] = []
    for part in text.split("/") if text else ():
        if not (found := _STEP.fullmatch(part)) or len(steps) == MOST_STEPS:
            raise ValueError(part)
        conditions = []
        for written in found[2][1:-1].split("][") if found[2] else ():
            if not (condition := _CONDITION.fullmatch(written)):
                raise ValueError(part)
            lacking, member, values = condition.groups()
            wanted = tuple(map(unquote, values.split("|"))) if values else ()
            conditions.append(Condition(unquote(lacking or member), wanted, bool(lacking)))
        steps.append(PathStep(ANY if found[1] == "*" else unquote(found[1]), tuple(conditions)))
    return tuple(steps)


def path_text(path: Path) -> str:
    return "/".join(map(str, path))


def select(path: Path, data: Any) -> list[Any]:
    """All that the path leads to, in order. None of it is a list."""
    nodes = [data] if isinstance(data, dict) else flattened([data])
    for step in path:
        values: list[Any] = []
        for node in nodes:
            if is_object(node):
                values += node.values() if step.key is ANY else (node.get(step.key),)
        nodes = values if len(values) == 1 and isinstance(values[0], _NO_LIST) else flattened(values)
        for condition in step.conditions:
            nodes = list(filter(condition.holds, nodes))
    return nodes


def ends_empty(path: Path, data: Any, *, or_null: bool = False) -> bool:
    """Whether the path ends, at its last step or before, in a list, an object or an element that is empty."""
    nodes = [data]
    for step in path:
        objects = [node for node in flattened(nodes) if isinstance(node, Mapping)]
        if step.key is ANY:
            nodes = [value for node in objects for value in node.values()]
        else:
            nodes = [node[step.key] for node in objects if step.key in node]
        if nodes and all(_is_empty(node) or (or_null and node is None) for node in nodes):
            return True
    return False


def _is_empty(node: Any) -> bool:
    if isinstance(node, Mapping):
        return all(key.startswith("@") for key in node)
    return node in ([], "")


def flattened(values: Iterable[Any]) -> list[Any]:
    """Without lists and None, and with each object once: data may refer to itself."""
    found, seen, waiting = [], set(), list(values)[::-1]
    while waiting:
        value = waiting.pop()
        if isinstance(value, _SCALAR):
            found.append(value)
        elif value is not None and id(value) not in seen:
            seen.add(id(value))
            if isinstance(value, list):
                waiting += reversed(value)
            else:
                found.append(value)
    return found


def _escaped(text: str) -> str:
    return _RESERVED.sub(lambda found: f"%{ord(found[0]):02X}", text)
