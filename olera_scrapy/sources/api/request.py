"""A request to an API, whose parameters are read and set alike wherever they stand.

A parameter's *place* is a JSON Pointer that starts with `path`, `query`, `header` or `body`, and goes on through
text that is itself JSON or urlencoded: `/query/page`, `/body/queries/0/q`, `/body/requests/0/params/query`.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self
from urllib.parse import quote, unquote, unquote_plus, urlsplit

from olera_scrapy.forms import Submission
from olera_scrapy.sources.api.names import is_secret
from olera_scrapy.wrapper import Way

SECRET = "__secret__"
"""Stands for a key or token wherever a request is kept or shown."""
KEYS = "method headers body"
_DEEPEST = 12
_PAIRS = re.compile(r"[^=&\s]+=[^&\s]*(?:&[^&\s]*)*")
# The engine sends its own.
_NOT_REPLAYED = re.compile(
    r"cookie|host|connection|content-length|accept-encoding|user-agent|priority|(?:sec|if|proxy)-.*|:.*"
)


@dataclass(frozen=True)
class ApiRequest:
    """A GET, or a POST that only asks."""

    url: str
    method: str = "GET"
    headers: tuple[tuple[str, str], ...] = (("accept", "application/json"),)
    body: str = ""

    @classmethod
    def of(cls, method: str, url: str, headers: Mapping[str, str], body: str = "") -> Self:
        """What is worth replaying of a request that was seen."""
        lowered = {name.lower(): value for name, value in headers.items()}
        kept = sorted(pair for pair in lowered.items() if not _NOT_REPLAYED.fullmatch(pair[0]))
        return cls(url.partition("#")[0], method.upper(), tuple(kept), body)

    @classmethod
    def load(cls, way: Way, other_keys: str = "") -> Self:
        table = way.table(f"{KEYS} {other_keys}")
        if not way.url:
            table.fail("url", "is missing. Give the address of the list")
        headers = table.mapping("headers", str) or dict(cls.headers)
        return cls.of(table.choice("method", ("GET", "POST"), "GET"), way.url, headers, table.text("body"))

    def settings(self) -> dict[str, Any]:
        """For `Way.settings`. The address is the way's own `url`."""
        is_plain = self.headers == ApiRequest.headers
        settings = {
            "method": self.method != "GET" and self.method,
            "headers": not is_plain and dict(self.headers),
            "body": self.body,
        }
        return {key: value for key, value in settings.items() if value}

    def parameters(self) -> dict[str, Any]:
        """Every single value by its place."""
        parts = urlsplit(self.url)
        found = {f"/path/{n}": unquote(step) for n, step in enumerate(parts.path.split("/")) if step}
        found |= {place_in("/header", name): value for name, value in self.headers}
        for root, text in (("/query", parts.query), ("/body", self.body)):
            found.update(_leaves(_decoded(text), root))
        return found

    def name_of(self, place: str) -> str:
        """A step of the path goes by the step before it, as in /page/2."""
        steps = steps_of(place)
        if steps[0] != "path":
            return steps[-1]
        return str(self.parameters().get(f"/path/{int(steps[1]) - 1}", ""))

    def with_values(self, values: Mapping[str, Any]) -> Self:
        """None removes a parameter. Raises LookupError for a place that the request cannot have."""
        request = self
        for place, value in values.items():
            try:
                request = request._with(steps_of(place), value)
            except (ValueError, TypeError, LookupError):
                raise LookupError(place) from None
        return request

    def _with(self, steps: list[str], value: Any) -> Self:
        (root, name, *_), parts = steps, urlsplit(self.url)
        if root == "body":
            return replace(self, body=_set(self.body, steps[1:], value))
        if root == "query":
            return replace(self, url=parts._replace(query=_set(parts.query, steps[1:], value)).geturl())
        if root == "header":
            return replace(self, headers=tuple(sorted(_set(dict(self.headers), [name], value).items())))
        if root != "path":
            raise LookupError(root)
        path = _set(parts.path.split("/"), [name], quote(_text(value), safe=""))
        return replace(self, url=parts._replace(path="/".join(path)).geturl())

    def secrets(self) -> dict[str, str]:
        """Its keys and tokens by their places."""
        return {
            place: value
            for place, value in self.parameters().items()
            if isinstance(value, str) and (value == SECRET or is_secret(steps_of(place), value))
        }

    def masked(self) -> Self:
        return self.hiding(self.secrets())

    def hiding(self, places: Iterable[str]) -> Self:
        parameters = self.parameters()
        return self.with_values({place: SECRET for place in places if place in parameters})

    def blanks(self) -> list[str]:
        """The places where a secret is to be put in."""
        return [place for place, value in self.parameters().items() if value == SECRET]

    def submission(self) -> Submission:
        """The headers are sent beside it."""
        return Submission(self.method, self.url, body=self.body.encode("utf-8", "replace"))


def steps_of(place: str) -> list[str]:
    return [step.replace("~1", "/").replace("~0", "~") for step in place.split("/")[1:]]


def place_in(parent: str, name: object) -> str:
    return f"{parent}/{str(name).replace('~', '~0').replace('/', '~1')}"


def _as_json(text: str) -> dict[str, Any] | list[Any] | None:
    try:
        return json.loads(text) if text.lstrip().startswith(("{", "[")) else None
    except (ValueError, RecursionError):
        return None


def _decoded(text: str) -> dict[str, Any] | list[Any]:
    """Of a repeated name, the first value."""
    if (data := _as_json(text)) is not None:
        return data
    pairs: dict[str, str] = {}
    for name, _, value in (pair.partition("=") for pair in text.split("&") if pair):
        pairs.setdefault(unquote_plus(name), unquote_plus(value))
    return pairs


def _leaves(node: Any, place: str) -> Iterator[tuple[str, Any]]:
    # A lone pair may as well be a filter, or base64.
    if isinstance(node, str) and (
        _as_json(node) or (_PAIRS.fullmatch(node) and ("&" in node or place.endswith("/params")))
    ):
        node = _decoded(node)
    if not isinstance(node, dict | list):
        yield place, node
    elif place.count("/") < _DEEPEST:
        for name, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _leaves(child, place_in(place, name))


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def _set(node: Any, steps: list[str], value: Any) -> Any:
    if not steps:
        return str(value) if isinstance(node, str) and type(value) is int else value
    if isinstance(node, str):
        data = _as_json(node)
        return _set_pair(node, steps, value) if data is None else _text(_set(data, steps, value))
    name, rest = steps[0], steps[1:]
    if isinstance(node, list):
        items = list(node)
        items[int(name)] = _set(items[int(name)], rest, value)
        return items
    if not isinstance(node, dict | None):
        raise LookupError(name)
    table = dict(node or {})
    if value is None and not rest:
        table.pop(name, None)
    else:
        table[name] = _set(table.get(name), rest, value)
    return table


def _set_pair(text: str, steps: list[str], value: Any) -> str:
    """The other pairs stay as they were written."""
    pairs, name = [pair for pair in text.split("&") if pair], steps[0]
    names = [unquote_plus(pair.partition("=")[0]) for pair in pairs]
    at = names.index(name) if name in names else len(pairs)
    new = _set(unquote_plus(pairs[at].partition("=")[2]) if name in names else None, steps[1:], value)
    written = [] if new is None else [f"{quote(name, safe='$')}={quote(_text(new), '', errors='replace')}"]
    later = (pair for pair, other in zip(pairs[at:], names[at:], strict=True) if other != name)
    return "&".join([*pairs[:at], *written, *later])
