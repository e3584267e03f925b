"""Which list page comes next. A pattern of addresses is followed as long as it brings new records."""

from collections import OrderedDict
from dataclasses import dataclass, field

from olera_scrapy.sources.browse.addresses import shape
from olera_scrapy.sources.browse.links import Promise
from olera_scrapy.store.ledger import Entry

TRIALS = 2
"""Pages of one pattern that may show only known records, or lead nowhere."""
ALL_TRIALS = 6
"""Of all patterns together, and one more for every `PAGES_A_TRIAL` pages that have brought something."""
PAGES_A_TRIAL = 10
PATIENCE = 10
"""A pattern that has brought records may then bring none so often in a row, and as often as it has."""
SIGNPOST = 0.25
"""What a page costs that has no records but leads to further pages, as a category of categories does."""


@dataclass(eq=False)
class _Family:
    promise: int
    waiting: OrderedDict[Entry, None] = field(default_factory=OrderedDict)
    hits: int = 0
    misses: float = 0
    """Since the last hit."""
    leaders: set["_Family"] = field(default_factory=set)
    """Those whose pages have no records, but have led to this one's. They share its hits."""

    def score(self) -> None:
        found, reached = [self], {self}
        for family in found:
            family.hits, family.misses = family.hits + 1, 0
            found += family.leaders - reached
            reached |= family.leaders

    @property
    def pays(self) -> bool:
        return self.promise >= Promise.SITEMAP or 0 < self.hits > self.misses - PATIENCE


class Frontier:
    """It is built from the ledger's rows alone, so a later run and another job arrive at the same."""

    def __init__(self, *, sitemaps_last: bool, is_whole: bool) -> None:
        """Where lists hold the records, a sitemap would make all that they show look known.

        An index that promises to be whole is put to fewer trials.
        """
        self._sitemaps_last = sitemaps_last
        self._trials = ALL_TRIALS / 2 if is_whole else ALL_TRIALS
        self._likely = Promise.SAMPLE if is_whole else Promise.CATEGORY
        self._families: dict[str, _Family] = {}
        self._family_of: dict[str, _Family] = {}
        self._promises: dict[str, int] = {}
        self._busy: set[Entry] = set()
        self._hits, self._misses = 0, 0.0

    def add(self, entry: Entry, promise: int = Promise.PLAIN, *, first: bool = False) -> None:
        """A list keeps the promise with which it was first added."""
        family = self._family(entry, promise)
        self._busy.discard(entry)
        family.waiting[entry] = None
        family.waiting.move_to_end(entry, last=not first)

    def _family(self, entry: Entry, promise: int = Promise.PLAIN) -> _Family:
        url = entry.url or ""
        if url not in self._family_of:
            name = (
                str(promise)
                if promise >= Promise.SITEMAP
                else url
                if promise >= Promise.CATALOGUE
                else shape(url)
            )
            family = self._family_of[url] = self._families.setdefault(name, _Family(promise))
            family.promise, self._promises[url] = max(family.promise, promise), promise
        return self._family_of[url]

    def __contains__(self, url: str) -> bool:
        return url in self._promises

    def __len__(self) -> int:
        return len(self._promises)

    def promise_of(self, entry: Entry) -> int:
        return self._promises.get(entry.url or "", Promise.PLAIN)

    def claim(self, entry: Entry, promise: int = Promise.PLAIN) -> None:
        self._family(entry, promise).waiting.pop(entry, None)
        self._busy.add(entry)

    def close(self, entry: Entry, *, is_hit: bool, leads_to: str = "") -> None:
        """`leads_to` is the shape of the new links on a page that has no records."""
        family, cost = self.drop(entry), SIGNPOST if leads_to else 1
        if is_hit:
            # One category that was chosen to begin with speaks for the others.
            for one in {family, self._of_shape(shape(entry.url or ""))}:
                one.score()
            self._hits += 1
        elif not family.pays:
            family.misses, self._misses = family.misses + cost, self._misses + cost
        elif entry.number == 1:
            family.misses += cost
        if leads_to and not is_hit:
            led = self._of_shape(leads_to)
            led.leaders.add(family)
            if led.hits and led is not family:
                family.score()

    def _of_shape(self, form: str) -> _Family:
        return self._families.setdefault(form, _Family(0))

    def drop(self, entry: Entry) -> _Family:
        family = self._family(entry)
        family.waiting.pop(entry, None)
        self._busy.discard(entry)
        return family

    def pays(self, entry: Entry) -> bool:
        return self._family(entry).pays

    @property
    def is_busy(self) -> bool:
        return bool(self._busy)

    def choose(self) -> Entry | None:
        """A trial waits for all else, as only then can it show what is new."""
        open_ = [family for family in self._families.values() if family.waiting]
        late = [one for one in open_ if self._sitemaps_last and one.promise == Promise.SITEMAP]
        paying = [one for one in open_ if one.pays and one not in late]
        best = max(paying, key=lambda one: one.promise, default=None)
        if not best and not self._busy:
            trials = [one for one in open_ if self._deserves_trial(one)]
            best = min(trials, key=_order_of_trial, default=late[0] if late else None)
        if best:
            self.claim(entry := next(iter(best.waiting)))
            return entry
        return None

    def _deserves_trial(self, family: _Family) -> bool:
        allowed = self._trials + self._hits / PAGES_A_TRIAL + (family.promise >= self._likely) * ALL_TRIALS
        return not family.pays and not family.hits and family.misses < TRIALS and self._misses < allowed

    @property
    def left(self) -> int:
        return sum(len(family.waiting) for family in self._families.values())

    @property
    def has_untried(self) -> bool:
        """Whether a sitemap has addresses of a pattern that was never looked at."""
        return any(
            one.promise == Promise.SAMPLE and not (one.hits or one.misses) for one in self._families.values()
        )

    @property
    def has_given_up(self) -> bool:
        """Whether pages are left of a pattern that has brought records."""
        return any(family.hits and family.waiting for family in self._families.values())


def _order_of_trial(family: _Family) -> tuple[bool, int, int]:
    """Each pattern once before any twice. Of two ways to divide the stock, that with fewer parts is cheaper."""
    return family.misses >= 1, -family.promise, len(family.waiting) if len(family.waiting) > 2 else 1000
