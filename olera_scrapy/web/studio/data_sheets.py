"""A page's embedded data as spreadsheets: a row for each object at one place, and a column for each value in it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

from olera_scrapy.discovery.embedded.reading import EmbeddedReading
from olera_scrapy.discovery.embedded.walk import objects, step_for
from olera_scrapy.domain import Domain
from olera_scrapy.errors import InputError
from olera_scrapy.html.embedded import IN_HTML, Embedded
from olera_scrapy.page import Page
from olera_scrapy.wrapper import RecordExtractor, parts_of, with_paths
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup, partners
from olera_scrapy.wrapper.paths.path import Path, PathStep, flattened, select
from olera_scrapy.wrapper.paths.readings import FIRST

_MOST_PLACES = 4
_MOST_COLUMNS = 80
_THINGS_JUDGED = 20
_DEEPEST = 4


@dataclass(frozen=True)
class DataColumn:
    way: FieldPath
    suggestion: str = ""
    confidence: float | None = None


@dataclass(frozen=True)
class DataSheet:
    records: Path
    columns: tuple[DataColumn, ...]


def data_sheets(page: Page, domain: Domain) -> list[DataSheet]:
    """The places that seem to hold records, then the largest others."""
    data = Embedded(page)
    sizes = Counter[Path]()
    for source in IN_HTML if page.kind == "html" else ():
        for path, thing in objects(data, source):
            sizes[path] += len(thing)
    if not sizes:
        return []
    reading = EmbeddedReading([page], domain)
    sheets: dict[Path, list[DataColumn]] = {}
    for found in (*reading.lists, *reading.subjects):
        known = [DataColumn(it.path, name, it.belief) for name, it in found.ways.items()]
        sheets.setdefault(found.place.records, known)
    shown = {id(thing) for path in sheets for thing in _within(select(path, data))}
    for path, _ in sizes.most_common(_MOST_PLACES):
        if not shown.intersection(map(id, things := select(path, data))):
            sheets[path] = []
            shown.update(map(id, _within(things)))
    made = (_sheet(path, known, select(path, data)) for path, known in [*sheets.items()][:_MOST_PLACES])
    return [it for it in made if it.columns]


def _within(things: Sequence[Any], depth: int = _DEEPEST) -> Iterator[Any]:
    for thing in (it for it in flattened(things) if isinstance(it, Mapping)):
        yield thing
        yield from _within(list(thing.values()), depth - 1) if depth > 1 else ()


def _sheet(records: Path, known: list[DataColumn], things: Sequence[Any]) -> DataSheet:
    some = things[:_THINGS_JUDGED]
    given = [[it.way.values(thing) for thing in some] for it in known]
    ways = (FieldPath((path,), "all") for path in dict.fromkeys(_leaves(some, ())))
    others = [way for way in ways if any(values := [way.values(it) for it in some]) and values not in given]
    return DataSheet(records, (*known, *map(DataColumn, others))[:_MOST_COLUMNS])


def _leaves(things: Sequence[Any], path: Path) -> Iterator[Path]:
    for thing in flattened(things):
        if not isinstance(thing, Mapping):
            yield path
        elif len(path) < _DEEPEST:
            for key, inner in thing.items():
                step = step_for(key) if isinstance(inner, dict) else PathStep(key)
                yield from _leaves([inner], (*path, step)) if key and key not in ("@type", "@context") else ()


def with_rule(sheets: Sequence[DataSheet], paths: Sequence[PathGroup]) -> list[DataSheet]:
    """With a column for every path that the rule has."""
    columns = {it.records: list(it.columns) for it in sheets}
    for group in paths:
        own = columns.setdefault(group.records, [])
        own += [
            DataColumn(way)
            for way in group.fields.values()
            if all(_plain(way) != _plain(it.way) for it in own)
        ]
    return [DataSheet(records, tuple(own)) for records, own in columns.items()]


def _plain(way: FieldPath) -> FieldPath:
    return replace(way, read="all") if way.read == FIRST else way


def column_id(sheet: DataSheet, column: DataColumn) -> str:
    return sha256(repr((sheet.records, _plain(column.way))).encode()).hexdigest()[:12]


def name_of(sheet: DataSheet, column: DataColumn, paths: Sequence[PathGroup]) -> str:
    fields = (it for group in paths if group.records == sheet.records for it in group.fields.items())
    return next((name for name, way in fields if _plain(way) == _plain(column.way)), "")


def named_paths(
    paths: Sequence[PathGroup],
    sheet: DataSheet,
    names: Mapping[DataColumn, str],
    text: RecordExtractor,
    page: Page,
    domain: Domain,
    *,
    single: bool,
) -> tuple[PathGroup, ...]:
    """The paths, with these columns named, or with "" dropped. `text` is what the signatures read."""
    groups = list(paths)
    if not any(it.records == sheet.records for it in groups):
        single = single or (text.single if text.fields else len(select(sheet.records, Embedded(page))) == 1)
        groups.append(PathGroup(sheet.records, {}, single, adds=bool(text.fields or groups)))
    at = next(at for at, it in enumerate(groups) if it.records == sheet.records)
    group, renamed = groups[at], {_plain(it.way) for it in names}
    fields = {name: way for name, way in group.fields.items() if _plain(way) not in renamed}
    fields |= {name: _read_as(column, name, domain) for column, name in names.items() if name}
    group = replace(group, fields=fields, key=group.key if group.key in fields else "")
    if not fields:
        del groups[at]
    elif group.key or (group.single and not group.adds) or not (group.adds or text.fields):
        groups[at] = group
    else:
        others = with_paths(parts_of(text)[0], tuple(it for it in groups if it is not groups[at]))
        groups[at] = _keyed(group, sheet, others, page)
    if groups and not text.fields and all(it.adds for it in groups):
        groups[0] = replace(groups[0], adds=False)
    return tuple(groups)


def _read_as(column: DataColumn, name: str, domain: Domain) -> FieldPath:
    is_one = name in domain.fields and domain.fields[name].kind not in ("people", "texts")
    return replace(column.way, read=FIRST) if is_one and column.way.read == "all" else column.way


def _keyed(group: PathGroup, sheet: DataSheet, others: RecordExtractor, page: Page) -> PathGroup:
    """With the column by which most records that are read otherwise find their object."""
    records, things = others.extract(page), select(group.records, Embedded(page))
    if group.single and len(things) == 1:
        return group
    counts = {
        (name, column.way): sum(map(bool, partners(records, [{name: it} for it in values if it], name)))
        for column in sheet.columns
        for values in [[column.way.values(thing) for thing in things]]
        if len(set(map(tuple, values))) * 2 > len(values)
        for name in others.fields
    }
    if not any(counts.values()):
        raise InputError(
            "No named column says which record each row of this data belongs to. "
            "First name one that the page and its data share, such as the title."
        )
    key, way = max(counts, key=counts.__getitem__)
    return replace(group, fields={**group.fields, key: way}, key=key)
