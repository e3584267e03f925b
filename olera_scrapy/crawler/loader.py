"""The OLERA item loader: a site's rule applied to a response, with the values normalised."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from itemadapter import ItemAdapter
from itemloaders import ItemLoader
from parsel import Selector
from scrapy.crawler import Crawler
from scrapy.http import Response

from olera_scrapy.crawler.internals import current_scrape
from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.domain import Domain, Record, load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import InputError
from olera_scrapy.harvest.rulebook import Rulebook, rule_for
from olera_scrapy.page import Page
from olera_scrapy.store.rows import combined
from olera_scrapy.wrapper import Rule, load_rule, offers_of
from olera_scrapy.wrapper.extraction import Offered


def _one_or_many(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values or None


class OleraLoader(ItemLoader):
    """One record of a page. Add to it as to any loader; `add_css` and `add_xpath` see the whole page.

    A field with a processor of your own (`price_in`, `price_out`) gets the page's text, and is not normalised.
    """

    item_class: ClassVar[type] = dict
    """Any type that itemadapter knows. Fields that it does not declare are left out."""

    default_output_processor = staticmethod(_one_or_many)

    record: Record
    """The values as the page shows them."""
    _page: Page
    _response: Response
    _domain: Domain
    _runtime: Runtime | None

    @classmethod
    def from_response(
        cls, response: Response, rule: Rule | str | Path | None = None, *, crawler: Crawler | None = None
    ) -> Iterator[Self]:
        """A loader for each offer. Under `HiddenWebSpider`, `crawler` alone gives the site's rule."""
        runtime, scrape = Runtime.of(crawler) if crawler else None, current_scrape()
        delivery = scrape.delivery if runtime else None
        page = delivery.page if delivery and response is scrape.response else Page.of(response)
        if rule is None and runtime and delivery and delivery.extract:
            records, domain = delivery.extract(page), runtime.domain
        elif rule is None:
            rule = _spiders_rule(runtime, page.url)
            records = rule.extract(page) or (rule.detail.extract(page) if rule.detail else [])
            domain = load_domain(rule.domain)
        else:
            rule = rule if isinstance(rule, Rule) else _rule_at(str(rule))
            records, domain = rule.extract(page), load_domain(rule.domain)
        processed = {name.rpartition("_")[0] for name in dir(cls) if name.endswith(("_in", "_out"))}
        if delivery and any(isinstance(it, Offered) and it.is_whole for it in records):
            delivery.with_all_offers = True
        for record in (offer for title in records for offer in offers_of(title)):
            loader = cls()
            loader.record, loader._page, loader._response = record, page, response
            loader._domain, loader._runtime = domain, runtime
            for name in processed.intersection(record):
                loader.add_value(name, record[name])
            yield loader

    @property
    def selector(self) -> Selector | None:
        """Parsed only if it is used: the rule needs no tree."""
        return self._selector or getattr(self._response, "selector", None)

    @selector.setter
    def selector(self, selector: Selector | None) -> None:
        self._selector = selector

    def load_item(self) -> Any:
        delivery = self._runtime and self._runtime.delivery
        values = normalise(self.record, self._domain, self._page.base_url, self._page.charset)
        if delivery and delivery.completes:
            values = combined(delivery.completes.values, values, self._domain)
        own = super().load_item()
        fields = {**values, **own, **({"site": delivery.site} if delivery else {})}
        if self.item_class is dict:
            item = fields
        else:
            declared = ItemAdapter.get_field_names_from_class(self.item_class)
            item = self.item_class(**{n: v for n, v in fields.items() if declared is None or n in declared})
        if self._runtime:
            self._runtime.items.loaded(item, self.record, values if item is fields and not own else None)
        return item


_rule_at = cache(load_rule)


def _spiders_rule(runtime: Runtime | None, url: str) -> Rule:
    """For a page that no harvest has fetched, as under `scrapy parse`."""
    if runtime:
        rulebook, name = Rulebook(runtime.options.rules), getattr(runtime.crawler.spider, "site", "")
        found = (
            rulebook.load(name) if name and isinstance(name, str) else rule_for(url, rulebook.load_all()[0])
        )
        if found:
            runtime.rule_domain = runtime.rule_domain or found.rule.domain
            return found.current
    raise InputError("OleraLoader needs a rule here: from_response(response, 'rules/SITE.toml').")
