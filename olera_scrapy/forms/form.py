"""A form, understood: what it asks, and the request for a query."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from olera_scrapy.errors import InputError
from olera_scrapy.forms.binding import Binding, Changes, blank_changes
from olera_scrapy.forms.buttons import Button
from olera_scrapy.forms.controls import Control
from olera_scrapy.forms.dependent import Dependence
from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.forms.questions import Question, page_sizes
from olera_scrapy.forms.submission import FormTarget, Submission, submit
from olera_scrapy.forms.verdict import LoginControls
from olera_scrapy.forms.vetoes import ASKS_NOTHING
from olera_scrapy.forms.words import mentions


@dataclass(frozen=True, eq=False, repr=False)
class Form:
    """Made by `find_forms`. It holds no part of the page's tree, so keeping it keeps no page alive."""

    index: int
    key: str
    """The same for the same form on any page, whatever its tokens and prefilled values."""
    is_search: bool
    reasons: tuple[str, ...]
    controls: tuple[Control, ...]
    _target: FormTarget
    needs_browser: bool = False
    chance: float = 0
    """That it is a search form: 0 after a veto, and 1 if the site's rule says so."""
    _questions: tuple[Question, ...] = ()
    _bindings: Mapping[str, Binding] = field(default_factory=dict)
    _dependences: Mapping[str, Dependence] = field(default_factory=dict)
    _button: Button | None = None
    _login: LoginControls | None = None
    _fixed: Mapping[str, str] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Form {self.index}: {self.method} {self.action}, is_search={self.is_search}>"

    @property
    def action(self) -> str:
        return self._target.action

    @property
    def method(self) -> str:
        return self._target.method

    @property
    def concepts(self) -> dict[str, str]:
        """By control name. Controls that match no concept are left out."""
        concepts: dict[str, str] = {}
        for question in self._questions:
            if question.name and question.concept:
                concepts.setdefault(question.name, question.concept)
        return concepts

    @property
    def labels(self) -> dict[str, str]:
        """By control name. Controls that have no label but their name are left out."""
        labels: dict[str, str] = {}
        for question in self._questions:
            if question.name and question.texts:
                labels.setdefault(question.name, question.label)
        return labels

    @property
    def dimensions(self) -> tuple[Dimension, ...]:
        return tuple(binding.dimension for binding in self._bindings.values())

    @property
    def page_sizes(self) -> tuple[int, ...]:
        """The numbers of results a page that it offers. `submission` takes the largest."""
        sizes = (page_sizes(question) for question in self._questions if question.purpose == "size")
        return tuple(sorted(next(sizes, ())))

    @property
    def is_login(self) -> bool:
        return self._login is not None

    @property
    def is_bare_search(self) -> bool:
        """Whether it is a search button with no field yet, as where a script adds filters. It may list all."""
        searches = self._button is not None and self._button.searches
        return searches and self.method == "GET" and self.reasons == (ASKS_NOTHING,)

    @property
    def has_token(self) -> bool:
        """Whether it carries something that may expire, so that the form must then be fetched anew."""
        return ";jsessionid=" in self.action.lower() or any(
            control.kind == "hidden" and (mentions("token", control.name) or looks_random(control.value))
            for control in self.controls
        )

    def with_findings(self, found: Mapping[str, str | None]) -> "Form":
        """With the concepts that its unknown boxes have proved to search, or None where they proved idle."""
        bindings, questions = dict(self._bindings), list(self._questions)
        for name, concept in found.items():
            if (binding := bindings.get(name)) and binding.dimension.is_unknown:
                dimension = replace(binding.dimension, concept=concept, is_unknown=False, is_idle=not concept)
                question = questions[questions.index(binding.question)] = replace(
                    binding.question, concept=concept
                )
                bindings[name] = replace(binding, dimension=dimension, question=question)
        return replace(self, _bindings=bindings, _questions=tuple(questions))

    def submission(self, values: Mapping[str, str]) -> Submission:
        """The request for a query, whose keys are dimension names. `{}` is the blank query."""
        if not self.is_search:
            raise InputError(
                f"Form {self.index} is no search form ({self.reasons[0]}), so it is not sent. "
                "If it is one, say so with a form hint in the site's rule."
            )
        return self._send(self._changes(values), self._button, self._fixed)

    def refresh(self, values: Mapping[str, str]) -> Submission | None:
        """The postback that fills a dependent field's choices, if this page lacks them for `values`.

        Its answer holds this form again, with the same key: ask that one.
        """
        for name, dependence in self._dependences.items():
            parent = dependence.parent.dimension.name
            if dependence.postback is None or parent not in values:
                continue
            if values[parent] not in dependence.choices:
                # A server that checks its choices refuses one that it has not offered yet.
                waiting = {name}
                for later, other in self._dependences.items():
                    waiting |= {later} if other.parent.dimension.name in waiting else set()
                known = {key: value for key, value in values.items() if key not in waiting}
                return self._send(self._changes(known), None, {**self._fixed, **dependence.postback})
        return None

    def choices_for(self, dimension: str, parent_value: str) -> tuple[str, ...] | None:
        """A dependent dimension's choices, or None if only a `refresh` can tell."""
        dependence = self._dependences.get(dimension)
        if dependence is None:
            return self._binding(dimension).dimension.choices
        return dependence.choices.get(parent_value, () if dependence.postback is None else None)

    def sign_in(self, user: str, password: str) -> Submission:
        if self._login is None:
            raise InputError(f"Form {self.index} is no login form. Start at a page that has one.")
        changes: Changes = {self._login.password: (password,)}
        if self._login.user is not None:
            changes[self._login.user] = (user,)
        request = self._send(changes, self._login.button, self._fixed)
        if request.method != "POST":
            raise InputError(
                f"The login form at {self.action} would put the password in the URL, and so in logs. "
                "Start at a page whose login form is sent by POST."
            )
        return request

    def _binding(self, name: str) -> Binding:
        if name not in self._bindings:
            known = ", ".join(self._bindings) or "none"
            raise InputError(f"Form {self.index} has no dimension {name!r}. It has: {known}.")
        return self._bindings[name]

    def _changes(self, values: Mapping[str, str]) -> Changes:
        changes = blank_changes(self._questions)
        boxes: dict[tuple[int, ...], str] = {}
        for name, value in values.items():
            binding = self._binding(name)
            if (other := boxes.setdefault(binding.question.positions, name)) != name:
                raise InputError(f"{other!r} and {name!r} share one box. Ask for one of them at a time.")
            changes |= binding.changes(value)
        return changes

    def _send(self, changes: Changes, button: Button | None, extra: Mapping[str, str]) -> Submission:
        pressed = button.position if button and button.submits else None
        return submit(
            self._target, self.controls, changes, pressed, {**extra, **(button.postback if button else {})}
        )


def looks_random(text: str) -> bool:
    plain = len(text) >= 16 and text.isascii() and not any(mark in text for mark in (" ", "://", "%2F"))
    return plain and sum(map(str.isdigit, text[:64])) >= 3 and any(map(str.isalpha, text)) and text[0] != "/"
