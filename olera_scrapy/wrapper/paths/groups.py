"""A group of paths: where records stand in some data, and where each has its fields."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.domain.model import Record
from olera_scrapy.domain.text import as_list, before_ellipsis, folded_words, has_ellipsis
from olera_scrapy.wrapper.paths.path import Path, path_text, select
from olera_scrapy.wrapper.paths.readings import FIRST, READINGS, texts_of


@dataclass(frozen=True)
class FieldPath:
    paths: tuple[Path, ...]
    """The first that gives a value counts."""
    read: str = FIRST
    join: tuple[Path, ...] = ()
    """From what a path leads to, the ways to the parts of one value, such as a first and a last name."""
    between: str = " "
    template: str = ""
    """What a value is written into, in place of {}: a link that is made of an id."""

    def __str__(self) -> str:
        """Its first path."""
        parts = " + ".join(map(path_text, self.join))
        return "/".join(filter(None, (path_text(self.paths[0]), parts and f"({parts})")))

    def values(self, *things: Any) -> list[str]:
        for path in self.paths:
            found = select(path, things[0] if len(things) == 1 else list(things))
            texts = list(filter(None, map(self._joined, found))) if self.join else texts_of(found)
            if values := READINGS[self.read](texts):
                return [self.template.replace("{}", it) for it in values] if self.template else values
        return []

    def _joined(self, thing: Any) -> str:
        parts: list[str] = []
        for path in self.join:
            # A title may hold its subtitle already.
            parts += [it for it in texts_of(select(path, thing))[:1] if not _ends_in(parts, it)]
        return self.between.join(parts)


def _ends_in(parts: Sequence[str], text: str) -> bool:
    return bool(parts) and parts[-1].lower().endswith(f" {text.lower()}")


@dataclass(frozen=True)
class PathGroup:
    records: Path
    fields: Mapping[str, FieldPath]
    single: bool = False
    key: str = ""
    """The field by which a record is matched with one that was found otherwise, or with the page's heading."""
    adds: bool = False
    """It makes no records, and only adds to them."""
    header: bool = False
    """The first row is no record, but names the columns of the others."""

    def things(self, data: Any) -> list[Any]:
        """What `records` leads to, if it has the key."""
        things = select(self.records, data)
        things = under_header(things) if self.header else things
        return [it for it in things if self.fields[self.key].values(it)] if self.key else things

    def subject(self, data: Any, headings: Callable[[], Sequence[str]]) -> list[Any]:
        """The descriptions of the thing that the data is about, and not of those that it offers beside it."""
        things = self.things(data)
        if not self.key or len(things) < 2:
            return things
        names = [key_of(self.fields[self.key].values(thing)) for thing in things]
        own = headed(names, headings()) if len(set(names)) > 1 else names[0]
        return [thing for thing, name in zip(things, names, strict=True) if name == own]

    def record(self, *things: Any) -> Record:
        return {
            name: values if len(values) > 1 else values[0]
            for name, field in self.fields.items()
            if (values := field.values(*things))
        }

    def read(self, data: Any) -> list[Record]:
        return list(filter(None, map(self.record, self.things(data))))

    def read_one(self, data: Any, headings: Callable[[], Sequence[str]]) -> Record:
        return self.record(*self.subject(data, headings))

    def add_to(self, records: Sequence[Record], data: Any) -> list[Record]:
        """`records`, each with the fields that it lacks from the thing that has its key."""
        pairs = zip(records, partners(records, self.read(data), self.key), strict=True)
        return [filled(record, partner) for record, partner in pairs]


def under_header(rows: Sequence[Any]) -> list[Any]:
    """The rows after the first, with its values for their keys."""
    rows = [row for row in rows if isinstance(row, Mapping)]
    names = {key: name for key, name in rows[0].items() if isinstance(name, str)} if rows else {}
    return [{names[key]: value for key, value in row.items() if key in names} for row in rows[1:]]


def filled(record: Record, more: Record) -> Record:
    return record | {name: value for name, value in more.items() if name not in record}


def key_of(value: str | list[str] | None) -> str:
    """What is left of a name, an ISBN or an address when the ways of writing it are set aside."""
    text = " ".join(as_list(value))[:1000]
    if text.startswith(("http://", "https://")):
        text = text.split("/", 3)[-1]
    return (len(text) < 20 and parse_isbn(text)) or " ".join(folded_words(text))


def headed(keys: Sequence[str], headings: Sequence[str]) -> str | None:
    """The one of `keys` that is a heading, the longest that makes up half of one, or the first that adds to one."""
    shown, given = [key_of(heading) for heading in headings], set(keys)
    if same := next((heading for heading in shown if heading and heading in given), None):
        return same

    def is_within(part: str, whole: str) -> bool:
        return 2 * len(part) >= len(whole) > 0 and f" {part} " in f" {whole} "

    shorter = (key for key in keys if any(is_within(key, it) for it in shown))
    longer = (key for key in keys if any(key.startswith(it) and is_within(it, key) for it in shown))
    return max(shorter, key=len, default=None) or next(longer, None)


def partners(records: Sequence[Record], others: Sequence[Record], key: str) -> list[Record]:
    """For each record, the other one with its key, or {}. Where it is open which that is, there is none."""
    by_key: dict[str, list[Record]] = {}
    for other in others:
        by_key.setdefault(key_of(other.get(key)), []).append(other)
    places: dict[str, list[int]] = {}
    for at, record in enumerate(records):
        places.setdefault(_whole_key(record.get(key), by_key), []).append(at)
    found: list[Record] = [{} for _ in records]
    for value, own in places.items():
        alike = by_key.get(value, []) if value else []
        if len(alike) > len(own) and all(other == alike[0] for other in alike):
            alike = alike[: len(own)]
        if len(alike) == len(own):
            for at, other in zip(own, alike, strict=True):
                found[at] = other
    return found


def _whole_key(value: str | list[str] | None, keys: Mapping[str, object]) -> str:
    """A list may cut a long name short."""
    key = key_of(value)
    if key in keys or not isinstance(value, str) or not has_ellipsis(value):
        return key
    start = key_of(before_ellipsis(value))
    longer = [other for other in keys if start and other.startswith(start)]
    return longer[0] if len(longer) == 1 else key
