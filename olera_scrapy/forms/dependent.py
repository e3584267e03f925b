"""Fields whose choices follow from another field's value."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise

from olera_scrapy.forms.binding import Binding, real_options
from olera_scrapy.forms.postback import change_fields

_MAX_LITERAL = 50_000
_MAX_PARENTS = 500
_MAX_SELECTS = 40
_FLAT_LIST = re.compile(r"(?:\[|new Array\()([^\[\]{}()]*+)[\])]")
_STRING = re.compile(r"""'([^']*+)'|"([^"]*+)\"""")


@dataclass(frozen=True)
class Dependence:
    parent: Binding
    choices: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By the parent's value, as far as this page tells."""
    postback: Mapping[str, str] | None = None
    """The fields of the request that fetches the choices, if the server gives them."""

    @property
    def needs_script(self) -> bool:
        return self.postback is None and not self.choices


def find_dependences(bindings: Sequence[Binding], scripts: Callable[[], str]) -> dict[str, Dependence]:
    """By the name of each dependent dimension. A select can depend only on the select before it."""
    selects = [binding for binding in bindings if binding.question.control.kind == "select"]
    found: dict[str, Dependence] = {}
    for parent, child in pairwise(selects[:_MAX_SELECTS]):
        if parent.dimension.choices or parent.dimension.name in found:
            dependence = _dependence(parent, child, scripts)
            if dependence:
                found[child.dimension.name] = dependence
    return found


def _dependence(parent: Binding, child: Binding, scripts: Callable[[], str]) -> Dependence | None:
    keys = {option.label: option.value for option in real_options(parent.question)}
    keys |= {value: value for value in keys.values()}
    control, offered = parent.question.control, child.dimension.choices
    postback = change_fields(control.get("onchange"))
    if postback is not None:
        current = [value for value in control.values if value in keys]
        if offered and not current:
            return None
        return Dependence(parent, dict.fromkeys(current, offered), postback)
    if offered:
        marked = _marked_choices(keys, child)
        if marked or not control.get("onchange"):
            return Dependence(parent, marked) if marked else None
        # A page that shows the first parent's choices must list those same ones in its script.
        scripted = _scripted_choices(keys, scripts())
        return Dependence(parent, scripted) if offered in scripted.values() else None
    scripted = _scripted_choices(keys, scripts())
    waits = control.get("onchange") or child.question.control.disabled or child.question.options
    return Dependence(parent, scripted) if scripted or waits else None


def _marked_choices(keys: Mapping[str, str], child: Binding) -> dict[str, tuple[str, ...]]:
    """All choices are in the page, each with its parent in a group label, a class or a data attribute."""
    choices: dict[str, list[str]] = {}
    for option in child.question.options:
        for parent in dict.fromkeys(keys[mark] for mark in option.marks if mark in keys):
            choices.setdefault(parent, []).append(option.value)
    covered = {value for values in choices.values() for value in values}
    if len(choices) < 2 or not covered.issuperset(child.dimension.choices):
        return {}
    return {parent: tuple(values) for parent, values in choices.items()}


def _scripted_choices(keys: Mapping[str, str], script: str) -> dict[str, tuple[str, ...]]:
    """A script lists the choices under each parent, as `{"a": [...]}` or `table["a"] = [...]`."""
    choices: dict[str, tuple[str, ...]] = {}
    names = "|".join(re.escape(key) for key in list(keys)[:_MAX_PARENTS] if key)
    if names and script:
        entry = re.compile(rf"""(?<![\w-])({names})["']?(?:\s{{0,9}}:|\]\s{{0,9}}=)\s{{0,99}}(?=[\[{{n])""")
        for found in islice(entry.finditer(script), 4 * _MAX_PARENTS):
            if values := _literal(script[found.end() : found.end() + _MAX_LITERAL]):
                choices.setdefault(keys[found[1]], values)
    return choices if 2 * len(choices) >= len(set(keys.values())) else {}


def _literal(source: str) -> tuple[str, ...]:
    try:
        items = json.JSONDecoder().raw_decode(source)[0]
    except (ValueError, RecursionError):
        flat = _FLAT_LIST.match(source)
        return tuple(single or double for single, double in _STRING.findall(flat[1])) if flat else ()
    values = map(_value, items) if isinstance(items, list | dict) else ()
    return tuple(str(value) for value in values if isinstance(value, str | int) and value != "")


def _value(item: object) -> object:
    if isinstance(item, dict):
        return next((item[key] for key in ("value", "id", "code", "name") if key in item), None)
    return item[0] if isinstance(item, list) and item else item
