"""What the parts of one site's harvest share."""

import logging
from dataclasses import dataclass
from functools import cached_property

from olera_scrapy.domain import Domain, load_domain
from olera_scrapy.harvest.channel import Channel
from olera_scrapy.harvest.kept import Keeper
from olera_scrapy.harvest.lookup import Lookup
from olera_scrapy.harvest.options import Options
from olera_scrapy.harvest.outcome import Outcome, printable
from olera_scrapy.harvest.revalidation import Revalidation
from olera_scrapy.store.database import Database
from olera_scrapy.store.jobs import Job
from olera_scrapy.store.label_values import LabelValues
from olera_scrapy.store.ledger import Ledger
from olera_scrapy.store.repository import Repository
from olera_scrapy.store.sites import SiteMemory
from olera_scrapy.store.waiting import Interruption

logger = logging.getLogger("olera_scrapy")


@dataclass(frozen=True)
class Stores:
    domain: Domain
    database: Database
    repository: Repository
    label_values: LabelValues

    @classmethod
    def open(
        cls,
        location: str,
        domain: str | None = None,
        *,
        create: bool = True,
        interruption: Interruption | None = None,
    ) -> "Stores":
        """Without a `domain`, the one that the database holds."""
        named = load_domain(domain) if domain else None
        database = Database.open(location, create=create, interruption=interruption)
        repository = Repository(database, named)
        stores = cls(repository.domain, database, repository, LabelValues(database, repository.domain))
        stores.label_values.seed()
        return stores


@dataclass(frozen=True)
class Context:
    site: str
    start: str
    options: Options
    stores: Stores
    channel: Channel
    outcome: Outcome
    job: Job
    allowed_hosts: tuple[str, ...] = ()
    """Where the site's scripts may send requests, apart from the site."""
    archive: Keeper | None = None
    lookup: Lookup | None = None
    """If only some books are wanted."""

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.job)

    @cached_property
    def revalidation(self) -> Revalidation:
        """A signed-in page may show the user's name, which must stay out of the database. A look-up asks afresh."""
        is_on = self.options.revalidate and not (self.options.login_user or self.lookup)
        return Revalidation(self.job, self.outcome, is_on=is_on)

    @property
    def memory(self) -> SiteMemory:
        return SiteMemory(self.stores.database, self.site, look_up=bool(self.lookup))

    @property
    def domain(self) -> Domain:
        return self.stores.domain

    def count(self, name: str, number: int = 1) -> None:
        self.outcome.counts[name] += number

    def note(self, text: str) -> None:
        """Tell the user now, in the log, and again in the summary."""
        if text not in self.outcome.notes:
            self.outcome.notes.append(text)
            logger.info("%s: %s", self.site, printable(text))
