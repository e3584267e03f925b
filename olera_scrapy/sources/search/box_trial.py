"""Finding out what a form's unknown boxes search, by asking them for values of records that the site has shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from olera_scrapy.domain import Record
from olera_scrapy.forms import Form
from olera_scrapy.harvest.context import Context
from olera_scrapy.planner import Planner, Step
from olera_scrapy.sources.queries import entry_of
from olera_scrapy.sources.search.telling_values import ROLES, Telling, searched_concept, telling_values

# Both are asked before any verdict, as a box may search the name and the creator.
_AT_FIRST = 2


@dataclass(frozen=True)
class Finding:
    concept: str | None
    is_final: bool
    """False if a later pass may know better, as when the detail pages have brought more fields."""


class BoxTrial:
    """Its queries are pages of the ledger like any other: their records are kept, and they outlive a kill."""

    def __init__(self, context: Context, planner: Planner, form: Form, known: Sequence[Record]) -> None:
        self._context, self._planner, self._key = context, planner, form.key
        self._values = telling_values(context.domain, known)
        self._guesses = {box.name: box.concept for box in form.dimensions if box.is_unknown}
        self._has_known_box = any(
            box.concept and not (box.choices or box.is_unknown) for box in form.dimensions
        )
        self._found: dict[str, Finding] = {}
        self._offered: set[Step] = set()

    @property
    def can_ask(self) -> bool:
        return bool(self._values)

    def next_step(self) -> Step | None:
        """None while it waits for an answer, and once there are `findings`."""
        for box in [box for box in self._guesses if box not in self._found]:
            for step in self._advance(box):
                if step not in self._offered:
                    self._offered.add(step)
                    return step
        return None

    def findings(self) -> dict[str, Finding] | None:
        if len(self._found) < len(self._guesses):
            return None
        if self._has_known_box or any(finding.concept for finding in self._found.values()):
            return self._found
        # With nothing better, the guess stays.
        return {box: Finding(self._guesses[box], finding.is_final) for box, finding in self._found.items()}

    def _advance(self, box: str) -> Iterator[Step]:
        """Gives the step whose answer is needed next, or notes the finding."""
        context, concept, refused = self._context, None, False
        answers: list[tuple[Telling, dict[int, Record]]] = []
        for telling in self._values:
            step = Step(self._planner.completed(self._key, {box: telling.value}, telling.record))
            if (result := context.ledger.result(entry_of(step))) is None:
                yield step
                return
            refused |= result.outcome == "error"
            answers.append((telling, self._records(result.listings)))
            is_enough = len(answers) >= min(_AT_FIRST, len(self._values))
            if is_enough and (concept := searched_concept(context.domain, answers)):
                break
        wanted = {role for role in ROLES if context.domain.field_for(role)}
        was_thorough = not refused and wanted <= {telling.field.role for telling in self._values}
        self._found[box] = Finding(concept, bool(concept) or was_thorough or context.job.pass_number > 1)

    def _records(self, keys: Sequence[int]) -> dict[int, Record]:
        listings = self._context.stores.repository.listings(self._context.site, keys=keys) if keys else ()
        stored = {listing.key: listing.values for listing in listings}
        return {key: stored[key] for key in keys if key in stored}
