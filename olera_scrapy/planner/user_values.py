"""The values that the user wants asked."""

from collections import deque
from collections.abc import Callable, Iterable

from olera_scrapy.domain.model import Domain
from olera_scrapy.domain.text import fold, squeeze
from olera_scrapy.forms.dimension import Dimension
from olera_scrapy.planner.form_state import FormState
from olera_scrapy.planner.steps import Query, Step


class UserValues:
    """Each value is asked once, in the dimension that suits its concept best, and paged to its end."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._forms: list[FormState] = []
        self.unplaced: list[tuple[str, str]] = []
        self._values: set[str] = set()
        self._all: list[tuple[str, str]] = []
        self._waiting: deque[tuple[str, str]] = deque()
        self._paging: deque[tuple[FormState, Query]] = deque()

    def add_form(self, form: FormState) -> None:
        self._forms.append(form)
        self._waiting.extend(self.unplaced)
        self.unplaced.clear()

    def add(self, concept: str, values: Iterable[str]) -> None:
        wanted = [value for value in dict.fromkeys(map(squeeze, values)) if value]
        self._waiting.extend((concept, value) for value in wanted)
        self._all += ((concept, value) for value in wanted)
        self._values.update(wanted)

    def place_anew(self) -> None:
        """For when a box has turned out to search something else."""
        self._waiting = deque(self._all)
        self.unplaced.clear()

    def includes(self, query: Query) -> bool:
        return any(value in self._values for _, value in query.values)

    def first_page(self, is_open: Callable[[FormState], bool]) -> Step | None:
        passed = []
        found = None
        while self._waiting and found is None:
            pair = self._waiting.popleft()
            placed = self._place(*pair)
            if placed is None:
                self.unplaced.append(pair)
            elif placed[1] in placed[0].runs:
                self._paging.append(placed)
            else:
                passed.append(pair)
                if is_open(placed[0]) and placed[0].is_free(Step(placed[1])):
                    found = Step(placed[1])
        self._waiting.extendleft(reversed(passed))
        return found

    def later_page(self, is_open: Callable[[FormState], bool]) -> Step | None:
        while self._paging and self._paging[0][0].runs[self._paging[0][1]].ended:
            self._paging.popleft()
        steps = ((form, form.runs[query].next_step) for form, query in self._paging if is_open(form))
        return next((step for form, step in steps if form.is_free(step)), None)

    def _place(self, concept: str, value: str) -> tuple[FormState, Query] | None:
        places = [
            (rank, form, dimension, sent)
            for form in self._forms
            if not form.dropped
            for dimension in form.dimensions.values()
            if (rank := self._rank(concept, form, dimension)) and (sent := _as_sent(dimension, value))
        ]
        if not places:
            return None
        _, form, dimension, sent = max(places, key=lambda place: place[0])
        return form, form.completed({dimension.name: sent}, {})

    def _rank(self, name: str, form: FormState, dimension: Dimension) -> int:
        """Its own box, a box that covers its fields, a keyword box; and for keywords, any box for names."""
        if dimension.bound or dimension.depends_on:
            return 0
        if dimension.concept == name:
            return 4
        concept = self._domain.concepts.get(name)
        wanted, searched = (
            set(concept.fields if concept else ()),
            {one.name for one in form.fields(dimension)},
        )
        if wanted and wanted <= searched:
            return 3
        if len(searched) > 1:
            return 2
        return int(self._domain.name_field in wanted & searched)


def _as_sent(dimension: Dimension, value: str) -> str | None:
    if not dimension.choices:
        return value
    names = (*zip(dimension.choices, dimension.choices, strict=True),)
    labels = zip(dimension.choice_labels, dimension.choices, strict=False)
    return next((choice for name, choice in (*names, *labels) if fold(name) == fold(value)), None)
