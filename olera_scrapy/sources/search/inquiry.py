"""Asking after the listings that a pass has not seen. Where a site caps its results, unseen is not gone."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from heapq import nlargest
from itertools import islice

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import as_list, words
from olera_scrapy.forms import Form
from olera_scrapy.harvest.context import Context
from olera_scrapy.planner import Query, Step
from olera_scrapy.sources.search.queries import entry_of

# A longer answer costs more requests than the one listing is worth.
MAX_PAGES = 3
SAMPLED = 500


class NameQueries:
    """Queries for one word of a record's name, in the box that searches least besides."""

    def __init__(self, domain: Domain, forms: Iterable[Form]) -> None:
        self._name, concepts = domain.name_field, domain.concepts
        boxes = [
            (len(concept.fields), form.key, box.name)
            for form in forms
            for box in form.dimensions
            if not box.choices
            and (concept := concepts.get(box.concept or ""))
            and self._name in concept.fields
            if not any(other.required for other in form.dimensions if other is not box)
        ]
        self._box = min(boxes, default=None)

    def _words(self, record: Record) -> list[str]:
        return words(" ".join(as_list(record.get(self._name)))) if self._box else []

    def of_word(self, word: str) -> Query:
        assert self._box
        return Query(self._box[1], ((self._box[2], word),))

    def longest_word(self, record: Record) -> str:
        return max(self._words(record), key=len, default="")

    def commonest(self, records: Iterable[Record]) -> list[Query]:
        """Short words come last, as a site may ignore them."""
        counts = Counter(word for record in islice(records, SAMPLED) for word in set(self._words(record)))
        return [self.of_word(word) for word in nlargest(5, counts, key=lambda w: (len(w) > 4, counts[w], w))]


class Inquiry:
    """Searches for the longest word of each missing name. It is gone if the whole answer lacks it."""

    def __init__(self, context: Context, queries: NameQueries) -> None:
        self._ledger, since = context.ledger, context.job.pass_started
        self._missing: dict[Query, list[int]] = defaultdict(list)
        for listing in context.stores.repository.listings(context.site):
            if (
                listing.seen_at < since
                and not listing.gone
                and (word := queries.longest_word(listing.values))
            ):
                self._missing[queries.of_word(word)].append(listing.key)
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
