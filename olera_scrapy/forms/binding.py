"""From a form's questions to the planner's dimensions, and from a query back to the controls."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from olera_scrapy.domain.labels import KEYWORD, LabelMatcher
from olera_scrapy.forms.controls import Option
from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.forms.questions import SCOPE, Question, page_sizes, scope_of
from olera_scrapy.forms.words import mentions, says

Changes = dict[int, tuple[str, ...]]
_MOST_UNKNOWN = 12
_LEAST = re.compile(r"\{(\d{1,2}),\d*\}\$?$")


@dataclass(frozen=True)
class Binding:
    dimension: Dimension
    question: Question
    also: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """The choices of scope and operator that go with the value."""

    def changes(self, value: str) -> Changes:
        control = self.question.control
        takes_date = control.kind == "date" or "datepicker" in control.get("class")
        if takes_date and len(value) == 4 and value.isdecimal():
            value += "-12-31" if self.dimension.bound == "to" else "-01-01"
        return {**self.also, **self.question.choose(value)}


def pair_scopes(questions: Sequence[Question]) -> dict[int, int]:
    """For the number of each box that has a scope select, the number of that select."""
    scopes = [number for number, question in enumerate(questions) if question.purpose == SCOPE]

    def beside(scope: int, step: int) -> int | None:
        for number in range(scope + step, scope + 4 * step, step):
            if not 0 <= number < len(questions) or questions[number].purpose == SCOPE:
                break
            if questions[number].is_box and questions[number].purpose == "filter":
                return number
        return None

    def fit(pairs: dict[int, int]) -> tuple[int, ...]:
        unlabelled = sum(questions[box].concept in (None, KEYWORD) for box in pairs)
        spans = [questions[min(pair) + 1 : max(pair) + 1] for pair in pairs.items()]
        shared_ancestors = sum(min(question.shared_ancestors for question in span) for span in spans)
        return len(pairs), unlabelled, shared_ancestors, -sum(map(len, spans))

    # A form puts all its selects on the same side of their boxes.
    sides = [{box: at for at in scopes if (box := beside(at, step)) is not None} for step in (1, -1)]
    return max(sides, key=fit)


def with_keywords(
    questions: Sequence[Question], matcher: LabelMatcher, told: Mapping[str, str]
) -> list[Question]:
    """In a search form, a box with a scope is a keyword box; so is the first box, if none is understood."""
    general = set(pair_scopes(questions))
    boxes = [number for number, item in enumerate(questions) if item.is_box and item.purpose == "filter"]
    unknown = [number for number in boxes if not questions[number].concept]
    general.update(number for number in unknown if _is_plain_search(questions[number]))
    if not general and unknown == boxes:
        general = set(boxes[:1])
    if KEYWORD not in matcher.domain.concepts:
        general = set()
    return [
        replace(question, concept=KEYWORD, bound=None)
        if number in general and question.name not in told
        else question
        for number, question in enumerate(questions)
    ]


def _is_plain_search(box: Question) -> bool:
    return box.control.kind == "search" or (not box.texts and says("query_names", box.name))


def unknown_boxes(understood: Sequence[Question], guessed: Sequence[Question]) -> set[int]:
    """The numbers of the boxes that are worth trying. `guessed` is what `with_keywords` made of the questions."""
    boxes = [number for number, item in enumerate(understood) if item.is_box and item.purpose == "filter"]
    # What a required box is filled with would decide every answer.
    if any(understood[number].is_required for number in boxes):
        return set()
    scoped = pair_scopes(understood)
    unknown = [number for number in boxes if number not in scoped and _may_take_words(understood[number])]
    # A form's only box is asked everything in any case.
    return set(unknown[:_MOST_UNKNOWN]) if any(not guessed[number].concept for number in unknown) else set()


def _may_take_words(box: Question) -> bool:
    control = box.control
    if box.concept or not box.name or control.kind != "text" or _is_plain_search(box):
        return False
    is_trap = control.get("tabindex") == "-1" or control.get("aria-hidden") == "true"
    room = control.get("maxlength").strip()
    is_numeric = control.get("inputmode") == "decimal" or (room.isdecimal() and len(room) == 1)
    is_understood = any(mentions("other", text) for text in (box.label, box.code_name)) or any(
        says(name, box.label) for name in ("from", "to", "operator")
    )
    return not (is_trap or is_numeric or is_understood or control.value.isdecimal())


def bind(
    questions: Sequence[Question], matcher: LabelMatcher, unknown: Collection[int] = ()
) -> list[Binding]:
    pairs = pair_scopes(questions)
    scoped = _scoped_bindings(questions, pairs, matcher)
    bindings = []
    for number, question in enumerate(questions):
        if not question.name or question.purpose != "filter":
            continue
        if number in pairs:
            bindings += scoped.get(number, [])
        elif not question.is_box:
            if len(question.options) != 1 or not real_options(question):
                bindings.append(Binding(_finite(question), question))
        elif question.concept or number in unknown:
            dimension = replace(
                _free(question, question.name, question.concept), is_unknown=number in unknown
            )
            bindings.append(Binding(dimension, question))
    names: dict[str, int] = {}
    for number, binding in enumerate(bindings):
        name = binding.dimension.name
        names[name] = names.get(name, 0) + 1
        if names[name] > 1:
            bindings[number] = replace(
                binding, dimension=replace(binding.dimension, name=f"{name}#{names[name]}")
            )
    return bindings


def _scoped_bindings(
    questions: Sequence[Question], pairs: Mapping[int, int], matcher: LabelMatcher
) -> dict[int, list[Binding]]:
    """Each concept is asked in one row only: a row of its own while there are enough, else the first."""
    offers: dict[str, dict[int, Option]] = {}
    for box, scope in sorted(pairs.items()):
        options = [option for option in questions[scope].options if not option.disabled]
        matches = [(match, option) for option in options if (match := scope_of(option, matcher))]
        for match, option in sorted(matches, key=lambda item: -item[0].score):
            offers.setdefault(match.name, {}).setdefault(box, option)
    bindings: dict[int, list[Binding]] = {}
    for concept in sorted(offers, key=lambda name: (name != KEYWORD, [*matcher.domain.concepts].index(name))):
        rows = offers[concept]
        box = next((row for row in rows if row not in bindings), min(rows))
        question, scope = questions[box], pairs[box]
        also = questions[scope].choose(rows[box].value)
        for between in questions[min(box, scope) + 1 : max(box, scope)]:
            if loose := next((item for item in between.options if says("contains", item.label)), None):
                also |= between.choose(loose.value)
        dimension = _free(question, f"{SCOPE}:{concept}", concept)
        shared = f"{question.name}@{sorted(pairs).index(box)}"
        bindings.setdefault(box, []).append(
            Binding(replace(dimension, control=shared, required=False), question, also)
        )
    return bindings


def _free(question: Question, name: str, concept: str | None) -> Dimension:
    stated = question.control.get("minlength").strip()
    patterned = _LEAST.search(question.control.get("pattern")[-12:])
    least = int(stated) if stated.isdecimal() and len(stated) < 4 else int(patterned[1]) if patterned else 0
    return Dimension(name, concept, required=question.is_required, bound=question.bound, min_length=least)


def any_option(question: Question) -> Option | None:
    """The choice that does not narrow the search."""
    worded = (item for item in question.options if says("any", item.label))
    begun = (
        item
        for item in question.options[:1]
        if mentions("any", item.label[:25])
        or not any(map(str.isalnum, item.label or item.value))
        or says("any", item.value)
        or (
            item.value in ("0", "-1", "*", "%")
            and not any(other.value.isdecimal() for other in question.options[1:])
        )
    )
    blank = (item for item in question.options if not item.value.strip())
    return next(worded, None) or next(begun, None) or next(blank, None)


def real_options(question: Question) -> list[Option]:
    unrestricted = any_option(question)
    options = (item for item in question.options if item is not unrestricted and not item.disabled)
    return list({item.value: item for item in options if item.value.strip()}.values())


def _can_be_empty(question: Question) -> bool:
    control = question.control
    return control.kind == "checkbox" or "multiple" in control.attributes


def _finite(question: Question) -> Dimension:
    options = real_options(question)
    # Without a concept it may be a mere preference, whose default is as good as any other choice.
    always_sent = (
        bool(question.concept)
        and any(item.selected for item in question.options)
        and not _can_be_empty(question)
    )
    return Dimension(
        question.name,
        question.concept,
        tuple(option.value for option in options),
        tuple(option.label for option in options),
        required=question.is_required or (always_sent and any_option(question) is None),
        bound=question.bound,
    )


def blank_changes(questions: Sequence[Question]) -> Changes:
    """Undoes the query that a result page shows in its form, and asks for the largest page."""
    changes: Changes = {}
    for question in questions:
        if question.control.disabled or question.purpose == "none":
            continue
        if question.is_box:
            changes |= question.choose("")
        elif question.purpose == "page":
            changes |= question.choose(question.options[0].value)
        elif question.purpose == "size":
            sizes = page_sizes(question)
            changes |= question.choose(sizes[max(sizes)])
        elif question.purpose == "filter":
            unrestricted = any_option(question)
            chosen = [option for option in question.options if option.selected]
            if chosen and unrestricted:
                changes |= question.choose(None if unrestricted.disabled else unrestricted.value)
            elif len(chosen) == 1 and question.concept and "multiple" in question.control.attributes:
                changes |= question.choose(None)
    return changes
