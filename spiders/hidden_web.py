"""The spider behind `scrapy crawl hidden_web -a url=URL`, and behind every file in rules/."""

from collections.abc import Iterator
from typing import Any

from scrapy.http import Response

from olera_scrapy.crawler import HiddenWebSpider, OleraLoader


class HiddenWeb(HiddenWebSpider):
    name = "hidden_web"

    def parse_results(self, response: Response) -> Iterator[Any]:
        """Each record that the site's rule finds on a result page or a detail page."""
        for loader in OleraLoader.from_response(response, crawler=self.crawler):
            # Add fields of your own here, with loader.add_value or loader.add_css.
            yield loader.load_item()
