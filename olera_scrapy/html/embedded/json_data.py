"""A document that is JSON, as data in which every record is an object that holds all its values."""

from collections.abc import Iterator, Sequence
from typing import Any

from olera_scrapy.errors import UnreadableError
from olera_scrapy.page import Page

_NAMING = ("name", "field", "fieldName", "key", "id", "data", "title", "label")
_HEADING = ("col", "field", "head", "key", "name", "schema", "meta", "view")
_DEEPEST_HEADING = 3
_MOST_RELATED = 200_000


def json_data(page: Page) -> Any:
    """None for any other page. Raises UnreadableError."""
    return _with_related(_with_named_rows(page.json)) if page.kind == "json" else None


def _with_named_rows(value: Any, around: Sequence[dict[str, Any]] = ()) -> Any:
    """A row that is an array becomes an object: by the names of the columns beside it, or by 1, 2, 3."""
    if isinstance(value, dict):
        around = (value, *around[:1])
        return {key: _with_named_rows(it, around) for key, it in value.items()}
    if isinstance(value, str) and value.startswith(('["', '[{"', '{"', "[]")):
        return _unquoted(value)
    if not isinstance(value, list):
        return value
    if not value or not all(map(_is_row, value)):
        return [_with_named_rows(it) for it in value]
    width = max(map(len, value))
    headings = (names for holder in around for names in _headings(holder, _DEEPEST_HEADING))
    names = next((it for it in headings if len(it) == width), None) or [str(at + 1) for at in range(width)]
    return [dict(zip(names, map(_with_named_rows, row), strict=False)) for row in value]


def _unquoted(text: str) -> Any:
    """A database without lists keeps them as JSON in a column of text."""
    try:
        return Page(text).json
    except UnreadableError:
        return text


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and not all(isinstance(it, dict | list) for it in value)


def _headings(holder: dict[str, Any], depth: int) -> Iterator[list[str]]:
    for key, value in holder.items() if len(holder) < 100 else ():
        if not any(word in key.lower() for word in _HEADING):
            continue
        if isinstance(value, dict) and depth:
            yield from _headings(value, depth - 1)
        elif isinstance(value, list) and len(value) < 1000:
            names = list(map(_name_of, value))
            if all(names) and len(set(names)) == len(names):
                yield names


def _name_of(column: Any) -> str:
    names = map(column.get, _NAMING) if isinstance(column, dict) else [column]
    return next((name for name in names if isinstance(name, str) and name), "")


def _with_related(document: Any) -> Any:
    """JSON:API names a record's author by type and id, and describes it under `included`. Changes `document`."""
    if not isinstance(document, dict) or not isinstance(document.get("included"), list):
        return document
    included = {_identity(it): it for it in _objects(document["included"])}
    for resource in [*_objects(document.get("data")), *included.values()][:_MOST_RELATED]:
        for relationships in _objects(resource.get("relationships")):
            for relation in _objects(list(relationships.values())):
                for link in _objects(relation.get("data")):
                    if attributes := included.get(_identity(link), {}).get("attributes"):
                        link["attributes"] = attributes
    return document


def _identity(resource: dict[str, Any]) -> tuple[str, str]:
    return str(resource.get("type")), str(resource.get("id"))


def _objects(value: Any) -> list[dict[str, Any]]:
    return [it for it in (value if isinstance(value, list) else [value]) if isinstance(it, dict)]
