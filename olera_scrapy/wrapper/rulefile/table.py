"""Reading TOML. Whatever is wrong with it is named by file and key, with a remedy."""

from __future__ import annotations

from difflib import get_close_matches
from typing import Any, NoReturn, TypeVar

from olera_scrapy.errors import RuleError
from olera_scrapy.site import site_of
from olera_scrapy.toml_text import toml_data

MAX_RULE_BYTES = 1024 * 1024
_TYPES = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}
_TYPES |= {list: "a list in [ ]", dict: "a table"}

Value = TypeVar("Value")


class TomlTable:
    """A TOML table that knows where it stands."""

    def __init__(self, data: object, file: str, path: str, keys: str | None) -> None:
        self.file, self.path = file, path
        if not isinstance(data, dict):
            self.fail("", "must be a table. Write it as { key = value }")
        self.data: dict[str, Any] = data
        for key in self.data if keys else ():
            if keys and key not in keys.split():
                near = get_close_matches(key, keys.split(), 1)
                advice = (
                    f"Did you mean `{near[0]}`?" if near else f"Remove it, or use {', '.join(keys.split())}"
                )
                self.fail(key, f"is an unknown key. {advice}")

    def _place(self, key: str) -> str:
        return ".".join(filter(None, (self.path, key if key.isprintable() else repr(key))))

    def fail(self, key: str, fault: str) -> NoReturn:
        raise RuleError(f"{self.file}: `{self._place(key)}` {fault}{'' if fault.endswith('?') else '.'}")

    def get(self, key: str, kind: type[Value]) -> Value | None:
        value = self.data.get(key)
        if kind is float and type(value) is int and abs(value) < 2**53:
            value = float(value)
        if value is not None and type(value) is not kind:
            self.fail(key, f"must be {_TYPES[kind]}. Correct it")
        return value

    def text(self, key: str) -> str:
        return self.get(key, str) or ""

    def number(self, key: str, most: int) -> int:
        value = self.get(key, int) or 0
        if not 0 <= value <= most:
            self.fail(key, f"is out of range. Give a number from 0 to {most}")
        return value

    def choice(self, key: str, choices: tuple[str, ...], default: str) -> str:
        value = self.get(key, str)
        if value is not None and value not in choices:
            self.fail(key, f"cannot be {value!r}. Use one of {', '.join(choices)}")
        return value or default

    def texts(self, key: str) -> tuple[str, ...]:
        items = self.get(key, list) or []
        if not all(isinstance(item, str) and item for item in items):
            self.fail(key, "must be a list of texts, none of them empty. Correct it")
        return tuple(items)

    def url(self, key: str) -> str | None:
        value = self.get(key, str)
        if value is not None and not site_of(value):
            self.fail(key, 'is no web address. Write it as "https://host/path"')
        return value

    def table(self, key: str, keys: str | None = None) -> TomlTable:
        return TomlTable(self.data.get(key, {}), self.file, self._place(key), keys)

    def tables(self, key: str, keys: str) -> list[TomlTable]:
        items = enumerate(self.get(key, list) or [], 1)
        return [TomlTable(item, self.file, f"{self._place(key)}[{number}]", keys) for number, item in items]

    def mapping(self, key: str, kind: type[Value]) -> dict[str, Value]:
        table = self.table(key)
        return {name: value for name in table.data if (value := table.get(name, kind)) is not None}


def parse_toml(source: str | bytes, name: str) -> dict[str, Any]:
    if len(source) > MAX_RULE_BYTES:
        raise RuleError(
            f"{name} is larger than {MAX_RULE_BYTES >> 20} MiB, so it is no rule. Check the name."
        )
    try:
        return toml_data(source)
    except UnicodeDecodeError as error:
        raise RuleError(f"{name} is not UTF-8 at byte {error.start}. Save it as UTF-8.") from None
    except ValueError as error:
        raise RuleError(f"{name} is not TOML: {error}. Correct the file, or learn the rule again.") from None
    except RecursionError:
        raise RuleError(f"{name} nests too deeply to be a rule. Learn the rule again.") from None
