"""Reading JavaScript's literals, and JSON that is written as loosely. No code is run: an expression is None."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

MOST_TOKENS = 200_000
"""For one page. Strict JSON costs little of it, as the standard library reads that."""
_DEEPEST = 60
_CHARACTERS_A_TOKEN = 2000
STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
_TOKEN = re.compile(
    rf"(?:\s++|//[^\n]*+|/\*.*?(?:\*/|\Z))*+({STRING}|`[^`]*+`|-?[\w$.]++|.|\Z)",
    re.DOTALL,
)
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,30}|(?=\.\d))(\.\d{0,30})?(e\d)?", re.ASCII)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "", "f": "", "\n": ""}
_CONSTANTS = {"true": True, "false": False}
_LOOKS_STRICT = re.compile(r'[\[\s]{0,99}\{\s*"')
_ENDS = (",", "}", "]", ")", "")
_STRICT = json.JSONDecoder(strict=False)


class LiteralReader:
    """Reads literals until `MOST_TOKENS` are spent, so that a page of program code takes bounded time."""

    def __init__(self) -> None:
        self.tokens_left = MOST_TOKENS
        self._text, self._end, self._token = "", 0, ""
        self._names: Mapping[str, Any] = {}

    def read(self, text: str, start: int = 0, names: Mapping[str, Any] | None = None) -> tuple[Any, int]:
        """The object or array that opens at `start`, and where it ends. None if there is no such literal.

        `names` has the values of variables.
        """
        if _LOOKS_STRICT.match(text, start) and self.tokens_left > -MOST_TOKENS:
            try:
                return _STRICT.raw_decode(text, start)
            except (ValueError, RecursionError):
                self.tokens_left -= 1 + len(text) // _CHARACTERS_A_TOKEN
        self._text, self._end, self._names = text, start, names or {}
        with suppress(ValueError):
            if self._next() in ("{", "[", "("):
                return self._collection(0), self._end
        return None, start + 1

    def _next(self) -> str:
        found = _TOKEN.match(self._text, self._end) if self.tokens_left > 0 else None
        if found is None or not found[1]:
            raise ValueError
        self._token, self._end = found[1], found.end()
        self.tokens_left -= 1
        if self._token in "\"'`":
            # The search for its closing quote went through all the rest.
            self.tokens_left -= len(self._text) // _CHARACTERS_A_TOKEN
        return self._token

    def _collection(self, depth: int) -> Any:
        """From its opening bracket to its closing one."""
        if depth > _DEEPEST:
            raise ValueError
        if self._token != "{":
            items = []
            while self._token not in ("]", ")") and self._next() not in ("]", ")"):
                items.append(self._value(depth))
                if self._token == "}":
                    raise ValueError
            return items
        members = {}
        while self._token != "}" and (key := self._next()) != "}":
            if self._next() == ":":
                self._next()
                members[unquoted(key) if key[0] in "\"'" else key] = self._value(depth)
            else:
                self._skip()
            if self._token in ("]", ")"):
                raise ValueError
        return members

    def _value(self, depth: int) -> Any:
        """From its first token to the comma or bracket after it."""
        token = self._token
        value: Any
        if token in _ENDS:
            return None
        if token in ("{", "["):
            value = self._collection(depth + 1)
        elif token == "!":
            value = {"0": True, "1": False}.get(self._next())
        elif token == "(":
            self._skip()
            return None
        else:
            value = self._names[token] if token in self._names else scalar(token)
        if self._next() in _ENDS:
            return value
        self._skip()
        return None

    def _skip(self) -> None:
        depth = 0
        while depth or self._token not in _ENDS:
            depth += (self._token in ("{", "[", "(")) - (self._token in ("}", "]", ")"))
            self._next()


def scalar(token: str) -> str | int | float | bool | None:
    if token[0] in "\"'`":
        return None if len(token) < 2 or (token[0] == "`" and "${" in token) else unquoted(token)
    if number := _NUMBER.fullmatch(token):
        return float(token) if number[1] or number[2] else int(token)
    return _CONSTANTS.get(token)


def unquoted(token: str) -> str:
    if "\\" not in token:
        return token[1:-1]
    with suppress(ValueError):
        return str(_STRICT.decode(token))
    text = _ESCAPE.sub(
        lambda found: _ESCAPED.get(found[3], found[3]) if found[3] else chr(int(found[1] or found[2], 16)),
        token[1:-1],
    )
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
