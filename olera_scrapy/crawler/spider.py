"""The spider: a URL or a rule file in, a catalogue out."""

from collections.abc import AsyncIterator, Iterable, Iterator
from typing import Any, ClassVar

from scrapy import Spider
from scrapy.exceptions import CloseSpider
from scrapy.http import Response

from olera_scrapy.crawler.internals import current_scrape
from olera_scrapy.crawler.loader import OleraLoader
from olera_scrapy.crawler.middleware import FormFillerMiddleware
from olera_scrapy.crawler.runtime import Runtime
from olera_scrapy.errors import InputError, OleraError
from olera_scrapy.forms import form_links
from olera_scrapy.harvest.options import ONE_LOGIN_ONE_SITE
from olera_scrapy.harvest.rulebook import Rulebook
from olera_scrapy.harvest.targets import resolve_targets
from olera_scrapy.page import Page

NAME = "hidden_web"


class HiddenWebSpider(Spider):
    """Finds a site's search forms and harvests what lies behind them: `-a url=URL`."""

    applies_rules: ClassVar[bool] = True

    url: str | list[str] = ""
    """Where to start. Several URLs, separated by spaces, are harvested side by side."""
    site: str | list[str] = ""
    """The stem of a rule file."""

    async def start(self) -> AsyncIterator[Any]:
        runtime = Runtime.of(self.crawler)
        try:
            self._begin(runtime)
        except OleraError as error:
            runtime.abort(error)
            raise CloseSpider("olera_error") from None
        return
        yield

    def _begin(self, runtime: Runtime) -> None:
        filler = self.crawler.get_spider_middleware(FormFillerMiddleware)
        if filler is None:
            raise InputError('This spider needs the add-on. Set ADDONS = {"olera_scrapy.Addon": 500}.')
        urls = self.url.split() if isinstance(self.url, str) else self.url
        names = [self.site] if isinstance(self.site, str) and self.site else list(self.site)
        if not urls and not names:
            raise InputError(f"Nothing to crawl. Give a start page: scrapy crawl {self.name} -a url=URL")
        options = runtime.options
        targets = resolve_targets(
            urls, names, Rulebook(options.rules), options.source, look_up=bool(options.only)
        )
        if len(targets) > 1 and runtime.options.login_user:
            raise InputError(ONE_LOGIN_ONE_SITE)
        domains = {target.rule.rule.domain for target in targets if target.rule}
        if len(domains) > 1 and not runtime.options.domain:
            raise InputError(
                f"These sites hold different things ({', '.join(sorted(domains))}). Crawl them apart."
            )
        runtime.rule_domain = next(iter(domains), "")
        for target in targets:
            filler.harvest(target.url, target.rule)

    def form_links(self, page: Page) -> Iterable[tuple[str, float]]:
        """The links of a page that may lead to a search form, each with its promise from 0 to 1."""
        return form_links(page, Runtime.of(self.crawler).domain)

    def parse(self, response: Response, **_: Any) -> Any:
        """So that `scrapy parse URL` shows what the site's rule makes of a page."""
        return self.parse_results(response) if current_scrape().is_inspection else super().parse(response)

    def parse_results(self, response: Response) -> Iterator[Any]:
        """The items of a result page or a detail page."""
        for loader in OleraLoader.from_response(response, crawler=self.crawler):
            yield loader.load_item()
