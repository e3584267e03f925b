"""What is known of a form before the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from lxml.html import HtmlElement

from olera_scrapy.forms.buttons import Button
from olera_scrapy.forms.controls import Control
from olera_scrapy.forms.labelling import heading_before
from olera_scrapy.forms.questions import Question
from olera_scrapy.forms.submission import FormTarget
from olera_scrapy.forms.words import mentions

_VIEW_STATES = frozenset({"__VIEWSTATE", "__EVENTTARGET", "javax.faces.ViewState", "jakarta.faces.ViewState"})


@dataclass(frozen=True)
class FormEvidence:
    element: HtmlElement
    elements: Sequence[HtmlElement]
    target: FormTarget
    controls: Sequence[Control]
    questions: Sequence[Question]
    buttons: Sequence[Button]
    button: Button | None
    """The one that a search would press."""

    @property
    def asked(self) -> list[Question]:
        return [question for question in self.questions if question.purpose in ("filter", "scope")]

    @property
    def address(self) -> str:
        """The action without its host. Empty if it is this very page, which says nothing of the form."""
        action, here = (url.partition("#")[0] for url in (self.target.action, self.target.page_url))
        return "" if action == here else unquote(action.split("//", 1)[-1].partition("/")[2])

    @property
    def code(self) -> str:
        return " ".join(self.element.get(name, "") for name in ("id", "name", "class", "aria-label"))

    @property
    def boxes(self) -> list[Question]:
        """All that a person would type into."""
        return [question for question in self.questions if question.is_box and question.purpose != "none"]

    @property
    def button_searches(self) -> bool:
        return self.button is not None and self.button.searches

    @cached_property
    def heading(self) -> str:
        first = [*self.boxes, *self.asked][:1]
        return heading_before(self.elements[first[0].positions[0]]) if first else ""

    @cached_property
    def search_box(self) -> Question | None:
        """One of many boxes that are posted proves little: a form that adds a record has "Keywords" too."""
        boxes = self.boxes
        if len(boxes) > 2 and self.target.method == "POST" and not self.button_searches:
            boxes = [box for box in boxes if box.control.kind == "search" or mentions("search", box.name)]
            boxes = [box for box in boxes if "keyword" not in box.name.lower()]
        return next(filter(is_search_box, boxes), None)


def is_page_wide(controls: Sequence[Control]) -> bool:
    """Some frameworks put a whole page into one form: the search box, but also the login and the basket."""
    return any(control.name in _VIEW_STATES for control in controls)


def is_search_box(question: Question) -> bool:
    control = question.control
    prompt = control.value if len(control.value) < 60 else ""
    # A question, such as "How did you find us?", is none.
    texts = [text for text in question.texts if not text.endswith("?") or text == control.get("placeholder")]
    words = (*texts, control.get("name", "id"), control.get("class"), prompt)
    return (
        question.is_box
        and question.purpose == "filter"
        and (control.kind == "search" or any(mentions("search", text) for text in words))
    )
