"""What `olera check` and `olera repair` share: a site's rule, its known records and fresh pages."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from olera_scrapy.discovery.drift import check
from olera_scrapy.discovery.fading import faded_fields, remnants
from olera_scrapy.discovery.one_hit import check_results
from olera_scrapy.discovery.proof import known_on
from olera_scrapy.domain import Domain, Record, load_domain
from olera_scrapy.errors import InputError
from olera_scrapy.harvest.fetch import Fetcher, load_pages
from olera_scrapy.harvest.mender import REPAIR_RECORDS
from olera_scrapy.harvest.rulebook import Rulebook, SiteRule, rule_for, stored_rule
from olera_scrapy.page import Page
from olera_scrapy.site import site_of
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.sites import SiteMemory
from olera_scrapy.wrapper import RecordExtractor


@dataclass(frozen=True)
class Findings:
    """What a part of a rule makes of some pages."""

    drifted: list[Page]
    readable: list[Page]
    symptoms: list[str]
    faded: list[str]
    """The fields that have vanished, or nearly."""


@dataclass(frozen=True)
class Inspection:
    site: SiteRule
    host: str
    """The site's name in the database."""
    rulebook: Rulebook
    domain: Domain
    repository: Repository | None

    @property
    def memory(self) -> SiteMemory | None:
        return SiteMemory(self.repository.database, self.host) if self.repository else None

    @cached_property
    def stored(self) -> list[Record]:
        listings = self.repository.listings(self.host) if self.repository else ()
        return [listing.values for listing in islice(listings, REPAIR_RECORDS)]

    def extractor(self, part: str) -> RecordExtractor:
        extractor = self.site.current.detail if part == "detail" else self.site.current.results
        if extractor is None:
            raise InputError("The site has no rule for detail pages. Teach one with `olera learn --detail`.")
        return extractor

    def pages(
        self, sources: Sequence[str], settings: dict[str, object], detail: bool, wanted: int = 3
    ) -> dict[str, list[Page]]:
        """Pages for the rule's `results` and for its `detail`: those given, or else fresh from the site."""
        if sources:
            part = "detail" if detail else "results"
            return {part: load_pages(sources, self.site.rule.start, Fetcher(self.extractor(part)))}
        if detail:
            raise InputError("--detail says what the pages given are. Give some, or leave it out.")
        from olera_scrapy.cli.progress import Warnings
        from olera_scrapy.crawler.sampling import sample_site

        own = {"OLERA_RULES": str(self.rulebook.folder), **settings}
        sample = sample_site(self.site, own, Warnings(), wanted)
        return {"results": sample.results} | ({"detail": sample.details} if sample.details else {})

    def findings(self, part: str, pages: Sequence[Page]) -> Findings:
        extractor, known = self.extractor(part), known_on(pages, self.stored, self.domain)
        judge = check if part == "detail" else check_results
        records = {page: extractor.extract(page) for page in pages}
        verdicts = {page: judge(extractor, page, records[page], self.domain, known) for page in pages}
        drifted = [page for page in pages if verdicts[page].status == "drift"]
        readable = [page for page in pages if verdicts[page].status == "ok"]
        found = [record for page in pages for record in records[page]]
        if not drifted and not readable:
            found = [record for page in pages for record in remnants(extractor, page, self.domain)]
        faded = faded_fields(extractor, found, self.domain)
        if not (drifted or readable or faded):
            raise InputError("These pages show no results, so they cannot test the rule. Give pages that do.")
        symptoms = dict.fromkeys(why for page in drifted for why in verdicts[page].reasons)
        return Findings(drifted, readable, list(symptoms), faded)


@contextmanager
def examine(name: str, rules: Path, db: str) -> Iterator[Inspection]:
    """`name` is a rule file's stem, or the site's URL."""
    rulebook = Rulebook(rules)
    found = rule_for(name, rulebook.load_all()[0]) if site_of(name) else rulebook.load(name)
    site = site_of((found and found.rule.start) or name) or ""
    if found and "://" not in db and not Path(db).exists():
        domain = load_domain(found.rule.domain)
        yield Inspection(found, site, rulebook, domain, None)
        return
    with Database.open(db, create=False) as database:
        memory = SiteMemory(database, site)
        if (found := stored_rule(site, found, memory)) is None:
            raise InputError(f"{site} has no rule in {rules} or in the database. `olera crawl` learns one.")
        domain = load_domain(found.rule.domain)
        yield Inspection(found, site, rulebook, domain, Repository(database, domain))
