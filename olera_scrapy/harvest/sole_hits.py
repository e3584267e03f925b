"""A rule that has only ever met lists may not read the page of a sole hit, which is all that a look-up gets."""

from contextlib import suppress

from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.one_hit import one_hit_templates
from olera_scrapy.domain import Record
from olera_scrapy.domain.text import fold, squeeze
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import LearnError, LimitError
from olera_scrapy.harvest.background import activity, in_background
from olera_scrapy.harvest.channel import Reply
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.controls import Controls
from olera_scrapy.harvest.live_rule import LiveRule
from olera_scrapy.html.text import visible_texts
from olera_scrapy.store.ledger import Entry
from olera_scrapy.wrapper import offers_of

ATTEMPTS = 2


class SoleHits:
    """Learns from the pages of books that a list has just shown, and believes only what reads them as the list did."""

    def __init__(self, context: Context, rule: LiveRule, controls: Controls) -> None:
        self._context, self._rule, self._controls = context, rule, controls
        self._attempts = 0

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


def _shows(page: Reply, values: Record) -> bool:
    return page.kind == "html" and fold(str(values.get("title"))) in fold(
        squeeze(" ".join(visible_texts(page)))
    )


def _agree(listed: Record, read: Record) -> bool:
    needed = {"title", "isbn", "price"}.intersection(listed)
    return all(
        read.get(name) == listed[name] for name in needed | (read.keys() & listed.keys()) - {"url", "image"}
    )
