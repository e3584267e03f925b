"""A rule that has only ever met lists may not read the page of a sole hit, which is all that a look-up gets."""

from contextlib import suppress

from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.one_hit import one_hit_templates, reads_one
from olera_scrapy.domain import Record
from olera_scrapy.domain.model import TITLE_URL
from olera_scrapy.domain.text import fold, squeeze
from olera_scrapy.domain.values import normalise, title_link
from olera_scrapy.errors import LearnError, LimitError
from olera_scrapy.forms import shown_total
from olera_scrapy.harvest.background import activity, in_background
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.controls import Controls
from olera_scrapy.harvest.live_rule import LiveRule, as_listed, as_shown_in_place
from olera_scrapy.harvest.look_ahead import has_the_offers, link_of
from olera_scrapy.harvest.lookup import NAMING
from olera_scrapy.html.text import visible_texts
from olera_scrapy.integrate.wanted import Wanted, WantedList
from olera_scrapy.store.ledger import Entry
from olera_scrapy.wrapper import offers_of
from olera_scrapy.wrapper.extraction import reworked

ATTEMPTS = 2


class SoleHits:
    """Learns from the pages of books that a list has just shown, and believes only what reads them as the list did."""

    def __init__(self, context: Context, rule: LiveRule, controls: Controls) -> None:
        self._context, self._rule, self._controls = context, rule, controls
        self._attempts = 0
        self._is_proven = False
        """Whether the detail rule has read the very book that was asked for, in place of a list."""

    async def recognise(self, entry: Entry, page: Reply) -> bool:
        """Have the detail rule read the page of the book that was asked for, though it lists related ones too."""
        context, rule, book = self._context, self._rule.current, self._book(entry)
        if not (rule and rule.detail and book and self._rule.reads_own_pages) or page.kind != "html":
            return False
        listed = self._rule.listed(page)
        if reads_one(rule.results, listed):
            listed = []
        if (page.redirected and not listed) or (
            not page.redirected and has_the_offers(rule.detail, rule.results)
        ):
            return False
        if len(records := rule.detail.extract(page)) != 1 or (shown_total(page, context.domain) or 0) > 1:
            return False
        own = self._values(records[0], page)
        is_expected = WantedList([book]).offered_by(own) or (self._is_proven and not listed)
        if not is_expected or not _stands_apart(own, [self._values(one, page) for one in listed]):
            return False
        if not await self._rule.fits_detail(page, records[0]):
            return False
        self._is_proven = True
        read = as_listed if page.redirected else as_shown_in_place
        self._rule.accept_own(page, read(records[0], page, rule, context.domain))
        return True

    def link(self, entry: Entry, page: Reply) -> None:
        """The address is part of a listing's key, and a page that is shown in the list's place does not give it."""
        context, rule, book = self._context, self._rule.current, self._book(entry)
        if (
            not (rule and book and "url" in rule.results.fields)
            or len(records := self._rule.extract(page)) != 1
        ):
            return
        own = self._values(records[0], page)
        if title_link(own, context.domain) or not (link := self._known_link(book, own)):
            return

        def linked(one: Record) -> Record:
            kept = {name: value for name, value in one.items() if name in rule.results.fields}
            return kept | {TITLE_URL if TITLE_URL in one and "url" in one else "url": link}

        self._rule.accept_own(page, reworked(records[0], linked))

    def _book(self, entry: Entry) -> Wanted | None:
        question = self._context.lookup.questions.get(entry) if self._context.lookup else None
        return question.book if question else None

    def _values(self, record: Record, page: Reply) -> Record:
        return normalise(offers_of(record)[0], self._context.domain, page.base_url, page.charset)

    def _known_link(self, book: Wanted, own: Record) -> str | None:
        context = self._context
        assert context.lookup
        known = [one.values for one in context.lookup.stored.get(book.key, ())]
        known += [one.values for shown in context.lookup.shown.values() for one in shown]
        same = [one for one in known if all(one[name] == own.get(name) for name in NAMING if name in one)]
        same = [one for one in same if link_of(context, one)]
        same = [one for one in same if one.get("price") == own.get("price")] or same
        links = {link_of(context, one) for one in same}
        return links.pop() if len(links) == 1 else None

    async def learn(self, entry: Entry, page: Reply) -> None:
        context, rule = self._context, self._rule.current
        question = context.lookup.questions.get(entry) if context.lookup else None
        if not (rule and question and question.known) or self._rule.sole_hits or self._attempts == ATTEMPTS:
            return
        (_, listed), *others = question.known
        if (
            self._rule.count(page)
            or (page.redirected and self._rule.reads_own_pages)
            or not _shows(page, listed)
        ):
            return
        self._attempts += 1
        shown = [(page, listed)]
        for other, values in others:
            visit = await self._controls.ask(other)
            if visit and not self._rule.count(visit.page) and _shows(visit.page, values):
                shown.append((visit.page, values))
        domain, pages = context.domain, [one for one, _ in shown]
        known = Known([values for _, values in shown], domain)
        with suppress(LearnError, LimitError), activity(context, "learning to read a sole hit"):
            reader = await in_background(lambda: one_hit_templates(pages, rule.results.fields, domain, known))
            read = [(values, next(iter(reader.extract(one)), {})) for one, values in shown]
            if len(read) > 1 and all(
                any(_agree(values, normalise(offer, domain)) for offer in offers_of(record))
                for values, record in read
            ):
                self._rule.sole_hits = reader
                context.note(
                    "A sole hit has a page of its own kind. It is read as the site's lists bear out."
                )


def _stands_apart(own: Record, listed: list[Record]) -> bool:
    """On a list, a detail rule takes the page's heading for a title, and the rest from the hits."""
    told = [name for name in ("isbn", "author", "price") if name in own]
    if "title" not in own or len(told) < 2 or any(one.get("title") == own["title"] for one in listed):
        return False
    return not listed or any(
        any(name in one for one in listed) and all(one.get(name) != own[name] for one in listed)
        for name in told
    )


def _shows(page: Reply, values: Record) -> bool:
    return page.kind == "html" and fold(str(values.get("title"))) in fold(
        squeeze(" ".join(visible_texts(page)))
    )


def _agree(listed: Record, read: Record) -> bool:
    needed = {"title", "isbn", "price"}.intersection(listed)
    return all(
        read.get(name) == listed[name] for name in needed | (read.keys() & listed.keys()) - {"url", "image"}
    )
