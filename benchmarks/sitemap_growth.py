"""CPU time and peak memory of a crawl that takes in packed sitemaps, until a small budget is spent.

python -m benchmarks.sitemap_growth [ADDRESSES...]
"""

import argparse
import gzip
import os
import tempfile
from pathlib import Path

from sqlalchemy import func, select

from benchmarks.crawl_cost import cost
from olera_scrapy.store.crawl_schema import pages
from olera_scrapy.store.database import Database
from tests.support.browsed import Site, sitemap_index, urlset
from tests.support.crawling import Workplace
from tests.support.processes import OLERA
from tests.support.shop import Answer

BOOKS = 200
PART = 500_000
"""Addresses in one file: ten times what the protocol allows, and under its 50 MiB."""


def sitemaps(site: Site, addresses: int) -> dict[str, Answer]:
    """Only the first addresses have a page."""
    urls = [*site.urls(), *(f"{site.url}book/the-unsold-volume-{n}" for n in range(BOOKS, addresses))]
    parts = {
        f"/part-{at}.xml.gz": Answer(gzip.compress(urlset(urls[at : at + PART]).encode(), 1))
        for at in range(0, addresses, PART)
    }
    return {"/sitemap.xml": Answer(sitemap_index(site.url + path[1:] for path in parts)), **parts}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("addresses", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""
    for addresses in parser.parse_args().addresses:
        with tempfile.TemporaryDirectory() as scratch, Site(BOOKS).open() as site:
            work, files = Workplace(Path(scratch)), sitemaps(site, addresses)
            site.pages = lambda _, files=files: files
            crawl = work.arguments([f"{site.url}sitemap.xml"], {"OLERA_MAX_REQUESTS": 60})
            seconds, peak = cost([*OLERA, *crawl], work.folder)
            with Database.open(work.db) as database, database.read() as connection:
                queued = connection.scalar(select(func.count()).select_from(pages))
        print(
            f"{addresses:,} addresses: {queued:,} pages in the ledger, {seconds:.1f} s CPU, peak {peak:.0f} MB"
        )


if __name__ == "__main__":
    main()
