"""What a form asks: its boxes and finite fields, each with its label and what it is for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from lxml.html import HtmlElement

from olera_scrapy.domain.labels import KEYWORD, LabelMatcher, Match, label_words
from olera_scrapy.forms.controls import Control, Option
from olera_scrapy.forms.labelling import Labeller
from olera_scrapy.forms.words import mentions, pattern, says, spaced
from olera_scrapy.html.text import is_hidden

SCOPE = "scope"
_NUMBER = re.compile(r"\d{1,5}")
_SAMPLED_OPTIONS = 60


@dataclass(frozen=True)
class Question:
    """A box, a select, or the radio buttons or check boxes that share a name."""

    positions: tuple[int, ...]
    control: Control
    texts: tuple[str, ...]
    """What may label it, surest first."""
    options: tuple[Option, ...] = ()
    concept: str | None = None
    purpose: str = "filter"
    """Or "scope", "operator", "sort", "size", "page", "personal", "spare" (sent empty), "none" (left alone)."""
    bound: str | None = None
    shared_ancestors: int = 0
    """With the question before it."""

    @property
    def name(self) -> str:
        return self.control.name

    @property
    def is_box(self) -> bool:
        return self.control.is_box

    @property
    def label(self) -> str:
        return self.texts[0] if self.texts else self.name

    @property
    def is_required(self) -> bool:
        attributes = self.control.attributes
        starred = self.label.rstrip(" :").endswith("*") or self.label.startswith("*")
        return "required" in attributes or attributes.get("aria-required") == "true" or starred

    @property
    def code_name(self) -> str:
        """Its name without the path that frameworks put before it."""
        name = self.name or self.control.get("id")
        return name.rpartition("$")[2] if name.count("$") > 1 else name

    def choose(self, value: str | None) -> dict[int, tuple[str, ...]]:
        """What its controls send when it is given this value, or none."""
        if self.control.kind not in ("radio", "checkbox"):
            return {self.positions[0]: () if value is None else (value,)}
        pairs = list(zip(self.positions, self.options, strict=True))
        chosen = next((position for position, option in pairs if option.value == value), None)
        return {position: (option.value,) if position == chosen else () for position, option in pairs}


def read_questions(
    elements: Sequence[HtmlElement], controls: Sequence[Control], labeller: Labeller
) -> list[Question]:
    questions: list[Question] = []
    groups: dict[str, list[int]] = {}
    for position, (element, control) in enumerate(zip(elements, controls, strict=True)):
        if control.kind in ("radio", "checkbox"):
            if control.name and not control.disabled:
                groups.setdefault(control.name, []).append(position)
        elif control.kind == "select":
            # Scripts swap a select for hidden twins of the same name.
            twin = is_hidden(element) and bool(questions) and questions[-1].name == control.name
            texts = tuple(labeller.texts(element))
            questions.append(
                Question((position,), control, texts, control.options, None, "none" if twin else "filter")
            )
        elif control.is_box:
            # A hidden box is a trap for robots, or a script's scratch space.
            fixed = control.disabled or "readonly" in control.attributes
            unseen = is_hidden(element) and not mentions("search", control.get("name", "id", "type"))
            purpose = "none" if fixed or unseen else "filter"
            questions.append(Question((position,), control, tuple(labeller.texts(element)), purpose=purpose))
    for positions in groups.values():
        options = tuple(
            Option(controls[at].value, labeller.choice_text(elements[at]), controls[at].checked)
            for at in positions
        )
        label = labeller.group_text(elements[positions[0]]) if len(options) > 1 else options[0].label
        questions.append(Question(tuple(positions), controls[positions[0]], (label,) * bool(label), options))
    questions.sort(key=lambda question: question.positions[0])
    lineages = [set(elements[question.positions[0]].iterancestors()) for question in questions]
    return [
        replace(question, shared_ancestors=len(own & before))
        for question, own, before in zip(questions, lineages, [set(), *lineages], strict=False)
    ]


def understand(
    questions: Sequence[Question], matcher: LabelMatcher, told: Mapping[str, str]
) -> list[Question]:
    """Gives each question its purpose and concept. `told` overrides them by control name."""
    has_box = any(question.is_box for question in questions)
    understood = [
        _as_told(question, told[question.name])
        if question.name in told
        else _box(question, matcher)
        if question.is_box
        else _finite(question, matcher, has_box)
        for question in questions
    ]
    return _with_pairs(understood, matcher, told)


def _as_told(question: Question, concept: str) -> Question:
    if concept == "none":
        return replace(question, purpose="none")
    return replace(question, concept=concept, purpose=SCOPE if concept == SCOPE else "filter")


def _box(question: Question, matcher: LabelMatcher) -> Question:
    control = question.control
    if question.purpose == "none":
        return question
    words = (*question.texts[:2], question.code_name)
    searches = control.kind == "search" or says("query_names", question.name)
    if control.kind in ("email", "tel") or (not searches and any(map(_is_personal, (*words, control.value)))):
        return replace(question, purpose="personal")
    concept = _concept(question, matcher)
    if control.value.isdecimal() and concept in (None, KEYWORD) and mentions("page_size", question.name):
        return replace(question, purpose="none")
    if _excludes(question):
        return replace(question, purpose="spare")
    return replace(question, concept=concept)


def _excludes(question: Question) -> bool:
    """Only as the opening word: "ISBN without hyphens" excludes nothing."""
    return any(pattern("excludes").match(spaced(text)) for text in (question.label, question.code_name))


def _is_personal(text: str) -> bool:
    return ("@" in text.strip("@") or mentions("personal", text)) and not mentions("search", text)


def _concept(question: Question, matcher: LabelMatcher) -> str | None:
    general = None
    for text in question.texts:
        match = matcher.concept(text)
        # "Author or editor" scores as a known label does; "Publisher's country" does not.
        if mentions("other", text) and len(label_words(text)) <= 4 and not (match and match.score > 0.85):
            return general
        if match and match.name != KEYWORD:
            return match.name
        # A bare "Search:" may yet be followed by "Name of the author".
        if match and (match.score < 1 or not mentions("search", text)):
            return KEYWORD
        general = KEYWORD if match else general
    if general or mentions("other", question.code_name):
        return general
    names = (question.code_name, question.control.get("id").rpartition("_")[2])
    return next((match.name for match in map(matcher.concept, names) if match), None)


def _finite(question: Question, matcher: LabelMatcher, has_box: bool) -> Question:
    labels = [option.label or option.value for option in question.options[:_SAMPLED_OPTIONS]]
    words = (question.label[:40], question.code_name, question.control.get("id"))
    if question.purpose == "none" or (len(labels) == 1 and question.control.kind != "select"):
        return replace(question, purpose="none")
    if counts_pages(question.control, question.texts):
        return replace(question, purpose="page")
    if says("date_part", question.label) or mentions(
        "date_part", " ".join(label_words(question.code_name)[-1:])
    ):
        return replace(question, purpose="none")
    if any(mentions("sort", text) for text in words) or sum(mentions("sort", text) for text in labels) > 1:
        return replace(question, purpose="sort")
    if 2 * sum(says("operator", text) for text in labels) > len(labels) or any(
        says("contains", text) for text in labels
    ):
        return replace(question, purpose="operator")
    if (
        has_box
        and question.control.kind != "checkbox"
        and _is_scope(question.options[:_SAMPLED_OPTIONS], matcher)
    ):
        return replace(question, purpose=SCOPE, concept=SCOPE)
    if _excludes(question):
        return replace(question, purpose="none")
    concept = _concept(question, matcher)
    if concept in (None, KEYWORD):
        if len(page_sizes(question)) >= max(2, len(labels) - 1) and any(
            mentions("page_size", text) for text in (*words, labels[0])
        ):
            return replace(question, purpose="size")
        concept = None
    return replace(question, concept=_concept_of_choices(labels, matcher) or concept)


def counts_pages(control: Control, texts: Sequence[str]) -> bool:
    """Whether it is a drop-down of page numbers: 1, 2, 3 or 1-20, 21-40, with a name or label that says so."""
    labels = [option.label for option in control.options[:_SAMPLED_OPTIONS]]
    numbers = [
        [int(number) for number in _NUMBER.findall(label)] for label in labels if _NUMBER.search(label)
    ]
    if len(numbers) < max(2, len(labels) - 1):
        return False
    counts = all(after[0] == at[0] + 1 for at, after in pairwise(numbers))
    ranges = all(len(at) > 1 and after[0] == at[1] + 1 for at, after in pairwise(numbers))
    names = (control.name.rpartition("$")[2], control.get("id"), control.get("class"))
    worded = (*names, *texts[:1], labels[-1], control.options[-1].value)
    is_named = any(mentions("page_word", text) for text in worded) or says("page_number", names[0])
    return (counts and is_named) or (ranges and (is_named or says("position", names[0])))


def page_sizes(question: Question) -> dict[int, str]:
    """The numbers that a finite field offers, and the value of each."""
    found = [(_NUMBER.search(option.label), option) for option in question.options if not option.disabled]
    wordings = {_NUMBER.sub("", option.label) for number, option in found if number}
    return {int(number[0]): option.value for number, option in found if number and len(wordings) == 1}


def scope_of(option: Option, matcher: LabelMatcher) -> Match | None:
    """What a box searches under this choice of its scope select."""
    match = matcher.concept(option.label)
    if match or mentions("other", option.label):
        return match
    # In a language that is not known, the value may still be English.
    if (match := matcher.concept(option.value)) and match.score == 1:
        return Match(match.name, 0.75)
    everywhere = says("any", option.label) or says("any", option.value)
    unnamed = not option.value and option.label[:1].isalpha() and not mentions("any", option.label)
    return Match(KEYWORD, 0.7) if (everywhere or unnamed) and KEYWORD in matcher.domain.concepts else None


def _is_scope(options: Sequence[Option], matcher: LabelMatcher) -> bool:
    matches = [match for option in options if (match := scope_of(option, matcher))]
    named = {match.name for match in matches if match.score >= 0.7}
    domain = matcher.domain
    central = {domain.field_for(role) for role in ("name", "creator", "identifier")}
    # A list of departments also holds a "Languages" or a "Series", but never a title or an author.
    naming = [name for name in named - {KEYWORD} if central & set(domain.concepts[name].fields)]
    return len(naming) >= 2 or (bool(naming) and len(named) >= 2 and 4 * len(matches) >= len(options))


def _concept_of_choices(labels: Sequence[str], matcher: LabelMatcher) -> str | None:
    """Some finite fields have no label but their choices: "All languages", or "Paperback" and "E-book"."""
    if labels and mentions("any", labels[0]):
        match = matcher.concept(labels[0])
        if match and match.name != KEYWORD:
            return match.name
    offered = {"".join(label_words(label)) for label in labels}
    for concept in matcher.domain.concepts.values():
        if len(concept.fields) == 1:
            hints = matcher.domain.fields[concept.fields[0]].hints
            # The hints of a publisher ("books", "media") are parts of names, not whole values.
            whole = offered & {"".join(label_words(hint)) for hint in hints} - {*concept.seeds}
            if len(whole) >= 2 and not concept.seeds:
                return concept.name
    return None


def _with_pairs(questions: list[Question], matcher: LabelMatcher, told: Mapping[str, str]) -> list[Question]:
    """Two fields under one label: the ends of "Year from ... to ...", or two subjects."""
    paired = list(questions)
    filters = [number for number, question in enumerate(questions) if question.purpose == "filter"]
    for number in filters:
        if _is_ordered(paired[number].concept, matcher):
            paired[number] = replace(paired[number], bound=_bound(paired[number]))
    for left, right in pairwise(filters):
        first, second = paired[left], paired[right]
        if first.is_box != second.is_box or (second.name in told and second.concept != first.concept):
            continue
        if _is_ordered(first.concept, matcher) and _closes_range(first, second):
            paired[left] = replace(first, bound="from")
            paired[right] = replace(second, concept=first.concept, bound="to")
        elif first.concept and first.is_box and _repeats(first, second):
            paired[right] = replace(second, concept=first.concept, purpose="spare")
    return paired


def _is_ordered(concept: str | None, matcher: LabelMatcher) -> bool:
    known = matcher.domain.concepts.get(concept or "")
    kinds = {matcher.domain.fields[name].kind for name in known.fields} if known else set()
    return bool(kinds) and kinds <= {"date", "price", "count", "decimal"}


def _bound(question: Question) -> str | None:
    words = label_words(question.label) if question.texts else ()
    # In "Année de publication" the "de" is no bound, so only the ends of a label count.
    for text in (" ".join(words[:1] + words[-1:]), question.code_name if len(question.name) > 2 else ""):
        if bounds := [bound for bound in ("from", "to") if mentions(bound, text)]:
            return bounds[0]
    return None


def _closes_range(first: Question, second: Question) -> bool:
    if first.bound == "to" or (second.bound == "from" and first.bound is None):
        return False
    if second.concept is not None:
        return second.concept == first.concept
    text = second.texts[0] if second.texts else ""
    joins = says("operator", text) or (len(label_words(text)) <= 2 and mentions("to", text))
    return (joins or not label_words(text)) and not mentions("other", second.code_name)


def _repeats(first: Question, second: Question) -> bool:
    unlabelled = not second.texts or says("operator", second.label)
    return second.concept is None and unlabelled and first.name[:-1] == second.name[:-1] != ""
