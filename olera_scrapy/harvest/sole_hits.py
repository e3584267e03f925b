"""A rule that has only ever met lists may not read the page of a sole hit, which is all that a look-up gets."""

from contextlib import suppress

from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.one_hit import one_hit_templates
from olera_scrapy.domain import Record
from olera_scrapy.domain.model import NO_URL, TITLE_URL
from olera_scrapy.domain.text import fold, squeeze
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import LearnError, LimitError
from olera_scrapy.forms import shown_total
from olera_scrapy.harvest.background import activity, in_background
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.controls import Controls
from olera_scrapy.harvest.live_rule import LiveRule, as_listed
from olera_scrapy.harvest.look_ahead import has_the_offers, link_of
from olera_scrapy.harvest.lookup import NAMING
from olera_scrapy.html.text import visible_texts
from olera_scrapy.integrate.wanted import Wanted, WantedList
from olera_scrapy.store.ledger import Entry
from olera_scrapy.wrapper import offers_of
from olera_scrapy.wrapper.extraction import Offered, reworked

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
        context, rule = self._context, self._rule.current
        question = context.lookup.questions.get(entry) if context.lookup else None
        if not (rule and rule.detail and question and question.book and self._rule.reads_own_pages):
            return False
        if page.kind != "html" or (page.redirected and not self._rule.count(page)):
            return False
        if len(records := rule.detail.extract(page)) != 1 or (shown_total(page, context.domain) or 0) > 1:
            return False
        own, listed = (
            self._values(records[0], page),
            [self._values(it, page) for it in self._rule.listed(page)],
        )
        is_asked = bool(WantedList([question.book]).offered_by(own))
        if not (is_asked or (self._is_proven and not listed)) or not _stands_apart(own, listed):
            return False
        record = as_listed(records[0], page, rule, context.domain)
        if not page.redirected:
            if has_the_offers(rule.detail, rule.results):
                return False
            record = self._in_place(record, records[0], self._known_link(question.book, own))
        is_read = await self._rule.accept_own(page, records[0], record)
        self._is_proven |= is_read
        return is_read

    def _values(self, record: Record, page: Reply) -> Record:
        return normalise(offers_of(record)[0], self._context.domain, page.base_url, page.charset)

    def _known_link(self, book: Wanted, own: Record) -> str | None:
        """The address is part of a listing's key, and a page that is shown in the list's place does not give it."""
        assert self._context.lookup
        stored = (one.values for one in self._context.lookup.stored.get(book.key, ()))
        same = [one for one in stored if all(one.get(name) == own.get(name) for name in NAMING)]
        same = [one for one in same if one.get("price") == own.get("price")] or same
        links = {link_of(self._context, one) for one in same}
        return links.pop() if len(links) == 1 else None

    def _in_place(self, record: Record, own: Record, link: str | None) -> Record:
        """Without a link, no detail page follows to say which book it is, or that it is sold out."""
        said = (*NAMING, *(() if isinstance(record, Offered) else ("availability",)))
        more = {name: own[name] for name in said if name in own}

        def placed(one: Record) -> Record:
            name = TITLE_URL if TITLE_URL in one else "url"
            if link and name in one:
                return one | {name: link}
            kept = more | {key: value for key, value in one.items() if key != name}
            return kept | {TITLE_URL: NO_URL} if name == TITLE_URL else kept

        return reworked(record, placed)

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
