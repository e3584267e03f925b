"""What reading a result page's pager, total and forms costs, as multiples of parsing that page.

python benchmarks/result_pages.py [--records N]
"""

import argparse
import timeit
from collections.abc import Callable
from functools import partial

from olera_scrapy.forms import find_forms, find_next_page, page_outcome, shown_total
from olera_scrapy.page import Page

URL = "http://shop.test/search?q=river&page=2"


def result_page(records: int) -> str:
    rows = "".join(
        f'<li class="hit"><h3><a href="/book/{number}">A River Story, Part {number}</a></h3>'
        f"<p>by <span>Ann Author</span></p><p>Small Press, 1999, {200 + number} pages</p><b>$9.99</b>"
        '<form method="post" action="/basket"><input name="qty" value="1"><button>Add to basket</button></form></li>'
        for number in range(records)
    )
    return (
        '<nav><a href="/">Home</a></nav><form action="/search"><input name="q"><button>Search</button></form>'
        f'<p>1,234 results</p><ul>{rows}</ul><a href="?q=river&page=1">1</a> 2 '
        '<a href="?q=river&page=3">3</a> <a href="?q=river&page=3">Next</a>'
    )


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=10, repeat=30)) / 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=20)
    html = result_page(parser.parse_args().records)
    parse = seconds(lambda: Page(html, URL).tree)
    print(f"{'parsing':15}{parse * 1000:6.2f} ms")
    page = Page(html, URL)
    for read in (find_next_page, shown_total, page_outcome, find_forms):
        cost = seconds(partial(read, page))
        print(f"{read.__name__:15}{cost * 1000:6.2f} ms {cost / parse:5.1f} x")


if __name__ == "__main__":
    main()
