"""How many pages the query planner needs on simulated sites, and how well it knows its own coverage.

    python -m benchmarks.planning [CATALOGUE.csv] [--books N] [--site NAME]...
    python -m benchmarks.planning [CATALOGUE.csv] --books 3000 --nights 10
    python -m benchmarks.planning [CATALOGUE.csv] --shops 100 300 2000
    python -m benchmarks.planning --words 1000000

Without a file the catalogue is made up. A file needs a title column; authors are joined by " & ".
The baseline asks the most frequent unasked word and pages it to the end.
"""

import argparse
import csv
import random
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from statistics import mean
from typing import Any

from olera_scrapy.domain.model import load_domain
from olera_scrapy.domain.text import words
from olera_scrapy.planner import Planner, Query, Step
from tests.support.catalogue_site import FOUR_BOXES, KEYWORD, YEARS, Book, Crawl, Site, made_up_books

COLUMNS = {"authors": "author", "isbn13": "isbn", "year": "published"}
SITES: dict[str, dict[str, Any]] = {
    "capped": {},
    "by-relevance": {"order": "relevance"},
    "no-totals": {"totals": "none"},
    "cap-50": {"cap": 50, "page_size": 10},
    "four-boxes": {"dimensions": FOUR_BOXES, "cap": 100},
    "long-words-only": {"min_length": 4},
    "substrings": {"substrings": True, "cap": None},
    "year-range": {"dimensions": KEYWORD + YEARS},
    "blank": {"blank": True, "cap": None},
}
CHECKPOINTS = (0.5, 0.8, 0.95)


def read_catalogue(path: Path) -> list[Book]:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file, restval="", restkey="rest"))
    except (OSError, UnicodeDecodeError, csv.Error) as error:
        sys.exit(f"Cannot read {path}: {error}. Give a CSV file in UTF-8.")
    books = [{COLUMNS.get(name.lower(), name.lower()): text for name, text in row.items()} for row in rows]
    if not books or "title" not in books[0]:
        sys.exit(f"{path} has no rows under a column named title. Add one.")
    return books


def baseline(site: Site, share: float) -> int | None:
    if site.dimensions[0] != KEYWORD[0] or site.blank:
        return None
    counts, asked, seen, pages = Counter(["the", "history"]), set(), set(), 0
    while counts:
        word = max(counts, key=counts.__getitem__)
        asked.add(word)
        del counts[word]
        number, more = 0, True
        while more:
            number, pages = number + 1, pages + 1
            shown, _, more = site.answer(Step(Query("", (("q", word),)), number)) or ([], None, False)
            for book in (site.books[one] for one in shown if one not in seen):
                counts.update(sorted(set(words(f"{book['title']} {book.get('author', '')}")) - asked))
            seen.update(shown)
            if len(seen) >= share * len(site.books):
                return pages
    return None


def measure(name: str, site: Site) -> str:
    crawl = Crawl({name: site})
    estimates = []
    for checkpoint in (*CHECKPOINTS, 2):
        while crawl.share < checkpoint and len(crawl.steps) < len(crawl.run(len(crawl.steps) + 1).steps):
            pass
        estimate = crawl.planner.coverage()
        estimates.append(
            f"{estimate:.1%}" if estimate and (crawl.share >= checkpoint or checkpoint > 1) else "-"
        )
    cells = (
        name,
        crawl.pages_for(0.95) or "-",
        baseline(site, 0.95) or "-",
        len(crawl.steps),
        f"{crawl.share:.1%}",
        f"{1 - crawl.empty_pages / len(crawl.steps):.1%}",
        " / ".join(estimates),
        crawl.planner.stop_reason,
    )
    return f"| {' | '.join(map(str, cells))} |"


def shops(name: str, books: list[Book], size: int, draws: int = 6) -> str:
    """Shops drawn from the books: crawled to the usual end, thoroughly, and to an estimate of 95%."""
    usual, thorough, stopped = [], [], []
    for seed in range(draws):
        site = Site(random.Random(seed).sample(books, min(size, len(books))), **SITES[name])
        usual.append(Crawl({name: site}).run())
        thorough.append(crawl := Crawl({name: site}, Planner(load_domain(), thorough=True)))
        while (pages := len(crawl.steps)) < len(crawl.run(pages + 1 + pages // 200).steps):
            if (crawl.planner.coverage() or 0) >= 0.95:
                stopped.append(crawl.share)
                break
        crawl.run()
    ends = (
        f"{mean(len(each.steps) for each in some):.0f}, {mean(each.share for each in some):.1%}"
        for some in (usual, thorough)
    )
    truth = (
        f"{min(stopped):.1%} to {max(stopped):.1%} in {len(stopped)} of {draws}" if stopped else "not reached"
    )
    return f"| {name} | {size:,} | {' | '.join(ends)} | {truth} |"


def nights(name: str, books: list[Book], count: int) -> Iterator[str]:
    """The shop opens with two thirds of the books. Each night it sells 2% as many, and adds 3%."""
    rng, size, known = random.Random(0), len(books) * 2 // 3, dict[int, Any]()
    stock, fresh = books[:size], range(size)
    for night in range(1, count + 1):
        crawl = Crawl({name: Site(stock, **SITES[name])})
        for key, record in known.items():
            crawl.planner.know(key, record, earlier=True)
        known, live = crawl.run().seen, [key for key, book in enumerate(stock) if book["title"]]
        found, harvested = sum(key in known for key in fresh), sum(key in known for key in live) / len(live)
        yield f"| {name} | {night} | {len(crawl.steps)} | {found} of {len(fresh)} | {harvested:.1%} |"
        sold, fresh = set(rng.sample(live, size // 50)), range(len(books))[len(stock) :][: size * 3 // 100]
        stock = [{"title": ""} if key in sold else book for key, book in enumerate(stock)]
        stock += [books[key] for key in fresh]


def step_cost(word_count: int, steps: int = 600) -> tuple[float, float]:
    """Seconds to index that many known words, and seconds a step from then on."""
    rng, planner = random.Random(0), Planner(load_domain(), patience=steps)
    planner.add_form("form", [replace(KEYWORD[0], required=True)])
    records = word_count // 10
    for key in range(records):
        planner.know(key, {"title": " ".join(f"w{key * 10 + place}" for place in range(10))})
    indexed = started = time.process_time()
    for number in range(-10, steps):
        indexed = time.process_time() if number == 0 else indexed
        step = planner.choose()
        assert step is not None
        shown = rng.sample(range(records), 20) if number > -8 else []
        planner.observe(
            step, shown, total=len(shown), more=False, outcome="results" if shown else "no-results"
        )
    return indexed - started, (time.process_time() - indexed) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogue", nargs="?", type=Path)
    parser.add_argument("--books", type=int, help="use the first N books, or make up N (default 3000)")
    parser.add_argument("--site", action="append", choices=SITES, help="default: all")
    parser.add_argument("--nights", type=int, help="measure so many passes over a stock that changes")
    parser.add_argument("--words", type=int, help="time a step with this many known words, against 50,000")
    parser.add_argument(
        "--shops", type=int, nargs="+", help="measure shops of these sizes, drawn from the books"
    )
    args = parser.parse_args()
    if args.words:
        (_, small), (indexing, large) = step_cost(50_000), step_cost(max(args.words, 50_000))
        print(f"a step: {small * 1e3:.2f} ms with 50,000 words, {large * 1e3:.2f} ms with {args.words:,}")
        print(f"ratio {large / small:.1f}; indexing once {indexing:.1f} s")
        return
    books = (
        read_catalogue(args.catalogue)[: args.books] if args.catalogue else made_up_books(args.books or 3000)
    )
    print(f"{len(books):,} books\n")
    if args.shops:
        print(
            "| Site | Books | Pages, harvested | Thorough | Harvested at an estimate of 95% |\n"
            + "|---" * 5
            + "|"
        )
        for name, size in product(args.site or ["capped"], args.shops):
            print(shops(name, books, size), flush=True)
        return
    if args.nights:
        print("| Site | Night | Pages | New books found | Harvested |\n" + "|---" * 5 + "|")
        for name in args.site or ["capped"]:
            print(*nights(name, books, args.nights), sep="\n", flush=True)
        return
    print("| Site | Pages to 95% | Baseline | Pages in all | Harvested | Valid pages ", end="")
    print("| Estimate at 50% / 80% / 95% / end | Stop |\n" + "|---" * 8 + "|")
    for name in args.site or SITES:
        print(measure(name, Site(books, **SITES[name])), flush=True)


if __name__ == "__main__":
    main()
