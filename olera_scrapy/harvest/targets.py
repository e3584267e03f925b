"""From the URLs and site names that a user gives to start pages with their rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from w3lib.url import safe_url_string

from olera_scrapy.errors import InputError, RuleError
from olera_scrapy.harvest.context import logger
from olera_scrapy.harvest.rulebook import ONLY_FOR_LOOKUPS, Rulebook, SiteRule, name_for, rule_for
from olera_scrapy.site import site_of


@dataclass(frozen=True)
class Target:
    url: str
    rule: SiteRule | None


def resolve_targets(
    urls: Sequence[str], names: Sequence[str], rulebook: Rulebook, source: str = "", *, look_up: bool = False
) -> list[Target]:
    targets = [_named(rulebook.load(name), urls if len(names) == 1 else ()) for name in names]
    if remaining := [url for url in urls if url not in (target.url for target in targets)]:
        rules, broken = rulebook.load_all()
        for error in broken.values():
            logger.warning("%s", error)
        if not look_up and source.lower() != "search":
            rules = [one for one in rules if not (one.rule.way and one.rule.way.why == ONLY_FOR_LOOKUPS)]
        for url in map(_checked, remaining):
            rule = rule_for(url, rules, source or "search" * look_up)
            if not rule:
                _refuse_broken_rule(url, broken, rulebook)
            targets.append(Target(url, rule))
    by_site: dict[str | None, Target] = {}
    for target in targets:
        if (other := by_site.setdefault(site_of(target.url), target)).url != target.url:
            raise InputError(f"{other.url} and {target.url} are one site. Crawl them one after the other.")
    return list(by_site.values())


def _named(site: SiteRule, urls: Sequence[str]) -> Target:
    """A URL given with a site's name says where on that site to start."""
    start = site.rule.start
    url = next((url for url in urls if not start or site_of(url) == site_of(start)), start)
    if not url:
        raise InputError(
            f'The rule {site.name} does not say where to start. Add start = "https://..." to it.'
        )
    return Target(_checked(url), site)


def _checked(url: str) -> str:
    if site_of(url) is None or re.search(r"\s", urlsplit(url).netloc):
        raise InputError(f"{url!r} is no web address. Write it whole, such as https://books.example/.")
    if urlsplit(url).password is not None:
        raise InputError("Keep the password out of the URL: set OLERA_LOGIN_USER and OLERA_LOGIN_PASSWORD.")
    # Cookies and allowed_domains know a host only by its ASCII name.
    return url if urlsplit(url).netloc.isascii() else safe_url_string(url)


def _refuse_broken_rule(url: str, broken: dict[str, RuleError], rulebook: Rulebook) -> None:
    """Learning a new rule would hide that the user's own has a fault."""
    site = site_of(url) or ""
    for name, error in broken.items():
        file = rulebook.folder / f"{name}.toml"
        if name == name_for(site) or (file.is_file() and site.encode() in file.read_bytes()):
            raise error
