"""Asking after the listings that a pass has not seen. Where a site caps its results, unseen is not gone."""

from collections import defaultdict
from collections.abc import Iterable

from olera_scrapy.domain.text import as_list, words
from olera_scrapy.forms import Form
from olera_scrapy.harvest.agenda import entry_of
from olera_scrapy.harvest.context import Context
from olera_scrapy.planner import Query, Step
from olera_scrapy.store.ledger import Ledger

# A longer answer costs more requests than the one listing is worth.
MAX_PAGES = 3


class Inquiry:
    """Searches for the longest word of each missing name. It is gone if the whole answer lacks it."""

    def __init__(self, context: Context, ledger: Ledger, forms: Iterable[Form], since: float) -> None:
        self._context, self._ledger, self._since = context, ledger, since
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

    def next_step(self) -> Step | None:
        """Lease the next page to ask for. Call it only when no other page is under way."""
        while self._unasked:
            step, _ = self._read(self._unasked[-1])
            if step and self._ledger.lease(entry_of(step)):
                return step
            self._unasked.pop()
        return None

    def mark_gone(self) -> int:
        stores = self._context.stores
        keys = [key for query, keys in self._missing.items() if self._read(query)[1] for key in keys]
        with stores.database.write() as connection:
            return stores.repository.mark_gone(connection, self._context.site, self._since, keys)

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
