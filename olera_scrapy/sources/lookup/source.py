"""Any source, as a look-up uses it: asked for each book where it can be asked, and read through where it cannot."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from olera_scrapy.domain import Record
from olera_scrapy.domain.isbn import parse_isbn
from olera_scrapy.harvest.channel import Refused, Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.lookup import Lookup
from olera_scrapy.harvest.outcome import Reason
from olera_scrapy.harvest.source import Approach, Count, Proof, Stateful, Visit
from olera_scrapy.page import Page
from olera_scrapy.sources.api.source import Declined
from olera_scrapy.sources.lookup.boxes import LookupBox, boxes_of
from olera_scrapy.sources.lookup.inquirer import Inquirer
from olera_scrapy.sources.lookup.traces import Traces
from olera_scrapy.sources.protocols.sru import BadQuery
from olera_scrapy.sources.search.source import NO_WORDS
from olera_scrapy.store.ledger import Change, Entry, Result

# No country has the group 979-7.
NO_ISBNS = ("9797654321094", "9797123456784")


class LookupSource:
    def __init__(self, context: Context, lookup: Lookup, approach: Approach) -> None:
        self._context, self._lookup, self._approach, self._inner = context, lookup, approach, approach.source
        self._inquirer: Inquirer | None = None
        self._lessons: Iterator[Entry] = iter(())
        self._course: Iterator[Entry] = iter(())
        self._awaited: Entry | None = None
        self._is_reading = self._may_read = False
        self._has_asked = False
        self._traces = Traces(context, lookup, self._inner.other_pages)

    async def open(self) -> None:
        context = self._context
        context.channel.leave_cache()
        await self._inner.open()
        boxes = await boxes_of(self._approach, context.domain)
        # Emptying a site through its form takes many times the requests that the user has meant to spend.
        self._may_read = not boxes or self._approach.way.kind != "search"
        if boxes:
            self._inquirer = Inquirer(context, self._lookup, boxes, self._traces, may_read=self._may_read)
            self._lessons, self._course = self._inquirer.learn(), self._inquirer.ask()

    def _box(self, entry: Entry) -> LookupBox | None:
        if not self._inquirer or not entry.query or entry.url:
            return None
        return self._inquirer.questions.boxes.get((entry.form, entry.query[0][0]))

    def owns(self, entry: Entry) -> bool:
        return bool(self._box(entry)) or self._inner.owns(entry)

    def choose(self, busy: Sequence[Entry]) -> Entry | None:
        if self._is_reading:
            return self._inner.choose(busy)
        # A page that has failed gets its second go before the next question.
        if busy or (self._awaited and not self._lookup.is_learning):
            return None
        self._awaited = next(self._lessons, None)
        if self._inquirer and self._lookup.is_learning:
            return self._awaited
        self._awaited = self._awaited or next(self._course, None)
        if not self._awaited and self._may_read and (not self._inquirer or self._inquirer.unasked):
            self._is_reading = True
            lack = f"{len(self._inquirer.unasked):,} of the books" if self._inquirer else "a book"
            self._context.note(
                f"The site cannot be asked for {lack}, so its catalogue is read, and only the wanted books are kept."
            )
            return self._inner.choose(busy)
        return self._awaited

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        if not (box := self._box(entry)):
            return await self._inner.visit(entry, following, count)
        assert self._inquirer
        ways_on, number = self._inquirer.questions.following, entry.number or 1
        following = following or ways_on.get(replace(entry, number=number - 1))
        visit = await box.send(entry.query[0][1], number, following, count)
        self._traces.look_at(entry, visit.page)
        if visit.following:
            ways_on[entry] = visit.following
        self._context.count("forms/filled", not self._has_asked and not self._may_read)
        self._has_asked = True
        is_blank = not entry.query[0][1]
        is_refused = visit.page.status >= 400 and entry in self._inquirer.questions.trials
        return replace(visit, is_guess=True) if is_blank or is_refused else visit

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        if self._inquirer and self._box(entry):
            self._inquirer.questions.results[entry] = result
            self._awaited = None if entry == self._awaited else self._awaited
        elif self._is_reading:
            self._inner.observe(entry, result, records)

    def follow(self, change: Change) -> None:
        """No other job has a part in a look-up."""

    def known_queries(self) -> Iterator[Entry]:
        if self._is_reading:
            yield from self._inner.known_queries()
        elif self._inquirer:
            results = self._inquirer.questions.results
            answered = [entry for entry, result in results.items() if result.listings and entry.number == 1]
            yield from sorted(answered, key=lambda entry: -len(results[entry].listings))

    def hopeless_queries(self, like: Entry) -> Iterator[Entry]:
        if not self._box(like):
            return self._inner.hopeless_queries(like)
        name, text = like.query[0]
        return (Entry(like.form, ((name, word),), 1) for word in (NO_ISBNS if parse_isbn(text) else NO_WORDS))

    def other_pages(self) -> Sequence[Page]:
        return self._inner.other_pages()

    @property
    def is_serial(self) -> bool:
        return isinstance(self._inner, Stateful) and self._inner.is_serial

    @property
    def is_midway(self) -> bool:
        return self._is_reading and isinstance(self._inner, Stateful) and self._inner.is_midway

    async def fetch_detail(self, url: str) -> Reply:
        return await self._inner.fetch_detail(url)

    def give_up(self, entry: Entry, refusal: Refused) -> bool:
        if not (box := self._box(entry)):
            return self._inner.give_up(entry, refusal)
        assert self._inquirer
        is_closed = entry.number == 1 and refusal.kind in ("robots", "offsite")
        if is_closed:
            self._inquirer.questions.refusals[box] = str(refusal)
        return is_closed or isinstance(refusal, Declined | BadQuery)

    def asks_words(self) -> bool:
        return False

    def coverage(self) -> float | None:
        """A look-up does not measure the stock."""
        return None

    def proof(self) -> Proof:
        if not self._is_reading:
            return Proof(Reason.ANSWERED)
        proof = self._inner.proof()
        self._lookup.has_read(proof.absent, is_whole=proof.reason == Reason.COMPLETE)
        return Proof(Reason.ANSWERED, proof.absent)
