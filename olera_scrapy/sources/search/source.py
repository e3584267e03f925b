"""A site's search forms as a source: the finder's forms, the planner's queries, the searchers' pages."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from olera_scrapy.domain import Record
from olera_scrapy.domain.text import as_list, fold, words
from olera_scrapy.harvest.channel import Refused, Reply
from olera_scrapy.harvest.outcome import Reason, Stop
from olera_scrapy.harvest.seeding import analyse_page, concept_values
from olera_scrapy.harvest.source import Count, Proof, Visit, unseen
from olera_scrapy.page import Page
from olera_scrapy.planner import Step
from olera_scrapy.sources.entrance import Entrance
from olera_scrapy.sources.inquiry import Deafness, Inquiry, NameQueries
from olera_scrapy.sources.queries import Informant, entry_of, new_planner, step_of, suggest_stored_values
from olera_scrapy.sources.scripts import has_scripts
from olera_scrapy.sources.search.browser import Browser
from olera_scrapy.sources.search.finder import Finder, Links, Wanted
from olera_scrapy.sources.search.form_reader import FormReader, FoundForm
from olera_scrapy.sources.search.overlooked import Overlooked
from olera_scrapy.sources.search.script_searcher import ScriptSearcher
from olera_scrapy.sources.search.searcher import Searcher
from olera_scrapy.sources.search.session import Session
from olera_scrapy.sources.search.unknown_boxes import UnknownBoxes
from olera_scrapy.store.ledger import DONE, HOPELESS, Change, Entry, Result
from olera_scrapy.store.sites import KnownForm
from olera_scrapy.wrapper import FormHint

# A label is fed back once its box has found records that hold the words asked.
PROOF_SHARE = 0.8
SHORTEST_WORD = 3
NO_WORDS = ("qzxvkjwyfp", "wjqkzvxhgt")


class SearchSource:
    """The forms are those of `seen`, a page with its depth, or else lie along `links` from the start page."""

    def __init__(
        self,
        entrance: Entrance,
        hints: Sequence[FormHint],
        browser: Browser,
        links: Links,
        seen: tuple[Page, int] | None,
    ) -> None:
        self._context = context = entrance.context
        self._entrance, self._links, self._seen = entrance, links, seen
        self._planner = new_planner(context)
        self._session = Session(context, FormReader(context, hints), entrance.login, browser)
        self._searchers: dict[str, Searcher] = {}
        self._unknown = UnknownBoxes(self._session, self._planner, self._searchers, self._keep_findings)
        self._is_open = False
        self._no_way: Stop | None = None
        self._filled: set[str] = set()
        self._proved: set[tuple[str, str]] = set()
        self._informant = Informant(self._planner, context)
        self._answered: deque[Entry] = deque(maxlen=2)
        """The latest first pages that had records."""
        self._opening: frozenset[int] = frozenset()
        """The listings of the earliest such page."""
        self._shapes: set[tuple[str | None, ...]] = set()
        self._fullest_pages = Counter[str]()
        """The most records that a page of each form has held."""
        self._form_pages: list[Page] = []
        self._inquiry: Inquiry | None = None

    @cached_property
    def finder(self) -> Finder:
        return Finder(self._session, self._links)

    async def look_for_forms(self, most: int | None = None, is_wanted: Wanted | None = None) -> None:
        """On the way it signs in, if the user has given a login."""
        known = dict.fromkeys(form.page for form in self._context.memory.forms())
        await self.finder.explore(self._entrance, known, most, is_wanted)

    async def open(self) -> None:
        """Only the first call looks."""
        if not self._is_open:
            try:
                await self._open()
            except Stop as stop:
                self._no_way = stop
            self._is_open = True
        if self._no_way:
            raise self._no_way

    async def _open(self) -> None:
        context, login, finder = self._context, self._session.login, self.finder
        if self._seen:
            await finder.examine(*self._seen)
        else:
            await self.look_for_forms()
        await finder.run_scripts()
        finder.settle_for_a_button()
        if login.wanted and not login.sessions:
            context.note("No login form was found, so the site is searched as a guest.")
        for found in finder.found.values():
            self._add_form(found)
        if not self._searchers:
            raise finder.nothing_found()
        for searcher in list(self._searchers.values()):
            await searcher.read_required_choices()
        if not self._lost_forms():
            self._keep_forms()
        pages = {searcher.page for searcher in self._searchers.values()}
        self._form_pages = [page for page in finder.pages if page.url in pages]
        for page in finder.pages:
            analyse_page(page, context.stores, context.site)
        suggest_stored_values(self._planner, context)

    @property
    def browser(self) -> Browser:
        return self._session.browser

    @property
    def searchers(self) -> list[ScriptSearcher]:
        return [one for one in self._searchers.values() if isinstance(one, ScriptSearcher)]

    async def in_browser(self) -> list[ScriptSearcher]:
        """The searchers, if the results of each take a browser. It must be open."""
        searchers, first = self.searchers, None
        if len(searchers) == 1 and any(map(has_scripts, self._form_pages)):
            first = self._planner.choose() if searchers[0].is_undecided else None
        if first:
            self._planner.release(first)
            await searchers[0].rehearse(first)
        return searchers if all(one.is_live for one in searchers) else []

    def _lost_forms(self) -> int:
        """A form that earlier passes had may be the only way to some of the stock."""
        context = self._context
        return max(len(context.memory.forms()) - len(self._searchers), 0) if context.job.one_start else 0

    def _keep_forms(self) -> None:
        self._context.memory.keep_forms(self._known_forms())

    def _keep_findings(self) -> None:
        """A lost form must stay on record until the proof has counted it."""
        memory = self._context.memory
        memory.keep_forms(
            [*(form for form in memory.forms() if form.key not in self._searchers), *self._known_forms()]
        )

    def _known_forms(self) -> list[KnownForm]:
        return [
            self._session.read.known(searcher.form, searcher.page) for searcher in self._searchers.values()
        ]

    def offer(self, page: Page, depth: int) -> None:
        """Add the search forms of a page that the user's own spider has come upon."""
        finder = Finder(self._session, lambda _: ())
        finder.collect(page, self._session.read(page), depth)
        for found in finder.found.values():
            self._add_form(found)

    def suggest(self, record: Record) -> None:
        """Ask for the words of a record that came from no result page."""
        for concept, value, _ in concept_values(self._context.domain, record, ""):
            self._planner.suggest(concept, words(value))

    def _add_form(self, found: FoundForm) -> None:
        form = found.form
        if form.key not in self._searchers:
            self._searchers[form.key] = searcher = ScriptSearcher(self._session, found, self._planner)
            # A theme may require its one box where the server lists everything for a blank.
            is_lone = len(form.dimensions) == 1 and not (found.live or form.dimensions[0].choices)
            asked = [replace(form.dimensions[0], required=False)] if is_lone else form.dimensions
            self._planner.add_form(form.key, asked)
            searcher.tell_choices(form)
            self._context.count("forms/found")

    def owns(self, entry: Entry) -> bool:
        return entry.form in self._searchers

    def choose(self, busy: Sequence[Entry]) -> Entry | None:
        planner, searchers = self._planner, self._searchers
        session_busy = any(searchers[entry.form or ""].serial for entry in busy)

        def allowed(form: str) -> bool:
            return not (session_busy and searchers[form].serial)

        self._informant.begin()
        while step := self._unknown.next_step(allowed):
            if entry_of(step) not in busy:
                return entry_of(step)
        step = planner.choose(allowed)
        if step is None and self._informant.begin():
            return self.choose(busy)
        step = step or (None if busy else self._inquire())
        return entry_of(step) if step else None

    def _inquire(self) -> Step | None:
        job = self._context.job
        if job.pass_number == 1 or not job.one_start or not self._answered:
            return None
        if self._planner.stop_reason is None:
            return None
        is_sample = self._is_complete()
        if self._inquiry is None or self._inquiry.is_sample != is_sample:
            self._inquiry = Inquiry(self._context, self._name_queries, self._fullest_pages, is_sample)
        return self._inquiry.next_step()

    def _is_complete(self) -> bool:
        is_whole = self._planner.stop_reason == "whole stock" and not self._planner.unlisted
        return is_whole and not self._overlooked.pages()

    @cached_property
    def _overlooked(self) -> Overlooked:
        return Overlooked(self._context, self._name_queries, self.other_pages)

    async def visit(self, entry: Entry, following: str | None, count: Count) -> Visit:
        step = step_of(entry)
        visit = await self._searchers[step.query.form].visit(step, following, count)
        self._context.count("forms/filled", step.query.form not in self._filled)
        self._filled.add(step.query.form)
        typed, is_first_pass = self._typed(entry), self._context.job.pass_number == 1
        if len(typed) == 1 and not is_first_pass and (records := count(visit.page)) is not None:
            self._overlooked.look_at(entry, dict(entry.query)[typed[0]].lower(), visit.page, records)
        # An unknown box may want a number, and fail on a word.
        is_guess = self._is_guess(entry) or (visit.page.status >= 400 and self._tries_a_box(entry))
        return replace(visit, is_guess=True) if is_guess else visit

    def _tries_a_box(self, entry: Entry) -> bool:
        dimensions = self._searchers[entry.form or ""].form.dimensions
        return any((one.is_unknown or one.is_idle) and one.name in dict(entry.query) for one in dimensions)

    def _typed(self, entry: Entry) -> list[str]:
        """The dimensions of a query that take any text."""
        dimensions = self._searchers[entry.form or ""].form.dimensions
        asked = dict(entry.query)
        return [one.name for one in dimensions if one.name in asked and not (one.choices or one.bound)]

    def _is_guess(self, entry: Entry) -> bool:
        """A query with no real word, of a shape that the form has not been seen to answer."""
        asked = dict(entry.query)
        typed = [word for name in self._typed(entry) for word in words(asked[name])]
        if entry.number != 1 or any(len(word) >= SHORTEST_WORD for word in typed):
            return False
        return bool(self._typed(entry)) or (entry.form, *asked) not in self._shapes

    def hopeless_queries(self, like: Entry) -> Iterator[Entry]:
        queries = self._name_queries
        for word in NO_WORDS:
            if typed := self._typed(like):
                yield entry_of(Step(step_of(like).query.narrowed(dict.fromkeys(typed, word))))
            elif queries.has_box:
                yield entry_of(Step(queries.of_word(word)))

    def other_pages(self) -> Sequence[Page]:
        return self._form_pages

    @property
    def _name_queries(self) -> NameQueries:
        return NameQueries(
            self._context.domain, {key: one.form.dimensions for key, one in self._searchers.items()}
        )

    def known_queries(self) -> Iterator[Entry]:
        answered = list(self._answered)
        yield from answered
        stored = self._context.stores.repository.listings(self._context.site)
        common = self._name_queries.commonest(listing.values for listing in stored if not listing.gone)
        yield from (entry for query in common if (entry := entry_of(Step(query))) not in answered)

    @property
    def is_serial(self) -> bool:
        return any(searcher.serial for searcher in self._searchers.values())

    @property
    def is_midway(self) -> bool:
        return self._session.is_forgetful and self._session.has_more

    async def fetch_detail(self, url: str) -> Reply:
        self._session.strayed = True
        depth = min(searcher.depth for searcher in self._searchers.values()) + 2
        return await self._session.browser.completed(url, await self._entrance.fetch(url, depth=depth))

    def observe(self, entry: Entry, result: Result, records: Sequence[tuple[int, Record]] = ()) -> None:
        self._informant.tell(records)
        if not self.owns(entry):
            return
        step = step_of(entry)
        self._overlooked.observe(entry, result)
        self._unknown.saw(result.listings)
        if result.listings and step.number == 1:
            self._answered.appendleft(entry)
            self._opening = self._opening or frozenset(result.listings)
            self._shapes.add((entry.form, *dict(entry.query)))
        self._fullest_pages |= Counter({step.query.form: len(result.listings)})
        self._planner.observe(
            step,
            result.listings,
            total=result.total,
            more=result.more,
            outcome=result.outcome,
            former=result.former,
        )
        if len(step.query.values) == 1 and len(records) > 1 and not self._tries_a_box(entry):
            self._feed_label_back(step, [values for _, values in records])

    def follow(self, change: Change) -> None:
        self._informant.follow(change)
        if change.state == DONE:
            self.observe(change.entry, change.result)

    def _feed_label_back(self, step: Step, records: Sequence[Record]) -> None:
        (name, value), form = step.query.values[0], self._searchers[step.query.form].form
        concept = next((dimension.concept for dimension in form.dimensions if dimension.name == name), None)
        label, concepts = form.labels.get(name), self._context.domain.concepts
        if (form.key, name) in self._proved or not label or concept is None or concept not in concepts:
            return
        fields = concepts[concept].fields
        texts = (" ".join(text for field in fields for text in as_list(one.get(field))) for one in records)
        if sum(fold(value) in fold(text) for text in texts) >= PROOF_SHARE * len(records):
            self._proved.add((form.key, name))
            self._context.stores.label_values.add_label(label, concept, self._context.site)

    def give_up(self, entry: Entry, refusal: Refused) -> bool:
        """If a form's first request is out of bounds, any other would be."""
        if entry.form is None or entry.number != 1 or entry.form in self._filled or refusal.kind == "limit":
            return False
        self._planner.drop_form(entry.form)
        self._context.note(f"A form is not used: {refusal}")
        return True

    def asks_words(self) -> bool:
        return self._planner.wants_records

    def coverage(self) -> float | None:
        # To estimate it, the planner studies its pages, for which it must know what earlier passes found.
        self._informant.begin()
        return self._planner.coverage()

    def proof(self) -> Proof:
        if unplaced := self._planner.unplaced_values:
            concepts = ", ".join(sorted({concept for concept, _ in unplaced}))
            self._context.note(
                f"{len(unplaced):,} of your values were not asked, as no form has a box for: {concepts}"
            )
        if lost := self._lost_forms():
            self._context.note(
                f"Search forms of earlier runs that were not found: {lost}. Nothing is marked gone."
            )
            self._keep_forms()
            return Proof(Reason.NO_MORE_QUERIES)
        if (deafness := self._inquiry and self._inquiry.deafness()) and not self._never_listened(deafness):
            complaint = "The search shows the same listings whatever it is asked, so nothing is marked gone."
            self._context.ledger.reopen(deafness.entries, complaint, HOPELESS)
            return Proof(Reason.INCOMPLETE)
        for entry, complaint in self._overlooked.pages().items():
            self._context.ledger.reopen([entry], complaint, HOPELESS)
        if self._is_complete():
            return Proof(Reason.COMPLETE, [listing.key for listing in unseen(self._context)])
        if unlisted := self._planner.unlisted:
            self._context.note(f"The site counts {unlisted:,} more than could be read on its pages.")
        is_dry = self._planner.stop_reason in ("whole stock", "saturated")
        absent = self._inquiry.absent() if self._inquiry and not self._inquiry.is_sample else ()
        return Proof(Reason.SATURATED if is_dry else Reason.NO_MORE_QUERIES, absent)

    def _never_listened(self, deafness: Deafness) -> bool:
        """A sound site may answer every query with its whole stock. That is most of what it had before."""
        counts = self._context.stores.repository.counts(self._context.site)
        missing = sum(1 for _ in unseen(self._context))
        return deafness.keys == self._opening and 2 * missing <= counts.listings - counts.gone
