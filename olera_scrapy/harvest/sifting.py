"""Opening the own pages of those hits that a list says too little about to tell whether they are wanted."""

from collections.abc import Sequence

from olera_scrapy.domain import Record
from olera_scrapy.domain.text import is_cut
from olera_scrapy.domain.values import normalise
from olera_scrapy.harvest.context import Context
from olera_scrapy.harvest.details import Details
from olera_scrapy.harvest.look_ahead import link_of
from olera_scrapy.harvest.lookup import NAMING
from olera_scrapy.integrate.wanted import may_be
from olera_scrapy.page import Page
from olera_scrapy.store.ledger import Entry

FIRST_HITS = 3
"""A search that knows an ISBN shows its book among so many. A box is trusted only if it does."""


async def sift(
    context: Context, details: Details, entry: Entry, page: Page, records: Sequence[Record]
) -> None:
    """It is done before anything is stored, so that no unwanted record ever is."""
    lookup, detail, domain = context.lookup, details.detail, context.domain
    if not lookup or not detail:
        return
    question, hits = lookup.questions.get(entry), {}
    for record in records:
        values = normalise(record, domain, page.base_url, page.charset)
        is_vague = any(name not in values or is_cut(record[name]) for name in NAMING if name in detail.fields)
        if is_vague and (url := link_of(context, values)):
            hits[url] = values
    books = [question.book] if question and question.book else [] if question else lookup.in_turn
    titles: set[object] = set()
    for place, (url, values) in enumerate(hits.items(), 1):
        if question and question.by_isbn:
            # One book may have a hit for each of its offers.
            is_likely = "isbn" not in values and (
                values.get("title") in titles if titles else place <= FIRST_HITS
            )
        else:
            is_sample = question is not None and not books and place == len(hits)
            is_likely = is_sample or any(may_be(book, values) for book in books)
        if url not in lookup.own_pages and (is_likely or lookup.offered_by(values)):
            written, own = await details.peek(url, values)
            lookup.own_pages[url] = written, normalise(written, domain, own.base_url, own.charset)
        if not lookup.offered_by(values):
            details.let_go(url)
        if question and question.book and question.book.isbn == lookup.completed(values).get("isbn"):
            titles.add(values.get("title"))
