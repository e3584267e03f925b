"""The demo: two shops are taught a rule from one example, and the others get by with none."""

import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from olera_scrapy.cli.streams import styled
from olera_scrapy.controls import escape_controls
from olera_scrapy.demo.server import serving
from olera_scrapy.demo.shops import Shop, open_shops
from olera_scrapy.demo.stock import read_stock
from olera_scrapy.domain import load_domain
from olera_scrapy.domain.text import as_list
from olera_scrapy.errors import InputError
from olera_scrapy.page import Page

# Fixed, so that the docs can name them and a kept demo finds its own rules again.
FIRST_PORT = 8731
SHOWN = 8


@contextmanager
def _open(*, next_day: bool = False) -> Iterator[dict[str, Shop]]:
    with ExitStack() as stack:
        shops = enumerate(open_shops(read_stock(), next_day=next_day), FIRST_PORT)
        yield {stack.enter_context(serving(shop, port)): shop for port, shop in shops}


def run_shops(*, next_day: bool) -> None:
    with _open(next_day=next_day) as shops, suppress(KeyboardInterrupt):
        for url, shop in shops.items():
            print(f"{url}  {shop.name}", flush=True)
        print("Ctrl-C closes the shops.", flush=True)
        threading.Event().wait()


def run_demo(keep: Path | None) -> bool:
    from olera_scrapy.cli.progress import run_crawl

    with _open() as shops, tempfile.TemporaryDirectory() as scratch:
        folder = keep or Path(scratch)
        db, rules = folder / "olera.db", folder / "rules"
        try:
            rules.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot make {rules}: {error.strerror}. Give --keep another folder.") from None
        for url, shop in shops.items():
            print(f"{shop.name:26}{url}  {_teach(shop, url, rules)}")
        print(flush=True)
        # The shops are our own, so there is nobody to be slow for.
        settings = {"OLERA_DB": db, "OLERA_RULES": rules, "DOWNLOAD_DELAY": 0, "AUTOTHROTTLE_ENABLED": False}
        outcomes = run_crawl(list(shops), [], settings, use_project=False)
        _show_books(db)
    if keep:
        print(f"Next: olera serve --db {db} --rules {rules}")
    else:
        print(
            "To keep and browse them: olera demo --keep demo && olera serve --db demo/olera.db --rules demo/rules"
        )
    return not any(outcome.failed for outcome in outcomes)


def _teach(shop: Shop, url: str, rules: Path) -> str:
    from olera_scrapy.discovery.learning import learn

    if (lesson := shop.lesson()) is None:
        return "no rule: the crawl learns one"
    query, example = lesson
    page = Page(shop.answer("/results", query)[1], f"{url}results")
    learn([page], example=example).save(rules / f"{type(shop).__name__.lower()}.toml")
    return "rule taught from one example"


def _show_books(db: Path) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from olera_scrapy.store.database import Database
    from olera_scrapy.store.repository import Repository

    with Database.open(db) as database:
        books = list(Repository(database, load_domain()).books())
    table = Table("Title", "Author", "ISBN", "Prices", box=None, pad_edge=False)
    table.columns[2].no_wrap = True
    for book in sorted(books, key=lambda book: (-len(book.listings), str(book.values.get("title"))))[:SHOWN]:
        prices = sorted(
            f"{one.values.get('currency', '')} {one.values.get('price', '')}" for one in book.listings
        )
        cells = (", ".join(as_list(book.values.get(name))) for name in ("title", "author", "isbn"))
        table.add_row(*(Text(escape_controls(cell)) for cell in (*cells, ", ".join(prices))))
    print(
        f"\n{sum(len(book.listings) for book in books)} listings were merged into {len(books)} books, among them:\n"
    )
    Console(file=styled(sys.stdout)).print(table)
    print()
