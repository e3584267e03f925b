"""Reading all the forms of a page."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.labels import KEYWORD, LabelMatcher, label_words
from olera_scrapy.forms.binding import Binding, bind, unknown_boxes, with_keywords
from olera_scrapy.forms.buttons import Button, button_text, read_buttons, search_button
from olera_scrapy.forms.controls import MAX_CONTROLS, Control, read_controls
from olera_scrapy.forms.dependent import Dependence, find_dependences
from olera_scrapy.forms.evidence import FormEvidence, is_page_wide, is_search_box
from olera_scrapy.forms.form import Form, looks_random
from olera_scrapy.forms.hints import Told, told_about
from olera_scrapy.forms.labelling import Labeller
from olera_scrapy.forms.ownership import Owned, owned_controls
from olera_scrapy.forms.questions import Question, read_questions, understand
from olera_scrapy.forms.submission import FormTarget, page_charset, read_target
from olera_scrapy.forms.verdict import LIKELY, SURE, judge, read_login
from olera_scrapy.html.elements import is_inside
from olera_scrapy.page import Page

if TYPE_CHECKING:
    from olera_scrapy.wrapper import FormHint

_CANCELS = re.compile(r"preventDefault|return\s+false\W*$")


def find_forms(page: Page, matcher: LabelMatcher | None = None, hints: Sequence[FormHint] = ()) -> list[Form]:
    """All forms of the page, search or not. Without a matcher, labels are matched to the books domain."""
    reader = _PageForms(page, matcher or LabelMatcher(load_domain()), hints)
    return [reader.read(index, owned) for index, owned in enumerate(owned_controls(page))]


def read_evidence(page: Page, matcher: LabelMatcher) -> Iterator[FormEvidence]:
    """What the verdict on each form is drawn from, for fitting it."""
    labeller, charset = Labeller(page), page_charset(page)
    for owned in owned_controls(page):
        controls = read_controls(owned.controls)
        questions = understand(read_questions(owned.controls, controls, labeller), matcher, {})
        yield _evidence(owned, read_target(owned.element, page, charset), controls, questions)


class _PageForms:
    def __init__(self, page: Page, matcher: LabelMatcher, hints: Sequence[FormHint]):
        self._page, self._matcher, self._hints = page, matcher, hints
        self._labeller = Labeller(page)
        self._charset = page_charset(page)
        self._refused: dict[object, Form] = {}

    @cached_property
    def _scripts(self) -> str:
        return "\n".join(script.text or "" for script in self._page.tree.iter("script"))

    def read(self, index: int, owned: Owned) -> Form:
        count = len(owned.controls)
        controls = read_controls(owned.controls) if count <= MAX_CONTROLS else ()
        # A list has a basket form for each record. The button that rules out the first rules out its like.
        pairs = zip(owned.controls, controls, strict=False)
        shape = (
            *owned.element.items(),
            *((c.name, c.kind, c.is_button and button_text(e)) for e, c in pairs),
        )
        if like := self._refused.get(shape):
            return Form(
                index, like.key, False, like.reasons, controls, like._target, _questions=like._questions
            )
        target = read_target(owned.element, self._page, self._charset)
        form = Form(index, _key(owned, target, controls), False, (), controls, target)
        if count > MAX_CONTROLS:
            return replace(
                form, reasons=(f"it has {count:,} controls, and at most {MAX_CONTROLS:,} are read",)
            )
        form = self._understand(form, owned)
        hinted = any(hint.index is not None for hint in self._hints)
        if form._button and form._button.commits and not (form.is_search or form.is_login or hinted):
            self._refused[shape] = form
        return form

    def _understand(self, form: Form, owned: Owned) -> Form:
        controls, matcher = form.controls, self._matcher
        asked = read_questions(owned.controls, controls, self._labeller)
        evidence = _evidence(owned, form._target, controls, understand(asked, matcher, {}))
        questions, buttons, button = evidence.questions, evidence.buttons, evidence.button
        chance, reasons = judge(evidence)
        if not controls:
            reasons = ("it has no controls, or a browser gives them to the form around it",)
        form = replace(
            form, is_search=chance >= LIKELY, chance=chance, reasons=reasons, _login=read_login(evidence)
        )
        told = told_about(form, self._page, self._hints, matcher.domain, buttons)
        if told.search is not None:
            form = replace(
                form, is_search=told.search, chance=float(told.search), reasons=("the site's rule says so",)
            )
        if told.concepts:
            questions = understand(asked, matcher, told.concepts)
        form = replace(form, _questions=tuple(questions), _button=told.button or button, _fixed=told.values)
        if not form.is_search:
            return form
        guessed = with_keywords(questions, matcher, told.concepts)
        # The other boxes of a page-wide form have buttons of their own.
        is_sure = (form.chance >= SURE or form.method == "GET") and not is_page_wide(controls)
        unknown = unknown_boxes(questions, guessed) if is_sure else set()
        return self._with_dimensions(replace(form, _questions=tuple(guessed)), owned, told, unknown)

    def _with_dimensions(self, form: Form, owned: Owned, told: Told, unknown: set[int]) -> Form:
        bindings = bind(form._questions, self._matcher, unknown)
        if is_page_wide(form.controls):
            # The box in the page's header has a button of its own, which is not the one pressed.
            general = [item for item in bindings if item.dimension.concept == KEYWORD]
            bindings = [item for item in bindings if item not in general[:-1]]
        dependences = find_dependences(bindings, lambda: self._scripts)
        usable: dict[str, Binding] = {}
        scripted, followed = [], {}
        for binding in bindings:
            dimension, dependence = binding.dimension, dependences.get(binding.dimension.name)
            if dependence and dependence.needs_script:
                scripted.append(binding)
            elif dependence and dependence.parent.dimension.name in usable:
                usable[dimension.name] = _depending(binding, dependence)
                followed[dimension.name] = dependence
            elif binding.question.is_box or (dimension.choices and not binding.question.control.disabled):
                usable[dimension.name] = binding
        reasons = [f"only a script knows the choices of {item.question.name!r}" for item in scripted]
        has_box = any(binding.question.is_box for binding in usable.values())
        stuck = any(binding.dimension.required or not has_box for binding in scripted)
        if why := _scripted(form, owned):
            reasons.append(why)
        return replace(
            form,
            reasons=(*form.reasons, *reasons),
            needs_browser=bool(stuck or why) if told.browser is None else told.browser,
            _bindings=usable,
            _dependences=followed,
        )


def _depending(binding: Binding, dependence: Dependence) -> Binding:
    dimension = replace(
        binding.dimension, depends_on=dependence.parent.dimension.name, choices=(), choice_labels=()
    )
    return replace(binding, dimension=dimension)


def _evidence(
    owned: Owned, target: FormTarget, controls: Sequence[Control], questions: Sequence[Question]
) -> FormEvidence:
    buttons = read_buttons(owned.element, owned.controls, controls)
    button = _button_for(questions, buttons)
    return FormEvidence(owned.element, owned.controls, target, controls, questions, buttons, button)


def _button_for(questions: Sequence[Question], buttons: Sequence[Button]) -> Button | None:
    """A page-wide form may have a box in its header and the catalogue's own further down."""
    asked = [question for question in questions if question.purpose == "filter"]
    boxes = [
        question for question in asked if question.is_box and (question.concept or is_search_box(question))
    ]
    box = next(reversed(boxes), None) or next(iter(asked), None)
    return search_button(buttons, box.positions[0], box.name) if box else search_button(buttons, -1)


def _scripted(form: Form, owned: Owned) -> str | None:
    """Why no plain request can stand in for this form, if so."""
    element = owned.element
    boxes = [question for question in form._questions if question.is_box and question.purpose == "filter"]
    if form.method == "DIALOG" or form.action.lower().startswith("javascript:"):
        return "a script sends it"
    if boxes and not any(box.name for box in boxes):
        return "its box has no name, so only a script can read it"
    handler = element.get("onsubmit", "").strip()[-200:]
    cancels = _CANCELS.search(handler) and "if" not in label_words(handler)
    framework = any(name.startswith(("ng-submit", "@submit", "v-on:submit")) for name in element.attrib)
    if (cancels or framework) and element.get("action", "").strip() in ("", "#"):
        return "a script sends it"
    return None


def _key(owned: Owned, target: FormTarget, controls: Sequence[Control]) -> str:
    address = re.split("[?#;]", target.action, maxsplit=1)[0].split("//", 1)[-1]
    host, *path = address.split("/")
    # A form in the frame of every page that is sent to the page itself is still one form.
    here = address == re.split("[?#;]", target.page_url, maxsplit=1)[0].split("//", 1)[-1]
    unaddressed = here and not owned.element.get("action", "").partition("#")[0].strip()
    if unaddressed and is_inside(owned.element, "header", "nav", "footer"):
        path = []
    steps = [step for step in path if not looks_random(step)]
    # Without their digits, because a result page may show more rows of the same controls.
    names = {
        label_words(item.name[:200])
        for item in controls
        if item.is_box or item.kind in ("select", "password")
    }
    parts = (target.method, host.removeprefix("www."), steps, sorted(names))
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]
