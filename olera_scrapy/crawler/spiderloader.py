"""A spider for each rule file."""

import builtins
import os
import re
import sys
from functools import cached_property
from pathlib import Path
from zipimport import ZipImportError, zipimporter

from scrapy import Request, Spider
from scrapy.exceptions import UsageError
from scrapy.settings import BaseSettings
from scrapy.spiderloader import SpiderLoader

from olera_scrapy.crawler.spider import NAME, HiddenWebSpider
from olera_scrapy.errors import OleraError
from olera_scrapy.harvest.context import logger
from olera_scrapy.harvest.rulebook import Rulebook, rule_for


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
        _warn_of_shadowed_egg()
        if spider_name == NAME:
            return self._hidden_web()
        if spider_name in super().list() or spider_name not in self._rulebook.names():
            return super().load(spider_name)
        try:
            self._rulebook.load(spider_name)
        except OleraError as error:
            raise UsageError(str(error), print_help=False) from None
        base = self._hidden_web()
        attributes = {
            "name": spider_name,
            "site": spider_name,
            "custom_settings": {**(base.custom_settings or {}), **_login_of(spider_name)},
            "__module__": base.__module__,
        }
        return type(base.__name__, (base,), attributes)

    def find_by_request(self, request: Request) -> builtins.list[str]:
        """For `scrapy parse` and `scrapy shell`, where no spider of the project claims the URL."""
        found = super().find_by_request(request)
        site = None if found else rule_for(request.url, self._rulebook.load_all()[0])
        return [site.name] if site else found

    def _hidden_web(self) -> type[Spider]:
        if NAME in super().list():
            return super().load(NAME)
        return type(HiddenWebSpider.__name__, (HiddenWebSpider,), {"name": NAME})


def _login_of(site: str) -> dict[str, str]:
    """Scrapyd logs a job's settings, and gives all jobs one environment. So there a login names its site."""
    suffix = re.sub(r"\W", "_", site).upper()
    login = {
        name: os.environ.get(f"{name}_{suffix}", "") for name in ("OLERA_LOGIN_USER", "OLERA_LOGIN_PASSWORD")
    }
    return login if any(login.values()) else {}


def _warn_of_shadowed_egg() -> None:
    """Scrapyd puts the egg last on the path, so any other copy of its packages is used without a word."""
    for egg in (entry for entry in sys.path if entry.endswith(".egg")):
        try:
            if not zipimporter(egg).find_spec("olera_scrapy"):
                continue
        except ZipImportError:
            continue
        if not __file__.startswith(egg):
            logger.warning(
                "This job runs %s, not the deployed egg's copy. Uninstall olera-scrapy from Scrapyd's "
                "environment, and start Scrapyd outside the project's folder.",
                Path(__file__).parents[1],
            )
