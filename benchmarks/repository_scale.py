"""How storing and searching scale with the number of listings.

    python benchmarks/repository_scale.py [--listings N] [--db DB]

The listings are made up: words and names follow Zipf's law, a book has one to four listings on different
sites, and one listing in five lacks its ISBN. They are stored as a crawl stores them, 20 a transaction.
"""

import argparse
import random
import resource
import tempfile
import time
from collections.abc import Iterator
from itertools import accumulate, islice, product
from pathlib import Path
from statistics import median

from stdnum import ean

from olera_scrapy.domain import Record, load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.store.database import Database
from olera_scrapy.store.repository import Listing, Repository
from olera_scrapy.store.sql import batched

SYLLABLES = [consonant + vowel for consonant in "bdfgklmprstz" for vowel in "aeiou"]
WORDS = ["".join(parts) for parts in product(SYLLABLES, repeat=3)]
random.Random(0).shuffle(WORDS)
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
SURNAME_ZIPF = list(accumulate(1 / (rank + 100) for rank in range(len(WORDS))))


def made_up() -> Iterator[tuple[str, Record]]:
    """Listings without end. Those of one book lie thousands apart."""
    chance = random.Random(1)
    waiting: list[tuple[str, Record]] = []
    for number in range(10**9):
        digits = f"978{number * 7_654_321 % 10**9:09}"
        surnames = chance.choices(WORDS, cum_weights=SURNAME_ZIPF, k=chance.choice((1, 1, 2)))
        book: Record = {
            "title": " ".join(chance.choices(WORDS, cum_weights=ZIPF, k=chance.randint(2, 7))).title(),
            "author": [f"{chance.choice(WORDS[:500])} {surname}".title() for surname in surnames],
            "publisher": f"{chance.choice(WORDS[:2000]).title()} Press",
            "published": str(chance.randint(1950, 2025)),
            "pages": str(chance.randint(50, 900)),
        }
        for site in chance.sample(range(20), chance.choice((1, 1, 2, 4))):
            isbn: Record = {"isbn": digits + ean.calc_check_digit(digits)} if chance.random() < 0.8 else {}
            offer: Record = {"price": f"{'£' if site < 4 else '$'}{chance.uniform(3, 60):.2f}"}
            if site % 2:
                offer["condition"] = chance.choice(("New", "Like New", "Very Good", "Good", "Acceptable"))
            if chance.random() < 0.05:
                offer["availability"] = "Out of stock"
            waiting.append((f"shop{site}", book | isbn | offer))
        while len(waiting) > 10_000:
            at = chance.randrange(len(waiting))
            waiting[at], waiting[-1] = waiting[-1], waiting[at]
            yield waiting.pop()


def store(repository: Repository, listings: Iterator[tuple[str, Record]], count: int) -> tuple[float, float]:
    """The CPU seconds and the elapsed seconds of normalising and storing, without making the data."""
    cpu = elapsed = 0.0
    for batch in batched(islice(listings, count), 20):
        cpu, elapsed = cpu - time.process_time(), elapsed - time.perf_counter()
        page = [Listing(site, raw, normalise(raw, repository.domain)) for site, raw in batch]
        with repository.database.write() as connection:
            repository.add(connection, page, since=0)
        cpu, elapsed = cpu + time.process_time(), elapsed + time.perf_counter()
    return cpu, elapsed


def time_searches(repository: Repository) -> None:
    book = next(book for book in repository.books() if "isbn" in book.values).values
    searches = {
        "ISBN": {"isbn": str(book["isbn"])},
        "title": {"title": str(book["title"])},
        "author": {"author": book["author"][0]},
        "title and author": {"title": str(book["title"]).split()[0], "author": book["author"][0].split()[-1]},
        "publisher, a word of every book": {"publisher": "press"},
        "keyword, a rare word": {"keyword": WORDS[20_000]},
        "keyword, the commonest word": {"keyword": WORDS[0]},
        "keyword, the four commonest": {"keyword": " ".join(WORDS[:4])},
        "keyword, a word of every book": {"keyword": f"press {WORDS[0]}"},
    }
    for name, criteria in searches.items():
        times = []
        for _ in range(5):
            start = time.perf_counter()
            results = repository.search(criteria)
            times.append(time.perf_counter() - start)
        print(f"{name:34}{median(times) * 1000:6.1f} ms  {results.total:,}{'+' * results.more} books")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--listings", type=int, default=1_000_000)
    parser.add_argument("--db", help="a new database, which is kept [default: a temporary SQLite file]")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Database.open(arguments.db or Path(folder, "x.db")) as database,
    ):
        repository, listings = Repository(database, load_domain()), made_up()
        stored, cpu, elapsed, totals = 0, 0.0, 0.0, []
        for size in (arguments.listings // 10, arguments.listings):
            more_cpu, more_elapsed = store(repository, listings, size - stored)
            stored, cpu, elapsed = size, cpu + more_cpu, elapsed + more_elapsed
            totals.append(cpu)
            memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(
                f"{size:,} listings, {repository.counts().books:,} books: {cpu:.1f} s of CPU "
                f"({cpu / size * 1000:.2f} ms each), {elapsed:.1f} s elapsed, {memory:.0f} MB at most",
                flush=True,
            )
        print(f"Ten times the listings took {totals[1] / totals[0]:.1f} times the CPU.")
        time_searches(repository)


if __name__ == "__main__":
    main()
