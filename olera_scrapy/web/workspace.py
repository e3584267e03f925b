"""The database and the rules folder that the app serves."""

import shlex
from pathlib import Path
from threading import Lock

from olera_scrapy.domain import Domain, load_domain
from olera_scrapy.integrate.offers import NO_RATES, Rates
from olera_scrapy.store.database import Database, NoDatabaseError, without_password
from olera_scrapy.store.repository import Repository


class Workspace:
    """The app never makes the database. It serves the one that is there at each request."""

    def __init__(self, db: str, rules: Path, domain: str | None = None, rates: Rates = NO_RATES) -> None:
        self.db, self.rules, self.domain_name, self.rates = db, rules, domain, rates
        self._domain = load_domain(domain) if domain else None
        self._database: Database | None = None
        self._lock = Lock()

    def repository(self) -> Repository | None:
        with self._lock:
            try:
                if self._database:
                    self._database.reopen()
                else:
                    self._database = Database.open(self.db, create=False, hold=False)
            except NoDatabaseError:
                return None
        return Repository(self._database, rates=self.rates)

    def domain(self) -> Domain:
        """The domain of new rules: the one given, or else the database's."""
        if self._domain:
            return self._domain
        repository = self.repository()
        return repository.domain if repository else load_domain()

    def crawl_command(self, target: str) -> str:
        options = ["--db", without_password(self.db), "--rules", str(self.rules)]
        return shlex.join(["olera", "crawl", target, *options])

    def close(self) -> None:
        if self._database:
            self._database.close()
