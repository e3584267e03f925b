"""What `olera check` and `olera repair` share: a site's rule, its known records and fresh pages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from olera_scrapy.discovery.drift import Known, check
from olera_scrapy.domain import Domain, load_domain
from olera_scrapy.errors import InputError
from olera_scrapy.harvest.fetch import load_pages
from olera_scrapy.harvest.live_rule import REPAIR_RECORDS
from olera_scrapy.harvest.rulebook import Rulebook, SiteRule, rule_for, stored_rule
from olera_scrapy.page import Page
from olera_scrapy.site import site_of
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.sites import SiteMemory


@dataclass(frozen=True)
class Inspection:
    site: SiteRule
    rulebook: Rulebook
    domain: Domain
    known: Known
    memory: SiteMemory | None

    def pages(self, sources: Sequence[str], settings: dict[str, object]) -> dict[str, list[Page]]:
        """Pages for the rule's `results` and for its `detail`: those given, or else fresh from the site."""
        if sources:
            return {"results": load_pages(sources, self.site.rule.start)}
        from olera_scrapy.cli.progress import Warnings
        from olera_scrapy.crawler.sampling import sample_site

        sample = sample_site(self.site, {"OLERA_RULES": str(self.rulebook.folder), **settings}, Warnings())
        return {"results": sample.results} | ({"detail": sample.details} if sample.details else {})

    def symptoms(self, part: str, pages: Sequence[Page]) -> list[str]:
        """What is wrong with this part of the rule on these pages."""
        extractor = getattr(self.site.current, part)
        verdicts = [
            check(extractor, page, extractor.extract(page), self.domain, self.known) for page in pages
        ]
        if all(verdict.status == "empty" for verdict in verdicts):
            raise InputError("These pages show no results, so they cannot test the rule. Give pages that do.")
        return list(
            dict.fromkeys(why for verdict in verdicts if verdict.status == "drift" for why in verdict.reasons)
        )


@contextmanager
def examine(name: str, rules: Path, db: str) -> Iterator[Inspection]:
    """`name` is a rule file's stem, or the site's URL."""
    rulebook = Rulebook(rules)
    found = rule_for(name, rulebook.load_all()[0]) if site_of(name) else rulebook.load(name)
    site = site_of((found and found.rule.start) or name) or ""
    if found and "://" not in db and not Path(db).exists():
        domain = load_domain(found.rule.domain)
        yield Inspection(found, rulebook, domain, Known((), domain), None)
        return
    with Database.open(db, create=False) as database:
        memory = SiteMemory(database, site)
        if (found := stored_rule(site, found, memory)) is None:
            raise InputError(f"{site} has no rule in {rules} or in the database. `olera crawl` learns one.")
        domain = load_domain(found.rule.domain)
        listings = islice(Repository(database, domain).listings(site), REPAIR_RECORDS)
        yield Inspection(
            found, rulebook, domain, Known((listing.values for listing in listings), domain), memory
        )
