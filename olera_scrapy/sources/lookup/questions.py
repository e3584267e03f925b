"""Asking one question at a time. Each step is a generator that yields the pages it needs, and returns its finding."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from olera_scrapy.domain import Record
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.lookup import Errand, Lookup
from olera_scrapy.harvest.sifting import FIRST_HITS
from olera_scrapy.integrate.wanted import Wanted, WantedList, is_same_work, may_be
from olera_scrapy.sources.inquiry import LEAST_CAP
from olera_scrapy.sources.lookup.boxes import ANY, LookupBox
from olera_scrapy.sources.lookup.traces import Traces
from olera_scrapy.sources.lookup.wording import surname, title_words
from olera_scrapy.sources.queries import is_shuffled
from olera_scrapy.store.ledger import Entry, Result

MOST_PAGES = 10
AUTHOR_PAGES = 3

T = TypeVar("T")
Asking = Generator[Entry, None, T]


@dataclass(frozen=True)
class Said:
    """What a search said of one book."""

    place: int | None = None
    """Among the titles shown, counted from 0, if it was there."""
    doubt: str = ""
    """Why the answer may lack an offer of it."""
    others: list[Record] = field(default_factory=list)
    keys: frozenset[int] = frozenset()

    @property
    def has_it(self) -> bool:
        return self.place is not None


class Questions:
    def __init__(self, context: Context, lookup: Lookup, traces: Traces) -> None:
        self._context, self._lookup, self._traces = context, lookup, traces
        self.results: dict[Entry, Result] = {}
        self.boxes: dict[tuple[str | None, str], LookupBox] = {}
        self.trials: set[Entry] = set()
        """What a sound site may well refuse."""
        self.refusals: dict[LookupBox, str] = {}
        self.following: dict[Entry, str] = {}
        """The way to a page's next. The ledger lacks it while the page is held back to learn from."""
        self.known: Sequence[tuple[Entry, Record]] = ()
        """For the questions that are being asked."""
        self._round = 0

    def again(self) -> int:
        """The ledger takes a page once, so a question that is repeated has a number."""
        self._round += 1
        return self._round

    def page(
        self,
        box: LookupBox,
        text: str,
        question: Errand,
        number: int = 1,
        again: int = 0,
        *,
        trial: bool = False,
    ) -> Asking[Entry]:
        entry = Entry(f"{box.form} #{again}" if again else box.form, ((box.name, text),), number)
        if not trial and entry in self.trials and (result := self.results.get(entry)) and result.error:
            entry = replace(entry, form=f"{box.form} #{self.again()}")
        if entry not in self.results and box not in self.refusals:
            self.boxes[entry.form, box.name], self._lookup.questions[entry] = (
                box,
                replace(question, known=self.known),
            )
            self.trials.update([entry] * trial)
            yield entry
        return entry

    def about(
        self,
        book: Wanted,
        box: LookupBox,
        text: str,
        again: int,
        *,
        by_isbn: bool,
        most: int = MOST_PAGES,
        trial: bool = False,
    ) -> Asking[Said]:
        """Pages are turned while they may hold it. For an ISBN, that is while they do."""
        alone, shown, pages, doubt = WantedList([book]), list[Record](), dict[Entry, Result](), ""
        for number in range(1, most + 1):
            entry = yield from self.page(box, text, Errand(book, by_isbn), number, again, trial=trial)
            result = self.results.get(entry)
            if result is None or result.outcome == "error":
                kept = self._context.ledger.result(entry)
                doubt = self.refusals.get(box) or (kept and kept.error) or f"The search for {text} failed."
                break
            records = [listing.values for listing in self._lookup.shown.get(entry, ())]
            shown, pages[entry] = shown + records, result
            if by_isbn and not any(map(alone.offered_by, records)):
                break
            if not result.more:
                doubt = self._gap(book, text, list(pages), by_isbn=by_isbn)
                break
        else:
            doubt = f"The search for {text!r} has too many hits to read. Give the ISBN or the author."
        titles = list(dict.fromkeys(str(values.get("title")) for values in shown))
        place = next((titles.index(str(one.get("title"))) for one in shown if alone.offered_by(one)), None)
        if place is None and not doubt:
            near = [one for one in shown if not by_isbn or str(one.get("title")) in titles[:FIRST_HITS]]
            doubt = next(filter(None, (_vagueness(book, one) for one in near)), "")
        doubt = doubt or self._traces.doubt(pages, shown)
        return Said(place, doubt, shown, frozenset(key for page in pages.values() for key in page.listings))

    def _gap(self, book: Wanted, text: str, entries: Sequence[Entry], *, by_isbn: bool) -> str:
        """Why an answer that was read to its end may have left hits out."""
        pages = [self.results[entry] for entry in entries]
        keys, total = [key for page in pages for key in page.listings], max(page.total or 0 for page in pages)
        if is_shuffled([page.listings for page in pages]) and not 0 < total <= len(set(keys)):
            return f"The search for {text!r} changes its order from page to page, and so leaves hits out."
        if by_isbn:
            offers = sum(len(self._lookup.shown.get(entry, ())) for entry in entries)
            is_capped = total > offers and len(keys) >= LEAST_CAP
            return f"The search for {text} shows only some of its {total:,} offers." if is_capped else ""
        advice = "" if book.isbn else " Give the ISBN."
        # The site may count titles or offers, and cuts its answer at a round number.
        if total > len(keys) or (total > len(set(keys)) and len(set(keys)) % 10 == 0):
            return f"The search for {text!r} shows only some of its {total:,} hits.{advice}"
        if self._may_be_the_cap(len(keys), pages[-1]):
            return f"The search for {text!r} shows {len(keys):,} hits, which may be its limit.{advice}"
        return ""

    def _may_be_the_cap(self, hits: int, last: Result) -> bool:
        """A site may count only what it shows. The answer then ends with a full page, and none is longer."""
        sizes = [len(result.listings) for result in self.results.values()]
        if len(last.listings) < max([*sizes, LEAST_CAP]) or sizes.count(len(last.listings)) < 2:
            return False
        return all(
            max(
                result.total or 0, ((entry.number or 1) - 1) * max(sizes) + len(result.listings) + result.more
            )
            <= hits
            for entry, result in self.results.items()
        )

    def by_title(
        self, book: Wanted, title: str, box: LookupBox, again: int, *, trial: bool = False
    ) -> Asking[Said]:
        """The author's name may spare the pages of a title with many hits, or find one that is spelt otherwise."""
        text = title_words(title)
        if box.takes == ANY and (name := surname(book)):
            first = yield from self.page(box, text, Errand(book), 1, again, trial=trial)
            if (result := self.results.get(first)) and result.more:
                said = yield from self.about(
                    book, box, f"{text} {name}", again, by_isbn=False, most=2, trial=True
                )
                if said.has_it and not said.doubt:
                    return said
        said = yield from self.about(book, box, text, again, by_isbn=False, trial=trial)
        if box.takes == ANY and not (said.has_it or trial) and (name := surname(book)):
            # To a search, "Miserables" may not be "Misérables", nor "Colour" "Color".
            more = yield from self.about(book, box, name, again, by_isbn=False, most=AUTHOR_PAGES, trial=True)
            if more.has_it:
                return replace(more, doubt=more.doubt or said.doubt)
        return said


def _vagueness(book: Wanted, values: Record) -> str:
    """Why a hit that is not taken for the book could be it."""
    if (book.isbn and "isbn" in values) or not may_be(book, values):
        return ""
    title = str(values.get("title", ""))[:80]
    if not book.title:
        return f"The site shows {title!r} without an ISBN. Give the book's title in the list."
    if "author" not in values and not is_same_work(book, values):
        return f"The site shows {title!r}, and does not say by whom."
    return ""
