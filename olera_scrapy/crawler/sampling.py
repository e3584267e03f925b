"""A few fresh pages of a site, fetched as a crawl would fetch them, with nothing stored."""

import logging
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scrapy import Request
from scrapy.exceptions import CloseSpider
from scrapy.http import Response

from olera_scrapy.crawler.run import crawl
from olera_scrapy.crawler.runtime import SITE
from olera_scrapy.crawler.spider import HiddenWebSpider
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import field_of_kind, normalise
from olera_scrapy.errors import InputError
from olera_scrapy.forms import page_outcome
from olera_scrapy.harvest.fetch import accepted_by
from olera_scrapy.harvest.rulebook import SiteRule
from olera_scrapy.page import Page
from olera_scrapy.site import site_of
from olera_scrapy.wrapper import reads_data

MAX_REQUESTS = 40


@dataclass
class Sample:
    results: list[Page] = field(default_factory=list)
    details: list[Page] = field(default_factory=list)


def sample_site(site: SiteRule, settings: Mapping[str, object], log: logging.Handler, wanted: int) -> Sample:
    """`wanted` pages of each kind, if the site has so many."""
    sample, rule = Sample(), site.current
    domain = load_domain(rule.domain)
    link = field_of_kind(domain, "url")
    asked: set[str] = set()
    headers = {"Accept": accepted_by(rule.detail)} if reads_data(rule.detail) else None

    def close_if_done() -> None:
        if len(sample.results) >= wanted and len(sample.details) >= len(asked):
            raise CloseSpider("finished")

    class Sampler(HiddenWebSpider):
        name = "sampler"
        applies_rules = False
        takes_any_way = reads_data(rule.results) or bool(rule.way and rule.way.kind != "search")

        def parse_results(self, response: Response) -> Iterator[Any]:
            page = Page.of(response)
            records = [
                normalise(record, domain, page.base_url, page.charset) for record in rule.extract(page)
            ]
            if records or page.kind != "html" or page_outcome(page, domain) == "results":
                sample.results.append(page)
                # Even a page that the rule cannot read tells the planner that the query works.
                yield from records or [{domain.name_field: page.url}]
            for url in (str(record[link]) for record in records if rule.detail and link in record):
                if len(asked) < wanted and url not in asked:
                    asked.add(url)
                    yield Request(url, self.parse_detail, headers=headers, meta={SITE: site_of(page.url)})
            close_if_done()

        def parse_detail(self, response: Response) -> None:
            sample.details.append(Page.of(response))
            close_if_done()

    with tempfile.TemporaryDirectory() as scratch:
        own = {"OLERA_MAX_REQUESTS": MAX_REQUESTS, **settings, "OLERA_DB": Path(scratch, "sample.db")}
        urls, names = ([], [site.name]) if site.name else ([rule.start or ""], [])
        outcomes = crawl(urls, names, own, lambda _: None, log, use_project=False, spider=Sampler)
    if not sample.results:
        why = " ".join(outcome.message for outcome in outcomes if outcome.failed)
        why = why or "Every search came back empty. Try the site in a browser, or give a saved result page."
        raise InputError(f"No result page could be fetched. {why}")
    return sample
