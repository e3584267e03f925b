"""How the time and memory of extraction and learning grow with a page of ten times the records.

python benchmarks/extraction_growth.py [--records N]
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable

from olera_scrapy.page import Page
from olera_scrapy.wrapper import Example, Extractor, learn_extractor

LAYOUTS = {
    "cards": '<li class="hit"><h3><a href="/book/{n}">{title}</a></h3>{badge}<p>by <i>Ann Author {n}</i></p>'
    "<p>Small Press, 1999, {n} pages</p><b>${n}.99</b></li>",
    "table": "<tr><td>{title}<td>Ann Author {n}<td>{badge}<td>${n}.99",
    "no wrapper": '<a href="/book/{n}">{title}</a> {badge} by <i>Ann Author {n}</i> (${n}.99)<br>',
}
EXAMPLE = Example({"title": "A River Story, Part 1", "author": "Ann Author 1", "price": "$1.99"})


def page_of(layout: str, records: int) -> Page:
    rows = (
        layout.format(n=n, title=f"A River Story, Part {n}", badge="<img src=new.gif>" * (n % 3 == 0))
        for n in range(1, records + 1)
    )
    return Page(f"<h1>Results</h1><div id=results>{''.join(rows)}</div>")


def cost(work: Callable[[], object]) -> tuple[float, int]:
    """The least processor time of five runs, and the peak of allocated memory."""
    seconds = []
    for _ in range(5):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak


def costs(extractor: Extractor, layout: str, records: int) -> dict[str, tuple[float, int]]:
    page = page_of(layout, records)
    if len(extractor.extract(page)) != records:
        raise SystemExit(f"The rule does not find the {records:,} records, so its cost says nothing.")
    return {
        "extract": cost(lambda: extractor.extract(page)),
        "learn": cost(lambda: learn_extractor([page], [EXAMPLE])),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=300)
    records = parser.parse_args().records
    for name, layout in LAYOUTS.items():
        extractor = learn_extractor([page_of(layout, 20)], [EXAMPLE])
        small, large = (costs(extractor, layout, count) for count in (records, 10 * records))
        for step, (seconds, peak) in small.items():
            print(
                f"{name:12}{step:9}{seconds * 1000:7.1f} ms, {peak / 1e6:5.1f} MB; ten times the records: "
                f"time x {large[step][0] / seconds:.1f}, memory x {large[step][1] / peak:.1f}"
            )


if __name__ == "__main__":
    main()
