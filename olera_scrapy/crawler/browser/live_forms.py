"""The search forms of a live page, with a <form> tag or without.

The page is rewritten as the plain HTML that it stands for, and then understood like any other.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from lxml import etree
from lxml.html import HtmlElement

from olera_scrapy.crawler.browser.pager import pressables
from olera_scrapy.crawler.browser.view import MARK, View, source_of
from olera_scrapy.forms import Form, is_harmful_link
from olera_scrapy.forms.buttons import Button, button_text
from olera_scrapy.forms.controls import MAX_CONTROLS, Control
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.elements import around, is_inside, is_repeated
from olera_scrapy.page import Page

Choices = Mapping[str, Mapping[str, Sequence[tuple[str, str]]]]
"""For the mark of a select that a script fills: by the value of the select before, its values and labels."""

_LANDMARKS = ("header", "nav", "footer", "aside", "dialog", "main", "search", "body")
_NO_FIELDS = ("hidden", "submit", "button", "image", "reset")
_REACH = 8
_SEARCHES = "data-olera-searches"


@dataclass(frozen=True)
class Filling:
    """What to do in the page for one query."""

    entries: list[tuple[Control, list[str]]]
    triggers: list[tuple[str, str]]
    """The commands that may start the search, likeliest first, each with its control's mark."""


def mark_of(control: Control) -> str:
    return control.get(MARK)


def search_forms(view: View, read: Callable[[Page], list[Form]], choices: Choices) -> list[Form]:
    tree = view.tree()
    _name_fields(tree)
    _offer(tree, choices)
    buttons = _as_buttons(tree)
    for number, (holder, members) in enumerate(_loose_groups(tree, buttons)):
        _enclose(holder, members, f"olera-{number}")
    for form in tree.iter("form"):
        if form.get("action", "").strip().lower().startswith("javascript:"):
            form.set("action", "")
    return [form for form in read(Page(source_of(tree), view.url.partition("#")[0])) if form.is_search]


def plan(form: Form, values: Mapping[str, str]) -> Filling:
    sent = defaultdict(list)
    for name, value in form.submission(values).fields:
        sent[name].append(value)
    entries, triggers = [], []
    for control in form.controls:
        own = sent[control.name]
        if control.is_button:
            if own or sent[f"{control.name}.x"]:
                triggers.append(control)
        elif control.kind in ("checkbox", "radio"):
            entries.append((control, [control.value] * (control.value in own)))
        elif "multiple" in control.attributes:
            entries.append((control, own))
        elif own:
            value = own.pop(0)
            if control.kind == "select" or (control.is_box and "readonly" not in control.attributes):
                entries.append((control, [value]))
    boxes = [control for control, _ in sorted(entries, key=lambda item: not any(item[1])) if control.is_box]
    enter = [("enter", mark_of(box)) for box in boxes[:1]]
    press = [("press", mark_of(button)) for button in triggers[:1]]
    sure = triggers and triggers[0].get(_SEARCHES)
    return Filling(entries, press + enter if sure else enter + press)


def openers(view: View) -> list[str]:
    """The marks of controls that say "Search" and are no links to other pages: they may bring up the box."""
    found = []
    for element in pressables(view.tree()):
        link, caption = element.get("href", "#").strip().lower(), button_text(element)
        scripted = link.startswith(("#", "javascript:")) and not is_inside(element, "form")
        if scripted and len(caption.split()) <= 4 and not is_harmful_link(link.lstrip("#"), caption):
            button = _button(element)
            if button.searches or (mentions("catalogue", caption) and link[:2] in ("#/", "#!")):
                found.append((not button.searches, element.get(MARK, "")))
    return [mark for _, mark in sorted(found, key=lambda item: item[0])]


def _fields(tree: HtmlElement) -> list[HtmlElement]:
    fields = tree.iter("input", "select", "textarea")
    return [item for item in fields if item.get("type", "").lower() not in _NO_FIELDS]


def _name_fields(tree: HtmlElement) -> None:
    for number, field in enumerate(_fields(tree)):
        # Frameworks make up ids that differ from load to load.
        own = field.get("formcontrolname") or field.get("id", "")
        if not field.get("name"):
            field.set("name", own if own.replace("-", "").replace("_", "").isalpha() else f"field{number}")


def _offer(tree: HtmlElement, choices: Choices) -> None:
    """Write out every choice that a script would fill in, each with the value that it belongs to."""
    for select in tree.iter("select"):
        if by_parent := choices.get(select.get(MARK, "")):
            select.attrib.pop("disabled", "")
            for option in select.findall(".//option"):
                if option.get("value", option.text):
                    option.drop_tree()
            for parent, options in by_parent.items():
                for value, label in options:
                    etree.SubElement(select, "option", {"value": value, "data-parent": parent}).text = label


def _button(element: HtmlElement) -> Button:
    icons = (around(part, 1) for part in islice(element.iter("*"), 4))
    return Button(button_text(element), " ".join([element.get("name", ""), *icons]))


def _as_buttons(tree: HtmlElement) -> list[HtmlElement]:
    """Make a submit button with a name of its own of all that may start a search, and disarm the rest."""
    buttons = []
    for number, element in enumerate(pressables(tree)):
        button, link = _button(element), element.get("href", "#").strip().lower()
        if not link.startswith(("#", "javascript:")) or link.startswith(("#/", "#!")):
            continue
        real = element.tag in ("input", "button")
        if button.is_aside or mentions("load_more", button.text) or element.get("type") == "reset":
            element.tag = "span"
        elif real or button.searches or button.commits or element.get("role") == "button":
            in_form = is_inside(element, "form")
            submits = real and in_form and element.get("type", "submit").lower() != "button"
            element.set(_SEARCHES, "yes" if button.searches or submits else "")
            element.set("name", f"{element.get('name', '')} {number}")
            element.attrib.pop("disabled", "")  # Until something is typed.
            if element.get("type", "").lower() != "image" and (submits or button.searches or not in_form):
                element.tag = element.tag if real else "button"
                element.set("type", "submit")
            buttons.append(element)
    return buttons


def _loose_groups(
    tree: HtmlElement, buttons: list[HtmlElement]
) -> Iterator[tuple[HtmlElement, list[HtmlElement]]]:
    """Controls outside any <form> belong with the nearest button, within one part of the page."""
    order = {element: number for number, element in enumerate(tree.iter())}
    fields = [item for item in _fields(tree) if _is_loose(item)][:MAX_CONTROLS]
    free = {item for item in buttons if _is_loose(item) and (item.get(_SEARCHES) or not _in_record(item))}
    inside = defaultdict(list)
    for control in sorted([*fields, *free], key=order.__getitem__):
        for holder in _holders(control):
            inside[holder].append(control)
    taken: set[HtmlElement] = set()
    # Innermost first, so that the newsletter box keeps its own button.
    for holder in sorted(inside, key=lambda item: -sum(1 for _ in item.iterancestors())):
        left = [item for item in inside[holder] if item not in taken]
        asked = [item for item in left if item not in free]
        after = [item for item in left if item in free and asked and order[item] > order[asked[0]]]
        button = next((item for item in left if item.get(_SEARCHES)), next(iter(after), None))
        if asked and button is not None:
            lone = len(asked) == 1 and _says_search(asked[0]) and not button.get(_SEARCHES)
            if lone and button is not asked[0].getnext() and button.getparent() is not asked[0].getparent():
                continue
            members = [item for item in asked if button.get(_SEARCHES) or order[item] < order[button]]
            taken.update([*members, button])
            yield holder, [*members, button]
    for box in fields:
        if box not in taken and box.tag == "input" and (parent := box.getparent()) is not None:
            near = {item for holder in islice(_holders(box), 3) for item in inside[holder]} - taken - {box}
            # A button before the box, such as a banner's, does not send it.
            alone = all(item.tag == "select" or (item in free and order[item] < order[box]) for item in near)
            if _says_search(box) or alone:
                yield parent, [box]


def _holders(control: HtmlElement) -> Iterator[HtmlElement]:
    for holder in islice(control.iterancestors(), _REACH):
        yield holder
        if holder.tag in _LANDMARKS:
            return


def _is_loose(control: HtmlElement) -> bool:
    return control.get("form") is None and not is_inside(control, "form")


def _in_record(button: HtmlElement) -> bool:
    holders = islice(button.iterancestors("li", "article", "tr", "div"), 2)
    return any(is_repeated(item) and not _fields(item) for item in holders) and not says(
        "sends", button.text or ""
    )


def _says_search(box: HtmlElement) -> bool:
    return mentions(
        "search", " ".join(box.get(name, "") for name in ("type", "role", "placeholder", "aria-label"))
    )


def _enclose(holder: HtmlElement, members: list[HtmlElement], name: str) -> None:
    """An empty form that owns them by name, as their holder may have real forms inside it."""
    attributes = {"id": name, "class": around(holder, 1), "role": holder.get("role", "")}
    # Nobody knows how a script sends them, so several boxes do not get the trust that GET has.
    if sum(item.tag == "input" for item in members[:-1]) > 1 and not mentions(
        "listing", button_text(members[-1])
    ):
        attributes["method"] = "post"
    holder.append(holder.makeelement("form", attributes))
    for member in members:
        member.set("form", name)
