"""How long a page of the review, a decision and a rebuild take in a large repository.

    python benchmarks/review_scale.py [--listings N]

The listings are those of repository_scale.py. One in a hundred has a date that is a year off.
"""

import argparse
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from repository_scale import made_up

from olera_scrapy.domain import load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.store.database import Database
from olera_scrapy.store.decisions import Decisions
from olera_scrapy.store.repository import Listing, Repository
from olera_scrapy.store.review import HEADINGS, Review


def listings(count: int) -> Iterator[Listing]:
    for number, (site, raw) in enumerate(islice(made_up(), count)):
        if not number % 100:
            raw |= {"published": str(int(str(raw["published"])) + 1), "pages": ""}
        yield Listing(site, raw, normalise(raw, load_domain()))


@contextmanager
def timed(name: str) -> Iterator[None]:
    start = time.process_time()
    yield
    print(f"{name:36}{time.process_time() - start:8.3f} s of CPU")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--listings", type=int, default=100_000)
    count = parser.parse_args().listings
    with tempfile.TemporaryDirectory() as folder, Database.open(Path(folder, "olera.db")) as database:
        repository = Repository(database, load_domain())
        with timed(f"storing {count:,} listings"), database.write() as connection:
            repository.add(connection, listings(count))
        for kind in HEADINGS:
            with database.read() as connection:
                with timed(f"{kind}: first page"):
                    Review(repository, connection).page(kind)
                with timed(f"{kind}: all"):
                    print(sum(1 for _ in Review(repository, connection).cases(kind)), "cases")
        ids = [book.id for book in islice(repository.books(), 2)]
        with timed("a join"), database.write() as connection:
            Decisions(repository, connection).join(ids, across=True)
        with timed("a rebuild"):
            repository.rebuild()


if __name__ == "__main__":
    main()
