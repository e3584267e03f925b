"""The features of a form from which the fitted model tells a search."""

from collections.abc import Iterator, Mapping
from itertools import islice

from olera_scrapy.domain.labels import KEYWORD
from olera_scrapy.forms.evidence import FormEvidence
from olera_scrapy.forms.words import mentions, says
from olera_scrapy.html.elements import is_inside

Sign = tuple[str, str]
"""A feature's name, and what to tell a person of it. The mere shape of a form is not worth telling."""

_MANY_BOXES = 3
_BY_GET = "box sent by GET"


def signs(form: FormEvidence) -> dict[str, str]:
    return dict([("any form", ""), *_words(form), *_questions(form), *_setting(form), *_shape(form)])


def is_mute(found: Mapping[str, str]) -> bool:
    """Whether no word of it is understood. A lone box mostly searches, but a newsletter's looks the same."""
    return not any(reason for name, reason in found.items() if name != _BY_GET)


def _words(form: FormEvidence) -> Iterator[Sign]:
    button = form.button
    if form.element.get("role") == "search" or is_inside(form.element, "search"):
        yield "marked as a search", "it is marked as a search"
    if box := form.search_box:
        yield "search box", f"it has the search box {box.name or box.label!r}"
    elif box := next((item for item in form.boxes if says("query_names", item.name)), None):
        yield "box named as a query", f"its box is called {box.name!r}"
    if button and button.searches:
        yield "button searches", f"its button says {button.text or button.code!r}"
    elif button and mentions("listing", button.text) and mentions("listing", form.address):
        yield "button and address list", f"its button says {button.text!r}"
    for what, text in (("address", form.address), ("name", form.code)):
        if mentions("search", text):
            yield f"{what} searches", f"its {what} is {text.strip()[:60]!r}"
        elif mentions("listing", text):
            yield f"{what} lists", f"its {what} is {text.strip()[:60]!r}"


def _questions(form: FormEvidence) -> Iterator[Sign]:
    concepts = sorted({question.concept for question in form.asked if question.concept} - {KEYWORD})
    if concepts or any(box.concept for box in form.boxes):
        name = "scope select" if "scope" in concepts else "asks for a concept"
        yield name, f"it asks for {', '.join(concepts) or KEYWORD}"
    if form.target.method == "GET" and any(box.control.kind != "number" for box in form.boxes):
        yield _BY_GET, "it is sent by GET, which changes nothing"


def _setting(form: FormEvidence) -> Iterator[Sign]:
    panels = (
        f"{item.get('id', '')} {item.get('class', '')}" for item in islice(form.element.iterancestors(), 2)
    )
    heading = form.heading
    if not form.boxes:
        return
    if any(mentions("search", text) and not mentions("listing", text) for text in panels):
        yield "search panel", "it stands in a search panel"
    # "Can't find it?" heads a request to the staff.
    elif mentions("search", heading) and not heading.endswith(("?", "？")) and len(heading.split()) <= 4:
        yield "search heading", f"it stands under {heading[:60]!r}"


def _shape(form: FormEvidence) -> Iterator[Sign]:
    boxes, is_posted = form.boxes, form.target.method == "POST"
    shapes = {
        "no box": not boxes,
        "posted": is_posted,
        "many boxes": len(boxes) >= _MANY_BOXES,
        "several boxes required": sum(box.is_required for box in boxes) > 1,
        "operator, order or size": any(
            item.purpose in ("operator", "sort", "size") for item in form.questions
        ),
        "asks who": any(says("person", box.label) for box in boxes),
    }
    return ((name, "") for name, holds in shapes.items() if holds)
