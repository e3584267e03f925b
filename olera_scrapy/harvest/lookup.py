"""One look-up's account of the wanted books: which a page offers, and what is known of each by now.

Every book starts as failed, and each answer is stored at once. So a run that is killed leaves nothing untrue.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from olera_scrapy.domain import Record
from olera_scrapy.domain.values import title_link
from olera_scrapy.harvest.channel import Delivery
from olera_scrapy.harvest.outcome import Outcome, Reason, Stop
from olera_scrapy.integrate.wanted import FAILED, FOUND, NOT_STOCKED, LookupAnswer, Wanted, WantedList
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.ledger import Change, Entry
from olera_scrapy.store.lookups import keep_answers, stored_answers
from olera_scrapy.store.repository import Listing, Repository, StoredListing

UNANSWERED = "The look-up ended before it had an answer."
NAMED_CAUSES = 3
NAMING = ("isbn", "title", "author")
_COUNTS = {FOUND: "wanted/found", NOT_STOCKED: "wanted/not_stocked", FAILED: "wanted/failed"}
_CUT_SHORT = {
    Reason.BUDGET: "The request budget was spent before it had an answer.",
    Reason.INTERRUPTED: UNANSWERED,
    Reason.INCOMPLETE: "Some pages failed, and it may be on one of them.",
}


@dataclass(frozen=True)
class Errand:
    """Why a page is fetched, which says whose own pages are worth opening. Without a book, to learn from."""

    book: Wanted | None = None
    by_isbn: bool = False
    known: Sequence[tuple[Entry, Record]] = ()
    """Where the book is known to be there: its query and its values, then those of a few others."""


class Lookup:
    def __init__(self, wanted: WantedList, repository: Repository, job: Job, outcome: Outcome) -> None:
        self.wanted, self._repository, self._job, self._outcome = wanted, repository, job, outcome
        self._site = site = outcome.site
        self.is_learning = False
        """Pages are being held back until there is a rule."""
        self.questions: dict[Entry, Errand] = {}
        self.shown: dict[Entry, list[Listing]] = {}
        """What the answer to each question held, wanted or not, with what own pages have added."""
        self.own_pages: dict[str, tuple[Record, Record]] = {}
        """What each that was opened says: as it is written, and normalised."""
        self.met: set[int] = set()
        self.links: list[str] = []
        """The keys and the addresses of all records so far, as the repository gets only the wanted ones."""
        self._lacking = Counter[str]()
        """How many of them lacked each of the fields that name a book."""
        self._reading: tuple[set[int], bool] | None = None
        self.stored: dict[str, list[StoredListing]] = defaultdict(list)
        """The offers of each book when the run began."""
        for listing in repository.listings(site):
            for book in () if listing.gone else wanted.offered_by(listing.values):
                self.stored[book.key].append(listing)
        self._whole: set[str] = set()
        self._awaited: dict[int, list[Wanted]] = {}
        tried = {one.wanted: one.tried_at for one in stored_answers(job.database, site)}
        self._answers = {
            key: LookupAnswer(site, key, FAILED, UNANSWERED, job.pass_started, tried.get(key))
            for key in wanted.books
        }
        self.in_turn = sorted(wanted.books.values(), key=lambda book: tried.get(book.key) or 0)
        """First those that have waited longest, so that a small budget gets round the list."""
        with job.database.write() as connection:
            keep_answers(job.database, connection, self._answers.values())
        outcome.counts.update(
            {_COUNTS[FOUND]: 0, _COUNTS[NOT_STOCKED]: 0, _COUNTS[FAILED]: len(self._answers)}
        )

    def _link(self, values: Record) -> str:
        return title_link(values, self._repository.domain) or ""

    def completed(self, values: Record) -> Record:
        """A list's record, with what only its own page says in full."""
        own = self.own_pages.get(self._link(values))
        return values | {name: own[1][name] for name in NAMING if name in own[1]} if own else values

    def offered_by(self, values: Record) -> list[Wanted]:
        return self.wanted.offered_by(self.completed(values))

    def saw(self, connection: Connection, entry: Entry | None, deliveries: Sequence[Delivery]) -> None:
        """Call this in the transaction that stores their listings."""
        shown = [listing for delivery in deliveries for listing in delivery.shown]
        held = {key for delivery in deliveries for key in delivery.held}
        for listing in shown:
            if listing.key not in self.met:
                self.met.add(listing.key or 0)
                self._lacking.update(set(NAMING).difference(self.completed(listing.values)))
        self.links += filter(None, (self._link(listing.values) for listing in shown))
        if entry and entry in self.questions:
            self.shown[entry] = [self._with_own_page(listing) for listing in shown]
        for listing in shown:
            books = self.offered_by(listing.values)
            self._keep(connection, [book for book in books if not self.is_found(book)], FOUND)
            if listing.key in held:
                self._awaited[listing.key or 0] = books
        for delivery in deliveries:
            if delivery.completes:
                self._awaited.pop(delivery.completes.key or 0, None)

    def _with_own_page(self, listing: Listing) -> Listing:
        written = self.own_pages.get(self._link(listing.values), ({}, {}))[0]
        return replace(listing, raw=written | listing.raw, values=self.completed(listing.values))

    def is_found(self, book: Wanted) -> bool:
        return self._answers[book.key].result == FOUND

    def is_answered(self, book: Wanted) -> bool:
        return self._answers[book.key].result != FAILED

    def has_offers(self, book: Wanted, doubt: str) -> None:
        """The site's answer for a book that it has. Only a whole one shows which offers are gone."""
        if not doubt:
            self._whole.add(book.key)
        elif self.is_found(book):
            with self._job.database.write() as connection:
                self._keep(connection, [book], FOUND, f"It may have more offers. {doubt}")

    def has_read(self, absent: Iterable[int], *, is_whole: bool) -> None:
        """The catalogue was read to its end. That counts only once the harvest has seen the site to be working."""
        self._reading = set(absent), is_whole

    def _settle_reading(self, absent: set[int], is_whole: bool) -> None:
        unshown = {name for name, count in self._lacking.items() if 2 * count > len(self.met)}
        for book in self.in_turn:
            keys = {listing.key for listing in self.stored.get(book.key, ())}
            if "isbn" in unshown and not book.title:
                self.fail([book], "The site shows no ISBNs. Give the title and the author in the list.")
            elif "author" in unshown and book.authors and ("isbn" in unshown or not book.isbn):
                self.fail([book], "The site names no authors. Give the ISBN in the list, or the title alone.")
            elif is_whole or (keys and keys <= absent):
                self._whole.add(book.key)
                self.lacks([book])
            elif not self.is_answered(book):
                self.fail(
                    [book], "It is on no page that was read, but nothing proves those to be the whole stock."
                )

    def lacks(self, books: Iterable[Wanted], remark: str = "") -> None:
        with self._job.database.write() as connection:
            books = [book for book in books if not self.is_found(book)]
            self._mark_gone(connection, books)
            self._keep(connection, books, NOT_STOCKED, remark)

    def fail(self, books: Iterable[Wanted], cause: str) -> None:
        with self._job.database.write() as connection:
            self._keep(connection, [book for book in books if not self.is_found(book)], FAILED, cause)

    def _keep(
        self,
        connection: Connection,
        books: Sequence[Wanted],
        result: str,
        cause: str = "",
        *,
        tried: bool = True,
    ) -> None:
        for book in books:
            old = self._answers[book.key]
            self._outcome.counts[_COUNTS[old.result]] -= 1
            self._outcome.counts[_COUNTS[result]] += 1
            self._answers[book.key] = replace(
                old, result=result, cause=cause, tried_at=old.asked_at if tried else old.tried_at
            )
        if books:
            keep_answers(self._job.database, connection, (self._answers[book.key] for book in books))

    def _mark_gone(self, connection: Connection, books: Iterable[Wanted]) -> None:
        keys = [listing.key for book in books for listing in self.stored.get(book.key, ())]
        if keys and self._job.one_start:
            self._outcome.counts["listings/gone"] += self._repository.mark_gone(
                connection, self._site, self._job.pass_started, keys, repair=self._outcome.repair
            )

    def close(self, stop: Stop, failures: Sequence[Change]) -> Stop:
        """Settle what is open. Returns the reason to stop in a look-up's words."""
        has_ended = stop.reason in (Reason.ANSWERED, Reason.INCOMPLETE)
        unread = {
            key: one.result.error for one in failures if not one.entry.form for key in one.result.listings
        }
        if stop.reason == Reason.ANSWERED and self._reading:
            self._settle_reading(*self._reading)
        cause = _CUT_SHORT.get(stop.reason, str(stop))
        with self._job.database.write() as connection:
            for key, books in self._awaited.items():
                if key in unread or not has_ended:
                    why = f"It is listed, but its own page was not read: {unread.get(key) or cause}"
                    self._keep(connection, books, FAILED, why, tried=key in unread)
            # Not before now, as an offer may be shown only on the book's own page.
            found = (book for book in self.in_turn if self.is_found(book) and book.key in self._whole)
            self._mark_gone(connection, found)
            left = [book for book in self.in_turn if self._answers[book.key].cause == UNANSWERED]
            self._keep(connection, left, FAILED, cause, tried=False)
        return self._verdict(stop, has_ended)

    def _verdict(self, stop: Stop, has_ended: bool) -> Stop:
        failed = defaultdict(list)
        for book in self.wanted.books.values():
            if not self.is_answered(book):
                failed[self._answers[book.key].cause].append(book)
        for cause in sorted(failed, key=lambda cause: -len(failed[cause]))[:NAMED_CAUSES]:
            if cause != str(stop):
                first, more = failed[cause][0], len(failed[cause]) - 1
                self._outcome.notes.append(
                    f"No answer for {first}{f' and {more:,} more' * bool(more)}: {cause}"
                )
        if stop.reason in (Reason.BUDGET, Reason.INTERRUPTED):
            then = (
                "asks first for the books that were left" if self.questions else "reads from the start again"
            )
            return Stop(stop.reason, str(stop).replace("resumes", then))
        if not (has_ended and failed):
            return stop
        if sum(map(len, failed.values())) == len(self._answers):
            return Stop(Reason.NO_RECORDS, "No wanted book could be looked up.")
        return Stop(
            Reason.INCOMPLETE, "Incomplete: some books have no answer. `olera export --only` names them."
        )
