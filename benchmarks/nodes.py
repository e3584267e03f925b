"""One Scrapyd node against two, on one PostgreSQL database. Every node gets a job for all the sites.

python -m benchmarks.nodes [--sites 1 20] [--nodes 1 2] [--books 6000] [--delay 0]
"""

import argparse
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tests.support.crawling import Workplace
from tests.support.deploying import BarePython, Scrapyd, copy_checkout
from tests.support.postgres import postgres_server
from tests.support.shop import Shop, make_books


def crawl(nodes: list[Scrapyd], database: str, sites: int, options: argparse.Namespace) -> str:
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        work = Workplace(Path(scratch), database)
        # Only words reach these shops' stock, so the jobs have many queries to share.
        shops = [Shop(make_books(options.books // sites, seed), blank=False) for seed in range(sites)]
        for number, shop in enumerate(shops):
            work.teach(stack.enter_context(shop.open()), f"shop{number}")
        settings = {"OLERA_DB": database, "OLERA_RULES": work.rules, "DOWNLOAD_DELAY": options.delay}
        urls, began = " ".join(shop.url for shop in shops), time.monotonic()
        jobs = [node.schedule("hidden_web", url=urls, LOG_LEVEL="INFO", **settings) for node in nodes]
        for node, job in zip(nodes, jobs, strict=True):
            while node.get("status", job=job)["currstate"] != "finished":
                time.sleep(0.2)
            node.finish(job)
        seconds, stored = time.monotonic() - began, len(work.listings())
    pages = Counter((shop.url, *sorted(call.fields.items())) for shop in shops for call in shop.searches)
    return (
        f"{sites} sites, {len(nodes)} nodes: {stored:,} of {sum(len(shop.books) for shop in shops):,} books, "
        f"{seconds:.1f} s, {sum(len(shop.calls) for shop in shops):,} requests, "
        f"{pages.total() - len(pages):,} result pages fetched again"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sites", type=int, nargs="+", default=[1, 20])
    parser.add_argument("--nodes", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--books", type=int, default=6000, help="of all sites together")
    parser.add_argument("--delay", type=float, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, postgres_server() as postgres, ExitStack() as stack:
        if postgres is None:
            raise SystemExit("This needs PostgreSQL's server programs. Install them.")
        python, checkout = BarePython(Path(scratch, "python")), copy_checkout(Path(scratch, "checkout"))
        nodes = [Scrapyd(python, Path(tempfile.mkdtemp(dir=scratch))) for _ in range(max(options.nodes))]
        for node in nodes:
            stack.enter_context(node.open()).deploy(checkout, "1")
        for sites in options.sites:
            for count in options.nodes:
                print(crawl(nodes[:count], postgres.new_database(), sites, options), flush=True)


if __name__ == "__main__":
    main()
