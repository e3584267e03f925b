"""CPU time and peak memory of whole crawls, beside a hand-written spider on the same shop.

python -m benchmarks.crawl_cost [BOOKS...]
python -m benchmarks.crawl_cost --words [BOOKS...]    a shop that must be searched by words, to 95% of its stock
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from tests.support.catalogue_site import made_up_books
from tests.support.crawling import Workplace
from tests.support.processes import OLERA
from tests.support.shop import Shop

BY_HAND = """
import scrapy
from scrapy.loader import ItemLoader

class ByHand(scrapy.Spider):
    name = "by_hand"
    start_urls = ["{url}search?q="]

    def parse(self, response):
        for hit in response.css("li.hit"):
            loader = ItemLoader(dict(), hit)
            for name, path in dict(title="h2", author="p[1]/i", publisher="p[2]", isbn="p[3]", price="b").items():
                loader.add_xpath(name, path + "/text()")
            yield loader.load_item()
        yield from response.follow_all(xpath="//a[.='Next']")
"""
# A child starts with its parent's peak memory, so a small process stands between the shop and the crawl.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024))
"""


class WordShop(Shop):
    """No blank query, 20 results a page and 200 a query."""

    page_size = 20

    def __init__(self, count: int) -> None:
        super().__init__(count, blank=False, cap=200)
        self.index: dict[str, list[int]] = defaultdict(list)
        for book, words in zip(self.books, made_up_books(count), strict=True):
            book |= {"title": words["title"], "author": [words["author"]]}
            for word in set(f"{words['title']} {words['author']}".lower().split()):
                self.index[word].append(book["id"])

    def hits(self, fields: dict[str, str]) -> list[dict[str, object]]:
        matches = [set(self.index.get(word, ())) for word in fields.get("q", "").lower().split()]
        return [self.books[number] for number in sorted(set.intersection(*matches))] if matches else []


def by_words(books: int) -> str:
    with tempfile.TemporaryDirectory() as scratch, WordShop(books).open() as shop:
        work = Workplace(Path(scratch))
        work.teach(shop)
        seconds, peak = cost([*OLERA, *work.arguments(["shop"], {"OLERA_COVERAGE": 0.95})], work.folder)
        report = work.report()
    found = f"{report.new_listings:,} of {books:,} books in {report.requests:,} requests"
    return f"{found}: {seconds:.1f} s CPU, peak {peak:.0f} MB"


def cost(command: list[str], folder: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    seconds, megabytes = subprocess.check_output(
        [sys.executable, "-c", MEASURE, *command], cwd=folder
    ).split()
    return float(seconds), float(megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("books", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--words", action="store_true")
    os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
    args = parser.parse_args()
    for books in args.books:
        if args.words:
            print(by_words(books))
            continue
        with tempfile.TemporaryDirectory() as scratch, Shop(books).open() as shop:
            work, shop.page_size = Workplace(Path(scratch)), 20
            work.teach(shop)
            (work.folder / "by_hand.py").write_text(BY_HAND.format(url=shop.url))
            by_hand = [
                sys.executable,
                "-m",
                "scrapy",
                "runspider",
                "by_hand.py",
                "-O",
                "out.jsonl",
                "-L",
                "ERROR",
            ]
            theirs, _ = cost(by_hand, work.folder)
            ours, peak = cost([*OLERA, *work.arguments(["shop"], {})], work.folder)
            stored = work.report().new_listings
        print(
            f"{stored:,} of {books:,} books: {ours:.1f} s CPU, {ours / theirs:.2f} x by hand, peak {peak:.0f} MB"
        )


if __name__ == "__main__":
    main()
