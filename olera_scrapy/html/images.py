"""The address of a picture that is loaded lazily: `src` has a placeholder until a script replaces it."""

import re
from collections.abc import Callable
from functools import partial

from olera_scrapy.html.markup import attribute, attribute_reader, attributes

_LAZY = ("data-src", "data-original", "data-lazy-src", "data-lazy", "data-original-src", "data-echo")
_PICTURES = frozenset({"src", *_LAZY})
_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_PLACEHOLDER = re.compile(
    r"^(?:data:|about:|#?$)|(?<![a-z])(?:blank|spacer|placeholder|load(?:ing|er)|lazy(?:load)?|pixel|1x1|"
    r"transparent|clear|empty|gr[ae]y|spinner|dummy)[^/]{0,12}\.(?:gif|png|svg|jpe?g|webp)(?:\?|$)",
    re.I,
)
_FIRST_OF_SET = re.compile(r"\s*(\S*[^\s,])")


def value_reader(name: str) -> Callable[[str], str]:
    """`attribute_or_picture` for one name."""
    return partial(attribute_or_picture, name=name) if name in _PICTURES else attribute_reader(name)


def attribute_or_picture(tag: str, name: str) -> str:
    """An attribute's value. For one that holds a picture, the picture wherever this tag has it."""
    value = attribute(tag, name)
    if name not in _PICTURES or (value and (name != "src" or not ("data-" in tag or "srcset" in tag))):
        return value
    own = attributes(tag)
    waiting = "lazy" in own.get("class", "").lower() and any(map(own.get, _LAZY))
    if not (waiting or _PLACEHOLDER.search(value)):
        return value
    sets = (found[1] for it in _SETS if (found := _FIRST_OF_SET.match(own.get(it, ""))))
    places = (*(own.get(it, "") for it in _LAZY), own.get("src", ""), *sets)
    return next((it for it in places if not _PLACEHOLDER.search(it)), value)


def with_picture(tag: str) -> dict[str, str]:
    """A tag's attributes, with a lazily loaded picture in `src`."""
    own = attributes(tag)
    picture = attribute_or_picture(tag, "src") if "data-" in tag or "srcset" in tag else ""
    return {"src": picture} | own | {"src": picture} if picture else own
