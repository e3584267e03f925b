import pytest

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Listing, Repository


@pytest.fixture
def repository(db_url):
    with Database.open(db_url) as database:
        yield Repository(database, load_domain())


@pytest.fixture
def add(repository):
    """Stores raw records as one page of a site."""

    def store(site, *records, since=0, repair="", repeats=(), **more):
        listings, repeated = (
            [Listing(site, raw, normalise(raw, repository.domain), **more) for raw in some]
            for some in (records, repeats)
        )
        with repository.database.write() as connection:
            return repository.add(connection, listings, since=since, repair=repair, repeats=repeated)

    return store
