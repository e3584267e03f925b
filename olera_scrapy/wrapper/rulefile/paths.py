"""The `paths` of a rule file."""

from collections.abc import Iterator

from olera_scrapy.html.embedded import SOURCES
from olera_scrapy.wrapper.paths.groups import FieldPath, PathGroup
from olera_scrapy.wrapper.paths.path import MOST_STEPS, Path, parse_path, path_text
from olera_scrapy.wrapper.paths.readings import FIRST, READINGS
from olera_scrapy.wrapper.rulefile.table import TomlTable
from olera_scrapy.wrapper.rulefile.writer import toml_lines


def read_paths(section: TomlTable) -> tuple[PathGroup, ...]:
    groups = tuple(map(_group, section.tables("paths", "records single key adds header fields")))
    if groups and not section.data.get("templates") and all(group.adds for group in groups):
        section.fail("paths", "only add to records, and nothing finds any. Remove `adds` from one")
    return groups


def _group(table: TomlTable) -> PathGroup:
    named = table.table("fields")
    group = PathGroup(
        records=read_path(table, "records", table.text("records")),
        fields={name: read_field(named, name) for name in named.data},
        single=bool(table.get("single", bool)),
        key=table.text("key"),
        adds=bool(table.get("adds", bool)),
        header=bool(table.get("header", bool)),
    )
    if not group.records or group.records[0].key not in SOURCES:
        table.fail("records", f"names no source. Begin it with one of {', '.join(SOURCES)}")
    if not group.fields:
        table.fail("fields", 'is missing. Give each a path, as in fields.title = "name"')
    if group.key not in group.fields and (group.key or (group.adds and not group.single)):
        table.fail(
            "key", f"must be the field that records are matched by. Use one of {', '.join(group.fields)}"
        )
    return group


def read_field(named: TomlTable, name: str) -> FieldPath:
    if not isinstance(named.data[name], dict):
        return FieldPath(_paths(named, name))
    table = named.table(name, "path read join between template")
    join = _paths(table, "join") if "join" in table.data else ()
    paths = ((),) if join and "path" not in table.data else _paths(table, "path")
    read = table.choice("read", tuple(READINGS), FIRST)
    return FieldPath(paths, read, join, table.text("between") or " ", table.text("template"))


def _paths(table: TomlTable, key: str) -> tuple[Path, ...]:
    texts = table.texts(key) if isinstance(table.data.get(key), list) else (table.text(key),)
    if not any(texts):
        table.fail(key, 'has no path. Give one, such as "offers/price"')
    return tuple(read_path(table, key, text) for text in texts)


def read_path(table: TomlTable, key: str, text: str) -> Path:
    try:
        return parse_path(text)
    except ValueError as error:
        table.fail(
            key,
            f"is no path, from {str(error)!r} on. Write up to {MOST_STEPS} steps such as name, * or "
            "name[member=value], with / between them",
        )


def written_field(field: FieldPath) -> object:
    texts = list(map(path_text, field.paths))
    path = texts if len(texts) > 1 else texts[0]
    table = {
        "path": path,
        "join": list(map(path_text, field.join)),
        "between": field.between != " " and field.between,
        "read": field.read != FIRST and field.read,
        "template": field.template,
    }
    given = {key: value for key, value in table.items() if value}
    return path if given.keys() == {"path"} else given


def path_lines(section: str, groups: tuple[PathGroup, ...]) -> Iterator[str]:
    for group in groups:
        head = {
            "records": path_text(group.records),
            "single": group.single,
            "key": group.key,
            "adds": group.adds,
            "header": group.header,
        }
        yield from ("", f"[[{section}.paths]]", *toml_lines({key: it or None for key, it in head.items()}))
        fields = {name: written_field(field) for name, field in group.fields.items()}
        yield from (f"fields.{line}" for line in toml_lines(fields))
