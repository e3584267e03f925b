"""Asking after the listings that a pass has not seen. Where a site caps its results, unseen is not gone."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import islice

from olera_scrapy.domain import Domain, Record
from olera_scrapy.domain.text import as_list, fold, words
from olera_scrapy.forms import Dimension
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.source import unseen
from olera_scrapy.planner import Query, Step
from olera_scrapy.sources.queries import entry_of, is_shuffled
from olera_scrapy.store.ledger import Entry
from olera_scrapy.store.repository import StoredListing

# A longer answer costs more requests than the one listing is worth.
MAX_PAGES = 3
SAMPLED = 500
SAMPLE = 20
WITNESSES = 3
LEAST_CAP = 5
TELLING_WORDS = 3
# A site may ignore a shorter word, and then say that nothing was found.
LONG = 5


class NameQueries:
    """Queries for one word of a record's name, in the box that searches least besides."""

    def __init__(self, domain: Domain, forms: Mapping[str, Sequence[Dimension]]) -> None:
        self._name, concepts = domain.name_field, domain.concepts
        boxes = [
            (len(concept.fields), key, box.name)
            for key, dimensions in forms.items()
            for box in dimensions
            if not box.choices
            and (concept := concepts.get(box.concept or ""))
            and self._name in concept.fields
            if not any(other.required for other in dimensions if other is not box)
        ]
        self._box = min(boxes, default=None)
        self.has_box = bool(boxes)

    def _words(self, record: Record) -> list[str]:
        return words(" ".join(as_list(record.get(self._name)))) if self._box else []

    def of_word(self, word: str) -> Query:
        assert self._box
        return Query(self._box[1], ((self._box[2], word),))

    def telling_words(self, record: Record) -> list[str]:
        """The longest, and a few to fall back on."""
        found = sorted(dict.fromkeys(self._words(record)), key=len, reverse=True)
        return found[:1] + [word for word in found[1:TELLING_WORDS] if len(word) >= LONG]

    def commonest(self, records: Iterable[Record]) -> list[Query]:
        """Short words come last, as a site may ignore them."""
        counts = Counter(word for record in islice(records, SAMPLED) for word in set(self._words(record)))
        return [self.of_word(word) for word in nlargest(5, counts, key=lambda w: (len(w) > 4, counts[w], w))]


class Inquiry:
    """Searches for the longest word of each missing name. It is gone if the whole answer lacks it.

    After a complete listing, which is evidence enough, it asks for a sample: one that turns up refutes the listing.
    """

    def __init__(
        self, context: Context, queries: NameQueries, fullest: Counter[str], is_sample: bool
    ) -> None:
        self._context, self._ledger = context, context.ledger
        self._queries, self.is_sample = queries, is_sample
        self._fullest, self._page_size = fullest, max([*fullest.values(), LEAST_CAP])
        self._missing = self._by_word(unseen(context))
        self._asked = list(self._missing)[:: len(self._missing) // SAMPLE + 1 if is_sample else 1]
        self._steps = self._open_steps()

    @cached_property
    def _witnesses(self) -> dict[str, list[int]]:
        """Listings that this pass has seen, to show that such a search finds what is there."""
        context = self._context
        stored = context.stores.repository.listings(context.site) if self._missing else ()
        seen = (listing for listing in stored if listing.seen_at >= context.job.pass_started)
        by_word = self._by_word(islice(seen, SAMPLED))
        return {word: by_word[word] for word in nlargest(WITNESSES, by_word, key=len)}

    def _by_word(self, listings: Iterable[StoredListing], rank: int = 0) -> dict[str, list[int]]:
        keys = defaultdict(list)
        for listing in listings:
            for word in self._queries.telling_words(listing.values)[rank : rank + 1]:
                keys[word].append(listing.key)
        return keys

    def next_step(self) -> Step | None:
        """The next page to ask for. Call it only when no other page is under way."""
        return next(self._steps, None)

    def _open_steps(self) -> Iterator[Step]:
        for word in self._asked if self.is_sample else [*self._witnesses, *self._asked]:
            yield from self._pages_of(word)
        for rank in range(1, 1 if self.is_sample else TELLING_WORDS):
            for word in self._fall_back(rank):
                yield from self._pages_of(word)
        for word in () if self.is_sample else self._missing:
            if not self._read(word).keys:
                # "No results" is also what a search says in a bad moment. In other letters it is a page of its own.
                yield from self._pages_of(word.capitalize())
        # The witnesses may have been asked before the search broke down.
        for word in self._witnesses if self._stock_answers() else ():
            if (step := self._read(word.capitalize()).next_step) and step.number == 1:
                yield step

    def _fall_back(self, rank: int) -> list[str]:
        """Further words, for the listings whose answers so far may have been cut."""
        answers = ((self._read(word), keys) for word, keys in self._missing.items())
        settled = {key for answer, keys in answers if answer.is_whole or answer.is_short for key in keys}
        further = self._by_word((one for one in unseen(self._context) if one.key not in settled), rank)
        for word, keys in further.items():
            self._missing[word] += keys
        self._asked = list(self._missing)
        return list(further)

    def _first_page(self, word: str) -> frozenset[int]:
        result = self._ledger.result(entry_of(Step(self._queries.of_word(word))))
        return frozenset(result.listings if result else ())

    def _holding(self, word: str, keys: frozenset[int]) -> list[bool]:
        """For each of these listings, whether it has the word anywhere."""
        listings = self._context.stores.repository.listings(self._context.site, keys=keys)
        return [fold(word) in fold(str(listing.values)) for listing in listings]

    def _stock_answers(self) -> set[frozenset[int]]:
        """First pages with records that have nothing to do with the missing word, such as bestsellers."""
        pages = ((word, self._first_page(word)) for word in self._asked)
        return {keys for word, keys in pages if keys and not any(self._holding(word, keys))}

    def deafness(self) -> "Deafness | None":
        """Whether even the words of listings that are there bring a stock answer, and no other."""
        if not (stock := self._stock_answers()):
            return None
        asked = [word.capitalize() for word in self._witnesses]
        answers = {self._first_page(word) for word in asked}
        if len(answers) != 1 or (keys := answers.pop()) not in stock:
            return None
        if all(all(self._holding(word, keys)) for word in asked):
            return None
        return Deafness(keys, [entry_of(Step(self._queries.of_word(word))) for word in asked])

    def _pages_of(self, word: str) -> Iterator[Step]:
        offered = None
        while (step := self._read(word).next_step) and step != offered:
            yield (offered := step)

    def absent(self) -> list[int]:
        """The keys of the missing listings whose query has shown its whole answer."""
        shown = [(self._read(word), keys) for word, keys in self._witnesses.items()]
        # A count that is too high even where no cap can have cut the answer says nothing about any answer.
        short = [answer for answer, _ in shown if answer.is_short and answer.keys]
        miscounts = 2 * sum(not answer.is_whole for answer in short) > len(short)

        def is_whole(answer: _Hits) -> bool:
            return answer.is_whole or (miscounts and answer.is_short)

        def is_answered(word: str) -> bool:
            answer = self._read(word)
            return is_whole(answer) and (bool(answer.keys) or is_whole(self._read(word.capitalize())))

        found = sum(not answer.keys.isdisjoint(keys) for answer, keys in shown)
        missed = sum(is_whole(answer) and answer.keys.isdisjoint(keys) for answer, keys in shown)
        if found <= missed:
            return []
        return list({key for word, keys in self._missing.items() if is_answered(word) for key in keys})

    def _read(self, word: str) -> "_Hits":
        query, shown, pages = self._queries.of_word(word), list[int](), list[Sequence[int]]()
        total: int | None = None
        for number in range(1, MAX_PAGES + 1):
            result = self._ledger.result(entry_of(Step(query, number)))
            if result is None:
                return _Hits(set(shown), next_step=Step(query, number))
            shown += result.listings
            pages.append(result.listings)
            # A sale between two pages lowers the count, and moves a record to the page that has been read.
            total = total if result.total is None else max(total or 0, result.total)
            if not result.more:
                # An answer that ends with a full page may have been cut there, and its count with it.
                counted = len(shown) < self._page_size if total is None else total <= len(shown)
                if is_shuffled(pages):
                    counted = total is not None and total <= len(set(shown))
                is_capped = not counted or (bool(shown) and len(shown) % self._page_size == 0)
                is_sound, is_short = result.outcome != "error", len(shown) < self._fullest[query.form]
                return _Hits(set(shown), is_sound and not is_capped, is_sound and is_short)
        return _Hits(set(shown))


@dataclass(frozen=True)
class Deafness:
    """The search shows the same listings whatever it is asked."""

    keys: frozenset[int]
    entries: list[Entry]
    """The pages that prove it."""


@dataclass(frozen=True)
class _Hits:
    keys: set[int]
    is_whole: bool = False
    is_short: bool = False
    """It has ended with fewer records than one page of its form can hold, whatever it counts."""
    next_step: Step | None = None
    """The first page that is still to be fetched."""
