"""A site's rule from the first answers of its search, which may be lists, single hits or both."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from olera_scrapy.discovery import discover
from olera_scrapy.discovery.drift import distinct
from olera_scrapy.discovery.known import Known
from olera_scrapy.discovery.one_hit import joined, one_hit_templates
from olera_scrapy.domain import Domain
from olera_scrapy.errors import LearnError
from olera_scrapy.page import Page
from olera_scrapy.wrapper import LearnedExtractor

_LISTS = 3
_ONE_HITS = 4


@dataclass(frozen=True)
class ProbedPage:
    page: Page
    query: str
    one_hit: bool
    redirected: bool = False
    """The search went straight to the record's own page."""


@dataclass(frozen=True)
class FirstRule:
    results: LearnedExtractor
    own_pages: LearnedExtractor | None = None
    """For the records' own pages, where a search led to some that `results` does not read."""


def first_rule(answers: Sequence[ProbedPage], domain: Domain, known: Known) -> FirstRule:
    """Raises LearnError if the pages hold no records of the domain."""
    lists = [answer for answer in answers if not answer.one_hit][:_LISTS]
    ones = [answer for answer in answers if answer.one_hit]
    if not lists:
        return FirstRule(_from_one_hits(ones[:_ONE_HITS], domain, known))
    # A second page shows what is the same on every page.
    second = [answer for answer in ones if not answer.redirected][: len(lists) == 1]
    results = _discover([*lists, *second], domain, known)
    if second and not all(len(results.extract(answer.page)) > 1 for answer in lists):
        results = _discover(lists, domain, known)
    unread = [answer for answer in ones if not results.extract(answer.page)]
    own_pages = None
    if pages := [answer.page for answer in unread if answer.redirected][:_ONE_HITS]:
        with suppress(LearnError):
            own_pages = one_hit_templates(pages, results.fields, domain, known)
    if len(pages := [answer.page for answer in unread if not answer.redirected][:_ONE_HITS]) > 1:
        with suppress(LearnError):
            in_place = one_hit_templates(pages, results.fields, domain, known)
            results = joined(results, [answer.page for answer in lists], in_place, pages) or results
    return FirstRule(results, own_pages)


def _from_one_hits(answers: Sequence[ProbedPage], domain: Domain, known: Known) -> LearnedExtractor:
    try:
        return _discover(answers, domain, known, single=True)
    except LearnError:
        # One hit may be a list of offers. If their names differ, the rule has taken a seller or a postage for one.
        offers = _discover(answers, domain, known, single=False)
        if all(len(distinct(offers.extract(answer.page), domain)) == 1 for answer in answers):
            return offers
        raise


def _discover(
    answers: Sequence[ProbedPage], domain: Domain, known: Known, single: bool | None = None
) -> LearnedExtractor:
    pages, queries = [answer.page for answer in answers], [answer.query for answer in answers]
    return discover(pages, domain, queries=queries, known=known, single=single)
