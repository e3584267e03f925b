"""The OLERA item loader: a site's rule applied to a response, with the values normalised."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from itemadapter import ItemAdapter
from itemloaders import ItemLoader
from parsel import Selector
from scrapy.crawler import Crawler
from scrapy.http import Response, TextResponse

from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.domain import Domain, Record, load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.errors import InputError
from olera_scrapy.page import Page
from olera_scrapy.store.rows import combined
from olera_scrapy.wrapper import Rule, load_rule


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
        """A loader for each record. Under `HiddenWebSpider`, `crawler` alone gives the site's rule."""
        runtime = Runtime.of(crawler) if crawler else None
        delivery = runtime and runtime.deliveries.get(id(response))
        if rule is not None:
            rule = rule if isinstance(rule, Rule) else _rule_at(str(rule))
            text = response.text if isinstance(response, TextResponse) else response.body
            page = Page(text, response.url, response.status)
            records, domain = rule.extract(page), load_domain(rule.domain)
        elif runtime and delivery and delivery.records is not None:
            page, records, domain = delivery.page, delivery.records, runtime.domain
        else:
            raise InputError("OleraLoader needs a rule here: from_response(response, 'rules/SITE.toml').")
        processed = {name.rpartition("_")[0] for name in dir(cls) if name.endswith(("_in", "_out"))}
        for record in records:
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
        delivery = self._runtime and self._runtime.deliveries.get(id(self._response))
        values = normalise(self.record, self._domain, self._page.base_url)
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
