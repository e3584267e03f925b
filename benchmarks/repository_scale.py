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
from dataclasses import replace
from itertools import accumulate, islice, product
from pathlib import Path

import numpy as np
from stdnum import ean

from olera_scrapy.domain import Record, load_domain
from olera_scrapy.domain.values import normalise
from olera_scrapy.store.arrays import kept_under
from olera_scrapy.store.database import Database
from olera_scrapy.store.finder import SearchQuestion, find
from olera_scrapy.store.narrowing import Narrowing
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


def time_storing(repository: Repository, count: int) -> None:
    listings = made_up()
    stored, cpu, elapsed, totals = 0, 0.0, 0.0, []
    for size in (count // 10, count):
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


def searches(repository: Repository) -> dict[str, SearchQuestion]:
    book = next(book for book in repository.books() if "isbn" in book.values).values
    title, author = str(book["title"]), book["author"][0]
    common, middling, rare = ({"keyword": WORDS[rank]} for rank in (0, 20, 2000))
    narrowing = Narrowing({"site": ("shop5", "shop7"), "condition": ("Good",)}, (1980, 2010), (5, 30))
    word = WORDS[2000]
    return {
        "ISBN": SearchQuestion({"isbn": str(book["isbn"])}),
        "title": SearchQuestion({"title": title}),
        "author": SearchQuestion({"author": author}),
        "title and author": SearchQuestion({"title": title.split()[0], "author": author.split()[-1]}),
        "a rare word": SearchQuestion(rare),
        "a middling word": SearchQuestion(middling),
        "the commonest word": SearchQuestion(common),
        "the four commonest": SearchQuestion({"keyword": " ".join(WORDS[:4])}),
        "a word of every book": SearchQuestion({"keyword": "press"}),
        "all books": SearchQuestion({}),
        "near: a slip": SearchQuestion({"keyword": word[:2] + "x" + word[3:]}),
        "near: a begun word": SearchQuestion({"keyword": word[:4]}),
        "near: a joined name": SearchQuestion({"author": author.replace(" ", "")}),
        "near: an initial": SearchQuestion({"author": f"{author[0]} {author.split()[-1]}"}),
        "near: nothing like it": SearchQuestion({"keyword": f"{word} {WORDS[3000]} xyzzy"}),
        "a middling word, narrowed": SearchQuestion(middling, narrowing=narrowing),
        "the commonest, narrowed": SearchQuestion(common, narrowing=narrowing),
        "all books, narrowed": SearchQuestion({}, narrowing=narrowing),
        "a middling word, by price": SearchQuestion(middling, sort="cheapest"),
        "the commonest, by price": SearchQuestion(common, sort="cheapest"),
        "all books, by price": SearchQuestion({}, sort="cheapest"),
        "all books, by date": SearchQuestion({}, sort="newest"),
    }


def time_searches(repository: Repository) -> None:
    """As the page asks: with near matches and all facets. The CPU is without a PostgreSQL server's."""

    def timed(question: SearchQuestion, offset: int = 0) -> tuple[float, float]:
        cpu, start = time.process_time(), time.perf_counter()
        find(repository, replace(question, near=True), offset=offset, facets=True)
        return (time.perf_counter() - start) * 1000, (time.process_time() - cpu) * 1000

    headings = "".join(f"{it:>16}" for it in ("a new search", "its last page", "after a write"))
    print(f"{'Median ms, elapsed/CPU':28}{headings}")
    for name, question in searches(repository).items():
        found, rounds = find(repository, replace(question, near=True)), []
        for _ in range(5):
            kept_under.cache_clear()
            cold = timed(question)
            kept_under.cache_clear()
            find(repository, SearchQuestion({}))
            rounds.append((timed(question), timed(question, max(found.total - 20, 0)), cold))
        figures = "".join(f"{wall:11.0f}/{cpu:<4.0f}" for wall, cpu in np.median(rounds, axis=0))
        print(f"{name:28}{figures}  {found.exact:,} books, {found.near:,} near", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--listings", type=int, default=1_000_000)
    parser.add_argument(
        "--db",
        help="a database, which is kept; a filled one is only searched [default: a temporary SQLite file]",
    )
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Database.open(arguments.db or Path(folder, "x.db")) as database,
    ):
        repository = Repository(database, load_domain())
        if not repository.counts().listings:
            time_storing(repository, arguments.listings)
        # The app opens a SQLite file anew for each request.
        with Database.open(arguments.db or Path(folder, "x.db"), hold=False) as served:
            time_searches(Repository(served))


if __name__ == "__main__":
    main()
