"""Asking after the listings that a pass has not seen. Where a site caps its results, unseen is not gone."""

from collections import defaultdict
from collections.abc import Iterable

from olera_scrapy.domain.text import as_list, words
from olera_scrapy.forms import Form
from olera_scrapy.harvest.context import Context
from olera_scrapy.planner import Query, Step
from olera_scrapy.sources.search.queries import entry_of

# A longer answer costs more requests than the one listing is worth.
MAX_PAGES = 3


class Inquiry:
    """Searches for the longest word of each missing name. It is gone if the whole answer lacks it."""

    def __init__(self, context: Context, forms: Iterable[Form]) -> None:
        self._ledger, since = context.ledger, context.job.pass_started
        self._missing: dict[Query, list[int]] = defaultdict(list)
        name, concepts = context.domain.name_field, context.domain.concepts
        boxes = [
            (len(concept.fields), form.key, box.name)
            for form in forms
            for box in form.dimensions
            if not box.choices and (concept := concepts.get(box.concept or "")) and name in concept.fields
            if not any(other.required for other in form.dimensions if other is not box)
        ]
        for listing in context.stores.repository.listings(context.site) if boxes else ():
            if listing.seen_at < since and not listing.gone:
                _, form, box = min(boxes)
                if word := max(words(" ".join(as_list(listing.values.get(name)))), key=len, default=""):
                    self._missing[Query(form, ((box, word),))].append(listing.key)
        self._unasked = list(self._missing)
        self._offered: Step | None = None

    def next_step(self) -> Step | None:
        """The next page to ask for. Call it only when no other page is under way."""
        while self._unasked:
            step, _ = self._read(self._unasked[-1])
            if step and step != self._offered:
                self._offered = step
                return step
            self._unasked.pop()
        return None

    def absent(self) -> list[int]:
        """The missing listings whose query has shown its whole answer."""
        return [key for query, keys in self._missing.items() if self._read(query)[1] for key in keys]

    def _read(self, query: Query) -> tuple[Step | None, bool]:
        """The query's first page that is still to be fetched, and whether its whole answer has been seen."""
        shown = 0
        for number in range(1, MAX_PAGES + 1):
            result = self._ledger.result(entry_of(Step(query, number)))
            if result is None:
                return Step(query, number), False
            shown += len(result.listings)
            if not result.more:
                uncapped = number == 1 if result.total is None else result.total <= shown
                return None, uncapped and result.outcome != "error"
        return None, False
