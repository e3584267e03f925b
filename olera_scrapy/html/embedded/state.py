"""The data that a page's scripts hold, by the name of the script, variable or function that gets it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from html import unescape
from typing import Any
from urllib.parse import unquote

from olera_scrapy.html.embedded.literals import STRING, LiteralReader, scalar, unquoted
from olera_scrapy.html.embedded.references import containers, resolve, unflattened
from olera_scrapy.page import Page

_GIVEN = re.compile(
    rf"""(?:=(?<![=!<>+-]=)|\((?:\s*+(?:"[^"\n]{{0,80}}"|'[^'\n]{{0,80}}')\s*+,){{0,3}})\s*+(?:
        (?P<literal>[{{\[])(?!\s*[}}\]])
      | JSON\.parse\(\s*(?P<encoded>decodeURI(?:Component)?\(\s*)?(?P<json>{STRING})
      | \(function\((?P<parameters>[\w$,]*)\)\{{(?=return\ ?\{{|[\w$]+[.\[])
      | (?P<scalar>"[^"\\\n]{{1,200}}"|'[^'\\\n]{{1,200}}'|\d[\d.]{{0,20}})[ \t]*(?=[;,\n]|\Z)
    )""",
    re.VERBOSE,
)
_NAME_BACKWARDS = re.compile(r"""\s*(?:\]["']([\w$.-]+)["']\[|([\w$.]+))""")
_AFFIXES = re.compile(r"^(?:window|self|this)\.|\.push$")
_RETURN = re.compile(r"return ?(?=\{)")
_CALLED = re.compile(r";?\}\)?(?=\()")
_FLIGHT_ROW = re.compile(r"^[0-9a-f]+:(?=[\[{])", re.MULTILINE)
_SERIAL = re.compile(r"\d{4,}")
_WRAPPING = re.compile(r"\s*(?:<!--|(?://\s*)?<!\[CDATA\[)?\s*")


def script_state(page: Page) -> dict[str, list[Any]]:
    reader = LiteralReader()
    found: dict[str, list[Any]] = {}
    for script in page.tree.iter("script"):
        text, kind = script.text or "", script.get("type", "").lower()
        if "ld+json" in kind or (wrapping := _WRAPPING.match(text)) is None:
            continue
        given: Iterator[tuple[str, Any]]
        if text.startswith(("{", "["), wrapping.end()) and (data := _whole(text, wrapping.end(), reader)):
            given = iter([(_SERIAL.sub("", script.get("id") or kind or "script"), data)])
        elif not kind or "script" in kind or kind == "module":
            given = _in_program(text, reader)
        else:
            continue
        for name, data in given:
            if name == "__NUXT_DATA__" and isinstance(data, list):
                data = unflattened(data)
            elif "__ref" in text:
                _link_cache(data)
            found.setdefault(name, []).append(data)
    if "__next_f" in found:
        found["__next_f"] = list(_flight_rows(found["__next_f"]))
    return found


def _whole(text: str, start: int, reader: LiteralReader) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text, strict=False)
    return reader.read(text if '"' in text else unescape(text), start)[0]


def _in_program(text: str, reader: LiteralReader) -> Iterator[tuple[str, Any]]:
    at = 0
    while given := _GIVEN.search(text, at):
        at, data = given.end(), None
        if given["literal"]:
            data, at = reader.read(text, at - 1)
        elif given["json"]:
            source = unquoted(given["json"])
            data = reader.read(unquote(source) if given["encoded"] else source)[0]
        elif given["scalar"]:
            data = scalar(given["scalar"]) if given[0][0] == "=" else None
        elif "__NUXT__" in text[max(0, given.start() - 12) : given.start()]:
            data, at = _returned(text, at, given["parameters"].split(","), reader), len(text)
        before = data and _NAME_BACKWARDS.match(text[max(0, given.start() - 80) : given.start()][::-1])
        if before:
            yield _AFFIXES.sub("", (before[1] or before[2])[::-1]).strip(".") or "script", data


def _returned(text: str, start: int, parameters: list[str], reader: LiteralReader) -> Any:
    """Nuxt 2 writes a function that returns the state, and passes it the values that recur."""
    if not (opening := _RETURN.search(text, start)):
        return None
    call = _CALLED.match(text, reader.read(text, opening.end())[1])
    arguments = reader.read(text, call.end())[0] if call else None
    # An object stays out, as it would stand in several places, and could be made to grow without bound.
    names = {
        n: v for n, v in zip(parameters, arguments or (), strict=False) if not isinstance(v, dict | list)
    }
    return reader.read(text, opening.end(), names)[0]


def _link_cache(data: Any) -> None:
    """Apollo's cache has each thing under its key, beside `ROOT_QUERY`."""
    cache = next((node for node in containers(data) if isinstance(node, dict) and "ROOT_QUERY" in node), None)
    if cache:
        resolve(cache, "__ref", dict(cache))


def _flight_rows(chunks: list[Any]) -> Iterator[Any]:
    """Next.js streams one text in chunks. Each of its lines is a number and some JSON."""
    text = "".join(it[1] for it in chunks if isinstance(it, list) and it[1:] and isinstance(it[1], str))
    for line in text.split("\n"):
        if row := _FLIGHT_ROW.match(line):
            with suppress(ValueError, RecursionError):
                yield json.loads(line[row.end() :])
