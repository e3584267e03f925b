"""What is known of one search form, and which values may be sent through it together."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from olera_scrapy.domain.model import Domain, Field, Record
from olera_scrapy.domain.text import as_list, fold
from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.planner.steps import Answer, Query, Run, Step, is_round
from olera_scrapy.planner.terms import field_terms

_USUAL_PAGE_SIZE = 20
# The blank query, the wildcards and short words may all be errors on a sound form.
_ERRORS_AT_FIRST = 12
_ERRORS_IN_A_ROW = 30


class FormState:
    def __init__(
        self, key: str, dimensions: Sequence[Dimension], page_size: int | None, domain: Domain
    ) -> None:
        self.key = key
        self.dimensions = {dimension.name: dimension for dimension in dimensions}
        self.runs: dict[Query, Run] = {}
        self.in_flight: set[Step] = set()
        self.dependent_choices: dict[tuple[str, str], tuple[str, ...]] = {}
        self.dropped = False
        self.keeps_query = False
        self.latest: Query | None = None
        self.cap: int | None = None
        """The most records that one query will show."""
        self.false_totals: set[int] = set()
        """Numbers that the site gives for any larger result."""
        self._domain = domain
        self._stated_page_size = page_size
        self._full_page = 0
        self._largest_page = 0
        self.most_shown = 0
        self._largest_total = 0
        self._totals: Counter[int] = Counter()
        self._round_ends: Counter[int] = Counter()
        self._errors = 0
        self._has_answered = False

    @property
    def page_size(self) -> int:
        return self._full_page or max(self._largest_page, self._stated_page_size or _USUAL_PAGE_SIZE)

    @property
    def boxes(self) -> list[Dimension]:
        """The dimensions that take any text."""
        used = (one for one in self.dimensions.values() if not one.is_idle)
        return [one for one in used if not (one.choices or one.bound or one.depends_on)]

    def is_free(self, step: Step) -> bool:
        """Whether a step is neither fetched nor being fetched."""
        run = self.runs.get(step.query)
        return step not in self.in_flight and not (run and (run.ended or run.has(step.number)))

    def total(self, run: Run) -> int | None:
        return None if run.total in self.false_totals else run.total

    def stock(self, root: Run) -> int:
        """What a query for everything counts, or 0. Words that all records hold repeat it, as a ceiling would."""
        is_no_limit = root.cut_short and not is_round(root.total or 0)
        return (root.total if is_no_limit else self.total(root)) or 0

    def is_capped(self, run: Run) -> bool:
        """Whether the query has matches that no page of it will show."""
        total = self.total(run)
        if not run.ended:
            return self.cap is not None and total is not None and total > self.cap
        if run.cut_short or (run.broken and run.shown > 0):
            return True
        return run.shown == self.cap and (total is None or self._largest_total <= run.shown)

    def learn(self, run: Run, answer: Answer) -> None:
        self.latest = run.query
        self._errors = self._errors + 1 if answer.failed else 0
        self._has_answered |= not answer.failed
        if self._errors >= (_ERRORS_IN_A_ROW if self._has_answered else _ERRORS_AT_FIRST):
            self.dropped = True
        if answer.failed:
            return
        self._largest_page = max(self._largest_page, len(answer.records))
        if answer.more and answer.records:
            self._full_page = self._largest_page
        if answer.total is not None and answer.step.number == 1:
            self._learn_total(answer.total)
        self.most_shown = max(self.most_shown, run.shown)
        if self.cap is not None and run.shown > self.cap:
            self.cap = None
        if run.ended and 0 < run.shown == self.most_shown:
            self._round_ends[run.shown] += 1
            repeated = self._round_ends[run.shown] >= (2 if is_round(run.shown) else 3) and run.shown >= 10
            if run.cut_short or (repeated and self._largest_total <= run.shown):
                self.cap = run.shown
                self._full_page = self._largest_page

    def _learn_total(self, total: int) -> None:
        """True totals are seldom equal, so a largest one that keeps coming is a ceiling."""
        self._totals[total] += 1
        self._largest_total = max(self._largest_total, total)
        is_ceiling = self._totals[self._largest_total] >= 3 and self._largest_total >= self.page_size
        self.false_totals = {self._largest_total} if is_ceiling else set()

    def fields(self, dimension: Dimension) -> list[Field]:
        concept = self._domain.concepts.get(dimension.concept or "")
        return [self._domain.fields[name] for name in concept.fields] if concept else []

    def choices(self, dimension: Dimension, values: Mapping[str, str]) -> tuple[str, ...]:
        if dimension.depends_on is None:
            return dimension.choices
        return self.dependent_choices.get((dimension.name, values.get(dimension.depends_on, "")), ())

    def can_add(self, dimension: Dimension, values: Mapping[str, str]) -> bool:
        taken = {self.dimensions[name].control for name in values if name in self.dimensions} - {""}
        has_parent = dimension.depends_on is None or dimension.depends_on in values
        return dimension.name not in values and dimension.control not in taken and has_parent

    def missing(self, values: Mapping[str, str]) -> list[Dimension]:
        """The required dimensions that `values` leaves open."""
        return [
            dimension
            for dimension in self.dimensions.values()
            if dimension.required
            and self.can_add(dimension, values)
            and (dimension.depends_on is None or self.choices(dimension, values))
        ]

    def completed(
        self,
        values: Mapping[str, str],
        record: Record,
        filler: str = "",
        frequency: Callable[[Sequence[Field], str], int] = lambda fields, term: 0,
    ) -> Query:
        """A query with `values` and every required dimension, filled so that `record` matches it.

        Of the record's words the most frequent is taken, since it shuts out the fewest other records.
        """
        filled = dict(values)
        while missing := self.missing(filled):
            dimension = missing[0]
            if dimension.bound:
                value = _widest(dimension)
            elif options := self.values_in(record, dimension, filled):
                value = max(options, key=partial(frequency, self.fields(dimension)))
            else:
                value = next(iter(self.choices(dimension, filled)), filler or self._any_value(dimension))
            filled[dimension.name] = value
        return Query(self.key).narrowed(filled)

    def values_in(self, record: Record, dimension: Dimension, values: Mapping[str, str]) -> list[str]:
        """The values of a dimension that a record matches."""
        fields = self.fields(dimension)
        if not (dimension.choices or dimension.depends_on):
            terms = [term for field in fields for term in field_terms(record, field)]
            return [term for term in terms if len(term) >= dimension.min_length]
        said = {fold(value) for field in fields for value in as_list(record.get(field.name))}
        said.update(term for field in fields if field.kind == "date" for term in field_terms(record, field))
        if not said:
            return []
        labels = dict(zip(dimension.choices, dimension.choice_labels, strict=False))
        choices = self.choices(dimension, values)
        return [choice for choice in choices if fold(choice) in said or fold(labels.get(choice, "")) in said]

    def _any_value(self, dimension: Dimension) -> str:
        concept = self._domain.concepts.get(dimension.concept or "")
        seeds = [seed for seed in (concept.seeds if concept else ()) if len(seed) >= dimension.min_length]
        return seeds[0] if seeds else "%" * max(dimension.min_length, 1)


def _widest(dimension: Dimension) -> str:
    numbers = sorted((choice for choice in dimension.choices if choice.isdecimal()), key=float)
    options = numbers or dimension.choices or ("0", "9999")
    return options[0] if dimension.bound == "from" else options[-1]
