"""Search form, login form or neither, and why. Sending the wrong form writes to someone, so doubt means no."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from urllib.parse import unquote

from lxml.html import HtmlElement

from olera_scrapy.domain.labels import KEYWORD
from olera_scrapy.forms.buttons import Button
from olera_scrapy.forms.controls import Control
from olera_scrapy.forms.labelling import heading_before
from olera_scrapy.forms.questions import Question
from olera_scrapy.forms.submission import FormTarget
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.elements import is_inside
from olera_scrapy.html.text import short_text

ENOUGH = 2
ASKS_NOTHING = "it asks for nothing that could be searched"
_VIEW_STATES = frozenset({"__VIEWSTATE", "__EVENTTARGET", "javax.faces.ViewState", "jakarta.faces.ViewState"})


@dataclass(frozen=True)
class Evidence:
    """All that is known of a form before the verdict."""

    element: HtmlElement
    elements: Sequence[HtmlElement]
    target: FormTarget
    controls: Sequence[Control]
    questions: Sequence[Question]
    button: Button | None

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


def judge(form: Evidence) -> tuple[bool, tuple[str, ...]]:
    if objections := tuple(islice(_objections(form), 3)):
        return False, objections
    signs = list(_signs(form))
    reasons = tuple(reason for _, reason in signs)
    if sum(weight for weight, _ in signs) >= ENOUGH:
        return True, reasons
    return False, ("too little says that it searches", *reasons)


def _objections(form: Evidence) -> Iterator[str]:
    button = form.button
    searches = button is not None and button.searches
    has_search_box = _search_box(form) is not None
    named_search = mentions("search", form.address) or mentions("search", form.code)
    # In many languages "send" is what any submit button says.
    if button and button.commits and not (says("sends", button.text) and (has_search_box or named_search)):
        yield f"its button says {button.text or button.code!r}"
    if not (is_page_wide(form.controls) and searches and _search_stands_apart(form)):
        yield from _personal_controls(form, searches)
    if form.target.action.lower().startswith("mailto:"):
        yield "it is sent by e-mail"
    for what, text in (("address", form.address), ("name", form.code)):
        if mentions("commits", text) and not mentions("search", text) and not (searches and has_search_box):
            yield f"its {what} is {text.strip()[:60]!r}"
    if _is_console(form):
        yield "it runs what is typed as a command"
    if not form.asked:
        yield ASKS_NOTHING
    elif not searches and not has_search_box:
        heading = heading_before(form.elements[form.asked[0].positions[0]])
        for text in (heading, "" if named_search else short_text(form.element)):
            if mentions("asks_staff", text):
                yield f"it says {text[:60]!r}"


def _is_console(form: Evidence) -> bool:
    caption = form.button.text if form.button else ""
    areas = [control.name for control in form.controls if control.kind == "textarea"]
    return bool(areas) and (
        says("executes", caption) or any(mentions("query_languages", text) for text in (caption, *areas))
    )


def _search_box(form: Evidence) -> Question | None:
    """One of many boxes that are posted proves little: a form that adds a record has "Keywords" too."""
    boxes = [question for question in form.questions if question.is_box and question.purpose != "none"]
    if len(boxes) > 2 and form.target.method == "POST" and not (form.button and form.button.searches):
        boxes = [box for box in boxes if box.control.kind == "search" or mentions("search", box.name)]
        boxes = [box for box in boxes if "keyword" not in box.name.lower()]
    return next(filter(is_search_box, boxes), None)


def _search_stands_apart(form: Evidence) -> bool:
    """Whether the search button of a page-wide form has a box of its own."""
    return any(item.is_box and (item.concept or is_search_box(item)) for item in form.asked)


def _personal_controls(form: Evidence, searches: bool) -> Iterator[str]:
    kinds = {control.kind for control in form.controls}
    if "password" in kinds:
        yield "it asks for a password"
    if "file" in kinds and not searches:
        yield "it uploads a file"
    for question in form.questions:
        remark = question.is_box and not searches and mentions("remark", question.label[:60])
        if question.purpose == "personal" or (remark and not is_search_box(question)):
            yield f"it asks for {question.label[:60]!r}"
        elif (
            question.control.kind == "textarea" and question.purpose != "none" and not is_search_box(question)
        ):
            yield "it has room for a message"


def _signs(form: Evidence) -> Iterator[tuple[float, str]]:
    button, asked = form.button, form.asked
    boxes = [question for question in asked if question.is_box]
    concepts = sorted({question.concept for question in asked if question.concept} - {KEYWORD})
    if form.element.get("role") == "search" or is_inside(form.element, "search"):
        yield 2, "it is marked as a search"
    if box := _search_box(form):
        yield 2, f"it has the search box {box.name or box.label!r}"
    elif box := next((item for item in boxes if says("query_names", item.name)), None):
        yield 1.5, f"its box is called {box.name!r}"
    if button and button.searches:
        yield 2, f"its button says {button.text or button.code!r}"
    elif button and mentions("listing", button.text):
        yield 0.5, f"its button says {button.text!r}"
    for what, text in (("address", form.address), ("name", form.code)):
        if mentions("search", text):
            yield 2, f"its {what} is {text.strip()[:60]!r}"
        elif mentions("listing", text):
            yield 1, f"its {what} is {text.strip()[:60]!r}"
    if concepts or any(box.concept for box in boxes):
        yield 1.5 if "scope" in concepts else 1, f"it asks for {', '.join(concepts) or KEYWORD}"
    if boxes and form.target.method == "GET":
        yield 1 if any(box.concept for box in boxes) else 0.5, "it is sent by GET, which changes nothing"
    panels = [
        f"{item.get('id', '')} {item.get('class', '')}" for item in islice(form.element.iterancestors(), 2)
    ]
    if boxes and any(mentions("search", text) and not mentions("listing", text) for text in panels):
        yield 1.5, "it stands in a search panel"
    elif boxes:
        heading = heading_before(form.elements[boxes[0].positions[0]])
        # "Can't find it?" heads a request to the staff.
        if mentions("search", heading) and not heading.endswith(("?", "？")) and len(heading.split()) <= 4:
            yield 1, f"it stands under {heading[:60]!r}"


@dataclass(frozen=True)
class LoginControls:
    """Positions among the form's controls."""

    user: int | None
    password: int
    button: Button | None


def read_login(form: Evidence, buttons: Sequence[Button]) -> LoginControls | None:
    """The user's password must never go to a form that signs up or changes it."""
    controls = form.controls
    passwords = [at for at, control in enumerate(controls) if control.kind == "password" and control.name]
    if len(passwords) != 1 or "new-password" in controls[passwords[0]].get("autocomplete"):
        return None
    password = passwords[0]
    boxes = [
        item.positions[0] for item in form.questions if item.is_box and item.name and item.purpose != "none"
    ]
    working = [button for button in buttons if button.submits or button.postback]
    after = [button for button in working if button.position is None or button.position > password]
    button = next((item for item in after if mentions("signs_in", f"{item.text} {item.code}")), None)
    button = button or next((item for item in after or working if item.position is not None), None)
    # What the button says outweighs what the form is called.
    names = [button.text, button.code] if button else []
    told = (
        mentions("signs_in", text)
        for text in (*names, form.address, form.code)
        if mentions("signs_in", text) or mentions("signs_up", text)
    )
    if not next(told, len(boxes) <= 1) or (len(boxes) > 3 and not is_page_wide(controls)):
        return None
    return LoginControls(max((at for at in boxes if at < password), default=None), password, button)
