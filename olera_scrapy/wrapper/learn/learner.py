"""Learning an extractor from example records."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from olera_scrapy.domain.model import Record
from olera_scrapy.domain.text import as_list, squeeze
from olera_scrapy.errors import LearnError
from olera_scrapy.html.markup import folded_text
from olera_scrapy.html.preformatted import PRE, source_of
from olera_scrapy.html.rowspans import spanned_cells
from olera_scrapy.page import Page
from olera_scrapy.wrapper.effort import OutOfEffortError, bounded_effort, can_refine
from olera_scrapy.wrapper.extract.extractor import Extractor
from olera_scrapy.wrapper.extract.lists import ListFinder
from olera_scrapy.wrapper.learn.document import Document
from olera_scrapy.wrapper.learn.first_signature import PlacedExample, label_of
from olera_scrapy.wrapper.learn.generalise import generalise
from olera_scrapy.wrapper.learn.improve import PROVEN, improved
from olera_scrapy.wrapper.learn.lists import (
    Trial,
    best_trial,
    in_phase,
    is_group,
    learn_list,
    looks_listed,
)
from olera_scrapy.wrapper.learn.locator import Locator, Occurrences, placements, shifted
from olera_scrapy.wrapper.learn.separators import learn_from_first, with_first_record
from olera_scrapy.wrapper.learn.single_records import comparable, learn_single
from olera_scrapy.wrapper.learn.variants import best_filled, with_any_label
from olera_scrapy.wrapper.signature import Template, check_threshold

MOST_LESSONS = 6

Values = dict[str, list[str]]


@dataclass(frozen=True)
class Example:
    """One record, with its values as the page shows them."""

    values: Mapping[str, str | Sequence[str]]
    page: int = 0
    """Which of the training pages has it."""
    block: tuple[int, int] | None = None
    """Where in that page's `html` the record starts and ends, if the values alone leave it open."""


def learn_extractor(
    pages: Sequence[Page],
    examples: Sequence[Example],
    *,
    base: Extractor | None = None,
    single: bool | None = None,
    threshold: float | None = None,
    strict: bool = True,
) -> Extractor:
    """Learn to extract records like the examples.

    An example that the earlier ones already explain costs next to nothing. One that they do not
    adds its fields to a template, or becomes a template of its own.

    `base` is an extractor to improve. `single` says whether a page holds one record, and `threshold`
    how similar a record must be; both are worked out if not given. Unless `strict`, an example that
    cannot be learned is passed over as long as another one can.
    """
    if not pages:
        raise LearnError("There is no page to learn from. Give at least one.")
    if not examples and base is None:
        raise LearnError("There is no example to learn from. Give the values of one record.")
    check_threshold(threshold)
    lessons = [(example, _values(example, len(pages))) for example in examples]
    if single is None and base and any(len(base.extract(pages[it.page])) > 1 for it in examples):
        # A template for single records would take the place of the list that the page is known to hold.
        single = False
    learners: list[_Learner] = []
    failures = []
    with bounded_effort(sum(len(page.html) for page in pages)):
        for lines, rows in [(base.lines, base.rows)] if base else _ways(pages, *lessons[0]):
            documents = [Document(page, lines=lines, rows=rows) for page in pages]
            learner = _Learner(documents, lessons, single, threshold, lines)
            try:
                learner.study(base, strict)
            except LearnError as error:
                failures.append(error)
                continue
            if rows and not (base or learner.extractor.rows):
                continue
            learners.append(learner)
            if rows or not can_refine():
                break
        if not learners:
            raise failures[-1] if isinstance(failures[-1], OutOfEffortError) else failures[0]
        best = learners[-1]
        with suppress(OutOfEffortError):
            best = (
                max(reversed(learners), key=lambda it: it.merit(it.extractor.templates))
                if learners[1:]
                else best
            )
    return Extractor(best.extractor.templates)


def _ways(pages: Sequence[Page], example: Example, values: Values) -> Iterator[tuple[bool, bool]]:
    """The `lines` and `rows` with which to read the pages."""
    if _is_in_grid(pages[example.page].html, values):
        yield False, True
    # As one long text, a <pre> can use up the work that its lines need.
    if _is_preformatted(pages, example, values):
        yield True, False
    yield False, False


def _is_in_grid(html: str, values: Values) -> bool:
    """Whether the page has cells that span rows, and one row with them has all the values."""
    if not spanned_cells(html):
        return False
    rows = re.split(r"(?i)<tr\b", source_of(html, False, True).html)[1:]
    firsts = [items[0] for items in values.values()]
    return any(all(it in text for it in firsts) for text in (folded_text(row) + row for row in rows))


def _is_preformatted(pages: Sequence[Page], example: Example, values: Values) -> bool:
    texts = (folded_text(pre[1]) for pre in PRE.finditer(pages[example.page].html))
    return any(items[0] in text for text in texts for items in values.values())


def _values(example: Example, pages: int) -> Values:
    if not 0 <= example.page < pages:
        raise LearnError(
            f"An example is on page {example.page}, but the pages are numbered 0 to {pages - 1}."
        )
    cleaned = {name: [*filter(None, map(squeeze, as_list(value)))] for name, value in example.values.items()}
    for name, values in cleaned.items():
        if not name or not values:
            raise LearnError(f"The field {name!r} needs both a name and a value. Give them, or leave it out.")
    if not cleaned:
        raise LearnError("An example has no field. Give the values of one record.")
    return cleaned


@dataclass
class _Learner:
    documents: list[Document]
    lessons: list[tuple[Example, Values]]
    single: bool | None
    threshold: float | None
    lines: bool
    extractor: Extractor = field(default_factory=lambda: Extractor(()))
    _records: dict[int, list[Record]] = field(default_factory=dict)
    _tried: dict[tuple[Template, ...], tuple[Extractor, dict[int, list[Record]]]] = field(
        default_factory=dict
    )
    _locators: dict[int, Locator] = field(default_factory=dict)

    def study(self, base: Extractor | None, strict: bool) -> None:
        if base:
            pages = [document.html for document in self.documents]
            self.adopt([improved(template, pages, self.threshold) for template in base.templates])
        failures, tries = [], 0
        for example, values in self.lessons:
            before = self.extractor.templates
            try:
                if (strict or tries < MOST_LESSONS) and not self.explains(example, values):
                    self.learn(example, values)
                    tries += 1
            except LearnError as error:
                self.adopt(before)
                if strict:
                    raise
                failures.append(error)
        if not self.extractor.templates:
            raise failures[0]

    def merit(self, templates: Sequence[Template]) -> tuple[int, int]:
        """How much of the examples is explained, and how many whole records are found."""
        explained, fields = self.explained(templates), len(self.extractor.fields)
        records = (record for it in self.documents for record in self.extractor.extract(it.page))
        return explained, sum(len(record) == fields for record in records)

    def adopt(self, templates: Sequence[Template]) -> None:
        key = tuple(replace(template, lines=self.lines) for template in templates)
        self.extractor, self._records = self._tried.setdefault(key, (Extractor(key), {}))

    def nearest(self, example: Example, values: Values) -> tuple[Record, list[str]]:
        """The extracted record that is most like the example, and the fields in which it differs."""
        if example.page not in self._records:
            self._records[example.page] = self.extractor.extract(self.documents[example.page].page)
        wanted = {name: set(comparable(items)) for name, items in values.items()}
        differences = (
            (
                record,
                [name for name in values if set(comparable(as_list(record.get(name)))) != wanted[name]],
            )
            for record in self._records[example.page]
        )
        return min(differences, key=lambda pair: len(pair[1]), default=({}, list(values)))

    def explains(self, example: Example, values: Values) -> bool:
        return not self.nearest(example, values)[1]

    def explained(self, templates: Sequence[Template]) -> int:
        self.adopt(templates)
        return sum(len(values) - len(self.nearest(example, values)[1]) for example, values in self.lessons)

    def learn(self, example: Example, values: Values) -> None:
        old = self.extractor.templates
        wrong = self.nearest(example, values)[1]
        occurrences = self._occurrences(example, values)
        document = self.documents[example.page]
        enclosed = document.enclosed(*example.block) if example.block else None
        several = frozenset(name for name, value in example.values.items() if not isinstance(value, str))
        choices = [
            PlacedExample(document, self.documents, self.threshold, targets, enclosed, self._recurs, several)
            for targets in placements(document, occurrences)
        ]
        trial = self._as_list(choices, occurrences)
        trial = trial and best_filled(trial, occurrences)
        options = [self._list_template(trial, example, values)] if trial else []
        unsure = not trial or not trial.is_list or document.tokens[trial.block.first] == "<br>"
        if unsure and not self.single and not self._has_own_labels(choices[0]):
            options += filter(None, [learn_from_first(choices[0])])
        if not options:
            truths = {it.page: known for it, known in self.lessons if it.page != example.page}
            placed = replace(choices[0], enclosed=None, single=True, is_constant=self._on_other_pages)
            lacking = {name: occurrences[name] for name in wrong}
            new = learn_single(placed, lacking, truths)
            self.adopt(max([[*old, *new], [*new, *old]], key=self.explained) if old else new)
            return
        template = max(options, key=lambda it: self.merit([it])) if len(options) > 1 else options[0]
        self.adopt([template])
        if len(self.nearest(example, values)[1]) == len(values) and not self._records[example.page]:
            self.adopt(old)
            raise LearnError(
                "The example's values are on the page, but do not form a record that can be found again. "
                "Take them all from one record, or enclose it with --enclose."
            )
        if old:
            self._combine(old, template)

    def _combine(self, old: Sequence[Template], new: Template) -> None:
        """Take in a further template. An example that lacks a field must not cost the others theirs."""
        before = self._fills(old)
        options = [
            option
            for option in self._combinations(old, new)
            if all(
                2 * now > before[name] for name, now in self._fills(option, before).items() if name in before
            )
        ]
        self.adopt(max(options or [[*old, new]], key=self.explained))

    def _fills(self, templates: Sequence[Template], names: Iterable[str] = ()) -> dict[str, int]:
        """In how many records of the training pages each of these fields is, or else each that is in any."""
        self.adopt(templates)
        records = (record for it in self.documents for record in self.extractor.extract(it.page))
        fills = Counter(name for record in records for name in record)
        return {name: fills[name] for name in names or fills}

    def _list_template(self, trial: Trial, example: Example, values: Values) -> Template:
        template = learn_list(trial)
        self.adopt([template])
        if trial.block.last - trial.block.first < 500 and can_refine() and not self.explains(example, values):
            plain = replace(trial, example=replace(trial.example, repeats=False))
            other = learn_list(plain)
            template = max(template, other, key=lambda it: self.explained([it]))
        template = with_any_label(template, self.documents) if can_refine() else template
        return with_first_record(template, self.documents)

    def _combinations(self, old: Sequence[Template], new: Template) -> list[list[Template]]:
        """Ways to take in a further template, the simplest first."""
        options = []
        for index, template in enumerate(old):
            if not (template.single or template.plain) and self._overlap(template, new):
                rest = [*old[:index], *old[index + 1 :]]
                for kept, added in ((template, new), (new, template)):
                    merged = generalise(kept.signature, [added.signature], proven=PROVEN, listed=True)
                    options.append([*rest, replace(kept, signature=merged)])
        return [*options, [new, *old], [*old, new]]

    def _overlap(self, one: Template, other: Template) -> bool:
        """Whether two templates find mostly the same records."""
        finders = [ListFinder(template) for template in (one, other)]
        ours, theirs = (
            {(id(page), match.start) for page in self.documents for match in finder.find(page.html)}
            for finder in finders
        )
        return 2 * len(ours & theirs) > len(ours | theirs)

    def _occurrences(self, example: Example, values: Values) -> Occurrences:
        document = self.documents[example.page]
        if example.page not in self._locators:
            self._locators[example.page] = Locator(document)
        occurrences = self._locators[example.page].occurrences(values)
        if example.block is None:
            return occurrences
        first, last = document.enclosed(*example.block)
        for name, items in occurrences.items():
            items[:] = [[it for it in found if first <= it.first and it.last <= last] for found in items]
            if not all(items):
                raise LearnError(
                    f"The field {name!r} is on the page, but outside the enclosed block. Enclose more."
                )
        return occurrences

    def _as_list(self, choices: Sequence[PlacedExample], occurrences: Occurrences) -> Trial | None:
        """The example as a record of a list, unless it is the subject of its page."""
        trial = None if self.single else best_trial(choices)
        if trial is None:
            return None
        if trial.block.span or not trial.is_list:
            others = [
                replace(trial.example, targets=it) for it in shifted(occurrences, trial.example.targets)
            ]
            near = [
                it
                for it in others
                if it.last - it.first < 4 * (trial.example.last - trial.example.first) + 40
            ]
            trial = in_phase(trial, near)
        if (
            self.single is False
            or is_group(trial.example)
            or trial.is_many_alike
            or (trial.is_list and not self._has_own_labels(trial.example))
        ):
            return trial
        if (
            trial.is_list
            or len(self.documents) > 1
            or (trial.block.span > 2 and self._has_own_labels(trial.example))
        ):
            return None
        return trial if looks_listed(trial) else None

    def _has_own_labels(self, placed: PlacedExample) -> bool:
        """Whether the values have labels that nothing else on the page has, as in a table of facts."""
        placed = replace(placed, is_constant=self._on_other_pages, single=len(self.documents) > 1)
        document = placed.document
        heads = {target.name: target for target in reversed(placed.targets)}
        labels = [label_of(placed, target.first, name) for name, target in heads.items()]
        own = [it for it in labels if it is not None and document.text_counts[document.texts[it]] == 1]
        if len(labels) > 1 or not own:
            return 2 * len(set(own)) > len(labels)
        # The label of a lone value must be beside it: a heading above the list is none.
        return document.tokens[document.tree.common(own[0], placed.last)] in ("<tr>", "<li>", "<dl>", "<p>")

    def _recurs(self, text: str) -> bool:
        return sum(document.text_counts[text] for document in self.documents) > 2

    def _on_other_pages(self, text: str) -> bool:
        return (
            len(self.documents) == 1 or sum(text in document.text_counts for document in self.documents) > 1
        )
