"""CPU time and peak memory of whole crawls, beside a hand-written spider on the same shop.

python -m benchmarks.crawl_cost [BOOKS...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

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


def cost(command: list[str], folder: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes."""
    seconds, megabytes = subprocess.check_output(
        [sys.executable, "-c", MEASURE, *command], cwd=folder
    ).split()
    return float(seconds), float(megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("books", type=int, nargs="*", default=[10_000, 100_000])
    os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
    for books in parser.parse_args().books:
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
