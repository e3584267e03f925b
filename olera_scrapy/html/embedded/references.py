"""Data that names each thing once, and refers to it elsewhere."""

from collections.abc import Iterator, Mapping
from typing import Any

_CONTAINERS = (dict, list)
_NUXT_WRAPPERS = ("Reactive", "ShallowReactive", "Ref", "ShallowRef")


def containers(data: Any) -> Iterator[Any]:
    """Each dict and list in data that has no circle yet, the outer ones first."""
    waiting = [data]
    while waiting:
        if isinstance(node := waiting.pop(), _CONTAINERS):
            yield node
            waiting += reversed(node.values() if isinstance(node, dict) else node)


def resolve(data: Any, key: str, things: Mapping[str, Any]) -> None:
    """Put the thing itself wherever an object only names it by `key`."""
    for node in list(containers(data)):
        for place, value in list(node.items() if isinstance(node, dict) else enumerate(node)):
            if isinstance(value, dict) and value.keys() <= {key, "@type"}:
                name = value.get(key)
                if isinstance(name, str) and isinstance(things.get(name), dict):
                    node[place] = things[name]


def unflattened(table: list[Any]) -> Any:
    """Nuxt's payload, in which each member of an object or array is the number of a row."""
    rows = [type(row)() if isinstance(row, dict | list) else row for row in table]

    def at(number: object) -> Any:
        return rows[number] if type(number) is int and 0 <= number < len(rows) else None

    for row, written in zip(rows, table, strict=True):
        if isinstance(row, dict):
            row.update((key, at(number)) for key, number in written.items())
        elif isinstance(row, list):
            row.extend(map(at, written[1:] if written and written[0] in _NUXT_WRAPPERS else written))
    return at(0)
