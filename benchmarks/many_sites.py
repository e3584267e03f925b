"""Whether sites in one run hold each other up: shops with no rules at a polite delay, one alone and then many.

python -m benchmarks.many_sites [--sites 1 20] [--books 300] [--delay 1]
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

from tests.support.crawling import Workplace
from tests.support.processes import OLERA
from tests.support.shop import Shop, cards, make_books, rows

# It runs inside the crawl. A timer that is late shows how long no download could be started or received.
WATCH = """
import asyncio, pathlib, time
from scrapy import signals

class Watch:
    @classmethod
    def from_crawler(cls, crawler):
        watch = cls()
        crawler.signals.connect(watch.opened, signals.spider_opened)
        crawler.signals.connect(watch.closed, signals.spider_closed)
        return watch

    def opened(self):
        self.ticks = []
        self.tick()

    def tick(self):
        self.ticks.append(time.monotonic())
        asyncio.get_event_loop().call_later(0.02, self.tick)

    def closed(self):
        stall = max(b - a for a, b in zip(self.ticks, self.ticks[1:]))
        pathlib.Path("watched").write_text(f"{stall} {time.process_time()}")
"""


def crawl(sites: int, books: int, delay: float) -> str:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        work = Workplace(Path(scratch))
        shops = [Shop(make_books(books, seed), layout=(cards, rows)[seed % 2]) for seed in range(sites)]
        urls = [stack.enter_context(shop.open()).url for shop in shops]
        (work.folder / "watch.py").write_text(WATCH)
        settings = {"DOWNLOAD_DELAY": delay, "EXTENSIONS": '{"watch.Watch": 0}'}
        began = time.monotonic()
        done = subprocess.run(
            [*OLERA, *work.arguments(urls, settings)], cwd=scratch, capture_output=True, text=True
        )
        if done.returncode:
            raise SystemExit(done.stderr)
        seconds, stored = time.monotonic() - began, len(work.listings())
        stall, cpu = map(float, (work.folder / "watched").read_text().split())
    # The wait for a site's first request counts too.
    first = min(shop.calls[0].time for shop in shops)
    longest = [
        max(b - a for a, b in pairwise([first, *(call.time for call in shop.calls)])) for shop in shops
    ]
    return (
        f"{sites} sites: {stored:,} of {sites * books:,} books, {sum(len(shop.calls) for shop in shops):,} requests, "
        f"{seconds:.1f} s, {cpu:.1f} s CPU; a site's longest gap: median {statistics.median(longest):.1f} s, "
        f"worst {max(longest):.1f} s; the event loop's longest stall {stall:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sites", type=int, nargs="+", default=[1, 20])
    parser.add_argument("--books", type=int, default=300)
    parser.add_argument("--delay", type=float, default=1)
    options = parser.parse_args()
    for sites in options.sites:
        print(crawl(sites, options.books, options.delay), flush=True)


if __name__ == "__main__":
    main()
