"""A learned rule beside hand-written selectors, in frostwork and in parsel, on the same generated pages.

python benchmarks/extraction_peers.py [--pages N]

No page is read twice by one reader, and all must give the same records. Each starts from the page's text.
"""

import argparse
import random
import time
from collections.abc import Callable
from html import escape

import frostwork
from parsel import Selector

from olera_scrapy import Page, learn
from olera_scrapy.domain import Record

URL = "https://books.example/search"
WORDS = "river winter garden night stone letters island house of the a long last little & king's café".split()
NAMES = "Ann Bo Cyril Dara Eliot Fenn Greta Hale Ines Jonas Kerr Lund".split()
CARD = (
    '<li class="hit"><a class="cover" href="{url}"><img src="/covers{url}.jpg" alt=""></a>'
    '<h3><a href="{url}">{title}</a></h3><p class="by">by <span>{author}</span></p>'
    '<p class="facts">{facts}</p><strong class="price">{price}</strong>'
    '<form action="/basket"><input name="qty" value="1"><button>Add to basket</button></form></li>\n'
)
MENU = "".join(f'<li class="item"><a href="/subject/{n}">Subject {n}</a></li>\n' for n in range(300))
FRAMES = {
    "records alone": '<html><body><h1>Results</h1><ul class="hits">{}</ul></body></html>',
    "with a shop's menu": f"<html><body><nav><ul>{MENU}</ul></nav><h1>Results</h1>"
    '<ul class="hits">{}</ul></body></html>',
}
SELECTORS = {
    "url": "h3 a::attr(href)",
    "title": "h3 a::text",
    "author": ".by span::text",
    "facts": ".facts::text",
    "price": ".price::text",
}
SCHEMA = frostwork.Page().many("hits", "li.hit", SELECTORS)

Reader = Callable[[str], object]


def card(rng: random.Random) -> dict[str, str]:
    return {
        "url": f"/book/{rng.randrange(10**6)}",
        "title": " ".join([rng.choice(NAMES), *rng.sample(WORDS, rng.randrange(1, 6))]),
        "author": " ".join(rng.sample(NAMES, 2)),
        "facts": f"{rng.choice(NAMES)} Press, {rng.randrange(1950, 2025)}",
        "price": f"${rng.randrange(4, 60)}.{rng.randrange(100):02}",
    }


def page_of(frame: str, rng: random.Random) -> str:
    cards = ({name: escape(value) for name, value in card(rng).items()} for _ in range(20))
    return frame.format("".join(CARD.format(**it) for it in cards))


def record(row: dict[str, str]) -> Record:
    publisher, _, year = row.pop("facts").rpartition(", ")
    return {**row, "publisher": publisher, "year": year}


def with_frostwork(html: str) -> list[Record]:
    return [record(row) for row in SCHEMA.extract(html.encode(), "utf-8").value("hits")]


def with_parsel(html: str) -> list[Record]:
    hits = Selector(text=html).css("li.hit")
    return [record({name: hit.css(css).get("") for name, css in SELECTORS.items()}) for hit in hits]


def compare(frame: str, count: int) -> dict[str, float]:
    """Processor seconds by reader. They take turns, so that a busy machine slows all alike."""
    rng = random.Random(0)
    training = [page_of(frame, rng) for _ in range(3)]
    rule = learn([Page(html, URL) for html in training], example=with_parsel(training[0])[0])
    readers: dict[str, Reader] = {
        "learned rule": lambda html: rule.extract(Page(html, URL)),
        "frostwork": with_frostwork,
        "parsel": with_parsel,
        "bare parse": lambda html: Selector(text=html).type,
    }
    seconds = dict.fromkeys(readers, 0.0)
    for done in range(0, count, 10):
        pages = [page_of(frame, rng) for _ in range(min(10, count - done))]
        results = {}
        for name, read in readers.items():
            start = time.process_time()
            results[name] = [read(html) for html in pages]
            seconds[name] += time.process_time() - start
        if not results["learned rule"] == results["frostwork"] == results["parsel"]:
            raise SystemExit("The readers give different records, so their costs cannot be compared.")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=300)
    count = max(1, parser.parse_args().pages)
    for name, frame in FRAMES.items():
        seconds = compare(frame, count)
        print(f"{count} pages of 20 books, {name}")
        for reader, own in seconds.items():
            print(
                f"  {reader:14}{own / count * 1000:7.2f} ms a page{own / seconds['bare parse']:7.2f} x a parse"
            )


if __name__ == "__main__":
    main()
