"""A form's controls, in the state that a browser gives them before anyone types."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from lxml.html import HtmlElement

MAX_CONTROLS = 5000
"""The most that one form may have. A long list of check boxes has a few hundred."""

_BOXES = frozenset({"text", "search", "number", "tel", "url", "email", "date", "month", "textarea"})
_INPUTS = (_BOXES - {"textarea"}) | {
    *("hidden", "password", "week", "time", "datetime-local", "range", "color"),
    *("checkbox", "radio", "file", "submit", "image", "reset", "button"),
}
_SPACE = " \t\n\f\r"
_SPACES = re.compile(f"[{_SPACE}]+")
_NUMBER = re.compile(r"-?(?:\d++(?:\.\d++)?|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
_TIME = r"(?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,3})?)?"
_SHAPES = {
    "number": _NUMBER,
    "date": re.compile(r"\d{4}-\d\d-\d\d", re.ASCII),
    "month": re.compile(r"\d{4}-(?:0[1-9]|1[0-2])", re.ASCII),
    "week": re.compile(r"\d{4}-W\d\d", re.ASCII),
    "time": re.compile(_TIME, re.ASCII),
    "datetime-local": re.compile(rf"\d{{4}}-\d\d-\d\d[T ]{_TIME}", re.ASCII),
}


@dataclass(frozen=True)
class Option:
    value: str
    label: str
    selected: bool = False
    disabled: bool = False
    marks: tuple[str, ...] = ()
    """Its group's label, classes and data attributes, which may name the choice that it depends on."""


@dataclass(frozen=True)
class Control:
    name: str
    kind: str
    """An input's type, "select" or "textarea". A <button> is "submit", "reset" or "button"."""
    value: str
    attributes: Mapping[str, str]
    checked: bool = False
    disabled: bool = False
    options: tuple[Option, ...] = ()

    @property
    def is_box(self) -> bool:
        return self.kind in _BOXES

    @property
    def submits(self) -> bool:
        return self.kind in ("submit", "image")

    @property
    def is_button(self) -> bool:
        return self.kind in ("submit", "image", "button", "reset")

    @property
    def values(self) -> tuple[str, ...]:
        """What it sends if it is left alone."""
        if self.disabled or self.is_button:
            return ()
        if self.kind == "select":
            return tuple(option.value for option in self.options if option.selected and not option.disabled)
        return (self.value,) if self.checked or self.kind not in ("checkbox", "radio") else ()

    def get(self, *attributes: str) -> str:
        """These attributes, as one text."""
        return " ".join(filter(None, map(self.attributes.get, attributes)))


def read_controls(elements: Sequence[HtmlElement]) -> tuple[Control, ...]:
    controls = [_read(element) for element in elements]
    # Of the radio buttons with one name, only the last that is checked stays so.
    last = {control.name: control for control in controls if control.kind == "radio" and control.checked}
    return tuple(
        replace(control, checked=False)
        if control.kind == "radio" and control.checked and last[control.name] is not control
        else control
        for control in controls
    )


def _read(element: HtmlElement) -> Control:
    attributes = dict(element.items())
    kind, value = attributes.get("type", "").lower(), attributes.get("value", "")
    options: tuple[Option, ...] = ()
    if element.tag == "select":
        kind, options = "select", _options(element)
    elif element.tag == "textarea":
        kind, value = "textarea", (element.text or "").removeprefix("\n")
    elif element.tag == "button":
        kind = kind if kind in ("reset", "button") else "submit"
    else:
        kind = kind if kind in _INPUTS else "text"
        value = _input_value(kind, attributes)
    disabled = "disabled" in attributes or _in_disabled_fieldset(element)
    checked = "checked" in attributes
    return Control(attributes.get("name", ""), kind, value, attributes, checked, disabled, options)


def _in_disabled_fieldset(element: HtmlElement) -> bool:
    return any(
        fieldset.get("disabled") is not None
        and fieldset.find("legend") not in [*element.iterancestors("legend")]
        for fieldset in element.iterancestors("fieldset")
    )


def _input_value(kind: str, attributes: Mapping[str, str]) -> str:
    """The standard's value sanitisation."""
    value = attributes.get("value", {"checkbox": "on", "radio": "on", "submit": "Submit"}.get(kind, ""))
    if kind in ("text", "search", "tel", "password", "url", "email"):
        value = value.replace("\r", "").replace("\n", "")
        return value.strip(_SPACE) if kind in ("url", "email") else value
    if kind in _SHAPES:
        valid = _SHAPES[kind].fullmatch(value) and (not kind.startswith("date") or _is_date(value[:10]))
        return value.replace(" ", "T") if valid else ""
    if kind == "color":
        return value.lower() if re.fullmatch("#[0-9a-fA-F]{6}", value) else "#000000"
    if kind == "range":
        return _range_value(attributes)
    return "" if kind == "file" else value


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return True


def _range_value(attributes: Mapping[str, str]) -> str:
    def number(name: str, default: float) -> float:
        text = attributes.get(name, "")
        return float(text) if _NUMBER.fullmatch(text) and abs(float(text)) < 1e15 else default

    low, step = number("min", 0), number("step", 1)
    high = max(low, number("max", 100))
    value = min(max(number("value", (low + high) / 2), low), high)
    if step > 1e-9 and attributes.get("step", "").lower() != "any":
        base = number("min", number("value", 0))
        value = base + (value - base + step / 2) // step * step
        value -= step if value > high else 0
    return f"{value:.15g}"


def _options(select: HtmlElement) -> tuple[Option, ...]:
    options = [_option(element) for element in select.iter("option")]
    if select.get("multiple") is not None:
        return tuple(options)
    chosen = next((option for option in reversed(options) if option.selected), None)
    if chosen is None and select.get("size", "").strip().lstrip("0") in ("", "1"):
        chosen = next((option for option in options if not option.disabled), None)
    return tuple(
        option if option.selected == (option is chosen) else replace(option, selected=option is chosen)
        for option in options
    )


def _option(element: HtmlElement) -> Option:
    nested = element.find(".//option") is not None
    text = _SPACES.sub(" ", (element.text or "") if nested else element.text_content()).strip(" ")
    group = next(element.iterancestors("optgroup"), None)
    marks = element.get("class", "").split()
    marks += [value for name, value in element.items() if name.startswith("data-")]
    if group is not None:
        marks.append(group.get("label", ""))
    return Option(
        element.get("value", text),
        " ".join((element.get("label") or text).split()),
        element.get("selected") is not None,
        element.get("disabled") is not None or (group is not None and group.get("disabled") is not None),
        tuple(marks),
    )
