"""Which of a form's buttons starts the search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice

from lxml.html import HtmlElement

from olera_scrapy.domain.text import has_letters
from olera_scrapy.forms.controls import Control
from olera_scrapy.forms.postback import postback_fields
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.text import short_text

_MAX_LINKS = 500


@dataclass(frozen=True)
class Button:
    """A submit button, or a link or plain button that a script makes one."""

    text: str
    code: str
    """Its name, id, classes and image file."""
    position: int | None = None
    """Among the form's controls, if it is one."""
    submits: bool = True
    postback: Mapping[str, str] = field(default_factory=dict)

    @property
    def searches(self) -> bool:
        return not self.commits and (mentions("search", self.text) or mentions("search", self.code))

    @property
    def commits(self) -> bool:
        if says("sends", self.text) and mentions("search", self.code):
            return False
        if mentions("search", self.text):
            return mentions("commits", self.text) or mentions("asks_staff", self.text)
        return mentions("commits", self.text) or (
            mentions("commits", self.code) and not mentions("search", self.code)
        )

    @property
    def is_aside(self) -> bool:
        return mentions("aside", self.text) or (not self.text and mentions("aside", self.code))


def read_buttons(
    form: HtmlElement, elements: Sequence[HtmlElement], controls: Sequence[Control]
) -> list[Button]:
    buttons = []
    for position, (element, control) in enumerate(zip(elements, controls, strict=True)):
        if control.is_button and control.kind != "reset" and not control.disabled:
            postback = None if control.submits else postback_fields(control.get("onclick"))
            buttons.append(
                Button(button_text(element), _code(element), position, control.submits, postback or {})
            )
    if any(control.name in ("__VIEWSTATE", "__EVENTTARGET") for control in controls):
        for link in islice(form.iter("a"), _MAX_LINKS):
            if postback := postback_fields(f"{link.get('href', '')} {link.get('onclick', '')}"):
                code = f"{_code(link)} {postback['__EVENTTARGET'].rpartition('$')[2]}"
                buttons.append(Button(button_text(link), code, None, False, postback))
    return buttons


def button_text(element: HtmlElement) -> str:
    shown = element.get("alt") or element.get("value") if element.tag == "input" else short_text(element)
    if shown and has_letters(shown):
        return shown
    return element.get("aria-label") or element.get("title") or shown or ""


def _code(element: HtmlElement) -> str:
    """Without the paths that frameworks and folders put before a name."""
    names = [element.get("name", "").rpartition("$")[2], element.get("class", "")]
    if "$" not in element.get("name", ""):
        names.append(element.get("id", ""))
    for part in islice(element.iter("input", "img", "i", "span", "svg"), 4):
        names += [
            part.get("src", "")[-60:].rpartition("/")[2],
            "" if part is element else part.get("class", ""),
        ]
    return " ".join(filter(None, names))


def search_button(buttons: Sequence[Button], box: int, box_name: str = "") -> Button | None:
    """The likeliest to search for the box at position `box`; among equals, the first after that box."""

    def rank(button: Button) -> tuple[object, ...]:
        works = button.submits or bool(button.postback)
        sibling = button.postback.get("__EVENTTARGET", "").rpartition("$")[0] == box_name.rpartition("$")[0]
        return (
            not button.is_aside,
            works and button.searches,
            works and button.position is not None,
            button.searches,
            sibling if button.position is None else button.position > box,
        )

    usable = [button for button in buttons if button.position is not None or button.searches]
    return max(usable, key=rank, default=None)
