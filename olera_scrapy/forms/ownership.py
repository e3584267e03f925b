"""Which form each control belongs to, by the HTML standard.

A browser gives a control to the form whose start tag it saw last, wherever the control ends up in its tree.
lxml's tree forgets that for forms that straddle table cells, nest or end too soon, so the source is read.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml.html import HtmlElement

from olera_scrapy.html.markup import StrippedHtml, is_closer, split_tags, token_of
from olera_scrapy.page import Page

CONTROL_TAGS = ("input", "select", "textarea", "button")
_RAW = ("textarea", "title", "xmp", "iframe", "noembed", "noframes")
_BLOCKS = ("div", "center", "fieldset", "section", "nav", "header", "footer", "main", "aside", "ul")
_INLINE = ("span", "font", "b", "i", "strong", "em", "small", "label")
_CELLS = ("td", "th", "caption")
_WATCHED = frozenset({*CONTROL_TAGS, *_BLOCKS, *_INLINE, *_CELLS, "form", "table", "tr", "template"})


@dataclass(frozen=True)
class Owned:
    """A <form> and its controls, in the order in which a browser sends them."""

    element: HtmlElement
    controls: list[HtmlElement] = field(default_factory=list)


def owned_controls(page: Page) -> list[Owned]:
    """One item for each <form> that lxml finds. A form that a browser would ignore has no controls."""
    forms = [Owned(element) for element in page.tree.iter("form")]
    if not forms:
        return []
    controls = list(page.tree.iter(*CONTROL_TAGS))
    parser = _Parser(controls)
    for closing, name in _tags(page.html):
        (parser.end if closing else parser.start)(name)
    if parser.forms == len(forms) and parser.control_tags == [control.tag for control in controls]:
        placed = sorted(parser.placed, key=lambda item: item[0])
    else:
        placed = list(_by_ancestors(forms, controls))
    by_id = {form.element.get("id"): form for form in reversed(forms)}
    for _, control, number in placed:
        named = control.get("form")
        owner = by_id.get(named) if named is not None else None if number is None else forms[number]
        if owner is not None:
            owner.controls.append(control)
    return forms


_Placed = tuple[float, HtmlElement, int | None]


def _by_ancestors(forms: list[Owned], controls: list[HtmlElement]) -> Iterator[_Placed]:
    """For source so broken that lxml saw other tags in it than we did."""
    numbers = {form.element: number for number, form in enumerate(forms)}
    for position, control in enumerate(controls):
        form = next(control.iterancestors("form"), None)
        yield position, control, None if form is None else numbers[form]


def _tags(html: str) -> Iterator[tuple[bool, str]]:
    """Whether each watched tag closes, and its name. In some elements, tags are mere text."""
    text_until = ""
    for token in map(token_of, split_tags(StrippedHtml(html).html)[1::2]):
        if text_until and token != text_until:
            continue
        closing, name = is_closer(token), token.strip("</>")
        text_until = f"</{name}>" if name in _RAW and not closing else ""
        if name in _WATCHED:
            yield closing, name


@dataclass(slots=True)
class _Open:
    name: str
    form: int | None
    """The form that holds this element in a browser's tree."""
    table: int
    """Where the innermost table around it is in the stack, or -1."""
    controls_before: int


class _Parser:
    """As much of the standard's tree construction as decides owners and their order."""

    def __init__(self, controls: list[HtmlElement]):
        self._controls = controls
        self._stack = [_Open("html", None, -1, 0)]
        self._places: dict[str, list[int]] = {name: [] for name in _WATCHED}
        self._pointer: int | None = None
        self.forms = 0
        self.control_tags: list[str] = []
        self.placed: list[_Placed] = []

    def start(self, name: str) -> None:
        top = self._stack[-1]
        if name in CONTROL_TAGS:
            self._place(name, top)
        elif name == "form":
            if self._pointer is None and not self._places["template"]:
                self._pointer = self.forms
                if top.name != "table":
                    self._push(name, self.forms)
            self.forms += 1
        elif name in _CELLS or name == "tr":
            if top.table >= 0:
                self._close(top.table + 1)
                if name != "tr":
                    self._push(name, self._stack[-1].form)
        else:
            self._push(name, top.form)

    def end(self, name: str) -> None:
        table, places = self._stack[-1].table, self._places[name]
        in_scope = bool(places) and (places[-1] >= table or name == "template")
        if name == "form" and not self._places["template"]:
            if in_scope and self._stack[places[-1]].form == self._pointer:
                # What was opened inside the form stays open, and so stays inside it.
                self._stack[places.pop()].name = ""
                self._close(len(self._stack))
            self._pointer = None
        elif name == "tr" and table >= 0:
            self._close(table + 1)
        elif in_scope and name != "form":
            self._close(places[-1])

    def _place(self, name: str, top: _Open) -> None:
        position: float = len(self.control_tags)
        self.control_tags.append(name)
        if position >= len(self._controls) or self._places["template"]:
            return
        control = self._controls[int(position)]
        in_cell = any(self._places[cell] and self._places[cell][-1] > top.table for cell in _CELLS)
        stays = top.name == "table" and control.get("type", "").lower() == "hidden"
        if top.table >= 0 and not in_cell and not stays:
            # A browser moves what stands between the cells of a table to before the table.
            position = self._stack[top.table].controls_before - 0.5
        self.placed.append((position, control, top.form if self._pointer is None else self._pointer))

    def _push(self, name: str, form: int | None) -> None:
        table = len(self._stack) if name == "table" else self._stack[-1].table
        self._places[name].append(len(self._stack))
        self._stack.append(_Open(name, form, table, len(self.control_tags)))

    def _close(self, depth: int) -> None:
        while len(self._stack) > depth or not self._stack[-1].name:
            if name := self._stack.pop().name:
                self._places[name].pop()
