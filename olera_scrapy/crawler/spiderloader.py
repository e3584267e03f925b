"""A spider for each rule file."""

import builtins
import os
import sys
from functools import cached_property

from scrapy import Spider
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings
from scrapy.spiderloader import SpiderLoader

from olera_scrapy.crawler.spider import NAME, HiddenWebSpider
from olera_scrapy.errors import OleraError
from olera_scrapy.harvest.rulebook import Rulebook


class RuleSpiderLoader(SpiderLoader):
    """A rule's spider is the project's `hidden_web` spider, or else the built-in one, under another name."""

    def __init__(self, settings: BaseSettings) -> None:
        super().__init__(settings)
        self._rules = settings.get("OLERA_RULES") or os.environ.get("OLERA_RULES", "")

    @cached_property
    def _rulebook(self) -> Rulebook:
        return Rulebook(self._rules)

    def list(self) -> builtins.list[str]:
        written = {*super().list(), NAME}
        sound, broken = self._rulebook.load_all()
        faults = [str(error) for error in broken.values()]
        faults += [
            f"{site.name}.toml has a spider's name. Rename it." for site in sound if site.name in written
        ]
        for fault in faults:
            # Scrapyd takes each line of standard output for a spider, and `scrapy list` turns logging off.
            print(f"Left out: {fault}", file=sys.stderr)
        return sorted(written | {site.name for site in sound})

    def load(self, spider_name: str) -> type[Spider]:
        if spider_name in super().list():
            return super().load(spider_name)
        if spider_name == NAME:
            return type(HiddenWebSpider.__name__, (HiddenWebSpider,), {"name": NAME})
        if spider_name not in self._rulebook.names():
            return super().load(spider_name)
        try:
            self._rulebook.load(spider_name)
        except OleraError as error:
            raise UsageError(str(error), print_help=False) from None
        base = self.load(NAME)
        return type(
            base.__name__, (base,), {"name": spider_name, "site": spider_name, "__module__": base.__module__}
        )
