"""What each device of the query planner buys: simulated crawls with that one switched off.

    python -m benchmarks.planner_devices CATALOGUE.csv... [--books N]

A cell has the pages to 90% and the share harvested, as means over the catalogues in two orders.
"""

import argparse
import random
from contextlib import nullcontext
from pathlib import Path
from statistics import mean
from typing import Any
from unittest.mock import patch

from benchmarks.planning import SITES, read_catalogue
from olera_scrapy.planner.feedback import Feedback
from olera_scrapy.planner.splits import Splits
from tests.support.catalogue_site import Book, Crawl, Site

TRIED: dict[str, dict[str, Any]] = {
    **{name: SITES[name] for name in ("capped", "no-totals", "four-boxes", "substrings")},
    "cap-20": {"cap": 20, "page_size": 10},
}
_gambles = Feedback._gambles
DEVICES: dict[str, Any] = {
    "none": nullcontext(),
    "guesses beside known words": patch.object(
        Feedback, "_gambles", lambda self, boxes, has_words: () if has_words else _gambles(self, boxes, False)
    ),
    "the pause of guesses": patch("olera_scrapy.planner.feedback._EMPTY_SHARE", 1),
    "a second word or box": patch.object(Splits, "_words", lambda *_: ()),
    "one letter": patch("olera_scrapy.planner.routes._COMMONEST_LETTER", "%"),
}


def cell(shops: list[list[Book]], habits: dict[str, Any]) -> str:
    crawls = [Crawl({"": Site(books, **habits)}).run() for books in shops]
    pages = mean(crawl.pages_for(0.9) or len(crawl.steps) for crawl in crawls)
    return f"{pages:.0f}, {mean(crawl.share for crawl in crawls):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("catalogues", nargs="+", type=Path)
    parser.add_argument("--books", type=int, default=1000, help="how many to draw from each (default 1000)")
    args = parser.parse_args()
    catalogues = list(map(read_catalogue, args.catalogues))
    shops = [
        random.Random(seed).sample(each, min(args.books, len(each))) for each in catalogues for seed in (1, 2)
    ]
    print(f"| Without | {' | '.join(TRIED)} |\n" + "|---" * (len(TRIED) + 1) + "|")
    for name, switch in DEVICES.items():
        with switch:
            print(f"| {name} | {' | '.join(cell(shops, habits) for habits in TRIED.values())} |", flush=True)


if __name__ == "__main__":
    main()
