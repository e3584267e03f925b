"""The course of a look-up: some books that the site has, the ways of asking that find them, then the wanted ones.

An empty answer is believed only once a book that is there has been found the same way, before it and after it.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from olera_scrapy.domain import Record
from olera_scrapy.domain.text import as_list
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.evidence import EMPTY_IN_A_ROW
from olera_scrapy.harvest.lookup import Errand, Lookup
from olera_scrapy.harvest.sifting import FIRST_HITS
from olera_scrapy.integrate.listings import Listing, StoredListing
from olera_scrapy.integrate.wanted import Wanted
from olera_scrapy.sources.lookup.boxes import ANY, GUESS, ISBN, TITLE, LookupBox
from olera_scrapy.sources.lookup.questions import Asking, Questions, Said
from olera_scrapy.sources.lookup.traces import Traces
from olera_scrapy.sources.lookup.wording import PLAIN, SPELLINGS, TEN, lesson_words, spelling_of, title_words
from olera_scrapy.store.ledger import Entry

ONE_HITS = 3
MOST_BOXES = 3
WITNESSES = 2
NO_ISBNS = "The site's search finds no book by its ISBN. Give the title and the author in the list."
UNPROVEN = "No ISBN is known to be found on this site, so an empty answer proves nothing. Give the title."
SOME_ISBNS = (
    "The site's search finds only some of its books by their ISBN. Give the title and the author in the list."
)
NO_TITLES = "The site's search finds no book by its title. Give the ISBN in the list."
NO_BOOKS = "No search brought a book. Give words that do with --values."
INSTEAD = (
    "What cannot be asked for, a crawl without --only may find. `olera export --only` lists its offers too."
)
LAPSED = "The search stopped finding a book that the site has, so its answer proves nothing."


@dataclass(frozen=True)
class Witness:
    """A book that the site has."""

    book: Wanted
    spelling: str
    beside: frozenset[int] = frozenset()
    """The listings of the page that showed it, which a deaf search shows for anything."""
    values: Record = field(default_factory=dict)
    is_fresh: bool = False
    """This run has seen it, so it cannot have been sold long ago."""


@dataclass(frozen=True)
class Route:
    box: LookupBox
    spelling: str | None
    """None for the title."""

    def first_page(self, book: Wanted) -> Entry:
        text = SPELLINGS[self.spelling](book.isbn) if self.spelling else title_words(book.title)
        return Entry(self.box.form, ((self.box.name, text),), 1)


class Inquirer:
    """With `may_read`, books that cannot be asked for are left for a reading of the catalogue."""

    def __init__(
        self, context: Context, lookup: Lookup, boxes: Sequence[LookupBox], traces: Traces, *, may_read: bool
    ) -> None:
        self._context, self._lookup, self._may_read = context, lookup, may_read
        self.questions = Questions(context, lookup, traces)
        self._for_isbns, self._for_titles = (
            [box for takes in order for box in boxes if box.takes == takes][:MOST_BOXES]
            for order in ((ISBN, ANY, GUESS, TITLE), (TITLE, ANY))
        )
        self._for_titles.sort(key=lambda box: box.takes != ANY and any(one.authors for one in lookup.in_turn))
        self._lessons: list[Entry] = []
        self._witnesses: list[Witness] = []
        self._missed: list[Witness] = []
        """Those that no way of asking found."""
        self.unasked: list[Wanted] = []

    def ask(self) -> Asking[None]:
        """After `learn`, and once there is a rule."""
        lookup = self._lookup
        self._witnesses = self._known_books()
        numbered = [book for book in lookup.in_turn if book.isbn]
        routes = (yield from self._isbn_routes()) if numbered else {}
        cause = self._fault(by_isbn=True) or NO_ISBNS
        if routes:
            has_gaps = any(
                one.is_fresh and SPELLINGS[route.spelling or PLAIN](one.book.isbn)
                for one in self._missed
                for route in routes
            )
            numbered = yield from self._ask_each(numbered, routes, has_gaps=has_gaps)
            cause = self._fault(by_isbn=True) or SOME_ISBNS if has_gaps else cause
        elif numbered and not any(one.book.isbn for one in self._witnesses):
            numbered = numbered if self._may_read else (yield from self._ask_on_trust(numbered))
            cause = self._fault(by_isbn=True) or UNPROVEN
        unasked = set(numbered)
        left = [book for book in lookup.in_turn if not book.isbn or book in unasked]
        titled = [book for book in left if self._title_of(book)]
        if titled and (routes := (yield from self._title_route())):
            if numbered and not self._may_read:
                which = "every" if cause == SOME_ISBNS else "an"
                self._context.note(f"The search was not seen to find {which} ISBN, so titles are asked for.")
            yield from self._ask_each(titled, routes)
            left = [book for book in left if not self._title_of(book)]
        self.unasked = left
        if not self._may_read and not all(map(lookup.is_found, left)):
            self._context.note(INSTEAD)
            lookup.fail((book for book in left if not self._title_of(book)), cause)
            cause = self._fault(by_isbn=False) or (NO_TITLES if self._witnesses else NO_BOOKS)
            lookup.fail((book for book in left if self._title_of(book)), cause)

    def _fault(self, *, by_isbn: bool) -> str:
        """A way of asking whose pages have failed is not thereby shown to be none."""
        for failure in self._context.ledger.failures():
            if (question := self._lookup.questions.get(failure.entry)) and question.by_isbn == by_isbn:
                return f"The search could not be tried: {failure.result.error}"
        return ""

    def learn(self) -> Asking[None]:
        """A rule needs lists, which show where a record ends, and pages of one hit, which may look otherwise."""
        lookup, questions = self._lookup, self.questions
        numbered, held = [book for book in lookup.in_turn if book.isbn], 0
        for book in numbered[: EMPTY_IN_A_ROW - 1]:
            if lookup.is_learning and held < ONE_HITS:
                entry = yield from questions.page(
                    self._for_isbns[0], book.isbn, Errand(book, by_isbn=True), trial=True
                )
                held += entry not in questions.results
        words = lesson_words(self._context, lookup.in_turn)
        boxes = self._for_titles or self._for_isbns[:1]
        lessons = [
            (boxes[n // 2 % len(boxes)], word) for n, word in enumerate(words if self._for_titles else ())
        ]
        lessons.insert(0 if self._may_read else min(len(lessons), 4), (boxes[0], ""))
        for box, word in lessons:
            if not lookup.is_learning and any(map(lookup.shown.get, self._lessons)):
                break
            self._lessons.append((yield from questions.page(box, word, Errand(), trial=True)))
            # Another common word may list the same books, which would then pass for the page's frame.
            if lookup.is_learning and self._lessons[-1] in questions.following:
                self._lessons.append((yield from questions.page(box, word, Errand(), 2, trial=True)))
        for book in numbered:
            if lookup.is_learning:
                yield from questions.page(self._for_isbns[0], book.isbn, Errand(book, by_isbn=True))

    def _known_books(self) -> list[Witness]:
        """From the end of this run's lists, as any search may show their start. Then those of earlier runs."""
        lookup, found = self._lookup, dict[Wanted, Witness]()
        for entry in dict.fromkeys([*self._lessons, *lookup.shown]):
            shown = lookup.shown.get(entry, [])
            titles = {str(listing.values.get("title")) for listing in shown}
            keys = frozenset(listing.key or 0 for listing in shown if len(titles) > 1)
            for witness in (_witness(listing, keys) for listing in reversed(shown)):
                found.setdefault(witness.book, witness)
        for witness in (_witness(one) for listings in lookup.stored.values() for one in listings):
            found.setdefault(witness.book, witness)
        return list(found.values())

    def _isbn_routes(self) -> Asking[dict[Route, Witness]]:
        """A search that compares text needs each of the spellings that the site has."""
        routes: dict[Route, Witness] = {}
        known = [one for one in self._witnesses if one.book.isbn]
        for written in dict.fromkeys(one.spelling for one in known):
            spellings = dict.fromkeys([PLAIN, written, TEN])
            possible = [*routes, *(Route(box, one) for box in self._for_isbns for one in spellings)]
            yield from self._try(possible, [one for one in known if one.spelling == written], routes)
        return routes

    def _title_route(self) -> Asking[dict[Route, Witness]]:
        routes: dict[Route, Witness] = {}
        known = [one for one in self._witnesses[:20] if one.book.title]
        known.sort(key=lambda one: -len(title_words(one.book.title)))
        yield from self._try([Route(box, None) for box in self._for_titles], known, routes)
        return routes

    def _try(
        self, routes: Iterable[Route], known: Sequence[Witness], proven: dict[Route, Witness]
    ) -> Asking[None]:
        for witness in known[:WITNESSES]:
            for route in dict.fromkeys(routes):
                alike = (witness, *(one for one in known[:ONE_HITS] if one is not witness))
                self.questions.known = [(route.first_page(one.book), one.values) for one in alike]
                works = yield from self._finds(route, witness, 0)
                self.questions.known = ()
                if works:
                    proven[route] = witness
                    return
            self._missed.append(witness)

    def _finds(self, route: Route, witness: Witness, again: int) -> Asking[bool]:
        said = yield from self._ask(route, witness.book, again, trial=True)
        is_sure = said is not None and any(one.get("isbn", "") == witness.book.isbn for one in said.others)
        if said is None or said.place is None or said.keys == witness.beside:
            return False
        return not route.spelling or (is_sure and said.place < FIRST_HITS)

    def _ask(self, route: Route, book: Wanted, again: int, *, trial: bool = False) -> Asking[Said | None]:
        """None if the book's ISBN cannot be written that way."""
        if route.spelling is None:
            title = book.title if trial else self._title_of(book)
            return (yield from self.questions.by_title(book, title, route.box, again, trial=trial))
        if not (text := SPELLINGS[route.spelling](book.isbn)):
            return None
        most = 1 if trial else 30
        return (
            yield from self.questions.about(
                book, route.box, text, again, by_isbn=True, most=most, trial=trial
            )
        )

    def _title_of(self, book: Wanted) -> str:
        """Best as this site has written it, and at worst as another has."""
        own = (one for one in self._lookup.stored.get(book.key, ()) if book.isbn and "title" in one.values)
        if listing := next(own, None):
            return str(listing.values["title"])
        if book.title:
            return book.title
        known = self._context.stores.repository.search({"isbn": book.isbn}, limit=1, include_unavailable=True)
        return str(known.books[0].values.get("title", "")) if known.books else ""

    def _ask_on_trust(self, books: list[Wanted]) -> Asking[list[Wanted]]:
        """With no known ISBN, the first wanted one that is found proves the way. Returns those without an answer."""
        box = self._for_isbns[0]
        if self._witnesses and box.takes != ISBN:
            return books
        for spelling in (PLAIN, TEN) if box.takes == ISBN else (PLAIN,):
            for book in books:
                if (
                    yield from self._finds(
                        route := Route(box, spelling), witness := Witness(book, spelling), 0
                    )
                ):
                    return (yield from self._ask_each(books, {route: witness}))
            if self._witnesses:
                break
        return [book for book in books if not self._lookup.is_found(book)]

    def _ask_each(
        self, books: Iterable[Wanted], routes: dict[Route, Witness], *, has_gaps: bool = False
    ) -> Asking[list[Wanted]]:
        """Returns those that no route can ask for, and those not found by routes that have missed a known book."""
        lookup, lacking, left = self._lookup, dict[Wanted, str](), []
        asked = 0
        for book in books:
            before = len(self.questions.results)
            asked = asked if lacking else before
            said = yield from self._by_any(partial(self._ask, book=book, again=0), routes)
            if said and has_gaps and not said.has_it:
                said = None
            if said and not (said.has_it or said.doubt) and lookup.stored.get(book.key):
                # "No results" is also what a search says in a bad moment, and this would mark offers gone.
                said = yield from self._by_any(
                    partial(self._ask, book=book, again=self.questions.again()), routes
                )
            if said is None:
                left.append(book)
            elif said.has_it:
                lookup.has_offers(book, said.doubt)
                if len(self.questions.results) > before:
                    self._settle(lacking)
            elif said.doubt:
                lookup.fail([book], said.doubt)
            else:
                lacking[book] = _remark(book, said, by_isbn=bool(next(iter(routes)).spelling))
            if lacking and len(self.questions.results) - asked >= EMPTY_IN_A_ROW - 2:
                yield from self._confirm(lacking, routes)
        if lacking:
            yield from self._confirm(lacking, routes)
        return left

    def _by_any(
        self, ask: Callable[[Route], Asking[Said | None]], routes: Iterable[Route]
    ) -> Asking[Said | None]:
        found = None
        for route in routes:
            if (said := (yield from ask(route))) and (said.has_it or not (found and found.doubt)):
                found = said
            if found and found.has_it:
                break
        return found

    def _confirm(self, lacking: dict[Wanted, str], routes: dict[Route, Witness]) -> Asking[None]:
        """The first witness may have been sold meanwhile."""
        route, first = next(iter(routes.items()))
        others = [one for one in self._witnesses if one != first and one.spelling == first.spelling]
        for witness in [first, *others][:WITNESSES]:
            if (yield from self._finds(route, witness, self.questions.again())):
                self._settle(lacking)
                return
        self._lookup.fail(lacking, LAPSED)
        lacking.clear()

    def _settle(self, lacking: dict[Wanted, str]) -> None:
        for book, remark in lacking.items():
            self._lookup.lacks([book], remark)
        lacking.clear()


def _witness(listing: Listing | StoredListing, beside: frozenset[int] = frozenset()) -> Witness:
    values, written = listing.values, getattr(listing, "detail_raw", None) or {}
    book = Wanted(
        str(values.get("isbn", "")), str(values.get("title", "")), tuple(as_list(values.get("author")))
    )
    spelling = book.isbn and spelling_of(book.isbn, str((written | listing.raw).get("isbn")))
    return Witness(book, spelling, beside, values, is_fresh=not isinstance(listing, StoredListing))


def _remark(book: Wanted, said: Said, *, by_isbn: bool) -> str:
    """A title is easily typed otherwise than the site has it, and a record may have a second ISBN."""
    if not said.others or (by_isbn and len({str(one.get("title")) for one in said.others}) > 1):
        return "Asked for by its title." if book.isbn and not by_isbn else ""
    first = said.others[0]
    facts = [
        f"{str(first.get('title'))[:80]!r}",
        *as_list(first.get("author"))[:2],
        *as_list(first.get("isbn")),
    ]
    return f"The first hit for its {'ISBN' if by_isbn else 'title'} is {', '.join(facts)}."
